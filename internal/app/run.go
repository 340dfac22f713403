package app

import (
	"context"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"gavel/internal/periodic"
	"gavel/internal/webhooks"
)

// Run runs the gate, its workers and the services until ctx ends or one of them fails. The workers stop first, so
// that callers still waiting get the verdicts that were in flight.
func (a *App) Run(ctx context.Context, concurrency int, services ...func(context.Context) error) error {
	group, ctx := errgroup.WithContext(ctx)
	serving, stopServing := context.WithCancel(context.WithoutCancel(ctx))
	group.Go(func() error {
		defer stopServing()
		if concurrency == 0 {
			<-ctx.Done()
			return nil
		}
		return a.Gate.Work(ctx, concurrency)
	})
	group.Go(func() error {
		a.Gate.Run(serving)
		return nil
	})
	for _, service := range services {
		group.Go(func() error { return service(serving) })
	}
	return group.Wait()
}

// Upkeep returns the service that a server runs for analysts and auditors: the dashboard's sums, the queue's
// summaries, webhooks and, unless it is zero, retention. link gives a case's address.
func (a *App) Upkeep(ctx context.Context, endpoints []webhooks.Endpoint, link func(id string) string, retention time.Duration) (func(context.Context) error, error) {
	var senders []*webhooks.Sender
	for _, endpoint := range endpoints {
		sender, err := webhooks.NewSender(ctx, a.ledger, endpoint, link)
		if err != nil {
			return nil, err
		}
		senders = append(senders, sender)
	}
	prune := func(ctx context.Context) error { return a.ledger.Prune(ctx, time.Now().Add(-retention)) }
	return func(ctx context.Context) error {
		var loops sync.WaitGroup
		loops.Go(func() { periodic.Run(ctx, time.Second, "sum up for the dashboard", a.ledger.Fold) })
		loops.Go(func() { periodic.Run(ctx, time.Second, "summarise open cases", a.Review.Summarise) })
		for _, sender := range senders {
			loops.Go(func() { periodic.Run(ctx, time.Second, "send webhooks", sender.Send) })
		}
		if retention > 0 {
			loops.Go(func() { periodic.Run(ctx, time.Hour, "apply retention", prune) })
		}
		loops.Wait()
		return nil
	}, nil
}
