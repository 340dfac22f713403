package gateway

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"

	"gavel/client"
)

// failure is an error in words that are fit for the agent.
type failure struct {
	status        int
	code, message string
	// body and header are the provider's own, if it was the provider that refused.
	body   string
	header http.Header
}

func (f *failure) Error() string { return f.message }

func failf(status int, code, format string, args ...any) *failure {
	return &failure{status: status, code: code, message: fmt.Sprintf(format, args...)}
}

func invalidf(format string, args ...any) *failure {
	return failf(http.StatusBadRequest, "invalid_request_error", format, args...)
}

// badReplyf reports a reply of the provider's that cannot be trusted to be whole.
func badReplyf(format string, args ...any) *failure {
	return failf(http.StatusBadGateway, "upstream_error", "the provider's reply "+format+", so any tool call in it is withheld", args...)
}

// json gives the error in a form that OpenAI's and Anthropic's SDKs both read, in a reply and in a stream.
func (f *failure) json() string {
	details := `"code":` + quote(f.code) + `,"message":` + quote(f.message) + `,"param":null`
	return `{"type":"error",` + details + `,"error":{"type":` + quote(f.code) + `,` + details + `}}`
}

func (f *failure) write(w http.ResponseWriter) {
	copyHeaders(w.Header(), f.header)
	writeJSON(w, f.status, cmp.Or(f.body, f.json()))
}

func writeJSON(w http.ResponseWriter, status int, body string) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_, _ = io.WriteString(w, body) // Nothing can be done for an agent that has gone.
}

// explain words an error for the agent. One from Gavel may hold advice for the operator, and goes to the log.
func (g *Gateway) explain(r *http.Request, err error) *failure {
	f, worded := errors.AsType[*failure](err)
	if (!worded || f.status == http.StatusBadGateway) && r.Context().Err() == nil {
		g.config.Log.Warn("a request failed", "path", r.URL.Path, "error", err)
	}
	if worded {
		f = new(*f)
		if key := g.upstream.key; key != "" {
			f.message, f.body = strings.ReplaceAll(f.message, key, "…"), strings.ReplaceAll(f.body, key, "…")
		}
		return f
	}
	if refused, ok := errors.AsType[*client.Error](err); ok {
		switch refused.Status {
		case http.StatusUnauthorized:
			return failf(refused.Status, "unauthorized", "the API key is not a valid Gavel key")
		case http.StatusBadRequest, http.StatusForbidden, http.StatusRequestEntityTooLarge:
			return failf(refused.Status, refused.Code, "Gavel cannot judge a call in this conversation (%s), so it is withheld", refused.Code)
		}
	}
	return failf(http.StatusServiceUnavailable, "gavel_unavailable", "Gavel could not be asked, so no tool call can be released")
}
