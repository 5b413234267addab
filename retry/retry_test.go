package retry_test

import (
	"context"
	"errors"
	"fmt"
	"math"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/assay/assay"
	"github.com/assay/assay/retry"
)

func ExampleDo() {
	calls := 0
	policy := &retry.Policy{Delay: time.Millisecond}
	rate, err := retry.Do(context.Background(), policy, func(context.Context) (float64, error) {
		if calls++; calls < 3 {
			return 0, assay.Errorf(assay.KindServer, "the connection broke")
		}
		return 1.08, nil
	})
	fmt.Println(rate, err, calls)
	// Output: 1.08 <nil> 3
}

var errCause = errors.New("cause")

// fail runs Do around a function that always returns err, and gives the time of each call.
func fail(ctx context.Context, p *retry.Policy, err error) (calls []time.Duration, _ *assay.Error) {
	start := time.Now()
	_, err = retry.Do(ctx, p, func(context.Context) (int, error) {
		calls = append(calls, time.Since(start))
		return 0, err
	})
	return calls, assay.Wrap(err)
}

func TestDefaults(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		calls, e := fail(t.Context(), nil, &assay.Error{
			Kind: assay.KindServer, Err: errCause, Usage: assay.Usage{InputTokens: 5},
		})
		require.Len(t, calls, 4)
		for i, want := range []time.Duration{time.Second, 2 * time.Second, 4 * time.Second} {
			assert.InEpsilon(t, want, calls[i+1]-calls[i], 0.1)
		}
		assert.ErrorIs(t, e, errCause)
		assert.Equal(t, &assay.Error{
			Kind: assay.KindServer, Err: errCause, Attempts: 4, Exhausted: true, Usage: assay.Usage{InputTokens: 20},
		}, e)
	})
}

func TestOnlyTransientKindsAreRetried(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		for kind, want := range map[assay.Kind]int{
			"rate_limit": 4, "overloaded": 4, "server": 4, "timeout": 4, "quota": 1, "auth": 1, "invalid_response": 1,
			"unavailable": 1, "unknown": 1, "budget": 1, "canceled": 1, "outcome_unknown": 1,
		} {
			calls, e := fail(t.Context(), nil, assay.Errorf(kind, "no"))
			assert.Len(t, calls, want, kind)
			assert.Equal(t, kind, e.Kind)
		}
	})
}

func TestWaits(t *testing.T) {
	const s = time.Second
	for name, c := range map[string]struct {
		policy          retry.Policy
		asked, deadline time.Duration
		want            []time.Duration
	}{
		"backoff is capped": {
			policy: retry.Policy{Factor: 10, MaxDelay: 20 * s}, want: []time.Duration{0, s, 11 * s, 31 * s},
		},
		"the server's wait":          {asked: 3 * s, want: []time.Duration{0, 3 * s, 6 * s, 10 * s}},
		"server's wait over the cap": {asked: time.Hour, want: []time.Duration{0}},
		"wait past the deadline":     {deadline: 2 * s, want: []time.Duration{0, s}},
		"wait past the total":        {policy: retry.Policy{MaxElapsed: 5 * s}, want: []time.Duration{0, s, 3 * s}},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				ctx, start := t.Context(), time.Now()
				if c.deadline > 0 {
					var cancel context.CancelFunc
					ctx, cancel = context.WithTimeout(ctx, c.deadline)
					defer cancel()
				}
				c.policy.Jitter = -1
				calls, e := fail(ctx, &c.policy, &assay.Error{Kind: assay.KindRateLimit, RetryAfter: c.asked})
				assert.Equal(t, c.want, calls)
				assert.Equal(t, calls[len(calls)-1], time.Since(start), "it gives up at once")
				assert.Equal(t, c.asked, e.RetryAfter)
				assert.True(t, e.Exhausted)
			})
		})
	}
}

func TestDelayNeverOverflows(t *testing.T) {
	for _, attempt := range []int{-1, 0, 64, 5000, math.MaxInt} {
		assert.Positive(t, (&retry.Policy{MaxDelay: math.MaxInt64}).Backoff(attempt))
	}
}

func TestRetriesNeverMultiply(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		calls := 0
		inner := retry.Stage(nil, func(context.Context, int) (int, error) {
			calls++
			return 0, assay.Errorf(assay.KindServer, "no")
		})
		_, err := retry.Stage(nil, func(ctx context.Context, in int) (int, error) {
			_, err := inner(ctx, in)
			return 0, fmt.Errorf("between: %w", err)
		})(t.Context(), 0)
		assert.Equal(t, 4, calls)
		assert.Equal(t, 4, assay.Wrap(err).Attempts)
	})
}

func TestEveryWaitObeysTheContext(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ctx, cancel := context.WithCancel(t.Context())
		time.AfterFunc(time.Millisecond, cancel)
		start := time.Now()
		calls, e := fail(ctx, nil, assay.Errorf(assay.KindServer, "%w", errCause))
		assert.Len(t, calls, 1)
		assert.Equal(t, time.Millisecond, time.Since(start))
		assert.Equal(t, assay.KindCanceled, e.Kind)
		assert.ErrorIs(t, e, context.Canceled)
		assert.ErrorIs(t, e, errCause)

		calls, _ = fail(ctx, nil, errCause)
		assert.Empty(t, calls)
	})
}

func TestBudgetStopsAStorm(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		budget, err := retry.NewBudget(&retry.BudgetOptions{Ratio: 0.1, Burst: 10})
		require.NoError(t, err)
		p, down := &retry.Policy{Budget: budget}, assay.Errorf(assay.KindOverloaded, "no")
		var (
			total   atomic.Int64
			callers sync.WaitGroup
		)
		for range 1000 {
			callers.Go(func() { calls, _ := fail(t.Context(), p, down); total.Add(int64(len(calls))) })
		}
		callers.Wait()
		assert.GreaterOrEqual(t, total.Load(), int64(1010))
		assert.LessOrEqual(t, total.Load(), int64(1000+10+100+8))

		time.Sleep(time.Minute)
		calls, _ := fail(t.Context(), p, down)
		assert.Len(t, calls, 4, "time refills the budget")
	})
}

func TestBadPoliciesAndPanics(t *testing.T) {
	for _, p := range []retry.Policy{{Attempts: -1}, {Delay: -1}, {Factor: 0.5}, {Jitter: 2}, {Factor: math.NaN()}} {
		calls, e := fail(t.Context(), &p, errCause)
		assert.Empty(t, calls)
		assert.Equal(t, assay.KindInvalidInput, e.Kind)
	}
	_, err := retry.Do(t.Context(), nil, func(context.Context) (int, error) { panic(errCause) })
	assert.ErrorIs(t, err, errCause)
}

func succeed(context.Context) (int, error) { return 1000, nil }

func TestSuccessDoesNotAllocate(t *testing.T) {
	ctx := t.Context()
	assert.Zero(t, testing.AllocsPerRun(100, func() {
		_, _ = retry.Do(ctx, &retry.Policy{MaxElapsed: time.Hour}, succeed)
	}))
}

func BenchmarkFirstAttemptSucceeds(b *testing.B) {
	for ctx := b.Context(); b.Loop(); {
		_, _ = retry.Do(ctx, nil, succeed)
	}
}
