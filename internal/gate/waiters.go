package gate

import (
	"maps"
	"slices"
	"sync"
)

// waiters are the callers in this process that wait for proposals to change.
type waiters struct {
	mu      sync.Mutex
	byID    map[string][]chan struct{}
	drained chan struct{}
	drain   func()
}

func newWaiters() *waiters {
	drained := make(chan struct{})
	return &waiters{byID: map[string][]chan struct{}{}, drained: drained, drain: sync.OnceFunc(func() { close(drained) })}
}

func (w *waiters) join(id string) (changed <-chan struct{}, leave func()) {
	signal := make(chan struct{}, 1)
	w.mu.Lock()
	defer w.mu.Unlock()
	w.byID[id] = append(w.byID[id], signal)
	return signal, func() {
		w.mu.Lock()
		defer w.mu.Unlock()
		w.byID[id] = slices.DeleteFunc(w.byID[id], func(other chan struct{}) bool { return other == signal })
		if len(w.byID[id]) == 0 {
			delete(w.byID, id)
		}
	}
}

func (w *waiters) wake(id string) {
	w.mu.Lock()
	defer w.mu.Unlock()
	for _, signal := range w.byID[id] {
		select {
		case signal <- struct{}{}:
		default:
		}
	}
}

func (w *waiters) any() bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	return len(w.byID) > 0
}

func (w *waiters) ids() []string {
	w.mu.Lock()
	defer w.mu.Unlock()
	return slices.Collect(maps.Keys(w.byID))
}
