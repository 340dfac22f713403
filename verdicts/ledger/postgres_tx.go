package ledger

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgxpool"
)

// refusedCode is the SQLSTATE of the schema's function refuse.
const refusedCode = "GV001"

// postgresTx runs a transaction in as few round trips as it can: statements wait in a queue until a result is needed,
// and then travel together. It takes a connection only then.
type postgresTx struct {
	ctx    context.Context
	pool   *pgxpool.Pool
	conn   *pgxpool.Conn
	queued []statement
	// err is the first failure or refusal of a queued statement. It ends the transaction.
	err     error
	refused bool
}

func (t *postgresTx) queue(s statement) error {
	t.queued = append(t.queued, s)
	return t.err
}

func (t *postgresTx) lock(s statement) { t.queued = append(t.queued, s) }

// send runs the queue and then last, whose result is the next to be read.
func (t *postgresTx) send(last statement) (pgx.BatchResults, error) {
	if t.err != nil {
		return nil, t.err
	}
	queued := t.queued
	t.queued = nil
	if t.conn == nil {
		if t.conn, t.err = t.pool.Acquire(t.ctx); t.err != nil {
			return nil, t.err
		}
		queued = slices.Insert(queued, 0, statement{query: "BEGIN"})
	}
	var batch pgx.Batch
	for _, s := range append(queued, last) {
		if s.refusal != nil {
			s.query = `WITH changed AS (` + s.query + ` RETURNING 1) SELECT refuse() WHERE NOT EXISTS (SELECT 1 FROM changed)`
		}
		batch.Queue(s.query, s.args...)
	}
	results := t.conn.SendBatch(t.ctx, &batch)
	for _, s := range queued {
		_, err := results.Exec()
		if failure, ok := errors.AsType[*pgconn.PgError](err); ok && failure.Code == refusedCode {
			err, t.refused = s.refusal, true
		}
		if t.err = err; err != nil {
			results.Close()
			return nil, err
		}
	}
	return results, nil
}

func (t *postgresTx) query(query string, args ...any) (Rows, error) {
	results, err := t.send(statement{query: query, args: args})
	if err != nil {
		return nil, err
	}
	rows, err := results.Query()
	if err != nil {
		results.Close()
		return nil, err
	}
	return postgresRows{rows, results.Close}, nil
}

func (t *postgresTx) exec(query string, args ...any) (int64, error) {
	results, err := t.send(statement{query: query, args: args})
	if err != nil {
		return 0, err
	}
	tag, err := results.Exec()
	return tag.RowsAffected(), cmp.Or(err, results.Close())
}

// commit adds the entries last, so that their numbers are drawn only by a transaction that nothing else can stop.
func (t *postgresTx) commit(entries []entry) error {
	if len(entries) > 0 {
		t.queued = append(t.queued, addEntries(entries))
	}
	results, err := t.send(statement{query: "COMMIT"})
	if err != nil {
		return err
	}
	tag, err := results.Exec()
	if err == nil && tag.String() != "COMMIT" { // The transaction went on after a statement had failed.
		err = pgx.ErrTxCommitRollback
	}
	return cmp.Or(err, results.Close())
}

// end undoes what has not been committed, and gives the connection back.
func (t *postgresTx) end() {
	if t.conn == nil {
		return
	}
	conn := t.conn.Conn()
	if conn.PgConn().TxStatus() != 'I' {
		_, _ = conn.Exec(t.ctx, "ROLLBACK") // If this fails, the pool closes the connection.
	}
	if conn.IsClosed() { // The server may have restarted, and then the idle connections are dead too.
		defer t.pool.Reset()
	}
	t.conn.Release()
}
