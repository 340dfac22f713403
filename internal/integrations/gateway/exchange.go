package gateway

import (
	"io"
	"net/http"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/tidwall/gjson"
)

// exchange is one request of an agent's, from its arrival to the end of its answer.
type exchange struct {
	*Gateway
	protocol
	*agentRequest
	from agent
	w    http.ResponseWriter
	r    *http.Request
	// out and relay are nil unless the agent asked for a stream.
	out   *eventWriter
	relay relay

	// history gives the segments of all that came before this turn.
	history func() (history, error)
	turn    turn
	// held is how long the request has waited for analysts.
	held time.Duration
	// denied holds the refusal of each call that went to an analyst, by its digest, so that none goes twice.
	denied map[string]string
}

func (g *Gateway) converse(w http.ResponseWriter, r *http.Request, from agent, p protocol) error {
	body, err := readRequest(w, r)
	if err != nil {
		return err
	}
	x := &exchange{Gateway: g, protocol: p, from: from, w: w, r: r, denied: map[string]string{}}
	if x.agentRequest, err = p.open(body); err != nil {
		return err
	}
	if err := x.recall(); err != nil {
		return err
	}
	x.history = sync.OnceValues(x.readHistory)
	if present(x.member("tools")) {
		go x.history() //nolint:errcheck // This reads it while the model writes. The error comes again when it is needed.
	}
	if g.toolFile != nil {
		if err := g.toolFile.add(x.offeredTools()); err != nil {
			g.config.Log.Warn("the tools could not be saved", "error", err)
		}
	}
	if x.member("stream").Bool() {
		x.out = &eventWriter{w: w}
		x.relay = p.newRelay(x.out)
	}
	if err = x.run(); err != nil {
		if x.out == nil || !x.out.started {
			return err
		}
		x.relay.fail(g.explain(r, err))
		return nil
	}
	x.remember()
	if x.relay != nil {
		x.relay.finish(&x.turn)
	} else {
		writeJSON(w, http.StatusOK, p.answer(&x.turn))
	}
	return nil
}

// run asks the model until it gives a reply with no call, or with one that is approved.
func (x *exchange) run() error {
	for {
		reply, err := x.ask()
		if err != nil {
			return err
		}
		if reply.cut = reply.cut && slices.ContainsFunc(reply.parts, isCall); reply.cut {
			reply.parts = filter(reply.parts, passes)
		}
		x.turn.replies = append(x.turn.replies, reply)
		calls := filter(reply.parts, isCall)
		if len(calls) == 0 {
			return nil
		}
		if err := x.judge(calls); err != nil || slices.ContainsFunc(calls, isApproved) {
			return err
		}
		if len(x.turn.replies) > x.config.Retries {
			x.turn.notice = calls[0].refusal
			return nil
		}
	}
}

// ask sends the conversation so far to the model, and streams on what passes of its reply.
func (x *exchange) ask() (*reply, error) {
	response, err := x.upstream.send(x.r, x.path(), x.nextRequest())
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	copyHeaders(x.w.Header(), response.Header)
	if x.relay != nil {
		return x.relay.forward(newEventReader(response.Body, x.out.flush))
	}
	var body strings.Builder
	if _, err := io.Copy(&body, io.LimitReader(response.Body, maxReply)); err != nil || !checkJSON(body.String()) {
		return nil, badReplyf("is not a whole JSON object")
	}
	document := gjson.Parse(strings.TrimSpace(body.String()))
	if err := reportedError(document); err != nil {
		return nil, err
	}
	return x.read(document)
}

// nextRequest is the agent's own request, byte for byte, unless the model must be told of something withheld.
func (x *exchange) nextRequest() string {
	if !x.rewritten && len(x.turn.replies) == 0 {
		return x.request
	}
	var items []string
	for _, e := range append(slices.Clip(x.entries), x.turnEntries()...) {
		items = append(items, e.forModel...)
	}
	request := set(x.request, x.historyKey, list(items...))
	for _, name := range []string{previousKey, "thread", "resumption"} {
		if x.member(name).Exists() {
			request = remove(request, name)
		}
	}
	if x.previous != "" {
		request = set(request, previousKey, quote(x.previous))
	}
	if len(x.turn.replies) == 0 {
		return request
	}
	// A model that must call one named tool could only repeat itself.
	if choice := x.member("tool_choice"); choice.Get("type").Str == "tool" {
		request = remove(set(request, "tool_choice.type", `"auto"`), "tool_choice.name")
	} else if choice.Get("name").Exists() || choice.Get("*.name").Exists() {
		request = remove(request, "tool_choice")
	}
	if container := x.turn.last().envelope.Get("container.id"); present(container) {
		request = set(request, "container", container.Raw) // Anthropic's code that made the call is waiting there.
	}
	return remove(request, "function_call")
}

// turnEntries gives the model's replies so far as history.
func (x *exchange) turnEntries() []entry {
	var entries []entry
	for _, r := range x.turn.replies {
		parts := x.replayable(r.parts)
		entries = append(entries, entry{forModel: x.refused(parts), forJudge: x.said(filter(r.parts, isShown))})
	}
	return entries
}

// replayable leaves out reasoning that OpenAI has neither stored nor handed over, and so would refuse to be sent.
func (x *exchange) replayable(parts []*part) []*part {
	return filter(parts, func(p *part) bool {
		return x.stored || p.get("type").Str != "reasoning" || p.get("encrypted_content").Str != "" || len(p.get("content").Array()) > 0
	})
}
