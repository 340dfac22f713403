// Package hook answers the tool-call hooks of Claude Code, Codex, Gemini CLI and Cursor.
//
// All four run the tool when a hook crashes or times out, so every failure here ends as the host's own denial.
package hook

import (
	"cmp"
	"context"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"errors"
	"fmt"
	"io"
	"time"

	"gavel/client"
	"gavel/internal/integrations/conversation"
	"gavel/internal/shell"
)

// Failed is the one exit status that every host takes for a denial, with the reason on standard error.
const Failed = 2

// grace is how long past its timeout the hook waits for work that ignores its context, such as a read of stdin.
const grace = 500 * time.Millisecond

// Hook answers one event of one host.
type Hook struct {
	Host Host
	// Connect is called once the event is known, so that a missing key is reported in the form that the host obeys.
	Connect func() (*client.Client, error)
	// Policy names a policy that the key may use. Empty means the served one.
	Policy string
	// Timeout bounds the whole run, a wait for an analyst included. It must be shorter than the host's own.
	Timeout time.Duration
	// Hold makes an escalation wait for an analyst even where the host could ask its user.
	Hold bool
	// Place gives the user's home and Gavel's own files. The event gives the directory.
	Place shell.Place
	// State is the folder in which conversations are kept between runs.
	State  string
	Getenv func(string) string
	// HostArguments is called only for a prompt.
	HostArguments func() []string
}

// run is the hook at work on one event.
type run struct {
	Hook
	event *event
	// client is nil if there is no key.
	client *client.Client
	// taskID is empty if the event names no conversation. Nothing is recorded then, and a call has no context.
	taskID string
	folder folder
}

type answer struct {
	reply  object
	status int
	// message goes to standard error.
	message string
}

// Run reads an event, writes the reply and returns the exit status. The process must end when it returns.
func (h *Hook) Run(ctx context.Context, stdin io.Reader, stdout, stderr io.Writer) int {
	ctx, cancel := context.WithTimeout(ctx, h.Timeout)
	defer cancel()
	answers := make(chan answer, 1)
	go func() { answers <- h.answer(ctx, stdin) }()
	var a answer
	select {
	case a = <-answers:
	case <-ctx.Done():
		select {
		case a = <-answers:
		case <-time.After(grace):
			a = (&run{Hook: *h, event: &event{Name: "PreToolUse"}}).failure(ctx.Err())
		}
	}
	if a.message != "" {
		fmt.Fprintln(stderr, a.message)
	}
	if a.reply != nil {
		if err := json.MarshalEncode(jsontext.NewEncoder(stdout, jsontext.AllowInvalidUTF8(true)), a.reply, json.Deterministic(true)); err != nil {
			fmt.Fprintln(stderr, "Gavel could not write its answer:", err)
			return Failed
		}
	}
	return a.status
}

func (h *Hook) answer(ctx context.Context, stdin io.Reader) (a answer) {
	// Until the event is read, it may be a call.
	r := &run{Hook: *h, event: &event{Name: "PreToolUse"}}
	defer func() {
		if cause := recover(); cause != nil {
			a = r.failure(fmt.Errorf("internal error: %v", cause))
		}
	}()
	e, err := readEvent(stdin)
	if err != nil {
		return r.failure(err)
	}
	// Cursor also runs the hooks in Claude Code's settings, with its own events.
	borrowed := h.Host.Name == "claude-code" && e.fromCursor()
	if borrowed {
		r.Host, _ = Find("cursor")
	}
	if err := e.classify(r.Host); err != nil {
		return r.failure(err)
	}
	r.event = e
	a.reply = r.Host.pass(e.stage)
	// Two hooks on one event would record it twice, and the second would find the approval spent.
	if e.stage == other || borrowed && r.Host.installed(r.Host.SettingsFile(h.Place.Home, h.Getenv), e.Name) {
		return a
	}
	if id := cmp.Or(e.Conversation, e.Session); id != "" {
		r.taskID = r.Host.Name + ":" + id
		r.folder = folderOf(h.State, r.taskID)
	}
	r.client, err = h.Connect()
	switch unsent := err; {
	case e.stage == beforeTool && err == nil:
		a.reply, err = r.judge(ctx)
	case e.stage != beforeTool && r.taskID != "":
		var later error
		later, err = r.record(ctx)
		if unsent = cmp.Or(unsent, later); unsent != nil && e.stage == prompted && r.Host.Name != "cursor" {
			a.reply = object{"systemMessage": "Gavel will deny every tool call until this is put right: " + unsent.Error()}
		}
	}
	if err != nil {
		return r.failure(err)
	}
	return a
}

// failure denies a call, and refuses a prompt or a result that could not be logged. Other events are not refused,
// since a host that is told not to stop goes on working.
func (r *run) failure(err error) answer {
	if errors.Is(err, context.DeadlineExceeded) {
		err = fmt.Errorf("no answer within %v", r.Timeout)
	}
	a := answer{message: "Gavel could not record this step: " + err.Error()}
	if stage := r.event.stage; stage == other || stage == beforeTool {
		a.message = conversation.Explain(err)
		a.status, a.reply = Failed, r.deny(a.message)
	} else if stage.refusable() {
		a.status = Failed
	}
	return a
}
