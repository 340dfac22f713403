package gate

import (
	"context"

	"gavel/verdicts/ledger"
)

// Sweep and JudgePending let a test take the steps of the background loops itself.
func (g *Gate) Sweep(ctx context.Context) error { return g.sweep(ctx) }

func (g *Gate) JudgePending(ctx context.Context, p *ledger.Pending) error {
	return g.judgePending(ctx, p)
}
