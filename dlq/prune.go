package dlq

import (
	"context"
	"time"

	"github.com/assay/assay"
)

// Delete erases an entry with its payload, if it exists.
func (q *Queue) Delete(ctx context.Context, id string) error {
	return q.store.Commit(ctx, entries.Delete(id, assay.IfAny))
}

// DeleteWrites returns an entry, which is zero if there is none, and the writes that
// erase it, for a caller that erases its own state in the same commit. They fail
// with [assay.KindConflict] if the entry has changed or appeared since.
func (q *Queue) DeleteWrites(ctx context.Context, id string) (Entry, []assay.Write, error) {
	row, err := entries.Find(ctx, q.store, id)
	if err != nil {
		return Entry{}, nil, err
	}
	return row.Value, []assay.Write{entries.Delete(id, row.Version)}, nil
}

// Prune erases the entries that match f and were last changed before a time, and
// returns their number. Without a status, f means the resolved and discarded ones.
// Open entries go only if f asks for them, and those with their workers never.
// After an interruption, call it again.
func (q *Queue) Prune(ctx context.Context, before time.Time, f Filter) (n int, err error) {
	statuses := []Status{f.Status}
	switch {
	case before.IsZero():
		return 0, invalid("pruning needs a time")
	case f.Status == Replayed:
		return 0, invalid("replayed entries are with their workers, and cannot be pruned")
	case f.Limit != 0 || f.After != "" || len(f.IDs) > 0:
		return 0, invalid("pruning takes no IDs, After or Limit")
	case f.Status == "":
		statuses = []Status{Resolved, Discarded}
	}
	for _, f.Status = range statuses {
		query, err := f.query()
		if err != nil {
			return n, err
		}
		erased, err := entries.Purge(ctx, q.store, query, func(e *Entry) bool {
			return !e.Changed().Before(before) || f.Key != "" && f.Key != e.Key
		})
		if n += erased; err != nil {
			return n, err
		}
	}
	return n, nil
}
