package gate

import (
	"cmp"
	"context"
	"net/http"
	"strings"
	"time"

	"gavel/internal/telemetry"
	"gavel/judge/prefilter"
	"gavel/prompts"
	"gavel/verdicts"
	"gavel/verdicts/ledger"
)

// MaxNote bounds an analyst's note, in bytes.
const MaxNote = 8 << 10

// Review closes an escalation. The first decision wins.
func (g *Gate) Review(ctx context.Context, key ledger.Key, id string, review verdicts.Review) (_ *verdicts.Verdict, err error) {
	ctx, span := telemetry.Start(ctx, "gavel.review")
	defer endSpan(span, &err)
	if err := Require(key, ledger.Analyst, ledger.Owner); err != nil {
		return nil, err
	}
	if err := normaliseReview(&review); err != nil {
		return nil, err
	}
	r, err := reviewable(g.ledger.Read(ctx), key.Tenant, id, review.Digest, time.Now())
	if err != nil {
		return nil, err
	}
	traceProposal(ctx, r)
	resolution := &verdicts.Resolution{Decision: review.Decision, Call: review.Call, Digest: r.Digest}
	if review.Call != nil {
		resolution.Digest = review.Call.Digest()
	}
	policy, charges, costErr := g.cost(ctx, r, review)
	note, noteErr := g.lastingNote(ctx, r, review.Note)
	err = g.ledger.Write(ctx, func(tx *ledger.Tx) (err error) {
		// Losing to another analyst comes first, since that also erases the case that was just read.
		if r, err = reviewable(tx.Reader, key.Tenant, id, review.Digest, tx.Now); err != nil {
			return err
		}
		if err := cmp.Or(costErr, noteErr); err != nil {
			return err
		}
		r.Resolution, r.Reviewer, r.ReviewNote = resolution, key.ID, note
		return g.resolve(tx, r, policy, charges)
	})
	if err != nil {
		return nil, err
	}
	g.announce(ctx, id)
	return &r.Verdict, nil
}

func normaliseReview(review *verdicts.Review) error {
	switch {
	case review.Decision != verdicts.Approve && review.Decision != verdicts.Deny && review.Decision != verdicts.Modify:
		return invalid(`"decision" must be approve, deny or modify`)
	case review.Digest == "":
		return invalid(`give the "digest" of the call that you reviewed`)
	case len(review.Note) > MaxNote:
		return invalid("the note is longer than %d bytes", MaxNote)
	case (review.Decision == verdicts.Modify) != (review.Call != nil):
		return invalid(`modify needs the new "call", and no other decision takes one`)
	case review.Call != nil:
		call := *review.Call
		if err := call.Normalise(); err != nil {
			return invalid("%v", err)
		}
		review.Call = &call
	}
	return nil
}

func reviewable(reader ledger.Reader, tenant, id, digest string, now time.Time) (*ledger.Record, error) {
	r, err := find(reader, tenant, id)
	switch {
	case err != nil:
		return nil, err
	case r == nil || r.Decision != verdicts.Escalate:
		return nil, conflict("not_escalated", "only an escalated proposal can be reviewed")
	case r.Resolution != nil:
		return nil, conflict("already_resolved", "the review has closed already, with %s", r.Resolution.Decision)
	case !now.Before(r.ExpiresAt):
		return nil, conflict("already_resolved", "the review has expired, which denies the call")
	case digest != r.Digest:
		return nil, conflict("digest_mismatch", "the digest is not that of this proposal's call: look at the case again")
	}
	return r, nil
}

// cost returns what a review's decision adds to the task's totals. It refuses a modified call that breaks a hard rule.
func (g *Gate) cost(ctx context.Context, r *ledger.Record, review verdicts.Review) (*prompts.Policy, prefilter.Totals, error) {
	if review.Decision == verdicts.Deny {
		return nil, nil, nil
	}
	policy, err := g.Policy(ctx, r.Tenant, r.Policy.Name, r.Policy.Version)
	if err != nil {
		return nil, nil, err
	}
	facts, err := g.ledger.Read(ctx).Case(r.Tenant, r.ID)
	if err != nil {
		return nil, nil, err
	}
	if review.Call == nil {
		return policy, facts.Charges, nil
	}
	if review.Call.Name != facts.Proposal.Call.Name {
		facts.Proposal.ToolDigest = "" // It describes the other tool.
	}
	facts.Proposal.Call = *review.Call
	screened := prefilter.Screen(Restore(facts, policy, time.Now()))
	if !screened.Open && screened.Decision == verdicts.Blocked {
		var messages []string
		for _, reason := range screened.Reasons {
			messages = append(messages, reason.Message)
		}
		return nil, nil, Errorf(http.StatusUnprocessableEntity, "modified_call_blocked",
			"the policy blocks the modified call: %s", strings.Join(messages, " "))
	}
	return policy, screened.Charges, nil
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
			return conflict(reason.Code, "%s Deny the call or modify it.", reason.Message)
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
