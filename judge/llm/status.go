package llm

import (
	"encoding/json/v2"
	"fmt"
	"net/http"
	"regexp"
	"strings"

	"gavel/internal/outbound"
)

// tooLong matches how providers say that a prompt does not fit.
var tooLong = regexp.MustCompile(`context[ _](length|size|window|limit)|(prompt|input)( is)? too long|exceeds the maximum number of tokens`)

// filtered matches how Azure, OpenAI and gateways say that a filter stopped a prompt.
var filtered = regexp.MustCompile(`content_filter|content_policy_violation|"invalid_prompt"`)

// statusFault sorts an error reply. The body is only searched, never repeated: it can echo the context.
func statusFault(status int, header http.Header, body []byte) error {
	text := strings.ToLower(string(body))
	lasting := func(setting, cause string) *Fault {
		return &Fault{Lasting: true, Setting: setting, Cause: fmt.Sprintf("%s (HTTP %d)", cause, status)}
	}
	ofKind := func(kind FaultKind, setting, cause string) *Fault {
		fault := lasting(setting, cause)
		fault.Kind = kind
		return fault
	}
	passing := func(setting, cause string) error {
		return &transientFault{Fault{Setting: setting, Cause: fmt.Sprintf("%s (HTTP %d)", cause, status)}, outbound.RetryAfter(header)}
	}
	switch {
	case status < 500 && filtered.MatchString(text):
		return errFiltered
	case status == http.StatusPaymentRequired, strings.Contains(text, "insufficient_quota"), strings.Contains(text, "credit balance"):
		return lasting(EnvKey, "has run out of credit")
	case status == http.StatusTooManyRequests:
		return passing(EnvConcurrency, "is over its rate limit")
	case status == http.StatusRequestTimeout, status == http.StatusConflict, status >= 500 && status != http.StatusNotImplemented:
		return passing(EnvURL, "is unavailable")
	case status == http.StatusUnauthorized, status == http.StatusForbidden, strings.Contains(text, "api key"):
		return lasting(EnvKey, "refused the key")
	case status == http.StatusNotFound && (strings.Contains(text, "model") || strings.Contains(text, "deployment")):
		return lasting(EnvModel, "has no such model")
	case status == http.StatusRequestEntityTooLarge, tooLong.MatchString(text):
		return ofKind(TooLong, EnvModel, "has too small a context window for this request")
	case status == http.StatusBadRequest, status == http.StatusUnprocessableEntity:
		return rejection(text, ofKind(Rejected, EnvModel, "rejected the request"))
	case status >= 300 && status < 400:
		return lasting(EnvURL, "redirects elsewhere, and redirects are not followed")
	}
	return lasting(EnvURL, "does not answer questions at this address")
}

// rejection works out what the provider disliked in a request.
func rejection(text string, rejected *Fault) error {
	switch {
	case strings.Contains(text, "temperature"):
		return &quirkFault{refusesTemperature, rejected}
	case strings.Contains(text, "prompt_cache"):
		return &quirkFault{refusesBreakpoint, rejected}
	case strings.Contains(text, "output limit was reached"):
		return &quirkFault{thinks, errCutOff}
	case strings.Contains(text, "max_completion_tokens"):
		return &quirkFault{wantsCompletionTokens, rejected}
	case strings.Contains(text, "effort"), strings.Contains(text, "think"):
		return &Fault{Lasting: true, Setting: EnvEffort, Cause: "does not take this effort"}
	}
	// Servers have no common words for lacking structured output, so it is the suspect when nothing else is.
	return &quirkFault{refusesSchema, rejected}
}

// embeddedFault sorts an error that came with HTTP 200, as gateways send once they have committed to a status.
func embeddedFault(problem []byte, header http.Header) error {
	var coded struct {
		Code int `json:"code"`
	}
	if json.Unmarshal(problem, &coded) == nil && coded.Code >= http.StatusBadRequest {
		return statusFault(coded.Code, header, problem)
	}
	return &Fault{Lasting: true, Setting: EnvModel, Cause: "sent an error in place of an answer"}
}
