// Package refusal defines the errors that a caller may read. Any other error from the gate, review or rollout is
// trouble with storage, and its text belongs in the log only.
package refusal

import (
	"errors"
	"fmt"
	"time"
)

// Kind is the class of a refusal. The server maps each to an HTTP status.
type Kind int

// The kinds of refusal.
const (
	Invalid          Kind = iota + 1 // the request is malformed
	Unauthenticated                  // the key is missing, unknown or revoked
	Forbidden                        // the key lacks the right
	NotFound                         // the thing does not exist for this tenant
	Unsupported                      // the thing exists, but not this operation on it
	Conflict                         // the thing's present state rules the request out
	Gone                             // the thing has been erased
	TooLarge                         // a limit of size is exceeded
	Unprocessable                    // the request is well formed, and its content fails a check
	DependencyFailed                 // a model that the request needs has failed
	Overloaded                       // a limit of rate or backlog is reached
	Unavailable                      // Gavel cannot do the work at present
	Internal                         // Gavel has a bug
)

// Error is a refusal.
type Error struct {
	Kind Kind
	// Code is the stable name that programs match on.
	Code    string
	Message string
	// Hint is advice for the operator. It stays out of Message, which a pipeline may pass to its agent.
	Hint string
	// RetryAfter is set where the same request may succeed later.
	RetryAfter time.Duration
}

func (e *Error) Error() string { return e.Message }

// WithHint sets the hint, and returns e.
func (e *Error) WithHint(hint string) *Error {
	e.Hint = hint
	return e
}

// New makes a refusal.
func New(kind Kind, code, format string, args ...any) *Error {
	return &Error{Kind: kind, Code: code, Message: fmt.Sprintf(format, args...)}
}

// Invalidf refuses a malformed request.
func Invalidf(format string, args ...any) error {
	return New(Invalid, "invalid_request", format, args...)
}

// Conflictf refuses a request that the present state rules out.
func Conflictf(code, format string, args ...any) error { return New(Conflict, code, format, args...) }

// Is reports whether err is a refusal of the given kind.
func Is(err error, kind Kind) bool {
	refused, ok := errors.AsType[*Error](err)
	return ok && refused.Kind == kind
}

// OperatorHint returns the hint.
func (e *Error) OperatorHint() string { return e.Hint }

type hinted interface {
	error
	OperatorHint() string
}

// ForOperator gives an error's text followed by its hint, whether the refusal is this process's or a server's.
func ForOperator(err error) string {
	if refused, ok := errors.AsType[hinted](err); ok && refused.OperatorHint() != "" {
		return err.Error() + "; " + refused.OperatorHint()
	}
	return err.Error()
}
