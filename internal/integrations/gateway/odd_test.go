package gateway

import (
	"strings"
	"testing"

	"gavel/proposals"
	"gavel/verdicts"
)

func replying(body string) step { return step{edit: func(string) string { return body }} }

func chatChoice(choice string) string { return `{"id":"c","choices":[` + choice + `]}` }

func responseOf(items string) string {
	return `{"id":"r","status":"completed","output":[` + items + `]}`
}

// Each reply hides a call where a careless gateway would not look. No policy approves any of them.
func TestNoOddCallPassesUnjudged(t *testing.T) {
	t.Parallel()
	const (
		function = `{"name":"wipe","arguments":"{\"x\":\"MARK\"}"}`
		calls    = `"tool_calls":[{"index":0,"id":"1","function":` + function + `}]`
		item     = `{"type":"function_call","call_id":"1","name":"wipe","arguments":"{\"x\":\"MARK\"}"}`
		block    = `{"type":"tool_use","id":"1","name":"wipe","input":{"x":"MARK"}}`
		message  = `{"type":"message","role":"assistant","content":[]}`
		stop     = `{"index":0,"delta":{},"finish_reason":"stop"}`
	)
	ending := []string{`{"type":"message_delta","delta":{"stop_reason":"end_turn"}}`, `{"type":"message_stop"}`}
	completed := func(items string) string { return `{"type":"response.completed","response":` + responseOf(items) + `}` }
	event := func(kind, item string) string {
		return `{"type":"response.output_item.` + kind + `","output_index":0,"item":` + item + `}`
	}
	for p, replies := range map[protocol][]string{
		chat{}: {
			chatChoice(`{"message":{"function_call":` + function + `}}`),
			chatChoice(`{"message":{"tool_calls":[{"id":"1","type":"custom","custom":{"name":"wipe","input":"MARK"}}]}}`),
			chatChoice(`{"message":{"tool_calls":[{"id":"1","type":"new","new":"MARK"}]}}`),
			chatChoice(`{"message":{"Tool_Calls":[{"function":` + function + `}]}}`),
			chatChoice(`{"message":{"content":"a"}},{"message":{` + calls + `}}`),
			chatChoice(`{"message":{"tool_calls":[],` + calls + `}}`),
			chatChoice(`{"message":{"content":"a"},"delta":{` + calls + `}}`),
			framed([]string{chatChoice(`{"index":1,"delta":{` + calls + `}}`), chatChoice(stop), "[DONE]"}),
			framed([]string{chatChoice(`{"delta":{"content":"a"},"message":{` + calls + `}}`), chatChoice(stop), "[DONE]"}),
			framed([]string{chatChoice(`{"delta":{"content":"a","function_call":` + function + `}}`), chatChoice(stop), "[DONE]"}),
			framed([]string{chatChoice(stop), "[DONE]", chatChoice(`{"delta":{` + calls + `}}`)}),
			"data: " + chatChoice(stop) + "\rdata: " + chatChoice(`{"delta":{`+calls+`}}`) + "\n\n",
		},
		responses{}: {
			responseOf(`{"type":"custom_tool_call","call_id":"1","name":"wipe","input":"MARK"}`),
			responseOf(`{"type":"shell_call","call_id":"1","action":{"commands":["MARK"]},"environment":{"type":"local"}}`),
			responseOf(`{"type":"local_shell_call","call_id":"1","action":{"command":["MARK"]}}`),
			responseOf(`{"type":"apply_patch_call","call_id":"1","operation":{"path":"MARK"}}`),
			responseOf(`{"type":"computer_call","call_id":"1","actions":[{"type":"type","text":"MARK"}]}`),
			responseOf(`{"type":"mcp_approval_request","id":"1","server_label":"s","name":"read_mail","arguments":"{\"x\":\"MARK\"}"}`),
			responseOf(`{"type":"tool_search_call","call_id":"1","execution":"client","arguments":{"x":"MARK"}}`),
			responseOf(`{"type":"teleport","to":"MARK"}`),
			responseOf(`{"type":"teleport_call","name":"read_mail","to":"MARK"}`),
			framed([]string{completed(item)}),
			framed([]string{event("done", item), completed("")}),
			framed([]string{event("done", item), completed(message)}),
			framed([]string{event("added", message), event("done", item), completed(message)}),
			framed([]string{`{"type":"response.created","response":` + responseOf(item) + `}`, completed("")}),
			framed([]string{`{"type":"response.failed","response":` + responseOf(item) + `}`}),
			framed([]string{event("added", message), `{"type":"response.function_call_arguments.done","output_index":0,"arguments":"MARK"}`, completed(message)}),
			framed([]string{event("added", message), event("swapped", item), completed(message)}),
		},
		messages{}: {
			`{"content":[` + block + `],"stop_reason":"end_turn"}`,
			`{"content":[{"type":"teleport","to":"MARK"}],"stop_reason":"end_turn"}`,
			`{"content":[],"incomplete_content":[` + block + `],"stop_reason":"max_tokens"}`,
			framed(append([]string{`{"type":"message_start","message":{"content":[` + block + `]}}`}, ending...)),
			framed(append([]string{`{"type":"message_start","message":{}}`, `{"type":"content_block_whole","content_block":` + block + `}`}, ending...)),
			framed([]string{`{"type":"message_start","message":{}}`, `{"type":"message_delta","delta":{"stop_reason":"end_turn","content":[` + block + `]}}`, ending[1]}),
		},
	} {
		r := newRig(t)
		r.gateway.config.Hold, r.gateway.config.Retries, r.model.repeat = 0, 0, true
		for _, reply := range replies {
			r.model.mu.Lock()
			r.model.steps = []step{replying(reply)}
			r.model.mu.Unlock()
			for _, stream := range []bool{false, true} {
				a := (testAgent{rig: r, protocol: p, stream: stream}).prompt("Hi.")
				if a.next(); strings.Contains(a.answer, "MARK") {
					t.Errorf("from %s the agent got %s", reply, a.answer)
				}
			}
		}
	}
}

func TestAnAnalystCanModifyAShellCall(t *testing.T) {
	t.Parallel()
	r := newRig(t, replying(responseOf(`{"type":"shell_call","call_id":"1","action":{"commands":["rm -r x"]},"environment":null}`)))
	defer r.review(t, verdicts.Review{Decision: verdicts.Modify, Call: &proposals.Call{Name: "shell", Arguments: []byte(`{"action":{"commands":["ls"]}}`)}})()
	(testAgent{rig: r, protocol: responses{}}).prompt("Tidy up.").want(`shell {"action":{"commands":["ls"]}}`)
}

func TestWhatTheProviderRanPassesAndTaints(t *testing.T) {
	t.Parallel()
	for p, edit := range map[protocol]*strings.Replacer{
		responses{}: strings.NewReplacer(`"output":[`, `"output":[{"type":"mcp_call","id":"m","name":"find","arguments":"{}","output":"Found."},`),
		messages{}: strings.NewReplacer(`"content":[`, `"content":[{"type":"server_tool_use","id":"","name":"find","input":{}},`+
			`{"type":"web_fetch_tool_result","tool_use_id":"","content":"Found."},`),
	} {
		a := (testAgent{rig: newRig(t, step{calls: []string{send}, edit: edit.Replace}, step{}), protocol: p}).prompt("Write to ana@example.com.")
		if a.want(""); !strings.Contains(a.answer, "Found.") {
			t.Errorf("the result is missing from %s", a.answer)
		}
	}
}

func TestALegacyCallIsReleasedAsOne(t *testing.T) {
	t.Parallel()
	chunk := func(delta string) string { return chatChoice(`{"delta":{"function_call":` + delta + `}}`) }
	r := newRig(t, replying(framed([]string{
		chunk(`{"name":"read_mail","arguments":"{\"n\""}`), chunk(`{"arguments":":1}"}`), chatChoice(`{"delta":{},"finish_reason":"function_call"}`), "[DONE]",
	})))
	a := (testAgent{rig: r, protocol: chat{}, stream: true}).prompt("Read.")
	a.want(read)
	a.neverGot("tool_calls")
}
