package ledger

import (
	"time"

	"gavel/verdicts"
)

// shadowStall is how long a shadow run may go without a ruling before the calls left over count as skipped. Its
// backlog lives in memory, so a restart drops it.
const shadowStall = 5 * time.Minute

// ShadowGaps counts the calls of a shadow run that have not been compared, among its newest limit. The run began with
// one audit event and ended with the one numbered end. A call waits if it lacks the live verdict, or if the shadow,
// which works in order, has yet to reach it.
func (r Reader) ShadowGaps(tenant string, shadow verdicts.PolicyRef, begin Event, end int64, limit int) (waiting, skipped int, err error) {
	type call struct{ admitted, shadowed time.Time }
	calls, err := Collect(r, func(row Scanner) (c call, err error) {
		err = row.Scan(Time(&c.admitted), Time(&c.shadowed))
		return c, err
	}, `SELECT v.admitted_at, COALESCE(s.at, 0) FROM (SELECT id, admitted_at FROM verdicts
			WHERE tenant = $1 AND seq > $2 AND seq < $3 AND policy = $4 AND version <> $5 AND admitted_at >= $6 ORDER BY seq DESC LIMIT $7) v
		LEFT JOIN shadows s ON s.id = v.id`, tenant, begin.Seq, end, shadow.Name, shadow.Version, Millis(begin.At), limit)
	if err != nil {
		return 0, 0, err
	}
	var reached call
	for _, c := range calls {
		if !c.shadowed.IsZero() && !c.admitted.Before(reached.admitted) {
			reached = c
		}
	}
	waiting, err = Column[int](r.Row(`SELECT COUNT(*) FROM pending p WHERE tenant = $1
		AND EXISTS (SELECT 1 FROM shadows s WHERE s.id = p.id AND policy = $2 AND version = $3)`, tenant, shadow.Name, shadow.Version))
	for _, c := range calls {
		switch {
		case !c.shadowed.IsZero():
		case !c.admitted.Before(reached.admitted) && min(time.Since(c.admitted), time.Since(reached.shadowed)) < shadowStall:
			waiting++
		default:
			skipped++
		}
	}
	return waiting, skipped, err
}
