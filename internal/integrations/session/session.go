// Package session keeps one agent's conversation in a Gavel task, for integrations that see only its events.
package session

import (
	"context"
	"errors"
	"fmt"
	"net/http"

	"gavel/client"
	"gavel/proposals"
	"gavel/verdicts"
)

// Session is a task that opens on first need, and again after it has expired.
type Session struct {
	Client *client.Client
	// Task is opened as incomplete, and so as tainted: an agent always reads more than its hooks or one server see.
	// Without an ID nothing is recorded, and calls are proposed with no context.
	Task proposals.Task
}

// Authorise has a call judged and redeems the approval. On any error the call must not run.
func (s *Session) Authorise(ctx context.Context, p proposals.Proposal, hold bool) (call proposals.Call, err error) {
	if p.TaskID = s.Task.ID; p.TaskID == "" {
		p.Policy = s.Task.Policy
	}
	err = s.opened(ctx, func() error {
		call, err = s.Client.Authorise(ctx, &p, hold)
		return err
	})
	return call, err
}

// Record adds what the agent has read. Text that is too large is noted as unread, which escalates what follows.
func (s *Session) Record(ctx context.Context, segments ...proposals.Segment) error {
	if s.Task.ID == "" || len(segments) == 0 {
		return nil
	}
	size := 0
	for _, segment := range segments {
		size += len(segment.Text)
	}
	if size > proposals.MaxBytes {
		segments = []proposals.Segment{Unread}
	}
	return s.opened(ctx, func() error {
		err := s.Client.AppendTask(ctx, s.Task.ID, segments...)
		if refused, ok := errors.AsType[*client.Error](err); ok && refused.Status == http.StatusRequestEntityTooLarge {
			return s.Client.AppendTask(ctx, s.Task.ID, Unread)
		}
		return err
	})
}

// Unread stands for content that the agent has read and Gavel has not.
var Unread = proposals.Segment{Type: proposals.RetrievedContext, Source: "too large to examine", Opaque: true}

// Close erases the task, if it was ever opened.
func (s *Session) Close(ctx context.Context) error {
	if s.Task.ID == "" {
		return nil
	}
	if err := s.Client.CloseTask(ctx, s.Task.ID); !missing(err) {
		return err
	}
	return nil
}

// opened makes a request that needs the task. Opening it only when it is missing saves most calls a round trip.
func (s *Session) opened(ctx context.Context, request func() error) error {
	if err := request(); !missing(err) {
		return err
	}
	task := s.Task
	task.Incomplete = true
	if _, err := s.Client.OpenTask(ctx, task); err != nil {
		return err
	}
	return request()
}

func missing(err error) bool {
	refused, ok := errors.AsType[*client.Error](err)
	return ok && refused.Code == "task_not_found"
}

// Explain says, for the agent, why a call did not run.
func Explain(err error) string {
	refusal, ok := errors.AsType[*client.Refusal](err)
	switch {
	case !ok:
		return fmt.Sprintf("Gavel could not judge this call, so it did not run: %v", err)
	case Pending(err):
		return refusal.Error() + " Once an analyst has approved it, make the same call again."
	}
	return refusal.Error()
}

// Pending reports whether an error is an escalation that nobody has answered yet.
func Pending(err error) bool {
	refusal, ok := errors.AsType[*client.Refusal](err)
	return ok && refusal.Verdict.Decision == verdicts.Escalate && refusal.Verdict.Resolution == nil
}
