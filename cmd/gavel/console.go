package main

import (
	"context"
	"errors"
	"net/http"
	"os"
	"sync"
	"time"

	"gavel/internal/outbound"
	"gavel/internal/periodic"
	"gavel/internal/server"
	"gavel/internal/server/console"
	"gavel/internal/webhooks"
	"gavel/verdicts"
)

// consoleFlags set up what a server does for analysts and auditors.
type consoleFlags struct {
	PublicURL string `help:"The server's address as analysts reach it, for the links in webhooks." env:"GAVEL_PUBLIC_URL" placeholder:"URL"`
	Retention string `help:"Delete verdicts and audit events older than this, such as 90d. By default they are kept for ever." env:"GAVEL_RETENTION" placeholder:"AGE"`

	retention time.Duration
	endpoints []webhooks.Endpoint
}

// Validate is called by kong.
func (f *consoleFlags) Validate() (err error) {
	if _, ok := outbound.ParseURL(f.PublicURL); f.PublicURL != "" && !ok {
		return errors.New("--public-url is not an http or https URL")
	}
	if f.Retention != "" {
		// Deletion cannot be undone, and 6m is more likely meant as months than as minutes.
		if f.retention, err = verdicts.ParseAge(f.Retention); err != nil || f.retention < 24*time.Hour {
			return errors.New("--retention takes a day or more, such as 90d")
		}
	}
	f.endpoints, err = webhooks.FromEnv(os.Getenv)
	return err
}

// mount adds the console to the API, and returns the service that keeps up its dashboard, its queue, the webhooks and retention.
func (f *consoleFlags) mount(ctx context.Context, api *server.Server, n *node) (func(context.Context) error, error) {
	api.Mount(console.Path, console.New(n.App))
	api.Mount("GET /{$}", http.RedirectHandler(console.Path, http.StatusSeeOther))
	l := n.ledger
	var senders []*webhooks.Sender
	for _, endpoint := range f.endpoints {
		sender, err := webhooks.NewSender(ctx, l, endpoint, f.caseLink)
		if err != nil {
			return nil, err
		}
		senders = append(senders, sender)
	}
	prune := func(ctx context.Context) error { return l.Prune(ctx, time.Now().Add(-f.retention)) }
	return func(ctx context.Context) error {
		var loops sync.WaitGroup
		loops.Go(func() { periodic.Run(ctx, time.Second, "sum up for the dashboard", l.Fold) })
		loops.Go(func() { periodic.Run(ctx, time.Second, "summarise open cases", n.Review.Summarise) })
		for _, sender := range senders {
			loops.Go(func() { periodic.Run(ctx, time.Second, "send webhooks", sender.Send) })
		}
		if f.retention > 0 {
			loops.Go(func() { periodic.Run(ctx, time.Hour, "apply retention", prune) })
		}
		loops.Wait()
		return nil
	}, nil
}

func (f *consoleFlags) caseLink(id string) string {
	if f.PublicURL == "" {
		return ""
	}
	return console.CaseLink(f.PublicURL, id)
}
