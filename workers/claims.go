package workers

import (
	"context"
	"log/slog"
	"time"

	"gavel/verdicts/ledger"
)

// maxClaim bounds the proposals that a pool takes at once. Higher, and a burst falls on one pool while others idle.
const maxClaim = 32

// fill claims proposals for the free slots, and starts on them. It reports whether more may be waiting.
func (p *pool) fill() (more bool) {
	free := 0
	for free < maxClaim && p.slots.TryAcquire(1) {
		free++
	}
	if free == 0 {
		return true
	}
	claimed, err := p.ledger.ClaimNext(p.working, free, lease)
	if err != nil {
		slog.Warn("proposals will be claimed again", "error", err)
	}
	p.slots.Release(int64(free - len(claimed)))
	for _, proposal := range claimed {
		go func() {
			defer p.slots.Release(1)
			if err := p.hold(proposal); err != nil {
				slog.Warn("a proposal will be tried again", "error", err)
			}
		}()
	}
	return len(claimed) == free
}

// awaitSlot returns when a slot is free, or ctx ends.
func (p *pool) awaitSlot(ctx context.Context) {
	if p.slots.Acquire(ctx, 1) == nil {
		p.slots.Release(1)
	}
}

// renew leaves out new claims, most of which end before they need it.
func (p *pool) renew(ctx context.Context) error {
	var held []*ledger.Pending
	for claimed, since := range p.claims.Range {
		if time.Since(since.(time.Time)) > renewal {
			held = append(held, claimed.(*ledger.Pending))
		}
	}
	if len(held) == 0 {
		return nil
	}
	return p.ledger.Write(ctx, func(tx *ledger.Tx) error {
		for _, claimed := range held {
			if err := tx.RenewClaim(claimed, lease); err != nil {
				return err
			}
		}
		return nil
	})
}
