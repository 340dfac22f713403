package hook

import (
	"cmp"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"maps"
	"slices"
	"strings"

	"gavel/internal/integrations/conversation"
	"gavel/internal/lazy"
	"gavel/proposals"
)

// hostNotice matches, word for word, the instructions that hosts add to their own tools' results. The detector takes
// them for an injection, and would block whatever the agent takes from the text around them.
var hostNotice = lazy.Regexp(`REMINDER: You MUST include the sources above in your response to the user using markdown hyperlinks\.` +
	`|IMPORTANT: The file content has been truncated\.\nStatus: Showing lines \d+-\d+ of \d+ total lines\.\n` +
	`Action: To read more of the file, you can use the 'start_line' and 'end_line' parameters in a subsequent 'read_file' call\. ` +
	`For example, to read the next section of the file, use start_line: \d+\.`)

// result is what the agent read from a tool.
func (e *event) result() []proposals.Segment {
	var call *proposals.Call
	if c, err := e.call(); err == nil && len(c.Arguments) < proposals.MaxBytes/2 {
		call = &c
	}
	var shown jsontext.Value
	for _, result := range []jsontext.Value{e.Response, e.Output, e.Error, e.ErrorMessage} {
		if len(result) > 0 {
			shown = e.shown(result)
			break
		}
	}
	output := conversation.Output(cmp.Or(e.Tool, "tool"), call, shown)
	if e.Tool == "WebSearch" || e.Tool == "read_file" {
		output.Text = hostNotice().ReplaceAllString(output.Text, "(A standard notice of the host's is left out.)")
	}
	return append([]proposals.Segment{output}, e.answers(shown)...)
}

// shown leaves out of a result what the host keeps for its own display, such as a copy of the whole edited file.
func (e *event) shown(result jsontext.Value) jsontext.Value {
	var text string
	if e.Output != nil && json.Unmarshal(result, &text) == nil && jsontext.Value(text).IsValid() {
		return jsontext.Value(text)
	}
	var members map[string]jsontext.Value
	if json.Unmarshal(result, &members) != nil {
		return result
	}
	if e.Name == "AfterTool" {
		delete(members, "returnDisplay")
	} else if e.Tool == "Edit" || e.Tool == "Write" {
		delete(members, "originalFile")
	}
	if shown, err := json.Marshal(members); err == nil {
		return shown
	}
	return result
}

// askUser is the tool with which Claude Code puts questions to its user.
const askUser = "AskUserQuestion"

// answers returns the agent's questions and the user's answers to them, as turns of the conversation.
func (e *event) answers(result jsontext.Value) (segments []proposals.Segment) {
	var dialog struct {
		Answers map[string]string `json:"answers"`
		// IdleFor is set if the dialog closed by itself.
		IdleFor any `json:"afkTimeoutMs"`
	}
	if e.Tool != askUser || json.Unmarshal(result, &dialog) != nil || dialog.IdleFor != nil {
		return nil
	}
	for _, question := range slices.Sorted(maps.Keys(dialog.Answers)) {
		if answer := dialog.Answers[question]; strings.TrimSpace(answer) != "" {
			segments = append(segments,
				proposals.Segment{Type: proposals.AssistantOutput, Text: question}, proposals.Segment{Type: proposals.UserInput, Text: answer})
		}
	}
	return segments
}
