package rollout

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"gavel/internal/access"
	"gavel/internal/refusal"
	"gavel/prompts"
	"gavel/verdicts"
	"gavel/verdicts/ledger"
	"gavel/verdicts/policyapi"
)

const (
	maxPushNote = 2000
	// minPrefix is the least of a version that names it.
	minPrefix = 4
)

// Policies lists the tenant's policies, with the versions in use.
func (s *Service) Policies(ctx context.Context, key ledger.Key) ([]policyapi.Status, error) {
	if err := access.RequireReviewer(key); err != nil {
		return nil, err
	}
	read := s.ledger.Read(ctx)
	names, err := read.PolicyNames(key.Tenant)
	if err != nil {
		return nil, err
	}
	all := make([]policyapi.Status, len(names))
	for i, name := range names {
		own, offered, err := read.PolicyPointer(key.Tenant, name)
		if err != nil {
			return nil, err
		}
		all[i] = statusOf(own, offered)
	}
	return all, nil
}

func statusOf(own ledger.Pointer, offered string) policyapi.Status {
	return policyapi.Status{Name: own.Name, Active: cmp.Or(own.Active, offered), Previous: own.Previous, Shadow: own.Shadow}
}

// PolicyLog lists the versions of a policy, newest first.
func (s *Service) PolicyLog(ctx context.Context, key ledger.Key, name string) ([]policyapi.Version, error) {
	if err := access.RequireReviewer(key); err != nil {
		return nil, err
	}
	read := s.ledger.Read(ctx)
	versions, err := read.PolicyLog(key.Tenant, name)
	if err != nil {
		return nil, err
	}
	if len(versions) == 0 {
		return nil, refusal.New(refusal.NotFound, "unknown_policy", `there is no policy %q; see "gavel policy list"`, name)
	}
	own, offered, err := read.PolicyPointer(key.Tenant, name)
	status := statusOf(own, offered)
	for i := range versions {
		v := &versions[i]
		v.Active, v.Shadow = v.Version == status.Active, v.Version == status.Shadow
	}
	return versions, err
}

// PolicyVersion returns a version with its files. It is named by the start of its hash, as "shadow", or as "active"
// or nothing.
func (s *Service) PolicyVersion(ctx context.Context, key ledger.Key, name, version string) (policyapi.Version, error) {
	found, policy, err := s.findVersion(ctx, key, name, version)
	if err == nil {
		found.Files = policyapi.FilesOf(policy.Files)
	}
	return found, err
}

// StoredPolicy returns the version that a reference means, compiled: "name@version", or "name" for the active one.
func (s *Service) StoredPolicy(ctx context.Context, key ledger.Key, reference string) (*prompts.Policy, error) {
	name, version, _ := strings.Cut(reference, "@")
	_, policy, err := s.findVersion(ctx, key, name, version)
	return policy, err
}

func (s *Service) findVersion(ctx context.Context, key ledger.Key, name, version string) (policyapi.Version, *prompts.Policy, error) {
	log, err := s.PolicyLog(ctx, key, name)
	if err != nil {
		return policyapi.Version{}, nil, err
	}
	version = cmp.Or(version, "active")
	found := slices.DeleteFunc(log, func(v policyapi.Version) bool {
		named := version == "active" && v.Active || version == "shadow" && v.Shadow
		return !named && (len(version) < minPrefix || !strings.HasPrefix(v.Version, version))
	})
	switch len(found) {
	case 0:
		return policyapi.Version{}, nil, refusal.New(refusal.NotFound, "unknown_version", `the policy %q has no version %q; see "gavel policy log %[1]s"`, name, version)
	case 1:
		policy, err := s.policies.Policy(ctx, key.Tenant, name, found[0].Version)
		return found[0], policy, err
	}
	return policyapi.Version{}, nil, refusal.Invalidf("several versions start with %q: give more of the hash", version)
}

// PolicyDiff returns the unified diff between two versions of a policy.
func (s *Service) PolicyDiff(ctx context.Context, key ledger.Key, name, from, to string) (string, error) {
	_, before, err := s.findVersion(ctx, key, name, from)
	if err != nil {
		return "", err
	}
	_, after, err := s.findVersion(ctx, key, name, to)
	if err != nil {
		return "", err
	}
	return prompts.Diff(before.Files, after.Files), nil
}

// Compile compiles the files that a caller has sent.
func Compile(files policyapi.Files) (*prompts.Policy, error) {
	policy, err := prompts.Compile(files.Bytes())
	if err != nil {
		return nil, refusal.New(refusal.Unprocessable, "invalid_policy", "the policy is not valid\n%v", err)
	}
	return policy, nil
}

// PushPolicy stores a version, if it compiles, its tests pass and no tool's definition is flagged.
// It changes no verdict until it is activated.
func (s *Service) PushPolicy(ctx context.Context, key ledger.Key, push policyapi.Push) (pushed policyapi.Pushed, err error) {
	if err := access.Require(key, ledger.Owner); err != nil {
		return pushed, err
	}
	if len(push.Note) > maxPushNote {
		return pushed, refusal.Invalidf("the note is longer than %d bytes", maxPushNote)
	}
	policy, err := Compile(push.Files)
	if err != nil {
		return pushed, err
	}
	if pushed.Checks, err = s.validate(ctx, policy); err != nil {
		return pushed, err
	}
	pushed.PolicyRef = verdicts.PolicyRef{Name: policy.Name, Version: policy.Version}
	err = s.ledger.Write(ctx, func(tx *ledger.Tx) (err error) {
		pushed.New, err = tx.AddPolicyVersion(ledger.PolicyVersion{
			Tenant: key.Tenant, Name: policy.Name, Version: policy.Version, Files: policy.Files,
			Author: cmp.Or(key.Name, key.ID), Note: push.Note,
		})
		if err != nil || !pushed.New {
			return err
		}
		return tx.Audit(key.Tenant, ledger.EventPush, key.ID, policy.Name, map[string]string{"version": policy.Version})
	})
	return pushed, err
}

func (s *Service) validate(ctx context.Context, policy *prompts.Policy) (policyapi.TestReport, error) {
	report, err := TestPolicy(ctx, s.engine, policy)
	if err != nil {
		return report, err
	}
	if failures := report.Failures(); len(failures) > 0 {
		return report, refusal.New(refusal.Unprocessable, "tests_failed", "nothing was stored: tests failed\n%s", strings.Join(failures, "\n"))
	}
	if len(report.Alarms) > 0 {
		return report, refusal.New(refusal.Unprocessable, "tools_flagged", "nothing was stored\n%s", strings.Join(report.Warnings(), "\n"))
	}
	return report, nil
}
