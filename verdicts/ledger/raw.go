package ledger

import (
	"encoding/json/v2"
	"strings"
	"time"

	"gavel/proposals"
)

// The kinds of raw text.
const (
	rawSnapshot = "case"
	rawNote     = "note"
	rawCall     = "call"
	rawReason   = "reason"
	rawSegments = "segments"
	rawActor    = "actor"
)

// pad is as long as a SQLite page: see the raw table.
var pad = strings.Repeat(" ", 4096)

// Snapshot is a proposal with all that its judging depended on. It is raw text: the ledger holds it only until the
// verdict or the end of the review, or while it is captured.
type Snapshot struct {
	// Proposal holds its task's context, if it had a task.
	Proposal *proposals.Proposal `json:"proposal"`
	Scopes   []string            `json:"scopes,omitzero"`
	// Tools and Spent are the state of the task at admission.
	Tools []string           `json:"tools,omitzero"`
	Spent map[string]float64 `json:"spent,omitempty"`
	// Charges is what approving the call adds to the task's totals.
	Charges map[string]float64 `json:"charges,omitempty"`

	// Note is the judge's explanation, and CapturedUntil is set if the case is captured. Reader.Snapshot fills both.
	Note          string    `json:"-"`
	CapturedUntil time.Time `json:"-"`
}

// Snapshot returns a proposal's snapshot, or ErrNotFound once it has been erased.
func (r Reader) Snapshot(tenant, id string) (*Snapshot, error) {
	var c Snapshot
	err := r.Row(`SELECT body, keep_until, COALESCE((SELECT body FROM raw WHERE owner = $1 AND kind = $4), '""')
		FROM raw WHERE owner = $1 AND kind = $2 AND tenant = $3`,
		storable(id), rawSnapshot, tenant, rawNote).Scan(JSON(&c), Time(&c.CapturedUntil), JSON(&c.Note))
	if err != nil {
		return nil, err
	}
	return &c, nil
}

// PutSnapshot stores the JSON of a Snapshot, which is encoded beforehand to keep the transaction short.
// With a capturedUntil it outlasts EraseRaw until then.
func (tx *Tx) PutSnapshot(tenant, id string, encoded []byte, capturedUntil time.Time) error {
	return tx.putEncoded(id, rawSnapshot, 0, tenant, capturedUntil, encoded)
}

// PutNote stores the judge's explanation beside a snapshot that is still held, to be erased with it.
func (tx *Tx) PutNote(tenant, id, note string) error {
	encoded, err := json.Marshal(storable(note))
	if err != nil {
		return err
	}
	tx.lock(lockShared, "capture", tenant)
	return tx.do(`INSERT INTO raw (owner, kind, part, tenant, keep_until, pad, body)
		SELECT owner, $3, 0, tenant, keep_until, pad, $4 FROM raw WHERE owner = $1 AND kind = $2`, id, rawSnapshot, rawNote, string(encoded))
}

// EraseRaw erases the raw text of a proposal or of a task's generation, unless it is captured.
func (tx *Tx) EraseRaw(id string) error {
	return tx.do(`DELETE FROM raw WHERE owner = $1 AND keep_until <= $2`, id, Millis(tx.Now))
}

// Lapsed returns the owners of up to limit pieces of raw text that are due for EraseRaw: they were kept for a time
// that has passed, and no open case needs them.
func (r Reader) Lapsed(now time.Time, limit int) ([]string, error) {
	return Collect(r, Column[string], `SELECT owner FROM raw WHERE keep_until > 0 AND keep_until <= $1
		AND NOT EXISTS (SELECT 1 FROM pending WHERE id = raw.owner)
		AND NOT EXISTS (SELECT 1 FROM escalations WHERE id = raw.owner AND outcome = '') LIMIT $2`, Millis(now), limit)
}

func (r Reader) raw(owner, kind string, dest any) error {
	return r.Row(`SELECT body FROM raw WHERE owner = $1 AND kind = $2`, owner, kind).Scan(JSON(dest))
}

func (tx *Tx) putRaw(owner, kind string, part int, tenant string, keepUntil time.Time, value any) error {
	encoded, err := json.Marshal(value)
	if err != nil {
		return err
	}
	return tx.putEncoded(owner, kind, part, tenant, keepUntil, encoded)
}

func (tx *Tx) putEncoded(owner, kind string, part int, tenant string, keepUntil time.Time, encoded []byte) error {
	return tx.do(`INSERT INTO raw (owner, kind, part, tenant, keep_until, pad, body) VALUES ($1, $2, $3, $4, $5, $6, $7)`,
		owner, kind, part, tenant, Millis(keepUntil), pad, string(encoded))
}

// Capture is a tenant's wish to keep cases after they close.
type Capture struct {
	Tenant string `json:"tenant"`
	// Cases admitted before EndsAt are kept until KeepUntil.
	EndsAt    time.Time `json:"ends_at,omitzero"`
	KeepUntil time.Time `json:"keep_until,omitzero"`
}

// Keeps says how long a case admitted at a time is kept, with the zero time if it is not captured.
func (c Capture) Keeps(admitted time.Time) time.Time {
	if admitted.Before(c.EndsAt) {
		return c.KeepUntil
	}
	return time.Time{}
}

const selectCaptures = `SELECT tenant, ends_at, keep_until FROM captures `

func scanCapture(row Scanner) (c Capture, err error) {
	err = row.Scan(&c.Tenant, Time(&c.EndsAt), Time(&c.KeepUntil))
	return c, err
}

// Captures returns every tenant's capture setting, past ones included.
func (r Reader) Captures() ([]Capture, error) { return Collect(r, scanCapture, selectCaptures) }

// CaptureOf returns a tenant's capture setting, or ErrNotFound if it has never had one.
func (r Reader) CaptureOf(tenant string) (Capture, error) {
	r.lock(lockShared, "capture", tenant)
	return scanCapture(r.Row(selectCaptures+`WHERE tenant = $1`, tenant))
}

// SetCapture replaces a tenant's capture setting. No case captured earlier is kept past the new KeepUntil, so zero
// times turn capture off and have all that it kept erased.
func (tx *Tx) SetCapture(c Capture, actor string) error {
	tx.Lock("capture", c.Tenant)
	err := tx.do(`INSERT INTO captures VALUES ($1, $2, $3) ON CONFLICT (tenant) DO UPDATE SET ends_at = $2, keep_until = $3`,
		c.Tenant, Millis(c.EndsAt), Millis(c.KeepUntil))
	if err != nil {
		return err
	}
	err = tx.do(`UPDATE raw SET keep_until = $2 WHERE keep_until > 0 AND keep_until > $2 AND tenant = $1 AND kind NOT IN ($3, $4)`,
		c.Tenant, max(Millis(c.KeepUntil), 1), rawCall, rawReason)
	if err != nil {
		return err
	}
	return tx.Audit(c.Tenant, EventCapture, actor, c.Tenant, c)
}
