// Package workers spreads open proposals over a pool of workers, on asynq.
//
// The ledger holds the proposals and their order. An asynq task is only a ticket, which tells one worker to claim
// whichever proposals are next, and to issue another if it leaves any. So Redis holds nothing of value, a lost
// ticket is simply issued again, and tenants take turns although asynq's queue is first in, first out.
package workers

import (
	"context"
	"crypto/rand"
	"fmt"
	"sync"
	"time"

	"github.com/alicebob/miniredis/v2"
	"github.com/hibiken/asynq"
	"github.com/redis/go-redis/v9"
	"github.com/redis/go-redis/v9/logging"

	"gavel/internal/batch"
	"gavel/verdicts/ledger"
)

const (
	ticketType = "gavel:judge"
	// redisTimeout bounds a ticket or a hint. Recovery makes good whatever is lost by giving up.
	redisTimeout = 500 * time.Millisecond
	// maxHints bounds the hints on their way to Redis.
	maxHints = 4096
)

// go-redis would log each failed dial of an outage, which recovery reports once.
func init() { logging.Disable() }

// Queue is one ledger's queue.
type Queue struct {
	ledger   *ledger.Ledger
	name     string
	server   redisServer
	redis    redis.UniversalClient
	asynq    *asynq.Client
	embedded *miniredis.Miniredis
	// pollInterval is a field so that a test can rely on tickets alone.
	pollInterval time.Duration

	// wanted has a token while a ticket is yet to be issued.
	wanted  chan struct{}
	hints   chan string
	stop    context.CancelFunc
	sending sync.WaitGroup
}

// Open connects a ledger to the Redis at redisURL or, if that is empty, to one in this process.
func Open(l *ledger.Ledger, redisURL string) (*Queue, error) {
	q := &Queue{
		ledger: l, name: "gavel-" + l.ID(), pollInterval: pollInterval,
		wanted: make(chan struct{}, 1), hints: make(chan string, maxHints),
	}
	if redisURL == "" {
		q.embedded = miniredis.NewMiniRedis()
		password := rand.Text() // It listens on a port that other users of the host can reach.
		q.embedded.RequireAuth(password)
		if err := q.embedded.Start(); err != nil {
			return nil, fmt.Errorf("start the in-process queue: %w", err)
		}
		redisURL = "redis://:" + password + "@" + q.embedded.Addr()
	}
	var err error
	if q.server, err = parseRedisURL(redisURL); err != nil {
		return nil, err
	}
	q.redis = q.server.connect()
	q.asynq = asynq.NewClientFromRedisClient(q.redis)
	open, stop := context.WithCancel(context.Background())
	q.stop = stop
	q.sending.Go(func() { batch.Run(open, q.wanted, func([]struct{}) { _ = q.issue(open) }) })
	q.sending.Go(func() { batch.Run(open, q.hints, q.publish) })
	return q, nil
}

// Close disconnects from Redis. Work, Recover and Listen must have returned.
func (q *Queue) Close() error {
	q.stop()
	q.sending.Wait()
	err := q.redis.Close()
	if q.embedded != nil {
		q.embedded.Close()
	}
	return err
}

// Enqueue tells a worker that proposals wait in the ledger. It never waits for Redis: if the ticket is lost,
// Recover issues another within a second.
func (q *Queue) Enqueue() {
	select {
	case q.wanted <- struct{}{}:
	default:
	}
}

// issue adds a ticket, unless Redis has one: whoever takes that will find all that the ledger holds now.
func (q *Queue) issue(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, redisTimeout)
	defer cancel()
	if untaken, err := q.tickets(ctx); untaken > 0 || err != nil {
		return err
	}
	// The proposal's own deadline limits the work, so asynq's is set out of the way.
	_, err := q.asynq.EnqueueContext(ctx, asynq.NewTask(ticketType, nil), asynq.Queue(q.name), asynq.MaxRetry(0), asynq.Timeout(24*time.Hour))
	return err
}

// pendingKey is the list in which asynq keeps the tickets that no worker has taken.
func (q *Queue) pendingKey() string { return "asynq:{" + q.name + "}:pending" }

// tickets counts those that no worker has taken.
func (q *Queue) tickets(ctx context.Context) (int, error) {
	count, err := q.redis.LLen(ctx, q.pendingKey()).Result()
	return int(count), err
}
