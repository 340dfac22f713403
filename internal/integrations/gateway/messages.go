package gateway

import (
	"encoding/json/jsontext"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
)

// messages is Anthropic's Messages. A reply's parts are its content blocks.
type messages struct{}

func (messages) path() string { return "/messages" }

func (messages) open(request string) (*agentRequest, error) {
	c, err := parseRequest(request, "messages")
	if err != nil {
		return nil, err
	}
	c.system = c.member("system")
	// A resumed reply goes on from a block that only the provider holds. With the setting taken out, none is offered.
	if c.member("resumption").Get("token").Str != "" {
		return nil, c.refuseMembers("resumption")
	}
	c.rewritten = present(c.member("resumption"))
	return c, nil
}

func (messages) callIDs(item gjson.Result) (ids []string, isModels bool) {
	content := item.Get("content")
	if content.IsArray() {
		for _, block := range content.ForEach {
			switch block.Get("type").Str {
			case "tool_use":
				ids = append(ids, block.Get("id").Str)
			case "tool_result":
				ids = append(ids, block.Get("tool_use_id").Str)
			}
		}
	}
	return ids, item.Get("role").Str == "assistant"
}

// passingBlocks are known to ask nothing of the agent. A block of any other type is judged as a call.
var passingBlocks = strings.Fields(`text thinking redacted_thinking server_tool_use mcp_tool_use mcp_tool_listing container_upload
	compaction fallback tool_addition tool_removal`)

func blockPart(block gjson.Result) *part {
	kind := block.Get("type").Str
	return &part{json: block.Raw, isCall: !slices.Contains(passingBlocks, kind) && !strings.HasSuffix(kind, "_tool_result")}
}

func (messages) read(body gjson.Result) (*reply, error) {
	if !body.Get("content").IsArray() {
		return nil, badReplyf("holds no content")
	}
	r := &reply{envelope: gjson.Parse(remove(body.Raw, "incomplete_content")), usage: body.Get("usage"), cut: isCutMessage(body)}
	for _, block := range body.Get("content").ForEach {
		r.parts = append(r.parts, blockPart(block))
	}
	return r, nil
}

func isCutMessage(message gjson.Result) bool {
	return !slices.Contains([]string{"tool_use", "end_turn", "pause_turn"}, message.Get("stop_reason").Str)
}

func (messages) modify(call string, arguments jsontext.Value) string {
	if gjson.Get(call, "input").IsObject() {
		return set(call, "input", string(arguments))
	}
	return replaceMembers(call, arguments)
}

func textBlock(text string) string { return `{"type":"text","text":` + quote(text) + `}` }

func (messages) said(parts []*part) []string {
	// Anthropic sends empty text blocks, and refuses to be sent them.
	parts = filter(parts, func(p *part) bool { return p.get("type").Str != "text" || strings.TrimSpace(p.get("text").Str) != "" })
	if len(parts) == 0 {
		return nil
	}
	return []string{`{"role":"assistant","content":` + list(jsonOf(parts)...) + `}`}
}

// refused counts on Anthropic to join the message of refusals with the agent's own results, which follow it.
func (m messages) refused(parts []*part) []string {
	var results, notes []string
	for _, p := range filter(parts, isRefused) {
		if p.get("type").Str == "tool_use" {
			results = append(results, `{"type":"tool_result","tool_use_id":`+quote(p.get("id").Str)+`,"is_error":true,"content":`+quote(p.refusal)+`}`)
		} else {
			notes = append(notes, textBlock(p.refusal))
		}
	}
	if slices.ContainsFunc(parts, isApproved) {
		notes = nil // No text may come before a result.
	}
	items := m.said(filter(parts, func(p *part) bool { return isShown(p) || p.get("type").Str == "tool_use" }))
	if len(results)+len(notes) == 0 {
		return items
	}
	return append(items, `{"role":"user","content":`+list(append(results, notes...)...)+`}`)
}

func (m messages) answer(t *turn) string {
	blocks := jsonOf(t.parts(isShown))
	if t.notice != "" {
		blocks = append(blocks, textBlock(t.notice))
	}
	return t.withUsage(m.withStopReason(t, set(set(t.last().envelope.Raw, "id", quote(t.id())), "content", list(blocks...))))
}

func (messages) withStopReason(t *turn, document string) string {
	if t.notice == "" {
		return document
	}
	return set(document, "stop_reason", `"end_turn"`)
}
