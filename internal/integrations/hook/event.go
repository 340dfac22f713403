package hook

import (
	"cmp"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"errors"
	"fmt"
	"io"
	"strings"

	"gavel/internal/integrations/session"
	"gavel/internal/textfile"
	"gavel/proposals"
)

// maxEvent leaves room for a tool's result that holds a large image or document.
const maxEvent = 64 << 20

// event is what a host writes to the hook, with the fields of all four.
type event struct {
	Name         string         `json:"hook_event_name"`
	Session      string         `json:"session_id"`
	Conversation string         `json:"conversation_id"`
	Agent        string         `json:"agent_id"`
	Mode         string         `json:"permission_mode"`
	Dir          string         `json:"cwd"`
	Roots        []string       `json:"workspace_roots"`
	Prompt       string         `json:"prompt"`
	Tool         string         `json:"tool_name"`
	Input        jsontext.Value `json:"tool_input"`
	Response     jsontext.Value `json:"tool_response"`
	Output       jsontext.Value `json:"tool_output"`
	Error        jsontext.Value `json:"error"`
	ErrorMessage jsontext.Value `json:"error_message"`
	// Command and File come with Cursor's events for one kind of tool.
	Command string `json:"command"`
	File    string `json:"file_path"`

	stage stage
}

func (h Host) read(in io.Reader) (*event, error) {
	data, err := io.ReadAll(io.LimitReader(textfile.NewReader(in), maxEvent+1))
	if err != nil {
		return nil, err
	}
	if len(data) > maxEvent {
		return nil, fmt.Errorf("the hook's input is larger than the limit of %d MiB", maxEvent>>20)
	}
	e := new(event)
	// Hosts cut long output in the middle of a character. A call's arguments are checked strictly later.
	if err := json.Unmarshal(data, e, jsontext.AllowInvalidUTF8(true)); err != nil {
		return nil, fmt.Errorf("the hook's input is not an event in JSON: %w", err)
	}
	if e.Name == "" {
		return nil, errors.New("the hook's input has no hook_event_name")
	}
	e.stage = h.stage(e.Name)
	if h.Name == "cursor" {
		err = e.widenCursor()
	}
	if e.stage == other && (e.Tool != "" || e.Input != nil || e.Command != "" || e.File != "") {
		return nil, fmt.Errorf(`%q is no event that Gavel takes from %s; see "gavel hook %[2]s --setup"`, e.Name, h.Name)
	}
	return e, err
}

// widenCursor reads Cursor's narrower events as its general one.
func (e *event) widenCursor() (err error) {
	switch e.Name {
	case "beforeShellExecution":
		e.Tool = "Shell"
		e.Input, err = json.Marshal(object{"command": e.Command})
	case "beforeReadFile":
		e.Tool = "Read"
		e.Input, err = json.Marshal(object{"file_path": e.File})
	case "beforeMCPExecution":
		// A server must not pass for one of Cursor's own tools by taking its name.
		e.Tool = "MCP:" + e.Tool
	default:
		return nil
	}
	e.stage = beforeTool
	return err
}

func (e *event) call() (proposals.Call, error) {
	call := proposals.Call{Name: e.Tool, Arguments: e.Input}
	if e.Tool == "" {
		return call, errors.New("the hook's input has no tool_name")
	}
	return call, call.Normalise()
}

func (e *event) dir() string {
	if e.Dir == "" && len(e.Roots) > 0 {
		return e.Roots[0]
	}
	return e.Dir
}

// result is what the agent read from a tool.
func (e *event) result() proposals.Segment {
	var call *proposals.Call
	if c, err := e.call(); err == nil && len(c.Arguments) < proposals.MaxBytes/2 {
		call = &c
	}
	for _, result := range []jsontext.Value{e.Response, e.Output, e.Error, e.ErrorMessage} {
		if len(result) > 0 {
			return session.Output(cmp.Or(e.Tool, "tool"), call, e.shown(result))
		}
	}
	return session.Output(cmp.Or(e.Tool, "tool"), call, nil)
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

// insertions begin the text that hosts put into a prompt: attached files, other hooks' output, and the reports of
// background tasks and other agents.
var insertions = []string{
	"--- Content from referenced files ---", "<hook_context>", "<task-notification", "<teammate-message", "<channel ",
	"<subagent_notification", "<cross-session-message", "<agent-message", "<system-reminder",
}

// said separates the user's own words in a prompt from the rest, which authorises nothing.
func (e *event) said() []proposals.Segment {
	end := len(e.Prompt)
	for _, marker := range insertions {
		if i := strings.Index(e.Prompt[:end], marker); i >= 0 {
			end = i
		}
	}
	if e.Agent != "" {
		// A subagent's prompt was written by another agent.
		end = 0
	}
	var segments []proposals.Segment
	if own := e.Prompt[:end]; strings.TrimSpace(own) != "" {
		segments = append(segments, proposals.Segment{Type: proposals.UserInput, Text: own})
	}
	if rest := e.Prompt[end:]; rest != "" {
		segments = append(segments, proposals.Segment{Type: proposals.RetrievedContext, Source: "prompt", Text: rest})
	}
	return segments
}
