package hook

import (
	"bytes"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"maps"
	"os"
	"slices"
	"strings"

	"gavel/internal/integrations/conversation"
	"gavel/proposals"
)

// transcript is the file in which a host keeps a conversation, one record in JSON on each line. Its format is not
// stable, so it is read only for what no event tells, and never makes more of a prompt the user's.
type transcript string

// transcriptTail is how much of its end is read.
const transcriptTail = 16 << 20

// record has the fields of the three hosts' records that hold what the model saw.
type record struct {
	Type    string `json:"type"`
	Message any    `json:"message"`
	Payload any    `json:"payload"`
	Content any    `json:"content"`
	// Display is what Gemini CLI's user typed, where the model was given something else.
	Display any `json:"displayContent"`
}

// records returns the records whose line holds a word, newest first.
func (t transcript) records(word string) (records []record) {
	info, err := os.Stat(string(t))
	if err != nil || !info.Mode().IsRegular() {
		return nil
	}
	data, _ := conversation.FileLog(t).From(max(0, info.Size()-transcriptTail))
	for line := range bytes.Lines(data) {
		var r record
		if bytes.Contains(line, []byte(word)) && json.Unmarshal(line, &r, jsontext.AllowInvalidUTF8(true)) == nil {
			records = append(records, r)
		}
	}
	slices.Reverse(records)
	return records
}

// texts collects the prose in a part of a record, less calls' arguments and the host's own instructions.
func texts(value any) (all []string) {
	switch value := value.(type) {
	case string:
		return []string{value}
	case []any:
		for _, item := range value {
			all = append(all, texts(item)...)
		}
	case map[string]any:
		if value["role"] == "developer" || value["role"] == "system" {
			return nil
		}
		for _, key := range slices.Sorted(maps.Keys(value)) {
			if slices.Contains([]string{"text", "content", "message", "output", "response", "functionResponse"}, key) {
				all = append(all, texts(value[key])...)
			}
		}
	}
	return all
}

// typed returns what Gemini CLI's user typed for a prompt, if a command has turned it into something else.
func (t transcript) typed(prompt string) (string, bool) {
	for _, r := range t.records(`"displayContent"`) {
		// Other hooks' output may have been added since.
		if r.Type == "user" && strings.HasPrefix(strings.Join(texts(r.Content), ""), prompt) {
			typed := strings.Join(texts(r.Display), "")
			return typed, typed != ""
		}
	}
	return "", false
}

// summary returns the text of Codex's last compaction. It is empty if the provider keeps it encrypted.
func (t transcript) summary() string {
	for _, r := range t.records(`"compacted"`) {
		if r.Type == "compacted" {
			return strings.Join(texts(r.Payload), "\n")
		}
	}
	return ""
}

// past returns the messages and results, all as untrusted text.
func (t transcript) past() (segments []proposals.Segment) {
	for _, r := range slices.Backward(t.records(`"type"`)) {
		text := strings.Join(texts([]any{r.Message, r.Payload, r.Content}), "\n")
		if text != "" && slices.Contains([]string{"user", "assistant", "response_item", "compacted"}, r.Type) {
			segments = append(segments, proposals.Segment{Type: proposals.RetrievedContext, Source: "transcript", Text: text})
		}
	}
	return segments
}
