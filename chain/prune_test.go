package chain_test

import (
	"context"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/assay/assay"
	"github.com/assay/assay/adapter/memory"
	"github.com/assay/assay/chain"
)

// meddling calls its function before each commit.
type meddling struct {
	assay.Store
	before func() error
}

func (s meddling) Commit(ctx context.Context, writes ...assay.Write) error {
	if err := s.before(); err != nil {
		return err
	}
	return s.Store.Commit(ctx, writes...)
}

func TestPrune(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const old = assay.MaxWrites + 10
		store := memory.NewStore()
		c := newChain(t, nil,
			chain.Tier[int, int]{Name: "model", Run: echo}, chain.Cache[int, int]("cache", store, nil))
		ask := func(in int) error { _, err := c.Run(t.Context(), in); return err }
		for in := range old {
			require.NoError(t, ask(in))
			time.Sleep(time.Second)
		}
		before := time.Now()
		require.NoError(t, ask(old))

		n, err := chain.Prune(t.Context(), store, time.Time{})
		assert.Equal(t, []any{0, nil}, []any{n, err})
		first, err := chain.Prune(t.Context(), meddling{store, func() error {
			left, err := store.Count(t.Context(), assay.Query{Kind: "chain.answer", Before: before}, "")
			require.NoError(t, err)
			if left[""] < old-1 {
				return assay.Errorf(assay.KindUnavailable, "the disk is full")
			}
			return ask(7) // This answer is renewed after it was listed.
		}}, before)
		require.Equal(t, assay.KindUnavailable, assay.KindOf(err))
		rest, err := chain.Prune(t.Context(), store, before)
		require.NoError(t, err)
		assert.Equal(t, []any{true, old - 1}, []any{first > 0 && rest > 0, first + rest})

		require.NoError(t, c.Disable("model"))
		for in := range old + 1 {
			require.Equal(t, in == 7 || in == old, ask(in) == nil, in)
		}
	})
}
