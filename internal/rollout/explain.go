package rollout

import (
	"context"
	"errors"

	"gavel/internal/access"
	"gavel/internal/gate"
	"gavel/internal/refusal"
	"gavel/judge/session"
	"gavel/prompts"
	"gavel/verdicts"
	"gavel/verdicts/ledger"
	"gavel/verdicts/policyapi"
)

// Explain returns all that the ledger knows of how a verdict came about.
func (s *Service) Explain(ctx context.Context, key ledger.Key, id string) (*policyapi.Explanation, error) {
	record, policy, held, err := s.recall(ctx, key, id, "explain")
	if err != nil {
		return nil, err
	}
	e := &policyapi.Explanation{Verdict: record.Verdict, Evidence: record.Evidence, Rules: policy.RuleTexts(record.Ruling), Held: held != nil}
	if held == nil {
		return e, nil
	}
	e.Note = held.Note
	if record.Stage == verdicts.StageJudge || record.Stage == verdicts.StageFallback {
		// A case that was too large for the judge has no prompt, and the verdict's reason says so.
		if request, err := session.Prompt(gate.Restore(held, policy, record.AdmittedAt), record.Evidence.Findings); err == nil {
			e.Prompt = &policyapi.Prompt{System: request.System, User: request.Text()}
		}
	}
	return e, nil
}

// recall returns a verdict's record, the policy that gave it, and its case if that is held.
func (s *Service) recall(ctx context.Context, key ledger.Key, id, purpose string) (*ledger.Record, *prompts.Policy, *ledger.Snapshot, error) {
	if err := access.RequireReviewer(key); err != nil {
		return nil, nil, nil, err
	}
	record, err := s.ledger.Read(ctx).Record(key.Tenant, id)
	if errors.Is(err, ledger.ErrNotFound) {
		err = refusal.New(refusal.NotFound, "not_found", "no verdict has that id; an open proposal has none yet")
	}
	if err != nil {
		return nil, nil, nil, err
	}
	policy, err := s.policies.Policy(ctx, key.Tenant, record.Policy.Name, record.Policy.Version)
	if err != nil {
		return nil, nil, nil, err
	}
	held, err := s.ledger.ReadSnapshot(ctx, key, id, purpose)
	return record, policy, held, err
}
