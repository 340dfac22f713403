package server

import (
	"bytes"
	"context"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"errors"
	"fmt"
	"log/slog"
	"math"
	"net/http"
	"strconv"
	"time"

	"gavel/internal/gate"
	"gavel/internal/telemetry"
)

// writeTimeout ends a reply that the caller does not read.
const writeTimeout = time.Minute

var (
	errNoKey       = gate.Errorf(http.StatusUnauthorized, "unauthorized", `send "Authorization: Bearer KEY"; "gavel key create" makes a key`)
	errInternal    = gate.Errorf(http.StatusInternalServerError, "internal", "Gavel failed on this request; its log has the cause")
	errUnavailable = &gate.Error{
		Status: http.StatusServiceUnavailable, Code: "unavailable", RetryAfter: time.Second,
		Message: "Gavel cannot use its storage; its log has the cause",
	}
)

// withStatus is a reply with a status other than 200.
type withStatus struct {
	status int
	body   any
}

// failure is the body of every error reply.
type failure struct {
	Error problem `json:"error"`
}

type problem struct {
	Code    string `json:"code"`
	Message string `json:"message"`
}

func badRequest(format string, args ...any) error {
	return gate.Errorf(http.StatusBadRequest, "invalid_request", format, args...)
}

func respond(w http.ResponseWriter, r *http.Request, result any, err error) {
	w.Header().Set("Cache-Control", "no-store")
	w.Header().Set("X-Content-Type-Options", "nosniff")
	if err != nil {
		refuse(w, r, publicError(r.Context(), err))
		return
	}
	switch result := result.(type) {
	case nil:
		w.WriteHeader(http.StatusNoContent)
	case http.Handler:
		result.ServeHTTP(w, r)
	case withStatus:
		send(w, r, result.status, result.body)
	default:
		send(w, r, http.StatusOK, result)
	}
}

// publicError returns what a caller may hear of err. The cause of a fault goes only to the log.
func publicError(ctx context.Context, err error) *gate.Error {
	public, ok := errors.AsType[*gate.Error](err)
	if !ok {
		public = errUnavailable
	}
	if (!ok || public.Status == http.StatusInternalServerError) && ctx.Err() == nil {
		slog.ErrorContext(ctx, "a request failed", "error", err)
	}
	return public
}

func refuse(w http.ResponseWriter, r *http.Request, err *gate.Error) {
	telemetry.CountRefusal(err.Code)
	if err.RetryAfter > 0 {
		w.Header().Set("Retry-After", strconv.Itoa(int(math.Ceil(err.RetryAfter.Seconds()))))
	}
	if err.Status == http.StatusUnauthorized {
		w.Header().Set("WWW-Authenticate", "Bearer")
	}
	send(w, r, err.Status, failure{problem{err.Code, err.Message}})
}

func send(w http.ResponseWriter, r *http.Request, status int, body any) {
	buffer := buffers.Get().(*bytes.Buffer)
	defer recycle(buffer)
	if err := json.MarshalWrite(buffer, body, jsontext.AllowInvalidUTF8(true)); err != nil {
		respond(w, r, nil, fmt.Errorf("%w: %w", errInternal, err))
		return
	}
	buffer.WriteByte('\n')
	w.Header().Set("Content-Type", "application/json")
	w.Header().Set("Content-Length", strconv.Itoa(buffer.Len()))
	// Both fail only when the caller has gone, and can then ask again.
	_ = http.NewResponseController(w).SetWriteDeadline(time.Now().Add(writeTimeout))
	w.WriteHeader(status)
	_, _ = w.Write(buffer.Bytes())
}
