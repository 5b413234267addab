package flow

import (
	"context"
	"encoding/json"
	"errors"
	"sync"
	"time"

	"github.com/assay/assay"
	"github.com/assay/assay/flow/internal/template"
	"github.com/assay/assay/internal/store/record"
	"github.com/assay/assay/internal/workflow/driver"
	"github.com/assay/assay/internal/workflow/machine"
)

// executor runs the steps of one run, under any driver.
type executor struct {
	*Engine
	run driver.Run

	mu     sync.Mutex
	header *record.Row[runRecord]
	// recent and older cache the records that were used last. They are not changed.
	recent, older map[string]*stepRecord
}

const cacheGeneration = 2048

// Execute implements [driver.Executor].
func (x *executor) Execute(ctx context.Context, step machine.Step, note func([]assay.Write)) (driver.Result, error) {
	if err := ctx.Err(); err != nil {
		return driver.Result{}, assay.Wrap(err)
	}
	t := &turn{x: x, ctx: assay.WithRun(ctx, x.run.ID), step: step, note: note}
	t.outcome = machine.Outcome{Node: step.Node, Turn: step.Turn, Status: step.Status}
	var err error
	switch step.Mode {
	case machine.Finish:
		err = t.finishRun()
	case machine.Abort:
		err = t.abort()
	case machine.Skip:
		if err = t.locate(); err == nil {
			t.outcome.Next, _ = t.node.follow("", true)
		}
	default:
		err = t.act()
	}
	if err = errors.Join(err, t.err); err != nil {
		return driver.Result{}, err
	}
	for _, r := range t.saved {
		x.remember(r)
	}
	return driver.Result{Outcome: t.outcome, Writes: t.writes}, nil
}

func (x *executor) remember(r *stepRecord) {
	x.mu.Lock()
	defer x.mu.Unlock()
	if x.recent == nil || len(x.recent) >= cacheGeneration {
		x.recent, x.older = map[string]*stepRecord{}, x.recent
	}
	x.recent[r.ID] = r
}

// record returns a copy of a step's record, which has no ID if there is none.
func (x *executor) record(ctx context.Context, id string) (stepRecord, error) {
	x.mu.Lock()
	r := x.recent[id]
	if r == nil {
		r = x.older[id]
	}
	x.mu.Unlock()
	if r != nil {
		return *r, nil
	}
	row, err := steps.Find(ctx, x.store, stepKey(x.run.ID, id))
	return row.Value, err
}

// Prime implements [driver.Executor].
func (x *executor) Prime(writes []assay.Write) {
	for _, w := range writes {
		if w.Record.Kind != runs.Kind || w.Record.Key != x.run.ID {
			continue
		}
		if row, err := runs.Decode(w.Record); err == nil {
			x.header = &row
		}
	}
}

// runRow returns a copy of the run's record. Others change it only to cancel it or
// while it has failed; a Finish step that missed that has a conflict and runs again.
func (x *executor) runRow(ctx context.Context) (record.Row[runRecord], error) {
	x.mu.Lock()
	known := x.header
	x.mu.Unlock()
	if known != nil {
		return *known, nil
	}
	row, err := runs.Get(ctx, x.store, x.run.ID)
	if err == nil {
		x.mu.Lock()
		defer x.mu.Unlock()
		x.header = new(row)
	}
	return row, err
}

// turn is the execution of one step.
type turn struct {
	x   *executor
	ctx context.Context
	// acting is the actor's context, which also ends with the node's time.
	acting context.Context
	step   machine.Step
	note   func([]assay.Write)

	batch
	saved   []*stepRecord
	outcome machine.Outcome

	// began is the time of the turn, and the start of the blocks that it adds.
	began   time.Time
	scope   *scope
	node    *planNode
	rec     stepRecord
	earlier earlier
	// answer is the body with which a server has refused an http node.
	answer json.RawMessage
	// given is the node's input once it is evaluated, and shown is that without secrets.
	given, shown json.RawMessage
	secrets      []string
	keeping      map[string]json.RawMessage
	// storeErr is a failure of the Store during the actor's call. It voids the turn.
	storeErr error
}

func (t *turn) save(r stepRecord) {
	if listening := len(r.Signals) > 0; listening && !r.Listening {
		t.add(waits.Put(key(t.x.run.ID, sortable(r.ID)), &r.ID, assay.IfAny))
	} else if !listening && r.Listening {
		t.add(waits.Delete(key(t.x.run.ID, sortable(r.ID)), assay.IfAny), nil)
	}
	r.Listening = len(r.Signals) > 0
	t.add(steps.Put(stepKey(t.x.run.ID, r.ID), &r, assay.IfAny))
	t.saved = append(t.saved, &r)
}

// reading notes an error of the Store, which is no fault of the node.
func (t *turn) reading(err error) error {
	if err != nil {
		t.storeErr = err
	}
	return err
}

func (t *turn) read(v value) (json.RawMessage, error) {
	data, err := v.load(t.ctx, t.x.store)
	return data, t.reading(err)
}

// outputs returns the output of one node of a block or, for several or with
// asObject, an object of them by name. It also returns a branch that one took.
func (t *turn) outputs(block string, names []string, asObject bool) (data json.RawMessage, branch string, err error) {
	all := map[string]json.RawMessage{}
	for _, name := range names {
		r, err := t.x.record(t.ctx, machine.Join(block, name))
		if t.reading(err) != nil {
			return nil, "", err
		}
		if all[name], err = t.read(r.output()); err != nil {
			return nil, "", err
		}
		if branch != breakBranch {
			branch = r.Branch
		}
	}
	if len(names) == 1 && !asObject {
		return all[names[0]], branch, nil
	}
	data, err = t.x.encode("the joint output", all)
	return data, branch, err
}

// endOutput is outputs for the end of a block or run, which can no longer fail.
func (t *turn) endOutput(block string, ends []string) (json.RawMessage, string, error) {
	data, branch, err := t.outputs(block, ends, false)
	if err != nil && t.storeErr == nil {
		data, err = template.Encode(map[string]any{"error": assay.Wrap(err)})
	}
	return data, branch, err
}

// endBlock records the end of one of the node's blocks.
func (t *turn) endBlock(n machine.Notice) (ended Ended, caught bool, err error) {
	r, err := t.x.record(t.ctx, machine.Join(t.step.Node, n.Block))
	if err != nil {
		return ended, false, err
	}
	r.Ended, ended.Name = time.Now().UTC(), n.Block
	t.rec.Blocks.Running = max(t.rec.Blocks.Running-1, 0)
	if n.Failure != "" {
		var failed stepRecord
		failed, err = t.x.record(t.ctx, n.Failure)
		r.Status, r.Err, ended.Err = Failed, failed.Err, failed.Err
		t.rec.Blocks.Failed++
	} else {
		ended.Output, ended.Branch, err = t.endOutput(r.ID, n.Ends)
		r.Status, r.Branch = Succeeded, ended.Branch
		if r.Output = ended.Output; len(r.Output) > maxInline && len(n.Ends) == 1 {
			r.Output, r.OutputRef = nil, key(t.x.run.ID, machine.Join(r.ID, n.Ends[0]), "output")
		} else {
			r.Output, r.OutputRef = t.value(key(t.x.run.ID, r.ID, "output"), ended.Output)
		}
		t.rec.Blocks.Succeeded++
	}
	t.save(r)
	return ended, r.Catch, err
}

// full reports whether the turn should leave its further notices to the next.
func (t *turn) full(loaded int) bool { return loaded > t.x.opts.MaxBytes/4 }

// abort records that a node or block was given up.
func (t *turn) abort() (err error) {
	if t.rec, err = t.x.record(t.ctx, t.step.Node); err != nil {
		return err
	}
	t.rec.Blocks.Running, t.rec.Blocks.Canceled = t.rec.Blocks.Running+t.rec.Blocks.Canceled, 0
	loaded := 0
	for _, n := range t.step.Notices {
		if t.full(loaded) {
			break
		}
		if t.outcome.Consumed++; n.Signal != nil {
			continue
		}
		ended, _, err := t.endBlock(n)
		if err != nil {
			return err
		}
		loaded += len(ended.Output)
	}
	if t.rec.ID == "" {
		return nil // It never began.
	}
	if t.rec.Status == Running || t.rec.Status == Waiting {
		t.rec.Status = Canceled
	}
	t.rec.close()
	t.save(t.rec)
	return nil
}

// close marks a record as ended.
func (r *stepRecord) close() {
	if r.Ended.IsZero() {
		r.Ended = time.Now().UTC()
	}
	r.Blocks.Running, r.Blocks.Canceled = 0, r.Blocks.Canceled+r.Blocks.Running
	r.State, r.StateRef, r.Trying, r.Tries = nil, "", false, 0
	r.Deadline, r.Signals, r.Until = time.Time{}, nil, time.Time{}
}
