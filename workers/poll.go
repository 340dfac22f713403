package workers

import (
	"context"
	"time"

	"gavel/internal/periodic"
)

// pollInterval is how long a pool goes without a ticket before it looks in the ledger itself. It does not ask whether
// Redis has failed, since a connection that hangs takes many seconds to say so.
const pollInterval = 500 * time.Millisecond

// poll keeps the pool working while Redis gives it no tickets, until ctx ends.
func (p *pool) poll(ctx context.Context) {
	periodic.Run(ctx, p.pollInterval, "look for work in the ledger", func(ctx context.Context) error {
		if p.hadTicket.Swap(false) {
			return nil
		}
		waiting, _, err := p.ledger.Read(ctx).Backlog(time.Now())
		for waiting > 0 && ctx.Err() == nil && !p.hadTicket.Load() && p.fill() {
			p.awaitSlot(ctx)
		}
		return err
	})
}
