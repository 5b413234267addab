package chain_test

import (
	"context"
	"fmt"
	"math/rand/v2"
	"strconv"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/assay/assay"
	"github.com/assay/assay/adapter/memory"
	"github.com/assay/assay/breaker"
	"github.com/assay/assay/chain"
	"github.com/assay/assay/dlq"
	"github.com/assay/assay/retry"
)

// Every option is on at once, while vendors fail at random, callers leave and an operator switches tiers.
func TestPromisesHoldUnderRandomFaults(t *testing.T) {
	for seed := range uint64(8) {
		bubble(t, fmt.Sprint(seed), func(t *testing.T) { underFaults(t, seed) })
	}
}

func underFaults(t *testing.T, seed uint64) {
	perRun, perPeriod := 1500, []int{40_000, 16_000, 40_000}[seed%3]
	var (
		mu     sync.Mutex
		dice   = rand.New(rand.NewPCG(seed, 1))
		billed = map[string]int{}
		events recorder
	)
	roll := func(n int) int { mu.Lock(); defer mu.Unlock(); return dice.IntN(n) }
	millis := func(n int) time.Duration { return time.Duration(1+roll(n)) * time.Millisecond }
	fickle := assay.ProviderFunc(func(ctx context.Context, req *assay.Request) (*assay.Response, error) {
		select {
		case <-time.After(millis(900)):
		case <-ctx.Done():
			return nil, ctx.Err()
		}
		fate := roll(12)
		if fate == 0 {
			panic("boom")
		} else if fate < 3 {
			return nil, &assay.Error{Kind: assay.KindRateLimit, RetryAfter: millis(1500)}
		}
		used := assay.Usage{Calls: 1, InputTokens: 10, OutputTokens: roll(req.MaxTokens + 1)}
		mu.Lock()
		billed[assay.RunID(ctx)] += used.Tokens()
		mu.Unlock()
		switch fate {
		case 3:
			return nil, &assay.Error{Kind: assay.KindTruncated, Usage: used}
		case 4, 5:
			return &assay.Response{Text: "prose", Usage: used}, nil
		}
		return &assay.Response{Text: req.Messages[0].Text, Usage: used}, nil
	})
	budget, err := chain.NewBudget(&chain.BudgetOptions{
		PerRun: chain.Amount{Tokens: perRun}, PerPeriod: chain.Amount{Tokens: perPeriod},
	})
	require.NoError(t, err)
	policy := chain.Policy{
		Retry:       &retry.Policy{Delay: 50 * time.Millisecond},
		Breaker:     &breaker.Options{Failures: 4, Cooldown: time.Second},
		MaxInFlight: 8, RequestsPerMinute: 900, TokensPerMinute: 200_000,
	}
	vendors, err := chain.Providers(
		[]chain.Model{
			{Name: "a", Provider: fickle, Policy: policy, MaxTokens: 400},
			{Name: "b", Provider: fickle, Policy: policy, MaxTokens: 400},
		},
		&chain.Options{
			Budget: budget, Share: seed&1 != 0, Recheck: time.Second,
			Hedge: time.Duration(seed&2) * 150 * time.Millisecond,
		})
	require.NoError(t, err)
	store := memory.NewStore()
	c := newChain(t, &chain.Options{Observer: &events, Share: seed&4 != 0},
		chain.Tier[int, string]{Name: "models", Run: func(ctx context.Context, in int) (string, error) {
			req := request(strconv.Itoa(in))
			req.Check = func(resp *assay.Response) error { _, err := strconv.Atoi(resp.Text); return err }
			resp, err := vendors.Generate(ctx, req)
			if err != nil {
				return "", err
			}
			return resp.Text, nil
		}},
		chain.Cache[int, string]("cache", store, nil), chain.Manual[int, string]("manual", store, nil))
	letters, err := dlq.New(store, nil)
	require.NoError(t, err)

	together(25, func() string {
		for range 12 {
			in, allowed, start := roll(60), millis(3000), time.Now()
			ctx, cancel := context.WithTimeout(assay.WithRun(t.Context(), strconv.Itoa(roll(40))), allowed)
			leaves := roll(8) == 0
			if leaves {
				time.AfterFunc(millis(500), cancel)
			}
			if roll(20) == 0 {
				tier := []string{"a", "b"}[roll(2)]
				assert.NoError(t, vendors.Disable(tier))
				time.AfterFunc(millis(500), func() { assert.NoError(t, vendors.Enable(tier)) })
			}
			out, origin, err := c.Do(ctx, in)
			cancel()
			assert.LessOrEqual(t, time.Since(start), allowed)
			switch kind := assay.KindOf(err); {
			case err == nil:
				assert.Equal(t, strconv.Itoa(in), out)
				assert.Equal(t, origin.Tier != "a", origin.Degraded, origin)
			case kind == assay.KindParked:
				entry, err := letters.Get(t.Context(), assay.Wrap(err).ID)
				assert.NoError(t, err)
				assert.Equal(t, strconv.Itoa(in), string(entry.Payload))
			case kind != assay.KindCanceled || !leaves:
				t.Errorf("neither answered nor parked: %v", err)
			}
			time.Sleep(millis(500))
		}
		return ""
	})

	time.Sleep(time.Second)
	total, reported := 0, 0
	for run, tokens := range billed {
		assert.LessOrEqual(t, tokens, perRun)
		assert.GreaterOrEqual(t, budget.RunSpending(run).Spent.Tokens, tokens)
		total += tokens
	}
	for _, e := range events.events {
		reported += e.Usage.Tokens()
	}
	health := vendors.Health()
	assert.Greater(t, total, 2000, "the vendors were hardly called")
	assert.LessOrEqual(t, health.Budget.Spent.Tokens, perPeriod)
	assert.Equal(t, []int{total, total}, []int{reported, health.Usage.Tokens()})
	assert.Zero(t, health.Budget.Reserved)
	assert.Zero(t, health.Tiers[0].InFlight+health.Tiers[1].InFlight)
}
