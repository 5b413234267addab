package job_test

import (
	"context"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/assay/assay"
	"github.com/assay/assay/adapter/memory"
	"github.com/assay/assay/internal/dev/testenv"
	"github.com/assay/assay/job"
)

func numbered(from, n int) []job.Submission[int] {
	batch := make([]job.Submission[int], n)
	for i := range batch {
		batch[i] = job.Submission[int]{Key: strconv.Itoa(from + i), Input: from + i}
	}
	return batch
}

func TestABatchAnswersForEachInput(t *testing.T) {
	inWorld(t, func(w *world) {
		j := w.start(w.logKey, nil)
		_, err := j.Do(w.Context(), "done", 4)
		require.NoError(w, err)
		items, err := j.SubmitBatch(w.Context(), []job.Submission[int]{
			{"a", 1}, {"done", 4}, {"done", 5}, {"", 1}, {"a", 1}, {"a", 2}, {"b", 3},
		}, &job.SubmitOptions{Group: "g"})
		assert.Equal(w, assay.KindConflict, assay.KindOf(err))
		assert.ErrorContains(w, err, "3 of 7 submissions failed, the first at index 2")
		var got []any
		for _, item := range items {
			if item.Err != nil {
				got = append(got, item.Err.Kind)
			} else {
				got = append(got, item.Value.Duplicate)
			}
		}
		conflict := assay.KindConflict
		assert.Equal(w, []any{false, true, conflict, assay.KindInvalidInput, true, conflict, false}, got)
		assert.Equal(w, []int{8, 2, 6}, []int{items[1].Value.Result, w.result(j, "a"), w.result(j, "b")})
		assert.Len(w, w.logged(), 3)
	})
}

func TestAnInterruptedBatchCanBeRepeated(t *testing.T) {
	store := &testenv.FaultyStore{Store: memory.NewStore()}
	store.Before = func(context.Context) { store.Down.Store(store.Commits.Load() == 2) }
	j, err := job.New(store, "test", stepping, nil)
	require.NoError(t, err)
	items, err := j.SubmitBatch(t.Context(), numbered(0, 2500), nil)
	assert.Equal(t, assay.KindUnavailable, assay.KindOf(err))
	assert.True(t, items[999].Err == nil && items[1000].Err != nil && items[2499].Err != nil)
	items, err = j.SubmitBatch(t.Context(), numbered(0, 2500), nil)
	require.NoError(t, err)
	assert.True(t, items[999].Value.Duplicate && !items[1000].Value.Duplicate)
	assert.EqualValues(t, 5, store.Commits.Load())
	counts, err := j.Counts(t.Context(), "")
	require.NoError(t, err)
	assert.Equal(t, job.Counts{Queued: 2500}, counts)
}

func TestABatchMayBeLargerThanACommit(t *testing.T) {
	j, err := job.New(memory.NewStore(), "test", func(context.Context, string) (int, error) { return 0, nil }, nil)
	require.NoError(t, err)
	large := strings.Repeat("x", 7<<20)
	_, err = j.SubmitBatch(t.Context(), []job.Submission[string]{
		{"1", large}, {"2", large}, {"3", large}, {"4", large}, {"5", large},
	}, nil)
	require.NoError(t, err)
}

func TestWakeEndsWaitsButNotDelays(t *testing.T) {
	inWorld(t, func(w *world) {
		start := time.Now()
		j := w.start(func(ctx context.Context, in int) (int, error) {
			if time.Since(start) < time.Second {
				return 0, &assay.Error{Kind: assay.KindUnavailable, RetryAfter: time.Hour}
			}
			return w.logKey(ctx, in)
		}, nil)
		w.submit(j, "waits", 1, nil)
		w.submit(j, "delayed", 1, &job.SubmitOptions{NotBefore: start.Add(time.Hour)})
		time.Sleep(time.Minute)
		n, err := j.Wake(w.Context())
		require.NoError(w, err)
		time.Sleep(time.Second)
		assert.Equal(w, []any{1, []string{"waits"}}, []any{n, w.logged()})
	})
}
