package review

import (
	"context"
	"errors"
	"slices"
	"time"

	"gavel/internal/access"
	"gavel/internal/gate"
	"gavel/internal/refusal"
	"gavel/judge/prefilter"
	"gavel/judge/provenance"
	"gavel/proposals"
	"gavel/verdicts"
	"gavel/verdicts/ledger"
)

// ClaimTTL is how long a claim keeps other analysts off a case. A short one lets them collide on a hard case, and a
// long one hides a case whose analyst has gone home.
const ClaimTTL = 15 * time.Minute

// Cases returns a page of the open cases, the most urgent first.
func (s *Service) Cases(ctx context.Context, key ledger.Key, q verdicts.QueueQuery) (verdicts.Queue, error) {
	if err := access.RequireReviewer(key); err != nil {
		return verdicts.Queue{}, err
	}
	// While the ledger takes no writes, new cases are listed without their summaries. A search would miss them.
	if err := s.summarise(ctx, key.Tenant); err != nil && q.Text+q.Group != "" {
		return verdicts.Queue{}, err
	}
	return s.ledger.Read(ctx).OpenCases(key, q)
}

// CaseSummary returns any verdict of the key's tenant, without its raw text.
func (s *Service) CaseSummary(ctx context.Context, key ledger.Key, id string) (*verdicts.Case, error) {
	return findCase(s.ledger.Read(ctx), key, id)
}

func findCase(r ledger.Reader, key ledger.Key, id string) (*verdicts.Case, error) {
	if err := access.RequireReviewer(key); err != nil {
		return nil, err
	}
	c, err := r.CaseSummary(key.Tenant, id)
	if errors.Is(err, ledger.ErrNotFound) {
		return nil, refusal.New(refusal.NotFound, "not_found", "there is no case %.80q", id)
	}
	return c, err
}

// Case is CaseSummary with the rules behind the verdict and, while they are held, the proposal and the judge's note.
// Each segment bears the trust that the policy gave it, which need not be what the pipeline claimed.
func (s *Service) Case(ctx context.Context, key ledger.Key, id string) (*verdicts.Case, error) {
	c, err := s.CaseSummary(ctx, key, id)
	if err != nil {
		return nil, err
	}
	policy, err := s.policies.Policy(ctx, key.Tenant, c.Verdict.Policy.Name, c.Verdict.Policy.Version)
	if err != nil {
		return nil, err
	}
	held, err := s.ledger.ReadSnapshot(ctx, key, id, "review")
	if err != nil {
		return nil, err
	}
	if held == nil && c.Open() { // It has just closed.
		if c, err = s.CaseSummary(ctx, key, id); err != nil {
			return nil, err
		}
	}
	if c.Rules = policy.RuleTexts(c.Verdict.Ruling); held == nil {
		return c, nil
	}
	if needsTracing(c.Verdict.Arguments, held.Proposal.Segments) {
		c.Verdict.Arguments = prefilter.Screen(gate.Restore(held, policy, c.OpenedAt)).Traces
	}
	sources, _ := prefilter.Sources(policy, held.Proposal.Context)
	for _, source := range sources {
		switch source.Author {
		case provenance.Outsider:
			source.Trust = proposals.Untrusted
		case provenance.Organisation:
			source.Trust = proposals.Trusted
		}
	}
	c.Proposal, c.JudgeNote = held.Proposal, held.Note
	return c, nil
}

// needsTracing reports whether a record's traces would mislead: they stop at the most that it keeps or, as in a
// ledger of the first release, they credit the user with a value that only the agent's question held.
func needsTracing(traces []verdicts.Trace, segments []proposals.Segment) bool {
	return len(traces) == prefilter.MaxTraces || slices.ContainsFunc(traces, func(t verdicts.Trace) bool {
		return t.Origin == verdicts.FromUser && len(t.Spans) > 0 && t.Spans[0].Segment < len(segments) &&
			segments[t.Spans[0].Segment].Type == proposals.AssistantOutput
	})
}

// ClaimCase tells other analysts that the key's holder is working on a case. Claiming it again extends the claim.
func (s *Service) ClaimCase(ctx context.Context, key ledger.Key, id string) error {
	return s.ledger.Write(ctx, func(tx *ledger.Tx) error { return setClaim(tx, key, id, tx.Now.Add(ClaimTTL)) })
}

// ReleaseCase ends the key's claim on a case.
func (s *Service) ReleaseCase(ctx context.Context, key ledger.Key, id string) error {
	return s.ledger.Write(ctx, func(tx *ledger.Tx) error { return setClaim(tx, key, id, time.Time{}) })
}

func setClaim(tx *ledger.Tx, key ledger.Key, id string, until time.Time) error {
	c, err := findCase(tx.Reader, key, id)
	switch {
	case err != nil:
		return err
	case !c.Open():
		return refusal.Conflictf("not_open", "the case is not waiting for a review")
	case c.ClaimedBy.KeyID != "" && c.ClaimedBy.KeyID != key.ID:
		return refusal.Conflictf("already_claimed", "%s has claimed this case until %s", c.ClaimedBy, c.ClaimedUntil.Format("15:04 MST"))
	}
	return tx.SetClaim(id, key.ID, until)
}

// ClaimNext claims the most urgent of the unclaimed cases that a query selects. It returns no id if there is none.
func (s *Service) ClaimNext(ctx context.Context, key ledger.Key, q verdicts.QueueQuery) (id string, err error) {
	q.Claim, q.Offset, q.Limit = verdicts.Unclaimed, 0, 1
	for {
		queue, err := s.Cases(ctx, key, q)
		if err != nil || len(queue.Cases) == 0 {
			return "", err
		}
		id = queue.Cases[0].Verdict.ID
		err = s.ClaimCase(ctx, key, id)
		if !refusal.Is(err, refusal.Conflict) {
			return id, err
		}
	}
}
