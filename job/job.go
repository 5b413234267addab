package job

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"sync"
	"time"

	"github.com/assay/assay"
	"github.com/assay/assay/dlq"
	"github.com/assay/assay/internal/store/groupcommit"
	"github.com/assay/assay/internal/watch/alert"
	"github.com/assay/assay/internal/watch/outage"
	"github.com/assay/assay/internal/watch/wait"
)

// Job runs a stage durably, once for each key. Inputs and results are stored as
// JSON. All Jobs of one name on one Store, in whatever process, share the work.
// A Job is safe for concurrent use.
type Job[In, Out any] struct{ e *engine }

// engine is the untyped core of a [Job] and a [Guard].
type engine struct {
	name  string
	opts  Options
	store assay.Store
	dead  *dlq.Queue
	stage assay.Stage[json.RawMessage, json.RawMessage]
	// inline is set for a guard, whose caller does the retrying.
	inline bool

	mu    sync.Mutex
	pools map[*pool]bool
}

// New returns the job of a name, which holds letters, digits, dots, hyphens and
// underscores. Nothing runs until [Job.Run] is called.
//
// An output with the method Outage() error, such as the result of an extraction,
// is incomplete if that returns an error. The attempt then counts as having failed
// with that error, and the output is kept in [Status].Result until there is a better one.
func New[In, Out any](
	store assay.Store, name string, stage assay.Stage[In, Out], opts *Options,
) (*Job[In, Out], error) {
	o, err := resolve(opts)
	if err = cmp.Or(checkName(name), err); err != nil {
		return nil, err
	}
	if store == nil || stage == nil {
		return nil, invalid("a job needs a store and a stage")
	}
	e := &engine{name: name, opts: o, store: groupcommit.Wrap(store), pools: map[*pool]bool{}}
	if e.dead, err = dlq.New(e.store, nil); err != nil {
		return nil, err
	}
	e.stage = assay.Named(name, o.Timeout, func(ctx context.Context, input json.RawMessage) (json.RawMessage, error) {
		in, err := decode[In]("the input", input)
		if err != nil {
			return nil, err
		}
		out, err := stage(ctx, in)
		if err == nil && !e.inline {
			err = outage.Check(ctx, out)
		}
		if err != nil {
			return incomplete[Out](err, o.MaxBytes), err
		}
		return encode("the result", out, o.MaxBytes)
	})
	return &Job[In, Out]{e}, nil
}

// incomplete returns the JSON of the result behind an outage, if err has one of the job's type.
func incomplete[Out any](err error, limit int) json.RawMessage {
	if e, ok := errors.AsType[*outage.Error](err); ok {
		if out, ok := e.Result.(Out); ok {
			data, _ := encode("the result", out, limit) // The outage is the error to report.
			return data
		}
	}
	return nil
}

// Name returns the job's name.
func (j *Job[In, Out]) Name() string { return j.e.name }

// Status is what is known of a key.
type Status[Out any] struct {
	Key      string `json:"key"`
	Group    string `json:"group,omitempty"`
	State    State  `json:"state"`
	Priority int    `json:"priority"`
	// Duplicate is set by [Job.Submit] if the key was known already.
	Duplicate bool `json:"duplicate,omitempty"`
	// Result is set once the key is [Done]. Before, and for a dead key, it is the
	// latest output that an outage left incomplete, if there was one.
	Result Out `json:"result,omitzero"`
	// Err is why a key is dead, or is queued again. Its ID is the dead letter.
	Err *assay.Error `json:"error,omitempty"`
	// Failures counts the attempts used up since the submission or latest replay.
	Failures  int       `json:"failures,omitempty"`
	Submitted time.Time `json:"submitted"`
	// Due is when a queued key may start, and Finished when a done or dead one ended.
	Due      time.Time `json:"due,omitzero"`
	Finished time.Time `json:"finished,omitzero"`
}

func statusOf[Out any](s *state) (Status[Out], error) {
	st := Status[Out]{
		Key: s.Key, Group: s.Group, State: s.State, Priority: s.Priority,
		Err: s.Err, Failures: s.Failures, Submitted: s.Submitted,
	}
	var err error
	switch s.State {
	case Queued:
		st.Due = s.Due
	case Dead, Done:
		st.Finished = s.Due
	}
	if s.State == Done || s.Output != nil {
		st.Result, err = decode[Out]("the stored result", s.Output)
	}
	return st, err
}

func (e *engine) warn(ctx context.Context, message string, err error) {
	alert.Warn(ctx, e.name, message, err)
}

// Get returns the status of a key, or an error of [assay.KindNotFound].
func (j *Job[In, Out]) Get(ctx context.Context, key string) (Status[Out], error) {
	if err := checkKey("a key", key); err != nil {
		return Status[Out]{}, err
	}
	row, err := states.Get(ctx, j.e.store, j.e.name+"/"+key)
	if err != nil {
		return Status[Out]{}, err
	}
	return statusOf[Out](&row.Value)
}

// Wait returns the result of a submitted key as soon as a worker, in whatever
// process, has it. For a dead key it returns the failure, whose ID is the dead
// letter, beside any incomplete result. If ctx ends first,
// the work goes on.
func (j *Job[In, Out]) Wait(ctx context.Context, key string) (Out, error) {
	for poll := 0; ; poll++ {
		st, err := j.Get(ctx, key)
		switch {
		case err != nil || st.State == Done:
			return st.Result, err
		case st.State == Dead:
			return st.Result, st.Err
		}
		if err := wait.For(ctx, pollPause(poll)); err != nil {
			return st.Result, err
		}
	}
}

// Do is [Job.Submit] followed by [Job.Wait]. It needs a running worker.
func (j *Job[In, Out]) Do(ctx context.Context, key string, in In) (Out, error) {
	st, err := j.Submit(ctx, key, in, nil)
	if err != nil || st.State == Done {
		return st.Result, err
	}
	return j.Wait(ctx, key)
}

// pollPause grows from 2 ms to about a quarter of a second.
func pollPause(n int) time.Duration { return 2 * time.Millisecond << min(n, 7) }
