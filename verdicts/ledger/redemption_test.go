package ledger_test

import (
	"errors"
	"testing"
	"time"

	"gavel/internal/testenv"
	"gavel/verdicts"
	"gavel/verdicts/ledger"
)

func TestAServerWhoseClockIsBehindRedeemsNoApprovalThatHasEnded(t *testing.T) {
	t.Parallel()
	testenv.Ledgers(t, func(t *testing.T, l *ledger.Ledger) {
		for id, want := range map[string]error{"replaced": ledger.ErrGivenBack, "withdrawn": ledger.ErrGivenBack, "live": nil} {
			r, task := decided(id, "pay", verdicts.Approved), &ledger.Task{Tenant: ledger.DefaultTenant, ID: id}
			r.ExpiresAt = time.Now().Add(time.Hour)
			addVerdicts(t, l, r)
			write(t, l, func(tx *ledger.Tx) error { return tx.Reserve(task, r, map[string]float64{"spent": 10}) })
			write(t, l, func(tx *ledger.Tx) error {
				switch id {
				case "replaced":
					tx.Now = r.ExpiresAt.Add(time.Second)
				case "withdrawn":
					tx.Now = tx.Now.Add(time.Minute)
					return tx.EndApproval(r, r.KeyID)
				}
				return tx.GiveBackExpired(task)
			})
			if err := l.Write(t.Context(), func(tx *ledger.Tx) error { return tx.Redeem(r, r.KeyID, r.Digest, "") }); !errors.Is(err, want) {
				t.Errorf("%s: got %v, want %v", id, err, want)
			}
		}
	})
}

func TestVerifyFindsARedemptionThatWasUndone(t *testing.T) {
	t.Parallel()
	testenv.Ledgers(t, func(t *testing.T, l *ledger.Ledger) {
		r := decided("a", "pay", verdicts.Approved)
		addVerdicts(t, l, r)
		write(t, l, func(tx *ledger.Tx) error { return tx.Redeem(r, r.KeyID, r.Digest, "") })
		_, err := l.Read(t.Context()).VerifyAudit()
		must(t, err)
		_, err = l.DB().ExecContext(t.Context(), `UPDATE verdicts SET redeemed_at = 0`)
		must(t, err)
		_, err = l.Read(t.Context()).VerifyAudit()
		if broken, ok := errors.AsType[*ledger.BrokenChain](err); !ok || broken.Seq != 2 {
			t.Errorf("got %v, want a fault at event 2", err)
		}
	})
}
