package assay

import (
	"cmp"
	"context"
	"errors"
	"strings"
	"sync"
	"time"

	"github.com/assay/assay/internal/watch/outage"
)

// Stage is one step of a pipeline. Any function or method of this shape is a
// Stage. It must return soon after ctx ends.
type Stage[In, Out any] func(ctx context.Context, in In) (Out, error)

// Run calls s and turns a panic into an error of [KindUnknown].
func (s Stage[In, Out]) Run(ctx context.Context, in In) (out Out, err error) {
	defer func() {
		if p := recover(); p != nil {
			if cause, ok := p.(error); ok {
				err = Errorf(KindUnknown, "panic: %w", cause)
			} else {
				err = Errorf(KindUnknown, "panic: %v", p)
			}
		}
	}()
	return s(ctx, in)
}

// Then returns a stage that gives the output of first to second. It stops at
// the first error, and does not start second once ctx has ended. In a job, which
// tries again later, it also stops at an output whose method Outage() returns an error.
func Then[A, B, C any](first Stage[A, B], second Stage[B, C]) Stage[A, C] {
	return func(ctx context.Context, in A) (C, error) {
		mid, err := first.Run(ctx, in)
		if err == nil {
			err = cmp.Or(ctx.Err(), outage.Check(ctx, mid))
		}
		if err != nil {
			var zero C
			return zero, Wrap(err)
		}
		return second.Run(ctx, mid)
	}
}

// Named returns s under a name: its errors carry the name, and each call emits
// an [Event]. A positive timeout ends the context of a call that takes longer,
// which then fails with [KindTimeout].
func Named[In, Out any](name string, timeout time.Duration, s Stage[In, Out]) Stage[In, Out] {
	return func(ctx context.Context, in In) (Out, error) {
		event := Event{Type: EventStage, Stage: name, Start: time.Now(), InputSize: SizeOf(in)}
		ctx = Begin(ctx, event)
		callCtx := ctx
		if timeout > 0 {
			var cancel context.CancelFunc
			callCtx, cancel = context.WithTimeout(ctx, timeout)
			defer cancel()
		}
		out, err := s.Run(callCtx, in)
		if err != nil {
			e := Wrap(err)
			expired := ctx.Err() == nil && errors.Is(callCtx.Err(), context.DeadlineExceeded)
			if expired && (e.Kind == KindUnknown || e.Kind == KindCanceled) {
				e.Kind = KindTimeout
			}
			e.Stage = joinNonEmpty(name, "/", e.Stage)
			err = e
		} else {
			event.OutputSize = SizeOf(out)
		}
		event.Latency, event.Err = time.Since(event.Start), err
		Emit(ctx, event)
		return out, err
	}
}

// Item is the outcome of one input of [Map]: a value or an error.
type Item[T any] struct {
	Value T      `json:"value"`
	Err   *Error `json:"error,omitempty"`
}

// Map returns a stage that runs s on every input, at most width at a time, and
// starts the next as soon as any one ends. A width below 1 means 1. The items
// come back in input order, and one that fails does not stop the others.
//
// The stage itself fails only if ctx ends before every input has started. Even
// then it returns all items, those that never started with ctx's error.
func Map[In, Out any](width int, s Stage[In, Out]) Stage[[]In, []Item[Out]] {
	return func(ctx context.Context, inputs []In) ([]Item[Out], error) {
		items := make([]Item[Out], len(inputs))
		slots := make(chan struct{}, max(width, 1))
		var running sync.WaitGroup
		defer running.Wait()
		for i, in := range inputs {
			select {
			case slots <- struct{}{}:
			case <-ctx.Done():
			}
			if err := ctx.Err(); err != nil {
				for rest := i; rest < len(items); rest++ {
					items[rest].Err = Wrap(err)
				}
				return items, Wrap(err)
			}
			running.Go(func() {
				defer func() { <-slots }()
				out, err := s.Run(ctx, in)
				if err != nil {
					items[i].Err = Wrap(err)
					return
				}
				items[i].Value = out
			})
		}
		return items, nil
	}
}

// outerStages returns the part of the stage path all that lies around inner.
func outerStages(all, inner string) string {
	if all == inner {
		return ""
	}
	return strings.TrimSuffix(all, "/"+inner)
}

func joinNonEmpty(a, sep, b string) string {
	if a == "" || b == "" {
		return a + b
	}
	return a + sep + b
}
