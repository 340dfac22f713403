package gate

import (
	"errors"
	"fmt"
	"net/http"
	"time"

	"gavel/verdicts/ledger"
)

// Error is a refusal that the caller may read. Any other error from the gate is trouble with its storage.
type Error struct {
	// Status is the HTTP status that fits.
	Status  int
	Code    string
	Message string
	// RetryAfter is set where the same request may succeed later.
	RetryAfter time.Duration
}

func (e *Error) Error() string { return e.Message }

// Errorf makes a refusal.
func Errorf(status int, code, format string, args ...any) *Error {
	return &Error{Status: status, Code: code, Message: fmt.Sprintf(format, args...)}
}

func invalid(format string, args ...any) *Error {
	return Errorf(http.StatusBadRequest, "invalid_request", format, args...)
}

func conflict(code, format string, args ...any) *Error {
	return Errorf(http.StatusConflict, code, format, args...)
}

func missing(err error) bool { return errors.Is(err, ledger.ErrNotFound) }
