package ledger

import (
	"context"
	"slices"
	"time"

	"gavel/verdicts"
)

const tallyCursor = "tallies"

// Facet is something by which verdicts are ranked. Each is also the name of a filter of the audit log.
type Facet string

// The facets.
const (
	ByReason Facet = "reason"
	ByRule   Facet = "rule"
	ByTool   Facet = "tool"
)

// Tally counts the verdicts of one decision that had a reason, a rule or a tool.
type Tally struct {
	Decision verdicts.Decision
	Facet    Facet
	Name     string
	Count    int64
}

// TopTallies returns the largest tallies of each decision and facet, for a period that ends now. An empty policy
// stands for all.
func (r Reader) TopTallies(tenant string, p Period, now time.Time, policy verdicts.PolicyRef, each int) ([]Tally, error) {
	var f filter
	f.equal("tenant", tenant)
	f.equal("period", p.Name)
	f.and("start >= " + f.arg(Millis(p.Start(now))))
	f.equal("policy", policy.Name)
	f.equal("version", policy.Version)
	query := `SELECT decision, facet, name, n FROM (SELECT decision, facet, name, CAST(SUM(total) AS BIGINT) AS n,
		ROW_NUMBER() OVER (PARTITION BY decision, facet ORDER BY SUM(total) DESC, name) AS place
		FROM tallies` + f.where() + ` GROUP BY decision, facet, name) ranked WHERE place <= ` + f.arg(each) + ` ORDER BY place`
	return Collect(r, func(row Scanner) (t Tally, err error) {
		err = row.Scan(&t.Decision, &t.Facet, &t.Name, &t.Count)
		return t, err
	}, query, f.args...)
}

// tallySlot identifies a row of tallies.
type tallySlot struct {
	slot
	decision verdicts.Decision
	facet    Facet
	name     string
}

func (l *Ledger) foldTallies(ctx context.Context) error {
	return l.follow(ctx, tallyCursor, func(after, last int64) (func(*Tx) error, error) {
		records, err := Collect(l.Read(ctx), ScanRecord, SelectRecords+`WHERE v.seq > $1 AND v.seq <= $2 AND v.decision <> 'APPROVED'`, after, last)
		counts, now := map[tallySlot]int64{}, time.Now()
		for _, r := range records {
			for period, start := range steps(r.DecidedAt, now) {
				for facet, names := range facetsOf(r) {
					for _, name := range slices.Compact(slices.Sorted(slices.Values(names))) {
						counts[tallySlot{slot{r.Tenant, period, start, r.Policy}, r.Decision, facet, storable(name)}]++
					}
				}
			}
		}
		return func(tx *Tx) error { return tx.addTallies(counts) }, err
	})
}

func facetsOf(r *Record) map[Facet][]string {
	return map[Facet][]string{ByReason: r.Codes(), ByRule: r.Evidence.Rules, ByTool: {r.Evidence.Tool}}
}

func (tx *Tx) addTallies(counts map[tallySlot]int64) error {
	tenants := map[string]bool{}
	for s, n := range counts {
		tenants[s.tenant] = true
		err := tx.do(`INSERT INTO tallies VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9)
			ON CONFLICT (tenant, period, start, policy, version, decision, facet, name) DO UPDATE SET total = tallies.total + $9`,
			s.tenant, s.period, s.start, s.policy.Name, s.policy.Version, string(s.decision), string(s.facet), s.name, n)
		if err != nil {
			return err
		}
	}
	for tenant := range tenants {
		if err := tx.dropOldSteps("tallies", tenant); err != nil {
			return err
		}
	}
	return nil
}
