package gateway

import (
	"crypto/sha256"
	"strings"

	"gavel/proposals"
)

// Agents drop old turns, or all calls and results, from a history and do not say so. That would reset limits and
// clean the context. So the gateway notes how many calls a conversation had made by the end of each turn, under the
// turn's call ids and its text. A later history that holds such a turn and fewer calls has been trimmed.

// callsMade gives the most calls that the conversation is known to have made.
func (x *exchange) callsMade(history proposals.Context) int {
	made := countCalls(history)
	for _, at := range x.turnAddresses(x.itemIDs, history) {
		value, _ := x.memory.get(at)
		count, _ := value.(int)
		made = max(made, count)
	}
	return made
}

// rememberCallCount notes the count under this turn. Conversations can share an id or a reply, and then the least
// count stays, so that no whole history is taken for a trimmed one.
func (x *exchange) rememberCallCount() {
	earlier, _ := x.history() // What cannot be read has no calls.
	said, _ := readContext("", x.said(x.turn.parts(isShown)))
	made := earlier.callsMade + countCalls(said)
	for _, at := range x.turnAddresses(x.idsOf(x.said(x.turn.parts(isApproved))), said) {
		if old, _ := x.memory.get(at); old == nil || made < old.(int) {
			x.memory.put(at, "", made, 0)
		}
	}
}

func (x *exchange) turnAddresses(callIDs []string, c proposals.Context) []address {
	var addresses []address
	for _, id := range callIDs {
		addresses = append(addresses, address{callCountKind, x.from.KeyID, id})
	}
	for _, s := range c.Segments {
		if text := strings.TrimSpace(s.Text); s.Type == proposals.AssistantOutput && len(text) >= tailBytes {
			digest := sha256.Sum256([]byte(text))
			addresses = append(addresses, address{callCountKind, x.from.KeyID, string(digest[:])})
		}
	}
	return addresses
}

func countCalls(c proposals.Context) int {
	count := len(c.PendingCalls)
	for _, s := range c.Segments {
		if s.Call != nil {
			count++
		}
	}
	return count
}
