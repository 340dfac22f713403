package main

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"os"
	"time"

	"gavel/internal/periodic"
	"gavel/internal/server"
)

func init() { verb("worker", "Judge the proposals that a server has queued in Redis.", &workerCmd{}) }

type workerCmd struct {
	Ledger  ledgerFlags `embed:""`
	Workers int         `help:"The proposals that this process judges at once." env:"GAVEL_WORKERS" default:"64"`
	Listen  string      `help:"Serve /metrics, /healthz and /readyz at this address." env:"GAVEL_WORKER_LISTEN" placeholder:"ADDR"`
	Limits  limitFlags  `embed:""`
}

// Validate is called by kong.
func (c *workerCmd) Validate() error {
	if c.Workers <= 0 {
		return errors.New("--workers must be above zero")
	}
	return c.Limits.Validate()
}

func (c *workerCmd) Run(ctx context.Context) (err error) {
	redisURL := os.Getenv("REDIS_URL")
	if redisURL == "" {
		return errors.New(`a worker needs REDIS_URL, the same as the server's; without Redis, "gavel serve" runs its own workers`)
	}
	l, err := c.Ledger.open(ctx)
	if err != nil {
		return err
	}
	n, err := newNode(ctx, l, redisURL, nil, c.Limits)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, n.close()) }()
	if err := n.queue.CheckLedger(ctx); err != nil {
		return err
	}
	var services []func(context.Context) error
	if c.Listen != "" {
		listener, err := net.Listen("tcp", c.Listen)
		if err != nil {
			return fmt.Errorf("%w; choose another address with --listen", err)
		}
		services = append(services, func(ctx context.Context) error {
			return server.Serve(ctx, listener, server.Monitoring(n.App), server.TLS{})
		})
	}
	slog.Info("working", "ledger", l.Place(), "workers", c.Workers)
	n.warnWithoutJudge()
	return n.run(ctx, c.Workers, append(services, func(ctx context.Context) error {
		// A server on another ledger may start later. Its worker would sit idle with no word of why.
		periodic.Run(ctx, 10*time.Second, "find this ledger's work", n.queue.CheckLedger)
		return nil
	})...)
}
