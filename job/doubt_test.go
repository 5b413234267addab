package job_test

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/assay/assay"
	"github.com/assay/assay/job"
)

func TestSettleConcernsTheEffectThatTheEntryNames(t *testing.T) {
	for name, report := range map[string]func(mail, book error) error{
		"the first error": func(mail, book error) error { return cmp.Or(mail, book) },
		"the last error":  func(mail, book error) error { return cmp.Or(book, mail) },
		"both":            func(mail, book error) error { return errors.Join(mail, book) },
		"another error": func(mail, book error) error {
			return errors.Join(assay.Errorf(assay.KindAuth, "no"), mail, book)
		},
	} {
		t.Run(name, func(t *testing.T) {
			inWorld(t, func(w *world) {
				keys := map[string]string{}
				effect := func(name string) job.Effect[int, int] {
					return job.Effect[int, int]{Name: name, Do: func(
						_ context.Context, key string, in int,
					) (int, error) {
						if w.log(name); keys[name] == "" {
							keys[name] = key
							return 0, assay.Errorf(assay.KindTimeout, "no reply")
						}
						return in, nil
					}}
				}
				j := w.start(func(ctx context.Context, in int) (int, error) {
					_, mailErr := effect("mail").Run(ctx, in)
					_, bookErr := effect("book").Run(ctx, in)
					if mailErr == nil && bookErr == nil {
						return in, nil
					}
					return 0, report(mailErr, bookErr)
				}, nil)
				w.submit(j, "k", 1, nil)
				for range 2 { // The mail has gone out, and the booking has not.
					e := w.dead(j, "k")
					isMail := strings.Contains(e.Message, keys["mail"])
					require.NotEqual(w, isMail, strings.Contains(e.Message, keys["book"]), e.Message)
					assert.Equal(w, assay.KindOutcomeUnknown, e.Kind)
					require.NoError(w, job.Settle(w.Context(), w.store, e, job.Outcome{
						Happened: isMail, Result: json.RawMessage("1"),
					}))
					w.replay(j)
				}
				w.result(j, "k")
				assert.Equal(w, []string{"mail", "book", "book"}, w.logged())
			})
		})
	}
}

func TestAValueThatJSONWouldEmptyIsRefused(t *testing.T) {
	type hidden struct{ cents int }
	inWorld(t, func(w *world) {
		orders, err := job.New(w.store, "orders",
			func(_ context.Context, in *hidden) (int, error) { return in.cents, nil }, nil)
		require.NoError(w, err)
		_, err = orders.Submit(w.Context(), "k", &hidden{1250}, nil)
		assert.ErrorContains(w, err, "no exported fields")

		j := w.start(func(ctx context.Context, in int) (int, error) {
			price, err := job.Step(ctx, "price", func(context.Context) (hidden, error) { return hidden{in}, nil })
			return price.cents, err
		}, nil)
		w.submit(j, "k", 1250, nil)
		assert.Contains(w, w.dead(j, "k").Message, "no exported fields")
	})
}

func TestAGuardCanForgetKeys(t *testing.T) {
	inWorld(t, func(w *world) {
		var l ledger
		g, err := job.NewGuard(w.store, l.effect("neither"), nil)
		require.NoError(w, err)
		do := func(key string, amount int) {
			_, err := g.Do(w.Context(), key, amount)
			require.NoError(w, err)
		}
		do("old", 1)
		time.Sleep(time.Hour)
		do("new", 2)
		do("erased", 3)
		n, err := g.Prune(w.Context(), time.Now().Add(-time.Minute))
		require.NoError(w, err)
		assert.Equal(w, 1, n)
		require.NoError(w, g.Delete(w.Context(), "erased"))
		do("old", 4)
		do("new", 2)
		do("erased", 5)
		assert.Equal(w, []int{1, 2, 3, 4, 5}, l.sent)
	})
}
