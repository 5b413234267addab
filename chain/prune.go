package chain

import (
	"context"
	"time"

	"github.com/assay/assay"
	"github.com/assay/assay/internal/store/record"
)

// Prune deletes the answers that any [Cache] has put into store before a time, and returns
// their number. They also expire by themselves, after the [CacheOptions.MaxAge] that they were
// stored with. It is safe beside running chains, and if it is interrupted, the next call
// finishes its work. What a [Manual] tier has parked stays; see [dlq.Queue.Prune].
func Prune(ctx context.Context, store assay.Store, before time.Time) (deleted int, err error) {
	if store == nil {
		return 0, invalid("pruning needs a store")
	}
	if before.IsZero() {
		return 0, nil
	}
	if now := time.Now(); before.After(now) {
		before = now // Otherwise a busy chain would keep it from ending.
	}
	for batch := assay.MaxWrites; ; {
		var deletes []assay.Write
		for rec, err := range store.List(ctx, assay.Query{Kind: answerKind, Before: before, Limit: batch}) {
			if err != nil {
				return deleted, assay.Wrap(err)
			}
			deletes = append(deletes, record.Table[cached]{Kind: answerKind}.Delete(rec.Key, rec.Version))
		}
		if len(deletes) == 0 {
			return deleted, nil
		}
		switch err := store.Commit(ctx, deletes...); {
		case err == nil:
			deleted += len(deletes)
		case assay.KindOf(err) == assay.KindConflict: // An answer was renewed, and is not listed again.
			batch = max(batch/2, 10)
		default:
			return deleted, assay.Wrap(err)
		}
	}
}
