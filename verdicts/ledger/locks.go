package ledger

import "strings"

// skipLocked ends a SELECT that leaves out the rows which another transaction is changing. SQLite has one
// transaction at a time, and gets its queries without it.
const skipLocked = ` FOR UPDATE SKIP LOCKED`

// Locks are PostgreSQL's advisory ones, which need no row. Ledgers in other schemas of a database have their own.
const (
	lockAlone  = `SELECT pg_advisory_xact_lock(hashtextextended($1, hashtext(current_schema())))`
	lockShared = `SELECT pg_advisory_xact_lock_shared(hashtextextended($1, hashtext(current_schema())))`
	// lockTaskOfVerdict takes the same lock as lockTask.
	lockTaskOfVerdict = `SELECT pg_advisory_xact_lock(hashtextextended('task/' || tenant || '/' || task_id, hashtext(current_schema())))
		FROM verdicts WHERE id = $1 AND task_id <> ''`
)

// Lock makes every other transaction that locks the same name wait until this one ends. Call it before the reads that
// it protects. To avoid deadlock, read the task or verdict first, and take several locks in sorted order.
func (tx *Tx) Lock(name ...string) { tx.lock(lockAlone, name...) }

// lock does nothing outside a transaction.
func (r Reader) lock(query string, name ...string) {
	if r.takeLock != nil {
		r.takeLock(statement{query: query, args: []any{storable(strings.Join(name, "/"))}})
	}
}

func (r Reader) lockTask(tenant, id string) { r.lock(lockAlone, "task", tenant, id) }

// lockVerdict takes the task's lock first, as transactions that begin with the task do.
func (r Reader) lockVerdict(id string) {
	r.lock(lockTaskOfVerdict, id)
	r.lock(lockAlone, "verdict", id)
}

func (r Reader) lockPolicies(tenant string) { r.lock(lockAlone, "policies", tenant) }
