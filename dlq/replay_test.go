package dlq_test

import (
	"context"
	"errors"
	"slices"
	"strconv"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/assay/assay"
	"github.com/assay/assay/dlq"
)

func succeed(context.Context, dlq.Entry) ([]assay.Write, error) { return nil, nil }

// handOver is a durable handler whose workers never come.
func handOver(_ context.Context, e dlq.Entry) ([]assay.Write, error) {
	work := assay.Record{Kind: "work", Key: e.Key, Value: e.Input(), Version: assay.NewVersion()}
	return []assay.Write{{Record: work}}, nil
}

func failing(keys ...string) dlq.Handler {
	return func(_ context.Context, e dlq.Entry) ([]assay.Write, error) {
		if slices.Contains(keys, e.Key) {
			panic("still broken")
		}
		return nil, nil
	}
}

func TestReplayGoesInOrderAndInBatches(t *testing.T) {
	var sizes []int
	next := 0
	report, err := filled(t, 40).Replay(t.Context(), succeed, &dlq.ReplayOptions{By: "ada", Check: func(
		_ context.Context, batch []dlq.Entry,
	) error {
		for _, e := range batch {
			assert.Equal(t, strconv.Itoa(next), e.Key)
			assert.Equal(t, "ada", e.History[1].By)
			next++
		}
		sizes = append(sizes, len(batch))
		return nil
	}})
	require.NoError(t, err)
	assert.Equal(t, []int{5, 25, 10}, sizes)
	assert.Equal(t, report.Selected, report.Resolved)
}

func TestWhenAReplayStops(t *testing.T) {
	refuse := func(context.Context, []dlq.Entry) error { return errors.New("not in the ledger") }
	for name, c := range map[string]struct {
		handler                          dlq.Handler
		opts                             dlq.ReplayOptions
		err                              string
		resolved, failed, pending, after int
	}{
		"dry run": {succeed, dlq.ReplayOptions{DryRun: true}, "", 0, 0, 0, 12},
		"check fails": {
			succeed, dlq.ReplayOptions{Check: refuse, KeepGoing: true}, "not in the ledger", 5, 0, 0, 7,
		},
		"first batch fails":  {failing("3"), dlq.ReplayOptions{}, "1 of a batch of 5", 4, 1, 0, 7},
		"keep going":         {failing("3"), dlq.ReplayOptions{KeepGoing: true}, "", 11, 1, 0, 0},
		"one fails later":    {failing("5"), dlq.ReplayOptions{Batch: 2}, "", 11, 1, 0, 0},
		"a batch fails":      {failing("5", "6"), dlq.ReplayOptions{Batch: 2}, "2 of a batch of 2", 5, 2, 0, 5},
		"no workers":         {handOver, dlq.ReplayOptions{}, "no worker has finished 5", 0, 0, 5, 7},
		"without waiting":    {handOver, dlq.ReplayOptions{Wait: -1}, "", 0, 0, 12, 0},
		"check without wait": {handOver, dlq.ReplayOptions{Wait: -1, Check: refuse}, "cannot check", 0, 0, 0, 0},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				q := filled(t, 12)
				r, err := q.Replay(t.Context(), c.handler, &c.opts)
				if c.err == "" {
					require.NoError(t, err)
				} else {
					require.ErrorContains(t, err, c.err)
				}
				assert.Equal(t, []int{c.resolved, c.failed, c.pending, c.after},
					[]int{len(r.Resolved), len(r.Failed), len(r.Pending), r.Remaining})
				assert.Len(t, keys(t, q, dlq.Filter{Status: dlq.Open}), 12-c.resolved-c.pending)
			})
		})
	}
}

func TestReplaySurvivesInterruption(t *testing.T) {
	q := filled(t, 20)
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	calls := map[string]int{}
	handler := func(_ context.Context, e dlq.Entry) ([]assay.Write, error) {
		if calls[e.Key]++; e.Key == "7" {
			cancel()
		}
		return nil, nil
	}
	first, err := q.Replay(ctx, handler, nil)
	assert.Equal(t, assay.KindCanceled, assay.KindOf(err))
	assert.Len(t, first.Resolved, 8)
	second, err := q.Replay(t.Context(), handler, nil)
	require.NoError(t, err)
	assert.Len(t, second.Resolved, 12)
	for key, n := range calls {
		assert.Equal(t, 1, n, key)
	}
}

func TestTwoPeopleReplayAtOnce(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		q := filled(t, 60)
		var mu sync.Mutex
		var order []int
		handler := func(ctx context.Context, e dlq.Entry) ([]assay.Write, error) {
			time.Sleep(time.Second)
			mu.Lock()
			defer mu.Unlock()
			n, _ := strconv.Atoi(e.Key)
			order = append(order, n)
			return failing("9")(ctx, e)
		}
		var wg sync.WaitGroup
		for range 2 {
			wg.Go(func() {
				r, err := q.Replay(t.Context(), handler, &dlq.ReplayOptions{KeepGoing: true})
				assert.NoError(t, err)
				assert.Equal(t, 60, len(r.Resolved)+len(r.Failed)+len(r.Skipped))
			})
		}
		wg.Wait()
		assert.Len(t, order, 60)
		assert.IsIncreasing(t, order)
	})
}

func TestAStuckReplayHoldsUpNoOther(t *testing.T) {
	for name, deadline := range map[string]time.Duration{"its deadline": time.Second, "the timeout": 48 * time.Hour} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				q, start := filled(t, 2), time.Now()
				ctx, cancel := context.WithTimeout(t.Context(), deadline)
				defer cancel()
				var wg sync.WaitGroup
				defer wg.Wait()
				wg.Go(func() {
					r, _ := q.Replay(ctx, func(context.Context, dlq.Entry) ([]assay.Write, error) {
						<-t.Context().Done()
						return nil, nil
					}, &dlq.ReplayOptions{Filter: dlq.Filter{Key: "0"}})
					assert.Empty(t, r.Resolved)
				})
				synctest.Wait()
				other, stop := context.WithTimeout(t.Context(), time.Hour)
				defer stop()
				r, err := q.Replay(other, succeed, &dlq.ReplayOptions{Filter: dlq.Filter{Key: "1"}})
				require.NoError(t, err)
				assert.Len(t, r.Resolved, 1)
				assert.Less(t, time.Since(start), min(deadline, 30*time.Minute)+15*time.Second)
				assert.Equal(t, []string{"0"}, keys(t, q, dlq.Filter{Status: dlq.Open}))
			})
		})
	}
}
