package testenv

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"testing"
	"time"

	"github.com/cenkalti/backoff/v5"
)

// Server is a server process that a test may stop and start again, on the same port and with the same files.
type Server struct {
	// URL is what REDIS_URL or DATABASE_URL takes.
	URL string

	dir     string
	command func() *exec.Cmd
	ping    func(context.Context) error
	// halt is the signal that ends it at once.
	halt    os.Signal
	process *exec.Cmd
}

// Start starts the server and waits until it answers.
func (s *Server) Start() error {
	log, err := os.Create(filepath.Join(s.dir, "server.log"))
	if err != nil {
		return err
	}
	defer log.Close()
	process := s.command()
	process.Dir, process.Stdout, process.Stderr = s.dir, log, log
	if err := process.Start(); err != nil {
		return err
	}
	s.process = process
	ctx, cancel := context.WithTimeout(context.Background(), time.Minute)
	defer cancel()
	_, err = backoff.Retry(ctx, func() (any, error) { return nil, s.ping(ctx) },
		backoff.WithBackOff(backoff.NewConstantBackOff(20*time.Millisecond)))
	if err != nil {
		s.Stop()
		output, _ := os.ReadFile(log.Name())
		return fmt.Errorf("%s did not start: %w\n%s", process.Path, err, output)
	}
	return nil
}

// Stop ends the server without warning, as a crash would.
func (s *Server) Stop() {
	if s.process != nil {
		_ = s.process.Process.Signal(s.halt) // It may have exited already, and it exits with an error.
		_ = s.process.Wait()
		s.process = nil
	}
}

// PID is that of the running server.
func (s *Server) PID() int { return s.process.Process.Pid }

// Remove stops the server and deletes its files.
func (s *Server) Remove() {
	s.Stop()
	os.RemoveAll(s.dir)
}

// FreePort returns a loopback port that was free a moment ago.
func FreePort() (string, error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return "", err
	}
	return strconv.Itoa(listener.Addr().(*net.TCPAddr).Port), listener.Close()
}

// own ties a server that has just been started to a test.
func own(t testing.TB, what string, start func() (*Server, error)) *Server {
	t.Helper()
	s, err := start()
	if errors.Is(err, exec.ErrNotFound) {
		Missing(t, what)
	}
	check(t, err)
	t.Cleanup(s.Remove)
	return s
}
