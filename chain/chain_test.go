package chain_test

import (
	"context"
	"errors"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/assay/assay"
	"github.com/assay/assay/assaytest"
	"github.com/assay/assay/breaker"
	"github.com/assay/assay/chain"
	"github.com/assay/assay/retry"
)

func TestErrorTable(t *testing.T) {
	const neutral = 0
	for _, row := range []struct {
		kinds   string
		calls   int
		next    bool
		opensAt int
	}{
		{"overloaded server timeout", 4, true, 10},
		{"quota auth model_gone", 1, true, 1},
		{"invalid_response", 4, true, 10}, // From an adapter, it is a broken envelope.
		{"context_length truncated refused bad_request budget unavailable", 1, true, neutral},
		{"unknown canceled", 1, true, 10}, // The caller has not canceled.
		{"invalid_input parked outcome_unknown", 1, false, neutral},
	} {
		for kind := range strings.FieldsSeq(row.kinds) {
			bubble(t, kind, func(t *testing.T) {
				a := failing(assay.Kind(kind))
				c := models(t, nil, chain.Policy{}, a, &vendor{})
				assert.Equal(t, map[bool]string{true: "b", false: kind}[row.next], who(t.Context(), c))
				assert.Equal(t, row.calls, a.count())
				for range 19 {
					who(t.Context(), c)
				}
				if row.opensAt == neutral {
					assert.Equal(t, 20, a.count())
				} else {
					assert.Equal(t, row.opensAt, a.count())
				}
			})
		}
	}
}

func TestTotalFailure(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		cause := errors.New("cut")
		usage := assay.Usage{Calls: 1, InputTokens: 7}
		a := &vendor{err: &assay.Error{Kind: assay.KindServer, Err: cause, Usage: usage}}
		_, err := models(t, nil, chain.Policy{}, a, failing(assay.KindRefused)).Generate(t.Context(), request("hi"))
		e := asError(t, err)
		assert.EqualError(t, err, "models: refused: no tier answered: a: server: cut; b: refused: no")
		assert.ErrorIs(t, err, cause)
		assert.True(t, assay.Temporary(err))
		assert.Equal(t, assay.Usage{Calls: 5, InputTokens: 28}, e.Usage)
		assert.Equal(t, []any{"a", 4, "b", 1},
			[]any{e.Causes[0].Stage, e.Causes[0].Attempts, e.Causes[1].Stage, e.Causes[1].Attempts})
	})
}

func TestOpenBreakersSayHowLongToWait(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		policy := chain.Policy{Breaker: &breaker.Options{Cooldown: time.Hour}}
		c := models(t, nil, policy, failing(assay.KindQuota), failing(assay.KindAuth))
		who(t.Context(), c)
		time.Sleep(time.Minute)
		_, err := c.Generate(t.Context(), request("hi"))
		assert.Equal(t, assay.KindUnavailable, assay.KindOf(err))
		assert.Equal(t, 4*time.Minute, asError(t, err).RetryAfter)
		assert.ErrorIs(t, err, breaker.ErrOpen)
		assert.ErrorContains(t, err, "b: unavailable: the circuit breaker is open, after: auth: no")
		assert.Equal(t, assay.KindAuth, assay.KindOf(asError(t, err).Causes[1].Err))
		assert.Equal(t, "quota: no", c.Health().Tiers[0].Reason)
		require.NoError(t, c.Enable("a"))
		assert.Empty(t, c.Health().Tiers[0].Reason)
	})
}

func TestCheckAndReask(t *testing.T) {
	checked := func(attempts int) *assay.Request {
		req := request("hi")
		req.Attempts, req.Check = attempts, func(r *assay.Response) error {
			if r.Text != "{}" {
				return assay.Errorf(assay.KindInvalidInput, "not JSON")
			}
			return nil
		}
		return req
	}
	bubble(t, "retries and re-asks share one cap", func(t *testing.T) {
		prose, down := assaytest.Reply("prose"), assaytest.Fail(assay.KindServer)
		a := assaytest.NewScript(prose, down, prose, down)
		resp, err := models(t, nil, chain.Policy{}, a, assaytest.Reply("{}")).Generate(t.Context(), checked(0))
		require.NoError(t, err)
		assert.Equal(t, assay.Origin{Tier: "b", Model: "scripted", Degraded: true, Attempts: 1}, resp.Origin)
		assert.Equal(t, 5, resp.Usage.Calls)
		last := a.Requests()[3].Messages
		require.Len(t, last, 3)
		assert.Contains(t, last[2].Text, "not JSON")
	})
	bubble(t, "prose leaves the breaker closed and stays in the retry budget", func(t *testing.T) {
		a := &vendor{text: "prose"}
		c := models(t, nil, chain.Policy{}, a, &vendor{text: "{}"})
		for range 1000 {
			_, err := c.Generate(t.Context(), checked(0))
			require.NoError(t, err)
		}
		assert.InDelta(t, 1250, a.count(), 2)
	})
	bubble(t, "nested chains ask only inside", func(t *testing.T) {
		a := &vendor{text: "prose"}
		_, err := models(t, nil, chain.Policy{}, models(t, nil, chain.Policy{}, a)).Generate(t.Context(), checked(2))
		assert.Equal(t, assay.KindInvalidResponse, assay.KindOf(err))
		assert.Equal(t, 2, a.count())
	})
}

func TestRetriesNeverMultiply(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		a, b := failing(assay.KindServer), failing(assay.KindServer)
		inner := models(t, nil, chain.Policy{}, a, b)
		outer := models(t, nil, chain.Policy{}, assay.ProviderFunc(inner.Generate))
		_, err := retry.Stage(nil, outer.Generate)(t.Context(), request("hi"))
		assert.Equal(t, []int{4, 4, 8}, []int{a.count(), b.count(), asError(t, err).Attempts})
	})
}

func TestTime(t *testing.T) {
	bubble(t, "a model tier times out after 30 s, or when its provider says", func(t *testing.T) {
		for said, want := range map[time.Duration]time.Duration{0: 30 * time.Second, time.Hour: time.Hour} {
			start := time.Now()
			silent := &vendor{delay: forever, info: assay.ProviderInfo{Timeout: said}}
			assert.Equal(t, "timeout", who(t.Context(), models(t, nil, noRetry, silent)))
			assert.Equal(t, want, time.Since(start))
		}
	})
	bubble(t, "hanging tiers get their share, and then none", func(t *testing.T) {
		c := models(t, nil, chain.Policy{},
			&vendor{delay: forever}, &vendor{delay: forever}, &vendor{delay: time.Second})
		for i := range 11 {
			start := time.Now()
			assert.Equal(t, "c", who(within(t, 10*time.Second), c))
			want := map[bool]time.Duration{true: 7 * time.Second, false: time.Second}[i < 10]
			assert.Equal(t, want, time.Since(start))
		}
	})
	bubble(t, "an impatient caller does not open the breaker", func(t *testing.T) {
		c := models(t, nil, chain.Policy{}, &vendor{delay: 5 * time.Second})
		require.Equal(t, "a", who(t.Context(), c))
		for range 20 {
			require.Equal(t, "timeout", who(within(t, time.Second), c))
		}
		assert.Equal(t, "a", who(t.Context(), c))
	})
	bubble(t, "canceling ends the chain and is neutral", func(t *testing.T) {
		b := &vendor{}
		c := models(t, nil, chain.Policy{}, &vendor{delay: time.Second}, b)
		for range 20 {
			ctx, cancel := context.WithCancel(t.Context())
			time.AfterFunc(time.Millisecond, cancel)
			require.Equal(t, "canceled", who(ctx, c))
		}
		assert.Zero(t, b.count())
		assert.Equal(t, "a", who(t.Context(), c))
	})
	bubble(t, "canceling ends a backoff", func(t *testing.T) {
		ctx, cancel := context.WithCancel(t.Context())
		time.AfterFunc(time.Millisecond, cancel)
		a, start := failing(assay.KindServer), time.Now()
		assert.Equal(t, "canceled", who(ctx, models(t, nil, chain.Policy{}, a)))
		assert.Equal(t, []any{1, time.Millisecond}, []any{a.count(), time.Since(start)})
	})
	bubble(t, "a hanging plain tier leaves the reserve", func(t *testing.T) {
		c := newChain(t, nil, chain.Tier[int, int]{Name: "hangs", Run: func(ctx context.Context, _ int) (int, error) {
			child, cancel := context.WithCancel(ctx)
			defer cancel()
			<-child.Done()
			return 0, context.Cause(child)
		}}, chain.Tier[int, int]{Name: "rules", Run: echo})
		start := time.Now()
		_, origin, err := c.Do(within(t, 2*time.Second), 1)
		require.NoError(t, err)
		assert.Equal(t, []any{"rules", 1800 * time.Millisecond}, []any{origin.Tier, time.Since(start)})
	})
}

func echo(_ context.Context, in int) (int, error) { return in, nil }

func TestAttemptContextEndsWithTheAttempt(t *testing.T) {
	var kept context.Context
	keep := func(ctx context.Context, _ int) (int, error) { kept = ctx; return 0, nil }
	c := newChain(t, nil, chain.Tier[int, int]{Name: "a", Model: "m", Run: keep})
	_, err := c.Run(t.Context(), 0)
	require.NoError(t, err)
	assert.ErrorIs(t, kept.Err(), context.Canceled)
}

func TestHedging(t *testing.T) {
	opts := &chain.Options{Hedge: time.Second}
	for name, c := range map[string]struct {
		a, b  *vendor
		want  string
		took  time.Duration
		calls int
	}{
		"quick first":       {&vendor{delay: time.Millisecond}, &vendor{}, "a", time.Millisecond, 0},
		"slow first":        {&vendor{delay: forever}, &vendor{delay: time.Second}, "b", 2 * time.Second, 1},
		"first still wins":  {&vendor{delay: 2 * time.Second}, &vendor{delay: forever}, "a", 2 * time.Second, 1},
		"the hedge fails":   {&vendor{delay: 5 * time.Second}, failing(assay.KindRefused), "a", 5 * time.Second, 1},
		"the first fails":   {failing(assay.KindRefused), &vendor{}, "b", 0, 1},
		"both fail":         {failing(assay.KindRefused), failing(assay.KindQuota), "quota", 0, 1},
		"the first ends it": {failing(assay.KindInvalidInput), &vendor{}, "invalid_input", 0, 0},
	} {
		bubble(t, name, func(t *testing.T) {
			start := time.Now()
			assert.Equal(t, c.want, who(t.Context(), models(t, opts, chain.Policy{}, c.a, c.b)))
			assert.Equal(t, c.took, time.Since(start))
			assert.Equal(t, c.calls, c.b.count())
			assert.Zero(t, c.a.running.Load()+c.b.running.Load())
		})
	}
}

type label struct{ origin assay.Origin }

func (l label) WithOrigin(o assay.Origin) label { return label{l.origin.Within(o)} }

func TestDegradedIsSticky(t *testing.T) {
	for _, equal := range []bool{false, true} {
		inner, err := chain.Providers([]chain.Model{
			{Name: "a", Provider: failing(assay.KindRefused)},
			{Name: "b", Provider: assaytest.Reply("x"), Equal: equal},
		}, nil)
		require.NoError(t, err)
		ask := func(ctx context.Context, _ int) (label, error) {
			_, err := inner.Generate(ctx, request("hi"))
			return label{}, err
		}
		outer := newChain(t, nil, chain.Tier[int, label]{Name: "models", Run: ask})
		out, origin, err := outer.Do(t.Context(), 0)
		require.NoError(t, err)
		assert.Equal(t, assay.Origin{Tier: "b", Model: "scripted", Degraded: !equal, Attempts: 1}, origin)
		assert.Equal(t, origin, out.origin)
	}
}

func TestPanicsAndNilRepliesMoveOn(t *testing.T) {
	panics := assay.ProviderFunc(func(context.Context, *assay.Request) (*assay.Response, error) { panic("boom") })
	empty := assay.ProviderFunc(func(context.Context, *assay.Request) (*assay.Response, error) { return nil, nil })
	assert.Equal(t, "c", who(t.Context(), models(t, nil, chain.Policy{}, panics, empty, &vendor{})))
}

func TestBadConfiguration(t *testing.T) {
	type tiers = []chain.Tier[int, int]
	ok := chain.Tier[int, int]{Name: "a", Run: echo}
	for want, list := range map[string]tiers{
		"at least one":    nil,
		"no name":         {{Run: echo}},
		"nothing to run":  {{Name: "a"}},
		"two tiers":       {ok, ok},
		"needs a store":   {ok, chain.Cache[int, int]("b", nil, nil)},
		"dead letters":    {ok, chain.Manual[int, int]("b", nil, nil)},
		"TokensPerMinute": {{Name: "a", Run: echo, Policy: chain.Policy{TokensPerMinute: 1}}},
		"factor":          {{Name: "a", Run: echo, Policy: chain.Policy{Retry: &retry.Policy{Factor: 0.1}}}},
	} {
		_, err := chain.New(list, nil)
		assert.ErrorContains(t, err, want)
		assert.Equal(t, assay.KindInvalidInput, assay.KindOf(err))
	}
	_, err := chain.Providers([]chain.Model{{Name: "a", Provider: (*vendor)(nil)}}, nil)
	assert.ErrorContains(t, err, "no provider")
}

func protected(t testing.TB) *chain.Chain[int, int] {
	return newChain(t, nil,
		chain.Tier[int, int]{Name: "a", Model: "m", Run: echo}, chain.Tier[int, int]{Name: "b", Run: echo})
}

func TestHealthyCallAllocatesLittle(t *testing.T) {
	c, ctx := protected(t), t.Context()
	assert.LessOrEqual(t, testing.AllocsPerRun(2000, func() { _, _ = c.Run(ctx, 1000) }), 10.0)
}

func BenchmarkHealthyCall(b *testing.B) {
	for c, ctx := protected(b), b.Context(); b.Loop(); {
		_, _ = c.Run(ctx, 1000)
	}
}
