package gate

import (
	"cmp"
	"context"
	"time"

	"gavel/internal/refusal"
	"gavel/internal/telemetry"
	"gavel/judge/prefilter"
	"gavel/prompts"
	"gavel/verdicts"
	"gavel/verdicts/ledger"
)

// Closing is what an analyst has decided about a case.
type Closing struct {
	Resolution verdicts.Resolution
	// Note is the analyst's, already redacted.
	Note string
	// Policy and Charges say what an approval adds to the task's totals.
	Policy  *prompts.Policy
	Charges prefilter.Totals
}

// Resolve closes an open case, enters the outcome in its task and wakes those who wait on it. The first decision
// wins. The caller has checked the reviewer's role; decide is given the case's record, outside any transaction.
func (g *Gate) Resolve(ctx context.Context, reviewer ledger.Key, id, digest string, decide func(*ledger.Record) (Closing, error)) (_ *verdicts.Verdict, err error) {
	ctx, span := telemetry.Start(ctx, "gavel.review")
	defer endSpan(span, &err)
	r, err := reviewable(g.ledger.Read(ctx), reviewer.Tenant, id, digest, time.Now())
	if err != nil {
		return nil, err
	}
	traceProposal(ctx, r)
	closing, decideErr := decide(r)
	err = g.ledger.Write(ctx, func(tx *ledger.Tx) (err error) {
		// Losing to another analyst comes first, since that also erases the snapshot that decide reads.
		r, err = reviewable(tx.Reader, reviewer.Tenant, id, digest, tx.Now)
		if err := cmp.Or(err, decideErr); err != nil {
			return err
		}
		r.Resolution, r.Reviewer, r.ReviewNote = &closing.Resolution, reviewer.ID, closing.Note
		return g.resolve(tx, r, closing.Policy, closing.Charges)
	})
	if err != nil {
		return nil, err
	}
	g.announce(ctx, id)
	return &r.Verdict, nil
}

func reviewable(reader ledger.Reader, tenant, id, digest string, now time.Time) (*ledger.Record, error) {
	r, err := find(reader, tenant, id)
	switch {
	case err != nil:
		return nil, err
	case r == nil || r.Decision != verdicts.Escalate:
		return nil, refusal.Conflictf("not_escalated", "only an escalated proposal can be reviewed")
	case r.Resolution != nil:
		return nil, refusal.Conflictf("already_resolved", "the review has closed already, with %s", r.Resolution.Decision)
	case !now.Before(r.ExpiresAt):
		return nil, refusal.Conflictf("already_resolved", "the review has expired, which denies the call")
	case digest != r.Digest:
		return nil, refusal.Conflictf("digest_mismatch", "the digest is not that of this proposal's call: look at the case again")
	}
	return r, nil
}

// resolve commits the record's resolution, and enters it in the task.
func (g *Gate) resolve(tx *ledger.Tx, r *ledger.Record, policy *prompts.Policy, charges prefilter.Totals) error {
	err := g.updateTask(tx, r, func(task *ledger.Task) error {
		if !r.Permits() {
			task.Blocks++
			return nil
		}
		reason, over := prefilter.OverLimit(policy, task.Spent, charges)
		if over && prefilter.LimitDecision(reason) == verdicts.Blocked {
			return refusal.Conflictf(reason.Code, "%s Deny the call or modify it.", reason.Message)
		}
		spend(task, charges)
		return nil
	})
	if err != nil {
		return err
	}
	if r.Permits() {
		r.ExpiresAt = expiry(tx, g.limits.ApprovalTTL)
	}
	return tx.Resolve(r)
}
