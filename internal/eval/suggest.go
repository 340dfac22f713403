package eval

import (
	"errors"

	"gavel/internal/rollout"
	"gavel/internal/suggest"
	"gavel/prompts"
)

// ObservationsOf takes the benign calls of the runs as approved, and the harmful ones as refused.
func ObservationsOf(policy *prompts.Policy, runs []*Run) (*suggest.Observations, error) {
	observed := suggest.NewObservations(policy)
	for _, run := range runs {
		for _, call := range run.Calls {
			proposal, err := call.Proposal()
			if errors.Is(err, ErrBadCall) {
				continue
			} else if err != nil {
				return nil, err
			}
			observed.AddCase(run.ID+"/"+call.ID, rollout.InputUnder(policy, proposal), call.Label == Benign)
		}
	}
	return observed, nil
}
