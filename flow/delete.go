package flow

import (
	"context"
	"encoding/json"
	"slices"
	"time"

	"github.com/assay/assay"
	"github.com/assay/assay/internal/store/record"
	"github.com/assay/assay/internal/workflow/driver"
)

// Delete erases a run that has succeeded or was canceled, with its records, its
// dead letter and its start key. Another status gives [assay.KindConflict], as does
// a run whose failed items are still being retried. If it is interrupted, call it again.
func (t *Tenant) Delete(ctx context.Context, id string) error {
	row, err := t.row(ctx, id)
	if err != nil {
		return err
	}
	return t.e.deleteRun(ctx, row)
}

func (r *runRecord) over() bool { return r.Status == Succeeded || r.Status == Canceled }

func (e *Engine) deleteRun(ctx context.Context, row record.Row[runRecord]) error {
	r := &row.Value
	if !r.over() {
		return wrongStatus(r)
	}
	if r.RetriedBy != "" {
		if retry, err := runs.Find(ctx, e.store, r.RetriedBy); err != nil {
			return err
		} else if retry.Version != "" && !retry.Value.over() {
			return assay.Errorf(assay.KindConflict, "the run %s still retries its failed items", r.RetriedBy)
		}
	}
	if r.DeadLetter != "" {
		if err := e.letters.Delete(ctx, r.DeadLetter); err != nil {
			return err
		}
	}
	s := sweeper{store: e.store, first: func() (w assay.Write, err error) {
		r.Deleting = true
		w, err = runs.Put(r.ID, r, row.Version)
		row.Version = w.Record.Version
		return w, err
	}}
	kinds := []string{steps.Kind, failures.Kind, waits.Kind, messages.Kind, signals.Kind, values.Kind, blueprints.Kind}
	if err := s.sweep(ctx, key(r.ID, ""), slices.Concat(kinds, []string{cancels.Kind}, r.Driver.Kinds())); err != nil {
		return err
	}
	return e.store.Commit(ctx, append(s.writes, runs.Delete(r.ID, row.Version))...)
}

// sweeper deletes records in as many commits as that takes. It leaves the last
// writes to its caller, who adds the record that owns them.
type sweeper struct {
	store  assay.Store
	writes []assay.Write
	// first, if set, gives a write that goes with the first of several commits.
	first func() (assay.Write, error)
}

func (s *sweeper) sweep(ctx context.Context, prefix string, kinds []string) error {
	for _, kind := range kinds {
		for rec, err := range s.store.List(ctx, assay.Query{Kind: kind, Prefix: prefix}) {
			if err == nil && len(s.writes) == driver.MaxWrites {
				err = s.flush(ctx)
			}
			if err != nil {
				return err
			}
			gone := assay.Record{Kind: kind, Key: rec.Key}
			s.writes = append(s.writes, assay.Write{Op: assay.OpDelete, Record: gone, If: assay.IfAny})
		}
	}
	return nil
}

func (s *sweeper) flush(ctx context.Context) error {
	b := batch{writes: s.writes}
	if s.first != nil {
		b.add(s.first())
	}
	if s.writes, s.first = nil, nil; b.err != nil {
		return b.err
	}
	return s.store.Commit(ctx, b.writes...)
}

// Prune deletes the runs of all tenants that succeeded or were canceled before a
// time, as [Tenant.Delete] does, and counts them. Failed runs stay until they are
// retried or canceled. If it is interrupted, the next call finishes its work.
func (e *Engine) Prune(ctx context.Context, before time.Time) (deleted int, err error) {
	for _, status := range []Status{Succeeded, Canceled} {
		q := assay.Query{Labels: map[string]string{"status": string(status)}, Before: before}
		for row, err := range runs.List(ctx, e.store, q) {
			if err == nil && !row.Value.Ended.Before(before) {
				continue
			} else if err == nil {
				err = e.deleteRun(ctx, row)
			}
			if err == nil {
				deleted++
			} else if assay.KindOf(err) != assay.KindConflict { // It is in use, or another process has deleted it.
				return deleted, err
			}
		}
	}
	return deleted, nil
}

// Archive closes a workflow to new runs, or opens it again. Its versions and runs
// stay, open runs go on, and other workflows can still run it as a sub-workflow.
// Publishing a new version opens it too.
func (t *Tenant) Archive(ctx context.Context, workflow string, archived bool) error {
	return t.changeWorkflow(ctx, workflow, func(w *Workflow) { w.Archived = archived })
}

// DeleteWorkflow erases a workflow with its versions, secrets and runs. It gives
// [assay.KindConflict] while a run is running or failed, or another workflow runs
// this one. If it is interrupted, the workflow is left archived; call it again.
// A later workflow of the same name goes on counting its versions.
func (t *Tenant) DeleteWorkflow(ctx context.Context, workflow string) error {
	if _, err := t.Workflow(ctx, workflow); err != nil {
		return err
	}
	if open, err := t.hasOpenRuns(ctx, workflow, 0); err != nil {
		return err
	} else if open {
		return assay.Errorf(assay.KindConflict, "the workflow has running or failed runs; cancel them, or archive it")
	}
	if err := t.checkUnused(ctx, workflow); err != nil {
		return err
	}
	if err := t.Archive(ctx, workflow, true); err != nil {
		return err
	}
	row, err := workflows.Get(ctx, t.e.store, key(t.key, workflow))
	if err != nil {
		return err
	}
	for run, err := range runs.List(ctx, t.e.store, t.runQuery(RunFilter{Workflow: workflow})) {
		if err == nil {
			err = t.e.deleteRun(ctx, run)
		}
		if err != nil {
			return err
		}
	}
	s := sweeper{store: t.e.store}
	if err := s.sweep(ctx, key(row.Key, ""), []string{secrets.Kind, versions.Kind, blueprints.Kind}); err != nil {
		return err
	}
	b := batch{writes: append(s.writes, workflows.Delete(row.Key, row.Version))}
	b.add(spent.Put(row.Key, &row.Value.Latest, assay.IfAny))
	return t.e.commit(ctx, &b)
}

func (t *Tenant) hasOpenRuns(ctx context.Context, workflow string, version int) (bool, error) {
	counts, err := t.CountRuns(ctx, RunFilter{Workflow: workflow, Version: version})
	return counts[Running]+counts[Failed] > 0, err
}

// checkUnused refuses a workflow that another runs, in its current version or in
// one with open runs.
func (t *Tenant) checkUnused(ctx context.Context, workflow string) error {
	runsIt := func(n Node) bool {
		var s workflowSettings
		return n.Type == "workflow" && json.Unmarshal(n.Settings, &s) == nil && s.Name == workflow
	}
	for other, err := range t.Workflows(ctx) {
		for version := other.Latest; err == nil && other.Name != workflow && version > 0; version-- {
			var row record.Row[Blueprint]
			row, err = blueprints.Find(ctx, t.e.store, t.versionKey(other.Name, version))
			if !slices.ContainsFunc(row.Value.Nodes, runsIt) {
				continue
			}
			var open bool
			if open, err = t.hasOpenRuns(ctx, other.Name, version); open || version == other.Current {
				return assay.Errorf(assay.KindConflict, "version %d of the workflow %s runs this one", version, other.Name)
			}
		}
		if err != nil {
			return err
		}
	}
	return nil
}
