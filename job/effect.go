package job

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/assay/assay"
)

// Effect is a change to the outside world, such as a booking or an email. Its
// intent is stored before it is sent and its result after. If an attempt dies or
// fails in between, what happens next depends on the target:
//
//   - If it enforces the idempotency key, the effect is sent again with the same
//     key and input, and happens exactly once.
//   - If it only has a Lookup, the effect is sent again unless it is found. That
//     covers crashes, but not a worker that freezes just before it sends and wakes
//     after its lease has passed on: fencing protects only the Store.
//   - With neither, it is never sent again. The job goes to the dead letters with
//     [assay.KindOutcomeUnknown], for a person to [Settle].
type Effect[In, Out any] struct {
	// Name is unique among the job's steps and effects. It is part of the
	// idempotency key, so keep it while keys are unfinished.
	Name string
	// Do makes the change. key is 32 hexadecimal digits, the same on every attempt
	// and replay; give it to the target. An error leaves the outcome in doubt,
	// unless it is a rejection (rate limit, quota, auth, bad request, invalid input,
	// not found, budget, an open breaker) or is marked with [NotSent].
	Do func(ctx context.Context, key string, in In) (Out, error)
	// Enforced declares that the target ignores a repeat, as an idempotency key,
	// a unique constraint or an upsert makes it.
	Enforced bool
	// Lookup, if set, asks the target whether the change is there. If it cannot
	// tell, it must return an error.
	Lookup func(ctx context.Context, key string, in In) (out Out, found bool, err error)
	// Lag is how long after it was sent a change may take to show in Lookup. Until
	// then, a job that does not find it waits.
	Lag time.Duration
	// ID, if set, tells apart several uses of the effect in one job, such as one
	// for each line of an order. It must give the same for the same use every time.
	ID func(in In) string
}

// AnyEffect is an [Effect] of any types.
type AnyEffect interface {
	check() error
	describe() (name string, repeatable bool)
}

func (f Effect[In, Out]) check() error {
	if f.Do == nil {
		return invalid("the effect %q has no Do", f.Name)
	}
	return checkKey("an effect's name", f.Name)
}

func (f Effect[In, Out]) describe() (name string, repeatable bool) {
	return f.Name, f.Enforced || f.Lookup != nil
}

// Run makes the effect happen, unless it has already, and returns its result as
// it comes back from JSON. It must be called within a job's stage; see [Guard] for
// use without one. Once an input may have reached the target, later attempts send
// that one, whatever they are given, unless a person has corrected the payload.
func (f Effect[In, Out]) Run(ctx context.Context, in In) (Out, error) {
	var zero Out
	if err := f.check(); err != nil {
		return zero, err
	}
	a, ok := ctx.Value(attemptKey{}).(*attempt)
	if !ok {
		return zero, invalid("the effect %q runs outside a job or guard", f.Name)
	}
	name := f.Name
	if f.ID != nil {
		name += "/" + f.ID(in)
	}
	input, err := encode("the input of the effect "+f.Name, in, a.opts.MaxBytes)
	if err = cmp.Or(err, checkKey("an effect's name and ID", name), a.declared(f)); err != nil {
		return zero, err
	}
	outer, _ := ctx.Value(enclosingKey{}).(*enclosing)
	outer.markEffect()
	output, err := a.within(ctx, name, func(cp checkpoint) (json.RawMessage, error) {
		if cp.Effect == phaseDone && cp.Round == a.state.Round {
			return cp.Output, nil
		}
		s := &sending[In, Out]{Effect: f, a: a, name: name, key: a.effectKey(name), cp: cp}
		if cp.Input != nil && cp.Effect != phaseUnsent && cp.Digest == a.digest() {
			input = cp.Input
		}
		if a.inline && a.name == f.Name { // A guard has given it this name already.
			return s.run(ctx, input)
		}
		return assay.Named(f.Name, 0, s.run)(ctx, input)
	})
	if err != nil {
		return zero, err
	}
	return decode[Out]("the result of the effect "+f.Name, output)
}

// declared checks f against the job's declaration, which a recovery relies on.
func (a *attempt) declared(f AnyEffect) error {
	name, repeatable := f.describe()
	listed := slices.ContainsFunc(a.opts.Effects, func(other AnyEffect) bool {
		otherName, otherRepeatable := other.describe()
		return otherName == name && otherRepeatable == repeatable
	})
	if !listed && (a.opts.NoEffects || len(a.opts.Effects) > 0) {
		return invalid("the effect %q is not in the job's Options.Effects", name)
	}
	return nil
}

// sending is one try to bring an effect about.
type sending[In, Out any] struct {
	Effect[In, Out]
	a         *attempt
	name, key string
	cp        checkpoint
}

func (s *sending[In, Out]) run(ctx context.Context, input json.RawMessage) (json.RawMessage, error) {
	_, repeatable := s.describe()
	inDoubt := s.cp.Effect == phaseSent || s.cp.Effect == phaseDone
	// A key that came from the dead letters may have reached the target another way.
	if s.Lookup != nil && (inDoubt || s.a.state.Replay) {
		if output, err := s.lookUp(ctx, input, inDoubt); err != nil || output != nil {
			return output, err
		}
	}
	if inDoubt && !repeatable {
		return nil, s.unknown(errors.New("it was sent before"))
	}
	in, err := decode[In]("the input of the effect "+s.Name, input)
	if err != nil {
		return nil, err
	}
	s.cp = checkpoint{Source: s.cp.Source, Effect: phaseSent, Sent: time.Now().UTC(), Input: input}
	if err := s.a.save(s.name, s.cp); err != nil {
		return nil, err
	}
	out, err := assay.Stage[In, Out](func(ctx context.Context, in In) (out Out, err error) {
		if !s.Enforced {
			defer s.a.markSending(s.name)()
		}
		if err := cmp.Or(s.a.lease.Confirm(), ctx.Err()); err != nil {
			return out, NotSent(err)
		}
		return s.Do(ctx, s.key, in)
	}).Run(ctx, in)
	switch {
	case err == nil:
		return s.done(out)
	case !inDoubt && rejected(err):
		s.cp.Effect = phaseUnsent
		return nil, cmp.Or(s.a.save(s.name, s.cp), err)
	case !repeatable:
		return nil, s.unknown(err)
	}
	return nil, err
}

// lookUp returns the effect's output if the target has it, and else nil.
func (s *sending[In, Out]) lookUp(ctx context.Context, input json.RawMessage, inDoubt bool) (json.RawMessage, error) {
	if inDoubt {
		input = s.cp.Input // Look for what was sent, even if the payload has changed since.
	}
	in, err := decode[In]("the input of the effect "+s.Name, input)
	if err != nil {
		return nil, err
	}
	lag := time.Until(s.cp.Sent.Add(s.Lag))
	out, found, err := s.Lookup(ctx, s.key, in)
	switch {
	case err != nil:
		return nil, err
	case found:
		s.cp.Input = input
		return s.done(out)
	case inDoubt && !s.Enforced && s.Lag > 0 && lag > 0:
		return nil, Snooze(lag)
	}
	return nil, nil
}

func (s *sending[In, Out]) done(out Out) (output json.RawMessage, err error) {
	if s.cp.Output, err = encode("the result of the effect "+s.Name, out, s.a.opts.MaxBytes); err != nil {
		return nil, err
	}
	s.cp.Effect = phaseDone
	return s.cp.Output, s.a.save(s.name, s.cp)
}

// doubt is the cause of the error of an effect whose outcome is unknown.
type doubt struct {
	error
	effect string
}

func (d *doubt) Unwrap() error { return d.error }

func (s *sending[In, Out]) unknown(cause error) error {
	s.a.stepsMu.Lock()
	defer s.a.stepsMu.Unlock()
	return s.a.doubt(s.name, cause)
}

// doubt returns the error of an effect whose outcome is unknown. The caller holds stepsMu.
func (a *attempt) doubt(effect string, cause error) error {
	const doubtful = "the effect with the idempotency key %s may or may not have happened"
	d := &doubt{fmt.Errorf(doubtful+", and a person must check the target: %w", a.effectKey(effect), cause), effect}
	a.doubts = append(a.doubts, d)
	return &assay.Error{Kind: assay.KindOutcomeUnknown, Err: d}
}

func (a *attempt) effectKey(name string) string { return hash(a.state.id() + "\x00" + name) }

// markSending notes that an effect is under way, until sent is called.
func (a *attempt) markSending(name string) (sent func()) {
	a.stepsMu.Lock()
	defer a.stepsMu.Unlock()
	if a.sending == nil {
		a.sending = map[string]bool{}
	}
	a.sending[name] = true
	return func() {
		a.stepsMu.Lock()
		defer a.stepsMu.Unlock()
		delete(a.sending, name)
	}
}

// doubtIn returns the effect of unknown outcome that the stage has failed for, or nil.
func (a *attempt) doubtIn(e *assay.Error) *doubt {
	a.stepsMu.Lock()
	defer a.stepsMu.Unlock()
	for _, d := range a.doubts {
		if errors.Is(e, d) {
			return d
		}
	}
	if e.Kind == assay.KindOutcomeUnknown && len(a.doubts) > 0 { // The stage has put it in words of its own.
		return a.doubts[0]
	}
	return nil
}

type notSent struct{ error }

func (e notSent) Unwrap() error { return e.error }

// NotSent marks an error of [Effect.Do] as one after which the change certainly
// has not happened, such as a refused connection, so that it may be sent again.
// The error keeps its kind, and nil stays nil.
func NotSent(err error) error {
	if err == nil {
		return nil
	}
	return notSent{err}
}

// rejected reports whether err shows that an effect has not happened.
func rejected(err error) bool {
	if _, ok := errors.AsType[notSent](err); ok {
		return true
	}
	e := assay.Wrap(err)
	if e.Attempts > 1 || len(e.Causes) > 1 { // An earlier call may have gone through.
		return false
	}
	switch e.Kind {
	case assay.KindRateLimit, assay.KindQuota, assay.KindAuth, assay.KindBadRequest,
		assay.KindInvalidInput, assay.KindNotFound, assay.KindBudget:
		return true
	}
	// An open breaker names its wait. A store that is down does not, and may have written.
	return e.Kind == assay.KindUnavailable && e.RetryAfter > 0
}
