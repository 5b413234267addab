package flow

import (
	"context"
	"sync"

	"github.com/assay/assay"
	"github.com/assay/assay/internal/store/record"
	"github.com/assay/assay/internal/workflow/machine"
)

// Cancel ends a running or failed run. Once it has returned nil, no further node
// starts in any process, and the run ends as canceled; use [Tenant.Wait] for that.
// The contexts of its running nodes are canceled. A run that has succeeded gives
// [assay.KindConflict].
func (t *Tenant) Cancel(ctx context.Context, id string) error {
	return t.send(ctx, id, func(row *record.Row[runRecord], b *batch) (*machine.Event, error) {
		r := &row.Value
		if r.Status == Succeeded {
			return nil, wrongStatus(r)
		}
		if mark, err := cancels.Find(ctx, t.e.store, cancelKey(id)); err != nil || r.Status == Canceled || mark.Version != "" {
			return nil, err
		}
		r.Status = Running // A failed run runs once more, to give up its nodes.
		b.add(runs.Put(id, r, row.Version))
		b.add(cancels.Put(cancelKey(id), new(true), assay.IfAny))
		return &machine.Event{Cancel: true}, nil
	})
}

func cancelKey(run string) string { return key(run, "") }

// stopIfCanceled fails once the run is canceled, so that the step waits for the
// news to reach the driver.
func (t *turn) stopIfCanceled() error {
	canceled, err := t.x.lookout.canceled(t.ctx, t.x.store, t.x.run.ID)
	if canceled {
		t.x.driver.Ring(t.ctx, t.x.run)
		return assay.Wrap(context.Canceled)
	}
	return err
}

// lookout tells whether runs are canceled, always from a read that began after the
// question. All who ask while one read is under way share the next.
type lookout struct {
	reading chan struct{} // holds a token during a read

	mu   sync.Mutex
	next *look
}

// look is one read. Its keys are nil until it is done, and guarded by the token.
type look struct{ keys map[string]bool }

// maxLook is how many canceled runs a look holds. Beyond it, each run is read.
const maxLook = 64

func (l *lookout) canceled(ctx context.Context, store assay.Store, run string) (bool, error) {
	l.mu.Lock()
	if l.next == nil {
		l.next = &look{}
	}
	shared := l.next
	l.mu.Unlock()
	keys, err := l.read(ctx, store, shared)
	if found := keys[cancelKey(run)]; found || err != nil || len(keys) < maxLook {
		return found, err
	}
	mark, err := cancels.Find(ctx, store, cancelKey(run))
	return mark.Version != "", err
}

func (l *lookout) read(ctx context.Context, store assay.Store, shared *look) (map[string]bool, error) {
	select {
	case l.reading <- struct{}{}:
		defer func() { <-l.reading }()
	case <-ctx.Done():
		return nil, assay.Wrap(ctx.Err())
	}
	if shared.keys != nil {
		return shared.keys, nil
	}
	l.mu.Lock()
	if l.next == shared {
		l.next = nil
	}
	l.mu.Unlock()
	keys := map[string]bool{}
	for rec, err := range store.List(ctx, assay.Query{Kind: cancels.Kind, ByKey: true, Limit: maxLook}) {
		if err != nil {
			return nil, err
		}
		keys[rec.Key] = true
	}
	shared.keys = keys
	return keys, nil
}
