package gate_test

import (
	"testing"
	"time"

	"gavel/internal/app"
	"gavel/internal/app/apptest"
	"gavel/internal/gate"
	"gavel/verdicts"
	"gavel/verdicts/ledger"
)

func TestApprovalIsRedeemedOnce(t *testing.T) {
	inEachEngine(t, gate.Limits{}, func(f *fixture) {
		c := call("read", 1)
		v := f.expect(verdicts.Approved, propose("", c))
		f.refused(f.redeem(v, call("read", 2), ""), "digest_mismatch")
		if n := apptest.Together(16, func(int) bool { return f.redeem(v, c, "") == nil }); n != 1 {
			f.t.Errorf("redeemed %d times", n)
		}

		v = f.expect(verdicts.Approved, propose("", c))
		f.must(f.redeem(v, c, "first"))
		f.must(f.redeem(v, c, "first"))
		f.refused(f.redeem(v, c, "second"), "already_redeemed")
		f.refused(f.redeem(v, c, ""), "already_redeemed")
		if n := f.count("audit WHERE kind = 'redemption'"); n != 2 {
			f.t.Errorf("got %d redemption events, want 2", n)
		}

		for tool, decision := range map[string]verdicts.Decision{"blocked": verdicts.Blocked, "held": verdicts.Escalate} {
			f.refused(f.redeem(f.expect(decision, propose("", call(tool, 1))), call(tool, 1), ""), "not_approved")
		}
	})
}

func TestFirstReviewWins(t *testing.T) {
	inEachEngine(t, gate.Limits{}, func(f *fixture) {
		f.refused(f.review(f.expect(verdicts.Blocked, propose("", call("blocked", 1))), verdicts.Approve), "not_escalated")
		c := call("held", 1)
		v := f.expect(verdicts.Escalate, propose("", c))
		f.refused(f.review(&verdicts.Verdict{ID: v.ID, Digest: call("held", 2).Digest()}, verdicts.Approve), "digest_mismatch")
		f.refused(f.review(&verdicts.Verdict{ID: v.ID}, verdicts.Approve), "invalid_request")
		f.refused(f.review(v, verdicts.Expired), "invalid_request")
		f.refused(f.review(v, verdicts.Modify), "invalid_request")

		var winner verdicts.Outcome
		wins := apptest.Together(8, func(i int) bool {
			outcome := []verdicts.Outcome{verdicts.Approve, verdicts.Deny}[i%2]
			if err := f.review(v, outcome); err != nil {
				f.refused(err, "already_resolved")
				return false
			}
			winner = outcome
			return true
		})
		answer, err := f.Await(f.t.Context(), f.pipeline, v.ID, time.Minute, true)
		f.must(err)
		if wins != 1 || answer.Verdict.Resolution.Decision != winner || (f.redeem(v, c, "") == nil) != (winner == verdicts.Approve) {
			f.t.Errorf("%d reviews won, %s among them, and the resolution is %+v", wins, winner, answer.Verdict.Resolution)
		}
	})
}

func TestPlainApprovalReadsNoTaskText(t *testing.T) {
	inEachEngine(t, gate.Limits{}, func(f *fixture) {
		task := f.open("")
		v := f.expect(verdicts.Escalate, propose(task, call("held_pay", 90)))
		f.must(f.Ledger.Write(f.t.Context(), func(tx *ledger.Tx) error {
			_, err := tx.Exec(`UPDATE raw SET body = 'unreadable' WHERE owner = (SELECT task_text FROM raw WHERE owner = $1 AND task_text <> '')`, v.ID)
			return err
		}))
		if _, err := f.Review.Case(f.t.Context(), f.analyst, v.ID); err == nil {
			f.t.Fatal("the task's text can still be read")
		}
		f.must(f.review(v, verdicts.Approve))
		if n := f.count("reservations"); n != 1 {
			f.t.Errorf("got %d reservations, want the approval's", n)
		}
	})
}

func TestModifiedCallIsCheckedAndDelivered(t *testing.T) {
	inEachEngine(t, gate.Limits{}, func(f *fixture) {
		original := call("held_pay", 90)
		v := f.expect(verdicts.Escalate, propose(f.open(""), original))
		excessive, modest := call("held_pay", 101), call("held_pay", 9)
		_, err := f.Review.Decide(f.t.Context(), f.analyst, v.ID, verdicts.Review{Decision: verdicts.Modify, Digest: v.Digest, Call: &excessive})
		f.refused(err, "modified_call_blocked")
		_, err = f.Review.Decide(f.t.Context(), f.analyst, v.ID, verdicts.Review{Decision: verdicts.Modify, Digest: v.Digest, Call: &modest})
		f.must(err)

		answer, err := f.Await(f.t.Context(), f.pipeline, v.ID, time.Minute, true)
		f.must(err)
		resolution := answer.Verdict.Resolution
		if resolution.Digest != modest.Digest() || answer.Verdict.Digest != v.Digest {
			f.t.Errorf("got %+v", resolution)
		}
		f.refused(f.redeem(v, original, ""), "digest_mismatch")
		f.must(f.redeem(v, *resolution.Call, ""))
		if n := f.count("raw WHERE kind IN ('case', 'call')"); n != 0 {
			f.t.Errorf("%d raw rows remain", n)
		}
	})
}

func TestApprovalsAndReviewsExpire(t *testing.T) {
	inEachEngine(t, gate.Limits{ApprovalTTL: time.Millisecond, ReviewTTL: time.Millisecond}, func(f *fixture) {
		approved := f.expect(verdicts.Approved, propose("", call("read", 1)))
		held := f.expect(verdicts.Escalate, propose("", call("held", 1)))
		answer, err := f.Await(f.t.Context(), f.pipeline, held.ID, time.Minute, true)
		f.must(err)
		if answer.Verdict.Resolution.Decision != verdicts.Expired || f.count("raw") != 0 {
			f.t.Errorf("got %+v", answer.Verdict.Resolution)
		}
		f.refused(f.review(held, verdicts.Approve), "already_resolved")
		f.refused(f.redeem(held, call("held", 1), ""), "not_approved")
		f.refused(f.redeem(approved, call("read", 1), ""), "approval_expired")
	})
}

// The two gates share a ledger and no Redis, so no hint passes between them.
func TestWaiterIsWokenByAnotherProcess(t *testing.T) {
	inEachEngine(t, gate.Limits{}, func(f *fixture) {
		other := newFixture(f.t, app.Config{Ledger: f.Ledger})
		v := f.expect(verdicts.Escalate, propose("", call("held", 1)))
		if answer, err := f.Await(f.t.Context(), f.pipeline, v.ID, time.Millisecond, true); err != nil || answer.Verdict.Resolution != nil {
			f.t.Fatalf("got %+v, %v", answer, err)
		}
		got := apptest.Together(8, func(i int) bool {
			if i == 7 {
				return other.review(v, verdicts.Deny) == nil
			}
			answer, err := f.Await(f.t.Context(), f.pipeline, v.ID, time.Hour, true)
			return err == nil && answer.Verdict.Resolution != nil
		})
		if got != 8 {
			f.t.Errorf("%d of 8 succeeded", got)
		}
	})
}

func TestDrainEndsWaits(t *testing.T) {
	t.Parallel()
	f := newFixture(t, app.Config{})
	v := f.expect(verdicts.Escalate, propose("", call("held", 1)))
	go f.Drain()
	if answer, err := f.Await(t.Context(), f.pipeline, v.ID, time.Hour, true); err != nil || answer.Verdict.Resolution != nil {
		t.Errorf("got %+v, %v", answer, err)
	}
}
