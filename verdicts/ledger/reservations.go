package ledger

import (
	"encoding/json/v2"
	"errors"
	"maps"
	"time"
)

// Totals returns what counts against a task's limits at a time: what its redeemed calls have spent, and what its live
// approvals have reserved. An approval that expires unused thus stops counting.
func (r Reader) Totals(t *Task, now time.Time) (map[string]float64, error) {
	if !t.HasReserved {
		return t.Spent, nil
	}
	reserved, err := Collect(r, scanCharges, `SELECT charges FROM reservations WHERE tenant = $1 AND task_id = $2 AND expires_at > $3`,
		t.Tenant, t.ID, Millis(now))
	totals := &Task{Spent: maps.Clone(t.Spent)}
	for _, charges := range reserved {
		totals.Spend(charges)
	}
	return totals.Spent, err
}

func scanCharges(row Scanner) (charges map[string]float64, err error) {
	err = row.Scan(JSON(&charges))
	return charges, err
}

// maxClockSkew is far more than servers' clocks may differ by.
const maxClockSkew = time.Minute

// GiveBackExpired ends a task's expired reservations, before a new approval takes their place. Each stays for a while
// with its time negated, so that a server whose clock is behind cannot redeem it.
func (tx *Tx) GiveBackExpired(t *Task) error {
	if !t.HasReserved {
		return nil
	}
	const ofTask = ` WHERE tenant = $1 AND task_id = $2 AND expires_at BETWEEN `
	return errors.Join(
		tx.do(`UPDATE reservations SET expires_at = -expires_at`+ofTask+`1 AND $3`, t.Tenant, t.ID, Millis(tx.Now)),
		tx.do(`DELETE FROM reservations`+ofTask+`$3 AND 0`, t.Tenant, t.ID, -Millis(tx.Now.Add(-maxClockSkew))))
}

// Reserve counts an approval's charges against its task until it expires. The caller saves the task.
func (tx *Tx) Reserve(t *Task, r *Record, charges map[string]float64) error {
	encoded, err := json.Marshal(charges)
	if err != nil {
		return err
	}
	t.HasReserved = true
	return tx.do(`INSERT INTO reservations VALUES ($1, $2, $3, $4, $5)`, r.ID, t.Tenant, t.ID, string(encoded), Millis(r.ExpiresAt))
}

// TakeReservation removes an approval's reservation, and returns its charges if it had one.
func (tx *Tx) TakeReservation(t *Task, id string) (map[string]float64, error) {
	if !t.HasReserved {
		return nil, nil
	}
	charges, err := scanCharges(tx.Row(`DELETE FROM reservations WHERE id = $1 RETURNING charges`, id))
	if errors.Is(err, ErrNotFound) {
		return nil, nil
	}
	return charges, err
}
