// Package ledger is Gavel's record of truth: verdicts, reviews, keys, policy versions, tasks and the audit chain,
// in SQLite or PostgreSQL.
//
// SQL is written once, with $1 placeholders. On PostgreSQL transactions run side by side, so one that reads, decides
// and writes must lock what it depends on: see Tx.
package ledger

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"sync/atomic"

	"gavel/internal/batch"
)

// ErrNotFound says that the ledger has no such row.
var ErrNotFound = errors.New("not found")

var errClosed = errors.New("the ledger is closed")

// engine is all that differs between SQLite and PostgreSQL.
type engine interface {
	query(ctx context.Context, query string, args ...any) (Rows, error)
	// write returns change's own error as it is, and a failure to commit as a commitError.
	write(ctx context.Context, change func(*Tx) error) error
	// link returns once every audit event committed so far is part of the chain.
	link(ctx context.Context) error
	close() error
}

// commitError says that the database, and not the transaction, is at fault.
type commitError struct{ error }

func (e commitError) Error() string { return "write to the ledger: " + e.error.Error() }
func (e commitError) Unwrap() error { return e.error }

// Ledger is an open ledger. It is safe for concurrent use.
type Ledger struct {
	id, place string
	engine    engine
	db        *sql.DB
	// suspect is set by a failed commit.
	suspect atomic.Bool

	lookups chan *lookup
	// open ends with Close.
	open context.Context
	stop context.CancelFunc
}

// Open opens the PostgreSQL ledger at databaseURL or, if that is empty, the SQLite ledger in dir.
// It creates the ledger or brings its schema up to date as needed.
func Open(ctx context.Context, dir, databaseURL string) (*Ledger, error) {
	open, where := openSQLite, dir
	if databaseURL != "" {
		open, where = openPostgres, databaseURL
	}
	l, err := open(where)
	if err != nil {
		return nil, err
	}
	return l.start(ctx)
}

func (l *Ledger) start(ctx context.Context) (*Ledger, error) {
	l.lookups = make(chan *lookup)
	l.open, l.stop = context.WithCancel(context.Background())
	go batch.Run(l.open, l.lookups, l.lookUpTogether)
	err := l.migrate(ctx)
	if err == nil {
		err = l.identify(ctx)
	}
	if err != nil {
		_ = l.Close() // The first error says more.
		return nil, fmt.Errorf("open the ledger in %s: %w", l.place, err)
	}
	return l, nil
}

// ID tells this ledger from all others.
func (l *Ledger) ID() string { return l.id }

// Place says where the ledger is, without credentials.
func (l *Ledger) Place() string { return l.place }

// Postgres reports whether the ledger is in PostgreSQL.
func (l *Ledger) Postgres() bool {
	_, ok := l.engine.(*postgres)
	return ok
}

// DB gives the connection pool, for maintenance. Changes go through Write.
func (l *Ledger) DB() *sql.DB { return l.db }

// Close finishes the transactions in progress and closes the ledger.
func (l *Ledger) Close() error {
	l.stop()
	return errors.Join(l.engine.close(), l.db.Close())
}

// Read returns a Reader of what has been committed. A long read of SQLite delays erasure: page through large results.
func (l *Ledger) Read(ctx context.Context) Reader {
	return Reader{
		Query: func(query string, args ...any) (Rows, error) { return l.engine.query(ctx, query, args...) },
		ctx:   ctx, link: l.engine.link,
	}
}

// Write runs change once, as a transaction, and returns when that is durable or has been undone. Other transactions
// may be waiting, so change must be quick and must not call Write. Once change has begun, ctx no longer stops it.
func (l *Ledger) Write(ctx context.Context, change func(*Tx) error) error {
	err := l.engine.write(ctx, change)
	if _, failed := errors.AsType[commitError](err); failed {
		l.suspect.Store(true)
	}
	return err
}
