package server

import (
	"cmp"
	"errors"
	"net/http"
	"time"

	"gavel/internal/refusal"
	"gavel/verdicts"
	"gavel/verdicts/ledger"
)

func init() {
	route("GET /v1/policies", (*Server).listPolicies)
	route("GET /v1/policies/{name}/versions", (*Server).policyLog)
	route("GET /v1/policies/{name}/versions/{version}", (*Server).policyVersion)
	route("GET /v1/policies/{name}/diff", (*Server).policyDiff)
	route("PUT /v1/policies/{name}/active", forOwner((*Server).activatePolicy))
	route("POST /v1/policies/{name}/rollback", (*Server).rollBackPolicy)
	route("GET /v1/policies/{name}/shadow", (*Server).shadowReport)
	route("PUT /v1/policies/{name}/shadow", forOwner((*Server).startShadow))
	route("DELETE /v1/policies/{name}/shadow", (*Server).stopShadow)
	route("GET /v1/capture", (*Server).getCapture)
	route("PUT /v1/capture", forOwner((*Server).setCapture))
	route("DELETE /v1/capture", (*Server).eraseCapture)
	route("GET /v1/proposals/{id}/explanation", (*Server).explain)
	route("POST /v1/proposals/{id}/test", (*Server).saveTest)
}

func (s *Server) listPolicies(r *http.Request, key ledger.Key) (any, error) {
	policies, err := s.app.Rollout.Policies(r.Context(), key)
	return map[string]any{"policies": policies}, err
}

func (s *Server) policyLog(r *http.Request, key ledger.Key) (any, error) {
	versions, err := s.app.Rollout.PolicyLog(r.Context(), key, r.PathValue("name"))
	return map[string]any{"versions": versions}, err
}

func (s *Server) policyVersion(r *http.Request, key ledger.Key) (any, error) {
	return s.app.Rollout.PolicyVersion(r.Context(), key, r.PathValue("name"), r.PathValue("version"))
}

func (s *Server) policyDiff(r *http.Request, key ledger.Key) (any, error) {
	diff, err := s.app.Rollout.PolicyDiff(r.Context(), key, r.PathValue("name"), r.URL.Query().Get("from"), r.URL.Query().Get("to"))
	return map[string]string{"diff": diff}, err
}

type versionRequest struct {
	Version string `json:"version"`
}

func (s *Server) activatePolicy(r *http.Request, key ledger.Key, body versionRequest) (any, error) {
	return s.app.Rollout.ActivatePolicy(r.Context(), key, r.PathValue("name"), body.Version)
}

func (s *Server) rollBackPolicy(r *http.Request, key ledger.Key) (any, error) {
	return s.app.Rollout.RollBackPolicy(r.Context(), key, r.PathValue("name"))
}

func (s *Server) shadowReport(r *http.Request, key ledger.Key) (any, error) {
	return s.app.Rollout.ShadowReport(r.Context(), key, r.PathValue("name"), r.URL.Query().Get("version"))
}

func (s *Server) startShadow(r *http.Request, key ledger.Key, body versionRequest) (any, error) {
	if body.Version == "" {
		return nil, refusal.Invalidf(`the body has no "version"`)
	}
	return s.app.Rollout.ShadowPolicy(r.Context(), key, r.PathValue("name"), body.Version)
}

func (s *Server) stopShadow(r *http.Request, key ledger.Key) (any, error) {
	return s.app.Rollout.ShadowPolicy(r.Context(), key, r.PathValue("name"), "")
}

func (s *Server) getCapture(r *http.Request, key ledger.Key) (any, error) {
	return s.app.Rollout.Capture(r.Context(), key)
}

type captureRequest struct {
	For  string `json:"for"`
	Keep string `json:"keep"`
}

func (s *Server) setCapture(r *http.Request, key ledger.Key, body captureRequest) (any, error) {
	period, periodErr := time.ParseDuration(body.For)
	keep, keepErr := time.ParseDuration(cmp.Or(body.Keep, "24h"))
	if errors.Join(periodErr, keepErr) != nil {
		return nil, refusal.Invalidf(`"for" and "keep" are durations, such as "30m" or "24h"`)
	}
	return s.app.Rollout.SetCapture(r.Context(), key, period, keep)
}

func (s *Server) eraseCapture(r *http.Request, key ledger.Key) (any, error) {
	return s.app.Rollout.SetCapture(r.Context(), key, 0, 0)
}

func (s *Server) explain(r *http.Request, key ledger.Key) (any, error) {
	return s.app.Rollout.Explain(r.Context(), key, r.PathValue("id"))
}

func (s *Server) saveTest(r *http.Request, key ledger.Key) (any, error) {
	return s.app.Rollout.SaveTest(r.Context(), key, r.PathValue("id"), verdicts.Decision(r.URL.Query().Get("expect")))
}
