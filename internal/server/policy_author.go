package server

import (
	"encoding/json/jsontext"
	"net/http"
	"time"

	"gavel/internal/access"
	"gavel/internal/refusal"
	"gavel/internal/rollout"
	"gavel/judge/prefilter"
	"gavel/prompts"
	"gavel/prompts/draft"
	"gavel/verdicts/ledger"
	"gavel/verdicts/policyapi"
)

func init() {
	route("GET /v1/policy/schema", (*Server).policySchema)
	route("POST /v1/policy/draft", forOwner((*Server).draftPolicy))
	route("POST /v1/policy/accept", forOwner((*Server).acceptTools))
	route("POST /v1/policy/lint", forOwner((*Server).lintPolicy))
	route("POST /v1/policy/test", forOwner((*Server).testPolicy))
	route("POST /v1/policy/replay", forOwner((*Server).replayPolicy))
	route("POST /v1/policies", forOwner((*Server).pushPolicy))
}

// forOwner adapts a handler that takes a JSON body from an owner.
func forOwner[Body any](handle func(*Server, *http.Request, ledger.Key, Body) (any, error)) handler {
	return func(s *Server, r *http.Request, key ledger.Key) (any, error) {
		if err := access.Require(key, ledger.Owner); err != nil {
			return nil, err
		}
		var body Body
		if err := decode(r, &body); err != nil {
			return nil, err
		}
		return handle(s, r, key, body)
	}
}

type folder struct {
	Files policyapi.Files `json:"files"`
}

func (s *Server) policySchema(r *http.Request, _ ledger.Key) (any, error) {
	if r.URL.Query().Has("tests") {
		return jsontext.Value(prompts.TestsSchema), nil
	}
	return jsontext.Value(prompts.PolicySchema), nil
}

type draftRequest struct {
	Name             string         `json:"name"`
	Tools            jsontext.Value `json:"tools"`
	Profile          string         `json:"profile"`
	TrustAnnotations bool           `json:"trust_annotations"`
}

// draftReply can be posted as it stands to the routes that take a folder, unless a tool was left out.
type draftReply struct {
	Files  policyapi.Files `json:"files"`
	Unread []string        `json:"unread,omitempty"`
}

func (s *Server) draftPolicy(_ *http.Request, _ ledger.Key, body draftRequest) (any, error) {
	drafted := draft.Draft{Options: draft.Options{Profile: body.Profile, TrustAnnotations: body.TrustAnnotations}}
	if err := drafted.Add(body.Tools); err != nil {
		return nil, refusal.Invalidf("%v", err)
	}
	files, err := drafted.Files(body.Name)
	if err != nil {
		return nil, refusal.Invalidf("%v", err)
	}
	return draftReply{policyapi.FilesOf(files), drafted.Unread}, nil
}

type acceptRequest struct {
	Files policyapi.Files `json:"files"`
	Tools jsontext.Value  `json:"tools"`
	Only  []string        `json:"only"`
}

func (s *Server) acceptTools(_ *http.Request, _ ledger.Key, body acceptRequest) (any, error) {
	policy, err := rollout.Compile(body.Files)
	if err != nil {
		return nil, err
	}
	var newer draft.Draft
	if err := newer.Add(body.Tools); err != nil {
		return nil, refusal.Invalidf("%v", err)
	}
	files, notes, err := newer.Accept(policy, body.Only...)
	if err != nil {
		return nil, refusal.Invalidf("%v", err)
	}
	return map[string]any{"files": policyapi.FilesOf(files), "diff": prompts.Diff(policy.Files, files), "notes": append(notes, newer.Unread...)}, nil
}

func (s *Server) lintPolicy(_ *http.Request, _ ledger.Key, body folder) (any, error) {
	problems, err := prompts.Lint(body.Files.Bytes(), time.Now(), prefilter.FactMeanings)
	if err != nil {
		return nil, refusal.Invalidf("%v", err)
	}
	return map[string]prompts.Problems{"problems": problems}, nil
}

func (s *Server) testPolicy(r *http.Request, key ledger.Key, body folder) (any, error) {
	return s.app.Rollout.Test(r.Context(), key, body.Files)
}

func (s *Server) pushPolicy(r *http.Request, key ledger.Key, push policyapi.Push) (any, error) {
	pushed, err := s.app.Rollout.PushPolicy(r.Context(), key, push)
	if pushed.New {
		return withStatus{http.StatusCreated, pushed}, err
	}
	return pushed, err
}

func (s *Server) replayPolicy(r *http.Request, key ledger.Key, replay policyapi.Replay) (any, error) {
	return s.app.Rollout.Replay(r.Context(), key, replay)
}
