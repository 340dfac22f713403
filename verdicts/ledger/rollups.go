package ledger

import (
	"context"
	"encoding/json/v2"
	"errors"
	"iter"
	"time"

	"gavel/verdicts"
)

const rollupCursor = "rollups"

// Period is a span of recent time that the dashboard shows in equal steps.
type Period struct {
	Name  string
	Step  time.Duration
	Steps int
}

// Periods lists the periods that are summed. Each step is a multiple of the first period's.
var Periods = []Period{{"1h", 2 * time.Minute, 30}, {"24h", time.Hour, 24}, {"7d", 6 * time.Hour, 28}, {"30d", 24 * time.Hour, 30}}

// Start gives the beginning of the period whose last step holds now.
func (p Period) Start(now time.Time) time.Time {
	return now.UTC().Truncate(p.Step).Add(-time.Duration(p.Steps-1) * p.Step)
}

// Rollup holds the sums of one policy version in one step.
type Rollup struct {
	Start  time.Time
	Policy verdicts.PolicyRef
	Sums
}

// Rollups returns a tenant's sums for a period that ends now.
func (r Reader) Rollups(tenant string, p Period, now time.Time) ([]*Rollup, error) {
	return Collect(r, func(row Scanner) (*Rollup, error) {
		var one Rollup
		return &one, row.Scan(Time(&one.Start), &one.Policy.Name, &one.Policy.Version, JSON(&one.Sums))
	}, `SELECT start, policy, version, sums FROM rollups WHERE tenant = $1 AND period = $2 AND start BETWEEN $3 AND $4`,
		tenant, p.Name, Millis(p.Start(now)), Millis(now))
}

// slot identifies a row of sums.
type slot struct {
	tenant, period string
	start          int64
	policy         verdicts.PolicyRef
}

type slots map[slot]*Sums

func (s slots) at(key slot) *Sums {
	if s[key] == nil {
		s[key] = &Sums{}
	}
	return s[key]
}

// Fold adds the verdicts and reviews since the last call to the roll-ups and the tallies.
func (l *Ledger) Fold(ctx context.Context) error {
	if err := l.foldTallies(ctx); err != nil {
		return err
	}
	return l.follow(ctx, rollupCursor, func(after, last int64) (func(*Tx) error, error) {
		sums, err := l.Read(ctx).sum(after, last)
		return func(tx *Tx) error { return tx.addRollups(sums) }, err
	})
}

func (r Reader) sum(after, last int64) (slots, error) {
	decided, err := Collect(r, scanForSums, `SELECT tenant, policy, version, decision, stage, tainted, evidence, admitted_at, decided_at
		FROM verdicts WHERE seq > $1 AND seq <= $2`, after, last)
	if err != nil {
		return nil, err
	}
	reviewed, err := Collect(r, ScanRecord, SelectRecords+`WHERE e.outcome <> '' AND v.id IN
		(SELECT subject FROM audit WHERE seq > $1 AND seq <= $2 AND kind <> 'verdict' AND kind = 'review')`, after, last)
	if err != nil {
		return nil, err
	}
	finest := slots{}
	step := func(r *Record, t time.Time) *Sums {
		return finest.at(slot{tenant: r.Tenant, start: Millis(t.Truncate(Periods[0].Step)), policy: r.Policy})
	}
	for _, record := range decided {
		step(record, record.DecidedAt).countVerdict(record)
	}
	for _, record := range reviewed {
		step(record, record.ResolvedAt).countReview(record)
	}
	return spread(finest), nil
}

// scanForSums reads only what is counted, since every verdict passes through here.
func scanForSums(row Scanner) (*Record, error) {
	var r Record
	err := row.Scan(&r.Tenant, &r.Policy.Name, &r.Policy.Version, &r.Decision, &r.Stage, &r.Tainted, JSON(&r.Evidence),
		Time(&r.AdmittedAt), Time(&r.DecidedAt))
	return &r, err
}

// spread adds the finest steps to every period that still covers them.
func spread(finest slots) slots {
	all, now := slots{}, time.Now()
	for key, sums := range finest {
		for period, start := range steps(time.UnixMilli(key.start), now) {
			all.at(slot{key.tenant, period, start, key.policy}).Add(sums)
		}
	}
	return all
}

// steps yields the name of each period that still covers a time, with the start of the step that holds it.
func steps(t, now time.Time) iter.Seq2[string, int64] {
	return func(yield func(string, int64) bool) {
		for _, p := range Periods {
			if start := t.Truncate(p.Step); !start.Before(p.Start(now)) && !yield(p.Name, Millis(start)) {
				return
			}
		}
	}
}

func (tx *Tx) addRollups(all slots) error {
	for key, sums := range all {
		var stored Sums
		id := []any{key.tenant, key.period, key.start, key.policy.Name, key.policy.Version}
		err := tx.Row(`SELECT sums FROM rollups WHERE tenant = $1 AND period = $2 AND start = $3 AND policy = $4 AND version = $5`,
			id...).Scan(JSON(&stored))
		if errors.Is(err, ErrNotFound) {
			err = tx.dropOldSteps("rollups", key.tenant)
		}
		if err != nil {
			return err
		}
		stored.Add(sums)
		encoded, err := json.Marshal(&stored)
		if err != nil {
			return err
		}
		err = tx.do(`INSERT INTO rollups VALUES ($1, $2, $3, $4, $5, $6)
			ON CONFLICT (tenant, period, start, policy, version) DO UPDATE SET sums = $6`, append(id, string(encoded))...)
		if err != nil {
			return err
		}
	}
	return nil
}

func (tx *Tx) dropOldSteps(table, tenant string) error {
	for _, p := range Periods {
		if err := tx.do(`DELETE FROM `+table+` WHERE tenant = $1 AND period = $2 AND start < $3`, tenant, p.Name, Millis(p.Start(tx.Now))); err != nil {
			return err
		}
	}
	return nil
}
