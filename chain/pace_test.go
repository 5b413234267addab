package chain_test

import (
	"context"
	"fmt"
	"math/rand/v2"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/time/rate"

	"github.com/assay/assay"
	"github.com/assay/assay/chain"
	"github.com/assay/assay/retry"
)

// limit says how long a call that arrives at the given age of a vendor is too early.
type limit func(age time.Duration) time.Duration

func bucket(perSecond float64, burst int) limit {
	l := rate.NewLimiter(rate.Limit(perSecond), burst)
	return func(time.Duration) time.Duration {
		if l.Allow() {
			return 0
		}
		return max(time.Duration((1-l.Tokens())/perSecond*1e9), 1)
	}
}

func fixedWindow(calls int, length time.Duration) limit {
	var window, used int
	return func(age time.Duration) time.Duration {
		if w := int(age / length); w != window {
			window, used = w, 0
		}
		if used++; used > calls {
			return length - age%length
		}
		return 0
	}
}

func slidingWindow(calls int, length time.Duration) limit {
	var accepted []time.Duration
	return func(age time.Duration) time.Duration {
		if n := len(accepted); n >= calls && age-accepted[n-calls] < length {
			return length - (age - accepted[n-calls])
		}
		accepted = append(accepted, age)
		return 0
	}
}

func closedBetween(from, to time.Duration) limit {
	return func(age time.Duration) time.Duration {
		if age >= from && age < to {
			return time.Second
		}
		return 0
	}
}

// strict enforces a limit. It refuses after up to twice its lag, and if it tells a wait, rounds it up to seconds.
type strict struct {
	limit        limit
	latency, lag time.Duration
	tells        bool

	mu                sync.Mutex
	born, last        time.Time
	accepted, refused int
}

func (v *strict) Generate(ctx context.Context, _ *assay.Request) (*assay.Response, error) {
	v.mu.Lock()
	if v.born.IsZero() {
		v.born = time.Now()
	}
	early := v.limit(time.Since(v.born))
	if early == 0 {
		v.accepted, v.last = v.accepted+1, time.Now()
		v.mu.Unlock()
		return (&vendor{delay: v.latency}).Generate(ctx, nil)
	}
	v.refused++
	lag := v.lag * time.Duration(5+v.refused*7%11) / 10
	v.mu.Unlock()
	time.Sleep(lag)
	e := &assay.Error{Kind: assay.KindRateLimit, Status: 429}
	if v.tells {
		e.RetryAfter = (early + time.Second - 1).Truncate(time.Second)
	}
	return nil, e
}

// crowd shares out calls among callers, and counts who answers.
func crowd(ctx context.Context, c assay.Provider, callers, calls int) map[string]int {
	var (
		mu    sync.Mutex
		taken atomic.Int64
	)
	counts := map[string]int{}
	together(callers, func() string {
		for taken.Add(1) <= int64(calls) {
			tier := who(ctx, c)
			mu.Lock()
			counts[tier]++
			mu.Unlock()
		}
		return ""
	})
	return counts
}

func TestTierFindsTheAllowedRate(t *testing.T) {
	const s = time.Second
	for name, c := range map[string]struct {
		limit     func() limit
		perSecond float64
		calls     int
	}{
		"bucket":         {func() limit { return bucket(200, 200) }, 200, 3000},
		"small bucket":   {func() limit { return bucket(200, 10) }, 200, 3000},
		"deep bucket":    {func() limit { return bucket(20, 1200) }, 20, 3000},
		"slow bucket":    {func() limit { return bucket(5, 5) }, 5, 1500},
		"one call each":  {func() limit { return bucket(50, 10) }, 50, 1000},
		"fixed window":   {func() limit { return fixedWindow(100, s) }, 100, 3000},
		"small window":   {func() limit { return fixedWindow(20, s) }, 20, 2000},
		"short window":   {func() limit { return fixedWindow(20, s/10) }, 200, 3000},
		"sliding window": {func() limit { return slidingWindow(100, s) }, 100, 3000},
		"five seconds":   {func() limit { return fixedWindow(250, 5*s) }, 50, 3000},
		"by the minute":  {func() limit { return fixedWindow(600, time.Minute) }, 10, 3000},
	} {
		for _, v := range []*strict{{latency: s / 50}, {latency: 2 * s, lag: s / 25, tells: true}} {
			if name == "by the minute" && !v.tells {
				continue // That cannot be told from an outage.
			}
			bubble(t, fmt.Sprint(name, " ", v.latency, v.tells), func(t *testing.T) {
				v.limit = c.limit()
				answers := crowd(t.Context(), models(t, nil, chain.Policy{}, v), 1000, c.calls)
				assert.Equal(t, map[string]int{"a": c.calls}, answers)
				used := float64(v.accepted) / (c.perSecond * v.last.Sub(v.born).Seconds())
				refused := float64(v.refused) / float64(v.refused+v.accepted)
				t.Logf("used %.3f, refused %.3f", used, refused)
				assert.GreaterOrEqual(t, used, 0.9)
				assert.Less(t, refused, 0.1)
			})
		}
	}
}

func TestRateLimitIsNoOutage(t *testing.T) {
	const s = time.Second
	quick := chain.Policy{Retry: &retry.Policy{Delay: time.Millisecond}}
	for _, tells := range []bool{true, false} {
		for _, from := range []time.Duration{0, s / 4} {
			for _, policy := range []chain.Policy{{}, quick} {
				bubble(t, "a burst is waited out", func(t *testing.T) {
					v := &strict{limit: closedBetween(from, from+3*s/10), latency: s / 20, lag: s / 100, tells: tells}
					c, start := models(t, nil, policy, v, &vendor{}), time.Now()
					assert.Equal(t, map[string]int{"a": 480}, crowd(t.Context(), c, 40, 480))
					assert.Less(t, time.Since(start), 3*s)
					assert.Equal(t, chain.StateUp, c.Health().Tiers[0].State)
				})
			}
		}
		for _, callers := range []int{1, 3, 1000} {
			bubble(t, "refusals for good lead to the fallback, and their end back", func(t *testing.T) {
				v := &strict{limit: closedBetween(s, time.Minute), latency: s / 10, lag: s / 20, tells: tells}
				c, start := models(t, nil, chain.Policy{}, v, &vendor{delay: 3 * s}), time.Now()
				together(callers, func() string {
					for time.Since(start) < 30*s {
						asked := time.Now()
						tier := who(t.Context(), c)
						assert.Contains(t, "ab", tier)
						longest := map[bool]time.Duration{true: 14 * s, false: 4 * s}[asked.Sub(start) < 15*s]
						assert.Less(t, time.Since(asked), longest)
					}
					return ""
				})
				assert.Less(t, v.refused, 30+callers)
				assert.NotEqual(t, chain.StateUp, c.Health().Tiers[0].State)
				for time.Since(start) < 2*time.Minute {
					who(t.Context(), c)
				}
				assert.Equal(t, map[string]int{"a": 500}, crowd(t.Context(), c, 100, 500))
			})
		}
	}
	for _, share := range []float64{0.01, 0.05, 0.1, 0.3} {
		bubble(t, "refusals at random do not choke the tier", func(t *testing.T) {
			dice := rand.New(rand.NewPCG(1, 2))
			v := &strict{latency: s / 10, tells: true, limit: func(time.Duration) time.Duration {
				return map[bool]time.Duration{true: s}[dice.Float64() < share]
			}}
			start := time.Now()
			assert.Equal(t, map[string]int{"a": 5000}, crowd(t.Context(), models(t, nil, chain.Policy{}, v), 40, 5000))
			unpaced := 5000 / 40 * (0.1 + 1.05*share/(1-share))
			assert.Less(t, time.Since(start).Seconds(), 2*unpaced)
		})
	}
	bubble(t, "a cap on calls at a time is waited out, however slow they are", func(t *testing.T) {
		slow := &vendor{delay: 20 * s}
		capped := assay.ProviderFunc(func(ctx context.Context, req *assay.Request) (*assay.Response, error) {
			if slow.running.Load() >= 10 {
				return nil, assay.Errorf(assay.KindRateLimit, "busy")
			}
			return slow.Generate(ctx, req)
		})
		assert.Equal(t, map[string]int{"a": 100}, crowd(t.Context(), models(t, nil, chain.Policy{}, capped), 50, 100))
	})
	bubble(t, "callers with deadlines spill over, and the limit is still used", func(t *testing.T) {
		v := &strict{limit: bucket(100, 20), latency: s / 10, tells: true}
		c := models(t, nil, chain.Policy{}, v, &vendor{delay: s / 10})
		hurried := assay.ProviderFunc(func(_ context.Context, req *assay.Request) (*assay.Response, error) {
			return c.Generate(within(t, 2*s), req)
		})
		by := crowd(t.Context(), hurried, 200, 5000)
		assert.Equal(t, 5000, by["a"]+by["b"])
		assert.Greater(t, float64(by["a"]), 90*v.last.Sub(v.born).Seconds())
	})
	bubble(t, "a cap that the host has set holds", func(t *testing.T) {
		a := failing(assay.KindRateLimit)
		c := models(t, nil, chain.Policy{Retry: &retry.Policy{Attempts: 2}}, a)
		together(3, func() string {
			_, err := c.Generate(t.Context(), request("hi"))
			assert.LessOrEqual(t, asError(t, err).Attempts, 2)
			return ""
		})
	})
	bubble(t, "the ramp costs a healthy crowd little, and none of its deadline", func(t *testing.T) {
		for deadline, most := range map[time.Duration]time.Duration{forever: 2 * s, 3 * s / 2: 23 * s / 20} {
			c, start := models(t, nil, chain.Policy{}, &vendor{delay: s}), time.Now()
			assert.Equal(t, map[string]int{"a": 1000}, crowd(within(t, deadline), c, 1000, 1000))
			assert.LessOrEqual(t, time.Since(start), most)
		}
	})
}

func TestImpatientCallersShutNobodyOut(t *testing.T) {
	const ms = time.Millisecond
	for _, c := range []struct{ latency, impatient, patient time.Duration }{
		{200 * ms, 20 * ms, forever}, {200 * ms, 190 * ms, 500 * ms}, {20 * time.Second, 10 * time.Second, time.Minute},
	} {
		for tiers := range 2 {
			for _, warm := range []bool{false, true} {
				bubble(t, fmt.Sprint(c, tiers, warm), func(t *testing.T) {
					a := &vendor{delay: ms}
					chained := models(t, nil, chain.Policy{}, []assay.Provider{a, &vendor{}}[:tiers+1]...)
					if warm { // with requests that are quicker
						require.Equal(t, "a", who(t.Context(), chained))
					}
					a.delay = c.latency
					require.Zero(t, together(18, func() string { return who(within(t, c.impatient), chained) })["a"])
					answers := together(20, func() string { return who(within(t, c.patient), chained) })
					assert.Equal(t, map[string]int{"a": 20}, answers)
					assert.Equal(t, chain.StateUp, chained.Health().Tiers[0].State)
				})
			}
		}
	}
	bubble(t, "a tier that hangs is shut for the patient too", func(t *testing.T) {
		a := &vendor{delay: forever}
		c := models(t, nil, chain.Policy{Retry: noRetry.Retry, Timeout: 5 * time.Second}, a, &vendor{})
		for _, deadline := range []time.Duration{time.Second, forever} {
			for range 30 {
				require.Equal(t, "b", who(within(t, deadline), c))
			}
		}
		assert.Equal(t, 20, a.count())
	})
	bubble(t, "a wait that is too long for one caller sends no other away", func(t *testing.T) {
		c := models(t, nil, chain.Policy{}, &strict{limit: closedBetween(0, 300*ms), tells: true}, &vendor{})
		assert.Equal(t, []string{"b", "b", "a"},
			[]string{who(within(t, time.Second), c), who(within(t, time.Second), c), who(t.Context(), c)})
	})
}

func TestHedgesHideNothing(t *testing.T) {
	for _, most := range []int{0, 900} {
		bubble(t, "calls that are abandoned and billed in full stay in the budget", func(t *testing.T) {
			var billed atomic.Int64
			billing := func(delay time.Duration) assay.Provider {
				return assay.ProviderFunc(func(ctx context.Context, req *assay.Request) (*assay.Response, error) {
					used := assay.Usage{InputTokens: 10, OutputTokens: min(req.MaxTokens, 900)}
					billed.Add(int64(used.Tokens()))
					return (&vendor{delay: delay, usage: used}).Generate(ctx, req)
				})
			}
			budget := newBudget(t, chain.BudgetOptions{PerPeriod: chain.Amount{Tokens: 50_000}})
			c := models(t, &chain.Options{Hedge: time.Second, Budget: budget}, chain.Policy{},
				billing(9*time.Second), billing(time.Second))
			for range 100 {
				_, _ = c.Generate(t.Context(), &assay.Request{MaxTokens: most})
			}
			assert.LessOrEqual(t, billed.Load(), int64(50_000))
			assert.Greater(t, billed.Load(), map[int]int64{0: 10_000, 900: 45_000}[most])
		})
	}
	bubble(t, "a primary that hangs leaves a small budget to the fallback", func(t *testing.T) {
		opts := &chain.Options{Budget: newBudget(t, chain.BudgetOptions{PerRun: chain.Amount{Tokens: 10_000}})}
		c := models(t, opts, chain.Policy{}, &vendor{delay: forever}, &vendor{usage: assay.Usage{OutputTokens: 500}})
		assert.Equal(t, []string{"b", "b"}, []string{who(t.Context(), c), who(t.Context(), c)})
		assert.Greater(t, opts.Budget.PeriodSpending().Spent.Tokens, 3000, "a timeout is charged the longest reply")
	})
	const overtaken = "a primary that is always overtaken raises the alarm, and a hedge that loses does not"
	bubble(t, overtaken, func(t *testing.T) {
		a := &vendor{delay: 2 * time.Second}
		c := models(t, &chain.Options{Hedge: time.Second}, chain.Policy{}, a, &vendor{delay: 2 * time.Second})
		assert.Equal(t, map[string]int{"a": 20}, crowd(t.Context(), c, 1, 20))
		assert.Zero(t, c.Health().Tiers[0].ErrorRate+c.Health().Tiers[1].ErrorRate)
		a.delay = forever
		assert.Equal(t, map[string]int{"b": 100}, crowd(t.Context(), c, 1, 100))
		h := c.Health()
		assert.Equal(t, []any{1.0, assay.KindTimeout}, []any{h.Tiers[0].ErrorRate, h.Tiers[0].LastError})
		assert.Contains(t, fmt.Sprint(h.Alerts), "error_rate/a")
	})
}
