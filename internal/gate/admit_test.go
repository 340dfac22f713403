package gate_test

import (
	"context"
	"errors"
	"os/exec"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"github.com/redis/go-redis/v9"

	"gavel/internal/app"
	"gavel/internal/app/apptest"
	"gavel/internal/fresh"
	"gavel/internal/gate"
	"gavel/internal/testenv"
	"gavel/judge/prefilter"
	"gavel/prompts"
	"gavel/proposals"
	"gavel/verdicts"
	"gavel/verdicts/ledger"
	"gavel/workers"
)

func TestVerdictIsStoredAsItWasHeard(t *testing.T) {
	inEachEngine(t, gate.Limits{}, func(f *fixture) {
		for tool, want := range map[string]verdicts.Decision{
			"read": verdicts.Approved, "judged": verdicts.Approved, "blocked": verdicts.Blocked, "held": verdicts.Escalate,
		} {
			got := f.expect(want, propose("", call(tool, 1)))
			stored, err := f.Await(f.t.Context(), f.analyst, got.ID, 0, false)
			f.must(err)
			if diff := cmp.Diff(got, stored.Verdict, cmpopts.EquateEmpty()); diff != "" {
				f.t.Errorf("%s: %s", tool, diff)
			}
		}
		if raw, open := f.count("raw"), f.count("pending"); raw != 1 || open != 0 {
			f.t.Errorf("%d raw rows and %d open proposals remain, want only the escalation's case", raw, open)
		}
	})
}

func TestIdempotencyKey(t *testing.T) {
	inEachEngine(t, gate.Limits{}, func(f *fixture) {
		for _, tool := range []string{"read", "judged"} {
			p := propose("", call(tool, 1))
			p.IdempotencyKey = tool
			ids := make([]string, 8)
			apptest.Together(len(ids), func(i int) bool {
				if v, err := f.try(f.pipeline, p); err == nil {
					ids[i] = v.ID
				}
				return true
			})
			if ids = slices.Compact(ids); len(ids) != 1 || ids[0] == "" {
				f.t.Errorf("%s: got the ids %q", tool, ids)
			}
			p.Call = call(tool, 2)
			_, err := f.try(f.pipeline, p)
			f.refused(err, "idempotency_mismatch")
			_, err = f.try(f.key(ledger.Key{Role: ledger.Pipeline, Tenant: "other"}), p)
			f.must(err)
		}
		if n := f.count("verdicts"); n != 4 {
			f.t.Errorf("got %d verdicts, want 4", n)
		}
	})
}

func TestRolesAndTenants(t *testing.T) {
	inEachEngine(t, gate.Limits{}, func(f *fixture) {
		ctx, c := f.t.Context(), call("held", 1)
		v := f.expect(verdicts.Escalate, propose("", c))
		approve := verdicts.Review{Decision: verdicts.Approve, Digest: v.Digest}
		_, err := f.Review.Decide(ctx, f.pipeline, v.ID, approve)
		f.refused(err, "forbidden")
		_, err = f.try(f.analyst, propose("", c))
		f.refused(err, "forbidden")
		f.refused(f.Redeem(ctx, f.analyst, v.ID, c, ""), "forbidden")

		stranger := f.key(ledger.Key{Role: ledger.Pipeline, Tenant: "other"})
		_, err = f.Await(ctx, stranger, v.ID, 0, false)
		f.refused(err, "not_found")
		_, err = f.Review.Decide(ctx, f.key(ledger.Key{Role: ledger.Analyst, Tenant: "other"}), v.ID, approve)
		f.refused(err, "not_found")
		f.must(f.review(v, verdicts.Approve))
		f.refused(f.Redeem(ctx, stranger, v.ID, c, ""), "not_found")
		_, err = f.try(stranger, propose(f.open(""), c))
		f.refused(err, "task_not_found")
	})
}

func TestRevokedKeyIsRefused(t *testing.T) {
	inEachEngine(t, gate.Limits{}, func(f *fixture) {
		key, secret := apptest.Key(f.t, f.App, ledger.Key{Role: ledger.Pipeline, Scopes: []string{"a"}})
		if got, err := f.Keys.Authenticate(f.t.Context(), secret); err != nil || !cmp.Equal(got, key, cmpopts.EquateEmpty()) {
			f.t.Errorf("got %+v, %v; want %+v", got, err, key)
		}
		f.must(f.Ledger.RevokeKey(f.t.Context(), key.ID))
		time.Sleep(fresh.Staleness)
		for _, bad := range []string{secret, "", ledger.Hash(secret)} {
			_, err := f.Keys.Authenticate(f.t.Context(), bad)
			f.refused(err, "unauthorized")
		}
	})
}

func TestActorOnlyNarrowsScopes(t *testing.T) {
	t.Parallel()
	f := newFixture(t, app.Config{})
	admin := []string{"admin"}
	for _, c := range []struct {
		key, actor []string
		want       verdicts.Decision
	}{
		{admin, nil, verdicts.Approved},
		{admin, admin, verdicts.Approved},
		{admin, []string{}, verdicts.Blocked},
		{nil, admin, verdicts.Blocked},
		{[]string{"other"}, []string{"*"}, verdicts.Blocked},
		{[]string{"*"}, admin, verdicts.Approved},
		{[]string{"*"}, nil, verdicts.Blocked},
	} {
		p := propose("", call("scoped", 1))
		p.Actor.Scopes = c.actor
		if v, err := f.try(f.key(ledger.Key{Role: ledger.Pipeline, Scopes: c.key}), p); err != nil || v.Decision != c.want {
			t.Errorf("%+v: got %+v, %v", c, v, err)
		}
	}
}

// point stores a second version of the fixture's policy, which blocks reads, and points the default tenant at it.
func (f *fixture) point(pointer func(version string) ledger.Pointer) *prompts.Policy {
	strict := f.compile(strings.Replace(fixturePolicy, "read: {effect: read,", "read: {effect: read, action: block,", 1))
	f.must(f.Ledger.Write(f.t.Context(), func(tx *ledger.Tx) error {
		p := pointer(strict.Version)
		p.Tenant, p.Name = ledger.DefaultTenant, "shop"
		_, adding := tx.AddPolicyVersion(ledger.PolicyVersion{Tenant: p.Tenant, Name: p.Name, Version: strict.Version, Files: strict.Files})
		_, setting := tx.SetPointer(p)
		return errors.Join(adding, setting)
	}))
	time.Sleep(fresh.Staleness)
	return strict
}

func activate(version string) ledger.Pointer { return ledger.Pointer{Active: version} }

func TestKeyLimitsThePolicy(t *testing.T) {
	t.Parallel()
	f := newFixture(t, app.Config{})
	old, active := f.compile(fixturePolicy).Version, f.point(activate).Version
	for _, c := range []struct{ tenant, allowed, asked, want string }{
		{"", "", "", active},
		{"", "", "shop@" + active, active},
		{"", "", "shop@" + old, "policy_not_allowed"},
		{"", "", "default", "policy_not_allowed"},
		{"", "", "nonesuch", "unknown_policy"},
		{"", "*", "", active},
		{"", "*", "shop@" + old, "policy_not_allowed"},
		{"", "shop@*", "", active},
		{"", "shop@*", "shop@" + old, old},
		{"", "shop@*", "shop@nonesuch", "unknown_policy"},
		{"", "shop@" + old, "", old},
		{"", "shop@" + old, "shop", old},
		{"other", "", "", old},
		{"other", "*@*", "shop@" + active, "unknown_policy"},
	} {
		p := propose("", call("read", 1))
		p.Policy = c.asked
		v, err := f.try(f.key(ledger.Key{Role: ledger.Pipeline, Tenant: c.tenant, Policies: strings.Fields(c.allowed)}), p)
		if err != nil {
			f.refused(err, c.want)
		} else if v.Policy.Version != c.want {
			t.Errorf("%+v: got %s", c, v.Policy.Version)
		}
	}
}

func TestProposalKeepsItsVersionAndRestartKeepsTheOwners(t *testing.T) {
	t.Parallel()
	proceed := make(chan struct{})
	f := newFixture(t, app.Config{Judge: scriptedJudge(func(context.Context, prefilter.Input) verdicts.Decision {
		<-proceed
		return verdicts.Approved
	})})
	open, err := f.Submit(t.Context(), f.pipeline, propose("", call("judged", 1)))
	f.must(err)
	strict := f.point(activate)
	close(proceed)
	if answer, err := f.Await(t.Context(), f.pipeline, open.ID, time.Minute, false); err != nil || answer.Verdict.Policy.Version == strict.Version {
		t.Errorf("got %+v, %v", answer.Verdict, err)
	}
	newFixture(t, app.Config{Ledger: f.Ledger}).expect(verdicts.Blocked, propose("", call("read", 1)))
}

func TestShadowIsRecordedAndNeverWaitedFor(t *testing.T) {
	t.Parallel()
	proceed := make(chan struct{})
	f := newFixture(t, app.Config{Judge: scriptedJudge(func(_ context.Context, c prefilter.Input) verdicts.Decision {
		<-proceed
		return prefilter.Screen(c).Decision
	})})
	f.point(func(version string) ledger.Pointer { return ledger.Pointer{Shadow: version} })
	for range 5 {
		f.expect(verdicts.Approved, propose("", call("read", 1)))
	}
	close(proceed)
	apptest.Eventually(f.t, "five shadow blocks", func() bool { return f.count("shadows WHERE decision = 'BLOCKED'") == 5 })
}

func TestCaptureKeepsOneTenantsCasesForATime(t *testing.T) {
	inEachEngine(t, gate.Limits{}, func(f *fixture) {
		capture := func(until time.Time) {
			f.must(f.Ledger.Write(f.t.Context(), func(tx *ledger.Tx) error {
				return tx.SetCapture(ledger.Capture{Tenant: ledger.DefaultTenant, EndsAt: until, KeepUntil: until}, "")
			}))
			time.Sleep(fresh.Staleness)
		}
		capture(time.Now().Add(time.Hour))
		f.expect(verdicts.Approved, propose("", call("read", 1)))
		f.expect(verdicts.Approved, propose("", call("judged", 1)))
		held := f.expect(verdicts.Escalate, propose("", call("held", 1)))
		_, err := f.try(f.key(ledger.Key{Role: ledger.Pipeline, Tenant: "other"}), propose("", call("read", 1)))
		f.must(err)
		if n := f.count("raw WHERE kind = 'case'"); n != 3 {
			f.t.Errorf("%d cases are held, want 3", n)
		}
		capture(time.Time{})
		apptest.Eventually(f.t, "only the open case is held", func() bool { return f.count("raw") == 1 })
		f.must(f.review(held, verdicts.Approve))
		if n := f.count("raw"); n != 0 {
			f.t.Errorf("%d raw rows remain", n)
		}
	})
}

func TestCanaryLeavesNoTrace(t *testing.T) {
	t.Parallel()
	const canary = "canary-7f3a9"
	dir, url := t.TempDir(), testenv.Redis(t)
	l := testenv.Open(t, dir, "")
	queue, err := workers.Open(l, url)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { queue.Close() })
	f := newFixture(t, app.Config{Ledger: l, Queue: queue, Judge: scriptedJudge(func(context.Context, prefilter.Input) verdicts.Decision { return verdicts.Escalate })})
	task, err := f.OpenTask(t.Context(), f.pipeline, proposals.Task{Context: proposals.Context{Task: canary}, Actor: proposals.Actor{User: canary}})
	f.must(err)
	p := propose(task, call("judged", canary))
	v := f.expect(verdicts.Escalate, p)
	// Another process looks, since closing one of SQLite's files in this one would drop its locks.
	onDisk := func() bool { return exec.Command("grep", "-rqa", canary, dir).Run() == nil }
	if !onDisk() {
		t.Fatal("the search misses an open case")
	}
	f.must(errors.Join(f.review(v, verdicts.Deny), f.CloseTask(t.Context(), f.pipeline, task)))
	apptest.Eventually(f.t, "the canary is in no file", func() bool { return !onDisk() })

	options, err := redis.ParseURL(url)
	f.must(err)
	client := redis.NewClient(options)
	defer client.Close()
	f.must(client.ConfigSet(t.Context(), "rdbcompression", "no").Err())
	for _, key := range client.Keys(t.Context(), "*").Val() {
		if strings.Contains(key+client.Dump(t.Context(), key).Val(), canary) {
			t.Errorf("the canary is in the Redis key %s", key)
		}
	}
}

func TestStuckJudge(t *testing.T) {
	t.Parallel()
	stuck := make(chan struct{})
	f := newFixture(t, app.Config{
		Limits: gate.Limits{MaxWaiting: 2, Deadline: 2 * time.Second},
		Judge: scriptedJudge(func(context.Context, prefilter.Input) verdicts.Decision {
			<-stuck
			return verdicts.Approved
		}),
	})
	defer close(stuck)
	var ids []string
	apptest.Eventually(f.t, "the queue is full", func() bool {
		answer, err := f.Submit(t.Context(), f.pipeline, propose("", call("judged", 1)))
		if ids = append(ids, answer.ID); err != nil {
			f.refused(err, "queue_full")
		}
		return err != nil
	})
	f.expect(verdicts.Approved, propose("", call("read", 1)))
	for _, id := range ids[:len(ids)-1] {
		answer, err := f.Await(t.Context(), f.pipeline, id, time.Minute, false)
		if err != nil || answer.Verdict.Decision != verdicts.Escalate || answer.Verdict.Stage != verdicts.StageFallback {
			t.Fatalf("got %+v, %v", answer.Verdict, err)
		}
	}
}

func TestPoisonProposalEscalates(t *testing.T) {
	t.Parallel()
	f := newFixture(t, app.Config{Judge: scriptedJudge(func(context.Context, prefilter.Input) verdicts.Decision { panic("poison") })})
	open, err := f.Submit(t.Context(), f.pipeline, propose("", call("judged", 1)))
	f.must(err)
	apptest.Eventually(f.t, "it has a verdict", func() bool {
		// Each claim is made to lapse now, and not after its lease.
		f.must(f.Ledger.Write(t.Context(), func(tx *ledger.Tx) error {
			_, err := tx.Exec(`UPDATE pending SET claimed_until = 1 WHERE claimed_until > 0`)
			return err
		}))
		open, err = f.Await(t.Context(), f.pipeline, open.ID, 0, false)
		return err != nil || open.Verdict != nil
	})
	if v := open.Verdict; v == nil || v.Decision != verdicts.Escalate || v.Reasons[0].Code != "worker_failed" {
		t.Errorf("got %+v, %v", v, err)
	}
}
