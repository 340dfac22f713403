package gate

import (
	"context"

	"gavel/internal/refusal"
	"gavel/verdicts/ledger"
)

// repeat answers for the proposal to which the idempotency key is bound, or gives ErrNotFound.
func (g *Gate) repeat(ctx context.Context, a *admission) (Answer, error) {
	id, fingerprint, err := g.ledger.Read(ctx).Idempotent(a.key.Tenant, a.idempotencyKey)
	if err != nil {
		return Answer{}, err
	}
	if fingerprint != a.fingerprint {
		return Answer{}, refusal.Conflictf("idempotency_mismatch", "this idempotency key was used for a different proposal: use a new key for each")
	}
	return g.state(ctx, a.key.Tenant, id)
}

func (a *admission) bind(tx *ledger.Tx, id string) error {
	if a.idempotencyKey == "" {
		return nil
	}
	return tx.BindIdempotent(a.key.Tenant, a.idempotencyKey, id, a.fingerprint)
}
