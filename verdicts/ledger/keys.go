package ledger

import (
	"context"
	"crypto/rand"
	"encoding/json/v2"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"
)

// Role is what a key's holder does.
type Role string

// A pipeline proposes and redeems calls, an analyst reviews them, and an owner manages policies and may also review.
const (
	Pipeline Role = "pipeline"
	Analyst  Role = "analyst"
	Owner    Role = "owner"
)

// DefaultTenant is the tenant of a key that names none.
const DefaultTenant = "default"

var tenantName = regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9._-]{0,63}$`)

// Key is a caller's identity and rights. The ledger keeps only a hash of its secret.
type Key struct {
	ID     string `json:"id"`
	Name   string `json:"name,omitempty"`
	Role   Role   `json:"role"`
	Tenant string `json:"tenant"`
	// Scopes are those that its proposals' actors may hold.
	Scopes []string `json:"scopes,omitempty"`
	// Policies are those that it may use: "name" for the active version, "name@version", "name@*" for any version,
	// or "*" for any policy's active version. The first is its default. None means the served policy.
	Policies  []string  `json:"policies,omitempty"`
	CreatedAt time.Time `json:"created_at"`
	RevokedAt time.Time `json:"revoked_at,omitzero"`
}

const selectKeys = `SELECT id, name, role, tenant, scopes, policies, created_at, revoked_at FROM keys `

func scanKey(row Scanner) (k Key, err error) {
	err = row.Scan(&k.ID, &k.Name, &k.Role, &k.Tenant, JSON(&k.Scopes), JSON(&k.Policies), Time(&k.CreatedAt), Time(&k.RevokedAt))
	return k, err
}

// CreateKey stores a key with the given rights, and returns it with its secret, which cannot be had again.
func (l *Ledger) CreateKey(ctx context.Context, k Key) (key Key, secret string, err error) {
	if k.Tenant == "" {
		k.Tenant = DefaultTenant
	}
	if !slices.Contains([]Role{Pipeline, Analyst, Owner}, k.Role) {
		return Key{}, "", fmt.Errorf("the role %q is not pipeline, analyst or owner", k.Role)
	}
	if !tenantName.MatchString(k.Tenant) {
		return Key{}, "", fmt.Errorf("the tenant %q is not up to 64 letters, digits, dots, dashes and underscores", k.Tenant)
	}
	scopes, err := json.Marshal(k.Scopes)
	if err != nil {
		return Key{}, "", err
	}
	policies, err := json.Marshal(k.Policies)
	if err != nil {
		return Key{}, "", err
	}
	k.ID = "key_" + strings.ToLower(rand.Text()[:12])
	secret = "gvl_" + rand.Text()
	err = l.Write(ctx, func(tx *Tx) error {
		k.CreatedAt = tx.Now.Truncate(time.Millisecond)
		err := tx.do(`INSERT INTO keys (id, hash, name, role, tenant, scopes, policies, created_at) VALUES ($1, $2, $3, $4, $5, $6, $7, $8)`,
			k.ID, Hash(secret), storable(k.Name), string(k.Role), k.Tenant, string(scopes), string(policies), Millis(tx.Now))
		if err != nil {
			return err
		}
		return tx.Audit(k.Tenant, EventKeyCreate, "", k.ID, k)
	})
	return k, secret, err
}

// RevokeKey ends a key's rights. Revoking it again changes nothing.
func (l *Ledger) RevokeKey(ctx context.Context, id string) error {
	return l.Write(ctx, func(tx *Tx) error {
		key, err := tx.Key(id)
		if err != nil || !key.RevokedAt.IsZero() {
			return err
		}
		if err := tx.do(`UPDATE keys SET revoked_at = $2 WHERE id = $1`, id, Millis(tx.Now)); err != nil {
			return err
		}
		return tx.Audit(key.Tenant, EventKeyRevoke, "", id, map[string]Role{"role": key.Role})
	})
}

// Key returns the key with an id, revoked or not.
func (r Reader) Key(id string) (Key, error) {
	r.lock(lockAlone, "key", id)
	return scanKey(r.Row(selectKeys+`WHERE id = $1`, storable(id)))
}

// KeyByHash returns the key whose secret has the given Hash, unless it is revoked.
func (r Reader) KeyByHash(hash string) (Key, error) {
	return scanKey(r.Row(selectKeys+`WHERE hash = $1 AND revoked_at = 0`, hash))
}

// Keys returns all keys, oldest first.
func (r Reader) Keys() ([]Key, error) {
	return Collect(r, scanKey, selectKeys+`ORDER BY created_at, id`)
}
