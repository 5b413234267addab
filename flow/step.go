package flow

import (
	"context"
	"encoding/json"
	"iter"
	"strings"
	"time"

	"github.com/assay/assay"
	"github.com/assay/assay/internal/store/record"
	"github.com/assay/assay/internal/workflow/machine"
)

// Step is the record of one node of a run's execution graph, or of one block that
// a node has added. A node has one once it has finished a turn or run for 250 ms;
// one on a path that was not taken has none.
type Step struct {
	// ID is a path of nodes and blocks in turn: "each", "each/7", "each/7/call".
	ID string `json:"id"`
	// Type is the node's type, and empty for a block.
	Type   string `json:"type,omitempty"`
	Status Status `json:"status"`
	// From names the nodes of the same block that led here.
	From []string `json:"from,omitempty"`
	// Branch is the port that it took.
	Branch string `json:"branch,omitempty"`
	// A list leaves out an Input or Output of over 2 KiB, and sets Large.
	Input  json.RawMessage `json:"input,omitempty"`
	Output json.RawMessage `json:"output,omitempty"`
	Large  bool            `json:"large,omitempty"`
	// Err is the failure of the latest attempt.
	Err      *assay.Error `json:"error,omitempty"`
	Attempts int          `json:"attempts,omitempty"`
	Started  time.Time    `json:"started"`
	Ended    time.Time    `json:"ended,omitzero"`
	// Origin has the tier and model of the latest answer, and Usage sums the
	// node's own model calls.
	Origin assay.Origin `json:"origin,omitzero"`
	Usage  assay.Usage  `json:"usage,omitzero"`
	// Note is a word from the actor, such as a session's status.
	Note string `json:"note,omitempty"`
	// Signals names what a waiting node listens to, and Until is its timer.
	Signals []string  `json:"signals,omitempty"`
	Until   time.Time `json:"until,omitzero"`
	// Blocks counts what the node has added, and Messages its conversation.
	Blocks   Counts `json:"blocks,omitzero"`
	Messages int    `json:"messages,omitempty"`

	// Port, or Workflow and Version, say what a block runs.
	Port     string `json:"port,omitempty"`
	Workflow string `json:"workflow,omitempty"`
	Version  int    `json:"version,omitempty"`
}

// Counts counts the blocks of a node, such as the items of a loop.
type Counts struct {
	Running   int `json:"running"`
	Succeeded int `json:"succeeded"`
	Failed    int `json:"failed"`
	Canceled  int `json:"canceled"`
}

// Message is one entry in the conversation of an agent or a session.
type Message struct {
	// Index counts from 0, and never changes.
	Index int       `json:"index"`
	Time  time.Time `json:"time"`
	assay.Message
}

// StepFilter selects the steps of a run.
type StepFilter struct {
	// Parent selects the blocks of a node or the nodes of a block, by name, numbers
	// first and in their order. Empty means the run's own nodes.
	Parent string
	// Failed selects instead the failed nodes at any depth below Parent.
	Failed bool
	// Waiting selects instead the nodes that wait for a signal, at any depth below Parent.
	Waiting bool
	// After, the id of the last step of a page, gives the next page.
	After string
	// Limit caps the steps. Zero means all.
	Limit int
}

// Steps yields steps of a run, and stops after an error. A page takes the same
// time however large the run is.
func (t *Tenant) Steps(ctx context.Context, run string, f StepFilter) iter.Seq2[Step, error] {
	return func(yield func(Step, error) bool) {
		row, view, err := t.viewOf(ctx, run)
		if err != nil {
			yield(Step{}, err)
			return
		}
		found := t.children(ctx, run, f)
		switch {
		case f.Failed:
			found = t.listed(ctx, failures, run, f)
		case f.Waiting && row.Indexed:
			found = t.listed(ctx, waits, run, f)
		case f.Waiting:
			found = t.scanWaiting(ctx, run, f)
		}
		for r, err := range found {
			if r.Large = r.InputRef != "" || r.OutputRef != ""; !yield(view(r.Step), err) || err != nil {
				return
			}
		}
	}
}

// viewOf returns a run, and the function that gives its steps as users see them.
func (t *Tenant) viewOf(ctx context.Context, run string) (*runRecord, func(Step) Step, error) {
	row, err := t.row(ctx, run)
	if err != nil {
		return nil, nil, err
	}
	h, err := t.e.halt(ctx, &row.Value)
	if h == nil || row.Value.Err == nil {
		return &row.Value, itself, err
	}
	return &row.Value, func(s Step) Step { return h.apply(s, row.Value.Err) }, err
}

func (t *Tenant) children(ctx context.Context, run string, f StepFilter) iter.Seq2[stepRecord, error] {
	q := assay.Query{Prefix: key(run, sortable(f.Parent), ""), Limit: f.Limit}
	if f.After != "" {
		q.AfterKey = stepKey(run, f.After)
	}
	return list(steps.List(ctx, t.e.store, q), itself)
}

// listed yields the steps that an index names.
func (t *Tenant) listed(
	ctx context.Context, index record.Table[string], run string, f StepFilter,
) iter.Seq2[stepRecord, error] {
	prefix := key(run, machine.Join(sortable(f.Parent), ""))
	q := assay.Query{Prefix: prefix, AfterKey: key(run, sortable(f.After)), Limit: f.Limit}
	return func(yield func(stepRecord, error) bool) {
		for row, err := range index.List(ctx, t.e.store, q) {
			var r stepRecord
			if err == nil {
				r, err = t.step(ctx, run, row.Value)
			}
			if !yield(r, err) {
				return
			}
		}
	}
}

// scanWaiting serves the runs that began before waiting nodes were listed.
func (t *Tenant) scanWaiting(ctx context.Context, run string, f StepFilter) iter.Seq2[stepRecord, error] {
	q := assay.Query{Prefix: key(run, sortable(f.Parent)), AfterKey: stepKey(run, f.After)}
	return func(yield func(stepRecord, error) bool) {
		found := 0
		for row, err := range steps.List(ctx, t.e.store, q) {
			waiting := len(row.Value.Signals) > 0 && strings.HasPrefix(row.Value.ID, machine.Join(f.Parent, ""))
			if err == nil && !waiting {
				continue
			}
			if found++; !yield(row.Value, err) || found == f.Limit {
				return
			}
		}
	}
}

func (t *Tenant) step(ctx context.Context, run, id string) (stepRecord, error) {
	return find(ctx, t.e.store, steps, stepKey(run, id), "the run has no step %.80q so far", id)
}

// Step returns one step of a run, with its whole input and output.
func (t *Tenant) Step(ctx context.Context, run, id string) (Step, error) {
	_, view, err := t.viewOf(ctx, run)
	if err != nil {
		return Step{}, err
	}
	r, err := t.step(ctx, run, id)
	if err == nil {
		r.Input, err = r.input().load(ctx, t.e.store)
	}
	if err == nil {
		r.Output, err = r.output().load(ctx, t.e.store)
	}
	return view(r.Step), err
}

// Messages returns the conversation of a node, tool calls and their results included.
func (t *Tenant) Messages(ctx context.Context, run, node string) ([]Message, error) {
	if _, err := t.row(ctx, run); err != nil {
		return nil, err
	}
	return t.e.conversation(ctx, run, node)
}

func (e *Engine) conversation(ctx context.Context, run, node string) ([]Message, error) {
	var all []Message
	for row, err := range messages.List(ctx, e.store, assay.Query{Prefix: key(run, node, "")}) {
		if err != nil {
			return nil, err
		}
		all = append(all, row.Value...)
	}
	return all, nil
}
