// Package fresh caches for a moment what every request reads and few change.
package fresh

import (
	"context"
	"errors"
	"sync"
	"time"
)

// Staleness is the longest that any process goes on using a key, a policy pointer or a capture setting that has changed.
const Staleness = 250 * time.Millisecond

// Value is one cached value. It loads on demand, so an idle process does not poll.
type Value[T any] struct {
	mu     sync.Mutex
	value  T
	loaded time.Time
	// failure ended the last load, at failed.
	failure error
	failed  time.Time
}

// Get returns the value, and loads it first if it is older than Staleness. Callers that waited for a load which
// timed out share its failure, so that a ledger which hangs does not cost each a timeout in turn.
func (f *Value[T]) Get(load func() (T, error)) (T, error) {
	asked := time.Now()
	f.mu.Lock()
	defer f.mu.Unlock()
	if now := time.Now(); now.Sub(f.loaded) >= Staleness {
		if f.failed.After(asked) {
			return *new(T), f.failure
		}
		value, err := load()
		if errors.Is(err, context.DeadlineExceeded) {
			f.failure, f.failed = err, time.Now()
		}
		if err != nil {
			return value, err
		}
		f.value, f.loaded = value, now
	}
	return f.value, nil
}

// Forget makes the next Get load.
func (f *Value[T]) Forget() {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.loaded = time.Time{}
}
