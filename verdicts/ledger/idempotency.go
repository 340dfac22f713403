package ledger

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
)

// Hash gives the form in which the ledger keeps what it must recognise but not reveal, such as a key or a token.
func Hash(text string) string {
	sum := sha256.Sum256([]byte(text))
	return hex.EncodeToString(sum[:])
}

// Idempotent returns the id and fingerprint of the proposal to which a tenant's idempotency key is bound.
func (r Reader) Idempotent(tenant, key string) (id, fingerprint string, err error) {
	err = r.Row(`SELECT id, fingerprint FROM idempotency WHERE tenant = $1 AND hash = $2`, tenant, Hash(key)).Scan(&id, &fingerprint)
	return id, fingerprint, err
}

// ErrBound says that an idempotency key belongs to another proposal.
var ErrBound = errors.New("the idempotency key is bound")

// BindIdempotent binds an idempotency key to a proposal. If it is bound already, the transaction fails with ErrBound.
func (tx *Tx) BindIdempotent(tenant, key, id, fingerprint string) error {
	return tx.require(ErrBound, `INSERT INTO idempotency (tenant, hash, fingerprint, id, at) VALUES ($1, $2, $3, $4, $5)
		ON CONFLICT DO NOTHING`, tenant, Hash(key), fingerprint, id, Millis(tx.Now))
}
