package gateway

import (
	"cmp"
	"encoding/json/v2"
	"slices"
	"strconv"

	"github.com/tidwall/gjson"
)

// messagesRelay streams Anthropic's events. It numbers the blocks anew, since the agent gets only some of them.
type messagesRelay struct {
	messages
	out     *eventWriter
	started bool
	// sent counts the blocks that the agent has, and ending is the last reply's message_delta.
	sent   int
	ending string
}

func (messages) newRelay(out *eventWriter) relay { return &messagesRelay{out: out} }

// streamedBlock is a block between its start and its stop.
type streamedBlock struct {
	*part
	// index is the block's number for the agent.
	index   string
	members merged
	input   merged
}

func (m *messagesRelay) forward(events *eventReader) (*reply, error) {
	r, open := &reply{}, map[int64]*streamedBlock{}
	for event := range events.all {
		kind, index := event.Get("type").Str, event.Get("index").Int()
		switch block := open[index]; {
		case kind == "ping":
			m.out.event(`{"type":"ping"}`)
		case kind == "message_start" && !r.envelope.Exists():
			m.start(r, event)
		case !r.envelope.Exists():
			return nil, badReplyf("does not begin with message_start")
		case kind == "content_block_start" && block == nil:
			open[index] = m.startBlock(event)
			r.parts = append(r.parts, open[index].part)
		case kind == "content_block_delta" && block != nil:
			if err := m.addDelta(block, event); err != nil {
				return nil, err
			}
		case kind == "content_block_stop" && block != nil:
			m.stopBlock(r, block, event)
			delete(open, index)
		case kind == "message_delta":
			m.ending = remove(event.Raw, "delta.content")
			r.envelope = gjson.Parse(setMembers(r.envelope.Raw, []byte(event.Get("delta").Raw)))
			r.usage = gjson.Parse(setMembers(cmp.Or(r.usage.Raw, "{}"), []byte(event.Get("usage").Raw)))
		case kind == "message_stop" && len(open) == 0 && present(r.envelope.Get("stop_reason")):
			r.cut = isCutMessage(r.envelope)
			return r, nil
		case slices.Contains([]string{"message_start", "message_stop", "content_block_start", "content_block_delta"}, kind):
			return nil, badReplyf("has its events out of order")
		}
	}
	return nil, events.cut()
}

// start begins a reply. Its message may already have content, and even its end, as when the provider's code makes a call.
func (m *messagesRelay) start(r *reply, event gjson.Result) {
	r.envelope, r.usage = event.Get("message"), event.Get("message.usage")
	m.ending = `{"type":"message_delta","delta":{"stop_reason":` + cmp.Or(r.envelope.Get("stop_reason").Raw, "null") + `,"stop_sequence":null}}`
	if !m.started {
		m.started = true
		m.out.event(remove(set(set(event.Raw, "message.content", "[]"), "message.stop_reason", "null"), "message.incomplete_content"))
	}
	for _, block := range r.envelope.Get("content").ForEach {
		p := blockPart(block)
		if r.parts = append(r.parts, p); passes(p) {
			m.sendBlock(p.json)
		}
	}
}

func (m *messagesRelay) startBlock(event gjson.Result) *streamedBlock {
	block := &streamedBlock{part: blockPart(event.Get("content_block"))}
	for name, value := range event.Get("content_block").ForEach {
		block.members.add(name.Str, value)
	}
	if passes(block.part) {
		block.index = strconv.Itoa(m.sent)
		m.sent++
		m.out.event(set(event.Raw, "index", block.index))
	}
	return block
}

func (m *messagesRelay) addDelta(block *streamedBlock, event gjson.Result) error {
	for name, value := range event.Get("delta").ForEach {
		switch {
		case name.Str == "type" || name.Str == "estimated_tokens":
		case name.Str == "partial_json":
			block.input.add("", value)
		case block.isCall:
			return badReplyf("has a fragment of a tool call that Gavel does not know")
		case name.Str == "citation":
			block.members.add("citations", gjson.Parse(list(value.Raw)))
		default:
			block.members.add(name.Str, value)
		}
	}
	if passes(block.part) {
		m.out.event(set(event.Raw, "index", block.index))
	}
	return nil
}

func (m *messagesRelay) stopBlock(r *reply, block *streamedBlock, event gjson.Result) {
	block.json = block.members.json()
	if raw := block.input.get(""); len(raw) > len(`""`) {
		var input string
		if json.Unmarshal([]byte(raw), &input) == nil && checkJSON(input) {
			block.json = set(block.json, "input", input)
		} else {
			block.refusal = "This call did not run, because its input is not a valid JSON object."
		}
	}
	if passes(block.part) {
		m.out.event(set(event.Raw, "index", block.index))
	}
	if event.Get("incomplete").Bool() { // The block is left out, and the next takes its number.
		if r.parts = filter(r.parts, func(p *part) bool { return p != block.part }); passes(block.part) {
			m.sent--
		}
	}
}

// sendBlock streams a whole block. SDKs look for its text or its input in a delta.
func (m *messagesRelay) sendBlock(block string) {
	index, delta := strconv.Itoa(m.sent), ""
	m.sent++
	if input := gjson.Get(block, "input"); input.IsObject() {
		block, delta = set(block, "input", "{}"), `{"type":"input_json_delta","partial_json":`+quote(input.Raw)+`}`
	} else if text := gjson.Get(block, "text"); gjson.Get(block, "type").Str == "text" && text.Exists() {
		block, delta = set(block, "text", `""`), `{"type":"text_delta","text":`+text.Raw+`}`
	}
	m.out.event(`{"type":"content_block_start","index":` + index + `,"content_block":` + block + `}`)
	if delta != "" {
		m.out.event(`{"type":"content_block_delta","index":` + index + `,"delta":` + delta + `}`)
	}
	m.out.event(`{"type":"content_block_stop","index":` + index + `}`)
}

func (m *messagesRelay) finish(t *turn) {
	for _, p := range t.parts(isApproved) {
		m.sendBlock(p.json)
	}
	if t.notice != "" {
		m.sendBlock(textBlock(t.notice))
	}
	m.out.event(t.withUsage(set(m.ending, "delta", m.withStopReason(t, cmp.Or(gjson.Get(m.ending, "delta").Raw, "{}")))))
	m.out.event(`{"type":"message_stop"}`)
}

func (m *messagesRelay) fail(f *failure) { m.out.event(f.json()) }
