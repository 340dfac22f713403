package main

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"os"

	"gavel/internal/server"
	"gavel/prompts"
)

func init() { verb("serve", "Serve the HTTP API and the review console, with workers.", &serveCmd{}) }

type serveCmd struct {
	Listen     string       `help:"The address to listen on: by default 127.0.0.1:8080, or every interface if PORT is set." env:"GAVEL_LISTEN" placeholder:"ADDR"`
	Ledger     ledgerFlags  `embed:""`
	Policy     string       `help:"The policy to serve: a folder, or the name of a built-in one." env:"GAVEL_POLICY" default:"default" placeholder:"DIR"`
	Workers    int          `help:"The proposals that this process judges at once. With 0 it leaves them to \"gavel worker\"." env:"GAVEL_WORKERS" default:"64"`
	Rate       int          `help:"Requests a second allowed to each key; 0 for no limit." env:"GAVEL_RATE" default:"20000"`
	MaxCallers int          `help:"The requests that each key may have waiting for a verdict or a review." env:"GAVEL_MAX_CALLERS" default:"10000"`
	TLS        server.TLS   `embed:""`
	Limits     limitFlags   `embed:""`
	Console    consoleFlags `embed:""`
}

// Validate is called by kong.
func (c *serveCmd) Validate() error {
	if c.Workers < 0 || c.Rate < 0 {
		return errors.New("--workers and --rate cannot be negative")
	}
	if c.MaxCallers <= 0 {
		return errors.New("--max-callers must be above zero")
	}
	return errors.Join(c.Limits.Validate(), c.Console.Validate())
}

func (c *serveCmd) Run(ctx context.Context) (err error) {
	served, err := prompts.Load(c.Policy)
	if err != nil {
		return err
	}
	// Before the policy is stored, so that a server which cannot start changes nothing for one that is running.
	if _, err := c.TLS.Config(); err != nil {
		return err
	}
	listener, err := net.Listen("tcp", c.address())
	if err != nil {
		return fmt.Errorf("%w; choose another address with --listen", err)
	}
	defer listener.Close()
	l, err := c.Ledger.open(ctx)
	if err != nil {
		return err
	}
	n, err := newNode(ctx, l, os.Getenv("REDIS_URL"), served, c.Limits)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, n.close()) }()

	api := server.New(n.App)
	api.Rate, api.MaxCallers = c.Rate, c.MaxCallers
	upkeep, err := c.Console.mount(ctx, api, n)
	if err != nil {
		return err
	}
	slog.Info("serving", "address", listener.Addr().String(), "ledger", l.Place(), "policy", served.Name+"@"+served.Version, "workers", c.Workers)
	if c.Workers > 0 {
		n.warnWithoutJudge()
	} else if os.Getenv("REDIS_URL") == "" {
		slog.Warn(`with --workers 0 and no REDIS_URL, no "gavel worker" can join, and open proposals will escalate at their deadlines`)
	}
	return n.run(ctx, c.Workers, upkeep, func(ctx context.Context) error { return api.Serve(ctx, listener, c.TLS) })
}

// address is on loopback unless a platform has set PORT, whose router comes from elsewhere.
func (c *serveCmd) address() string {
	if c.Listen != "" {
		return c.Listen
	}
	if port := os.Getenv("PORT"); port != "" {
		return ":" + port
	}
	return "127.0.0.1:8080"
}
