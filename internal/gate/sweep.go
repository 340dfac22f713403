package gate

import (
	"context"
	"errors"
	"time"

	"golang.org/x/sync/errgroup"

	"gavel/verdicts"
	"gavel/verdicts/ledger"
)

// sweepBatch is how many overdue things of one kind are closed together.
const sweepBatch = 200

// sweep closes whatever has run out of time. Any number of processes may sweep at once.
func (g *Gate) sweep(ctx context.Context) error {
	g.memory.texts.forgetIdle()
	r := g.ledger.Read(ctx)
	return errors.Join(
		closeAll(r.OverduePending, func(p *ledger.Pending) error { return g.giveUp(ctx, &p.Draft, reasonOverdue) }),
		closeAll(r.OverdueReviews, func(overdue *ledger.Record) error { return g.expireReview(ctx, overdue.Tenant, overdue.ID) }),
		closeAll(r.IdleTasks, func(idle *ledger.Task) error { return g.expireTask(ctx, idle.Tenant, idle.ID) }),
		closeAll(r.Lapsed, func(id string) error {
			return g.ledger.Write(ctx, func(tx *ledger.Tx) error { return tx.EraseRaw(id) })
		}),
	)
}

// closeAll closes all that is due, a batch at a time and concurrently, so that a batch shares few commits.
func closeAll[T any](due func(now time.Time, limit int) ([]T, error), closeOne func(T) error) error {
	for now := time.Now(); ; {
		batch, err := due(now, sweepBatch)
		if err != nil {
			return err
		}
		var closing errgroup.Group
		for _, one := range batch {
			closing.Go(func() error { return closeOne(one) })
		}
		if err := closing.Wait(); err != nil || len(batch) < sweepBatch {
			return err
		}
	}
}

func (g *Gate) expireReview(ctx context.Context, tenant, id string) error {
	err := g.ledger.Write(ctx, func(tx *ledger.Tx) error {
		r, err := tx.Record(tenant, id)
		if err != nil || r.Resolution != nil {
			return err
		}
		return g.closeUnanswered(tx, r, verdicts.Expired, "")
	})
	if err == nil {
		g.announce(id)
	}
	return err
}

func (g *Gate) expireTask(ctx context.Context, tenant, id string) error {
	return g.ledger.Write(ctx, func(tx *ledger.Tx) error {
		task, err := tx.Task(tenant, id)
		if err != nil || task.OpenAt(tx.Now) {
			return err
		}
		return tx.CloseTask(task)
	})
}
