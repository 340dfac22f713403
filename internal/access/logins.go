package access

import (
	"context"
	"crypto/rand"
	"time"

	"gavel/verdicts/ledger"
)

// Login returns the key as which a browser's token acts, or ledger.ErrNotFound.
func (k *Keys) Login(ctx context.Context, token string) (ledger.Key, error) {
	return k.ledger.Read(ctx).Login(ledger.Hash(token))
}

// SignIn returns a token with which a browser can act as a reviewer's key for a time.
func (k *Keys) SignIn(ctx context.Context, secret string, ttl time.Duration) (token string, err error) {
	key, err := k.Authenticate(ctx, secret)
	if err != nil {
		return "", err
	}
	if err := RequireReviewer(key); err != nil {
		return "", err
	}
	token = rand.Text()
	return token, k.ledger.Write(ctx, func(tx *ledger.Tx) error { return tx.AddLogin(ledger.Hash(token), key, tx.Now.Add(ttl)) })
}

// SignOut ends a token's login.
func (k *Keys) SignOut(ctx context.Context, token string) error {
	return k.ledger.Write(ctx, func(tx *ledger.Tx) error { return tx.EndLogin(ledger.Hash(token)) })
}
