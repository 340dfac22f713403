package gate

import (
	"cmp"
	"context"
	"net/http"
	"slices"
	"strings"

	"gavel/prompts"
	"gavel/verdicts"
	"gavel/verdicts/ledger"
	"gavel/verdicts/rollout"
)

const (
	maxPushNote = 2000
	// minPrefix is the least of a version that names it.
	minPrefix = 4
)

// requireReader refuses a key that may not read policies. A pipeline's may not, since its agent could learn from them.
func requireReader(key ledger.Key) error { return Require(key, ledger.Owner, ledger.Analyst) }

// Policies lists the tenant's policies, with the versions in use.
func (g *Gate) Policies(ctx context.Context, key ledger.Key) ([]rollout.Status, error) {
	if err := requireReader(key); err != nil {
		return nil, err
	}
	read := g.ledger.Read(ctx)
	names, err := read.PolicyNames(key.Tenant)
	if err != nil {
		return nil, err
	}
	all := make([]rollout.Status, len(names))
	for i, name := range names {
		own, offered, err := read.PolicyPointer(key.Tenant, name)
		if err != nil {
			return nil, err
		}
		all[i] = statusOf(own, offered)
	}
	return all, nil
}

func statusOf(own ledger.Pointer, offered string) rollout.Status {
	return rollout.Status{Name: own.Name, Active: cmp.Or(own.Active, offered), Previous: own.Previous, Shadow: own.Shadow}
}

// PolicyLog lists the versions of a policy, newest first.
func (g *Gate) PolicyLog(ctx context.Context, key ledger.Key, name string) ([]rollout.Version, error) {
	if err := requireReader(key); err != nil {
		return nil, err
	}
	read := g.ledger.Read(ctx)
	versions, err := read.PolicyLog(key.Tenant, name)
	if err != nil {
		return nil, err
	}
	if len(versions) == 0 {
		return nil, Errorf(http.StatusNotFound, "unknown_policy", `there is no policy %q; see "gavel policy list"`, name)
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
func (g *Gate) PolicyVersion(ctx context.Context, key ledger.Key, name, version string) (rollout.Version, error) {
	found, policy, err := g.findVersion(ctx, key, name, version)
	if err == nil {
		found.Files = rollout.FilesOf(policy.Files)
	}
	return found, err
}

// StoredPolicy returns the version that a reference means, compiled: "name@version", or "name" for the active one.
func (g *Gate) StoredPolicy(ctx context.Context, key ledger.Key, reference string) (*prompts.Policy, error) {
	name, version, _ := strings.Cut(reference, "@")
	_, policy, err := g.findVersion(ctx, key, name, version)
	return policy, err
}

func (g *Gate) findVersion(ctx context.Context, key ledger.Key, name, version string) (rollout.Version, *prompts.Policy, error) {
	log, err := g.PolicyLog(ctx, key, name)
	if err != nil {
		return rollout.Version{}, nil, err
	}
	version = cmp.Or(version, "active")
	found := slices.DeleteFunc(log, func(v rollout.Version) bool {
		named := version == "active" && v.Active || version == "shadow" && v.Shadow
		return !named && (len(version) < minPrefix || !strings.HasPrefix(v.Version, version))
	})
	switch len(found) {
	case 0:
		return rollout.Version{}, nil, Errorf(http.StatusNotFound, "unknown_version", `the policy %q has no version %q; see "gavel policy log %[1]s"`, name, version)
	case 1:
		policy, err := g.Policy(ctx, key.Tenant, name, found[0].Version)
		return found[0], policy, err
	}
	return rollout.Version{}, nil, invalid("several versions start with %q: give more of the hash", version)
}

// PolicyDiff returns the unified diff between two versions of a policy.
func (g *Gate) PolicyDiff(ctx context.Context, key ledger.Key, name, from, to string) (string, error) {
	_, before, err := g.findVersion(ctx, key, name, from)
	if err != nil {
		return "", err
	}
	_, after, err := g.findVersion(ctx, key, name, to)
	if err != nil {
		return "", err
	}
	return prompts.Diff(before.Files, after.Files), nil
}

// CompilePolicy compiles the files that a caller has sent.
func CompilePolicy(files rollout.Files) (*prompts.Policy, error) {
	policy, err := prompts.Compile(files.Bytes())
	if err != nil {
		return nil, Errorf(http.StatusUnprocessableEntity, "invalid_policy", "the policy is not valid\n%v", err)
	}
	return policy, nil
}

// PushPolicy stores a version, if it compiles and vet passes it. It changes no verdict until it is activated.
func (g *Gate) PushPolicy(ctx context.Context, key ledger.Key, push rollout.Push, vet func(*prompts.Policy) error) (pushed rollout.Pushed, err error) {
	if err := Require(key, ledger.Owner); err != nil {
		return pushed, err
	}
	if len(push.Note) > maxPushNote {
		return pushed, invalid("the note is longer than %d bytes", maxPushNote)
	}
	policy, err := CompilePolicy(push.Files)
	if err != nil {
		return pushed, err
	}
	if err := vet(policy); err != nil {
		return pushed, err
	}
	pushed.PolicyRef = verdicts.PolicyRef{Name: policy.Name, Version: policy.Version}
	err = g.ledger.Write(ctx, func(tx *ledger.Tx) (err error) {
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
