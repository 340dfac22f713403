package rollout

import (
	"cmp"
	"context"
	"strings"

	"gavel/internal/access"
	"gavel/internal/refusal"
	"gavel/verdicts"
	"gavel/verdicts/ledger"
	"gavel/verdicts/policyapi"
)

// A shadow report covers the newest shadowWindow rulings, and lists up to maxFlips of them.
const (
	shadowWindow = 10_000
	maxFlips     = 500
)

// ActivatePolicy makes a stored version the one under which the tenant's new proposals are admitted.
func (s *Service) ActivatePolicy(ctx context.Context, key ledger.Key, name, version string) (policyapi.Status, error) {
	version, err := s.usableVersion(ctx, key, name, version)
	if err != nil {
		return policyapi.Status{}, err
	}
	return s.movePointer(ctx, key, name, ledger.EventActivate, func(p *ledger.Pointer, offered string) error {
		if active := cmp.Or(p.Active, offered); active != version {
			p.Previous = active
		}
		if p.Active = version; p.Shadow == version {
			p.Shadow = ""
		}
		return nil
	})
}

// RollBackPolicy undoes the last activation. A second rollback is refused, so that two people who react to one
// incident do not bring the bad version back.
func (s *Service) RollBackPolicy(ctx context.Context, key ledger.Key, name string) (policyapi.Status, error) {
	return s.movePointer(ctx, key, name, ledger.EventRollback, func(p *ledger.Pointer, _ string) error {
		if p.Previous == "" {
			return refusal.Conflictf("nothing_to_roll_back", `the policy %q has no activation to undo; pick a version from "gavel policy log %[1]s" and activate it`, name)
		}
		p.Active, p.Previous = p.Previous, ""
		return nil
	})
}

// ShadowPolicy has a stored version judge the tenant's proposals beside the active one. An empty version ends that.
func (s *Service) ShadowPolicy(ctx context.Context, key ledger.Key, name, version string) (status policyapi.Status, err error) {
	if version != "" {
		if version, err = s.usableVersion(ctx, key, name, version); err != nil {
			return status, err
		}
	}
	return s.movePointer(ctx, key, name, ledger.EventShadow, func(p *ledger.Pointer, offered string) error {
		switch cmp.Or(p.Active, offered) {
		case "":
			return refusal.Conflictf("not_active", "the policy %q has no active version, and so no traffic to shadow", name)
		case version:
			return refusal.Conflictf("already_active", "that version is the active one, so a shadow run would show nothing")
		}
		p.Shadow = version
		return nil
	})
}

// usableVersion returns the whole hash of a version that this process could judge under.
func (s *Service) usableVersion(ctx context.Context, key ledger.Key, name, version string) (string, error) {
	if err := access.Require(key, ledger.Owner); err != nil {
		return "", err
	}
	if version == "" {
		return "", refusal.Invalidf(`no version is named; see "gavel policy log %s"`, name)
	}
	found, policy, err := s.findVersion(ctx, key, name, version)
	if err == nil && len(policy.MissingSecrets) > 0 {
		err = refusal.Conflictf("secret_unset", "this version would approve nothing until %s is set for the server and its workers",
			strings.Join(policy.MissingSecrets, " and "))
	}
	return found.Version, err
}

func (s *Service) movePointer(ctx context.Context, key ledger.Key, name, event string, move func(p *ledger.Pointer, offered string) error) (status policyapi.Status, err error) {
	if err := access.Require(key, ledger.Owner); err != nil {
		return status, err
	}
	defer s.policies.Refresh()
	err = s.ledger.Write(ctx, func(tx *ledger.Tx) error {
		pointer, offered, err := tx.PolicyPointer(key.Tenant, name)
		if err != nil {
			return err
		}
		if err := move(&pointer, offered); err != nil {
			return err
		}
		status = statusOf(pointer, offered)
		if changed, err := tx.SetPointer(pointer); !changed {
			return err
		}
		return tx.Audit(key.Tenant, event, key.ID, name, status)
	})
	return status, err
}

// ShadowReport lists where a version that is or was in shadow disagreed with the live verdicts. An empty version
// means the one in shadow now.
func (s *Service) ShadowReport(ctx context.Context, key ledger.Key, name, version string) (*policyapi.Comparison, error) {
	found, _, err := s.findVersion(ctx, key, name, cmp.Or(version, "shadow"))
	if err != nil {
		return nil, err
	}
	report, err := s.ledger.Read(ctx).ShadowRun(key.Tenant, name, found.Version, shadowWindow)
	if err != nil {
		return nil, err
	}
	report.Candidate = verdicts.PolicyRef{Name: name, Version: found.Version}
	report.Sort()
	report.CountTotals()
	report.Flips = report.Flips[:min(len(report.Flips), maxFlips)]
	return report, s.countGaps(ctx, key, report)
}
