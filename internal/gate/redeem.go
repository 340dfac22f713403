package gate

import (
	"context"

	"gavel/internal/access"
	"gavel/internal/refusal"
	"gavel/internal/telemetry"
	"gavel/proposals"
	"gavel/verdicts/ledger"
)

// Redeem spends an approval on the call that is about to run. It succeeds once, and again only for the same
// attempt token, whose reply may have been lost.
func (g *Gate) Redeem(ctx context.Context, key ledger.Key, id string, call proposals.Call, attempt string) (err error) {
	ctx, span := telemetry.Start(ctx, "gavel.redeem")
	defer endSpan(span, &err)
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
	return g.ledger.Write(ctx, func(tx *ledger.Tx) error {
		r, err := find(tx.Reader, key.Tenant, id)
		traceProposal(ctx, r)
		switch {
		case err != nil:
			return err
		case r == nil || !r.Permits():
			return refusal.Conflictf("not_approved", "the proposal has not been approved")
		case digest != approvedDigest(r):
			return refusal.Conflictf("digest_mismatch", "this is not the call that was approved: propose it afresh")
		case !r.RedeemedAt.IsZero() && (attempt == "" || attempt != r.Attempt):
			return refusal.Conflictf("already_redeemed", "the approval has been used already")
		case !tx.Now.Before(r.ExpiresAt):
			return refusal.Conflictf("approval_expired", "the approval has expired: propose the call again")
		case !r.RedeemedAt.IsZero():
			return nil
		}
		return tx.Redeem(r, key.ID, digest, attempt)
	})
}

func approvedDigest(r *ledger.Record) string {
	if r.Resolution != nil {
		return r.Resolution.Digest
	}
	return r.Digest
}
