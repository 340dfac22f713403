package hook

import (
	"cmp"
	"context"
	"maps"
	"strings"
	"time"

	"gavel/internal/integrations/conversation"
	"gavel/proposals"
)

// sendTimeout bounds the sending after an event that needs no verdict. What is left goes before the next call.
const sendTimeout = 5 * time.Second

// withTask runs a change on the conversation's state and its task, under the conversation's lock.
func (r *run) withTask(change func(*state, *conversation.Task) error) error {
	return r.folder.update(func(s *state) error {
		task := &conversation.Task{Client: r.client, Spec: proposals.Task{ID: r.taskID, Policy: r.Policy}, Log: r.folder.log(), Progress: s.Progress}
		defer func() { s.Progress = task.Progress }()
		if s.Project == "" {
			s.Project = r.project()
			s.Inherited = r.event.stage == started && (r.event.Source == "resume" || r.event.Source == "fork")
		}
		r.event.noteScheduled(s)
		if err := r.settlePrompt(s, task.Log); err != nil {
			return err
		}
		return change(s, task)
	})
}

// project names the folder that the user chose, at a time when the agent may already have left it.
func (r *run) project() string {
	if len(r.event.Roots) > 0 {
		return r.event.Roots[0]
	}
	return cmp.Or(r.Getenv(r.Host.projectVariable), r.event.Workspace, r.event.Dir)
}

// settlePrompt logs the prompt that an earlier event left, now that the host's transcript has it.
func (r *run) settlePrompt(s *state, log conversation.Log) error {
	if s.Prompt == nil {
		return nil
	}
	if typed, ok := r.event.Transcript.typed(s.Prompt.Text); ok && s.Prompt.Typed == nil {
		s.Prompt.Typed = &typed
	}
	err := conversation.Add(log, s.Prompt.segments()...)
	if err == nil {
		s.Prompt = nil
	}
	return err
}

// record logs an event that needs no verdict, and passes it on. It fails only if the log cannot be written: what
// cannot be sent now is kept, and no call is judged before the server has it.
func (r *run) record(ctx context.Context) (unsent, err error) {
	ctx, cancel := context.WithTimeout(ctx, sendTimeout)
	defer cancel()
	e := r.event
	if e.stage == started || e.stage == ended {
		sweep(r.State)
	}
	err = r.withTask(func(s *state, task *conversation.Task) error {
		if err := conversation.Add(task.Log, r.segments(s)...); err != nil || r.client == nil {
			return err
		}
		r.withdrawAnswered(ctx, s)
		switch {
		case e.stage == started:
			return nil
		case e.stage == ended:
			unsent = task.Close(ctx)
			return nil
		case e.stage == compacted && e.Agent == "":
			// With no summary to stand for them, the results that it was made from stay.
			if summary := cmp.Or(e.Summary, e.Transcript.summary()); summary != "" {
				if err := task.Compact(ctx, summary); err != nil {
					return err
				}
			}
		}
		_, unsent = task.Send(ctx, "")
		return nil
	})
	return unsent, err
}

// segments returns what an event adds to the conversation.
func (r *run) segments(s *state) []proposals.Segment {
	switch e := r.event; e.stage {
	case prompted:
		p := e.prompt(s, r.HostArguments())
		if r.Host.expandsCommands && e.Transcript != "" {
			s.Prompt = &p
			return nil
		}
		return append(p.segments(), e.attachments(r.Host.Name, r.Place.Home, p.own())...)
	case afterTool:
		return e.result()
	case replied:
		if text := cmp.Or(e.LastMessage, e.Reply, e.Text); strings.TrimSpace(text) != "" {
			return []proposals.Segment{{Type: proposals.AssistantOutput, Text: text}}
		}
	}
	return nil
}

// withdrawAnswered takes out of the analysts' queue the cases that the host's user has answered. A call that has run
// was allowed, and by the end of the turn every other one was refused.
func (r *run) withdrawAnswered(ctx context.Context, s *state) {
	turnOver := r.event.stage == prompted || r.event.stage == replied || r.event.stage == ended
	maps.DeleteFunc(s.Asked, func(digest, id string) bool {
		if call, err := r.event.call(); !turnOver && (err != nil || call.Digest() != digest) {
			return false
		}
		// A case that cannot be withdrawn now goes when its task is closed.
		_ = r.client.Withdraw(ctx, id)
		return true
	})
}
