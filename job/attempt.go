package job

import (
	"context"
	"encoding/json"
	"errors"
	"maps"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/assay/assay"
	"github.com/assay/assay/dlq"
	"github.com/assay/assay/internal/store/lease"
	"github.com/assay/assay/internal/store/record"
	"github.com/assay/assay/internal/watch/outage"
	"github.com/assay/assay/internal/watch/wait"
)

// attempt is one run of the stage for one key, under a lease.
type attempt struct {
	*engine
	state state
	lease *lease.Lease
	// resumed is set if an earlier attempt may have left checkpoints.
	resumed bool
	// vacate, if set, gives the attempt's place in its pool to the next key.
	vacate func()

	stepsMu sync.Mutex
	// steps has the names that this attempt has used: true unless the step failed.
	steps map[string]bool
	// doubts has the effects whose outcome is unknown.
	doubts []*doubt
	// sending has the effects under way whose target does not enforce their key.
	sending map[string]bool
}

type attemptKey struct{}

// Info describes the attempt that a stage runs in.
type Info struct {
	// Name is the job's name, and Key the key that it runs for.
	Name, Key string
	// Attempt counts from 1, anew in each replay. Waits and crashes do not count.
	Attempt int
	// Replay is set if the key came back from the dead letters.
	Replay bool
}

// Current returns the attempt that ctx belongs to, if any.
func Current(ctx context.Context) (Info, bool) {
	a, ok := ctx.Value(attemptKey{}).(*attempt)
	if !ok {
		return Info{}, false
	}
	return Info{Name: a.name, Key: a.state.Key, Attempt: a.state.Failures + 1, Replay: a.state.Replay}, true
}

var (
	errSnooze = errors.New("the job asked to wait")
	errGoexit = errors.New("the stage ended its goroutine")
)

// Snooze returns the error with which a stage asks to be run again after d. That
// uses no attempt and has no limit, and finished steps are not repeated.
func Snooze(d time.Duration) error {
	return &assay.Error{Kind: assay.KindUnavailable, Err: errSnooze, RetryAfter: max(d, time.Millisecond)}
}

// begin returns the attempt on a due key, and the write that claims it.
func (e *engine) begin(s state, version string) (*attempt, assay.Write, error) {
	resumed := s.Started
	if s.State == Running {
		s.Crashes++
	}
	s.State, s.Started = Running, true
	w, err := states.Put(s.id(), &s, version)
	return &attempt{engine: e, state: s, resumed: resumed}, w, err
}

// run runs the stage and stores the outcome. abort ends the stage's context. ended is
// called once the attempt is over, which for a stage that ignores its context is
// before run returns.
func (a *attempt) run(abort context.Context, ended func()) (out json.RawMessage, err error) {
	ctx := a.lease.Context()
	if !a.inline || assay.RunID(ctx) == "" {
		ctx = assay.WithRun(ctx, a.state.id())
	}
	var claimed atomic.Bool
	over := make(chan struct{})
	conclude := func(output json.RawMessage, failure error) {
		if claimed.CompareAndSwap(false, true) {
			defer ended()
			defer close(over)
			defer a.lease.Stop()
			out, err = a.conclude(ctx, output, failure, abort.Err() != nil)
		}
	}
	if a.spent() {
		conclude(nil,
			assay.Errorf(assay.KindUnknown, "%d workers in a row died or stalled on this job", a.state.Crashes))
		return out, err
	}
	limit := max(a.opts.Timeout, a.opts.Timeout+a.opts.Lease) // The sum may overflow.
	deadline := time.Now().Add(limit)
	watchdog := time.AfterFunc(limit, func() { conclude(nil, a.stuck()) })
	defer watchdog.Stop()
	if !a.inline {
		defer context.AfterFunc(abort, func() {
			if !claimed.Load() {
				watchdog.Reset(min(a.opts.Lease, time.Until(deadline)))
			}
		})()
	}
	defer conclude(nil, errGoexit)
	conclude(a.call(ctx, abort))
	<-over
	return out, err
}

// spent reports whether the key has crashed too often to run again.
func (a *attempt) spent() bool { return a.state.Crashes >= a.opts.MaxCrashes }

// stuck returns the failure of a stage that is left behind. It can store nothing more,
// but an effect that it is sending may still arrive, so that is not sent again.
func (a *attempt) stuck() error {
	cause := errors.New("the stage did not return after its context had ended, and was left behind")
	a.stepsMu.Lock()
	defer a.stepsMu.Unlock()
	if names := slices.Sorted(maps.Keys(a.sending)); len(names) > 0 {
		return a.doubt(names[0], cause)
	}
	return &assay.Error{Kind: assay.KindTimeout, Stage: a.name, Err: cause}
}

// conclude stores what follows from the stage's outcome.
func (a *attempt) conclude(ctx context.Context, out json.RawMessage, err error, aborted bool) (json.RawMessage, error) {
	next, reason := a.state, ""
	if a.spent() {
		next.Failures += next.Crashes
		next.Err, next.State, reason = assay.Wrap(err), Dead, "worker crash"
	} else {
		a.judge(&next, out, err, aborted)
	}
	if next.Err != nil {
		next.Err = record.CutError(next.Err)
	}
	if storeErr := a.finish(ctx, &next, reason); storeErr != nil {
		a.warn(ctx, "a job's outcome was not stored; it is another worker's now, or will run again", storeErr)
		return nil, assay.Errorf(assay.KindUnavailable, "the outcome is not confirmed as stored: %w", storeErr)
	}
	switch next.State {
	case Queued:
		a.wakeIn(time.Until(next.Due))
	case Dead:
		a.warn(ctx, "a job went to the dead letters as "+next.Err.ID, next.Err)
		return nil, next.Err
	}
	return out, err
}

func (a *attempt) call(ctx, abort context.Context) (json.RawMessage, error) {
	ctx, cancel := context.WithCancel(context.WithValue(ctx, attemptKey{}, a))
	defer cancel()
	defer context.AfterFunc(abort, cancel)()
	if a.inline { // The stage keeps its caller's deadline.
		if deadline, ok := abort.Deadline(); ok {
			ctx, cancel = context.WithDeadline(ctx, deadline)
			defer cancel()
		}
	} else {
		ctx = outage.Retried(ctx)
	}
	return a.stage(ctx, a.state.Input)
}

// judge sets what follows from the stage's outcome.
func (a *attempt) judge(s *state, out json.RawMessage, err error, aborted bool) {
	now := time.Now().UTC()
	waits, since := s.Waits, s.WaitingSince
	s.State, s.Due, s.Err, s.Crashes, s.Waits, s.WaitingSince = Queued, now, nil, 0, 0, time.Time{}
	if err == nil {
		s.State, s.Output = Done, out
		return
	}
	if s.Err = assay.Wrap(err); out != nil {
		s.Output = out // It is incomplete, but the best so far.
	}
	if d := a.doubtIn(s.Err); d != nil {
		// A person settles one effect at a time, so the entry must name that one alone.
		s.Doubt, s.Err.Kind, s.Err.Stage, s.Err.Err = d.effect, assay.KindOutcomeUnknown, a.name, d
		if !a.inline {
			s.Err.Stage += "/" + d.effect
		}
	}
	switch {
	case s.Err.Kind == assay.KindOutcomeUnknown:
		s.State = Dead
		s.Failures++
	case aborted || a.inline:
		s.Due = a.state.Due // It keeps its place.
	case errors.Is(err, errSnooze):
		s.Due = now.Add(s.Err.RetryAfter)
	case blocked(s.Err):
		if s.Waits, s.WaitingSince = waits+1, since; waits == 0 {
			s.WaitingSince = now
		}
		wait := s.Err.RetryAfter
		if wait <= 0 {
			wait = a.opts.backoff(s.Waits)
		}
		left := a.opts.MaxWait - now.Sub(s.WaitingSince)
		if s.Due = now.Add(min(wait, left)); left <= 0 {
			s.State = Dead
		}
	default:
		s.Failures++
		s.Due = now.Add(max(a.opts.backoff(s.Failures), min(s.Err.RetryAfter, a.opts.MaxWait)))
		if !assay.Temporary(err) || s.Failures >= a.opts.Attempts {
			s.State = Dead
		}
	}
}

// blocked reports whether all that stands in the way is an open breaker, a spent
// budget or a store that is down. A chain is blocked if a tier was, and no other
// was tried and failed in a way that is worth an attempt.
func blocked(e *assay.Error) bool {
	if e.Kind == assay.KindUnavailable || e.Kind == assay.KindBudget {
		return true
	}
	return assay.Temporary(e) && !e.Kind.Transient() &&
		!slices.ContainsFunc(e.Causes, func(c *assay.Error) bool { return assay.Temporary(c) && !blocked(c) })
}

// finish commits the key's next state, together with its dead letter.
func (a *attempt) finish(ctx context.Context, next *state, reason string) error {
	for try := 0; ; try++ {
		writes, err := a.ending(ctx, *next, reason)
		if err == nil {
			if a.vacate != nil && next.State == Done { // The next key is looked up while this commit is under way.
				a.vacate()
			}
			err = a.lease.Release(writes...)
		}
		// What is left is a person's change to the dead letter, or a failed read of it.
		final := err == nil || errors.Is(err, lease.ErrLost) || assay.KindOf(err) == assay.KindInvalidInput
		if final || try == maxConflicts || wait.For(ctx, pollPause(try)) != nil {
			return err
		}
	}
}

func (a *attempt) ending(ctx context.Context, s state, reason string) (writes []assay.Write, err error) {
	switch {
	case s.State == Dead:
		s.Err.ID = dlq.ID(Source, s.Name, s.Key)
		_, writes, err = a.dead.AddWrites(ctx, dlq.Letter{
			Source: Source, Name: s.Name, Key: s.Key, Payload: s.Input,
			Err: s.Err, Reason: reason, Attempts: s.Failures, Received: s.Submitted,
		})
	case s.State == Done && s.Replay:
		writes, err = a.dead.ResolveWrites(ctx, dlq.ID(Source, s.Name, s.Key), Source, "the job is done")
	}
	if err != nil {
		return nil, err
	}
	if s.State != Queued {
		s.Input, s.Replay, s.Due = nil, false, time.Now().UTC()
	}
	w, err := states.Put(s.id(), &s, assay.IfAbsent) // The lease sets the condition.
	return append(writes, w), err
}
