package review

import (
	"context"

	"gavel/internal/redact"
	"gavel/verdicts/ledger"
)

// lastingNote returns an analyst's note without what it copies from the case, whose text must not outlast the review.
func (s *Service) lastingNote(ctx context.Context, r *ledger.Record, note string) (string, error) {
	if note == "" {
		return "", nil
	}
	policy, err := s.policies.Policy(ctx, r.Tenant, r.Policy.Name, r.Policy.Version)
	if err != nil {
		return "", err
	}
	held, err := s.ledger.Read(ctx).Snapshot(r.Tenant, r.ID)
	if err != nil {
		return "", err
	}
	return redact.Note(note, held.Proposal, policy), nil
}
