package ledger

import (
	"context"
	"crypto/rand"
	"database/sql"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"sync"
	"time"

	"modernc.org/sqlite"
	sqlite3 "modernc.org/sqlite/lib"

	"gavel/internal/batch"
)

// FileName is the name of a SQLite ledger within its folder.
const FileName = "ledger.db"

const (
	sqliteConnections = 8
	// busyTimeout bounds the wait for another process's transaction.
	busyTimeout = 20 * time.Second
)

// fdatasync is as durable as fsync and skips the timestamps. Where there is none, SQLite keeps to fsync.
func init() { _, _ = sqlite.Fdatasync(true) }

// sqliteEngine reads on a pool of connections and writes on one.
type sqliteEngine struct {
	db       *sql.DB
	prepared sync.Map // query text to *sql.Stmt
	writes   chan *sqliteWrite
	stop     context.CancelFunc
	stopped  chan struct{}
}

// OpenInMemory opens a ledger that touches no disk and ends with Close.
func OpenInMemory(ctx context.Context) (*Ledger, error) {
	l, err := connectSQLite("/"+rand.Text(), url.Values{"vfs": {"memdb"}})
	if err != nil {
		return nil, err
	}
	l.place = "memory"
	return l.start(ctx)
}

func openSQLite(dir string) (*Ledger, error) {
	path, err := filepath.Abs(filepath.Join(dir, FileName))
	if err == nil {
		err = createPrivately(path)
	}
	if err != nil {
		return nil, fmt.Errorf("create the ledger: %w; choose another folder with --data", err)
	}
	return connectSQLite(path, url.Values{"_pragma": {
		"journal_mode(WAL)",
		"synchronous(FULL)", // A redemption must survive a power cut, or it could happen twice.
		"secure_delete(ON)",
	}})
}

func connectSQLite(path string, settings url.Values) (*Ledger, error) {
	settings.Add("_txlock", "immediate")
	settings.Add("_pragma", fmt.Sprintf("busy_timeout(%d)", busyTimeout.Milliseconds()))
	settings.Add("_pragma", "temp_store(MEMORY)") // Temporary files would hold raw context beyond the reach of erasure.
	db, err := sql.Open("sqlite", (&url.URL{Scheme: "file", Path: path, RawQuery: settings.Encode()}).String())
	if err != nil {
		return nil, err
	}
	db.SetMaxOpenConns(sqliteConnections)
	db.SetMaxIdleConns(sqliteConnections)
	running, stop := context.WithCancel(context.Background())
	e := &sqliteEngine{db: db, writes: make(chan *sqliteWrite), stop: stop, stopped: make(chan struct{})}
	go func() {
		defer close(e.stopped)
		writer := &sqliteWriter{db: db}
		defer writer.disconnect()
		batch.Run(running, e.writes, writer.finish)
	}()
	return &Ledger{place: path, engine: e, db: db}, nil
}

func (e *sqliteEngine) close() error {
	e.stop()
	<-e.stopped
	return nil
}

// link has nothing to do, since each commit links its own events.
func (*sqliteEngine) link(context.Context) error { return nil }

func (e *sqliteEngine) write(ctx context.Context, change func(*Tx) error) error {
	w := &sqliteWrite{change: change, done: make(chan struct{})}
	select {
	case e.writes <- w:
		<-w.done
		return w.err
	case <-e.stopped:
		return errClosed
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (e *sqliteEngine) query(ctx context.Context, query string, args ...any) (Rows, error) {
	stmt, err := e.prepare(ctx, query)
	if err != nil {
		return nil, err
	}
	return stmt.QueryContext(ctx, args...) //nolint:rowserrcheck // Reader checks it.
}

func (e *sqliteEngine) prepare(ctx context.Context, query string) (*sql.Stmt, error) {
	if stmt, ok := e.prepared.Load(query); ok {
		return stmt.(*sql.Stmt), nil
	}
	stmt, err := e.db.PrepareContext(ctx, query)
	if err != nil {
		return nil, err
	}
	if first, raced := e.prepared.LoadOrStore(query, stmt); raced {
		return first.(*sql.Stmt), stmt.Close()
	}
	return stmt, nil
}

func isBusy(err error) bool {
	failure, ok := errors.AsType[*sqlite.Error](err)
	return ok && failure.Code()&0xff == sqlite3.SQLITE_BUSY // The higher bits say why.
}

// createPrivately makes the file for its owner alone. SQLite gives its other files the same mode.
func createPrivately(path string) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	// An existing file is left unopened: closing it would drop the locks of this process's other connections.
	file, err := os.OpenFile(path, os.O_CREATE|os.O_EXCL, 0o600)
	if errors.Is(err, os.ErrExist) {
		return nil
	}
	if err != nil {
		return err
	}
	return file.Close()
}

// Scrub empties SQLite's write-ahead log, where erased text lingers. It gives way to a long reader, so call it every
// few seconds. It does nothing in PostgreSQL.
func (l *Ledger) Scrub(ctx context.Context) error {
	if l.Postgres() {
		return nil
	}
	if log, err := os.Stat(l.place + "-wal"); errors.Is(err, os.ErrNotExist) || (err == nil && log.Size() == 0) {
		return nil
	}
	conn, err := l.db.Conn(ctx)
	if err != nil {
		return err
	}
	defer conn.Close()
	// Writers wait while the checkpoint does, so it waits only briefly.
	_, err = conn.ExecContext(ctx, "PRAGMA busy_timeout = 250; PRAGMA wal_checkpoint(TRUNCATE)")
	_, restoring := conn.ExecContext(context.WithoutCancel(ctx), fmt.Sprintf("PRAGMA busy_timeout = %d", busyTimeout.Milliseconds()))
	return errors.Join(err, restoring)
}
