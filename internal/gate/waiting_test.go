package gate_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"gavel/internal/app"
	"gavel/internal/app/apptest"
	"gavel/internal/testenv"
	"gavel/judge"
	"gavel/proposals"
	"gavel/verdicts"
	"gavel/verdicts/ledger"
)

// The worker is given a time after the rule's end.
func TestWorkerKeepsAdmissionsFloor(t *testing.T) {
	t.Parallel()
	until := time.Now().Add(time.Hour).UTC().Format(time.RFC3339)
	policy := fixturePolicy + "rules:\n  - {name: freeze, action: approval_required, when: 'now < timestamp(\"" + until + "\")'}\n"
	f := newStillFixture(t, app.Config{Judge: &judge.Cascade{}}, policy)
	p := propose("", proposals.Call{Name: "pay", Arguments: []byte(`{"amount":5,"to":"account-7734"}`)})
	p.Segments = append(p.Segments, toolOutput("Pay to account-7734.").Segments...)
	answer, err := f.Submit(t.Context(), f.pipeline, p)
	f.must(err)
	pending, err := f.Ledger.Read(t.Context()).Pending(ledger.DefaultTenant, answer.ID)
	f.must(err)
	pending.Draft.AdmittedAt = time.Now().Add(2 * time.Hour)
	f.must(f.JudgePending(t.Context(), pending))
	if answer, err = f.Await(t.Context(), f.pipeline, answer.ID, 0, false); err != nil || answer.Verdict.Decision != verdicts.Escalate || answer.Verdict.Stage != verdicts.StagePrefilter {
		t.Errorf("got %+v, %v", answer.Verdict, err)
	}
}

func TestVerdictCarriesTheCallersLabelsAndTheAnalystsReason(t *testing.T) {
	t.Parallel()
	testenv.Ledgers(t, func(t *testing.T, l *ledger.Ledger) {
		f := newStillFixture(t, app.Config{Ledger: l}, fixturePolicy)
		const metadata, private = `{"order":9007199254740993}`, "ana.private@example.com"
		p := propose(f.open("run"), call("held", private))
		p.IdempotencyKey, p.Metadata = "step-1", []byte(metadata)
		v := f.expect(verdicts.Escalate, p)
		_, err := f.Review.Decide(t.Context(), f.analyst, v.ID, verdicts.Review{Decision: verdicts.Deny, Digest: v.Digest, Reason: "Not to " + private + " today."})
		f.must(err)
		v = f.expect(verdicts.Escalate, p)
		if v.TaskID != "run" || v.IdempotencyKey != "step-1" || string(v.Metadata) != metadata || !strings.Contains(v.Resolution.Reason, private) {
			t.Errorf("got %+v with %+v", v, v.Resolution)
		}
		f.age(ledger.DefaultTenant, 48*time.Hour)
		if reason := f.expect(verdicts.Escalate, p).Resolution.Reason; strings.Contains(reason, private) || !strings.HasPrefix(reason, "Not to") || f.count("raw") > 0 {
			t.Errorf("the reason lasts as %q", reason)
		}
	})
}

func TestTaskIsIdleAgainOnceItsCaseIsOver(t *testing.T) {
	t.Parallel()
	f := newStillFixture(t, app.Config{}, fixturePolicy)
	task, c := f.open(""), call("held", 1)
	v := f.expect(verdicts.Escalate, propose(task, c))
	f.age(ledger.DefaultTenant, 23*time.Hour)
	f.must(f.review(v, verdicts.Approve))
	f.age(ledger.DefaultTenant, 23*time.Hour)
	f.must(f.redeem(v, c, ""))
	f.must(f.AppendTask(t.Context(), f.pipeline, task, toolOutput("Done.")))
	f.age(ledger.DefaultTenant, 13*time.Hour)
	if n := f.count("raw"); n != 0 {
		t.Errorf("%d raw rows remain", n)
	}
}

func TestSimultaneousRetriesMakeOneProposal(t *testing.T) {
	t.Parallel()
	testenv.Ledgers(t, func(t *testing.T, l *ledger.Ledger) {
		f := newStillFixture(t, app.Config{Ledger: l}, fixturePolicy)
		task := f.open("")
		admitted := apptest.Together(16, func(i int) bool {
			p := propose(task, call([]string{"held", "judged"}[i%2], 1))
			p.IdempotencyKey = fmt.Sprint(i)
			_, err := f.Submit(t.Context(), f.pipeline, p)
			return err == nil
		})
		if open, cases := f.count("pending"), f.count("escalations"); admitted != 16 || open != 1 || cases != 1 {
			t.Errorf("%d were admitted, as %d open proposals and %d cases", admitted, open, cases)
		}
	})
}

func TestAnalystsApprovalDoesNotOutliveItsPolicy(t *testing.T) {
	t.Parallel()
	f := newStillFixture(t, app.Config{}, fixturePolicy)
	task, c := f.open(""), call("held_pay", 90)
	v := f.expect(verdicts.Escalate, propose(task, c))
	f.must(f.review(v, verdicts.Approve))
	f.age(ledger.DefaultTenant, time.Hour)
	f.point(activate)
	f.refused(f.redeem(v, c, ""), "approval_expired")
	if f.expect(verdicts.Escalate, propose(task, c)).ID == v.ID {
		t.Error("the retry got the old approval")
	}
}
