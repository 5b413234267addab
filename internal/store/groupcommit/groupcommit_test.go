package groupcommit_test

import (
	"context"
	"strconv"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/assay/assay"
	"github.com/assay/assay/adapter/memory"
	"github.com/assay/assay/internal/dev/testenv"
	"github.com/assay/assay/internal/store/groupcommit"
)

func put(key string) assay.Write {
	return assay.Write{Record: assay.Record{Kind: "k", Key: key, Value: []byte("1"), Version: assay.NewVersion()}}
}

// slow returns a store whose commits take a second.
func slow() *testenv.FaultyStore {
	return &testenv.FaultyStore{Store: memory.NewStore(), Before: func(ctx context.Context) {
		select {
		case <-time.After(time.Second):
		case <-ctx.Done():
		}
	}}
}

func commitAll(ctx context.Context, s assay.Store, calls [][]assay.Write) []error {
	errs := make([]error, len(calls))
	var wg sync.WaitGroup
	for i, writes := range calls {
		wg.Go(func() { errs[i] = s.Commit(ctx, writes...) })
		synctest.Wait()
	}
	wg.Wait()
	return errs
}

func TestMergesWithinTheLimits(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		inner := slow()
		var calls [][]assay.Write
		for i := range 1 + assay.MaxWrites {
			calls = append(calls, []assay.Write{put("a" + strconv.Itoa(i)), put("b" + strconv.Itoa(i))})
		}
		for _, err := range commitAll(t.Context(), groupcommit.Wrap(inner), calls) {
			require.NoError(t, err)
		}
		assert.EqualValues(t, 3, inner.Commits.Load())
	})
}

func TestEachCommitFailsOnlyForItself(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := groupcommit.Wrap(slow())
		errs := commitAll(t.Context(), s, [][]assay.Write{
			{put("a")}, {put("b")}, {put("half"), put("a")}, {put("")}, {put("b")}, {put("c")},
		})
		for i, want := range []assay.Kind{"", "", assay.KindConflict, assay.KindInvalidInput, assay.KindConflict, ""} {
			assert.Equal(t, want, assay.KindOf(errs[i]), i)
		}
		_, err := s.Get(t.Context(), "k", "half")
		assert.Equal(t, assay.KindNotFound, assay.KindOf(err))
	})
}

func TestACallerThatGivesUpLeavesTheOthers(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := groupcommit.Wrap(slow())
		start := time.Now()
		var wg sync.WaitGroup
		for i, patience := range []time.Duration{time.Hour, time.Second / 2, 3 * time.Second / 2, time.Hour} {
			wg.Go(func() {
				ctx, cancel := context.WithTimeout(t.Context(), patience)
				defer cancel()
				err := s.Commit(ctx, put(strconv.Itoa(i)))
				if patience == time.Hour {
					assert.NoError(t, err)
					return
				}
				assert.Equal(t, assay.KindTimeout, assay.KindOf(err))
				assert.Equal(t, patience, time.Since(start))
			})
			synctest.Wait()
		}
		wg.Wait()
		_, err := s.Get(t.Context(), "k", "1")
		assert.Equal(t, assay.KindNotFound, assay.KindOf(err), "it left before its turn")
	})
}
