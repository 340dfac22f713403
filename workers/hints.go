package workers

import "context"

// Announce hints to other processes that a proposal's state has changed. A hint may be lost: the ledger is the truth.
func (q *Queue) Announce(ctx context.Context, id string) {
	if q.embedded != nil {
		return
	}
	ctx, cancel := context.WithTimeout(ctx, redisTimeout)
	defer cancel()
	q.redis.Publish(ctx, q.name, id)
}

// Listen calls notify with each id that is announced, until ctx ends.
func (q *Queue) Listen(ctx context.Context, notify func(id string)) {
	subscription := q.redis.Subscribe(ctx, q.name)
	context.AfterFunc(ctx, func() { subscription.Close() })
	for message := range subscription.Channel() {
		notify(message.Payload)
	}
}
