package webhooks

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"math/rand/v2"
	"net/http"
	"time"

	"gavel/internal/outbound"
	"gavel/verdicts/ledger"
)

// stale is the age past which an event is not announced, so that an endpoint set up again after months gets no flood.
const stale = 3 * 24 * time.Hour

// schedule holds the waits between the attempts at one message, about three days in all.
var schedule = []time.Duration{
	5 * time.Second, 30 * time.Second, 5 * time.Minute, 30 * time.Minute,
	2 * time.Hour, 5 * time.Hour, 10 * time.Hour, 14 * time.Hour, 20 * time.Hour, 24 * time.Hour,
}

// Sender delivers a ledger's escalations and resolutions to one endpoint, each at least once.
type Sender struct {
	ledger   *ledger.Ledger
	endpoint Endpoint
	link     func(id string) string
	client   *http.Client
	schedule []time.Duration
	// quietUntil is when the endpoint is next tried. gone is set once it has asked for no more.
	quietUntil time.Time
	gone       bool
	// failure is that of the last attempt.
	failure error
}

// NewSender subscribes an endpoint to what happens from now on. link gives a case's address, or nothing.
func NewSender(ctx context.Context, l *ledger.Ledger, e Endpoint, link func(id string) string) (*Sender, error) {
	client := &http.Client{Timeout: timeout, CheckRedirect: outbound.NoRedirect}
	return &Sender{ledger: l, endpoint: e, link: link, client: client, schedule: schedule}, l.Subscribe(ctx, e.name)
}

// Send delivers what is due, in order, and stops at the first attempt that fails. It keeps returning that failure
// until an attempt succeeds. Call it from one goroutine, often.
func (s *Sender) Send(ctx context.Context) error {
	if err := s.ledger.QueueDeliveries(ctx, s.endpoint.name, time.Now().Add(-stale)); err != nil {
		return err
	}
	for !s.gone && !time.Now().Before(s.quietUntil) {
		d, err := s.ledger.TakeDelivery(ctx, s.endpoint.name, 2*timeout)
		if errors.Is(err, ledger.ErrNotFound) {
			break
		}
		if err != nil {
			return err
		}
		if s.failure = s.deliver(ctx, d); s.failure != nil {
			break
		}
	}
	return s.failure
}

func (s *Sender) deliver(ctx context.Context, d ledger.Delivery) error {
	c, err := s.ledger.Read(ctx).CaseSummary(d.Tenant, d.Subject)
	if err == nil {
		// The chain's hash is unique across ledgers, and the same at every attempt.
		err = s.endpoint.post(ctx, s.client, "msg_"+d.Hash[:32], newMessage(d.Event, c, d.Kind == ledger.EventReview, s.link(d.Subject)))
	}
	settle := func(change func(*ledger.Tx) error) error { return s.ledger.Write(context.WithoutCancel(ctx), change) }
	end := func(tx *ledger.Tx) error { return tx.EndDelivery(d) }
	if err == nil || errors.Is(err, ledger.ErrNotFound) { // Retention may have taken the case.
		return settle(end)
	}
	err = fmt.Errorf("%s for case %s, attempt %d: %w", d.Endpoint, d.Subject, d.Attempts, err)
	if d.Attempts > len(s.schedule) {
		slog.Error("gave up on a webhook", "error", err)
		return errors.Join(err, settle(end))
	}
	wait := s.schedule[d.Attempts-1]
	wait += rand.N(wait/5 + 1)
	if refused, ok := errors.AsType[*refusal](err); ok {
		wait, s.quietUntil = max(wait, refused.retryAfter), time.Now().Add(refused.retryAfter)
		if s.gone = refused.status == http.StatusGone; s.gone {
			slog.Error("a webhook endpoint is gone, and gets no more until Gavel restarts", "endpoint", d.Endpoint)
		}
	}
	return errors.Join(err, settle(func(tx *ledger.Tx) error { return tx.PostponeDelivery(d, wait) }))
}
