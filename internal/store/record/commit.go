package record

import (
	"context"
	"math/rand/v2"
	"time"

	"github.com/assay/assay"
	"github.com/assay/assay/internal/watch/wait"
)

const (
	readBackTimeout = 5 * time.Second
	maxUpdateTries  = 100
)

// Commit commits writes. If the outcome is unknown, it reads back the first put
// and reports success if that has its version. An error other than a conflict
// or invalid input therefore still means "perhaps".
func Commit(ctx context.Context, s assay.Store, writes ...assay.Write) error {
	err := s.Commit(ctx, writes...)
	if kind := assay.KindOf(err); err == nil || kind == assay.KindConflict || kind == assay.KindInvalidInput {
		return err
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), readBackTimeout)
	defer cancel()
	for _, w := range writes {
		if w.Op != assay.OpPut {
			continue
		}
		if rec, readErr := s.Get(ctx, w.Record.Kind, w.Record.Key); readErr == nil && rec.Version == w.Record.Version {
			return nil
		}
		break
	}
	return err
}

// Save stores v under a condition and returns its new version.
func (t Table[T]) Save(ctx context.Context, s assay.Store, key string, v *T, condition string) (string, error) {
	w, err := t.Put(key, v, condition)
	if err == nil {
		err = Commit(ctx, s, w)
	}
	if err != nil {
		return "", err
	}
	return w.Record.Version, nil
}

// Update reads a key, lets change edit the row's value, and stores it, starting
// over when another writer came between. The row has no version if the key is
// absent. An error of change ends the update, with nothing written.
func (t Table[T]) Update(ctx context.Context, s assay.Store, key string, change func(*Row[T]) error) (Row[T], error) {
	var row Row[T]
	err := Retry(ctx, maxUpdateTries, func() (err error) {
		if row, err = t.Find(ctx, s, key); err != nil {
			return err
		}
		if err := change(&row); err != nil {
			return err
		}
		row.Version, err = t.Over(row).Save(ctx, s, key, &row.Value, row.Version)
		return Raced(err)
	})
	return row, err
}

// Retry calls try, which reads, changes and commits, and starts over after a short
// pause while its error comes from [Raced], up to so many tries in all.
func Retry(ctx context.Context, tries int, try func() error) error {
	for n := 1; ; n++ {
		err := try()
		lost, ok := err.(raced) //nolint:errorlint // It is never wrapped.
		if !ok {
			return err
		}
		if n == tries {
			return assay.Errorf(assay.KindConflict, "others keep changing it, so try again: %w", lost.error)
		}
		if err := wait.For(ctx, rand.N(time.Duration(n)*time.Millisecond)); err != nil {
			return err
		}
	}
}

// Raced marks a commit's conflict for [Retry], as opposed to a conflict that is the
// caller's to know. It returns any other error as it is.
func Raced(commitErr error) error {
	if assay.KindOf(commitErr) == assay.KindConflict {
		return raced{commitErr}
	}
	return commitErr
}

type raced struct{ error }

func (r raced) Unwrap() error { return r.error }
