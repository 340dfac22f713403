package rollout

import (
	"context"
	"encoding/json/v2"
	"math"

	"gavel/internal/access"
	"gavel/verdicts"
	"gavel/verdicts/ledger"
	"gavel/verdicts/policyapi"
)

// Change is a step in a policy's rollout, with the versions that were in use after it.
type Change struct {
	verdicts.Event
	Status policyapi.Status
}

// History lists the activations, rollbacks and shadow runs of a policy, newest first, as far as the audit log goes back.
func (s *Service) History(ctx context.Context, key ledger.Key, name string) (changes []Change, err error) {
	if err := access.RequireReviewer(key); err != nil {
		return nil, err
	}
	page, err := s.ledger.Read(ctx).SearchAudit(key.Tenant, verdicts.AuditQuery{Kind: "policy", Subject: name, Limit: verdicts.MaxPage})
	for _, e := range page.Events {
		change := Change{Event: e}
		if e.Kind != ledger.EventPush && e.Kind != ledger.EventServe && json.Unmarshal(e.Detail, &change.Status) == nil {
			changes = append(changes, change)
		}
	}
	return changes, err
}

// countGaps adds to a report the calls of its version's last shadow run that have not been compared.
func (s *Service) countGaps(ctx context.Context, key ledger.Key, report *policyapi.Comparison) error {
	changes, err := s.History(ctx, key, report.Candidate.Name)
	if err != nil {
		return err
	}
	var begin verdicts.Event
	end := int64(math.MaxInt64)
	for _, change := range changes {
		if change.Status.Shadow == report.Candidate.Version {
			begin = change.Event
		} else if begin.Seq == 0 {
			end = change.Seq
		} else {
			break
		}
	}
	if begin.Seq != 0 {
		report.Waiting, report.Skipped, err = s.ledger.Read(ctx).ShadowGaps(key.Tenant, report.Candidate, begin, end, shadowWindow)
	}
	return err
}
