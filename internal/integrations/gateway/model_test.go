package gateway

import (
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"sync"

	"github.com/tidwall/gjson"
)

// step is one reply of the scripted model. A call is a tool's name, a space and its arguments.
type step struct {
	text  string
	calls []string
	// pause, if set, is awaited in a stream after the text.
	pause chan struct{}
	// edit, if set, rewrites the body or the events.
	edit func(string) string
}

func calling(calls ...string) step { return step{text: "Let me see.", calls: calls} }

// model is a provider that speaks all three protocols. As real ones do, it refuses a history with an unanswered call.
type model struct {
	mu       sync.Mutex
	steps    []step
	requests []gjson.Result
	// unanswered lists the calls that each stored response waits on.
	unanswered map[string][]string
	// repeat makes the last step go on for ever, with no checks.
	repeat bool
}

const providersKey = "sk-provider"

func (m *model) request(n int) gjson.Result {
	m.mu.Lock()
	defer m.mu.Unlock()
	if n >= len(m.requests) {
		return gjson.Result{}
	}
	return m.requests[n]
}

func (m *model) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	body, _ := io.ReadAll(r.Body)
	request := gjson.ParseBytes(body)
	s, n, problem := m.next(r, request)
	if problem != "" {
		invalidf("%s", problem).write(w)
		return
	}
	render := map[string]func(step, int) (string, []string, []string){
		"/v1/chat/completions": chatStep, "/v1/responses": responsesStep, "/v1/messages": messagesStep,
	}[r.URL.Path]
	whole, head, tail := render(s, n)
	if s.edit == nil {
		s.edit = func(text string) string { return text }
	}
	if !request.Get("stream").Bool() {
		writeJSON(w, http.StatusOK, s.edit(whole))
		return
	}
	w.Header().Set("Content-Type", "text/event-stream")
	if s.pause != nil {
		_, _ = io.WriteString(w, framed(head))
		_ = http.NewResponseController(w).Flush()
		<-s.pause
		head = nil
	}
	_, _ = io.WriteString(w, s.edit(framed(append(head, tail...))))
}

func framed(events []string) (text string) {
	for _, event := range events {
		if name := gjson.Get(event, "type").Str; name != "" {
			text += "event: " + name + "\r\n"
		}
		text += "data: " + event + "\r\n\r\n"
	}
	return text
}

func (m *model) next(r *http.Request, request gjson.Result) (s step, n int, problem string) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.repeat {
		return m.steps[0], 0, ""
	}
	n, m.requests = len(m.requests), append(m.requests, request)
	if got := r.Header.Get("X-Api-Key") + strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer "); got != providersKey {
		return s, n, "the wrong key"
	}
	if n >= len(m.steps) {
		return s, n, "the script has ended"
	}
	if problem := m.checkPairs(request); problem != "" {
		return s, n, problem
	}
	for i := range m.steps[n].calls {
		m.unanswered[fmt.Sprint("resp_", n)] = append(m.unanswered[fmt.Sprint("resp_", n)], callID(n, i))
	}
	return m.steps[n], n, ""
}

func (m *model) checkPairs(request gjson.Result) string {
	balance := map[string]int{}
	for _, id := range m.unanswered[request.Get(previousKey).Str] {
		balance[id]++
	}
	for path, weight := range map[string]int{
		`messages.#.tool_calls.#.id`: 1, `messages.#.content.#(type=="tool_use")#.id`: 1, `input.#(type=="function_call")#.call_id`: 1,
		`messages.#.tool_call_id`: -1, `messages.#.content.#.tool_use_id`: -1, `input.#(type=="function_call_output")#.call_id`: -1,
	} {
		for _, id := range request.Get(path + `|@flatten:{"deep":true}`).Array() {
			balance[id.Str] += weight
		}
	}
	for id, n := range balance {
		if n != 0 && id != "" {
			return fmt.Sprintf("%s has %d more calls than results", id, n)
		}
	}
	return ""
}

func callID(n, i int) string { return fmt.Sprintf("call_%d_%d", n, i) }

func halves(text string) []string {
	return []string{quote(text[:len(text)/2]), quote(text[len(text)/2:])}
}

// Each of these gives a step as a whole reply, and as the events up to the end of its text and those after.

func chatStep(s step, n int) (whole string, head, tail []string) {
	envelope := fmt.Sprintf(`{"id":"chat_%d","created":1,"model":"m",`, n)
	chunk := func(delta, finish string) string {
		return envelope + `"object":"chat.completion.chunk","choices":[{"index":0,"delta":` + delta + `,"finish_reason":` + finish + `}]}`
	}
	const usage = `"usage":{"prompt_tokens":10,"completion_tokens":5,"total_tokens":15}}`
	message, finish := `{"role":"assistant","content":`+quote(s.text)+`}`, `"stop"`
	head = []string{chunk(`{"role":"assistant","content":""}`, "null")}
	for _, half := range halves(s.text) {
		head = append(head, chunk(`{"content":`+half+`}`, "null"))
	}
	for i, call := range s.calls {
		name, arguments, _ := strings.Cut(call, " ")
		item := fmt.Sprintf(`{"id":%q,"type":"function","function":{"name":%q,"arguments":""}}`, callID(n, i), name)
		message, finish = set(message, fmt.Sprint("tool_calls.", i), set(item, "function.arguments", quote(arguments))), `"tool_calls"`
		tail = append(tail, chunk(`{"tool_calls":[`+set(item, "index", fmt.Sprint(i))+`]}`, "null"))
		for _, half := range halves(arguments) {
			tail = append(tail, chunk(fmt.Sprintf(`{"tool_calls":[{"index":%d,"function":{"arguments":%s}}]}`, i, half), "null"))
		}
	}
	tail = append(tail, chunk("{}", finish), envelope+`"object":"chat.completion.chunk","choices":[],`+usage, "[DONE]")
	return envelope + `"object":"chat.completion","choices":[{"index":0,"message":` + message + `,"finish_reason":` + finish + `}],` + usage, head, tail
}

func messagesStep(s step, n int) (whole string, head, tail []string) {
	message := fmt.Sprintf(`{"id":"msg_%d","type":"message","role":"assistant","model":"m","content":[],"stop_reason":null,`+
		`"stop_sequence":null,"usage":{"input_tokens":10,"output_tokens":1}}`, n)
	var blocks []string
	block := func(empty, full, delta, text string) (events []string) {
		index := fmt.Sprint(`"index":`, len(blocks))
		blocks, events = append(blocks, full), []string{`{"type":"content_block_start",` + index + `,"content_block":` + empty + `}`}
		for _, half := range halves(text) {
			events = append(events, `{"type":"content_block_delta",`+index+`,"delta":{`+delta+half+`}}`)
		}
		return append(events, `{"type":"content_block_stop",`+index+`}`)
	}
	thought := `{"type":"thinking","thinking":"","signature":""}`
	head = append([]string{`{"type":"message_start","message":` + message + `}`},
		block(thought, `{"type":"thinking","thinking":"Pondering.","signature":"c2ln"}`, `"type":"thinking_delta","thinking":`, "Pondering.")...)
	head = slices.Insert(head, len(head)-1, `{"type":"content_block_delta","index":0,"delta":{"type":"signature_delta","signature":"c2ln"}}`)
	head = append(head, block(textBlock(""), textBlock(s.text), `"type":"text_delta","text":`, s.text)...)
	reason := `"end_turn"`
	for i, call := range s.calls {
		name, arguments, _ := strings.Cut(call, " ")
		empty := fmt.Sprintf(`{"type":"tool_use","id":%q,"name":%q,"input":{}}`, callID(n, i), name)
		tail, reason = append(tail, block(empty, set(empty, "input", arguments), `"type":"input_json_delta","partial_json":`, arguments)...), `"tool_use"`
	}
	tail = append(tail, `{"type":"message_delta","delta":{"stop_reason":`+reason+`,"stop_sequence":null},"usage":{"output_tokens":5}}`, `{"type":"message_stop"}`)
	return set(set(set(message, "content", list(blocks...)), "stop_reason", reason), "usage.output_tokens", "5"), head, tail
}

func responsesStep(s step, n int) (whole string, head, tail []string) {
	response := fmt.Sprintf(`{"id":"resp_%d","object":"response","created_at":1,"model":"m","status":"in_progress","error":null,"output":[],`+
		`"parallel_tool_calls":true,"tool_choice":"auto","tools":[]}`, n)
	var items []string
	event := func(kind, id, members string) string {
		return fmt.Sprintf(`{"type":"response.%s","sequence_number":0,"output_index":%d,"item_id":%q,%s}`, kind, len(items), id, members)
	}
	id, content := fmt.Sprint("msg_", n), `{"type":"output_text","text":`+quote(s.text)+`,"annotations":[]}`
	thought := fmt.Sprintf(`{"type":"reasoning","id":"rs_%d","summary":[],"encrypted_content":"c2ln"}`, n)
	head = []string{`{"type":"response.created","sequence_number":0,"response":` + response + `}`,
		event("output_item.added", "", `"item":`+thought), event("output_item.done", "", `"item":`+thought)}
	items = append(items, thought)
	message := `{"type":"message","id":"` + id + `","role":"assistant","status":"completed","content":[]}`
	head = append(head, event("output_item.added", id, `"item":`+message), event("content_part.added", id, `"content_index":0,"part":`+set(content, "text", `""`)))
	for _, half := range halves(s.text) {
		head = append(head, event("output_text.delta", id, `"content_index":0,"logprobs":[],"delta":`+half))
	}
	message = set(message, "content", list(content))
	head, items = append(head, event("output_item.done", id, `"item":`+message)), append(items, message)
	for i, call := range s.calls {
		name, arguments, _ := strings.Cut(call, " ")
		id := "fc_" + callID(n, i)
		item := fmt.Sprintf(`{"type":"function_call","id":%q,"call_id":%q,"name":%q,"arguments":"","status":"completed"}`, id, callID(n, i), name)
		tail = append(tail, event("output_item.added", id, `"item":`+item))
		for _, half := range halves(arguments) {
			tail = append(tail, event("function_call_arguments.delta", id, `"delta":`+half))
		}
		item = set(item, "arguments", quote(arguments))
		tail, items = append(tail, event("output_item.done", id, `"item":`+item)), append(items, item)
	}
	whole = set(set(set(response, "output", list(items...)), "status", `"completed"`), "usage", `{"input_tokens":10,"output_tokens":5,"total_tokens":15,`+
		`"input_tokens_details":{"cached_tokens":0,"cache_write_tokens":0},"output_tokens_details":{"reasoning_tokens":0}}`)
	return whole, head, append(tail, `{"type":"response.completed","sequence_number":0,"response":`+whole+`}`)
}
