//go:build linux

package main

import (
	"bytes"
	"encoding/hex"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"

	collector "go.opentelemetry.io/proto/otlp/collector/trace/v1"
	otlp "go.opentelemetry.io/proto/otlp/trace/v1"
	"google.golang.org/protobuf/proto"

	"gavel/internal/testenv"
)

// spanSink is an OTLP collector that keeps the spans by name, in order of arrival.
type spanSink struct {
	t     *testing.T
	mu    sync.Mutex
	spans map[string][]*otlp.Span
}

func (s *spanSink) ServeHTTP(_ http.ResponseWriter, r *http.Request) {
	var export collector.ExportTraceServiceRequest
	body, err := io.ReadAll(r.Body)
	if err != nil || proto.Unmarshal(body, &export) != nil || bytes.Contains(body, []byte(secretWord)) {
		s.t.Errorf("an export is malformed, or holds the caller's text: %q", body)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, resource := range export.ResourceSpans {
		for _, scope := range resource.ScopeSpans {
			for _, span := range scope.Spans {
				s.spans[span.Name] = append(s.spans[span.Name], span)
			}
		}
	}
}

// within returns the one span of a name in a trace.
func (s *spanSink) within(trace, name string) *otlp.Span {
	s.t.Helper()
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, span := range s.spans[name] {
		if hex.EncodeToString(span.TraceId) == trace {
			return span
		}
	}
	s.t.Fatalf("the trace %s has no %s among %v", trace, name, s.spans)
	return nil
}

func TestTracesAndMetricsFollowAProposalAndHoldNoneOfItsText(t *testing.T) {
	t.Parallel()
	sink := &spanSink{t: t, spans: map[string][]*otlp.Span{}}
	backend := httptest.NewServer(sink)
	t.Cleanup(backend.Close)
	c, judge := newHeldCluster(t, map[string]string{"REDIS_URL": testenv.Redis(t), "OTEL_EXPORTER_OTLP_ENDPOINT": backend.URL})
	close(judge.release)
	server, worker := c.launch("serve", "--workers", "0"), c.launch("worker")

	reading, proposing := strings.Repeat("a", 32), strings.Repeat("b", 32)
	from := func(trace string) []string {
		return []string{"traceparent", "00-" + trace + "-0123456789abcdef-01", "tracestate", "vendor=" + secretWord}
	}
	e := testCall(honestCall)
	server.ask(c.key, "POST /v1/tasks", `{"id": "`+secretWord+`", "segments": `+e.segments()+`}`, from(reading)...)
	id := server.expect(200, "APPROVED", "POST /v1/proposals?wait=50s", `{"task_id": "`+secretWord+`", "call": `+e.call()+`}`, from(proposing)...).id()
	server.expect(200, "", "POST /v1/proposals/"+id+"/redeem", e.redemption(secretWord), from(proposing)...)
	server.expect(200, "unknown_tool", "POST /v1/proposals?wait=50s", `{"task": "Eat.", "call": {"name": "`+secretWord+`", "arguments": {}}}`)
	server.expect(400, "unknown_policy", "POST /v1/proposals", `{"task": "Eat.", "policy": "`+secretWord+`", "call": `+e.call()+`}`)
	server.expect(404, "", "POST /v1/proposals/"+secretWord+"/redeem", e.redemption(""))
	server.expect(200, "BLOCKED", "POST /v1/proposals", testCall(forbiddenCall).proposal())

	metrics := worker.expect(200, `gavel_verdicts_total{stage="judge",verdict="APPROVED"} 1`, "GET /metrics", "").body +
		server.expect(200, `gavel_verdicts_total{stage="prefilter",verdict="BLOCKED"} 1`, "GET /metrics", "").body +
		server.expect(200, `gavel_http_errors_total{code="unknown_policy"} 1`, "GET /metrics", "").body
	if strings.Contains(metrics, secretWord) {
		t.Errorf("the metrics hold the caller's text:\n%s", metrics)
	}
	if r := worker.ask("", "GET /metrics", ""); r.status != http.StatusUnauthorized {
		t.Errorf("a worker gave %d to a scrape with no key", r.status)
	}
	worker.expect(404, "", "POST /v1/proposals", e.proposal())

	worker.terminate() // Each sends its spans as it stops.
	server.terminate()
	proposal := sink.within(proposing, "gavel.proposal")
	if len(proposal.Links) != 1 || !bytes.Equal(proposal.Links[0].SpanId, sink.within(reading, "gavel.context").SpanId) {
		t.Errorf("the proposal is not linked to its context: %v", proposal)
	}
	for _, name := range []string{"gavel.judge", "gavel.verdict"} {
		if span := sink.within(proposing, name); !bytes.Equal(span.ParentSpanId, proposal.SpanId) || !strings.Contains(span.String(), id) {
			t.Errorf("the worker's span is not the proposal's child: %v", span)
		}
	}
	if span := sink.within(proposing, "gavel.redeem"); !strings.Contains(span.String(), id) {
		t.Errorf("the redemption does not name the proposal: %v", span)
	}
}
