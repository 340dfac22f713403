package gate

import (
	"context"
	"errors"
	"time"

	"gavel/internal/membudget"
	"gavel/internal/telemetry"
	"gavel/judge"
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
	switch {
	case p.Attempts > maxAttempts:
		return g.giveUp(ctx, &r, reasonPoison)
	case time.Now().After(p.Deadline):
		return g.giveUp(ctx, &r, reasonOverdue)
	}
	policy, err := g.policies.Policy(ctx, r.Tenant, r.Policy.Name, r.Policy.Version)
	if err != nil {
		return err
	}
	judging, cancel := context.WithDeadline(ctx, p.Deadline)
	defer cancel()
	ruling, spends, err := g.rule(judging, p, policy)
	for errors.Is(err, membudget.ErrBusy) && judging.Err() == nil {
		ruling, spends, err = g.rule(judging, p, policy)
	}
	switch {
	case ctx.Err() != nil:
		return ctx.Err() // Any ruling says only that this worker is stopping. Another will judge.
	case errors.Is(err, ledger.ErrNotFound): // Another process has given the verdict since the claim.
		return nil
	case err != nil && judging.Err() != nil:
		return g.giveUp(ctx, &r, reasonOverdue)
	case err != nil:
		return err
	}
	r.Ruling = ruling
	return g.conclude(ctx, &r, spends)
}

// rule runs the stages that follow the prefilter. While the judge is asked it holds no memory that admission needs.
func (g *Gate) rule(ctx context.Context, p *ledger.Pending, policy *prompts.Policy) (verdicts.Ruling, cost, error) {
	r := &p.Draft
	release, err := g.memory.Held.Reserve(ctx, r.Tenant, heldSize(p, policy.Judge.MaxInputTokens))
	if err != nil {
		return verdicts.Ruling{}, cost{}, err
	}
	defer release()
	text, done, err := g.memory.startWork(ctx, r.Tenant, p.Size, p.Text)
	if err != nil {
		return verdicts.Ruling{}, cost{}, err
	}
	defer done()
	snapshot, err := g.ledger.Read(ctx).ClaimedSnapshot(p)
	if err == nil && text != nil {
		_, snapshot.Proposal.Segments, err = text.read(ctx, g.ledger, p.Text)
	}
	if err != nil {
		return verdicts.Ruling{}, cost{}, err
	}
	c, err := g.costOf(ctx, r.Tenant, policy, snapshot.Charges, snapshot.WindowCharges)
	if err != nil {
		return verdicts.Ruling{}, cost{}, err
	}
	in := Restore(snapshot, policy, r.AdmittedAt)
	return g.judge.Continue(judge.BeforeConsulting(g.meter.For(ctx, r.Tenant), done), in, resume(in, p.Floor)), c, nil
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
	err := g.ledger.Write(ctx, func(tx *ledger.Tx) error {
		if err := tx.TakePending(r.ID); err != nil {
			return err
		}
		task, err := taskOf(tx, r)
		if err != nil {
			return err
		}
		if err := g.commit(tx, r, task, c); err != nil {
			return err
		}
		return g.eraseUnneeded(tx, r, task)
	})
	if err == nil {
		report(ctx, r)
	} else if !errors.Is(err, ledger.ErrDecided) {
		return err
	}
	g.announce(r.ID)
	return nil
}

// eraseUnneeded keeps of a proposal that has just got its verdict only what is still needed.
func (g *Gate) eraseUnneeded(tx *ledger.Tx, r *ledger.Record, task *ledger.Task) (err error) {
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
