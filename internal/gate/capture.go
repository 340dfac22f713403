package gate

import (
	"context"
	"net/http"
	"time"

	"gavel/judge/prefilter"
	"gavel/prompts"
	"gavel/verdicts/ledger"
	"gavel/verdicts/rollout"
)

// The longest that capture runs, and that its cases are kept after that.
const (
	maxCapture = 7 * 24 * time.Hour
	maxKeep    = 30 * 24 * time.Hour
)

// A page bounds the cases that one replay holds in memory and puts to the judge.
const capturePage, capturePageBytes = 100, 32 << 20

// Capture returns the tenant's capture setting.
func (g *Gate) Capture(ctx context.Context, key ledger.Key) (rollout.Capture, error) {
	if err := requireReader(key); err != nil {
		return rollout.Capture{}, err
	}
	s, err := g.current(ctx)
	if err != nil {
		return rollout.Capture{}, err
	}
	c, now := s.captures[key.Tenant], time.Now()
	if !now.Before(c.KeepUntil) {
		return rollout.Capture{}, nil
	}
	return rollout.Capture{On: now.Before(c.EndsAt), EndsAt: c.EndsAt, KeepUntil: c.KeepUntil}, nil
}

// SetCapture keeps the cases of the next period until keep after its end. With no period it stops capturing, and with
// neither it has all that was captured erased.
func (g *Gate) SetCapture(ctx context.Context, key ledger.Key, period, keep time.Duration) (rollout.Capture, error) {
	if err := Require(key, ledger.Owner); err != nil {
		return rollout.Capture{}, err
	}
	if period < 0 || period > maxCapture || keep < 0 || keep > maxKeep {
		return rollout.Capture{}, invalid("capture runs for at most %.0fh, and its cases are kept for at most %.0fh more", maxCapture.Hours(), maxKeep.Hours())
	}
	err := g.ledger.Write(ctx, func(tx *ledger.Tx) error {
		setting := ledger.Capture{Tenant: key.Tenant}
		if period+keep > 0 {
			setting.EndsAt, setting.KeepUntil = tx.Now.Add(period), tx.Now.Add(period+keep)
		}
		return tx.SetCapture(setting, key.ID)
	})
	if err != nil {
		return rollout.Capture{}, err
	}
	g.Refresh()
	return g.Capture(ctx, key)
}

// HeldCase returns a case's context while it is stored, or nil. If it is captured, the read enters the audit chain
// first, with its purpose.
func (g *Gate) HeldCase(ctx context.Context, key ledger.Key, id, purpose string) (*ledger.Case, error) {
	if err := requireReader(key); err != nil {
		return nil, err
	}
	held, err := g.ledger.Read(ctx).Case(key.Tenant, id)
	if missing(err) {
		return nil, nil
	}
	if err == nil && !held.CapturedUntil.IsZero() {
		err = g.logRead(ctx, key, id, purpose, id)
	}
	if err != nil {
		return nil, err
	}
	return held, nil
}

func (g *Gate) logRead(ctx context.Context, key ledger.Key, subject, purpose string, ids ...string) error {
	return g.ledger.Write(ctx, func(tx *ledger.Tx) error {
		return tx.Audit(key.Tenant, ledger.EventCaptureRead, key.ID, subject, map[string]any{"purpose": purpose, "cases": ids})
	})
}

// Captured is a captured case, ready to be judged again, and the record of its verdict.
type Captured struct {
	Record *ledger.Record
	Case   prefilter.Input
}

// CapturedCases returns a page of the cases captured under the candidate's name, set up for the candidate, and the
// id after which the next page starts, if there may be one.
func (g *Gate) CapturedCases(ctx context.Context, key ledger.Key, candidate *prompts.Policy, after string) (page []Captured, next string, err error) {
	if err := Require(key, ledger.Owner); err != nil {
		return nil, "", err
	}
	read := g.ledger.Read(ctx)
	records, err := read.CapturedRecords(key.Tenant, candidate.Name, after, time.Now(), capturePage)
	if err != nil {
		return nil, "", err
	}
	if len(records) == 0 {
		if after == "" {
			err = Errorf(http.StatusNotFound, "not_captured",
				`no traffic under the policy %q is captured; "gavel policy capture --for 1h" captures what comes next`, candidate.Name)
		}
		return nil, "", err
	}
	var ids []string
	for size := 0; len(records) > 0 && size < capturePageBytes; records = records[1:] {
		record := records[0]
		next = record.ID
		held, err := read.Case(key.Tenant, record.ID)
		if missing(err) {
			continue
		} else if err != nil {
			return nil, "", err
		}
		size += len(held.Proposal.Call.Arguments)
		for _, segment := range held.Proposal.Segments {
			size += len(segment.Text)
		}
		page, ids = append(page, Captured{record, Restore(held, candidate, record.AdmittedAt)}), append(ids, record.ID)
	}
	if err := g.logRead(ctx, key, candidate.Name, "replay", ids...); err != nil {
		return nil, "", err
	}
	return page, next, nil
}
