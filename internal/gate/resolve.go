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
	// Note and RedactedReason are the analyst's words as the record keeps them.
	Note, RedactedReason string
	// Policy, Charges and WindowCharges say what an approval adds to the limits.
	Policy        *prompts.Policy
	Charges       prefilter.Totals
	WindowCharges []prefilter.WindowCharge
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
	c, err := g.costOf(ctx, r.Tenant, closing.Policy, closing.Charges, closing.WindowCharges)
	if err != nil {
		return nil, err
	}
	err = g.ledger.Write(ctx, func(tx *ledger.Tx) (err error) {
		// Losing to another analyst comes first, since that also erases the snapshot that decide reads.
		r, err = reviewable(tx.Reader, reviewer.Tenant, id, digest, tx.Now)
		if err := cmp.Or(err, decideErr); err != nil {
			return err
		}
		r.Resolution, r.Reviewer, r.ReviewNote, r.RedactedReason = &closing.Resolution, reviewer.ID, closing.Note, closing.RedactedReason
		return g.resolve(tx, r, c)
	})
	if err != nil {
		return nil, err
	}
	g.announce(id)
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
func (g *Gate) resolve(tx *ledger.Tx, r *ledger.Record, c cost) error {
	until := expiry(tx, g.limits.AnalystApprovalTTL)
	if r.Permits() {
		r.ExpiresAt = until
	}
	if err := tx.Resolve(r, until); err != nil {
		return err
	}
	task, err := taskOf(tx, r)
	if err == nil && r.Permits() {
		err = chargeReviewedWindows(tx, r, c.windows)
	}
	if err != nil || task == nil {
		return err
	}
	if r.Resolution.Decision == verdicts.Deny {
		task.Blocks++
	}
	if r.Permits() {
		if err := chargeReviewed(tx, task, r, c); err != nil {
			return err
		}
	}
	return g.touchAfterCase(tx, task)
}

// chargeReviewed counts an analyst's approval against its task. An analyst can pass a limit that asks for a person,
// and not one that blocks.
func chargeReviewed(tx *ledger.Tx, task *ledger.Task, r *ledger.Record, c cost) error {
	reason, over, err := overLimit(tx, task, c)
	if err != nil {
		return err
	}
	if over && prefilter.LimitDecision(reason) == verdicts.Blocked {
		return refuseOverLimit(reason)
	}
	if r.Resolution.Decision == verdicts.Modify {
		if err := tx.AddModifiedJoinable(task, r); err != nil {
			return err
		}
	}
	return charge(tx, task, r, c.charges)
}

func refuseOverLimit(reason verdicts.Reason) error {
	return refusal.Conflictf(reason.Code, "%s Deny the call or modify it.", reason.Message)
}

// closeUnanswered closes a case that no analyst has decided.
func (g *Gate) closeUnanswered(tx *ledger.Tx, r *ledger.Record, outcome verdicts.Outcome, keyID string) error {
	r.Resolution, r.Reviewer = &verdicts.Resolution{Decision: outcome, Digest: r.Digest}, keyID
	return g.resolve(tx, r, cost{})
}
