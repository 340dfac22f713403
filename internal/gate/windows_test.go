package gate_test

import (
	"encoding/json/jsontext"
	"fmt"
	"math/rand/v2"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"gavel/internal/app"
	"gavel/internal/gate"
	"gavel/internal/testenv"
	"gavel/proposals"
	"gavel/verdicts"
	"gavel/verdicts/ledger"
)

// windowed is the fixture's policy with one limit over a window in place of its own.
func windowed(limit string) string {
	tools, _, _ := strings.Cut(fixturePolicy, "limits:")
	return tools + "limits: [{name: refunds, effects: [pay], by: [args.order], " + limit + "}]\n"
}

func refund(tool string, order, amount any) proposals.Call {
	return proposals.Call{Name: tool, Arguments: jsontext.Value(fmt.Sprintf(`{"amount":%#v,"order":%#v}`, amount, order))}
}

// server starts one more gate on a ledger, with a pipeline that is tied to its version of the policy.
func server(t *testing.T, l *ledger.Ledger, limit string) *fixture {
	policy := (&fixture{t: t}).compile(windowed(limit))
	f := newFixture(t, app.Config{Ledger: l, Served: policy})
	f.pipeline = f.key(ledger.Key{Role: ledger.Pipeline, Policies: []string{"shop@" + policy.Version}})
	return f
}

func TestGroupsCannotBeGuessed(t *testing.T) {
	t.Parallel()
	var ids []string
	for range 2 {
		f := server(t, nil, "window: 1h, calls: 1")
		f.expect(verdicts.Approved, propose("", refund("pay", 7, 5)))
		id, err := ledger.Column[string](f.Ledger.Read(t.Context()).Row(`SELECT group_id FROM window_charges`))
		f.must(err)
		if ids = append(ids, id); f.count("raw") != 0 {
			t.Error("raw text is left")
		}
	}
	if ids[0] == ids[1] {
		t.Error("two ledgers give a group the same name")
	}
}

// ageWindows makes it as if time had passed for the charges and their approvals.
func (f *fixture) ageWindows(d time.Duration) {
	f.must(f.Ledger.Write(f.t.Context(), func(tx *ledger.Tx) error {
		for _, statement := range []string{
			`UPDATE window_charges SET at = at - $1`, `UPDATE window_charges SET lapses_at = lapses_at - $1 WHERE lapses_at > 0`,
			`UPDATE window_totals SET since = since - $1`,
		} {
			if _, err := tx.Exec(statement, d.Milliseconds()); err != nil {
				return err
			}
		}
		return nil
	}))
}

func TestWindowsAreExactAcrossServers(t *testing.T) {
	t.Parallel()
	testenv.Ledgers(t, func(t *testing.T, l *ledger.Ledger) {
		servers := []*fixture{server(t, l, "window: 24h, total: 100"), server(t, l, "window: 24h, total: 100")}
		var approved atomic.Int32
		var calls sync.WaitGroup
		for i := range 48 {
			calls.Go(func() {
				f, task := servers[i%2], ""
				if i%3 == 0 {
					task = f.open("")
				}
				order := []any{"ORDER-77", "order-77", " Order - 77"}[i%3]
				v, err := f.try(f.pipeline, propose(task, refund([]string{"pay", "pay", "judged_pay", "judged_pay"}[i%4], order, 30)))
				if err != nil || v.Decision == verdicts.Escalate {
					t.Errorf("got %+v, %v", v, err)
				} else if v.Decision == verdicts.Approved {
					approved.Add(1)
				}
			})
		}
		if calls.Wait(); approved.Load() != 3 {
			t.Errorf("%d refunds of 30 were approved within a total of 100", approved.Load())
		}
		f := servers[0]
		f.expect(verdicts.Approved, propose("", refund("pay", "order-77", 10)))
		f.expect(verdicts.Approved, propose("", refund("pay", "order-78", 100)))
		if v, err := f.try(f.key(ledger.Key{Role: ledger.Pipeline, Tenant: "other"}), propose("", refund("pay", "order-77", 100))); err != nil || v.Decision != verdicts.Approved {
			t.Errorf("another tenant got %+v, %v", v, err)
		}
	})
}

func TestWindowsGiveBackAndCarryOver(t *testing.T) {
	t.Parallel()
	testenv.Ledgers(t, func(t *testing.T, l *ledger.Ledger) {
		f, c := server(t, l, "window: 1h, calls: 1"), refund("pay", 7, 5)
		withdrawn := f.expect(verdicts.Approved, propose("", c))
		f.expect(verdicts.Blocked, propose("", refund("pay", "7", 1)))
		_, err := f.Withdraw(t.Context(), f.pipeline, withdrawn.ID)
		f.must(err)
		lapsed := f.expect(verdicts.Approved, propose("", c))
		f.ageWindows(11 * time.Minute)
		used := f.expect(verdicts.Approved, propose("", c))
		f.refused(f.redeem(lapsed, c, ""), "approval_expired") // By this server's clock it is still good.
		f.must(f.redeem(used, c, ""))
		f.ageWindows(59 * time.Minute)
		f.expect(verdicts.Blocked, propose("", c))

		longer := server(t, l, "window: 2d, total: 5")
		longer.expect(verdicts.Blocked, propose("", refund("pay", 7, 0.01)))
		f.ageWindows(47*time.Hour - time.Minute)
		f.must(l.ForgetWindows(t.Context()))
		longer.expect(verdicts.Blocked, propose("", c))
		f.ageWindows(3 * time.Minute)
		f.must(l.ForgetWindows(t.Context()))
		if n := f.count("window_charges") + f.count("window_totals"); n != 0 {
			t.Errorf("%d rows outlast the window", n)
		}
		longer.expect(verdicts.Approved, propose("", c))
	})
}

func TestWindowsCountAnalystsApprovals(t *testing.T) {
	t.Parallel()
	f := server(t, nil, "window: 1h, calls: 1")
	task := f.open("")
	first := f.expect(verdicts.Escalate, propose(task, refund("held_pay", 7, 5)))
	second := f.expect(verdicts.Escalate, propose("", refund("held_pay", 7, 6)))
	f.must(f.review(first, verdicts.Approve))
	if retried := f.expect(verdicts.Escalate, propose(task, refund("held_pay", 7, 5))); retried.ID != first.ID {
		t.Error("a retry did not join its approval")
	}
	f.refused(f.review(second, verdicts.Approve), "limit_exceeded")
	_, err := f.Review.Decide(t.Context(), f.analyst, second.ID, verdicts.Review{Decision: verdicts.Modify, Digest: second.Digest, Call: new(refund("held_pay", 8, 6))})
	f.must(err)
	f.expect(verdicts.Blocked, propose("", refund("pay", 8, 1)))

	f = server(t, nil, "window: 1h, calls: 1, action: approval_required")
	f.expect(verdicts.Approved, propose("", refund("pay", 7, 5)))
	f.must(f.review(f.expect(verdicts.Escalate, propose("", refund("pay", 7, 5))), verdicts.Approve))

	f = newFixture(t, app.Config{Served: f.compile(windowed("window: 1h, calls: 1")), Limits: gate.Limits{NoHistory: true}})
	f.expect(verdicts.Escalate, propose("", refund("pay", 7, 5)))
}

// The running totals must always equal a plain sum over the approvals.
func TestWindowsMatchAPlainSum(t *testing.T) {
	t.Parallel()
	short := server(t, nil, "window: 30m, total: 1")
	servers := map[int]*fixture{30: short, 60: server(t, short.Ledger, "window: 60m, total: 1")}
	servers[60].expect(verdicts.Approved, propose("", call("read", 1)))
	type charge struct {
		minute, order, cents int
		redeemed             bool
	}
	var charges []charge
	random, minute := rand.New(rand.NewPCG(1, 2)), 0
	for range 200 {
		if passed := 7 * random.IntN(2); passed > 0 { // No multiple of 7 is a window or the life of an approval.
			short.ageWindows(time.Duration(passed) * time.Minute)
			minute += passed
		}
		if random.IntN(5) == 0 {
			short.must(short.Ledger.ForgetWindows(t.Context()))
		}
		window, next := 30*(1+random.IntN(2)), charge{minute, random.IntN(2), 10 * (1 + random.IntN(4)), random.IntN(2) == 0}
		total := next.cents
		for _, c := range charges {
			if age := minute - c.minute; c.order == next.order && age < window && (c.redeemed || age < 10) {
				total += c.cents
			}
		}
		f, c := servers[window], refund("pay", next.order, float64(next.cents)/100)
		if total > 100 {
			f.expect(verdicts.Blocked, propose("", c))
			continue
		}
		if v := f.expect(verdicts.Approved, propose("", c)); next.redeemed {
			f.must(f.redeem(v, c, ""))
		}
		charges = append(charges, next)
	}
}
