// Package telemetry holds a process's Prometheus metrics and OpenTelemetry traces.
//
// Neither may carry text that a caller chose. Nothing is set up before first use, since hooks share this binary.
package telemetry

import (
	"net/http"
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"gavel/verdicts"
	"gavel/verdicts/ledger"
)

// buckets reach from a prefilter's verdict to the default deadline, in seconds.
var buckets = []float64{.0001, .0005, .001, .0025, .005, .01, .025, .05, .1, .25, .5, 1, 2.5, 5, 10, 30, 60, 120}

type instruments struct {
	verdicts, fallbacks, tokens, cost, refusals *prometheus.CounterVec
	latency, stages                             *prometheus.HistogramVec
}

var metrics = sync.OnceValue(func() *instruments {
	counter := func(name, help string, labels ...string) *prometheus.CounterVec {
		return promauto.NewCounterVec(prometheus.CounterOpts{Name: name, Help: help}, labels)
	}
	histogram := func(name, help string) *prometheus.HistogramVec {
		return promauto.NewHistogramVec(prometheus.HistogramOpts{Name: name, Help: help, Buckets: buckets}, []string{"stage"})
	}
	m := &instruments{
		verdicts:  counter("gavel_verdicts_total", "Verdicts that this process committed.", "verdict", "stage"),
		fallbacks: counter("gavel_fallbacks_total", "Escalations for want of an answer, by cause.", "reason"),
		tokens:    counter("gavel_judge_tokens_total", "Tokens that the judge used. Input includes cached.", "kind", "tenant", "policy"),
		cost:      counter("gavel_judge_cost_total", "What those tokens cost, at GAVEL_JUDGE_PRICES.", "tenant", "policy"),
		refusals:  counter("gavel_http_errors_total", "Error replies of the API, by their code.", "code"),
		latency:   histogram("gavel_verdict_seconds", "Time from admission to the committed verdict, by the stage that decided."),
		stages:    histogram("gavel_stage_seconds", "Time that a proposal spent in each stage that it reached."),
	}
	// A rate misses the first event of a series that did not begin at zero.
	m.verdicts.WithLabelValues(string(verdicts.Escalate), string(verdicts.StageFallback))
	for _, decision := range []verdicts.Decision{verdicts.Approved, verdicts.Blocked, verdicts.Escalate} {
		m.verdicts.WithLabelValues(string(decision), string(verdicts.StagePrefilter))
		m.verdicts.WithLabelValues(string(decision), string(verdicts.StageJudge))
	}
	m.verdicts.WithLabelValues(string(verdicts.Blocked), string(verdicts.StageDetector))
	return m
})

// CountVerdict counts a verdict that this process has just committed.
func CountVerdict(r *ledger.Record) {
	m, evidence := metrics(), &r.Evidence
	m.verdicts.WithLabelValues(string(r.Decision), string(r.Stage)).Inc()
	m.latency.WithLabelValues(string(r.Stage)).Observe(time.Since(r.AdmittedAt).Seconds())
	spent := func(stage verdicts.Stage, nanos int64) {
		if nanos > 0 {
			m.stages.WithLabelValues(string(stage)).Observe(time.Duration(nanos).Seconds())
		}
	}
	spent(verdicts.StagePrefilter, evidence.PrefilterNanos)
	spent(verdicts.StageDetector, evidence.DetectorNanos)
	spent(verdicts.StageJudge, evidence.JudgeNanos)
	// A fallback's first reason is one of ours. Any other may be a name from a tenant's policy.
	if r.Stage == verdicts.StageFallback && len(r.Reasons) > 0 {
		m.fallbacks.WithLabelValues(r.Reasons[0].Code).Inc()
	}
}

// CountTokens counts what the judge has used for a tenant. Owners, and not callers, name tenants and policies.
func CountTokens(tenant, policy string, used verdicts.Session, cost float64) {
	m := metrics()
	for kind, tokens := range map[string]int{"input": used.InputTokens, "cached": used.CachedTokens, "output": used.OutputTokens} {
		m.tokens.WithLabelValues(kind, tenant, policy).Add(float64(max(tokens, 0))) // The provider's word, and a counter panics if it falls.
	}
	m.cost.WithLabelValues(tenant, policy).Add(cost)
}

// CountRefusal counts an error reply by its code.
func CountRefusal(code string) { metrics().refusals.WithLabelValues(code).Inc() }

// Gauge is a value that is read at each scrape.
type Gauge struct {
	Name, Help string
	Value      float64
}

// Metrics answers a scrape with this process's counts and the given gauges.
func Metrics(gauges []Gauge) http.Handler {
	metrics()
	now := prometheus.NewRegistry()
	for _, g := range gauges {
		promauto.With(now).NewGauge(prometheus.GaugeOpts{Name: g.Name, Help: g.Help}).Set(g.Value)
	}
	return promhttp.HandlerFor(prometheus.Gatherers{prometheus.DefaultGatherer, now}, promhttp.HandlerOpts{})
}
