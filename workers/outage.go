package workers

import (
	"context"
	"time"

	"gavel/internal/periodic"
)

// bridge keeps the pool working while Redis gives it no tickets, by looking in the ledger itself, until ctx ends.
func (p *pool) bridge(ctx context.Context, redisDown func() bool) {
	periodic.Run(ctx, 250*time.Millisecond, "work without Redis", func(ctx context.Context) error {
		if !redisDown() {
			return nil
		}
		waiting, _, err := p.ledger.Read(ctx).Backlog(time.Now())
		for waiting > 0 && ctx.Err() == nil && redisDown() && p.fill() {
			p.awaitSlot(ctx)
		}
		return err
	})
}
