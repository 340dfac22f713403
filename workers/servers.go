package workers

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"time"

	"github.com/cenkalti/backoff/v5"
	"github.com/redis/go-redis/v9"

	"gavel/internal/periodic"
)

const (
	// servedKey is a sorted set of the ledgers that have a server, scored by when each last said so.
	servedKey = "gavel:served"
	servedFor = 5 * time.Second
)

// Advertise tells workers that this ledger has a server, until ctx ends.
func (q *Queue) Advertise(ctx context.Context) {
	periodic.Run(ctx, time.Second, "advertise the ledger in Redis", func(ctx context.Context) error {
		return q.redis.ZAdd(ctx, servedKey, redis.Z{Member: q.ledger.ID(), Score: float64(time.Now().Unix())}).Err()
	})
}

// CheckLedger fails if the servers on this Redis all use other ledgers. Such a worker would never get any work, since
// each ledger has its own queue. It allows a moment for a server that is starting too.
func (q *Queue) CheckLedger(ctx context.Context) error {
	_, err := backoff.Retry(ctx, func() (any, error) {
		since := strconv.FormatInt(time.Now().Add(-servedFor).Unix(), 10)
		served, err := q.redis.ZRangeArgs(ctx, redis.ZRangeArgs{Key: servedKey, ByScore: true, Start: since, Stop: "+inf"}).Result()
		if err != nil {
			return nil, q.server.explain("list its servers", err)
		}
		if len(served) > 0 && !slices.Contains(served, q.ledger.ID()) {
			return nil, fmt.Errorf("the work in this Redis belongs to another ledger than %s: "+
				"give the worker the same --data or DATABASE_URL as the server", q.ledger.Place())
		}
		return nil, nil
	}, backoff.WithBackOff(backoff.NewConstantBackOff(250*time.Millisecond)), backoff.WithMaxElapsedTime(servedFor+2*time.Second))
	return err
}
