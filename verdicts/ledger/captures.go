package ledger

import "time"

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
