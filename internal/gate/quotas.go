package gate

import (
	"context"
	"sync"
	"sync/atomic"
	"time"

	"gavel/internal/refusal"
	"gavel/verdicts"
	"gavel/verdicts/ledger"
)

// usageAge is the least time between counts of a tenant's usage. What other processes add meanwhile goes unseen, so a
// quota can be overshot by that much. Exact quotas would need a lock that all of a tenant's writers share.
const usageAge = time.Second

// usage is a recent count of what a tenant holds, plus what this process has added since.
type usage struct {
	cases, tasks, bytes atomic.Int64

	counting sync.Mutex
	// due is when to count again, in Unix nanoseconds.
	due atomic.Int64
}

// usageOf counts again when that is due. Only one caller does, and the others go on with the last count.
func (g *Gate) usageOf(ctx context.Context, tenant string) (*usage, error) {
	found, ok := g.usages.Load(tenant)
	if !ok {
		found, _ = g.usages.LoadOrStore(tenant, &usage{})
	}
	u, began := found.(*usage), time.Now()
	if began.UnixNano() < u.due.Load() || !u.counting.TryLock() {
		return u, nil
	}
	defer u.counting.Unlock()
	counted, err := g.ledger.Read(ctx).Usage(tenant)
	if err != nil {
		return nil, err
	}
	u.cases.Store(counted.OpenCases)
	u.tasks.Store(counted.OpenTasks)
	u.bytes.Store(counted.RawBytes)
	// A tenant that holds much is counted less often, so that counting takes a small share of the time.
	u.due.Store(began.Add(max(usageAge, min(50*time.Since(began), 10*usageAge))).UnixNano())
	return u, nil
}

// check refuses what would pass a limit.
func (u *usage) check(more ledger.Usage, limits Limits) error {
	switch {
	case more.OpenCases > 0 && u.cases.Load() >= int64(limits.MaxCases):
		return overQuota("too_many_cases", "%d of this tenant's cases are waiting for an analyst", limits.MaxCases).WithHint("review or withdraw some")
	case more.OpenTasks > 0 && u.tasks.Load() >= int64(limits.MaxTasks):
		return overQuota("too_many_tasks", "this tenant has %d tasks open", limits.MaxTasks).WithHint("close those that have ended")
	case more.RawBytes > 0 && u.bytes.Load()+more.RawBytes > limits.MaxStored:
		return overQuota("storage_full", "this tenant may store %d MiB of context", limits.MaxStored>>20).WithHint("close tasks, review cases or end capture")
	}
	return nil
}

// take adds to the usage, unless check refuses. The next count corrects what is taken and not used.
func (u *usage) take(more ledger.Usage, limits Limits) error {
	if err := u.check(more, limits); err != nil {
		return err
	}
	u.cases.Add(more.OpenCases)
	u.tasks.Add(more.OpenTasks)
	u.bytes.Add(more.RawBytes)
	return nil
}

// takeQuota counts a snapshot that is about to be stored. An open proposal may yet escalate, so it needs room for a case.
func (g *Gate) takeQuota(a *admission) error {
	if a.screened.Open {
		if err := a.usage.check(ledger.Usage{OpenCases: 1}, g.limits); err != nil {
			return err
		}
	}
	more := ledger.Usage{RawBytes: int64(len(a.raw))}
	if !a.screened.Open && a.record.Decision == verdicts.Escalate {
		more.OpenCases = 1
	}
	return a.usage.take(more, g.limits)
}

func overQuota(code, format string, args ...any) *refusal.Error {
	refused := refusal.New(refusal.Overloaded, code, format, args...)
	refused.RetryAfter = usageAge
	return refused
}
