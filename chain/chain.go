package chain

import (
	"cmp"
	"context"
	"errors"
	"math"
	"reflect"
	"strings"
	"time"

	"github.com/assay/assay"
	"github.com/assay/assay/internal/watch/outage"
)

// Chain tries tiers in order until one answers. It is safe for concurrent use,
// and no goroutine of it outlives a call.
type Chain[In, Out any] struct {
	*Control
	tiers []*tier[In, Out]
	// stamps is whether an Out may have the method WithOrigin.
	stamps bool
}

type stampable[T any] interface{ WithOrigin(assay.Origin) T }

// New returns a chain of the given tiers. opts may be nil.
func New[In, Out any](tiers []Tier[In, Out], opts *Options) (*Chain[In, Out], error) {
	o := *cmp.Or(opts, &Options{})
	if o.Budget != nil {
		return nil, invalid("a budget needs to see the requests: give it to the chain.Providers that the tiers call")
	}
	o.Name = cmp.Or(o.Name, "chain")
	return build(tiers, o)
}

func build[In, Out any](tiers []Tier[In, Out], o Options) (*Chain[In, Out], error) {
	if len(tiers) == 0 {
		return nil, invalid("a chain needs at least one tier")
	}
	control, err := newControl(o)
	if err != nil {
		return nil, err
	}
	out := reflect.TypeFor[Out]()
	stamps := out.Kind() == reflect.Interface || out.Implements(reflect.TypeFor[stampable[Out]]())
	c := &Chain[In, Out]{Control: control, stamps: stamps}
	for i, spec := range tiers {
		if spec.bind != nil {
			if err := spec.bind(&spec, o.Name); err != nil {
				return nil, invalid("tier %q: %w", spec.Name, err)
			}
		}
		switch {
		case spec.Name == "":
			return nil, invalid("tier %d has no name", i+1)
		case c.find(spec.Name) != nil:
			return nil, invalid("two tiers are named %q", spec.Name)
		case spec.Run == nil && spec.role != roleManual:
			return nil, invalid("tier %q has nothing to run", spec.Name)
		case spec.role == roleManual && i != len(tiers)-1:
			return nil, invalid("the manual tier %q must be the last: no tier is tried after it", spec.Name)
		case spec.role == roleCache && i == 0:
			return nil, invalid("the cache %q cannot be the first tier: it keeps the answers of the tiers before it",
				spec.Name)
		}
		if err := c.add(spec); err != nil {
			return nil, invalid("tier %q: %w", spec.Name, err)
		}
	}
	return c, nil
}

func (c *Chain[In, Out]) add(spec Tier[In, Out]) error {
	i := len(c.tiers)
	t := &tier[In, Out]{spec: spec, hook: spec.hook, gate: &gate{
		control: c.Control, index: i, name: spec.Name, model: spec.Model, role: spec.role,
		degraded: i > 0 && !spec.Equal, reasks: spec.hook != nil,
	}}
	if t.hook == nil {
		t.hook, t.mute = plain[In, Out]{model: spec.Model != ""}, !mayBeReply[Out]()
	}
	policy, err := t.hook.policy(spec.Policy)
	if err != nil {
		return err
	}
	c.gates, c.tiers = append(c.gates, t.gate), append(c.tiers, t)
	return t.configure(policy)
}

// Run is the chain as an [assay.Stage]. An output with the method WithOrigin
// (see [assay.Origin]) says who gave it.
func (c *Chain[In, Out]) Run(ctx context.Context, in In) (Out, error) {
	out, _, err := c.Do(ctx, in)
	return out, err
}

// Do is like Run and also returns who answered. If the answering tier itself
// called chains with its context, the origin names their tier and model, and is
// degraded if any of their answers was.
//
// The error is an [*assay.Error]. Its RetryAfter is set if a breaker, server or
// budget named a wait, and is the soonest time that some tier is worth trying.
func (c *Chain[In, Out]) Do(ctx context.Context, in In) (Out, assay.Origin, error) {
	return c.do(ctx, in, nil)
}

// do makes a call, whose text goes to s unless that is nil.
func (c *Chain[In, Out]) do(ctx context.Context, in In, s *stream) (Out, assay.Origin, error) {
	ctx = c.observe(ctx)
	cl := c.newCall(ctx)
	cl.stream = s
	if cl.observed {
		c.announceWarnings(ctx)
		ctx = assay.Begin(ctx, c.stageEvent(&cl, assay.SizeOf(in)))
	}
	if c.opts.Recheck > 0 {
		c.recheck(cl.start)
	}
	if c.opts.Share && s == nil {
		if key, err := fingerprint(in); err == nil {
			cl.key = key
		}
	}

	var r result[Out]
	failure := c.walk(ctx, &cl, in, &r)
	c.recordCall(ctx, r.end, r.gate, r.origin.Degraded, failure)
	var err error
	if failure != nil {
		err = failure
	} else if outer, ok := ctx.Value(scopeKey{}).(*scope); ok {
		outer.report(r.origin)
	}
	if cl.observed {
		event := c.stageEvent(&cl, assay.SizeOf(in))
		event.Origin, event.Err, event.Latency = r.origin, err, time.Since(cl.start)
		if err == nil {
			event.OutputSize = assay.SizeOf(r.out)
		}
		assay.Emit(ctx, event)
	}
	return r.out, r.origin, err
}

func (c *Control) stageEvent(cl *call, size int) assay.Event {
	return assay.Event{Type: assay.EventStage, Stage: c.opts.Name, Start: cl.start, InputSize: size}
}

// call is what the tiers of one call have in common.
type call struct {
	start    time.Time
	deadline time.Time // zero if the caller has none
	reserve  time.Duration
	observed bool
	key      string  // of the input, if it may share a call
	stream   *stream // nil for a whole call
}

// patience returns the time that the caller has allowed.
func (cl *call) patience() time.Duration {
	if cl.deadline.IsZero() {
		return math.MaxInt64
	}
	return cl.deadline.Sub(cl.start)
}

func (c *Control) newCall(ctx context.Context) call {
	cl := call{start: time.Now(), observed: assay.Observed(ctx)}
	deadline, ok := ctx.Deadline()
	if outer, in := ctx.Value(scopeKey{}).(*scope); in && outer.feed != nil {
		if due, bounded := outer.feed.textDue(); bounded && (!ok || due.Before(deadline)) {
			deadline, ok = due, true
		}
	}
	if ok {
		cl.deadline = deadline
		cl.reserve = max(cmp.Or(c.opts.Reserve, min(deadline.Sub(cl.start)/10, time.Second)), 0)
	}
	return cl
}

// result is how one tier ended.
type result[Out any] struct {
	gate   *gate // set if it answered or parked
	out    Out
	origin assay.Origin
	// stamp is the origin that holds for every part of out.
	stamp assay.Origin
	err   *assay.Error
	usage assay.Usage
	end   time.Time
}

// walk goes through the tiers, and leaves the answer in r or returns the failure.
func (c *Chain[In, Out]) walk(ctx context.Context, cl *call, in In, r *result[Out]) *assay.Error {
	var (
		causes []*assay.Error
		usage  assay.Usage
	)
	for i := 0; i < len(c.tiers); i++ {
		t := c.tiers[i]
		*r = result[Out]{}
		if last := c.hedged(i); last > i {
			var failed []*assay.Error
			*r, failed = c.race(ctx, *cl, in, c.tiers[i:last+1])
			causes, i = append(causes, failed...), last
		} else if t.role == roleManual {
			t.runManual(ctx, cl, in, causes, r)
		} else {
			t.run(ctx, cl, in, c.share(cl, i, i), r)
		}
		usage = usage.Add(r.usage)
		if r.err == nil {
			if r.err = c.finish(ctx, in, r, usage); r.err == nil {
				return nil
			}
		}
		if causes = append(causes, r.err); final(r.err.Kind) || cl.stream.over() {
			break
		}
	}
	failure := c.failure(causes)
	failure.Usage = usage
	ended := result[Out]{end: time.Now()}
	if failure.Kind == assay.KindParked {
		ended.gate, ended.origin = r.gate, assay.Origin{Tier: r.err.Stage, Degraded: true}
	}
	*r = ended
	return failure
}

// final reports whether no further tier may be tried after this kind.
func final(kind assay.Kind) bool {
	switch kind {
	case assay.KindInvalidInput, assay.KindCanceled, assay.KindParked, assay.KindOutcomeUnknown:
		return true
	}
	return false
}

// share returns when tier i must end, or the zero time. The tiers up to last run
// beside it and need no time of their own.
func (c *Control) share(cl *call, i, last int) time.Time {
	if cl.deadline.IsZero() || last == len(c.gates)-1 && !c.gates[i].timed {
		return cl.deadline
	}
	now, parts := time.Now(), time.Duration(1)
	for _, g := range c.gates[last+1:] {
		if g.timed && g.available(now) {
			parts++
		}
	}
	left := cl.deadline.Sub(now)
	return now.Add(max(left-cl.reserve, left/2) / parts)
}

// finish stamps an answer and hands it to the caches behind its tier.
func (c *Chain[In, Out]) finish(ctx context.Context, in In, r *result[Out], usage assay.Usage) *assay.Error {
	if c.stamps {
		out, err := assay.Stage[Out, Out](func(_ context.Context, out Out) (Out, error) {
			if s, ok := any(out).(stampable[Out]); ok && !isNilPointer(s) {
				out = s.WithOrigin(r.stamp)
			}
			return out, nil
		}).Run(ctx, r.out)
		if err != nil {
			return r.gate.cause(err)
		}
		r.out = out
		if reply := asReply(out); reply != nil {
			reply.Usage = usage // WithOrigin has made a copy.
		}
	}
	for _, t := range c.tiers[r.gate.index+1:] {
		if t.role != roleCache || r.origin.Age > 0 || outage.Of(r.out) != nil {
			continue
		}
		if err := t.spec.remember(ctx, in, r.out, r.origin); err != nil {
			assay.Emit(ctx, t.event(assay.EventWarning, "the answer could not be cached", err))
		}
	}
	return nil
}

func isNilPointer(v any) bool {
	rv := reflect.ValueOf(v)
	return rv.Kind() == reflect.Pointer && rv.IsNil()
}

// failure returns the error of a call whose tiers ended with these causes.
func (c *Control) failure(causes []*assay.Error) *assay.Error {
	last := causes[len(causes)-1]
	e := &assay.Error{Stage: c.opts.Name, Err: causeList(causes), Causes: causes}
	e.Kind, e.Status, e.ID = last.Kind, last.Status, last.ID
	soon := false
	for _, cause := range causes {
		e.Attempts += cause.Attempts
		e.Exhausted = e.Exhausted || cause.Exhausted
		soon = soon || cause.Kind.Transient() && cause.RetryAfter <= 0
		if cause.RetryAfter > 0 && (e.RetryAfter == 0 || cause.RetryAfter < e.RetryAfter) {
			e.RetryAfter = cause.RetryAfter
		}
	}
	switch {
	case final(e.Kind):
		e.RetryAfter = 0
	case soon: // One tier's long cool-down must not keep callers from another.
		e.RetryAfter = min(e.RetryAfter, time.Second)
	}
	return e
}

// causeList shows every tier's cause, to people and to [errors.Is].
type causeList []*assay.Error

func (l causeList) Error() string {
	texts := make([]string, len(l))
	for i, cause := range l {
		texts[i] = cause.Error()
	}
	return "no tier answered: " + strings.Join(texts, "; ")
}

func (l causeList) Unwrap() []error {
	errs := make([]error, len(l))
	for i, cause := range l {
		errs[i] = cause
	}
	return errs
}

// cause returns err as the failure of this tier.
func (g *gate) cause(err error) *assay.Error {
	e := assay.Wrap(err)
	if e.Stage != "" && e.Stage != g.name {
		e.Err = err // It keeps the names of the stages inside.
	}
	e.Kind, e.Stage = assay.KindOf(err), g.name
	return e
}

// refuse returns the failure of a tier that was not called.
func (g *gate) refuse(kind assay.Kind, wait time.Duration, why string) *assay.Error {
	return &assay.Error{Kind: kind, Stage: g.name, Err: errors.New(why), RetryAfter: wait}
}
