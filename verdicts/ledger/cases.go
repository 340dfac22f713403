package ledger

import (
	"cmp"
	"strings"
	"time"

	"gavel/verdicts"
)

var selectCases = `SELECT COALESCE(e.claimed_by, ''), COALESCE(claimant.name, ''), COALESCE(e.claimed_until, 0),
	COALESCE(reviewer.name, ''), ` + strings.TrimPrefix(SelectRecords, "SELECT") + `
	LEFT JOIN keys claimant ON claimant.id = e.claimed_by LEFT JOIN keys reviewer ON reviewer.id = e.reviewer `

func scanCase(row Scanner) (*verdicts.Case, error) {
	var c verdicts.Case
	r, err := ScanRecord(scanFunc(func(record ...any) error {
		return row.Scan(append([]any{&c.ClaimedBy.KeyID, &c.ClaimedBy.Name, Time(&c.ClaimedUntil), &c.Reviewer.Name}, record...)...)
	}))
	if err != nil {
		return nil, err
	}
	c.Verdict, c.Evidence, c.TaskID, c.OpenedAt = r.Verdict, r.Evidence, r.TaskID, r.DecidedAt
	c.Reviewer.KeyID, c.ReviewNote, c.ResolvedAt, c.RedeemedAt = r.Reviewer, r.ReviewNote, r.ResolvedAt, r.RedeemedAt
	if !c.Open() || time.Now().After(c.ClaimedUntil) {
		c.ClaimedBy, c.ClaimedUntil = verdicts.Person{}, time.Time{}
	}
	return &c, nil
}

// CaseSummary returns a tenant's verdict as analysts see it, without its raw text.
func (r Reader) CaseSummary(tenant, id string) (*verdicts.Case, error) {
	r.lockVerdict(id)
	return scanCase(r.Row(selectCases+`WHERE v.id = $1 AND v.tenant = $2`, storable(id), tenant))
}

// OpenCases returns a page of the open cases of a key's tenant.
func (r Reader) OpenCases(key Key, q verdicts.QueueQuery) (queue verdicts.Queue, err error) {
	var f filter
	now := f.arg(Millis(time.Now()))
	f.and("outcome = '' AND expires_at > " + now)
	f.equal("tenant", key.Tenant)
	f.equal("effect", q.Effect)
	f.equal("policy", q.Policy)
	switch q.Claim {
	case verdicts.ClaimedByMe:
		f.and("claimed_until > " + now + " AND claimed_by = " + f.arg(key.ID))
	case verdicts.Unclaimed:
		f.and("claimed_until <= " + now)
	}
	f.contain(q.Text, "id", "tool", "policy", "task_id", "digest", "reasons")
	matching := " FROM escalations" + f.where()
	if err := r.Row(`SELECT COUNT(*)`+matching, f.args...).Scan(&queue.Total); err != nil || queue.Total <= q.Offset {
		return queue, err
	}
	page := matching + " ORDER BY expires_at, id LIMIT " + f.arg(cmp.Or(q.Limit, verdicts.DefaultPage)) + " OFFSET " + f.arg(q.Offset)
	queue.Cases, err = Collect(r, scanCase, selectCases+`WHERE v.id IN (SELECT id`+page+`) ORDER BY e.expires_at, e.id`, f.args...)
	return queue, err
}

// SetClaim gives an escalation to a key until a time. The zero time releases it.
func (tx *Tx) SetClaim(id, keyID string, until time.Time) error {
	return tx.do(`UPDATE escalations SET claimed_by = $2, claimed_until = $3 WHERE id = $1`, id, keyID, Millis(until))
}
