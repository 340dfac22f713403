package gate

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"gavel/prompts"
	"gavel/verdicts/ledger"
)

// settings is one consistent view of what owners can switch while Gavel runs.
type settings struct {
	pointers map[[2]string]ledger.Pointer // by tenant and name
	captures map[string]ledger.Capture
}

type versionKey struct{ tenant, name, version string }

// Refresh makes this process see a change to a pointer or a capture setting at once. Others see it within Staleness.
func (g *Gate) Refresh() { g.settings.forget() }

func (g *Gate) current(ctx context.Context) (*settings, error) {
	return g.settings.get(func() (*settings, error) {
		pointers, err := g.ledger.Read(ctx).Pointers()
		if err != nil {
			return nil, err
		}
		captures, err := g.ledger.Read(ctx).Captures()
		if err != nil {
			return nil, err
		}
		s := &settings{map[[2]string]ledger.Pointer{}, map[string]ledger.Capture{}}
		for _, p := range pointers {
			s.pointers[[2]string{p.Tenant, p.Name}] = p
		}
		for _, c := range captures {
			s.captures[c.Tenant] = c
		}
		return s, nil
	})
}

func (s *settings) pointer(tenant, name string) (ledger.Pointer, error) {
	p := s.pointers[[2]string{tenant, name}]
	p.Tenant, p.Name = tenant, name
	p.Active = cmp.Or(p.Active, s.pointers[[2]string{ledger.Everyone, name}].Active)
	if p.Active == "" {
		return p, Errorf(http.StatusBadRequest, "unknown_policy",
			`unknown policy %q: none by that name is served, built in or activated; see "gavel policy list"`, name)
	}
	return p, nil
}

// Pointer returns the versions of a policy that are in effect for a tenant.
func (g *Gate) Pointer(ctx context.Context, tenant, name string) (ledger.Pointer, error) {
	s, err := g.current(ctx)
	if err != nil {
		return ledger.Pointer{}, err
	}
	return s.pointer(tenant, name)
}

// Policy returns a stored version that the tenant may read, compiled.
func (g *Gate) Policy(ctx context.Context, tenant, name, version string) (*prompts.Policy, error) {
	for _, owner := range []string{ledger.Everyone, tenant} {
		if policy, ok := g.compiled.Get(versionKey{owner, name, version}); ok {
			return policy, nil
		}
	}
	stored, err := g.ledger.Read(ctx).PolicyVersion(tenant, name, version)
	if missing(err) {
		return nil, Errorf(http.StatusBadRequest, "unknown_policy", `the policy %q has no version %q; see "gavel policy log"`, name, version)
	}
	if err != nil {
		return nil, err
	}
	policy, err := prompts.Compile(stored.Files)
	if err != nil {
		return nil, fmt.Errorf("compile the stored policy %s@%s: %w", name, version, err)
	}
	policy.Name, policy.Version = name, version
	g.compiled.Add(versionKey{stored.Tenant, name, version}, policy)
	return policy, nil
}

// choose returns the policy that a reference ("", "name" or "name@version") means to a key, if the key may use it,
// and the version that shadows it, if any.
func (g *Gate) choose(ctx context.Context, s *settings, key ledger.Key, reference string) (*prompts.Policy, string, error) {
	allowed := key.Policies
	if len(allowed) == 0 {
		allowed = []string{g.served}
	}
	name, version, _ := strings.Cut(cmp.Or(reference, strings.TrimSuffix(allowed[0], "@*")), "@")
	if reference == "" && name == "*" {
		name = g.served
	}
	pointer, err := s.pointer(key.Tenant, name)
	if err != nil && version == "" {
		return nil, "", err
	}
	if version == "" && !slices.ContainsFunc(allowed, func(entry string) bool { return grants(entry, pointer, pointer.Active) }) {
		version = pinned(allowed, name)
	}
	version = cmp.Or(version, pointer.Active)
	if !slices.ContainsFunc(allowed, func(entry string) bool { return grants(entry, pointer, version) }) {
		return nil, "", Errorf(http.StatusForbidden, "policy_not_allowed",
			`this key may not use the policy %q; it may use %s, and "gavel key create --policy" makes one for others`,
			reference, strings.Join(allowed, ", "))
	}
	policy, err := g.Policy(ctx, key.Tenant, name, version)
	return policy, pointer.Shadow, err
}

// grants reports whether one entry of a key's policies covers a version of the pointer's policy.
func grants(entry string, p ledger.Pointer, version string) bool {
	name, allowed, _ := strings.Cut(entry, "@")
	return (name == "*" || name == p.Name) && (allowed == "*" || version == cmp.Or(allowed, p.Active))
}

// pinned returns the version of a policy to which a key is tied, if any.
func pinned(allowed []string, name string) string {
	for _, entry := range allowed {
		if version, ok := strings.CutPrefix(entry, name+"@"); ok {
			return version
		}
	}
	return ""
}

// offer stores the served policy and the built-in ones for every tenant. An owner's own pointer outranks these.
func (g *Gate) offer(ctx context.Context, served *prompts.Policy) error {
	policies := []*prompts.Policy{served}
	for _, name := range prompts.Builtins() {
		if name == served.Name {
			continue
		}
		policy, err := prompts.Builtin(name)
		if err != nil {
			return err
		}
		policies = append(policies, policy)
	}
	return g.ledger.Write(ctx, func(tx *ledger.Tx) error {
		for _, p := range policies {
			g.compiled.Add(versionKey{ledger.Everyone, p.Name, p.Version}, p)
			_, err := tx.AddPolicyVersion(ledger.PolicyVersion{Name: p.Name, Version: p.Version, Files: p.Files, Author: "gavel serve"})
			if err != nil {
				return err
			}
			changed, err := tx.SetPointer(ledger.Pointer{Name: p.Name, Active: p.Version})
			if err == nil && changed {
				err = tx.Audit(ledger.Everyone, ledger.EventServe, "", p.Name, map[string]string{"version": p.Version})
			}
			if err != nil {
				return err
			}
		}
		return nil
	})
}
