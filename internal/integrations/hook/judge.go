package hook

import (
	"context"
	"errors"

	"gavel/client"
	"gavel/internal/integrations/conversation"
	"gavel/internal/shell"
	"gavel/proposals"
)

// judge answers a tool call.
func (r *run) judge(ctx context.Context) (object, error) {
	e := r.event
	call, err := e.call()
	if err != nil {
		return nil, err
	}
	if e.Tool == askUser && call.Values()["answers"] != nil {
		return r.deny("Only the user answers a question: ask it without answers."), nil
	}
	// In these modes the user has chosen not to be asked, and may well be away. A skill's command cannot be asked about.
	hold := r.Hold || r.Host.ask == nil || e.Mode == "bypassPermissions" || e.Mode == "dontAsk" || e.Name == skillCommand
	approved, err := r.authorise(ctx, call)
	refusal, refused := errors.AsType[*client.Refusal](err)
	if hold && conversation.Pending(err) {
		approved, err = review(ctx, r.client, refusal, call)
		_, refused = errors.AsType[*client.Refusal](err)
	}
	switch {
	case conversation.Pending(err) && !hold:
		return r.ask(refusal, call)
	case refused:
		return r.deny(conversation.Explain(err)), nil
	case err != nil:
		return nil, err
	case approved.Digest() != call.Digest():
		// A host that ignored or merged a replacement would run what the analyst turned down.
		return r.deny("An analyst turned this call down, and proposes these arguments in its place: " + string(approved.Arguments)), nil
	}
	return r.Host.pass(beforeTool), nil
}

// authorise proposes a call with what it would reach on disk, and does not wait for an analyst.
func (r *run) authorise(ctx context.Context, call proposals.Call) (proposals.Call, error) {
	place, id := r.Place, ""
	place.Dir, place.Project = r.event.dir(), r.project()
	send := func(ctx context.Context, lost string) (string, error) {
		if id != "" && lost == "" {
			return id, nil
		}
		err := r.withTask(func(s *state, task *conversation.Task) (err error) {
			if place.Project = s.Project; s.Inherited {
				err = task.Prepend(ctx, r.event.Transcript.past())
				s.Inherited = err != nil
			}
			if err == nil {
				id, err = task.Send(ctx, lost)
			}
			return err
		})
		return id, err
	}
	if r.taskID != "" {
		if _, err := send(ctx, ""); err != nil {
			return call, err
		}
	}
	p := proposals.Proposal{Call: call}
	p.Actor.Attributes = object{shell.PlaceAttribute: shell.Survey(call.Name, call.Values(), place)}
	if r.taskID == "" {
		p.Policy = r.Policy
		return r.client.Authorise(ctx, &p, false)
	}
	return conversation.Authorise(ctx, r.client, p, false, send)
}

// ask puts an escalation to the host's user, and notes the case so that their answer can withdraw it.
func (r *run) ask(held *client.Refusal, call proposals.Call) (object, error) {
	question := "Gavel leaves this call to you."
	for _, reason := range held.Verdict.Reasons {
		question += " " + reason.Message
	}
	if r.taskID == "" {
		return r.Host.ask(r.event.Name, question), nil
	}
	return r.Host.ask(r.event.Name, question), r.folder.update(func(s *state) error {
		if s.Asked == nil {
			s.Asked = map[string]string{}
		}
		s.Asked[call.Digest()] = held.Verdict.ID
		return nil
	})
}

func (r *run) deny(reason string) object { return r.Host.deny(r.event.Name, reason) }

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
