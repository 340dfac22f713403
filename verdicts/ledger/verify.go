package ledger

import (
	"cmp"
	"encoding/json/v2"
	"errors"
	"fmt"

	"github.com/tidwall/gjson"

	"gavel/verdicts"
)

// Anchor names one event of the chain, and through its hash all those before it.
type Anchor struct {
	Seq  int64  `json:"seq"`
	Hash string `json:"hash"`
}

func (a Anchor) String() string { return fmt.Sprintf("%d:%s", a.Seq, a.Hash) }

// Chain describes an audit chain that has been verified.
type Chain struct {
	Events int64
	// Pruned is the number of the last event that retention has deleted.
	Pruned int64
	Head   Anchor
}

// BrokenChain says where the ledger departs from its audit chain.
type BrokenChain struct {
	Seq   int64
	Fault string
}

func (b *BrokenChain) Error() string {
	return fmt.Sprintf("the audit chain is broken at event %d: %s", b.Seq, b.Fault)
}

// link is an event with what the other tables say of its subject.
type link struct {
	Event
	// These are the columns of the verdict with the event's number, if there is one.
	id, tenant, decision, ruling, digest string
	// unredeemed says that the event is a redemption, and its approval is stored as unused.
	unredeemed bool
	// expiresAt is when the subject's approval is stored as ending.
	expiresAt int64
	// outcome is noReview unless the subject was escalated. reviewed says that the chain has a review of it.
	outcome        verdicts.Outcome
	resolvedDigest string
	reviewed       bool
}

const noReview = "none"

const selectLinks = `SELECT ` + eventColumns + `, COALESCE(v.id, ''), COALESCE(v.tenant, ''), COALESCE(v.decision, ''),
	COALESCE(v.ruling, ''), COALESCE(v.digest, ''),
	a.kind = 'redemption' AND EXISTS (SELECT 1 FROM verdicts WHERE id = a.subject AND redeemed_at = 0),
	COALESCE(v.expires_at, (SELECT expires_at FROM verdicts WHERE id = e.id), 0),
	COALESCE(e.outcome, '` + noReview + `'), COALESCE(e.resolved_digest, ''),
	e.id IS NOT NULL AND EXISTS (SELECT 1 FROM audit WHERE subject = e.id AND kind <> 'verdict' AND kind = 'review')
	FROM audit a LEFT JOIN verdicts v ON v.seq = a.seq LEFT JOIN escalations e ON e.id = a.subject
	WHERE a.seq > $1 AND a.seq <= $2 ORDER BY a.seq LIMIT $3`

func scanLink(row Scanner) (l link, err error) {
	l.Event, err = scanEvent(row, &l.id, &l.tenant, &l.decision, &l.ruling, &l.digest, &l.unredeemed, &l.expiresAt, &l.outcome, &l.resolvedDigest, &l.reviewed)
	return l, err
}

// VerifyAudit recomputes the chain and compares the stored verdicts and reviews with it. The chain must pass through
// the ledger's own head and through each given anchor. A fault is a *BrokenChain.
func (r Reader) VerifyAudit(anchors ...Anchor) (chain Chain, err error) {
	var head Anchor
	if head.Seq, head.Hash, err = r.Head(); err != nil {
		return chain, err
	}
	anchors = append(anchors, head)
	for {
		links, err := Collect(r, scanLink, selectLinks, chain.Head.Seq, head.Seq, stretch)
		if err != nil {
			return chain, err
		}
		if len(links) == 0 {
			return chain, cmp.Or(chain.reaches(anchors), r.findStray())
		}
		for _, l := range links {
			if err := r.extend(&chain, l, anchors); err != nil {
				return chain, err
			}
		}
	}
}

func (r Reader) extend(chain *Chain, l link, anchors []Anchor) error {
	if l.Seq != chain.Head.Seq+1 {
		// Only retention may leave a gap, and it says so in the chain.
		pruned, err := r.lastPruned()
		if err != nil {
			return err
		}
		if pruned.Seq != l.Seq-1 {
			return &BrokenChain{max(chain.Head.Seq, min(pruned.Seq, l.Seq-2)) + 1, "it has been deleted"}
		}
		chain.Head, chain.Pruned = pruned, pruned.Seq
	}
	if l.Link(chain.Head.Hash) != l.Hash {
		return &BrokenChain{l.Seq, "it does not match its hash"}
	}
	if !l.agrees() || l.isExtended() {
		return &BrokenChain{l.Seq, fmt.Sprintf("what is stored for %.80q does not agree with it", l.Subject)}
	}
	for _, anchor := range anchors {
		if anchor.Seq == l.Seq && anchor.Hash != l.Hash {
			return &BrokenChain{l.Seq, "its hash is not that of the head noted for it, so the chain has been rewritten"}
		}
	}
	chain.Head = Anchor{l.Seq, l.Hash}
	chain.Events++
	return nil
}

// agrees compares an event with the rows that the gate would act on.
func (l link) agrees() bool {
	var said, stored struct {
		Verdict  verdicts.Decision `json:"verdict"`
		Decision verdicts.Outcome  `json:"decision"`
		Digest   string            `json:"digest"`
	}
	if json.Unmarshal(l.Detail, &said) != nil {
		return l.Kind != EventVerdict && l.Kind != EventReview
	}
	switch {
	case l.Kind == EventVerdict:
		err := json.Unmarshal([]byte(l.ruling), &stored)
		stored.Digest = l.digest
		escalated := l.outcome != noReview
		return err == nil && l.id == l.Subject && l.tenant == l.Tenant && said == stored && l.decision == string(said.Verdict) &&
			escalated == (said.Verdict == verdicts.Escalate) && l.reviewed == (escalated && l.outcome != "")
	case l.Kind == EventReview && l.outcome != noReview: // Retention can take a verdict before its review.
		return l.id == "" && said.Decision == l.outcome && said.Digest == l.resolvedDigest
	}
	return l.id == "" && !l.unredeemed
}

// isExtended reports whether an approval is stored as lasting longer than its event says. Older events do not say.
func (l link) isExtended() bool {
	said := gjson.GetBytes(l.Detail, "expires_ms")
	return said.Exists() && l.expiresAt > said.Int()
}

// findStray looks for a verdict or an event that was slipped in before or after the chain. An event with no hash has
// just been committed, and is about to be linked.
func (r Reader) findStray() error {
	seq, err := Column[int64](r.Row(`SELECT seq FROM verdicts WHERE seq < (SELECT MIN(seq) FROM audit)
		UNION ALL SELECT seq FROM verdicts v WHERE seq > (SELECT audit_seq FROM ledger)
			AND NOT EXISTS (SELECT 1 FROM audit WHERE seq = v.seq AND hash = '')
		UNION ALL SELECT seq FROM audit WHERE seq > (SELECT audit_seq FROM ledger) AND hash <> ''`))
	if errors.Is(err, ErrNotFound) {
		return nil
	}
	return cmp.Or[error](err, &BrokenChain{seq, "something is stored under this number, but the chain has no such event"})
}

func (c Chain) reaches(anchors []Anchor) error {
	for _, anchor := range anchors {
		if anchor.Seq > c.Head.Seq {
			return &BrokenChain{c.Head.Seq + 1, fmt.Sprintf("it is missing, though the chain once reached event %d", anchor.Seq)}
		}
		if 0 < anchor.Seq && anchor.Seq <= c.Pruned {
			return fmt.Errorf("retention has deleted event %d, so that head cannot be checked; give a later one", anchor.Seq)
		}
	}
	return nil
}

func (r Reader) lastPruned() (pruned Anchor, err error) {
	err = r.Row(`SELECT detail FROM audit WHERE kind <> 'verdict' AND subject = $1 AND kind = $2 ORDER BY seq DESC LIMIT 1`,
		prunedSubject, EventPrune).Scan(JSON(&pruned))
	if errors.Is(err, ErrNotFound) {
		return pruned, nil
	}
	return pruned, err
}
