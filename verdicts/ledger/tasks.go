package ledger

import (
	"encoding/json/v2"
	"slices"
	"time"

	"gavel/proposals"
)

// Task is the state of one agent's work on one request. Its text is stored apart, as raw text.
type Task struct {
	Tenant string `json:"-"`
	ID     string `json:"-"`
	// ExpiresAt is when the task closes if it stays idle. It is zero once the task has closed.
	ExpiresAt time.Time `json:"-"`

	Policy string `json:"policy"`
	// Tools is the tool filter. Nil filters nothing.
	Tools []string `json:"tools,omitzero"`
	// Generation is new each time that the id is opened after a close. The task's raw text is stored under it.
	Generation string `json:"life"`
	// Opening is the hash of the context with which the task was opened.
	Opening string `json:"opening"`
	// Incomplete says that part of the task's history is missing.
	Incomplete bool `json:"incomplete,omitzero"`
	// Parts counts the pieces of context that have been appended, and Bytes their size.
	Parts int `json:"parts"`
	Bytes int `json:"bytes"`
	// Blocks counts the task's blocked calls, and Spent totals its approved ones.
	Blocks int                `json:"blocks,omitzero"`
	Spent  map[string]float64 `json:"spent,omitempty"`
	// Trace names the span that last added to the context.
	Trace string `json:"trace,omitempty"`
}

// OpenAt reports whether the task is open at a time.
func (t *Task) OpenAt(now time.Time) bool { return t.ExpiresAt.After(now) }

const selectTasks = `SELECT tenant, id, state, expires_at FROM tasks `

func scanTask(row Scanner) (*Task, error) {
	var t Task
	err := row.Scan(&t.Tenant, &t.ID, JSON(&t), Time(&t.ExpiresAt))
	return &t, err
}

// Task returns a tenant's task, open or closed.
func (r Reader) Task(tenant, id string) (*Task, error) {
	r.lockTask(tenant, id)
	return scanTask(r.Row(selectTasks+`WHERE tenant = $1 AND id = $2`, tenant, storable(id)))
}

// IdleTasks returns up to limit tasks that are due to be closed.
func (r Reader) IdleTasks(now time.Time, limit int) ([]*Task, error) {
	return Collect(r, scanTask, selectTasks+`WHERE expires_at > 0 AND expires_at <= $1 LIMIT $2`, Millis(now), limit)
}

// TaskActor returns a task's actor, or ErrNotFound once the task has closed.
func (r Reader) TaskActor(t *Task) (actor proposals.Actor, err error) {
	err = r.raw(t.Generation, rawActor, &actor)
	return actor, err
}

// TaskSegments returns the segments of a task's Parts after the first skip, or ErrNotFound once it has closed.
func (r Reader) TaskSegments(t *Task, skip int) ([]proposals.Segment, error) {
	parts, err := Collect(r, func(row Scanner) (part []proposals.Segment, err error) {
		err = row.Scan(JSON(&part))
		return part, err
	}, `SELECT body FROM raw WHERE owner = $1 AND kind = $2 AND part >= $3 AND part < $4 ORDER BY part`,
		t.Generation, rawSegments, skip, t.Parts)
	if err == nil && len(parts) != t.Parts-skip {
		err = ErrNotFound
	}
	return slices.Concat(parts...), err
}

// SaveTask stores a task's state.
func (tx *Tx) SaveTask(t *Task) error {
	state, err := json.Marshal(t)
	if err != nil {
		return err
	}
	return tx.do(`INSERT INTO tasks (tenant, id, state, touched_at, expires_at) VALUES ($1, $2, $3, $4, $5)
		ON CONFLICT (tenant, id) DO UPDATE SET state = $3, touched_at = $4, expires_at = $5`,
		t.Tenant, t.ID, string(state), Millis(tx.Now), Millis(t.ExpiresAt))
}

// PutTaskActor stores the actor of a task that is being opened.
func (tx *Tx) PutTaskActor(t *Task, actor proposals.Actor) error {
	return tx.putRaw(t.Generation, rawActor, 0, t.Tenant, time.Time{}, actor)
}

// AppendTask stores the JSON of a list of segments as a task's next part, and counts it in t for SaveTask.
func (tx *Tx) AppendTask(t *Task, encoded []byte) error {
	t.Parts++
	t.Bytes += len(encoded)
	return tx.putEncoded(t.Generation, rawSegments, t.Parts-1, t.Tenant, time.Time{}, encoded)
}

// CloseTask erases a task's text. What remains says that its history is lost, should its id be opened again.
func (tx *Tx) CloseTask(t *Task) error {
	t.ExpiresAt, t.Incomplete, t.Opening, t.Parts, t.Bytes = time.Time{}, true, "", 0, 0
	if err := tx.EraseRaw(t.Generation); err != nil {
		return err
	}
	return tx.SaveTask(t)
}
