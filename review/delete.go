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
	if err := d.dropItem(ctx, key, assay.IfAny); err != nil {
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
		q, err := d.query(Filter{State: state, Before: before})
		if err != nil {
			return n, err
		}
		for row, err := range entries.List(ctx, d.store, q) {
			gone := false
			if err == nil {
				gone, err = d.prune(ctx, row.Value.Key, row.Version)
			}
			if err != nil {
				return n, err
			} else if gone {
				n++
			}
		}
	}
	return n, nil
}

// prune erases an item that is handed over, unless its key has been erased or added anew since that version.
func (d *Desk) prune(ctx context.Context, key, version string) (gone bool, err error) {
	status, err := d.job.Get(ctx, key)
	if assay.KindOf(err) != assay.KindNotFound && (err != nil || status.State != job.Done) {
		return false, err
	}
	if err = d.store.Commit(ctx, entries.Check(d.id(key), version)); err == nil {
		err = d.dropRest(ctx, key)
	}
	if err == nil { // The item goes last, so that the next call finds what a failure leaves.
		err = d.dropItem(ctx, key, version)
	}
	if assay.KindOf(err) == assay.KindConflict {
		return false, nil
	}
	return err == nil, err
}

func (d *Desk) dropItem(ctx context.Context, key, version string) error {
	return d.store.Commit(ctx, entries.Delete(d.id(key), version), sources.Delete(d.id(key), assay.IfAny))
}

func (d *Desk) dropRest(ctx context.Context, key string) error {
	if _, err := parts.Purge(ctx, d.store, assay.Query{Prefix: d.partPrefix(key)}, nil); err != nil {
		return err
	}
	return d.job.Delete(ctx, key)
}
