package ledger

import (
	"encoding/json/v2"
	"strings"

	"gavel/verdicts"
)

// The kinds of audit event that this package writes.
const (
	EventVerdict    = "verdict"
	EventReview     = "review"
	EventRedemption = "redemption"
	EventKeyCreate  = "key.create"
	EventKeyRevoke  = "key.revoke"
	EventServe      = "policy.serve"
	EventCapture    = "capture.set"
)

// Event is one link of the audit chain.
type Event = verdicts.Event

// entry is an audit event with the verdict that it records, if any.
type entry struct {
	event Event
	// verdict holds the verdictColumns of a new verdict, each a string, an int64 or a bool.
	verdict []any
}

// entryColumns are the columns of audit that a transaction decides.
const entryColumns = `at, tenant, kind, actor, subject, detail`

const moveHead = `UPDATE ledger SET audit_seq = $1, audit_hash = $2`

// values gives the entry's entryColumns.
func (e *entry) values() []any {
	return []any{Millis(e.event.At), e.event.Tenant, e.event.Kind, e.event.Actor, e.event.Subject, string(e.event.Detail)}
}

// Audit adds an event to the chain if the transaction commits. detail becomes its JSON.
func (tx *Tx) Audit(tenant, kind, actor, subject string, detail any) error {
	return tx.enter(entry{event: Event{Tenant: tenant, Kind: kind, Actor: actor, Subject: subject}}, detail)
}

func (tx *Tx) enter(e entry, detail any) (err error) {
	e.event.At, e.event.Subject = tx.Now, storable(e.event.Subject)
	if e.event.Detail, err = json.Marshal(detail, json.Deterministic(true)); err != nil {
		return err
	}
	tx.entries = append(tx.entries, e)
	return nil
}

// storable replaces the bytes that PostgreSQL refuses in text.
func storable(text string) string {
	return strings.ToValidUTF8(strings.ReplaceAll(text, "\x00", "\uFFFD"), "\uFFFD")
}

// catchUp brings into the chain the events that were committed a moment ago. A reader of the chain calls it first.
func (r Reader) catchUp() error {
	if r.link == nil {
		return nil
	}
	return r.link(r.ctx)
}

// Head returns the number and hash of the newest audit event. No event will ever be added below it.
func (r Reader) Head() (seq int64, hash string, err error) {
	if err := r.catchUp(); err != nil {
		return 0, "", err
	}
	err = r.Row(`SELECT audit_seq, audit_hash FROM ledger`).Scan(&seq, &hash)
	return seq, hash, err
}

// Subjects returns the subjects of the audit events numbered above after, up to and including last.
func (r Reader) Subjects(after, last int64) ([]string, error) {
	return Collect(r, Column[string], `SELECT subject FROM audit WHERE seq > $1 AND seq <= $2`, after, last)
}
