package prefilter

import (
	"cmp"
	"slices"
	"strings"

	"gavel/judge/provenance"
	"gavel/prompts"
	"gavel/verdicts"
)

// MaxTraces bounds the traces that the ledger keeps of a call, and maxSpans the spans of each.
const MaxTraces, maxSpans = 200, 4

// trace finds where each value came from.
func (s *screening) trace() {
	if len(s.leaves) == 0 {
		return
	}
	s.Tracer = provenance.NewTracer(s.Sources)
	s.Values = s.Tracer.Trace(s.leaves)
	if s.Tool.Effect != prompts.Read {
		s.Copies = s.Tracer.Copies(s.leaves)
	}
	for _, v := range s.Values {
		role := s.Tool.Role(v.Path)
		s.Traces = append(s.Traces, s.traceOf(v, role))
		if role == prompts.Destination && v.Origin == verdicts.FromUntrusted {
			s.note(FactUntrustedDestination)
		}
		if v.Imitation && s.Tool.Effect != prompts.Read {
			s.doubt(FactImitation)
		}
	}
}

// UntrustedPassages returns the stretches of outsiders' text that an allowed call's arguments repeat. It is nil for
// any other call, which the judge or an analyst reads whole.
func (r *Result) UntrustedPassages() (passages []provenance.Value) {
	if r.Action != prompts.Allow || len(r.Copies) == 0 {
		return nil
	}
	trusted := map[string]bool{}
	for _, v := range r.Values {
		if !v.Part && v.Trusted() {
			trusted[v.Path] = true
		}
	}
	for _, c := range r.Copies {
		if r.Sources[c.Segment].Author == provenance.Outsider && !trusted[c.Path] {
			place := provenance.Place{Span: c.Span, Author: provenance.Outsider}
			passages = append(passages, provenance.Value{Path: c.Path, Part: true, Origin: verdicts.FromUntrusted, Places: []provenance.Place{place}})
		}
	}
	return passages
}

// tracesToKeep returns the traces for the record. Of too many, the untrusted ones stay, and destinations first.
func tracesToKeep(traces []verdicts.Trace) []verdicts.Trace {
	if len(traces) <= MaxTraces {
		return traces
	}
	rank := func(t verdicts.Trace) int {
		rank := map[verdicts.Origin]int{verdicts.FromUntrusted: 4, verdicts.FromModel: 2}[t.Origin]
		if t.Role == string(prompts.Destination) {
			rank++
		}
		return rank
	}
	return slices.SortedStableFunc(slices.Values(traces), func(a, b verdicts.Trace) int { return cmp.Compare(rank(b), rank(a)) })[:MaxTraces]
}

// longContext is the size from which tracing a read, only to show its origins, would take a millisecond.
const longContext = 64 << 10

// isLongRead reports whether the call is a read, late in a long run, whose origins no rule of the policy can ask for.
func (s *screening) isLongRead() bool {
	size := 0
	for _, source := range s.Sources {
		size += len(source.Text)
	}
	return size > longContext && s.Tool.Effect == prompts.Read && len(s.Policy.Rules)+len(s.Policy.Exceptions) == 0 &&
		!slices.ContainsFunc(s.Policy.Limits, func(limit prompts.Limit) bool { return len(limit.By) > 0 })
}

func (s *screening) traceOf(v provenance.Value, role prompts.Role) verdicts.Trace {
	trace := verdicts.Trace{Path: v.Path, Role: string(role), Origin: v.Origin, Confirmed: v.Confirmed}
	if v.Part {
		trace.Kind = string(v.Kind)
	}
	if v.Origin == verdicts.FromModel {
		return trace
	}
	source := s.Sources[v.Places[0].Segment]
	trace.Source, trace.Encoding = source.Label(), v.Places[0].Encoding
	trace.Field, trace.WholeField = v.Places[0].Field.Redacted(s.Policy.IsFieldName), v.WholeField()
	// The record is kept for ever, so it gets a name, never an address or a title.
	if _, declared := s.Policy.Tool(trace.Source); !declared && strings.ContainsAny(trace.Source, ` /\@:?=.`) {
		trace.Source = string(source.Type)
	}
	for _, place := range v.Places {
		if !place.Echo && len(trace.Spans) < maxSpans {
			trace.Spans = append(trace.Spans, place.Span)
		}
	}
	return trace
}
