package ledger

import "time"

// EventSignIn is the kind of audit event for a sign-in to the console.
const EventSignIn = "key.sign_in"

// Login is a signed-in browser.
type Login struct {
	Key Key
	// CSRF is the Hash of the token that must come with each change.
	CSRF string
}

// AddLogin stores a login under the Hash of its cookie, and drops those that have ended.
func (tx *Tx) AddLogin(hash string, s Login, until time.Time) error {
	if err := tx.do(`DELETE FROM sessions WHERE expires_at <= $1`, Millis(tx.Now)); err != nil {
		return err
	}
	if err := tx.do(`INSERT INTO sessions VALUES ($1, $2, $3, $4)`, hash, s.CSRF, s.Key.ID, Millis(until)); err != nil {
		return err
	}
	return tx.Audit(s.Key.Tenant, EventSignIn, s.Key.ID, s.Key.ID, map[string]Role{"role": s.Key.Role})
}

// Login returns a login that has not ended and whose key has not been revoked.
func (r Reader) Login(hash string) (s Login, err error) {
	err = r.Row(`SELECT s.key_id, s.csrf FROM sessions s JOIN keys k ON k.id = s.key_id
		WHERE s.hash = $1 AND s.expires_at > $2 AND k.revoked_at = 0`, hash, Millis(time.Now())).Scan(&s.Key.ID, &s.CSRF)
	if err == nil {
		s.Key, err = r.Key(s.Key.ID)
	}
	return s, err
}

// EndLogin signs a browser out.
func (tx *Tx) EndLogin(hash string) error {
	return tx.do(`DELETE FROM sessions WHERE hash = $1`, hash)
}
