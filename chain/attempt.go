package chain

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"time"

	"github.com/assay/assay"
	"github.com/assay/assay/internal/watch/shield"
)

// tier runs one Tier of a chain.
type tier[In, Out any] struct {
	*gate
	spec    Tier[In, Out]
	hook    hook[In, Out]
	flights flights[Out]
	// mute is whether its outputs cannot be replies, so that the hook need not be asked about them.
	mute bool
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
	var calls int
	turn := turn{attempts: t.hook.attempts(in, t.retry.Attempts)}
	turn.persists = t.persists && t.hook.attempts(in, math.MaxInt) == math.MaxInt
	for n, next := 1, in; ; n++ {
		p := pass{n: n, at: cl.start, end: end, patience: cl.patience()}
		if n > 1 || t.index > 0 || cl.observed || cl.key != "" { // Otherwise the call has only just begun.
			p.at = time.Now()
		}
		sent, e := t.admit(ctx, next, &p)
		if e != nil {
			r.err = notAdmitted(e, r.err)
			break
		}
		if n == 1 {
			turn.start = p.at
			t.retry.Budget.Earn()
		}
		out, reason := t.attempt(ctx, cl, sent, &p, r)
		if r.err == nil {
			return
		}
		calls += max(r.err.Attempts, 1)
		if turn.count(&p); cl.stream.over() || !t.again(ctx, &turn, &p, r.err) {
			break
		}
		if reason != nil {
			next = t.hook.reask(in, out, reason)
		}
	}
	r.err.Attempts, r.err.Usage = calls, r.usage
}

// turn is what one call has used of a tier's attempts.
type turn struct {
	start          time.Time
	attempts, used int
	// persists is whether the host has left the cap on attempts alone, and refused the
	// ticket of the last attempt if that was refused.
	persists bool
	refused  int64
}

// count counts a failed attempt. A further refusal is free if others have called since the
// last one: the tier then decides for all of them when to give up.
func (t *turn) count(p *pass) {
	if crowded := t.refused != 0 && p.refused > t.refused+1; !crowded || !t.persists {
		t.used++
	}
	t.refused = p.refused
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

// again reports whether the attempt p, which failed with e, is followed by another,
// and waits for its time. If not, it marks e as exhausted where that applies.
func (g *gate) again(ctx context.Context, turn *turn, p *pass, e *assay.Error) bool {
	if len(e.Causes) > 0 && (e.Exhausted || g.reasks) {
		return false // A chain inside has had its retries.
	}
	now := time.Now()
	asked := e.RetryAfter
	long := asked > min(g.longWait, g.retry.MaxDelay)
	beyond := asked > 0 && !p.end.IsZero() && !now.Add(asked).Before(p.end) && !p.serving
	if (long || beyond) && e.Kind.Transient() && len(e.Causes) == 0 && (g.retries || g.timed) {
		g.cool(ctx, now, asked, long)
	}
	reask := e.Kind == assay.KindInvalidResponse && g.reasks
	if !g.retries || e.Exhausted || !reask && !e.Kind.Transient() {
		return false
	}
	var wait time.Duration
	ok := turn.used < turn.attempts && !p.stalled && g.ended(ctx, now, p.end) == nil &&
		g.shutFor(p) == 0 && !g.coolsLong(now)
	if ok && reask {
		ok = g.retry.Budget.Spend()
	} else if ok {
		policy := g.retry
		if p.refused != 0 {
			policy.Budget = nil // The pace bounds the load.
		}
		wait, ok = policy.Next(turn.used, turn.start, p.end, e)
	}
	if !ok {
		e.Exhausted, e.RetryAfter = true, max(e.RetryAfter, g.shutFor(p))
		return false
	}
	if g.retry.OnRetry != nil {
		if err := shield.Call(func() error { g.retry.OnRetry(p.n, wait, assay.Wrap(e)); return nil }); err != nil {
			assay.Emit(ctx, g.event(assay.EventWarning, "OnRetry has failed", err))
		}
	}
	if wait > 0 {
		sleep(ctx, wait) // Admission notices a context that has ended.
	}
	return true
}

// outcome is how one call of a tier's stage ended.
type outcome[Out any] struct {
	out   Out // zero unless the stage has returned without an error
	err   *assay.Error
	usage assay.Usage
	// inner is the origin of the answers inside, and mixed whether only some of them
	// were degraded.
	inner assay.Origin
	mixed bool
	// reason is why the input has rejected out.
	reason error
	// latency is the whole time, first that until the answer or its first text, and
	// consumer the part that the consumer of a stream has taken.
	latency, first, consumer time.Duration
	firstPiece               time.Duration // of any kind
	// began is whether a stream has had a piece, and streamed how many bytes of text.
	began    bool
	streamed int
	// abandoned is whether the call failed after its caller had left, and overtaken
	// whether that was because a hedge had answered.
	abandoned, overtaken bool
}

// nested reports whether a chain inside has priced its own attempts, and reported them.
func (o *outcome[Out]) nested() bool {
	if o.err != nil && o.reason == nil {
		return len(o.err.Causes) > 0
	}
	return o.inner.Tier != ""
}

// attempt makes one admitted call and records how it ended, in r and elsewhere.
// If the input has rejected an output, it returns that and the reason.
func (t *tier[In, Out]) attempt(ctx context.Context, cl *call, in In, p *pass, r *result[Out]) (_ Out, reason error) {
	own := assay.Origin{Tier: t.name, Model: t.model, Degraded: t.degraded, Attempts: p.n}
	var event *assay.Event
	var o outcome[Out]
	if cl.observed {
		event = t.attemptEvent(own, p.at, assay.SizeOf(in))
		event.Streamed = cl.stream != nil && t.spec.stream != nil
		t.hook.describe(event, in, o)
		ctx = assay.Begin(ctx, *event)
	}
	returned := false
	defer func() {
		if !returned { // The stage or a stream's consumer has ended the goroutine.
			p.permit.Release()
			o.err, o.abandoned = t.cause(context.Canceled), true
			_, charged := t.hook.account(in, o)
			t.leave(ctx, p, charged, nil)
		}
	}()
	t.call(ctx, cl, in, p, &o)
	returned = true
	t.announce(ctx)

	var charged assay.Usage
	if !t.mute {
		o.usage, charged = t.hook.account(in, o)
	}
	t.leave(ctx, p, charged, o.err)
	r.usage, r.err, r.end = r.usage.Add(o.usage), o.err, p.at.Add(o.latency)
	if o.err == nil {
		r.gate, r.out, r.origin = t.gate, o.out, o.inner.Within(own)
		if r.stamp = r.origin; o.mixed {
			r.stamp = own // The output knows best which of its parts are degraded.
		}
	}
	failure := assay.Kind("")
	if o.overtaken {
		failure = assay.KindTimeout // Otherwise hedges would hide a tier that never answers.
	} else if o.abandoned && o.began {
		failure = assay.KindCanceled // The model was at work when the caller's time ran out.
	} else if o.err != nil {
		failure = assay.KindOf(o.err)
	}
	t.recordAttempt(r.end, o.latency-o.consumer, o.first, failure, o.usage)
	if event != nil {
		event.Latency, event.Origin.Model = o.latency, cmp.Or(o.inner.Model, own.Model)
		if event.FirstPiece = o.firstPiece; o.err == nil || o.reason != nil {
			event.OutputSize = assay.SizeOf(o.out)
		}
		if o.err != nil {
			event.Err = assay.Wrap(o.err) // The error changes when the tier gives up.
		}
		t.hook.describe(event, in, o)
		assay.Emit(ctx, *event)
	}
	return o.out, o.reason
}

func (g *gate) attemptEvent(origin assay.Origin, start time.Time, size int) *assay.Event {
	stage := g.control.opts.Name
	return &assay.Event{Type: assay.EventAttempt, Stage: stage, Origin: origin, Start: start, InputSize: size}
}
