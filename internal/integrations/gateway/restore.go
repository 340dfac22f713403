package gateway

import (
	"crypto/sha256"
	"encoding/json/v2"
	"hash"
	"slices"

	"gavel/proposals"
)

// alteredTurn is a turn as the model knows it, to put in place of the agent's copy. The model then knows what was
// refused, and its signed thinking stands where it did.
type alteredTurn struct {
	// after is the fingerprint of the history before it. Some models give every conversation the same call ids.
	after [sha256.Size]byte
	// ids are those of all the items that the agent got, and calls those of its calls.
	ids, calls []string
	entries    []entry
}

func (x *exchange) rememberAlteredTurn() {
	t := &alteredTurn{ids: x.idsOf(x.said(x.turn.parts(isShown))), calls: x.idsOf(x.said(x.turn.parts(isApproved)))}
	if len(t.ids) == 0 {
		return
	}
	t.after, t.entries = newFingerprints(x.items).before(len(x.items)), x.turnEntries()
	for _, id := range t.ids {
		x.memory.put(address{turnKind, x.from.KeyID, id}, x.from.KeyID, t, len(x.turn.last().envelope.Raw)+sizeOf(t.entries))
	}
}

// restoreTurns makes entries of the request's items, and gives each altered turn among them its true form.
func (x *exchange) restoreTurns() {
	// anchors holds the id by which each item of the model's is known. One whose id the agent has stripped goes by the next.
	anchors, all := make([]string, len(x.items)+1), map[string]bool{}
	for i, item := range slices.Backward(x.items) {
		ids, isModels := x.callIDs(item.outline)
		if isModels {
			anchors[i] = append(ids, anchors[i+1])[0]
		}
		x.itemIDs = append(x.itemIDs, ids...)
		for _, id := range ids {
			all[id] = true
			x.endDelegation(id)
		}
	}
	prints := newFingerprints(x.items)
	var restored []string
	for i, item := range x.items {
		if slices.Contains(restored, anchors[i]) && anchors[i] != "" {
			continue
		}
		value, _ := x.memory.get(address{turnKind, x.from.KeyID, anchors[i]})
		// An agent that has dropped a call has dropped its result too.
		if t, ok := value.(*alteredTurn); ok && !slices.ContainsFunc(t.calls, func(id string) bool { return !all[id] }) && t.after == prints.before(i) {
			restored, x.entries, x.rewritten = t.ids, append(x.entries, t.entries...), true
			continue
		}
		raw := []string{item.json}
		restored, x.entries = nil, append(x.entries, entry{raw, raw})
	}
}

// fingerprints hashes what ever longer beginnings of a history say, whatever marks an SDK moves about in it. The
// system prompt is left out, since it may hold the time.
type fingerprints struct {
	items  []item
	hashed int
	hash   hash.Hash
}

func newFingerprints(items []item) *fingerprints {
	return &fingerprints{items: items, hash: sha256.New()}
}

func (f *fingerprints) before(end int) [sha256.Size]byte {
	for ; f.hashed < end; f.hashed++ {
		read := proposals.Context{Messages: []byte(list(f.items[f.hashed].json))}
		if read.Normalise() != nil {
			f.hash.Write(read.Messages)
		}
		for _, s := range read.Segments {
			if s.Type != proposals.SystemPolicy && s.Type != proposals.DeveloperInstruction {
				_ = json.MarshalWrite(f.hash, s) // A normalised segment holds only what JSON can.
			}
		}
	}
	return [sha256.Size]byte(f.hash.Sum(nil))
}
