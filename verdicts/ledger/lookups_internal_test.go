package ledger

import (
	"context"
	"errors"
	"testing"
	"testing/synctest"
	"time"
)

func TestLookUpGivesUpBehindAQueryThatHangs(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		stuck, began := &Ledger{lookups: make(chan *lookup), open: t.Context()}, time.Now()
		if _, err := stuck.LookUp(t.Context(), "a", "p"); !errors.Is(err, context.DeadlineExceeded) || time.Since(began) > postgresTimeout {
			t.Errorf("got %v after %v", err, time.Since(began))
		}
	})
}
