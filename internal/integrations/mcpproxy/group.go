package mcpproxy

import (
	"context"
	"encoding/json/v2"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// separator stands between a server's name and the name of its tool or prompt. Every name has the prefix, so that no
// server can pass for another.
const separator = "__"

// Group is several servers that answer as one. One that fails is left out, and the others carry on.
type Group struct {
	Servers map[string]mcp.Transport
	// Patience is how long one server may keep the others' answers waiting.
	Patience time.Duration
	Log      *slog.Logger
}

type group struct {
	*inbox
	Group
	members []*member
	running atomic.Int32
	// owners holds the *member that listed each resource.
	owners sync.Map
	// asked holds a serverRequest by the id under which the client has it, since servers' own ids collide.
	asked  sync.Map
	lastID atomic.Int64
}

// member is one server of a group.
type member struct {
	mcp.Connection
	name string
	// awaited holds, by id, a channel for the response to each request that this server has. It can answer no other.
	awaited sync.Map
	stopped chan struct{}
}

type serverRequest struct {
	from *member
	id   jsonrpc.ID
}

// Connect implements mcp.Transport.
func (s Group) Connect(ctx context.Context) (mcp.Connection, error) {
	g := &group{inbox: newInbox(ctx), Group: s}
	for _, name := range slices.Sorted(maps.Keys(s.Servers)) {
		connection, err := s.Servers[name].Connect(ctx)
		if err != nil {
			s.Log.Error("a server does not start", "server", name, "error", err)
			continue
		}
		g.members = append(g.members, &member{Connection: connection, name: name, stopped: make(chan struct{})})
	}
	if len(g.members) == 0 {
		return nil, errors.New("none of the servers starts")
	}
	g.running.Store(int32(len(g.members)))
	for _, m := range g.members {
		g.spawn(func() { g.serve(m) })
	}
	return g, nil
}

func (g *group) serve(m *member) {
	err := relay(g.ctx, m, func(ctx context.Context, message jsonrpc.Message) error { return g.fromMember(ctx, m, message) })
	close(m.stopped)
	if g.ctx.Err() == nil {
		g.Log.Error("a server has stopped", "server", m.name, "error", err)
	}
	if g.running.Add(-1) == 0 {
		g.stop(err)
	}
}

func (g *group) fromMember(ctx context.Context, m *member, message jsonrpc.Message) error {
	r, ok := message.(*jsonrpc.Request)
	switch {
	case !ok:
		m.answer(message.(*jsonrpc.Response))
		return nil
	case r.IsCall():
		id := g.newID()
		g.asked.Store(id, serverRequest{m, r.ID})
		r = &jsonrpc.Request{ID: id, Method: r.Method, Params: r.Params}
	case r.Method == cancelled:
		own := serverRequest{m, cancelledID(r.Params)}
		for id, request := range g.asked.Range {
			if request == own {
				g.asked.Delete(id)
				params, _ := json.Marshal(map[string]any{"requestId": id.(jsonrpc.ID).Raw()})
				return g.put(ctx, &jsonrpc.Request{Method: cancelled, Params: params})
			}
		}
		return nil
	}
	return g.put(ctx, r)
}

func (g *group) newID() jsonrpc.ID {
	id, _ := jsonrpc.MakeID(fmt.Sprint("group-", g.lastID.Add(1))) // Any string is an id.
	return id
}

// Write passes a client's message to the servers that it concerns. A server that cannot take it has stopped, which serve reports.
func (g *group) Write(ctx context.Context, message jsonrpc.Message) error {
	r, ok := message.(*jsonrpc.Request)
	switch {
	case !ok:
		response := *message.(*jsonrpc.Response)
		if request, ok := g.asked.LoadAndDelete(response.ID); ok {
			response.ID = request.(serverRequest).id
			_ = request.(serverRequest).from.Write(ctx, &response)
		}
	case r.IsCall():
		g.spawn(func() {
			// The transport that read the response may still be looking at it.
			response := *g.respond(r)
			response.ID = r.ID
			_ = g.put(g.ctx, &response) // It fails only once the connection has ended.
		})
	default:
		for _, m := range g.members {
			if r.Method != cancelled || m.answer(failure(cancelledID(r.Params), "cancelled")) {
				_ = m.Write(ctx, r)
			}
		}
	}
	return nil
}

// call sends a request and waits for its response, which any failure becomes.
func (m *member) call(ctx context.Context, r *jsonrpc.Request) *jsonrpc.Response {
	responses := make(chan *jsonrpc.Response, 1)
	m.awaited.Store(r.ID, responses)
	defer m.awaited.CompareAndDelete(r.ID, responses)
	if m.Write(ctx, r) == nil {
		select {
		case response := <-responses:
			return response
		case <-m.stopped:
		case <-ctx.Done():
		}
	}
	if len(responses) > 0 {
		return <-responses
	}
	return failure(r.ID, "the server "+m.name+" does not answer")
}

// answer hands a response to the call that awaits it, and reports whether there is one.
func (m *member) answer(response *jsonrpc.Response) bool {
	responses, ok := m.awaited.LoadAndDelete(response.ID)
	if ok {
		responses.(chan *jsonrpc.Response) <- response
	}
	return ok
}

func (g *group) Close() error {
	return g.close(func() error {
		var all sync.WaitGroup
		for _, m := range g.members {
			// A server that has to be signalled reports that as an error, which is none of ours.
			all.Go(func() { _ = m.Close() })
		}
		all.Wait()
		return nil
	})
}

func (*group) SessionID() string { return "" }
