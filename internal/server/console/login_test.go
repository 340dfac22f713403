package console_test

import (
	"net/http"
	"strings"
	"testing"

	"gavel/internal/app/apptest"
	"gavel/internal/server/console"
	"gavel/verdicts/ledger"
)

func TestOnlyAnalystsAndOwnersSignIn(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	v, c := s.visitor(), s.escalate()
	v.post("sign-in", "key", "gvl_wrong").is(http.StatusUnauthorized, "unknown or revoked")
	v.post("sign-in", "key", s.secret(ledger.Key{Role: ledger.Pipeline})).is(http.StatusForbidden, "role is pipeline")
	v.decide(c, "approve").is(http.StatusUnauthorized)
	arriving := s.visitor()
	arriving.header.Set("Accept", "text/html")
	for _, path := range []string{"", "cases/" + c.ID, "cases/" + c.ID + "/context", "deny", "dashboard", "policies", "audit", "audit.csv"} {
		v.get(path).is(http.StatusUnauthorized)
		arriving.get(path).has("Sign in to review").lacks("send_email")
	}
	signedIn := v.post("sign-in", "key", " "+s.secret(ledger.Key{Role: ledger.Owner})+"\r\n").has()
	if cookies := signedIn.Cookies(); len(cookies) > 0 {
		t.Errorf("every port of the host would get %v", cookies)
	}
	v.header.Set(console.LoginHeader, signedIn.body)
	page := v.get("cases/" + c.ID).has("PRIVATE")
	if policy := page.Header.Get("Content-Security-Policy"); !strings.HasPrefix(policy, "default-src 'none'") || strings.Contains(policy, "unsafe") ||
		page.Header.Get("Cache-Control") != "no-store" {
		t.Errorf("the headers are %v", page.Header)
	}
}

func TestALoginEndsWithSignOutOrRevocation(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	v := s.signIn(analyst)
	v.post("sign-out").is(http.StatusNoContent)
	v.get("").is(http.StatusUnauthorized)

	key, secret := apptest.Key(t, s.app, analyst)
	v.header.Set(console.LoginHeader, v.post("sign-in", "key", secret).body)
	v.get("").has("Review queue")
	must(t, s.app.Ledger.RevokeKey(t.Context(), key.ID))
	v.get("").is(http.StatusUnauthorized)
}

func TestATenantSeesNothingOfAnother(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	v, c := s.signIn(ledger.Key{Role: ledger.Owner, Tenant: "other"}), s.escalate()
	must(t, s.app.Review.Summarise(t.Context()))
	must(t, s.app.Ledger.Fold(t.Context()))
	for _, path := range []string{"", "/context", "/status"} {
		v.get("cases/"+c.ID+path).is(http.StatusNotFound, "there is no case")
	}
	v.post("cases/" + c.ID + "/claim").is(http.StatusNotFound)
	v.decide(c, "approve").is(http.StatusNotFound)
	v.post("deny", "decision", "deny", "case", c.ID+" "+c.Digest).is(http.StatusNotFound)
	for _, path := range []string{"", "?q=eve", "deny", "dashboard", "audit", "audit?subject=" + c.ID, "audit.jsonl"} {
		v.get(path).has().lacks("send_email")
	}
}
