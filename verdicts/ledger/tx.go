package ledger

import (
	"fmt"
	"time"
)

// Tx is a transaction. Its reads see its own changes, except new verdicts and audit events, which are written last.
//
// Reading a task, a verdict, a key, a policy's pointer or a capture setting through a Tx locks it until the
// transaction ends, even if it does not exist yet. A verdict's lock includes its task's. Lock covers anything else.
type Tx struct {
	Reader
	// Now is when the transaction began.
	Now time.Time

	runner  runner
	entries []entry
}

// runner runs one transaction's statements.
type runner interface {
	query(query string, args ...any) (Rows, error)
	exec(query string, args ...any) (int64, error)
	// queue runs a statement no later than the next query or the commit, and may leave its failure to them.
	queue(statement) error
	lock(statement)
}

// statement is SQL whose result no one waits for.
type statement struct {
	query string
	args  []any
	// refusal, if set, ends the transaction when the statement changes no row.
	refusal error
}

func newTx(r runner) *Tx {
	return &Tx{Reader: Reader{Query: r.query, takeLock: r.lock}, Now: time.Now().UTC(), runner: r}
}

// Exec runs a statement and returns the number of rows that it changed. On PostgreSQL that takes a round trip.
func (tx *Tx) Exec(query string, args ...any) (int64, error) { return tx.runner.exec(query, args...) }

// do is Exec for callers that need no count, and takes no round trip.
func (tx *Tx) do(query string, args ...any) error { return tx.require(nil, query, args...) }

// require is do for a statement that must change a row. If it changes none, the transaction is undone and Write
// returns refusal, though require itself may not have.
func (tx *Tx) require(refusal error, query string, args ...any) error {
	return tx.runner.queue(statement{query, args, refusal})
}

// run keeps a panic in one transaction from taking others with it.
func (tx *Tx) run(change func(*Tx) error) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("a transaction panicked: %v", cause)
		}
	}()
	return change(tx)
}
