package detector

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"sync/atomic"
	"time"

	"github.com/cenkalti/backoff/v5"

	"gavel/internal/outbound"
)

const (
	// infoLifetime is how long a server is taken to be running the same model.
	infoLifetime = 30 * time.Second
	// remoteTimeout bounds one request, which has at most remoteChunk passages.
	remoteTimeout = 30 * time.Second
	remoteChunk   = 256
	remoteTries   = 4
	maxReply      = 1 << 20
)

// ServerInfo is the part of Text Embeddings Inference's GET /info that matters here.
type ServerInfo struct {
	ModelID  string `json:"model_id"`
	ModelSHA string `json:"model_sha"`
	MaxBatch int    `json:"max_client_batch_size"`
	// Builtin is Gavel's own addition, as in Info.
	Builtin bool `json:"gavel_builtin"`
}

// Prediction is one label's score in a reply to POST /predict.
type Prediction struct {
	Label string  `json:"label"`
	Score float32 `json:"score"`
}

// Remote is a Scorer that asks "gavel detector" or a Hugging Face Text Embeddings Inference server.
type Remote struct {
	base    *url.URL
	key     string
	client  *http.Client
	current atomic.Pointer[remoteModel]
}

// remoteModel is a model that a server was seen to run. Its scores are forgotten when the server changes model.
type remoteModel struct {
	info  ServerInfo
	seen  time.Time
	score scoreFunc
}

// NewRemote returns a client for the server at address. The key may be empty.
func NewRemote(address, key string) (*Remote, error) {
	base, ok := outbound.ParseURL(address)
	if !ok {
		return nil, errors.New(`GAVEL_DETECTOR_URL must be a URL such as http://127.0.0.1:8081, or "off"`)
	}
	transport := http.DefaultTransport.(*http.Transport).Clone()
	transport.MaxIdleConnsPerHost = transport.MaxIdleConns
	return &Remote{base: base, key: key, client: &http.Client{Transport: transport, Timeout: remoteTimeout, CheckRedirect: outbound.NoRedirect}}, nil
}

// Score implements Scorer.
func (r *Remote) Score(ctx context.Context, texts []string) ([]Score, error) {
	s, err := r.model(ctx)
	if err != nil {
		return nil, err
	}
	return s.score(ctx, texts)
}

// Info implements Scorer.
func (r *Remote) Info(ctx context.Context) (Info, error) {
	s, err := r.model(ctx)
	if err != nil {
		return Info{}, err
	}
	return Info{ID: fmt.Sprintf("%.100s@%.12s", s.info.ModelID, cmp.Or(s.info.ModelSHA, "unknown")), Builtin: s.info.Builtin}, nil
}

// model asks now and then what the server runs, and tests a model that is new.
func (r *Remote) model(ctx context.Context) (*remoteModel, error) {
	last := r.current.Load()
	if last != nil && time.Since(last.seen) < infoLifetime {
		return last, nil
	}
	s := &remoteModel{seen: time.Now()}
	if err := r.call(ctx, http.MethodGet, "info", nil, &s.info); err != nil {
		return nil, err
	}
	if last != nil && last.info == s.info {
		s.score = last.score
	} else {
		s.score = cached(DefaultCacheSize, min(max(s.info.MaxBatch, 1), remoteChunk), r.predict)
		if err := selfTest(ctx, s.score); err != nil {
			return nil, err
		}
	}
	r.current.Store(s)
	return s, nil
}

func (r *Remote) predict(ctx context.Context, texts []string) ([]Score, error) {
	inputs := make([][1]string, len(texts))
	for i, text := range texts {
		inputs[i][0] = text
	}
	// "split" is for our own server, which would otherwise cut the passages again. TEI ignores it.
	body, err := json.Marshal(map[string]any{"inputs": inputs, "truncate": false, "split": false}, jsontext.AllowInvalidUTF8(true))
	if err != nil {
		return nil, err
	}
	var reply [][]Prediction
	if err := r.call(ctx, http.MethodPost, "predict", body, &reply); err != nil {
		return nil, err
	}
	if len(reply) != len(texts) {
		return nil, fmt.Errorf("the detector at GAVEL_DETECTOR_URL scored %d of %d texts", len(reply), len(texts))
	}
	scores := make([]Score, len(texts))
	for i, predictions := range reply {
		if scores[i], err = parsePredictions(predictions); err != nil {
			return nil, fmt.Errorf("the detector at GAVEL_DETECTOR_URL: %w", err)
		}
	}
	return scores, nil
}

func parsePredictions(predictions []Prediction) (Score, error) {
	var names []string
	var probabilities []float32
	for _, p := range predictions {
		names, probabilities = append(names, p.Label), append(probabilities, p.Score)
	}
	labels, err := parseLabels(names)
	if err != nil {
		return Score{}, err
	}
	return newScore(labels, probabilities)
}

// call makes a request, and tries again if the server is down or busy: until ctx's deadline, so that a restart floods
// no analyst, or for about a second if it has none.
func (r *Remote) call(ctx context.Context, method, path string, body []byte, reply any) error {
	pauses := backoff.NewExponentialBackOff()
	pauses.InitialInterval, pauses.Multiplier, pauses.MaxInterval = 50*time.Millisecond, 3, 2*time.Second
	tries, patience := uint(remoteTries), remoteTimeout
	if deadline, set := ctx.Deadline(); set {
		tries, patience = 0, time.Until(deadline) // With 0 the tries have no limit.
	}
	_, err := backoff.Retry(ctx, func() (any, error) { return nil, r.try(ctx, method, path, body, reply) },
		backoff.WithBackOff(pauses), backoff.WithMaxTries(tries), backoff.WithMaxElapsedTime(patience))
	if err != nil {
		return fmt.Errorf("the detector at GAVEL_DETECTOR_URL: %w", err)
	}
	return nil
}

// try never puts the server's words in an error, since they can echo the text.
func (r *Remote) try(ctx context.Context, method, path string, body []byte, reply any) error {
	request, err := http.NewRequestWithContext(ctx, method, r.base.JoinPath(path).String(), bytes.NewReader(body))
	if err != nil {
		return backoff.Permanent(err)
	}
	request.Header.Set("Content-Type", "application/json")
	if r.key != "" {
		request.Header.Set("Authorization", "Bearer "+r.key)
	}
	response, err := r.client.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	switch status := response.StatusCode; {
	case status == http.StatusUnauthorized || status == http.StatusForbidden:
		return backoff.Permanent(errors.New("it refused our key: set GAVEL_DETECTOR_KEY to the server's"))
	case status == http.StatusTooManyRequests || status >= http.StatusInternalServerError:
		return fmt.Errorf("/%s answered HTTP %d", path, status)
	case status != http.StatusOK:
		return backoff.Permanent(fmt.Errorf("/%s answered HTTP %d", path, status))
	case json.UnmarshalRead(http.MaxBytesReader(nil, response.Body, maxReply), reply) != nil:
		return backoff.Permanent(fmt.Errorf("/%s did not answer in Text Embeddings Inference's format", path))
	}
	return nil
}
