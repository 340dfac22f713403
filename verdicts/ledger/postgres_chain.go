package ledger

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"
)

// Each event's hash depends on the one before, so writers that linked their own events would have to take turns. On
// PostgreSQL a transaction therefore stores its events with numbers from a sequence and no hash, and any process links
// them a moment later, in order. Only linkers wait for each other. Readers of the chain see it as far as it is linked.

// EventSkip is the kind of audit event that stands for a number drawn by a transaction that never committed.
const EventSkip = "audit.skip"

const (
	// linkDelay lets events gather, so that they are linked in few transactions.
	linkDelay = 100 * time.Millisecond
	// gapPatience is how long a missing number is taken for a commit in progress. Filling one too soon only fails
	// that commit. Waiting too long holds up the chain after a crash.
	gapPatience = time.Second
)

// addEntries stores events and their verdicts in one statement, with an array for each column.
func addEntries(entries []entry) statement {
	var events, rulings [][]any
	var positions []int64
	for i := range entries {
		events = append(events, entries[i].values())
		if verdict := entries[i].verdict; verdict != nil {
			rulings, positions = append(rulings, verdict), append(positions, int64(i+1))
		}
	}
	var s statement
	numbered := `WITH e AS MATERIALIZED (SELECT nextval('audit_numbers') AS seq, * FROM unnest(` + s.arrays(events) +
		`) WITH ORDINALITY AS e (` + entryColumns + `, n))`
	const addEvents = `INSERT INTO audit (seq, hash, ` + entryColumns + `) SELECT seq, '', ` + entryColumns + ` FROM e`
	if len(rulings) == 0 {
		s.query = numbered + addEvents
		return s
	}
	s.query = numbered + `, a AS (` + addEvents + `) INSERT INTO verdicts (seq, ` + verdictColumns + `)
		SELECT (SELECT array_agg(seq ORDER BY n) FROM e)[n], ` + verdictColumns + ` FROM unnest(` +
		s.array(positions, "bigint") + `, ` + s.arrays(rulings) + `) AS v (n, ` + verdictColumns + `)`
	return s
}

// arrays adds an argument for each column of the rows, and returns their placeholders.
func (s *statement) arrays(rows [][]any) string {
	list := make([]string, len(rows[0]))
	for i, first := range rows[0] {
		switch first.(type) {
		case int64:
			list[i] = s.array(columnOf[int64](rows, i), "bigint")
		case bool:
			list[i] = s.array(columnOf[bool](rows, i), "boolean")
		default:
			list[i] = s.array(columnOf[string](rows, i), "text")
		}
	}
	return strings.Join(list, ", ")
}

func (s *statement) array(values any, of string) string {
	s.args = append(s.args, values)
	return fmt.Sprintf("$%d::%s[]", len(s.args), of)
}

func columnOf[T any](rows [][]any, i int) []T {
	values := make([]T, len(rows))
	for j, row := range rows {
		values[j] = row[i].(T)
	}
	return values
}

func (p *postgres) linkSoon() {
	select {
	case p.unlinked <- struct{}{}:
	default:
	}
}

// linkInBackground links this process's events, once more as it stops. What it fails to link, the next reader of the
// chain does, and each server is one every second.
func (p *postgres) linkInBackground() {
	for p.running.Err() == nil {
		select {
		case <-time.After(linkDelay):
		case <-p.running.Done():
		}
		select {
		case <-p.unlinked:
		case <-p.running.Done():
			if len(p.unlinked) == 0 {
				return
			}
		}
		_ = p.link(context.Background())
	}
}

func (p *postgres) link(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, postgresTimeout)
	defer cancel()
	r := Reader{Query: func(query string, args ...any) (Rows, error) { return p.query(ctx, query, args...) }}
	var head, newest int64
	err := r.Row(`SELECT audit_seq, COALESCE((SELECT MAX(seq) FROM audit), 0) FROM ledger`).Scan(&head, &newest)
	for moved := time.Now(); err == nil && head < newest; {
		before := head
		if head, err = p.linkStretch(ctx, newest, time.Since(moved) > gapPatience); head > before {
			moved = time.Now()
		} else if err == nil {
			time.Sleep(time.Millisecond + time.Since(moved)/4)
		}
	}
	return err
}

// linkStretch links the next events, up to a gap, unless another process is linking. It returns the head. With fill
// set, it first closes any gap that follows the head.
func (p *postgres) linkStretch(ctx context.Context, newest int64, fill bool) (head int64, err error) {
	t := &postgresTx{ctx: ctx, pool: p.pool}
	defer t.end()
	tx := newTx(t)
	var hash string
	err = tx.Row(`SELECT audit_seq, audit_hash FROM ledger`+skipLocked).Scan(&head, &hash)
	if errors.Is(err, ErrNotFound) {
		head, _, err = tx.Head()
		return head, err
	}
	if err == nil && fill {
		// This waits for a transaction that has stored one of the numbers, and fails one that has only drawn it.
		err = tx.do(`INSERT INTO audit (seq, hash, `+entryColumns+`) SELECT seq, '', $3, '', $4, '', 'audit', '{}'
			FROM generate_series($1::bigint + 1, LEAST($2::bigint, (SELECT MIN(seq) - 1 FROM audit WHERE seq > $1))) AS seq
			ON CONFLICT DO NOTHING`, head, newest, Millis(tx.Now), EventSkip)
	}
	if err != nil {
		return 0, err
	}
	events, err := Collect(tx.Reader, func(row Scanner) (Event, error) { return scanEvent(row) },
		`SELECT `+eventColumns+` FROM audit a WHERE seq > $1 ORDER BY seq LIMIT $2`, head, stretch)
	var hashes []string
	for i, e := range events {
		if e.Seq != head+1+int64(i) {
			break
		}
		if e.Hash != "" {
			return 0, &BrokenChain{e.Seq, "it lies beyond the ledger's head, which has been set back"}
		}
		hash = e.Link(hash)
		hashes = append(hashes, hash)
	}
	if err != nil || len(hashes) == 0 {
		return head, err
	}
	last := head + int64(len(hashes))
	err = errors.Join(
		tx.do(`UPDATE audit SET hash = linked.hash FROM unnest($2::text[]) WITH ORDINALITY AS linked (hash, n)
			WHERE seq = $1 + n AND seq > $1 AND seq <= $3`, head, hashes, last),
		tx.do(moveHead, last, hash),
		t.commit(nil))
	return last, err
}
