package ledger

import (
	"context"
	"runtime"
)

// maxBatch bounds the transactions that share one commit, and so the time for which their locks are held.
const maxBatch = 256

// commitBatches hands commit the writes that arrive together, until ctx ends.
func commitBatches[W any](ctx context.Context, writes <-chan W, commit func([]W)) {
	for {
		select {
		case first := <-writes:
			commit(gather(first, writes))
		case <-ctx.Done():
			return
		}
	}
}

// gather takes the writes that arrived during the last commit, and yields for as long as that brings more. So a busy
// process commits seldom, and a lone write is not delayed.
func gather[W any](first W, writes <-chan W) []W {
	batch := []W{first}
	for yielded := false; len(batch) < maxBatch; {
		select {
		case next := <-writes:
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
