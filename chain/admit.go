package chain

import (
	"cmp"
	"context"
	"errors"
	"math"
	"time"

	"golang.org/x/time/rate"

	"github.com/assay/assay"
	"github.com/assay/assay/breaker"
	"github.com/assay/assay/internal/watch/wait"
)

// pass is what one admitted attempt holds. [gate.leave] gives it back.
type pass struct {
	n int // of the attempt, from 1
	// at is when the attempt starts, and end when the tier's turn is over, if ever.
	at, end time.Time
	// patience is the time that the caller has allowed for the whole call.
	patience time.Duration
	permit   breaker.Permit
	// trial is whether the attempt is made although the breaker is open; see [haste].
	trial  bool
	slot   bool
	claim  claim
	ticket ticket

	// refused is the number of the ticket, if the server has refused the attempt. It has then
	// accepted nothing for too long (stalled), or is serving others, or neither is known.
	refused          int64
	stalled, serving bool
}

// admit waits, from p.at on, until one attempt may start, at the latest until
// p.end. It returns the input to send.
func (t *tier[In, Out]) admit(ctx context.Context, in In, p *pass) (In, *assay.Error) {
	limit := p.at.Add(t.maxWait)
	if !p.end.IsZero() && p.end.Before(limit) {
		limit = p.end
	}
	for {
		if wait := t.cooling(p.at); wait > 0 && t.worthWaiting(wait, p) {
			sleep(ctx, wait)
			p.at = time.Now()
		}
		sent, e := t.enter(ctx, in, limit, p)
		if e == nil || !errors.Is(e.Err, errCooling) || !p.at.Before(limit) {
			return sent, e
		}
		// A cool-down has begun, or grown, while the call waited.
		if wait := t.cooling(p.at); wait > 0 && !t.worthWaiting(wait, p) {
			e.RetryAfter = wait
			return sent, e
		}
	}
}

// enter takes all that an attempt needs, or nothing.
func (t *tier[In, Out]) enter(ctx context.Context, in In, limit time.Time, p *pass) (In, *assay.Error) {
	if e := t.closed(ctx, p); e != nil {
		return in, e
	}
	// The claim comes before a place and pace, which wastes least when one is refused.
	var err error
	if in, p.claim, err = t.hook.reserve(ctx, in, limit); err != nil {
		return in, t.cause(err)
	}
	e := t.queue(ctx, limit, p)
	if e == nil && t.breaker != nil {
		if p.permit, err = t.breaker.Allow(); err != nil {
			if p.trial = t.haste.spares(p.patience); !p.trial {
				e = t.shutOut(assay.Wrap(err).RetryAfter)
			}
		}
		t.announce(ctx)
	}
	if e != nil {
		t.leave(ctx, p, assay.Usage{}, nil)
	}
	return in, e
}

// worthWaiting reports whether a cool-down is short enough for a call to sit out.
func (g *gate) worthWaiting(wait time.Duration, p *pass) bool {
	fits := wait <= g.retry.MaxDelay && (p.end.IsZero() || p.at.Add(wait).Before(p.end))
	return fits && g.retries && g.bypassed() == "" && g.shutFor(p) == 0 && !g.coolsLong(p.at)
}

// closed returns why the tier does not take the call now, or nil.
func (g *gate) closed(ctx context.Context, p *pass) *assay.Error {
	if e := g.ended(ctx, p.at, p.end); e != nil {
		return e
	}
	if why := g.bypassed(); why != "" {
		return g.refuse(assay.KindUnavailable, operatorWait, why)
	}
	cooling, shut := g.cooling(p.at), g.shutFor(p)
	switch {
	case shut > 0:
		if recheck := g.control.opts.Recheck; recheck > 0 && g.timed {
			shut = min(shut, recheck)
		}
		return g.shutOut(max(shut, cooling))
	case cooling > 0:
		return &assay.Error{Kind: assay.KindUnavailable, Stage: g.name, Err: errCooling, RetryAfter: cooling}
	}
	return nil
}

// queue takes a place and pace, and waits for them until limit.
func (g *gate) queue(ctx context.Context, limit time.Time, p *pass) *assay.Error {
	began, waited := p.at, p.claim != nil
	if g.slots != nil {
		select {
		case g.slots <- struct{}{}:
		default:
			waited = true
			select {
			case g.slots <- struct{}{}:
			case <-time.After(time.Until(limit)):
				return g.refuse(assay.KindUnavailable, time.Second, "the tier is at its cap of calls in flight")
			case <-ctx.Done():
				return g.cause(ctx.Err())
			}
		}
		p.slot = true
	}
	if g.requests != nil || p.claim != nil {
		if e := g.keepPace(ctx, limit, p); e != nil {
			return e
		}
		waited = true
	}
	if waited {
		p.at = time.Now()
	}
	if g.pacer != nil {
		if e := g.awaitPace(ctx, limit, p); e != nil {
			return e
		}
	}
	if !waited && p.at.Equal(began) {
		return nil
	}
	return g.closed(ctx, p)
}

func (g *gate) keepPace(ctx context.Context, limit time.Time, p *pass) *assay.Error {
	now := time.Now()
	wait := take(g.requests, now, 1)
	if p.claim != nil {
		wait = max(wait, p.claim.pace(now))
	}
	if wait == 0 || now.Add(wait).Before(limit) && sleep(ctx, wait) {
		return nil
	}
	take(g.requests, time.Now(), -1)
	if err := ctx.Err(); err != nil {
		return g.cause(err)
	}
	return g.refuse(assay.KindUnavailable, wait, "the tier is at its limit per minute")
}

func pace(perMinute int, burst time.Duration) *rate.Limiter {
	if perMinute == 0 {
		return nil
	}
	perSecond := float64(perMinute) / 60
	saved := math.Round(perSecond * cmp.Or(burst, 6*time.Second).Seconds())
	return rate.NewLimiter(rate.Limit(perSecond), int(min(max(saved, 1), math.MaxInt32)))
}

// take draws n from l, or gives back a negative n, and returns how long to wait.
// What is more than a burst becomes a debt that later callers wait out, so that
// a large request is never shut out for good.
func take(l *rate.Limiter, now time.Time, n int) time.Duration {
	if l == nil || n == 0 {
		return 0
	}
	wait := l.ReserveN(now, min(n, l.Burst())).DelayFrom(now)
	// The cap is for a server that reports absurd usage.
	for i := 0; n > l.Burst() && i < 10_000; i++ {
		n -= l.Burst()
		l.ReserveN(now, min(n, l.Burst()))
	}
	return wait
}

// leave gives back a pass, and charges what its call has used.
func (g *gate) leave(ctx context.Context, p *pass, used assay.Usage, e *assay.Error) {
	var warnings []string
	if p.claim != nil {
		warnings = p.claim.settle(used, e)
	}
	if p.slot {
		<-g.slots
	}
	p.claim, p.slot = nil, false
	g.heed(ctx, p, false, nil) // An attempt that was made has done so already.
	for _, warning := range warnings {
		assay.Emit(ctx, g.event(assay.EventWarning, warning, nil))
	}
}

// sleep reports whether d passed before ctx ended.
func sleep(ctx context.Context, d time.Duration) bool { return wait.For(ctx, d) == nil }
