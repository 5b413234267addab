package job_test

import (
	"context"
	"errors"
	"strconv"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/assay/assay"
	"github.com/assay/assay/internal/dev/testenv"
	"github.com/assay/assay/job"
)

// stepping makes as many checkpoints as its input says, and fails for a negative one.
func stepping(ctx context.Context, n int) (int, error) {
	for i := range max(n, -n) {
		if _, err := job.Step(ctx, strconv.Itoa(i), func(context.Context) (int, error) { return i, nil }); err != nil {
			return 0, err
		}
	}
	if n < 0 {
		return 0, errors.New("dead")
	}
	return n, nil
}

// stored counts the states, checkpoints and dead letters.
func (w *world) stored() (n [3]int) {
	for i, kind := range []string{"job.state", "job.checkpoint", "dlq.entry"} {
		counts, err := w.store.Count(w.Context(), assay.Query{Kind: kind}, "none")
		require.NoError(w, err)
		n[i] = counts[""]
	}
	return n
}

func TestAnInterruptedPruneIsFinishedByTheNext(t *testing.T) {
	for _, steps := range []int{3, -3, 1200} {
		for failing, interrupted := int64(1), true; interrupted; failing++ {
			inWorld(t, func(w *world) {
				w.submit(w.start(stepping, nil), "k", steps, nil)
				time.Sleep(time.Second)
				store := &testenv.FaultyStore{Store: w.store}
				store.Before = func(context.Context) { store.Down.Store(store.Commits.Load() == failing) }
				j, err := job.New(store, "test", stepping, nil)
				require.NoError(w, err)
				prune := j.Prune
				if steps < 0 {
					prune = j.PruneDead
				}
				_, err = prune(w.Context(), time.Now())
				if interrupted = err != nil; interrupted {
					if n := w.stored(); n[0] == 1 {
						assert.Equal(w, max(steps, -steps), n[1], "a key that stays keeps all its checkpoints")
					}
					_, err = prune(w.Context(), time.Now())
					require.NoError(w, err)
				}
				assert.Zero(w, w.stored(), "%d steps, and commit %d fails", steps, failing)
			})
		}
	}
}

func TestWorkersApplyTheRetention(t *testing.T) {
	inWorld(t, func(w *world) {
		j := w.start(stepping, &job.Options{KeepDone: time.Hour, KeepDead: 3 * time.Hour, Poll: time.Minute})
		for key, in := range map[string]int{"done": 1, "missing": 1, "dead": -1, "corrected": -1} {
			w.submit(j, key, in, nil)
		}
		w.submit(j, "queued", 1, &job.SubmitOptions{NotBefore: time.Now().Add(24 * time.Hour)})
		time.Sleep(50 * time.Minute)
		_, _, err := j.AddMissing(w.Context(), "missing", 1, time.Now())
		require.NoError(w, err)
		assert.Equal(w, [3]int{5, 4, 3}, w.stored())
		time.Sleep(time.Hour)
		assert.Equal(w, [3]int{4, 3, 3}, w.stored())
		_, err = w.letters().Correct(w.Context(), w.entry("corrected").ID, "ada", []byte("1"))
		require.NoError(w, err)
		time.Sleep(2 * time.Hour)
		assert.Equal(w, [3]int{3, 2, 2}, w.stored())
		time.Sleep(2 * time.Hour)
		assert.Equal(w, [3]int{2, 1, 1}, w.stored(), "what is queued or missing at the target stays")
	})
}

func TestNames(t *testing.T) {
	inWorld(t, func(w *world) {
		want := []string{"a", "a-1", "a.b", "a0", "b"}
		for _, name := range want {
			j, err := job.New(w.store, name, w.logKey, nil)
			require.NoError(w, err)
			w.submit(j, "1", 1, nil)
			w.submit(j, "ü/2", 1, nil)
		}
		names, err := job.Names(w.Context(), w.store)
		require.NoError(w, err)
		assert.Equal(w, want, names)
	})
}

func TestAGuardPrunesOnlyItsUnknownOutcomesAsDead(t *testing.T) {
	inWorld(t, func(w *world) {
		mail := job.Effect[int, int]{Name: "mail", Do: func(_ context.Context, _ string, in int) (int, error) {
			if in < 0 {
				return 0, errors.New("connection reset")
			}
			return in, nil
		}}
		guard, err := job.NewGuard(w.store, mail, nil)
		require.NoError(w, err)
		_, err = guard.Do(w.Context(), "sent", 1)
		require.NoError(w, err)
		_, err = guard.Do(w.Context(), "unknown", -1)
		require.Equal(w, assay.KindOutcomeUnknown, assay.KindOf(err))
		time.Sleep(time.Second)
		n, err := guard.PruneDead(w.Context(), time.Now())
		require.NoError(w, err)
		assert.Equal(w, []any{1, [3]int{1, 1, 0}}, []any{n, w.stored()})
	})
}
