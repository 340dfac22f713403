package ledger

import (
	"context"
	"time"
)

// Delivery is an escalation's or a review's audit event, on its way to one webhook endpoint.
type Delivery struct {
	Event
	Endpoint string
	// Attempts counts the tries so far, this one included.
	Attempts int
}

// Subscribe has later events sent to an endpoint. One that is subscribed already keeps its place.
func (l *Ledger) Subscribe(ctx context.Context, endpoint string) error {
	if err := l.engine.link(ctx); err != nil {
		return err
	}
	return l.Write(ctx, func(tx *Tx) error {
		return tx.do(`INSERT INTO cursors SELECT $1, audit_seq FROM ledger WHERE TRUE ON CONFLICT DO NOTHING`, endpoint)
	})
}

// QueueDeliveries queues the escalations and reviews that an endpoint has not been sent, unless they are older than since.
func (l *Ledger) QueueDeliveries(ctx context.Context, endpoint string, since time.Time) error {
	return l.follow(ctx, endpoint, func(after, last int64) (func(*Tx) error, error) {
		return func(tx *Tx) error {
			return tx.do(`INSERT INTO deliveries (endpoint, seq, next_at) SELECT $1, a.seq, 0
				FROM audit a LEFT JOIN verdicts v ON v.seq = a.seq
				WHERE a.seq > $2 AND a.seq <= $3 AND a.at >= $4 AND (a.kind = 'review' OR v.decision = 'ESCALATE')`,
				endpoint, after, last, Millis(since))
		}, nil
	})
}

// TakeDelivery returns an endpoint's next delivery that is due, or ErrNotFound. No other process gets it during the lease.
func (l *Ledger) TakeDelivery(ctx context.Context, endpoint string, lease time.Duration) (Delivery, error) {
	d := Delivery{Endpoint: endpoint}
	find := func(r Reader) (err error) {
		d.Event, err = scanEvent(r.Row(`SELECT `+eventColumns+`, d.attempts + 1 FROM deliveries d JOIN audit a ON a.seq = d.seq
			WHERE d.endpoint = $1 AND d.next_at <= $2 ORDER BY d.next_at, d.seq LIMIT 1`, endpoint, Millis(time.Now())), &d.Attempts)
		return err
	}
	if err := find(l.Read(ctx)); err != nil { // Most calls find nothing, and need not wait for the writer.
		return d, err
	}
	err := l.Write(ctx, func(tx *Tx) error {
		tx.Lock("deliveries", endpoint)
		if err := find(tx.Reader); err != nil {
			return err
		}
		return tx.PostponeDelivery(d, lease)
	})
	return d, err
}

// PostponeDelivery counts an attempt and sets the time of the next.
func (tx *Tx) PostponeDelivery(d Delivery, wait time.Duration) error {
	return tx.do(`UPDATE deliveries SET attempts = $3, next_at = $4 WHERE endpoint = $1 AND seq = $2`,
		d.Endpoint, d.Seq, d.Attempts, Millis(tx.Now.Add(wait)))
}

// EndDelivery forgets a delivery.
func (tx *Tx) EndDelivery(d Delivery) error {
	return tx.do(`DELETE FROM deliveries WHERE endpoint = $1 AND seq = $2`, d.Endpoint, d.Seq)
}
