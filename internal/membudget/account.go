package membudget

import (
	"context"
	"sync"
)

// account holds what one request has been charged, for memory that lives until its reply is written.
type account struct {
	budget   *Budget
	mu       sync.Mutex
	charged  int64
	releases []func()
}

type accountKey struct{}

// WithAccount returns a context whose charges are reserved from the budget until release is called.
func (b *Budget) WithAccount(ctx context.Context) (_ context.Context, release func()) {
	a := &account{budget: b}
	return context.WithValue(ctx, accountKey{}, a), func() {
		a.mu.Lock()
		defer a.mu.Unlock()
		for _, release := range a.releases {
			release()
		}
	}
}

// Charge reserves memory for the rest of ctx's request. Outside a request it does nothing.
func Charge(ctx context.Context, tenant string, bytes int) error {
	a, ok := ctx.Value(accountKey{}).(*account)
	if !ok {
		return nil
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	// Only a first charge can be small, and no request waits for what it holds itself.
	reserve := a.budget.Reserve
	if a.charged > 0 {
		reserve = func(ctx context.Context, tenant string, bytes int) (func(), error) {
			return a.budget.large.reserve(ctx, tenant, int64(bytes))
		}
	}
	more := min(int64(bytes), a.budget.large.share-a.charged)
	if more <= 0 {
		return nil
	}
	release, err := reserve(ctx, tenant, int(more))
	if err == nil {
		a.charged, a.releases = a.charged+more, append(a.releases, release)
	}
	return err
}
