package gate

import (
	"context"
	"errors"
	"slices"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/codes"
	"go.opentelemetry.io/otel/trace"

	"gavel/internal/refusal"
	"gavel/internal/telemetry"
	"gavel/judge/prefilter"
	"gavel/verdicts/ledger"
)

// endSpan ends a span with an error's code. Its message could quote the caller.
func endSpan(span trace.Span, err *error) {
	if *err != nil {
		code := "unavailable"
		if refused, ok := errors.AsType[*refusal.Error](*err); ok {
			code = refused.Code
		}
		span.SetStatus(codes.Error, code)
	}
	span.End()
}

// traceProposal says which proposal the current span is about, if r is not nil.
func traceProposal(ctx context.Context, r *ledger.Record) {
	if span := trace.SpanFromContext(ctx); span.IsRecording() && r != nil {
		span.SetAttributes(attribute.String("gavel.proposal.id", r.ID), attribute.String("gavel.tenant", r.Tenant), attribute.String("gavel.digest", r.Digest),
			attribute.String("gavel.policy.name", r.Policy.Name), attribute.String("gavel.policy.version", r.Policy.Version))
	}
}

// traceTask links the current span to the one that last added to a task's context. The task goes by its generation, since
// its id is the caller's text.
func traceTask(ctx context.Context, task *ledger.Task) {
	if span := trace.SpanFromContext(ctx); span.IsRecording() {
		span.SetAttributes(attribute.String("gavel.task", task.Generation), attribute.Int("gavel.task.bytes", task.Bytes))
		span.AddLink(trace.LinkFromContext(telemetry.Resume(context.Background(), task.Trace)))
	}
}

// traceContext makes the current span the latest in the chain of those that added to a task.
func traceContext(ctx context.Context, task *ledger.Task) {
	traceTask(ctx, task)
	task.Trace = telemetry.Parent(ctx)
}

// report counts a verdict that has just been committed, and gives it a span that runs from its admission.
func report(ctx context.Context, r *ledger.Record) {
	telemetry.CountVerdict(r)
	if !telemetry.Tracing() {
		return
	}
	ctx, span := telemetry.Start(telemetry.Resume(ctx, r.Trace), "gavel.verdict", trace.WithTimestamp(r.AdmittedAt))
	defer span.End()
	traceProposal(ctx, r)
	var reasons []string
	for _, reason := range r.Reasons {
		reasons = append(reasons, reason.Code)
	}
	e := &r.Evidence
	span.SetAttributes(attribute.String("gavel.verdict", string(r.Decision)), attribute.String("gavel.stage", string(r.Stage)),
		attribute.StringSlice("gavel.reasons", reasons), attribute.Bool("gavel.tainted", r.Tainted), attribute.String("gavel.effect", e.Effect),
		attribute.Int64("gavel.prefilter_ns", e.PrefilterNanos), attribute.Int64("gavel.detector_ns", e.DetectorNanos),
		attribute.Int64("gavel.judge_ns", e.JudgeNanos))
	// The name of a tool that the policy lacks is the agent's text.
	if !slices.Contains(e.Facts, prefilter.FactUnknownTool) {
		span.SetAttributes(attribute.String("gavel.tool", e.Tool))
	}
	if e.Judge != nil {
		span.SetAttributes(attribute.Int("gavel.judge.input_tokens", e.Judge.InputTokens), attribute.Int("gavel.judge.output_tokens", e.Judge.OutputTokens))
	}
}

// Gauges reads the state that all processes share.
func (g *Gate) Gauges(ctx context.Context) ([]telemetry.Gauge, error) {
	var redisUp float64
	if g.queue.Ping(ctx) == nil {
		redisUp = 1
	}
	load, err := g.ledger.Read(ctx).Load()
	return []telemetry.Gauge{
		{Name: "gavel_redis_up", Help: "1 if Redis answers.", Value: redisUp},
		{Name: "gavel_proposals_waiting", Help: "Open proposals that no worker has taken.", Value: float64(load.Waiting)},
		{Name: "gavel_proposals_claimed", Help: "Open proposals that workers hold.", Value: float64(load.Claimed)},
		{Name: "gavel_reviews_open", Help: "Escalations that wait for an analyst.", Value: float64(load.Reviews)},
	}, err
}
