package gate

import (
	"context"
	"time"

	"gavel/verdicts"
	"gavel/verdicts/ledger"
)

// Audit searches the audit log of the key's tenant.
func (g *Gate) Audit(ctx context.Context, key ledger.Key, q verdicts.AuditQuery) (verdicts.AuditPage, error) {
	if err := RequireReviewer(key); err != nil {
		return verdicts.AuditPage{}, err
	}
	return g.ledger.Read(ctx).SearchAudit(key.Tenant, q)
}

// Rollups returns the sums of the key's tenant over a period that ends now.
func (g *Gate) Rollups(ctx context.Context, key ledger.Key, period ledger.Period, now time.Time) ([]*ledger.Rollup, error) {
	if err := RequireReviewer(key); err != nil {
		return nil, err
	}
	return g.ledger.Read(ctx).Rollups(key.Tenant, period, now)
}
