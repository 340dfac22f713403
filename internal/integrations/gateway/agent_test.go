package gateway

import (
	"cmp"
	"context"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/tidwall/gjson"
	"go.uber.org/goleak"

	"gavel/internal/integrations/internal/fixture"
	"gavel/prompts"
	"gavel/verdicts"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

// rig is a gateway between a scripted model and a real Gavel.
type rig struct {
	testing.TB
	*fixture.Gavel
	model *model
	// url is the gateway's, and direct the model's.
	url, direct string
	gateway     *Gateway
}

func startGavel(t testing.TB) *fixture.Gavel {
	policy, err := prompts.Load("testdata/policy")
	if err != nil {
		t.Fatal(err)
	}
	return fixture.Start(t, policy)
}

func newRig(t testing.TB, steps ...step) *rig { return newRigOn(t, startGavel(t), steps...) }

func newRigOn(t testing.TB, gavel *fixture.Gavel, steps ...step) *rig {
	r := &rig{TB: t, Gavel: gavel, model: &model{steps: steps, unanswered: map[string][]string{}}}
	provider := httptest.NewServer(r.model)
	t.Cleanup(provider.Close)
	var err error
	r.gateway, err = New(Config{
		Server: r.URL, Upstream: provider.URL, UpstreamKey: providersKey, Timeout: time.Minute, Hold: time.Minute, Retries: 2,
		Memory: 16 << 20, Log: slog.New(slog.DiscardHandler),
	})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(r.gateway.Close)
	web := httptest.NewServer(r.gateway)
	t.Cleanup(web.Close)
	r.url, r.direct = web.URL, provider.URL
	return r
}

func (r *rig) begin(ctx context.Context, key, route, body string) (*http.Response, error) {
	method, path, _ := strings.Cut(route, " ")
	request, err := http.NewRequestWithContext(ctx, method, r.url+path, strings.NewReader(body))
	if err != nil {
		return nil, err
	}
	request.Header.Set("Authorization", "Bearer "+key)
	return http.DefaultClient.Do(request)
}

func (r *rig) send(key, route, body string) (status int, answer string) {
	r.Helper()
	response, err := r.begin(r.Context(), key, route, body)
	if err != nil {
		r.Fatal(err)
	}
	defer response.Body.Close()
	data, _ := io.ReadAll(response.Body)
	return response.StatusCode, string(data)
}

// review has an analyst answer the next case. The function that it returns waits until they have been answered too.
func (r *rig) review(t *testing.T, review verdicts.Review) (wait func()) {
	var done sync.WaitGroup
	done.Go(func() { r.Review(t, review) })
	return func() {
		if !t.Failed() {
			done.Wait()
		}
	}
}

// testAgent keeps a conversation as an SDK does.
type testAgent struct {
	*rig
	protocol
	stream bool
	// style is how it sends its history: whole, by the id of the "previous" reply, or item "references".
	style            string
	prefix, members  string
	items            []string
	previous, answer string
}

// everyAgent runs a test for each protocol, streamed and not. They take turns on one Gavel, which is slow to start.
func everyAgent(t *testing.T, test func(t *testing.T, start func(...step) *testAgent)) {
	t.Parallel()
	gavel := startGavel(t)
	for name, a := range map[string]testAgent{
		"chat": {protocol: chat{}}, "messages": {protocol: messages{}}, "responses": {protocol: responses{}},
		"thread":   {protocol: messages{}, style: "previous"},
		"previous": {protocol: responses{}, style: "previous"}, "references": {protocol: responses{}, style: "references"},
	} {
		for mode, stream := range map[string]bool{"whole": false, "streamed": true} {
			t.Run(name+"/"+mode, func(t *testing.T) {
				gavel.Break("", nil)
				for len(gavel.Held) > 0 {
					<-gavel.Held
				}
				test(t, func(steps ...step) *testAgent {
					a := a
					a.rig, a.stream = newRigOn(t, gavel, steps...), stream
					return a.prompt("Look after my shop.")
				})
			})
		}
	}
}

// prompt returns an agent like this one, at the start of a conversation.
func (a testAgent) prompt(text string) *testAgent {
	a.items, a.previous = []string{`{"role":"user","content":` + quote(text) + `}`}, ""
	return &a
}

func (a *testAgent) request() (route, body string) {
	key := "messages"
	if a.protocol == (responses{}) {
		key = "input"
	}
	body = set(`{"model":"m"`+a.members+`}`, key, list(a.items...))
	if a.stream {
		body = set(body, "stream", "true")
	}
	switch {
	case a.style != "previous":
	case a.protocol == messages{} && a.previous == "":
		body = set(body, "thread", `{"type":"create"}`)
	case a.protocol == messages{}:
		body = set(body, "thread", `{"type":"continue","previous_message_id":`+quote(a.previous)+`}`)
	case a.previous != "":
		body = set(body, previousKey, quote(a.previous))
	}
	return "POST " + a.prefix + "/v1" + a.path(), body
}

// next asks for a reply and runs its calls. It returns them, or "failed".
func (a *testAgent) next() string {
	a.Helper()
	route, body := a.request()
	status, answer := a.send(a.Key, route, body)
	a.answer = answer
	got, err := a.read(gjson.Parse(answer))
	if a.stream {
		got, err = a.newRelay(&eventWriter{w: httptest.NewRecorder()}).forward(newEventReader(strings.NewReader(answer), func() {}))
	}
	if status != http.StatusOK || err != nil {
		return "failed"
	}
	switch a.style {
	case "previous":
		a.items, a.previous = nil, got.envelope.Get("id").Str
	case "references":
		for _, p := range got.parts {
			a.items = append(a.items, `{"type":"item_reference","id":`+p.get("id").Raw+`}`)
		}
	default:
		a.items = append(a.items, a.said(got.parts)...)
	}
	var calls, blocks []string
	for _, p := range filter(got.parts, isCall) {
		call := readCall(p.json)
		if err := call.Normalise(); err != nil {
			a.Fatal(err)
		}
		calls = append(calls, call.Name+" "+string(call.Arguments))
		switch id := quote(cmp.Or(p.get("call_id").Str, p.get("id").Str)); a.protocol {
		case chat{}:
			a.items = append(a.items, `{"role":"tool","tool_call_id":`+id+`,"content":"Fine."}`)
		case responses{}:
			a.items = append(a.items, `{"type":"function_call_output","call_id":`+id+`,"output":"Fine."}`)
		default:
			blocks = append(blocks, `{"type":"tool_result","tool_use_id":`+id+`,"content":"Fine."}`)
		}
	}
	if blocks != nil {
		a.items = append(a.items, `{"role":"user","content":`+list(blocks...)+`}`)
	}
	return strings.Join(calls, ", ")
}

func (a *testAgent) want(calls string) {
	a.Helper()
	if got := a.next(); got != calls {
		a.Fatalf("the agent got %q, want %q, in %s", got, calls, a.answer)
	}
}

// neverGot checks the very bytes of the last answer.
func (a *testAgent) neverGot(text string) {
	a.Helper()
	if strings.Contains(a.answer, text) {
		a.Errorf("%q reached the agent in %s", text, a.answer)
	}
}

func (a *testAgent) modelRead(n int, text string) {
	a.Helper()
	if request := a.model.request(n).Raw; !strings.Contains(request, text) {
		a.Errorf("request %d does not tell the model %q: %s", n, text, request)
	}
}
