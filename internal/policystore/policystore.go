// Package policystore serves the policies in the ledger, compiled, and says which version is in effect for whom.
package policystore

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	lru "github.com/hashicorp/golang-lru/v2"

	"gavel/internal/fresh"
	"gavel/internal/refusal"
	"gavel/prompts"
	"gavel/verdicts/ledger"
)

// Store is safe for concurrent use.
type Store struct {
	ledger   *ledger.Ledger
	served   string
	settings fresh.Value[*settings]
	compiled *lru.Cache[versionKey, *prompts.Policy]
}

// Open stores the served and built-in policies in the ledger, where workers read them. The served one is the policy
// of keys that name none, and is nil in a process that only works.
func Open(ctx context.Context, l *ledger.Ledger, served *prompts.Policy) (*Store, error) {
	compiled, err := lru.New[versionKey, *prompts.Policy](256)
	if err != nil {
		return nil, err
	}
	s := &Store{ledger: l, compiled: compiled}
	if served != nil {
		s.served = served.Name
		if err := s.offer(ctx, served); err != nil {
			return nil, fmt.Errorf("store the policy: %w", err)
		}
	}
	return s, nil
}

// Served returns the name of the served policy, or "" in a process that only works.
func (s *Store) Served() string { return s.served }

// Capture returns a tenant's capture setting.
func (s *Store) Capture(ctx context.Context, tenant string) (ledger.Capture, error) {
	current, err := s.current(ctx)
	if err != nil {
		return ledger.Capture{}, err
	}
	return current.captures[tenant], nil
}

// settings is one consistent view of what owners can switch while Gavel runs.
type settings struct {
	pointers map[[2]string]ledger.Pointer // by tenant and name
	captures map[string]ledger.Capture
}

type versionKey struct{ tenant, name, version string }

// Refresh makes this process see a change to a pointer or a capture setting at once. Others see it within fresh.Staleness.
func (s *Store) Refresh() { s.settings.Forget() }

func (s *Store) current(ctx context.Context) (*settings, error) {
	return s.settings.Get(func() (*settings, error) {
		pointers, err := s.ledger.Read(ctx).Pointers()
		if err != nil {
			return nil, err
		}
		captures, err := s.ledger.Read(ctx).Captures()
		if err != nil {
			return nil, err
		}
		loaded := &settings{map[[2]string]ledger.Pointer{}, map[string]ledger.Capture{}}
		for _, p := range pointers {
			loaded.pointers[[2]string{p.Tenant, p.Name}] = p
		}
		for _, c := range captures {
			loaded.captures[c.Tenant] = c
		}
		return loaded, nil
	})
}

func (s *settings) pointer(tenant, name string) (ledger.Pointer, error) {
	p := s.pointers[[2]string{tenant, name}]
	p.Tenant, p.Name = tenant, name
	p.Active = cmp.Or(p.Active, s.pointers[[2]string{ledger.Everyone, name}].Active)
	if p.Active == "" {
		return p, refusal.New(refusal.Invalid, "unknown_policy",
			`unknown policy %q: none by that name is served, built in or activated`, name).WithHint(`see "gavel policy list"`)
	}
	return p, nil
}

// Policy returns a stored version that the tenant may read, compiled.
func (s *Store) Policy(ctx context.Context, tenant, name, version string) (*prompts.Policy, error) {
	for _, owner := range []string{ledger.Everyone, tenant} {
		if policy, ok := s.compiled.Get(versionKey{owner, name, version}); ok {
			return policy, nil
		}
	}
	stored, err := s.ledger.Read(ctx).PolicyVersion(tenant, name, version)
	if errors.Is(err, ledger.ErrNotFound) {
		return nil, refusal.New(refusal.Invalid, "unknown_policy", `the policy %q has no version %q`, name, version).WithHint(`see "gavel policy log"`)
	}
	if err != nil {
		return nil, err
	}
	policy, err := prompts.Compile(stored.Files)
	if err != nil {
		return nil, fmt.Errorf("compile the stored policy %s@%s: %w", name, version, err)
	}
	policy.Name, policy.Version = name, version
	s.compiled.Add(versionKey{stored.Tenant, name, version}, policy)
	return policy, nil
}

// Choose returns the policy that a reference ("", "name" or "name@version") means to a key, if the key may use it,
// and the version that shadows it, if any.
func (s *Store) Choose(ctx context.Context, key ledger.Key, reference string) (*prompts.Policy, string, error) {
	current, err := s.current(ctx)
	if err != nil {
		return nil, "", err
	}
	allowed := key.Policies
	if len(allowed) == 0 {
		allowed = []string{s.served}
	}
	name, version, _ := strings.Cut(cmp.Or(reference, strings.TrimSuffix(allowed[0], "@*")), "@")
	if reference == "" && name == "*" {
		name = s.served
	}
	pointer, err := current.pointer(key.Tenant, name)
	if err != nil && version == "" {
		return nil, "", err
	}
	if version == "" && !slices.ContainsFunc(allowed, func(entry string) bool { return grants(entry, pointer, pointer.Active) }) {
		version = pinned(allowed, name)
	}
	version = cmp.Or(version, pointer.Active)
	if !slices.ContainsFunc(allowed, func(entry string) bool { return grants(entry, pointer, version) }) {
		return nil, "", refusal.New(refusal.Forbidden, "policy_not_allowed", "this key may not use the policy %q", reference).
			WithHint(fmt.Sprintf(`it may use %s, and "gavel key create --policy" makes one for others`, strings.Join(allowed, ", ")))
	}
	policy, err := s.Policy(ctx, key.Tenant, name, version)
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
func (s *Store) offer(ctx context.Context, served *prompts.Policy) error {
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
	return s.ledger.Write(ctx, func(tx *ledger.Tx) error {
		for _, p := range policies {
			s.compiled.Add(versionKey{ledger.Everyone, p.Name, p.Version}, p)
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
