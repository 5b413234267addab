package chain

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/assay/assay"
)

// tier runs one Tier of a chain.
type tier[In, Out any] struct {
	*gate
	spec    Tier[In, Out]
	flights flights[Out]
}

// run gives the tier its turn, which lasts until end unless that is zero.
func (t *tier[In, Out]) run(ctx context.Context, cl *call, in In, end time.Time, r *result[Out]) {
	if cl.key != "" {
		t.runShared(ctx, cl, in, end, r)
	} else {
		t.runAlone(ctx, cl, in, end, r)
	}
}

// runAlone makes the tier's attempts: retries and re-asks under one cap.
func (t *tier[In, Out]) runAlone(ctx context.Context, cl *call, in In, end time.Time, r *result[Out]) {
	var (
		first, req *assay.Request // nil unless the tier is a provider
		start      time.Time
		calls      int
	)
	attempts := t.retry.Attempts
	if t.provider != nil {
		first, _ = any(in).(*assay.Request)
		if req = first; first.Attempts > 0 {
			attempts = min(attempts, first.Attempts)
		}
	}
	for n := 1; ; n++ {
		p := pass{at: cl.start}
		if n > 1 || t.index > 0 || cl.observed || cl.key != "" { // Otherwise the call has only just begun.
			p.at = time.Now()
		}
		if e := t.admit(ctx, cl, req, end, &p); e != nil {
			r.err = notAdmitted(e, r.err)
			break
		}
		if n == 1 {
			start = p.at
			t.retry.Budget.Earn()
		}
		if req != nil {
			in, _ = any(p.hold.fit(req)).(In)
		}
		reply, reason := t.attempt(ctx, cl, in, n, end, &p, r)
		if r.err == nil {
			return
		}
		calls += max(r.err.Attempts, 1)
		if !t.again(ctx, n, attempts, start, end, r.err) {
			break
		}
		if reason != nil {
			req = first.Reask(reply, reason)
		}
	}
	r.err.Attempts, r.err.Usage = calls, r.usage
}

// notAdmitted returns the failure of a tier whose next attempt was refused with
// e. The failure of the attempt before, if any, says more, unless the caller or
// the budget has ended the call.
func notAdmitted(e, before *assay.Error) *assay.Error {
	if before == nil {
		return e
	}
	if e.Kind == assay.KindCanceled || e.Kind == assay.KindBudget {
		e.Err = fmt.Errorf("%w, after: %w", e.Err, cmp.Or(before.Err, error(before)))
		return e
	}
	before.Exhausted, before.RetryAfter = true, max(before.RetryAfter, e.RetryAfter)
	return before
}

// again reports whether attempt n, which failed with e, is followed by another,
// and waits for its time. If not, it marks e as exhausted where that applies.
func (g *gate) again(ctx context.Context, n, attempts int, start, end time.Time, e *assay.Error) bool {
	if len(e.Causes) > 0 && (e.Exhausted || g.provider != nil) {
		return false // A chain inside has had its retries.
	}
	now := time.Now()
	asked := e.RetryAfter
	if e.Kind.Transient() && len(e.Causes) == 0 && (g.retries || g.timed) &&
		(asked > min(g.longWait, g.retry.MaxDelay) || asked > 0 && !end.IsZero() && !now.Add(asked).Before(end)) {
		g.cool(ctx, now, asked)
	}
	reask := e.Kind == assay.KindInvalidResponse && g.provider != nil
	if !g.retries || e.Exhausted || !reask && !e.Kind.Transient() {
		return false
	}
	var wait time.Duration
	ok := n < attempts && g.ended(ctx, now, end) == nil && g.shut() == 0 && (g.cooling(now) == 0 || !g.relieved(now))
	if ok && reask {
		ok = g.retry.Budget.Spend()
	} else if ok {
		wait, ok = g.retry.Next(n, start, end, e)
	}
	if !ok {
		e.Exhausted, e.RetryAfter = true, max(e.RetryAfter, g.shut())
		return false
	}
	if g.retry.OnRetry != nil {
		if err := guarded(ctx, func() error { g.retry.OnRetry(n, wait, assay.Wrap(e)); return nil }); err != nil {
			assay.Emit(ctx, g.event(assay.EventWarning, "OnRetry has failed", err))
		}
	}
	if wait > 0 {
		sleep(ctx, wait) // Admission notices a context that has ended.
	}
	return true
}

// guarded calls a function of the host and turns its panic into an error.
func guarded(ctx context.Context, fn func() error) error {
	_, err := assay.Stage[struct{}, struct{}](func(context.Context, struct{}) (struct{}, error) {
		return struct{}{}, fn()
	}).Run(ctx, struct{}{})
	return err
}

// attempt makes one admitted call and records how it ended, in r and elsewhere.
// If the request's check has rejected a reply, it returns that and the reason.
func (t *tier[In, Out]) attempt(ctx context.Context, cl *call, in In, n int, end time.Time, p *pass, r *result[Out]) (reply *assay.Response, reason error) {
	own := assay.Origin{Tier: t.name, Model: t.model, Degraded: t.degraded, Attempts: n}
	req, _ := any(in).(*assay.Request)
	var event *assay.Event
	if cl.observed {
		event = t.attemptEvent(own, p.at, assay.SizeOf(in), req)
		ctx = assay.Begin(ctx, *event)
	}
	// shared is whether the caller's deadline, not the tier's timeout, is the bound.
	shared := !end.IsZero()
	if t.timeout > 0 && (!shared || t.timeout <= end.Sub(p.at)) {
		end, shared = p.at.Add(t.timeout), false
	}
	sc := &scope{parent: ctx, deadline: end}
	t.inFlight.Add(1)
	out, err := t.spec.Run.Run(sc, in)
	t.inFlight.Add(-1)
	inner, mixed := sc.close()
	latency := time.Since(p.at)
	r.end = p.at.Add(latency)

	var usage assay.Usage
	if err == nil {
		if reply, _ = any(out).(*assay.Response); reply != nil {
			usage, inner = reply.Usage, reply.Origin.Within(inner)
		} else if t.provider != nil {
			err = assay.Errorf(assay.KindUnknown, "the provider returned neither a reply nor an error")
		}
	}
	var e *assay.Error
	if err != nil {
		expired := !end.IsZero() && !r.end.Before(end)
		e = t.classify(ctx, err, expired, end.Sub(p.at))
		usage = e.Usage
		t.judge(ctx, p, e, expired && shared, end.Sub(p.at))
	} else if reason = t.provider.check(ctx, req, reply); reason != nil {
		e = t.rejected(reason)
		p.permit.Release()
	} else {
		p.permit.Done(nil)
	}
	t.announce(ctx)

	// A chain inside has priced its own attempts, and reported them.
	nested := err == nil && inner.Tier != "" || e != nil && len(e.Causes) > 0
	charged := usage
	if t.provider != nil {
		usage, charged = t.provider.account(req, reply, e, usage, nested)
		p.hold.explain(e)
	}
	t.leave(ctx, p, charged)
	r.usage, r.err = r.usage.Add(usage), e
	if e == nil {
		r.gate, r.out, r.origin = t.gate, out, inner.Within(own)
		if r.stamp = r.origin; mixed {
			r.stamp = own // The output knows best which of its parts are degraded.
		}
	}
	t.recordAttempt(r.end, latency, e, usage)
	if event != nil {
		event.Latency, event.Response = latency, reply
		event.Origin.Model = cmp.Or(inner.Model, own.Model)
		if req != nil && !nested { // Any other stage reports the calls that it makes.
			event.Usage = usage
		}
		if err == nil {
			event.OutputSize = assay.SizeOf(out)
		}
		if e != nil {
			event.Err = assay.Wrap(e) // e changes when the tier gives up.
		}
		assay.Emit(ctx, *event)
	}
	return reply, reason
}

func (g *gate) attemptEvent(origin assay.Origin, start time.Time, size int, req *assay.Request) *assay.Event {
	event := &assay.Event{Type: assay.EventAttempt, Stage: g.control.opts.Name, Origin: origin, Start: start, InputSize: size}
	if g.provider != nil && g.provider.info.Timeout >= 0 {
		event.Vendor, event.Host, event.Request = g.provider.info.Vendor, g.provider.info.Host, req
	}
	return event
}

// classify returns the failure of an attempt. Whatever the tier made of an ended
// context, only the caller cancels, and an attempt that ran out of time timed out.
func (g *gate) classify(ctx context.Context, err error, expired bool, allowed time.Duration) *assay.Error {
	e := g.cause(err)
	vague := e.Kind == assay.KindCanceled || e.Kind == assay.KindUnknown || e.Kind == assay.KindTimeout
	switch {
	case errors.Is(ctx.Err(), context.Canceled) && (vague || !final(e.Kind)):
		if e.Kind = assay.KindCanceled; !errors.Is(e.Err, context.Canceled) {
			e.Err = fmt.Errorf("%w, after: %w", context.Canceled, err)
		}
	case vague && (expired || ctx.Err() != nil):
		e.Kind = assay.KindTimeout
		if expired && len(e.Causes) == 0 {
			e.Err = fmt.Errorf("no answer within %v: %w", allowed.Round(time.Millisecond), cmp.Or(e.Err, context.DeadlineExceeded))
		}
	case e.Kind == assay.KindCanceled:
		e.Kind = assay.KindUnknown
	}
	return e
}

// judge tells the breaker of a failed attempt. If the attempt's share of the
// caller's deadline has expired, that share was allowed long.
func (g *gate) judge(ctx context.Context, p *pass, e *assay.Error, shareExpired bool, allowed time.Duration) {
	switch {
	case g.breaker == nil:
	case e.Kind == assay.KindTimeout && shareExpired && g.timed:
		if g.usualLatency() > allowed {
			p.permit.Release()
		} else {
			p.permit.Done(e)
		}
	case e.Kind == assay.KindTimeout && (shareExpired || ctx.Err() != nil) && !g.timed:
		p.permit.Release()
	case e.Kind == assay.KindInvalidResponse && g.provider != nil && len(e.Causes) == 0:
		// An adapter does not read the answer, so what it rejects is the envelope.
		p.permit.Done(&assay.Error{Kind: assay.KindServer})
	default:
		p.permit.Done(e)
	}
}

// rejected returns the failure of a reply that the request's check has rejected.
func (g *gate) rejected(reason error) *assay.Error {
	kind := assay.KindOf(reason)
	if kind != assay.KindTruncated && kind != assay.KindRefused {
		kind = assay.KindInvalidResponse
	}
	return &assay.Error{Kind: kind, Stage: g.name, Err: reason}
}
