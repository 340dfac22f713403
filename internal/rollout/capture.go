package rollout

import (
	"context"
	"errors"
	"time"

	"gavel/internal/access"
	"gavel/internal/gate"
	"gavel/internal/refusal"
	"gavel/judge/prefilter"
	"gavel/prompts"
	"gavel/verdicts/ledger"
	"gavel/verdicts/policyapi"
)

// The longest that capture runs, and that its cases are kept after that.
const (
	maxCapture = 7 * 24 * time.Hour
	maxKeep    = 30 * 24 * time.Hour
)

// A page bounds the cases that one replay holds in memory and puts to the judge.
const capturePage, capturePageBytes = 100, 32 << 20

// Capture returns the tenant's capture setting.
func (s *Service) Capture(ctx context.Context, key ledger.Key) (policyapi.Capture, error) {
	if err := access.RequireReviewer(key); err != nil {
		return policyapi.Capture{}, err
	}
	c, err := s.policies.Capture(ctx, key.Tenant)
	if err != nil {
		return policyapi.Capture{}, err
	}
	now := time.Now()
	if !now.Before(c.KeepUntil) {
		return policyapi.Capture{}, nil
	}
	return policyapi.Capture{On: now.Before(c.EndsAt), EndsAt: c.EndsAt, KeepUntil: c.KeepUntil}, nil
}

// SetCapture keeps the cases of the next period until keep after its end. With no period it stops capturing, and with
// neither it has all that was captured erased.
func (s *Service) SetCapture(ctx context.Context, key ledger.Key, period, keep time.Duration) (policyapi.Capture, error) {
	if err := access.Require(key, ledger.Owner); err != nil {
		return policyapi.Capture{}, err
	}
	if period < 0 || period > maxCapture || keep < 0 || keep > maxKeep {
		return policyapi.Capture{}, refusal.Invalidf("capture runs for at most %.0fh, and its cases are kept for at most %.0fh more", maxCapture.Hours(), maxKeep.Hours())
	}
	err := s.ledger.Write(ctx, func(tx *ledger.Tx) error {
		setting := ledger.Capture{Tenant: key.Tenant}
		if period+keep > 0 {
			setting.EndsAt, setting.KeepUntil = tx.Now.Add(period), tx.Now.Add(period+keep)
		}
		return tx.SetCapture(setting, key.ID)
	})
	if err != nil {
		return policyapi.Capture{}, err
	}
	s.policies.Refresh()
	return s.Capture(ctx, key)
}

// Captured is a captured case, ready to be judged again, and the record of its verdict.
type Captured struct {
	Record *ledger.Record
	Input  prefilter.Input
}

// CapturedCases returns a page of the cases captured under the candidate's name, set up for the candidate, and the
// id after which the next page starts, if there may be one.
func (s *Service) CapturedCases(ctx context.Context, key ledger.Key, candidate *prompts.Policy, after string) (page []Captured, next string, err error) {
	if err := access.Require(key, ledger.Owner); err != nil {
		return nil, "", err
	}
	read := s.ledger.Read(ctx)
	records, err := read.CapturedRecords(key.Tenant, candidate.Name, after, time.Now(), capturePage)
	if err != nil {
		return nil, "", err
	}
	if len(records) == 0 {
		if after == "" {
			err = refusal.New(refusal.NotFound, "not_captured",
				`no traffic under the policy %q is captured; "gavel policy capture --for 1h" captures what comes next`, candidate.Name)
		}
		return nil, "", err
	}
	var ids []string
	for size := 0; len(records) > 0 && size < capturePageBytes; records = records[1:] {
		record := records[0]
		next = record.ID
		held, err := read.Snapshot(key.Tenant, record.ID)
		if errors.Is(err, ledger.ErrNotFound) {
			continue
		} else if err != nil {
			return nil, "", err
		}
		size += len(held.Proposal.Call.Arguments)
		for _, segment := range held.Proposal.Segments {
			size += len(segment.Text)
		}
		page, ids = append(page, Captured{record, gate.Restore(held, candidate, record.AdmittedAt)}), append(ids, record.ID)
	}
	if err := s.ledger.AuditCaptureRead(ctx, key, candidate.Name, "replay", ids...); err != nil {
		return nil, "", err
	}
	return page, next, nil
}
