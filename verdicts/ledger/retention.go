package ledger

import (
	"context"
	"errors"
	"time"
)

// EventPrune is the kind of audit event that records what retention deleted. Its detail is the Anchor of the last
// deleted event, from which the rest of the chain still verifies.
const EventPrune = "audit.prune"

const (
	prunedSubject = "audit"
	// pruneBatch keeps each transaction short, since verdicts wait for it.
	pruneBatch = 500
)

// leftovers are the rows outside the chain that retention deletes, each found by its tenant and one more column.
var leftovers = []struct{ find, remove string }{
	{
		`SELECT tenant, hash FROM idempotency i WHERE at < $1
			AND NOT EXISTS (SELECT 1 FROM verdicts v WHERE v.id = i.id AND v.expires_at >= $1) LIMIT $2`,
		`DELETE FROM idempotency WHERE tenant = $1 AND hash = $2`,
	},
	{`SELECT tenant, id FROM reservations WHERE ABS(expires_at) < $1 LIMIT $2`, `DELETE FROM reservations WHERE tenant = $1 AND id = $2`},
	{`SELECT tenant, id FROM shadows WHERE at < $1 LIMIT $2`, `DELETE FROM shadows WHERE tenant = $1 AND id = $2`},
	{
		`SELECT tenant, id FROM tasks WHERE expires_at = 0 AND touched_at < $1 LIMIT $2`,
		`DELETE FROM tasks WHERE tenant = $1 AND id = $2 AND expires_at = 0`,
	},
}

// Prune deletes the records that ended before a time. The chain loses only its beginning, so an open review or a live
// approval also keeps all that came after it.
func (l *Ledger) Prune(ctx context.Context, before time.Time) error {
	for _, table := range leftovers {
		if err := l.pruneRows(ctx, table.find, table.remove, before); err != nil {
			return err
		}
	}
	for {
		through, err := l.Read(ctx).prunable(before)
		if errors.Is(err, ErrNotFound) {
			return nil
		}
		if err == nil {
			err = l.Write(ctx, func(tx *Tx) error { return tx.prune(through) })
		}
		if err != nil {
			return err
		}
	}
}

func (l *Ledger) pruneRows(ctx context.Context, find, remove string, before time.Time) error {
	for {
		keys, err := Collect(l.Read(ctx), func(row Scanner) (key [2]string, err error) {
			err = row.Scan(&key[0], &key[1])
			return key, err
		}, find, Millis(before), pruneBatch)
		if err != nil || len(keys) == 0 {
			return err
		}
		err = l.Write(ctx, func(tx *Tx) error {
			for _, key := range keys {
				if err := tx.do(remove, key[0], key[1]); err != nil {
					return err
				}
			}
			return nil
		})
		if err != nil {
			return err
		}
	}
}

// prunable finds the end of the next batch of events that may go. It never passes the newest event, or the dashboard's
// cursor.
func (r Reader) prunable(before time.Time) (a Anchor, err error) {
	err = r.Row(`WITH batch AS (
			SELECT a.seq, a.hash, a.at >= $1 OR COALESCE(v.expires_at, 0) >= $1 OR COALESCE(e.outcome, 'none') = ''
				OR a.seq >= (SELECT seq FROM cursors WHERE name = $3) AS needed
			FROM audit a LEFT JOIN verdicts v ON v.seq = a.seq LEFT JOIN escalations e ON e.id = v.id ORDER BY a.seq LIMIT $2)
		SELECT seq, hash FROM batch WHERE seq < COALESCE((SELECT MIN(seq) FROM batch WHERE needed), seq + 1)
		ORDER BY seq DESC LIMIT 1`, Millis(before), pruneBatch, rollupCursor).Scan(&a.Seq, &a.Hash)
	return a, err
}

func (tx *Tx) prune(through Anchor) error {
	tx.Lock("prune")
	deleted, err := tx.Exec(`DELETE FROM audit WHERE seq <= $1`, through.Seq)
	if err != nil || deleted == 0 { // Another process may have been quicker.
		return err
	}
	for _, statement := range []string{
		`DELETE FROM escalations WHERE id IN (SELECT id FROM verdicts WHERE seq <= $1)`,
		`DELETE FROM verdicts WHERE seq <= $1`,
		`DELETE FROM deliveries WHERE seq <= $1`,
	} {
		if err := tx.do(statement, through.Seq); err != nil {
			return err
		}
	}
	return tx.Audit(Everyone, EventPrune, "", prunedSubject, through)
}
