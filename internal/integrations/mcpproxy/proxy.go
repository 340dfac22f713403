// Package mcpproxy stands between an MCP client and its servers, and lets a tool call through only on Gavel's approval.
//
// It relays JSON-RPC messages and is no party to the protocol's negotiation, so the two ends may speak any revision.
package mcpproxy

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"gavel/internal/integrations/conversation"
	"gavel/judge/detector"
	"gavel/proposals"
)

const (
	// MaxMessage bounds one message in either direction. It leaves room for a result that holds a large image.
	MaxMessage = 64 << 20
	// maxInFlight bounds the client's requests that await an answer.
	maxInFlight = 1000
	// linger is how long requests in flight get to finish once the client has no more to send.
	linger = 3 * time.Second
)

// Proxy guards one conversation with one server, which may be a Group.
type Proxy struct {
	// Task gets its log from the proxy, which closes it at the end unless it is shared.
	Task *conversation.Task
	// Timeout bounds the wait for one call's verdict, and for an analyst after an escalation.
	Timeout time.Duration
	// Detector screens tools' definitions before the agent sees them. Nil withholds none.
	Detector detector.Scorer
	Log      *slog.Logger

	client, server mcp.Connection
	history        *history
	tools          catalogue
	// work owns every goroutine, and open counts the client's unanswered requests.
	work, open sync.WaitGroup

	mu       sync.Mutex
	requests map[jsonrpc.ID]*request
}

// request is one that awaits its response.
type request struct {
	method string
	// sent says that the server has it. Until then no response from the server can be its own.
	sent bool
	// call is the approved tool call, and cancel stops the wait for that approval.
	call   *proposals.Call
	cancel context.CancelFunc
	// own receives the response to a request that the proxy made itself.
	own chan *jsonrpc.Response
}

// Run relays messages until either side hangs up or ctx ends.
func (p *Proxy) Run(ctx context.Context, client, server mcp.Transport) (err error) {
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	if p.server, err = server.Connect(ctx); err != nil {
		return fmt.Errorf("starting the MCP server: %w", err)
	}
	if p.client, err = client.Connect(ctx); err != nil {
		return errors.Join(err, p.server.Close())
	}
	p.requests, p.history = map[jsonrpc.ID]*request{}, newHistory(p.Task)
	p.work.Go(func() { stop(fmt.Errorf("the MCP server has stopped: %w", relay(ctx, p.server, p.fromServer))) })
	if err := relay(ctx, p.client, p.fromClient); errors.Is(err, io.EOF) {
		p.work.Go(func() {
			p.open.Wait()
			stop(nil)
		})
		defer time.AfterFunc(linger, func() { stop(nil) }).Stop()
	} else {
		stop(fmt.Errorf("reading from the MCP client: %w", err))
	}
	<-ctx.Done()
	// A server that has to be signalled reports that as an error, which is none of ours.
	_ = p.server.Close()
	_ = p.client.Close()
	p.abandon()
	p.work.Wait()
	p.finish(context.WithoutCancel(ctx))
	if err := context.Cause(ctx); !errors.Is(err, context.Canceled) {
		return err
	}
	return nil
}

// finish leaves a shared task complete, and erases the proxy's own.
func (p *Proxy) finish(ctx context.Context) {
	ctx, cancel := context.WithTimeout(ctx, linger)
	defer cancel()
	err := p.Task.Close(ctx)
	if p.Task.Shared {
		_, err = p.history.flush(ctx, "")
	}
	if err != nil {
		p.Log.Warn("ending the task", "error", err)
	}
}

func relay(ctx context.Context, from mcp.Connection, handle func(context.Context, jsonrpc.Message) error) error {
	for {
		message, err := from.Read(ctx)
		if err == nil {
			err = handle(ctx, message)
		}
		if err != nil {
			return err
		}
	}
}

func (p *Proxy) fromClient(ctx context.Context, message jsonrpc.Message) error {
	r, ok := message.(*jsonrpc.Request)
	if !ok {
		return p.server.Write(ctx, message)
	}
	// A lenient server might take any spelling of the method for a call.
	isCall := strings.EqualFold(strings.TrimSpace(r.Method), "tools/call")
	if !r.IsCall() {
		if isCall {
			p.Log.Warn("dropped a tool call that has no id")
			return nil
		}
		if r.Method == cancelled {
			p.cancel(cancelledID(r.Params))
		}
		return p.server.Write(ctx, r)
	}
	waiting, cancel := context.WithTimeout(ctx, p.Timeout)
	state := &request{method: r.Method, sent: !isCall, cancel: cancel}
	if !p.begin(r.ID, state) {
		cancel()
		return p.client.Write(ctx, failure(r.ID, "this id is in use, or too many requests are in flight"))
	}
	if !isCall {
		return p.server.Write(ctx, r)
	}
	p.work.Go(func() {
		if err := p.call(ctx, waiting, r, state); err != nil && ctx.Err() == nil {
			p.Log.Error("relaying a tool call", "error", err)
		}
	})
	return nil
}

func (p *Proxy) fromServer(ctx context.Context, message jsonrpc.Message) error {
	response, ok := message.(*jsonrpc.Response)
	if !ok {
		r := message.(*jsonrpc.Request)
		if r.Method == "notifications/tools/list_changed" {
			p.tools.forget()
		}
		if len(r.Params) > 0 && !housekeeping(r.Method) {
			p.history.add(conversation.Output(label(r.Method), nil, r.Params))
			p.work.Go(func() { p.history.offer(ctx) })
		}
		return p.client.Write(ctx, message)
	}
	r := p.take(response.ID, func(r *request) bool { return r.sent })
	if r == nil {
		// Nothing awaits it: the client cancelled, or the server is answering a call that it was never given.
		return nil
	}
	if r.own != nil {
		r.own <- response
		return nil
	}
	defer p.open.Done()
	if r.method == "tools/list" && response.Error == nil {
		response = p.listed(ctx, response)
	} else if r.method != "ping" {
		p.history.add(output(r, response))
	}
	err := p.client.Write(ctx, response)
	// The result need not wait for the ledger, since the next call does.
	p.work.Go(func() { p.history.offer(ctx) })
	return err
}

// housekeeping reports whether a server's own message is of a kind that no client shows to a model. Any other may be,
// as a request for sampling and a channel's notification are.
func housekeeping(method string) bool {
	return slices.Contains([]string{
		"ping", "roots/list", cancelled, "notifications/progress", "notifications/subscriptions/acknowledged",
		"notifications/tools/list_changed", "notifications/prompts/list_changed", "notifications/resources/list_changed",
	}, method)
}

func output(r *request, response *jsonrpc.Response) proposals.Segment {
	text := []byte(response.Result)
	if response.Error != nil {
		text, _ = jsonrpc.EncodeMessage(response) // What cannot be encoded does not reach the client either.
	}
	if r.call != nil {
		return conversation.Output(r.call.Name, r.call, text)
	}
	return conversation.Output(label(r.method), nil, text)
}

// label names the source of a segment after a method, if the protocol has one of that name.
func label(method string) string {
	if len(method) > 64 || strings.Trim(strings.ToLower(method), "abcdefghijklmnopqrstuvwxyz/") != "" {
		return "mcp"
	}
	return "mcp:" + method
}

func failure(id jsonrpc.ID, message string) *jsonrpc.Response {
	return &jsonrpc.Response{ID: id, Error: &jsonrpc.Error{Code: jsonrpc.CodeInternalError, Message: message}}
}
