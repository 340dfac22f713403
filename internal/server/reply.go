package server

import (
	"bytes"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"fmt"
	"math"
	"net/http"
	"strconv"
	"time"

	"gavel/internal/refusal"
	"gavel/internal/server/httperror"
	"gavel/internal/telemetry"
)

// writeTimeout ends a reply that the caller does not read.
const writeTimeout = time.Minute

var (
	errNoKey    = refusal.New(refusal.Unauthenticated, "unauthorized", `send "Authorization: Bearer KEY"`).WithHint(`"gavel key create" makes a key`)
	errInternal = refusal.New(refusal.Internal, "internal", "Gavel failed on this request").WithHint("its log has the cause")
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
	Hint    string `json:"hint,omitempty"`
}

func respond(w http.ResponseWriter, r *http.Request, result any, err error) {
	w.Header().Set("Cache-Control", "no-store")
	w.Header().Set("X-Content-Type-Options", "nosniff")
	if err != nil {
		refuse(w, r, httperror.Public(r.Context(), err))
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

func refuse(w http.ResponseWriter, r *http.Request, err *refusal.Error) {
	telemetry.CountRefusal(err.Code)
	if err.RetryAfter > 0 {
		w.Header().Set("Retry-After", strconv.Itoa(int(math.Ceil(err.RetryAfter.Seconds()))))
	}
	if err.Kind == refusal.Unauthenticated {
		w.Header().Set("WWW-Authenticate", "Bearer")
	}
	send(w, r, httperror.Status(err), failure{problem{err.Code, err.Message, err.Hint}})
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
