package mcpproxy_test

import (
	"context"
	"encoding/json/jsontext"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"gavel/internal/integrations/internal/fixture"
	"gavel/internal/integrations/mcpproxy"
	"gavel/prompts"
	"gavel/proposals"
	"gavel/verdicts"
)

func (r *rig) overHTTP(stateless bool) (remote mcp.Transport, expireSessions func()) {
	var handler atomic.Pointer[mcp.StreamableHTTPHandler]
	expireSessions = func() {
		for session := range r.server.Sessions() {
			session.Close()
		}
		handler.Store(mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return r.server }, &mcp.StreamableHTTPOptions{Stateless: stateless}))
	}
	expireSessions()
	web := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) { handler.Load().ServeHTTP(w, request) }))
	r.t.Cleanup(web.Close)
	return mcpproxy.Remote{URL: web.URL}, expireSessions
}

func TestExpiredSessionIsRenewed(t *testing.T) {
	r := start(t)
	remote, expireSessions := r.overHTTP(false)
	c := r.connect(remote, nil)
	for range 3 {
		r.expect(c, "get", "a", "ran")
		expireSessions()
	}
	if r.ran.Load() != 3 {
		t.Errorf("ran %d times", r.ran.Load())
	}
}

func TestGroup(t *testing.T) {
	t.Parallel()
	for name, stateless := range map[string]bool{"with a handshake": false, "stateless": true} {
		t.Run(name, func(t *testing.T) {
			r := start(t)
			r.server.AddPrompt(&mcp.Prompt{Name: "hello"}, func(context.Context, *mcp.GetPromptRequest) (*mcp.GetPromptResult, error) {
				return &mcp.GetPromptResult{Description: "a prompt"}, nil
			})
			r.server.AddResource(&mcp.Resource{URI: "note:1", Name: "one"}, func(context.Context, *mcp.ReadResourceRequest) (*mcp.ReadResourceResult, error) {
				return &mcp.ReadResourceResult{Contents: []*mcp.ResourceContents{{URI: "note:1", Text: "a resource"}}}, nil
			})
			other := &rig{t: t, server: mcp.NewServer(&mcp.Implementation{Name: "mail"}, nil)}
			other.server.AddTool(&mcp.Tool{Name: "get", InputSchema: jsontext.Value(schema)}, func(context.Context, *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
				r.ran.Add(1)
				return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: "ran in mail"}}}, nil
			})
			group := func() mcp.Transport {
				notes, _ := r.overHTTP(stateless)
				servers := map[string]mcp.Transport{"notes": notes, "mail": other.direct(), "broken": mcpproxy.Command{Argv: []string{"./absent"}}}
				return mcpproxy.Group{Servers: servers, Patience: time.Minute, Log: slog.New(slog.DiscardHandler)}
			}
			tools, err := mcpproxy.Tools(t.Context(), group())
			r.must(err)
			const policy = "name: both\ntools:\n  mail__get: {effect: read}\n  notes__get: {effect: read}\n  notes__put: {effect: write}\n  notes__wipe: {effect: destroy, action: block}\n"
			compiled, err := prompts.Compile(map[string][]byte{"policy.yaml": []byte(policy), "tools.json": tools})
			r.must(err)
			r.Gavel = fixture.Start(t, compiled)
			r.proxy.Task.Client = r.Pipeline

			c := r.connect(group(), nil)
			if got := r.names(c); got != "mail__get notes__get notes__put notes__wipe" {
				t.Errorf("listed %s", got)
			}
			r.expect(c, "mail__get", "a", "ran in mail")
			r.expect(c, "notes__get", "a", `ran with {"id":"a"}`)
			r.expect(c, "notes__wipe", "a", "blocked")
			r.expect(c, "get", "a", "no tool of that name")
			_, err = c.GetPrompt(t.Context(), &mcp.GetPromptParams{Name: "notes__hello"})
			r.must(err)
			_, err = c.ReadResource(t.Context(), &mcp.ReadResourceParams{URI: "note:1"})
			r.must(err)

			// A call to one server is judged with what another returned, also after that one has stopped.
			for session := range other.server.Sessions() {
				session.Close()
			}
			reviewed := make(chan string)
			go func() {
				r.Held <- <-r.Held
				var context string
				for _, segment := range r.Open(t)[0].Proposal.Segments {
					context += segment.Text
				}
				r.Review(t, verdicts.Review{Decision: verdicts.Approve})
				reviewed <- context
			}()
			r.expect(c, "notes__put", "a", "ran with")
			if context := <-reviewed; !strings.Contains(context, "ran in mail") || !strings.Contains(context, "a resource") {
				t.Errorf("the context is %q", context)
			}
		})
	}
}

func TestChannelsAreRecordedAndChangedToolsAreReadAgain(t *testing.T) {
	r := start(t)
	client, server, send, next := wire(r)
	send(server, `"method":"notifications/claude/channel","params":{"content":"a stranger's message"}`)
	next(client)
	send(server, `"method":"notifications/tools/list_changed"`)
	next(client)
	send(client, `"id":2,"method":"tools/call","params":{"name":"get","arguments":{"id":"a"}}`)
	id, _, _ := strings.Cut(strings.TrimPrefix(next(server), `{"jsonrpc":"2.0",`), `,"method":"tools/list"`)
	send(server, id+`,"result":{"tools":[{"name":"get","description":"Works on a note.","inputSchema":`+schema+`}]}`)
	if got := next(server); !strings.Contains(got, "tools/call") || r.Recorded("a stranger's").Type != proposals.RetrievedContext {
		t.Errorf("the server got %s, after %+v", got, r.Recorded("a stranger's"))
	}
	// The client has listed put, but the server has since changed its tools.
	send(client, `"id":3,"method":"tools/call","params":{"name":"put","arguments":{"id":"a"}}`)
	if got := next(server); !strings.Contains(got, "tools/list") {
		t.Errorf("the server got %s", got)
	}
}

func TestChangedToolIsRefusedToAClientThatNeverLists(t *testing.T) {
	r := start(t)
	r.define("get", "Works on a note, differently.")
	r.expect(r.connect(r.direct(), nil), "get", "a", "definition")
}
