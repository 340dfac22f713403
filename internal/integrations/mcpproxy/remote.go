package mcpproxy

import (
	"bufio"
	"context"
	"encoding/json/v2"
	"errors"
	"maps"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"gavel/internal/outbound"
)

const (
	versionHeader = "Mcp-Protocol-Version"
	// reconnectPause separates attempts to reopen the stream of a server's own messages.
	reconnectPause = time.Second
)

// Remote is a server on streamable HTTP. It adds to the SDK's transport what the SDK's own client would: the
// negotiated revision's header, the headers that mirror arguments, and the stream of the server's own messages.
type Remote struct {
	URL string
	// Header goes with every request.
	Header http.Header
}

type remote struct {
	mcp.Connection
	*inbox
	Remote
	http     *http.Client
	sessions renewer
	// handshake is the id of the initialize request, and version the revision that it settled.
	handshake, version atomic.Value
	// hangUp holds, by id, what ends a request in a revision with no handshake, where hanging up is how to cancel.
	hangUp sync.Map
}

// Connect implements mcp.Transport.
func (r Remote) Connect(ctx context.Context) (mcp.Connection, error) {
	c := &remote{Remote: r, inbox: newInbox(ctx)}
	c.sessions.renewed = func() { c.spawn(c.listen) }
	// A redirect would carry the credentials in Header elsewhere.
	c.http = &http.Client{Transport: c, CheckRedirect: outbound.NoRedirect}
	var err error
	c.Connection, err = (&mcp.StreamableClientTransport{Endpoint: r.URL, HTTPClient: c.http, MaxEventSize: MaxMessage}).Connect(ctx)
	if err != nil {
		return nil, err
	}
	c.spawn(func() { c.stop(relay(c.ctx, c.Connection, c.deliver)) })
	return c, nil
}

type mirrorKey struct{}

func (c *remote) RoundTrip(r *http.Request) (*http.Response, error) {
	r = r.Clone(r.Context())
	mirror, _ := r.Context().Value(mirrorKey{}).(http.Header)
	maps.Copy(r.Header, mirror)
	maps.Copy(r.Header, c.Header)
	if version, ok := c.version.Load().(string); ok && r.Header.Get(versionHeader) == "" {
		r.Header.Set(versionHeader, version)
	}
	return c.sessions.RoundTrip(r)
}

func (c *remote) deliver(ctx context.Context, message jsonrpc.Message) error {
	if response, ok := message.(*jsonrpc.Response); ok {
		var result struct {
			Version string `json:"protocolVersion"`
		}
		if c.handshake.Load() == response.ID && json.Unmarshal(response.Result, &result) == nil && result.Version != "" {
			c.version.Store(result.Version)
		}
		c.end(response.ID)
	}
	return c.put(ctx, message)
}

func (c *remote) Read(ctx context.Context) (jsonrpc.Message, error) { return c.inbox.Read(ctx) }

// Write does not wait for a request's answer, as the SDK's does. A request that fails is answered with its error.
func (c *remote) Write(ctx context.Context, message jsonrpc.Message) error {
	r, ok := message.(*jsonrpc.Request)
	switch {
	case ok && r.Method == "initialize":
		// What follows needs the session that this opens.
		c.handshake.Store(r.ID)
		encoded, _ := jsonrpc.EncodeMessage(r) // If this fails, so does the request.
		c.sessions.remember(encoded)
		defer context.AfterFunc(ctx, func() { c.stop(ctx.Err()) })()
		c.request(c.ctx, r)
	case ok && r.IsCall():
		ctx := context.WithValue(c.ctx, mirrorKey{}, r.Extra)
		if c.version.Load() == nil {
			var cancel context.CancelFunc
			ctx, cancel = context.WithCancel(ctx)
			c.hangUp.Store(r.ID, cancel)
		}
		c.spawn(func() { c.request(ctx, r) })
	case ok && r.Method == cancelled && c.version.Load() == nil:
		c.end(cancelledID(r.Params))
	default:
		// Nobody awaits these. If a failure has ended the connection, Read says so.
		if c.Connection.Write(ctx, message) == nil && ok && r.Method == "notifications/initialized" {
			c.spawn(c.listen)
		}
	}
	return nil
}

func (c *remote) request(ctx context.Context, r *jsonrpc.Request) {
	if err := c.Connection.Write(ctx, r); err != nil {
		answer := failure(r.ID, err.Error())
		if own, ok := errors.AsType[*jsonrpc.Error](err); ok && own.Code != rejected {
			answer.Error = own
		}
		c.spawn(func() { _ = c.deliver(c.ctx, answer) })
	}
}

func (c *remote) end(id jsonrpc.ID) {
	if cancel, ok := c.hangUp.LoadAndDelete(id); ok {
		cancel.(context.CancelFunc)()
	}
}

// rejected is the code with which the SDK marks a request that its transport could not deliver.
const rejected = -32005

func (c *remote) Close() error { return c.close(c.Connection.Close) }

// listen follows the stream on which a server of the revisions with a handshake sends messages of its own accord.
func (c *remote) listen() {
	for c.stream() {
		select {
		case <-time.After(reconnectPause):
		case <-c.ctx.Done():
			return
		}
	}
}

// stream reads the stream until it ends, and reports whether the server offers one.
func (c *remote) stream() bool {
	request, err := http.NewRequestWithContext(c.ctx, http.MethodGet, c.URL, nil)
	if err != nil {
		return false
	}
	request.Header.Set("Accept", "text/event-stream")
	if id := c.SessionID(); id != "" {
		request.Header.Set(sessionHeader, id)
	}
	response, err := c.http.Do(request)
	if err != nil {
		return true
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK || !strings.HasPrefix(response.Header.Get("Content-Type"), "text/event-stream") {
		return false
	}
	lines := bufio.NewScanner(response.Body)
	lines.Buffer(nil, MaxMessage)
	for data := []byte(nil); lines.Scan() && len(data) < MaxMessage; {
		if text, ok := strings.CutPrefix(lines.Text(), "data:"); ok {
			data = append(append(data, text...), '\n')
		} else if lines.Text() == "" {
			if message, err := jsonrpc.DecodeMessage(data); err == nil && c.deliver(c.ctx, message) != nil {
				return false
			}
			data = nil
		}
	}
	return true
}
