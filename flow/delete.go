package flow

import (
	"context"
	"encoding/json"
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
	for older := r; older.RetriedBy != ""; { // A retry reads the results of all runs before it.
		retry, err := runs.Find(ctx, e.store, older.RetriedBy)
		if err != nil {
			return err
		} else if retry.Version != "" && !retry.Value.over() {
			return assay.Errorf(assay.KindConflict, "the run %s still retries its failed items", retry.Key)
		}
		older = &retry.Value
	}
	if r.DeadLetter != "" {
		if err := e.letters.Delete(ctx, r.DeadLetter); err != nil {
			return err
		}
	}
	kinds := []string{
		steps.Kind, failures.Kind, waits.Kind, messages.Kind, signals.Kind, values.Kind, blueprints.Kind, cancels.Kind,
	}
	owned, err := e.deletions(ctx, r.ID, append(kinds, r.Driver.Kinds()...))
	if err != nil {
		return err
	}
	if len(owned) > driver.MaxWrites { // It takes several commits, between which the run is not whole.
		r.Deleting = true
		if row.Version, err = runs.Save(ctx, e.store, r.ID, r, row.Version); err != nil {
			return err
		}
	}
	return e.erase(ctx, owned, runs.Delete(r.ID, row.Version))
}

// deletions returns the deletion of the records of some kinds whose keys lie under owner's.
func (e *Engine) deletions(ctx context.Context, owner string, kinds []string) (writes []assay.Write, err error) {
	for _, kind := range kinds {
		for rec, err := range e.store.List(ctx, assay.Query{Kind: kind, Prefix: key(owner, "")}) {
			if err != nil {
				return nil, err
			}
			writes = append(writes, record.Table[any]{Kind: kind}.Delete(rec.Key, assay.IfAny))
		}
	}
	return writes, nil
}

// erase commits deletions together with their owner's writes if they fit, and else before them.
func (e *Engine) erase(ctx context.Context, deletions []assay.Write, owner ...assay.Write) error {
	early := max(len(deletions)-driver.MaxWrites, 0)
	if _, err := record.Erase(ctx, e.store, deletions[:early]); err != nil {
		return err
	}
	return record.Commit(ctx, e.store, append(deletions[early:], owner...)...)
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
	owned, err := t.e.deletions(ctx, row.Key, []string{secrets.Kind, versions.Kind, blueprints.Kind})
	if err != nil {
		return err
	}
	count, err := spent.Put(row.Key, &row.Value.Latest, assay.IfAny)
	if err != nil {
		return err
	}
	return t.e.erase(ctx, owned, workflows.Delete(row.Key, row.Version), count)
}

func (t *Tenant) hasOpenRuns(ctx context.Context, workflow string, version int) (bool, error) {
	counts, err := t.CountRuns(ctx, RunFilter{Workflow: workflow, Version: version})
	return counts[Running]+counts[Failed] > 0, err
}

// checkUnused refuses a workflow that another runs, in its current version or in
// one with open runs.
func (t *Tenant) checkUnused(ctx context.Context, workflow string) error {
	for other, err := range t.Workflows(ctx) {
		if err != nil {
			return err
		}
		for version := other.Latest; other.Name != workflow && version > 0; version-- {
			inUse, err := t.reaches(ctx, t.versionKey(other.Name, version), workflow, map[string]bool{})
			if inUse && version != other.Current {
				inUse, err = t.hasOpenRuns(ctx, other.Name, version)
			}
			if err != nil {
				return err
			} else if inUse {
				return assay.Errorf(assay.KindConflict,
					"version %d of the workflow %s runs this one", version, other.Name)
			}
		}
	}
	return nil
}

// reaches reports whether the version under a key runs a workflow, itself or through
// the versions that it pins.
func (t *Tenant) reaches(ctx context.Context, version, workflow string, seen map[string]bool) (bool, error) {
	seen[version] = true
	row, err := blueprints.Find(ctx, t.e.store, version)
	for _, n := range row.Value.Nodes {
		var s workflowSettings
		if n.Type != "workflow" || json.Unmarshal(n.Settings, &s) != nil {
			continue
		} else if s.Name == workflow {
			return true, nil
		}
		if pinned := t.versionKey(s.Name, s.Version); s.Version != 0 && !seen[pinned] {
			if found, err := t.reaches(ctx, pinned, workflow, seen); found || err != nil {
				return found, err
			}
		}
	}
	return false, err
}
