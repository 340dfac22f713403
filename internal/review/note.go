package review

import (
	"context"

	"gavel/internal/redact"
	"gavel/verdicts"
	"gavel/verdicts/ledger"
)

// redact returns an analyst's note and reason without what they copy from the case, whose text must not outlast the review.
func (s *Service) redact(ctx context.Context, r *ledger.Record, review verdicts.Review) (note, reason string, err error) {
	if review.Note == "" && review.Reason == "" {
		return "", "", nil
	}
	policy, err := s.policies.Policy(ctx, r.Tenant, r.Policy.Name, r.Policy.Version)
	if err != nil {
		return "", "", err
	}
	held, err := s.ledger.Read(ctx).Snapshot(r.Tenant, r.ID)
	if err != nil {
		return "", "", err
	}
	return redact.Note(review.Note, held.Proposal, policy), redact.Note(review.Reason, held.Proposal, policy), nil
}
