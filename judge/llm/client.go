package llm

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"sync"
	"sync/atomic"
	"time"

	"github.com/cenkalti/backoff/v5"
	"github.com/sony/gobreaker/v2"
)

const (
	// breakerTrips passing faults in a row open the breaker, which then lets one request through every breakerRest.
	breakerTrips = 5
	breakerRest  = time.Second
	// leastTimeout keeps a short deadline from being split into parts that are all too short for an answer.
	leastTimeout = 30 * time.Second
	// breakerPoll is how often a waiting question looks at an open breaker.
	breakerPoll = 200 * time.Millisecond
)

// Client asks one provider. It is safe for concurrent use.
type Client struct {
	settings
	pool    *http.Transport
	slots   chan struct{}
	breaker *gobreaker.CircuitBreaker[Reply]
	// outage is the latest passing fault, which explains an open breaker to those who never got through it.
	outage atomic.Pointer[Fault]
	// quirks maps a model's name to an *atomic.Uint32 that holds what was learnt of it.
	quirks sync.Map
}

func newClient(s settings) *Client {
	return &Client{
		settings: s,
		pool:     newPool(s.concurrency),
		slots:    make(chan struct{}, s.concurrency),
		breaker: gobreaker.NewCircuitBreaker[Reply](gobreaker.Settings{
			Timeout:      breakerRest,
			ReadyToTrip:  func(counts gobreaker.Counts) bool { return counts.ConsecutiveFailures >= breakerTrips },
			IsSuccessful: func(err error) bool { return !errors.As(err, new(*transientFault)) },
			IsExcluded:   func(err error) bool { return errors.Is(err, errAbandoned) },
		}),
	}
}

// ID names the model and where it runs. It holds no secret, and changes when the answers may.
func (c *Client) ID() string {
	id := c.model + "@" + c.url.Host + c.url.Path
	if c.effort != "" {
		id += "#" + c.effort
	}
	return id
}

// Close drops the idle connections.
func (c *Client) Close() { c.pool.CloseIdleConnections() }

// transientFault is a passing fault, with the pause that the provider asked for.
type transientFault struct {
	Fault
	retryAfter time.Duration
}

func (s *transientFault) Unwrap() error { return &s.Fault }

// errAbandoned says that the caller's context ended, which tells nothing about the provider.
var errAbandoned = errors.New("abandoned")

// Complete returns the model's whole answer, or a *Fault. It retries passing faults until ctx's deadline, or for
// GAVEL_JUDGE_DEADLINE if ctx has none. Even beside a fault, the reply counts the tokens of every answer, since the
// provider bills the unusable ones too.
func (c *Client) Complete(ctx context.Context, request Request) (Reply, error) {
	var billed Reply
	reply, err := c.retry(ctx, request, &billed)
	billed.Text = reply.Text
	return billed, err
}

func (c *Client) retry(ctx context.Context, request Request, billed *Reply) (Reply, error) {
	if _, set := ctx.Deadline(); !set {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, c.deadline)
		defer cancel()
	}
	request.Model = cmp.Or(request.Model, c.model)
	pauses := backoff.ExponentialBackOff{InitialInterval: 100 * time.Millisecond, RandomizationFactor: 0.5, Multiplier: 2, MaxInterval: 3 * time.Second}
	last := &Fault{Setting: EnvDeadline, Cause: "gave no answer in time"}
	for {
		reply, err := c.attempt(ctx, request, billed)
		pause := breakerPoll
		switch passing, isPassing := errors.AsType[*transientFault](err); {
		case isPassing:
			last, pause = &passing.Fault, passing.retryAfter+pauses.NextBackOff()
			c.outage.Store(last)
		case errors.Is(err, gobreaker.ErrOpenState), errors.Is(err, gobreaker.ErrTooManyRequests):
			last = cmp.Or(c.outage.Load(), last)
		case errors.Is(err, errAbandoned):
			return Reply{}, last
		default:
			return reply, err
		}
		select {
		case <-time.After(pause):
		case <-ctx.Done():
			return Reply{}, last
		}
	}
}

// attempt holds a slot only while it talks to the provider, so that a question that pauses keeps no other waiting.
func (c *Client) attempt(ctx context.Context, request Request, billed *Reply) (Reply, error) {
	select {
	case c.slots <- struct{}{}:
		defer func() { <-c.slots }()
	case <-ctx.Done():
		return Reply{}, errAbandoned
	}
	return c.breaker.Execute(func() (Reply, error) {
		reply, err := c.adapt(ctx, request, billed)
		if err != nil && ctx.Err() != nil {
			return Reply{}, errAbandoned
		}
		return reply, err
	})
}

// adapt asks in the way that this model is known to need, and asks again whenever the outcome shows a new need.
// It remembers only what led to an answer, so that one bad request changes nothing for the next.
func (c *Client) adapt(ctx context.Context, request Request, billed *Reply) (Reply, error) {
	entry, _ := c.quirks.LoadOrStore(request.Model, new(atomic.Uint32))
	learnt := entry.(*atomic.Uint32)
	for known := quirk(learnt.Load()); ; {
		reply, err := c.ask(ctx, request, known, billed)
		if err == nil {
			learnt.Or(uint32(known))
		}
		suspected, ok := errors.AsType[*quirkFault](err)
		if !ok {
			return reply, err
		}
		if known.has(suspected.quirk) || suspected.quirk == refusesSchema && request.Schema == "" {
			return Reply{}, suspected.otherwise
		}
		known |= suspected.quirk
	}
}

// ask makes one HTTP exchange. It gets half the deadline, so that a request that hangs leaves time for another.
func (c *Client) ask(ctx context.Context, request Request, known quirk, billed *Reply) (Reply, error) {
	ctx, cancel := context.WithTimeout(ctx, max(c.deadline/2, leastTimeout))
	defer cancel()
	x := &exchange{settings: &c.settings, pool: c.pool, request: request, known: known}
	speak := x.openAI
	switch {
	case c.provider == providerAnthropic:
		speak = x.anthropic
	case c.provider == providerOllama, known.has(servedByOllama):
		speak = x.ollama
	}
	said, err := speak(ctx)
	switch {
	case x.failure != nil:
		return Reply{}, x.failure
	case c.guessed && x.envelope.Fingerprint == "fp_ollama":
		return Reply{}, &quirkFault{servedByOllama, errMalformed}
	case err != nil:
		return Reply{}, errMalformed
	}
	billed.Model = cmp.Or(x.envelope.Model, request.Model)
	billed.InputTokens += said.InputTokens
	billed.CachedTokens += said.CachedTokens
	billed.OutputTokens += said.OutputTokens
	return said.check(request)
}
