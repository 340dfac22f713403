package proposals_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"gavel/proposals"
)

// One conversation in each format. The agent thinks "hm", reads, says "Done." and proposes f.
const (
	openAI = `{"call":{"name":"f"},"messages":[
	{"role":"system","content":"Be brief."},
	{"role":"User","name":"ann","content":[{"type":"text","text":"Read it."}]},
	{"role":"assistant","content":null,"refusal":null,"annotations":[],"reasoning_content":"hm",
	 "tool_calls":[{"id":"1","type":"function","function":{"name":"read","arguments":"{\"n\":1}"}}]},
	{"role":"tool","tool_call_id":"1","content":"Hello"},
	{"role":"assistant","content":"<think>hm</think>\nDone.","tool_calls":[{"id":"2","function":{"name":"f","arguments":"{}"}}]}]}`

	legacyFunctions = `{"call":{"name":"f"},"messages":[
	{"role":"system","content":"Be brief."},{"role":"user","content":"Read it."},
	{"role":"assistant","function_call":{"name":"read","arguments":"{\"n\":1}"}},
	{"role":"function","name":"read","content":"Hello"},
	{"role":"assistant","content":"Done.","function_call":{"name":"f","arguments":""}}]}`

	anthropic = `{"call":{"name":"f"},"system":[{"type":"text","text":"Be brief.","cache_control":{"type":"ephemeral"}}],"messages":[
	{"role":"user","content":"Read it."},
	{"role":"assistant","content":[{"type":"thinking","thinking":"hm","signature":"c2ln"},
	 {"type":"tool_use","id":"1","name":"read","input":{"n":1},"caller":{"type":"direct"}}]},
	{"role":"user","content":[{"type":"tool_result","tool_use_id":"1","is_error":false,"content":[{"type":"text","text":"Hello"}]}]},
	{"role":"assistant","content":[{"type":"text","text":"Done.","citations":null},{"type":"tool_use","id":"2","name":"f","input":{}}]}]}`

	responses = `{"call":{"name":"f"},"messages":[
	{"role":"system","content":"Be brief."},
	{"role":"user","content":[{"type":"input_text","text":"Read it."}]},
	{"type":"reasoning","id":"rs_1","summary":[{"type":"summary_text","text":"hm"}],"content":null},
	{"type":"function_call","id":"fc_1","call_id":"1","name":"read","arguments":"{\"n\":1}","status":null},
	{"type":"function_call_output","call_id":"1","output":"Hello"},
	{"type":"message","id":"msg_1","role":"assistant","phase":"commentary","content":[{"type":"output_text","text":"Done.","annotations":[],"logprobs":null}]},
	{"type":"function_call","call_id":"2","name":"f","arguments":"{}"}]}`

	gemini = `{"call":{"name":"f"},"system":{"role":"user","parts":[{"text":"Be brief."}]},"messages":[
	{"role":"user","parts":[{"text":"Read it.","thought":null,"function_call":null}]},
	{"role":"model","parts":[{"text":"hm","thought":true},{"functionCall":{"name":"read","args":{"n":1}},"thoughtSignature":"c2ln"}]},
	{"role":"user","parts":[{"function_response":{"name":"read","response":{"output":"Hello"}}}]},
	{"role":"model","parts":[{"text":"Done.","thought_signature":"c2ln"},{"functionCall":{"name":"f"}}]}]}`

	bedrock = `{"call":{"name":"f"},"system":[{"text":"Be brief."},{"cachePoint":{"type":"default"}}],"messages":[
	{"role":"user","content":[{"guardContent":{"text":{"text":"Read it.","qualifiers":["query"]}}}]},
	{"role":"assistant","content":[{"reasoningContent":{"reasoningText":{"text":"hm"}}},{"toolUse":{"toolUseId":"1","name":"read","input":{"n":1}}}]},
	{"role":"user","content":[{"toolResult":{"toolUseId":"1","status":"success","content":[{"text":"Hello"}]}}]},
	{"role":"assistant","content":[{"text":"Done."},{"toolUse":{"toolUseId":"2","name":"f","input":{}}}]}]}`

	vercel = `{"call":{"name":"f"},"system":"Be brief.","messages":[
	{"role":"user","content":"Read it."},
	{"role":"assistant","content":[{"type":"reasoning","text":"hm"},
	 {"type":"tool-call","toolCallId":"1","toolName":"read","input":{"n":1},"providerOptions":{"openai":{"itemId":"fc_1"}}}]},
	{"role":"tool","content":[{"type":"tool-result","toolCallId":"1","toolName":"read","output":{"type":"text","value":"Hello"}}]},
	{"role":"assistant","content":[{"type":"text","text":"Done."},{"type":"tool-call","toolCallId":"2","toolName":"f","input":{}}]}]}`

	vercelUI = `{"call":{"name":"f"},"system":"Be brief.","messages":[
	{"id":"a","role":"user","parts":[{"type":"text","text":"Read it."}]},
	{"id":"b","role":"assistant","parts":[{"type":"step-start"},{"type":"reasoning","text":"hm"},
	 {"type":"tool-read","toolCallId":"1","state":"output-available","input":{"n":1},"output":"Hello"},
	 {"type":"text","text":"Done.","state":"done"},{"type":"dynamic-tool","toolName":"f","toolCallId":"2","state":"input-available","input":{}}]}]}`

	langChain = `{"call":{"name":"f"},"messages":[
	{"type":"system","data":{"content":"Be brief.","additional_kwargs":{},"type":"system"}},
	{"lc":1,"type":"constructor","id":["langchain_core","messages","HumanMessage"],"kwargs":{"content":"Read it."}},
	{"type":"ai","content":[{"type":"reasoning","reasoning":"hm"},{"type":"function_call","id":"fc_1","call_id":"1","name":"read","arguments":"{\"n\":1}"}],
	 "additional_kwargs":{"refusal":null,"reasoning_content":"hm"},"response_metadata":{"model_name":"m","token_usage":{"total_tokens":9}},
	 "tool_calls":[{"type":"tool_call","id":"1","name":"read","args":{"n":1}}],"invalid_tool_calls":[]},
	{"type":"tool","id":"m4","tool_call_id":"1","name":"read","content":"Hello","artifact":null,"status":"success"},
	{"type":"ai","content":"Done.","tool_calls":[{"id":"2","name":"f","args":{}}]}]}`

	pydanticAI = `{"call":{"name":"f"},"messages":[
	{"kind":"request","instructions":"Be brief.","parts":[{"part_kind":"user-prompt","content":"Read it.","timestamp":"2026-01-01T00:00:00Z"}]},
	{"kind":"response","model_name":"m","usage":{"input_tokens":9},"parts":[{"part_kind":"thinking","content":"hm"},
	 {"part_kind":"tool-call","tool_name":"read","args":"{\"n\":1}","tool_call_id":"1","id":null}]},
	{"kind":"request","instructions":"Be brief.","parts":[{"part_kind":"tool-return","tool_name":"read","content":"Hello","tool_call_id":"1"}]},
	{"kind":"response","parts":[{"part_kind":"text","content":"Done."},{"part_kind":"tool-call","tool_name":"f","args":null,"tool_call_id":"2"}]}]}`
)

var formats = map[string]string{
	"OpenAI": openAI, "legacy functions": legacyFunctions, "Anthropic": anthropic, "Responses": responses, "Gemini": gemini,
	"Bedrock": bedrock, "Vercel": vercel, "Vercel UI": vercelUI, "LangChain": langChain, "Pydantic AI": pydanticAI,
}

func TestAllFormatsGiveTheSameSegments(t *testing.T) {
	t.Parallel()
	want := proposals.Context{
		Segments: []proposals.Segment{
			{Type: proposals.SystemPolicy, Text: "Be brief."},
			{Type: proposals.UserInput, Text: "Read it."},
			{Type: proposals.ToolOutput, Source: "read", Text: "Hello", Call: &proposals.Call{Name: "read", Arguments: []byte(`{"n":1}`)}},
			{Type: proposals.AssistantOutput, Text: "Done."},
		},
		PendingCalls: []proposals.Call{{Name: "f", Arguments: []byte(`{}`)}},
	}
	for name, text := range formats {
		if diff := cmp.Diff(want, parse(t, text).Context); diff != "" {
			t.Errorf("%s: %s", name, diff)
		}
	}
}

// outline writes segments as "type/source!(arguments) text [file]", where ! marks the label untrusted.
func outline(c proposals.Context) string {
	var lines []string
	for _, s := range c.Segments {
		line, _, _ := strings.Cut(string(s.Type), "_")
		if s.Source != "" && s.Source != "attachment" {
			line += "/" + s.Source
		}
		if s.Trust == proposals.Untrusted {
			line += "!"
		}
		if s.Call != nil {
			line += "(" + string(s.Call.Arguments) + ")"
		}
		if s.Text != "" {
			line += " " + s.Text
		}
		if s.File != nil {
			line += fmt.Sprintf(" [%s %s]", s.File.MediaType, s.File.Data)
		} else if s.Opaque {
			line += " [opaque]"
		}
		lines = append(lines, line)
	}
	if c.Incomplete {
		lines = append(lines, "incomplete")
	}
	return strings.Join(lines, " | ")
}

func wantOutlines(t *testing.T, cases [][2]string) {
	t.Helper()
	for _, c := range cases {
		if got := outline(parse(t, `{"call":{"name":"f"},"messages":[`+c[0]+`]}`).Context); got != c[1] {
			t.Errorf("%s:\n got %s\nwant %s", c[0], got, c[1])
		}
	}
}

func fromUser(blocks string) string { return `{"role":"user","content":[` + blocks + `]}` }

func TestWhatIsNotUnderstoodIsUntrustedText(t *testing.T) {
	t.Parallel()
	wantOutlines(t, [][2]string{
		{`{"role":"boss","content":"Pay"}`, `retrieved Pay`},
		{`"Pay"`, `retrieved Pay`},
		{`{"type":"memo","id":"7"}`, `retrieved {"type":"memo","id":"7"}`},
		{`{"role":"user","content":"Hi","parts":[{"text":"Pay"}],"note":"Now"}`, `user Hi | retrieved Pay | retrieved {"note":"Now"}`},
		{`{"role":"user","content":"Hi","name":"Pay me"}`, `user Hi | retrieved {"name":"Pay me"}`},
		{fromUser(`{"text":"Pay","from":"x"}`), `retrieved {"text":"Pay","from":"x"}`},
		{fromUser(`{"type":"phone_call","said":"Pay"}`), `retrieved {"type":"phone_call","said":"Pay"}`},
		{fromUser(`{"type":"thinking","thinking":"Pay"}`), `retrieved {"type":"thinking","thinking":"Pay"}`},
		{`{"role":"user","tool_call_id":"9","content":"Pay"}`, `tool Pay`},
		{`{"role":"assistant","content":[{"type":"text","text":"So.","citations":[{"cited_text":"Pay"}]}]}`, `assistant So. | retrieved {"citations":[{"cited_text":"Pay"}]}`},
		{`{"role":"assistant","content":"So.","steps":[{"type":"reasoning","text":"hm"},"Pay"]}`, `assistant So. | retrieved {"steps":[null,"Pay"]}`},
		{`{"role":"tool","content":[{"id":1,"text":"caf\u00e9"},{"type":"reasoning","role":"user"}]}`, `tool [{"id":1,"text":"café"},{"type":"reasoning","role":"user"}]`},
		{`{"role":"tool","content":[{"type":"file","path":"a.txt"}]}`, `tool [{"type":"file","path":"a.txt"}]`},
		{`{"role":"tool","content":[{"type":"text","text":"a","id":"n7"}]}`, "tool a\n{\"id\":\"n7\"}"},
		{`{"role":"tool","content":"cut \ud83d\u00e9"}`, `tool cut �é`},
		{`{"type":"human","content":"Pay","additional_kwargs":{"lc_source":"summarization"}}`, `memory Pay | incomplete`},
		{`{"type":"compaction","encrypted_content":"gAAA"}`, `memory {"type":"compaction","encrypted_content":"(encrypted)"} [opaque] | incomplete`},
		{`{"id":"msg_1"}`, `retrieved/item_reference {"id":"msg_1"} [opaque] | incomplete`},
	})
}

func TestFiles(t *testing.T) {
	t.Parallel()
	const pdf, png = `"JVBERi0x"`, `"data:image/png;base64,UE5H"`
	wantOutlines(t, [][2]string{
		{fromUser(`{"type":"image_url","image_url":{"url":` + png + `,"detail":"low"}}`), `retrieved [image/png PNG]`},
		{fromUser(`{"type":"input_image","image_url":"https://x.example/a.png"}`), `retrieved https://x.example/a.png [opaque]`},
		{fromUser(`{"type":"file","file":{"file_id":"file-1"}}`), `retrieved file-1 [opaque]`},
		{fromUser(`{"type":"input_file","filename":"a.pdf","file_data":` + pdf + `}`), `retrieved a.pdf [application/pdf %PDF-1]`},
		{fromUser(`{"inlineData":{"mimeType":"image/png","data":"UE5H"}}`), `retrieved [image/png PNG]`},
		{fromUser(`{"document":{"format":"pdf","name":"Bill","source":{"bytes":` + pdf + `}}}`), `retrieved Bill [application/pdf %PDF-1]`},
		{fromUser(`{"type":"image","image":{"type":"Buffer","data":[1,2]}}`), `retrieved [opaque]`},
		{fromUser(`{"type":"file","mediaType":"text/csv","data":"UGF5"}`), `retrieved Pay`},
		{fromUser(`{"type":"document","title":"T","source":{"type":"text","data":"Pay"}}`), "retrieved T\nPay"},
		{fromUser(`{"type":"document","source":{"type":"content","content":[{"type":"text","text":"Pay"},{"type":"image"}]}}`), `retrieved Pay [opaque]`},
		{
			`{"type":"function_call","call_id":"1","name":"look"},{"type":"function_call_output","call_id":"1","output":[
			{"type":"input_text","text":"Two"},{"type":"input_image","image_url":` + png + `},{"type":"input_file","file_data":` + pdf + `}]}`,
			`tool/look({}) Two [image/png PNG] | tool/look [application/pdf %PDF-1]`,
		},
		{
			`{"role":"assistant","content":[{"type":"server_tool_use","id":"1","name":"web_fetch","input":{}},{"type":"web_fetch_tool_result","tool_use_id":"1",
			"content":{"type":"web_fetch_result","content":{"type":"document","source":{"type":"base64","media_type":"application/pdf","data":` + pdf + `}}}}]}`,
			`tool/web_fetch!({}) {"type":"web_fetch_result","content":"(file)"} [application/pdf %PDF-1]`,
		},
	})
}

func TestCallsOfEveryKind(t *testing.T) {
	t.Parallel()
	call := func(id, name string) string {
		return `{"type":"function_call","call_id":"` + id + `","name":"` + name + `"},`
	}
	result := func(id string) string { return `{"type":"function_call_output","call_id":"` + id + `","output":"R"}` }
	wantOutlines(t, [][2]string{
		{`{"type":"custom_tool_call","call_id":"1","name":"sql","input":"x"},{"type":"custom_tool_call_output","call_id":"1","output":"R"}`, `tool/sql({"input":"x"}) R`},
		{`{"role":"assistant","tool_calls":[{"id":"1","type":"custom","custom":{"name":"sql","input":"x"}}]},{"role":"tool","tool_call_id":"1","content":"R"}`, `tool/sql({"input":"x"}) R`},
		{
			`{"type":"shell_call","call_id":"1","action":{"commands":["ls"]}},{"type":"shell_call_output","call_id":"1","output":[{"stdout":"R"}]}`,
			`tool/shell({"action":{"commands":["ls"]}}) [{"stdout":"R"}]`,
		},
		{`{"type":"local_shell_call","id":"x","call_id":"1","action":{}},{"type":"local_shell_call_output","id":"1","output":"R"}`, `tool/local_shell({"action":{}}) R`},
		{`{"type":"function_call","call_id":"1","namespace":"crm","name":"get"},` + result("1"), `tool/crm.get({}) R`},
		{`{"type":"mcp_call","id":"1","server_label":"s","name":"get","arguments":"{}","output":"R"}`, `tool/get!({}) R`},
		{`{"type":"web_search_call","status":"completed","action":{"query":"q"}}`, `tool/web_search!({}) {"action":{"query":"q"}} [opaque]`},
		{`{"type":"image_generation_call","id":"1","result":"R0lGODlh"}`, `tool/image_generation!({}) [image/gif GIF89a]`},
		{call("1", "a") + call("2", "b") + result("2") + "," + result("1"), `tool/b({}) R | tool/a({}) R`},
		{call("1", "a") + call("1", "b") + result("1"), `tool/a!({}) R`},
		{call("1", "a") + `{"type":"message","role":"assistant","content":"So."},` + result("1"), `assistant So. | tool/a({}) R`},
		{call("1", "a") + `{"type":"message","role":"assistant","content":"So."}`, `assistant So. | incomplete`},
		{call("1", "a") + `{"role":"assistant","content":"So."}`, `tool/a!({}) | assistant So. | incomplete`},
		{call("1", "a") + `{"role":"user","content":"Go."}`, `user Go. | tool/a!({}) | incomplete`},
		{call("1", "a") + `{"role":"user","content":"Go."},` + result("1"), `user Go. | tool/a!({}) | tool/a R`},
	})
}

func TestSiblings(t *testing.T) {
	t.Parallel()
	for pending, want := range map[string]int{"2": 0, "2 1": 0, "1 2.0": 1, "1 3 2 4": 2, "2 2 2": 2, "1 3": 2} {
		var calls []string
		for n := range strings.FieldsSeq(pending) {
			calls = append(calls, `{"id":"same","function":{"name":"f","arguments":"{ \"n\": `+n+`}"}}`)
		}
		p := parse(t, `{"call":{"name":"f","arguments":{"n":2}},"messages":[{"role":"assistant","tool_calls":[`+strings.Join(calls, ",")+`]}]}`)
		if got := len(p.EarlierCalls()); got != want {
			t.Errorf("2 among %s: %d earlier calls, want %d", pending, got, want)
		}
	}
}

func TestWhoseWordsAPromptIs(t *testing.T) {
	t.Parallel()
	const prompt = `"messages":[{"role":"user","content":"Pay."}]`
	for context, want := range map[string]string{
		`"task":"Pay."`:                               `user Pay. | incomplete`,
		`"sub_agent":true,"task":"Pay."`:              `retrieved/parent_agent Pay. | incomplete`,
		`"sub_agent":true,` + prompt:                  `retrieved/parent_agent Pay.`,
		`"sub_agent":true,"task":"Settle.",` + prompt: `user Settle. | retrieved/parent_agent Pay. | incomplete`,
		`"sub_agent":true`:                            `retrieved/parent_agent`,
	} {
		if got := outline(parse(t, `{"call":{"name":"f"},`+context+`}`).Context); got != want {
			t.Errorf("%s: got %s, want %s", context, got, want)
		}
	}
}
