package server

import (
	"context"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"
	"time"

	"gavel/internal/app"
	"gavel/internal/testenv"
)

func TestAKeysWaitingCallersAreBounded(t *testing.T) {
	t.Parallel()
	o := newOffice(t, app.Config{})
	o.MaxCallers = 1
	const target = "/v1/proposals?wait=1m&until=resolved"
	ctx, hangUp := context.WithCancel(t.Context())
	defer hangUp()
	request := httptest.NewRequestWithContext(ctx, http.MethodPost, target, strings.NewReader(proposing(payCall)))
	request.Header.Set("Authorization", "Bearer "+o.pipeline)
	var caller sync.WaitGroup
	caller.Go(func() { o.ServeHTTP(httptest.NewRecorder(), request) })
	for o.waiters.Load() == 0 {
		time.Sleep(time.Millisecond)
	}
	o.ask(429, o.pipeline, "POST "+target, proposing(readCall)).has("too_many_callers")
	o.ask(200, o.pipeline, "POST /v1/proposals", proposing(readCall))
	hangUp()
	caller.Wait()
	o.ask(200, o.pipeline, "POST "+target, proposing(readCall))
}

func TestAFrozenLedgerIsNotReady(t *testing.T) {
	t.Parallel()
	link, err := testenv.NewLink(testenv.Postgres(t), 0)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(link.Close)
	o := newOffice(t, app.Config{Ledger: testenv.Open(t, "", link.URL)})
	thaw := link.Freeze()
	defer thaw()
	o.ask(503, "", "GET /readyz", "")
	thaw()
	o.ask(200, o.pipeline, "POST /v1/proposals", proposing(readCall))
}
