package workers

import (
	"context"
	"time"

	"github.com/hibiken/asynq"

	"gavel/internal/periodic"
	"gavel/verdicts/ledger"
)

// maxSlack bounds both the tickets that one round issues and those that may lie spare.
const maxSlack = 2000

// Recover keeps one ticket in Redis for each waiting proposal, whatever has been lost, until ctx ends.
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
	tickets, err := q.tickets(ctx)
	if err != nil {
		return q.server.explain("read the queue", err)
	}
	missing := waiting + lapsed - tickets
	if missing < -maxSlack {
		// With no worker, proposals escalate at their deadlines and leave their tickets behind.
		_, err := asynq.NewInspectorFromRedisClient(q.redis).DeleteAllPendingTasks(q.name)
		return err
	}
	for range min(missing, maxSlack) {
		if err := q.issue(ctx); err != nil {
			return q.server.explain("add to the queue", err)
		}
	}
	return nil
}
