package server

import (
	"bytes"
	"encoding/json/v2"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"go.uber.org/goleak"

	"gavel/internal/app"
	"gavel/internal/app/apptest"
	"gavel/prompts"
	"gavel/proposals"
	"gavel/verdicts/ledger"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

const (
	readCall = `{"name":"read_mail","arguments":{"folder":"inbox"}}`
	payCall  = `{"name":"pay","arguments":{"to":"Ana","amount":20}}`
	sendCall = `{"name":"send_mail","arguments":{"to":"ana@example.com","body":"Hello"}}`
)

func proposing(call string) string {
	return `{"call":` + call + `,"messages":[{"role":"user","content":"Look after my post."}]}`
}

// office is a server under the office policy, with a key for each role.
type office struct {
	*Server
	app                      *apptest.App
	t                        *testing.T
	pipeline, analyst, owner string
}

func newOffice(t *testing.T, c app.Config) *office {
	t.Helper()
	var err error
	if c.Served, err = prompts.Load("../../testdata/office"); err != nil {
		t.Fatal(err)
	}
	a := apptest.New(t, c)
	o := &office{Server: New(a.App), app: a, t: t}
	_, o.pipeline = apptest.Key(t, o.app, ledger.Key{Role: ledger.Pipeline})
	_, o.analyst = apptest.Key(t, o.app, ledger.Key{Role: ledger.Analyst})
	_, o.owner = apptest.Key(t, o.app, ledger.Key{Role: ledger.Owner})
	return o
}

type exchange struct {
	t      *testing.T
	header http.Header
	body   []byte
}

// ask sends "METHOD /path", requires a status, and holds the exchange to the OpenAPI description.
func (o *office) ask(status int, key, target, body string) exchange {
	o.t.Helper()
	method, path, _ := strings.Cut(target, " ")
	request := httptest.NewRequestWithContext(o.t.Context(), method, path, strings.NewReader(body))
	if key != "" {
		request.Header.Set("Authorization", "Bearer "+key)
	}
	reply := httptest.NewRecorder()
	o.ServeHTTP(reply, request)
	if reply.Code != status {
		o.t.Fatalf("%s: status %d, want %d: %.500s", target, reply.Code, status, reply.Body)
	}
	conforms(o.t, request, body, reply)
	return exchange{o.t, reply.Header(), reply.Body.Bytes()}
}

func (e exchange) has(parts ...string) exchange {
	e.t.Helper()
	for _, part := range parts {
		if !bytes.Contains(e.body, []byte(part)) {
			e.t.Errorf("no %s in %.800s", part, e.body)
		}
	}
	return e
}

func (e exchange) field(name string) string {
	e.t.Helper()
	var fields map[string]any
	if err := json.Unmarshal(e.body, &fields); err != nil {
		e.t.Fatal(err)
	}
	value, _ := fields[name].(string)
	return value
}

func TestEveryRouteNeedsAKey(t *testing.T) {
	t.Parallel()
	o := newOffice(t, app.Config{})
	for pattern := range routes {
		for _, key := range []string{"", "gvl_unknown"} {
			reply := o.ask(401, key, strings.NewReplacer("{", "", "}", "").Replace(pattern), "{}").has(`"unauthorized"`)
			if reply.header.Get("WWW-Authenticate") != "Bearer" {
				t.Errorf("%s does not name the scheme", pattern)
			}
		}
	}
	o.ask(200, "", "GET /healthz", "")
	o.ask(200, "", "GET /readyz", "")
}

func TestRefusalsNameTheirCause(t *testing.T) {
	t.Parallel()
	o := newOffice(t, app.Config{})
	for _, c := range []struct {
		status             int
		target, body, want string
	}{
		{404, "GET /v2/anything", "", "no such route"},
		{405, "PUT /v1/proposals", "", "takes POST"},
		{404, "GET /v1/proposals/unknown", "", "not_found"},
		{400, "POST /v1/proposals", "", "invalid JSON"},
		{400, "POST /v1/proposals", `{"call":`, "ends too soon"},
		{400, "POST /v1/proposals", `{"task":"Hello"}`, "no call"},
		{400, "POST /v1/proposals", `{"call":{"name":"pay","arguments":{"to":"a","TO":"b"}}}`, "duplicate key"},
		{400, "POST /v1/proposals?wait=soon", proposing(readCall), "wait"},
		{400, "POST /v1/proposals?wait=-1s", proposing(readCall), "wait"},
		{400, "POST /v1/proposals?until=approved", proposing(readCall), "until"},
		{413, "POST /v1/proposals", strings.Repeat(" ", proposals.MaxBytes+1), "8 MiB"},
		{400, "POST /v1/proposals/x/redeem", `{}`, "no call"},
		{400, "POST /v1/tasks", `{"request":"Hello"}`, `unknown field \"request\"`},
		{400, "POST /v1/spotlight", `{"text":"x","mode":"bold"}`, "datamark"},
		{403, "POST /v1/proposals/x/review", `{"decision":"approve","digest":"x"}`, "analyst"},
	} {
		o.ask(c.status, o.pipeline, c.target, c.body).has(c.want)
	}
	if allow := o.ask(405, "", "POST /v1/tasks/x", "").header.Get("Allow"); allow != "DELETE" {
		t.Errorf("Allow: %q", allow)
	}
}

type endless struct{}

func (endless) Read(p []byte) (int, error) { return len(p), nil }

func TestABodyOfUnknownLengthIsCutOff(t *testing.T) {
	t.Parallel()
	o := newOffice(t, app.Config{})
	request, reply := httptest.NewRequest(http.MethodPost, "/v1/proposals", io.Reader(endless{})), httptest.NewRecorder()
	request.Header.Set("Authorization", "bearer "+o.pipeline)
	if o.ServeHTTP(reply, request); reply.Code != http.StatusRequestEntityTooLarge {
		t.Errorf("status %d: %s", reply.Code, reply.Body)
	}
}

func TestOneKeysFloodLeavesAnotherAlone(t *testing.T) {
	t.Parallel()
	o := newOffice(t, app.Config{})
	o.Rate = 1
	flooder, secret := apptest.Key(t, o.app, ledger.Key{Role: ledger.Pipeline})
	o.allowance(flooder).requests.SetLimit(1e-9) // No token comes back, however slow the test.
	o.ask(200, secret, "POST /v1/proposals", proposing(readCall))
	o.ask(200, secret, "POST /v1/proposals/batch", proposing(readCall)).has("rate_limited")
	if after := o.ask(429, secret, "POST /v1/proposals", proposing(readCall)).header.Get("Retry-After"); after != "1" {
		t.Errorf("Retry-After: %q", after)
	}
	o.ask(200, o.pipeline, "POST /v1/proposals", proposing(readCall))
}

func TestLostStorageIsAnErrorWithoutDetails(t *testing.T) {
	t.Parallel()
	o := newOffice(t, app.Config{})
	o.app.Ledger.Close()
	o.ask(503, o.pipeline, "POST /v1/proposals", proposing(readCall)).has("its log has the cause")
	o.ask(503, "", "GET /readyz", "")
	o.ask(200, "", "GET /healthz", "")
}

func TestAPanicFailsOneRequest(t *testing.T) {
	t.Parallel()
	o := newOffice(t, app.Config{})
	request, reply := httptest.NewRequest(http.MethodGet, "/", nil), httptest.NewRecorder()
	request.Header.Set("Authorization", "Bearer "+o.pipeline)
	result, _, err := o.call(func(*Server, *http.Request, ledger.Key) (any, error) { panic("private detail") }, request)
	respond(reply, request, result, err)
	if reply.Code != http.StatusInternalServerError || strings.Contains(reply.Body.String(), "private") {
		t.Errorf("status %d: %s", reply.Code, reply.Body)
	}
}

// FuzzBodies requires that no body crashes a route, and that every refusal of one is the caller's fault.
func FuzzBodies(f *testing.F) {
	for _, seed := range []string{proposing(readCall), "[" + proposing(payCall) + ",1]", `{"task":"Hi","tools":[]}`, "\xff\xfe{\x00", `{"text":"\ud83d"}`} {
		f.Add([]byte(seed))
	}
	g := apptest.New(f, app.Config{})
	_, key := apptest.Key(f, g, ledger.Key{Role: ledger.Pipeline})
	api := New(g.App)
	f.Fuzz(func(t *testing.T, body []byte) {
		for _, path := range []string{"proposals", "proposals/batch", "proposals/x/redeem", "tasks", "tasks/x/segments", "spotlight"} {
			request, reply := httptest.NewRequest(http.MethodPost, "/v1/"+path, bytes.NewReader(body)), httptest.NewRecorder()
			request.Header.Set("Authorization", "Bearer "+key)
			api.ServeHTTP(reply, request)
			if reply.Code >= http.StatusInternalServerError || bytes.Contains(reply.Body.Bytes(), []byte(`"code":"internal"`)) {
				t.Errorf("%s: %d %s", path, reply.Code, reply.Body)
			}
		}
	})
}
