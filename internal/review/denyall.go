package review

import (
	"context"
	"errors"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"gavel/internal/access"
	"gavel/internal/refusal"
	"gavel/verdicts"
	"gavel/verdicts/ledger"
)

// writesAtOnce bounds the transactions that one request has open.
const writesAtOnce = 8

// DenyAll denies the cases whose digests are given, by id, with the note and the reason of one review. It passes over
// those that have closed, and counts the others.
func (s *Service) DenyAll(ctx context.Context, key ledger.Key, digests map[string]string, words verdicts.Review) (int64, error) {
	if len(digests) == 0 || len(digests) > verdicts.MaxPage {
		return 0, refusal.Invalidf("choose from 1 to %d cases", verdicts.MaxPage)
	}
	if err := s.redactForAll(ctx, key, digests, &words); err != nil {
		return 0, err
	}
	var denied atomic.Int64
	var denials errgroup.Group
	denials.SetLimit(writesAtOnce)
	for id, digest := range digests {
		denials.Go(func() error {
			_, err := s.Decide(ctx, key, id, verdicts.Review{Decision: verdicts.Deny, Digest: digest, Note: words.Note, Reason: words.Reason})
			if err == nil {
				denied.Add(1)
			} else if !refusal.Is(err, refusal.Conflict) {
				return err
			}
			return nil
		})
	}
	err := denials.Wait()
	return denied.Load(), err
}

// redactForAll takes out of a note and a reason what they copy from any of the cases. Otherwise one case's values
// would last in the records of the others, and reach their agents.
func (s *Service) redactForAll(ctx context.Context, key ledger.Key, digests map[string]string, words *verdicts.Review) error {
	if err := access.RequireReviewer(key); err != nil || words.Note+words.Reason == "" {
		return err
	}
	if len(words.Note) > MaxNote || len(words.Reason) > MaxReason {
		return refusal.Invalidf("a note has at most %d bytes, and a reason %d", MaxNote, MaxReason)
	}
	for id := range digests {
		r, err := s.ledger.Read(ctx).Record(key.Tenant, id)
		var note, reason string
		if err == nil {
			note, reason, err = s.redact(ctx, r, *words)
		}
		if err == nil {
			words.Note, words.Reason = note, reason
		} else if !errors.Is(err, ledger.ErrNotFound) { // A case that has closed has no text left.
			return err
		}
	}
	return nil
}
