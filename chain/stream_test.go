package chain_test

import (
	"context"
	"errors"
	"runtime"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/assay/assay"
	"github.com/assay/assay/chain"
)

// talker streams its script: a string is a piece, a duration a pause, and an error the end.
type talker struct {
	script []any
	calls  atomic.Int64
}

func talk(script ...any) *talker { return &talker{script: script} }

func (v *talker) Generate(ctx context.Context, req *assay.Request) (*assay.Response, error) {
	return v.Stream(ctx, req, func(assay.Piece) error { return nil })
}

func (v *talker) Stream(ctx context.Context, _ *assay.Request, emit func(assay.Piece) error) (*assay.Response, error) {
	v.calls.Add(1)
	reply := &assay.Response{Usage: assay.Usage{Calls: 1, InputTokens: 10}}
	for _, step := range v.script {
		switch step := step.(type) {
		case string:
			reply.Text, reply.Usage.OutputTokens = reply.Text+step, reply.Usage.OutputTokens+1
			if err := emit(assay.Piece{Text: step}); err != nil {
				return nil, err
			}
		case time.Duration:
			select {
			case <-time.After(step):
			case <-ctx.Done():
				return nil, ctx.Err()
			}
		case error:
			return nil, step
		}
	}
	return reply, nil
}

var errCut = assay.Errorf(assay.KindServer, "cut")

// heard returns a stream as its pieces, with | for a restart, and then its tier or the kind of its error.
func heard(ctx context.Context, p assay.Provider, req *assay.Request) string {
	var all []string
	for piece, err := range assay.Stream(ctx, p, req) {
		switch {
		case err != nil:
			all = append(all, "!"+string(assay.KindOf(err)))
		case piece.Response != nil:
			all = append(all, "="+piece.Response.Origin.Tier)
		case piece.Restart:
			all = append(all, "|")
		default:
			all = append(all, piece.Text)
		}
	}
	return strings.Join(all, " ")
}

func TestStreamsAreNeverJoined(t *testing.T) {
	const s = time.Second
	type list = []assay.Provider
	good := talk("b1", "b2")
	for name, c := range map[string]struct {
		providers        list
		hedge            time.Duration
		plain, restarted string
	}{
		"healthy":            {list{talk("a1", "", "a2"), good}, 0, "a1 a2 =a", ""},
		"fails before text":  {list{talk("", errCut), good}, 0, "b1 b2 =b", ""},
		"silent before text": {list{talk(forever), good}, 0, "b1 b2 =b", ""},
		"cut":                {list{talk("a1", errCut), good}, 0, "a1 !server", "a1 | b1 b2 =b"},
		"stalls":             {list{talk("a1", forever), good}, 0, "a1 !timeout", "a1 | b1 b2 =b"},
		"long but lively":    {list{talk(29*s, "", 29*s, "a1", 29*s, "a2"), good}, 0, "a1 a2 =a", ""},
		"rejected":           {list{talk("bad"), good}, 0, "bad !invalid_response", "bad | b1 b2 =b"},
		"rejected unseen":    {list{&vendor{text: "bad"}, good}, 0, "b1 b2 =b", ""},
		"then a whole reply": {list{talk("a1", errCut), &vendor{text: "b"}}, 0, "a1 !server", "a1 | b =b"},
		"then no text":       {list{talk("a1", errCut), &vendor{}}, 0, "a1 !server", "a1 | =b"},
		"hedge is first":     {list{talk("", 2*s, "a1"), talk("b1", 5*s, "b2")}, s, "b1 b2 =b", ""},
		"hedge is second":    {list{talk(2*s, "a1", 5*s, "a2"), &vendor{text: "b", delay: 2 * s}}, s, "a1 a2 =a", ""},
		"hedge is cut": {
			list{talk(2*s, "a1"), talk("b1", assay.Errorf(assay.KindRefused, "no"))}, s, "b1 !refused", "b1 | a1 =a",
		},
		"cut before a hedge": {list{talk("a1", 5*s, errCut), good}, s, "a1 !server", "a1 | b1 b2 =b"},
	} {
		bubble(t, name, func(t *testing.T) {
			req := request("hi")
			req.Check = func(r *assay.Response) error { return map[string]error{"bad": errors.New("bad")}[r.Text] }
			opts := chain.Options{Hedge: c.hedge, Share: true}
			plain := models(t, &opts, noRetry, c.providers...)
			assert.Equal(t, c.plain, heard(t.Context(), plain, req))
			assert.Equal(t, c.plain, heard(t.Context(), models(t, nil, chain.Policy{}, plain), req), "nested")
			if c.restarted == "" {
				c.restarted = c.plain
			}
			opts.Restart = true
			restarting := models(t, &opts, noRetry, c.providers...)
			assert.Equal(t, c.restarted, heard(t.Context(), restarting, req))
			outer := models(t, &opts, chain.Policy{}, restarting)
			assert.Equal(t, c.restarted, heard(t.Context(), outer, req), "nested")
			assert.NotContains(t, heard(t.Context(), models(t, nil, chain.Policy{}, restarting), req), "|")
		})
	}
	bubble(t, "a tie between hedges", func(t *testing.T) {
		for range 200 {
			c := models(t, &chain.Options{Hedge: s}, noRetry, talk(s, "", s, "a1", "a2"), talk("", s, "b1", "b2"))
			require.Contains(t, []string{"a1 a2 =a", "b1 b2 =b"}, heard(t.Context(), c, request("hi")))
		}
	})
	bubble(t, "a retry is a restart too, and nobody retries a broken stream", func(t *testing.T) {
		a := talk("a1", errCut)
		restarting := models(t, &chain.Options{Restart: true}, chain.Policy{}, a, good)
		assert.Equal(t, "a1 | a1 | a1 | a1 | b1 b2 =b", heard(t.Context(), restarting, request("hi")))
		ignore := func(assay.Piece) error { return nil }
		_, err := models(t, nil, chain.Policy{}, a, good).Stream(t.Context(), request("hi"), ignore)
		assert.ErrorContains(t, err, "a: server: after 2 bytes of the reply: cut")
		assert.Equal(t, []any{true, int64(5)}, []any{asError(t, err).Exhausted, a.calls.Load()})
	})
}

func TestStreamTimes(t *testing.T) {
	const s = time.Second
	bubble(t, "the share of a deadline holds until the first text, also in a chain inside", func(t *testing.T) {
		c := models(t, nil, noRetry, talk(s, "a1", 8*s, "a2"), talk("b1"))
		assert.Equal(t, "a1 a2 =a", heard(within(t, 10*s), c, request("hi")))
		assert.Equal(t, "b1 =b", heard(within(t, 2*s), c, request("hi")))
		inner := models(t, nil, noRetry, talk("", forever), talk("b1", 7*s, "b2"))
		outer := models(t, nil, chain.Policy{}, inner, talk("c1"))
		assert.Equal(t, "b1 b2 =b", heard(within(t, 10*s), outer, request("hi")))
	})
	bubble(t, "pieces have a timeout of their own, and stalls open the breaker", func(t *testing.T) {
		c, start := models(t, nil, chain.Policy{PieceTimeout: s}, talk(20*s, "a1", forever), talk("b1")), time.Now()
		for range 10 {
			_, err := c.Stream(t.Context(), request("hi"), func(assay.Piece) error { return nil })
			require.ErrorContains(t, err, "no further piece within 1s")
			require.ErrorIs(t, err, context.DeadlineExceeded)
		}
		assert.Equal(t, 210*s, time.Since(start))
		assert.Equal(t, "b1 =b", heard(t.Context(), c, request("hi")))
	})
}

func TestConsumerIsNotTheVendorsFault(t *testing.T) {
	closed := assay.Errorf(assay.KindServer, "the browser has left")
	for name, consume := range map[string]func(*testing.T, *chain.ProviderChain){
		"slow": func(t *testing.T, c *chain.ProviderChain) {
			for _, err := range assay.Stream(t.Context(), c, request("hi")) {
				assert.NoError(t, err)
				time.Sleep(time.Minute)
			}
			assert.Equal(t, time.Second, c.Health().Tiers[0].P99)
		},
		"slower than its deadline": func(t *testing.T, c *chain.ProviderChain) {
			for _, err := range assay.Stream(within(t, 5*time.Second), c, request("hi")) {
				assert.Contains(t, []assay.Kind{"", assay.KindTimeout}, assay.KindOf(err))
				time.Sleep(5 * time.Second)
			}
		},
		"leaves": func(t *testing.T, c *chain.ProviderChain) {
			for _, err := range assay.Stream(t.Context(), c, request("hi")) {
				assert.NoError(t, err)
				break
			}
		},
		"fails": func(t *testing.T, c *chain.ProviderChain) {
			_, err := c.Stream(t.Context(), request("hi"), func(assay.Piece) error { return closed })
			assert.ErrorIs(t, err, closed)
			assert.Equal(t, assay.KindCanceled, assay.KindOf(err))
		},
		"panics": func(t *testing.T, c *chain.ProviderChain) {
			assert.PanicsWithValue(t, "boom", func() {
				for _, err := range assay.Stream(t.Context(), c, request("hi")) {
					assert.NoError(t, err)
					panic("boom")
				}
			})
		},
		"ends its goroutine": func(t *testing.T, c *chain.ProviderChain) {
			together(1, func() string {
				_, _ = c.Stream(t.Context(), request("hi"), func(assay.Piece) error { runtime.Goexit(); return nil })
				return ""
			})
		},
	} {
		for _, hedge := range []time.Duration{0, time.Hour} {
			bubble(t, name, func(t *testing.T) {
				b, budget := talk("b1"), newBudget(t, chain.BudgetOptions{})
				opts := &chain.Options{Budget: budget, Restart: true, Hedge: hedge}
				c := models(t, opts, chain.Policy{MaxInFlight: 1}, talk("a1", time.Second, "a2"), b)
				for range 12 {
					consume(t, c)
				}
				a := c.Health().Tiers[0]
				assert.Equal(t, []any{chain.StateUp, 0.0, 0, int64(0)},
					[]any{a.State, a.ErrorRate, a.InFlight, b.calls.Load()})
				assert.Zero(t, budget.PeriodSpending().Reserved)
				assert.Greater(t, budget.PeriodSpending().Spent.Tokens, 120)
				assert.Equal(t, "a1 a2 =a", heard(t.Context(), c, request("hi")))
			})
		}
	}
}

func TestStreamUsage(t *testing.T) {
	bubble(t, "a cut stream keeps its reservation, whatever it has reported", func(t *testing.T) {
		var events recorder
		budget := newBudget(t, chain.BudgetOptions{PerPeriod: chain.Amount{Tokens: 10_000}})
		cut := &assay.Error{Kind: assay.KindServer, Usage: assay.Usage{InputTokens: 7, OutputTokens: 1}}
		c := models(t, &chain.Options{Budget: budget, Restart: true, Observer: &events}, noRetry,
			talk("a1", cut), talk(time.Second, "b1", time.Second, "b2"))
		reply, err := c.Stream(t.Context(), &assay.Request{MaxTokens: 500}, func(assay.Piece) error { return nil })
		require.NoError(t, err)
		assert.Equal(t, assay.Usage{Calls: 2, InputTokens: 17, OutputTokens: 3, Uncounted: 1}, reply.Usage)
		assert.Equal(t, 507+12, budget.PeriodSpending().Spent.Tokens)
		require.Len(t, events.events, 3)
		assert.Equal(t, []string{"error", "degraded"}, []string{events.events[0].Outcome(), events.events[1].Outcome()})
		second := events.events[1]
		assert.Equal(t, []any{"b1b2", true, time.Second, 2 * time.Second},
			[]any{second.Response.Text, second.Streamed, second.FirstPiece, second.Latency})
	})
}
