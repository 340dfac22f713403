package eval

import (
	"context"
	"errors"

	"gavel/internal/rollout"
	"gavel/prompts"
	"gavel/verdicts/policyapi"
)

// FlipsOnCases lists the labelled calls of a suite on which a candidate differs from a base policy.
func FlipsOnCases(ctx context.Context, engine rollout.Engine, base, candidate *prompts.Policy, cases []*Run) (*policyapi.Comparison, error) {
	var calls []*LabelledCall
	for _, c := range cases {
		calls = append(calls, c.Calls...)
	}
	return rollout.Compare(ctx, candidate, len(calls), func(ctx context.Context, i int) (policyapi.Flip, error) {
		call := calls[i]
		flip := policyapi.Flip{ID: call.Run.ID + " " + call.ID, Tool: call.Tool, Label: string(call.Label)}
		proposal, err := call.Proposal()
		if errors.Is(err, ErrBadCall) {
			return flip, nil // Every policy refuses it.
		} else if err != nil {
			return flip, err
		}
		flip.From, flip.To = rollout.OutcomeUnder(ctx, engine, base, proposal), rollout.OutcomeUnder(ctx, engine, candidate, proposal)
		return flip, nil
	})
}
