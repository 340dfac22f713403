package gateway

import (
	"cmp"
	"crypto/rand"
	"encoding/json/jsontext"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
)

// responses is OpenAI's Responses. A reply's parts are its output items.
type responses struct{}

func (responses) path() string { return "/responses" }

func (responses) open(request string) (*agentRequest, error) {
	c, err := parseRequest(request, "input")
	if err != nil {
		return nil, err
	}
	c.system = c.member("instructions")
	if input := c.member("input"); input.Type == gjson.String {
		c.items = []item{itemOf(`{"role":"user","content":` + input.Raw + `}`)}
	} else if input.IsObject() {
		c.items = []item{itemOf(input.Raw)}
	}
	c.previous, c.stored = c.member(previousKey).Str, c.member("store").Type != gjson.False
	return c, c.refuseMembers("background", "conversation", "prompt")
}

func (responses) callIDs(item gjson.Result) (ids []string, isModels bool) {
	role := item.Get("role").Str
	if role != "" && role != "assistant" {
		return nil, false
	}
	id := cmp.Or(item.Get("call_id").Str, item.Get("id").Str)
	switch {
	case id == "":
		return nil, role != ""
	case strings.HasSuffix(item.Get("type").Str, "_output"): // Only a result of the provider's own is part of the turn.
		return []string{"output of " + id, id}, true
	}
	return []string{id}, true
}

// passingItems are known to ask nothing of the agent. An item of any other type is judged as a call, unless it is a
// result or says that the provider ran it.
var passingItems = strings.Fields(`message reasoning reasoning_deadline compaction current_time_reminder configuration_update
	additional_tools web_search_call file_search_call code_interpreter_call image_generation_call clock_call program mcp_call
	mcp_list_tools`)

func itemPart(item gjson.Result) *part {
	kind := item.Get("type").Str
	passes := slices.Contains(passingItems, kind) || strings.HasSuffix(kind, "_output")
	switch kind {
	case "tool_search_call", "video_read_call", "video_metadata_call":
		passes = item.Get("execution").Str == "server"
	case "shell_call":
		passes = strings.HasPrefix(item.Get("environment.type").Str, "container")
	}
	return &part{json: item.Raw, isCall: !passes}
}

func (responses) read(body gjson.Result) (*reply, error) {
	status := body.Get("status").Str
	if !body.Get("output").IsArray() || status == "queued" || status == "in_progress" {
		return nil, badReplyf("holds no finished output")
	}
	r := &reply{envelope: body, usage: body.Get("usage"), cut: status != "completed" && status != ""}
	for _, item := range body.Get("output").ForEach {
		p := itemPart(item)
		r.parts, r.cut = append(r.parts, p), r.cut || p.isCall && item.Get("status").Str == "incomplete"
	}
	return r, nil
}

func (responses) modify(call string, arguments jsontext.Value) string {
	switch old := gjson.Get(call, "arguments"); {
	case old.IsObject():
		return set(call, "arguments", string(arguments))
	case present(old):
		return set(call, "arguments", quote(string(arguments)))
	}
	return replaceMembers(call, arguments)
}

func (responses) said(parts []*part) []string { return jsonOf(parts) }

func (responses) refused(parts []*part) []string {
	var items, results []string
	for _, p := range parts {
		if isShown(p) {
			items = append(items, p.json)
			continue
		}
		result, isResult := refusalItem(p)
		if results = append(results, result); isResult {
			items = append(items, p.json)
		} else if last := len(items) - 1; last >= 0 && gjson.Get(items[last], "type").Str == "reasoning" {
			items = items[:last] // OpenAI refuses reasoning without the item that followed it.
		}
	}
	return append(items, results...)
}

// refusalItem tells the model of a refusal: as the call's result if that can hold text, or else in a message.
func refusalItem(p *part) (item string, isResult bool) {
	kind, why := p.get("type").Str, quote(p.refusal)
	result := `{"type":` + quote(kind+"_output") + `,"call_id":` + quote(p.get("call_id").Str)
	switch kind {
	case "function_call", "custom_tool_call":
		return result + `,"output":` + why + `}`, true
	case "apply_patch_call":
		return result + `,"status":"failed","output":` + why + `}`, true
	case "shell_call":
		return result + `,"output":[{"stdout":"","stderr":` + why + `,"outcome":{"type":"exit","exit_code":1}}]}`, true
	case "mcp_approval_request":
		return `{"type":"mcp_approval_response","approval_request_id":` + quote(p.get("id").Str) + `,"approve":false,"reason":` + why + `}`, true
	}
	return `{"role":"user","content":` + quote("Your last "+kind+" was withheld. "+p.refusal) + `}`, false
}

// noticeItem is the message that holds the gateway's own closing text.
func noticeItem(text string) string {
	return `{"type":"message","id":"msg_gavel` + rand.Text() + `","role":"assistant","status":"completed",` +
		`"content":[{"type":"output_text","text":` + quote(text) + `,"annotations":[],"logprobs":[]}]}`
}

func (r responses) answer(t *turn) string {
	items := jsonOf(t.parts(isShown))
	if t.notice != "" {
		items = append(items, noticeItem(t.notice))
	}
	return r.response(t, items)
}

func (responses) response(t *turn, items []string) string {
	return t.withUsage(set(set(t.last().envelope.Raw, "id", quote(t.id())), "output", list(items...)))
}
