package dlq_test

import (
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/assay/assay"
	"github.com/assay/assay/dlq"
)

func TestPruneTakesWhatWasSettledLongAgo(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ctx, q := t.Context(), filled(t, 1105)
		for i := 5; i < 1105; i++ {
			_, err := q.Resolve(ctx, id(i), "ada", "")
			require.NoError(t, err)
		}
		_, err := q.Discard(ctx, id(0), "ada", "spam")
		require.NoError(t, err)
		_, err = q.Replay(ctx, handOver, &dlq.ReplayOptions{Wait: -1, Filter: dlq.Filter{Key: "1"}})
		require.NoError(t, err)
		time.Sleep(time.Hour)
		_, err = q.Resolve(ctx, id(2), "ada", "")
		require.NoError(t, err)

		prune := func(f dlq.Filter) int {
			n, err := q.Prune(ctx, time.Now().Add(-time.Minute), f)
			require.NoError(t, err)
			return n
		}
		assert.Equal(t, []int{0, 1101}, []int{prune(dlq.Filter{Name: "other"}), prune(dlq.Filter{})})
		assert.Equal(t, []string{"1", "2", "3", "4"}, keys(t, q, dlq.Filter{}))
		assert.Equal(t, 2, prune(dlq.Filter{Status: dlq.Open}))
		_, err = q.Prune(ctx, time.Now(), dlq.Filter{Status: dlq.Replayed})
		assert.Equal(t, assay.KindInvalidInput, assay.KindOf(err))
	})
}
