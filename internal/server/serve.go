package server

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"time"
)

// stopTimeout is how long requests in flight may take to finish at shutdown.
const stopTimeout = 10 * time.Second

// TLS names a certificate and its key. With neither, the server speaks plain HTTP.
type TLS struct {
	Cert string `name:"tls-cert" help:"Serve HTTPS with this PEM certificate chain." env:"GAVEL_TLS_CERT" placeholder:"FILE"`
	Key  string `name:"tls-key" help:"The certificate's PEM private key." env:"GAVEL_TLS_KEY" placeholder:"FILE"`
}

// Config loads the certificate. It returns nil for plain HTTP.
func (t TLS) Config() (*tls.Config, error) {
	if t == (TLS{}) {
		return nil, nil
	}
	if t.Cert == "" || t.Key == "" {
		return nil, errors.New("give both --tls-cert and --tls-key")
	}
	certificate, err := tls.LoadX509KeyPair(t.Cert, t.Key)
	if err != nil {
		return nil, fmt.Errorf("loading --tls-cert and --tls-key: %w", err)
	}
	return &tls.Config{Certificates: []tls.Certificate{certificate}, NextProtos: []string{"h2", "http/1.1"}}, nil
}

// Serve serves the API until ctx ends, and then tells waiting callers how their proposals stand.
func (s *Server) Serve(ctx context.Context, listener net.Listener, certificate TLS) error {
	defer s.parked.Wait()
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	context.AfterFunc(ctx, s.app.Gate.Drain)
	return Serve(ctx, pacedListener{listener, &s.inHand}, s, certificate)
}

// Serve answers on the listener, and closes it. When ctx ends it lets requests in flight finish.
func Serve(ctx context.Context, listener net.Listener, handler http.Handler, certificate TLS) error {
	defer listener.Close()
	config, err := certificate.Config()
	if err != nil {
		return err
	}
	if config != nil {
		listener = tls.NewListener(listener, config)
	}
	// There is no WriteTimeout, which would count a caller's wait: each reply sets its own deadline.
	server := &http.Server{
		Handler:           handler,
		ReadHeaderTimeout: 10 * time.Second,
		ReadTimeout:       time.Minute,
		IdleTimeout:       2 * time.Minute,
		MaxHeaderBytes:    64 << 10,
		ErrorLog:          slog.NewLogLogger(slog.Default().Handler(), slog.LevelWarn),
	}
	failed := make(chan error, 1)
	go func() { failed <- server.Serve(listener) }()
	select {
	case err := <-failed:
		return err
	case <-ctx.Done():
	}
	grace, cancel := context.WithTimeout(context.WithoutCancel(ctx), stopTimeout)
	defer cancel()
	if server.Shutdown(grace) != nil {
		err = server.Close()
	}
	if stopped := <-failed; !errors.Is(stopped, http.ErrServerClosed) {
		return stopped
	}
	return err
}
