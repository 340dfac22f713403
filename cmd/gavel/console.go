package main

import (
	"context"
	"errors"
	"net/http"
	"os"
	"time"

	"gavel/internal/outbound"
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

// mount adds the console to the API, and returns the service that keeps it up to date.
func (f *consoleFlags) mount(ctx context.Context, api *server.Server, n *node) (func(context.Context) error, error) {
	api.Mount(console.Path, console.New(n.App))
	api.Mount("GET /{$}", http.RedirectHandler(console.Path, http.StatusSeeOther))
	return n.Upkeep(ctx, f.endpoints, f.caseLink, f.retention)
}

func (f *consoleFlags) caseLink(id string) string {
	if f.PublicURL == "" {
		return ""
	}
	return console.CaseLink(f.PublicURL, id)
}
