package rollout_test

import (
	"testing"
	"time"

	"gavel/internal/app"
	"gavel/internal/app/apptest"
	"gavel/internal/rollout"
	"gavel/internal/testenv"
	"gavel/prompts"
	"gavel/verdicts"
	"gavel/verdicts/ledger"
	"gavel/verdicts/policyapi"
)

// laxer approves the tool that served holds for an analyst, and blocks its read.
const laxer = `name: shop
tools:
  read: {effect: read, action: block, schema: {additionalProperties: true}}
  held: {effect: write, action: allow, schema: {additionalProperties: true}}
`

func (f *fixture) push(owner ledger.Key, text string) string {
	f.t.Helper()
	pushed, err := f.PushPolicy(f.t.Context(), owner, policyapi.Push{Files: policyapi.Files{prompts.PolicyFile: text, "tests/a.yaml": apptest.PassingTest}})
	f.must(err)
	return pushed.Version
}

func TestShadowActivateAndRollBack(t *testing.T) {
	t.Parallel()
	testenv.Ledgers(t, func(t *testing.T, l *ledger.Ledger) {
		f := newFixture(t, app.Config{Ledger: l})
		ctx, owner := f.t.Context(), f.key(ledger.Key{Role: ledger.Owner})
		version := f.push(owner, laxer)
		_, err := f.ShadowPolicy(ctx, owner, "shop", version[:6])
		f.must(err)
		f.expect(verdicts.Escalate, "held", 1)
		first := f.expect(verdicts.Approved, "read", 1).Policy.Version
		var report *policyapi.Comparison
		apptest.Eventually(t, "two shadow rulings", func() bool {
			report, err = f.ShadowReport(ctx, f.analyst, "shop", "")
			return err == nil && report.Compared == 2
		})
		if len(report.Flips) != 2 || report.Flips[0].Tool != "held" || report.Flips[0].To.Decision != verdicts.Approved {
			f.t.Errorf("the newly approved call is not first: %+v", report.Flips)
		}

		_, err = f.ActivatePolicy(ctx, owner, "shop", "shadow")
		f.must(err)
		f.expect(verdicts.Blocked, "read", 1)
		stranger := f.key(ledger.Key{Role: ledger.Pipeline, Tenant: "other"})
		if v, err := f.try(stranger, "read", 1); err != nil || v.Policy.Version != first {
			f.t.Errorf("another tenant got %+v, %v", v, err)
		}

		if undone := apptest.Together(4, func(int) bool { _, err := f.RollBackPolicy(ctx, owner, "shop"); return err == nil }); undone != 1 {
			f.t.Errorf("%d of the simultaneous rollbacks took effect", undone)
		}
		f.expect(verdicts.Approved, "read", 1)
		if log, err := f.PolicyLog(ctx, owner, "shop"); err != nil || len(log) != 2 {
			f.t.Errorf("log %+v, %v", log, err)
		}
		if events := f.app.Count(f.t, "audit WHERE kind IN ('policy.push', 'policy.shadow', 'policy.activate', 'policy.rollback')"); events != 4 {
			f.t.Errorf("%d audit events", events)
		}
	})
}

func TestAnUnfitPolicyChangesNothing(t *testing.T) {
	t.Parallel()
	f := newFixture(t, app.Config{})
	owner := f.key(ledger.Key{Role: ledger.Owner})
	stored := f.app.Count(f.t, "policy_versions")
	for _, text := range []string{laxer, "name: shop\nrules: 3"} {
		push := policyapi.Push{Files: policyapi.Files{prompts.PolicyFile: text}}
		if _, err := f.PushPolicy(t.Context(), owner, push); err == nil || f.app.Count(f.t, "policy_versions") != stored {
			t.Errorf("%q was stored: %v", text, err)
		}
	}
	_, err := f.ActivatePolicy(t.Context(), owner, "shop", f.push(owner, laxer+"secrets: [GAVEL_TEST_NEVER_SET]"))
	apptest.Refused(t, err, "secret_unset")
	f.expect(verdicts.Approved, "read", 1)
}

func TestEveryReadOfCaptureIsLogged(t *testing.T) {
	t.Parallel()
	testenv.Ledgers(t, func(t *testing.T, l *ledger.Ledger) {
		f := newFixture(t, app.Config{Ledger: l})
		ctx, owner := f.t.Context(), f.key(ledger.Key{Role: ledger.Owner})
		_, err := f.SetCapture(ctx, owner, time.Hour, time.Hour)
		f.must(err)
		const calls = 101 // one more than a page
		var id string
		for i := range calls {
			id = f.expect(verdicts.Approved, "read", i).ID
		}
		seen, pages, candidate := map[string]bool{}, 0, f.compile(laxer)
		for after := ""; pages == 0 || after != ""; pages++ {
			var page []rollout.Captured
			page, after, err = f.CapturedCases(ctx, owner, candidate, after)
			f.must(err)
			for _, captured := range page {
				seen[captured.Record.ID] = true
			}
		}
		_, err = f.Explain(ctx, f.analyst, id)
		f.must(err)
		_, err = f.SaveTest(ctx, f.analyst, id, "")
		f.must(err)
		if reads := f.app.Count(f.t, "audit WHERE kind = 'capture.read'"); len(seen) != calls || reads != 4 {
			f.t.Errorf("%d cases in %d pages, and %d logged reads", len(seen), pages, reads)
		}

		stranger := f.key(ledger.Key{Role: ledger.Owner, Tenant: "other"})
		_, _, err = f.CapturedCases(ctx, stranger, candidate, "")
		apptest.Refused(t, err, "not_captured")
		_, err = f.Explain(ctx, stranger, id)
		apptest.Refused(t, err, "not_found")
		_, err = f.Explain(ctx, f.pipeline, id)
		apptest.Refused(t, err, "forbidden")
	})
}
