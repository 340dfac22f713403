// Package client calls Gavel's HTTP API and guards tools with it.
//
// It fails closed: when Gavel is down, slow or answers nonsense, a method returns an error and no verdict.
package client

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"time"

	"gavel/internal/outbound"
)

const (
	// pollWait is how long the server may hold one request open. Proxies commonly cut idle ones at 30 or 60 seconds.
	pollWait = 25 * time.Second
	// requestTimeout bounds one exchange, the server's wait included.
	requestTimeout = pollWait + 15*time.Second
	// maxReply stops a broken server from filling memory.
	maxReply = 64 << 20
)

// ErrBadReply marks an answer that breaks the API's contract, such as a verdict on another call.
var ErrBadReply = errors.New("the server's answer is not valid")

// Error is a refusal by the server.
type Error struct {
	Status  int    `json:"-"`
	Code    string `json:"code"`
	Message string `json:"message"`
	// Hint is advice for the operator. It stays out of the error's text, which may reach an agent.
	Hint       string        `json:"hint"`
	RetryAfter time.Duration `json:"-"`
}

func (e *Error) Error() string { return e.Message }

// OperatorHint returns the hint.
func (e *Error) OperatorHint() string { return e.Hint }

// Client calls one Gavel server with one key. It is safe for concurrent use.
type Client struct {
	// HTTP sends the requests. Replace it to trust a private certificate authority or to add tracing.
	HTTP *http.Client
	// Timeout bounds the wait for one verdict, five minutes if zero. Below the server's GAVEL_JUDGE_DEADLINE it
	// turns a slow judge's ESCALATE into an error. It does not bound the wait for an analyst.
	Timeout time.Duration
	// Hints asks for each reason's advice for operators. Leave it off where verdicts may reach an agent.
	Hints bool

	url, key string
}

// New returns a client for the server at an address such as "http://127.0.0.1:8080".
func New(address, key string) *Client {
	transport := &http.Transport{
		Proxy:               http.ProxyFromEnvironment,
		ForceAttemptHTTP2:   true,
		MaxIdleConnsPerHost: 256,
		IdleConnTimeout:     time.Minute,
	}
	return &Client{
		HTTP: &http.Client{Transport: transport, CheckRedirect: outbound.NoRedirect},
		url:  strings.TrimRight(address, "/"),
		key:  strings.TrimSpace(key),
	}
}

// Do sends in as JSON and reads the JSON answer into out. Either may be nil, and path includes any query.
// A refusal is an *Error. A request that meets the rate limit is sent again when the server says.
func (c *Client) Do(ctx context.Context, method, path string, in, out any) error {
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	return c.doSlow(ctx, method, path, in, out)
}

// doSlow is Do with no time limit, for requests that put many calls to the judge.
func (c *Client) doSlow(ctx context.Context, method, path string, in, out any) error {
	if _, ok := outbound.ParseURL(c.url); !ok {
		return errors.New("the server's URL should look like http://127.0.0.1:8080")
	}
	var body []byte
	if in != nil {
		var err error
		// Text that an agent has read may be any bytes. A call is checked strictly, for its digest.
		if body, err = json.Marshal(in, jsontext.AllowInvalidUTF8(true)); err != nil {
			return fmt.Errorf("encoding the request: %w", err)
		}
	}
	for {
		err := c.send(ctx, method, path, body, out)
		refused, ok := errors.AsType[*Error](err)
		if !ok || refused.Status != http.StatusTooManyRequests || !pause(ctx, cmp.Or(refused.RetryAfter, time.Second)) {
			return err
		}
	}
}

func (c *Client) send(ctx context.Context, method, path string, body []byte, out any) error {
	request, err := http.NewRequestWithContext(ctx, method, c.url+path, bytes.NewReader(body))
	if err != nil {
		return err
	}
	request.Header.Set("Authorization", "Bearer "+c.key)
	if body != nil {
		request.Header.Set("Content-Type", "application/json")
	}
	response, err := c.HTTP.Do(request)
	if err != nil {
		return fmt.Errorf("cannot reach Gavel: %w", err)
	}
	defer response.Body.Close()
	if response.StatusCode/100 != 2 {
		return refusal(response)
	}
	data, err := io.ReadAll(io.LimitReader(response.Body, maxReply))
	switch {
	case err != nil:
		return fmt.Errorf("reading Gavel's answer: %w", err)
	case out == nil:
		return nil
	}
	if err := json.Unmarshal(data, out); err != nil {
		return fmt.Errorf("%w: %w", ErrBadReply, err)
	}
	return nil
}

// escape makes a name one step of a path. Its dots are escaped too, or ".." would be a step up.
func escape(name string) string { return strings.ReplaceAll(url.PathEscape(name), ".", "%2E") }

// refusal reads an error reply. A proxy in front of Gavel may have written it, in any format.
func refusal(response *http.Response) *Error {
	var reply struct {
		Error Error `json:"error"`
	}
	if err := json.UnmarshalRead(io.LimitReader(response.Body, 1<<20), &reply); err != nil || reply.Error.Code == "" {
		reply.Error = Error{Code: "http_error", Message: "the server answered " + response.Status + ", not in Gavel's format", Hint: "check its URL"}
	}
	reply.Error.Status, reply.Error.RetryAfter = response.StatusCode, outbound.RetryAfter(response.Header)
	return &reply.Error
}

// pause sleeps for d and reports whether there is still time to try again.
func pause(ctx context.Context, d time.Duration) bool {
	if deadline, ok := ctx.Deadline(); ok && time.Until(deadline) < d {
		return false
	}
	select {
	case <-time.After(d):
		return true
	case <-ctx.Done():
		return false
	}
}
