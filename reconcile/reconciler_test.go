package reconcile_test

import (
	"context"
	"fmt"
	"iter"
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

// world is a source, a job and a target that stamps what it gets with its own time.
type world struct {
	t     *testing.T
	store assay.Store
	job   *job.Job[string, bool]
	start time.Time

	mu             sync.Mutex
	source, target []reconcile.Item
	fetches        int
	fetchErr       map[string]error
	listErr        error
	copies         int // that one booking writes
	rejecting      bool
}

func inWorld(t *testing.T, lookup bool, test func(*world)) {
	synctest.Test(t, func(t *testing.T) {
		w := &world{t: t, store: memory.NewStore(), start: time.Now(), copies: 1, fetchErr: map[string]error{}}
		book := job.Effect[string, bool]{Name: "book", Do: func(_ context.Context, _, key string) (bool, error) {
			w.mu.Lock()
			defer w.mu.Unlock()
			if w.rejecting {
				return false, assay.Errorf(assay.KindAuth, "the token has expired")
			}
			w.target = append(w.target, slices.Repeat([]reconcile.Item{{Key: key, Time: time.Now()}}, w.copies)...)
			return true, nil
		}}
		if lookup {
			book.Lookup = func(_ context.Context, _, key string) (bool, bool, error) {
				return true, slices.Contains(w.booked(), key), nil
			}
		}
		var err error
		w.job, err = job.New(w.store, "invoices", book.Run, &job.Options{
			Effects: []job.AnyEffect{book}, Poll: 20 * time.Second,
		})
		require.NoError(t, err)
		defer background(t, w.job.Run)()
		test(w)
	})
}

func background(t *testing.T, run func(context.Context) error) (stop func()) {
	ctx, cancel := context.WithCancel(t.Context())
	var wg sync.WaitGroup
	wg.Go(func() { assert.NoError(t, run(ctx)) })
	return func() { cancel(); wg.Wait() }
}

func (w *world) set(change func()) {
	w.mu.Lock()
	defer w.mu.Unlock()
	change()
}

func (w *world) booked() (keys []string) {
	w.set(func() {
		for _, item := range w.target {
			keys = append(keys, item.Key)
		}
	})
	return keys
}

// order adds keys to the source, a minute apart, and delivers them or not.
func (w *world) order(deliver bool, keys ...string) {
	for _, key := range keys {
		w.set(func() { w.source = append(w.source, reconcile.Item{Key: key, Time: time.Now()}) })
		if deliver {
			_, err := w.job.Submit(w.t.Context(), key, key, nil)
			require.NoError(w.t, err)
		}
		time.Sleep(time.Minute)
	}
}

func (w *world) reconciler(opts *reconcile.Options) *reconcile.Reconciler {
	list := func(items *[]reconcile.Item) reconcile.Lister {
		return func(ctx context.Context, window reconcile.Window) iter.Seq2[reconcile.Item, error] {
			w.mu.Lock()
			defer w.mu.Unlock()
			if err := w.listErr; err != nil {
				return func(yield func(reconcile.Item, error) bool) { yield(reconcile.Item{}, err) }
			}
			return listOf(slices.Clone(*items)...)(ctx, window)
		}
	}
	r, err := reconcile.New(w.store, w.job, reconcile.Sides[string]{
		Source: list(&w.source), Target: list(&w.target),
		Fetch: func(_ context.Context, key string) (_ string, err error) {
			w.set(func() { w.fetches++; err = w.fetchErr[key] })
			return key, err
		},
	}, opts)
	require.NoError(w.t, err)
	return r
}

func (w *world) paused() bool {
	p, err := w.job.Paused(w.t.Context())
	require.NoError(w.t, err)
	return p != nil
}

func (w *world) plan() reconcile.Plan {
	return reconcile.Plan{ID: "outage", Owner: "owner", Window: reconcile.Window{From: w.start}}
}

func numbered(n int) (keys []string) {
	for i := range n {
		keys = append(keys, fmt.Sprint("k", i))
	}
	return keys
}

var errGone = assay.Errorf(assay.KindNotFound, "gone")

func TestCheckFilesEachMissingKeyOnce(t *testing.T) {
	inWorld(t, true, func(w *world) {
		t, r := w.t, w.reconciler(&reconcile.Options{MaxListed: 2})
		w.order(true, "ok")
		w.set(func() { w.rejecting = true })
		w.order(true, "failed")
		w.order(false, "flaky", "never", "gone")
		time.Sleep(time.Hour)
		w.order(false, "under way")
		w.fetchErr["gone"], w.fetchErr["failed"] = errGone, errGone
		w.fetchErr["flaky"] = assay.Errorf(assay.KindServer, "502")

		report, err := r.Check(t.Context(), reconcile.Window{From: w.start})
		assert.Equal(t, assay.KindServer, assay.KindOf(err))
		assert.Equal(t, [][]string{{"never"}, {"failed"}, {"gone"}, {"flaky"}},
			[][]string{report.Added, report.Waiting, report.Lost, report.Failed})

		delete(w.fetchErr, "flaky")
		w.fetches = 0
		report, err = r.Check(t.Context(), reconcile.Window{From: w.start})
		require.NoError(t, err)
		assert.Equal(t, [][]string{{"flaky"}, {"failed", "never"}}, [][]string{report.Added, report.Waiting})
		assert.Equal(t, 2, w.fetches)
		dead, _ := dlq.New(w.store, nil)
		e, err := dead.Get(t.Context(), dlq.ID(job.Source, "invoices", "never"))
		require.NoError(t, err)
		assert.JSONEq(t, `"never"`, string(e.Payload))

		stored := collect(t, r.Reports(t.Context()))
		require.Len(t, stored, 1)
		assert.True(t, stored[0].Truncated)
		assert.Equal(t, []int{4, 2, 4}, []int{stored[0].Counts.Missing, len(stored[0].Missing), len(report.Missing)})
	})
}

func collect[T any](t *testing.T, seq iter.Seq2[T, error]) (all []T) {
	for v, err := range seq {
		require.NoError(t, err)
		all = append(all, v)
	}
	return all
}

func TestLateWorkAlarmsNoWindowButALateCopyDoes(t *testing.T) {
	inWorld(t, true, func(w *world) {
		t, r := w.t, w.reconciler(nil)
		w.order(true, "copied")
		w.order(false, "late")
		time.Sleep(90 * time.Minute)
		first := reconcile.Window{From: w.start, Before: w.start.Add(time.Hour)}
		_, err := r.Check(t.Context(), first)
		require.NoError(t, err)
		_, err = w.job.Replay(t.Context(), nil)
		require.NoError(t, err)
		report, err := r.Check(t.Context(), first)
		require.NoError(t, err)
		assert.True(t, report.Clean(), report)

		w.set(func() {
			w.target = append(w.target, reconcile.Item{Key: "copied", Time: time.Now()},
				reconcile.Item{Key: "stray", Time: time.Now()})
		})
		time.Sleep(time.Hour)
		report, err = r.Check(t.Context(), reconcile.Window{From: first.Before})
		require.NoError(t, err)
		assert.Equal(t, []string{"stray"}, keys(report.Unexpected))
		assert.Equal(t, []string{"copied"}, keys(report.Duplicate))
	})
}

func TestScheduleLeavesNoGapAcrossRestartsFailuresAndProcesses(t *testing.T) {
	inWorld(t, true, func(w *world) {
		t, opts := w.t, &reconcile.Options{Every: time.Hour, Start: w.start}
		stop := background(t, w.reconciler(opts).Run)
		time.Sleep(70 * time.Minute)
		stop()
		w.order(false, "never")
		time.Sleep(2 * time.Hour)

		w.set(func() { w.listErr = assay.Errorf(assay.KindServer, "502") })
		opts.Start = time.Now()
		r := w.reconciler(opts)
		defer background(t, r.Run)()
		defer background(t, w.reconciler(opts).Run)()
		time.Sleep(10 * time.Minute)
		assert.Len(t, collect(t, r.Reports(t.Context())), 1)
		w.set(func() { w.listErr = nil })
		time.Sleep(time.Hour)

		reports := collect(t, r.Reports(t.Context()))
		slices.Reverse(reports)
		require.Len(t, reports, 4)
		for i, report := range reports {
			assert.Equal(t, time.Duration(i)*time.Hour, report.Window.From.Sub(w.start))
			assert.Equal(t, i != 1, report.Clean())
		}
	})
}

func TestRecoverSurvivesAnInterruptionAfterEveryStep(t *testing.T) {
	for cut := 1; cut <= 5; cut++ {
		inWorld(t, true, func(w *world) {
			t, all := w.t, numbered(40)
			w.order(true, all[:5]...)
			w.set(func() { w.rejecting = true })
			w.order(true, all[5:20]...)
			w.set(func() { w.rejecting = false })
			w.order(false, all[20:]...)

			ctx, cancel := context.WithCancel(t.Context())
			defer cancel()
			plan := w.plan()
			plan.Progress = func(s reconcile.Step) {
				if s.Number == cut {
					cancel()
				}
			}
			first, err := w.reconciler(nil).Recover(ctx, plan)
			assert.Equal(t, assay.KindCanceled, assay.KindOf(err))
			assert.True(t, w.paused())
			w.order(true, "during the pause")
			assert.NotContains(t, w.booked(), "during the pause")

			r := w.reconciler(nil)
			got, err := r.Recover(t.Context(), reconcile.Plan{ID: "outage", Owner: "deputy"})
			require.NoError(t, err)
			assert.Equal(t, reconcile.Succeeded, got.Status)
			assert.True(t, first.Window.Before.Equal(got.Window.Before))
			assert.Equal(t, []int{35, 40}, []int{got.Found.Counts.Missing, got.Recount.Counts.Matched})
			time.Sleep(time.Minute)
			assert.ElementsMatch(t, append(all, "during the pause"), w.booked())

			stored, err := r.Recovery(t.Context(), "outage")
			require.NoError(t, err)
			assert.Equal(t, []string{"owner", "deputy"}, []string{stored.Steps[0].By, stored.Owner})
			again, err := r.Recover(t.Context(), w.plan())
			require.NoError(t, err)
			assert.Equal(t, stored, again)
			assert.False(t, w.paused())
			assert.Len(t, collect(t, r.Recoveries(t.Context())), 1)
		})
	}
}

func TestRecoverRefusesAJobThatCouldDouble(t *testing.T) {
	inWorld(t, false, func(w *world) {
		w.order(false, "never")
		got, err := w.reconciler(nil).Recover(w.t.Context(), w.plan())
		assert.ErrorContains(w.t, err, "not idempotent")
		assert.Equal(w.t, reconcile.Refused, got.Status)
		assert.Empty(w.t, w.booked())
		assert.True(w.t, w.paused())
	})
}

func TestRecoverStopsAfterAHandfulIfTheTargetDisagrees(t *testing.T) {
	for _, copies := range []int{0, 2} {
		inWorld(t, true, func(w *world) {
			w.set(func() { w.copies = copies })
			w.order(false, numbered(20)...)
			got, err := w.reconciler(nil).Recover(w.t.Context(), w.plan())
			assert.ErrorContains(w.t, err, "5 of 5 replayed keys are not there exactly once")
			assert.Equal(w.t, reconcile.Stopped, got.Status)
			assert.Len(w.t, w.booked(), 5*copies)
			assert.True(w.t, w.paused())
		})
	}
}

func TestOnlyTheRecountOrTheOwnerEndsARecovery(t *testing.T) {
	inWorld(t, true, func(w *world) {
		t, r, plan := w.t, w.reconciler(nil), w.plan()
		require.NoError(t, w.job.Pause(t.Context(), "owner", "by hand"))
		w.order(true, "queued")
		w.order(false, "gone")
		w.fetchErr["gone"], w.fetchErr["queued"] = errGone, errGone
		got, err := r.Recover(t.Context(), plan)
		assert.Equal(t, assay.KindConflict, assay.KindOf(err))
		assert.Equal(t, []string{"gone"}, got.Recount.Lost)
		assert.Equal(t, []string{"queued"}, w.booked())
		assert.True(t, w.paused())

		moved := plan
		moved.Window.From = w.start.Add(time.Minute)
		_, err = r.Recover(t.Context(), moved)
		assert.ErrorContains(t, err, "is fixed at")

		plan.Accept = map[string]string{"gone": "billed by hand"}
		got, err = r.Recover(t.Context(), plan)
		require.NoError(t, err)
		assert.Equal(t, plan.Accept, got.Accepted)
		assert.False(t, w.paused())
	})
}

func TestRecoverRefusesAnIncompletePlan(t *testing.T) {
	inWorld(t, true, func(w *world) {
		time.Sleep(time.Hour)
		for _, spoil := range []func(*reconcile.Plan){
			func(p *reconcile.Plan) { p.Owner = " " },
			func(p *reconcile.Plan) { p.ID = "" },
			func(p *reconcile.Plan) { p.Window.From = time.Time{} },
			func(p *reconcile.Plan) { p.Window.Before = time.Now().Add(time.Hour) },
			func(p *reconcile.Plan) { p.Accept = map[string]string{"a": ""} },
		} {
			plan := w.plan()
			spoil(&plan)
			_, err := w.reconciler(nil).Recover(w.t.Context(), plan)
			assert.Equal(w.t, assay.KindInvalidInput, assay.KindOf(err))
			assert.False(w.t, w.paused())
		}
	})
}

func TestARedeliveryInALaterWindowIsNotMissing(t *testing.T) {
	inWorld(t, true, func(w *world) {
		t, r := w.t, w.reconciler(nil)
		w.order(true, "fine", "doubled", "removed")
		w.set(func() { w.target[2].Key = "doubled" })
		time.Sleep(2 * time.Hour)
		w.order(true, "fine", "doubled", "removed")
		time.Sleep(time.Hour)
		report, err := r.Check(t.Context(), reconcile.Window{From: w.start.Add(time.Hour)})
		require.NoError(t, err)
		assert.Equal(t, reconcile.Counts{Source: 3, Matched: 1, Missing: 1, Duplicate: 1}, report.Counts)
		assert.Equal(t, []string{"removed"}, report.Added)
		assert.Equal(t, []string{"doubled"}, keys(report.Duplicate))
	})
}
