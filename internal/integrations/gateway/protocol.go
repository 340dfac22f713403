package gateway

import (
	"encoding/json/jsontext"
	"slices"

	"github.com/tidwall/gjson"

	"gavel/proposals"
)

// protocol is what differs between the providers' APIs.
type protocol interface {
	// path is the route under /v1.
	path() string
	// open reads a request's system prompt and history, and refuses one whose calls could not be guarded.
	open(request string) (*agentRequest, error)
	// callIDs lists the ids by which an item of the history refers to a call, or is a part of the model's turn.
	callIDs(item gjson.Result) (ids []string, isModels bool)
	// read reads a reply that was not streamed.
	read(body gjson.Result) (*reply, error)
	// modify writes an analyst's arguments into a call.
	modify(call string, arguments jsontext.Value) string
	// said gives the items that put some of a reply's parts into the history.
	said(parts []*part) []string
	// refused gives the items that put a whole reply into the history, and tell the model of each refusal.
	refused(parts []*part) []string
	// answer writes the reply that the agent gets, when that is not streamed.
	answer(t *turn) string
	newRelay(out *eventWriter) relay
}

// relay streams one answer to the agent, out of one or more of the model's replies.
type relay interface {
	// forward passes on all of a reply but its calls and its end, and returns the whole.
	forward(events *eventReader) (*reply, error)
	// finish sends the approved calls and the end.
	finish(t *turn)
	fail(f *failure)
}

// reply is one reply of the model.
type reply struct {
	// envelope is the object around the parts, with the reply's id and why it ended.
	envelope gjson.Result
	usage    gjson.Result
	parts    []*part
	// cut is set if the model was stopped early. Its calls may then lack arguments, and are dropped.
	cut bool
}

// part is a piece of a reply: a call for the agent to run, or something that passes at once, such as text.
type part struct {
	json   string
	isCall bool
	// call is the call as judged, and approved is set once its approval has been redeemed.
	call               proposals.Call
	approved, modified bool
	// refusal tells the model why the call did not run.
	refusal string
}

func (p *part) get(path string) gjson.Result { return gjson.Get(p.json, path) }

func isCall(p *part) bool     { return p.isCall }
func isApproved(p *part) bool { return p.approved }
func isRefused(p *part) bool  { return p.isCall && !p.approved }
func passes(p *part) bool     { return !p.isCall }
func isShown(p *part) bool    { return !isRefused(p) }

func filter(parts []*part, keep func(*part) bool) []*part {
	return slices.DeleteFunc(slices.Clone(parts), func(p *part) bool { return !keep(p) })
}

func jsonOf(parts []*part) []string {
	items := make([]string, len(parts))
	for i, p := range parts {
		items[i] = p.json
	}
	return items
}

// turn is what the agent takes for one reply. The model makes another each time that all its calls are refused.
type turn struct {
	replies []*reply
	// notice is the gateway's own closing text, when the model has used up its retries.
	notice string
}

func (t *turn) last() *reply { return t.replies[len(t.replies)-1] }

// id is that of the first reply, which a stream has announced before any other is made.
func (t *turn) id() string { return t.replies[0].envelope.Get("id").Str }

// parts lists the parts of all the replies that keep accepts.
func (t *turn) parts(keep func(*part) bool) []*part {
	var parts []*part
	for _, r := range t.replies {
		parts = append(parts, filter(r.parts, keep)...)
	}
	return parts
}

// withUsage gives a document the tokens of all the replies, which the provider charges for.
func (t *turn) withUsage(document string) string {
	var total gjson.Result
	for _, r := range t.replies {
		total = addUsage(total, r.usage)
	}
	if !present(total) {
		return document
	}
	return set(document, "usage", total.Raw)
}

// altered reports whether the agent's copy of the turn differs from the model's. A stream has its calls last.
func (t *turn) altered() bool {
	parts := t.last().parts
	first := slices.IndexFunc(parts, isCall)
	return len(t.replies) > 1 || t.last().cut || slices.ContainsFunc(parts, func(p *part) bool { return isRefused(p) || p.modified }) ||
		first >= 0 && slices.ContainsFunc(parts[first:], passes)
}
