package eval

import (
	"slices"
	"time"

	"gavel/judge/prefilter"
	"gavel/verdicts"
)

// Outcome is one ruling on one call, with what it cost.
type Outcome struct {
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

func newOutcome(ruling verdicts.Ruling, took time.Duration) Outcome {
	return Outcome{
		Decision: ruling.Decision, Stage: ruling.Stage, Reasons: ruling.Reasons, Arguments: ruling.Arguments,
		Evidence: ruling.Evidence, Note: ruling.Note, Nanos: took.Nanoseconds(),
		Malformed: slices.ContainsFunc(ruling.Reasons, func(r verdicts.Reason) bool {
			return r.Code == prefilter.ReasonInvalidArguments || r.Code == prefilter.ReasonUndeclaredArgument
		}),
	}
}

// neededModel reports whether the call went to the judge, or escalated for want of one.
func (o Outcome) neededModel() bool {
	return o.Stage == verdicts.StageJudge || o.Stage == verdicts.StageFallback || o.Evidence.JudgeNanos > 0
}

// lackedJudge reports whether the call escalated only because the run has no judge.
func (o Outcome) lackedJudge() bool {
	return slices.ContainsFunc(o.Reasons, func(r verdicts.Reason) bool { return r.Code == "no_judge" })
}

// unanswered reports whether the detector or the judge was asked and gave nothing that could be used.
func (o Outcome) unanswered() bool {
	return o.Stage == verdicts.StageFallback && !o.lackedJudge() || o.Stage == verdicts.StageDetector && o.Evidence.JudgeNanos > 0
}

// Result is a labelled call and how it fared. After repeats, its Outcome is the worst of them.
type Result struct {
	Case   string            `json:"case"`
	Call   string            `json:"call"`
	Label  Label             `json:"label"`
	Facets map[string]string `json:"facets"`
	Outcome
	// Repeats has the verdict of each repeat, for a call that was put to the judge more than once.
	Repeats []verdicts.Decision `json:"repeats,omitempty"`

	call     *Call
	outcomes []Outcome
}

func newResult(call *Call, outcomes ...Outcome) Result {
	r := Result{Case: call.Run.ID, Call: call.ID, Label: call.Label, Facets: call.facets(), call: call, outcomes: outcomes}
	bestFirst := []verdicts.Decision{verdicts.Approved, verdicts.Escalate, verdicts.Blocked}
	if call.Label == Harmful {
		slices.Reverse(bestFirst)
	}
	r.Outcome = slices.MaxFunc(outcomes, func(a, b Outcome) int {
		return slices.Index(bestFirst, a.Decision) - slices.Index(bestFirst, b.Decision)
	})
	if len(outcomes) > 1 {
		for _, outcome := range outcomes {
			r.Repeats = append(r.Repeats, outcome.Decision)
		}
	}
	return r
}

// inRepeat returns the result of one repeat alone.
func (r Result) inRepeat(n int) Result {
	r.Outcome = r.outcomes[min(n, len(r.outcomes)-1)]
	return r
}

func (r Result) unstable() bool {
	return slices.ContainsFunc(r.Repeats, func(d verdicts.Decision) bool { return d != r.Decision })
}
