package gate

import (
	"context"
	"encoding/json/v2"
	"time"

	"gavel/internal/refusal"
	"gavel/judge/prefilter"
	"gavel/prompts"
	"gavel/verdicts"
	"gavel/verdicts/ledger"
)

// retry says which earlier proposals of the same call a proposal in a task may join. Joining gives it the earlier
// one's verdict, so that an agent which tries again opens no second case and cannot get past a denial.
type retry struct {
	// terms is a hash of who proposes the call under which version of the policy. It must match.
	terms string
	// action is what the rules ask for now. Nothing is joined if they block.
	action prompts.Action
	// approvedOnly is set where the rules would block the call as a second one, but not as the same one.
	approvedOnly bool
}

// asRetry works out what a screened proposal may join.
func (g *Gate) asRetry(ctx context.Context, a *admission) (retry, error) {
	if a.task == nil {
		return retry{}, nil
	}
	p := a.snapshot.Proposal
	terms, err := json.Marshal([]any{a.task.Generation, a.key.ID, a.snapshot.Scopes, p.Actor.User, p.Actor.Attributes, p.ToolDigest,
		p.HiddenArguments, a.record.Policy}, json.Deterministic(true))
	if err != nil {
		return retry{}, refusal.Invalidf("the actor cannot be stored as JSON: its text must be valid UTF-8")
	}
	own := retry{terms: ledger.Hash(string(terms)), action: a.screened.Action}
	if own.action != prompts.Block || len(a.snapshot.Charges)+len(a.snapshot.WindowCharges) == 0 {
		return own, nil
	}
	// The totals may hold this very call, which an analyst has approved. Joining it would add nothing to them.
	counted := retry{terms: own.terms, action: prompts.ApprovalRequired, approvedOnly: true}
	if id, err := g.earlier(g.ledger.Read(ctx), a, counted, a.record.AdmittedAt); err != nil || id == "" {
		return own, err
	}
	counted.action = prefilter.Screen(withoutTotals(Restore(&a.snapshot, a.policy, a.record.AdmittedAt))).Action
	return counted, nil
}

func withoutTotals(in prefilter.Input) prefilter.Input {
	in.Task.Spent, in.Windows = nil, prefilter.Totals{}.Windows
	return in
}

// earlier returns the id of the proposal that answers for a retry, or "". A denial comes before any other.
func (g *Gate) earlier(r ledger.Reader, a *admission, as retry, now time.Time) (id string, err error) {
	if as.action == prompts.Block {
		return "", nil
	}
	all, err := r.Joinable(a.task, a.record.Digest, as.terms)
	for _, one := range all {
		approved := one.Outcome == verdicts.Approve || one.Outcome == verdicts.Modify
		var joins bool
		switch {
		case as.approvedOnly && !approved:
		case one.Outcome == verdicts.Deny:
			return one.ID, err
		case !one.Escalated: // The judge must not approve what the rules now keep for a person.
			joins = one.Action.Stricter(as.action) == one.Action
		case !one.RedeemedAt.IsZero(): // The call has run. A new idempotency key, or time, says that this is another.
			joins = a.idempotencyKey == "" && now.Sub(one.RedeemedAt) < g.limits.ApprovalTTL
		case approved || one.Outcome == "":
			joins = now.Before(one.ExpiresAt)
		}
		if joins {
			id = one.ID
		}
	}
	return id, err
}
