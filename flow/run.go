package flow

import (
	"cmp"
	"context"
	"encoding/json"
	"iter"
	"slices"
	"strconv"
	"time"
	"unicode/utf8"

	"github.com/assay/assay"
	"github.com/assay/assay/flow/internal/template"
	"github.com/assay/assay/internal/store/record"
	"github.com/assay/assay/internal/workflow/driver"
)

// Status says where a [Run] or [Step] stands.
type Status string

// The statuses. Only a step can be Waiting: a run is Running until it has ended.
const (
	Running   Status = "running"
	Waiting   Status = "waiting"
	Succeeded Status = "succeeded"
	Failed    Status = "failed"
	Canceled  Status = "canceled"
)

// Run is one execution of a version.
type Run struct {
	ID       string `json:"id"`
	Tenant   string `json:"tenant"`
	Workflow string `json:"workflow"`
	// Version is zero for the trial of a draft.
	Version int    `json:"version"`
	Key     string `json:"key,omitempty"`
	Status  Status `json:"status"`
	// Output is that of the node that the run ended in or, if it ended in several,
	// an object of their outputs by id. A list leaves out an Input or Output of
	// over 2 KiB, and sets Large.
	Input  json.RawMessage `json:"input,omitempty"`
	Output json.RawMessage `json:"output,omitempty"`
	Large  bool            `json:"large,omitempty"`
	// Variables are those that the start has replaced.
	Variables map[string]json.RawMessage `json:"variables,omitempty"`
	// Err is why the run failed. Its Stage begins with FailedNode.
	Err        *assay.Error `json:"error,omitempty"`
	FailedNode string       `json:"failed_node,omitempty"`
	// DeadLetter is the run's entry in the dead letters, if it has ever failed.
	DeadLetter string    `json:"dead_letter,omitempty"`
	Replays    int       `json:"replays,omitempty"`
	Started    time.Time `json:"started"`
	Ended      time.Time `json:"ended,omitzero"`
	// FailedItems counts the items that loops with on_error: continue have passed
	// over. It is set at the end.
	FailedItems int `json:"failed_items,omitempty"`
	// RetryOf and RetriedBy link a run with the one that [Tenant.RetryItems] started.
	RetryOf   string `json:"retry_of,omitempty"`
	RetriedBy string `json:"retried_by,omitempty"`
	// Usage sums the model calls of all nodes, with their cost. It is set at the end.
	Usage assay.Usage `json:"usage,omitzero"`
}

// StartOptions configures one start.
type StartOptions struct {
	// Key makes the start idempotent within its workflow. A repeat returns the first
	// run, whatever its version, and counts against no limit. A repeat with another
	// input or other variables is an error of [assay.KindConflict].
	Key string
	// Version pins the run to a version. Zero means the current one.
	Version int
	// Variables replaces the defaults of declared variables that are not secret.
	Variables map[string]any
}

// Start begins a run and returns once that is durable. The input is anything that
// encodes as JSON. Over one of the tenant's [Limits], the error has [assay.KindRateLimit].
func (t *Tenant) Start(ctx context.Context, workflow string, input any, opts *StartOptions) (Run, error) {
	o := cmp.Or(opts, &StartOptions{})
	w, err := t.Workflow(ctx, workflow)
	if err == nil && o.Version != 0 {
		_, err = t.Version(ctx, workflow, o.Version)
	}
	if err != nil {
		return Run{}, err
	}
	v := Version{Workflow: workflow, Number: cmp.Or(o.Version, w.Current)}
	return t.start(ctx, v, nil, input, o, w.refusal())
}

// refusal says why the workflow takes no new run, or is nil.
func (w Workflow) refusal() error {
	if w.Archived {
		return assay.Errorf(assay.KindConflict, "the workflow %s is archived", w.Name)
	}
	return nil
}

// Try is like [Tenant.Start] for a blueprint that is not published. Its nodes
// really run, with the secrets of the workflow of its name. The run has version
// zero, and stays out of the dead letters.
func (t *Tenant) Try(ctx context.Context, draft *Blueprint, input any, opts *StartOptions) (Run, error) {
	data, err := t.validate(ctx, draft)
	if err != nil {
		return Run{}, err
	}
	v := Version{Workflow: draft.Name, Digest: digest(string(data))}
	return t.start(ctx, v, draft, input, cmp.Or(opts, &StartOptions{}), nil)
}

// start returns refusal, if there is one, unless the start repeats a key.
func (t *Tenant) start(
	ctx context.Context, v Version, draft *Blueprint, input any, o *StartOptions, refusal error,
) (Run, error) {
	r, b, err := t.newRun(ctx, v, draft, input, o)
	if err != nil {
		return Run{}, err
	}
	limits, err := t.limits(ctx)
	if err != nil {
		return Run{}, err
	}
	spent := false
	err = record.Retry(ctx, maxTries, func() error {
		if o.Key != "" {
			row, err := runs.Find(ctx, t.e.store, r.ID)
			switch {
			case err != nil:
				return err
			case row.Version != "" && row.Value.Digest != r.Digest:
				return assay.Errorf(assay.KindConflict,
					"the key has already started the run %s, with another input", r.ID)
			case row.Version != "":
				r = &row.Value
				return nil
			}
		}
		if refusal != nil {
			return refusal
		}
		all := batch{writes: slices.Clone(b.writes), err: b.err}
		if err := t.takeSlot(ctx, limits, r, &all); err != nil {
			return err
		}
		if !spent {
			if err := t.spendStart(limits); err != nil {
				return err
			}
		}
		spent = true
		if all.add(runs.Put(r.ID, r, assay.IfAbsent)); all.err != nil {
			return all.err
		}
		return record.Raced(t.e.driver.Start(ctx, r.Driver, all.writes))
	})
	if err != nil {
		return Run{}, err
	}
	return t.whole(ctx, r)
}

// newRun returns the record of a run, and the writes that go with it.
func (t *Tenant) newRun(
	ctx context.Context, v Version, draft *Blueprint, input any, o *StartOptions,
) (*runRecord, *batch, error) {
	if !usable(o.Key, assay.MaxKeyBytes) {
		return nil, nil, invalidf("a start's key must be up to %d bytes of UTF-8", assay.MaxKeyBytes)
	}
	id := digest(t.name, v.Workflow, cmp.Or(o.Key, assay.NewVersion()), strconv.FormatBool(draft != nil))
	r := &runRecord{
		Run: Run{
			ID: id, Tenant: t.name, Workflow: v.Workflow, Version: v.Number, Key: o.Key,
			Status: Running, Started: time.Now().UTC(),
		},
		Driver: driver.Run{
			ID: id, Tenant: t.name, Driver: t.e.driver.Name(), Plan: t.versionKey(v.Workflow, v.Number),
		},
		Indexed: true,
	}
	b := &batch{}
	var p *plan
	var err error
	if draft != nil {
		r.Driver.Plan = key(id, v.Digest)
		p, _ = t.e.compile(draft)
		b.add(blueprints.Put(r.Driver.Plan, draft, assay.IfAny))
	} else if p, err = t.e.outline(ctx, r.Driver.Plan); err != nil {
		return nil, nil, err
	}
	r.Driver.Start = p.start.ID
	if len(o.Variables) > 0 {
		for _, name := range sortedKeys(o.Variables) {
			if declared, ok := p.variables[name]; !ok || declared.Secret {
				return nil, nil, invalidf("the workflow has no variable %.80q that a start may set", name)
			}
		}
		data, err := t.e.encode("the variables", o.Variables)
		if err = cmp.Or(err, decode("the variables", data, &r.Variables)); err != nil {
			return nil, nil, err
		}
	}
	data, err := t.e.encode("the input", input)
	if err != nil {
		return nil, nil, err
	}
	if o.Key != "" {
		variables, _ := json.Marshal(r.Variables) // They came from JSON.
		r.Digest = digest(canonical(data), canonical(variables))
	}
	r.Input, r.InputRef = b.value(key(id, "", "input"), data)
	return r, b, nil
}

// canonical returns JSON without regard to spaces and the order of keys.
func canonical(data json.RawMessage) string {
	v, _ := template.Decode(data)
	data, _ = template.Encode(v)
	return string(data)
}

// encode writes a value that is to be stored.
func (e *Engine) encode(what string, v any) (json.RawMessage, error) {
	// The value may have a MarshalJSON of the host's.
	data, err := assay.Stage[any, json.RawMessage](func(_ context.Context, v any) (json.RawMessage, error) {
		return template.Encode(v)
	}).Run(context.Background(), v)
	switch {
	case err != nil:
		return nil, invalidf("%s: %w", what, err)
	case len(data) > e.opts.MaxBytes:
		return nil, invalidf("%s has %d bytes, over the limit of %d", what, len(data), e.opts.MaxBytes)
	case !utf8.Valid(data):
		return nil, invalidf("%s is not UTF-8", what)
	case len(data) > 2*maxDepth && depth(data) > maxDepth:
		return nil, invalidf("%s is nested over %d deep", what, maxDepth)
	}
	return data, nil
}

const maxDepth = 500

// depth returns how deeply valid JSON is nested.
func depth(data []byte) (deepest int) {
	level, quoted := 0, false
	for i := 0; i < len(data); i++ {
		switch c := data[i]; {
		case c == '\\':
			i++
		case c == '"':
			quoted = !quoted
		case quoted:
		case c == '[' || c == '{':
			level++
			deepest = max(deepest, level)
		case c == ']' || c == '}':
			level--
		}
	}
	return deepest
}

func (t *Tenant) row(ctx context.Context, id string) (record.Row[runRecord], error) {
	row, err := findRow(ctx, t.e.store, runs, id, "there is no run %.80q", id)
	if err == nil && row.Value.Tenant != t.name {
		return record.Row[runRecord]{}, assay.Errorf(assay.KindNotFound, "there is no run %.80q", id)
	}
	return row, err
}

// whole returns a run with its large values.
func (t *Tenant) whole(ctx context.Context, r *runRecord) (run Run, err error) {
	run = r.Run
	if run.Input, err = (value{r.Input, r.InputRef}).load(ctx, t.e.store); err == nil {
		run.Output, err = value{r.Output, r.OutputRef}.load(ctx, t.e.store)
	}
	return run, err
}

// Get returns a run, or an error of [assay.KindNotFound].
func (t *Tenant) Get(ctx context.Context, id string) (Run, error) {
	row, err := t.row(ctx, id)
	if err != nil {
		return Run{}, err
	}
	return t.whole(ctx, &row.Value)
}

// Wait returns a run once it has ended. That it failed is no error of Wait: see
// [Run.Status] and [Run.Err].
func (t *Tenant) Wait(ctx context.Context, id string) (Run, error) {
	var row record.Row[runRecord]
	if err := t.watch(ctx, id, "", func() (done bool, err error) {
		row, err = t.row(ctx, id)
		return row.Value.Status != Running, err
	}); err != nil {
		return Run{}, err
	}
	return t.whole(ctx, &row.Value)
}

// RunBlueprint returns the blueprint that a run follows, be it a draft.
func (t *Tenant) RunBlueprint(ctx context.Context, id string) (*Blueprint, error) {
	row, err := t.row(ctx, id)
	if err != nil {
		return nil, err
	}
	return t.e.blueprint(ctx, row.Value.Driver.Plan)
}

// RunFilter selects runs. The fields that are set must all match.
type RunFilter struct {
	Workflow string
	Version  int
	// Trials selects the runs of drafts, in place of Version.
	Trials bool
	Status Status
	// From (inclusive) and Before (exclusive) bound [Run.Started].
	From, Before time.Time
	// After, the id of the last run of a page, gives the next page.
	After string
	// Limit caps the runs. Zero means all.
	Limit int
}

func (t *Tenant) runQuery(f RunFilter) assay.Query {
	labels := map[string]string{"tenant": t.name}
	if f.Workflow != "" {
		labels["workflow"] = f.Workflow
	}
	if f.Trials {
		labels["version"] = "0"
	} else if f.Version != 0 {
		labels["version"] = strconv.Itoa(f.Version)
	}
	if f.Status != "" {
		labels["status"] = string(f.Status)
	}
	return assay.Query{
		Kind: runs.Kind, Labels: labels, From: f.From, Before: f.Before, Descending: true, Limit: f.Limit,
	}
}

// Runs yields the runs that match f, newest first, and stops after an error.
func (t *Tenant) Runs(ctx context.Context, f RunFilter) iter.Seq2[Run, error] {
	return func(yield func(Run, error) bool) {
		q := t.runQuery(f)
		if f.After != "" {
			row, err := t.row(ctx, f.After)
			if err != nil {
				yield(Run{}, err)
				return
			}
			q.AfterKey, q.AfterTime = row.Key, row.Time
		}
		list(runs.List(ctx, t.e.store, q), func(r runRecord) Run {
			r.Large = r.InputRef != "" || r.OutputRef != ""
			return r.Run
		})(yield)
	}
}

// CountRuns counts the runs that match f, its After and Limit aside, by status.
func (t *Tenant) CountRuns(ctx context.Context, f RunFilter) (map[Status]int, error) {
	byLabel, err := t.e.store.Count(ctx, t.runQuery(f), "status")
	counts := map[Status]int{}
	for status, n := range byLabel {
		counts[Status(status)] = n
	}
	return counts, err
}
