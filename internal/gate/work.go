package gate

import (
	"context"
	"errors"
	"time"

	"gavel/internal/telemetry"
	"gavel/judge/prefilter"
	"gavel/prompts"
	"gavel/verdicts"
	"gavel/verdicts/ledger"
)

// maxAttempts is how many workers may die on one proposal before it is taken to be the cause.
const maxAttempts = 3

var (
	reasonOverdue = verdicts.Reason{
		Code: "deadline", Message: "The call could not be judged in time.",
		Hint: "Check that workers are running, and add more or raise GAVEL_JUDGE_DEADLINE.",
	}
	reasonPoison = verdicts.Reason{Code: "worker_failed", Message: "Judging this call failed repeatedly."}
)

// Work judges up to concurrency open proposals at a time, until ctx ends.
func (g *Gate) Work(ctx context.Context, concurrency int) error {
	return g.queue.Work(ctx, concurrency, g.judgePending)
}

func (g *Gate) judgePending(ctx context.Context, p *ledger.Pending) (err error) {
	r := p.Draft
	ctx, span := telemetry.Start(telemetry.Resume(ctx, r.Trace), "gavel.judge")
	defer endSpan(span, &err)
	traceProposal(ctx, &r)
	release, err := g.judging.reserve(ctx, p.Size)
	if err != nil {
		return err
	}
	defer release()
	switch {
	case p.Attempts > maxAttempts:
		return g.giveUp(ctx, &r, reasonPoison)
	case time.Now().After(p.Deadline):
		return g.giveUp(ctx, &r, reasonOverdue)
	}
	facts, err := g.ledger.Read(ctx).Snapshot(r.Tenant, r.ID)
	if errors.Is(err, ledger.ErrNotFound) { // Another process has given the verdict since the claim.
		return nil
	}
	if err != nil {
		return err
	}
	policy, err := g.policies.Policy(ctx, r.Tenant, r.Policy.Name, r.Policy.Version)
	if err != nil {
		return err
	}
	judging, cancel := context.WithDeadline(ctx, p.Deadline)
	defer cancel()
	in := Restore(facts, policy, r.AdmittedAt)
	r.Ruling = g.judge.Continue(judging, in, resume(in, p.Floor))
	if ctx.Err() != nil {
		return ctx.Err() // The ruling says only that this worker is stopping. Another will judge.
	}
	return g.conclude(ctx, &r, cost{policy, facts.Charges})
}

// resume returns what admission concluded. A proposal stored without a floor is screened as of its admission, and
// since it was left open then, rules alone do not approve it now.
func resume(in prefilter.Input, floor *prefilter.Floor) prefilter.Result {
	if floor != nil {
		return prefilter.Resume(in, *floor)
	}
	screened := prefilter.Screen(in)
	if screened.Action == prompts.Allow {
		screened.Open, screened.Action, screened.Decision, screened.Reasons = true, prompts.Judge, verdicts.Escalate, nil
	}
	return screened
}

// giveUp escalates an open proposal, with what the prefilter found.
func (g *Gate) giveUp(ctx context.Context, r *ledger.Record, reason verdicts.Reason) error {
	r.Decision, r.Stage, r.Reasons = verdicts.Escalate, verdicts.StageFallback, append([]verdicts.Reason{reason}, r.Reasons...)
	return g.conclude(ctx, r, cost{})
}

// conclude commits the verdict of an open proposal, unless another was first.
func (g *Gate) conclude(ctx context.Context, r *ledger.Record, c cost) error {
	var first bool
	err := g.ledger.Write(ctx, func(tx *ledger.Tx) (err error) {
		if first, err = tx.TakePending(r.ID); !first {
			return err
		}
		task, err := taskOf(tx, r)
		if err != nil {
			return err
		}
		if err := g.commit(tx, r, task, c); err != nil {
			return err
		}
		return g.tidy(tx, r, task)
	})
	if err == nil && first {
		report(ctx, r)
	}
	if err == nil {
		g.announce(ctx, r.ID)
	}
	return err
}

// tidy keeps of a proposal that has just got its verdict only what is still needed.
func (g *Gate) tidy(tx *ledger.Tx, r *ledger.Record, task *ledger.Task) (err error) {
	switch {
	case r.Decision != verdicts.Escalate:
		if err = tx.EraseRaw(r.ID); err == nil && task != nil {
			err = tx.RemoveJoinable(r)
		}
	case r.TaskID != "" && ended(task, r, tx.Now): // Nobody waits for this case.
		err = g.closeUnanswered(tx, r, verdicts.Withdrawn, r.KeyID)
	}
	if err != nil || r.Note == "" {
		return err
	}
	return tx.PutNote(r.Tenant, r.ID, r.Note)
}
