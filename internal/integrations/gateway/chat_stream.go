package gateway

import (
	"cmp"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"
)

// chatRelay streams chunks of chat completions.
type chatRelay struct {
	chat
	out *eventWriter
	// first is the answer's first chunk, whose id all the others carry.
	first string
	// hasRole and hasText say what the agent has been sent. It joins every string, so a role must not come twice.
	hasRole, hasText bool
}

func (chat) newRelay(out *eventWriter) relay { return &chatRelay{out: out} }

// chatReply collects the first choice of one reply.
type chatReply struct {
	message merged
	calls   []*chatCall
	byIndex map[int64]*chatCall
	finish  string
	usage   gjson.Result
	hasText bool
}

// chatCall collects one call. inner is its function, or for a legacy call the whole of it.
type chatCall struct {
	outer, innerKey string
	inner           merged
}

func (c *chatRelay) forward(events *eventReader) (*reply, error) {
	r := &chatReply{byIndex: map[int64]*chatCall{}}
	for chunk := range events.all {
		if err := c.forwardChunk(r, chunk); err != nil {
			return nil, err
		}
	}
	// Some servers leave out one of the two signs of the end. That will do for text, but not for a call.
	if ended := r.finish != ""; events.err != nil || !ended && !events.done || len(r.calls) > 0 && (!ended || !events.done) {
		return nil, events.cut()
	}
	whole := &reply{
		envelope: gjson.Parse(`{"choices":[{"finish_reason":` + quote(r.finish) + `}]}`),
		usage:    r.usage, cut: isCutChoice(r.finish), parts: []*part{{json: r.message.json()}},
	}
	for _, call := range r.calls {
		p := &part{json: call.inner.json(), isCall: true}
		if call.innerKey != "" {
			p.json = set(call.outer, call.innerKey, p.json)
		}
		whole.parts = append(whole.parts, p)
	}
	return whole, nil
}

func (c *chatRelay) forwardChunk(r *chatReply, chunk gjson.Result) error {
	if c.first == "" && chunk.Get("id").Str != "" {
		c.first = remove(chunk.Raw, "usage")
	}
	var kept []string
	for _, choice := range chunk.Get("choices").ForEach {
		delta, calls := splitCalls(choice.Get("delta"))
		edited := remove(choice.Raw, "message")
		if choice.Get("index").Int() != 0 {
			if len(calls) > 0 {
				return errSecondChoice
			}
			kept = append(kept, set(edited, "delta", delta))
			continue
		}
		for _, call := range calls {
			if r.addCall(call); len(r.calls) > maxCalls {
				return errTooManyCalls
			}
		}
		r.finish = cmp.Or(choice.Get("finish_reason").Str, r.finish)
		if delta = c.passDelta(r, delta); delta != "{}" {
			kept = append(kept, set(set(edited, "delta", delta), "finish_reason", "null"))
		}
	}
	data := chunk.Raw
	if usage := chunk.Get("usage"); present(usage) {
		r.usage, data = usage, set(data, "usage", "null")
	}
	if len(kept) > 0 {
		if id := gjson.Get(c.first, "id"); id.Exists() {
			data = set(data, "id", id.Raw)
		}
		c.out.data(set(data, "choices", list(kept...)))
	}
	return nil
}

// passDelta notes a fragment of the message, and returns it as the agent should get it.
func (c *chatRelay) passDelta(r *chatReply, delta string) string {
	for name, value := range gjson.Parse(delta).ForEach {
		switch name.Str {
		case "role":
			if c.hasRole {
				delta = remove(delta, "role")
			}
			c.hasRole = true
			continue
		case "content":
			if value.Str != "" && !r.hasText && c.hasText {
				delta = set(delta, "content", `"\n\n`+value.Raw[1:])
			}
			if value.Str != "" {
				r.hasText, c.hasText = true, true
			}
		}
		r.message.add(name.Str, value)
	}
	return strings.TrimSpace(delta)
}

func (r *chatReply) addCall(fragment gjson.Result) {
	index, id := fragment.Get("index").Int(), fragment.Get("id").Str
	call := r.byIndex[index]
	// Some servers give every call the same index.
	if call == nil || id != "" && gjson.Get(call.outer, "id").Str != "" && id != gjson.Get(call.outer, "id").Str {
		call = &chatCall{outer: "{}"}
		r.calls, r.byIndex[index] = append(r.calls, call), call
	}
	for name, value := range fragment.ForEach {
		switch {
		case name.Str == "index" || !present(value):
		case name.Str == "function" || name.Str == "custom":
			call.innerKey = name.Str
			for name, value := range value.ForEach {
				call.addInner(name.Str, value)
			}
		case name.Str == "name" || name.Str == "arguments":
			call.addInner(name.Str, value)
		case value.Raw != `""`:
			call.outer = set(call.outer, gjson.Escape(name.Str), value.Raw)
		}
	}
}

func (c *chatCall) addInner(name string, value gjson.Result) {
	if name != "name" || c.inner.get(name) != value.Raw { // Some servers repeat the name in every fragment.
		c.inner.add(name, value)
	}
}

func (c *chatRelay) send(delta, finish string) {
	c.out.data(set(cmp.Or(c.first, "{}"), "choices", `[{"index":0,"delta":`+delta+`,"finish_reason":`+finish+`}]`))
}

func (c *chatRelay) finish(t *turn) {
	if !c.hasRole {
		c.send(`{"role":"assistant"}`, "null")
	}
	if t.notice != "" {
		c.send(c.passDelta(&chatReply{}, `{"content":`+quote(t.notice)+`}`), "null")
	}
	for i, p := range t.parts(isApproved) {
		call := p.json
		if !isLegacy(call) {
			call = set(call, "index", strconv.Itoa(i))
		}
		c.send(withCalls("{}", []string{call}), "null")
	}
	c.send("{}", quote(c.finishReason(t)))
	if present(t.last().usage) {
		c.out.data(t.withUsage(set(cmp.Or(c.first, "{}"), "choices", "[]")))
	}
	c.out.data("[DONE]")
}

func (c *chatRelay) fail(f *failure) { c.out.data(f.json()) }
