// Package fresh caches for a moment what every request reads and few change.
package fresh

import (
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
}

// Get returns the value, and loads it first if it is older than Staleness.
func (f *Value[T]) Get(load func() (T, error)) (T, error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if now := time.Now(); now.Sub(f.loaded) >= Staleness {
		value, err := load()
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
