package webhooks

import (
	"encoding/json/v2"
	"io"
	"net/http"
	"net/http/httptest"
	"strconv"
	"strings"
	"testing"
	"time"

	"go.uber.org/goleak"

	"gavel/internal/testenv"
	"gavel/proposals"
	"gavel/verdicts"
	"gavel/verdicts/ledger"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

// The secret of the example that the Standard Webhooks libraries test with.
const secret = "whsec_" + "MfKQ9r8GKYqrTwjUPD8ILPZIo2LaLaSw"

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

type received struct {
	header http.Header
	body   string
}

// receiver answers with the given statuses, and then with 204.
func receiver(t *testing.T, statuses ...int) (url string, got chan received) {
	got, answers := make(chan received, 32), make(chan int, len(statuses))
	for _, status := range statuses {
		answers <- status
	}
	close(answers)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		got <- received{r.Header, string(body)}
		status := max(<-answers, http.StatusNoContent)
		if status == http.StatusTooManyRequests {
			w.Header().Set("Retry-After", "600")
		}
		w.Header().Set("Location", "/elsewhere")
		w.WriteHeader(status)
	}))
	t.Cleanup(server.Close)
	return server.URL, got
}

// sender tries each message three times, with no wait.
func sender(t *testing.T, l *ledger.Ledger, setting, url string) *Sender {
	endpoints, err := FromEnv(func(name string) string { return map[string]string{setting: url, "GAVEL_WEBHOOK_SECRET": secret}[name] })
	must(t, err)
	s, err := NewSender(t.Context(), l, endpoints[0], func(id string) string { return "https://gavel.example/" + id })
	must(t, err)
	s.schedule = []time.Duration{0, 0}
	return s
}

func rule(t *testing.T, l *ledger.Ledger, id, tool string, decision verdicts.Decision) *ledger.Record {
	r := &ledger.Record{Tenant: ledger.DefaultTenant}
	r.ID, r.Decision, r.Evidence.Tool, r.ExpiresAt = id, decision, tool, time.Now().Add(time.Hour)
	r.TaskID, r.IdempotencyKey, r.Metadata = "task-1", "step-1", []byte(`{"order":7}`)
	must(t, l.Write(t.Context(), func(tx *ledger.Tx) error { return tx.AddVerdict(r) }))
	return r
}

// sendOften returns how things stand after ten rounds.
func sendOften(t *testing.T, s *Sender) (err error) {
	for range 10 {
		err = s.Send(t.Context())
	}
	return err
}

func TestSignatureMatchesTheStandardsExample(t *testing.T) {
	t.Parallel()
	keys, err := parseSecrets(secret + " " + secret)
	must(t, err)
	const want = "v1,g0hM9SsE+OTPJTGt/tmIKtSyZlE3uFJELVlNIOLJ1OE="
	if got := sign(keys, "msg_p5jXN8AQM9LWM0D4loKWxJek", time.Unix(1614265330, 0), []byte(`{"test": 2432232314}`)); got != want+" "+want {
		t.Errorf("got %s", got)
	}
}

func TestEscalationAndResolutionArriveSignedAfterFailures(t *testing.T) {
	t.Parallel()
	testenv.Ledgers(t, func(t *testing.T, l *ledger.Ledger) {
		url, got := receiver(t, http.StatusInternalServerError, http.StatusTemporaryRedirect)
		rule(t, l, "before", "pay", verdicts.Escalate)
		s := sender(t, l, "GAVEL_WEBHOOK_URL", url)
		rule(t, l, "blocked", "pay", verdicts.Blocked)
		r := rule(t, l, "case", "pay", verdicts.Escalate)
		if s.Send(t.Context()) == nil {
			t.Error("a 500 passed for success")
		}
		s = sender(t, l, "GAVEL_WEBHOOK_URL", url) // A restart loses nothing.
		must(t, sendOften(t, s))
		r.Resolution = &verdicts.Resolution{Decision: verdicts.Modify, Call: &proposals.Call{Name: "pay", Arguments: []byte(`{"to":"PRIVATE"}`)}}
		r.ReviewNote, r.RedactedReason, r.Resolution.Reason = "PRIVATE", "PRIVATE", "PRIVATE"
		must(t, l.Write(t.Context(), func(tx *ledger.Tx) error { return tx.Resolve(r, time.Time{}) }))
		must(t, sendOften(t, s))

		close(got)
		var types []string
		ids := map[string]bool{}
		for one := range got {
			var m message
			must(t, json.Unmarshal([]byte(one.body), &m))
			id := one.header.Get("Webhook-Id")
			at, _ := strconv.ParseInt(one.header.Get("Webhook-Timestamp"), 10, 64)
			if one.header.Get("Webhook-Signature") != sign(s.endpoint.keys, id, time.Unix(at, 0), []byte(one.body)) ||
				m.Data.URL != "https://gavel.example/case" || strings.Contains(one.body, "PRIVATE") ||
				!strings.Contains(one.body, `"task_id":"task-1","idempotency_key":"step-1","metadata":{"order":7}`) {
				t.Errorf("got %+v", one)
			}
			types, ids[id] = append(types, m.Type), true
		}
		if strings.Join(types, " ") != strings.Repeat(Opened+" ", 3)+Resolved || len(ids) != 2 {
			t.Errorf("got %v under %d ids", types, len(ids))
		}
	})
}

func TestAnEndpointIsLeftAloneWhenItAsksOrKeepsFailing(t *testing.T) {
	t.Parallel()
	for status, want := range map[int]int{http.StatusGone: 1, http.StatusTooManyRequests: 1, http.StatusBadGateway: 6} {
		l := testenv.SQLite(t)
		url, got := receiver(t, status, status, status, status, status, status, status)
		s := sender(t, l, "GAVEL_WEBHOOK_URL", url)
		rule(t, l, "one", "pay", verdicts.Escalate)
		rule(t, l, "two", "pay", verdicts.Escalate)
		if err := sendOften(t, s); err == nil || len(got) != want {
			t.Errorf("%d was tried %d times, want %d; the error is %v", status, len(got), want, err)
		}
	}
}

func TestAToolsNameIsPlainTextInSlack(t *testing.T) {
	t.Parallel()
	l := testenv.SQLite(t)
	url, got := receiver(t)
	s := sender(t, l, "GAVEL_SLACK_WEBHOOK_URL", url)
	rule(t, l, "case", "`<!channel> @all evil.example", verdicts.Escalate)
	must(t, s.Send(t.Context()))
	body := (<-got).body
	if !strings.HasPrefix(body, "{\"text\":\"Review needed: `···channel· ·all evil·example` ") || !strings.Contains(body, "<https://gavel.example/case|") {
		t.Errorf("got %s", body)
	}
}

func TestSettingsAreChecked(t *testing.T) {
	t.Parallel()
	for _, c := range [][3]string{
		{"hooks.example/PRIVATE", secret, "GAVEL_WEBHOOK_URL"},
		{"https://hooks.example", "", "GAVEL_WEBHOOK_SECRET"},
		{"https://hooks.example", "whsec_PRIVATE0", "GAVEL_WEBHOOK_SECRET"},
	} {
		_, err := FromEnv(func(name string) string {
			return map[string]string{"GAVEL_WEBHOOK_URL": c[0], "GAVEL_WEBHOOK_SECRET": c[1]}[name]
		})
		if err == nil || !strings.HasPrefix(err.Error(), c[2]) || strings.Contains(err.Error(), "PRIVATE") {
			t.Errorf("%q gives %v", c, err)
		}
	}
}
