package gate_test

import (
	"context"
	"fmt"
	"strings"
	"sync"
	"testing"
	"time"

	"gavel/internal/app"
	"gavel/internal/gate"
	"gavel/judge"
	"gavel/judge/llm"
	"gavel/proposals"
	"gavel/verdicts"
	"gavel/verdicts/ledger"
)

func (f *fixture) appendText(task, text string) error {
	return f.AppendTask(f.t.Context(), f.pipeline, task, proposals.Context{Segments: []proposals.Segment{{Type: proposals.ToolOutput, Text: text}}})
}

func (f *fixture) rowsHolding(text string) int {
	return f.count("raw WHERE body LIKE '%" + text + "%'")
}

func TestATasksTextIsStoredOnceAndErasedWithTheLastCase(t *testing.T) {
	inEachEngine(t, gate.Limits{}, func(f *fixture) {
		ctx, task := f.t.Context(), f.open("long")
		_, err := f.Rollout.SetCapture(ctx, f.key(ledger.Key{Role: ledger.Owner}), time.Hour, time.Hour)
		f.must(err)
		var cases []*verdicts.Verdict
		for i := range 3 {
			f.must(f.appendText(task, fmt.Sprint("page-", i)))
			cases = append(cases, f.expect(verdicts.Escalate, propose(task, call("held", i))))
		}
		f.must(f.appendText(task, "page-unused"))
		if rows := f.rowsHolding("page-0"); rows != 1 {
			f.t.Errorf("the first page is stored %d times", rows)
		}
		f.must(f.CloseTask(ctx, f.pipeline, task))
		f.must(f.Sweep(ctx))
		f.open(task)
		for i, v := range cases {
			held, err := f.Ledger.Read(ctx).Snapshot(f.pipeline.Tenant, v.ID)
			f.must(err)
			if segments := held.Proposal.Segments; len(segments) != i+2 || segments[i+1].Text != fmt.Sprint("page-", i) {
				f.t.Errorf("case %d has %+v", i, segments)
			}
		}
		if f.rowsHolding("page-unused") != 0 {
			f.t.Error("text that no case refers to outlasts its task")
		}
		f.age(f.pipeline.Tenant, 3*time.Hour)
		f.must(f.Sweep(ctx))
		if rows := f.rowsHolding("page-"); rows != 0 {
			f.t.Errorf("%d pages outlast the last case", rows)
		}
	})
}

func TestQuotasRefuseOnlyWhatWouldBeHeld(t *testing.T) {
	inEachEngine(t, gate.Limits{MaxCases: 2, MaxTasks: 1, MaxStored: 20_000}, func(f *fixture) {
		ctx, task := f.t.Context(), f.open("only")
		_, err := f.OpenTask(ctx, f.pipeline, proposals.Task{ID: "second"})
		f.refused(err, "too_many_tasks")
		f.open(task)

		f.refused(f.appendText(task, strings.Repeat("x", 30_000)), "storage_full")
		if v := f.expect(verdicts.Approved, propose(task, call("read", 1))); !v.Tainted {
			f.t.Error("a task that lost text counts as clean")
		}

		for i := range 2 {
			f.expect(verdicts.Escalate, propose("", call("held", i)))
		}
		for _, tool := range []string{"held", "judged"} {
			_, err = f.try(f.pipeline, propose("", call(tool, 3)))
			f.refused(err, "too_many_cases")
		}
		f.expect(verdicts.Approved, propose("", call("read", 1)))
		f.expect(verdicts.Blocked, propose("", call("blocked", 1)))
		_, err = f.try(f.key(ledger.Key{Role: ledger.Pipeline, Tenant: "other"}), propose("", call("held", 1)))
		f.must(err)
		if verdicts := f.count("verdicts"); verdicts != 6 {
			f.t.Errorf("got %d verdicts, want 6", verdicts)
		}
	})
}

func TestABurstCannotOvershootAQuota(t *testing.T) {
	inEachEngine(t, gate.Limits{MaxCases: 5, MaxTasks: 5}, func(f *fixture) {
		var burst sync.WaitGroup
		for i := range 32 {
			burst.Go(func() { _, _ = f.Submit(f.t.Context(), f.pipeline, propose("", call("held", i))) })
			burst.Go(func() { _, _ = f.OpenTask(f.t.Context(), f.pipeline, proposals.Task{}) })
		}
		burst.Wait()
		for _, table := range []string{"escalations", "tasks"} {
			if got := f.count(table); got == 0 || got > 5 {
				f.t.Errorf("got %d %s, want 1 to 5", got, table)
			}
		}
	})
}

func TestDecidedProposalsLeaveRoomForCases(t *testing.T) {
	inEachEngine(t, gate.Limits{MaxCases: 2}, func(f *fixture) {
		for i := range 6 {
			f.expect(verdicts.Approved, propose("", call("judged", i)))
		}
	})
}

func TestClosedTasksLeaveRoomAtOnce(t *testing.T) {
	inEachEngine(t, gate.Limits{MaxTasks: 2, MaxStored: 20_000}, func(f *fixture) {
		for i := range 8 {
			task := f.open("")
			if i >= 4 {
				f.must(f.appendText(task, strings.Repeat("x", 12_000)))
			}
			f.must(f.CloseTask(f.t.Context(), f.pipeline, task))
		}
	})
}

// stuckModel tells of each request, and never answers.
type stuckModel chan struct{}

func (stuckModel) ID() string { return "stuck" }

func (m stuckModel) Complete(ctx context.Context, _ llm.Request) (llm.Reply, error) {
	select {
	case m <- struct{}{}:
	case <-ctx.Done():
	}
	<-ctx.Done()
	return llm.Reply{}, ctx.Err()
}

// Each of these proposals takes all the memory that its tenant may screen with.
func TestWaitingForTheJudgeHoldsUpNoAdmission(t *testing.T) {
	t.Parallel()
	asked := make(stuckModel)
	f := newFixture(t, app.Config{Judge: &judge.Cascade{Model: asked}, Limits: gate.Limits{Memory: 16 << 20}})
	large := func(tool string) *proposals.Proposal {
		p := propose("", call(tool, 1))
		p.Segments = append(p.Segments, proposals.Segment{Type: proposals.ToolOutput, Text: strings.Repeat("word ", 40_000)})
		return p
	}
	answer, err := f.Submit(t.Context(), f.pipeline, large("judged"))
	f.must(err)
	<-asked
	f.expect(verdicts.Approved, large("read"))
	_, err = f.Withdraw(t.Context(), f.pipeline, answer.ID)
	f.must(err)
}

func TestTasksThatDoNotFitInMemoryAreReadAgain(t *testing.T) {
	t.Parallel()
	f := newFixture(t, app.Config{Limits: gate.Limits{Memory: 1 << 20}})
	for round := range 3 {
		for _, task := range []string{"a", "b", "c"} {
			value := fmt.Sprintf("invoice-%s-%d-of-the-year", task, round)
			f.must(f.appendText(f.open(task), strings.Repeat("word ", 5000)+value))
			v := f.expect(verdicts.Approved, propose(task, call("judged", value)))
			if v.Arguments[0].Origin != verdicts.FromUntrusted || v.Arguments[0].Spans[0].Segment != round+1 {
				t.Errorf("%s: got %+v", value, v.Arguments)
			}
		}
	}
}
