package chain_test

import (
	"context"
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
)

func TestCallsInFlight(t *testing.T) {
	bubble(t, "callers queue, and the timeout counts from admission", func(t *testing.T) {
		a := &vendor{delay: 20 * time.Second, info: assay.ProviderInfo{MaxInFlight: 1}}
		c := models(t, nil, chain.Policy{}, a, &vendor{})
		assert.Equal(t, map[string]int{"a": 5}, together(5, func() string { return who(t.Context(), c) }))
		assert.EqualValues(t, 1, a.peak.Load())
	})
	bubble(t, "stalled calls do not pile up", func(t *testing.T) {
		a := &vendor{delay: forever}
		c := models(t, nil, chain.Policy{MaxInFlight: 3}, a, &vendor{})
		assert.Equal(t, map[string]int{"b": 100}, together(100, func() string { return who(t.Context(), c) }))
		assert.EqualValues(t, 3, a.peak.Load())
		assert.LessOrEqual(t, a.count(), 12)
	})
	bubble(t, "callers denied a probe move on", func(t *testing.T) {
		a := failing(assay.KindQuota)
		c := models(t, nil, chain.Policy{}, a, &vendor{})
		who(t.Context(), c)
		time.Sleep(5 * time.Minute)
		a.err, a.delay = nil, time.Second
		assert.Equal(t, map[string]int{"a": 3, "b": 17}, together(20, func() string { return who(t.Context(), c) }))
		assert.Equal(t, chain.StateUp, c.Health().Tiers[0].State)
	})
}

func TestPace(t *testing.T) {
	bubble(t, "requests", func(t *testing.T) {
		c, start := models(t, nil, chain.Policy{RequestsPerMinute: 60}, &vendor{}, &vendor{}), time.Now()
		assert.Equal(t, map[string]int{"a": 66}, together(66, func() string { return who(t.Context(), c) }))
		assert.Equal(t, time.Minute, time.Since(start))
		assert.Equal(t, "b", who(within(t, time.Second), c))
		assert.Equal(t, time.Minute, time.Since(start), "a wait past the share is not begun")
	})
	bubble(t, "tokens are paced by what was really used", func(t *testing.T) {
		v := &vendor{usage: assay.Usage{InputTokens: 3000}}
		c, start := models(t, nil, chain.Policy{TokensPerMinute: 6000}, v), time.Now()
		for range 5 {
			require.Equal(t, "a", who(t.Context(), c))
		}
		assert.InDelta(t, 114, time.Since(start).Seconds(), 1)
	})
	bubble(t, "a request above the burst passes, and its unused tokens come back", func(t *testing.T) {
		v := &vendor{usage: assay.Usage{InputTokens: 10}}
		c, start := models(t, nil, chain.Policy{TokensPerMinute: 6000}, v), time.Now()
		for range 5 {
			_, err := c.Generate(t.Context(), &assay.Request{MaxTokens: 9000})
			require.NoError(t, err)
		}
		assert.Less(t, time.Since(start), time.Second)
	})
}

func askingToWait(d time.Duration) assay.Provider {
	return &vendor{delay: time.Hour / d, err: &assay.Error{Kind: assay.KindRateLimit, RetryAfter: d}}
}

func TestServersWait(t *testing.T) {
	bubble(t, "a long one cools the tier for all, and the later end holds", func(t *testing.T) {
		a := assaytest.NewScript(askingToWait(time.Hour), askingToWait(time.Minute), &vendor{})
		c := models(t, nil, chain.Policy{}, a, &vendor{})
		assert.Equal(t, map[string]int{"b": 2}, together(2, func() string { return who(t.Context(), c) }))
		time.Sleep(59 * time.Minute)
		assert.Equal(t, "b", who(t.Context(), c))
		assert.Equal(t, chain.StateCooling, c.Health().Tiers[0].State)
		time.Sleep(time.Minute)
		assert.Equal(t, "a", who(t.Context(), c))
	})
	bubble(t, "a short one is waited out", func(t *testing.T) {
		c := models(t, nil, chain.Policy{}, assaytest.NewScript(askingToWait(3*time.Second), &vendor{}), &vendor{})
		assert.Equal(t, "a", who(t.Context(), c))
	})
	bubble(t, "with no other model, all callers wait", func(t *testing.T) {
		c := models(t, nil, chain.Policy{}, assaytest.NewScript(askingToWait(20*time.Second), &vendor{}, &vendor{}))
		go func() { assert.Equal(t, "a", who(t.Context(), c)) }()
		time.Sleep(time.Second)
		start := time.Now()
		assert.Equal(t, "a", who(t.Context(), c))
		assert.InDelta(t, 19, time.Since(start).Seconds(), 0.01)
		time.Sleep(time.Minute)
	})
}

func TestRecheck(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		a, b := failing(assay.KindQuota), failing(assay.KindQuota)
		policy := chain.Policy{Breaker: &breaker.Options{Cooldown: time.Hour}}
		c := models(t, &chain.Options{Recheck: 10 * time.Second}, policy, a, b)
		for range 35 {
			who(t.Context(), c)
			time.Sleep(time.Second)
		}
		assert.Equal(t, 4, a.count())
		b.err = nil
		for range 60 {
			time.Sleep(10 * time.Second)
			require.Equal(t, "b", who(t.Context(), c))
		}
		assert.Equal(t, 5, a.count(), "with a model back, cool-downs hold again")
	})
}

func newBudget(t *testing.T, opts chain.BudgetOptions) *chain.Budget {
	b, err := chain.NewBudget(&opts)
	require.NoError(t, err)
	return b
}

// greedy uses all the output that it may.
var greedy = assay.ProviderFunc(func(_ context.Context, req *assay.Request) (*assay.Response, error) {
	time.Sleep(time.Second)
	return &assay.Response{Usage: assay.Usage{InputTokens: 20, OutputTokens: req.MaxTokens}}, nil
})

func TestBudget(t *testing.T) {
	bubble(t, "concurrent callers cannot overspend, and are warned once", func(t *testing.T) {
		var events recorder
		budget := newBudget(t, chain.BudgetOptions{PerRun: chain.Amount{Tokens: 10_000}})
		c, err := chain.Providers([]chain.Model{{Name: "a", Provider: greedy, MaxTokens: 900}},
			&chain.Options{Budget: budget, Observer: &events})
		require.NoError(t, err)
		ctx := assay.WithRun(t.Context(), "one")
		assert.Equal(t, map[string]int{"a": 11, "budget": 89}, together(100, func() string { return who(ctx, c) }))
		assert.InDelta(t, 9990, budget.RunSpending("one").Spent.Tokens, 10)
		assert.Zero(t, budget.RunSpending("one").Reserved)
		assert.Len(t, events.messages(assay.EventWarning), 1)
		assert.Equal(t, "a", who(assay.WithRun(t.Context(), "two"), c))
		time.Sleep(25 * time.Hour)
		assert.Zero(t, budget.RunSpending("one").Spent)
	})
	bubble(t, "callers wait for what others only hold", func(t *testing.T) {
		budget := newBudget(t, chain.BudgetOptions{PerPeriod: chain.Amount{Tokens: 10_000}})
		v := &vendor{delay: time.Second, usage: assay.Usage{InputTokens: 10}}
		c := models(t, &chain.Options{Budget: budget}, chain.Policy{}, v)
		assert.Equal(t, map[string]int{"a": 20}, together(20, func() string { return who(t.Context(), c) }))
		assert.Equal(t, 200, budget.PeriodSpending().Spent.Tokens)
	})
	bubble(t, "failed attempts count, and a paid fallback stops", func(t *testing.T) {
		budget := newBudget(t, chain.BudgetOptions{PerPeriod: chain.Amount{Cost: 1}, Period: time.Hour})
		a := &vendor{err: &assay.Error{Kind: assay.KindRefused, Usage: assay.Usage{OutputTokens: 100}}}
		price := &chain.Price{Output: 6000}
		list := []chain.Model{{Name: "a", Provider: a, Price: price}, {Name: "b", Provider: greedy, Price: price}}
		c, err := chain.Providers(list, &chain.Options{Budget: budget})
		require.NoError(t, err)
		time.Sleep(10 * time.Minute)
		_, err = c.Generate(t.Context(), &assay.Request{MaxTokens: 100})
		e := asError(t, err)
		assert.Equal(t, []any{assay.KindBudget, 50 * time.Minute}, []any{e.Kind, e.RetryAfter})
		assert.InDelta(t, 0.6, e.Usage.Cost, 1e-9)

		budget.Charge("", chain.Amount{Cost: 5})
		withFree := append(list, chain.Model{Name: "free", Provider: greedy, Price: &chain.Price{}})
		free, err := chain.Providers(withFree, &chain.Options{Budget: budget})
		require.NoError(t, err)
		assert.Equal(t, "free", who(t.Context(), free))
		time.Sleep(e.RetryAfter)
		assert.Equal(t, "b", who(t.Context(), c))
	})
	bubble(t, "an abandoned call is charged its input", func(t *testing.T) {
		budget := newBudget(t, chain.BudgetOptions{})
		c := models(t, &chain.Options{Budget: budget}, noRetry, &vendor{delay: forever})
		_, err := c.Generate(t.Context(), request(strings.Repeat("abc", 1000)))
		require.Error(t, err)
		assert.InDelta(t, 1000, budget.PeriodSpending().Spent.Tokens, 50)
	})
	bubble(t, "nested chains charge and report a call once", func(t *testing.T) {
		var events recorder
		opts := &chain.Options{Budget: newBudget(t, chain.BudgetOptions{}), Observer: &events}
		inner := models(t, opts, chain.Policy{}, &vendor{usage: assay.Usage{InputTokens: 10}})
		who(t.Context(), models(t, opts, chain.Policy{}, inner))
		var sum assay.Usage
		for _, e := range events.events {
			sum = sum.Add(e.Usage)
		}
		assert.Equal(t, assay.Usage{Calls: 1, InputTokens: 10}, sum)
		assert.Equal(t, 10, opts.Budget.PeriodSpending().Spent.Tokens)
	})
	t.Run("money needs prices", func(t *testing.T) {
		budget := newBudget(t, chain.BudgetOptions{PerRun: chain.Amount{Cost: 1}})
		_, err := chain.Providers([]chain.Model{{Provider: greedy}}, &chain.Options{Budget: budget})
		assert.ErrorContains(t, err, "price")
	})
}

func TestPriceKnowsTheCache(t *testing.T) {
	usage := assay.Usage{InputTokens: 6e6, CachedTokens: 2e6, CacheWriteTokens: 1e6, OutputTokens: 1e6}
	assert.InDelta(t, 3*2+2*0.5+2+10, chain.Price{Input: 2, CachedInput: 0.5, Output: 10}.Cost(usage), 1e-9)
}

func TestSharing(t *testing.T) {
	opts := &chain.Options{Share: true}
	bubble(t, "one call, paid for once", func(t *testing.T) {
		a := &vendor{delay: time.Second, usage: assay.Usage{InputTokens: 1}}
		c := models(t, opts, chain.Policy{}, a)
		assert.Equal(t, map[string]int{"x": 1, "": 49}, together(50, func() string {
			req := request("hi")
			req.Check = func(*assay.Response) error { return nil }
			resp, _ := c.Generate(t.Context(), req)
			return strings.Repeat("x", resp.Usage.InputTokens)
		}))
		assert.Equal(t, 1, a.count())
	})
	bubble(t, "a caller who leaves fails nobody else", func(t *testing.T) {
		c := models(t, opts, chain.Policy{}, &vendor{delay: time.Second})
		ctx, cancel := context.WithCancel(t.Context())
		go who(ctx, c)
		synctest.Wait()
		time.AfterFunc(time.Millisecond, cancel)
		assert.Equal(t, "a", who(t.Context(), c))
	})
	bubble(t, "a follower keeps its own deadline and fallback", func(t *testing.T) {
		c := models(t, opts, chain.Policy{}, &vendor{delay: 20 * time.Second}, &vendor{})
		go who(t.Context(), c)
		synctest.Wait()
		assert.Equal(t, "b", who(within(t, time.Second), c))
		time.Sleep(time.Minute)
	})
	bubble(t, "inputs that differ in an unexported field are not the same", func(t *testing.T) {
		type input struct{ n map[string]*int }
		c := newChain(t, opts, chain.Tier[input, int]{Name: "a", Run: func(_ context.Context, in input) (int, error) {
			time.Sleep(time.Second)
			return *in.n["n"], nil
		}})
		for i := range 3 {
			go func() {
				out, _ := c.Run(t.Context(), input{map[string]*int{"n": &i}})
				assert.Equal(t, i, out)
			}()
		}
		time.Sleep(time.Minute)
	})
}
