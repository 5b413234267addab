package job

import (
	"cmp"
	"context"
	"encoding/json"
	"time"

	"github.com/assay/assay"
	"github.com/assay/assay/internal/store/lease"
	"github.com/assay/assay/internal/watch/wait"
)

// Guard makes an [Effect] happen once for each key, in the caller's own
// goroutine, with no job and no workers. It is safe for concurrent use, also by
// several processes.
type Guard[In, Out any] struct{ e *engine }

// GuardOptions configure a [Guard]. Each field is as in [Options].
type GuardOptions struct {
	Timeout, Lease time.Duration
	MaxBytes       int
}

// NewGuard returns a guard for an effect. Its keys are kept under the effect's
// name, which follows the rules of a job's name and must not be one.
func NewGuard[In, Out any](store assay.Store, effect Effect[In, Out], opts *GuardOptions) (*Guard[In, Out], error) {
	o := cmp.Or(opts, &GuardOptions{})
	own := &Options{Timeout: o.Timeout, Lease: o.Lease, MaxBytes: o.MaxBytes, Effects: []AnyEffect{effect}}
	j, err := New(store, effect.Name, effect.Run, own)
	if err != nil {
		return nil, err
	}
	j.e.inline = true
	return &Guard[In, Out]{j.e}, nil
}

// Do runs the effect for a new key, and gives the first result for a known one,
// waiting while another caller is at it. A known key with another input is an
// error of [assay.KindConflict].
//
// After a failure, calling Do again tries again as far as [Effect] allows. An
// unknown outcome goes to the dead letters, and is the answer for that key until
// a person has settled and replayed it.
func (g *Guard[In, Out]) Do(ctx context.Context, key string, in In) (Out, error) {
	var zero Out
	s, err := g.e.draft(key, in, SubmitOptions{})
	if err != nil {
		return zero, err
	}
	for poll := 0; ; poll++ {
		output, busy, err := g.e.try(ctx, s)
		if busy {
			err = wait.For(ctx, pollPause(poll))
		}
		if err != nil {
			return zero, err
		}
		if !busy {
			return decode[Out]("the stored result", output)
		}
	}
}

// Delete erases all that is stored for a key, as [Job.Delete] does.
func (g *Guard[In, Out]) Delete(ctx context.Context, key string) error {
	return (&Job[In, Out]{g.e}).Delete(ctx, key)
}

// Prune deletes the keys that were done before a time, as [Job.Prune] does.
func (g *Guard[In, Out]) Prune(ctx context.Context, before time.Time) (int, error) {
	return (&Job[In, Out]{g.e}).Prune(ctx, before)
}

// PruneDead deletes the keys whose outcome has been unknown since before a time, as
// [Job.PruneDead] does.
func (g *Guard[In, Out]) PruneDead(ctx context.Context, before time.Time) (int, error) {
	return (&Job[In, Out]{g.e}).PruneDead(ctx, before)
}

// try returns the outcome of s's key, running it if need be, unless another
// caller holds it.
func (e *engine) try(ctx context.Context, s state) (output json.RawMessage, busy bool, err error) {
	row, err := states.Find(ctx, e.store, s.id())
	if err == nil && row.Version != "" {
		err = row.Value.admits(&s)
		s = row.Value
	}
	switch {
	case err != nil || s.State == Done:
		return s.Output, false, err
	case s.State == Dead:
		return nil, false, s.Err
	case s.State == Running && time.Now().Before(row.Time):
		return nil, true, nil
	}
	a, w, err := e.begin(s, row.Version)
	if err != nil {
		return nil, false, err
	}
	leases, err := lease.Claim(context.WithoutCancel(ctx), e.store, e.opts.Lease, w)
	if err != nil {
		return nil, assay.KindOf(err) == assay.KindConflict, err
	}
	a.lease = leases[0]
	output, err = a.run(ctx, func() {})
	return output, false, err
}
