package gate

import (
	"context"
	"errors"
	"time"

	"gavel/internal/access"
	"gavel/internal/telemetry"
	"gavel/verdicts"
	"gavel/verdicts/ledger"
)

var reasonWithdrawn = verdicts.Reason{Code: "withdrawn", Message: "The call was withdrawn before it was judged."}

// Withdraw makes sure that a proposal's call never runs: an open case closes, and an unused approval expires. It
// returns the verdict as it then stands, and refuses only if the call has been redeemed.
func (g *Gate) Withdraw(ctx context.Context, key ledger.Key, id string) (_ *verdicts.Verdict, err error) {
	ctx, span := telemetry.Start(ctx, "gavel.withdraw")
	defer endSpan(span, &err)
	if err := access.Require(key, ledger.Pipeline); err != nil {
		return nil, err
	}
	read := g.ledger.Read(ctx)
	open, err := read.Pending(key.Tenant, id)
	if err == nil {
		if err = g.requireRightsOf(read, key, open.Draft.KeyID); err == nil {
			err = g.giveUp(ctx, &open.Draft, reasonWithdrawn)
		}
	}
	if err != nil && !errors.Is(err, ledger.ErrNotFound) {
		return nil, err
	}
	return g.withdraw(ctx, key, id, g.requireRightsOf)
}

// withdraw takes back a proposal that has its verdict.
func (g *Gate) withdraw(ctx context.Context, key ledger.Key, id string, allow func(ledger.Reader, ledger.Key, string) error) (*verdicts.Verdict, error) {
	var r *ledger.Record
	err := g.ledger.Write(ctx, func(tx *ledger.Tx) (err error) {
		if r, err = recordOf(tx.Reader, key.Tenant, id); err != nil {
			return err
		}
		if err := allow(tx.Reader, key, r.KeyID); err != nil {
			return err
		}
		switch {
		case !r.RedeemedAt.IsZero():
			return errRedeemed
		case r.Decision == verdicts.Escalate && r.Resolution == nil:
			return g.closeUnanswered(tx, r, verdicts.Withdrawn, key.ID)
		case r.Permits() && tx.Now.Before(r.ExpiresAt):
			return g.endApproval(tx, r, key)
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	g.announce(id)
	return &r.Verdict, nil
}

func (g *Gate) endApproval(tx *ledger.Tx, r *ledger.Record, key ledger.Key) error {
	if err := tx.EndApproval(r, key.ID); err != nil {
		return err
	}
	task, err := taskOf(tx, r)
	if err != nil || task == nil {
		return err
	}
	return g.touchAfterCase(tx, task)
}

// withdrawCases takes back the open cases and unused analysts' approvals of a task that has closed.
func (g *Gate) withdrawCases(ctx context.Context, key ledger.Key, taskID string) error {
	live, err := g.ledger.Read(ctx).LiveCases(key.Tenant, taskID, time.Now())
	if err != nil {
		return err
	}
	anyKey := func(ledger.Reader, ledger.Key, string) error { return nil } // It could close the task.
	for id := range live {
		if _, err := g.withdraw(ctx, key, id, anyKey); err != nil && !errors.Is(err, errRedeemed) {
			return err
		}
	}
	return nil
}
