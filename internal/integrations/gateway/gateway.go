// Package gateway stands between an agent and its model. Text passes at once, and a tool call only on a redeemed
// approval.
//
// The gateway never forwards a call as it arrives. It collects the model's whole reply, has each call judged, and
// writes the approved ones anew, so that the agent reads nothing that the judge did not.
package gateway

import (
	"cmp"
	"errors"
	"log/slog"
	"net/http"
	"strings"
	"sync"
	"time"

	"gavel/client"
	"gavel/internal/outbound"
	"gavel/prompts"
)

// Config says where a gateway sends requests and how long it waits.
type Config struct {
	// Server is Gavel's URL, and Upstream the provider's.
	Server, Upstream string
	// UpstreamKey is the provider's key. A local model may need none.
	UpstreamKey string
	// Policy names a policy that the agents' keys may use. Empty means each key's own.
	Policy string
	// Timeout bounds the wait for a verdict.
	Timeout time.Duration
	// Hold is how long one request waits for analysts, in all. Past the agent's own timeout it is wasted.
	Hold time.Duration
	// Retries is how often the model may carry on after a reply whose calls were all refused. Each costs a model call.
	Retries int
	// Memory is the bytes of conversation to keep. With too few, stored responses are forgotten early.
	Memory int
	// ToolFile, if set, is where to write the tools that agents offer their models.
	ToolFile string
	Log      *slog.Logger
}

// Gateway is the HTTP handler that agents take for their provider.
type Gateway struct {
	config   Config
	mux      *http.ServeMux
	gavel    *http.Client
	upstream *upstream
	memory   *memory
	toolFile *toolFile
	// holds counts the cases that a request is waiting on, and must withdraw if it ends.
	holds sync.WaitGroup
}

// New returns a gateway. Close it after its last request.
func New(config Config) (*Gateway, error) {
	if _, ok := outbound.ParseURL(config.Server); !ok {
		return nil, errors.New("the server's URL should look like http://127.0.0.1:8080")
	}
	upstream, err := newUpstream(config.Upstream, config.UpstreamKey)
	if err != nil {
		return nil, err
	}
	config.Log = cmp.Or(config.Log, slog.Default())
	g := &Gateway{
		config: config, mux: http.NewServeMux(), upstream: upstream, memory: newMemory(config.Memory),
		gavel: client.New(config.Server, "").HTTP,
	}
	if config.ToolFile != "" {
		g.toolFile = &toolFile{path: config.ToolFile, tools: map[string]prompts.Definition{}}
	}
	// SDKs differ on whether the base URL ends in /v1.
	for _, prefix := range []string{"", "/v1", subAgentPrefix, subAgentPrefix + "/v1"} {
		for _, p := range []protocol{chat{}, responses{}, messages{}} {
			g.mux.Handle("POST "+prefix+p.path(), g.authenticated(func(w http.ResponseWriter, r *http.Request, from agent) error {
				return g.converse(w, r, from, p)
			}))
		}
		// No other route is forwarded: stored responses, batches and the like would hand over calls unjudged.
		for _, route := range []string{"GET /models", "POST /embeddings", "POST /messages/count_tokens", "POST /responses/input_tokens"} {
			method, path, _ := strings.Cut(route, " ")
			g.mux.Handle(method+" "+prefix+path, g.authenticated(func(w http.ResponseWriter, r *http.Request, _ agent) error {
				return g.upstream.pass(w, r, path)
			}))
		}
	}
	g.mux.HandleFunc("GET /healthz", healthy)
	g.mux.HandleFunc("GET /readyz", g.ready)
	g.mux.HandleFunc("/", func(w http.ResponseWriter, _ *http.Request) {
		failf(http.StatusNotFound, "not_found", "Gavel's gateway serves POST /v1/chat/completions, /v1/responses and /v1/messages, and cannot guard this route").write(w)
	})
	return g, nil
}

// ServeHTTP implements http.Handler.
func (g *Gateway) ServeHTTP(w http.ResponseWriter, r *http.Request) { g.mux.ServeHTTP(w, r) }

// Close waits until the ended requests have withdrawn their cases, and forgets every conversation.
func (g *Gateway) Close() {
	g.holds.Wait()
	g.memory.close()
	g.gavel.CloseIdleConnections()
	g.upstream.http.CloseIdleConnections()
}

func healthy(w http.ResponseWriter, _ *http.Request) { writeJSON(w, http.StatusOK, `{"status":"ok"}`) }

func (g *Gateway) ready(w http.ResponseWriter, r *http.Request) {
	if err := g.connect("").Do(r.Context(), http.MethodGet, "/readyz", nil, nil); err != nil {
		g.explain(r, err).write(w)
		return
	}
	healthy(w, r)
}

func (g *Gateway) connect(key string) *client.Client {
	c := client.New(g.config.Server, key)
	c.HTTP, c.Timeout = g.gavel, g.config.Timeout
	return c
}

// agent is the holder of a pipeline's key.
type agent struct {
	KeyID string `json:"id"`
	Role  string `json:"role"`
	gavel *client.Client
}

// authenticated asks Gavel about the key of every request, so that a revoked one cannot spend the provider's.
func (g *Gateway) authenticated(serve func(http.ResponseWriter, *http.Request, agent) error) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		_, bearer, _ := strings.Cut(r.Header.Get("Authorization"), " ")
		key := cmp.Or(r.Header.Get("X-Api-Key"), r.Header.Get("Api-Key"), bearer)
		from := agent{gavel: g.connect(key)}
		var err error
		if key == "" {
			err = failf(http.StatusUnauthorized, "unauthorized", "give a Gavel pipeline key as the API key")
		} else if err = from.gavel.Do(r.Context(), http.MethodGet, "/v1/key", nil, &from); err == nil && from.Role != "pipeline" {
			err = failf(http.StatusForbidden, "forbidden", "the API key must be a Gavel pipeline key")
		}
		if err == nil {
			err = serve(w, r, from)
		}
		if err != nil {
			g.explain(r, err).write(w)
		}
	}
}
