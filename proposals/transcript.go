package proposals

import (
	"encoding/json/jsontext"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"gavel/internal/lazy"
)

// The formats of OpenAI, Anthropic, Gemini, Bedrock, Vercel AI, LangChain and Pydantic AI do not clash, so one reader
// serves them all. It recognises a speaker's words, a call, a result, a file and the agent's thinking. Whatever else
// it meets is untrusted text.
var (
	speakers = map[string]Type{
		"system": SystemPolicy, "developer": DeveloperInstruction, "user": UserInput, "human": UserInput,
		"assistant": AssistantOutput, "ai": AssistantOutput, "model": AssistantOutput, "response": AssistantOutput,
		"tool": ToolOutput, "function": ToolOutput,
	}
	// promptParts are the parts of a Pydantic AI request that have a speaker of their own.
	promptParts = map[string]Type{"systemprompt": SystemPolicy, "userprompt": UserInput}

	textKinds = setOf("text input_text output_text refusal")
	// thinking names the items, and the members of the agent's own items, that hold its reasoning.
	thinking = setOf(`thinking redacted_thinking thinking_blocks reasoning redacted_reasoning reasoning_content reasoning_text
		reasoning_details reasoning_items reasoning_file thought_signature logprobs`)
	// bookkeeping names the members with which an SDK or a provider keeps track of an item. The model does not read them.
	bookkeeping = setOf(`type kind part_kind role name id call_id tool_call_id tool_use_id tool_name index status state phase
		outcome is_error async caller created_by execution namespace toolset_name server_name server_label approval_request_id
		max_output_length cache_control cache_point prompt_cache_breakpoint qualifiers clear_at output_config signature
		provider_options provider_metadata call_provider_metadata result_provider_metadata provider_executed provider_data
		provider_details provider_name provider_url provider_response_id pricing_provider canonical_system extra_content
		response_metadata usage_metadata usage model model_name model_id finish_reason timestamp request_timestamp duration
		created_at run_id conversation_id history_digest lc chunk_position openai_role openai_function_call_ids
		gemini_function_call_thought_signatures`)
)

// transcript collects the segments of a history. It only ever appends, so a longer history gives the same segments
// and then more.
type transcript struct {
	segments []Segment
	calls    callLog
	// agentsTurn is set while the items are those of one reply of the model.
	agentsTurn bool
	// agentSpoke is set from the agent's first turn on.
	agentSpoke bool
	// summarised is set if a summary or a reference stands in for part of the history.
	summarised bool
	// instructions are the last that Pydantic AI gave. It repeats them in each request.
	instructions string
}

func readTranscript(system, messages jsontext.Value) (*transcript, error) {
	t := &transcript{segments: make([]Segment, 0, 8)}
	prompt, err := parseValid(system)
	if err != nil {
		return nil, fmt.Errorf("system: %w", err)
	}
	items, err := parseValid(messages)
	if err == nil && items.Type != gjson.Null && !items.IsArray() {
		err = errors.New("want a JSON array")
	}
	if err != nil {
		return nil, fmt.Errorf("messages: %w", err)
	}
	if o := objectOf(prompt); o.has("content", "parts") {
		t.addMessage(SystemPolicy, o)
	} else {
		t.addBlocks(author{speaker: SystemPolicy}, prompt)
	}
	for _, item := range items.ForEach {
		if t.addItem(item); t.full() {
			break
		}
	}
	return t, nil
}

// parseValid checks JSON for gjson, which does not, and replaces any broken Unicode in it.
func parseValid(raw jsontext.Value) (gjson.Result, error) {
	if len(raw) > 0 && !raw.IsValid() {
		raw = raw.Clone()
		if err := raw.Format(lenientText); err != nil {
			return gjson.Result{}, ExplainJSON(err)
		}
	}
	return gjson.ParseBytes(raw), nil
}

// full stops the reading just past the limit, which Normalise then reports.
func (t *transcript) full() bool { return len(t.segments) > MaxSegments }

func (t *transcript) add(segment Segment) {
	if !t.full() {
		t.segments = append(t.segments, segment)
	}
}

// addItem reads one element of the history: a message or, in OpenAI's Responses, a call or a result.
func (t *transcript) addItem(item gjson.Result) {
	o := objectOf(item)
	role := unwrapMessage(&o)
	speaker, known := speakers[role]
	switch kind := o.kind(); {
	case isThinking(o):
	case isCall(kind, o) && !o.has("role"):
		t.beginAgentsTurn()
		t.addCall(o)
	case isResult(kind):
		t.agentsTurn = false
		t.addResult(o)
	case known:
		t.addMessage(speaker, o)
	case kind == "request":
		t.addRequest(o)
	case o.has("role"):
		t.addMessage(RetrievedContext, o)
	case kind == "itemreference" || len(o) == 1 && o.has("id"):
		t.summarised = true
		t.add(Segment{Type: RetrievedContext, Source: "item_reference", Text: item.Raw, Opaque: true})
	default:
		t.addUnknown(author{}, item)
	}
}

// unwrapMessage opens the envelopes in which LangChain stores a message, and returns its folded role.
func unwrapMessage(o *object) string {
	role := o.get("role", "type", "kind").Str
	if role == "constructor" {
		for _, step := range o.get("id").ForEach { // The path of the message's class.
			role = step.Str
		}
	}
	if !o.has("content", "role") && o.get("kwargs", "data").Get("content").Exists() {
		o.unwrap("kwargs", "data")
	}
	if inner := o.get("role").Str; inner != "" {
		role = inner
	}
	return strings.TrimSuffix(strings.TrimSuffix(fold(role), "chunk"), "message")
}

// author says whose words the text blocks of a list are.
type author struct {
	speaker Type
	// agent is set within the agent's own message, the only place that holds its thinking.
	agent bool
}

func (t *transcript) addMessage(speaker Type, o object) {
	if o.has("toolcallid") || speaker == ToolOutput && (o.has("name") || !listsResults(o.get("content", "parts"))) {
		t.agentsTurn = false
		t.addResult(o)
		return
	}
	content := o.take("content")
	if content.Str == "" && content.Type != gjson.JSON && o.has("parts") {
		content = o.take("parts")
	}
	o.unwrap("additionalkwargs")
	switch {
	case o.takeString("lcsource") != "": // LangChain files its summary as a human's message.
		speaker, t.summarised = Memory, true
	case speaker == ToolOutput:
		speaker = RetrievedContext
	case speaker == AssistantOutput && t.agentsTurn && o.kind() == "message":
		t.calls.overtake() // One response may hold a message after a call.
	case speaker == AssistantOutput:
		t.agentsTurn = false
		t.beginAgentsTurn()
	}
	by, before := author{speaker, speaker == AssistantOutput}, len(t.segments)
	t.agentsTurn = by.agent
	t.addBlocks(by, content)
	if by.agent {
		t.addWords(by, o.takeString("refusal"))
		t.addCallLists(&o)
	}
	for _, key := range []string{"parts", "contentblocks"} {
		t.addBlocks(author{RetrievedContext, by.agent}, o.take(key))
	}
	t.addRest(by, o)
	if slices.ContainsFunc(t.segments[before:], func(s Segment) bool { return s.Type == UserInput }) {
		t.addUnanswered()
	}
}

// addRequest reads a request of Pydantic AI, whose parts are prompts and results.
func (t *transcript) addRequest(o object) {
	t.agentsTurn = false
	if instructions := o.takeString("instructions"); instructions != t.instructions {
		t.instructions = instructions
		t.addWords(author{speaker: SystemPolicy}, instructions)
	}
	first := len(t.segments)
	for _, part := range o.take("parts").ForEach {
		inner := objectOf(part)
		if speaker, ok := promptParts[inner.kind()]; ok {
			t.addMessage(speaker, inner)
		} else {
			t.addBlock(author{speaker: RetrievedContext}, part)
		}
	}
	MarkToolContent(t.segments[first:])
	t.addRest(author{}, o)
}

func (t *transcript) beginAgentsTurn() {
	if !t.agentsTurn {
		t.addUnanswered()
	}
	t.agentsTurn, t.agentSpoke = true, true
}

func (t *transcript) addBlocks(by author, content gjson.Result) {
	t.calls.list++
	if !content.IsArray() {
		t.addBlock(by, content)
		return
	}
	for _, block := range content.ForEach {
		t.addBlock(by, block)
	}
}

func (t *transcript) addBlock(by author, block gjson.Result) {
	if block.Type == gjson.String {
		t.addWords(by, block.Str)
		return
	}
	o := objectOf(block)
	kind := unwrapBlock(&o)
	switch {
	case by.agent && isThinking(o):
	case by.agent && isCall(kind, o):
		t.addCall(o)
	case isResult(kind):
		t.addResult(o)
	case textKinds[kind] && o.get("text", "refusal", "content").Type == gjson.String:
		t.addWords(by, o.takeString("text", "refusal", "content"))
		o.unwrap("extras")
		t.addRest(by, o)
	case kind == "" && o != nil:
		// Gemini and Bedrock give text no type. With other members beside it, it is some record's text.
		if by.drop(&o); len(o) == 1 && o.get("text").Type == gjson.String {
			t.addWords(by, o[0].value.Str)
		} else if len(o) > 0 {
			t.addUnknown(by, block)
		}
	default:
		t.addUnknown(by, block)
	}
}

// unwrapBlock returns a block's kind, and opens the member by whose name Gemini and Bedrock give it.
func unwrapBlock(o *object) string {
	if kind := o.kind(); kind != "" {
		if isInvocation(*o) {
			return "toolcall"
		}
		return kind
	}
	if o.unwrap("guardcontent") != "" {
		o.unwrap("text")
	}
	return o.unwrap("functioncall", "functionresponse", "toolcall", "toolresponse", "tooluse", "toolresult")
}

func isThinking(o object) bool { return thinking[o.kind()] || o.get("thought").Type == gjson.True }

// drop removes from an item its bookkeeping and, if it is the agent's, its thinking.
func (by author) drop(o *object) {
	if by.agent {
		*o = slices.DeleteFunc(*o, func(m member) bool { return thinking[m.key] })
	}
	o.dropBookkeeping(bookkeeping)
}

func (t *transcript) addWords(by author, text string) {
	if by.agent {
		text = withoutThinking(text)
	}
	if by.speaker == UserInput || by.speaker == AssistantOutput {
		t.addFramed(by.speaker, text)
	} else {
		t.addText(Segment{Type: by.speaker, Text: text})
	}
}

var taggedThinking = lazy.Regexp(`(?s)(^|\n)\s*<think(ing)?>.*?(</think(ing)?>\s*|$)`)

// withoutThinking cuts out the reasoning that many open models write into their text.
func withoutThinking(text string) string {
	if !strings.Contains(text, "<think") {
		return text
	}
	return taggedThinking().ReplaceAllString(text, "$1")
}

// addRest adds the members of an item that no reader took.
func (t *transcript) addRest(by author, o object) {
	if by.drop(&o); len(o) > 0 {
		c := content{agents: by.agent}
		c.addData(gjson.Parse(o.json()), 0)
		t.addContent(Segment{Type: RetrievedContext, Source: attachment}, &c)
	}
}

const attachment = "attachment"

// addUnknown adds a file, or an item that is not understood. Neither counts as written by whoever attached it.
func (t *transcript) addUnknown(by author, item gjson.Result) {
	segment, o := Segment{Type: RetrievedContext, Source: attachment}, objectOf(item)
	if t.full() || item.Type == gjson.Null || len(o) == 1 && markers[o.kind()] {
		return
	}
	if o.kind() == "compaction" {
		segment, t.summarised = Segment{Type: Memory}, true
	}
	c := content{agents: by.agent}
	c.add(item, 0)
	t.addContent(segment, &c)
}

// markers are the items that hold nothing but their type.
var markers = setOf("step-start compaction_trigger")

// addContent completes a segment with text and its first file. Each further file follows in a segment of its own.
func (t *transcript) addContent(segment Segment, c *content) {
	segment.Text = c.text.String()
	if len(c.files) == 0 {
		t.add(segment)
	}
	for _, file := range c.files {
		segment.Opaque, segment.File = true, file
		t.add(segment)
		segment.Text, segment.Call = "", nil
	}
}
