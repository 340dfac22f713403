// Package apptest starts the whole of Gavel, with its ledger, queue and workers, for tests.
package apptest

import (
	"context"
	"sync"
	"testing"

	"gavel/internal/app"
	"gavel/internal/testenv"
	"gavel/judge"
	"gavel/prompts"
	"gavel/verdicts/ledger"
	"gavel/workers"
)

// App is a running app, with its ledger for a test to look into.
type App struct {
	*app.App
	Ledger *ledger.Ledger
}

// New starts an app that runs until the test ends.
func New(t testing.TB, c app.Config) *App {
	t.Helper()
	a := Still(t, c)
	ctx, stop := context.WithCancel(context.Background())
	var running sync.WaitGroup
	running.Go(func() {
		if err := a.Run(ctx, 16); err != nil {
			t.Error(err)
		}
	})
	t.Cleanup(func() {
		stop()
		running.Wait()
	})
	return a
}

// Still makes an app without starting its workers or background loops.
// Where c is silent it has a SQLite ledger, an in-process queue,
// the default policy, and neither detector nor judge.
func Still(t testing.TB, c app.Config) *App {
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
	a, err := app.New(t.Context(), c)
	must(t, err)
	return &App{a, c.Ledger}
}

// Key creates a key with the given rights, and returns it with its secret.
func Key(t testing.TB, a *App, rights ledger.Key) (ledger.Key, string) {
	t.Helper()
	key, secret, err := a.Ledger.CreateKey(t.Context(), rights)
	must(t, err)
	return key, secret
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// PassingTest is a file of policy tests that any policy passes, so that it can be pushed.
const PassingTest = `tests:
  - name: any answer
    proposal: {call: {name: anything}, messages: [{role: user, content: Hello.}]}
    expect: [APPROVED, BLOCKED, ESCALATE]
`
