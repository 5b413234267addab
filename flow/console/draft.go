package console

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/assay/assay"
	"github.com/assay/assay/flow"
	"github.com/assay/assay/internal/store/record"
	"github.com/assay/assay/internal/web"
)

// drafts has a record, by tenant and workflow, only while there are unpublished edits.
var drafts = record.Table[draftRecord]{Kind: "console.draft", Format: 1}

const maxDraftBytes = 4 << 20

type draftRecord struct {
	Blueprint flow.Blueprint `json:"blueprint"`
	Base      int            `json:"base"`
	By        string         `json:"by"`
	Time      time.Time      `json:"time"`
}

type draftRow = record.Row[draftRecord]

func revision(row *draftRow) string { return cmp.Or(row.Version, "v"+strconv.Itoa(row.Value.Base)) }

// complete puts the current version into a row that is not stored, and checks the
// request's If-Match.
func (r *request) complete(row *draftRow) error {
	if row.Version == "" {
		w, err := r.tenant.Workflow(r.Context(), r.workflow)
		if err != nil {
			return err
		}
		bp, err := r.tenant.Blueprint(r.Context(), r.workflow, w.Current)
		if err != nil {
			return err
		}
		row.Value = draftRecord{Blueprint: *bp, Base: w.Current}
	}
	want := strings.Trim(strings.TrimPrefix(r.Header.Get("If-Match"), "W/"), `"`)
	if want != "" && want != "*" && want != revision(row) {
		who := cmp.Or(row.Value.By, "someone")
		return web.Errorf(http.StatusPreconditionFailed, "%s has changed the workflow since you read it", who)
	}
	return nil
}

func (r *request) draft() (*draftRow, error) {
	row, err := drafts.Find(r.Context(), r.store, r.key())
	if err == nil {
		err = r.complete(&row)
	}
	return &row, err
}

// published returns the workflow and its current version, which are empty if there is none.
func (r *request) published() (flow.Workflow, *flow.Blueprint, error) {
	w, err := r.tenant.Workflow(r.Context(), r.workflow)
	if assay.KindOf(err) == assay.KindNotFound {
		return w, &flow.Blueprint{}, nil
	} else if err != nil {
		return w, nil, err
	}
	bp, err := r.tenant.Blueprint(r.Context(), r.workflow, w.Current)
	return w, bp, err
}

func (r *request) view(row *draftRow) (*Draft, error) {
	bp := row.Value.Blueprint
	if bp.Nodes == nil {
		bp.Nodes = []flow.Node{}
	}
	w, published, err := r.published()
	if err != nil {
		return nil, err
	}
	secrets, err := r.tenant.Secrets(r.Context(), r.workflow)
	if err != nil {
		return nil, err
	}
	err = r.tenant.Validate(r.Context(), &bp)
	problems, ok := errors.AsType[flow.Problems](err)
	if err != nil && !ok {
		return nil, err
	}
	d := &Draft{
		Blueprint: bp, Revision: revision(row), Base: row.Value.Base, Current: w.Current, Archived: w.Archived,
		Changed: len(changes(published, &bp)) > 0, EditedBy: row.Value.By, Edited: row.Value.Time,
		Problems: append(flow.Problems{}, problems...), Warnings: r.engine.Warnings(&bp),
		Ports: r.ports(&bp), Secrets: append([]string{}, secrets...),
	}
	return d, nil
}

// ports returns the ports of each node. One with faulty settings has those of its type.
func (r *request) ports(bp *flow.Blueprint) map[string]flow.Ports {
	usual, all := map[string]flow.Ports{}, map[string]flow.Ports{}
	for _, t := range r.engine.Types() {
		usual[t.Name] = t.Ports
	}
	for _, n := range bp.Nodes {
		ports, err := r.engine.Ports(n)
		if err != nil {
			ports = usual[n.Type]
		}
		ports.Branches = append([]string{}, ports.Branches...)
		all[n.ID] = ports
	}
	return all
}

// storable refuses what not even a draft may hold: parts that cannot be addressed,
// and the value of a secret, which could be read back.
func storable(bp *flow.Blueprint) error {
	var problems flow.Problems
	add := func(node, field, message string) {
		problems = append(problems, flow.Problem{Node: node, Field: field, Message: message})
	}
	if !isName(bp.Name) {
		add("", "name", `must be 1 to 64 letters, digits, "_", "-" and "."`)
	}
	seen := map[string]bool{}
	for _, n := range bp.Nodes {
		if !isID(n.ID) {
			add(n.ID, "id", idRule)
		} else if seen[n.ID] {
			add(n.ID, "id", "two nodes have this id")
		}
		seen[n.ID] = true
	}
	for i, v := range bp.Variables {
		if !isID(v.Name) {
			add("", fmt.Sprintf("variables/%d/name", i), idRule)
		} else if v.Secret && len(v.Value) > 0 {
			add("", fmt.Sprintf("variables/%d/value", i),
				"a secret cannot have its value in the blueprint; set it on its own")
		}
	}
	if data, err := json.Marshal(bp); err != nil || len(data) > maxDraftBytes {
		add("", "", "a blueprint must be JSON of at most 4 MiB")
	}
	if len(problems) > 0 {
		return problems
	}
	return nil
}

// edit changes the draft. Without If-Match, it applies to whatever the draft is by then.
func (r *request) edit(change func(*flow.Blueprint) error) (*Draft, error) {
	row, err := drafts.Update(r.Context(), r.store, r.key(), func(row *draftRow) error {
		if err := r.complete(row); err != nil {
			return err
		}
		if err := change(&row.Value.Blueprint); err != nil {
			return err
		}
		row.Value.By, row.Value.Time = r.user, time.Now().UTC()
		return storable(&row.Value.Blueprint)
	})
	if err != nil {
		return nil, err
	}
	return r.view(&row)
}

func (r *request) readBlueprint() (*flow.Blueprint, error) {
	data, err := io.ReadAll(r.Body)
	if err != nil {
		return nil, err
	}
	return flow.Parse(data)
}

func (r *request) workflows() (any, error) {
	all := map[string]Workflow{}
	for w, err := range r.tenant.Workflows(r.Context()) {
		if err != nil {
			return nil, err
		}
		all[w.Name] = Workflow{Workflow: w}
	}
	for row, err := range drafts.List(r.Context(), r.store, assay.Query{Prefix: r.prefix}) {
		if err != nil {
			return nil, err
		}
		w := all[row.Value.Blueprint.Name]
		if w.Name, w.Draft = row.Value.Blueprint.Name, true; row.Value.Time.After(w.Updated) {
			w.Updated = row.Value.Time
		}
		all[w.Name] = w
	}
	for row, err := range experiments.List(r.Context(), r.store, assay.Query{Prefix: r.prefix}) {
		if err != nil {
			return nil, err
		}
		if w, ok := all[strings.TrimPrefix(row.Key, r.prefix)]; ok {
			w.Experiment = true
			all[w.Name] = w
		}
	}
	items := slices.AppendSeq([]Workflow{}, maps.Values(all))
	slices.SortFunc(items, func(a, b Workflow) int { return cmp.Compare(a.Name, b.Name) })
	return page[Workflow]{Items: items}, nil
}

func (r *request) create() (any, error) {
	bp, err := r.readBlueprint()
	if err == nil {
		err = storable(bp)
	}
	if err != nil {
		return nil, err
	}
	r.workflow, r.status = bp.Name, http.StatusCreated
	w, _, err := r.published()
	row := draftRow{Value: draftRecord{Blueprint: *bp, By: r.user, Time: time.Now().UTC()}}
	if err == nil && w.Current == 0 {
		row.Version, err = drafts.Save(r.Context(), r.store, r.key(), &row.Value, assay.IfAbsent)
	}
	if w.Current != 0 || assay.KindOf(err) == assay.KindConflict {
		return nil, assay.Errorf(assay.KindConflict, "there already is a workflow %s", bp.Name)
	} else if err != nil {
		return nil, err
	}
	return r.view(&row)
}

func (r *request) getDraft(row *draftRow) (any, error) {
	return r.view(row)
}

func (r *request) replaceDraft() (any, error) {
	bp, err := r.readBlueprint()
	switch {
	case err != nil:
		return nil, err
	case r.Header.Get("If-Match") == "":
		return nil, web.Errorf(http.StatusPreconditionRequired,
			"send the draft's revision as If-Match, or * to overwrite any")
	case bp.Name != r.workflow:
		return nil, flow.Problems{{
			Field: "name", Message: "must be " + r.workflow + "; create a workflow for another name",
		}}
	}
	return r.edit(func(draft *flow.Blueprint) error {
		*draft = *bp
		return nil
	})
}

func (r *request) discardDraft() (any, error) {
	row, err := r.draft()
	if err != nil || row.Version == "" {
		return nil, err
	}
	w, _, err := r.published()
	if err == nil {
		err = r.store.Commit(r.Context(), drafts.Delete(row.Key, row.Version))
	}
	if err != nil || w.Current != 0 {
		return nil, err
	}
	// The workflow is gone, and a later one of its name must not inherit its secrets.
	names, err := r.tenant.Secrets(r.Context(), r.workflow)
	for _, name := range names {
		err = cmp.Or(err, r.tenant.SetSecret(r.Context(), r.workflow, name, ""))
	}
	return nil, err
}

func (r *request) validate(row *draftRow) (any, error) {
	return nil, r.tenant.Validate(r.Context(), &row.Value.Blueprint)
}

func (r *request) publish(row *draftRow) (any, error) {
	v, err := r.tenant.Publish(r.Context(), &row.Value.Blueprint)
	if err == nil && row.Version != "" {
		err = r.store.Commit(r.Context(), drafts.Delete(row.Key, row.Version))
		if assay.KindOf(err) == assay.KindConflict {
			err = nil // An edit has come between, and stays as the draft.
		}
	}
	return v, err
}

func (r *request) versions(*draftRow) (any, error) {
	items, err := web.Collect(r.tenant.Versions(r.Context(), r.workflow))
	return page[flow.Version]{Items: items}, err
}

func (r *request) version() (any, error) {
	n, err := number("the version", r.PathValue("version"))
	if err != nil {
		return nil, err
	}
	return r.tenant.Blueprint(r.Context(), r.workflow, n)
}

// activate also ends an experiment: after a rollback, no start may reach the version that was left.
func (r *request) activate(choice versionChoice) (any, error) {
	if choice.Version < 1 {
		return nil, invalidf("version must be the number of a published version")
	}
	return nil, r.makeCurrent(choice.Version)
}

func (r *request) makeCurrent(version int) error {
	if err := r.tenant.Activate(r.Context(), r.workflow, version); err != nil {
		return err
	}
	return r.store.Commit(r.Context(), experiments.Delete(r.key(), assay.IfAny))
}

func (r *request) archive() (any, error) {
	return nil, r.tenant.Archive(r.Context(), r.workflow, r.Method == http.MethodPut)
}

// deleteWorkflow erases what the console keeps once the engine has agreed. Marks that an
// interruption leaves behind go with [request.sweepSome].
func (r *request) deleteWorkflow(*draftRow) (any, error) {
	err := r.tenant.DeleteWorkflow(r.Context(), r.workflow)
	if err != nil && assay.KindOf(err) != assay.KindNotFound {
		return nil, err
	}
	if err := r.store.Commit(r.Context(), experiments.Delete(r.key(), assay.IfAny)); err != nil {
		return nil, err
	}
	if _, err := r.sweepMarks(assay.Query{Prefix: r.key() + " "}); err != nil {
		return nil, err
	}
	if _, err = r.discardDraft(); assay.KindOf(err) == assay.KindNotFound {
		err = nil // It had no draft.
	}
	return nil, err
}
