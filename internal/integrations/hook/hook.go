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
	"gavel/internal/integrations/session"
	"gavel/internal/shell"
	"gavel/proposals"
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
}

type answer struct {
	stage stage
	reply object
	err   error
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
			a = answer{stage: beforeTool, err: ctx.Err()}
		}
	}
	status := 0
	if a.err != nil {
		status, a.reply = Failed, nil
		if errors.Is(a.err, context.DeadlineExceeded) {
			a.err = fmt.Errorf("no answer within %v", h.Timeout)
		}
		reason := "Gavel could not record this step: " + a.err.Error()
		if a.stage == beforeTool {
			reason = session.Explain(a.err)
			a.reply = h.Host.deny(reason)
		}
		fmt.Fprintln(stderr, reason)
	}
	if a.reply != nil {
		if err := json.MarshalEncode(jsontext.NewEncoder(stdout, jsontext.AllowInvalidUTF8(true)), a.reply, json.Deterministic(true)); err != nil {
			fmt.Fprintln(stderr, "Gavel could not write its answer:", err)
			return Failed
		}
	}
	return status
}

func (h *Hook) answer(ctx context.Context, stdin io.Reader) (a answer) {
	// Until the event is read, it may be a call.
	a.stage = beforeTool
	defer func() {
		if cause := recover(); cause != nil {
			a.err = fmt.Errorf("internal error: %v", cause)
		}
	}()
	e, err := h.Host.read(stdin)
	if err != nil {
		return answer{stage: beforeTool, err: err}
	}
	a = answer{stage: e.stage, reply: h.Host.pass(e.stage)}
	if e.stage == other {
		return a
	}
	s := &session.Session{Task: proposals.Task{Policy: h.Policy}}
	if id := cmp.Or(e.Conversation, e.Session); id != "" {
		s.Task.ID = h.Host.Name + ":" + id
	}
	if s.Client, a.err = h.Connect(); a.err != nil {
		return a
	}
	switch e.stage {
	case prompted:
		a.err = s.Record(ctx, e.said()...)
	case afterTool:
		a.err = s.Record(ctx, e.result())
	case ended:
		a.err = s.Close(ctx)
	default:
		a.reply, a.err = h.judge(ctx, s, e)
	}
	return a
}

func (h *Hook) judge(ctx context.Context, s *session.Session, e *event) (object, error) {
	call, err := e.call()
	if err != nil {
		return nil, err
	}
	place := h.Place
	place.Dir = e.dir()
	actor := proposals.Actor{Attributes: object{shell.PlaceAttribute: shell.Survey(call.Name, call.Values(), place)}}
	// In these modes the user has chosen not to be asked, and may well be away.
	hold := h.Hold || h.Host.ask == nil || e.Mode == "bypassPermissions" || e.Mode == "dontAsk"
	approved, err := s.Authorise(ctx, proposals.Proposal{Call: call, Actor: actor}, false)
	refusal, refused := errors.AsType[*client.Refusal](err)
	if hold && session.Pending(err) {
		approved, err = review(ctx, s.Client, refusal, call)
		_, refused = errors.AsType[*client.Refusal](err)
	}
	switch {
	case session.Pending(err) && !hold:
		question := "Gavel leaves this call to you."
		for _, reason := range refusal.Verdict.Reasons {
			question += " " + reason.Message
		}
		return h.Host.ask(question), nil
	case refused:
		return h.Host.deny(session.Explain(err)), nil
	case err != nil:
		return nil, err
	case approved.Digest() != call.Digest():
		// A host that ignored or merged a replacement would run what the analyst turned down.
		return h.Host.deny("An analyst turned this call down, and proposes these arguments in its place: " + string(approved.Arguments)), nil
	}
	return h.Host.pass(beforeTool), nil
}

// review waits for an analyst. It leaves a modified call unredeemed, so that it passes when the agent makes it.
func review(ctx context.Context, c *client.Client, held *client.Refusal, call proposals.Call) (proposals.Call, error) {
	v, err := c.AwaitReview(ctx, held.Verdict)
	switch {
	case errors.Is(err, context.DeadlineExceeded):
		return call, held
	case err != nil:
		return call, err
	case !v.Permits():
		return call, &client.Refusal{Verdict: v}
	case v.Resolution != nil && v.Resolution.Call != nil:
		if modified := *v.Resolution.Call; modified.Normalise() == nil && modified.Digest() != call.Digest() {
			return modified, nil
		}
	}
	return call, c.Redeem(ctx, v.ID, call)
}
