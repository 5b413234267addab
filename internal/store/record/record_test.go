package record

import (
	"context"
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
