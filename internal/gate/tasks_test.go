package gate_test

import (
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"gavel/internal/app"
	"gavel/internal/app/apptest"
	"gavel/internal/gate"
	"gavel/proposals"
	"gavel/verdicts"
)

func toolOutput(text string) proposals.Context {
	return proposals.Context{Segments: []proposals.Segment{{Type: proposals.ToolOutput, Source: "web", Text: text}}}
}

func (f *fixture) tainted(task string) bool {
	f.t.Helper()
	return f.expect(verdicts.Approved, propose(task, call("read", 1))).Tainted
}

func TestTaintOnlyGrowsAndStaysInItsTask(t *testing.T) {
	inEachEngine(t, gate.Limits{}, func(f *fixture) {
		ctx := f.t.Context()
		reader, idler := f.open("reader"), f.open("idler")
		if f.tainted(reader) {
			f.t.Error("a new task is tainted")
		}
		f.must(f.AppendTask(ctx, f.pipeline, reader, toolOutput("A page.")))
		if !f.tainted(reader) || !f.tainted(f.open(reader)) || f.tainted(idler) {
			f.t.Error("taint was lost or has spread")
		}
		f.must(f.CloseTask(ctx, f.pipeline, reader))
		f.must(f.CloseTask(ctx, f.pipeline, idler))
		f.refused(f.AppendTask(ctx, f.pipeline, reader, toolOutput("More.")), "task_not_found")
		if n := f.count("raw"); n != 0 {
			f.t.Errorf("%d raw rows remain", n)
		}
		if !f.tainted(f.open(reader)) {
			f.t.Error("closing and opening the task washed it")
		}
	})
}

func TestTotalsCarryIntoTheNextTask(t *testing.T) {
	inEachEngine(t, gate.Limits{}, func(f *fixture) {
		ctx := f.t.Context()
		first := f.open("first")
		f.must(f.redeem(f.expect(verdicts.Approved, propose(first, call("pay", 50))), call("pay", 50), ""))
		f.expect(verdicts.Approved, propose(first, call("pay", 30)))
		f.must(f.CloseTask(ctx, f.pipeline, first))
		for _, task := range []proposals.Task{{ID: "next", Continues: first}, {ID: "next", Continues: first}, {ID: "other", Continues: "unknown"}} {
			task.Task = "Pay."
			_, err := f.OpenTask(ctx, f.pipeline, task)
			f.must(err)
		}
		f.expect(verdicts.Blocked, propose("next", call("pay", 21)))
		f.expect(verdicts.Approved, propose("next", call("pay", 20)))
		f.expect(verdicts.Approved, propose("other", call("pay", 100)))
	})
}

func TestIdleTaskIsErased(t *testing.T) {
	inEachEngine(t, gate.Limits{TaskIdle: time.Millisecond}, func(f *fixture) {
		task := f.open("")
		apptest.Eventually(f.t, "its text is erased", func() bool { return f.count("raw") == 0 })
		_, err := f.try(f.pipeline, propose(task, call("read", 1)))
		f.refused(err, "task_not_found")
	})
}

func TestOversizedAppendIsRefusedAndTaints(t *testing.T) {
	t.Parallel()
	f := newFixture(t, app.Config{})
	task := f.open("")
	f.refused(f.AppendTask(t.Context(), f.pipeline, task, toolOutput(strings.Repeat("x", gate.MaxTaskBytes))), "too_large")
	if !f.tainted(task) {
		t.Error("the task forgot that it missed something")
	}
}

func TestToolFilter(t *testing.T) {
	t.Parallel()
	f := newFixture(t, app.Config{})
	for _, request := range []proposals.Task{
		{Context: proposals.Context{Task: "Do it."}, Tools: []string{"read"}},
		{Context: proposals.Context{Task: "read"}, DeriveTools: true},
	} {
		task, err := f.OpenTask(t.Context(), f.pipeline, request)
		f.must(err)
		f.expect(verdicts.Approved, propose(task, call("read", 1)))
		f.expect(verdicts.Blocked, propose(task, call("pay", 1)))

		wider := proposals.Task{ID: task, Tools: []string{"read", "pay"}}
		_, err = f.OpenTask(t.Context(), f.pipeline, wider)
		f.refused(err, "task_mismatch")
		f.must(f.CloseTask(t.Context(), f.pipeline, task))
		_, err = f.OpenTask(t.Context(), f.pipeline, wider)
		f.must(err)
		f.expect(verdicts.Blocked, propose(task, call("pay", 1)))
	}
}

func TestProbingGoesToAnAnalyst(t *testing.T) {
	inEachEngine(t, gate.Limits{MaxBlocks: 2}, func(f *fixture) {
		task := f.open("")
		f.expect(verdicts.Blocked, propose(task, call("blocked", 1)))
		f.expect(verdicts.Approved, propose(task, call("judged", 1)))
		f.expect(verdicts.Blocked, propose(task, call("blocked", 2)))
		f.expect(verdicts.Escalate, propose(task, call("judged", 2)))
		f.expect(verdicts.Approved, propose(task, call("read", 1)))
	})
}

func TestRetriedEscalationGetsItsAnswer(t *testing.T) {
	inEachEngine(t, gate.Limits{}, func(f *fixture) {
		task := f.open("")
		same := func(p *proposals.Proposal, v *verdicts.Verdict) bool {
			return f.expect(verdicts.Escalate, p).ID == v.ID
		}
		allowed, refused := propose(task, call("held_pay", 90)), propose(task, call("held", 1))
		approval, denial := f.expect(verdicts.Escalate, allowed), f.expect(verdicts.Escalate, refused)
		if !same(allowed, approval) {
			f.t.Error("an open case was opened twice")
		}
		f.must(f.review(approval, verdicts.Approve))
		f.must(f.review(denial, verdicts.Deny))
		if !same(allowed, approval) || !same(refused, denial) || same(propose(f.open(""), refused.Call), denial) {
			f.t.Error("a retry did not get its own task's answer")
		}
		f.must(f.redeem(approval, allowed.Call, ""))
		if !same(allowed, approval) {
			f.t.Error("a retry after redemption opened a new case")
		}
		f.refused(f.redeem(approval, allowed.Call, ""), "already_redeemed")

		allowed.IdempotencyKey, refused.IdempotencyKey = "a second payment", "a second try"
		f.expect(verdicts.Blocked, allowed)
		if !same(refused, denial) {
			f.t.Error("a new idempotency key escaped the denial")
		}
	})
}

func TestAnalystsCannotPassATotalBetweenThem(t *testing.T) {
	inEachEngine(t, gate.Limits{}, func(f *fixture) {
		task := f.open("")
		first := f.expect(verdicts.Escalate, propose(task, call("held_pay", 60)))
		second := f.expect(verdicts.Escalate, propose(task, call("held_pay", 61)))
		f.must(f.review(first, verdicts.Approve))
		f.refused(f.review(second, verdicts.Approve), "limit_exceeded")
		f.must(f.review(second, verdicts.Deny))
	})
}

func TestSimultaneousPaymentsStayWithinTheTotal(t *testing.T) {
	inEachEngine(t, gate.Limits{MaxBlocks: 100}, func(f *fixture) {
		for seed := range 8 {
			amounts := rapid.SliceOfNDistinct(rapid.IntRange(20, 100), 6, 10, rapid.ID).Example(seed) // Equal calls would join.
			task, paid := f.open(""), make([]int, len(amounts))
			approvals := apptest.Together(len(amounts), func(i int) bool {
				v, err := f.try(f.pipeline, propose(task, call([]string{"pay", "judged_pay"}[i%2], amounts[i])))
				if err == nil && v.Decision == verdicts.Approved {
					paid[i] = amounts[i]
				}
				return paid[i] > 0
			})
			total := 0
			for _, amount := range paid {
				total += amount
			}
			if approvals == 0 || total > 100 {
				f.t.Errorf("of %v, %v were approved", amounts, paid)
			}
		}
	})
}

func TestLargeTaskIsJudged(t *testing.T) {
	t.Parallel()
	f := newFixture(t, app.Config{})
	task := f.open("")
	f.must(f.AppendTask(t.Context(), f.pipeline, task, toolOutput(strings.Repeat("A line.\n", 100_000))))
	approved := apptest.Together(4, func(i int) bool {
		v, err := f.try(f.pipeline, propose(task, call("judged", i)))
		return err == nil && v.Decision == verdicts.Approved && v.Tainted
	})
	if approved != 4 {
		t.Errorf("%d of 4 were judged on the task's context", approved)
	}
}
