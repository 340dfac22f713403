package prefilter

import (
	"slices"

	"gavel/prompts"
	"gavel/verdicts"
)

// Floor is what admission concluded about a proposal that it left open. It is stored with the proposal, and later
// stages can only make it stricter. It holds no text from the context or the arguments.
type Floor struct {
	Action   prompts.Action    `json:"action"`
	Ruling   verdicts.Ruling   `json:"ruling"`
	Evidence verdicts.Evidence `json:"evidence"`
}

// Floor returns the part of the result that later stages must respect.
func (r *Result) Floor() Floor {
	return Floor{Action: r.Action, Ruling: r.Ruling, Evidence: r.Evidence}
}

// Resume rebuilds the result of an earlier Screen for the detector and the judge. It finds the call's values in the
// context again, and applies no rule: neither the time nor the task's later state can change what admission decided.
func Resume(in Input, floor Floor) Result {
	s := newScreening(in)
	s.chooseTool()
	s.trace()
	s.Open, s.Action, s.Ruling, s.Evidence = true, floor.Action, floor.Ruling, floor.Evidence
	s.Reasons = slices.Clone(s.Reasons)
	return s.Result
}

// Overruled returns a later stage's ruling. That stage's reasons come before any that the prefilter left.
func (r *Result) Overruled(decision verdicts.Decision, stage verdicts.Stage, reasons ...verdicts.Reason) verdicts.Ruling {
	ruling := r.Ruling
	ruling.Decision, ruling.Stage, ruling.Reasons = decision, stage, slices.Clone(reasons)
	for _, reason := range r.Reasons {
		if !slices.Contains(reasons, reason) {
			ruling.Reasons = append(ruling.Reasons, reason)
		}
	}
	return ruling
}
