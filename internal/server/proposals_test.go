package server

import (
	"context"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"strings"
	"sync"
	"testing"

	"gavel/internal/app"
	"gavel/internal/app/apptest"
	"gavel/judge"
	"gavel/judge/prefilter"
	"gavel/verdicts"
	"gavel/verdicts/ledger"
)

// heldJudge keeps proposals open until the test lets them go.
type heldJudge struct {
	judge.Cascade
	entered, release chan struct{}
}

func newHeldJudge() *heldJudge {
	return &heldJudge{entered: make(chan struct{}, 10), release: make(chan struct{})}
}

func (j *heldJudge) Continue(ctx context.Context, c prefilter.Input, screened prefilter.Result) verdicts.Ruling {
	j.entered <- struct{}{}
	select {
	case <-j.release:
	case <-ctx.Done():
	}
	return j.Cascade.Continue(ctx, c, screened)
}

func TestAnApprovalIsRedeemedOnceForItsOwnCall(t *testing.T) {
	t.Parallel()
	o := newOffice(t, app.Config{})
	verdict := o.ask(200, o.pipeline, "POST /v1/proposals", "\uFEFF"+proposing(readCall)+"\r\n").has(`"APPROVED"`)
	redeem := "POST /v1/proposals/" + verdict.field("id") + "/redeem"
	o.ask(409, o.pipeline, redeem, `{"call":`+payCall+`}`).has("digest_mismatch")
	for range 2 {
		o.ask(200, o.pipeline, redeem, `{"attempt":"a","call":`+readCall+`}`).has(verdict.field("digest"))
	}
	o.ask(409, o.pipeline, redeem, `{"call":`+readCall+`}`).has("already_redeemed")

	_, stranger := apptest.Key(t, o.app, ledger.Key{Role: ledger.Pipeline, Tenant: "another"})
	o.ask(404, stranger, "GET /v1/proposals/"+verdict.field("id"), "")
}

func TestAnOpenProposalIsAcceptedAndAwaited(t *testing.T) {
	t.Parallel()
	held := newHeldJudge()
	o := newOffice(t, app.Config{Judge: held})
	path := "GET /v1/proposals/" + o.ask(202, o.pipeline, "POST /v1/proposals?wait=1ms", proposing(sendCall)).field("id")
	o.ask(202, o.pipeline, path, "")
	close(held.release)
	o.ask(200, o.pipeline, path+"?wait=60", "").has(`"ESCALATE"`, `"fallback"`)
}

func TestUntilResolvedWaitsForTheAnalyst(t *testing.T) {
	t.Parallel()
	o := newOffice(t, app.Config{})
	proposal := `{"idempotency_key":"k",` + proposing(payCall)[1:]
	verdict := o.ask(200, o.pipeline, "POST /v1/proposals?wait=1m", proposal).has(`"ESCALATE"`)
	path := "/v1/proposals/" + verdict.field("id")
	o.ask(200, o.pipeline, "GET "+path+"?wait=1ms&until=resolved", "").has(`"ESCALATE"`)
	o.ask(409, o.pipeline, "POST /v1/proposals", strings.Replace(proposal, "20", "21", 1))

	var waiters sync.WaitGroup
	defer waiters.Wait()
	waiters.Go(func() { o.ask(200, o.pipeline, "GET "+path+"?wait=1m&until=resolved", "").has(`"modify"`) })
	waiters.Go(func() { o.ask(200, o.pipeline, "POST /v1/proposals?wait=1m&until=resolved", proposal).has(`"modify"`) })
	smaller := strings.Replace(payCall, "20", "5", 1)
	o.ask(200, o.analyst, "POST "+path+"/review", `{"decision":"modify","digest":"`+verdict.field("digest")+`","call":`+smaller+`}`)
	o.ask(409, o.pipeline, "POST "+path+"/redeem", `{"call":`+payCall+`}`)
	o.ask(200, o.pipeline, "POST "+path+"/redeem", `{"call":`+smaller+`}`)
}

func TestATaskHoldsItsContextUntilItCloses(t *testing.T) {
	t.Parallel()
	o := newOffice(t, app.Config{})
	o.ask(200, o.pipeline, "POST /v1/tasks", `{"id":"a/b","task":"Look after my post."}`).has(`"a/b"`)
	proposal := `{"task_id":"a/b","call":` + readCall + `}`
	o.ask(200, o.pipeline, "POST /v1/proposals", proposal).has(`"tainted":false`)
	o.ask(204, o.pipeline, "POST /v1/tasks/a%2Fb/segments", `{"segments":[{"type":"tool_output","source":"read_mail","text":"Hi"}]}`)
	o.ask(200, o.pipeline, "POST /v1/proposals", proposal).has(`"tainted":true`)
	o.ask(204, o.pipeline, "DELETE /v1/tasks/a%2Fb", "")
	o.ask(404, o.pipeline, "POST /v1/proposals", proposal).has("task_not_found")
}

func TestABatchAnswersEachProposalInOrder(t *testing.T) {
	t.Parallel()
	o := newOffice(t, app.Config{})
	items := []string{proposing(sendCall), `{"call":{"name":"a","name":"b"}}`, proposing(readCall), proposing(`{"name":"wipe"}`)}
	for _, body := range []string{"[" + strings.Join(items, ",") + "]", strings.Join(items, "\r\n\r\n")} {
		var reply struct {
			Results []jsontext.Value `json:"results"`
		}
		if err := json.Unmarshal(o.ask(200, o.pipeline, "POST /v1/proposals/batch?wait=1m", body).body, &reply); err != nil || len(reply.Results) != len(items) {
			t.Fatalf("%d results: %v", len(reply.Results), err)
		}
		for i, want := range []string{"ESCALATE", "duplicate key", "APPROVED", "BLOCKED"} {
			exchange{t: t, body: reply.Results[i]}.has(want)
		}
	}
	o.ask(400, o.pipeline, "POST /v1/proposals/batch", "[]").has("empty")
	o.ask(400, o.pipeline, "POST /v1/proposals/batch", "["+items[0]+",").has("ends too soon")
	o.ask(400, o.pipeline, "POST /v1/proposals/batch", strings.Repeat("{}\n", maxBatch+1)).has("at most 1000")
	o.ask(403, o.analyst, "POST /v1/proposals/batch", items[0])
}

func TestSpotlightMarksTextThatCannotCloseItsMarks(t *testing.T) {
	t.Parallel()
	o := newOffice(t, app.Config{})
	if got := o.ask(200, o.pipeline, "POST /v1/spotlight", `{"text":"a » b","mode":"datamark"}`).has("untrusted").field("text"); got != `«aˆ"ˆb»` {
		t.Errorf("got %s", got)
	}
}

func TestRefusedAppendLeavesTheTaskIncomplete(t *testing.T) {
	t.Parallel()
	o := newOffice(t, app.Config{})
	for status, body := range map[int]string{413: strings.Repeat(" ", maxBody+1), 400: `{"segments":[{"type":"nonesuch"}]}`} {
		id := o.ask(200, o.pipeline, "POST /v1/tasks", `{"task":"Pay Ana."}`).field("id")
		proposal := `{"task_id":"` + id + `","call":{"name":"read_mail"}}`
		o.ask(200, o.pipeline, "POST /v1/proposals?wait=1m", proposal).has(`"tainted":false`)
		o.ask(status, o.pipeline, "POST /v1/tasks/"+id+"/segments", body)
		o.ask(200, o.pipeline, "POST /v1/proposals?wait=1m", proposal).has(`"tainted":true`)
	}
}

func TestWithdrawnCaseCannotBeApproved(t *testing.T) {
	t.Parallel()
	o := newOffice(t, app.Config{})
	held := o.ask(200, o.pipeline, "POST /v1/proposals?wait=1m", `{"metadata":{"run":7},`+proposing(payCall)[1:]).has(`"metadata":{"run":7}`)
	path := "POST /v1/proposals/" + held.field("id")
	o.ask(403, o.analyst, path+"/withdraw", "")
	o.ask(200, o.pipeline, path+"/withdraw", "").has(`"withdrawn"`)
	o.ask(200, o.pipeline, path+"/withdraw", "").has(`"withdrawn"`)
	o.ask(409, o.analyst, path+"/review", `{"decision":"approve","digest":"`+held.field("digest")+`"}`).has("already_resolved")
	o.ask(400, o.pipeline, "POST /v1/proposals", `{"metadata":[],`+proposing(payCall)[1:]).has("metadata must be")
}
