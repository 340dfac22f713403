package ledger

import (
	"context"
	"encoding/json/v2"
	"errors"
	"time"

	"gavel/judge/prefilter"
	"gavel/verdicts"
)

// ErrFull says that a tenant has as many proposals waiting as it may.
var ErrFull = errors.New("too many proposals are waiting")

// ErrDecided says that a proposal has its verdict already.
var ErrDecided = errors.New("the proposal has a verdict")

// Pending is an admitted proposal that has no verdict yet.
type Pending struct {
	// Draft is the verdict's record as far as the prefilter got.
	Draft Record
	// Floor is what the prefilter concluded. It is nil for a proposal that was admitted before migration 003.
	Floor    *prefilter.Floor
	Deadline time.Time
	// Size is that of its snapshot in bytes, or more if that has very many parts. It leaves out Text, its task's.
	Size int
	Text TextRef
	// FileBytes is the size of the images and documents in its context.
	FileBytes int
	// Attempts counts the claims that workers have made on it.
	Attempts int
	// snapshot is its JSON, if that is small enough to have come with the claim.
	snapshot string
}

// admission is how a draft is stored. Its ruling and evidence are in the floor, if there is one.
type admission struct {
	Record    *Record            `json:"record"`
	Evidence  *verdicts.Evidence `json:"evidence,omitzero"`
	Floor     *prefilter.Floor   `json:"floor,omitzero"`
	Text      TextRef            `json:"text,omitzero"`
	FileBytes int                `json:"file_bytes,omitzero"`
}

const pendingColumns = `admission, deadline, size, attempts`

func scanPending(row Scanner) (*Pending, error) { return new(Pending).scan(row) }

func scanClaimed(row Scanner) (*Pending, error) {
	var p Pending
	return p.scan(row, &p.snapshot)
}

func (p *Pending) scan(row Scanner, more ...any) (*Pending, error) {
	stored := admission{Record: &p.Draft, Evidence: &p.Draft.Evidence}
	err := row.Scan(append([]any{JSON(&stored), Time(&p.Deadline), &p.Size, &p.Attempts}, more...)...)
	p.Text, p.FileBytes = stored.Text, stored.FileBytes
	if p.Floor = stored.Floor; p.Floor != nil {
		p.Draft.Ruling = p.Floor.Ruling
		p.Draft.Evidence = p.Floor.Evidence
	}
	return p, err
}

// AddPending queues a proposal, unless its tenant has limit waiting. Tenants take turns: a proposal goes after its
// own tenant's last, and one from a tenant with none waiting goes to the front.
func (tx *Tx) AddPending(p *Pending, limit int) error {
	record := p.Draft
	record.Ruling = verdicts.Ruling{}
	draft, err := json.Marshal(admission{Record: &record, Floor: p.Floor, Text: p.Text, FileBytes: p.FileBytes})
	if err != nil {
		return err
	}
	return tx.require(ErrFull, `WITH turns AS MATERIALIZED (SELECT
			COALESCE((SELECT MIN(turn) FROM pending WHERE claimed_until = 0), 1) AS front,
			COALESCE((SELECT MIN(turn) FROM pending WHERE tenant = $2 AND claimed_until = 0), 0) AS earliest,
			COALESCE((SELECT MAX(turn) FROM pending WHERE tenant = $2 AND claimed_until = 0), -1) AS latest)
		INSERT INTO pending (id, tenant, admission, deadline, size, turn)
		SELECT $1, $2, $3, $4, $5, 1 + CASE WHEN front > latest THEN front ELSE latest END FROM turns WHERE latest - earliest + 1 < $6`,
		p.Draft.ID, p.Draft.Tenant, string(draft), Millis(p.Deadline), p.Size, limit)
}

// maxClaimedBytes is the size up to which a snapshot comes with its claim, before any memory is reserved for it.
const maxClaimedBytes = 32 << 10

// ClaimNext takes up to limit waiting proposals whose turn it is, for the given time.
func (l *Ledger) ClaimNext(ctx context.Context, limit int, lease time.Duration) (claimed []*Pending, err error) {
	claim := func(r Reader) (err error) {
		claimed, err = Collect(r, scanClaimed, `WITH next AS MATERIALIZED (SELECT id FROM pending WHERE claimed_until = 0 ORDER BY turn LIMIT $2`+skipLocked+`)
			UPDATE pending SET claimed_until = $1, attempts = attempts + 1 WHERE id IN (SELECT id FROM next)
			RETURNING `+pendingColumns+`, COALESCE((SELECT body FROM raw WHERE owner = pending.id AND kind = $3 AND pending.size <= $4), '')`,
			Millis(time.Now().Add(lease)), limit, rawSnapshot, maxClaimedBytes)
		return err
	}
	if l.Postgres() { // A lone statement is its own transaction, which saves a round trip.
		err = claim(l.Read(ctx))
	} else {
		err = l.Write(ctx, func(tx *Tx) error { return claim(tx.Reader) })
	}
	if err != nil {
		return nil, err
	}
	return claimed, nil
}

// ClaimedSnapshot is BareSnapshot for a proposal that ClaimNext gave.
func (r Reader) ClaimedSnapshot(p *Pending) (*Snapshot, error) {
	if p.snapshot == "" {
		return r.BareSnapshot(p.Draft.Tenant, p.Draft.ID)
	}
	var s Snapshot
	return &s, json.Unmarshal([]byte(p.snapshot), &s)
}

// RenewClaim extends a claim, unless it has been lost.
func (tx *Tx) RenewClaim(p *Pending, lease time.Duration) error {
	return tx.do(`UPDATE pending SET claimed_until = $3 WHERE id IN
		(SELECT id FROM pending WHERE id = $1 AND attempts = $2 AND claimed_until > 0`+skipLocked+`)`,
		p.Draft.ID, p.Attempts, Millis(tx.Now.Add(lease)))
}

// ReleaseClaim puts a proposal back as if the claim had never been made.
func (tx *Tx) ReleaseClaim(p *Pending) error {
	return tx.do(`UPDATE pending SET claimed_until = 0, attempts = attempts - 1 WHERE id = $1 AND attempts = $2`,
		p.Draft.ID, p.Attempts)
}

// ReleaseLapsedClaims puts back the proposals of workers that have stopped renewing their claims.
func (tx *Tx) ReleaseLapsedClaims() error {
	return tx.do(`UPDATE pending SET claimed_until = 0 WHERE id IN
		(SELECT id FROM pending WHERE claimed_until > 0 AND claimed_until <= $1`+skipLocked+`)`, Millis(tx.Now))
}

// TakePending removes a proposal from the queue, so that the transaction may add its verdict. If another has been
// first, the transaction fails with ErrDecided.
func (tx *Tx) TakePending(id string) error {
	return tx.require(ErrDecided, `DELETE FROM pending WHERE id = $1`, id)
}

// Pending returns a tenant's open proposal.
func (r Reader) Pending(tenant, id string) (*Pending, error) {
	return scanPending(r.Row(`SELECT `+pendingColumns+` FROM pending WHERE id = $1 AND tenant = $2`, storable(id), tenant))
}

// IsPending reports whether a tenant's proposal has been admitted and has no verdict.
func (r Reader) IsPending(tenant, id string) (bool, error) {
	count, err := Column[int](r.Row(`SELECT COUNT(*) FROM pending WHERE id = $1 AND tenant = $2`, storable(id), tenant))
	return count > 0, err
}

// Backlog counts the proposals that wait for a worker, and those whose worker's claim has lapsed.
func (r Reader) Backlog(now time.Time) (waiting, lapsed int, err error) {
	err = r.Row(`SELECT (SELECT COUNT(*) FROM pending WHERE claimed_until = 0),
		(SELECT COUNT(*) FROM pending WHERE claimed_until > 0 AND claimed_until <= $1)`, Millis(now)).Scan(&waiting, &lapsed)
	return waiting, lapsed, err
}

// OverduePending returns up to limit proposals whose deadline passed over a second ago. Within that second a worker
// that holds one gives its own verdict, which says what it was waiting for.
func (r Reader) OverduePending(now time.Time, limit int) ([]*Pending, error) {
	return Collect(r, scanPending, `SELECT `+pendingColumns+` FROM pending WHERE deadline <= $1 LIMIT $2`, Millis(now.Add(-time.Second)), limit)
}
