package job_test

import (
	"context"
	"path/filepath"
	"strconv"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/assay/assay/adapter/sqlite"
	"github.com/assay/assay/internal/dev/testenv"
	"github.com/assay/assay/job"
)

// BenchmarkSQLite works off b.N stored jobs that do nothing, with 100 workers.
func BenchmarkSQLite(b *testing.B) {
	store, err := sqlite.Open(b.Context(), filepath.Join(b.TempDir(), "jobs.db"), nil)
	require.NoError(b, err)
	defer store.Close()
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
