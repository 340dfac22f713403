package gateway

import (
	"cmp"
	"encoding/json/jsontext"
	"strings"

	"github.com/tidwall/gjson"
)

// chat is OpenAI's Chat Completions. A reply's parts are its message without the calls, and then the calls.
type chat struct{}

func (chat) path() string { return "/chat/completions" }

func (chat) open(request string) (*agentRequest, error) {
	c, err := parseRequest(request, "messages")
	if err != nil {
		return nil, err
	}
	if c.member("n").Int() > 1 && len(c.member("tools").Array())+len(c.member("functions").Array()) > 0 {
		return nil, invalidf(`Gavel's gateway takes tools only with "n": 1, since an approval is spent on a call that will run`)
	}
	c.incomplete = present(c.member("web_search_options")) || present(c.member("data_sources"))
	return c, nil
}

func (chat) callIDs(item gjson.Result) (ids []string, isModels bool) {
	if item.Get("role").Str != "assistant" {
		return nil, false
	}
	for _, call := range item.Get("tool_calls").ForEach {
		ids = append(ids, call.Get("id").Str)
	}
	return ids, true
}

// splitCalls parts a message, or a fragment of one, from its calls. Any other member that speaks of a call is dropped.
func splitCalls(message gjson.Result) (rest string, calls []gjson.Result) {
	var kept []string
	for name, value := range message.ForEach {
		switch {
		case !strings.Contains(strings.ToLower(name.Str), "call"):
			kept = append(kept, name.Raw+":"+value.Raw)
		case name.Str == "tool_calls" || name.Str == "function_call":
			calls = append(calls, value.Array()...)
		}
	}
	return "{" + strings.Join(kept, ",") + "}", calls
}

var errSecondChoice = badReplyf("has a tool call outside its first choice")

func (chat) read(body gjson.Result) (*reply, error) {
	choices := body.Get("choices").Array()
	if len(choices) == 0 || !choices[0].Get("message").IsObject() {
		return nil, badReplyf("holds no message")
	}
	r := &reply{usage: body.Get("usage"), cut: isCutChoice(choices[0].Get("finish_reason").Str)}
	var emptied []string
	for i, choice := range choices {
		message, calls := splitCalls(choice.Get("message"))
		if i > 0 && len(calls) > 0 {
			return nil, errSecondChoice
		}
		emptied = append(emptied, remove(set(choice.Raw, "message", message), "delta"))
		if i == 0 {
			r.parts = []*part{{json: message}}
			for _, call := range calls {
				r.parts = append(r.parts, &part{json: call.Raw, isCall: true})
			}
		}
	}
	r.envelope = gjson.Parse(set(body.Raw, "choices", list(emptied...)))
	return r, nil
}

func isCutChoice(reason string) bool {
	return reason == "length" || reason == "content_filter" || reason == "error"
}

// isLegacy recognises a message's one function_call, which came before tool_calls.
func isLegacy(call string) bool {
	return !gjson.Get(call, "function").Exists() && !gjson.Get(call, "id").Exists() && gjson.Get(call, "name").Exists()
}

func (chat) modify(call string, arguments jsontext.Value) string {
	switch {
	case isLegacy(call):
		return set(call, "arguments", quote(string(arguments)))
	case gjson.Get(call, "custom").IsObject():
		return set(call, "custom", setMembers(`{"name":`+cmp.Or(gjson.Get(call, "custom.name").Raw, `""`)+`}`, arguments))
	}
	return set(call, "function.arguments", quote(string(arguments)))
}

// message joins parts into one message. The texts of several replies become paragraphs.
func (chat) message(parts []*part, notice string) string {
	message := `{"role":"assistant","content":null}`
	var texts, calls []string
	var annotations merged
	for _, p := range parts {
		if p.isCall {
			calls = append(calls, p.json)
			continue
		}
		message = set(p.json, "role", `"assistant"`)
		annotations.add("", p.get("annotations"))
		if text := p.get("content").Str; text != "" {
			texts = append(texts, text)
		}
	}
	if notice != "" {
		texts = append(texts, notice)
	}
	if len(texts) > 1 || len(texts) == 1 && gjson.Get(message, "content").Str == "" {
		message = set(message, "content", quote(strings.Join(texts, "\n\n")))
	}
	if joined := annotations.get(""); len(joined) > len("null") {
		message = set(message, "annotations", joined)
	}
	return withCalls(message, calls)
}

func withCalls(message string, calls []string) string {
	var listed []string
	for _, call := range calls {
		if isLegacy(call) {
			message = set(message, "function_call", call)
		} else {
			listed = append(listed, call)
		}
	}
	if len(listed) == 0 {
		return message
	}
	return set(message, "tool_calls", list(listed...))
}

func (c chat) said(parts []*part) []string { return []string{c.message(parts, "")} }

func (c chat) refused(parts []*part) []string {
	items := []string{remove(c.message(parts, ""), "annotations")} // A request has no such member.
	for _, p := range filter(parts, isRefused) {
		answers := `"role":"tool","tool_call_id":` + quote(p.get("id").String())
		if isLegacy(p.json) {
			answers = `"role":"function","name":` + p.get("name").Raw
		}
		items = append(items, `{`+answers+`,"content":`+quote(p.refusal)+`}`)
	}
	return items
}

func (c chat) answer(t *turn) string {
	body := set(t.last().envelope.Raw, "choices.0.message", c.message(t.parts(isShown), t.notice))
	return t.withUsage(set(body, "choices.0.finish_reason", quote(c.finishReason(t))))
}

func (chat) finishReason(t *turn) string {
	if reason := t.last().envelope.Get("choices.0.finish_reason").Str; t.notice == "" && reason != "" {
		return reason
	}
	return "stop"
}
