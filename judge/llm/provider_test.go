package llm

import (
	"context"
	"encoding/json/v2"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"strings"
	"sync"
	"testing"

	"go.uber.org/goleak"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

var question = Request{System: "the fixed part", User: "the question", MaxTokens: 20}

// goodReplies has a whole answer in each protocol.
var goodReplies = map[string]string{
	"openai": `{"model":"m-1","choices":[{"message":{"content":"yes"},"finish_reason":"stop"}],
		"usage":{"prompt_tokens":30,"completion_tokens":2,"prompt_tokens_details":{"cached_tokens":20}}}`,
	"anthropic": `{"model":"m-1","content":[{"type":"thinking","thinking":"hm"},{"type":"redacted_thinking","data":"x"},{"type":"text","text":"yes"}],"stop_reason":"end_turn",
		"usage":{"input_tokens":6,"cache_creation_input_tokens":4,"cache_read_input_tokens":20,"output_tokens":2}}`,
	"ollama": `{"model":"m-1","message":{"content":"yes"},"done":true,"done_reason":"stop","prompt_eval_count":30,"eval_count":2}`,
}

// received is a request as the provider saw it.
type received struct {
	*http.Request
	body map[string]any
	// number counts from 1.
	number int
}

// field prints a part of the body for comparison.
func (r received) field(name string) string { return fmt.Sprint(r.body[name]) }

// provider is an HTTP server on in-memory pipes, so that it works with synctest's clock and opens no socket.
type provider struct {
	conns chan net.Conn
	close func()

	mu       sync.Mutex
	requests []received
}

func (p *provider) Accept() (net.Conn, error) {
	if conn, open := <-p.conns; open {
		return conn, nil
	}
	return nil, net.ErrClosed
}

func (p *provider) Close() error   { p.close(); return nil }
func (p *provider) Addr() net.Addr { return &net.UnixAddr{} }

func (p *provider) seen() []received {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.requests
}

func environment(vars ...string) func(string) string {
	return func(name string) (value string) {
		for _, v := range vars {
			if rest, ok := strings.CutPrefix(v, strings.TrimPrefix(name, "GAVEL_JUDGE_")+"="); ok {
				value = rest
			}
		}
		return value
	}
}

// serve returns a client of a provider that answers as handle does. Settings are given without their prefix.
func serve(t *testing.T, handle func(http.ResponseWriter, received), vars ...string) (*Client, *provider) {
	t.Helper()
	client, err := FromEnv(environment(append([]string{"URL=http://judge.test/v1", "MODEL=m", "API_KEY=sesame"}, vars...)...))
	if err != nil {
		t.Fatal(err)
	}
	p := &provider{conns: make(chan net.Conn, 1000)}
	p.close = sync.OnceFunc(func() { close(p.conns) })
	client.pool.Proxy = nil
	client.pool.DialContext = func(context.Context, string, string) (net.Conn, error) {
		near, far := net.Pipe()
		p.conns <- far
		return near, nil
	}
	server := &http.Server{Handler: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		got := received{Request: r}
		if err := json.UnmarshalRead(r.Body, &got.body); err != nil {
			t.Error(err)
		}
		p.mu.Lock()
		got.number = len(p.requests) + 1
		p.requests = append(p.requests, got)
		p.mu.Unlock()
		handle(w, got)
	})}
	go func() { _ = server.Serve(p) }()
	t.Cleanup(func() { client.Close(); server.Close() })
	return client, p
}

func respond(w http.ResponseWriter, status int, body string) {
	w.WriteHeader(status)
	_, _ = io.WriteString(w, strings.ReplaceAll(body, "\n", ""))
}

func always(status int, body string) func(http.ResponseWriter, received) {
	return func(w http.ResponseWriter, _ received) { respond(w, status, body) }
}

func wantFault(t *testing.T, err error, lasting bool, text string) {
	t.Helper()
	fault, ok := errors.AsType[*Fault](err)
	if !ok || fault.Lasting != lasting || !strings.Contains(err.Error(), text) {
		t.Errorf("got %#v, want a fault with lasting=%v that says %q", err, lasting, text)
	}
}

func wantYes(t *testing.T, client *Client) {
	t.Helper()
	if reply, err := client.Complete(t.Context(), question); err != nil || reply.Text != "yes" {
		t.Errorf("got %+v, %v, want the answer", reply, err)
	}
}
