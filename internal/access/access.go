// Package access turns a secret into a key, and checks a key's role.
package access

import (
	"context"
	"errors"
	"slices"
	"strings"
	"sync"

	"gavel/internal/fresh"
	"gavel/internal/refusal"
	"gavel/verdicts/ledger"
)

// Keys authenticates callers. It is safe for concurrent use.
type Keys struct {
	ledger *ledger.Ledger
	cache  sync.Map // hash of a secret to *fresh.Value[ledger.Key]
}

// New returns the keys of a ledger.
func New(l *ledger.Ledger) *Keys { return &Keys{ledger: l} }

// Authenticate returns the key that has the given secret.
func (k *Keys) Authenticate(ctx context.Context, secret string) (ledger.Key, error) {
	hash := ledger.Hash(secret)
	cached, ok := k.cache.Load(hash)
	if !ok {
		cached, _ = k.cache.LoadOrStore(hash, &fresh.Value[ledger.Key]{})
	}
	key, err := cached.(*fresh.Value[ledger.Key]).Get(func() (ledger.Key, error) { return k.ledger.Read(ctx).KeyByHash(hash) })
	if err != nil {
		k.cache.Delete(hash)
	}
	if errors.Is(err, ledger.ErrNotFound) {
		return key, refusal.New(refusal.Unauthenticated, "unauthorized", "the key is unknown or revoked").
			WithHint(`"gavel key create" makes one in the server's ledger`)
	}
	return key, err
}

// Require refuses a key that has none of the roles.
func Require(key ledger.Key, roles ...ledger.Role) error {
	if slices.Contains(roles, key.Role) {
		return nil
	}
	return refusal.New(refusal.Forbidden, "forbidden", "this needs a key with the role %s, and this key's role is %s", roles[0], key.Role)
}

// RequireReviewer refuses a key that may not read cases, policies and the audit log. A pipeline's may not, since its
// agent could learn from them.
func RequireReviewer(key ledger.Key) error { return Require(key, ledger.Analyst, ledger.Owner) }

// Covers reports whether a key has every scope and policy of another. A key that names no policy has the served one.
func Covers(key, other ledger.Key, served string) bool {
	policies := func(k ledger.Key) []string {
		if len(k.Policies) == 0 {
			return []string{served}
		}
		return k.Policies
	}
	lacksScope := func(scope string) bool {
		return !slices.Contains(key.Scopes, scope) && !slices.Contains(key.Scopes, "*")
	}
	lacksPolicy := func(wanted string) bool {
		name, version, _ := strings.Cut(wanted, "@")
		return !slices.ContainsFunc(policies(key), func(held string) bool {
			heldName, heldVersion, _ := strings.Cut(held, "@")
			return (heldName == "*" || heldName == name) && (heldVersion == "*" || heldVersion == version)
		})
	}
	return !slices.ContainsFunc(other.Scopes, lacksScope) && !slices.ContainsFunc(policies(other), lacksPolicy)
}
