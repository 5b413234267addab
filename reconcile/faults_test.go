package reconcile_test

import (
	"context"
	"fmt"
	"iter"
	"math/rand/v2"
	"slices"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/assay/assay"
	"github.com/assay/assay/adapter/memory"
	"github.com/assay/assay/dlq"
	"github.com/assay/assay/job"
	"github.com/assay/assay/reconcile"
)

// flaky is a Store that is slow, fails reads, and fails commits before or after they take effect.
type flaky struct {
	assay.Store
	mu   sync.Mutex
	dice *rand.Rand
}

func (f *flaky) roll(n int) int {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.dice.IntN(n)
}

func (f *flaky) fault() error {
	if time.Sleep(time.Duration(f.roll(20)) * time.Millisecond); f.roll(25) == 0 {
		return assay.Errorf(assay.KindUnavailable, "the connection broke")
	}
	return nil
}

func (f *flaky) Get(ctx context.Context, kind, key string) (assay.Record, error) {
	if err := f.fault(); err != nil {
		return assay.Record{}, err
	}
	return f.Store.Get(ctx, kind, key)
}

func (f *flaky) Commit(ctx context.Context, writes ...assay.Write) error {
	err := f.fault()
	if err == nil {
		err = f.Store.Commit(ctx, writes...)
	}
	if err == nil {
		err = f.fault()
	}
	return err
}

// Senders repeat, workers are restarted, and two people recover and replay at
// once and keep being interrupted, all on a Store that fails.
func TestRecoveryUnderRandomFaults(t *testing.T) {
	for seed := range uint64(4) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) { recoverUnderFaults(t, seed) })
		})
	}
}

func recoverUnderFaults(t *testing.T, seed uint64) {
	store := &flaky{Store: memory.NewStore(), dice: rand.New(rand.NewPCG(seed, 1))}
	w := &world{t: t, start: time.Now(), rejecting: true}
	book := job.Effect[string, bool]{
		Name: "book",
		Do: func(_ context.Context, _, key string) (_ bool, err error) {
			w.set(func() {
				switch fate := store.roll(8); {
				case w.rejecting && fate < 4:
					err = assay.Errorf(assay.KindAuth, "the token has expired")
				case fate == 7:
					err = assay.Errorf(assay.KindServer, "it failed")
				default:
					if w.target = append(w.target, reconcile.Item{Key: key, Time: time.Now()}); fate == 6 {
						err = assay.Errorf(assay.KindTimeout, "the reply was lost")
					}
				}
			})
			return true, err
		},
		Lookup: func(_ context.Context, _, key string) (bool, bool, error) {
			return true, slices.Contains(w.booked(), key), store.fault()
		},
	}
	process := func() *job.Job[string, bool] {
		j, err := job.New(store, "invoices", book.Run, &job.Options{
			Effects: []job.AnyEffect{book}, Grace: -1, Poll: 3 * time.Second,
		})
		require.NoError(t, err)
		return j
	}
	briefly := func(ctx context.Context, do func(context.Context) error) error {
		ctx, cancel := context.WithTimeout(ctx, time.Duration(1+store.roll(20_000))*time.Millisecond)
		defer cancel()
		return do(ctx)
	}
	for range 2 {
		j := process()
		defer background(t, func(ctx context.Context) (err error) {
			for ctx.Err() == nil && err == nil {
				err = briefly(ctx, j.Run)
			}
			return err
		})()
	}

	orders, sender := numbered(30), process()
	for _, key := range orders {
		w.source = append(w.source, reconcile.Item{Key: key, Time: time.Now()})
		for range store.roll(3) {
			_, _ = sender.Submit(t.Context(), key, key, nil) // This sender never tries again.
		}
	}
	time.Sleep(2 * time.Second)
	w.set(func() { w.rejecting = false })

	var people sync.WaitGroup
	for range 2 {
		j := process()
		r, err := reconcile.New(store, j, reconcile.Sides[string]{
			Source: listOf(w.source...),
			Target: func(ctx context.Context, window reconcile.Window) (items iter.Seq2[reconcile.Item, error]) {
				w.set(func() { items = listOf(slices.Clone(w.target)...)(ctx, window) })
				return items
			},
			Fetch: func(_ context.Context, key string) (string, error) { return key, store.fault() },
		}, nil)
		require.NoError(t, err)
		people.Go(func() {
			var err error
			for range 300 {
				_ = briefly(t.Context(), func(ctx context.Context) error { _, err := j.Replay(ctx, nil); return err })
				if err = briefly(t.Context(), func(ctx context.Context) error {
					_, err := r.Recover(ctx, w.plan())
					return err
				}); err == nil {
					break
				}
			}
			assert.NoError(t, err)
		})
	}
	people.Wait()
	time.Sleep(5 * time.Minute)

	assert.ElementsMatch(t, orders, w.booked())
	letters, err := dlq.New(store.Store, nil)
	require.NoError(t, err)
	stuck, err := letters.Summary(t.Context(), dlq.Filter{Status: dlq.Replayed})
	require.NoError(t, err)
	assert.Zero(t, stuck.Total)
	w.job, err = job.New(store.Store, "invoices", book.Run, nil)
	require.NoError(t, err)
	counts, err := w.job.Counts(t.Context(), "")
	require.NoError(t, err)
	assert.Zero(t, counts.Queued+counts.Running)
	assert.False(t, w.paused())
}
