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

// OpenCases returns a page of the open cases of a key's tenant, with their summaries.
func (r Reader) OpenCases(key Key, q verdicts.QueueQuery) (queue verdicts.Queue, err error) {
	f := openCases(key, q)
	matching := " FROM escalations" + f.where()
	if err := r.Row(`SELECT COUNT(*)`+matching, f.args...).Scan(&queue.Total); err != nil || queue.Total <= q.Offset {
		return queue, err
	}
	page := matching + " ORDER BY expires_at, id LIMIT " + f.arg(cmp.Or(q.Limit, verdicts.DefaultPage)) + " OFFSET " + f.arg(q.Offset)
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

// CaseGroups returns up to limit of the largest groups among the open cases that match a query. A lone case makes
// no group, unless its group is asked for.
func (r Reader) CaseGroups(key Key, q verdicts.QueueQuery, limit int) ([]verdicts.Group, error) {
	f, least := openCases(key, q), 2
	if q.Group != "" {
		least = 1
	}
	query := `SELECT group_key, COUNT(*), MIN(id) FROM escalations` + f.where() + ` AND group_key <> ''
		GROUP BY group_key HAVING COUNT(*) >= ` + f.arg(least) + ` ORDER BY COUNT(*) DESC, group_key LIMIT ` + f.arg(limit)
	groups, err := Collect(r, func(row Scanner) (verdicts.Group, error) {
		g := verdicts.Group{Case: &verdicts.Case{}}
		err := row.Scan(&g.Key, &g.Count, &g.Case.Verdict.ID)
		return g, err
	}, query, f.args...)
	for i := 0; i < len(groups) && err == nil; i++ {
		groups[i].Case, err = r.CaseSummary(key.Tenant, groups[i].Case.Verdict.ID)
	}
	return groups, err
}

// SetClaim gives an escalation to a key until a time. The zero time releases it.
func (tx *Tx) SetClaim(id, keyID string, until time.Time) error {
	return tx.do(`UPDATE escalations SET claimed_by = $2, claimed_until = $3 WHERE id = $1`, id, keyID, Millis(until))
}
