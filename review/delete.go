package review

import (
	"context"
	"time"

	"github.com/assay/assay"
	"github.com/assay/assay/job"
)

// Delete erases an item in whatever state, with its document, file, decisions, hand-over
// and dead letter. The key is new afterwards. After an error, call Delete again.
func (d *Desk) Delete(ctx context.Context, key string) error {
	if err := checkKey(key); err != nil {
		return err
	}
	// The item goes first, so that nobody finishes it meanwhile.
	if err := d.dropItem(ctx, key); err != nil {
		return err
	}
	return d.dropRest(ctx, key)
}

// Prune erases the items that ended before a time, and returns their number. It keeps
// those that the next stage has not yet taken over. Their labels go with them, so
// export those first, and keep keys for longer than any sender repeats them.
func (d *Desk) Prune(ctx context.Context, before time.Time) (int, error) {
	if before.IsZero() {
		return 0, invalidf("pruning needs a time")
	}
	n := 0
	for _, state := range []State{Finished, Rejected} {
		for item, err := range d.List(ctx, Filter{State: state, Before: before}) {
			if err != nil {
				return n, err
			}
			status, err := d.job.Get(ctx, item.Key)
			if err == nil && status.State != job.Done {
				continue
			}
			// The item goes last, so that the next call finds what a failure leaves.
			if err == nil || assay.KindOf(err) == assay.KindNotFound {
				err = d.dropRest(ctx, item.Key)
			}
			if err == nil {
				err = d.dropItem(ctx, item.Key)
			}
			if err != nil {
				return n, err
			}
			n++
		}
	}
	return n, nil
}

func (d *Desk) dropItem(ctx context.Context, key string) error {
	return d.store.Commit(ctx, entries.Delete(d.id(key), assay.IfAny), sources.Delete(d.id(key), assay.IfAny))
}

func (d *Desk) dropRest(ctx context.Context, key string) error {
	if _, err := parts.Purge(ctx, d.store, assay.Query{Prefix: d.partPrefix(key)}, nil); err != nil {
		return err
	}
	return d.job.Delete(ctx, key)
}
