package flow

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/assay/assay"
	"github.com/assay/assay/internal/store/record"
	"github.com/assay/assay/internal/workflow/machine"
)

// RetryItems starts a run that repeats the [Run.FailedItems] of one that has
// succeeded, with its version, input and variables. Each item goes on from its failed
// node, under the same idempotency key. No node that has finished runs again, before,
// in or after the loop: the new run takes its result over.
//
// A second call returns the same new run, on which RetryItems can be called in turn,
// also if that was canceled. A run without failed items, with another status or of an
// archived workflow gives [assay.KindConflict].
func (t *Tenant) RetryItems(ctx context.Context, id string) (Run, error) {
	var retry string
	err := record.Retry(ctx, maxTries, func() error {
		row, err := t.row(ctx, id)
		if retry = row.Value.RetriedBy; err != nil || retry != "" {
			return err
		}
		r, b, err := t.newRetry(ctx, row)
		if err != nil {
			return err
		}
		retry = r.ID
		return record.Raced(t.e.driver.Start(ctx, r.Driver, b.writes))
	})
	if err != nil {
		return Run{}, err
	}
	return t.Get(ctx, retry)
}

// newRetry returns the run that retries the items of another, and the writes that start it.
func (t *Tenant) newRetry(ctx context.Context, row record.Row[runRecord]) (*runRecord, *batch, error) {
	old := &row.Value
	if err := t.e.checkRetry(ctx, old); err != nil {
		return nil, nil, err
	}
	input, err := value{old.Input, old.InputRef}.load(ctx, t.e.store)
	if err != nil {
		return nil, nil, err
	}
	v := Version{Workflow: old.Workflow, Number: old.Version}
	var draft *Blueprint
	if old.Version == 0 {
		if draft, err = t.e.blueprint(ctx, old.Driver.Plan); err != nil {
			return nil, nil, err
		}
		v.Digest = strings.TrimPrefix(old.Driver.Plan, key(old.ID, ""))
	} else if w, err := t.Workflow(ctx, old.Workflow); err != nil || w.Archived {
		return nil, nil, cmp.Or(err, w.refusal())
	}
	r, b, err := t.newRun(ctx, v, draft, input, &StartOptions{})
	if err != nil {
		return nil, nil, err
	}
	r.Variables, r.RetryOf, r.KeysOf, old.RetriedBy = old.Variables, old.ID, cmp.Or(old.KeysOf, old.ID), r.ID
	limits, err := t.limits(ctx)
	if err == nil {
		err = t.takeSlot(ctx, limits, r, b)
	}
	b.add(runs.Put(r.ID, r, assay.IfAbsent))
	b.add(runs.Put(old.ID, old, row.Version))
	return r, b, cmp.Or(err, b.err)
}

// checkRetry returns why the items of a run cannot be retried. A canceled retry has not
// taken all results over, so it needs the run that it has retried.
func (e *Engine) checkRetry(ctx context.Context, r *runRecord) error {
	for r.Status == Canceled && r.RetryOf != "" && !r.Deleting {
		id, err := e.retried(ctx, r.ID)
		if err != nil {
			return err
		} else if id == "" {
			return assay.Errorf(assay.KindConflict, "the run %s, whose items this one retries, is deleted", r.RetryOf)
		}
		older, err := runs.Get(ctx, e.store, id)
		if err != nil {
			return err
		}
		r = &older.Value
	}
	if r.Status != Succeeded {
		return wrongStatus(r)
	} else if r.FailedItems == 0 && r.Indexed || r.Deleting {
		return assay.Errorf(assay.KindConflict, "the run has no failed items")
	}
	return nil
}

// repeats reports whether a node of the type adds the same blocks whenever it has
// the same input, so that the nodes in them can be matched with those of another run.
func repeats(nodeType string) bool { return nodeType == "loop" || nodeType == "workflow" }

// earlier is the step of the retried run that a turn stands for.
type earlier struct {
	// run is empty unless the turn retries. keys is the run whose idempotency keys it uses.
	run, keys string
	stepRecord
}

// repeatable reports whether only loops and sub-workflows lie around the node.
func (t *turn) repeatable() (bool, error) {
	for block, _ := machine.Split(t.step.Node); block != ""; {
		owner, _ := machine.Split(block)
		r, err := t.x.record(t.ctx, owner)
		if t.reading(err) != nil || !repeats(r.Type) {
			return false, err
		}
		block, _ = machine.Split(owner)
	}
	return true, nil
}

// finished reports whether the node has ended by taking a port.
func (r *stepRecord) finished() bool { return r.Status == Succeeded || r.Branch == OnError }

// recall sets t.earlier to the step of the latest run in which the node has finished,
// or else has begun. That may be several retries back, since an item that fails again
// can do so before all its results are taken over.
func (t *turn) recall() error {
	row, err := t.x.runRow(t.ctx)
	if err != nil || row.Value.RetryOf == "" {
		return err
	}
	if ok, err := t.repeatable(); !ok {
		return err
	}
	for run := row.Value.RetryOf; run != ""; {
		old, err := steps.Find(t.ctx, t.x.store, stepKey(run, t.step.Node))
		if err != nil {
			return err
		}
		if t.earlier.ID == "" || old.Value.finished() {
			t.earlier = earlier{run, row.Value.KeysOf, old.Value}
		}
		if old.Value.finished() || run == row.Value.KeysOf {
			break
		}
		if run, err = t.x.retried(t.ctx, run); err != nil {
			return err
		}
	}
	return nil
}

// retried returns the run whose items a run has retried, or "" if that is gone.
func (e *Engine) retried(ctx context.Context, run string) (string, error) {
	newer, err := runs.Find(ctx, e.store, run)
	if err != nil || newer.Value.RetryOf == "" {
		return "", err
	}
	older, err := runs.Find(ctx, e.store, newer.Value.RetryOf)
	if older.Value.RetriedBy != run || older.Value.Deleting { // Its key may have started another since.
		return "", err
	}
	return older.Key, nil
}

// reuse ends the node with its earlier result, if it has one and holds no failed item.
func (t *turn) reuse() (reused bool, err error) {
	old := &t.earlier
	if t.step.Turn > 0 || !old.finished() {
		return false, nil
	}
	if old.Status == Succeeded && repeats(old.Type) {
		if failed, err := t.failedBlocks(); err != nil || len(failed) > 0 {
			return false, err
		}
	}
	output, err := t.read(old.output())
	if err != nil {
		return false, err
	}
	t.rec.Status, t.rec.Err, t.rec.Origin, t.rec.Attempts = old.Status, old.Err, old.Origin, 0
	t.rec.Note = "taken over from the run " + old.run
	t.end(output, old.Branch)
	t.saveNode()
	return true, nil
}

// failedBlocks names the blocks of the earlier step in which a node has failed, in order.
func (t *turn) failedBlocks() (names []string, err error) {
	q := assay.Query{Prefix: key(t.earlier.run, sortable(t.step.Node)+"/")}
	for row, err := range failures.List(t.ctx, t.x.store, q) {
		if t.reading(err) != nil {
			return nil, err
		}
		name, _, _ := strings.Cut(strings.TrimPrefix(row.Value, t.step.Node+"/"), "/")
		names = append(names, name)
	}
	return slices.Compact(names), nil
}

// earlierVersion returns the version of a sub-workflow that the retried run had in
// a block, or zero.
func (t *turn) earlierVersion(block string) (int, error) {
	if t.earlier.run == "" {
		return 0, nil
	}
	row, err := steps.Find(t.ctx, t.x.store, stepKey(t.earlier.run, block))
	return row.Value.Version, t.reading(err)
}

// redoItems narrows a loop that has ended before to the items in which a node
// failed. Each comes as a pair of its index and its value.
func (t *turn) redoItems() (items []json.RawMessage, err error) {
	names, err := t.failedBlocks()
	if err != nil {
		return nil, err
	}
	for _, name := range names {
		block, err := steps.Find(t.ctx, t.x.store, stepKey(t.earlier.run, machine.Join(t.step.Node, name)))
		if t.reading(err) != nil {
			return nil, err
		}
		item, err := t.read(block.Value.input())
		if err != nil {
			return nil, err
		}
		items = append(items, fmt.Appendf(nil, "[%s,%s]", name, item))
	}
	return items, nil
}

// keepItems gives a loop that was interrupted the input that it had then. Its items are
// matched by index, and a retried loop before it may now give another list.
func (t *turn) keepItems() (err error) {
	if t.earlier.Blocks != (Counts{}) {
		t.given, err = t.read(t.earlier.input())
		t.shown = t.given
	}
	return err
}

// earlierOutput returns the output of a loop that has ended before, as if its failed
// items had succeeded.
func (t *turn) earlierOutput() (out loopOutput, err error) {
	data, err := t.read(t.earlier.output())
	err = cmp.Or(err, decode("the earlier output", data, &out))
	out.Succeeded, out.Failed, out.Failures = out.Succeeded+out.Failed, 0, nil
	return out, err
}

// noteLost records that a loop has passed over failed items.
func (t *turn) noteLost(items int) error {
	if items == 0 {
		return nil
	}
	ok, err := t.repeatable()
	if ok {
		count := json.RawMessage(strconv.Itoa(items))
		t.add(values.Put(key(t.x.run.ID, "", "lost", t.step.Node), &count, assay.IfAny))
	}
	return err
}

// lostItems sums what the run's loops have noted.
func (t *turn) lostItems() (sum int, err error) {
	p, err := t.x.outline(t.ctx, t.x.run.Plan)
	if err != nil || !p.loops {
		return 0, err
	}
	for row, err := range values.List(t.ctx, t.x.store, assay.Query{Prefix: key(t.x.run.ID, "", "lost", "")}) {
		if err != nil {
			return 0, err
		}
		items, _ := strconv.Atoi(string(row.Value))
		sum += items
	}
	return sum, nil
}
