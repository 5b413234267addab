package record

import (
	"context"
	"fmt"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/assay/assay"
	"github.com/assay/assay/adapter/memory"
)

var counters = Table[int]{Kind: "test.counter", Format: 1}

func TestANewerFormatIsRefused(t *testing.T) {
	s := memory.NewStore()
	_, err := Table[string]{Kind: counters.Kind, Format: 2}.Save(t.Context(), s, "k", new("text"), assay.IfAbsent)
	require.NoError(t, err)
	_, err = counters.Find(t.Context(), s, "k")
	assert.ErrorContains(t, err, "upgrade assay")
}

func TestConcurrentUpdatesAllCount(t *testing.T) {
	s := memory.NewStore()
	var updating sync.WaitGroup
	for range 20 {
		updating.Go(func() {
			_, err := counters.Update(t.Context(), s, "k", func(r *Row[int]) error { r.Value++; return nil })
			assert.NoError(t, err)
		})
	}
	updating.Wait()
	row, err := counters.Get(t.Context(), s, "k")
	require.NoError(t, err)
	assert.Equal(t, 20, row.Value)
}

// silent loses the answer to every commit, after making it or not.
type silent struct {
	assay.Store
	commits bool
}

func (s silent) Commit(ctx context.Context, writes ...assay.Write) error {
	if s.commits {
		_ = s.Store.Commit(ctx, writes...)
	}
	return assay.Errorf(assay.KindUnavailable, "connection lost")
}

func TestAnUnknownOutcomeIsReadBack(t *testing.T) {
	for _, commits := range []bool{true, false} {
		_, err := counters.Save(t.Context(), silent{memory.NewStore(), commits}, "k", new(1), assay.IfAbsent)
		assert.Equal(t, commits, err == nil)
	}
}

// renewing rewrites some records before the first commit.
type renewing struct {
	assay.Store
	once func()
}

func (s renewing) Commit(ctx context.Context, writes ...assay.Write) error {
	s.once()
	return s.Store.Commit(ctx, writes...)
}

func TestPurgeSparesWhatIsKeptOrChanges(t *testing.T) {
	const all = 2*assay.MaxWrites + 10
	s := memory.NewStore()
	save := func(n int) {
		_, err := counters.Save(t.Context(), s, fmt.Sprintf("%04d", n), &n, assay.IfAny)
		require.NoError(t, err)
	}
	for n := range all {
		save(n)
	}
	store := renewing{s, sync.OnceFunc(func() { save(0); save(700) })}
	n, err := counters.Purge(t.Context(), store, assay.Query{ByKey: true}, func(n *int) bool { return *n == 1500 })
	require.NoError(t, err)
	assert.Equal(t, all-3, n)
	var left []int
	for row, err := range counters.List(t.Context(), s, assay.Query{ByKey: true}) {
		require.NoError(t, err)
		left = append(left, row.Value)
	}
	assert.Equal(t, []int{0, 700, 1500}, left)
}
