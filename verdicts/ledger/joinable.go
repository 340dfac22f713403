package ledger

import (
	"time"

	"gavel/prompts"
	"gavel/verdicts"
)

// Joinable is an earlier proposal of a call in an open task, and what has become of it.
type Joinable struct {
	ID string
	// Action is the strictest that the rules asked for when it was admitted.
	Action prompts.Action
	// Escalated is false while the proposal is open. Outcome is empty while its case is.
	Escalated             bool
	Outcome               verdicts.Outcome
	ExpiresAt, RedeemedAt time.Time
}

// Joinable returns the task's open or escalated proposals of a call that were admitted on the same terms, and the
// denials that a migration brought over with none.
func (r Reader) Joinable(t *Task, digest, terms string) ([]Joinable, error) {
	// A verdict's row may be written later in the same commit, so an escalation is known by its own.
	return Collect(r, func(row Scanner) (j Joinable, err error) {
		err = row.Scan(&j.ID, &j.Action, &j.Escalated, &j.Outcome, Time(&j.ExpiresAt), Time(&j.RedeemedAt))
		return j, err
	}, `SELECT j.id, j.action, e.id IS NOT NULL, COALESCE(e.outcome, ''), COALESCE(v.expires_at, e.expires_at, 0), COALESCE(v.redeemed_at, 0)
		FROM joinable j LEFT JOIN escalations e ON e.id = j.id LEFT JOIN verdicts v ON v.id = j.id
		WHERE j.generation = $1 AND j.digest = $2 AND j.terms IN ($3, '') ORDER BY j.id`, t.Generation, digest, terms)
}

// AddJoinable lets retries find a proposal until its task closes. Its terms are a hash of who proposed it under which policy.
func (tx *Tx) AddJoinable(r *Record, terms string, action prompts.Action) error {
	return tx.do(`INSERT INTO joinable VALUES ($1, $2, $3, $4, $5)`, r.Generation, r.Digest, r.ID, terms, string(action))
}

// AddModifiedJoinable lets retries find a proposal by the call that an analyst put in its place too.
func (tx *Tx) AddModifiedJoinable(t *Task, r *Record) error {
	return tx.do(`INSERT INTO joinable SELECT generation, $4, id, terms, action FROM joinable
		WHERE generation = $1 AND digest = $2 AND id = $3 ON CONFLICT DO NOTHING`, t.Generation, r.Digest, r.ID, r.Resolution.Digest)
}

// RemoveJoinable makes the next proposal of the record's call a new one.
func (tx *Tx) RemoveJoinable(r *Record) error {
	return tx.do(`DELETE FROM joinable WHERE generation = $1 AND digest = $2 AND id = $3`, r.Generation, r.Digest, r.ID)
}
