package server

import (
	"net/http"

	"gavel/internal/refusal"
	"gavel/verdicts"
	"gavel/verdicts/ledger"
)

func init() {
	route("GET /v1/cases", (*Server).listCases)
	route("GET /v1/cases/{id}", (*Server).getCase)
	route("POST /v1/cases/{id}/claim", (*Server).claimCase)
	route("DELETE /v1/cases/{id}/claim", (*Server).releaseCase)
	route("GET /v1/audit", (*Server).searchAudit)
}

func (s *Server) listCases(r *http.Request, key ledger.Key) (any, error) {
	query, err := verdicts.ParseQueueQuery(r.URL.Query())
	if err != nil {
		return nil, refusal.Invalidf("%v", err)
	}
	return s.app.Review.Cases(r.Context(), key, query)
}

func (s *Server) getCase(r *http.Request, key ledger.Key) (any, error) {
	return s.app.Review.Case(r.Context(), key, r.PathValue("id"))
}

func (s *Server) claimCase(r *http.Request, key ledger.Key) (any, error) {
	return nil, s.app.Review.ClaimCase(r.Context(), key, r.PathValue("id"))
}

func (s *Server) releaseCase(r *http.Request, key ledger.Key) (any, error) {
	return nil, s.app.Review.ReleaseCase(r.Context(), key, r.PathValue("id"))
}

func (s *Server) searchAudit(r *http.Request, key ledger.Key) (any, error) {
	query, err := verdicts.ParseAuditQuery(r.URL.Query())
	if err != nil {
		return nil, refusal.Invalidf("%v", err)
	}
	return s.app.Review.Audit(r.Context(), key, query)
}
