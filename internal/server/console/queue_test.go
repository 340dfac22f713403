package console_test

import (
	"net/http"
	"net/url"
	"strings"
	"sync"
	"testing"

	"gavel/verdicts"
	"gavel/verdicts/ledger"
)

func TestAnalystsWhoTakeTheNextCaseGetOneEach(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	const shift = 6
	taken := make(chan string, shift)
	var visitors []*visitor
	for range shift {
		s.escalate()
		visitors = append(visitors, s.signIn(analyst))
	}
	var taking sync.WaitGroup
	for _, v := range visitors {
		taking.Go(func() { taken <- v.post("next").Request.URL.Path })
	}
	taking.Wait()
	late, seen := s.signIn(ledger.Key{Role: ledger.Analyst}), map[string]bool{}
	for range shift {
		path := <-taken
		seen[path] = true
		late.post(path+"/claim").is(http.StatusConflict, "day shift has claimed this case")
		late.post(path+"/release").is(http.StatusConflict, "day shift has claimed this case")
	}
	if len(seen) != shift {
		t.Errorf("they took %v", seen)
	}
	late.post("next").is(http.StatusConflict, "no unclaimed case")
}

// checkFlood tells twelve alike payments apart, finds each, and denies them together.
func checkFlood(t *testing.T, s *site, v *visitor) {
	var flood []*verdicts.Verdict
	for n := range 12 {
		flood = append(flood, s.pay(n, 370+n))
	}
	other := s.sendEmail("ana@example.com", strings.Repeat("Long. ", 200)+"Copy kim@example.com.", "")
	s.pay(99, 4180)
	queue := v.get("").has(account(7), ">377<", "Özge-07", "12 ×")
	for search, want := range map[string]int{
		account(7): 1, "de89 3704 0044 0532 0100 07": 1, "DE89": 13, "370": 1, "37": 0, "4,180.00": 1, "özge-07": 1, "pay 377": 1,
		"€4,180": 1, `"özge-07"`: 1, "cap_large": 1, "kim@example.com": 1, other.ID[9:]: 1, other.Digest[:20]: 1, "%": 0, "\x00\xff": 0,
	} {
		if got := v.get("?q=" + url.QueryEscape(search)).rows(); got != want {
			t.Errorf("%q finds %d cases, want %d", search, got, want)
		}
	}

	group := queue.find(`href="/console/deny(\?group=\w+)"`)[0][0]
	v.get(group).has("12 found", "gavel policy suggest office --tool=pay")
	form := []string{"decision", "deny", "note", "A flood, like " + account(7), "reason", "Not to " + account(7)}
	for _, ticked := range v.get("deny" + group).find(`name="case" value="([^"]+)" checked`) {
		form = append(form, "case", ticked[0])
	}
	v.decide(flood[0], "approve").has("Approved")
	late := s.pay(50, 50)
	v.post("deny", form...).has("11 cases; 1 had closed already")
	if s.resolution(flood[0].ID).Decision != verdicts.Approve || s.resolution(flood[11].ID).Decision != verdicts.Deny ||
		s.resolution(late.ID) != nil || s.resolution(other.ID) != nil {
		t.Error("other cases were denied than those shown")
	}
	if left := s.app.Count(t, `(SELECT body FROM raw UNION SELECT note || reason FROM escalations) texts WHERE body LIKE '%`+account(7)[2:]+`%'`); left > 0 {
		t.Errorf("%d rows still hold a closed case's account", left)
	}
	v.get("?offset=50").has("1–3 of 3")
}

func TestAFloodIsToldApartAndDeniedTogether(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	checkFlood(t, s, s.signIn(analyst))
}

func TestASuggestedCommandQuotesTheToolsName(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	v := s.signIn(analyst)
	for range 2 {
		s.submit(s.proposal("x; echo $HOME", nil, "Hello."))
	}
	group := v.get("").find(`href="/console/(\?group=\w+)"`)[0][0]
	v.get(group).has("--tool=&#39;x; echo $HOME&#39;")
}
