package main

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"os"
	"time"

	"gavel/internal/integrations/gateway"
	"gavel/internal/server"
)

func init() {
	verb("gateway", "Stand between an agent and its model, and judge each tool call.", &gatewayCmd{})
}

type gatewayCmd struct {
	Listen    string        `help:"The address to listen on." default:"127.0.0.1:8082" placeholder:"ADDR"`
	Server    string        `help:"The server's URL. Each agent gives its own key, as its API key." env:"GAVEL_URL" default:"http://127.0.0.1:8080" placeholder:"URL"`
	Upstream  string        `help:"The provider's base URL. Its key comes from GAVEL_UPSTREAM_KEY." env:"GAVEL_UPSTREAM_URL" required:"" placeholder:"URL"`
	Policy    string        `help:"A policy that the agents' keys may use, in place of the served one." placeholder:"NAME"`
	Hold      time.Duration `help:"How long a request waits for analysts, in all. Keep it under the agent's own timeout." default:"2m"`
	Timeout   time.Duration `help:"The longest wait for a verdict." default:"2m"`
	Retries   int           `help:"How often the model may carry on after all the calls of a reply are refused." default:"3"`
	Memory    int           `help:"The MiB of conversations to keep in memory, for previous_response_id and for refused calls." default:"256" placeholder:"MIB"`
	SaveTools string        `help:"Write the tools that agents offer to this file, for \"gavel policy init --tools\"." type:"path" placeholder:"FILE"`
	TLS       server.TLS    `embed:""`
}

// Validate is called by kong.
func (c *gatewayCmd) Validate() error {
	if c.Hold < 0 || c.Retries < 0 || c.Memory < 0 || c.Timeout <= 0 {
		return errors.New("--hold, --retries and --memory cannot be negative, and --timeout must be above zero")
	}
	return nil
}

func (c *gatewayCmd) Run(ctx context.Context) error {
	key := os.Getenv("GAVEL_UPSTREAM_KEY")
	g, err := gateway.New(gateway.Config{
		Server: c.Server, Upstream: c.Upstream, UpstreamKey: key, Policy: c.Policy,
		Hold: c.Hold, Timeout: c.Timeout, Retries: c.Retries, Memory: c.Memory << 20, ToolFile: c.SaveTools,
	})
	if err != nil {
		return err
	}
	defer g.Close()
	listener, err := net.Listen("tcp", c.Listen)
	if err != nil {
		return fmt.Errorf("%w; choose another address with --listen", err)
	}
	if key == "" {
		slog.Warn("GAVEL_UPSTREAM_KEY is not set, so requests go to the provider with no key")
	}
	slog.Info("serving", "address", listener.Addr().String(), "hold", c.Hold, "retries", c.Retries)
	return server.Serve(ctx, listener, g, c.TLS)
}
