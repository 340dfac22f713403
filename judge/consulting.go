package judge

import "context"

type consultingKey struct{}

// BeforeConsulting returns a context under which the cascade calls notify once it has no more use for the context's
// index, and is about to wait for the judge.
func BeforeConsulting(ctx context.Context, notify func()) context.Context {
	return context.WithValue(ctx, consultingKey{}, notify)
}

func notifyConsulting(ctx context.Context) {
	if notify, ok := ctx.Value(consultingKey{}).(func()); ok {
		notify()
	}
}
