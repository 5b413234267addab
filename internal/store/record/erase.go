package record

import (
	"context"
	"slices"

	"github.com/assay/assay"
)

// Erase commits any number of deletions, in as few commits as it can, and returns how
// many it made. It passes over those whose condition no longer holds.
func Erase(ctx context.Context, s assay.Store, deletions []assay.Write) (n int, err error) {
	for todo := slices.Collect(slices.Chunk(deletions, assay.MaxWrites)); len(todo) > 0; {
		part := todo[0]
		switch todo, err = todo[1:], s.Commit(ctx, part...); {
		case err == nil:
			n += len(part)
		case assay.KindOf(err) != assay.KindConflict:
			return n, assay.Wrap(err)
		case len(part) > 1:
			todo = slices.Insert(todo, 0, part[:len(part)/2], part[len(part)/2:])
		}
	}
	return n, nil
}

// Purge deletes the records that match q, whose Kind it sets, and returns their number.
// It spares those that change meanwhile, and those that keep wants. With a nil keep
// it does not decode them.
func (t Table[T]) Purge(ctx context.Context, s assay.Store, q assay.Query, keep func(*T) bool) (n int, err error) {
	q.Kind = t.Kind
	var old []assay.Write
	for rec, err := range s.List(ctx, q) {
		var row Row[T]
		if err == nil && keep != nil {
			row, err = t.Decode(rec)
		}
		if err != nil {
			return n, assay.Wrap(err)
		}
		if keep != nil && keep(&row.Value) {
			continue
		}
		if old = append(old, t.Delete(rec.Key, rec.Version)); len(old) == assay.MaxWrites {
			erased, err := Erase(ctx, s, old)
			if n, old = n+erased, nil; err != nil {
				return n, err
			}
		}
	}
	erased, err := Erase(ctx, s, old)
	return n + erased, err
}
