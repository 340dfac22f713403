package server

import (
	"context"
	"net/http"
	"strconv"
	"time"

	"gavel/internal/gate"
	"gavel/internal/refusal"
	"gavel/proposals"
	"gavel/verdicts"
	"gavel/verdicts/ledger"
)

// maxWait is the longest that a request is held open. A caller that asks for more gets this.
const maxWait = 5 * time.Minute

func init() {
	route("POST /v1/proposals", (*Server).submit)
	route("GET /v1/proposals/{id}", (*Server).await)
	route("POST /v1/proposals/{id}/review", (*Server).review)
	route("POST /v1/proposals/{id}/redeem", (*Server).redeem)
	route("POST /v1/proposals/{id}/withdraw", (*Server).withdraw)
}

// reference is the reply for something that has only an id so far.
type reference struct {
	ID string `json:"id"`
}

// verdictOptions is how a caller wants a verdict.
type verdictOptions struct {
	wait time.Duration
	// resolved waits on through an ESCALATE.
	resolved bool
	// hints keeps the reasons' advice for operators, which a pipeline might otherwise pass to its agent.
	hints bool
}

func readVerdictOptions(r *http.Request) (verdictOptions, error) {
	query := r.URL.Query()
	until, text := query.Get("until"), query.Get("wait")
	if until != "" && until != "resolved" {
		return verdictOptions{}, refusal.Invalidf(`"until" can only be "resolved"`)
	}
	if text == "" {
		text = "0"
	} else if _, err := strconv.Atoi(text); err == nil {
		text += "s"
	}
	wait, err := time.ParseDuration(text)
	if err != nil || wait < 0 {
		return verdictOptions{}, refusal.Invalidf(`"wait" must be a duration such as 30s or 500ms`)
	}
	return verdictOptions{min(wait, maxWait), until != "", query.Get("hints") == "true"}, nil
}

// met reports whether the caller has nothing more to wait for.
func (options verdictOptions) met(answer gate.Answer) bool {
	return options.wait <= 0 || answer.Final(options.resolved)
}

func (s *Server) submit(r *http.Request, key ledger.Key) (any, error) {
	options, err := readVerdictOptions(r)
	if err != nil {
		return nil, err
	}
	var p *proposals.Proposal
	if err := withBody(r, func(body []byte) (err error) { p, err = proposals.Parse(body); return err }); err != nil {
		return nil, err
	}
	submit := s.app.Gate.Submit
	if r.URL.Query().Get("redeem") == "true" {
		submit = s.app.Gate.SubmitAndRedeem
	}
	answer, err := submit(r.Context(), key, p)
	if err != nil {
		return nil, err
	}
	if options.met(answer) {
		return options.reply(answer), nil
	}
	return waiting(func(ctx context.Context) (any, error) { return options.reply(s.follow(ctx, key, answer, options)), nil }), nil
}

// follow waits on a proposal that has just been admitted. If that fails, the caller still gets the id to ask by.
func (s *Server) follow(ctx context.Context, key ledger.Key, answer gate.Answer, options verdictOptions) gate.Answer {
	later, err := s.app.Gate.Follow(ctx, key, answer, options.wait, options.resolved)
	if err != nil {
		return answer
	}
	return later
}

// reply gives the verdict, or the id while there is none.
func (options verdictOptions) reply(answer gate.Answer) withStatus {
	if answer.Verdict == nil {
		return withStatus{http.StatusAccepted, reference{answer.ID}}
	}
	if options.hints {
		return withStatus{http.StatusOK, answer.Verdict}
	}
	return withStatus{http.StatusOK, answer.Verdict.WithoutHints()}
}

func (s *Server) await(r *http.Request, key ledger.Key) (any, error) {
	options, err := readVerdictOptions(r)
	if err != nil {
		return nil, err
	}
	id := r.PathValue("id")
	return waiting(func(ctx context.Context) (any, error) {
		answer, err := s.app.Gate.Await(ctx, key, id, options.wait, options.resolved)
		return options.reply(answer), err
	}), nil
}

func (s *Server) review(r *http.Request, key ledger.Key) (any, error) {
	var review verdicts.Review
	if err := decode(r, &review); err != nil {
		return nil, err
	}
	return s.app.Review.Decide(r.Context(), key, r.PathValue("id"), review)
}

func (s *Server) redeem(r *http.Request, key ledger.Key) (any, error) {
	var claim verdicts.Claim
	if err := decode(r, &claim); err != nil {
		return nil, err
	}
	if err := claim.Call.Normalise(); err != nil {
		return nil, refusal.Invalidf("%v", err)
	}
	id := r.PathValue("id")
	if err := s.app.Gate.Redeem(r.Context(), key, id, claim.Call, claim.Attempt); err != nil {
		return nil, err
	}
	return verdicts.Receipt{ID: id, Digest: claim.Call.Digest(), Redeemed: true}, nil
}

func (s *Server) withdraw(r *http.Request, key ledger.Key) (any, error) {
	v, err := s.app.Gate.Withdraw(r.Context(), key, r.PathValue("id"))
	if err != nil {
		return nil, err
	}
	return v.WithoutHints(), nil
}
