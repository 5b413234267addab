package assay

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"time"
)

// Kind says what went wrong, and so what to do next. The code closest to a
// failure classifies it once; everything else reads the kind with [KindOf].
type Kind string

// The kinds of failure. The first four are transient: see [Kind.Transient].
const (
	KindRateLimit  Kind = "rate_limit" // too many requests for now
	KindOverloaded Kind = "overloaded" // the server is busy
	KindServer     Kind = "server"     // the server failed, or the connection broke
	KindTimeout    Kind = "timeout"    // a deadline passed

	KindQuota     Kind = "quota"      // the account is out of money or of its daily allowance
	KindAuth      Kind = "auth"       // the key is missing, wrong or not allowed
	KindModelGone Kind = "model_gone" // the vendor does not serve this model

	KindInvalidResponse Kind = "invalid_response" // the reply cannot be used
	KindContextLength   Kind = "context_length"   // the input does not fit the model
	KindTruncated       Kind = "truncated"        // the reply was cut off
	KindRefused         Kind = "refused"          // the model or its filter declined
	KindBadRequest      Kind = "bad_request"      // the server rejects the request as it is
	KindBudget          Kind = "budget"           // a token or money budget is spent

	KindUnavailable Kind = "unavailable" // a breaker is open, or a store is down
	KindUnknown     Kind = "unknown"     // a plain error that nobody classified

	KindInvalidInput   Kind = "invalid_input"   // the caller's input or configuration is wrong
	KindCanceled       Kind = "canceled"        // the caller canceled its own context
	KindParked         Kind = "parked"          // the input is stored for a person; see Error.ID
	KindOutcomeUnknown Kind = "outcome_unknown" // an outside effect may or may not have happened

	KindNotFound Kind = "not_found" // no such record
	KindConflict Kind = "conflict"  // a write's condition does not hold
)

// Transient reports whether the same call is worth repeating after a short wait.
func (k Kind) Transient() bool {
	return k == KindRateLimit || k == KindOverloaded || k == KindServer || k == KindTimeout
}

// StatusKind returns the usual kind for a failed HTTP status.
func StatusKind(status int) Kind {
	switch status {
	case http.StatusTooManyRequests:
		return KindRateLimit
	case http.StatusServiceUnavailable, 529:
		return KindOverloaded
	case http.StatusRequestTimeout, http.StatusGatewayTimeout:
		return KindTimeout
	case http.StatusUnauthorized, http.StatusForbidden:
		return KindAuth
	case http.StatusPaymentRequired:
		return KindQuota
	case http.StatusNotFound, http.StatusGone:
		return KindNotFound
	}
	if status >= http.StatusInternalServerError {
		return KindServer
	}
	return KindBadRequest
}

// Error is the error of every package in this module. Its message holds no
// keys and no payloads. Treat an Error as read-only once it is returned: to add
// to one, change the copy that [Wrap] gives.
type Error struct {
	Kind Kind
	// Stage names the stage that failed, outermost first: "profile/extract".
	Stage string
	// Err is the cause.
	Err error
	// RetryAfter is how long the server, breaker or budget asked callers to wait.
	RetryAfter time.Duration
	// Status is the HTTP status, if a server answered.
	Status int
	// Attempts counts the calls that were made.
	Attempts int
	// Exhausted marks an error that has used up its retries. Outer layers do
	// not retry it, so that retries never multiply; only a job tries it later.
	Exhausted bool
	// Usage is what the failed calls were billed for.
	Usage Usage
	// ID is the dead letter that holds the input of a parked call.
	ID string
	// Causes lists the failure of each tier of a chain, in order, with the
	// tier's name as its Stage.
	Causes []*Error
}

// Errorf returns an [*Error] of the given kind. As with [fmt.Errorf], %w keeps
// a cause, so one line classifies a plain error:
//
//	return assay.Errorf(assay.KindServer, "ledger: %w", err)
func Errorf(kind Kind, format string, args ...any) error {
	return &Error{Kind: kind, Err: fmt.Errorf(format, args...)}
}

// Wrap returns a new [*Error] that describes err and may be changed freely. It
// has the fields of the first Error in err's tree, or else the kind that
// [KindOf] gives. err must not be nil.
func Wrap(err error) *Error {
	inner, ok := errors.AsType[*Error](err)
	if !ok {
		return &Error{Kind: KindOf(err), Err: err}
	}
	e := *inner
	if err != error(inner) { //nolint:errorlint // Identity tells whether err adds text around inner.
		e.Err = err
	}
	return &e
}

// Error returns "stage: kind: cause", without repeating what the cause says.
func (e *Error) Error() string {
	stage, kind := e.Stage, e.kind()
	if inner, ok := errors.AsType[*Error](e.Err); ok {
		if inner.kind() == kind {
			kind = ""
		}
		stage = outerStages(stage, inner.Stage)
	}
	msg := string(kind)
	if e.Err != nil {
		msg = joinNonEmpty(msg, ": ", e.Err.Error())
	}
	return joinNonEmpty(stage, ": ", msg)
}

// Unwrap returns the cause.
func (e *Error) Unwrap() error { return e.Err }

func (e *Error) kind() Kind {
	if e.Kind == "" {
		return KindUnknown
	}
	return e.Kind
}

// KindOf returns the kind of the first [*Error] in err's tree. A bare context
// error is [KindCanceled] or [KindTimeout], any other error [KindUnknown], and
// nil has the empty kind.
func KindOf(err error) Kind {
	if err == nil {
		return ""
	}
	if e, ok := errors.AsType[*Error](err); ok {
		return e.kind()
	}
	switch {
	case errors.Is(err, context.Canceled):
		return KindCanceled
	case errors.Is(err, context.DeadlineExceeded):
		return KindTimeout
	}
	return KindUnknown
}

// Temporary reports whether the same input may succeed later with nothing
// changed: after a transient failure, an open breaker or a spent budget. A
// chain's error is temporary if any tier's was. A parked input is not: it is
// with a person now.
func Temporary(err error) bool {
	kind := KindOf(err)
	if kind.Transient() || kind == KindUnavailable || kind == KindBudget {
		return true
	}
	e, ok := errors.AsType[*Error](err)
	return ok && kind != KindParked && slices.ContainsFunc(e.Causes, func(c *Error) bool { return Temporary(c) })
}

// errorJSON is an Error with its cause reduced to text.
type errorJSON struct {
	Kind       Kind          `json:"kind"`
	Message    string        `json:"message"`
	Stage      string        `json:"stage,omitempty"`
	RetryAfter time.Duration `json:"retry_after_ns,omitempty"`
	Status     int           `json:"status,omitempty"`
	Attempts   int           `json:"attempts,omitempty"`
	Exhausted  bool          `json:"exhausted,omitempty"`
	Usage      Usage         `json:"usage,omitzero"`
	ID         string        `json:"id,omitempty"`
	Causes     []*Error      `json:"causes,omitempty"`
}

// MarshalJSON writes every field, with the cause as the text "message".
func (e *Error) MarshalJSON() ([]byte, error) {
	j := errorJSON{e.kind(), "", e.Stage, e.RetryAfter, e.Status, e.Attempts, e.Exhausted, e.Usage, e.ID, e.Causes}
	if e.Err != nil {
		j.Message = e.Err.Error()
	}
	return json.Marshal(j)
}

// UnmarshalJSON reads what [Error.MarshalJSON] wrote.
func (e *Error) UnmarshalJSON(data []byte) error {
	var j errorJSON
	if err := json.Unmarshal(data, &j); err != nil {
		return err
	}
	*e = Error{j.Kind, j.Stage, nil, j.RetryAfter, j.Status, j.Attempts, j.Exhausted, j.Usage, j.ID, j.Causes}
	if j.Message != "" {
		e.Err = errors.New(j.Message)
	}
	return nil
}
