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
	reasonOverdue = verdicts.Reason{Code: "deadline", Message: "No worker gave a verdict before the deadline. " +
		"Check that workers are running, and add more or raise GAVEL_JUDGE_DEADLINE."}
	reasonPoison  = verdicts.Reason{Code: "worker_failed", Message: "Workers failed repeatedly while judging this call."}
	reasonProbing = verdicts.Reason{Code: "probing", Message: "Several calls in this task were blocked, so an analyst must see this one."}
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
	r.Ruling = g.judge.Decide(judging, Restore(facts, policy, time.Now()))
	if ctx.Err() != nil {
		return ctx.Err() // The ruling says only that this worker is stopping. Another will judge.
	}
	return g.conclude(ctx, &r, policy, facts.Charges)
}

// giveUp escalates an open proposal, with what the prefilter found.
func (g *Gate) giveUp(ctx context.Context, r *ledger.Record, reason verdicts.Reason) error {
	r.Decision, r.Stage, r.Reasons = verdicts.Escalate, verdicts.StageFallback, []verdicts.Reason{reason}
	return g.conclude(ctx, r, nil, nil)
}

// conclude commits the verdict of an open proposal, unless another was first.
func (g *Gate) conclude(ctx context.Context, r *ledger.Record, policy *prompts.Policy, charges prefilter.Totals) error {
	var first bool
	err := g.ledger.Write(ctx, func(tx *ledger.Tx) (err error) {
		if first, err = tx.TakePending(r.ID); !first {
			return err
		}
		if err := g.decide(tx, r, policy, charges); err != nil {
			return err
		}
		if r.Decision != verdicts.Escalate {
			if err := tx.EraseRaw(r.ID); err != nil {
				return err
			}
		}
		if r.Note == "" {
			return nil
		}
		return tx.PutNote(r.Tenant, r.ID, r.Note)
	})
	if err == nil && first {
		report(ctx, r)
	}
	if err == nil {
		g.announce(ctx, r.ID)
	}
	return err
}

// decide turns the record's ruling into a verdict.
func (g *Gate) decide(tx *ledger.Tx, r *ledger.Record, policy *prompts.Policy, charges prefilter.Totals) error {
	err := g.updateTask(tx, r, func(task *ledger.Task) error {
		g.account(task, &r.Ruling, policy, charges)
		return nil
	})
	if err != nil {
		return err
	}
	r.DecidedAt = tx.Now
	if r.Redeemed = r.Redeemed && r.Decision == verdicts.Approved; r.Redeemed {
		r.RedeemedAt = tx.Now
	}
	switch r.Decision {
	case verdicts.Approved:
		r.ExpiresAt = expiry(tx, g.limits.ApprovalTTL)
	case verdicts.Escalate:
		r.ExpiresAt = expiry(tx, g.limits.ReviewTTL)
	}
	return tx.AddVerdict(r)
}

// account enters a ruling in its task. Calls proposed at the same moment were each screened without the others, so
// an approval is checked again here, where they come one at a time.
func (g *Gate) account(task *ledger.Task, ruling *verdicts.Ruling, policy *prompts.Policy, charges prefilter.Totals) {
	if ruling.Decision == verdicts.Approved {
		if reason, over := prefilter.OverLimit(policy, task.Spent, charges); over {
			ruling.Decision, ruling.Stage, ruling.Reasons = prefilter.LimitDecision(reason), verdicts.StagePrefilter, []verdicts.Reason{reason}
		} else if ruling.Stage != verdicts.StagePrefilter && task.Blocks >= g.limits.MaxBlocks {
			ruling.Decision, ruling.Reasons = verdicts.Escalate, []verdicts.Reason{reasonProbing}
		}
	}
	switch ruling.Decision {
	case verdicts.Approved:
		spend(task, charges)
	case verdicts.Blocked:
		task.Blocks++
	}
}

func spend(task *ledger.Task, charges prefilter.Totals) {
	if task.Spent == nil {
		task.Spent = prefilter.Totals{}
	}
	for name, amount := range charges {
		task.Spent[name] += amount
	}
}

// expiry is as precise as the ledger, so that a verdict reads the same whenever it is fetched.
func expiry(tx *ledger.Tx, ttl time.Duration) time.Time {
	return tx.Now.Add(ttl).Truncate(time.Millisecond)
}
