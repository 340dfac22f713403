package gateway

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"

	"gavel/internal/outbound"
)

// The limits of one exchange with the provider.
const (
	// maxRequest is the most that Anthropic takes.
	maxRequest = 32 << 20
	// maxReply bounds a reply, or all the events of a streamed one.
	maxReply = 128 << 20
)

// upstream is the provider. Only the operator chooses its address and key.
type upstream struct {
	base *url.URL
	key  string
	http *http.Client
}

func newUpstream(address, key string) (*upstream, error) {
	base, ok := outbound.ParseURL(address)
	if !ok {
		return nil, errors.New("the upstream's URL should look like https://api.openai.com/v1")
	}
	transport := http.DefaultTransport.(*http.Transport).Clone()
	transport.MaxIdleConns, transport.MaxIdleConnsPerHost = 256, 256
	return &upstream{base, strings.TrimSpace(key), &http.Client{Transport: transport, CheckRedirect: outbound.NoRedirect}}, nil
}

// url joins a route to the base as the provider's own SDK would: Anthropic's adds /v1, and OpenAI's expects it there.
func (u *upstream) url(path string, anthropic bool, asked url.Values) string {
	target := *u.base
	target.Path, target.RawPath = cmp.Or(strings.TrimRight(target.Path, "/"), "/v1"), ""
	if anthropic {
		target.Path = strings.TrimSuffix(target.Path, "/v1") + "/v1"
	}
	target.Path += path
	if query := target.Query(); asked.Get("beta") == "true" {
		query.Set("beta", "true")
		target.RawQuery = query.Encode()
	}
	return target.String()
}

// send makes a request in the agent's place, with none of its credentials. It returns only a reply of status 200.
func (u *upstream) send(asked *http.Request, path, body string) (*http.Response, error) {
	anthropic := strings.HasPrefix(path, messages{}.path()) || asked.Header.Get("Anthropic-Version") != ""
	request, err := http.NewRequestWithContext(asked.Context(), asked.Method, u.url(path, anthropic, asked.URL.Query()), strings.NewReader(body))
	if err != nil {
		return nil, err
	}
	for _, name := range []string{"Anthropic-Version", "Anthropic-Beta", "Openai-Beta", "User-Agent"} {
		request.Header[name] = asked.Header[name]
	}
	request.Header.Set("Content-Type", "application/json")
	if u.key != "" && anthropic {
		request.Header.Set("X-Api-Key", u.key)
	} else if u.key != "" {
		request.Header.Set("Authorization", "Bearer "+u.key)
	}
	response, err := u.http.Do(request)
	if err != nil {
		// Unwrapping leaves out the URL, whose query may hold a key.
		return nil, fmt.Errorf("%w: %w", failf(http.StatusBadGateway, "upstream_error", "the provider cannot be reached"), errors.Unwrap(err))
	}
	if response.StatusCode == http.StatusOK {
		return response, nil
	}
	defer response.Body.Close()
	return nil, u.refusal(response)
}

// refusal passes on the provider's error, unless that is about the provider's key, of which it may quote a part.
func (u *upstream) refusal(response *http.Response) *failure {
	if status := response.StatusCode; status < http.StatusBadRequest || status == http.StatusUnauthorized {
		return failf(http.StatusBadGateway, "upstream_error", "the provider answered the gateway with status %d", status)
	}
	data, _ := io.ReadAll(io.LimitReader(response.Body, 64<<10)) // The status says enough without it.
	f := failf(response.StatusCode, "upstream_error", "the provider answered with status %d", response.StatusCode)
	f.body, f.header = string(data), response.Header
	return f
}

// pass forwards a request whose reply can hold no tool call.
func (u *upstream) pass(w http.ResponseWriter, r *http.Request, path string) error {
	body, err := readRequest(w, r)
	if err != nil {
		return err
	}
	response, err := u.send(r, path, body)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	copyHeaders(w.Header(), response.Header)
	w.Header().Set("Content-Type", "application/json")
	_, _ = io.Copy(w, response.Body) // The agent's SDK notices a cut reply.
	return nil
}

func readRequest(w http.ResponseWriter, r *http.Request) (string, error) {
	if encoding := r.Header.Get("Content-Encoding"); encoding != "" && encoding != "identity" {
		return "", failf(http.StatusUnsupportedMediaType, "invalid_request_error", "Gavel's gateway takes no compressed requests")
	}
	var body strings.Builder
	body.Grow(int(min(max(r.ContentLength, 0), maxRequest)))
	_, err := io.Copy(&body, http.MaxBytesReader(w, r.Body, maxRequest))
	if _, tooLarge := errors.AsType[*http.MaxBytesError](err); tooLarge {
		return "", failf(http.StatusRequestEntityTooLarge, "request_too_large", "a request may hold up to %d MiB", maxRequest>>20)
	}
	if err != nil {
		return "", invalidf("the request's body was cut short")
	}
	return body.String(), nil
}

// copyHeaders passes on what SDKs use to retry and to report a request.
func copyHeaders(to, from http.Header) {
	for name, values := range from {
		if lower := strings.ToLower(name); strings.Contains(lower, "ratelimit") || strings.Contains(lower, "retry") || strings.HasSuffix(lower, "request-id") {
			to[name] = values
		}
	}
}
