package proposals_test

import (
	"encoding/json/v2"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"gavel/proposals"
)

// history draws conversations that mix the items of every format, with strings planted anywhere in them.
type history struct {
	*rapid.T
	items []any
	// planted holds the strings that must survive, and foreign those of them that are nobody's words.
	planted, foreign []string
}

func drawHistory(t *rapid.T) *history {
	h := &history{T: t}
	for range rapid.IntRange(1, 8).Draw(t, "items") {
		var sample struct {
			Messages []any `json:"messages"`
		}
		format := rapid.SampledFrom(slices.Sorted(maps.Keys(formats))).Draw(t, "format")
		if err := json.Unmarshal([]byte(formats[format]), &sample); err != nil {
			t.Fatal(err)
		}
		h.items = append(h.items, h.plant(rapid.SampledFrom(sample.Messages).Draw(t, "item")))
	}
	return h
}

func (h *history) text(foreign bool) string {
	text := fmt.Sprintf("planted %d é.", len(h.planted))
	if h.planted = append(h.planted, text); foreign {
		h.foreign = append(h.foreign, text)
	}
	return text
}

// plant makes each text unique, and now and then adds a member or a block that no format has.
func (h *history) plant(value any) any {
	switch value := value.(type) {
	case string:
		if slices.Contains([]string{"Read it.", "Hello", "Done.", "Be brief."}, value) {
			return h.text(value == "Hello")
		}
	case []any:
		for i := range value {
			value[i] = h.plant(value[i])
		}
	case map[string]any:
		if isThought(value) {
			return value
		}
		for _, key := range slices.Sorted(maps.Keys(value)) {
			value[key] = h.plant(value[key])
			if blocks, ok := value[key].([]any); ok && (key == "content" || key == "parts") && rapid.Bool().Draw(h.T, "block") {
				value[key] = append(blocks, map[string]any{"type": "record", "text": h.text(true), "more": h.unknown(2)})
			}
		}
		key := rapid.SampledFrom([]string{"", "", "context", "status", "citations", "extras", "metadata", "data", "error"}).Draw(h.T, "member")
		if _, taken := value[key]; key != "" && !taken {
			value[key] = map[string]any{"seen": h.unknown(3)}
		}
	}
	return value
}

func isThought(item map[string]any) bool {
	return item["thought"] == true || item["reasoningContent"] != nil || item["type"] == "thinking" || item["type"] == "reasoning" ||
		item["part_kind"] == "thinking"
}

// unknown draws JSON out of the formats' own words, as a tool's data might be.
func (h *history) unknown(depth int) any {
	switch rapid.IntRange(0, depth).Draw(h.T, "shape") {
	case 0:
		return h.text(true)
	case 1:
		return []any{h.unknown(depth - 1), h.unknown(depth - 1)}
	}
	words := rapid.SampledFrom([]string{"text", "content", "source", "data", "value", "json", "id", "name", "url", "encrypted_content"})
	return map[string]any{
		"type": rapid.SampledFrom([]string{"text", "human", "image", "document", "tool_result", "json", "email"}).Draw(h.T, "type"),
		"role": "user", words.Draw(h.T, "key"): h.unknown(depth - 1),
	}
}

func (h *history) read(items []any) proposals.Context {
	messages, err := json.Marshal(items, json.Deterministic(true))
	c := proposals.Context{Messages: messages}
	if err == nil {
		err = c.Normalise()
	}
	if err != nil {
		h.Fatalf("%s: %v", messages, err)
	}
	h.Logf("%s", messages)
	return c
}

func TestNoStringIsLostButThinking(t *testing.T) {
	t.Parallel()
	rapid.Check(t, func(r *rapid.T) {
		h := drawHistory(r)
		c := h.read(h.items)
		all, spoken := outline(c), ""
		for _, call := range c.PendingCalls {
			all += string(call.Arguments)
		}
		for _, s := range c.Segments {
			if s.Type == proposals.UserInput || s.Type == proposals.SystemPolicy || s.Type == proposals.AssistantOutput {
				spoken += s.Text
			}
		}
		for _, text := range h.planted {
			if !strings.Contains(all, text) {
				r.Fatalf("%q is lost from %s", text, all)
			}
		}
		if i := slices.IndexFunc(h.foreign, func(text string) bool { return strings.Contains(spoken, text) }); i >= 0 {
			r.Fatalf("%q has become a speaker's words in %s", h.foreign[i], all)
		}
		if strings.Contains(all, "hm") {
			r.Fatalf("thinking is kept in %s", all)
		}
	})
}

func TestSegmentsGrowOnlyAtTheEnd(t *testing.T) {
	t.Parallel()
	rapid.Check(t, func(r *rapid.T) {
		h := drawHistory(r)
		before, after := h.read(h.items[:rapid.IntRange(0, len(h.items)).Draw(r, "cut")]).Segments, h.read(h.items).Segments
		if len(before) > 0 && (len(before) > len(after) || !cmp.Equal(before, after[:len(before)])) {
			r.Fatal(cmp.Diff(before, after))
		}
	})
}
