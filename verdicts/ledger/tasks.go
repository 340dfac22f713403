package ledger

import (
	"encoding/json/v2"
	"time"

	"gavel/proposals"
)

// Task is the state of one agent's work on one request. Its text is stored apart, as raw text.
type Task struct {
	Tenant string `json:"-"`
	ID     string `json:"-"`
	// ExpiresAt is when the task closes if it stays idle. It is zero once the task has closed.
	ExpiresAt time.Time `json:"-"`
	// HeldUntil is when the last of its open cases and unused analysts' approvals ends. Idle time counts from then.
	HeldUntil time.Time `json:"-"`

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
	// Segments counts the segments in them.
	Segments int `json:"segments,omitzero"`
	// Blocks counts the task's blocked calls, and Spent totals its redeemed ones.
	Blocks int                `json:"blocks,omitzero"`
	Spent  map[string]float64 `json:"spent,omitempty"`
	// HasReserved spares the many tasks that never had a reservation the search for one.
	HasReserved bool `json:"has_reserved,omitzero"`
	// Trace names the span that last added to the context.
	Trace string `json:"trace,omitempty"`
}

// OpenAt reports whether the task is open at a time.
func (t *Task) OpenAt(now time.Time) bool { return t.ExpiresAt.After(now) }

// Spend adds a redeemed call's charges to Spent.
func (t *Task) Spend(charges map[string]float64) {
	for name, amount := range charges {
		if t.Spent == nil {
			t.Spent = map[string]float64{}
		}
		t.Spent[name] += amount
	}
}

const selectTasks = `SELECT tenant, id, state, expires_at, held_until FROM tasks `

func scanTask(row Scanner) (*Task, error) {
	var t Task
	err := row.Scan(&t.Tenant, &t.ID, JSON(&t), Time(&t.ExpiresAt), Time(&t.HeldUntil))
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

// TextRef names a task's text as it was at one time. The zero value names none.
type TextRef struct {
	Generation string `json:"generation"`
	Parts      int    `json:"parts"`
	Segments   int    `json:"segments"`
	Bytes      int    `json:"bytes"`
}

// Text refers to all that the task holds now.
func (t *Task) Text() TextRef { return TextRef{t.Generation, t.Parts, t.Segments, t.Bytes} }

// TaskActor returns the actor who goes with a task's text, or ErrNotFound once that has been erased.
func (r Reader) TaskActor(text TextRef) (actor proposals.Actor, err error) {
	err = r.raw(text.Generation, rawActor, &actor)
	return actor, err
}

// TaskParts returns the parts of a task's text after the first skip, or ErrNotFound once they have been erased.
func (r Reader) TaskParts(text TextRef, skip int) ([][]proposals.Segment, error) {
	parts, err := Collect(r, func(row Scanner) (part []proposals.Segment, err error) {
		err = row.Scan(JSON(&part))
		return part, err
	}, `SELECT body FROM raw WHERE owner = $1 AND kind = $2 AND part >= $3 AND part < $4 ORDER BY part`,
		text.Generation, rawSegments, skip, text.Parts)
	if err == nil && len(parts) != text.Parts-skip {
		err = ErrNotFound
	}
	return parts, err
}

// SaveTask stores a task's state.
func (tx *Tx) SaveTask(t *Task) error {
	state, err := json.Marshal(t)
	if err != nil {
		return err
	}
	return tx.do(`INSERT INTO tasks (tenant, id, state, touched_at, expires_at, held_until) VALUES ($1, $2, $3, $4, $5, $6)
		ON CONFLICT (tenant, id) DO UPDATE SET state = $3, touched_at = $4, expires_at = $5, held_until = $6`,
		t.Tenant, t.ID, string(state), Millis(tx.Now), Millis(t.ExpiresAt), Millis(t.HeldUntil))
}

// PutTaskActor stores the actor of a task that is being opened.
func (tx *Tx) PutTaskActor(t *Task, actor proposals.Actor) error {
	return tx.putRaw(t.Generation, rawActor, 0, t.Tenant, time.Time{}, actor)
}

// AppendTask stores the JSON of a list of segments as a task's next part, and counts it in t for SaveTask.
func (tx *Tx) AppendTask(t *Task, encoded []byte, segments int) error {
	t.Parts++
	t.Segments += segments
	t.Bytes += len(encoded)
	return tx.putEncoded(t.Generation, rawSegments, t.Parts-1, t.Tenant, time.Time{}, encoded)
}

// CloseTask erases a task's text. What remains says that its history is lost, should its id be opened again.
func (tx *Tx) CloseTask(t *Task) error {
	t.ExpiresAt, t.Incomplete, t.Opening, t.Parts, t.Segments, t.Bytes = time.Time{}, true, "", 0, 0, 0
	t.HeldUntil = time.Time{}
	if err := tx.do(`DELETE FROM joinable WHERE generation = $1`, t.Generation); err != nil {
		return err
	}
	if err := tx.releaseText(t.Generation); err != nil {
		return err
	}
	return tx.SaveTask(t)
}

// releaseText erases the parts of a task's text that no snapshot refers to. It marks what is left as lapsed, so that
// a sweep erases that after the last of those snapshots.
func (tx *Tx) releaseText(generation string) error {
	err := tx.do(`DELETE FROM raw WHERE owner = $1
		AND part >= (SELECT COALESCE(MAX(task_parts), 0) FROM raw s WHERE s.task_text = $1 AND s.task_text <> '')
		AND (kind <> $2 OR NOT EXISTS (SELECT 1 FROM raw s WHERE s.task_text = $1 AND s.task_text <> ''))`, generation, rawActor)
	if err != nil {
		return err
	}
	return tx.do(`UPDATE raw SET keep_until = $3 WHERE owner = $1 AND kind = $2`, generation, rawActor, Millis(tx.Now))
}

// LiveCases returns when each of a task's open cases and unused analysts' approvals ends, by proposal id.
func (r Reader) LiveCases(tenant, taskID string, now time.Time) (map[string]time.Time, error) {
	ends := map[string]time.Time{}
	_, err := Collect(r, func(row Scanner) (id string, err error) {
		var end time.Time
		err = row.Scan(&id, Time(&end))
		ends[id] = end
		return id, err
	}, `SELECT e.id, COALESCE(v.expires_at, e.expires_at) FROM escalations e LEFT JOIN verdicts v ON v.id = e.id
		WHERE e.tenant = $1 AND e.task_id = $2 AND e.task_id <> ''
		AND (e.outcome = '' OR e.outcome IN ('approve', 'modify') AND v.redeemed_at = 0 AND v.expires_at > $3)`, tenant, taskID, Millis(now))
	return ends, err
}
