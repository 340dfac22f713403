package console_test

import (
	"encoding/csv"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"testing"

	"gavel/internal/app"
	"gavel/internal/app/apptest"
	"gavel/internal/spending"
	"gavel/verdicts"
	"gavel/verdicts/ledger"
	"gavel/verdicts/policyapi"
)

// checkFigures follows every count on the dashboard to the records behind it.
func checkFigures(t *testing.T, s *site, v *visitor) {
	c := s.escalate()
	s.sendEmail("x@elsewhere.example", "", "")
	for n, amount := range []int{10, 2000, 3000, 9000} {
		s.pay(n, amount)
	}
	s.submit(s.proposal("pay_batch", nil, ""))
	v.decide(c, "approve").has("Approved")
	must(t, s.app.Ledger.Fold(t.Context()))
	for _, query := range []string{"period=1h", "period=30d&version=office@" + c.Policy.Version} {
		page := v.get("dashboard?"+query).has("<code>cap_large</code><strong>", "<code>approval_required</code>", `class="bar ESCALATE"`)
		page.lacks("NaN")
		figures := page.find(`href="(/console/audit[^"]+)">(?:<code>[^<]*</code><strong>|of )?(\d+)[< ]`)
		if len(figures) < 20 {
			t.Errorf("only %d figures have links", len(figures))
		}
		for _, figure := range figures {
			if got := strconv.Itoa(v.get(figure[0]).rows()); got != figure[1] {
				t.Errorf("the figure %s leads to %s records at %s", figure[1], got, figure[0])
			}
		}
	}
}

func TestEachFigureLeadsToExactlyItsRecords(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	v := s.signIn(analyst)
	checkFigures(t, s, v)
	v.get("dashboard?version=office@idle").has(`value="office@idle" selected`, "gave no verdict in this period").lacks("NaN")
}

func TestTheDashboardPricesTheJudgesTokens(t *testing.T) {
	t.Parallel()
	settings := map[string]string{spending.BudgetVariable: "5000000", spending.PricesVariable: "input=2,cached=0.5,output=8"}
	costs, err := spending.FromEnv(func(name string) string { return settings[name] })
	must(t, err)
	s := startSite(t, app.Config{Spending: costs}, httptest.NewServer)
	must(t, s.app.Ledger.Write(t.Context(), func(tx *ledger.Tx) error {
		r := &ledger.Record{Tenant: s.pipeline.Tenant, DecidedAt: tx.Now}
		r.ID, r.Decision = "judged", verdicts.Approved
		r.Evidence.Judge = &verdicts.Session{InputTokens: 2_000_000, CachedTokens: 1_000_000, OutputTokens: 100_000}
		return errors.Join(tx.AddVerdict(r), tx.AddJudgeTokens(r.Tenant, 2_100_000))
	}))
	must(t, s.app.Ledger.Fold(t.Context()))
	s.signIn(analyst).get("dashboard").has("costing 3.30", `"Cost">3.30<`, "<strong>2,100,000</strong>", "of 5,000,000 tokens")
}

func TestTheTopToolIsRankedAmongAnyNumberOfNames(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	must(t, s.app.Ledger.Write(t.Context(), func(tx *ledger.Tx) (err error) {
		for i := 0; i < 303 && err == nil; i++ {
			r := &ledger.Record{Tenant: s.pipeline.Tenant, DecidedAt: tx.Now}
			r.ID, r.Decision, r.Evidence.Tool = fmt.Sprint(i), verdicts.Blocked, fmt.Sprint("tool_", min(i, 300))
			err = tx.AddVerdict(r)
		}
		return err
	}))
	must(t, s.app.Ledger.Fold(t.Context()))
	s.signIn(analyst).get("dashboard").has("<code>tool_300</code><strong>3<")
}

func TestAuditSearchAndExportKnowWhoAndWhy(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	v, c := s.signIn(ledger.Key{Role: ledger.Analyst, Name: "Équipe de nuit"}), s.pay(1, 2000)
	s.pay(2, 9000)
	s.submit(s.proposal("pay_batch", nil, ""))
	must(t, s.app.Ledger.Write(t.Context(), func(tx *ledger.Tx) error {
		r := &ledger.Record{Tenant: s.pipeline.Tenant, TaskID: "ticket-7", DecidedAt: tx.Now}
		r.ID, r.Decision, r.Policy, r.Evidence.Tool = "in-task", verdicts.Approved, c.Policy, "read"
		return tx.AddVerdict(r)
	}))
	v.decide(c, "deny", "note", "Not ours.").has("Denied")
	for search, want := range map[string]int{
		"pay": 3, "PAY_BATCH": 1, "pay*": 4, "*batch": 1, "pa": 0, "équipe": 1, "cap": 1, "ticket-7": 1, "pay blocked": 1, c.Digest[:20]: 2, c.Digest[7:17]: 2,
	} {
		if got := v.get("audit?q=" + url.QueryEscape(search)).rows(); got != want {
			t.Errorf("%q finds %d events, want %d", search, got, want)
		}
	}
	v.get("audit?since=yesterday").is(http.StatusBadRequest, "is not a time")
	v.get("audit?outcome=denied").is(http.StatusBadRequest, "outcome is one or more of")

	rows, err := csv.NewReader(strings.NewReader(v.get("audit.csv?subject=" + c.ID).has().body)).ReadAll()
	must(t, err)
	cell := func(row int, column string) string { return rows[row][slices.Index(rows[0], column)] }
	if !strings.Contains(cell(1, "why"), "a person must approve") || cell(1, "rules") != "cap_large" || cell(1, "policy") != "office" ||
		cell(2, "who") != "Équipe de nuit" || cell(2, "why") != "Not ours." {
		t.Errorf("the export is %q", rows)
	}
}

func TestThePoliciesPageFollowsARollout(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	v, owner, ctx := s.signIn(analyst), s.key(ledger.Key{Role: ledger.Owner, Name: "policy team"}), t.Context()
	push := func(note, old, replacement string) string {
		files := policyapi.Files{"policy.yaml": strings.Replace(officePolicy, old, replacement, 1), "tests/any.yaml": apptest.PassingTest}
		pushed, err := s.app.Rollout.PushPolicy(ctx, owner, policyapi.Push{Note: note, Files: files})
		must(t, err)
		return pushed.Version
	}
	before := s.escalate()
	push("Abandoned.", "5000", "7777")
	strict := push("Stop all mail.", "approval_required", "block")
	v.get("policies").has("The whole of", ">name: office<").lacks("in shadow")

	_, err := s.app.Rollout.ShadowPolicy(ctx, owner, "office", strict)
	must(t, err)
	// A server that stopped with this call in its backlog never compares it.
	must(t, s.app.Ledger.Write(ctx, func(tx *ledger.Tx) error {
		r := &ledger.Record{Tenant: owner.Tenant, AdmittedAt: tx.Now, DecidedAt: tx.Now}
		r.ID, r.Decision, r.Policy = "dropped", verdicts.Approved, before.Policy
		return tx.AddVerdict(r)
	}))
	v.get("policies").has("1 waiting for a ruling, and 0 that")
	apptest.Eventually(t, "a later call is compared", func() bool {
		s.escalate()
		return strings.Contains(v.get("policies").body, "0 waiting for a ruling, and 1 that the shadow never judged")
	})
	v.get("policies").has("Stop all mail.", `<span class="removed">-    action: approval_required`, "× ESCALATE → BLOCKED", "needs a person").lacks("7777")
	v.get("policies?from=none&version=" + strict).has(">    action: block<")

	_, err = s.app.Rollout.ActivatePolicy(ctx, owner, "office", strict)
	must(t, err)
	_, err = s.app.Rollout.RollBackPolicy(ctx, owner, "office")
	must(t, err)
	v.get("policies").has("Rolled back to", "from <code>"+strict[:8], "policy team", ">rolled back<")
	v.get("policies?name=none").is(http.StatusNotFound)
}
