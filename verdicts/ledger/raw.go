package ledger

import (
	"encoding/json/v2"
	"time"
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

// padding is the value of the raw table's pad. SQLite's writer makes it as long as a page, and PostgreSQL needs none.
const padding = `'' /* padding */`

const insertRaw = `INSERT INTO raw (owner, kind, part, tenant, keep_until, pad, body, size, task_text, task_parts) `

// EraseRaw erases the raw text of a proposal or of a task's generation, unless it is captured.
func (tx *Tx) EraseRaw(id string) error {
	return tx.do(`DELETE FROM raw WHERE owner = $1 AND keep_until <= $2`, id, Millis(tx.Now))
}

// Lapsed returns the owners of up to limit pieces of raw text that are due for EraseRaw: they were kept for a time
// that has passed, and no open case or stored snapshot needs them.
func (r Reader) Lapsed(now time.Time, limit int) ([]string, error) {
	return Collect(r, Column[string], `SELECT owner FROM raw WHERE keep_until > 0 AND keep_until <= $1
		AND NOT EXISTS (SELECT 1 FROM raw s WHERE s.task_text = raw.owner AND s.task_text <> '')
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
	return tx.do(insertRaw+`VALUES ($1, $2, $3, $4, $5, `+padding+`, $6, $7, '', 0)`,
		owner, kind, part, tenant, Millis(keepUntil), string(encoded), len(encoded))
}
