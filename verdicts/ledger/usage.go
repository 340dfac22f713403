package ledger

// Usage is what one tenant holds in the ledger until it is closed or erased.
type Usage struct {
	// Cases counts the open ones, and the open proposals, any of which may become one.
	Cases     int64
	OpenTasks int64
	// RawBytes is the size of its raw text.
	RawBytes int64
}

// Plus returns the sum of two usages.
func (u Usage) Plus(v Usage) Usage {
	return Usage{u.Cases + v.Cases, u.OpenTasks + v.OpenTasks, u.RawBytes + v.RawBytes}
}

// Minus returns what is left of u without v.
func (u Usage) Minus(v Usage) Usage { return u.Plus(Usage{-v.Cases, -v.OpenTasks, -v.RawBytes}) }

// Usage counts what a tenant holds, in time that grows with the count.
func (r Reader) Usage(tenant string) (u Usage, err error) {
	err = r.Row(`SELECT (SELECT COUNT(*) FROM escalations WHERE tenant = $1 AND outcome = '') + (SELECT COUNT(*) FROM pending WHERE tenant = $1),
		(SELECT COUNT(*) FROM tasks WHERE tenant = $1 AND expires_at > 0),
		(SELECT CAST(COALESCE(SUM(size), 0) AS BIGINT) FROM raw WHERE tenant = $1)`, tenant).Scan(&u.Cases, &u.OpenTasks, &u.RawBytes)
	return u, err
}
