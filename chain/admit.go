package chain

import (
	"cmp"
	"context"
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
	permit  breaker.Permit
	slot    bool
	claim   claim
}

// admit waits, from p.at on, until one attempt may start, at the latest until
// p.end. It returns the input to send.
func (t *tier[In, Out]) admit(ctx context.Context, in In, p *pass) (In, *assay.Error) {
	if wait := t.cooling(p.at); wait > 0 && t.worthWaiting(wait, p) {
		sleep(ctx, wait)
		p.at = time.Now()
	}
	if e := t.closed(ctx, p.at, p.end); e != nil {
		return in, e
	}
	limit := p.at.Add(t.maxWait)
	if !p.end.IsZero() && p.end.Before(limit) {
		limit = p.end
	}
	// The claim comes before a place and pace, which wastes least when one is refused.
	var err error
	if in, p.claim, err = t.hook.reserve(ctx, in, limit); err != nil {
		return in, t.cause(err)
	}
	e := t.queue(ctx, limit, p)
	if e == nil && t.breaker != nil {
		if p.permit, err = t.breaker.Allow(); err != nil {
			e = t.cause(err)
		}
		t.announce(ctx)
	}
	if e != nil {
		t.leave(ctx, p, assay.Usage{}, nil)
	}
	return in, e
}

// worthWaiting reports whether a cool-down is short enough, and no other model can answer.
func (g *gate) worthWaiting(wait time.Duration, p *pass) bool {
	short := wait <= g.retry.MaxDelay && (p.end.IsZero() || p.at.Add(wait).Before(p.end))
	return short && g.retries && g.bypassed() == "" && g.shut() == 0 && !g.relieved(p.at)
}

// closed returns why the tier takes no call now, or nil.
func (g *gate) closed(ctx context.Context, now, end time.Time) *assay.Error {
	if e := g.ended(ctx, now, end); e != nil {
		return e
	}
	if why := g.bypassed(); why != "" {
		return g.refuse(assay.KindUnavailable, operatorWait, why)
	}
	cooling, shut := g.cooling(now), g.shut()
	switch {
	case shut > 0:
		if recheck := g.control.opts.Recheck; recheck > 0 && g.timed {
			shut = min(shut, recheck)
		}
		wait := max(shut, cooling)
		return &assay.Error{Kind: assay.KindUnavailable, Stage: g.name, Err: breaker.ErrOpen, RetryAfter: wait}
	case cooling > 0:
		return g.refuse(assay.KindUnavailable, cooling, "the server has asked callers to wait")
	}
	return nil
}

// queue takes a place and pace, and waits for them until limit.
func (g *gate) queue(ctx context.Context, limit time.Time, p *pass) *assay.Error {
	waited := p.claim != nil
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
	if !waited {
		return nil
	}
	p.at = time.Now()
	return g.closed(ctx, p.at, p.end)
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
	for _, warning := range warnings {
		assay.Emit(ctx, g.event(assay.EventWarning, warning, nil))
	}
}

// sleep reports whether d passed before ctx ended.
func sleep(ctx context.Context, d time.Duration) bool { return wait.For(ctx, d) == nil }
