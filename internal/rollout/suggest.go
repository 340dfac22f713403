package rollout

import (
	"context"
	"slices"

	"gavel/internal/access"
	"gavel/internal/refusal"
	"gavel/internal/suggest"
	"gavel/judge/prefilter"
	"gavel/prompts"
	"gavel/verdicts"
	"gavel/verdicts/ledger"
	"gavel/verdicts/policyapi"
)

// suggestSpan is how many audit events' verdicts one read covers.
const suggestSpan = 5000

// Suggest proposes rules from all of the tenant's verdicts under the policy's name. It reads no context, and stores nothing.
func (s *Service) Suggest(ctx context.Context, key ledger.Key, request policyapi.Suggest) (*policyapi.Suggestions, error) {
	if err := access.Require(key, ledger.Owner); err != nil {
		return nil, err
	}
	policy, err := s.candidate(ctx, key, request.Policy, request.Files)
	if err != nil {
		return nil, err
	}
	read, observed := s.ledger.Read(ctx), suggest.NewObservations(policy)
	first, last, err := read.VerdictRange(key.Tenant)
	for before := last + 1; before > first && err == nil; before -= suggestSpan {
		var records []*ledger.Record
		records, err = read.Decided(key.Tenant, policy.Name, before, suggestSpan)
		for _, r := range records {
			if !staysBlocked(r, policy) {
				observed.AddVerdict(&r.Verdict, r.Permits() && (r.Resolution == nil || r.Resolution.Decision == verdicts.Approve))
			}
		}
	}
	if err != nil {
		return nil, err
	}
	suggestions, err := observed.Suggest(request.Tool, request.Min)
	if err != nil {
		return nil, refusal.Invalidf("%v", err)
	}
	return suggestions, nil
}

// staysBlocked reports whether rules blocked a call that they would block again, whatever auto_approve said.
func staysBlocked(r *ledger.Record, policy *prompts.Policy) bool {
	malformed := slices.Contains(r.Codes(), prefilter.ReasonInvalidArguments) || slices.Contains(r.Codes(), prefilter.ReasonUndeclaredArgument)
	return r.Decision == verdicts.Blocked && r.Stage == verdicts.StagePrefilter && (malformed || r.Policy.Version == policy.Version)
}
