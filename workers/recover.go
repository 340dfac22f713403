package workers

import (
	"context"
	"time"

	"gavel/internal/periodic"
	"gavel/verdicts/ledger"
)

// Recover keeps a ticket in Redis while proposals wait, whatever has been lost, until ctx ends.
func (q *Queue) Recover(ctx context.Context) {
	periodic.Run(ctx, time.Second, "keep the queue in step with the ledger", q.reconcile)
}

func (q *Queue) reconcile(ctx context.Context) error {
	waiting, lapsed, err := q.ledger.Read(ctx).Backlog(time.Now())
	if err != nil {
		return err
	}
	if lapsed > 0 {
		if err := q.ledger.Write(ctx, (*ledger.Tx).ReleaseLapsedClaims); err != nil {
			return err
		}
	}
	if waiting+lapsed == 0 {
		return q.Ping(ctx)
	}
	if err := q.issue(ctx); err != nil {
		return q.server.explain("add to the queue", err)
	}
	return nil
}
