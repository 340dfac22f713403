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

// Person returns who holds a key of the reader's tenant. Without a name, the id will do.
func (s *Service) Person(ctx context.Context, reader ledger.Key, keyID string) verdicts.Person {
	key, err := s.ledger.Read(ctx).Key(keyID)
	if err != nil || key.Tenant != reader.Tenant {
		return verdicts.Person{KeyID: keyID}
	}
	return verdicts.Person{KeyID: keyID, Name: key.Name}
}
