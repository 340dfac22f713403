package gate

import (
	"context"
	"errors"
	"sync"
	"time"

	"gavel/internal/refusal"
	"gavel/verdicts/ledger"
)

// Await returns a proposal's state once it has a verdict or, if resolved is set, once any review has closed too.
// When wait runs out or the gate drains, it returns the state as it then is.
func (g *Gate) Await(ctx context.Context, key ledger.Key, id string, wait time.Duration, resolved bool) (answer Answer, err error) {
	// On another goroutine, since the ledger's driver would leave each waiter with a stack four times as large.
	var reading sync.WaitGroup
	reading.Go(func() { answer, err = g.state(ctx, key.Tenant, id) })
	if reading.Wait(); err != nil {
		return Answer{}, err
	}
	return g.Follow(ctx, key, answer, wait, resolved)
}

// Follow is Await for a proposal whose earlier answer is at hand.
func (g *Gate) Follow(ctx context.Context, key ledger.Key, earlier Answer, wait time.Duration, resolved bool) (Answer, error) {
	if wait <= 0 || earlier.Final(resolved) {
		return earlier, nil
	}
	// A change between reading and waiting would be missed, so the waiter comes first.
	changed, leave := g.waiters.join(earlier.ID)
	defer leave()
	timer := time.NewTimer(wait)
	defer timer.Stop()
	for {
		answer, err := g.changedState(ctx, key.Tenant, earlier.ID)
		if err != nil || wait <= 0 || answer.Final(resolved) {
			return answer, err
		}
		select {
		case <-changed:
		case <-timer.C:
			wait = 0
		case <-g.waiters.drained:
			wait = 0
		case <-ctx.Done():
			return Answer{}, ctx.Err()
		}
	}
}

// Drain ends every wait, now and from now on, so that a server can stop.
func (g *Gate) Drain() { g.waiters.drain() }

func (g *Gate) state(ctx context.Context, tenant, id string) (Answer, error) {
	record, err := find(g.ledger.Read(ctx), tenant, id)
	if err != nil || record == nil {
		return Answer{ID: id}, err
	}
	return Answer{id, &record.Verdict}, nil
}

// changedState is state for a proposal that is known to exist, and takes one read.
func (g *Gate) changedState(ctx context.Context, tenant, id string) (Answer, error) {
	record, err := g.ledger.LookUp(ctx, tenant, id)
	if errors.Is(err, ledger.ErrNotFound) {
		return Answer{ID: id}, nil
	}
	if err != nil {
		return Answer{}, err
	}
	return Answer{id, &record.Verdict}, nil
}

// find returns a proposal's record, or nil while it is open. Another tenant's proposal does not exist.
func find(r ledger.Reader, tenant, id string) (*ledger.Record, error) {
	// In this order, a verdict committed between the two reads is found.
	if open, err := r.IsPending(tenant, id); open || err != nil {
		return nil, err
	}
	return recordOf(r, tenant, id)
}

func recordOf(r ledger.Reader, tenant, id string) (*ledger.Record, error) {
	record, err := r.Record(tenant, id)
	if errors.Is(err, ledger.ErrNotFound) {
		return nil, refusal.New(refusal.NotFound, "not_found", "there is no proposal %.80q", id)
	}
	return record, err
}

func (g *Gate) announce(id string) {
	g.waiters.wake(id)
	g.queue.Announce(id)
}

// follower returns a periodic job that wakes the waiters whose hints were lost. It reads the audit events since its last
// round, so its cost does not grow with the number of waiters.
func (g *Gate) follower() func(context.Context) error {
	seen := int64(-1)
	return func(ctx context.Context) error {
		head, _, err := g.ledger.Read(ctx).Head()
		if err != nil {
			return err
		}
		var ids []string
		switch {
		case seen < 0:
			ids = g.waiters.ids()
		case head > seen && g.waiters.any():
			if ids, err = g.ledger.Read(ctx).Subjects(seen, head); err != nil {
				return err
			}
		}
		for _, id := range ids {
			g.waiters.wake(id)
		}
		seen = head
		return nil
	}
}
