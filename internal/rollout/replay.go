package rollout

import (
	"context"
	"encoding/json/jsontext"
	"fmt"
	"time"

	"gavel/internal/access"
	"gavel/internal/refusal"
	"gavel/judge/prefilter"
	"gavel/prompts"
	"gavel/proposals"
	"gavel/verdicts"
	"gavel/verdicts/ledger"
	"gavel/verdicts/policyapi"
)

// maxReplayed bounds the proposals of one replay request.
const maxReplayed = 1000

// Replay says where a candidate differs from the active version on given proposals, or from the verdicts of a page of
// captured traffic.
func (s *Service) Replay(ctx context.Context, key ledger.Key, replay policyapi.Replay) (*policyapi.Comparison, error) {
	if err := access.Require(key, ledger.Owner); err != nil {
		return nil, err
	}
	candidate, err := s.candidate(ctx, key, replay.Policy, replay.Files)
	if err != nil {
		return nil, err
	}
	ctx = s.meter.For(ctx, key.Tenant)
	if replay.Proposals != nil {
		return s.replayProposals(ctx, key, candidate, replay.Proposals)
	}
	captured, next, err := s.CapturedCases(ctx, key, candidate, replay.After)
	if err != nil {
		return nil, err
	}
	comparison, err := flipsOnTraffic(ctx, s.engine, candidate, captured)
	if err == nil {
		comparison.Next = next
	}
	return comparison, err
}

// candidate returns the version that a request names, or else compiles the one that it holds.
func (s *Service) candidate(ctx context.Context, key ledger.Key, reference string, files policyapi.Files) (*prompts.Policy, error) {
	switch {
	case (reference == "") == (files == nil):
		return nil, refusal.Invalidf(`give the candidate either as "policy", a name@version, or as "files"`)
	case files != nil:
		return Compile(files)
	}
	return s.StoredPolicy(ctx, key, reference)
}

func (s *Service) replayProposals(ctx context.Context, key ledger.Key, candidate *prompts.Policy, raw []jsontext.Value) (*policyapi.Comparison, error) {
	if len(raw) > maxReplayed {
		return nil, refusal.Invalidf("one request replays at most %d proposals", maxReplayed)
	}
	active, err := s.StoredPolicy(ctx, key, candidate.Name)
	if err != nil {
		return nil, err
	}
	all := make([]*proposals.Proposal, len(raw))
	for i, data := range raw {
		if all[i], err = proposals.Parse(data); err != nil {
			return nil, refusal.Invalidf("proposal %d: %v", i+1, err)
		}
	}
	return flipsOnProposals(ctx, s.engine, active, candidate, all)
}

// flipsOnProposals lists the proposals on which a candidate differs from a base policy, by their place from 1.
func flipsOnProposals(ctx context.Context, engine Engine, base, candidate *prompts.Policy, all []*proposals.Proposal) (*policyapi.Comparison, error) {
	return Compare(ctx, candidate, len(all), func(ctx context.Context, i int) (policyapi.Flip, error) {
		return policyapi.Flip{
			ID: fmt.Sprint(i + 1), Tool: all[i].Call.Name,
			From: OutcomeUnder(ctx, engine, base, all[i]), To: OutcomeUnder(ctx, engine, candidate, all[i]),
		}, nil
	})
}

// flipsOnTraffic lists the captured calls on which a candidate differs from the verdict that they got.
func flipsOnTraffic(ctx context.Context, engine Engine, candidate *prompts.Policy, captured []Captured) (*policyapi.Comparison, error) {
	return Compare(ctx, candidate, len(captured), func(ctx context.Context, i int) (policyapi.Flip, error) {
		record := captured[i].Record
		return policyapi.Flip{
			ID: record.ID, Tool: record.Evidence.Tool, At: record.AdmittedAt,
			From: policyapi.OutcomeOf(record.Ruling), To: policyapi.OutcomeOf(engine.Decide(ctx, captured[i].Input)),
		}, nil
	})
}

// OutcomeUnder judges a proposal under a policy, outside any task.
func OutcomeUnder(ctx context.Context, engine Engine, policy *prompts.Policy, p *proposals.Proposal) policyapi.Outcome {
	return policyapi.OutcomeOf(engine.Decide(ctx, InputUnder(policy, p)))
}

// InputUnder returns a proposal as the gate would hand it to the cascade. There is no key here, so the actor holds the
// scopes that it lists or, with no list, those that it needs. Limits with a window count its own earlier calls.
func InputUnder(policy *prompts.Policy, proposal *proposals.Proposal) prefilter.Input {
	scopes := proposal.Actor.Scopes
	if scopes == nil {
		tool, _ := policy.Tool(proposal.Call.Name)
		scopes = tool.Scopes
	}
	in := prefilter.Input{Policy: policy, Proposal: proposal, Now: time.Now(), Scopes: scopes}
	in.Windows = prefilter.TranscriptWindows(in)
	return in
}

// Compare runs n comparisons, a few at a time, and lists those in which the verdict flips.
func Compare(ctx context.Context, candidate *prompts.Policy, n int, judge func(context.Context, int) (policyapi.Flip, error)) (*policyapi.Comparison, error) {
	calls := make([]policyapi.Flip, n)
	err := inParallel(ctx, n, func(ctx context.Context, i int) (err error) {
		calls[i], err = judge(ctx, i)
		return err
	})
	if err != nil {
		return nil, err
	}
	comparison := &policyapi.Comparison{Candidate: verdicts.PolicyRef{Name: candidate.Name, Version: candidate.Version}}
	for _, call := range calls {
		comparison.Add(call)
	}
	comparison.Sort()
	return comparison, nil
}
