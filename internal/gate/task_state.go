package gate

import (
	"errors"
	"time"

	"gavel/verdicts/ledger"
)

// taskOf returns a record's task, or nil if it has none or retention has removed it.
func taskOf(tx *ledger.Tx, r *ledger.Record) (*ledger.Task, error) {
	if r.TaskID == "" {
		return nil, nil
	}
	task, err := tx.Task(r.Tenant, r.TaskID)
	if errors.Is(err, ledger.ErrNotFound) {
		return nil, nil
	}
	return task, err
}

// ended reports whether the task in which a proposal was admitted has closed, even if its id is open again.
func ended(task *ledger.Task, r *ledger.Record, now time.Time) bool {
	return task == nil || !task.OpenAt(now) || (r.Generation != "" && r.Generation != task.Generation)
}

// touch saves a task and, if it is open, starts its idle time again.
func (g *Gate) touch(tx *ledger.Tx, task *ledger.Task) error {
	if task.OpenAt(tx.Now) {
		g.renew(tx, task)
	}
	return tx.SaveTask(task)
}

func (g *Gate) renew(tx *ledger.Tx, task *ledger.Task) {
	task.ExpiresAt = later(tx.Now, task.HeldUntil).Add(g.limits.TaskIdle)
}

// touchAfterCase is touch for a task one of whose cases has just closed, or whose analyst's approval has just ended.
func (g *Gate) touchAfterCase(tx *ledger.Tx, task *ledger.Task) error {
	live, err := tx.LiveCases(task.Tenant, task.ID, tx.Now)
	if err != nil {
		return err
	}
	task.HeldUntil = time.Time{}
	for _, end := range live {
		task.HeldUntil = later(task.HeldUntil, end)
	}
	return g.touch(tx, task)
}
