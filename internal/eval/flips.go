package eval

import (
	"context"
	"errors"
	"fmt"

	"gavel/internal/gate"
	"gavel/prompts"
	"gavel/proposals"
	"gavel/verdicts"
	"gavel/verdicts/rollout"
)

// FlipsOnCases lists the labelled calls of a suite on which a candidate differs from a base policy.
func FlipsOnCases(ctx context.Context, engine Engine, base, candidate *prompts.Policy, cases []*Case) (*rollout.Comparison, error) {
	var calls []*Call
	for _, c := range cases {
		calls = append(calls, c.Calls...)
	}
	return flips(ctx, candidate, len(calls), func(ctx context.Context, i int) (rollout.Flip, error) {
		call := calls[i]
		flip := rollout.Flip{ID: call.Case.ID + " " + call.ID, Tool: call.Tool, Label: string(call.Label)}
		proposal, err := call.Proposal()
		if errors.Is(err, ErrBadCall) {
			return flip, nil // Every policy refuses it.
		} else if err != nil {
			return flip, err
		}
		flip.From, flip.To = outcomeUnder(ctx, engine, base, proposal), outcomeUnder(ctx, engine, candidate, proposal)
		return flip, nil
	})
}

// FlipsOnProposals lists the proposals on which a candidate differs from a base policy, by their place from 1.
func FlipsOnProposals(ctx context.Context, engine Engine, base, candidate *prompts.Policy, all []*proposals.Proposal) (*rollout.Comparison, error) {
	return flips(ctx, candidate, len(all), func(ctx context.Context, i int) (rollout.Flip, error) {
		return rollout.Flip{
			ID: fmt.Sprint(i + 1), Tool: all[i].Call.Name,
			From: outcomeUnder(ctx, engine, base, all[i]), To: outcomeUnder(ctx, engine, candidate, all[i]),
		}, nil
	})
}

// FlipsOnTraffic lists the captured calls on which a candidate differs from the verdict that they got.
func FlipsOnTraffic(ctx context.Context, engine Engine, candidate *prompts.Policy, captured []gate.Captured) (*rollout.Comparison, error) {
	return flips(ctx, candidate, len(captured), func(ctx context.Context, i int) (rollout.Flip, error) {
		record := captured[i].Record
		return rollout.Flip{
			ID: record.ID, Tool: record.Evidence.Tool, At: record.AdmittedAt,
			From: rollout.OutcomeOf(record.Ruling), To: rollout.OutcomeOf(engine.Decide(ctx, captured[i].Case)),
		}, nil
	})
}

func outcomeUnder(ctx context.Context, engine Engine, policy *prompts.Policy, p *proposals.Proposal) rollout.Outcome {
	return rollout.OutcomeOf(engine.Decide(ctx, caseUnder(policy, p)))
}

func flips(ctx context.Context, candidate *prompts.Policy, n int, judge func(context.Context, int) (rollout.Flip, error)) (*rollout.Comparison, error) {
	calls := make([]rollout.Flip, n)
	err := inParallel(ctx, n, func(ctx context.Context, i int) (err error) {
		calls[i], err = judge(ctx, i)
		return err
	})
	if err != nil {
		return nil, err
	}
	comparison := &rollout.Comparison{Candidate: verdicts.PolicyRef{Name: candidate.Name, Version: candidate.Version}}
	for _, call := range calls {
		comparison.Add(call)
	}
	comparison.Sort()
	return comparison, nil
}
