package workers

import (
	"context"
	"time"

	"gavel/verdicts/ledger"
)

// claim is the answer to one worker's demand.
type claim struct {
	proposal *ledger.Pending
	err      error
}

// claim takes the next waiting proposal, or gives ErrNotFound. The caller holds a slot, so demands has room.
func (p *pool) claim() (*ledger.Pending, error) {
	answer := make(chan claim, 1)
	p.demands <- answer
	select {
	case c := <-answer:
		return c.proposal, c.err
	case <-p.working.Done(): // Any claim that is still made lapses.
		return nil, ledger.ErrNotFound
	}
}

// claimOnDemand meets in one transaction all the demands that arrived during the last, until the pool has stopped.
func (p *pool) claimOnDemand() {
	for {
		var answers []chan<- claim
		select {
		case first := <-p.demands:
			answers = append(answers, first)
		case <-p.working.Done():
			return
		}
		for len(p.demands) > 0 {
			answers = append(answers, <-p.demands)
		}
		var claimed []*ledger.Pending
		err := p.ledger.Write(p.working, func(tx *ledger.Tx) (err error) {
			claimed, err = tx.ClaimNext(len(answers), lease)
			return err
		})
		for i, answer := range answers {
			switch {
			case err != nil:
				answer <- claim{err: err}
			case i < len(claimed):
				answer <- claim{proposal: claimed[i]}
			default:
				answer <- claim{err: ledger.ErrNotFound}
			}
		}
	}
}

// renew leaves out new claims, most of which end before they need it.
func (p *pool) renew(ctx context.Context) error {
	var held []*ledger.Pending
	for claimed, since := range p.claims.Range {
		if time.Since(since.(time.Time)) > renewal {
			held = append(held, claimed.(*ledger.Pending))
		}
	}
	if len(held) == 0 {
		return nil
	}
	return p.ledger.Write(ctx, func(tx *ledger.Tx) error {
		for _, claimed := range held {
			if err := tx.RenewClaim(claimed, lease); err != nil {
				return err
			}
		}
		return nil
	})
}
