package server

import (
	"net/http"

	"gavel/internal/app"
	"gavel/internal/telemetry"
	"gavel/verdicts/ledger"
)

func init() { route("GET /metrics", (*Server).metrics) }

// metrics takes a key of any role, so that a scraper need hold no rights. Nothing in the reply tells tenants apart.
func (s *Server) metrics(r *http.Request, _ ledger.Key) (any, error) {
	gauges, err := s.app.Gate.Gauges(r.Context())
	return telemetry.Metrics(gauges), err
}

// Monitoring returns the health checks and the metrics alone, for a process that serves no API.
func Monitoring(a *app.App) http.Handler {
	api, mux := New(a), http.NewServeMux()
	for _, path := range []string{"/healthz", "/readyz", "/metrics"} {
		mux.Handle(path, api)
	}
	return mux
}

// traced makes the caller's span the parent of those that its request starts.
func traced(r *http.Request) *http.Request {
	if !telemetry.Tracing() {
		return r
	}
	return r.WithContext(telemetry.Resume(r.Context(), r.Header.Get(telemetry.ParentHeader)))
}
