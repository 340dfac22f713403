package ledger

import (
	"context"
	"errors"
	"time"
)

// readyTimeout is how long a ledger may take over a trivial read and still count as ready.
const readyTimeout = 3 * time.Second

// Probe commits a write that changes nothing.
func (l *Ledger) Probe(ctx context.Context) error {
	err := l.Write(ctx, func(tx *Tx) error {
		// SQLite would not write a row that is set to what it holds.
		return errors.Join(tx.do(`UPDATE ledger SET audit_seq = audit_seq + 1`), tx.do(`UPDATE ledger SET audit_seq = audit_seq - 1`))
	})
	if err == nil {
		l.suspect.Store(false)
	}
	return err
}

// Ready reports whether the ledger can store a verdict. It only reads, unless a commit has failed since the last Probe.
func (l *Ledger) Ready(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, readyTimeout)
	defer cancel()
	if l.suspect.Load() {
		return l.Probe(ctx)
	}
	_, err := Column[string](l.Read(ctx).Row(`SELECT id FROM ledger`))
	return err
}
