package review

import (
	"context"
	"time"

	"gavel/internal/access"
	"gavel/verdicts"
	"gavel/verdicts/ledger"
)

// Audit searches the audit log of the key's tenant.
func (s *Service) Audit(ctx context.Context, key ledger.Key, q verdicts.AuditQuery) (verdicts.AuditPage, error) {
	if err := access.RequireReviewer(key); err != nil {
		return verdicts.AuditPage{}, err
	}
	return s.ledger.Read(ctx).SearchAudit(key.Tenant, q)
}

// Rollups returns the sums of the key's tenant over a period that ends now.
func (s *Service) Rollups(ctx context.Context, key ledger.Key, period ledger.Period, now time.Time) ([]*ledger.Rollup, error) {
	if err := access.RequireReviewer(key); err != nil {
		return nil, err
	}
	return s.ledger.Read(ctx).Rollups(key.Tenant, period, now)
}

// TopTallies ranks the reasons, rules and tools of the verdicts that did not approve, over a period that ends now.
func (s *Service) TopTallies(ctx context.Context, key ledger.Key, period ledger.Period, now time.Time, policy verdicts.PolicyRef, each int) ([]ledger.Tally, error) {
	if err := access.RequireReviewer(key); err != nil {
		return nil, err
	}
	return s.ledger.Read(ctx).TopTallies(key.Tenant, period, now, policy, each)
}
