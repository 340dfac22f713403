package ledger

import "time"

func dayOf(t time.Time) int64 { return Millis(t.Truncate(24 * time.Hour)) }

// JudgeTokens returns the tokens counted against a tenant's budget on the day, in UTC, that holds now.
func (r Reader) JudgeTokens(tenant string, now time.Time) (int64, error) {
	return Column[int64](r.Row(`SELECT COALESCE(MAX(tokens), 0) FROM judge_tokens WHERE tenant = $1 AND day >= $2`, tenant, dayOf(now)))
}

// AddJudgeTokens counts tokens against a tenant's budget. A process whose clock is behind cannot bring back yesterday.
func (tx *Tx) AddJudgeTokens(tenant string, tokens int64) error {
	return tx.do(`INSERT INTO judge_tokens VALUES ($1, $2, $3) ON CONFLICT (tenant) DO UPDATE SET
		tokens = $3 + CASE WHEN judge_tokens.day < $2 THEN 0 ELSE judge_tokens.tokens END,
		day = CASE WHEN judge_tokens.day < $2 THEN $2 ELSE judge_tokens.day END`, tenant, dayOf(tx.Now), tokens)
}
