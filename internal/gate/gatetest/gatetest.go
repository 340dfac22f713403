// Package gatetest starts a whole gate, with its ledger, queue and workers, for tests.
package gatetest

import (
	"context"
	"sync"
	"testing"

	"gavel/internal/gate"
	"gavel/internal/testenv"
	"gavel/judge"
	"gavel/prompts"
	"gavel/verdicts/ledger"
	"gavel/workers"
)

// New starts a gate that runs until the test ends. Where c is silent it has a SQLite ledger, an in-process queue,
// the default policy, and neither detector nor judge.
func New(t testing.TB, c gate.Config) *gate.Gate {
	t.Helper()
	var err error
	if c.Ledger == nil {
		c.Ledger = testenv.SQLite(t)
	}
	if c.Queue == nil {
		c.Queue, err = workers.Open(c.Ledger, "")
		must(t, err)
		t.Cleanup(func() { c.Queue.Close() })
	}
	if c.Judge == nil {
		c.Judge = &judge.Cascade{}
	}
	if c.Served == nil {
		c.Served, err = prompts.Builtin("default")
		must(t, err)
	}
	g, err := gate.New(t.Context(), c)
	must(t, err)

	ctx, stop := context.WithCancel(context.Background())
	var running sync.WaitGroup
	running.Go(func() { g.Run(ctx) })
	running.Go(func() {
		if err := g.Work(ctx, 16); err != nil {
			t.Error(err)
		}
	})
	t.Cleanup(func() {
		stop()
		running.Wait()
	})
	return g
}

// Key creates a key with the given rights, and returns it with its secret.
func Key(t testing.TB, g *gate.Gate, rights ledger.Key) (ledger.Key, string) {
	t.Helper()
	key, secret, err := g.Ledger().CreateKey(t.Context(), rights)
	must(t, err)
	return key, secret
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
