package llm

import (
	"bytes"
	"context"
	"crypto/tls"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"errors"
	"io"
	"net"
	"net/http"
	"time"

	"github.com/tmc/langchaingo/llms"
)

// maxReplyBytes holds thinkingRoom many times over, and stays under the longest line that langchaingo reads from Ollama.
const maxReplyBytes = 256 << 10

func newPool(connections int) *http.Transport {
	return &http.Transport{
		Proxy:               http.ProxyFromEnvironment,
		DialContext:         (&net.Dialer{Timeout: 10 * time.Second}).DialContext,
		TLSHandshakeTimeout: 10 * time.Second,
		ForceAttemptHTTP2:   true,
		// One dead HTTP/2 connection would otherwise swallow every request until the kernel gave up on it.
		HTTP2:               &http.HTTP2Config{SendPingTimeout: 15 * time.Second},
		MaxIdleConnsPerHost: connections,
		WriteBufferSize:     16 << 10, // Most requests then take one write.
		IdleConnTimeout:     90 * time.Second,
	}
}

// exchange is one request and its reply. It is the transport under both libraries: it adds what they cannot send,
// keeps what they drop, and sees every failure before they can blur it.
type exchange struct {
	*settings
	pool    http.RoundTripper
	request Request
	known   quirk
	// patch amends the JSON body that the library wrote.
	patch func(body object)

	envelope envelope
	failure  error
}

// envelope has the fields of a reply, in any of the protocols, that the libraries do not pass on.
type envelope struct {
	Model       string         `json:"model"`
	Error       jsontext.Value `json:"error"`
	Fingerprint string         `json:"system_fingerprint"`
	Done        bool           `json:"done"`
	DoneReason  string         `json:"done_reason"`
	messagesReply
}

// object is a JSON object.
type object = map[string]any

// generate makes the exchange through langchaingo, with a stand-in for the messages that the patch writes.
func (x *exchange) generate(ctx context.Context, model llms.Model) (*llms.ContentResponse, error) {
	return model.GenerateContent(ctx, []llms.MessageContent{llms.TextParts(llms.ChatMessageTypeHuman, "-")},
		llms.WithModel(x.request.Model), llms.WithMaxTokens(x.known.outputLimit(x.request.MaxTokens)), llms.WithTemperature(0))
}

func (x *exchange) client() *http.Client { return &http.Client{Transport: x} }

// RoundTrip hands back nothing but a whole, successful reply. So no redirect is followed, and the key stays put.
func (x *exchange) RoundTrip(request *http.Request) (*http.Response, error) {
	response, err := x.send(request)
	x.failure = err
	return response, err
}

func (x *exchange) send(original *http.Request) (*http.Response, error) {
	request, err := x.amend(original)
	if err != nil {
		return nil, &Fault{Lasting: true, Cause: "could not be sent this request"}
	}
	response, err := x.pool.RoundTrip(request)
	if err != nil {
		return nil, connectionFault(request, err)
	}
	defer response.Body.Close()
	body, err := io.ReadAll(io.LimitReader(response.Body, maxReplyBytes+1))
	switch {
	case err != nil:
		return nil, connectionFault(request, err)
	case response.StatusCode != http.StatusOK:
		return nil, statusFault(response.StatusCode, response.Header, body)
	case len(body) > maxReplyBytes:
		return nil, &Fault{Lasting: true, Setting: EnvModel, Cause: "sent a reply of more than 256 KiB"}
	case json.Unmarshal(body, &x.envelope, jsontext.AllowInvalidUTF8(true)) != nil:
		return nil, errMalformed
	case len(x.envelope.Error) > 0 && x.envelope.Error.Kind() != 'n':
		return nil, embeddedFault(x.envelope.Error, response.Header)
	}
	whole := *response
	whole.Body = io.NopCloser(bytes.NewReader(body))
	return &whole, nil
}

func (x *exchange) amend(original *http.Request) (*http.Request, error) {
	defer original.Body.Close()
	var body object
	if err := json.UnmarshalRead(original.Body, &body); err != nil {
		return nil, err
	}
	x.patch(body)
	if x.known.has(refusesTemperature) {
		delete(body, "temperature")
	}
	data, err := marshalBody(body)
	if err != nil {
		return nil, err
	}
	address := *original.URL
	address.RawQuery = x.url.RawQuery
	request, err := http.NewRequestWithContext(original.Context(), original.Method, address.String(), bytes.NewReader(data))
	if err != nil {
		return nil, err
	}
	request.Header = original.Header.Clone()
	switch {
	case x.key == "":
		request.Header.Del("X-Api-Key")
	case x.provider == providerAzure:
		request.Header.Set("Api-Key", x.key)
	case x.provider != providerAnthropic:
		request.Header.Set("Authorization", "Bearer "+x.key)
	}
	return request, nil
}

func marshalBody(body any) ([]byte, error) {
	return json.Marshal(body, json.Deterministic(true), jsontext.AllowInvalidUTF8(true))
}

func connectionFault(request *http.Request, err error) error {
	switch {
	case request.Context().Err() != nil:
		return &transientFault{Fault: Fault{Setting: EnvDeadline, Cause: "gave no answer in time"}}
	case errors.As(err, new(*tls.CertificateVerificationError)):
		return &Fault{Lasting: true, Setting: EnvURL, Cause: "has a TLS certificate that is not trusted"}
	case errors.As(err, new(tls.RecordHeaderError)):
		return &Fault{Lasting: true, Setting: EnvURL, Cause: "does not speak HTTPS"}
	}
	return &transientFault{Fault: Fault{Setting: EnvURL, Cause: "could not be reached"}}
}
