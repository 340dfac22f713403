package main

import (
	"cmp"
	"context"
	"errors"
	"time"

	"gavel/prompts"
	"gavel/proposals"
	"gavel/verdicts"
	"gavel/verdicts/ledger"
)

const localWorkers = 64

// local is the whole of Gavel in this process, on a ledger in memory.
type local struct {
	*node
	// Key is a pipeline's key for any policy, whose actors hold the scopes that they name.
	Key ledger.Key

	stop    context.CancelFunc
	stopped chan error
}

// startLocal starts a gate, its queue and its workers, serving the policy in a folder or the built-in one named.
// Unless emptyWindows is set, it approves nothing under a limit with a window, whose earlier calls it cannot know.
func startLocal(ctx context.Context, policy string, emptyWindows bool) (*local, error) {
	served, err := prompts.Load(cmp.Or(policy, "default"))
	if err != nil {
		return nil, err
	}
	l, err := ledger.OpenInMemory(ctx)
	if err != nil {
		return nil, err
	}
	n, err := newNode(ctx, l, "", served, limitFlags{noHistory: !emptyWindows})
	if err != nil {
		return nil, err
	}
	running, stop := context.WithCancel(ctx)
	stopped := make(chan error, 1)
	go func() { stopped <- n.run(running, localWorkers) }()
	key := ledger.Key{ID: "local", Role: ledger.Pipeline, Tenant: ledger.DefaultTenant, Scopes: []string{"*"}, Policies: []string{"*@*"}}
	return &local{node: n, Key: key, stop: stop, stopped: stopped}, nil
}

// judge takes a proposal through the gate and waits for its verdict.
func (l *local) judge(ctx context.Context, p *proposals.Proposal) (*verdicts.Verdict, error) {
	answer, err := l.Gate.Submit(ctx, l.Key, p)
	for err == nil && answer.Verdict == nil {
		answer, err = l.Gate.Follow(ctx, l.Key, answer, time.Minute, false)
		err = errors.Join(err, ctx.Err())
	}
	return answer.Verdict, err
}

// judgeAndForget is judge for escalations that nobody will review, whose contexts would otherwise pile up in memory.
func (l *local) judgeAndForget(ctx context.Context, p *proposals.Proposal) (*verdicts.Verdict, error) {
	v, err := l.judge(ctx, p)
	if err != nil || v.Decision != verdicts.Escalate {
		return v, err
	}
	return v, l.ledger.Write(ctx, func(tx *ledger.Tx) error { return tx.EraseRaw(v.ID) })
}

// Close stops everything.
func (l *local) Close() error {
	l.stop()
	return errors.Join(<-l.stopped, l.close())
}
