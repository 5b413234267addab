package job

import (
	"cmp"
	"context"
	"encoding/json"
	"sync/atomic"
	"time"

	"github.com/assay/assay"
	"github.com/assay/assay/internal/store/record"
	"github.com/assay/assay/internal/watch/outage"
)

// checkpoint is the record of one step or effect of a key.
type checkpoint struct {
	record.Source
	Life string `json:"life"`
	// Digest is that of the job's input, and Round the job's round, at the time.
	Digest string `json:"digest"`
	Round  int    `json:"round,omitempty"`
	// Effect is set for an effect, and Encloses for a step that has one inside.
	Effect   phase `json:"effect,omitempty"`
	Encloses bool  `json:"encloses,omitempty"`

	Sent   time.Time       `json:"sent,omitzero"`
	Input  json.RawMessage `json:"input,omitempty"`
	Output json.RawMessage `json:"output,omitempty"`
}

// phase says what is known of an effect.
type phase string

const (
	phaseUnsent phase = "unsent" // it certainly has not happened
	phaseSent   phase = "sent"   // it may have happened
	phaseDone   phase = "done"
)

var checkpoints = record.Table[checkpoint]{Kind: "job.checkpoint", Format: 1}

func checkpointPrefix(id string) string { return hash(id) + "/" }

// enclosing is a step under way, and those around it.
type enclosing struct {
	outer  *enclosing
	effect atomic.Bool
}

type enclosingKey struct{}

// Step runs fn and checkpoints its result under a name. When the job resumes or
// is replayed, Step returns that result without calling fn, so a finished model
// call is not paid for again and later steps see the same values. A failure is
// not checkpointed, and a corrected payload voids the checkpoints. A result that
// an outage left incomplete (see [New]) is a failure too, and is returned beside the error.
//
// The result is always returned as it comes back from JSON. fn runs again if the
// process dies before the checkpoint is stored, so what changes the outside world
// belongs in an [Effect]. Steps may nest and run in parallel; each needs a name
// of its own, such as "page/3". Outside a job, Step just calls fn.
func Step[T any](ctx context.Context, name string, fn func(context.Context) (T, error)) (T, error) {
	var zero T
	if err := checkKey("a step's name", name); err != nil {
		return zero, err
	}
	call := assay.Named(name, 0, func(ctx context.Context, _ struct{}) (T, error) { return fn(ctx) })
	a, ok := ctx.Value(attemptKey{}).(*attempt)
	if !ok {
		return call(ctx, struct{}{})
	}
	self := &enclosing{}
	self.outer, _ = ctx.Value(enclosingKey{}).(*enclosing)
	var unfinished T
	output, err := a.within(ctx, name, func(cp checkpoint) (json.RawMessage, error) {
		if cp.Effect != "" {
			return nil, invalid("the step %q has the name of an effect", name)
		}
		if cp.Output != nil && cp.Digest == a.digest() && (!cp.Encloses || cp.Round == a.state.Round) {
			if cp.Encloses {
				self.markEffect()
			}
			return cp.Output, nil
		}
		out, err := call(context.WithValue(ctx, enclosingKey{}, self), struct{}{})
		if err != nil {
			return nil, err
		}
		if err := outage.Check(ctx, out); err != nil {
			unfinished = out
			return nil, assay.Wrap(err)
		}
		if cp.Output, err = encode("the result of the step "+name, out, a.opts.MaxBytes); err != nil {
			return nil, err
		}
		cp.Encloses = self.effect.Load()
		return cp.Output, a.save(name, cp)
	})
	if err != nil {
		return unfinished, err
	}
	return decode[T]("the result of the step "+name, output)
}

func (e *enclosing) markEffect() {
	for ; e != nil; e = e.outer {
		e.effect.Store(true)
	}
}

// within reserves a name for one step of the attempt, and calls do with its
// checkpoint, which is zero if there is none.
func (a *attempt) within(
	ctx context.Context, name string, do func(checkpoint) (json.RawMessage, error),
) (out json.RawMessage, err error) {
	if err := cmp.Or(ctx.Err(), a.lease.Confirm()); err != nil {
		return nil, assay.Wrap(err)
	}
	a.stepsMu.Lock()
	taken, tried := a.steps[name]
	if a.steps == nil {
		a.steps = map[string]bool{}
	}
	a.steps[name] = true
	a.stepsMu.Unlock()
	if taken {
		return nil, invalid("the name %q is used for two steps or effects of one job: give each its own", name)
	}
	defer func() {
		a.stepsMu.Lock()
		defer a.stepsMu.Unlock()
		a.steps[name] = err == nil
	}()

	var row record.Row[checkpoint]
	if a.resumed || tried {
		if row, err = checkpoints.Find(ctx, a.store, checkpointPrefix(a.state.id())+name); err != nil {
			return nil, err
		}
	}
	if row.Value.Life != a.state.Life {
		return do(checkpoint{})
	}
	return do(row.Value)
}

// digest returns the digest of the input that the attempt runs on.
func (a *attempt) digest() string { return cmp.Or(a.state.Revised, a.state.Digest) }

// save stores a checkpoint, if the attempt still holds the key.
func (a *attempt) save(name string, cp checkpoint) error {
	cp.Life, cp.Digest, cp.Round = a.state.Life, a.digest(), a.state.Round
	w, err := checkpoints.Put(checkpointPrefix(a.state.id())+name, &cp, assay.IfAny)
	if err != nil {
		return err
	}
	return a.lease.Commit(w)
}
