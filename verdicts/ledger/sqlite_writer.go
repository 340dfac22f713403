package ledger

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"fmt"
	"strings"
	"time"
)

// sqliteWrite is a transaction that waits for the writer.
type sqliteWrite struct {
	change func(*Tx) error
	err    error
	done   chan struct{}
}

// sqliteWriter owns the connection on which a process writes. It runs transactions one after another, and those that
// arrive together share one commit.
//
// Its statements have no context: SQLite cannot hang on a network, and its driver spends a goroutine on each one that
// can be cancelled.
type sqliteWriter struct {
	db       *sql.DB
	conn     *sql.Conn
	prepared map[string]*sql.Stmt
}

func (w *sqliteWriter) finish(batch []*sqliteWrite) {
	err := w.commit(batch)
	if err != nil {
		w.disconnect()
	}
	for _, one := range batch {
		if err != nil { // Even a refusal may rest on another's change that is now undone.
			one.err = commitError{err}
		}
		close(one.done)
	}
}

func (w *sqliteWriter) commit(batch []*sqliteWrite) error {
	if err := w.begin(); err != nil {
		return err
	}
	var entries []entry
	for _, one := range batch {
		point := &savepoint{writer: w}
		tx := newTx(point)
		one.err = tx.run(one.change)
		if err := point.end(one.err == nil); err != nil {
			// A full disk ends the whole transaction, savepoint and all, and then one.err has the cause. It is only
			// quoted, since it may be a refusal that the batch's other callers must not take for their own.
			return fmt.Errorf("%w, after: %s", err, fmt.Sprint(one.err))
		}
		if one.err == nil {
			entries = append(entries, tx.entries...)
		}
	}
	if err := w.append(entries); err != nil {
		return err
	}
	return w.execWhenFree("COMMIT")
}

func (w *sqliteWriter) begin() (err error) {
	if w.conn == nil {
		if w.conn, err = w.db.Conn(context.Background()); err != nil {
			return err
		}
		w.prepared = map[string]*sql.Stmt{}
		if _, err := w.exec("PRAGMA busy_timeout = 1"); err != nil {
			return err
		}
	}
	return w.execWhenFree("BEGIN IMMEDIATE")
}

var (
	sqliteAddEvent   = `INSERT INTO audit (seq, hash, ` + entryColumns + `) VALUES (?, ?` + placeholders(entryColumns) + `)`
	sqliteAddVerdict = `INSERT INTO verdicts (seq, ` + verdictColumns + `) VALUES (?` + placeholders(verdictColumns) + `)`
)

func placeholders(columns string) string { return strings.Repeat(", ?", strings.Count(columns, ",")+1) }

// append links a batch's events into the chain and writes the verdicts that go with them.
func (w *sqliteWriter) append(entries []entry) error {
	if len(entries) == 0 {
		return nil
	}
	seq, hash, err := Reader{Query: w.query}.Head()
	if err != nil {
		return err
	}
	for _, e := range entries {
		seq++
		e.event.Seq = seq
		hash = e.event.Link(hash)
		if _, err := w.exec(sqliteAddEvent, append([]any{seq, hash}, e.values()...)...); err != nil {
			return err
		}
		if e.verdict == nil {
			continue
		}
		if _, err := w.exec(sqliteAddVerdict, append([]any{seq}, e.verdict...)...); err != nil {
			return err
		}
	}
	_, err = w.exec(moveHead, seq, hash)
	return err
}

// execWhenFree repeats a statement while another process has SQLite locked. SQLite's own wait backs off to 100 ms, in
// which a busy process takes the lock again and again; each try here waits one millisecond.
func (w *sqliteWriter) execWhenFree(statement string) error {
	for start := time.Now(); ; {
		if _, err := w.exec(statement); !isBusy(err) || time.Since(start) > busyTimeout {
			return err
		}
	}
}

// disconnect discards the connection, which undoes any open transaction.
func (w *sqliteWriter) disconnect() {
	if w.conn == nil {
		return
	}
	for _, stmt := range w.prepared {
		stmt.Close()
	}
	_ = w.conn.Raw(func(any) error { return driver.ErrBadConn }) // This error tells the pool not to take it back.
	w.conn = nil
}

var sqliteDialect = strings.NewReplacer(skipLocked, "", padding, `printf('%4096s', '')`)

func (w *sqliteWriter) prepare(query string) (stmt *sql.Stmt, err error) {
	if stmt = w.prepared[query]; stmt == nil {
		if stmt, err = w.conn.PrepareContext(context.Background(), sqliteDialect.Replace(query)); err == nil {
			w.prepared[query] = stmt
		}
	}
	return stmt, err
}

func (w *sqliteWriter) exec(query string, args ...any) (int64, error) {
	stmt, err := w.prepare(query)
	if err != nil {
		return 0, err
	}
	result, err := stmt.Exec(args...)
	if err != nil {
		return 0, err
	}
	return result.RowsAffected()
}

func (w *sqliteWriter) query(query string, args ...any) (Rows, error) {
	stmt, err := w.prepare(query)
	if err != nil {
		return nil, err
	}
	return stmt.Query(args...) //nolint:rowserrcheck // Reader checks it.
}

// savepoint runs one transaction of a batch, so that it can be undone alone.
type savepoint struct {
	writer *sqliteWriter
	set    bool
}

// begin waits for the first statement. The commonest transaction, a new verdict, runs none.
func (s *savepoint) begin() error {
	if s.set {
		return nil
	}
	s.set = true
	_, err := s.writer.exec("SAVEPOINT change")
	return err
}

func (s *savepoint) end(keep bool) error {
	if !s.set {
		return nil
	}
	if !keep {
		if _, err := s.writer.exec("ROLLBACK TO change"); err != nil {
			return err
		}
	}
	_, err := s.writer.exec("RELEASE change")
	return err
}

func (s *savepoint) query(query string, args ...any) (Rows, error) {
	if err := s.begin(); err != nil {
		return nil, err
	}
	return s.writer.query(query, args...)
}

func (s *savepoint) exec(query string, args ...any) (int64, error) {
	if err := s.begin(); err != nil {
		return 0, err
	}
	return s.writer.exec(query, args...)
}

func (s *savepoint) queue(st statement) error {
	changed, err := s.exec(st.query, st.args...)
	if err == nil && changed == 0 {
		return st.refusal
	}
	return err
}

// lock has nothing to do, since no other transaction is running.
func (*savepoint) lock(statement) {}
