package gate

import (
	"sync"
	"time"
)

// Staleness is the longest that any process goes on using a key, a policy pointer or a capture setting that has changed.
const Staleness = 250 * time.Millisecond

// fresh caches what every request reads and few change. It loads on demand, so an idle process does not poll.
type fresh[T any] struct {
	mu     sync.Mutex
	value  T
	loaded time.Time
}

func (f *fresh[T]) get(load func() (T, error)) (T, error) {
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

func (f *fresh[T]) forget() {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.loaded = time.Time{}
}
