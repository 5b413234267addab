package chain_test

import (
	"context"
	"math/rand/v2"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/assay/assay"
	"github.com/assay/assay/adapter/memory"
	"github.com/assay/assay/chain"
)

// link is one process's connection to a Store. It counts commits, and can be cut.
type link struct {
	assay.Store
	commits *atomic.Int64
	cut     atomic.Bool
}

func (l *link) Commit(ctx context.Context, writes ...assay.Write) error {
	if l.cut.Load() {
		return assay.Errorf(assay.KindUnavailable, "the store is down")
	}
	l.commits.Add(1)
	return l.Store.Commit(ctx, writes...)
}

// fleet is processes with one budget, whose every call takes 100 tokens and costs 0.01.
type fleet struct {
	store   assay.Store
	opts    chain.BudgetOptions
	vendor  vendor
	commits atomic.Int64
}

func newFleet(opts chain.BudgetOptions) *fleet {
	f := &fleet{store: memory.NewStore(), opts: opts}
	f.vendor.text, f.vendor.delay = "ok", 50*time.Millisecond
	f.vendor.usage = assay.Usage{InputTokens: 10, OutputTokens: 90}
	return f
}

func (f *fleet) process(t *testing.T) (*chain.ProviderChain, *chain.Budget, *link) {
	l, opts := &link{Store: f.store, commits: &f.commits}, f.opts
	opts.Store, opts.Name = l, "fleet"
	budget, err := chain.NewBudget(&opts)
	require.NoError(t, err)
	model := chain.Model{Provider: &f.vendor, Price: &chain.Price{Input: 100, Output: 100}}
	models, err := chain.Providers([]chain.Model{model}, &chain.Options{Budget: budget})
	require.NoError(t, err)
	return models, budget, l
}

// spend calls until that fails, or so many times.
func spend(ctx context.Context, p assay.Provider, calls int) (made int, err error) {
	req := request("Hi")
	req.MaxTokens = 500
	for ; made < calls; made++ {
		if _, err := p.Generate(ctx, req); err != nil {
			return made, err
		}
	}
	return made, nil
}

func TestProcessesShareABudget(t *testing.T) {
	for name, limit := range map[string]chain.Amount{
		"tokens": {Tokens: 500_000}, "money": {Cost: 50}, "both": {Tokens: 900_000, Cost: 50},
	} {
		bubble(t, name, func(t *testing.T) {
			f, random := newFleet(chain.BudgetOptions{PerPeriod: limit}), rand.New(rand.NewPCG(1, 2))
			var all sync.WaitGroup
			for i := range 8 {
				models, _, link := f.process(t)
				ctx, kill := context.WithCancel(t.Context())
				defer kill()
				if i%2 == 0 {
					life := time.Duration(random.IntN(8000)) * time.Millisecond
					time.AfterFunc(life, func() { link.cut.Store(true); kill() })
				}
				for range 3 {
					all.Go(func() { _, _ = spend(ctx, models, 1<<30) })
				}
			}
			all.Wait()
			assert.LessOrEqual(t, f.vendor.count(), 5000)
			assert.GreaterOrEqual(t, f.vendor.count(), 4700)
			assert.Less(t, f.commits.Load(), int64(500))
		})
	}
}

func TestASharedBudget(t *testing.T) {
	bubble(t, "survives a restart, and begins anew with its period", func(t *testing.T) {
		f := newFleet(chain.BudgetOptions{PerPeriod: chain.Amount{Tokens: 10_000}})
		first, budget, _ := f.process(t)
		_, err := spend(t.Context(), first, 60)
		require.NoError(t, err)
		require.NoError(t, budget.Sync(t.Context()))
		second, budget, _ := f.process(t)
		require.NoError(t, budget.Sync(t.Context()))
		period := budget.PeriodSpending()
		assert.Equal(t, []int{6000, 0}, []int{period.Spent.Tokens, period.Reserved.Tokens})
		made, err := spend(t.Context(), second, 100)
		assert.Equal(t, []any{35, assay.KindBudget}, []any{made, assay.KindOf(err)})
		time.Sleep(asError(t, err).RetryAfter)
		made, _ = spend(t.Context(), second, 100)
		assert.Equal(t, 95, made)
	})

	bubble(t, "gets back what an idle process has drawn", func(t *testing.T) {
		f := newFleet(chain.BudgetOptions{PerPeriod: chain.Amount{Tokens: 8000}})
		idle, _, _ := f.process(t)
		busy, _, _ := f.process(t)
		_, err := idle.Generate(t.Context(), request("Hi")) // It reserves the whole budget.
		require.NoError(t, err)
		made, _ := spend(t.Context(), busy, 100)
		assert.Equal(t, 74, made)
	})

	bubble(t, "holds for a run that moves", func(t *testing.T) {
		f, ctx := newFleet(chain.BudgetOptions{PerRun: chain.Amount{Tokens: 3000}}), assay.WithRun(t.Context(), "r")
		for range 3 {
			models, _, _ := f.process(t)
			_, _ = spend(ctx, models, 10)
		}
		assert.Equal(t, 25, f.vendor.count())
	})

	bubble(t, "spends only what it has drawn while the Store is down", func(t *testing.T) {
		f := newFleet(chain.BudgetOptions{PerPeriod: chain.Amount{Tokens: 1_000_000}})
		models, _, link := f.process(t)
		_, err := spend(t.Context(), models, 70)
		require.NoError(t, err)
		link.cut.Store(true)
		made, err := spend(t.Context(), models, 1000)
		assert.True(t, made > 0 && made <= 51, made)
		assert.Equal(t, assay.KindBudget, assay.KindOf(err))
		require.ErrorContains(t, err, "the store is down")
		link.cut.Store(false)
		_, err = spend(t.Context(), models, 1)
		assert.NoError(t, err)
	})
}

// A call that is canceled is charged all that was drawn for it, so Sync has nothing to give back.
func TestSyncReportsADrawThatWasUsedUp(t *testing.T) {
	bubble(t, "canceled", func(t *testing.T) {
		f := newFleet(chain.BudgetOptions{PerPeriod: chain.Amount{Tokens: 10_000}})
		models, budget, _ := f.process(t)
		ctx, cancel := context.WithCancel(t.Context())
		time.AfterFunc(time.Millisecond, cancel)
		_, err := spend(ctx, models, 1)
		require.Error(t, err)
		require.NoError(t, budget.Sync(t.Context()))

		_, other, _ := f.process(t)
		require.NoError(t, other.Sync(t.Context()))
		assert.Greater(t, other.PeriodSpending().Spent.Tokens, 500)
		assert.Zero(t, other.PeriodSpending().Reserved.Tokens)
	})
}
