package ledger

import (
	"cmp"
	"strings"
	"time"

	"gavel/verdicts"
)

const (
	// stretch is the number of events that one query of a search looks at.
	stretch = 2000
	// searchBudget is the time after which a search returns what it has, with a cursor.
	searchBudget = 40 * time.Millisecond
	// clockSkew is how far the clocks of hosts that share a ledger may disagree before a search by time misses events.
	clockSkew = time.Hour
)

const eventColumns = `a.seq, a.at, a.tenant, a.kind, a.actor, a.subject, a.detail, a.hash`

func scanEvent(row Scanner, more ...any) (e Event, err error) {
	err = row.Scan(append([]any{&e.Seq, Time(&e.At), &e.Tenant, &e.Kind, &e.Actor, &e.Subject, (*[]byte)(&e.Detail), &e.Hash}, more...)...)
	return e, err
}

// SearchAudit finds a tenant's events, and those that concern every tenant. An index on the whole log would slow each
// verdict, so it reads the log in stretches for a bounded time and says where to go on.
func (r Reader) SearchAudit(tenant string, q verdicts.AuditQuery) (page verdicts.AuditPage, err error) {
	low, high, err := r.searchRange(q)
	limit, oldest := cmp.Or(q.Limit, verdicts.DefaultPage), q.Order == "oldest"
	for began := time.Now(); err == nil && low <= high; {
		from, to := low, high
		if q.Subject == "" && oldest {
			to = min(high, low+stretch-1)
		} else if q.Subject == "" {
			from = max(low, high-stretch+1)
		}
		var candidates []Event
		candidates, err = r.searchStretch(tenant, q, from, to, limit)
		full := false
		for i, e := range candidates {
			if matches(e, q) {
				page.Events = append(page.Events, e)
			}
			if full = int64(len(page.Events)) == limit; full || int64(i+1) == limit { // The stretch may hold more.
				from, to = e.Seq, e.Seq
				break
			}
		}
		next := from - 1
		if oldest {
			next, low = to+1, to+1
		} else {
			high = next
		}
		if low <= high && (full || time.Since(began) > searchBudget) {
			page.Next = next
			break
		}
	}
	return page, err
}

// searchRange gives the numbers between which the events of a query lie.
func (r Reader) searchRange(q verdicts.AuditQuery) (low, high int64, err error) {
	if err := r.catchUp(); err != nil {
		return 0, 0, err
	}
	err = r.Row(`SELECT COALESCE((SELECT MIN(seq) FROM audit), 1), audit_seq FROM ledger`).Scan(&low, &high)
	if q.Cursor != 0 && q.Order == "oldest" {
		low = max(low, q.Cursor)
	} else if q.Cursor != 0 {
		high = min(high, q.Cursor)
	}
	if err == nil && !q.Since.IsZero() {
		low, err = r.firstSince(q.Since.Add(-clockSkew), low, high)
	}
	if err == nil && !q.Until.IsZero() {
		high, err = r.firstSince(q.Until.Add(clockSkew), low, high)
	}
	return low, high, err
}

// firstSince finds by bisection the first event that is not older than t, or else high.
func (r Reader) firstSince(t time.Time, low, high int64) (int64, error) {
	for low < high {
		middle := (low + high) / 2
		at, err := Column[int64](r.Row(`SELECT at FROM audit WHERE seq >= $1 ORDER BY seq LIMIT 1`, middle))
		if err != nil {
			return 0, err
		}
		if at < t.UnixMilli() {
			low = middle + 1
		} else {
			high = middle
		}
	}
	return low, nil
}

func (r Reader) searchStretch(tenant string, q verdicts.AuditQuery, from, to, limit int64) ([]Event, error) {
	var f filter
	f.and("a.seq BETWEEN " + f.arg(from) + " AND " + f.arg(to))
	f.and("a.tenant IN ('', " + f.arg(tenant) + ")")
	if q.Actor != "" {
		actor := f.arg(q.Actor)
		f.and("(a.actor = " + actor + " OR LOWER(k.name) = LOWER(" + actor + "))")
	}
	if q.Subject != "" {
		subject := f.arg(q.Subject)
		f.and("a.seq IN (SELECT seq FROM verdicts WHERE id = " + subject +
			" UNION ALL SELECT seq FROM audit WHERE kind <> 'verdict' AND subject = " + subject + ")")
	}
	if q.Kind != "" {
		f.and("a.kind || '.' LIKE " + f.arg(likeEscaper.Replace(strings.ToLower(q.Kind))+".%") + ` ESCAPE '\'`)
	}
	if q.Kind != "" && !strings.EqualFold(q.Kind, EventVerdict) {
		f.and("a.kind <> 'verdict'") // This lets the partial index answer.
	}
	if !q.Since.IsZero() {
		f.and("a.at >= " + f.arg(Millis(q.Since)))
	}
	if !q.Until.IsZero() {
		f.and("a.at < " + f.arg(Millis(q.Until)))
	}
	f.matchCall(q)
	order := " ORDER BY a.seq DESC LIMIT "
	if q.Order == "oldest" {
		order = " ORDER BY a.seq LIMIT "
	}
	query := selectEvents + f.where() + order + f.arg(limit)
	return Collect(r, scanFound, query, f.args...)
}
