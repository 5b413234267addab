package review

import (
	"cmp"
	"context"
	"encoding/json"
	"iter"
	"strings"
	"sync"
	"time"
	"unicode/utf8"

	"github.com/assay/assay"
	"github.com/assay/assay/extract"
	"github.com/assay/assay/internal/store/record"
	"github.com/assay/assay/job"
)

// Options configure a [Queue]. The zero value works.
type Options struct {
	// Audit is the share of documents, from 0 to 1, that people check in every field,
	// doubtful or not. The draw depends on the key alone.
	Audit float64
	// Precision is what the audits are to certify; see [Queue.Calibrate]. Zero means 0.95.
	Precision float64
	// Originals, if set, supplies the original file of a key, which is then not stored.
	Originals func(ctx context.Context, key string) (assay.File, error)
	// MaxFileBytes limits a file that is stored. Zero means 100 MiB.
	MaxFileBytes int
	// Job configures the job that calls the next stage. Its name is "review." and the queue's.
	Job *job.Options
}

// Handover is the input of the job that calls the next stage, as a dead letter shows it.
type Handover struct {
	Key   string          `json:"key"`
	Value json.RawMessage `json:"value"`
}

// Desk is the side of a [Queue] that does not depend on its type: listing, deciding,
// exporting and erasing. All Desks of one name on one Store, in whatever process,
// share the items. It is safe for concurrent use.
type Desk struct {
	name  string
	store assay.Store
	opts  Options
	job   *job.Job[Handover, struct{}]
	// check runs the host's checks. It is nil outside the host.
	check func(context.Context, json.RawMessage) error
	// hosted says that there is a next stage here, which also gets the items that were added without one.
	hosted bool
	forms  sync.Map // of *form, by key
}

// Open returns the desk of a queue for a program that does not know its type, such
// as the command line. It has the schema, and not the host's checks. So it refuses
// to decide the items of a queue that has a next stage.
func Open(store assay.Store, name string) (*Desk, error) {
	return newDesk(store, name, nil, func(context.Context, Handover) (struct{}, error) {
		return struct{}{}, invalidf("only the host can run the next stage")
	})
}

func newDesk(store assay.Store, name string, opts *Options, next assay.Stage[Handover, struct{}]) (*Desk, error) {
	o := *cmp.Or(opts, &Options{})
	switch {
	case name == "":
		return nil, invalidf("a review queue needs a name")
	case !(o.Audit >= 0 && o.Audit <= 1):
		return nil, invalidf("the share of audits must lie between 0 and 1")
	case !(o.Precision >= 0 && o.Precision < 1):
		return nil, invalidf("the precision must lie between 0 and 1: no number of audits proves 100%%")
	case o.MaxFileBytes < 0:
		return nil, invalidf("MaxFileBytes cannot be negative")
	}
	o.Precision, o.MaxFileBytes = cmp.Or(o.Precision, 0.95), cmp.Or(o.MaxFileBytes, 100<<20)
	handovers, err := job.New(store, "review."+name, next, o.Job)
	if err != nil {
		return nil, err
	}
	return &Desk{name: name, store: store, opts: o, job: handovers}, nil
}

// Name returns the queue's name.
func (d *Desk) Name() string { return d.name }

func (d *Desk) id(key string) string { return d.name + "/" + key }

func checkKey(key string) error {
	const most = 400
	if key == "" || len(key) > most || !utf8.ValidString(key) || strings.Contains(key, "\x00") {
		return invalidf("a key must be 1 to %d bytes of UTF-8 without NUL", most)
	}
	return nil
}

func (d *Desk) entry(ctx context.Context, key string) (record.Row[entry], error) {
	if err := checkKey(key); err != nil {
		return record.Row[entry]{}, err
	}
	row, err := entries.Get(ctx, d.store, d.id(key))
	if assay.KindOf(err) == assay.KindNotFound {
		err = assay.Errorf(assay.KindNotFound, "the queue %q has no item %q", d.name, key)
	}
	return row, err
}

func (d *Desk) form(ctx context.Context, key string) (*form, error) {
	if known, ok := d.forms.Load(key); ok {
		return known.(*form), nil
	}
	row, err := definitions.Get(ctx, d.store, key)
	if err != nil {
		return nil, err
	}
	f, err := newForm(row.Value)
	if err == nil {
		d.forms.Store(key, f)
	}
	return f, err
}

// Get returns an item, or an error of [assay.KindNotFound].
func (d *Desk) Get(ctx context.Context, key string) (Item, error) {
	row, err := d.entry(ctx, key)
	return row.Value.Item, err
}

// Case returns an item with its document and findings.
func (d *Desk) Case(ctx context.Context, key string) (Case, error) {
	row, err := d.entry(ctx, key)
	if err != nil {
		return Case{}, err
	}
	e := row.Value
	f, err := d.form(ctx, e.Form)
	if err != nil {
		return Case{}, err
	}
	src, err := sources.Find(ctx, d.store, row.Key)
	if err != nil {
		return Case{}, err
	}
	c := Case{
		Item: e.Item, Document: src.Value.Document, Findings: map[string]extract.Finding{},
		Fields: f.Fields, Schema: f.Schema, HasFile: e.Parts > 0 || d.opts.Originals != nil,
	}
	if res := src.Value.Result; res != nil {
		for path, finding := range res.Fields {
			if path, ok := moved(path, e.Changes); ok {
				c.Findings[path] = finding
			}
		}
	}
	return c, nil
}

// Filter selects items. The fields that are set must all match.
type Filter struct {
	// State is [Waiting] if it is empty.
	State State
	// Reason selects the waiting items that have a field open for it.
	Reason extract.Reason
	// Before selects the waiting items that were added before it, or the others that ended before it.
	Before time.Time
	// After is the [Item.Cursor] of the last item of a page.
	After string
	// Limit caps the items listed. Zero means all.
	Limit int
}

// Cursor returns the item's place in its list, for [Filter].After.
func (i Item) Cursor() string {
	return cmp.Or(i.Ended, i.Added).UTC().Format(time.RFC3339Nano) + " " + i.Key
}

// List yields the items that match f, the oldest first, and stops after an error.
// A page takes as long with a million items as with a hundred.
func (d *Desk) List(ctx context.Context, f Filter) iter.Seq2[Item, error] {
	return func(yield func(Item, error) bool) {
		q, err := d.query(f)
		if err != nil {
			yield(Item{}, err)
			return
		}
		for row, err := range entries.List(ctx, d.store, q) {
			if !yield(row.Value.Item, err) {
				return
			}
		}
	}
}

func (d *Desk) query(f Filter) (assay.Query, error) {
	state := cmp.Or(f.State, Waiting)
	q := assay.Query{Kind: entries.Kind, Labels: map[string]string{"lane": d.id(string(state))}}
	q.Before, q.Limit = f.Before, f.Limit
	switch {
	case state != Waiting && state != Finished && state != Rejected:
		return q, invalidf("the state %.20q is none of waiting, finished and rejected", state)
	case f.Reason != "" && state != Waiting:
		return q, invalidf("only waiting items have a reason")
	case f.Reason != "":
		q.Labels = map[string]string{reasonLabel(f.Reason): d.name}
	}
	if f.After != "" {
		at, key, _ := strings.Cut(f.After, " ")
		var err error
		if q.AfterTime, err = time.Parse(time.RFC3339Nano, at); err != nil {
			return q, invalidf("%.80q is not the cursor of an item", f.After)
		}
		q.AfterKey = d.id(key)
	}
	return q, nil
}

// Status is how a queue stands.
type Status struct {
	Waiting  int     `json:"waiting"`
	Finished int     `json:"finished"`
	Rejected int     `json:"rejected"`
	Quality  Quality `json:"quality"`
}

// Status counts the items, and sums up the audits. It takes longer the more there are.
func (d *Desk) Status(ctx context.Context) (Status, error) {
	lanes, err := d.store.Count(ctx, assay.Query{Kind: entries.Kind, Prefix: d.id("")}, "lane")
	if err != nil {
		return Status{}, err
	}
	count := func(s State) int { return lanes[d.id(string(s))] }
	quality, _, err := d.quality(ctx, "")
	return Status{count(Waiting), count(Finished), count(Rejected), quality}, err
}
