// Package membudget makes requests take turns for memory, so that a flood is delayed or refused and never fatal.
package membudget

import (
	"context"
	"errors"
	"sync"
	"time"

	"golang.org/x/sync/semaphore"

	"gavel/internal/refusal"
)

// maxWait is how long a reservation waits for room before it is refused.
const maxWait = 30 * time.Second

// ErrBusy refuses work for which no memory came free.
var ErrBusy = &refusal.Error{
	Kind: refusal.Overloaded, Code: "busy", RetryAfter: time.Second,
	Message: "the server is working on too much large context at once: try again soon", Hint: "its --memory sets the limit",
}

// Budget is memory that tenants share. Small reservations have a quarter of it to themselves, so they never queue
// behind large ones. A tenant may hold up to three quarters of either part, so it cannot keep another waiting.
type Budget struct {
	small, large *lane
}

// New makes a budget of so many bytes.
func New(bytes int64) *Budget { return &Budget{newLane(bytes / 4), newLane(bytes - bytes/4)} }

// Reserve waits for room. A size above a tenant's share takes all of that share. Calling release again does nothing.
func (b *Budget) Reserve(ctx context.Context, tenant string, bytes int) (release func(), err error) {
	if int64(bytes) <= b.small.size/64 {
		return b.small.reserve(ctx, tenant, int64(bytes))
	}
	return b.large.reserve(ctx, tenant, int64(bytes))
}

type lane struct {
	size, share int64
	all         *semaphore.Weighted
	// tenants holds a *semaphore.Weighted for each.
	tenants sync.Map
}

func newLane(size int64) *lane {
	return &lane{size: size, share: size / 4 * 3, all: semaphore.NewWeighted(size)}
}

func (l *lane) reserve(ctx context.Context, tenant string, bytes int64) (release func(), err error) {
	found, ok := l.tenants.Load(tenant)
	if !ok {
		found, _ = l.tenants.LoadOrStore(tenant, semaphore.NewWeighted(l.share))
	}
	own, bytes := found.(*semaphore.Weighted), min(bytes, l.share)
	if err := Acquire(ctx, own, bytes); err != nil {
		return nil, err
	}
	if err := Acquire(ctx, l.all, bytes); err != nil {
		own.Release(bytes)
		return nil, err
	}
	return sync.OnceFunc(func() {
		l.all.Release(bytes)
		own.Release(bytes)
	}), nil
}

// Acquire takes from a semaphore, and gives ErrBusy if that takes too long.
func Acquire(ctx context.Context, s *semaphore.Weighted, n int64) error {
	if s.TryAcquire(n) {
		return nil
	}
	waiting, cancel := context.WithTimeout(ctx, maxWait)
	defer cancel()
	err := s.Acquire(waiting, n)
	if err != nil && !errors.Is(ctx.Err(), context.Canceled) {
		return ErrBusy
	}
	return err
}
