package reconcile

import (
	"context"
	"time"

	"github.com/assay/assay"
	"github.com/assay/assay/internal/store/lease"
	"github.com/assay/assay/internal/store/record"
	"github.com/assay/assay/internal/watch/alert"
	"github.com/assay/assay/internal/watch/wait"
)

// place is where a job's next scheduled window starts.
type place struct {
	Next time.Time `json:"next"`
}

var places = record.Table[place]{Kind: "reconcile.place", Format: 1}

// Run checks one window of [Options.Every] after another, each as soon as its
// margin has passed, until ctx ends. It then returns nil.
//
// The schedule's place is stored together with each report, so after a restart
// it catches up without a gap. Of several processes, one checks each window. A
// check that fails is a warning to the observers of ctx, and is tried again.
func (r *Reconciler) Run(ctx context.Context) error {
	for {
		left, err := r.advance(ctx)
		if err != nil {
			if left = r.opts.RetryDelay; ctx.Err() == nil {
				alert.Warn(ctx, r.stage(), "the scheduled check failed and will be tried again", err)
			}
		}
		// Timers stand still while a machine sleeps, so look at the clock now and then.
		if wait.For(ctx, min(left, time.Hour)) != nil {
			return nil
		}
	}
}

// advance checks the next window if it is due, and says how long to wait.
func (r *Reconciler) advance(ctx context.Context) (time.Duration, error) {
	name := r.job.Name()
	lock, err := lease.Acquire(ctx, r.store, "reconcile.schedule/"+name, r.opts.Lease)
	if assay.KindOf(err) == assay.KindConflict {
		return r.opts.Lease, nil
	} else if err != nil {
		return 0, err
	}
	defer lock.Unlock()
	ctx = lock.Context()

	row, err := places.Find(ctx, r.store, name)
	if err != nil {
		return 0, err
	}
	if row.Version == "" {
		first := place{r.opts.Start.UTC()}
		if first.Next.IsZero() {
			first.Next = time.Now().UTC().Add(-r.opts.Margin).Truncate(r.opts.Every).Add(-r.opts.Every)
		}
		_, err := places.Save(ctx, r.store, name, &first, assay.IfAbsent)
		return 0, err
	}
	w := Window{row.Value.Next, row.Value.Next.Add(r.opts.Every)}
	if left := time.Until(w.Before.Add(r.opts.Margin)); left > 0 {
		return left, nil
	}
	report, err := r.check(ctx, w)
	if err != nil {
		return 0, err
	}
	stored, err := r.reportWrite(report)
	if err != nil {
		return 0, err
	}
	moved, err := places.Over(row).Put(name, &place{w.Before}, row.Version)
	if err != nil {
		return 0, err
	}
	return 0, lock.Commit(stored, moved)
}
