package gateway

import (
	"crypto/sha256"
	"net/url"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"gavel/proposals"
)

const (
	// subAgentPrefix begins the base URL of an agent whose prompts another agent writes.
	subAgentPrefix = "/sub-agent"
	// requestHeader gives such an agent's user's own request, percent-encoded.
	requestHeader = "Gavel-User-Request"
	// shortestPrompt and maxPrompts bound the arguments of a call that are watched for as prompts.
	shortestPrompt, maxPrompts = 12, 16
)

// isSubAgent recognises a conversation that its URL says is a sub-agent's, or whose first prompt is an argument of a
// call that is still running: that is how frameworks start an agent as a tool.
func (x *exchange) isSubAgent() bool {
	return strings.HasPrefix(x.r.URL.Path, subAgentPrefix+"/") || slices.ContainsFunc(firstPrompt(x.earlierItems()), x.isDelegated)
}

func (x *exchange) usersRequest() string {
	request := x.r.Header.Get(requestHeader)
	if decoded, err := url.PathUnescape(request); err == nil {
		return decoded
	}
	return request
}

// firstPrompt lists the texts of the first user turn.
func firstPrompt(items []string) []string {
	for _, item := range items {
		if gjson.Get(item, "role").Str != "user" {
			continue
		}
		var texts []string
		for _, block := range gjson.Get(item, "content").Array() {
			if block.IsObject() {
				block = block.Get("text")
			}
			texts = append(texts, block.Str)
		}
		return texts
	}
	return nil
}

func (x *exchange) promptAddress(text string) address {
	digest := sha256.Sum256([]byte(strings.TrimSpace(text)))
	return address{promptKind, x.from.KeyID, string(digest[:])}
}

func (x *exchange) isDelegated(text string) bool {
	value, _ := x.memory.get(x.promptAddress(text))
	return value != nil
}

// rememberPrompts notes the hashes of the released calls' texts.
func (x *exchange) rememberPrompts() {
	calls := x.turn.parts(isApproved)
	if len(calls) == 0 {
		return
	}
	own := firstPrompt(x.earlierItems())
	for _, p := range calls {
		var prompts []address
		watch := func(text string) {
			// An agent that hands on its prompt unchanged, as to a search, has added no words of its own.
			if len(text) >= shortestPrompt && len(prompts) < maxPrompts && !slices.ContainsFunc(own, func(s string) bool { return strings.TrimSpace(s) == strings.TrimSpace(text) }) {
				prompts = append(prompts, x.promptAddress(text))
				x.memory.put(prompts[len(prompts)-1], "", true, 0)
			}
		}
		leaves := proposals.Leaves(p.call.Values())
		slices.SortStableFunc(leaves, func(a, b proposals.Leaf) int { return len(b.Text) - len(a.Text) })
		for _, leaf := range leaves {
			watch(leaf.Text)
		}
		if ids := x.idsOf(x.said([]*part{p})); len(prompts) > 0 && len(ids) > 0 {
			x.memory.put(address{delegationKind, x.from.KeyID, ids[0]}, "", prompts, 0)
		}
	}
}

// endDelegation forgets the texts of a call that has come back in a history, and so has ended.
func (x *exchange) endDelegation(callID string) {
	at := address{delegationKind, x.from.KeyID, callID}
	if prompts, _ := x.memory.get(at); prompts != nil {
		for _, prompt := range append(prompts.([]address), at) {
			x.memory.forget(prompt)
		}
	}
}
