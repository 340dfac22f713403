package workers

import (
	"context"
	"fmt"
	"runtime/debug"
	"sync"
	"sync/atomic"
	"time"

	"github.com/hibiken/asynq"
	"golang.org/x/sync/semaphore"

	"gavel/internal/periodic"
	"gavel/verdicts/ledger"
)

const (
	// lease is how long a claim outlives its worker. Shorter, and a busy worker's proposals are judged twice;
	// longer, and a killed worker's callers wait.
	lease   = 5 * time.Second
	renewal = lease / 5
	// grace is how long a stopping pool lets its proposals finish before it hands them back.
	grace = 5 * time.Second
)

// Handler gives a claimed proposal its verdict. If it fails, the claim lapses and the proposal is tried again.
type Handler func(context.Context, *ledger.Pending) error

type pool struct {
	*Queue
	handle Handler
	// working ends when the grace is over.
	working context.Context
	slots   *semaphore.Weighted
	claims  sync.Map // each *ledger.Pending in hand, with the time.Time of its claim
	// hadTicket says that Redis has given it one since the last poll.
	hadTicket atomic.Bool
}

// Work handles up to concurrency proposals at a time until ctx ends, and then stops gracefully.
func (q *Queue) Work(ctx context.Context, concurrency int, handle Handler) error {
	working, abandon := context.WithCancel(context.WithoutCancel(ctx))
	defer abandon()
	p := &pool{Queue: q, handle: handle, working: working, slots: semaphore.NewWeighted(int64(concurrency))}

	hooked, blocking := q.server.connect(), q.server.connect()
	defer hooked.Close()
	context.AfterFunc(ctx, func() { blocking.Close() })
	hooked.AddHook(&waker{ctx: ctx, pending: q.pendingKey(), blocking: blocking})
	server := asynq.NewServerFromRedisClient(hooked, asynq.Config{
		Concurrency:     1, // A ticket is held only while proposals are claimed, or every slot is taken.
		Queues:          map[string]int{q.name: 1},
		ShutdownTimeout: 2 * grace,
		LogLevel:        asynq.FatalLevel, // What it logs concerns tickets, and losing those does no harm.
		// This pause follows only an empty dequeue, which the waker allows only at shutdown.
		TaskCheckInterval:        time.Millisecond,
		DelayedTaskCheckInterval: time.Hour,
		JanitorInterval:          time.Hour,
	})
	// It never fails, since asynq would archive the ticket. The work can finish without Redis, and so without its context.
	redeemTicket := func(context.Context, *asynq.Task) error {
		p.hadTicket.Store(true)
		if p.fill() {
			q.Enqueue()
		}
		p.awaitSlot(ctx)
		return nil
	}
	if err := server.Start(asynq.HandlerFunc(redeemTicket)); err != nil {
		return err
	}
	var renewing sync.WaitGroup
	renewing.Go(func() { periodic.Run(working, renewal, "renew claims", p.renew) })

	context.AfterFunc(ctx, func() { time.AfterFunc(grace, abandon) })
	p.poll(ctx)
	// asynq only tidies up in Redis now, so one that hangs need not hold up the exit.
	defer time.AfterFunc(redisTimeout, func() { hooked.Close() }).Stop()
	server.Shutdown()
	err := p.slots.Acquire(context.WithoutCancel(ctx), int64(concurrency))
	abandon()
	renewing.Wait()
	return err
}

func (p *pool) hold(claimed *ledger.Pending) (err error) {
	p.claims.Store(claimed, time.Now())
	defer p.claims.Delete(claimed)
	defer func() {
		if cause := recover(); cause != nil {
			// The panic's value could quote the context. Its type and the stack cannot.
			err = fmt.Errorf("judging %s panicked with a %T:\n%s", claimed.Draft.ID, cause, debug.Stack())
		}
	}()
	if err = p.handle(p.working, claimed); err == nil || p.working.Err() == nil {
		return err
	}
	return p.ledger.Write(context.WithoutCancel(p.working), func(tx *ledger.Tx) error { return tx.ReleaseClaim(claimed) })
}
