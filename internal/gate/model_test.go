package gate_test

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"gavel/internal/app"
	"gavel/internal/app/apptest"
	"gavel/internal/gate"
	"gavel/internal/refusal"
	"gavel/internal/testenv"
	"gavel/judge/prefilter"
	"gavel/proposals"
	"gavel/verdicts"
	"gavel/verdicts/ledger"
	"gavel/verdicts/policyapi"
)

const modelPolicy = `name: shop
tools:
  pay: {effect: pay, action: allow, scopes: [pay], roles: {amount: amount}, schema: {additionalProperties: true}}
  judged_pay: {effect: pay, action: judge, scopes: [pay], roles: {amount: amount}, schema: {additionalProperties: true}}
  held_pay: {effect: pay, action: approval_required, scopes: [pay], roles: {amount: amount}, schema: {additionalProperties: true}}
limits:
  - {name: spending, effects: [pay], per_task: 100}
`

// The model's clock moves by whole minutes, so the odd seconds keep the time that the test really takes from mattering.
var modelLimits = gate.Limits{
	Deadline: 30*time.Minute + 59*time.Second, ApprovalTTL: 10*time.Minute + 59*time.Second, ReviewTTL: 3*time.Hour + 59*time.Second,
	AnalystApprovalTTL: 4*time.Hour + 59*time.Second, TaskIdle: time.Hour + 59*time.Second, MaxBlocks: 1000,
}

// request is all that must be equal for a retry to join an earlier proposal.
type request struct {
	key, user, version, tool string
	generation, amount       int
}

// modelled is what a proposal should have come to.
type modelled struct {
	request
	id string
	// state is open, case, approved, redeemed, lapsed (an approval that ended unused), denied, blocked, expired or withdrawn.
	state    string
	reviewed bool
	ends     time.Duration
}

// model runs random steps on a gate and on a plain description of what the gate promises, and compares the two.
type model struct {
	*fixture
	random  *rand.Rand
	ruling  *verdicts.Decision
	reached map[string]int

	tenant               string
	keys                 []ledger.Key
	owner                ledger.Key
	version, lax, strict string
	now                  time.Duration
	generation           int
	closed               bool
	proposals            []*modelled
	log                  []string
}

func TestGateFollowsItsModel(t *testing.T) {
	t.Parallel()
	testenv.Ledgers(t, func(t *testing.T, l *ledger.Ledger) {
		ruling, reached := new(verdicts.Escalate), map[string]int{}
		f := newStillFixture(t, app.Config{Ledger: l, Limits: modelLimits, Judge: scriptedJudge(func(context.Context, prefilter.Input) verdicts.Decision { return *ruling })}, modelPolicy)
		for seed := range uint64(16) {
			m := &model{fixture: f, random: rand.New(rand.NewPCG(seed, 0)), ruling: ruling, reached: reached, tenant: fmt.Sprint("seed-", seed)}
			m.start()
			steps := []func(){m.submit, m.submit, m.retry, m.retry, m.retry, m.judge, m.review, m.review, m.redeem, m.withdraw, m.pass, m.change}
			for range 70 {
				pick(m, steps...)()
				m.compare()
			}
		}
		for _, outcome := range []string{
			"joined open", "joined case", "joined approved", "joined denied", "retried expired", "retried blocked", "new actor", "new generation",
			"new version", "redeemed", "forbidden", "approval_expired", "already_redeemed", "withdrawn", "held open",
		} {
			if reached[outcome] == 0 {
				t.Errorf("no seed reached %q: %v", outcome, reached)
			}
		}
	})
}

func pick[T any](m *model, from ...T) T { return from[m.random.IntN(len(from))] }

func (m *model) require(holds bool, format string, args ...any) {
	m.t.Helper()
	if !holds {
		m.t.Fatalf("%s: %s, after:\n%s", m.tenant, fmt.Sprintf(format, args...), strings.Join(m.log, "\n"))
	}
}

func (m *model) expectCode(err error, want string) {
	m.t.Helper()
	got := ""
	if refused, ok := errors.AsType[*refusal.Error](err); ok {
		got, err = refused.Code, nil
	}
	m.require(err == nil && got == want, "got %q (%v), want %q", got, err, want)
	m.reached[want]++
}

func (m *model) note(step ...any) { m.log = append(m.log, fmt.Sprintf("%+v", step)) }

func (m *model) start() {
	for _, scopes := range [][]string{{"pay"}, {"pay"}, nil} {
		m.keys = append(m.keys, m.key(ledger.Key{Role: ledger.Pipeline, Tenant: m.tenant, Scopes: scopes}))
	}
	m.owner = m.key(ledger.Key{Role: ledger.Owner, Tenant: m.tenant})
	files := policyapi.Files{"policy.yaml": strings.Replace(modelPolicy, "approval_required", "block", 1), "tests/a.yaml": apptest.PassingTest}
	pushed, err := m.Rollout.PushPolicy(m.t.Context(), m.owner, policyapi.Push{Files: files})
	m.must(err)
	m.lax, m.strict = m.compile(modelPolicy).Version, pushed.Version
	m.version = m.lax
	m.reopen()
}

func (m *model) reopen() {
	_, err := m.OpenTask(m.t.Context(), m.keys[0], proposals.Task{ID: "task", Context: proposals.Context{Task: "Do it."}})
	m.must(err)
	m.generation, m.closed = m.generation+1, false
}

// among picks one of the last few proposals in any of the states, or nil.
func (m *model) among(states ...string) *modelled {
	found := slices.DeleteFunc(slices.Clone(m.proposals), func(p *modelled) bool { return len(states) > 0 && !slices.Contains(states, p.state) })
	if len(found) == 0 {
		return nil
	}
	return pick(m, found[max(0, len(found)-4):]...)
}

func (m *model) fits(amount int) bool {
	for _, p := range m.proposals {
		if p.state == "approved" || p.state == "redeemed" {
			amount += p.amount
		}
	}
	return amount <= 100
}

func (m *model) submit() {
	m.propose(request{key: m.keys[0].ID, user: "ana", tool: pick(m, "pay", "judged_pay", "held_pay", "held_pay"), amount: pick(m, 5, 20, 60)}, nil)
}

func (m *model) retry() {
	if p := m.among(); p != nil {
		r := p.request
		r.key, r.user = pick(m, r.key, r.key, r.key, pick(m, m.keys...).ID), pick(m, r.user, r.user, r.user, r.user, "ben")
		m.propose(r, p)
	}
}

func (m *model) propose(r request, retried *modelled) {
	if m.closed {
		m.reopen()
	}
	r.generation, r.version = m.generation, m.version
	key := m.keys[slices.IndexFunc(m.keys, func(k ledger.Key) bool { return k.ID == r.key })]
	p := propose("task", call(r.tool, r.amount))
	p.Actor.User, p.IdempotencyKey = r.user, fmt.Sprint(len(m.log))
	answer, err := m.Submit(m.t.Context(), key, p)
	m.note("propose", r, answer.ID)
	m.expectCode(err, "")

	forbidden := len(key.Scopes) == 0 || r.tool == "held_pay" && r.version == m.strict
	if earlier := m.joinable(r); earlier != nil && !forbidden && (m.fits(r.amount) || earlier.state == "approved") {
		m.require(answer.ID == earlier.id, "the retry did not join %+v", earlier)
		m.reached["joined "+earlier.state]++
		return
	}
	m.require(!slices.ContainsFunc(m.proposals, func(p *modelled) bool { return p.id == answer.ID }), "it joined another")
	added := &modelled{request: r, id: answer.ID}
	if forbidden || !m.fits(r.amount) {
		m.enter(added, "blocked")
	} else {
		m.enter(added, map[string]string{"pay": "approved", "judged_pay": "open", "held_pay": "case"}[r.tool])
	}
	m.proposals = append(m.proposals, added)
	if retried != nil {
		m.reached["retried "+retried.state]++
		for outcome, differs := range map[string]bool{
			"new actor": r.key != retried.key, "new generation": r.generation != retried.generation, "new version": r.version != retried.version,
		} {
			if differs && retried.state != "blocked" {
				m.reached[outcome]++
			}
		}
	}
}

func (m *model) joinable(r request) (found *modelled) {
	for _, p := range m.proposals {
		if p.request == r && (p.state == "open" || p.state == "denied" || p.live()) {
			m.require(found == nil, "%+v and %+v both answer for one call", found, p)
			found = p
		}
	}
	return found
}

// live reports whether an analyst has yet to answer, or has approved a call that can still be redeemed.
func (p *modelled) live() bool { return p.state == "case" || p.state == "approved" && p.reviewed }

func (m *model) enter(p *modelled, state string) {
	if state == "case" && (m.closed || p.generation != m.generation) {
		state = "withdrawn"
	}
	ttl := map[string]time.Duration{"open": modelLimits.Deadline, "case": modelLimits.ReviewTTL, "approved": modelLimits.ApprovalTTL}[state]
	if state == "approved" && p.reviewed {
		ttl = modelLimits.AnalystApprovalTTL
	}
	p.state, p.ends = state, m.now+ttl
}

func (m *model) judge() {
	p := m.among("open")
	if p == nil {
		return
	}
	*m.ruling = pick(m, verdicts.Approved, verdicts.Escalate, verdicts.Escalate, verdicts.Blocked)
	m.note("judge", p.id, *m.ruling)
	pending, err := m.Ledger.Read(m.t.Context()).Pending(m.tenant, p.id)
	m.must(err)
	m.must(m.JudgePending(m.t.Context(), pending))
	switch {
	case *m.ruling == verdicts.Escalate:
		m.enter(p, "case")
	case *m.ruling == verdicts.Approved && m.fits(p.amount):
		m.enter(p, "approved")
	default:
		m.enter(p, "blocked")
	}
}

func (m *model) review() {
	p := m.among("case")
	if p == nil {
		return
	}
	outcome := pick(m, verdicts.Approve, verdicts.Approve, verdicts.Deny)
	m.note("review", p.id, outcome)
	_, err := m.Review.Decide(m.t.Context(), m.owner, p.id, verdicts.Review{Decision: outcome, Digest: call(p.tool, p.amount).Digest()})
	if outcome == verdicts.Approve && !m.fits(p.amount) {
		m.expectCode(err, "limit_exceeded")
		return
	}
	m.expectCode(err, "")
	p.reviewed = true
	m.enter(p, map[verdicts.Outcome]string{verdicts.Approve: "approved", verdicts.Deny: "denied"}[outcome])
}

func (m *model) redeem() {
	p, key := pick(m, m.among(), m.among("approved", "lapsed", "redeemed")), pick(m, m.keys...)
	if p == nil {
		return
	}
	m.note("redeem", p.id, key.Scopes)
	err := m.Redeem(m.t.Context(), key, p.id, call(p.tool, p.amount), "")
	switch {
	case p.state != "approved":
		m.expectCode(err, cmp.Or(map[string]string{"redeemed": "already_redeemed", "lapsed": "approval_expired"}[p.state], "not_approved"))
	case len(key.Scopes) == 0:
		m.expectCode(err, "forbidden")
	case p.reviewed && p.version != m.version && m.now-(p.ends-modelLimits.AnalystApprovalTTL) > modelLimits.ApprovalTTL:
		m.expectCode(err, "approval_expired")
		m.enter(p, "lapsed")
	default:
		m.expectCode(err, "")
		m.enter(p, "redeemed")
		m.reached["redeemed"]++
	}
}

func (m *model) withdraw() {
	p := m.among()
	if p == nil {
		return
	}
	m.note("withdraw", p.id)
	_, err := m.Withdraw(m.t.Context(), m.keys[0], p.id)
	m.expectCode(err, map[string]string{"redeemed": "already_redeemed"}[p.state])
	m.takeBack(p)
}

func (m *model) takeBack(p *modelled) {
	if state, ok := map[string]string{"open": "withdrawn", "case": "withdrawn", "approved": "lapsed"}[p.state]; ok {
		m.enter(p, state)
		m.reached[state]++
	}
}

// change closes the task, or activates the other version of the policy.
func (m *model) change() {
	if m.random.IntN(2) == 0 {
		m.version = pick(m, m.lax, m.lax, m.strict)
		m.note("activate", m.version)
		_, err := m.Rollout.ActivatePolicy(m.t.Context(), m.owner, "shop", m.version)
		m.must(err)
		return
	}
	m.note("close")
	m.must(m.CloseTask(m.t.Context(), m.keys[0], "task"))
	m.closed = true
	for _, p := range m.proposals {
		if p.live() {
			m.takeBack(p)
		}
	}
}

// pass lets time go by.
func (m *model) pass() {
	d := pick(m, 6*time.Minute, 40*time.Minute, 2*time.Hour, 2*time.Hour)
	m.note("pass", d)
	m.now += d
	m.age(m.tenant, d)
	task, err := m.Ledger.Read(m.t.Context()).Task(m.tenant, "task")
	m.must(err)
	m.closed = !task.OpenAt(time.Now())
	for _, p := range m.proposals {
		if next, ok := map[string]string{"open": "case", "case": "expired", "approved": "lapsed"}[p.state]; ok && p.ends <= m.now {
			m.enter(p, next)
		} else if p.live() && d > modelLimits.TaskIdle {
			m.require(!m.closed, "the task went idle under %+v", p)
			m.reached["held open"]++
		}
	}
}

// compare checks the stored state of the latest proposals.
func (m *model) compare() {
	for _, p := range m.proposals[max(0, len(m.proposals)-8):] {
		r, err := m.Ledger.Read(m.t.Context()).Record(m.tenant, p.id)
		var got string
		switch {
		case errors.Is(err, ledger.ErrNotFound):
			got = "open"
		case err != nil:
			m.t.Fatal(err)
		case !r.RedeemedAt.IsZero():
			got = "redeemed"
		case r.Permits() && time.Now().Before(r.ExpiresAt):
			got = "approved"
		case r.Permits():
			got = "lapsed"
		case r.Decision == verdicts.Blocked:
			got = "blocked"
		case r.Resolution == nil:
			got = "case"
		default:
			got = strings.Replace(string(r.Resolution.Decision), "deny", "denied", 1)
		}
		m.require(got == p.state, "%+v is %s", p, got)
	}
}
