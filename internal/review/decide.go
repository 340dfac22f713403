package review

import (
	"context"
	"maps"
	"slices"
	"strings"
	"time"

	"gavel/internal/access"
	"gavel/internal/gate"
	"gavel/internal/refusal"
	"gavel/judge/prefilter"
	"gavel/verdicts"
	"gavel/verdicts/ledger"
)

// The limits of an analyst's note, and of their reason for the agent, in bytes.
const (
	MaxNote   = 8 << 10
	MaxReason = 2000
)

// Decide closes a case. The first decision wins.
func (s *Service) Decide(ctx context.Context, key ledger.Key, id string, review verdicts.Review) (*verdicts.Verdict, error) {
	if err := access.RequireReviewer(key); err != nil {
		return nil, err
	}
	if err := normaliseReview(&review); err != nil {
		return nil, err
	}
	return s.gate.Resolve(ctx, key, id, review.Digest, func(r *ledger.Record) (closing gate.Closing, err error) {
		closing.Resolution = verdicts.Resolution{Decision: review.Decision, Call: review.Call, Digest: r.Digest, Reason: review.Reason}
		if review.Call != nil {
			closing.Resolution.Digest = review.Call.Digest()
		}
		if err = s.cost(ctx, r, review, &closing); err != nil {
			return closing, err
		}
		closing.Note, closing.RedactedReason, err = s.redact(ctx, r, review)
		return closing, err
	})
}

func normaliseReview(review *verdicts.Review) error {
	review.Reason = strings.TrimSpace(review.Reason)
	switch {
	case review.Decision != verdicts.Approve && review.Decision != verdicts.Deny && review.Decision != verdicts.Modify:
		return refusal.Invalidf(`"decision" must be approve, deny or modify`)
	case review.Digest == "":
		return refusal.Invalidf(`give the "digest" of the call that you reviewed`)
	case len(review.Note) > MaxNote:
		return refusal.Invalidf("the note is longer than %d bytes", MaxNote)
	case len(review.Reason) > MaxReason:
		return refusal.Invalidf("the reason is longer than %d bytes", MaxReason)
	case (review.Decision == verdicts.Modify) != (review.Call != nil):
		return refusal.Invalidf(`modify needs the new "call", and no other decision takes one`)
	case review.Call != nil:
		call := *review.Call
		if err := call.Normalise(); err != nil {
			return refusal.Invalidf("%v", err)
		}
		review.Call = &call
	}
	return nil
}

// cost fills in what a review's decision adds to the limits. It refuses a modified call that breaks a hard rule.
func (s *Service) cost(ctx context.Context, r *ledger.Record, review verdicts.Review, closing *gate.Closing) error {
	if review.Decision == verdicts.Deny {
		return nil
	}
	policy, err := s.policies.Policy(ctx, r.Tenant, r.Policy.Name, r.Policy.Version)
	if err != nil {
		return err
	}
	if review.Call == nil {
		closing.Policy = policy
		closing.Charges, closing.WindowCharges, err = s.ledger.Read(ctx).Charges(r.Tenant, r.ID)
		return err
	}
	snapshot, err := s.ledger.Read(ctx).Snapshot(r.Tenant, r.ID)
	if err != nil {
		return err
	}
	if review.Call.Name != snapshot.Proposal.Call.Name {
		snapshot.Proposal.ToolDigest = "" // It describes the other tool.
	}
	snapshot.Proposal.Call, snapshot.Windows = *review.Call, nil // It may be in other groups, which the gate checks as it commits.
	screened := prefilter.Screen(gate.Restore(snapshot, policy, time.Now()))
	if !screened.Open && screened.Decision == verdicts.Blocked {
		var messages []string
		for _, reason := range screened.Reasons {
			messages = append(messages, reason.Message)
		}
		rules := policy.RuleTexts(screened.Ruling)
		for _, name := range slices.Sorted(maps.Keys(rules)) {
			messages = append(messages, "("+name+": "+rules[name]+")")
		}
		return refusal.New(refusal.Unprocessable, "modified_call_blocked",
			"the policy blocks the modified call: %s", strings.Join(messages, " "))
	}
	closing.Policy, closing.Charges, closing.WindowCharges = policy, screened.Charges, screened.WindowCharges
	return nil
}
