package console_test

import (
	"net/http"
	"net/url"
	"strings"
	"sync"
	"testing"

	"gavel/internal/app/apptest"
	"gavel/verdicts"
	"gavel/verdicts/ledger"
	"gavel/verdicts/policyapi"
)

var analyst = ledger.Key{Role: ledger.Analyst, Name: "day shift"}

func TestOnlyAnalystsAndOwnersSignIn(t *testing.T) {
	d := newDesk(t)
	v, c := d.visitor(), d.escalate()
	v.post("sign-in", "key", "gvl_wrong").is(http.StatusUnauthorized, "unknown or revoked")
	v.post("sign-in", "key", d.secret(ledger.Key{Role: ledger.Pipeline})).is(http.StatusForbidden, "role is pipeline")
	for _, path := range []string{"", "cases/" + c.ID, "cases/" + c.ID + "/context", "dashboard", "policies", "audit", "audit.csv"} {
		v.get(path).is(http.StatusOK, "Sign in to review").lacks("send_email")
	}
	secret := d.secret(ledger.Key{Role: ledger.Owner})
	for _, next := range []string{"//" + strings.TrimPrefix(d.url, "http://") + "/elsewhere", "/console/../elsewhere"} {
		v.post("sign-in?next="+url.QueryEscape(next), "key", secret).is(http.StatusOK, "Review queue")
	}
	page := v.post("sign-in?next=/console/cases/"+c.ID, "key", " "+secret+"\r\n").is(http.StatusOK, "PRIVATE")
	if policy := page.Header.Get("Content-Security-Policy"); !strings.HasPrefix(policy, "default-src 'none'") || strings.Contains(policy, "unsafe") ||
		page.Header.Get("Cache-Control") != "no-store" {
		t.Errorf("the headers are %v", page.Header)
	}
	if cookie := page.Request.Response.Cookies()[0]; !cookie.HttpOnly || cookie.SameSite != http.SameSiteLaxMode || strings.Contains(cookie.Value, secret) {
		t.Errorf("the cookie is %v", cookie)
	}
}

func TestASessionEndsWithSignOutOrRevocation(t *testing.T) {
	d := newDesk(t)
	key, secret := apptest.Key(t, d.app, analyst)
	v := d.visitor()
	cookies := v.post("sign-in", "key", secret).Request.Response.Cookies()
	v.post("sign-out").is(http.StatusOK, "Sign in to review")
	v.header.Set("Cookie", cookies[0].Name+"="+cookies[0].Value)
	v.get("").is(http.StatusOK, "Sign in to review")

	v = d.visitor()
	v.post("sign-in", "key", secret).is(http.StatusOK, "Review queue")
	must(t, d.app.Ledger.RevokeKey(t.Context(), key.ID))
	v.get("").is(http.StatusOK, "Sign in to review")
}

func TestACookieAloneDecidesNothing(t *testing.T) {
	d := newDesk(t)
	v, c := d.signIn(analyst), d.escalate()
	approve := func(v *visitor, csrf string) reply {
		return v.post("cases/"+c.ID, "decision", "approve", "digest", c.Digest, "csrf", csrf)
	}
	v.get("cases/" + c.ID).lacks("csrf")
	approve(v, "").is(http.StatusForbidden, "did not come from the page")
	approve(v, "a guess").is(http.StatusForbidden, "did not come from the page")
	v.header.Set("Sec-Fetch-Site", "same-site")
	approve(v, token).is(http.StatusForbidden, "cross-origin")

	tokenless := d.visitor()
	tokenless.post("sign-in", "key", d.secret(analyst))
	approve(tokenless, "").is(http.StatusForbidden, "did not come from the page")
	if r := d.resolution(c.ID); r != nil {
		t.Errorf("the case was closed with %+v", r)
	}
}

func TestATenantSeesNothingOfAnother(t *testing.T) {
	d := newDesk(t)
	v, c := d.signIn(ledger.Key{Role: ledger.Owner, Tenant: "other"}), d.escalate()
	must(t, d.app.Ledger.Fold(t.Context()))
	for _, path := range []string{"", "/context", "/status"} {
		v.get("cases/"+c.ID+path).is(http.StatusNotFound, "there is no case")
	}
	for _, path := range []string{"", "/claim"} {
		v.post("cases/"+c.ID+path, "decision", "approve", "digest", c.Digest, "csrf", token).is(http.StatusNotFound, "there is no case")
	}
	for _, path := range []string{"", "?q=send", "audit", "audit?subject=" + c.ID, "audit.jsonl"} {
		v.get(path).is(http.StatusOK, "").lacks("send_email")
	}
	v.get("dashboard").is(http.StatusOK, "No verdicts in this period")
}

func TestAnalystsWhoTakeTheNextCaseGetOneEach(t *testing.T) {
	d := newDesk(t)
	const shift = 6
	taken := make(chan string, shift)
	var visitors []*visitor
	for range shift {
		d.escalate()
		visitors = append(visitors, d.signIn(analyst))
	}
	var taking sync.WaitGroup
	for _, v := range visitors {
		taking.Go(func() { taken <- v.post("next", "csrf", token).Request.URL.Path })
	}
	taking.Wait()
	late, seen := d.signIn(ledger.Key{Role: ledger.Analyst}), map[string]bool{}
	for range shift {
		path := strings.TrimPrefix(<-taken, "/console/")
		seen[path] = true
		late.post(path+"/claim", "csrf", token).is(http.StatusConflict, "day shift has claimed this case")
		late.post(path+"/release", "csrf", token).is(http.StatusConflict, "day shift is reviewing this case")
	}
	if len(seen) != shift {
		t.Errorf("they took %v", seen)
	}
	late.post("next", "csrf", token).is(http.StatusOK, "No open case matches")
}

func TestARefusedDecisionKeepsTheCaseAndTheDraft(t *testing.T) {
	d := newDesk(t)
	v, c := d.signIn(analyst), d.escalate()
	decide := func(decision, digest, arguments string) reply {
		return v.post("cases/"+c.ID, "csrf", token, "note", "My reasons.", "decision", decision, "digest", digest, "arguments", arguments)
	}
	decide("approve", "sha256:other", "").is(http.StatusConflict, "digest is not that", "My reasons.")
	decide("modify", c.Digest, "").is(http.StatusBadRequest, "must be a JSON object")
	decide("modify", c.Digest, `{"to": half`).is(http.StatusBadRequest, "half</textarea>")
	decide("modify", c.Digest, `{"to":"x@elsewhere.example"}`).is(http.StatusUnprocessableEntity, "policy blocks the modified call")
	decide("deny", c.Digest, "").is(http.StatusOK, "Denied:", "Nothing to review")
	decide("approve", c.Digest, "").is(http.StatusConflict, "closed already", "by day shift", "My reasons.").lacks("PRIVATE")
	v.get("cases/"+c.ID+"/context").is(http.StatusOK, "Denied").lacks("PRIVATE")
}

func TestDecidingCanSaveAPolicyTest(t *testing.T) {
	d := newDesk(t)
	v, c := d.signIn(analyst), d.escalate()
	v.post("cases/"+c.ID, "csrf", token, "decision", "deny", "digest", c.Digest, "test", "on").
		is(http.StatusOK, "Denied", `href="data:application/yaml;base64,`, "Answer my mail.", "BLOCKED")
}

func TestDashboardAndAuditTellWhatHappened(t *testing.T) {
	d := newDesk(t)
	v, c := d.signIn(analyst), d.escalate()
	d.escalate()
	d.escalate()
	d.propose("x@elsewhere.example", "", "")
	v.post("cases/"+c.ID, "csrf", token, "decision", "approve", "digest", c.Digest)
	must(t, d.app.Ledger.Fold(t.Context()))
	for _, period := range ledger.Periods {
		v.get("dashboard?period="+period.Name+"&version=office@"+c.Policy.Version).is(http.StatusOK,
			"Verdicts</span><strong>4<", "25% of verdicts", "Approval rate</span><strong>100%<", `class="bar ESCALATE"`, ">send_email</a>").lacks("NaN")
	}
	v.get("dashboard?version=office@none").is(http.StatusOK, "Verdicts</span><strong>0<").lacks("NaN")
	v.get("audit?kind=review").is(http.StatusOK, "day shift", c.ID).lacks("BLOCKED")
	v.get("audit?since=yesterday").is(http.StatusBadRequest, "is not a time")
	if rows := strings.Count(v.get("audit.csv?kind=verdict").is(http.StatusOK, ",BLOCKED,send_email,").body, "\n"); rows != 5 {
		t.Errorf("the export has %d rows", rows)
	}
}

func TestPoliciesPageShowsTheDiffAndTheShadowsDisagreements(t *testing.T) {
	d := newDesk(t)
	v, live := d.signIn(analyst), d.escalate()
	v.get("policies").is(http.StatusOK, `<span class="added">&#43;name: office`).lacks("in shadow")

	owner, _ := apptest.Key(t, d.app, ledger.Key{Role: ledger.Owner})
	push := policyapi.Push{Note: "Stop all mail.", Files: policyapi.Files{"tests/a.yaml": apptest.PassingTest, "policy.yaml": strings.Replace(officePolicy, "approval_required", "block", 1)}}
	pushed, err := d.app.Rollout.PushPolicy(t.Context(), owner, push)
	must(t, err)
	_, err = d.app.Rollout.ShadowPolicy(t.Context(), owner, "office", pushed.Version)
	must(t, err)
	must(t, d.app.Ledger.Write(t.Context(), func(tx *ledger.Tx) error {
		return tx.AddShadow(owner.Tenant, live.ID, pushed.PolicyRef, verdicts.Ruling{Decision: verdicts.Blocked})
	}))
	v.get("policies").is(http.StatusOK, "Stop all mail.", `"file">policy.yaml</span><span class="info">@@`, `<span class="removed">-    action: approval_required`, "1 of 1 calls", live.ID)
	v.get("policies?name=none").is(http.StatusNotFound, "no")
}
