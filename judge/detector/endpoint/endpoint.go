// Package endpoint serves a detector over HTTP, in the formats of Hugging Face's Text Embeddings Inference and
// of Azure's Prompt Shields. It stores and logs no text.
package endpoint

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"crypto/subtle"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"strings"

	"golang.org/x/sync/semaphore"

	"gavel/internal/textfile"
	"gavel/judge/detector"
)

const (
	// MaxBatch is the most texts in one request.
	MaxBatch = 1024
	// A request holds a slot for each slotBytes of its body, and is refused when none is free. So the queue holds
	// 512 small requests, or two of the largest.
	slots     = 512
	slotBytes = 32 << 10
)

// refusal is an error that the caller is told of.
type refusal struct {
	status  int
	message string
}

func (r *refusal) Error() string { return r.message }

func invalid(format string, args ...any) error {
	return &refusal{http.StatusUnprocessableEntity, fmt.Sprintf(format, args...)}
}

// apiFormat is one vendor's way to ask and to be refused.
type apiFormat struct {
	answer func(ctx context.Context, body []byte) (any, error)
	refuse func(*refusal) (status int, body any)
}

type endpoint struct {
	scorer detector.Scorer
	key    string
	queue  *semaphore.Weighted
}

// New returns the detector's routes. If key is not empty, all but the health checks require it.
func New(scorer detector.Scorer, key string) http.Handler {
	e := &endpoint{scorer, key, semaphore.NewWeighted(slots)}
	mux := http.NewServeMux()
	mux.Handle("POST /predict", e.handle(apiFormat{e.predict, teiRefusal}))
	mux.Handle("GET /info", e.handle(apiFormat{e.info, teiRefusal}))
	mux.Handle("POST /contentsafety/text:shieldPrompt", e.handle(apiFormat{e.shieldPrompt, azureRefusal}))
	// The model is loaded and tested before the server listens, so answering is being ready.
	for _, path := range []string{"/readyz", "/healthz", "/health"} {
		mux.HandleFunc("GET "+path, func(w http.ResponseWriter, _ *http.Request) { fmt.Fprintln(w, "ok") })
	}
	return mux
}

func (e *endpoint) handle(d apiFormat) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		status := http.StatusOK
		reply, err := e.answer(r, d)
		if err != nil {
			why, ok := errors.AsType[*refusal](err)
			if !ok {
				why = &refusal{http.StatusInternalServerError, "the model failed: see the detector's log"}
				if r.Context().Err() == nil {
					slog.Error("scoring failed", "error", err)
				}
			}
			if status, reply = d.refuse(why); status == http.StatusTooManyRequests {
				w.Header().Set("Retry-After", "1")
			}
		}
		w.Header().Set("Content-Type", "application/json")
		w.WriteHeader(status)
		_ = json.MarshalWrite(w, reply, jsontext.AllowInvalidUTF8(true)) // it fails only if the caller has gone
	}
}

func (e *endpoint) answer(r *http.Request, d apiFormat) (any, error) {
	if !e.authorised(r) {
		return nil, &refusal{http.StatusUnauthorized, "send the detector's key, as Authorization: Bearer KEY or Ocp-Apim-Subscription-Key: KEY"}
	}
	var body bytes.Buffer
	for ended := false; ; {
		if max(r.ContentLength, int64(body.Len())) > detector.MaxBytes {
			return nil, &refusal{http.StatusRequestEntityTooLarge, fmt.Sprintf("the request is over the limit of %d MiB: send the text in parts", detector.MaxBytes>>20)}
		}
		if ended {
			return d.answer(r.Context(), body.Bytes())
		}
		if !e.queue.TryAcquire(1) {
			return nil, &refusal{http.StatusTooManyRequests, "the detector's queue is full: try again shortly"}
		}
		defer e.queue.Release(1) // each slot is held until the answer is ready
		_, err := io.CopyN(&body, r.Body, slotBytes)
		if ended = errors.Is(err, io.EOF); err != nil && !ended {
			return nil, &refusal{http.StatusBadRequest, "the request was cut off"}
		}
	}
}

func (e *endpoint) authorised(r *http.Request) bool {
	if e.key == "" {
		return true
	}
	_, bearer, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	given, want := sha256.Sum256([]byte(cmp.Or(r.Header.Get("Ocp-Apim-Subscription-Key"), bearer))), sha256.Sum256([]byte(e.key))
	return subtle.ConstantTimeCompare(given[:], want[:]) == 1
}

// decode reads a request. Half a surrogate pair, which cutting a JavaScript string leaves, does not stop the scan.
func decode(body []byte, request any) error {
	err := json.UnmarshalRead(textfile.NewReader(bytes.NewReader(body)), request, jsontext.AllowInvalidUTF8(true))
	if wrong, ok := errors.AsType[*json.SemanticError](err); ok {
		return invalid("the request has a value of the wrong type at %q", cmp.Or(wrong.JSONPointer, "/"))
	} else if err != nil {
		return &refusal{http.StatusBadRequest, "the request is not valid JSON: " + strings.TrimPrefix(err.Error(), "jsontext: ")}
	}
	return nil
}

// worst scores each text by its worst passage, all in one go so that they share batches.
func (e *endpoint) worst(ctx context.Context, texts []string) ([]detector.Score, error) {
	var passages []string
	ends := make([]int, len(texts))
	for i, text := range texts {
		for _, p := range detector.Split(text) {
			passages = append(passages, p.Text)
		}
		ends[i] = len(passages)
	}
	scores, err := e.scorer.Score(ctx, passages)
	if err != nil {
		return nil, err
	}
	worst, start := make([]detector.Score, len(texts)), 0
	for i, end := range ends {
		worst[i], start = detector.Worst(scores[start:end]), end
	}
	return worst, nil
}

func tooMany(texts int) error {
	return &refusal{http.StatusRequestEntityTooLarge, fmt.Sprintf("%d texts are over the limit of %d in one request", texts, MaxBatch)}
}
