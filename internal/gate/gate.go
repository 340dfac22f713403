// Package gate does what pipelines ask for: submit a proposal, await its verdict, redeem it, and keep tasks.
// Each of those methods takes the caller's key and enforces its role, tenant, scopes and policies.
package gate

import (
	"cmp"
	"context"
	"sync"
	"time"

	"gavel/internal/periodic"
	"gavel/internal/policystore"
	"gavel/internal/spending"
	"gavel/judge/prefilter"
	"gavel/prompts"
	"gavel/verdicts"
	"gavel/verdicts/ledger"
	"gavel/workers"
)

// Judge is the cascade, as the gate uses it.
type Judge interface {
	Decide(context.Context, prefilter.Input) verdicts.Ruling
	Continue(context.Context, prefilter.Input, prefilter.Result) verdicts.Ruling
	DeriveTools(ctx context.Context, policy *prompts.Policy, request string) ([]string, error)
}

// Limits bound how long the gate holds things. A zero field takes its default.
type Limits struct {
	// Deadline is how long a proposal may stay open before it escalates. Too short, and a brief outage of the judge
	// floods the analysts; too long, and agents stall.
	Deadline time.Duration
	// ApprovalTTL is how long an approval can be redeemed, and ReviewTTL how long an escalation waits for an analyst.
	ApprovalTTL, ReviewTTL time.Duration
	// AnalystApprovalTTL is how long an analyst's approval can be redeemed. Too short, and a pipeline that polls or
	// restarts misses it; too long, and a call runs on a stale decision.
	AnalystApprovalTTL time.Duration
	// TaskIdle is how long an unused task lasts, once it has no case or analyst's approval outstanding.
	// Too short, and a paused agent comes back tainted; too long, and abandoned context lingers.
	TaskIdle time.Duration
	// MaxWaiting bounds each tenant's proposals that wait for a worker.
	MaxWaiting int
	// MaxBlocks is the number of blocked or denied calls after which a task's open calls go to an analyst.
	MaxBlocks int
	// NoHistory says that the ledger is a throwaway one, which cannot tell what a window holds.
	NoHistory bool
	// MaxCases, MaxTasks and MaxStored bound each tenant's open cases, open tasks and bytes of raw text.
	MaxCases, MaxTasks int
	MaxStored          int64
	// Memory is the size in bytes within which the process should stay. Too low, and long tasks are indexed again and
	// again; higher than the host allows, and a flood kills it.
	Memory int64
}

func (l Limits) withDefaults() Limits {
	return Limits{
		Deadline:           cmp.Or(l.Deadline, 2*time.Minute),
		ApprovalTTL:        cmp.Or(l.ApprovalTTL, 10*time.Minute),
		AnalystApprovalTTL: cmp.Or(l.AnalystApprovalTTL, 24*time.Hour),
		ReviewTTL:          cmp.Or(l.ReviewTTL, 24*time.Hour),
		TaskIdle:           cmp.Or(l.TaskIdle, 12*time.Hour),
		MaxWaiting:         cmp.Or(l.MaxWaiting, 10_000),
		NoHistory:          l.NoHistory,
		MaxBlocks:          cmp.Or(l.MaxBlocks, 5),
		MaxCases:           cmp.Or(l.MaxCases, 100_000),
		MaxTasks:           cmp.Or(l.MaxTasks, 100_000),
		MaxStored:          cmp.Or(l.MaxStored, 16<<30),
		Memory:             cmp.Or(l.Memory, 2<<30),
	}
}

// Config is what a gate is made of.
type Config struct {
	Ledger   *ledger.Ledger
	Queue    *workers.Queue
	Judge    Judge
	Policies *policystore.Store
	Meter    *spending.Meter
	Limits
}

// Gate admits proposals and answers for them. It is safe for concurrent use.
type Gate struct {
	ledger   *ledger.Ledger
	queue    *workers.Queue
	judge    Judge
	policies *policystore.Store
	limits   Limits
	meter    *spending.Meter

	waiters *waiters
	memory  Memory
	usages  sync.Map // tenant to *usage
	windows sync.Map // tenant, policy and version to windowNames
	shadows *backlog
}

// New makes a gate.
func New(c Config) *Gate {
	return &Gate{
		ledger: c.Ledger, queue: c.Queue, judge: c.Judge, policies: c.Policies, limits: c.withDefaults(), meter: c.Meter,
		waiters: newWaiters(), shadows: newBacklog(), memory: newMemory(c.withDefaults().Memory),
	}
}

// Run does the gate's background work until ctx ends. Every process that has a gate runs it.
func (g *Gate) Run(ctx context.Context) {
	var loops sync.WaitGroup
	loops.Go(func() { g.queue.Recover(ctx) })
	loops.Go(func() { periodic.Run(ctx, time.Second, "close what is overdue", g.sweep) })
	loops.Go(func() { periodic.Run(ctx, 5*time.Second, "empty the write-ahead log", g.ledger.Scrub) })
	loops.Go(func() { periodic.Run(ctx, time.Minute, "forget what has left its window", g.ledger.ForgetWindows) })
	if g.policies.Served() != "" {
		loops.Go(func() { g.queue.Advertise(ctx) })
		loops.Go(func() { g.queue.Listen(ctx, g.waiters.wake) })
		loops.Go(func() { periodic.Run(ctx, time.Second, "follow the ledger", g.follower()) })
		for range shadowSessions {
			loops.Go(func() { g.shadows.run(ctx) })
		}
	}
	loops.Wait()
}

// Memory returns the budgets that the server shares with the gate.
func (g *Gate) Memory() Memory { return g.memory }

// Ready reports whether the gate can store a verdict. Redis is left out, since workers carry on without it.
func (g *Gate) Ready(ctx context.Context) error { return g.ledger.Ready(ctx) }
