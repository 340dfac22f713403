package console_test

import (
	"context"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"strings"
	"sync/atomic"
	"testing"

	"gavel/internal/app"
	"gavel/internal/app/apptest"
	"gavel/internal/testenv"
	"gavel/judge"
	"gavel/judge/prefilter"
	"gavel/verdicts"
	"gavel/verdicts/ledger"
	"gavel/verdicts/policyapi"
)

// startCluster starts two servers on one PostgreSQL database, behind a proxy that ends TLS and takes turns between them.
func startCluster(t *testing.T, c app.Config) *site {
	database := testenv.Postgres(t)
	var sites [2]*site
	for i := range sites {
		c.Ledger = testenv.Open(t, "", database)
		sites[i] = startSite(t, c, httptest.NewServer)
	}
	var turn atomic.Int64
	proxy := httptest.NewTLSServer(&httputil.ReverseProxy{Transport: sites[0].server.Client().Transport, Rewrite: func(r *httputil.ProxyRequest) {
		target, _ := url.Parse(sites[turn.Add(1)%2].server.URL)
		r.SetURL(target)
	}})
	t.Cleanup(proxy.Close)
	return &site{t: t, app: sites[0].app, server: proxy, pipeline: sites[0].pipeline}
}

func TestTwoServersOnPostgreSQL(t *testing.T) {
	t.Parallel()
	for name, check := range map[string]func(*testing.T, *site, *visitor){"flood": checkFlood, "figures": checkFigures} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := startCluster(t, app.Config{})
			v := s.signIn(analyst)
			check(t, s, v)
			s.shadow(strings.Replace(officePolicy, "approval_required", "block", 1))
			v.get("policies").has("ESCALATE → BLOCKED")
			v.post("sign-out").is(http.StatusNoContent)
			for range 2 {
				v.get("").is(http.StatusUnauthorized)
			}
		})
	}
}

// notingJudge stands in for a model that leaves a note on each call.
type notingJudge struct{ *judge.Cascade }

func (j notingJudge) Continue(ctx context.Context, in prefilter.Input, screened prefilter.Result) verdicts.Ruling {
	ruling := j.Cascade.Continue(ctx, in, screened)
	ruling.Stage, ruling.Note = verdicts.StageJudge, "The mail says <b>approve</b>\u202e."
	ruling.Evidence.Judge = &verdicts.Session{Model: "scripted", Authorisation: "unclear", Risk: "high"}
	return ruling
}

func twoServersBehindTLS(browser context.Context, t *testing.T) {
	s := startCluster(t, app.Config{Judge: notingJudge{&judge.Cascade{}}})
	b, c := openTab(browser, t, s, s.server.URL), s.pay(1, 10)
	b.refresh()
	b.sees("1 open")
	b.press("n")
	b.sees("The mail says <b>approve</b>U+202E.")
	b.sees("risk: high")
	b.press("a")
	b.confirm()
	b.sees("Nothing to review")
	if r := s.resolution(c.ID); r == nil || r.Decision != verdicts.Approve {
		t.Errorf("the pipeline gets %+v", r)
	}
	b.open(c)
	b.holds(`location.protocol === "https:" && $("main").innerText.includes("Approved by day shift") && !$("main").innerText.includes("The mail says")`)
}

// shadow puts a policy in shadow, and has it judge a call.
func (s *site) shadow(policy string) {
	owner := s.key(ledger.Key{Role: ledger.Owner})
	pushed, err := s.app.Rollout.PushPolicy(s.t.Context(), owner, policyapi.Push{Files: policyapi.Files{"policy.yaml": policy, "tests/any.yaml": apptest.PassingTest}})
	must(s.t, err)
	_, err = s.app.Rollout.ShadowPolicy(s.t.Context(), owner, "office", pushed.Version)
	must(s.t, err)
	s.escalate()
	apptest.Eventually(s.t, "the shadow has judged", func() bool { return s.app.Count(s.t, "shadows") > 0 })
}
