package ledger

// Usage is what one tenant holds in the ledger until it is closed or erased.
type Usage struct {
	OpenCases, OpenTasks int64
	// RawBytes is the size of its raw text.
	RawBytes int64
}

// Usage counts what a tenant holds, in time that grows with the count.
func (r Reader) Usage(tenant string) (u Usage, err error) {
	err = r.Row(`SELECT (SELECT COUNT(*) FROM escalations WHERE tenant = $1 AND outcome = ''),
		(SELECT COUNT(*) FROM tasks WHERE tenant = $1 AND expires_at > 0),
		(SELECT CAST(COALESCE(SUM(size), 0) AS BIGINT) FROM raw WHERE tenant = $1)`, tenant).Scan(&u.OpenCases, &u.OpenTasks, &u.RawBytes)
	return u, err
}
