package proposals

import (
	"cmp"
	"encoding/json/jsontext"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
)

func hasSuffix(kind string, suffixes ...string) bool {
	return slices.ContainsFunc(suffixes, func(suffix string) bool { return strings.HasSuffix(kind, suffix) })
}

func isCall(kind string, o object) bool {
	return hasSuffix(kind, "toolcall", "functioncall", "tooluse") || strings.HasSuffix(o.get("type").Str, "_call")
}

func isResult(kind string) bool {
	return hasSuffix(kind, "calloutput", "toolsearchoutput", "toolresult", "toolreturn", "toolresponse", "functionresponse", "retryprompt")
}

// isInvocation recognises the part in which Vercel AI's UI messages hold a call and, once it has run, its result.
func isInvocation(o object) bool {
	kind := o.get("type").Str
	return o.has("toolcallid") && o.has("state") && (strings.HasPrefix(kind, "tool-") || kind == "dynamic-tool")
}

// listsResults tells a tool message that holds results, as Vercel AI's does, from one that is a result.
func listsResults(content gjson.Result) bool {
	if !content.IsArray() {
		return false
	}
	for _, block := range content.ForEach {
		if o := objectOf(block); isResult(unwrapBlock(&o)) {
			return true
		}
	}
	return false
}

// runsAtProvider reports whether the provider ran a tool itself, so that the policy's trust in a tool of that name
// does not apply.
func runsAtProvider(o object) bool {
	kind := o.kind()
	return o.get("providerexecuted").Bool() || o.get("execution").Str == "server" || o.has("tooltype") ||
		strings.HasPrefix(o.get("environment").Get("type").Str, "container") ||
		strings.HasPrefix(kind, "server") || strings.HasPrefix(kind, "mcp") || strings.HasPrefix(kind, "builtin")
}

// isWhole recognises the item, with no call_id, in which OpenAI's Responses give both a call that the provider ran and
// its result.
func isWhole(o object) bool {
	return strings.HasSuffix(o.get("type").Str, "_call") && !o.has("callid") && !hasSuffix(o.kind(), "functioncall", "toolcall")
}

// ReadCall reads the item with which a model calls a tool, in any format that a transcript may have. The call is not
// yet normalised. A tool that takes no JSON arguments, such as OpenAI's shell, is named after the item's type, and
// its arguments are the item's own members.
func ReadCall(item jsontext.Value) Call {
	o := objectOf(gjson.ParseBytes(item))
	return takeCall(&o)
}

func takeCall(o *object) Call {
	o.unwrap("function", "custom")
	name := o.takeString("name", "toolname", "tooltype")
	if name == "" {
		name = strings.TrimSuffix(strings.TrimPrefix(o.get("type").Str, "tool-"), "_call")
	}
	if space := o.get("namespace", "toolsetname").Str; space != "" && space != name {
		name = space + "." + name
	}
	// LangChain leaves a streamed call's input empty, beside the JSON that it collected.
	if o.get("partialjson").Str != "" && holdsOnly(o.get("input"), 0, isBlank) {
		return Call{Name: name, Arguments: jsontext.Value(o.take("partialjson").Raw)}
	}
	if o.has("arguments", "args") || o.get("input").IsObject() {
		return Call{Name: name, Arguments: jsontext.Value(o.take("arguments", "args", "input").Raw)}
	}
	if isWhole(*o) {
		return Call{Name: name} // What the model wrote cannot be told from what the tool found.
	}
	var arguments, rest object
	for _, m := range *o {
		if bookkeeping[m.key] || thinking[m.key] || outputs[m.key] || m.value.Type == gjson.Null {
			rest = append(rest, m)
		} else {
			arguments = append(arguments, m)
		}
	}
	*o = rest
	return Call{Name: name, Arguments: jsontext.Value(arguments.json())}
}

// addCallLists reads the calls that stand beside a message's content.
func (t *transcript) addCallLists(o *object) {
	for _, key := range []string{"toolcalls", "invalidtoolcalls", "toolcallchunks", "functioncall"} {
		for o.has(key) {
			t.calls.list++
			calls := o.take(key)
			if !calls.IsArray() {
				calls = gjson.Parse("[" + calls.Raw + "]")
			}
			for _, call := range calls.ForEach {
				if inner := objectOf(call); inner != nil {
					t.addCall(inner)
				} else {
					t.addUnknown(author{}, call)
				}
			}
		}
	}
}

func (t *transcript) addCall(o object) {
	o.unwrap("extras")
	kind, hosted, whole := o.kind(), runsAtProvider(o), isWhole(o)
	id := o.get("callid", "toolcallid", "tooluseid", "id").String()
	if kind == "imagegenerationcall" {
		o.asFile("result")
	}
	call := takeCall(&o)
	logged := &loggedCall{Call: earlierCall(call.Name, call.Arguments), id: id, hosted: hosted || whole}
	answered := slices.ContainsFunc(o, func(m member) bool { return outputs[m.key] && m.value.Type != gjson.Null })
	if !whole && (!answered || kind == "invalidtoolcall") {
		t.calls.add(logged)
		t.addRest(author{agent: true}, o)
		return
	}
	o = slices.DeleteFunc(o, func(m member) bool { return thinking[m.key] })
	c := readOutput(o)
	// The model has read more of a search than any snippets show.
	if !answered || kind == "websearchcall" {
		c.files = append(c.files, nil)
	}
	t.addContent(logged.segment(), c)
}

func (t *transcript) addResult(o object) {
	name, hosted := o.takeString("name", "toolname"), runsAtProvider(o)
	segment := Segment{Type: ToolOutput, Source: name}
	call, sure := t.calls.answer(o.get("toolcallid", "tooluseid", "callid", "id").String(), name)
	if call != nil {
		segment = call.segment()
		segment.Source = cmp.Or(call.Name, name)
		if call.shown {
			segment.Call = nil // Limits count each call once.
		}
	}
	if name != "" && name != segment.Source && !isLabel(name) {
		o = append(o, member{quoted: `"name"`, value: gjson.Parse(quote(name))})
	}
	if hosted || !sure {
		segment.Trust = Untrusted
	}
	t.addContent(segment, readOutput(o))
}

// addUnanswered gives a segment to each call that the conversation has moved on from without its result.
func (t *transcript) addUnanswered() {
	t.calls.overtake()
	for _, call := range t.calls.open {
		if !call.answered {
			call.shown = true
			t.add(Segment{Type: ToolOutput, Trust: Untrusted, Source: call.Name, Call: call.Call})
		}
	}
	t.calls.open, t.calls.overtaken = nil, 0
}

// loggedCall is a call that the history holds.
type loggedCall struct {
	*Call
	id string
	// list numbers the list that held it. LangChain gives a call in two.
	list                               int
	hosted, answered, overtaken, shown bool
}

func (c *loggedCall) segment() Segment {
	segment := Segment{Type: ToolOutput, Source: c.Name, Call: c.Call}
	if c.hosted {
		segment.Trust = Untrusted
	}
	return segment
}

// callLog pairs each result with the call that asked for it.
type callLog struct {
	// open holds the calls of the agent's last turn, of which the first overtaken have had a message after them.
	open      []*loggedCall
	overtaken int
	// waiting holds calls under their id and, for Gemini's results that have none, their tool's name.
	waiting map[callKey]*callQueue
	list    int
	// missing counts the calls that were overtaken and have no result.
	missing int
}

type callKey struct{ id, name string }

type callQueue struct {
	calls []*loggedCall
	// mixed is set if calls of different tools share the id.
	mixed bool
}

func (l *callLog) add(call *loggedCall) {
	call.list = l.list
	if l.waiting == nil {
		l.waiting = map[callKey]*callQueue{}
	}
	keys := []callKey{{name: call.Name}, {id: call.id}}
	if q := l.waiting[keys[1]]; q != nil && call.id != "" && len(q.calls) > 0 {
		if last := q.calls[len(q.calls)-1]; !last.answered && !last.shown && last.list != call.list && last.canonical() == call.canonical() {
			return
		}
	}
	for _, key := range keys {
		q := l.waiting[key]
		if q == nil || len(q.calls) == 0 || q.calls[0].shown {
			q = &callQueue{}
			l.waiting[key] = q
		}
		q.calls = append(q.calls, call)
		q.mixed = q.mixed || q.calls[0].Name != call.Name
	}
	l.open = append(l.open, call)
}

// answer finds the call of a result, if there is one, and reports whether no other tool's call fits as well.
func (l *callLog) answer(id, name string) (_ *loggedCall, sure bool) {
	key := callKey{id: id}
	if id == "" {
		key.name = name
	}
	for q := l.waiting[key]; q != nil && len(q.calls) > 0; {
		call := q.calls[0]
		if q.calls = q.calls[1:]; call.answered {
			continue
		}
		if call.answered = true; call.overtaken {
			l.missing--
		}
		return call, !q.mixed
	}
	return nil, true
}

// overtake notes that a message has come after the open calls, so those with no result yet count as missing one.
func (l *callLog) overtake() {
	for _, call := range l.open[l.overtaken:] {
		if !call.answered {
			call.overtaken = true
			l.missing++
		}
	}
	l.overtaken = len(l.open)
}

// pending lists the calls of the agent's last turn that have no result yet.
func (l *callLog) pending() []Call {
	var calls []Call
	for _, call := range l.open {
		if !call.answered {
			calls = append(calls, *call.Call)
		}
	}
	return calls
}
