package retry

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"time"

	"github.com/assay/assay"
)

// Policy says how often and how soon a call is repeated. The zero value and nil
// are the defaults. One Policy may serve many goroutines.
type Policy struct {
	// Attempts counts the first call too. Zero means 4.
	Attempts int
	// Delay is the wait before the first retry. Zero means 1 s.
	Delay time.Duration
	// Factor multiplies the wait after each retry. Zero means 2.
	Factor float64
	// Jitter is the fraction by which a wait varies either way. Zero means 0.1,
	// and a negative value none. A server's wait is only ever lengthened.
	Jitter float64
	// MaxDelay caps one wait. If the server asks for more, there is no retry.
	// Zero means 1 minute, or Delay if that is longer.
	MaxDelay time.Duration
	// MaxElapsed caps the total time: no retry starts later than this after the
	// first call began. Zero means 5 minutes after the first call failed.
	MaxElapsed time.Duration
	// Budget, if set, must allow each retry.
	Budget *Budget
	// OnRetry, if set, is called before each wait with the number and error of
	// the attempt that failed.
	OnRetry func(attempt int, wait time.Duration, err error)
}

// WithDefaults returns a copy of p with its zero fields filled in.
func (p *Policy) WithDefaults() Policy {
	var q Policy
	if p != nil {
		q = *p
	}
	q.Attempts = cmp.Or(q.Attempts, 4)
	q.Delay = cmp.Or(q.Delay, time.Second)
	q.Factor = cmp.Or(q.Factor, 2)
	q.Jitter = cmp.Or(q.Jitter, 0.1)
	q.MaxDelay = cmp.Or(q.MaxDelay, max(time.Minute, q.Delay))
	q.MaxElapsed = cmp.Or(q.MaxElapsed, 5*time.Minute)
	return q
}

// Validate returns an error of [assay.KindInvalidInput] unless p makes sense.
func (p *Policy) Validate() error {
	switch {
	case p == nil:
		return nil
	case p.Attempts < 0 || p.Delay < 0 || p.MaxDelay < 0 || p.MaxElapsed < 0:
		return assay.Errorf(assay.KindInvalidInput, "a retry policy's attempts and times cannot be negative")
	case p.Factor != 0 && !(p.Factor >= 1):
		return assay.Errorf(assay.KindInvalidInput, "a retry policy's factor must be at least 1")
	case !(p.Jitter <= 1):
		return assay.Errorf(assay.KindInvalidInput, "a retry policy's jitter must be at most 1")
	}
	return nil
}

// Backoff returns the wait after the given failed attempt, counted from 1,
// with fresh jitter.
func (p *Policy) Backoff(attempt int) time.Duration {
	q := p.WithDefaults()
	d := min(float64(q.Delay)*math.Pow(q.Factor, float64(max(attempt, 1)-1)), float64(q.MaxDelay))
	d *= 1 + max(q.Jitter, 0)*(2*rand.Float64()-1)
	if d >= float64(q.MaxDelay) {
		return q.MaxDelay
	}
	return time.Duration(d)
}

// Next is the decision of [Do], for a caller with a loop of its own. It returns
// the wait before the next call, or false if there should be none. The attempt
// that failed with err is counted from 1, start is when the first one began,
// and a zero deadline is none. A true result is paid from the Budget.
func (p *Policy) Next(attempt int, start, deadline time.Time, err error) (time.Duration, bool) {
	q := p.WithDefaults()
	if !assay.KindOf(err).Transient() || attempt >= q.Attempts {
		return 0, false
	}
	e := assay.Wrap(err)
	if e.Exhausted || e.RetryAfter > q.MaxDelay {
		return 0, false
	}
	// Callers that were told the same wait should not all come back together.
	spread := time.Duration(float64(e.RetryAfter) * max(q.Jitter, 0) * rand.Float64())
	wait := max(q.Backoff(attempt), e.RetryAfter+min(spread, q.MaxDelay-e.RetryAfter))
	resume := time.Now().Add(wait)
	if resume.Sub(start) > q.MaxElapsed || !deadline.IsZero() && !resume.Before(deadline) || !q.Budget.Spend() {
		return 0, false
	}
	return wait, true
}

// Do calls fn until it succeeds, fails for good, or p allows no more. A panic in
// fn becomes an error. A first attempt that succeeds allocates nothing.
//
// The error is an [*assay.Error] that wraps the last cause, counts the attempts
// and sums their usage. If ctx ends first, it has ctx's kind and wraps both.
func Do[T any](ctx context.Context, p *Policy, fn func(context.Context) (T, error)) (T, error) {
	var (
		zero  T
		start time.Time
	)
	if err := ctx.Err(); err != nil {
		return zero, assay.Wrap(err)
	}
	if p != nil {
		if err := p.Validate(); err != nil {
			return zero, err
		}
		if p.MaxElapsed > 0 {
			start = time.Now()
		}
		p.Budget.Earn()
	}
	out, err := call(ctx, fn)
	if err == nil {
		return out, nil
	}
	if start.IsZero() {
		start = time.Now()
	}
	return again(ctx, p, fn, start, err)
}

// again takes over from Do after the first failure.
func again[T any](
	ctx context.Context, p *Policy, fn func(context.Context) (T, error), start time.Time, err error,
) (T, error) {
	var (
		zero  T
		usage assay.Usage
		calls int
	)
	deadline, _ := ctx.Deadline()
	for attempt := 1; ; attempt++ {
		e := assay.Wrap(err)
		usage, calls = usage.Add(e.Usage), calls+max(e.Attempts, 1)
		e.Usage, e.Attempts = usage, calls
		if !e.Kind.Transient() {
			e.Exhausted = e.Exhausted || attempt > 1
			return zero, e
		}
		if ctx.Err() != nil {
			return zero, interrupted(ctx, e)
		}
		wait, ok := p.Next(attempt, start, deadline, err)
		if !ok {
			e.Exhausted = true
			return zero, e
		}
		if p != nil && p.OnRetry != nil {
			if _, hookErr := call(ctx, func(context.Context) (struct{}, error) {
				p.OnRetry(attempt, wait, err)
				return struct{}{}, nil
			}); hookErr != nil {
				return zero, hookErr
			}
		}
		select {
		case <-time.After(wait):
		case <-ctx.Done():
			return zero, interrupted(ctx, e)
		}
		var out T
		if out, err = call(ctx, fn); err == nil {
			return out, nil
		}
	}
}

// interrupted turns the last failure into the error of a context that has ended.
func interrupted(ctx context.Context, e *assay.Error) error {
	e.Kind, e.Exhausted = assay.KindOf(ctx.Err()), true
	switch {
	case e.Err == nil:
		e.Err = ctx.Err()
	case !errors.Is(e.Err, ctx.Err()):
		e.Err = fmt.Errorf("%w, after: %w", ctx.Err(), e.Err)
	}
	return e
}

func call[T any](ctx context.Context, fn func(context.Context) (T, error)) (out T, err error) {
	defer func() {
		if p := recover(); p != nil {
			err = panicked(p)
		}
	}()
	return fn(ctx)
}

func panicked(p any) error {
	if cause, ok := p.(error); ok {
		return assay.Errorf(assay.KindUnknown, "panic: %w", cause)
	}
	return assay.Errorf(assay.KindUnknown, "panic: %v", p)
}

// Stage returns s with the retries of [Do].
func Stage[In, Out any](p *Policy, s assay.Stage[In, Out]) assay.Stage[In, Out] {
	return func(ctx context.Context, in In) (Out, error) {
		return Do(ctx, p, func(ctx context.Context) (Out, error) { return s(ctx, in) })
	}
}
