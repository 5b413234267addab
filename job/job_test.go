package job_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/assay/assay"
	"github.com/assay/assay/adapter/memory"
	"github.com/assay/assay/dlq"
	"github.com/assay/assay/internal/dev/testenv"
	"github.com/assay/assay/job"
)

func TestOncePerKeyAcrossPools(t *testing.T) {
	inWorld(t, func(w *world) {
		jobs := []*intJob{w.start(w.logKey, nil), w.start(w.logKey, nil), w.start(w.logKey, nil)}
		var wg sync.WaitGroup
		for i := range 150 {
			wg.Go(func() {
				out, err := jobs[i%3].Do(w.Context(), strconv.Itoa(i/3), i/3)
				assert.NoError(w, err)
				assert.Equal(w, i/3*2, out)
			})
		}
		wg.Wait()
		assert.Len(w, w.logged(), 50)
		st, err := jobs[0].Submit(w.Context(), "7", 7, nil)
		require.NoError(w, err)
		assert.True(w, st.Duplicate)
		assert.Equal(w, 14, st.Result)
		_, err = jobs[0].Submit(w.Context(), "7", 8, nil)
		assert.Equal(w, assay.KindConflict, assay.KindOf(err))
	})
}

func TestTheSamePayloadInOtherWords(t *testing.T) {
	j, err := job.New(memory.NewStore(), "raw", func(context.Context, json.RawMessage) (int, error) {
		return 0, nil
	}, nil)
	require.NoError(t, err)
	for i, payload := range []string{
		`{"a":9007199254740993,"b":"ü"}`, `{ "b": "\u00fc", "a": 9007199254740993 }`, `{"a":9007199254740992,"b":"ü"}`,
	} {
		_, err := j.Submit(t.Context(), "k", json.RawMessage(payload), nil)
		assert.Equal(t, i == 2, err != nil, payload)
	}
}

func TestADocumentFetchedAgainUnderItsDigest(t *testing.T) {
	j, err := job.New(memory.NewStore(), "pages", func(context.Context, *assay.Document) (int, error) {
		return 0, nil
	}, nil)
	require.NoError(t, err)
	page := func(text string, fetched int64) *assay.Document {
		return &assay.Document{Text: text, Pages: []assay.Page{{FetchedAt: time.Unix(fetched, 0)}}}
	}
	key := "staff/" + page("Ada", 1).Digest()
	for i := range int64(2) {
		status, err := j.Submit(t.Context(), key, page("Ada", i), nil)
		require.NoError(t, err)
		assert.Equal(t, i == 1, status.Duplicate)
	}
	_, err = j.Submit(t.Context(), key, page("Bo", 0), nil)
	assert.Equal(t, assay.KindConflict, assay.KindOf(err))
}

func TestBadInputIsRefused(t *testing.T) {
	stage := func(context.Context, any) (int, error) { return 0, nil }
	store := memory.NewStore()
	for name, opts := range map[string]*job.Options{
		"": nil, "a/b": nil, "w": {Workers: -1}, "l": {Lease: 30}, "b": {MaxBytes: 1 << 30},
		"e": {Effects: []job.AnyEffect{job.Effect[int, int]{Name: "e"}}},
	} {
		_, err := job.New(store, name, stage, opts)
		assert.Equal(t, assay.KindInvalidInput, assay.KindOf(err), name)
	}
	j, err := job.New(store, "ok", stage, &job.Options{MaxBytes: 10})
	require.NoError(t, err)
	for key, in := range map[string]any{
		"": 1, "\xff": 1, strings.Repeat("k", 401): 1, "large": "0123456789", "func": stage,
	} {
		_, err := j.Submit(t.Context(), key, in, nil)
		assert.Equal(t, assay.KindInvalidInput, assay.KindOf(err), key)
	}
	_, err = j.Submit(t.Context(), "k", 1, &job.SubmitOptions{Priority: 5})
	assert.Equal(t, assay.KindInvalidInput, assay.KindOf(err))
}

func TestSubmitAcknowledgesOnlyWhatIsStored(t *testing.T) {
	inWorld(t, func(w *world) {
		store := &testenv.FaultyStore{Store: w.store}
		j, err := job.New(store, "test", w.logKey, nil)
		require.NoError(w, err)
		store.Down.Store(true)
		_, err = j.Submit(w.Context(), "a", 1, nil)
		require.EqualError(w, err, "test: the input is not confirmed as stored: unavailable: the disk is full")
		store.Down.Store(false)
		store.LoseReplies.Store(3)
		w.submit(j, "a", 1, nil)
		w.run(j)
		assert.Equal(w, 2, w.result(j, "a"))
		assert.Equal(w, []string{"a"}, w.logged())
	})
}

func TestPrioritiesDelaysAndCounts(t *testing.T) {
	inWorld(t, func(w *world) {
		j := w.job(w.logKey, &job.Options{Workers: 1})
		start := time.Now()
		for _, c := range []struct {
			key  string
			opts job.SubmitOptions
		}{
			{"late", job.SubmitOptions{Priority: 1, NotBefore: start.Add(time.Minute), Group: "g"}},
			{"low", job.SubmitOptions{Priority: 4, Group: "g"}}, {"z", job.SubmitOptions{}},
			{"a", job.SubmitOptions{}}, {"high", job.SubmitOptions{Priority: 1}},
		} {
			w.submit(j, c.key, 1, &c.opts)
			time.Sleep(time.Millisecond)
		}
		w.run(j)
		w.result(j, "low")
		for group, want := range map[string]job.Counts{
			"": {Queued: 1, Done: 4}, "g": {Queued: 1, Done: 1}, "none": {},
		} {
			got, err := j.Counts(w.Context(), group)
			require.NoError(w, err)
			assert.Equal(w, want, got, group)
		}
		for st, err := range j.List(w.Context(), job.Filter{Group: "g", State: job.Queued}) {
			require.NoError(w, err)
			w.log("listed " + st.Key)
		}
		w.result(j, "late")
		assert.GreaterOrEqual(w, time.Since(start), time.Minute)
		assert.Equal(w, []string{"high", "z", "a", "low", "listed late", "late"}, w.logged())
	})
}

func TestWhatFollowsAFailure(t *testing.T) {
	kind := func(k assay.Kind) *assay.Error { return &assay.Error{Kind: k} }
	chain := func(last assay.Kind, first assay.Kind) error {
		return &assay.Error{Kind: last, Causes: []*assay.Error{kind(first), kind(last)}}
	}
	const heals = 10
	for name, c := range map[string]struct {
		err   error
		calls int
	}{
		"500":       {kind(assay.StatusKind(500)), 4},
		"exhausted": {&assay.Error{Kind: assay.KindRateLimit, Exhausted: true}, 4},
		"400":       {kind(assay.StatusKind(400)), 1}, "401": {kind(assay.StatusKind(401)), 1},
		"422":   {kind(assay.StatusKind(422)), 1},
		"plain": {errors.New("boom"), 1}, "panic": {nil, 1},
		"breaker": {kind(assay.KindUnavailable), heals}, "budget": {kind(assay.KindBudget), heals},
		"snooze":                     {job.Snooze(time.Minute), heals},
		"chain with an open breaker": {chain(assay.KindAuth, assay.KindUnavailable), heals},
		"chain with a timeout":       {chain(assay.KindAuth, assay.KindTimeout), 4},
	} {
		t.Run(name, func(t *testing.T) {
			inWorld(t, func(w *world) {
				var calls atomic.Int64
				j := w.start(func(context.Context, int) (int, error) {
					if calls.Add(1) == heals {
						return 0, nil
					}
					if c.err == nil {
						panic("boom")
					}
					return 0, c.err
				}, &job.Options{Poll: time.Minute})
				start := time.Now()
				w.submit(j, "k", 41, nil)
				if c.calls == heals {
					w.result(j, "k")
				} else {
					e := w.dead(j, "k")
					assert.Equal(w, fmt.Sprint("41 test open ", c.calls),
						fmt.Sprintf("%s %s %s %d", e.Payload, e.Stage, e.Status, e.Attempts))
				}
				assert.EqualValues(w, c.calls, calls.Load())
				if c.calls == 4 {
					assert.InDelta(w, 2+4+8, time.Since(start).Seconds(), 3.1)
				}
			})
		})
	}
}

func TestWaitingAndAttemptsAreBounded(t *testing.T) {
	inWorld(t, func(w *world) {
		j := w.start(func(ctx context.Context, in int) (int, error) {
			if in == 0 {
				return 0, &assay.Error{Kind: assay.KindBudget, RetryAfter: time.Hour}
			}
			<-ctx.Done()
			return 0, ctx.Err()
		}, &job.Options{MaxWait: time.Minute, Timeout: time.Second})
		w.submit(j, "waits", 0, nil)
		w.submit(j, "hangs", 1, nil)
		assert.Equal(w, "budget spent", w.dead(j, "waits").Reason)
		assert.Equal(w, assay.KindTimeout, w.dead(j, "hangs").Kind)
	})
}

func TestHeartbeatsKeepALongJob(t *testing.T) {
	inWorld(t, func(w *world) {
		stage := func(ctx context.Context, in int) (int, error) {
			time.Sleep(5 * time.Minute)
			return w.logKey(ctx, in)
		}
		w.start(stage, nil)
		_, err := w.start(stage, nil).Do(w.Context(), "k", 1)
		require.NoError(w, err)
		time.Sleep(6 * time.Minute)
		assert.Equal(w, []string{"k"}, w.logged())
	})
}

func TestAStalledWorkerCannotOverwrite(t *testing.T) {
	inWorld(t, func(w *world) {
		store := &testenv.FaultyStore{Store: w.store}
		wake := make(chan struct{})
		stale, err := job.New(store, "test", func(ctx context.Context, _ int) (int, error) {
			store.Down.Store(true)
			<-wake
			store.Down.Store(false)
			_, err := job.Step(context.WithoutCancel(ctx), "late", func(context.Context) (int, error) {
				w.log("paid")
				return 0, nil
			})
			assert.Error(w, err)
			return -1, nil
		}, &job.Options{Workers: 1})
		require.NoError(w, err)
		w.submit(stale, "k", 1, nil)
		w.run(stale)
		synctest.Wait()
		j := w.start(w.logKey, &job.Options{Attempts: 1})
		assert.Equal(w, 2, w.result(j, "k"), "a crash uses no attempt")
		close(wake)
		time.Sleep(time.Minute)
		assert.Equal(w, 2, w.result(j, "k"))
		assert.Equal(w, []string{"k"}, w.logged())
	})
}

func TestAKillerIsBuriedAndItsNeighboursAreNot(t *testing.T) {
	inWorld(t, func(w *world) {
		j := w.job(w.logKey, nil)
		for i, key := range []string{"a-killer", "b", "c"} {
			w.submit(j, key, i, nil)
		}
		for range 5 {
			w.doomed(nil, func(_ context.Context, in int, die func()) (int, error) {
				if time.Sleep(time.Second); in == 0 {
					die()
				}
				time.Sleep(time.Second)
				return in, nil
			})
		}
		w.run(j)
		e := w.dead(j, "a-killer")
		assert.Equal(w, "worker crash", e.Reason)
		assert.Equal(w, "0", string(e.Payload))
		w.result(j, "b")
		w.result(j, "c")
		assert.NotContains(w, w.logged(), "a-killer")
	})
}

func TestShutdownIsGraceful(t *testing.T) {
	inWorld(t, func(w *world) {
		j := w.job(func(ctx context.Context, seconds int) (int, error) {
			select {
			case <-time.After(time.Duration(seconds) * time.Second):
				return seconds, nil
			case <-ctx.Done():
				return 0, ctx.Err()
			}
		}, &job.Options{Workers: 2, Attempts: 1})
		w.submit(j, "a", 10, nil)
		w.submit(j, "b", 100, nil)
		w.submit(j, "c", 1, nil)
		stop, start := w.run(j), time.Now()
		synctest.Wait()
		stop()
		assert.Equal(w, 30*time.Second, time.Since(start))
		counts, err := j.Counts(w.Context(), "")
		require.NoError(w, err)
		assert.Equal(w, job.Counts{Done: 1, Queued: 2}, counts)
		w.run(j)
		assert.Equal(w, 100, w.result(j, "b"))
	})
}

// bell is a Queue that can lose everything.
type bell struct {
	tasks chan assay.Task
	down  atomic.Bool
}

func (b *bell) Enqueue(_ context.Context, tasks ...assay.Task) error {
	if b.down.Load() {
		return errors.New("down")
	}
	b.tasks <- tasks[0]
	return nil
}

func (b *bell) Consume(ctx context.Context, _ string, _ int, handle func(context.Context, assay.Task) error) error {
	for {
		select {
		case task := <-b.tasks:
			_ = handle(ctx, task)
		case <-ctx.Done():
			return nil
		}
	}
}

type txStore struct{ assay.Store }

func (txStore) InTransaction() bool { return true }

func TestTheQueueIsADoorbell(t *testing.T) {
	inWorld(t, func(w *world) {
		queue := &bell{tasks: make(chan assay.Task, 10)}
		opts := &job.Options{Queue: queue, Poll: time.Minute}
		w.start(w.logKey, opts)
		front := w.job(w.logKey, opts)
		synctest.Wait()
		w.submit(front, "rung", 1, nil)
		synctest.Wait()
		w.submit(front, "tx", 1, &job.SubmitOptions{Tx: txStore{w.store}})
		queue.down.Store(true)
		w.submit(front, "lost", 1, nil)
		synctest.Wait()
		assert.Equal(w, []string{"rung"}, w.logged())
		w.result(front, "tx")
		w.result(front, "lost")
	})
}

func TestPauseHoldsNewWorkButNotReplays(t *testing.T) {
	inWorld(t, func(w *world) {
		w.start(w.logKey, nil)
		j := w.job(w.logKey, nil)
		require.NoError(w, j.Pause(w.Context(), "ada", "recovery"))
		require.NoError(w, j.Pause(w.Context(), "bo", "too"))
		w.submit(j, "held", 1, nil)
		w.submit(j, "queued", 1, nil)
		for _, key := range []string{"queued", "never-submitted"} {
			_, _, err := j.AddMissing(w.Context(), key, 1, time.Now())
			require.NoError(w, err)
		}
		assert.Len(w, w.replay(j).Resolved, 2)
		time.Sleep(time.Minute)
		assert.ElementsMatch(w, []string{"queued", "never-submitted"}, w.logged())
		pause, err := j.Paused(w.Context())
		require.NoError(w, err)
		assert.Equal(w, "ada", pause.By)
		require.NoError(w, j.Resume(w.Context()))
		w.result(j, "held")
		assert.Equal(w, dlq.Resolved, w.entry("queued").Status)
	})
}

func TestAnUnreadableRecordHoldsUpNothing(t *testing.T) {
	inWorld(t, func(w *world) {
		j := w.job(w.logKey, &job.Options{Workers: 1})
		w.submit(j, "a", 1, nil)
		w.submit(j, "b", 1, nil)
		rec, err := w.store.Get(w.Context(), "job.state", "test/a")
		require.NoError(w, err)
		rec.Value = []byte(`{"format":99,"data":{}}`)
		require.NoError(w, w.store.Commit(w.Context(), assay.Write{Record: rec, If: assay.IfAny}))
		w.run(j)
		w.result(j, "b")
		_, err = j.Get(w.Context(), "a")
		assert.ErrorContains(w, err, "upgrade assay")
	})
}

func TestDeleteAndPruneLeaveNothing(t *testing.T) {
	inWorld(t, func(w *world) {
		j := w.start(func(ctx context.Context, in int) (int, error) {
			out, err := job.Step(ctx, "s", func(context.Context) (int, error) { return in, nil })
			switch in {
			case 1:
				return 0, errors.New("dead")
			case 2:
				<-ctx.Done()
			}
			return out, err
		}, nil)
		for i := range 3 {
			w.submit(j, strconv.Itoa(i), i, nil)
		}
		time.Sleep(time.Second)
		n, err := j.Prune(w.Context(), time.Now())
		require.NoError(w, err)
		assert.Equal(w, 1, n)
		require.NoError(w, errors.Join(j.Delete(w.Context(), "1"), j.Delete(w.Context(), "2")))
		time.Sleep(time.Minute)
		for _, kind := range []string{"job.state", "job.checkpoint", "dlq.entry"} {
			counts, err := w.store.Count(w.Context(), assay.Query{Kind: kind}, "")
			require.NoError(w, err)
			assert.Empty(w, counts, kind)
		}
	})
}

func TestCommitsAreShared(t *testing.T) {
	inWorld(t, func(w *world) {
		store := &testenv.FaultyStore{Store: w.store, Before: func(context.Context) { time.Sleep(time.Millisecond) }}
		j, err := job.New(store, "test", w.logKey, &job.Options{Workers: 100})
		require.NoError(w, err)
		front := w.job(w.logKey, nil)
		for i := range 1000 {
			w.submit(front, strconv.Itoa(i), i, nil)
		}
		w.run(j)
		time.Sleep(900 * time.Millisecond)
		assert.Len(w, w.logged(), 1000)
		assert.Less(w, store.Commits.Load(), int64(100))
	})
}
