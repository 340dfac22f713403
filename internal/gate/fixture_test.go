package gate_test

import (
	"context"
	"encoding/json/jsontext"
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"go.uber.org/goleak"

	"gavel/internal/app"
	"gavel/internal/app/apptest"
	"gavel/internal/gate"
	"gavel/internal/testenv"
	"gavel/judge/prefilter"
	"gavel/prompts"
	"gavel/proposals"
	"gavel/verdicts"
	"gavel/verdicts/ledger"
)

func TestMain(m *testing.M) {
	release := testenv.KeepPostgres()
	goleak.VerifyTestMain(m, goleak.Cleanup(func(status int) {
		release()
		os.Exit(status)
	}))
}

// Each tool is named for what the policy does with it.
const fixturePolicy = `name: shop
tools:
  read: {effect: read, schema: {additionalProperties: true}}
  judged: {effect: write, action: judge, schema: {additionalProperties: true}}
  held: {effect: write, action: approval_required, schema: {additionalProperties: true}}
  blocked: {effect: destroy, action: block, schema: {additionalProperties: true}}
  scoped: {effect: read, scopes: [admin], schema: {additionalProperties: true}}
  pay: {effect: pay, action: allow, roles: {amount: amount}, schema: {additionalProperties: true}}
  judged_pay: {effect: pay, action: judge, roles: {amount: amount}, schema: {additionalProperties: true}}
  held_pay: {effect: pay, action: approval_required, roles: {amount: amount}, schema: {additionalProperties: true}}
limits:
  - {name: spending, effects: [pay], per_task: 100}
`

// scriptedJudge stands in for the cascade. These tests are about what the gate does with a ruling.
type scriptedJudge func(context.Context, prefilter.Input) verdicts.Decision

func (j scriptedJudge) Decide(ctx context.Context, c prefilter.Input) verdicts.Ruling {
	return j.Continue(ctx, c, prefilter.Screen(c))
}

func (j scriptedJudge) Continue(ctx context.Context, c prefilter.Input, screened prefilter.Result) verdicts.Ruling {
	ruling := screened.Ruling
	if screened.Open && screened.Action != prompts.Judge {
		return ruling
	}
	ruling.Decision, ruling.Stage, ruling.Note = j(ctx, c), verdicts.StageJudge, "on "+string(c.Proposal.Call.Arguments)
	return ruling
}

func (scriptedJudge) Alarms(context.Context, string) ([]string, bool, error) { return nil, false, nil }

func (scriptedJudge) DeriveTools(_ context.Context, _ *prompts.Policy, request string) ([]string, error) {
	return []string{request}, nil
}

type fixture struct {
	*apptest.App
	*gate.Gate
	t                 *testing.T
	pipeline, analyst ledger.Key
}

func newFixture(t *testing.T, c app.Config) *fixture {
	if c.Judge == nil {
		c.Judge = scriptedJudge(func(context.Context, prefilter.Input) verdicts.Decision { return verdicts.Approved })
	}
	f := &fixture{t: t}
	if c.Served == nil {
		c.Served = f.compile(fixturePolicy)
	}
	f.App = apptest.New(t, c)
	f.Gate = f.App.Gate
	f.pipeline, f.analyst = f.key(ledger.Key{Role: ledger.Pipeline}), f.key(ledger.Key{Role: ledger.Analyst})
	return f
}

// newStillFixture has no workers and no background loops: the test takes their steps.
func newStillFixture(t *testing.T, c app.Config, policy string) *fixture {
	f := &fixture{t: t}
	c.Served = f.compile(policy)
	f.App = apptest.Still(t, c)
	f.Gate = f.App.Gate
	f.pipeline, f.analyst = f.key(ledger.Key{Role: ledger.Pipeline}), f.key(ledger.Key{Role: ledger.Analyst})
	return f
}

// age makes it as if time had passed for a tenant, by moving its deadlines back, and closes what is then overdue.
func (f *fixture) age(tenant string, d time.Duration) {
	f.must(f.Ledger.Write(f.t.Context(), func(tx *ledger.Tx) error {
		for _, column := range []string{
			"verdicts.expires_at", "verdicts.redeemed_at", "escalations.expires_at", "escalations.resolved_at", "pending.deadline",
			"tasks.expires_at", "tasks.held_until", "reservations.expires_at", "raw.keep_until",
		} {
			table, name, _ := strings.Cut(column, ".")
			statement := fmt.Sprintf(`UPDATE %s SET %s = %[2]s - $1 WHERE %[2]s > 0 AND tenant = $2`, table, name)
			if _, err := tx.Exec(statement, d.Milliseconds(), tenant); err != nil {
				return err
			}
		}
		return nil
	}))
	f.must(f.Sweep(f.t.Context()))
}

// inEachEngine runs a test on SQLite and on PostgreSQL.
func inEachEngine(t *testing.T, limits gate.Limits, test func(*fixture)) {
	t.Parallel()
	testenv.Ledgers(t, func(t *testing.T, l *ledger.Ledger) { test(newFixture(t, app.Config{Ledger: l, Limits: limits})) })
}

func (f *fixture) compile(text string) *prompts.Policy {
	policy, err := prompts.Compile(map[string][]byte{"policy.yaml": []byte(text)})
	f.must(err)
	return policy
}

func (f *fixture) key(rights ledger.Key) ledger.Key {
	key, _ := apptest.Key(f.t, f.App, rights)
	return key
}

func (f *fixture) must(err error) {
	f.t.Helper()
	if err != nil {
		f.t.Fatal(err)
	}
}

func (f *fixture) refused(err error, code string) {
	f.t.Helper()
	apptest.Refused(f.t, err, code)
}

func call(tool string, amount any) proposals.Call {
	return proposals.Call{Name: tool, Arguments: jsontext.Value(fmt.Sprintf(`{"amount":%#v}`, amount))}
}

// propose makes a proposal in a task or, with none, in a clean context of its own.
func propose(task string, c proposals.Call) *proposals.Proposal {
	p := &proposals.Proposal{Call: c, TaskID: task}
	if task == "" {
		p.Segments = []proposals.Segment{{Type: proposals.UserInput, Text: "Do it."}}
	}
	return p
}

// try submits a proposal and waits for its verdict.
func (f *fixture) try(key ledger.Key, p *proposals.Proposal) (*verdicts.Verdict, error) {
	answer, err := f.Submit(f.t.Context(), key, p)
	if err == nil && answer.Verdict == nil {
		answer, err = f.Await(f.t.Context(), key, answer.ID, time.Minute, false)
	}
	return answer.Verdict, err
}

func (f *fixture) expect(want verdicts.Decision, p *proposals.Proposal) *verdicts.Verdict {
	f.t.Helper()
	v, err := f.try(f.pipeline, p)
	f.must(err)
	if v == nil || v.Decision != want {
		f.t.Fatalf("%s: got %+v, want %s", p.Call.Name, v, want)
	}
	return v
}

func (f *fixture) review(v *verdicts.Verdict, outcome verdicts.Outcome) error {
	_, err := f.Review.Decide(f.t.Context(), f.analyst, v.ID, verdicts.Review{Decision: outcome, Digest: v.Digest})
	return err
}

func (f *fixture) redeem(v *verdicts.Verdict, c proposals.Call, attempt string) error {
	return f.Redeem(f.t.Context(), f.pipeline, v.ID, c, attempt)
}

func (f *fixture) open(id string) string {
	f.t.Helper()
	id, err := f.OpenTask(f.t.Context(), f.pipeline, proposals.Task{ID: id, Context: proposals.Context{Task: "Do it."}})
	f.must(err)
	return id
}

func (f *fixture) count(from string) int { return f.Count(f.t, from) }
