package job_test

import (
	"context"
	"errors"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/assay/assay"
	"github.com/assay/assay/dlq"
	"github.com/assay/assay/internal/dev/testenv"
	"github.com/assay/assay/job"
)

// hang blocks, whatever its caller's context does, until the test ends or a day has passed.
func (w *world) hang() {
	select {
	case <-w.Context().Done():
	case <-time.After(24 * time.Hour):
	}
}

func TestAStuckStageIsLeftBehind(t *testing.T) {
	inWorld(t, func(w *world) {
		j := w.start(func(ctx context.Context, in int) (int, error) {
			if in == 0 {
				w.hang()
			}
			return w.logKey(ctx, in)
		}, &job.Options{Workers: 1, Timeout: time.Second})
		start := time.Now()
		w.submit(j, "a-stuck", 0, nil)
		w.submit(j, "b", 1, nil)
		e := w.dead(j, "a-stuck")
		assert.Equal(w, []any{assay.KindTimeout, 4}, []any{e.Kind, e.Attempts})
		assert.Less(w, time.Since(start), 3*time.Minute)
		assert.Equal(w, []string{"b"}, w.logged())
	})
}

func TestAStuckStageDoesNotHoldUpAShutdownOrOverwrite(t *testing.T) {
	inWorld(t, func(w *world) {
		j := w.job(func(context.Context, int) (int, error) { time.Sleep(10 * time.Minute); return -1, nil }, nil)
		w.submit(j, "k", 1, nil)
		stop := w.run(j)
		time.Sleep(time.Second)
		start := time.Now()
		stop()
		assert.Equal(w, time.Minute, time.Since(start), "the grace period and a lease")
		w.start(w.logKey, nil)
		time.Sleep(11 * time.Minute)
		assert.Equal(w, 2, w.result(j, "k"))
	})
}

func TestAStuckEffectIsNotSentAgain(t *testing.T) {
	inWorld(t, func(w *world) {
		mail := job.Effect[int, int]{
			Name:   "mail",
			Do:     func(context.Context, string, int) (int, error) { w.log("sending"); w.hang(); return 0, nil },
			Lookup: func(context.Context, string, int) (int, bool, error) { return 0, false, nil },
		}
		j := w.start(mail.Run, &job.Options{Timeout: time.Second})
		w.submit(j, "k", 1, nil)
		e := w.dead(j, "k")
		assert.Equal(w, assay.KindOutcomeUnknown, e.Kind)
		require.NoError(w, job.Settle(w.Context(), w.store, e, job.Outcome{Happened: true, Result: []byte("7")}))
		w.replay(j)
		assert.Equal(w, 7, w.result(j, "k"))

		guard, err := job.NewGuard(w.store, mail, &job.GuardOptions{Timeout: time.Second})
		require.NoError(w, err)
		go guard.Do(w.Context(), "k", 1) //nolint:errcheck // It is stuck.
		time.Sleep(time.Second)
		_, err = guard.Do(w.Context(), "k", 1)
		assert.Equal(w, assay.KindOutcomeUnknown, assay.KindOf(err))
		assert.Len(w, w.logged(), 2, "once by the job, and once by the guard")
	})
}

func TestAHugeErrorIsCut(t *testing.T) {
	inWorld(t, func(w *world) {
		huge := errors.New("start " + strings.Repeat("ü", 6<<20) + " end")
		j := w.start(func(context.Context, int) (int, error) {
			w.log("ran")
			cause := &assay.Error{Kind: assay.KindBadRequest, Err: huge}
			return 0, &assay.Error{Kind: assay.KindBadRequest, Err: huge, Causes: []*assay.Error{cause, cause, cause}}
		}, nil)
		w.submit(j, "k", 1, nil)
		e := w.dead(j, "k")
		assert.Equal(w, assay.KindBadRequest, e.Kind)
		assert.Regexp(w, `^test: bad_request: start ü+ … \(\d+ bytes cut\) … ü+ end$`, e.Message)
		assert.Len(w, w.logged(), 1)
	})
}

func TestOnlyKillersAreBuried(t *testing.T) {
	for _, healthyJob := range []string{"test", "other"} {
		t.Run(healthyJob, func(t *testing.T) {
			inWorld(t, func(w *world) {
				front, err := job.New(w.store, healthyJob, w.logKey, nil)
				require.NoError(w, err)
				w.submit(front, "healthy", 60, nil)
				killers := w.job(w.logKey, nil)
				for restart := 0; ; restart++ {
					st, err := front.Get(w.Context(), "healthy")
					require.NoError(w, err)
					require.NotEqual(w, job.Dead, st.State)
					require.Less(w, restart, 30)
					if st.State == job.Done {
						break
					}
					time.Sleep(31 * time.Second) // The leases lapse.
					w.submit(killers, "killer-"+strconv.Itoa(restart), 0, nil)
					w.process("test", healthyJob)
				}
			})
		})
	}
}

// process runs jobs on one Store until the input 0 kills them all. Other inputs take that many seconds.
func (w *world) process(names ...string) {
	store := &testenv.FaultyStore{Store: w.store}
	alive, kill := context.WithCancel(w.Context())
	defer kill()
	var running sync.WaitGroup
	for _, name := range names {
		j, err := job.New(store, name, func(_ context.Context, seconds int) (int, error) {
			select {
			case <-time.After(time.Duration(seconds+1) * time.Second):
			case <-alive.Done():
			}
			if seconds == 0 {
				store.Down.Store(true)
				kill()
			}
			return 0, nil
		}, nil)
		require.NoError(w, err)
		running.Go(func() { assert.NoError(w, j.Run(alive)) })
	}
	running.Wait()
}

// unreadable is a Store that cannot read the states of jobs while broken is set.
type unreadable struct {
	assay.Store
	broken atomic.Bool
}

func (s *unreadable) Get(ctx context.Context, kind, key string) (assay.Record, error) {
	if kind == "job.state" && s.broken.Load() {
		return assay.Record{}, errors.New("connection reset")
	}
	return s.Store.Get(ctx, kind, key)
}

func TestAStoreErrorInAReplayKeepsTheReason(t *testing.T) {
	inWorld(t, func(w *world) {
		j := w.start(func(context.Context, int) (int, error) {
			return 0, assay.Errorf(assay.KindBadRequest, "no")
		}, nil)
		w.submit(j, "k", 1, nil)
		was := w.dead(j, "k")
		store := &unreadable{Store: w.store}
		store.broken.Store(true)
		report, err := w.letters().Replay(w.Context(), job.Reopen(store), nil)
		require.NoError(w, err)
		assert.Len(w, report.Failed, 1)
		e := w.entry("k")
		assert.Equal(w, []any{dlq.Open, was.Kind, was.Reason, was.Message, was.Attempts},
			[]any{e.Status, e.Kind, e.Reason, e.Message, e.Attempts})
		assert.Contains(w, e.History[len(e.History)-1].Note, "connection reset")
	})
}
