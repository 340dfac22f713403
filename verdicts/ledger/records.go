package ledger

import (
	"encoding/json/v2"
	"errors"
	"strings"
	"time"

	"gavel/verdicts"
)

// Record is a verdict with all that the ledger knows about it.
type Record struct {
	verdicts.Verdict
	// Seq is the number of the verdict's audit event. It is set in a Record that has been read.
	Seq                   int64
	Tenant, KeyID         string
	AdmittedAt, DecidedAt time.Time
	// Generation is its task's, and Trace names the span that admitted it. Both are kept only while the proposal is open.
	Generation, Trace string `json:",omitempty"`

	// Reviewer is the id of the key that closed the review, and ReviewNote what its holder wrote.
	Reviewer, ReviewNote string
	// RedactedReason is what lasts of the resolution's Reason, which is raw text.
	RedactedReason string `json:"-"`
	ResolvedAt     time.Time

	RedeemedAt time.Time
	// Attempt is the hash of the token with which the approval was redeemed.
	Attempt string
}

// SelectRecords begins a query for ScanRecord, in which v is the verdict and e its escalation, if any.
const SelectRecords = `SELECT v.seq, v.id, v.tenant, v.key_id, v.task_id, v.policy, v.version, v.digest, v.ruling,
	v.evidence, v.admitted_at, v.decided_at, v.expires_at, v.redeemed_at, v.attempt, COALESCE(e.outcome, ''),
	COALESCE(e.resolved_digest, ''), COALESCE(e.resolved_at, 0), COALESCE(e.reviewer, ''), COALESCE(e.note, ''),
	COALESCE(e.reason, ''), v.idempotency_key, v.metadata
	FROM verdicts v LEFT JOIN escalations e ON e.id = v.id `

const verdictColumns = `id, tenant, key_id, task_id, policy, version, tool, digest, decision, stage,
	tainted, ruling, evidence, admitted_at, decided_at, expires_at, redeemed_at, idempotency_key, metadata`

// ScanRecord reads a row of SelectRecords. It leaves out raw text: a modified call, and the analyst's reason as written.
func ScanRecord(row Scanner) (*Record, error) {
	var r Record
	var resolution verdicts.Resolution
	var metadata string
	err := row.Scan(&r.Seq, &r.ID, &r.Tenant, &r.KeyID, &r.TaskID, &r.Policy.Name, &r.Policy.Version, &r.Digest,
		JSON(&r.Ruling), JSON(&r.Evidence), Time(&r.AdmittedAt), Time(&r.DecidedAt), Time(&r.ExpiresAt),
		Time(&r.RedeemedAt), &r.Attempt, &resolution.Decision, &resolution.Digest, Time(&r.ResolvedAt), &r.Reviewer,
		&r.ReviewNote, &resolution.Reason, &r.IdempotencyKey, &metadata)
	if err != nil {
		return nil, err
	}
	if metadata != "" {
		r.Metadata = []byte(metadata)
	}
	if resolution.Decision != "" {
		r.Resolution = &resolution
	}
	return &r, nil
}

// Record returns a tenant's verdict, with its modified call and the analyst's reason as written while those are held.
func (r Reader) Record(tenant, id string) (*Record, error) {
	r.lockVerdict(id)
	record, err := ScanRecord(r.Row(SelectRecords+`WHERE v.id = $1 AND v.tenant = $2`, storable(id), tenant))
	if err == nil {
		err = r.addRawResolution(record)
	}
	if err != nil {
		return nil, err
	}
	return record, nil
}

func (r Reader) addRawResolution(record *Record) error {
	resolution := record.Resolution
	if resolution == nil {
		return nil
	}
	if resolution.Decision == verdicts.Modify {
		if err := r.raw(record.ID, rawCall, &resolution.Call); err != nil && !errors.Is(err, ErrNotFound) {
			return err
		}
	}
	if resolution.Reason != "" {
		if err := r.raw(record.ID, rawReason, &resolution.Reason); err != nil && !errors.Is(err, ErrNotFound) {
			return err
		}
	}
	return nil
}

// verdictDetail is the detail of a verdict's audit event.
type verdictDetail struct {
	Decision verdicts.Decision `json:"verdict"`
	Stage    verdicts.Stage    `json:"stage"`
	Tool     string            `json:"tool"`
	Digest   string            `json:"digest"`
	Policy   string            `json:"policy"`
	Version  string            `json:"version"`
	Reasons  []string          `json:"reasons"`
	// ExpiresAt is an approval's, in Unix milliseconds.
	ExpiresAt int64 `json:"expires_ms,omitzero"`
}

// AddVerdict stores a new verdict, and opens its review if it is an escalation.
func (tx *Tx) AddVerdict(r *Record) error {
	ruling, err := json.Marshal(&r.Ruling)
	if err != nil {
		return err
	}
	evidence, err := json.Marshal(&r.Evidence)
	if err != nil {
		return err
	}
	tool := storable(r.Evidence.Tool)
	detail := verdictDetail{r.Decision, r.Stage, tool, r.Digest, r.Policy.Name, r.Policy.Version, nil, 0}
	if r.Decision == verdicts.Approved {
		detail.ExpiresAt = Millis(r.ExpiresAt)
	}
	for _, reason := range r.Reasons {
		detail.Reasons = append(detail.Reasons, reason.Code)
	}
	if r.Decision == verdicts.Escalate {
		err := tx.do(`INSERT INTO escalations (id, tenant, task_id, policy, version, tool, effect, reasons, digest, opened_at, expires_at)
			VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11)`, r.ID, r.Tenant, r.TaskID, r.Policy.Name, r.Policy.Version,
			tool, r.Evidence.Effect, strings.Join(detail.Reasons, " "), r.Digest, Millis(r.DecidedAt), Millis(r.ExpiresAt))
		if err != nil {
			return err
		}
	}
	err = tx.enter(entry{
		event: Event{Tenant: r.Tenant, Kind: EventVerdict, Actor: r.KeyID, Subject: r.ID},
		verdict: []any{r.ID, r.Tenant, r.KeyID, r.TaskID, r.Policy.Name, r.Policy.Version, tool, r.Digest, string(r.Decision),
			string(r.Stage), r.Tainted, string(ruling), string(evidence), Millis(r.AdmittedAt), Millis(r.DecidedAt), Millis(r.ExpiresAt), Millis(r.RedeemedAt),
			storable(r.IdempotencyKey), string(r.Metadata)},
	}, &detail)
	if err != nil || !r.Redeemed {
		return err
	}
	return tx.auditRedemption(r, r.KeyID, r.Digest)
}

// Resolve closes the record's review with its Resolution, Reviewer, ReviewNote and ExpiresAt, and erases its context.
// A modified call is held until it is redeemed or its approval expires, and the reason as written until reasonUntil.
func (tx *Tx) Resolve(r *Record, reasonUntil time.Time) error {
	r.ResolvedAt = tx.Now
	resolution := r.Resolution
	err := tx.do(`UPDATE escalations SET outcome = $2, resolved_digest = $3, resolved_at = $4, reviewer = $5, note = $6, reason = $7
		WHERE id = $1`, r.ID, string(resolution.Decision), resolution.Digest, Millis(tx.Now), r.Reviewer, storable(r.ReviewNote), storable(r.RedactedReason))
	if err != nil {
		return err
	}
	if err := tx.do(`UPDATE verdicts SET expires_at = $2 WHERE id = $1`, r.ID, Millis(r.ExpiresAt)); err != nil {
		return err
	}
	if err := tx.EraseRaw(r.ID); err != nil {
		return err
	}
	if resolution.Call != nil {
		if err := tx.putRaw(r.ID, rawCall, 0, r.Tenant, r.ExpiresAt, resolution.Call); err != nil {
			return err
		}
	}
	if resolution.Reason != r.RedactedReason {
		if err := tx.putRaw(r.ID, rawReason, 0, r.Tenant, reasonUntil, storable(resolution.Reason)); err != nil {
			return err
		}
	}
	return tx.Audit(r.Tenant, EventReview, r.Reviewer, r.ID, map[string]any{
		"decision": resolution.Decision, "digest": resolution.Digest, "tool": r.Evidence.Tool,
		"policy": r.Policy.Name, "version": r.Policy.Version, "waited_ms": tx.Now.Sub(r.DecidedAt).Milliseconds(),
		"expires_ms": Millis(r.ExpiresAt),
	})
}

// OverdueReviews returns up to limit open escalations whose time has run out.
func (r Reader) OverdueReviews(now time.Time, limit int) ([]*Record, error) {
	return Collect(r, ScanRecord, SelectRecords+`WHERE v.id IN
		(SELECT id FROM escalations WHERE outcome = '' AND expires_at <= $1 LIMIT $2)`, Millis(now), limit)
}

// Redeem marks an approval as used by the key, under the hash of an attempt token.
func (tx *Tx) Redeem(r *Record, keyID, digest, attempt string) error {
	if err := tx.setLapse(r.ID, time.Time{}); err != nil {
		return err
	}
	// A server whose clock is ahead may have found the approval expired, and let another call take its place. Or it
	// may have withdrawn the approval at a time that has yet to come here.
	err := tx.require(ErrGivenBack, `UPDATE verdicts SET redeemed_at = $2, attempt = $3 WHERE id = $1
		AND NOT EXISTS (SELECT 1 FROM window_charges WHERE id = $1 AND lapses_at < 0)
		AND NOT EXISTS (SELECT 1 FROM reservations WHERE id = $1 AND expires_at < 0)
		AND NOT EXISTS (SELECT 1 FROM audit WHERE subject = $1 AND kind <> 'verdict' AND kind = '`+EventWithdrawal+`')`, r.ID, Millis(tx.Now), attempt)
	if err != nil {
		return err
	}
	if err := tx.do(`DELETE FROM raw WHERE owner = $1 AND kind = $2`, r.ID, rawCall); err != nil {
		return err
	}
	return tx.auditRedemption(r, keyID, digest)
}

// EventWithdrawal is the kind of audit event for an approval that a pipeline gave back unused.
const EventWithdrawal = "withdrawal"

// EndApproval makes an unused approval expire now, at the key's request.
func (tx *Tx) EndApproval(r *Record, keyID string) error {
	r.ExpiresAt = tx.Now.Truncate(time.Millisecond)
	for _, statement := range []string{
		`UPDATE verdicts SET expires_at = $2 WHERE id = $1`,
		`UPDATE reservations SET expires_at = $2 WHERE id = $1`,
		`UPDATE raw SET keep_until = $2 WHERE owner = $1 AND kind = '` + rawCall + `'`,
	} {
		if err := tx.do(statement, r.ID, Millis(r.ExpiresAt)); err != nil {
			return err
		}
	}
	if err := tx.setLapse(r.ID, r.ExpiresAt); err != nil {
		return err
	}
	return tx.Audit(r.Tenant, EventWithdrawal, keyID, r.ID, map[string]string{"digest": r.Digest, "tool": r.Evidence.Tool})
}

func (tx *Tx) auditRedemption(r *Record, keyID, digest string) error {
	return tx.Audit(r.Tenant, EventRedemption, keyID, r.ID, map[string]string{"digest": digest, "tool": r.Evidence.Tool})
}

// AddShadow records what a shadow version ruled on a proposal.
func (tx *Tx) AddShadow(tenant, id string, policy verdicts.PolicyRef, ruling verdicts.Ruling) error {
	data, err := json.Marshal(ruling)
	if err != nil {
		return err
	}
	return tx.do(`INSERT INTO shadows (id, tenant, policy, version, decision, ruling, at) VALUES ($1, $2, $3, $4, $5, $6, $7)`,
		id, tenant, policy.Name, policy.Version, string(ruling.Decision), string(data), Millis(tx.Now))
}
