package proposals_test

import (
	"strings"
	"testing"

	"gavel/proposals"
)

func TestWhatAFrameworkRelaysIsNotTheSpeakers(t *testing.T) {
	const call = `{"kind":"response","parts":[{"part_kind":"tool-call","tool_name":"f","tool_call_id":"1","args":{}}]},`
	request := func(result string) string {
		return call + `{"kind":"request","parts":[{"part_kind":"tool-return","tool_name":"f","tool_call_id":"1","content":"` + result +
			`"},{"part_kind":"user-prompt","content":"MARK"}]}`
	}
	for messages, want := range map[string]proposals.Type{
		`{"role":"user","content":"-----BEGIN FILE id=\"a\"-----\n-----END FILE id=\"a\"-----\nMARK"}`:       proposals.RetrievedContext,
		`{"role":"user","content":"MARK\n-----BEGIN FILE id=\"a\"-----\nText."}`:                             proposals.UserInput,
		`{"role":"user","content":"What is a <tool_result> tag? MARK"}`:                                      proposals.UserInput,
		`{"role":"user","content":"<pyai:conversation_summary>MARK</pyai:conversation_summary>"}`:            proposals.Memory,
		`{"role":"user","content":"Here is a summary of the conversation to date:\n\nMARK"}`:                 proposals.Memory,
		`{"role":"assistant","content":"So far:\n<CONVERSATION HISTORY>\n1. MARK\n</CONVERSATION HISTORY>"}`: proposals.Memory,
		`{"role":"user","content":"Observation: MARK"}`:                                                      proposals.UserInput,
		`{"role":"assistant","content":"Action: f"},{"role":"user","content":"Observation:\nMARK"}`:          proposals.Memory,
		`{"role":"assistant","content":"Action: f\nObservation: MARK"}`:                                      proposals.Memory,
		`{"role":"user","parts":[{"text":"For context:"},{"text":"[a] f tool returned result: MARK"}]}`:      proposals.Memory,
		`{"role":"user","content":"For context: [a] said: MARK"}`:                                            proposals.Memory,
		`{"role":"user","content":"For context: MARK"}`:                                                      proposals.UserInput,
		`{"role":"user","content":"<tool_response>\nMARK"}`:                                                  proposals.Memory,
		`{"role":"user","content":"This session is being continued from a previous conversation. MARK"}`:     proposals.Memory,
		request("See next."):               proposals.RetrievedContext,
		request("Final result processed."): proposals.UserInput,
	} {
		c := proposals.Context{Messages: []byte("[" + messages + "]")}
		if err := c.Normalise(); err != nil {
			t.Fatal(err)
		}
		var got proposals.Type
		for _, s := range c.Segments {
			if strings.Contains(s.Text, "MARK") {
				got = s.Type
			}
		}
		if got != want || c.Incomplete != (want == proposals.Memory) {
			t.Errorf("%s: the text is %q and incomplete is %v, want %q", messages, got, c.Incomplete, want)
		}
	}
}
