package server

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"net/http"
	"time"

	"golang.org/x/sync/errgroup"

	"gavel/internal/access"
	"gavel/internal/gate"
	"gavel/internal/refusal"
	"gavel/internal/server/httperror"
	"gavel/proposals"
	"gavel/verdicts/ledger"
)

const (
	maxBatch = 1000
	// batchWidth proposals are admitted at once, so that they share the ledger's commits.
	batchWidth = 32
	// batchTimeout bounds a batch's admission, and its last look at the verdicts. Each read and write has a deadline
	// of its own, but a thousand of them add up.
	batchTimeout = 30 * time.Second
)

func init() { route("POST /v1/proposals/batch", (*Server).submitBatch) }

// batchReply holds, for each proposal in order, its verdict, a reference while it is open, or a failure.
type batchReply struct {
	Results []any `json:"results"`
}

func (s *Server) submitBatch(r *http.Request, key ledger.Key) (any, error) {
	options, err := readVerdictOptions(r)
	if err != nil {
		return nil, err
	}
	if err := access.Require(key, ledger.Pipeline); err != nil {
		return nil, err
	}
	var entries []proposals.Entry
	if err := withBody(r, func(body []byte) (err error) { entries, err = readBatch(body); return err }); err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(r.Context(), batchTimeout)
	defer cancel()
	deadline := time.Now().Add(options.wait)
	answers, errs := make([]gate.Answer, len(entries)), make([]error, len(entries))
	var group errgroup.Group
	group.SetLimit(batchWidth)
	for i, entry := range entries {
		group.Go(func() error {
			answers[i], errs[i] = s.admit(ctx, key, entry)
			return nil
		})
	}
	_ = group.Wait() // Each error belongs to its own result.
	return waiting(func(ctx context.Context) (any, error) {
		ctx, cancel := context.WithTimeout(ctx, max(time.Until(deadline), 0)+batchTimeout)
		defer cancel()
		results := make([]any, len(answers))
		for i, answer := range answers {
			if errs[i] != nil {
				public := httperror.Public(ctx, errs[i])
				results[i] = failure{problem{public.Code, public.Message, public.Hint}}
				continue
			}
			// Once the time is up, the rest still get a last look.
			options.wait = max(time.Until(deadline), min(options.wait, time.Nanosecond))
			results[i] = options.reply(s.follow(ctx, key, answer, options)).body
		}
		return batchReply{results}, nil
	}), nil
}

func readBatch(body []byte) ([]proposals.Entry, error) {
	var entries []proposals.Entry
	for entry, err := range proposals.Split(bytes.NewReader(body)) {
		if err != nil {
			return nil, err
		}
		// An array that breaks off has an unknown number of proposals, so no result could be matched to one.
		if entry.Err != nil {
			return nil, fmt.Errorf("line %d: %w", entry.Line, entry.Err)
		}
		if entries = append(entries, entry); len(entries) > maxBatch {
			return nil, fmt.Errorf("a batch holds at most %d proposals", maxBatch)
		}
	}
	if len(entries) == 0 {
		return nil, errors.New("the batch is empty: send a JSON array of proposals, or JSON Lines")
	}
	return entries, nil
}

// admit submits one proposal of a batch, which counts against the key's rate as a request would.
func (s *Server) admit(ctx context.Context, key ledger.Key, entry proposals.Entry) (_ gate.Answer, err error) {
	defer contain(&err)
	if err := s.allowance(key).spend(); err != nil {
		return gate.Answer{}, err
	}
	p, err := proposals.Parse(entry.Data)
	if err != nil {
		return gate.Answer{}, refusal.Invalidf("line %d: %v", entry.Line, err)
	}
	return s.app.Gate.Submit(ctx, key, p)
}
