package gate

import (
	"cmp"
	"context"
	"errors"
	"time"

	"gavel/internal/access"
	"gavel/internal/refusal"
	"gavel/internal/telemetry"
	"gavel/proposals"
	"gavel/verdicts/ledger"
)

var (
	errRedeemed = refusal.Conflictf("already_redeemed", "the approval has been used already")
	errExpired  = refusal.Conflictf("approval_expired", "the approval has expired: propose the call again")
)

// Redeem spends an approval on the call that is about to run. It succeeds once, and again only for the same
// attempt token, whose reply may have been lost.
func (g *Gate) Redeem(ctx context.Context, key ledger.Key, id string, call proposals.Call, attempt string) (err error) {
	ctx, span := telemetry.Start(ctx, "gavel.redeem")
	defer endSpan(span, &err)
	defer func() {
		if errors.Is(err, ledger.ErrGivenBack) {
			err = errExpired
		}
	}()
	if err := access.Require(key, ledger.Pipeline); err != nil {
		return err
	}
	if err := call.Normalise(); err != nil {
		return refusal.Invalidf("%v", err)
	}
	digest := call.Digest()
	if attempt != "" {
		attempt = ledger.Hash(key.ID + "/" + attempt)
	}
	var stale *ledger.Record
	redeem := func(tx *ledger.Tx) error {
		r, err := find(tx.Reader, key.Tenant, id)
		traceProposal(ctx, r)
		if err = cmp.Or(err, redeemable(r, digest, attempt)); err != nil || !r.RedeemedAt.IsZero() {
			return err
		}
		if err := g.requireRightsOf(tx.Reader, key, r.KeyID); err != nil {
			return err
		}
		if stale == nil && r.Resolution != nil && tx.Now.Sub(r.ResolvedAt) > g.limits.ApprovalTTL {
			stale = r // Policies cannot be loaded within a transaction.
			return nil
		}
		if err := tx.Redeem(r, key.ID, digest, attempt); err != nil {
			return err
		}
		return g.spend(tx, r)
	}
	if err := g.ledger.Write(ctx, redeem); err != nil || stale == nil {
		return err
	}
	if err := g.requireCurrentPolicy(ctx, key, stale); err != nil {
		return err
	}
	return g.ledger.Write(ctx, redeem)
}

func redeemable(r *ledger.Record, digest, attempt string) error {
	switch {
	case r == nil || !r.Permits():
		return refusal.Conflictf("not_approved", "the proposal has not been approved")
	case digest != approvedDigest(r):
		return refusal.Conflictf("digest_mismatch", "this is not the call that was approved: propose it afresh")
	case !r.RedeemedAt.IsZero() && (attempt == "" || attempt != r.Attempt):
		return errRedeemed
	case !time.Now().Before(r.ExpiresAt): // Its reservation may have lapsed while the transaction waited for its lock.
		return errExpired
	}
	return nil
}

// requireCurrentPolicy ends an analyst's approval whose version of the policy the key may no longer use. Such an
// approval outlives others so that a pipeline can come back for it, and must not outlive an owner's new rule.
func (g *Gate) requireCurrentPolicy(ctx context.Context, key ledger.Key, r *ledger.Record) error {
	_, _, err := g.policies.Choose(ctx, key, r.Policy.Name+"@"+r.Policy.Version)
	if !refusal.Is(err, refusal.Forbidden) {
		return err
	}
	_, err = g.withdraw(ctx, key, r.ID, g.requireRightsOf)
	return cmp.Or(err, errExpired)
}

// spend makes a redeemed approval count against its task for good.
func (g *Gate) spend(tx *ledger.Tx, r *ledger.Record) error {
	task, err := taskOf(tx, r)
	if err != nil || task == nil {
		return err
	}
	charges, err := tx.TakeReservation(task, r.ID)
	if err != nil {
		return err
	}
	if task.Spend(charges); r.Resolution != nil {
		return g.touchAfterCase(tx, task)
	}
	return g.touch(tx, task)
}

// requireRightsOf refuses a key that lacks a scope or a policy of the key that made a proposal. One that has them all,
// such as its replacement, can take over.
func (g *Gate) requireRightsOf(r ledger.Reader, key ledger.Key, proposerID string) error {
	if key.ID == proposerID {
		return nil
	}
	proposer, err := r.Key(proposerID)
	if err != nil {
		return err
	}
	if !access.Covers(key, proposer, g.policies.Served()) {
		return refusal.New(refusal.Forbidden, "forbidden", "this key lacks a scope or a policy of the key that made the proposal")
	}
	return nil
}

func approvedDigest(r *ledger.Record) string {
	if r.Resolution != nil {
		return r.Resolution.Digest
	}
	return r.Digest
}
