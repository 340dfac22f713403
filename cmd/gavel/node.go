package main

import (
	"context"
	"errors"
	"log/slog"
	"os"
	"runtime"
	"runtime/debug"

	"gavel/internal/app"
	"gavel/internal/spending"
	"gavel/internal/telemetry"
	"gavel/judge/llm"
	"gavel/prompts"
	"gavel/verdicts/ledger"
	"gavel/workers"
)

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
	if f.Memory > 0 && os.Getenv("GOMEMLIMIT") == "" { // Without a limit, the heap grows to twice what is in use.
		debug.SetMemoryLimit(int64(f.Memory) / 8 * 5)
	}
	limits := f.limits()
	limits.NoHistory = f.noHistory
	if limits.Deadline, err = llm.Deadline(os.Getenv); err != nil {
		return nil, err
	}
	costs, err := spending.FromEnv(os.Getenv)
	if err != nil {
		return nil, err
	}
	queue, err := workers.Open(l, redisURL)
	if err != nil {
		return nil, err
	}
	a, err := app.New(ctx, app.Config{Ledger: l, Queue: queue, Judge: cascade, Served: served, Spending: costs, Limits: limits})
	if err != nil {
		return nil, errors.Join(err, queue.Close())
	}
	return &node{App: a, ledger: l, HasJudge: cascade.Model != nil, queue: queue}, nil
}

// run runs the node with tracing, until ctx ends or a service fails.
func (n *node) run(ctx context.Context, concurrency int, services ...func(context.Context) error) error {
	// The live heap is so small that the collector would run every few hundred requests. Pages that are never
	// touched cost no memory, and put each collection off by as much.
	defer runtime.KeepAlive(make([]byte, 24<<20))
	defer telemetry.StartTraces(ctx, version())()
	return n.Run(ctx, concurrency, services...)
}

func (n *node) close() error {
	return errors.Join(n.queue.Close(), n.ledger.Scrub(context.Background()), n.ledger.Close())
}

func (n *node) warnWithoutJudge() {
	if !n.HasJudge {
		slog.Warn("there is no judge, so calls that the rules leave open will escalate; GAVEL_JUDGE_URL and GAVEL_JUDGE_MODEL add one")
	}
}
