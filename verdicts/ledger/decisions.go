package ledger

// Decided returns, newest first, the verdicts under a policy's name that were blocks, or that the judge or an analyst
// decided. It examines the tenant's verdicts numbered from before-span up to before, so that no read is long.
func (r Reader) Decided(tenant, policy string, before, span int64) ([]*Record, error) {
	return Collect(r, ScanRecord, SelectRecords+`WHERE v.tenant = $1 AND v.seq < $3 AND v.seq >= $4 AND v.policy = $2
		AND (v.decision = 'BLOCKED' OR v.decision = 'APPROVED' AND v.stage = 'judge' OR e.outcome IN ('approve', 'deny', 'modify'))
		ORDER BY v.seq DESC`, tenant, policy, before, before-span)
}

// VerdictRange returns the numbers of a tenant's first and last verdicts, or zeros.
func (r Reader) VerdictRange(tenant string) (first, last int64, err error) {
	err = r.Row(`SELECT COALESCE((SELECT MIN(seq) FROM verdicts WHERE tenant = $1), 0), COALESCE((SELECT MAX(seq) FROM verdicts WHERE tenant = $1), 0)`,
		tenant).Scan(&first, &last)
	return first, last, err
}
