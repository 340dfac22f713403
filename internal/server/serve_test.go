package server

import (
	"context"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"gavel/internal/app"
)

// loopbackTLS saves httptest's certificate as files, and returns a client that trusts it.
func loopbackTLS(t *testing.T) (TLS, *http.Client) {
	donor := httptest.NewUnstartedServer(nil)
	donor.EnableHTTP2 = true
	donor.StartTLS()
	t.Cleanup(donor.Close)
	key, err := x509.MarshalPKCS8PrivateKey(donor.TLS.Certificates[0].PrivateKey)
	if err != nil {
		t.Fatal(err)
	}
	files := TLS{Cert: filepath.Join(t.TempDir(), "cert.pem"), Key: filepath.Join(t.TempDir(), "key.pem")}
	for name, block := range map[string]*pem.Block{files.Cert: {Type: "CERTIFICATE", Bytes: donor.Certificate().Raw}, files.Key: {Type: "PRIVATE KEY", Bytes: key}} {
		if err := os.WriteFile(name, pem.EncodeToMemory(block), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	return files, donor.Client()
}

func TestAWaiterGetsItsIDAtShutdown(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		scheme  string
		waiters int64
		proto   int
		parked  bool
	}{
		"alone":             {"http", 0, 1, false},
		"in a crowd":        {"http", crowd, 1, true},
		"in a crowd on TLS": {"https", crowd, 2, false},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			held := newHeldJudge()
			defer close(held.release)
			o := newOffice(t, app.Config{Judge: held})
			o.waiters.Store(c.waiters)
			files, client := loopbackTLS(t)
			if c.scheme == "http" {
				files = TLS{}
			}
			address, stop := o.listen(files)
			id := o.ask(202, o.pipeline, "POST /v1/proposals", proposing(sendCall)).field("id")

			stopped := make(chan error, 1)
			o.Mount("GET /stopping", http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
				go func() { stopped <- stop() }()
				r.URL.Path = "/v1/proposals/" + id
				o.ServeHTTP(w, r)
			}))
			request, _ := http.NewRequest(http.MethodGet, c.scheme+"://"+address+"/stopping?wait=5m", nil)
			request.Header.Set("Authorization", "Bearer "+o.pipeline)
			response, err := client.Do(request)
			if err != nil {
				t.Fatal(err)
			}
			defer response.Body.Close()
			body, err := io.ReadAll(response.Body)
			exchange{t: t, body: body}.has(id)
			client.CloseIdleConnections()
			// Only net/http dates its replies.
			parked := response.Header.Get("Date") == ""
			if err := errors.Join(err, <-stopped); err != nil || response.StatusCode != http.StatusAccepted || response.ProtoMajor != c.proto || parked != c.parked {
				t.Errorf("%s %s, parked %t, then %v", response.Proto, response.Status, parked, err)
			}
		})
	}
}

// listen serves on a free port until stop is called.
func (o *office) listen(files TLS) (address string, stop func() error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		o.t.Fatal(err)
	}
	ctx, cancel := context.WithCancel(o.t.Context())
	stopped := make(chan error, 1)
	go func() { stopped <- o.Serve(ctx, listener, files) }()
	return listener.Addr().String(), func() error {
		cancel()
		return <-stopped
	}
}

func TestHalfATLSSettingIsRefused(t *testing.T) {
	t.Parallel()
	for _, files := range []TLS{{Cert: "cert.pem"}, {Key: "key.pem"}, {Cert: "absent.pem", Key: "absent.pem"}} {
		if _, err := files.Config(); err == nil || !strings.Contains(err.Error(), "--tls-cert") {
			t.Errorf("%+v: %v", files, err)
		}
	}
}
