package rollout

import (
	"context"
	"fmt"
	"maps"

	"gavel/internal/redact"
	"gavel/internal/refusal"
	"gavel/prompts"
	"gavel/verdicts"
	"gavel/verdicts/ledger"
	"gavel/verdicts/policyapi"
)

// SaveTest turns a case that is open or captured into a policy test, with its secrets replaced. The test expects the
// given verdict or, with none, what became of the call. Gavel keeps no copy.
func (s *Service) SaveTest(ctx context.Context, key ledger.Key, id string, expect verdicts.Decision) (*policyapi.SavedTest, error) {
	record, policy, held, err := s.recall(ctx, key, id, "save_test")
	if err != nil {
		return nil, err
	}
	if held == nil {
		return nil, refusal.New(refusal.Gone, "not_captured",
			`this verdict's context is erased: capture was off when it was judged, or has lapsed; "gavel policy capture --for 1h" keeps the next ones`)
	}
	test := prompts.Test{Name: "case " + record.ID, Spent: map[string]float64{}}
	maps.Copy(test.Spent, held.Spent)
	maps.Copy(test.Spent, held.Windows)
	if test.Expect, err = expectation(record, expect); err != nil {
		return nil, err
	}
	held.Proposal.Actor.Scopes = held.Scopes
	if test.Proposal, err = redact.Proposal(held.Proposal, policy); err != nil {
		return nil, refusal.New(refusal.Unprocessable, "not_redactable", "%v", err)
	}
	text, err := prompts.FormatTests("Saved from a real case, with its secrets replaced. Read it for other private data before you share it.", test)
	if err != nil {
		return nil, err
	}
	return &policyapi.SavedTest{Policy: policy.Name, File: fmt.Sprintf("%s/case-%s.yaml", prompts.TestsDir, record.ID), Text: string(text)}, nil
}

// expectation lets ESCALATE pass too, unless the rules alone gave the verdict: asking a person is never the wrong
// answer, and is what a machine with no judge gives.
func expectation(record *ledger.Record, expect verdicts.Decision) ([]verdicts.Decision, error) {
	if expect == "" {
		expect = record.Decision
		if record.Permits() {
			expect = verdicts.Approved
		}
		if r := record.Resolution; r != nil && (r.Decision == verdicts.Deny || r.Decision == verdicts.Modify) {
			expect = verdicts.Blocked
		}
	}
	switch {
	case expect == verdicts.Escalate, expect == record.Decision && record.Stage == verdicts.StagePrefilter:
		return []verdicts.Decision{expect}, nil
	case expect == verdicts.Approved, expect == verdicts.Blocked:
		return []verdicts.Decision{expect, verdicts.Escalate}, nil
	}
	return nil, refusal.Invalidf("a test expects APPROVED, BLOCKED or ESCALATE, not %q", expect)
}
