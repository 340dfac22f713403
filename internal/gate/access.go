package gate

import (
	"context"
	"net/http"
	"slices"

	"gavel/verdicts/ledger"
)

// Authenticate returns the key that has the given secret.
func (g *Gate) Authenticate(ctx context.Context, secret string) (ledger.Key, error) {
	hash := ledger.Hash(secret)
	cached, ok := g.keys.Load(hash)
	if !ok {
		cached, _ = g.keys.LoadOrStore(hash, &fresh[ledger.Key]{})
	}
	key, err := cached.(*fresh[ledger.Key]).get(func() (ledger.Key, error) { return g.ledger.Read(ctx).KeyByHash(hash) })
	if err != nil {
		g.keys.Delete(hash)
	}
	if missing(err) {
		return key, Errorf(http.StatusUnauthorized, "unauthorized",
			`the key is unknown or revoked; "gavel key create" makes one in the server's ledger`)
	}
	return key, err
}

// Require refuses a key that has none of the roles.
func Require(key ledger.Key, roles ...ledger.Role) error {
	if slices.Contains(roles, key.Role) {
		return nil
	}
	return Errorf(http.StatusForbidden, "forbidden", "this needs a key with the role %s, and this key's role is %s", roles[0], key.Role)
}

// narrow returns the scopes that are both held and asked for. Asking for nil narrows nothing, and holding "*"
// grants whichever are asked for.
func narrow(held, asked []string) []string {
	switch {
	case asked == nil:
		return held
	case slices.Contains(held, "*"):
		return asked
	}
	both := []string{}
	for _, scope := range held {
		if slices.Contains(asked, scope) {
			both = append(both, scope)
		}
	}
	return both
}
