package gateway

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"gavel/client"
	"gavel/internal/integrations/conversation"
	"gavel/proposals"
)

const (
	// maxCalls bounds the calls of one reply, and callsAtOnce those being judged. Each carries the whole history.
	maxCalls, callsAtOnce = 128, 16
	keepAliveInterval     = 10 * time.Second
	withdrawTimeout       = 5 * time.Second
)

var errTooManyCalls = badReplyf("holds more than %d tool calls", maxCalls)

// judge approves or refuses each of a reply's calls. It gives an error if none is approved and one could not be judged.
func (x *exchange) judge(calls []*part) error {
	if len(calls) > maxCalls {
		return errTooManyCalls
	}
	var open []*part
	for _, p := range calls {
		p.call = readCall(p.json)
		if err := p.call.Normalise(); err != nil {
			p.refusal = "This call did not run, because it is malformed: " + err.Error()
		} else if p.refusal = cmp.Or(p.refusal, x.denied[p.call.Digest()]); p.refusal == "" {
			open = append(open, p)
		}
	}
	base, err := x.proposal()
	if err != nil {
		return err
	}
	defer x.keepAlive()()
	approved, errs := x.authorise(base, open)
	var fault error
	for i, p := range open {
		refusal, refused := errors.AsType[*client.Refusal](errs[i])
		switch {
		case errs[i] == nil:
			x.release(p, approved[i])
		case !refused:
			p.refusal, fault = "Gavel could not check this call, so it did not run.", errs[i]
		case conversation.Pending(refusal):
			p.refusal = "This call needs an analyst's approval, and none came in time, so it did not run."
			x.denied[p.call.Digest()] = p.refusal
		default:
			if p.refusal = refusal.Error(); refusal.Verdict.Resolution != nil {
				x.denied[p.call.Digest()] = p.refusal
			}
		}
	}
	if fault != nil && slices.ContainsFunc(open, isApproved) {
		x.config.Log.Warn("a call could not be judged", "error", fault)
		return nil // The others' approvals are spent, so they go to the agent.
	}
	return fault
}

// release marks a call as approved, once it is sure that the agent will read just what was approved.
func (x *exchange) release(p *part, approved proposals.Call) {
	if approved.Digest() != p.call.Digest() {
		item := x.modify(p.json, approved.Arguments)
		if written := readCall(item); written.Normalise() != nil || written.Digest() != approved.Digest() {
			p.refusal = "An analyst changed this call to arguments that its tool does not take, so it did not run."
			return
		}
		p.json, p.call, p.modified = item, approved, true
	}
	p.approved = true
}

// authorise has calls judged side by side, and then waits for the analysts' answers on those that escalate.
func (x *exchange) authorise(base proposals.Proposal, calls []*part) ([]proposals.Call, []error) {
	approved, errs := make([]proposals.Call, len(calls)), make([]error, len(calls))
	offered := x.offeredTools()
	base.OfferedTools = x.describedTools(offered)
	var group errgroup.Group
	group.SetLimit(callsAtOnce)
	for i, p := range calls {
		base.PendingCalls = append(base.PendingCalls, p.call)
		proposal := base
		proposal.Call, proposal.ToolDigest = p.call, x.digestOf(offered[p.call.Name])
		group.Go(func() error {
			// The verdict is awaited even if the agent goes, or a case that nobody wants would stay open.
			if errs[i] = x.r.Context().Err(); errs[i] == nil {
				approved[i], errs[i] = x.from.gavel.Authorise(context.WithoutCancel(x.r.Context()), &proposal, false)
			}
			return nil
		})
	}
	_ = group.Wait()
	if !slices.ContainsFunc(errs, conversation.Pending) {
		return approved, errs
	}
	started := time.Now()
	ctx, cancel := context.WithTimeout(x.r.Context(), x.config.Hold-x.held)
	defer cancel()
	group.SetLimit(-1)
	for i, p := range calls {
		if held, ok := errors.AsType[*client.Refusal](errs[i]); ok && conversation.Pending(held) {
			group.Go(func() error {
				approved[i], errs[i] = x.hold(ctx, held, p.call)
				return nil
			})
		}
	}
	_ = group.Wait()
	x.held += time.Since(started)
	return approved, errs
}

// hold waits for an analyst until ctx ends, and then withdraws the case, since no answer could still be used.
func (x *exchange) hold(ctx context.Context, held *client.Refusal, call proposals.Call) (proposals.Call, error) {
	x.holds.Add(1)
	defer x.holds.Done()
	approved, err := x.from.gavel.Resume(ctx, held.Verdict, call)
	if _, refused := errors.AsType[*client.Refusal](err); err == nil || refused && !conversation.Pending(err) {
		return approved, err
	}
	if errors.Is(err, context.DeadlineExceeded) {
		err = held
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), withdrawTimeout)
	defer cancel()
	if err := x.from.gavel.Withdraw(ctx, held.Verdict.ID); err != nil {
		x.config.Log.Warn("a case could not be withdrawn", "proposal", held.Verdict.ID, "error", err)
	}
	return approved, err
}

// keepAlive keeps a stream open until the function that it returns is called.
func (x *exchange) keepAlive() (stop func()) {
	if x.out == nil {
		return func() {}
	}
	x.out.flush()
	done := make(chan struct{})
	go func() {
		for ticks := time.Tick(keepAliveInterval); ; {
			select {
			case <-ticks:
				x.out.keepAlive()
			case <-done:
				return
			}
		}
	}()
	return func() { done <- struct{}{} }
}
