package hook

import (
	"encoding/json/jsontext"
	"encoding/json/v2"
	"errors"
	"fmt"
	"io"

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
	Workspace    string         `json:"workspace_cwd"`
	Transcript   transcript     `json:"transcript_path"`
	// Source says how a conversation started, or who sent a prompt.
	Source      string       `json:"source"`
	Attachments []attachment `json:"attachments"`
	Crons       []scheduled  `json:"session_crons"`
	Summary     string       `json:"compact_summary"`
	// LastMessage, Reply and Text are the hosts' names for the agent's message at the end of its turn.
	LastMessage string `json:"last_assistant_message"`
	Reply       string `json:"prompt_response"`
	Text        string `json:"text"`
	// Command and File come with Cursor's events for one kind of tool.
	Command string `json:"command"`
	File    string `json:"file_path"`

	stage stage
}

func readEvent(in io.Reader) (*event, error) {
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
	return e, nil
}

// classify sets the event's stage. An event that is unknown and may be a call is an error.
func (e *event) classify(h Host) (err error) {
	e.stage = h.stage(e.Name)
	if h.Name == "cursor" {
		err = e.widenCursor()
	}
	if e.stage == other && (e.Tool != "" || e.Input != nil || e.Command != "" || e.File != "") {
		return fmt.Errorf(`%q is no event that Gavel takes from %s; see "gavel hook %[2]s --setup"`, e.Name, h.Name)
	}
	return err
}

// fromCursor reports whether Cursor sent the event. Only its events' names begin in lower case.
func (e *event) fromCursor() bool { return e.Name[0] >= 'a' && e.Name[0] <= 'z' }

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
