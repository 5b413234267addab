package chain

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/assay/assay"
)

// lapse says whether an attempt ran out of time.
type lapse struct {
	expired bool
	// shared is whether the caller's deadline, not the tier's timeout, was the bound, and
	// stalled whether the bound was that between two pieces of a stream.
	shared, stalled bool
	allowed         time.Duration
}

// call runs the tier's stage within its time, and tells the breaker how it ended.
func (t *tier[In, Out]) call(ctx context.Context, cl *call, in In, p *pass, o *outcome[Out]) {
	var f *feed
	if cl.stream != nil {
		f = &feed{stream: cl.stream, gate: t.gate, ctx: ctx, start: p.at}
	}
	out, l, err := t.invoke(ctx, in, p, f, o)
	if err == nil && !t.mute {
		var said assay.Origin
		if o.usage, said, err = t.hook.open(out); err == nil {
			o.inner = said.Within(o.inner)
		}
	}
	if err != nil {
		o.err = t.classify(ctx, err, l)
		o.usage = o.err.Usage
		t.heed(ctx, p, false, o.err)
		t.judge(ctx, p, o.err, l, o.began)
	} else {
		t.heed(ctx, p, true, nil)
		if o.out = out; !t.mute {
			o.reason = t.hook.check(in, out)
		}
		if o.reason != nil {
			o.err = t.rejected(o.reason)
			p.permit.Release()
		} else {
			t.passed(p)
		}
	}
	if f != nil && o.err == nil {
		if o.reason = f.take(ctx); o.reason != nil {
			o.err = t.cause(o.reason)
		}
	} else if f != nil {
		f.fail(o.err)
	}
	o.abandoned = o.err != nil && ctx.Err() != nil
	o.overtaken = o.abandoned && errors.Is(context.Cause(ctx), errOvertaken)
}

// invoke calls the stage, or streams from it into f if that is set and it can.
func (t *tier[In, Out]) invoke(
	ctx context.Context, in In, p *pass, f *feed, o *outcome[Out],
) (out Out, l lapse, err error) {
	end := p.end
	if l.shared = !end.IsZero(); t.timeout > 0 && (!l.shared || t.timeout <= end.Sub(p.at)) {
		end, l.shared = p.at.Add(t.timeout), false
	}
	sc, run := &scope{parent: ctx, deadline: end}, t.spec.Run
	streams := f != nil && t.spec.stream != nil
	if streams {
		sc.parent, sc.deadline, sc.feed = f.watch(p.end), time.Time{}, f
		run = func(ctx context.Context, in In) (Out, error) { return t.spec.stream(ctx, in, f.piece) }
	}
	t.inFlight.Add(1)
	defer func() {
		t.inFlight.Add(-1)
		o.inner, o.mixed = sc.close()
		o.latency = time.Since(p.at)
		l.allowed = end.Sub(p.at)
		l.expired, o.first = !end.IsZero() && o.latency >= l.allowed, o.latency
		if !streams {
			return
		}
		// The caller's deadline may end the context just before the watch does.
		early := l
		if l = f.unwatch(); !l.expired && !f.owns && early.shared {
			l = early
		}
		o.began, o.firstPiece, o.consumer, err = f.began, f.firstPiece, f.consumer, f.verify(asReply(out), err)
		if f.owns {
			o.first, o.streamed = f.first, f.stream.said.Len()
		}
	}()
	out, err = run.Run(sc, in)
	return out, l, err
}

// classify returns the failure of an attempt. Whatever the tier made of an ended
// context, only the caller cancels, and an attempt that ran out of time timed out.
func (g *gate) classify(ctx context.Context, err error, l lapse) *assay.Error {
	e := g.cause(err)
	vague := e.Kind == assay.KindCanceled || e.Kind == assay.KindUnknown || e.Kind == assay.KindTimeout
	switch {
	case errors.Is(ctx.Err(), context.Canceled) && (vague || !final(e.Kind)):
		if e.Kind = assay.KindCanceled; !errors.Is(e.Err, context.Canceled) {
			e.Err = fmt.Errorf("%w, after: %w", context.Canceled, err)
		}
	case vague && (l.expired || ctx.Err() != nil):
		e.Kind = assay.KindTimeout
		if l.expired && len(e.Causes) == 0 {
			what, cause := "answer", cmp.Or(e.Err, context.DeadlineExceeded)
			if l.stalled {
				what = "further piece"
			}
			if errors.Is(cause, context.Canceled) { // That is how the watch on a stream ends it.
				cause = context.DeadlineExceeded
			}
			e.Err = fmt.Errorf("no %s within %v: %w", what, l.allowed.Round(time.Millisecond), cause)
		}
	case e.Kind == assay.KindCanceled:
		e.Kind = assay.KindUnknown
	}
	return e
}

// rejected returns the failure of a reply that the request's check has rejected.
func (g *gate) rejected(reason error) *assay.Error {
	kind := assay.KindOf(reason)
	if kind != assay.KindTruncated && kind != assay.KindRefused {
		kind = assay.KindInvalidResponse
	}
	return &assay.Error{Kind: kind, Stage: g.name, Err: reason}
}
