// Package wait pauses a goroutine for no longer than its context lasts.
package wait

import (
	"context"
	"errors"
	"time"

	"github.com/assay/assay"
)

// For waits for d, and returns [Ended] of ctx.
func For(ctx context.Context, d time.Duration) error {
	select {
	case <-time.After(d):
	case <-ctx.Done():
	}
	return Ended(ctx)
}

// Ended returns why ctx has ended, or nil. A cause without a kind of its own, such
// as a signal, has the kind of the context's error.
func Ended(ctx context.Context) error {
	err, cause := ctx.Err(), context.Cause(ctx)
	switch {
	case err == nil:
		return nil
	case errors.Is(cause, err) || assay.KindOf(cause) != assay.KindUnknown:
		return assay.Wrap(cause)
	}
	return assay.Errorf(assay.KindOf(err), "%w: %w", err, cause)
}
