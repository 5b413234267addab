// Package lease gives one process at a time the right to a record in an
// [assay.Store]. The record's time is the end of the lease, which heartbeats move
// on, and its version is the fence: whoever rewrites the record has taken the
// lease, and every later commit of the old holder fails.
package lease

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/assay/assay"
	"github.com/assay/assay/internal/store/record"
	"github.com/assay/assay/internal/watch/wait"
)

// ErrLost is in the error of a commit, and is the cause of the context, of a
// lease that has passed to another or could not be renewed in time.
var ErrLost = errors.New("the lease is lost")

// Lease is a held record. It is safe for concurrent use. End it with Release or Stop.
type Lease struct {
	store  assay.Store
	ttl    time.Duration
	ctx    context.Context
	cancel context.CancelCauseFunc

	mu    turn
	rec   assay.Record
	timer *time.Timer
	ended bool
	// lock is set if heartbeats end with the context.
	lock bool
}

// turn is a mutex that may be held while waiting: unlike with a [sync.Mutex], the
// clock of a host's testing/synctest bubble moves on while others queue for it.
type turn chan struct{}

func (t turn) Lock()   { t <- struct{}{} }
func (t turn) Unlock() { <-t }

// Claim commits writes, all or none, and returns a lease on the record of each
// put, whose time it sets to the lease's end. Each put should be conditional on
// the version that was found due. The leases' contexts derive from ctx.
func Claim(ctx context.Context, s assay.Store, ttl time.Duration, writes ...assay.Write) ([]*Lease, error) {
	writes = slices.Clone(writes)
	end := time.Now().Add(ttl)
	for i := range writes {
		writes[i].Record.Time = end
	}
	commitCtx, cancel := context.WithDeadline(ctx, end)
	defer cancel()
	if err := record.Commit(commitCtx, s, writes...); err != nil {
		return nil, err
	}
	leases := make([]*Lease, 0, len(writes))
	for _, w := range writes {
		if w.Op == assay.OpPut {
			leases = append(leases, Hold(ctx, s, ttl, w.Record))
		}
	}
	return leases, nil
}

// Hold returns the lease on a record that the caller has just committed with the
// lease's end as its time.
func Hold(ctx context.Context, s assay.Store, ttl time.Duration, rec assay.Record) *Lease {
	l := &Lease{store: s, ttl: ttl, rec: rec, mu: make(turn, 1)}
	l.ctx, l.cancel = context.WithCancelCause(ctx)
	l.mu.Lock()
	defer l.mu.Unlock()
	l.timer = time.AfterFunc(l.untilBeat(), l.beat)
	return l
}

var locks = record.Table[struct{}]{Kind: "lease.lock", Format: 1}

// Acquire takes the lock of a name. While another holds it, the error has
// [assay.KindConflict]. Once ctx has ended the lock is left to lapse, so a holder that
// is stuck does not keep it.
func Acquire(ctx context.Context, s assay.Store, name string, ttl time.Duration) (*Lease, error) {
	row, err := locks.Find(ctx, s, name)
	if err != nil {
		return nil, err
	}
	if left := time.Until(row.Time); row.Version != "" && left > 0 {
		held := errors.New("another process holds the lock")
		return nil, &assay.Error{Kind: assay.KindConflict, Err: held, RetryAfter: left}
	}
	w, err := locks.Put(name, &struct{}{}, row.Version)
	if err != nil {
		return nil, err
	}
	leases, err := Claim(ctx, s, ttl, w)
	if err != nil {
		return nil, err
	}
	l := leases[0]
	l.mu.Lock()
	defer l.mu.Unlock()
	l.lock = true
	return l, nil
}

// Context returns a context that ends when the lease does.
func (l *Lease) Context() context.Context { return l.ctx }

// Lost reports whether the lease's context has ended because the lease was lost.
func (l *Lease) Lost() bool { return errors.Is(context.Cause(l.ctx), ErrLost) }

// Confirm returns nil if the lease holds. It asks the Store only if the lease has
// run out by the clock, as it has for a process that was frozen.
func (l *Lease) Confirm() error {
	l.mu.Lock()
	defer l.mu.Unlock()
	if !l.ended && time.Now().Before(l.rec.Time) {
		return nil
	}
	return l.extend()
}

// Commit commits writes if the lease still holds. A put of the leased record
// itself gets its condition and time from the lease, and stands in for a heartbeat.
//
// Commit outlasts a canceled context, and tries again while the Store is down,
// until the lease runs out. So its error is either ErrLost, or a conflict or
// invalid input of the writes themselves, which leaves the lease held.
func (l *Lease) Commit(writes ...assay.Write) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.renew(writes)
}

// Release is like Commit, and ends the lease on success. A put of the leased
// record keeps its own time; if writes do not touch that record, it is deleted.
func (l *Lease) Release(writes ...assay.Write) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	writes, _ = l.fence(writes, assay.OpDelete)
	err := l.commit(writes)
	if err == nil {
		l.end(nil)
	}
	return err
}

// Stop ends the heartbeats, waiting for one under way, and leaves the record to
// lapse. It does nothing after Release, so it can be deferred.
func (l *Lease) Stop() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.end(nil)
}

func (l *Lease) end(cause error) {
	l.ended = true
	l.timer.Stop()
	l.cancel(cause)
}

func (l *Lease) untilBeat() time.Duration { return time.Until(l.rec.Time) - l.ttl*2/3 }

func (l *Lease) beat() {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.lock && l.ctx.Err() != nil {
		return
	}
	if err := l.extend(); err != nil {
		l.end(lost(err))
	}
}

func (l *Lease) extend() error {
	rec := l.rec
	rec.Version = assay.NewVersion()
	return l.renew([]assay.Write{{Record: rec}})
}

func (l *Lease) renew(writes []assay.Write) error {
	writes, own := l.fence(writes, assay.OpCheck)
	own.Record.Time = l.rec.Time
	if l.untilBeat() <= 0 { // A new time rewrites the record's indexes, so it waits until it is due.
		own.Record.Time = time.Now().Add(l.ttl)
	}
	err := l.commit(writes)
	if err == nil && own.Op == assay.OpPut {
		l.rec = own.Record
		l.timer.Reset(l.untilBeat())
	}
	return err
}

// fence returns a copy of writes in which one, which it adds as op if need be,
// is conditional on the lease's version.
func (l *Lease) fence(writes []assay.Write, op assay.Op) (fenced []assay.Write, own *assay.Write) {
	fenced = append(make([]assay.Write, 0, len(writes)+1), writes...)
	leased := func(w assay.Write) bool { return w.Record.Kind == l.rec.Kind && w.Record.Key == l.rec.Key }
	i := slices.IndexFunc(fenced, leased)
	if i < 0 {
		i = len(fenced)
		fenced = append(fenced, assay.Write{Op: op, Record: assay.Record{Kind: l.rec.Kind, Key: l.rec.Key}})
	}
	fenced[i].If = l.rec.Version
	return fenced, &fenced[i]
}

func (l *Lease) commit(writes []assay.Write) error {
	if l.ended {
		return lost(nil)
	}
	// A lapsed lease that nobody took is still good, so even that gets a try.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(l.ctx), max(time.Until(l.rec.Time), l.ttl/3))
	defer cancel()
	unsure := false
	for pause := 10 * time.Millisecond; ; pause = min(2*pause, time.Second) {
		err := l.store.Commit(ctx, writes...)
		switch assay.KindOf(err) {
		case "", assay.KindInvalidInput:
			return err
		case assay.KindConflict:
			if settled, err := l.explain(ctx, writes, unsure, err); settled {
				return err
			}
		default:
			unsure = true
		}
		if wait.For(ctx, pause) != nil {
			l.end(lost(err))
			return lost(err)
		}
	}
}

// explain finds out what a conflict means: that an earlier try went through
// after all, that the lease is lost, or that another condition failed.
func (l *Lease) explain(
	ctx context.Context, writes []assay.Write, unsure bool, conflict error,
) (settled bool, err error) {
	version := func(r assay.Record) (string, bool) {
		stored, err := l.store.Get(ctx, r.Kind, r.Key)
		return stored.Version, err == nil || assay.KindOf(err) == assay.KindNotFound
	}
	if i := slices.IndexFunc(writes, func(w assay.Write) bool { return w.Op == assay.OpPut }); unsure && i >= 0 {
		if got, ok := version(writes[i].Record); !ok || got == writes[i].Record.Version {
			return ok, nil
		}
	}
	if got, ok := version(l.rec); !ok || got == l.rec.Version {
		return ok, conflict
	}
	l.end(lost(nil))
	return true, lost(nil)
}

func lost(cause error) error {
	switch {
	case cause == nil:
		return assay.Errorf(assay.KindConflict, "%w", ErrLost)
	case errors.Is(cause, ErrLost):
		return cause
	}
	return assay.Errorf(assay.KindUnavailable, "%w: %w", ErrLost, cause)
}
