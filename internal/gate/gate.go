// Package gate is the one path that every caller takes: admit a proposal, await its verdict, review it, redeem it.
// Each method takes the caller's key and enforces its role, tenant, scopes and policies.
package gate

import (
	"cmp"
	"context"
	"fmt"
	"sync"
	"time"

	lru "github.com/hashicorp/golang-lru/v2"

	"gavel/internal/periodic"
	"gavel/judge/prefilter"
	"gavel/prompts"
	"gavel/proposals"
	"gavel/verdicts"
	"gavel/verdicts/ledger"
	"gavel/workers"
)

// Judge is the cascade, as the gate uses it.
type Judge interface {
	Decide(context.Context, prefilter.Input) verdicts.Ruling
	Warm(context.Context, []proposals.Segment)
	DeriveTools(ctx context.Context, policy *prompts.Policy, request string) ([]string, error)
	Alarms(ctx context.Context, text string) (alarms []string, screened bool, err error)
}

// Limits bound the life of what the gate holds. A zero field takes its default.
type Limits struct {
	// Deadline is how long a proposal may stay open before it escalates. Too short, and a brief outage of the judge
	// floods the analysts; too long, and agents stall.
	Deadline time.Duration
	// ApprovalTTL is how long an approval can be redeemed, and ReviewTTL how long an escalation waits for an analyst.
	ApprovalTTL, ReviewTTL time.Duration
	// TaskIdle is how long an unused task lasts. Too short, and a paused agent comes back tainted; too long, and
	// abandoned context lingers.
	TaskIdle time.Duration
	// MaxWaiting bounds each tenant's proposals that wait for a worker.
	MaxWaiting int
	// MaxBlocks is the number of blocked or denied calls after which a task's open calls go to an analyst.
	MaxBlocks int
}

func (l Limits) withDefaults() Limits {
	return Limits{
		Deadline:    cmp.Or(l.Deadline, 2*time.Minute),
		ApprovalTTL: cmp.Or(l.ApprovalTTL, 10*time.Minute),
		ReviewTTL:   cmp.Or(l.ReviewTTL, 24*time.Hour),
		TaskIdle:    cmp.Or(l.TaskIdle, 12*time.Hour),
		MaxWaiting:  cmp.Or(l.MaxWaiting, 10_000),
		MaxBlocks:   cmp.Or(l.MaxBlocks, 5),
	}
}

// Config is what a gate is made of.
type Config struct {
	Ledger *ledger.Ledger
	Queue  *workers.Queue
	Judge  Judge
	// Served is the policy of keys that name none. It is nil in a process that only works.
	Served *prompts.Policy
	Limits
}

// Gate admits proposals and answers for them. It is safe for concurrent use.
type Gate struct {
	ledger *ledger.Ledger
	queue  *workers.Queue
	judge  Judge
	served string
	limits Limits

	keys               sync.Map // hash of a secret to *fresh[ledger.Key]
	settings           fresh[*settings]
	compiled           *lru.Cache[versionKey, *prompts.Policy]
	waiters            *waiters
	histories          histories
	shadows            *backlog
	admitting, judging budget
	warming            *backlog
}

// New makes a gate, and stores the served and built-in policies in the ledger, where workers read them.
func New(ctx context.Context, c Config) (*Gate, error) {
	compiled, err := lru.New[versionKey, *prompts.Policy](256)
	if err != nil {
		return nil, err
	}
	g := &Gate{
		ledger: c.Ledger, queue: c.Queue, judge: c.Judge, limits: c.withDefaults(), compiled: compiled,
		waiters: newWaiters(), shadows: newBacklog(), warming: newBacklog(), admitting: newBudget(), judging: newBudget(),
	}
	if c.Served != nil {
		g.served = c.Served.Name
		if err := g.offer(ctx, c.Served); err != nil {
			return nil, fmt.Errorf("store the policy: %w", err)
		}
	}
	return g, nil
}

// Run does the gate's background work until ctx ends. Every process that has a gate runs it.
func (g *Gate) Run(ctx context.Context) {
	var loops sync.WaitGroup
	loops.Go(func() { g.queue.Recover(ctx) })
	loops.Go(func() { periodic.Run(ctx, time.Second, "close what is overdue", g.sweep) })
	loops.Go(func() { periodic.Run(ctx, 5*time.Second, "empty the write-ahead log", g.ledger.Scrub) })
	if g.served != "" {
		loops.Go(func() { g.queue.Advertise(ctx) })
		loops.Go(func() { g.queue.Listen(ctx, g.waiters.wake) })
		loops.Go(func() { periodic.Run(ctx, time.Second, "follow the ledger", g.follower()) })
		loops.Go(func() { g.warming.run(ctx) })
		for range shadowSessions {
			loops.Go(func() { g.shadows.run(ctx) })
		}
	}
	loops.Wait()
}

// Ready reports whether the gate can store a verdict. Redis is left out, since workers carry on without it.
func (g *Gate) Ready(ctx context.Context) error { return g.ledger.Ready(ctx) }

// Ledger returns the gate's ledger.
func (g *Gate) Ledger() *ledger.Ledger { return g.ledger }

// Judge returns the gate's cascade.
func (g *Gate) Judge() Judge { return g.judge }

// Served returns the name of the served policy.
func (g *Gate) Served() string { return g.served }
