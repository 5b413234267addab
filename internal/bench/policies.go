package main

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"time"

	"github.com/cenkalti/backoff/v5"
	"github.com/failsafe-go/failsafe-go"
	"github.com/failsafe-go/failsafe-go/circuitbreaker"
	"github.com/failsafe-go/failsafe-go/fallback"
	"github.com/failsafe-go/failsafe-go/retrypolicy"
	"github.com/failsafe-go/failsafe-go/timeout"
	"github.com/sony/gobreaker/v2"
	"golang.org/x/sync/errgroup"

	"github.com/assay/assay/breaker"
	"github.com/assay/assay/chain"
	"github.com/assay/assay/retry"
)

var policyRows = []row{
	{name: "breaker-serial", peer: "sony/gobreaker v2", unit: "call", ratio: 3, allocs: new(0.0), open: breakers(1)},
	{
		name: "breaker-parallel", peer: "sony/gobreaker v2", unit: "call", ratio: 3, allocs: new(0.0),
		open: breakers(max(runtime.GOMAXPROCS(0), 2)),
	},
	{name: "retry", peer: "cenkalti/backoff v5", unit: "call", ratio: 3, allocs: new(0.0), open: retries},
	{name: "chain", peer: "failsafe-go", unit: "call", ratio: 2, allocs: new(10.0), open: chains},
}

// successor is the work behind every policy. It stays a real call on both sides.
//
//go:noinline
func successor(i int) (int, error) { return i + 1, nil }

// calls returns a side whose goroutines share n calls, each of which must
// return what successor does.
func calls(goroutines int, call func(ctx context.Context, i int) (int, error)) side {
	return func(ctx context.Context, w *watch, n int) error {
		return w.time(func() error {
			var g errgroup.Group
			for first := range goroutines {
				g.Go(func() error {
					// Each goroutine has its own context, as each request to a server has.
					ctx, cancel := context.WithCancel(ctx)
					defer cancel()
					for i := first; i < n; i += goroutines {
						if got, err := call(ctx, i); err != nil || got != i+1 {
							return errors.Join(fmt.Errorf("the call with %d returned %d", i, got), err)
						}
					}
					return nil
				})
			}
			return g.Wait()
		})
	}
}

// breakers compares two breakers that open after ten failures in a row.
func breakers(goroutines int) func(input) (ours, peer side, err error) {
	return func(input) (ours, peer side, err error) {
		b, err := breaker.New(&breaker.Options{Failures: 10})
		ours = calls(goroutines, func(ctx context.Context, i int) (int, error) {
			return breaker.Call(ctx, b, func(context.Context) (int, error) { return successor(i) })
		})
		cb := gobreaker.NewCircuitBreaker[int](gobreaker.Settings{
			ReadyToTrip: func(c gobreaker.Counts) bool { return c.ConsecutiveFailures >= 10 },
		})
		peer = calls(goroutines, func(_ context.Context, i int) (int, error) {
			return cb.Execute(func() (int, error) { return successor(i) })
		})
		return ours, peer, err
	}
}

// retries compares two policies of four attempts with exponential backoff.
func retries(input) (ours, peer side, err error) {
	policy := &retry.Policy{Attempts: 4}
	ours = calls(1, func(ctx context.Context, i int) (int, error) {
		return retry.Do(ctx, policy, func(context.Context) (int, error) { return successor(i) })
	})
	options := []backoff.RetryOption{backoff.WithMaxTries(4)}
	peer = calls(1, func(ctx context.Context, i int) (int, error) {
		return backoff.Retry(ctx, func() (int, error) { return successor(i) }, options...)
	})
	return ours, peer, nil
}

// chains compares a healthy call through a timeout, inside a breaker, inside
// retries, inside a fallback. The fallback's answer would fail the check.
func chains(input) (ours, peer side, err error) {
	c, err := chain.New([]chain.Tier[int, int]{
		{
			Name: "first",
			Run:  func(_ context.Context, i int) (int, error) { return successor(i) },
			Policy: chain.Policy{
				Retry: &retry.Policy{Attempts: 4}, Breaker: &breaker.Options{Failures: 10}, Timeout: 30 * time.Second,
			},
		},
		{Name: "fallback", Run: func(context.Context, int) (int, error) { return -1, nil }},
	}, nil)
	if err != nil {
		return nil, nil, err
	}
	executor := failsafe.With(
		fallback.NewWithResult(-1),
		retrypolicy.NewBuilder[int]().WithMaxAttempts(4).WithBackoff(time.Second, time.Minute).Build(),
		circuitbreaker.NewBuilder[int]().WithFailureThreshold(10).Build(),
		timeout.New[int](30*time.Second),
	)
	peer = calls(1, func(ctx context.Context, i int) (int, error) {
		return executor.WithContext(ctx).Get(func() (int, error) { return successor(i) })
	})
	return calls(1, c.Run), peer, nil
}
