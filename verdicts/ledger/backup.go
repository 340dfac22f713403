package ledger

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
)

// Backup copies a SQLite ledger that may be in use into dir, as a settled ledger of its own. Raw text is never
// written to the copy, and the copy takes its name only once it is whole.
func (l *Ledger) Backup(ctx context.Context, dir string) error {
	path := filepath.Join(dir, FileName)
	if _, err := os.Lstat(path); err == nil {
		return fmt.Errorf("%s holds a ledger already: name a new folder", dir)
	}
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	partial, err := os.MkdirTemp(dir, "partial-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(partial)
	copied, err := Open(ctx, partial, "")
	if err != nil {
		return err
	}
	if err = l.copyTo(ctx, copied.Place()); err == nil {
		err = copied.Settle(ctx)
	}
	if err := errors.Join(err, copied.Close()); err != nil {
		return fmt.Errorf("copy the ledger to %s: %w", dir, err)
	}
	if _, err := os.Lstat(copied.Place() + "-wal"); err == nil { // Closing empties the log into the file, unless there is no room.
		return fmt.Errorf("the copy in %s could not be finished: check that its disk has room", dir)
	}
	return os.Rename(copied.Place(), path)
}

// copyTo replaces the rows of another ledger with one snapshot of ours. It blocks none of our writers.
func (l *Ledger) copyTo(ctx context.Context, path string) error {
	tables, err := Collect(l.Read(ctx), Column[string],
		`SELECT name FROM sqlite_schema WHERE type = 'table' AND name NOT LIKE 'sqlite%' AND name NOT IN ('raw', 'sessions')`)
	if err != nil {
		return err
	}
	conn, err := l.db.Conn(ctx)
	if err != nil {
		return err
	}
	// A writer discards its connection, which ends the attachment and any transaction.
	defer (&sqliteWriter{conn: conn}).disconnect()
	if _, err := conn.ExecContext(ctx, `ATTACH $1 AS copy`, path); err != nil {
		return err
	}
	script := "BEGIN;"
	for _, table := range tables {
		script += fmt.Sprintf(`DELETE FROM copy.%[1]q; INSERT INTO copy.%[1]q SELECT * FROM main.%[1]q;`, table)
	}
	_, err = conn.ExecContext(ctx, script+"COMMIT")
	return err
}

// Settle makes a copy of a ledger safe to serve. The original may have moved on, and used an approval that the copy
// shows as unused, so all that was open expires. A gate's next sweep closes it, and records that in the audit chain.
func (l *Ledger) Settle(ctx context.Context) error {
	return l.Write(ctx, func(tx *Tx) error {
		for _, statement := range []string{
			`UPDATE verdicts SET expires_at = $1 WHERE expires_at > $1`,
			`UPDATE escalations SET expires_at = $1 WHERE outcome = '' AND expires_at > $1`,
			`UPDATE pending SET deadline = $1 WHERE deadline > $1`,
			`UPDATE tasks SET expires_at = $1 WHERE expires_at > $1`,
			`UPDATE reservations SET expires_at = 2 * CAST($1 AS BIGINT) WHERE expires_at > 0`, // The call may have run, so it goes on counting.
			`UPDATE window_charges SET lapses_at = 2 * CAST($1 AS BIGINT) WHERE lapses_at > 0`,
		} {
			if err := tx.do(statement, Millis(tx.Now)); err != nil {
				return err
			}
		}
		if l.Postgres() { // A dump reads the sequence later than the tables.
			if err := tx.do(`SELECT setval('audit_numbers', MAX(seq)) FROM audit`); err != nil {
				return err
			}
		}
		return tx.do(`DELETE FROM sessions`)
	})
}
