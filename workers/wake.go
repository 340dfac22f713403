package workers

import (
	"context"
	"errors"
	"time"

	"github.com/redis/go-redis/v9"
)

// waker turns asynq's polling into a blocking wait. It is a hook on the client of asynq's server: when the dequeue
// script finds nothing, it waits for the list to fill and runs the script again. It relies on that script's keys, as
// of asynq v0.26, and TestWakesOnEnqueue fails if they change.
type waker struct {
	ctx     context.Context
	pending string
	// blocking has no hook, and closing it ends the wait.
	blocking redis.UniversalClient
}

func (*waker) DialHook(next redis.DialHook) redis.DialHook { return next }

func (*waker) ProcessPipelineHook(next redis.ProcessPipelineHook) redis.ProcessPipelineHook {
	return next
}

func (w *waker) ProcessHook(next redis.ProcessHook) redis.ProcessHook {
	return func(ctx context.Context, cmd redis.Cmder) error {
		if !w.isDequeue(cmd.Args()) {
			return next(ctx, cmd)
		}
		for w.ctx.Err() == nil {
			cmd.SetErr(nil)
			err := next(ctx, cmd)
			if err == nil || redis.HasErrorPrefix(err, "NOSCRIPT") {
				return err
			}
			if !errors.Is(err, redis.Nil) || !w.wait() {
				// asynq would try again with no pause. Recover reports the outage.
				select {
				case <-time.After(250 * time.Millisecond):
				case <-w.ctx.Done():
				}
			}
		}
		return redis.Nil
	}
}

// isDequeue recognises EVAL or EVALSHA with the keys pending, paused, active and lease.
func (w *waker) isDequeue(args []any) bool {
	return len(args) == 9 && args[2] == 4 && args[3] == w.pending
}

// wait blocks until the list has a ticket, and leaves the list as it is. It reports false on a fault.
func (w *waker) wait() bool {
	for {
		err := w.blocking.BLMove(w.ctx, w.pending, w.pending, "RIGHT", "RIGHT", 5*time.Second).Err()
		if !errors.Is(err, redis.Nil) {
			return err == nil
		}
	}
}
