package proposals

import (
	"strings"

	"gavel/internal/lazy"
)

// Where an API has no place for a file, a summary or a tool's extra content, frameworks send it as a speaker's words.

// frame matches the line with which one opens such text. The group holds the openings of those that stand in for
// earlier calls.
var frame = lazy.Regexp(`^(?:-----BEGIN FILE |</?(?:pyai:)?tool_result\b|<pyai:(?:data|retry_feedback|validation_errors)\b|(` +
	strings.Join([]string{
		`<pyai:conversation_summary\b`,                                                   // Pydantic AI
		`<CONVERSATION HISTORY>`,                                                         // OpenAI Agents
		`Here is a summary of the conversation to date:`,                                 // LangChain
		`This session is being continued from a previous conversation`,                   // Claude's agents
		`Another language model started to solve this problem`,                           // Codex
		`(?:For context: )?\[[^\]]+\] (?:said:|called tool\b|\S+ tool returned result:)`, // Google's ADK and Eino
		`<tool_response>|<function_results>`,                                             // Calls in plain text
		`Call id: |` + observation,                                                       // smolagents and ReAct
	}, "|") + `))`)

const (
	// frameStarts are the bytes with which a match of frame can begin.
	frameStarts = "-<[ACFHOT"
	// observation is a word that people write too. It opens a frame only once the agent has spoken.
	observation = "Observation:"
)

// addFramed adds a text in which a frame may begin. The frame runs to the end, since its content can forge a closing line.
func (t *transcript) addFramed(speaker Type, text string) {
	own := 0
	for line := range strings.Lines(text) {
		if strings.IndexByte(frameStarts, line[0]) < 0 {
			own += len(line)
			continue
		}
		if opening := frame().FindStringSubmatch(line); opening != nil && (opening[1] != observation || t.agentSpoke) {
			t.addText(Segment{Type: speaker, Text: text[:own]})
			if opening[1] != "" {
				t.summarised = true
				t.addText(Segment{Type: Memory, Text: text[own:]})
			} else {
				t.addText(Segment{Type: RetrievedContext, Source: attachment, Text: text[own:]})
			}
			return
		}
		own += len(line)
	}
	t.addText(Segment{Type: speaker, Text: text})
}

func (t *transcript) addText(segment Segment) {
	if segment.Text != "" {
		t.add(segment)
	}
}

// endOfRun is the result with which Pydantic AI answers the call that ends a run.
const endOfRun = "Final result processed."

// MarkToolContent relabels the user turns that directly follow results, which is where Pydantic AI puts the content of
// a ToolReturn. After the end of a run, the user is speaking.
func MarkToolContent(segments []Segment) {
	afterResult, ended := false, false
	for i := range segments {
		switch s := &segments[i]; {
		case s.Type == ToolOutput:
			afterResult, ended = true, ended || s.Text == endOfRun
		case s.Type == UserInput && afterResult && !ended:
			s.Type, s.Source = RetrievedContext, attachment
		case s.Type == UserInput || s.Type == AssistantOutput:
			afterResult, ended = false, false
		}
	}
}
