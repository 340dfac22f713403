// Package httperror says what the API and the console tell a caller about an error, and with which status.
package httperror

import (
	"context"
	"errors"
	"log/slog"
	"net/http"
	"time"

	"gavel/internal/refusal"
)

var statuses = map[refusal.Kind]int{
	refusal.Invalid:          http.StatusBadRequest,
	refusal.Unauthenticated:  http.StatusUnauthorized,
	refusal.Forbidden:        http.StatusForbidden,
	refusal.NotFound:         http.StatusNotFound,
	refusal.Unsupported:      http.StatusMethodNotAllowed,
	refusal.Conflict:         http.StatusConflict,
	refusal.Gone:             http.StatusGone,
	refusal.TooLarge:         http.StatusRequestEntityTooLarge,
	refusal.Unprocessable:    http.StatusUnprocessableEntity,
	refusal.DependencyFailed: http.StatusFailedDependency,
	refusal.Overloaded:       http.StatusTooManyRequests,
	refusal.Unavailable:      http.StatusServiceUnavailable,
	refusal.Internal:         http.StatusInternalServerError,
}

var errStorage = &refusal.Error{
	Kind: refusal.Unavailable, Code: "unavailable", RetryAfter: time.Second,
	Message: "Gavel cannot use its storage", Hint: "its log has the cause",
}

// Public returns what a caller may be told of err. The cause of a fault goes only to the log.
func Public(ctx context.Context, err error) *refusal.Error {
	public, ok := errors.AsType[*refusal.Error](err)
	if !ok {
		public = errStorage
	}
	if (!ok || public.Kind == refusal.Internal) && ctx.Err() == nil {
		slog.ErrorContext(ctx, "a request failed", "error", err)
	}
	return public
}

// Status returns the HTTP status of a refusal.
func Status(refused *refusal.Error) int { return statuses[refused.Kind] }
