package main

import (
	"context"
	"errors"
	"log/slog"
	"os"
	"runtime"
	"time"

	"golang.org/x/sync/errgroup"

	"gavel/internal/app"
	"gavel/internal/gate"
	"gavel/internal/telemetry"
	"gavel/judge/llm"
	"gavel/prompts"
	"gavel/verdicts/ledger"
	"gavel/workers"
)

// limitFlags are needed by servers and workers alike, since both commit verdicts.
type limitFlags struct {
	ApprovalTTL        time.Duration `help:"How long an approval by rule or by the judge can be redeemed." env:"GAVEL_APPROVAL_TTL" default:"10m"`
	AnalystApprovalTTL time.Duration `help:"How long an analyst's approval can be redeemed." env:"GAVEL_ANALYST_APPROVAL_TTL" default:"24h"`
	ReviewTTL          time.Duration `help:"How long an escalation waits for an analyst." env:"GAVEL_REVIEW_TTL" default:"24h"`
	TaskIdle           time.Duration `help:"How long an unused task lasts." env:"GAVEL_TASK_IDLE" default:"12h"`
	MaxWaiting         int           `help:"The proposals that each tenant may have waiting for a worker." env:"GAVEL_MAX_WAITING" default:"10000"`
	MaxBlocks          int           `help:"The blocked calls after which a task's open calls go to an analyst." env:"GAVEL_MAX_BLOCKS" default:"5"`
}

// Validate is called by kong.
func (f limitFlags) Validate() error {
	if min(f.ApprovalTTL, f.AnalystApprovalTTL, f.ReviewTTL, f.TaskIdle) <= 0 || min(f.MaxWaiting, f.MaxBlocks) <= 0 {
		return errors.New("--approval-ttl, --analyst-approval-ttl, --review-ttl, --task-idle, --max-waiting and --max-blocks must be above zero")
	}
	return nil
}

// node is one process's part of Gavel: its services on a ledger and a queue.
type node struct {
	*app.App
	ledger   *ledger.Ledger
	HasJudge bool
	queue    *workers.Queue
}

// newNode takes over the ledger: closing the node, or failing to make it, closes the ledger too.
func newNode(ctx context.Context, l *ledger.Ledger, redisURL string, served *prompts.Policy, f limitFlags) (_ *node, err error) {
	defer func() {
		if err != nil {
			l.Close()
		}
	}()
	cascade, err := newCascade()
	if err != nil {
		return nil, err
	}
	cascade.Qualifications = l
	limits := gate.Limits{
		ApprovalTTL: f.ApprovalTTL, AnalystApprovalTTL: f.AnalystApprovalTTL, ReviewTTL: f.ReviewTTL,
		TaskIdle: f.TaskIdle, MaxWaiting: f.MaxWaiting, MaxBlocks: f.MaxBlocks,
	}
	if limits.Deadline, err = llm.Deadline(os.Getenv); err != nil {
		return nil, err
	}
	queue, err := workers.Open(l, redisURL)
	if err != nil {
		return nil, err
	}
	a, err := app.New(ctx, app.Config{Ledger: l, Queue: queue, Judge: cascade, Served: served, Limits: limits})
	if err != nil {
		return nil, errors.Join(err, queue.Close())
	}
	return &node{App: a, ledger: l, HasJudge: cascade.Model != nil, queue: queue}, nil
}

// run runs the gate, its workers and the services until ctx ends or one of them fails. The workers stop first, so
// that callers still waiting hear the verdicts that were in flight.
func (n *node) run(ctx context.Context, concurrency int, services ...func(context.Context) error) error {
	// The live heap is so small that the collector would run every few hundred requests. Pages that are never
	// touched cost no memory, and put each collection off by as much.
	defer runtime.KeepAlive(make([]byte, 24<<20))

	defer telemetry.StartTraces(ctx, version())()

	group, ctx := errgroup.WithContext(ctx)
	serving, stopServing := context.WithCancel(context.WithoutCancel(ctx))
	group.Go(func() error {
		defer stopServing()
		if concurrency == 0 {
			<-ctx.Done()
			return nil
		}
		return n.Gate.Work(ctx, concurrency)
	})
	group.Go(func() error {
		n.Gate.Run(serving)
		return nil
	})
	for _, service := range services {
		group.Go(func() error { return service(serving) })
	}
	return group.Wait()
}

func (n *node) close() error {
	return errors.Join(n.queue.Close(), n.ledger.Scrub(context.Background()), n.ledger.Close())
}

func (n *node) warnWithoutJudge() {
	if !n.HasJudge {
		slog.Warn("there is no judge, so calls that the rules leave open will escalate; GAVEL_JUDGE_URL and GAVEL_JUDGE_MODEL add one")
	}
}
