// Package outage finds the results that a temporary failure has left incomplete.
// They say so with the method Outage() error, as those of package extract do.
package outage

import (
	"context"
	"reflect"
)

type reporter interface{ Outage() error }

// Of returns the outage that v reports, or nil.
func Of[T any](v T) error {
	r, ok := any(v).(reporter)
	if !ok {
		r, ok = any(&v).(reporter)
	}
	if rv := reflect.ValueOf(r); !ok || rv.Kind() == reflect.Pointer && rv.IsNil() {
		return nil
	}
	return r.Outage()
}

// Error is an outage as a failure. It carries the incomplete result, so that this is not lost.
type Error struct {
	Err    error
	Result any
}

func (e *Error) Error() string { return "the result is incomplete: " + e.Err.Error() }

func (e *Error) Unwrap() error { return e.Err }

type retriedKey struct{}

// Retried returns the context of work that is tried again later if it fails.
func Retried(ctx context.Context) context.Context { return context.WithValue(ctx, retriedKey{}, true) }

// Check returns an [*Error] if v reports an outage and ctx comes from [Retried].
// Elsewhere nothing would try again, and an incomplete result is the best there is.
func Check[T any](ctx context.Context, v T) error {
	if err := Of(v); err != nil && ctx.Value(retriedKey{}) != nil {
		return &Error{Err: err, Result: v}
	}
	return nil
}
