package flow

import (
	"context"
	"sync/atomic"
	"time"

	"github.com/assay/assay"
	"github.com/assay/assay/internal/store/record"
	"github.com/assay/assay/internal/workflow/machine"
)

// A node starts on a look for cancellations that is at most lookLife old, so that quick
// steps share one. Cancel waits for all such looks to lapse, and for those nodes to begin.
const lookLife, cancelWait = 4 * time.Millisecond, 20 * time.Millisecond

// Cancel ends a running or failed run. Once it has returned nil, no further node
// starts in any process, and the run ends as canceled; use [Tenant.Wait] for that.
// The contexts of its running nodes are canceled. A run that has succeeded gives
// [assay.KindConflict].
func (t *Tenant) Cancel(ctx context.Context, id string) error {
	err := t.send(ctx, id, func(row *record.Row[runRecord], b *batch) (*machine.Event, error) {
		r := &row.Value
		if r.Status == Succeeded {
			return nil, wrongStatus(r)
		}
		mark, err := cancels.Find(ctx, t.e.store, cancelKey(id))
		if err != nil || r.Status == Canceled || mark.Version != "" {
			return nil, err
		}
		r.Status = Running // A failed run runs once more, to give up its nodes.
		b.add(runs.Put(id, r, row.Version))
		b.add(cancels.Put(cancelKey(id), new(true), assay.IfAny))
		return &machine.Event{Cancel: true}, nil
	})
	if err == nil {
		time.Sleep(cancelWait)
	}
	return err
}

func cancelKey(run string) string { return key(run, "") }

// stopIfCanceled fails once the run is canceled, so that the step waits for the
// news to reach the driver.
func (t *turn) stopIfCanceled() error {
	canceled, err := t.x.lookout.canceled(t.ctx, t.x.store, t.x.run.ID, lookLife)
	if canceled {
		t.x.driver.Ring(t.ctx, t.x.run)
		return assay.Wrap(context.Canceled)
	}
	return err
}

// lookout tells whether runs are canceled. All runs share its reads.
type lookout struct {
	reading chan struct{} // holds a token during a read
	latest  atomic.Pointer[look]
}

// look is one read of the marks of canceled runs.
type look struct {
	began time.Time
	keys  map[string]bool
}

// maxLook is how many canceled runs a look holds. Beyond it, each run is read.
const maxLook = 64

// canceled answers from a look that began less than age before the question.
func (l *lookout) canceled(ctx context.Context, store assay.Store, run string, age time.Duration) (bool, error) {
	keys, err := l.since(ctx, store, time.Now().Add(-age))
	if found := keys[cancelKey(run)]; found || err != nil || len(keys) < maxLook {
		return found, err
	}
	mark, err := cancels.Find(ctx, store, cancelKey(run))
	return mark.Version != "", err
}

func (l *lookout) since(ctx context.Context, store assay.Store, oldest time.Time) (map[string]bool, error) {
	if known := l.latest.Load(); known != nil && known.began.After(oldest) {
		return known.keys, nil
	}
	select {
	case l.reading <- struct{}{}:
		defer func() { <-l.reading }()
	case <-ctx.Done():
		return nil, assay.Wrap(ctx.Err())
	}
	if known := l.latest.Load(); known != nil && known.began.After(oldest) {
		return known.keys, nil
	}
	fresh := &look{began: time.Now(), keys: map[string]bool{}}
	for rec, err := range store.List(ctx, assay.Query{Kind: cancels.Kind, ByKey: true, Limit: maxLook}) {
		if err != nil {
			return nil, err
		}
		fresh.keys[rec.Key] = true
	}
	l.latest.Store(fresh)
	return fresh.keys, nil
}
