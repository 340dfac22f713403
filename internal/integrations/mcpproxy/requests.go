package mcpproxy

import (
	"context"
	"crypto/rand"
	"encoding/json/jsontext"
	"encoding/json/v2"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"

	"gavel/proposals"
)

func (r *request) is(other *request) bool { return r == other }

// begin notes a request, unless its id is taken or too many are open.
func (p *Proxy) begin(id jsonrpc.ID, r *request) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.requests[id] != nil || len(p.requests) >= maxInFlight {
		return false
	}
	p.requests[id] = r
	if r.own == nil {
		p.open.Add(1)
	}
	return true
}

// release marks a call as sent to the server, unless the client has cancelled it.
func (p *Proxy) release(id jsonrpc.ID, r *request, call proposals.Call) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	r.sent, r.call = true, &call
	return p.requests[id] == r
}

// take ends the request with an id and returns it, if there is one that fits. The caller of take counts a client's
// request out of p.open.
func (p *Proxy) take(id jsonrpc.ID, fits func(*request) bool) *request {
	p.mu.Lock()
	defer p.mu.Unlock()
	r := p.requests[id]
	if r == nil || !fits(r) {
		return nil
	}
	delete(p.requests, id)
	r.cancel()
	return r
}

const cancelled = "notifications/cancelled"

// cancelledID returns the id that a cancellation names, or one that no request has.
func cancelledID(params []byte) jsonrpc.ID {
	var cancellation struct {
		ID any `json:"requestId"`
	}
	_ = json.Unmarshal(params, &cancellation)
	id, _ := jsonrpc.MakeID(cancellation.ID)
	return id
}

// cancel ends a request of the client's, so that a held call is never made for a client that has left.
func (p *Proxy) cancel(id jsonrpc.ID) {
	if p.take(id, func(r *request) bool { return r.own == nil }) != nil {
		p.open.Done()
	}
}

// abandon ends every request that is still open.
func (p *Proxy) abandon() {
	p.mu.Lock()
	defer p.mu.Unlock()
	for id, r := range p.requests {
		delete(p.requests, id)
		if r.cancel(); r.own == nil {
			p.open.Done()
		}
	}
}

// ask makes a request of the proxy's own.
func (p *Proxy) ask(ctx context.Context, method string, params any) (jsontext.Value, error) {
	encoded, err := json.Marshal(params)
	if err != nil {
		return nil, err
	}
	id, _ := jsonrpc.MakeID("gavel-" + rand.Text()) // Any string is an id.
	r := &request{method: method, sent: true, cancel: func() {}, own: make(chan *jsonrpc.Response, 1)}
	if !p.begin(id, r) {
		return nil, errBusy
	}
	defer p.take(id, r.is)
	if err := p.server.Write(ctx, &jsonrpc.Request{ID: id, Method: method, Params: encoded}); err != nil {
		return nil, err
	}
	select {
	case response := <-r.own:
		return response.Result, response.Error
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}
