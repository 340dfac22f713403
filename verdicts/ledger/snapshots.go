package ledger

import (
	"encoding/json/v2"
	"slices"
	"time"

	"gavel/internal/membudget"
	"gavel/judge/prefilter"
	"gavel/proposals"
)

// Snapshot is a proposal with all that its judging depended on. It is raw text: the ledger holds it only until the
// verdict or the end of the review, or while it is captured.
type Snapshot struct {
	Proposal *proposals.Proposal `json:"proposal"`
	// Text is where the proposal's segments are stored, if it had a task.
	Text   TextRef  `json:"text,omitzero"`
	Scopes []string `json:"scopes,omitzero"`
	// Tools and Spent are the state of the task at admission.
	Tools []string           `json:"tools,omitzero"`
	Spent map[string]float64 `json:"spent,omitempty"`
	// Charges is what approving the call adds to the task's totals.
	Charges map[string]float64 `json:"charges,omitempty"`
	// Windows is what the call's groups had used at admission, and WindowCharges what approving it adds to them.
	Windows       prefilter.Totals         `json:"windows,omitempty"`
	WindowCharges []prefilter.WindowCharge `json:"window_charges,omitempty"`

	// Note is the judge's explanation, and CapturedUntil is set if the case is captured. Reader.Snapshot fills both.
	Note          string    `json:"-"`
	CapturedUntil time.Time `json:"-"`
}

// Encode returns the JSON that PutSnapshot stores. A task's text stays where it is.
func (s *Snapshot) Encode() ([]byte, error) {
	stored, proposal := *s, *s.Proposal
	if stored.Proposal = &proposal; s.Text.Generation != "" {
		proposal.Segments = nil
	}
	return json.Marshal(&stored)
}

// readCost is the memory for each stored byte that is read, decoded and written into a reply.
const readCost = 4

// Snapshot returns a tenant's snapshot, or ErrNotFound once it has been erased. The caller's request is charged for
// the memory, and so may have to wait.
func (r Reader) Snapshot(tenant, id string) (*Snapshot, error) {
	s, err := r.chargedSnapshot(tenant, id, `size + (SELECT CAST(COALESCE(SUM(size), 0) AS BIGINT) FROM raw WHERE owner = s.task_text AND part < s.task_parts)`)
	if err != nil || s.Text.Generation == "" {
		return s, err
	}
	parts, err := r.TaskParts(s.Text, 0)
	if err != nil {
		return nil, err
	}
	s.Proposal.Segments = slices.Concat(parts...)
	return s, nil
}

// Charges returns what approving a held proposal adds to its task's totals and to its windows. It reads no task's text.
func (r Reader) Charges(tenant, id string) (map[string]float64, []prefilter.WindowCharge, error) {
	s, err := r.chargedSnapshot(tenant, id, `size`)
	if err != nil {
		return nil, nil, err
	}
	return s.Charges, s.WindowCharges, nil
}

// chargedSnapshot is BareSnapshot, once the request has been charged for the bytes that an SQL expression counts.
func (r Reader) chargedSnapshot(tenant, id, bytes string) (*Snapshot, error) {
	size, err := Column[int](r.Row(`SELECT `+bytes+` FROM raw s WHERE owner = $1 AND kind = $2 AND tenant = $3`, storable(id), rawSnapshot, tenant))
	if err == nil && r.ctx != nil {
		err = membudget.Charge(r.ctx, tenant, readCost*size)
	}
	if err != nil {
		return nil, err
	}
	return r.BareSnapshot(tenant, id)
}

// BareSnapshot is Snapshot without a task's text, and with no charge. A proposal outside a task keeps its context.
func (r Reader) BareSnapshot(tenant, id string) (*Snapshot, error) {
	var c Snapshot
	err := r.Row(`SELECT body, keep_until, COALESCE((SELECT body FROM raw WHERE owner = $1 AND kind = $4), '""')
		FROM raw WHERE owner = $1 AND kind = $2 AND tenant = $3`,
		storable(id), rawSnapshot, tenant, rawNote).Scan(JSON(&c), Time(&c.CapturedUntil), JSON(&c.Note))
	if err != nil {
		return nil, err
	}
	return &c, nil
}

// PutSnapshot stores an encoded Snapshot, and keeps the text that it refers to for as long. That text's task must be
// open and locked. With a capturedUntil the snapshot outlasts EraseRaw until then.
func (tx *Tx) PutSnapshot(tenant, id string, encoded []byte, text TextRef, capturedUntil time.Time) error {
	return tx.do(insertRaw+`VALUES ($1, $2, 0, $3, $4, `+padding+`, $5, $6, $7, $8)`,
		id, rawSnapshot, tenant, Millis(capturedUntil), string(encoded), len(encoded), text.Generation, text.Parts)
}

// PutNote stores the judge's explanation beside a snapshot that is still held, to be erased with it.
func (tx *Tx) PutNote(tenant, id, note string) error {
	encoded, err := json.Marshal(storable(note))
	if err != nil {
		return err
	}
	tx.lock(lockShared, "capture", tenant)
	return tx.do(insertRaw+`SELECT owner, $3, 0, tenant, keep_until, pad, $4, $5, '', 0 FROM raw WHERE owner = $1 AND kind = $2`,
		id, rawSnapshot, rawNote, string(encoded), len(encoded))
}
