package chain_test

import (
	"context"
	"strconv"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/assay/assay"
	"github.com/assay/assay/adapter/memory"
	"github.com/assay/assay/chain"
	"github.com/assay/assay/dlq"
)

type readOnlyStore struct{ assay.Store }

func (readOnlyStore) Commit(context.Context, ...assay.Write) error {
	return assay.Errorf(assay.KindUnavailable, "the disk is full")
}

func asking(p assay.Provider) chain.Tier[int, int] {
	return chain.Tier[int, int]{Name: "models", Run: func(ctx context.Context, in int) (int, error) {
		_, err := p.Generate(ctx, request("hi"))
		return in, err
	}}
}

func TestCache(t *testing.T) {
	bubble(t, "the last good answer comes with its age, until it is too old", func(t *testing.T) {
		a := &vendor{text: "good", usage: assay.Usage{InputTokens: 5}, info: assay.ProviderInfo{Model: "big"}}
		c := newChain(t, nil,
			chain.Tier[*assay.Request, *assay.Response]{Name: "models", Run: models(t, nil, noRetry, a).Generate},
			chain.Cache[*assay.Request, *assay.Response]("cache", memory.NewStore(),
				&chain.CacheOptions[*assay.Request]{MaxAge: 3 * time.Hour}))
		p := assay.ProviderFunc(c.Run)
		require.Equal(t, "a", who(t.Context(), p))
		a.err = assay.Errorf(assay.KindServer, "no")
		for _, age := range []time.Duration{time.Hour, 2 * time.Hour} {
			time.Sleep(time.Hour)
			resp, err := p.Generate(t.Context(), request("hi"))
			require.NoError(t, err)
			origin := assay.Origin{Tier: "cache", Model: "big", Degraded: true, Age: age, Attempts: 1}
			assert.Equal(t, &assay.Response{Text: "good", Usage: assay.Usage{Calls: 1}, Origin: origin}, resp)
		}
		_, err := p.Generate(t.Context(), request("another"))
		assert.True(t, assay.Temporary(err))
		time.Sleep(2 * time.Hour)
		assert.Equal(t, "not_found", who(t.Context(), p))
	})
	t.Run("a cached answer is not paid for again", func(t *testing.T) {
		type result struct {
			Text  string
			Usage assay.Usage
		}
		c := newChain(t, nil, chain.Tier[int, result]{Name: "model", Run: func(context.Context, int) (result, error) {
			return result{"good", assay.Usage{Calls: 1, Cost: 2}}, nil
		}}, chain.Cache[int, result]("cache", memory.NewStore(), nil))
		for _, want := range []result{{"good", assay.Usage{Calls: 1, Cost: 2}}, {Text: "good"}} {
			got, err := c.Run(t.Context(), 1)
			require.NoError(t, err)
			assert.Equal(t, want, got)
			require.NoError(t, c.Disable("model"))
		}
	})
	t.Run("a store that is down costs no answer", func(t *testing.T) {
		var events recorder
		cache := chain.Cache[int, int]("cache", readOnlyStore{memory.NewStore()}, nil)
		c := newChain(t, &chain.Options{Observer: &events}, asking(&vendor{}), cache)
		_, err := c.Run(t.Context(), 1)
		require.NoError(t, err)
		assert.Len(t, events.messages(assay.EventWarning), 1)
	})
}

func TestManual(t *testing.T) {
	parking := func(
		t *testing.T, store assay.Store, p assay.Provider, opts *chain.ManualOptions[int],
	) (*chain.Chain[int, int], *dlq.Queue) {
		letters, err := dlq.New(store, nil)
		require.NoError(t, err)
		return newChain(t, nil, asking(p), chain.Manual[int, int]("manual", store, opts)), letters
	}
	bubble(t, "it parks after the deadline", func(t *testing.T) {
		c, letters := parking(t, memory.NewStore(), &vendor{delay: forever}, nil)
		for i, left := range []time.Duration{time.Second, -time.Second} {
			_, origin, err := c.Do(within(t, left), i)
			e := asError(t, err)
			assert.Equal(t, []any{assay.KindParked, "manual", false}, []any{e.Kind, origin.Tier, assay.Temporary(err)})
			entry, err := letters.Get(t.Context(), e.ID)
			require.NoError(t, err)
			assert.Equal(t, []any{strconv.Itoa(i), assay.KindTimeout}, []any{string(entry.Payload), entry.Kind})
		}
		assert.Equal(t, 1.0, c.Health().Tiers[1].Share)
	})
	t.Run("it never claims what it has not stored", func(t *testing.T) {
		c, _ := parking(t, readOnlyStore{memory.NewStore()}, failing(assay.KindServer), nil)
		_, err := c.Run(t.Context(), 1)
		assert.Equal(t, assay.KindUnavailable, assay.KindOf(err))
	})
	t.Run("it refuses an input of which JSON would keep nothing", func(t *testing.T) {
		type hidden struct{ id int }
		c := newChain(t, nil, chain.Manual[hidden, int]("manual", memory.NewStore(), nil))
		_, err := c.Run(t.Context(), hidden{7})
		assert.ErrorContains(t, err, "no exported fields")
	})
	t.Run("a key parks one input once, and hides no other", func(t *testing.T) {
		oneKey := &chain.ManualOptions[int]{Key: func(int) string { return "key" }}
		c, letters := parking(t, memory.NewStore(), failing(assay.KindServer), oneKey)
		park := func(in int) string { _, err := c.Run(t.Context(), in); return asError(t, err).ID }
		first := park(1)
		assert.Equal(t, first, park(1))
		assert.NotEqual(t, first, park(2))
		_, err := letters.Discard(t.Context(), first, "operator", "a test")
		require.NoError(t, err)
		assert.NotEqual(t, first, park(1))
	})
}

func TestReplayOfParkedInputs(t *testing.T) {
	store, a := memory.NewStore(), failing(assay.KindAuth)
	letters, err := dlq.New(store, nil)
	require.NoError(t, err)
	named := func(name string) *chain.Chain[int, int] {
		return newChain(t, &chain.Options{Name: name}, asking(a), chain.Manual[int, int]("manual", store, nil))
	}
	c := named("mine")
	park := func(c *chain.Chain[int, int], in int) string {
		_, err := c.Run(t.Context(), in)
		return asError(t, err).ID
	}
	park(named("other"), 9)
	refused, corrected, damaged := park(c, 1), park(c, 2), park(c, 3)
	var delivered []int
	replay := func() dlq.Report {
		report, err := c.Replay(t.Context(), func(_ context.Context, answer chain.Answer[int, int]) error {
			if assert.Equal(t, "models", answer.Origin.Tier); answer.Entry.ID == refused {
				return assay.Errorf(assay.KindServer, "the shop is down")
			}
			delivered = append(delivered, answer.Output)
			return nil
		}, nil)
		require.NoError(t, err)
		return report
	}

	assert.Len(t, replay().Failed, 3)
	waiting, err := letters.Summary(t.Context(), dlq.Filter{})
	require.NoError(t, err)
	assert.Equal(t, "4 waiting: 4 access denied", waiting.String())

	for id, payload := range map[string]string{corrected: "20", damaged: `"x"`} {
		_, err := letters.Correct(t.Context(), id, "ada", []byte(payload))
		require.NoError(t, err)
	}
	a.err = nil
	assert.ElementsMatch(t, []string{refused, damaged}, replay().Failed)
	assert.Empty(t, replay().Resolved)
	assert.Equal(t, []int{20}, delivered)

	ignore := func(context.Context, chain.Answer[int, int]) error { return nil }
	_, err = newChain(t, nil, asking(a)).Replay(t.Context(), ignore, nil)
	assert.ErrorContains(t, err, "manual tier")
}

func TestOperator(t *testing.T) {
	var events recorder
	a, b := &vendor{}, &vendor{}
	c := models(t, &chain.Options{Observer: &events}, chain.Policy{}, a, b, &vendor{})
	expect := func(err error, want string) {
		t.Helper()
		require.NoError(t, err)
		assert.Equal(t, want, who(t.Context(), c))
	}
	expect(c.Force("b"), "b")
	b.err = assay.Errorf(assay.KindAuth, "no")
	expect(nil, "c")
	expect(c.Force(""), "a")
	b.err = nil
	expect(c.Disable("a"), "c")
	expect(c.Enable("b"), "b")
	expect(c.Enable("a"), "a")
	assert.ErrorContains(t, c.Force("d"), "only a, b, c")
	assert.Subset(t, events.messages(assay.EventState),
		[]string{"traffic is forced onto the tier", "breaker open", "breaker closed"})
}

func TestOneHostWarns(t *testing.T) {
	on := func(host string) *vendor { return &vendor{info: assay.ProviderInfo{Host: host}} }
	var events recorder
	c := models(t, &chain.Options{Observer: &events}, chain.Policy{}, on("api.example"), on("API.example:443"))
	who(t.Context(), c)
	require.Len(t, c.Warnings(), 1)
	assert.Equal(t, c.Warnings(), events.messages(assay.EventWarning))
	assert.Empty(t, models(t, nil, chain.Policy{}, on("a.example"), on("b.example")).Warnings())
	assert.Empty(t, models(t, nil, chain.Policy{}, on(""), on("")).Warnings())
}

func TestHealthAndAlerts(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var events recorder
		a := &vendor{}
		opts := &chain.Options{Observer: &events, Alerts: chain.Thresholds{Latency: time.Second}}
		c := models(t, opts, noRetry, a, &vendor{})
		for i := range 100 {
			a.delay = time.Duration(i+1) * time.Millisecond
			who(t.Context(), c)
		}
		assert.Equal(t, chain.TierHealth{
			Name: "a", State: chain.StateUp, Attempts: 100, Answers: 100, Share: 1, Usage: assay.Usage{Calls: 100},
			P50: 50 * time.Millisecond, P95: 95 * time.Millisecond, P99: 99 * time.Millisecond,
		}, c.Health().Tiers[0])

		time.Sleep(5 * time.Minute)
		a.delay, a.err = 2*time.Second, assay.Errorf(assay.KindServer, "no")
		for range 50 {
			who(t.Context(), c)
		}
		h := c.Health()
		assert.Equal(t, []any{chain.StateOpen, 1.0, 1.0, 1.0, 3},
			[]any{h.Tiers[0].State, h.Tiers[0].ErrorRate, h.Tiers[1].Share, h.FallbackShare, len(h.Alerts)})

		time.Sleep(10 * time.Minute)
		require.Len(t, c.Health().Alerts, 1, "a tier that is still down keeps its alert")
		a.delay, a.err = 0, nil
		for range 3 {
			who(t.Context(), c)
		}
		assert.Empty(t, c.Health().Alerts)
		assert.Len(t, events.messages(assay.EventAlert), 3)
		assert.Len(t, events.messages(assay.EventCleared), 3)
	})
}

func TestEvents(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var events recorder
		b := &vendor{
			text: "yes", delay: time.Second, usage: assay.Usage{InputTokens: 4},
			info: assay.ProviderInfo{Vendor: "v", Model: "m"},
		}
		ctx := assay.WithRun(assay.WithObserver(t.Context(), &events), "run")
		who(ctx, models(t, nil, noRetry, failing(assay.KindServer), b))
		require.Len(t, events.events, 3)
		failed, answered, whole := events.events[0], events.events[1], events.events[2]
		assert.Equal(t, assay.KindServer, assay.KindOf(failed.Err))
		answered.Start, answered.Request, answered.Response = time.Time{}, nil, nil
		assert.Equal(t, assay.Event{
			Type: assay.EventAttempt, RunID: "run", Stage: "models",
			Origin: assay.Origin{Tier: "b", Model: "m", Degraded: true, Attempts: 1},
			Vendor: "v", Latency: time.Second, InputSize: 2, OutputSize: 3,
			Usage: assay.Usage{Calls: 1, InputTokens: 4},
		}, answered)
		assert.Equal(t, []any{assay.EventStage, "degraded"}, []any{whole.Type, whole.Outcome()})
	})
}
