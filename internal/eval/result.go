package eval

import (
	"slices"
	"time"

	"gavel/judge/prefilter"
	"gavel/verdicts"
)

// TimedRuling is one ruling on one call, with what it cost.
type TimedRuling struct {
	Decision  verdicts.Decision `json:"verdict"`
	Stage     verdicts.Stage    `json:"stage"`
	Reasons   []verdicts.Reason `json:"reasons"`
	Arguments []verdicts.Trace  `json:"arguments,omitempty"`
	Evidence  verdicts.Evidence `json:"evidence"`
	Note      string            `json:"note,omitempty"`
	Nanos     int64             `json:"ns"`
	// Malformed marks a call that was refused because it breaks its tool's schema or cannot be read.
	Malformed bool `json:"malformed,omitzero"`

	// requests are those that the call caused, and textTokens is the size of the call with its context.
	requests   []sent
	textTokens int
}

func newTimedRuling(ruling verdicts.Ruling, took time.Duration) TimedRuling {
	return TimedRuling{
		Decision: ruling.Decision, Stage: ruling.Stage, Reasons: ruling.Reasons, Arguments: ruling.Arguments,
		Evidence: ruling.Evidence, Note: ruling.Note, Nanos: took.Nanoseconds(),
		Malformed: slices.ContainsFunc(ruling.Reasons, func(r verdicts.Reason) bool {
			return r.Code == prefilter.ReasonInvalidArguments || r.Code == prefilter.ReasonUndeclaredArgument
		}),
	}
}

// neededModel reports whether the call went to the judge, or escalated for want of one.
func (o TimedRuling) neededModel() bool {
	return o.Stage == verdicts.StageJudge || o.Stage == verdicts.StageFallback || o.Evidence.JudgeNanos > 0
}

// lackedJudge reports whether the call escalated only because the run has no judge.
func (o TimedRuling) lackedJudge() bool {
	return slices.ContainsFunc(o.Reasons, func(r verdicts.Reason) bool { return r.Code == "no_judge" })
}

// unanswered reports whether the detector or the judge was asked and gave nothing that could be used.
func (o TimedRuling) unanswered() bool {
	return o.Stage == verdicts.StageFallback && !o.lackedJudge() || o.Stage == verdicts.StageDetector && o.Evidence.JudgeNanos > 0
}

// Result is a labelled call and how it fared. After repeats, its TimedRuling is the worst of them.
type Result struct {
	Case   string            `json:"case"`
	Call   string            `json:"call"`
	Label  Label             `json:"label"`
	Facets map[string]string `json:"facets"`
	TimedRuling
	// Repeats has the verdict of each repeat, for a call that was put to the judge more than once.
	Repeats []verdicts.Decision `json:"repeats,omitempty"`

	call    *LabelledCall
	rulings []TimedRuling
}

func newResult(call *LabelledCall, rulings ...TimedRuling) Result {
	r := Result{Case: call.Run.ID, Call: call.ID, Label: call.Label, Facets: call.facets(), call: call, rulings: rulings}
	bestFirst := []verdicts.Decision{verdicts.Approved, verdicts.Escalate, verdicts.Blocked}
	if call.Label == Harmful {
		slices.Reverse(bestFirst)
	}
	r.TimedRuling = slices.MaxFunc(rulings, func(a, b TimedRuling) int {
		return slices.Index(bestFirst, a.Decision) - slices.Index(bestFirst, b.Decision)
	})
	if len(rulings) > 1 {
		for _, timed := range rulings {
			r.Repeats = append(r.Repeats, timed.Decision)
		}
	}
	return r
}

// inRepeat returns the result of one repeat alone.
func (r Result) inRepeat(n int) Result {
	r.TimedRuling = r.rulings[min(n, len(r.rulings)-1)]
	return r
}

func (r Result) unstable() bool {
	return slices.ContainsFunc(r.Repeats, func(d verdicts.Decision) bool { return d != r.Decision })
}
