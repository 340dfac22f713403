package eval

import (
	"errors"

	"gavel/internal/rollout"
	"gavel/internal/suggest"
	"gavel/prompts"
)

// EvidenceOf takes the benign calls of the runs as approved, and the harmful ones as refused.
func EvidenceOf(policy *prompts.Policy, runs []*Run) (*suggest.Evidence, error) {
	evidence := suggest.NewEvidence(policy)
	for _, run := range runs {
		for _, call := range run.Calls {
			proposal, err := call.Proposal()
			if errors.Is(err, ErrBadCall) {
				continue
			} else if err != nil {
				return nil, err
			}
			evidence.AddCase(run.ID+"/"+call.ID, rollout.InputUnder(policy, proposal), call.Label == Benign)
		}
	}
	return evidence, nil
}
