package workers

import (
	"context"
	"strings"
)

// Announce hints to other processes that a proposal's state has changed. A hint may be lost: the ledger is the truth.
func (q *Queue) Announce(id string) {
	if q.embedded != nil {
		return
	}
	select {
	case q.hints <- id:
	default:
	}
}

func (q *Queue) publish(ids []string) {
	ctx, cancel := context.WithTimeout(context.Background(), redisTimeout)
	defer cancel()
	q.redis.Publish(ctx, q.name, strings.Join(ids, " "))
}

// Listen calls notify with each id that is announced, until ctx ends.
func (q *Queue) Listen(ctx context.Context, notify func(id string)) {
	subscription := q.redis.Subscribe(ctx, q.name)
	context.AfterFunc(ctx, func() { subscription.Close() })
	for message := range subscription.Channel() {
		for id := range strings.FieldsSeq(message.Payload) {
			notify(id)
		}
	}
}
