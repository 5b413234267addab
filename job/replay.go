package job

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"time"

	"github.com/assay/assay"
	"github.com/assay/assay/dlq"
	"github.com/assay/assay/internal/store/record"
)

// Replay replays the job's open dead letters, as [dlq.Queue.Replay] does with
// [Reopen]. It needs a running worker, in whatever process.
func (j *Job[In, Out]) Replay(ctx context.Context, opts *dlq.ReplayOptions) (dlq.Report, error) {
	o := *cmp.Or(opts, &dlq.ReplayOptions{})
	o.Filter.Source, o.Filter.Name = Source, j.e.name
	reopen := Reopen(j.e.store)
	return j.e.dead.Replay(ctx, func(ctx context.Context, e dlq.Entry) ([]assay.Write, error) {
		j.e.wakeIn(min(j.e.opts.Poll, 20*time.Millisecond)) // By then the writes are most likely committed.
		return reopen(ctx, e)
	}, &o)
}

// Reopen returns the handler that replays the dead letters of any job in store,
// without knowing its code. It queues the entry's key ahead of all other work and
// past a pause, with fresh attempts, for the job's workers to find at their next
// poll. Finished steps and effects are not repeated.
//
// A key that was never submitted is created. For a key that is done, the entry
// means that its effects are missing at the target: each is looked up and sent
// again with its first input, as far as [Effect] allows.
func Reopen(store assay.Store) dlq.Handler {
	return func(ctx context.Context, e dlq.Entry) ([]assay.Write, error) {
		row, err := find(ctx, store, e)
		if err != nil && e.Source == Source { // Under this kind, the entry keeps its own reason.
			err = assay.Errorf(assay.KindUnavailable, "the job's state cannot be read: %w", err)
		}
		if err != nil {
			return nil, err
		}
		s := &row.Value
		switch {
		case row.Version == "":
			*s = newState(e.Name, e.Key, e.Payload)
			s.Submitted = e.Received
		case s.State == Running:
			return nil, assay.Errorf(assay.KindConflict, "the job is running just now: replay it when it has ended")
		case s.State == Done:
			s.Round++
		}
		if s.State == Done || e.Corrected != nil { // An incomplete result stays until there is a better one.
			s.Output = nil
		}
		if s.State != Queued || e.Corrected != nil { // A queued key has the only copy of its input.
			s.Input = e.Input()
		}
		if s.Revised = digest(s.Input); s.Revised == s.Digest {
			s.Revised = ""
		}
		s.State, s.Replay, s.Due = Queued, true, time.Now().UTC()
		if e.Received.Before(s.Due) {
			s.Due = e.Received
		}
		s.Err, s.Doubt, s.Failures, s.Crashes, s.Waits = nil, "", 0, 0, 0
		w, err := states.Put(s.id(), s, row.Version)
		if err != nil {
			return nil, err
		}
		return []assay.Write{w}, nil
	}
}

// find returns the state of a dead letter's key, if it has one.
func find(ctx context.Context, store assay.Store, e dlq.Entry) (record.Row[state], error) {
	if e.Source != Source {
		return record.Row[state]{}, invalid("dead letter %s is not a job's: it comes from %q", e.ID, e.Source)
	}
	if err := cmp.Or(checkName(e.Name), checkKey("a job's key", e.Key)); err != nil {
		return record.Row[state]{}, err
	}
	return states.Find(ctx, store, e.Name+"/"+e.Key)
}

// Outcome is what a person has found at the target of an effect.
type Outcome struct {
	// Happened says that the change is there. If not, it may be sent again.
	Happened bool
	// Result, as JSON, is what the effect would have returned. It is required if
	// the change happened; null gives the zero value.
	Result json.RawMessage
}

// Settle records the outcome of the effect that sent a job to the dead letters
// with [assay.KindOutcomeUnknown]. Replay the entry afterwards, with a note of who
// looked; without Settle, a replay ends with the same error. If several effects
// are in doubt, the entry names one, and the next after each replay.
func Settle(ctx context.Context, store assay.Store, e dlq.Entry, o Outcome) error {
	if o.Happened && !json.Valid(o.Result) {
		return invalid("the result of an effect that happened must be JSON")
	}
	row, err := find(ctx, store, e)
	if err != nil {
		return err
	}
	s := &row.Value
	if s.State != Dead || s.Doubt == "" {
		return assay.Errorf(assay.KindConflict, "dead letter %s has no effect whose outcome is unknown", e.ID)
	}
	cp, err := checkpoints.Get(ctx, store, checkpointPrefix(s.id())+s.Doubt)
	if err != nil {
		return err
	}
	cp.Value.Effect, cp.Value.Output, cp.Value.Round = phaseUnsent, nil, s.Round
	if o.Happened {
		cp.Value.Effect, cp.Value.Output = phaseDone, o.Result
	}
	w, err := checkpoints.Rewrite(cp)
	if err != nil {
		return err
	}
	return record.Commit(ctx, store, w, states.Check(s.id(), row.Version))
}

// ForgetSteps drops the checkpoints of a dead letter's steps, so that its replay
// computes them anew, as after a fix to their code. What is known of its effects
// stays, so none of them happens twice.
func ForgetSteps(ctx context.Context, store assay.Store, e dlq.Entry) error {
	row, err := find(ctx, store, e)
	if err != nil || row.Version == "" {
		return err
	}
	if s := row.Value.State; s != Dead && s != Done {
		return assay.Errorf(assay.KindConflict, "the job of dead letter %s is %s", e.ID, s)
	}
	for cp, err := range checkpoints.List(ctx, store, assay.Query{Prefix: checkpointPrefix(row.Key)}) {
		if err == nil && cp.Value.Effect == "" {
			err = store.Commit(ctx, checkpoints.Delete(cp.Key, assay.IfAny), states.Check(row.Key, row.Version))
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// AddMissing puts a key that is missing at the target into the dead letters,
// with its input as fetched from the source and the time that the source gives
// it. That works whether the key is unknown, queued or done. It happens once: if
// the key has an entry that is not resolved, added is false.
func (j *Job[In, Out]) AddMissing(
	ctx context.Context, key string, in In, at time.Time,
) (e dlq.Entry, added bool, err error) {
	s, err := j.e.draft(key, in, SubmitOptions{})
	if err != nil {
		return dlq.Entry{}, false, err
	}
	missing := errors.New("it is in the source, but not at the target")
	return j.e.dead.Add(ctx, dlq.Letter{
		Source: Source, Name: s.Name, Key: key, Payload: s.Input, Received: at,
		By: "reconcile", Reason: "missing at the target",
		Err: &assay.Error{Kind: assay.KindNotFound, Stage: s.Name, Err: missing},
	})
}

// Idempotent returns nil if a replay cannot double anything: every effect in
// [Options.Effects] is enforced or can be looked up, or the job declares
// [Options.NoEffects]. Otherwise its error names what stands in the way.
func (j *Job[In, Out]) Idempotent() error {
	if len(j.e.opts.Effects) == 0 && !j.e.opts.NoEffects {
		return invalid("the job %q does not declare its effects: set Options.Effects or Options.NoEffects", j.e.name)
	}
	var unsafe []string
	for _, f := range j.e.opts.Effects {
		if name, repeatable := f.describe(); !repeatable {
			unsafe = append(unsafe, name)
		}
	}
	if len(unsafe) > 0 {
		return invalid("the job %q is not idempotent: its effects %q are neither enforced nor have a lookup",
			j.e.name, unsafe)
	}
	return nil
}
