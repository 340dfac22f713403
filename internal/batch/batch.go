// Package batch lets work that arrives together share one commit, query or message.
package batch

import (
	"context"
	"runtime"
)

// Max bounds a batch, and so the time for which it holds its locks.
const Max = 256

// Run hands do the items that arrive together, until ctx ends.
func Run[T any](ctx context.Context, items <-chan T, do func([]T)) {
	for {
		select {
		case first := <-items:
			do(gather(first, items))
		case <-ctx.Done():
			return
		}
	}
}

// gather takes the items that arrived during the last batch, and yields for as long as that brings more. So a busy
// process makes few batches, and a lone item is not delayed.
func gather[T any](first T, items <-chan T) []T {
	batch := []T{first}
	for yielded := false; len(batch) < Max; {
		select {
		case next := <-items:
			batch, yielded = append(batch, next), false
		default:
			if yielded {
				return batch
			}
			runtime.Gosched()
			yielded = true
		}
	}
	return batch
}
