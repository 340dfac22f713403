package gate

import (
	"bytes"
	"context"

	"golang.org/x/sync/semaphore"

	"gavel/proposals"
)

const (
	budgetBytes = 2 * proposals.MaxBytes
	// smallContext is the size below which the number of requests and workers is bound enough.
	smallContext = 512 << 10
)

// budget bounds the large contexts that are worked on at once, each of which takes several times its size in memory.
// Small ones pass freely, and so never queue behind them.
type budget struct{ bytes *semaphore.Weighted }

// bulk is a proposal's size as a budget counts it. Each segment and each value costs as much as a line of text.
func bulk(p *proposals.Proposal) int {
	const line = 100
	size := 2*len(p.Call.Arguments) + line*(len(p.Segments)+bytes.Count(p.Call.Arguments, []byte(",")))
	for i := range p.Segments {
		size += len(p.Segments[i].Text)
	}
	return size
}

func newBudget() budget { return budget{semaphore.NewWeighted(budgetBytes)} }

func (b budget) reserve(ctx context.Context, size int) (release func(), err error) {
	if size < smallContext {
		return func() {}, nil
	}
	weight := int64(min(size, budgetBytes))
	return func() { b.bytes.Release(weight) }, b.bytes.Acquire(ctx, weight)
}
