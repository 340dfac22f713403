package review

import (
	"context"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"gavel/internal/access"
	"gavel/internal/refusal"
	"gavel/verdicts"
	"gavel/verdicts/ledger"
)

const (
	maxGroups = 5
	// writesAtOnce bounds the transactions that one request has open.
	writesAtOnce = 8
)

// Groups returns the largest groups of alike cases among those that a query selects.
func (s *Service) Groups(ctx context.Context, key ledger.Key, q verdicts.QueueQuery) ([]verdicts.Group, error) {
	if err := access.RequireReviewer(key); err != nil {
		return nil, err
	}
	return s.ledger.Read(ctx).CaseGroups(key, q, maxGroups)
}

// DenyAll denies the cases whose digests are given, by id, with the note and the reason of one review. It passes over
// those that have closed, and counts the others.
func (s *Service) DenyAll(ctx context.Context, key ledger.Key, digests map[string]string, words verdicts.Review) (int64, error) {
	if len(digests) == 0 || len(digests) > verdicts.MaxPage {
		return 0, refusal.Invalidf("choose from 1 to %d cases", verdicts.MaxPage)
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
