package breaker

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/assay/assay"
)

// Permit stands for one call that [Breaker.Allow] let through. Ending the zero
// Permit does nothing.
type Permit struct {
	breaker *Breaker
	period  *period
	probe   int
}

// Done ends the permit with the call's error, or nil for a success.
func (p Permit) Done(err error) {
	switch {
	case p.period == nil || p.period.forced:
	case err != nil:
		p.fail(assay.Wrap(err))
	case p.probe != 0:
		p.endProbe(true)
	default:
		// Reading first keeps healthy callers from contending for the counter.
		if p.period.failures.Load() != 0 {
			p.period.failures.Store(0)
		}
		if p.period.window != nil {
			p.period.window.add(false)
		}
	}
}

// Release ends the permit without an outcome, as for a call that was never made.
func (p Permit) Release() {
	if p.probe != 0 {
		p.endProbe(false)
	}
}

// failed ends the permit of a call that returned err, panicked or left its
// goroutine, and returns the error for the caller.
func (p Permit) failed(ctx context.Context, err error, panicked any) error {
	if cause, ok := panicked.(error); ok {
		err = assay.Errorf(assay.KindUnknown, "panic: %w", cause)
	} else if panicked != nil {
		err = assay.Errorf(assay.KindUnknown, "panic: %v", panicked)
	}
	// A connection notices the deadline a moment before the context does.
	deadline, bounded := ctx.Deadline()
	switch {
	case err == nil || ctx.Err() != nil || bounded && !time.Now().Before(deadline):
		p.Release()
	case assay.KindOf(err) == assay.KindCanceled: // but not by the caller
		p.Done(&assay.Error{Kind: assay.KindUnknown})
	default:
		p.Done(err)
	}
	return err
}

func (p Permit) fail(e *assay.Error) {
	kind := assay.KindOf(e)
	opens := kind == assay.KindQuota || kind == assay.KindAuth || kind == assay.KindModelGone
	counts := kind.Transient() || kind == assay.KindUnknown || kind == assay.KindInvalidResponse && e.Status != 0
	if !opens && !counts {
		p.Release()
		return
	}
	b := p.breaker
	b.mu.Lock()
	defer b.unlock()
	switch {
	case b.current.Load() != p.period:
	case kind == assay.KindRateLimit || kind == assay.KindOverloaded && e.RetryAfter > 0:
		p.refused(e.RetryAfter)
	case opens || p.probe != 0 || p.tooMany():
		b.enter(&period{state: Open, until: time.Now().Add(max(b.opts.Cooldown, e.RetryAfter))})
	}
}

// refused counts a server's wish for fewer calls. All that come within the wait that it has
// asked for are one failure, so only a server that goes on refusing opens the breaker.
func (p Permit) refused(asked time.Duration) {
	b, now, in := p.breaker, time.Now(), p.period
	if in.refusing.IsZero() || p.probe == 0 && in.failures.Load() == 0 {
		in.refusing = now
	}
	if p.probe != 0 {
		// Probes that start together may be more than the limit allows.
		if p.dropProbe(); in.passed > 0 || len(in.probes) > 0 {
			return
		}
	} else {
		if now.Before(in.round) {
			return
		}
		if in.round = now.Add(cmp.Or(asked, time.Second)); !p.tooMany() {
			return
		}
	}
	wait := max(min(max(now.Sub(in.refusing), time.Second), b.opts.Cooldown), asked)
	b.enter(&period{state: Open, until: now.Add(wait), refusing: in.refusing})
}

func (p Permit) dropProbe() {
	p.period.probes = slices.DeleteFunc(p.period.probes, func(pr probe) bool { return pr.id == p.probe })
}

// tooMany counts a failure of a closed breaker and reports whether it must open.
func (p Permit) tooMany() bool {
	opts := &p.breaker.opts
	if n := p.period.failures.Add(1); opts.Failures > 0 && n >= int64(opts.Failures) {
		return true
	}
	w := p.period.window
	if w == nil {
		return false
	}
	calls, failures := w.sum(w.add(true))
	return calls >= int64(opts.MinCalls) && float64(failures)/float64(calls) >= opts.FailureRate
}

func (p Permit) endProbe(passed bool) {
	b := p.breaker
	b.mu.Lock()
	defer b.unlock()
	if b.current.Load() != p.period {
		return
	}
	if p.dropProbe(); passed {
		if p.period.passed++; p.period.passed >= b.opts.Probes {
			b.enter(b.closed())
		}
	}
}
