package server

import (
	"context"
	"encoding/json/jsontext"
	"errors"
	"net/http"
	"strings"
	"time"

	"gavel/internal/eval"
	"gavel/internal/gate"
	"gavel/judge/prefilter"
	"gavel/prompts"
	"gavel/proposals"
	"gavel/verdicts/ledger"
	"gavel/verdicts/rollout"
)

// maxReplayed bounds the proposals of one replay request.
const maxReplayed = 1000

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
		if err := gate.Require(key, ledger.Owner); err != nil {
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
	Files rollout.Files `json:"files"`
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

func (s *Server) draftPolicy(_ *http.Request, _ ledger.Key, body draftRequest) (any, error) {
	files, err := prompts.DraftOptions{Profile: body.Profile, TrustAnnotations: body.TrustAnnotations}.Draft(body.Name, body.Tools)
	if err != nil {
		return nil, badRequest("%v", err)
	}
	return folder{rollout.FilesOf(files)}, nil
}

type acceptRequest struct {
	Files rollout.Files  `json:"files"`
	Tools jsontext.Value `json:"tools"`
	Only  []string       `json:"only"`
}

func (s *Server) acceptTools(_ *http.Request, _ ledger.Key, body acceptRequest) (any, error) {
	policy, err := gate.CompilePolicy(body.Files)
	if err != nil {
		return nil, err
	}
	files, notes, err := policy.Accept(body.Tools, body.Only...)
	if err != nil {
		return nil, badRequest("%v", err)
	}
	return map[string]any{"files": rollout.FilesOf(files), "diff": prompts.Diff(policy.Files, files), "notes": notes}, nil
}

func (s *Server) lintPolicy(_ *http.Request, _ ledger.Key, body folder) (any, error) {
	problems, err := prompts.Lint(body.Files.Bytes(), time.Now(), prefilter.FactMeanings)
	if err != nil {
		return nil, badRequest("%v", err)
	}
	return map[string]prompts.Problems{"problems": problems}, nil
}

func (s *Server) testPolicy(r *http.Request, _ ledger.Key, body folder) (any, error) {
	policy, err := gate.CompilePolicy(body.Files)
	if err != nil {
		return nil, err
	}
	return s.runPolicyTests(r.Context(), policy)
}

func (s *Server) runPolicyTests(ctx context.Context, policy *prompts.Policy) (rollout.TestReport, error) {
	report, err := eval.TestPolicy(ctx, s.gate.Judge(), policy)
	if errors.Is(err, eval.ErrNoTests) {
		return report, gate.Errorf(http.StatusUnprocessableEntity, "no_tests", "%v", err)
	} else if err != nil {
		return report, gate.Errorf(http.StatusServiceUnavailable, "unavailable", "%v", err)
	}
	return report, nil
}

func (s *Server) pushPolicy(r *http.Request, key ledger.Key, push rollout.Push) (any, error) {
	var report rollout.TestReport
	pushed, err := s.gate.PushPolicy(r.Context(), key, push, func(policy *prompts.Policy) (err error) {
		if report, err = s.runPolicyTests(r.Context(), policy); err != nil {
			return err
		}
		if failures := report.Failures(); len(failures) > 0 {
			return gate.Errorf(http.StatusUnprocessableEntity, "tests_failed", "nothing was stored: tests failed\n%s", strings.Join(failures, "\n"))
		}
		if len(report.Alarms) > 0 {
			return gate.Errorf(http.StatusUnprocessableEntity, "tools_flagged", "nothing was stored\n%s", strings.Join(report.Warnings(), "\n"))
		}
		return nil
	})
	pushed.Checks = report
	if pushed.New {
		return withStatus{http.StatusCreated, pushed}, err
	}
	return pushed, err
}

func (s *Server) replayPolicy(r *http.Request, key ledger.Key, replay rollout.Replay) (any, error) {
	ctx := r.Context()
	var candidate *prompts.Policy
	var err error
	switch {
	case (replay.Policy == "") == (replay.Files == nil):
		err = badRequest(`give the candidate either as "policy", a name@version, or as "files"`)
	case replay.Files != nil:
		candidate, err = gate.CompilePolicy(replay.Files)
	default:
		candidate, err = s.gate.StoredPolicy(ctx, key, replay.Policy)
	}
	if err != nil {
		return nil, err
	}
	if replay.Proposals != nil {
		return s.replayProposals(ctx, key, candidate, replay.Proposals)
	}
	captured, next, err := s.gate.CapturedCases(ctx, key, candidate, replay.After)
	if err != nil {
		return nil, err
	}
	comparison, err := eval.FlipsOnTraffic(ctx, s.gate.Judge(), candidate, captured)
	if err == nil {
		comparison.Next = next
	}
	return comparison, err
}

func (s *Server) replayProposals(ctx context.Context, key ledger.Key, candidate *prompts.Policy, raw []jsontext.Value) (any, error) {
	if len(raw) > maxReplayed {
		return nil, badRequest("one request replays at most %d proposals", maxReplayed)
	}
	active, err := s.gate.StoredPolicy(ctx, key, candidate.Name)
	if err != nil {
		return nil, err
	}
	all := make([]*proposals.Proposal, len(raw))
	for i, data := range raw {
		if all[i], err = proposals.Parse(data); err != nil {
			return nil, badRequest("proposal %d: %v", i+1, err)
		}
	}
	return eval.FlipsOnProposals(ctx, s.gate.Judge(), active, candidate, all)
}
