package gateway

import (
	"net/http"
	"slices"
	"strconv"

	"github.com/tidwall/gjson"
)

// thread is a conversation that an agent has asked Anthropic to hold, as its SDK's tool runner does by default. The
// gateway holds it instead and sends the whole, since Anthropic's copy cannot be continued twice or corrected.
type thread struct {
	// opening holds the system prompt and the tools, which only the first request gives.
	opening string
	entries []entry
}

func (x *exchange) inThread() bool {
	return x.protocol == (messages{}) && x.member("thread").IsObject()
}

func (x *exchange) recallThread() error {
	x.rewritten = true
	id := x.member("thread").Get("previous_message_id").Str
	if id == "" {
		return nil
	}
	value, _ := x.memory.get(address{threadKind, x.from.KeyID, id})
	t, ok := value.(*thread)
	if !ok {
		// On this code the SDK sends its own copy of the history.
		f := failf(http.StatusNotFound, "not_found_error", "the gateway does not hold this thread: send its whole history")
		f.body = set(f.json(), "error.details.error_code", `"thread_not_found"`)
		return f
	}
	for name, value := range gjson.Parse(t.opening).ForEach {
		if !present(x.member(name.Str)) {
			x.members[name.Str], x.request = value, set(x.request, name.Str, value.Raw)
		}
	}
	x.system, x.entries = x.member("system"), slices.Clone(t.entries)
	return nil
}

func (x *exchange) rememberThread() {
	t := &thread{opening: "{}"}
	for _, name := range []string{"system", "tools"} {
		if value := x.member(name); present(value) {
			t.opening = set(t.opening, name, value.Raw)
		}
	}
	for _, e := range append(slices.Clip(x.entries), x.turnEntries()...) {
		t.entries = append(t.entries, entry{withoutCacheMarks(e.forModel), e.forJudge})
	}
	x.memory.put(address{threadKind, x.from.KeyID, x.turn.id()}, x.from.KeyID, t, len(x.request)+sizeOf(t.entries))
}

// withoutCacheMarks keeps the marks of each turn from adding up past the four that a request may have.
func withoutCacheMarks(items []string) []string {
	items = slices.Clone(items)
	for i, item := range items {
		for at, block := range gjson.Get(item, "content").ForEach {
			if block.Get("cache_control").Exists() {
				items[i] = remove(items[i], "content."+strconv.Itoa(int(at.Num))+".cache_control")
			}
		}
	}
	return items
}
