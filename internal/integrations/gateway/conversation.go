package gateway

import (
	"net/http"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
)

const previousKey = "previous_response_id"

// agentRequest is a request, and the history behind it.
type agentRequest struct {
	request string
	members map[string]gjson.Result
	system  gjson.Result
	// historyKey names the request's member that holds the items.
	historyKey string
	items      []item
	// previous is the id of the stored response that the items follow, and stored says that this one will be stored.
	previous string
	stored   bool
	// incomplete is set if the provider adds text that the gateway never sees.
	incomplete bool

	// entries are the items with all that was withheld put back, and rewritten says that this changed them.
	entries   []entry
	rewritten bool
	// itemIDs are the ids by which the items refer to calls.
	itemIDs []string
	// earlier holds the judge's items from the stored responses.
	earlier []string
}

// entry is a stretch of history. The model reads its refused calls and why they were refused. The judge does not,
// since they were never made, and must not count against a limit.
type entry struct{ forModel, forJudge []string }

func (c *agentRequest) member(name string) gjson.Result { return c.members[name] }

// refuseMembers refuses a request that leaves its history, or the delivery of its reply, to the provider.
func (c *agentRequest) refuseMembers(names ...string) error {
	for _, name := range names {
		if value := c.member(name); present(value) && value.Type != gjson.False {
			return invalidf("Gavel's gateway cannot guard a request with %q: send the history itself, and wait for the reply", name)
		}
	}
	return nil
}

// What the gateway remembers between requests, for one key.
type (
	// storedResponse is a response that a later request may name as its previous one.
	storedResponse struct {
		previous string
		entries  []entry
		// altered says that the provider's copy is not what the agent got, and so cannot be continued.
		altered bool
	}
	// storedItem is an item of a response, to which a later request may refer by its id.
	storedItem string
)

// unseen stands for history that the provider holds and the gateway does not, as after a restart.
const unseen = `{"type":"item_reference"}`

// recall completes the request's history from memory.
func (x *exchange) recall() error {
	recallEarlier := x.recallPrevious
	if x.inThread() {
		recallEarlier = x.recallThread
	}
	if err := recallEarlier(); err != nil {
		return err
	}
	for i, item := range x.items {
		if !isReference(item.outline) {
			continue
		}
		stored, err := x.recallStored(itemKind, item.outline.Get("id").Str)
		if err != nil {
			return err
		}
		if stored, ok := stored.(storedItem); ok {
			x.items[i], x.rewritten = itemOf(string(stored)), true
		}
	}
	x.restoreTurns()
	return nil
}

func isReference(item gjson.Result) bool {
	if item.Get("role").Exists() {
		return false
	}
	kind := item.Get("type").Str
	return kind == "item_reference" || kind == "" && item.Get("id").Exists()
}

// recallStored returns nil for an id that is not in memory. All agents share the provider's key, so the provider
// would let one read another's response.
func (x *exchange) recallStored(kind kind, id string) (any, error) {
	value, owner := x.memory.get(address{kind: kind, id: id})
	if value != nil && owner != x.from.KeyID {
		return nil, failf(http.StatusNotFound, "previous_response_not_found", "this key has no response or item %.80q", id)
	}
	return value, nil
}

func (x *exchange) recallPrevious() error {
	var chain [][]entry
	seen := map[string]bool{}
	for id := x.previous; id != ""; {
		value, err := x.recallStored(responseKind, id)
		if err != nil {
			return err
		}
		stored, ok := value.(*storedResponse)
		if !ok || seen[id] {
			chain = append(chain, []entry{{forJudge: []string{unseen}}})
			break
		}
		if seen[id] = true; id == x.previous && stored.altered {
			x.previous, x.entries, x.rewritten = stored.previous, slices.Clone(stored.entries), true
		} else {
			chain = append(chain, stored.entries)
		}
		id = stored.previous
	}
	for _, entries := range slices.Backward(chain) {
		x.earlier = append(x.earlier, forJudge(entries)...)
	}
	return nil
}

func forJudge(entries []entry) []string {
	var items []string
	for _, e := range entries {
		items = append(items, e.forJudge...)
	}
	return items
}

// remember keeps what later requests will need of this turn.
func (x *exchange) remember() {
	x.rememberPrompts()
	x.rememberReply()
	x.rememberCallCount()
	if x.inThread() {
		x.rememberThread()
	}
	if x.stored {
		x.rememberResponse()
	}
	if x.turn.altered() {
		x.rememberAlteredTurn()
	}
}

func (x *exchange) rememberResponse() {
	stored := &storedResponse{x.previous, append(slices.Clip(x.entries), x.turnEntries()...), x.turn.altered()}
	// The items are parts of the request and the reply, and keep those alive.
	size := len(x.request) + len(x.turn.last().envelope.Raw) + sizeOf(stored.entries)
	x.memory.put(address{kind: responseKind, id: x.turn.id()}, x.from.KeyID, stored, size)
	for _, p := range x.turn.parts(isShown) {
		x.memory.put(address{kind: itemKind, id: p.get("id").Str}, x.from.KeyID, storedItem(strings.Clone(p.json)), len(p.json))
	}
}

func (x *exchange) idsOf(items []string) []string {
	var all []string
	for _, item := range items {
		ids, _ := x.callIDs(gjson.Parse(item))
		all = append(all, ids...)
	}
	return all
}

func sizeOf(entries []entry) (size int) {
	for _, e := range entries {
		for _, item := range e.forModel {
			size += len(item)
		}
	}
	return size
}
