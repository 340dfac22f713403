package gate

import (
	"context"
	"sync"
	"time"

	"gavel/internal/refusal"
	"gavel/verdicts"
	"gavel/verdicts/ledger"
)

// usageAge is the least time between counts of a tenant's usage. What other processes add meanwhile goes unseen, so
// together they can overshoot a quota by that much. Exact quotas would need a lock that all of a tenant's writers share.
const usageAge = time.Second

// usage is what a tenant holds, as far as this process knows. It may count twice what was written during a count.
type usage struct {
	counting sync.Mutex

	mu      sync.Mutex
	counted ledger.Usage
	// writing is taken by transactions under way, and written by those that have ended since the last count began.
	writing, written ledger.Usage
	due              time.Time
}

func (u *usage) total() ledger.Usage { return u.counted.Plus(u.writing).Plus(u.written) }

// quota is what one transaction takes of its tenant's limits. Call settle when that has ended.
type quota struct {
	usage  *usage
	limits *Limits
	taken  ledger.Usage
}

// quotaOf counts the tenant's usage again if need be. most is what the transaction may come to take.
func (g *Gate) quotaOf(ctx context.Context, tenant string, most ledger.Usage) (*quota, error) {
	found, ok := g.usages.Load(tenant)
	if !ok {
		found, _ = g.usages.LoadOrStore(tenant, &usage{})
	}
	u := found.(*usage)
	q := &quota{usage: u, limits: &g.limits}
	switch due, urgent := q.needsCount(most); {
	case urgent:
		u.counting.Lock()
	case !due || !u.counting.TryLock():
		return q, nil
	}
	defer u.counting.Unlock()
	if due, urgent := q.needsCount(most); !due && !urgent {
		return q, nil
	}
	return q, u.count(g.ledger.Read(ctx), tenant)
}

// needsCount is urgent, so that the caller waits for it, at first and before a refusal that may be mistaken: one that
// rests on an overdue count, or on what was written since the last and may have been closed or erased already.
func (q *quota) needsCount(most ledger.Usage) (due, urgent bool) {
	u := q.usage
	u.mu.Lock()
	defer u.mu.Unlock()
	due = time.Now().After(u.due)
	mistaken := q.check(u.total(), most) != nil && (due || q.check(u.total().Minus(u.written), most) == nil)
	return due, u.due.IsZero() || mistaken
}

func (u *usage) count(r ledger.Reader, tenant string) error {
	u.mu.Lock()
	began, included := time.Now(), u.written
	u.mu.Unlock()
	counted, err := r.Usage(tenant)
	if err != nil {
		return err
	}
	u.mu.Lock()
	defer u.mu.Unlock()
	u.counted, u.written = counted, u.written.Minus(included)
	// A tenant that holds much is counted less often, so that counting takes a small share of the time.
	u.due = began.Add(max(usageAge, min(50*time.Since(began), 10*usageAge)))
	return nil
}

// check refuses more if that would pass a limit.
func (q *quota) check(held, more ledger.Usage) error {
	switch total, limits := held.Plus(more), q.limits; {
	case more.Cases > 0 && total.Cases > int64(limits.MaxCases):
		return overQuota("too_many_cases", "%d of this tenant's calls are waiting for an analyst or a worker", limits.MaxCases).WithHint("review or withdraw some")
	case more.OpenTasks > 0 && total.OpenTasks > int64(limits.MaxTasks):
		return overQuota("too_many_tasks", "this tenant has %d tasks open", limits.MaxTasks).WithHint("close those that have ended")
	case more.RawBytes > 0 && total.RawBytes > limits.MaxStored:
		return overQuota("storage_full", "this tenant may store %d MiB of context", limits.MaxStored>>20).WithHint("close tasks, review cases or end capture")
	}
	return nil
}

// take adds to the usage, within the limits. The next count corrects what is taken and not used.
func (q *quota) take(more ledger.Usage) error {
	u := q.usage
	u.mu.Lock()
	defer u.mu.Unlock()
	if err := q.check(u.total(), more); err != nil {
		return err
	}
	u.writing, q.taken = u.writing.Plus(more), q.taken.Plus(more)
	return nil
}

func (q *quota) settle() {
	u := q.usage
	u.mu.Lock()
	defer u.mu.Unlock()
	u.writing, u.written = u.writing.Minus(q.taken), u.written.Plus(q.taken)
}

// usage is what storing the snapshot would add. An open proposal may yet escalate, so it takes a case's room.
func (a *admission) usage() ledger.Usage {
	more := ledger.Usage{RawBytes: int64(len(a.raw))}
	if a.screened.Open || a.record.Decision == verdicts.Escalate {
		more.Cases = 1
	}
	return more
}

func overQuota(code, format string, args ...any) *refusal.Error {
	refused := refusal.New(refusal.Overloaded, code, format, args...)
	refused.RetryAfter = usageAge
	return refused
}
