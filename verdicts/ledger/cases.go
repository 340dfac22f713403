package ledger

import (
	"cmp"
	"math"
	"strings"
	"time"

	"gavel/verdicts"
)

// maxGroups bounds the groups that come with a page of cases.
const maxGroups = 5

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

// openCases selects, from escalations, the open cases of a key's tenant that match a query.
func openCases(key Key, q verdicts.QueueQuery) *filter {
	var f filter
	now := f.arg(Millis(time.Now()))
	f.and("outcome = '' AND expires_at > " + now)
	f.equal("tenant", key.Tenant)
	f.equal("effect", q.Effect)
	f.equal("policy", q.Policy)
	f.equal("group_key", q.Group)
	switch q.Claim {
	case verdicts.ClaimedByMe:
		f.and("claimed_until > " + now + " AND claimed_by = " + f.arg(key.ID))
	case verdicts.Unclaimed:
		f.and("claimed_until <= " + now)
	}
	f.matchCase(q.Text)
	return &f
}

// OpenCases returns a page of the open cases of a key's tenant, with their summaries, and the largest groups on all pages.
func (r Reader) OpenCases(key Key, q verdicts.QueueQuery) (queue verdicts.Queue, err error) {
	f := openCases(key, q)
	// One pass counts the matches and finds the times between which they lie, so a search is not run twice in full.
	first, last := int64(math.MaxInt64), int64(0)
	groups, err := Collect(r, func(row Scanner) (verdicts.Group, error) {
		g, from, to := verdicts.Group{Case: &verdicts.Case{}}, int64(0), int64(0)
		err := row.Scan(&g.Key, &g.Count, &g.Case.Verdict.ID, &from, &to)
		queue.Total, first, last = queue.Total+g.Count, min(first, from), max(last, to)
		return g, err
	}, `SELECT group_key, COUNT(*), MIN(id), MIN(expires_at), MAX(expires_at) FROM escalations`+f.where()+
		` GROUP BY group_key ORDER BY COUNT(*) DESC, group_key`, f.args...)
	if err != nil || queue.Total <= q.Offset {
		return queue, err
	}
	for _, g := range groups {
		if g.Key != "" && (g.Count > 1 || q.Group != "") && len(queue.Groups) < maxGroups {
			if g.Case, err = r.CaseSummary(key.Tenant, g.Case.Verdict.ID); err != nil {
				return queue, err
			}
			queue.Groups = append(queue.Groups, g)
		}
	}
	f.and("expires_at BETWEEN " + f.arg(first) + " AND " + f.arg(last))
	page := " FROM escalations" + f.where() + " ORDER BY expires_at, id LIMIT " + f.arg(cmp.Or(q.Limit, verdicts.DefaultPage)) + " OFFSET " + f.arg(q.Offset)
	query := `SELECT COALESCE((SELECT body FROM raw WHERE owner = v.id AND kind = '` + rawSummary + `'), 'null'),` +
		strings.TrimPrefix(selectCases, "SELECT") + `WHERE v.id IN (SELECT id` + page + `) ORDER BY e.expires_at, e.id`
	queue.Cases, err = Collect(r, func(row Scanner) (*verdicts.Case, error) {
		var summary *verdicts.Summary
		c, err := scanCase(scanFunc(func(rest ...any) error { return row.Scan(append([]any{JSON(&summary)}, rest...)...) }))
		if err == nil {
			c.Summary = summary
		}
		return c, err
	}, query, f.args...)
	return queue, err
}

// SetClaim gives an escalation to a key until a time. The zero time releases it.
func (tx *Tx) SetClaim(id, keyID string, until time.Time) error {
	return tx.do(`UPDATE escalations SET claimed_by = $2, claimed_until = $3 WHERE id = $1`, id, keyID, Millis(until))
}
