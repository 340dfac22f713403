package access

import (
	"context"
	"errors"
	"time"

	"gavel/verdicts/ledger"
)

// Login returns the login of a browser's cookie, or ledger.ErrNotFound.
func (k *Keys) Login(ctx context.Context, cookie string) (ledger.Login, error) {
	return k.ledger.Read(ctx).Login(ledger.Hash(cookie))
}

// SignIn lets the browser that holds the cookie and the CSRF token act as a reviewer's key for a time.
func (k *Keys) SignIn(ctx context.Context, secret, cookie, token string, ttl time.Duration) error {
	key, err := k.Authenticate(ctx, secret)
	if err != nil {
		return err
	}
	if err := RequireReviewer(key); err != nil {
		return err
	}
	return k.ledger.Write(ctx, func(tx *ledger.Tx) error {
		return tx.AddLogin(ledger.Hash(cookie), ledger.Login{Key: key, CSRF: ledger.Hash(token)}, tx.Now.Add(ttl))
	})
}

// SignOut ends a cookie's login. An unknown cookie costs no write, since anyone can send one.
func (k *Keys) SignOut(ctx context.Context, cookie string) error {
	if _, err := k.Login(ctx, cookie); errors.Is(err, ledger.ErrNotFound) {
		return nil
	}
	return k.ledger.Write(ctx, func(tx *ledger.Tx) error { return tx.EndLogin(ledger.Hash(cookie)) })
}
