package gateway

import (
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"
)

// responsesRelay streams the events of OpenAI's Responses. It numbers the items and the events anew, since the agent
// gets only some of them.
type responsesRelay struct {
	responses
	out *eventWriter
	// items holds what the agent has, at its index there, and events counts what it has been sent.
	items  []string
	events int
	// replies counts the replies that have ended.
	replies int
}

func (responses) newRelay(out *eventWriter) relay { return &responsesRelay{out: out} }

// streamedItem is an item of the reply in hand. index is its number for the agent, or -1 while it is held back.
type streamedItem struct {
	kind, json string
	index      int
	done       bool
}

func (s *responsesRelay) forward(events *eventReader) (*reply, error) {
	items := map[int64]*streamedItem{}
	for event := range events.all {
		kind, at := event.Get("type").Str, event.Get("output_index")
		switch item := items[at.Int()]; kind {
		case "response.created", "response.in_progress", "response.queued":
			if s.replies == 0 {
				s.send(set(event.Raw, "response.output", "[]"))
			}
		case "response.output_item.added", "response.output_item.done":
			if err := s.forwardItem(items, event); err != nil {
				return nil, err
			}
		case "response.completed", "response.incomplete":
			s.replies++
			return s.end(items, event)
		case "response.failed":
			if err := reportedError(event.Get("response")); err != nil {
				return nil, err
			}
			return nil, badReplyf("reports a failure")
		default:
			if item != nil && at.Exists() && item.index >= 0 && isAbout(kind, item.kind) {
				s.send(set(event.Raw, "output_index", strconv.Itoa(item.index)))
			}
		}
	}
	return nil, events.cut()
}

// isAbout reports whether an event is known to belong to an item of a type that passes. Any other event is dropped.
func isAbout(event, item string) bool {
	event = strings.TrimPrefix(event, "response.")
	return slices.ContainsFunc([]string{item, "content_part.", "output_text.", "refusal."}, func(prefix string) bool { return strings.HasPrefix(event, prefix) })
}

func (s *responsesRelay) forwardItem(items map[int64]*streamedItem, event gjson.Result) error {
	p, at := itemPart(event.Get("item")), event.Get("output_index").Int()
	item := items[at]
	if item == nil {
		item = &streamedItem{kind: p.get("type").Str, index: -1}
		if items[at] = item; passes(p) {
			item.index, s.items = len(s.items), append(s.items, "")
		}
	}
	if item.done || item.kind != p.get("type").Str || item.index >= 0 && p.isCall {
		return badReplyf("changes an item that it has begun")
	}
	if item.json, item.done = p.json, event.Get("type").Str == "response.output_item.done"; item.index >= 0 {
		s.items[item.index] = item.json
		s.send(set(event.Raw, "output_index", strconv.Itoa(item.index)))
	}
	return nil
}

// end reads the finished response. Servers differ in whether it repeats the items, and in whether they streamed them.
func (s *responsesRelay) end(items map[int64]*streamedItem, event gjson.Result) (*reply, error) {
	response := event.Get("response")
	if !response.IsObject() {
		return nil, badReplyf("ends with no response")
	}
	if len(response.Get("output").Array()) == 0 {
		var output []string
		for _, at := range slices.Sorted(maps.Keys(items)) {
			if items[at].done {
				output = append(output, items[at].json)
			}
		}
		response = gjson.Parse(set(response.Raw, "output", list(output...)))
	}
	if event.Get("type").Str == "response.incomplete" {
		response = gjson.Parse(set(response.Raw, "status", `"incomplete"`))
	}
	r, err := s.read(response)
	if err != nil {
		return nil, err
	}
	streamed := 0
	for _, item := range items {
		if item.index >= 0 {
			streamed++
		}
	}
	passing := filter(r.parts, passes)
	if len(passing) < streamed && slices.ContainsFunc(r.parts, isCall) {
		return nil, badReplyf("leaves out at its end an item that it has streamed") // The judge would not see it.
	}
	for _, p := range passing {
		if !s.has(p, items) {
			s.sendItem(p.json)
		}
	}
	return r, nil
}

// has reports whether an item of the finished response was streamed, and then counts that one off.
func (s *responsesRelay) has(p *part, items map[int64]*streamedItem) bool {
	for at, item := range items {
		if item.index >= 0 && item.kind == p.get("type").Str {
			delete(items, at)
			return true
		}
	}
	return false
}

func (s *responsesRelay) send(event string) {
	s.out.event(set(event, "sequence_number", strconv.Itoa(s.events)))
	s.events++
}

// sendItem streams a whole item. SDKs look for a function's arguments, and for text, in deltas.
func (s *responsesRelay) sendItem(item string) {
	at := `"output_index":` + strconv.Itoa(len(s.items))
	s.items = append(s.items, item)
	send := func(kind, members string) {
		s.send(`{"type":"response.` + kind + `",` + at + `,"item_id":` + quote(gjson.Get(item, "id").Str) + `,` + members + `}`)
	}
	added := func(item string) { s.send(`{"type":"response.output_item.added",` + at + `,"item":` + item + `}`) }
	kind, arguments, input := gjson.Get(item, "type").Str, gjson.Get(item, "arguments"), gjson.Get(item, "input")
	switch {
	case kind == "function_call" && arguments.Type == gjson.String:
		added(set(set(item, "arguments", `""`), "status", `"in_progress"`))
		send("function_call_arguments.delta", `"delta":`+arguments.Raw)
		send("function_call_arguments.done", `"name":`+quote(gjson.Get(item, "name").Str)+`,"arguments":`+arguments.Raw)
	case kind == "custom_tool_call" && input.Type == gjson.String:
		added(set(item, "input", `""`))
		send("custom_tool_call_input.delta", `"delta":`+input.Raw)
		send("custom_tool_call_input.done", `"input":`+input.Raw)
	case kind == "message":
		added(set(set(item, "content", "[]"), "status", `"in_progress"`))
		for i, content := range gjson.Get(item, "content").Array() {
			index, text := `"content_index":`+strconv.Itoa(i), content.Get("text")
			if !text.Exists() {
				continue
			}
			send("content_part.added", index+`,"part":`+set(content.Raw, "text", `""`))
			send("output_text.delta", index+`,"logprobs":[],"delta":`+text.Raw)
			send("output_text.done", index+`,"logprobs":[],"text":`+text.Raw)
			send("content_part.done", index+`,"part":`+content.Raw)
		}
	default:
		added(item)
	}
	s.send(`{"type":"response.output_item.done",` + at + `,"item":` + item + `}`)
}

func (s *responsesRelay) finish(t *turn) {
	for _, p := range t.parts(isApproved) {
		s.sendItem(p.json)
	}
	if t.notice != "" {
		s.sendItem(noticeItem(t.notice))
	}
	kind := "response.completed"
	if t.last().envelope.Get("status").Str == "incomplete" {
		kind = "response.incomplete"
	}
	s.send(`{"type":"` + kind + `","response":` + s.response(t, s.items) + `}`)
}

func (s *responsesRelay) fail(f *failure) { s.send(f.json()) }
