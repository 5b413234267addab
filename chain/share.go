package chain

import (
	"context"
	"sync"
	"time"

	"github.com/assay/assay"
)

// flights holds a tier's calls in flight by the key of their input.
type flights[Out any] struct {
	mu    sync.Mutex
	byKey map[string]*flight[Out]
}

type flight[Out any] struct {
	done chan struct{}
	// result is nil if the call ended for a reason of its caller's own.
	result *result[Out]
}

// runShared joins an equal call in flight, or makes one that others may join.
// Sharing a tier and not the whole chain leaves each caller its own deadline,
// its own later tiers and its own dead letter.
func (t *tier[In, Out]) runShared(ctx context.Context, cl *call, in In, end time.Time, r *result[Out]) {
	var expired <-chan time.Time
	if !end.IsZero() {
		expired = time.After(time.Until(end))
	}
	for {
		f, mine := t.flights.join(cl.key)
		if mine {
			defer t.flights.land(cl.key, f)
			t.runAlone(ctx, cl, in, end, r)
			if r.err == nil || !t.callersOwn(ctx, r.err, end) {
				f.result = new(*r)
			}
			return
		}
		select {
		case <-f.done:
		case <-expired:
			r.err = t.cause(context.DeadlineExceeded)
			return
		case <-ctx.Done():
			r.err = t.cause(ctx.Err())
			return
		}
		if f.result != nil {
			t.adopt(ctx, cl, in, end, f.result, r)
			return
		}
	}
}

// callersOwn reports whether a failure says nothing about other callers.
func (g *gate) callersOwn(ctx context.Context, e *assay.Error, end time.Time) bool {
	return e.Kind == assay.KindBudget || e.Kind == assay.KindParked || g.ended(ctx, time.Now(), end) != nil
}

// adopt takes another caller's result, whose usage is that caller's.
func (t *tier[In, Out]) adopt(ctx context.Context, cl *call, in In, end time.Time, theirs, r *result[Out]) {
	req := asRequest(in)
	// Checks cannot be compared, so theirs says nothing about ours.
	rejected := theirs.err != nil && theirs.err.Kind == assay.KindInvalidResponse && req != nil && req.Check == nil
	if rejected || rejects(in, theirs.out) != nil {
		t.runAlone(ctx, cl, in, end, r)
		return
	}
	*r = *theirs
	r.usage = assay.Usage{}
	if r.err != nil {
		r.err = assay.Wrap(r.err)
		r.err.Usage = assay.Usage{}
	}
}

func (fs *flights[Out]) join(key string) (f *flight[Out], mine bool) {
	fs.mu.Lock()
	defer fs.mu.Unlock()
	if f, ok := fs.byKey[key]; ok {
		return f, false
	}
	if fs.byKey == nil {
		fs.byKey = map[string]*flight[Out]{}
	}
	f = &flight[Out]{done: make(chan struct{})}
	fs.byKey[key] = f
	return f, true
}

func (fs *flights[Out]) land(key string, f *flight[Out]) {
	fs.mu.Lock()
	defer fs.mu.Unlock()
	delete(fs.byKey, key)
	close(f.done)
}
