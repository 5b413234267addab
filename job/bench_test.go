package job_test

import (
	"context"
	"path/filepath"
	"strconv"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/assay/assay"
	"github.com/assay/assay/adapter/sqlite"
	"github.com/assay/assay/internal/dev/testenv"
	"github.com/assay/assay/job"
)

func newFile(b *testing.B) *sqlite.Store {
	store, err := sqlite.Open(b.Context(), filepath.Join(b.TempDir(), "jobs.db"), nil)
	require.NoError(b, err)
	b.Cleanup(func() { _ = store.Close() })
	return store
}

// BenchmarkSubmitBatch submits 2,000 keys one by one, and as many in a batch.
func BenchmarkSubmitBatch(b *testing.B) {
	const n = 2000
	j, err := job.New(newFile(b), "noop", stepping, nil)
	require.NoError(b, err)
	var single, batched time.Duration
	for from := 0; b.Loop(); from += 2 * n {
		start := time.Now()
		for _, s := range numbered(from, n) {
			_, err := j.Submit(b.Context(), s.Key, s.Input, nil)
			require.NoError(b, err)
		}
		middle := time.Now()
		_, err := j.SubmitBatch(b.Context(), numbered(from+n, n), nil)
		require.NoError(b, err)
		single, batched = single+middle.Sub(start), batched+time.Since(middle)
	}
	b.ReportMetric(float64(single)/float64(batched), "times-faster")
}

// BenchmarkCounts counts 200,000 keys by the index, and by reading each.
func BenchmarkCounts(b *testing.B) {
	const n = 200_000
	store := newFile(b)
	for i, s := range []assay.Store{store, struct{ assay.Store }{store}} {
		j, err := job.New(s, "noop", stepping, nil)
		require.NoError(b, err)
		if i == 0 {
			_, err = j.SubmitBatch(b.Context(), numbered(0, n), nil)
			require.NoError(b, err)
		}
		b.Run([]string{"index", "records"}[i], func(b *testing.B) {
			for b.Loop() {
				counts, err := j.Counts(b.Context(), "")
				require.NoError(b, err)
				require.Equal(b, job.Counts{Queued: n}, counts)
			}
		})
	}
}

// BenchmarkSQLite works off b.N stored jobs that do nothing, with 100 workers.
func BenchmarkSQLite(b *testing.B) {
	store := newFile(b)
	ctx, stop := context.WithCancel(b.Context())
	defer stop()
	var ran atomic.Int64
	counted := &testenv.FaultyStore{Store: store}
	j, err := job.New(counted, "noop", func(context.Context, int) (int, error) {
		if ran.Add(1) == int64(b.N) {
			stop()
		}
		return 0, nil
	}, &job.Options{Workers: 100})
	require.NoError(b, err)
	var wg sync.WaitGroup
	for first := range 200 {
		wg.Go(func() {
			for i := first; i < b.N; i += 200 {
				if _, err := j.Submit(ctx, strconv.Itoa(i), i, nil); err != nil {
					b.Error(err)
					stop()
				}
			}
		})
	}
	wg.Wait()

	counted.Commits.Store(0)
	b.ResetTimer()
	require.NoError(b, j.Run(ctx))
	b.StopTimer()
	counts, err := j.Counts(b.Context(), "")
	require.NoError(b, err)
	require.Equal(b, job.Counts{Done: b.N}, counts)
	b.ReportMetric(float64(b.N)/b.Elapsed().Seconds(), "jobs/s")
	b.ReportMetric(float64(counted.Commits.Load())/float64(b.N), "commits/job")
}
