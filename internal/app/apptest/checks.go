package apptest

import (
	"errors"
	"testing"
	"time"

	"gavel/internal/refusal"
	"gavel/verdicts/ledger"
)

// Count counts the ledger's rows, given what follows FROM.
func (a *App) Count(t testing.TB, from string) int {
	t.Helper()
	n, err := ledger.Column[int](a.Ledger.Read(t.Context()).Row(`SELECT COUNT(*) FROM ` + from))
	must(t, err)
	return n
}

// Refused requires err to be the refusal with the given code.
func Refused(t testing.TB, err error, code string) {
	t.Helper()
	if refused, ok := errors.AsType[*refusal.Error](err); !ok || refused.Code != code {
		t.Errorf("got %v, want the refusal %s", err, code)
	}
}

// Eventually waits for something that happens in the background and gives no signal.
func Eventually(t testing.TB, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(30 * time.Second); !holds(); time.Sleep(20 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("after 30 s, still not so: %s", what)
		}
	}
}

// Together runs n attempts at once, and counts those that report success.
func Together(n int, attempt func(i int) bool) (successes int) {
	results := make(chan bool)
	for i := range n {
		go func() { results <- attempt(i) }()
	}
	for range n {
		if <-results {
			successes++
		}
	}
	return successes
}
