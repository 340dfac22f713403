package gate

import (
	"context"
	"log/slog"
	"runtime/debug"
	"sync/atomic"
	"time"

	"golang.org/x/sync/semaphore"

	"gavel/proposals"
	"gavel/verdicts"
	"gavel/verdicts/ledger"
)

const (
	// shadowSessions is the most of the judge's concurrency that shadow versions can take from live traffic.
	shadowSessions = 2
	backlogJobs    = 8192
	backlogBytes   = 64 << 20
	// backlogPause follows each job while new ones keep coming, which leaves the processors to live traffic.
	backlogPause = 10 * time.Millisecond
)

// backlog is work that no caller waits for. It lives in memory alone and sheds what it cannot hold.
type backlog struct {
	jobs    chan func(context.Context)
	room    *semaphore.Weighted
	dropped atomic.Int64
	// offered is when the last job came, in Unix nanoseconds.
	offered atomic.Int64
}

func newBacklog() *backlog {
	return &backlog{jobs: make(chan func(context.Context), backlogJobs), room: semaphore.NewWeighted(backlogBytes)}
}

// offer adds a job that keeps the segments in memory, unless the backlog is full.
func (b *backlog) offer(segments []proposals.Segment, job func(context.Context)) {
	b.offered.Store(time.Now().UnixNano())
	size := int64(backlogBytes/backlogJobs + contextBytes(segments)) // The least charge keeps the channel from filling.
	if !b.room.TryAcquire(size) {
		b.dropped.Add(1)
		return
	}
	b.jobs <- func(ctx context.Context) {
		defer b.room.Release(size)
		defer func() {
			if recover() != nil {
				slog.Error("background judging panicked", "stack", string(debug.Stack()))
			}
		}()
		job(ctx)
	}
}

func (b *backlog) run(ctx context.Context) {
	for {
		select {
		case job := <-b.jobs:
			job(ctx)
			if time.Since(time.Unix(0, b.offered.Load())) < backlogPause {
				time.Sleep(backlogPause)
			}
		case <-ctx.Done():
			return
		}
	}
}

// shadow has an admitted proposal judged again by its policy's shadow version, if it has one.
func (g *Gate) shadow(a *admission) {
	if a.shadow == "" || a.shadow == a.policy.Version {
		return
	}
	tenant, id, snapshot := a.key.Tenant, a.record.ID, &a.snapshot
	version := verdicts.PolicyRef{Name: a.policy.Name, Version: a.shadow}
	g.shadows.offer(snapshot.Proposal.Segments, func(ctx context.Context) {
		policy, err := g.policies.Policy(ctx, tenant, version.Name, version.Version)
		if err == nil {
			judging, cancel := context.WithTimeout(ctx, g.limits.Deadline)
			defer cancel()
			ruling := g.judge.Decide(g.meter.For(judging, tenant), Restore(snapshot, policy, time.Now()))
			if ctx.Err() != nil {
				return
			}
			err = g.ledger.Write(ctx, func(tx *ledger.Tx) error { return tx.AddShadow(tenant, id, version, ruling) })
		}
		if err != nil && ctx.Err() == nil {
			slog.Warn("a shadow ruling was not recorded", "id", id, "error", err)
		}
	})
}

// ShadowsDropped counts the proposals that this process left out of a shadow run to spare live traffic.
func (g *Gate) ShadowsDropped() int64 { return g.shadows.dropped.Load() }
