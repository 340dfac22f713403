// Package server is Gavel's HTTP API. It translates between HTTP and the app's services, which decide who may do what.
package server

import (
	"fmt"
	"net/http"
	"runtime/debug"
	"strings"
	"sync"
	"sync/atomic"

	"gavel/internal/app"
	"gavel/internal/refusal"
	"gavel/verdicts/ledger"
)

// Server is the API as an http.Handler.
type Server struct {
	// Rate is the number of requests a second that each key may make, with bursts of twice as many. Zero sets no
	// limit. Too low a rate stalls honest pipelines. Set it before the first request.
	Rate int
	// MaxCallers bounds the requests of each key that wait for a verdict or a review.
	MaxCallers int

	app *app.App
	mux *http.ServeMux
	// allowances holds an *allowance for each key's id.
	allowances sync.Map
	// inHand counts the requests that are in a handler or queue for one.
	inHand atomic.Int64
	// waiters counts the requests that wait within net/http, and parked owns the goroutines of the others.
	waiters atomic.Int64
	parked  sync.WaitGroup
}

// A handler answers for an authenticated caller. It returns a value to send as JSON, nil for no content, a
// withStatus, a waiting, or an http.Handler that writes the reply itself.
type handler func(s *Server, r *http.Request, key ledger.Key) (any, error)

// routes collects the authenticated routes by pattern. Each file adds its own.
var routes = map[string]handler{}

func route(pattern string, h handler) { routes[pattern] = h }

// New returns the API of an app.
func New(a *app.App) *Server {
	s := &Server{MaxCallers: 10_000, app: a, mux: http.NewServeMux()}
	for pattern, h := range routes {
		s.Mount(pattern, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			result, caller, err := s.call(h, traced(r))
			if rest, ok := result.(waiting); ok && err == nil {
				s.wait(w, r, caller, rest)
			} else {
				respond(w, r, result, err)
			}
		}))
	}
	s.mux.HandleFunc("GET /healthz", func(w http.ResponseWriter, r *http.Request) { respond(w, r, healthy, nil) })
	s.mux.HandleFunc("GET /readyz", func(w http.ResponseWriter, r *http.Request) { respond(w, r, healthy, a.Gate.Ready(r.Context())) })
	s.mux.HandleFunc("/", s.unrouted)
	return s
}

var healthy = map[string]string{"status": "ok"}

// Mount serves a pattern with a handler that does its own authentication, such as the console.
// The cases that a request reads are charged to it until its reply is written.
func (s *Server) Mount(pattern string, h http.Handler) {
	s.mux.HandleFunc(pattern, func(w http.ResponseWriter, r *http.Request) {
		ctx, release := s.app.Gate.Memory().Held.WithAccount(r.Context())
		defer release()
		h.ServeHTTP(w, r.WithContext(ctx))
	})
}

// ServeHTTP implements http.Handler.
func (s *Server) ServeHTTP(w http.ResponseWriter, r *http.Request) { s.mux.ServeHTTP(w, r) }

// call runs a handler for the holder of the request's key, within that key's allowance.
func (s *Server) call(h handler, r *http.Request) (_ any, caller *allowance, err error) {
	defer contain(&err)
	scheme, secret, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	if !strings.EqualFold(scheme, "Bearer") {
		return nil, nil, errNoKey
	}
	key, err := s.app.Keys.Authenticate(r.Context(), strings.TrimSpace(secret))
	if err != nil {
		return nil, nil, err
	}
	caller = s.allowance(key)
	release, err := s.enter(r, key, caller)
	if err != nil {
		return nil, nil, err
	}
	defer release()
	result, err := h(s, r, key)
	return result, caller, err
}

// contain, when deferred, turns a panic into the failure of one request.
func contain(err *error) {
	if cause := recover(); cause != nil {
		*err = fmt.Errorf("%w: %v\n%s", errInternal, cause, debug.Stack())
	}
}

// unrouted answers in JSON where the mux would in plain text.
func (s *Server) unrouted(w http.ResponseWriter, r *http.Request) {
	var allowed []string
	for _, method := range []string{http.MethodGet, http.MethodPost, http.MethodPut, http.MethodDelete} {
		if _, pattern := s.mux.Handler(&http.Request{Method: method, URL: r.URL}); strings.HasPrefix(pattern, method) {
			allowed = append(allowed, method)
		}
	}
	if len(allowed) == 0 {
		respond(w, r, nil, refusal.New(refusal.NotFound, "not_found", "there is no such route; GET /openapi.json lists them"))
		return
	}
	w.Header().Set("Allow", strings.Join(allowed, ", "))
	respond(w, r, nil, refusal.New(refusal.Unsupported, "method_not_allowed", "this route takes %s", strings.Join(allowed, " or ")))
}
