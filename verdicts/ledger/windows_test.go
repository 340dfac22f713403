package ledger_test

import (
	"fmt"
	"math/big"
	"testing"
	"time"

	"gavel/internal/testenv"
	"gavel/verdicts"
	"gavel/verdicts/ledger"
)

// BenchmarkWindow times a check and a charge of one group that already holds many charges.
func BenchmarkWindow(b *testing.B) {
	engines := map[string]func(testing.TB) *ledger.Ledger{"sqlite": testenv.SQLite, "postgres": func(b testing.TB) *ledger.Ledger {
		return testenv.Open(b, "", testenv.Postgres(b))
	}}
	for name, open := range engines {
		for _, held := range []int{10, 1_000_000} {
			b.Run(fmt.Sprint(name, "/", held), func(b *testing.B) {
				l, window := open(b), ledger.Window{LimitID: "limit", GroupID: "group", Length: time.Hour}
				fill(b, l, held)
				for i := 0; b.Loop(); i++ {
					err := l.Write(b.Context(), func(tx *ledger.Tx) error {
						total, err := tx.WindowTotal(window, tx.Now)
						if err != nil || total.Calls != int64(held+i) {
							return fmt.Errorf("%d calls, %w", total.Calls, err)
						}
						return tx.ChargeWindow(window, total, &ledger.Record{Verdict: verdicts.Verdict{ID: fmt.Sprint("new", i), Redeemed: true}}, big.NewRat(1, 1))
					})
					if err != nil {
						b.Fatal(err)
					}
				}
			})
		}
	}
}

func fill(b *testing.B, l *ledger.Ledger, charges int) {
	for _, statement := range []string{
		`WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < %[1]d)
			INSERT INTO window_charges SELECT CAST(i AS TEXT), 'group', 'limit', %[2]d - i, '1', 0 FROM n`,
		`INSERT INTO window_totals VALUES ('group', %[2]d - 3600000, '%[1]d', %[1]d)`,
	} {
		if _, err := l.DB().ExecContext(b.Context(), fmt.Sprintf(statement, charges, time.Now().UnixMilli())); err != nil {
			b.Fatal(err)
		}
	}
}
