package server

import (
	"net/http"

	"gavel/verdicts/ledger"
	"gavel/verdicts/policyapi"
)

func init() { route("POST /v1/policy/suggest", forOwner((*Server).suggestRules)) }

func (s *Server) suggestRules(r *http.Request, key ledger.Key, request policyapi.Suggest) (any, error) {
	return s.app.Rollout.Suggest(r.Context(), key, request)
}
