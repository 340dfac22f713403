package mcpproxy

import (
	"bytes"
	"fmt"
	"io"
	"net/http"
	"sync"
)

const sessionHeader = "Mcp-Session-Id"

// renewer opens a new session when the server has ended the old one, as the protocol says a client must. Neither the
// real client, which is on stdio, nor the SDK's transport, which would give up, learns of it.
type renewer struct {
	// renewed is called after each new session has opened.
	renewed func()

	mu sync.Mutex
	// initialize is the client's own request, and session the id of the latest session after the first.
	initialize []byte
	session    string
}

func (n *renewer) remember(initialize []byte) {
	n.mu.Lock()
	defer n.mu.Unlock()
	n.initialize = initialize
}

func (n *renewer) RoundTrip(r *http.Request) (*http.Response, error) {
	if r.Header.Get(sessionHeader) == "" {
		return http.DefaultTransport.RoundTrip(r)
	}
	n.mu.Lock()
	if n.session != "" {
		r.Header.Set(sessionHeader, n.session)
	}
	n.mu.Unlock()
	response, err := http.DefaultTransport.RoundTrip(r)
	// A server that does not know the session has not run the request, so that sending it again is safe.
	if err == nil && response.StatusCode == http.StatusNotFound && r.Method == http.MethodPost {
		response.Body.Close()
		response, err = n.retry(r.Clone(r.Context()))
	}
	if err == nil {
		response.Header.Del(sessionHeader)
	}
	return response, err
}

func (n *renewer) retry(r *http.Request) (*http.Response, error) {
	session, err := n.renew(r)
	if err != nil {
		return nil, fmt.Errorf("the session has ended, and no new one opens: %w", err)
	}
	if r.Body, err = r.GetBody(); err != nil {
		return nil, err
	}
	r.Header.Set(sessionHeader, session)
	return http.DefaultTransport.RoundTrip(r)
}

// renew repeats the handshake, unless another request has done so since this one was refused.
func (n *renewer) renew(refused *http.Request) (session string, err error) {
	n.mu.Lock()
	defer n.mu.Unlock()
	if n.session != "" && n.session != refused.Header.Get(sessionHeader) {
		return n.session, nil
	}
	for _, body := range [][]byte{n.initialize, []byte(`{"jsonrpc":"2.0","method":"notifications/initialized"}`)} {
		r, err := http.NewRequestWithContext(refused.Context(), http.MethodPost, refused.URL.String(), bytes.NewReader(body))
		if err != nil {
			return "", err
		}
		r.Header = refused.Header.Clone()
		for _, name := range []string{sessionHeader, "Mcp-Method", "Mcp-Name"} {
			r.Header.Del(name)
		}
		if session != "" {
			r.Header.Set(sessionHeader, session)
		}
		response, err := http.DefaultTransport.RoundTrip(r)
		if err != nil {
			return "", err
		}
		_, _ = io.Copy(io.Discard, io.LimitReader(response.Body, MaxMessage)) // The client has the first answer.
		response.Body.Close()
		if session == "" {
			session = response.Header.Get(sessionHeader)
		}
		if response.StatusCode/100 != 2 || session == "" {
			return "", fmt.Errorf("the server answers %s", response.Status)
		}
	}
	n.session = session
	n.renewed()
	return session, nil
}
