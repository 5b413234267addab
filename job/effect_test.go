package job_test

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/assay/assay"
	"github.com/assay/assay/dlq"
	"github.com/assay/assay/job"
)

// ledger is a target whose bookings return their amount.
type ledger struct {
	mu       sync.Mutex
	rows     map[string][]int
	sent     []int
	enforced bool
}

func (l *ledger) effect(mode string) job.Effect[int, int] {
	l.enforced = mode == "enforced"
	f := job.Effect[int, int]{Name: "book", Do: l.book, Enforced: l.enforced}
	if mode == "lookup" {
		f.Lookup = l.find
	}
	return f
}

func (l *ledger) book(_ context.Context, key string, amount int) (int, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.sent = append(l.sent, amount); l.rows == nil {
		l.rows = map[string][]int{}
	}
	if !l.enforced || len(l.rows[key]) == 0 {
		l.rows[key] = append(l.rows[key], amount)
	}
	return l.rows[key][0], nil
}

func (l *ledger) find(_ context.Context, key string, _ int) (int, bool, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if len(l.rows[key]) == 0 {
		return 0, false, nil
	}
	return l.rows[key][0], true, nil
}

func (l *ledger) amounts() (all []int) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, rows := range l.rows {
		all = append(all, rows...)
	}
	return all
}

func (l *ledger) wipe() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.rows = nil
}

// crashIn submits the key "k" to a worker that dies within the effect.
func (w *world) crashIn(f job.Effect[int, int], afterSending bool) {
	w.submit(w.job(f.Run, nil), "k", 7, nil)
	w.doomed(nil, func(ctx context.Context, in int, die func()) (int, error) {
		dying := f
		dying.Do = func(ctx context.Context, key string, in int) (int, error) {
			defer die()
			if afterSending {
				return f.Do(ctx, key, in)
			}
			return 0, nil
		}
		return dying.Run(ctx, in)
	})
}

func TestACrashWithinAnEffect(t *testing.T) {
	for _, mode := range []string{"enforced", "lookup", "neither"} {
		for _, sent := range []bool{false, true} {
			t.Run(fmt.Sprint(mode, sent), func(t *testing.T) {
				inWorld(t, func(w *world) {
					var l ledger
					f := l.effect(mode)
					w.crashIn(f, sent)
					j := w.start(func(ctx context.Context, in int) (int, error) { return f.Run(ctx, in+1) }, nil)
					want := 7 // The first input stands.
					if mode == "neither" {
						assert.Equal(w, "outcome unknown", w.dead(j, "k").Reason)
						assert.Len(w, w.replay(j).Failed, 1, "a plain replay does not send it again")
						assert.Equal(w, sent, len(l.amounts()) == 1)
						found := job.Outcome{Happened: sent, Result: []byte("7")}
						require.NoError(w, job.Settle(w.Context(), w.store, w.entry("k"), found))
						assert.Len(w, w.replay(j).Resolved, 1)
						if !sent {
							want = 8
						}
					}
					assert.Equal(w, want, w.result(j, "k"))
					assert.Equal(w, []int{want}, l.amounts())
				})
			})
		}
	}
}

func TestWhichErrorsLeaveAnEffectInDoubt(t *testing.T) {
	for err, inDoubt := range map[error]bool{
		errors.New("EOF"): true, context.DeadlineExceeded: true,
		&assay.Error{Kind: assay.KindServer}:                             true,
		&assay.Error{Kind: assay.KindUnavailable}:                        true,
		&assay.Error{Kind: assay.KindRateLimit, Attempts: 2}:             true,
		&assay.Error{Kind: assay.KindRateLimit}:                          false,
		&assay.Error{Kind: assay.KindUnavailable, RetryAfter: time.Hour}: false,
		job.NotSent(assay.Errorf(assay.KindServer, "refused")):           false,
	} {
		inWorld(t, func(w *world) {
			calls := 0
			g, newErr := job.NewGuard(w.store, job.Effect[int, int]{Name: "test", Do: func(
				context.Context, string, int,
			) (int, error) {
				if calls++; calls == 1 {
					return 0, err
				}
				return 1, nil
			}}, nil)
			require.NoError(w, newErr)
			_, first := g.Do(w.Context(), "k", 1)
			require.ErrorContains(w, first, err.Error())
			_, second := g.Do(w.Context(), "k", 1)
			if inDoubt {
				assert.Equal(w, assay.KindOutcomeUnknown, assay.KindOf(second), err)
				assert.Equal(w, dlq.Open, w.entry("k").Status)
				assert.Equal(w, 1, calls)
			} else {
				assert.NoError(w, second, err)
			}
		})
	}
}

func TestLookupWaitsForALaggingTarget(t *testing.T) {
	inWorld(t, func(w *world) {
		var l ledger
		f := l.effect("lookup")
		f.Lag = 2 * time.Minute
		f.Do = func(ctx context.Context, key string, in int) (int, error) {
			time.AfterFunc(time.Minute, func() { _, _ = l.book(ctx, key, in) })
			return 0, context.DeadlineExceeded
		}
		out, err := w.start(f.Run, nil).Do(w.Context(), "k", 7)
		require.NoError(w, err)
		time.Sleep(5 * time.Minute)
		assert.Equal(w, []int{out}, l.amounts())
	})
}

func TestDoneButMissingAtTheTarget(t *testing.T) {
	for _, mode := range []string{"enforced", "lookup"} {
		inWorld(t, func(w *world) {
			var l ledger
			var price atomic.Int64
			f := l.effect(mode)
			j := w.start(func(ctx context.Context, _ int) (int, error) {
				amount, err := job.Step(ctx, "price", func(context.Context) (int, error) {
					return int(price.Add(100)), nil
				})
				if err != nil {
					return 0, err
				}
				return job.Step(ctx, "around", func(ctx context.Context) (int, error) { return f.Run(ctx, amount) })
			}, &job.Options{Effects: []job.AnyEffect{f}})
			require.NoError(w, j.Idempotent())
			_, err := j.Do(w.Context(), "k", 1)
			require.NoError(w, err)
			for _, reallyMissing := range []bool{true, false, true} {
				if reallyMissing {
					l.wipe()
				}
				for _, want := range []bool{true, false} {
					_, added, err := j.AddMissing(w.Context(), "k", 1, time.Now())
					require.NoError(w, err)
					assert.Equal(w, want, added)
				}
				assert.Len(w, w.replay(j).Resolved, 1)
				assert.Equal(w, []int{100}, l.amounts())
			}
		})
	}
}

func TestStepsAreKeptUntilAPersonSaysOtherwise(t *testing.T) {
	inWorld(t, func(w *world) {
		var l ledger
		f := l.effect("neither")
		j := w.start(func(ctx context.Context, in int) (int, error) {
			if _, err := f.Run(ctx, in); err != nil {
				return 0, err
			}
			out, err := job.Step(ctx, "model", func(context.Context) (int, error) {
				w.log(strconv.Itoa(in))
				return in, nil
			})
			if out == 1 {
				err = assay.Errorf(assay.KindServer, "no")
			}
			return out, err
		}, nil)
		w.submit(j, "k", 1, nil)
		e := w.dead(j, "k")
		w.replay(j)
		assert.Equal(w, []string{"1"}, w.logged())
		assert.Equal(w, 8, w.entry("k").Attempts)

		require.NoError(w, job.ForgetSteps(w.Context(), w.store, e))
		w.replay(j)
		_, err := w.letters().Correct(w.Context(), e.ID, "ada", []byte("2"))
		require.NoError(w, err)
		w.replay(j)
		assert.Equal(w, []string{"1", "1", "2"}, w.logged())
		assert.Equal(w, []int{1}, l.amounts())
		assert.Equal(w, "1", string(w.entry("k").Payload))
		for _, in := range []int{1, 2} {
			out, err := j.Do(w.Context(), "k", in)
			require.NoError(w, err)
			assert.Equal(w, 2, out)
		}
	})
}

func TestNamesInALoop(t *testing.T) {
	inWorld(t, func(w *world) {
		var l ledger
		j := w.start(func(ctx context.Context, withID int) (_ int, err error) {
			f := l.effect("neither")
			if withID == 1 {
				f.ID = strconv.Itoa
			}
			for line := 1; line <= 2 && err == nil; line++ {
				_, err = f.Run(ctx, line)
			}
			return 0, err
		}, nil)
		_, err := j.Do(w.Context(), "with", 1)
		require.NoError(w, err)
		assert.ElementsMatch(w, []int{1, 2}, l.amounts())
		_, err = j.Do(w.Context(), "without", 0)
		assert.ErrorContains(w, err, `"book" is used for two steps`)
	})
}

func TestIdempotentVouchesOnlyForWhatItKnows(t *testing.T) {
	inWorld(t, func(w *world) {
		f := new(ledger).effect("neither")
		require.ErrorContains(w, w.job(f.Run, nil).Idempotent(), "does not declare")
		require.ErrorContains(w, w.job(f.Run, &job.Options{Effects: []job.AnyEffect{f}}).Idempotent(), `["book"]`)
		j := w.start(f.Run, &job.Options{NoEffects: true})
		require.NoError(w, j.Idempotent())
		_, err := j.Do(w.Context(), "k", 1)
		assert.ErrorContains(w, err, "not in the job's Options.Effects")
	})
}

func TestGuardRunsOnceForConcurrentCallers(t *testing.T) {
	inWorld(t, func(w *world) {
		var wg sync.WaitGroup
		for range 20 {
			g, err := job.NewGuard(w.store, job.Effect[int, int]{Name: "test", Do: func(
				ctx context.Context, _ string, in int,
			) (int, error) {
				time.Sleep(time.Minute)
				return w.logKey(ctx, in)
			}}, nil)
			require.NoError(w, err)
			wg.Go(func() {
				out, err := g.Do(w.Context(), "k", 21)
				assert.NoError(w, err)
				assert.Equal(w, 42, out)
				_, err = g.Do(w.Context(), "k", 22)
				assert.Equal(w, assay.KindConflict, assay.KindOf(err))
			})
		}
		wg.Wait()
		assert.Equal(w, []string{"k"}, w.logged())
	})
}
