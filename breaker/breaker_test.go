package breaker_test

import (
	"context"
	"errors"
	"fmt"
	"log"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/assay/assay"
	"github.com/assay/assay/breaker"
)

func Example() {
	b, err := breaker.New(&breaker.Options{Failures: 2})
	if err != nil {
		log.Fatal(err)
	}
	for range 3 {
		fmt.Println(b.Do(context.Background(), func(context.Context) error { return errors.New("the ledger is down") }))
	}
	// Output:
	// the ledger is down
	// the ledger is down
	// unavailable: the circuit breaker is open
}

var errDown = errors.New("down")

func newBreaker(t testing.TB, opts *breaker.Options) *breaker.Breaker {
	b, err := breaker.New(opts)
	require.NoError(t, err)
	return b
}

// do makes n calls that end with err, and returns the last one's error.
func do(b *breaker.Breaker, n int, err error) (last error) {
	for range n {
		last = b.Do(context.Background(), func(context.Context) error { return err })
	}
	return last
}

func allow(t *testing.T, b *breaker.Breaker) breaker.Permit {
	permit, err := b.Allow()
	require.NoError(t, err)
	return permit
}

func TestDefaultCycle(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var (
			b    *breaker.Breaker
			seen []breaker.State
		)
		b = newBreaker(t, &breaker.Options{OnChange: func(_, to breaker.State) {
			assert.Equal(t, to, b.State(), "OnChange may use the breaker")
			seen = append(seen, to)
		}})
		_, _, _ = do(b, 9, errDown), do(b, 1, nil), do(b, 9, errDown)
		assert.Equal(t, breaker.Status{State: breaker.Closed, Failures: 9}, b.Status())
		assert.Equal(t, errDown, do(b, 1, errDown))

		time.Sleep(4 * time.Minute)
		assert.Equal(t, &assay.Error{Kind: assay.KindUnavailable, Err: breaker.ErrOpen, RetryAfter: time.Minute},
			do(b, 1, nil))
		time.Sleep(time.Minute)
		assert.Equal(t, errDown, do(b, 1, errDown))
		time.Sleep(5 * time.Minute)
		assert.NoError(t, do(b, 3, nil))
		assert.Equal(t, []breaker.State{"open", "half_open", "open", "half_open", "closed"}, seen)
	})
}

func TestKinds(t *testing.T) {
	const neutral = 0
	for kind, opensAt := range map[assay.Kind]int{
		"overloaded": 2, "server": 2, "timeout": 2, "unknown": 2, "quota": 1, "auth": 1, "model_gone": 1,
		"invalid_response": neutral, "context_length": neutral, "truncated": neutral, "refused": neutral,
		"bad_request": neutral, "budget": neutral, "unavailable": neutral, "invalid_input": neutral,
		"parked": neutral, "outcome_unknown": neutral,
	} {
		b, got := newBreaker(t, &breaker.Options{Failures: 2}), neutral
		for n := 1; n <= 3 && got == neutral; n++ {
			if _ = do(b, 1, assay.Errorf(kind, "no")); b.State() == breaker.Open {
				got = n
			}
		}
		assert.Equal(t, opensAt, got, kind)
	}
	b := newBreaker(t, &breaker.Options{Failures: 1})
	_ = do(b, 1, &assay.Error{Kind: assay.KindInvalidResponse, Status: 200})
	assert.Equal(t, breaker.Open, b.State(), "a broken envelope counts")
}

func TestRefusalsOpenItOnlyIfTheyLast(t *testing.T) {
	for _, refused := range []error{
		&assay.Error{Kind: assay.KindRateLimit},
		&assay.Error{Kind: assay.KindRateLimit, RetryAfter: time.Second},
		&assay.Error{Kind: assay.KindOverloaded, RetryAfter: time.Second},
	} {
		synctest.Test(t, func(t *testing.T) {
			b := newBreaker(t, &breaker.Options{FailureRate: 0.5})
			for range 9 {
				require.Equal(t, refused, do(b, 500, refused))
				time.Sleep(time.Second)
			}
			require.ErrorIs(t, do(b, 2, refused), breaker.ErrOpen)
			for _, open := range []time.Duration{9, 18, 36, 72, 144, 288, 300} {
				require.Equal(t, open*time.Second, b.Status().RetryAfter, "it is open for as long as they have lasted")
				time.Sleep(open * time.Second)
				_ = do(b, 1, refused)
			}
			b.EndCooldown()
			for _, err := range []error{nil, refused, nil, refused, nil} {
				require.Equal(t, err, do(b, 1, err))
			}
			assert.Equal(t, breaker.Closed, b.State(), "a server that takes some probes is up")
		})
	}
}

func TestFailureRate(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		b := newBreaker(t, &breaker.Options{FailureRate: 0.5, MinCalls: 10})
		alternate := func(n int) {
			for range n {
				_, _ = do(b, 1, nil), do(b, 1, errDown)
			}
		}
		alternate(4)
		time.Sleep(time.Minute)
		alternate(4)
		assert.Equal(t, breaker.Closed, b.State(), "the first calls have left the window")
		alternate(1)
		assert.Equal(t, breaker.Open, b.State())
	})
}

func TestCallersOwnContextIsNeutral(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		b := newBreaker(t, &breaker.Options{Failures: 1})
		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		assert.Error(t, b.Do(ctx, func(ctx context.Context) error { <-ctx.Done(); return ctx.Err() }))
		assert.Equal(t, breaker.Closed, b.State())
	})
}

func TestLateResultsChangeNothing(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		b := newBreaker(t, &breaker.Options{Failures: 1, Probes: 1})
		late := []breaker.Permit{allow(t, b), allow(t, b), allow(t, b)}
		_ = do(b, 1, &assay.Error{Kind: assay.KindRateLimit, RetryAfter: time.Hour})
		late[0].Done(errDown)
		assert.Equal(t, time.Hour, b.Status().RetryAfter, "a shorter cool-down does not override a longer one")
		time.Sleep(time.Hour)
		late[1].Done(nil)
		assert.Equal(t, breaker.HalfOpen, b.State())
		require.NoError(t, do(b, 1, nil))
		late[2].Done(errDown)
		assert.Equal(t, breaker.Closed, b.State())
	})
}

func TestProbesDoNotWedgeIt(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		b := newBreaker(t, &breaker.Options{Failures: 1, Probes: 1})
		_ = do(b, 1, errDown)
		b.EndCooldown()
		assert.ErrorContains(t, b.Do(t.Context(), func(context.Context) error { panic("boom") }), "boom")
		assert.Equal(t, breaker.Open, b.State())

		b.EndCooldown()
		_ = do(b, 1, assay.Errorf(assay.KindBadRequest, "neutral"))
		hung := allow(t, b)
		assert.ErrorIs(t, do(b, 1, nil), breaker.ErrOpen)
		time.Sleep(time.Minute)
		assert.NoError(t, do(b, 1, nil))
		hung.Done(errDown)
		assert.Equal(t, breaker.Closed, b.State())
	})
}

func TestForcing(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		b := newBreaker(t, nil)
		b.ForceOpen()
		time.Sleep(24 * time.Hour)
		b.EndCooldown()
		assert.ErrorIs(t, do(b, 1, nil), breaker.ErrOpen)
		b.ForceClosed()
		assert.Equal(t, errDown, do(b, 50, errDown))
		b.Reset()
		assert.ErrorIs(t, do(b, 11, errDown), breaker.ErrOpen)
	})
}

func TestChangesArriveInOrder(t *testing.T) {
	last := breaker.Closed
	b := newBreaker(t, &breaker.Options{Failures: 2, FailureRate: 0.9, Cooldown: 1, Probes: 1,
		OnChange: func(from, to breaker.State) {
			assert.Equal(t, last, from)
			last = to
		}})
	var callers sync.WaitGroup
	for range 8 {
		callers.Go(func() {
			for range 200 {
				_, _ = do(b, 2, errDown), do(b, 2, nil)
			}
		})
	}
	callers.Wait()
}

func TestBadOptions(t *testing.T) {
	for _, opts := range []breaker.Options{{Cooldown: -1}, {FailureRate: 50}, {Probes: -1}} {
		_, err := breaker.New(&opts)
		assert.Equal(t, assay.KindInvalidInput, assay.KindOf(err))
	}
}

func succeed(context.Context) (int, error) { return 1000, nil }

func TestClosedBreakerDoesNotAllocate(t *testing.T) {
	b, ctx := newBreaker(t, nil), t.Context()
	assert.Zero(t, testing.AllocsPerRun(100, func() { _, _ = breaker.Call(ctx, b, succeed) }))
}

func BenchmarkClosed(b *testing.B) {
	br, ctx := newBreaker(b, nil), b.Context()
	b.RunParallel(func(pb *testing.PB) {
		for pb.Next() {
			_, _ = breaker.Call(ctx, br, succeed)
		}
	})
}
