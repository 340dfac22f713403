package ledger

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"math/big"
	"slices"
	"time"
)

// ErrGivenBack says that an approval's charge has been given back, so it is too late to redeem it.
var ErrGivenBack = errors.New("the approval no longer counts against its limits")

// Window is one group of one limit. Neither id may reveal a value of a call.
type Window struct {
	LimitID, GroupID string
	Length           time.Duration
}

// WindowTotal is what a group has had approved within its window, less what expired unredeemed.
type WindowTotal struct {
	Amount *big.Rat
	Calls  int64
}

// OpenWindows has the charges of each limit kept for at least its given length, and returns the key for naming groups.
func (l *Ledger) OpenWindows(ctx context.Context, lengths map[string]time.Duration) (secret string, err error) {
	err = l.Write(ctx, func(tx *Tx) (err error) {
		tx.Lock("window_limits")
		for id, length := range lengths {
			err := tx.do(`INSERT INTO window_limits VALUES ($1, $2) ON CONFLICT (id) DO UPDATE SET longest = $2 WHERE window_limits.longest < $2`,
				id, length.Milliseconds())
			if err != nil {
				return err
			}
		}
		if err := tx.do(`INSERT INTO window_key VALUES (1, $1) ON CONFLICT DO NOTHING`, rand.Text()); err != nil {
			return err
		}
		secret, err = Column[string](tx.Row(`SELECT secret FROM window_key`))
		return err
	})
	return secret, err
}

// WindowTotal returns a group's total at a time. In a transaction it locks the group: take groups in order of their ids.
func (r Reader) WindowTotal(w Window, now time.Time) (WindowTotal, error) {
	return r.totalSince(w.GroupID, Millis(now.Add(-w.Length)), now)
}

// totalSince corrects the stored total by the charges between its start and this one, and by those that have lapsed.
// Each charge is thus read about once, however many the window holds.
func (r Reader) totalSince(group string, start int64, now time.Time) (WindowTotal, error) {
	r.lock(lockAlone, "window", group)
	total := WindowTotal{Amount: new(big.Rat)}
	_, err := Collect(r, func(row Scanner) (none struct{}, err error) {
		var text string
		var sign, calls int64
		if err := row.Scan(&sign, &text, &calls); err != nil {
			return none, err
		}
		amount, ok := new(big.Rat).SetString(text)
		if !ok {
			return none, fmt.Errorf("a limit's amount is stored as %q", text)
		}
		total.Amount.Add(total.Amount, amount.Mul(amount, big.NewRat(sign, 1)))
		total.Calls += sign * calls
		return none, nil
	}, `SELECT 1, amount, calls FROM window_totals WHERE group_id = $1
		UNION ALL SELECT -1, amount, 1 FROM window_charges WHERE group_id = $1 AND at <= $2 AND lapses_at >= 0
			AND at > (SELECT since FROM window_totals WHERE group_id = $1)
		UNION ALL SELECT 1, amount, 1 FROM window_charges WHERE group_id = $1 AND at > $2 AND lapses_at >= 0
			AND at <= (SELECT since FROM window_totals WHERE group_id = $1)
		UNION ALL SELECT -1, amount, 1 FROM window_charges WHERE group_id = $1 AND lapses_at > 0 AND lapses_at <= $3
			AND at + 0 > $2`, // The "+ 0" keeps this last search on the index of unredeemed charges.
		group, start, Millis(now))
	return total, err
}

// putTotal stores what totalSince has just returned in this transaction, with any new charge added.
func (tx *Tx) putTotal(group string, start int64, total WindowTotal) error {
	err := tx.do(`UPDATE window_charges SET lapses_at = -1 WHERE group_id = $1 AND lapses_at > 0 AND lapses_at <= $2`, group, Millis(tx.Now))
	if err != nil {
		return err
	}
	return tx.do(`INSERT INTO window_totals VALUES ($1, $2, $3, $4) ON CONFLICT (group_id) DO UPDATE SET since = $2, amount = $3, calls = $4`,
		group, start, total.Amount.RatString(), total.Calls)
}

// ChargeWindow counts an approval against a group, whose total the transaction has read as of tx.Now. Unless the
// approval is redeemed, the charge lapses when it expires.
func (tx *Tx) ChargeWindow(w Window, total WindowTotal, r *Record, amount *big.Rat) error {
	err := tx.putTotal(w.GroupID, Millis(tx.Now.Add(-w.Length)), WindowTotal{new(big.Rat).Add(total.Amount, amount), total.Calls + 1})
	if err != nil {
		return err
	}
	lapsesAt := Millis(r.ExpiresAt)
	if r.Redeemed {
		lapsesAt = 0
	}
	return tx.do(`INSERT INTO window_charges VALUES ($1, $2, $3, $4, $5, $6)`, r.ID, w.GroupID, w.LimitID, Millis(tx.Now), amount.RatString(), lapsesAt)
}

// lockWindowsOfVerdict takes the same locks as totalSince.
const lockWindowsOfVerdict = `SELECT pg_advisory_xact_lock(hashtextextended('window/' || group_id, hashtext(current_schema())))
	FROM (SELECT group_id FROM window_charges WHERE id = $1 ORDER BY group_id) AS charged`

// setLapse changes when an unredeemed approval's charges lapse. With the zero time they never do.
func (tx *Tx) setLapse(id string, at time.Time) error {
	tx.lock(lockWindowsOfVerdict, id)
	return tx.do(`UPDATE window_charges SET lapses_at = $2 WHERE id = $1 AND lapses_at > 0`, id, Millis(at))
}

// ForgetWindows deletes the charges that have left their windows, and the groups that have none left.
func (l *Ledger) ForgetWindows(ctx context.Context) error {
	type limit struct {
		id      string
		longest int64
	}
	limits, err := Collect(l.Read(ctx), func(row Scanner) (one limit, err error) {
		err = row.Scan(&one.id, &one.longest)
		return one, err
	}, `SELECT id, longest FROM window_limits`)
	for _, one := range limits {
		err = errors.Join(err, l.forgetCharges(ctx, one.id, Millis(time.Now())-one.longest))
	}
	return err
}

// forgetBatch keeps each transaction short, since verdicts wait for it.
const forgetBatch = 50

func (l *Ledger) forgetCharges(ctx context.Context, limitID string, through int64) error {
	for {
		groups, err := Collect(l.Read(ctx), Column[string],
			`SELECT group_id FROM window_charges WHERE limit_id = $1 AND at <= $2 ORDER BY at LIMIT $3`, limitID, through, forgetBatch)
		if err != nil || len(groups) == 0 {
			return err
		}
		slices.Sort(groups)
		err = l.Write(ctx, func(tx *Tx) error {
			for _, group := range slices.Compact(groups) {
				if err := tx.forgetGroup(group, through); err != nil {
					return err
				}
			}
			return nil
		})
		if err != nil {
			return err
		}
	}
}

func (tx *Tx) forgetGroup(group string, through int64) error {
	tx.Lock("window", group)
	since, err := Column[int64](tx.Row(`SELECT COALESCE(MAX(since), 0) FROM window_totals WHERE group_id = $1`, group))
	if err != nil {
		return err
	}
	if since < through {
		total, err := tx.totalSince(group, through, tx.Now)
		if err != nil {
			return err
		}
		if err := tx.putTotal(group, through, total); err != nil {
			return err
		}
	}
	if err := tx.do(`DELETE FROM window_charges WHERE group_id = $1 AND at <= $2`, group, through); err != nil {
		return err
	}
	return tx.do(`DELETE FROM window_totals WHERE group_id = $1 AND NOT EXISTS (SELECT 1 FROM window_charges WHERE group_id = $1)`, group)
}
