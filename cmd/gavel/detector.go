package main

import (
	"context"
	"fmt"
	"log/slog"
	"net"
	"os"
	"strings"

	"gavel/internal/server"
	"gavel/judge/detector/endpoint"
)

func init() { verb("detector", "Serve the injection detector over HTTP.", &detectorCmd{}) }

type detectorCmd struct {
	Listen string     `default:"127.0.0.1:8081" env:"GAVEL_DETECTOR_LISTEN" placeholder:"ADDR" help:"Address to listen on (default ${default}). Beyond loopback, set GAVEL_DETECTOR_KEY."`
	Model  string     `placeholder:"DIR_OR_HUB_NAME" help:"A Hugging Face ONNX classifier to serve in place of the built-in model."`
	Cache  uint32     `default:"100000" placeholder:"N" help:"How many scores to remember (default ${default}); 0 for none."`
	TLS    server.TLS `embed:""`
}

func (c *detectorCmd) Run(ctx context.Context) error {
	address, err := net.ResolveTCPAddr("tcp", c.Listen)
	if err != nil {
		return fmt.Errorf("--listen must be like 127.0.0.1:8081: %w", err)
	}
	key := strings.TrimSpace(os.Getenv("GAVEL_DETECTOR_KEY"))
	if key == "" && !address.IP.IsLoopback() {
		return fmt.Errorf("%s is beyond loopback: set GAVEL_DETECTOR_KEY to a long random secret, here and for each client", c.Listen)
	}
	if _, err := c.TLS.Config(); err != nil {
		return err
	}
	scorer, err := loadDetector(ctx, c.Model, int(c.Cache))
	if err != nil {
		return err
	}
	info, err := scorer.Info(ctx)
	if err != nil {
		return err
	}
	listener, err := net.ListenTCP("tcp", address)
	if err != nil {
		return fmt.Errorf("%w: choose another address with --listen", err)
	}
	slog.Info("detector ready", "address", listener.Addr().String(), "model", info.ID)
	return server.Serve(ctx, listener, endpoint.New(scorer, key), c.TLS)
}
