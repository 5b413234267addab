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
	return record.Table[cached]{Kind: answerKind}.Purge(ctx, store, assay.Query{Before: before}, nil)
}
