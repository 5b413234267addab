package reconcile

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"math/bits"
	"slices"
	"time"

	"github.com/assay/assay"
	"github.com/assay/assay/dlq"
	"github.com/assay/assay/internal/store/lease"
	"github.com/assay/assay/internal/store/record"
	"github.com/assay/assay/internal/watch/wait"
	"github.com/assay/assay/job"
)

// Recover runs the recovery plan. The job needs a running worker, in whatever process.
//
//  1. Pause the job. Submit keeps storing.
//  2. Fix the window.
//  3. Confirm that the job is idempotent, or refuse.
//  4. Reconcile, as [Reconciler.Check] does.
//  5. Replay the missing keys and the window's other dead letters in batches,
//     and stop if the target does not get each exactly once.
//  6. Recount the target against the source.
//
// Only if the recount shows no difference, apart from [Plan.Accept], is the job
// resumed and the error nil. A recount that disagrees has [assay.KindConflict].
// Duplicates and differing content are never repaired: mend them at the target.
//
// The report is stored after each step, and returned also with a step's error.
// After an error or a crash, call Recover with the same ID: it keeps the window,
// and replays only what is still open. For an ID that has succeeded it just
// returns the report. A job has one recovery at a time, and a second call waits.
func (r *Reconciler) Recover(ctx context.Context, plan Plan) (*Recovery, error) {
	if err := plan.check(); err != nil {
		return nil, err
	}
	plan.Wait = cmp.Or(plan.Wait, 2*time.Minute)
	lock, err := lease.Await(ctx, r.store, "reconcile.recovery/"+r.job.Name(), r.opts.Lease)
	if err != nil {
		return nil, err
	}
	defer lock.Unlock()
	ctx = lock.Context()

	row, err := recoveries.Find(ctx, r.store, r.job.Name()+"/"+plan.ID)
	if err != nil {
		return nil, err
	}
	c := &rescue{Reconciler: r, plan: plan, lock: lock, stored: row, report: &row.Value}
	if err := c.open(row.Version == ""); err != nil {
		return nil, err
	}
	if c.report.Status == Succeeded {
		return c.report, nil
	}
	return c.report, c.run(ctx)
}

// rescue is one call of Recover.
type rescue struct {
	*Reconciler
	plan   Plan
	lock   *lease.Lease
	stored record.Row[Recovery] // as this call has found it
	report *Recovery
	found  *Report // by this call, uncut
}

// open starts the report, or makes sure that the plan continues it.
func (c *rescue) open(fresh bool) error {
	w, now := c.plan.Window, time.Now().UTC()
	if fresh {
		if w.From.IsZero() || !w.From.Before(now) || w.Before.After(now) {
			return invalid("a recovery needs a window with a start, and both its ends must be in the past")
		}
		*c.report = Recovery{ID: c.plan.ID, Window: w, Started: now}
	}
	fixed := c.report.Window
	if !w.From.IsZero() && !w.From.Equal(fixed.From) || !w.Before.IsZero() && !w.Before.Equal(fixed.Before) {
		return assay.Errorf(assay.KindConflict,
			"the window of recovery %q is fixed at %s: leave it out, or give another window a new ID", c.plan.ID, fixed)
	}
	if c.report.Status == Succeeded {
		return nil
	}
	c.report.Owner, c.report.Status = c.plan.Owner, Running
	if c.report.Accepted == nil && len(c.plan.Accept) > 0 {
		c.report.Accepted = map[string]string{}
	}
	maps.Copy(c.report.Accepted, c.plan.Accept)
	return c.save() // First, so that no pause is ever without its report.
}

func (c *rescue) save() error {
	w, err := recoveries.Over(c.stored).Put(c.job.Name()+"/"+c.plan.ID, c.report, assay.IfAny)
	if err != nil {
		return err
	}
	w.Record.Labels, w.Record.Time = c.labels(), c.report.Started
	return c.lock.Commit(w)
}

func (c *rescue) run(ctx context.Context) error {
	steps := []struct {
		name   string
		run    func(context.Context) (note string, err error)
		failed Status
	}{
		{"pause", c.pause, Stopped}, {"window", c.fixWindow, Stopped}, {"idempotency", c.confirm, Refused},
		{"reconcile", c.reconcile, Stopped}, {"replay", c.replay, Stopped}, {"recount", c.recount, Stopped},
	}
	for i, s := range steps {
		note, err := s.run(ctx)
		step := Step{Number: i + 1, Name: s.name, By: c.plan.Owner, At: time.Now().UTC(), Note: note}
		if err != nil {
			step.Err, c.report.Status = assay.Wrap(err), s.failed
			err = assay.Wrap(fmt.Errorf("recovery %q %s at step %d (%s): %w",
				c.plan.ID, s.failed, step.Number, s.name, err))
		}
		c.report.Steps = append(c.report.Steps, step)
		saveErr := c.save()
		stage := c.job.Name() + "/recover/" + s.name
		assay.Emit(ctx, assay.Event{Type: assay.EventState, Stage: stage, Message: note, Err: err})
		_, progressErr := assay.Stage[Step, struct{}](c.progress).Run(ctx, step)
		if err = cmp.Or(err, saveErr, progressErr); err != nil {
			return err
		}
	}
	return nil
}

func (c *rescue) progress(_ context.Context, step Step) (none struct{}, _ error) {
	if c.plan.Progress != nil {
		c.plan.Progress(step)
	}
	return none, nil
}

// pause also lets running keys end, which would otherwise count as missing.
func (c *rescue) pause(ctx context.Context) (string, error) {
	if err := c.job.Pause(ctx, c.plan.Owner, "recovery "+c.plan.ID); err != nil {
		return "", err
	}
	for deadline := time.Now().Add(c.plan.Wait); ; {
		counts, err := c.job.Counts(ctx, "")
		switch {
		case err != nil:
			return "", err
		case counts.Running == 0:
			return fmt.Sprintf("%s is paused, with %d queued; new inputs are still stored",
				c.job.Name(), counts.Queued), nil
		case !time.Now().Before(deadline):
			return "", assay.Errorf(assay.KindTimeout, "%d keys are still running after %s: is a worker up?",
				counts.Running, c.plan.Wait)
		}
		if err := wait.For(ctx, 100*time.Millisecond); err != nil {
			return "", err
		}
	}
}

func (c *rescue) fixWindow(context.Context) (string, error) {
	if c.report.Window.Before.IsZero() {
		c.report.Window.Before = time.Now().In(c.report.Window.From.Location())
	}
	return fmt.Sprintf("%s, with a margin of %s", c.report.Window, c.opts.Margin), nil
}

func (c *rescue) confirm(context.Context) (string, error) {
	if err := c.job.Idempotent(); err != nil {
		return "", err
	}
	return "a replay cannot double anything", nil
}

func (c *rescue) reconcile(ctx context.Context) (note string, err error) {
	if err := wait.For(ctx, c.plan.Lag); err != nil {
		return "", err
	}
	if c.found, err = c.check(ctx, c.report.Window); err != nil {
		return "", err
	}
	if c.report.Found == nil {
		c.report.Found = c.found.cut(c.opts.MaxListed)
	}
	return c.found.String(), nil
}

// letters returns the dead letters to replay. Those of the window whose key is
// at the target belong to half-processed jobs.
func (c *rescue) letters(ctx context.Context, missing map[string]bool) (ids []string, err error) {
	wide := c.report.Window.widen(c.opts.Margin)
	for _, status := range []dlq.Status{dlq.Replayed, dlq.Open} {
		for e, err := range c.dead.List(ctx, dlq.Filter{Source: job.Source, Name: c.job.Name(), Status: status}) {
			if err != nil {
				return nil, err
			}
			if c.report.Accepted[e.Key] == "" && (missing[e.Key] || wide.Contains(e.Received)) {
				ids = append(ids, e.ID)
			}
		}
	}
	slices.Sort(ids)
	return slices.Compact(ids), nil
}

func (c *rescue) replay(ctx context.Context) (string, error) {
	missing := map[string]bool{}
	for _, f := range c.found.Missing {
		missing[f.Key] = true
	}
	ids, err := c.letters(ctx, missing)
	if err != nil {
		return "", err
	} else if len(ids) == 0 {
		return "there is nothing to replay", nil
	}
	unchecked, batches := map[string]int{}, uint(0)
	done, err := c.job.Replay(ctx, &dlq.ReplayOptions{
		Filter: dlq.Filter{IDs: ids}, By: c.plan.Owner, Note: "recovery " + c.plan.ID,
		First: c.plan.First, Batch: c.plan.Batch, Wait: c.plan.Wait, KeepGoing: c.plan.KeepGoing,
		Check: func(ctx context.Context, resolved []dlq.Entry) error {
			for _, e := range resolved {
				if missing[e.Key] {
					unchecked[e.Key] = 0
				}
			}
			if len(unchecked) == 0 {
				return nil
			}
			// A look lists the whole target, so it follows batch 1, 2, 4, 8 and so on.
			if batches++; bits.OnesCount(batches) > 1 {
				return nil
			}
			defer clear(unchecked)
			return c.verify(ctx, unchecked)
		},
	})
	return fmt.Sprintf("%d of %d dead letters are done, %d failed again",
		len(done.Resolved), len(done.Selected), len(done.Failed)), err
}

// verify makes sure that the target has each key exactly once.
func (c *rescue) verify(ctx context.Context, keys map[string]int) error {
	if err := wait.For(ctx, c.plan.Lag); err != nil {
		return err
	}
	if err := c.countKeys(ctx, c.report.Window, keys); err != nil {
		return err
	}
	wrong := 0
	for _, n := range keys {
		if n != 1 {
			wrong++
		}
	}
	if wrong > 0 {
		return assay.Errorf(assay.KindConflict, "%d of %d replayed keys are not there exactly once", wrong, len(keys))
	}
	return nil
}

func (c *rescue) recount(ctx context.Context) (string, error) {
	if err := wait.For(ctx, c.plan.Lag); err != nil {
		return "", err
	}
	count, err := c.count(ctx, c.report.Window)
	if err != nil {
		return "", err
	}
	count.Lost, count.Discarded = stillMissing(count, c.found.Lost), stillMissing(count, c.found.Discarded)
	c.report.Recount = count.cut(c.opts.MaxListed)
	open := 0
	for _, list := range count.lists() {
		for _, f := range *list {
			if c.report.Accepted[f.Key] == "" {
				open++
			}
		}
	}
	note := count.Diff.String()
	if open > 0 {
		return note, assay.Errorf(assay.KindConflict,
			"the job stays paused, with differences that are not accepted: %d (%s; %d lost)",
			open, note, len(count.Lost))
	}
	if !count.Clean() {
		note += ", all accepted by the owner"
	}
	// Resuming comes before the success is stored: a crash in between only repeats the count.
	if err := c.lock.Confirm(); err != nil {
		return note, err
	}
	if err := c.job.Resume(ctx); err != nil {
		return note, err
	}
	c.report.Status, c.report.Finished = Succeeded, time.Now().UTC()
	return note + "; " + c.job.Name() + " runs again", nil
}

func stillMissing(count *Report, keys []string) (still []string) {
	sorted := slices.Sorted(slices.Values(keys))
	for _, f := range count.Missing {
		if _, ok := slices.BinarySearch(sorted, f.Key); ok {
			still = append(still, f.Key)
		}
	}
	return still
}
