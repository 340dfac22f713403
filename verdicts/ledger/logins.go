package ledger

import "time"

// EventSignIn is the kind of audit event for a sign-in to the console.
const EventSignIn = "key.sign_in"

// AddLogin stores a browser's login under the Hash of its token, and drops those that have ended.
func (tx *Tx) AddLogin(hash string, key Key, until time.Time) error {
	if err := tx.do(`DELETE FROM sessions WHERE expires_at <= $1`, Millis(tx.Now)); err != nil {
		return err
	}
	if err := tx.do(`INSERT INTO sessions VALUES ($1, $2, $3)`, hash, key.ID, Millis(until)); err != nil {
		return err
	}
	return tx.Audit(key.Tenant, EventSignIn, key.ID, key.ID, map[string]Role{"role": key.Role})
}

// Login returns the key of a login that has not ended, unless that key has been revoked.
func (r Reader) Login(hash string) (Key, error) {
	id, err := Column[string](r.Row(`SELECT s.key_id FROM sessions s JOIN keys k ON k.id = s.key_id
		WHERE s.hash = $1 AND s.expires_at > $2 AND k.revoked_at = 0`, hash, Millis(time.Now())))
	if err != nil {
		return Key{}, err
	}
	return r.Key(id)
}

// EndLogin signs a browser out.
func (tx *Tx) EndLogin(hash string) error {
	return tx.do(`DELETE FROM sessions WHERE hash = $1`, hash)
}
