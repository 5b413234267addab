package catalog

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"time"

	"github.com/assay/assay"
	"github.com/assay/assay/crawl"
	"github.com/assay/assay/internal/store/record"
)

// entry is a source as it is stored. It is small, and its labels carry every
// count, so that lists and the dashboard read no profiles.
type entry struct {
	Source
	// Reviews and LinkReviews name the field of each review.
	Reviews     []string `json:"reviews,omitempty"`
	LinkReviews []string `json:"link_reviews,omitempty"`
	// Names stands for the names whose links follow the registry; see [values.names].
	Names []string `json:"names,omitzero"`
	// Selectors, PageTitle, Pages and Digest describe the stored document.
	Selectors crawl.Selectors `json:"selectors,omitzero"`
	PageTitle string          `json:"page_title,omitempty"`
	Pages     []string        `json:"pages,omitempty"`
	Digest    string          `json:"digest,omitempty"`

	// Run is the latest run that queued the source. Task, ReadBy, ChangedBy and
	// Dead are the job keys that last took it, read it, changed it and gave it up.
	Run       string `json:"run,omitempty"`
	Task      string `json:"task,omitempty"`
	ReadBy    string `json:"read_by,omitempty"`
	ChangedBy string `json:"changed_by,omitempty"`
	Dead      string `json:"dead,omitempty"`
	// Pass is the id of the pass that last took it.
	Pass string `json:"pass,omitempty"`

	// RetryAt is when the first failed field is due.
	RetryAt time.Time `json:"retry_at,omitzero"`
	// Degraded counts the passes in a row that left degraded fields, and
	// Extracted is the time of the latest pass.
	Degraded  int       `json:"degraded,omitempty"`
	Extracted time.Time `json:"extracted,omitzero"`
}

// stored is a field as it is stored.
type stored struct {
	Extraction
	// Input stands for all that went into Finding: the pages and the prompts.
	Input string `json:"input,omitempty"`
	// Retries are the times of the tries after a failure, within the last day.
	Retries []time.Time `json:"retries,omitempty"`
	// SeenValue and SeenQuotes stand for the finding that a person decided on.
	SeenValue  json.RawMessage `json:"seen_value,omitempty"`
	SeenQuotes string          `json:"seen_quotes,omitempty"`
	// Withheld is what the latest answer would make of the field, if a [guard] holds that back.
	Withheld *stored `json:"withheld,omitempty"`
	// Shape is the [shapeOf] the field when it was written, and Removed says that its category
	// has lost it since. Former is what the field was in another shape.
	Shape   string  `json:"shape,omitempty"`
	Removed bool    `json:"removed,omitempty"`
	Former  *stored `json:"former,omitempty"`
}

// values holds a source's fields by name.
type values map[string]stored

// outcome is how one source ended in one run.
type outcome struct {
	Run      string    `json:"run"`
	Changed  bool      `json:"changed"`
	Stale    bool      `json:"stale,omitempty"`
	InReview int       `json:"in_review"`
	Failed   int       `json:"failed"`
	At       time.Time `json:"at"`
}

// spending is the usage of one run on one day.
type spending struct {
	Run   string      `json:"run"`
	Day   time.Time   `json:"day"`
	Usage assay.Usage `json:"usage"`
}

// intent is a run whose jobs are not all submitted yet.
type intent struct {
	Options RunOptions `json:"options"`
	At      time.Time  `json:"at"`
}

const (
	// tallyFormat repeats the category and status, so that one count serves the dashboard.
	tallyFormat   = "%s %s %d %d %d %d %d"
	outcomeFormat = "%t %d %d"
)

var (
	categories = record.Table[Category]{Kind: "catalog.category", Format: 1}
	prompts    = record.Table[Prompt]{Kind: "catalog.prompt", Format: 1}
	versions   = record.Table[Prompt]{Kind: "catalog.prompt_version", Format: 1}
	documents  = record.Table[assay.Document]{Kind: "catalog.document", Format: 1}
	profiles   = record.Table[values]{
		Kind: "catalog.profile", Format: 1, Whole: []string{"finding", "members", "latest"},
	}
	intents = record.Table[intent]{Kind: "catalog.intent", Format: 1}
	// A mark gets a new version in each commit that changes what it stands for.
	marks = record.Table[struct{}]{Kind: "catalog.mark", Format: 1}
	// places keeps when a deleted source was added, for the listings that go on behind it.
	places = record.Table[time.Time]{Kind: "catalog.place", Format: 1, Index: func(*time.Time) record.Index {
		return record.Index{Expires: now().Add(day)}
	}}

	sources = record.Table[entry]{Kind: "catalog.source", Format: 1, Index: func(e *entry) record.Index {
		t := e.Fields
		tally := fmt.Sprintf(tallyFormat, e.Category, e.Status,
			t.Filled, t.Confident, t.InReview, t.Failed, t.EntityReviews)
		labels := map[string]string{"category": e.Category, "status": string(e.Status), "tally": tally}
		for label, set := range map[string]bool{
			"review": t.InReview > 0, "link_review": t.EntityReviews > 0, "redo": e.Degraded > 0 || !e.RetryAt.IsZero(),
		} {
			if set {
				labels[label] = "true"
			}
		}
		return record.Index{Labels: labels, Time: e.Added}
	}}
	runs = record.Table[Report]{Kind: "catalog.run", Format: 1, Index: func(r *Report) record.Index {
		return record.Index{Labels: map[string]string{"open": strconv.FormatBool(r.Finished.IsZero())}, Time: r.Started}
	}}
	outcomes = record.Table[outcome]{Kind: "catalog.outcome", Format: 1, Index: func(o *outcome) record.Index {
		labels := map[string]string{"run": o.Run, "tally": fmt.Sprintf(outcomeFormat, o.Changed, o.InReview, o.Failed)}
		if o.Stale {
			labels["stale"] = "true"
		}
		return record.Index{Labels: labels, Time: o.At, Expires: o.At.Add(30 * day)}
	}}
	spendings = record.Table[spending]{Kind: "catalog.spending", Format: 1, Index: func(s *spending) record.Index {
		return record.Index{Labels: map[string]string{"run": s.Run}, Time: s.Day}
	}}
	changes = record.Table[Change]{Kind: "catalog.change", Format: 1, Index: func(c *Change) record.Index {
		return record.Index{Labels: map[string]string{"subject": c.Subject}, Time: c.At}
	}}
)

// The prefixes of the marks for what the site shows, and for what the [directory] holds.
// Sources share 16 of each, by the first digit of their id, so that commits seldom meet there.
const (
	siteMarks   = "site/"
	searchMarks = "search/"
	// sharedMark is the site's mark for categories and entities.
	sharedMark = siteMarks + "shared"
)

// marks returns the versions of the marks with a prefix, by key.
func (c *Catalog) marks(ctx context.Context, prefix string) (map[string]string, error) {
	versions := map[string]string{}
	for row, err := range marks.List(ctx, c.store, assay.Query{Prefix: prefix}) {
		if err != nil {
			return nil, err
		}
		versions[row.Key] = row.Version
	}
	return versions, nil
}

// batch collects the writes of one commit, and the first error in making them.
type batch struct {
	writes []assay.Write
	err    error
}

func (b *batch) add(w assay.Write, err error) {
	if b.err == nil {
		b.writes, b.err = append(b.writes, w), err
	}
}

// mark renews a mark, once in a commit.
func (b *batch) mark(key string) {
	isMark := func(w assay.Write) bool { return w.Record.Kind == marks.Kind && w.Record.Key == key }
	if !slices.ContainsFunc(b.writes, isMark) {
		b.add(marks.Put(key, &struct{}{}, assay.IfAny))
	}
}

// log adds a line of the change log, which needs to know who made the change.
func (b *batch) log(by, action, subject, detail string) {
	if err := checkBy(by); err != nil {
		b.err = err
	}
	b.add(changes.Put(assay.NewVersion(), &Change{now(), by, action, subject, detail}, assay.IfAbsent))
}

// commit calls build and commits its writes, and starts over if another writer
// came between.
func (c *Catalog) commit(ctx context.Context, build func(*batch) error) error {
	return record.Retry(ctx, 50, func() error {
		var b batch
		if err := build(&b); err != nil {
			return err
		}
		if b.err != nil || len(b.writes) == 0 {
			return b.err
		}
		return record.Raced(record.Commit(ctx, c.store, b.writes...))
	})
}

// changeEntry lets change edit a source, apart from its fields.
func (c *Catalog) changeEntry(ctx context.Context, id string, change func(*entry) error) (e entry, err error) {
	err = c.commit(ctx, func(b *batch) error {
		row, err := c.entry(ctx, id)
		wasStale := row.Value.Stale
		if err == nil {
			err = change(&row.Value)
		}
		e = row.Value
		if b.add(sources.Rewrite(row)); e.Stale != wasStale {
			b.mark(siteMarks + id[:1])
		}
		return err
	})
	return e, err
}

// profileChange edits a source and its fields, and may add writes to their commit.
type profileChange func(*batch, *entry, values) error

// changeProfile lets change edit a source and its fields, and stores both with new
// counts, for the category as it is now. The source's version guards its fields too.
func (c *Catalog) changeProfile(ctx context.Context, id string, change profileChange) error {
	return c.commit(ctx, func(b *batch) error {
		row, err := c.entry(ctx, id)
		if err != nil {
			return err
		}
		category, err := find(ctx, c.store, categories, "category", row.Value.Category)
		if err != nil {
			return err
		}
		e, cat := &row.Value, category.Value
		profile, fields, err := c.load(ctx, id, cat)
		if err != nil {
			return err
		}
		shown, title, names := e.shown(cat, fields), e.Title, e.Names
		if err := change(b, e, fields); err != nil {
			return err
		}
		c.conform(cat, fields)
		e.recount(cat, fields)
		b.add(sources.Rewrite(row))
		b.add(profiles.Over(profile).Put(id, &fields, assay.IfAny))
		if e.shown(cat, fields) != shown {
			b.mark(siteMarks + id[:1])
		}
		if e.Title != title || names == nil || !slices.Equal(e.Names, names) {
			b.mark(searchMarks + id[:1])
		}
		return nil
	})
}

func (c *Catalog) entry(ctx context.Context, id string) (record.Row[entry], error) {
	return find(ctx, c.store, sources, "source", id)
}

// load returns a source's fields as they fit its category and the registry, and their record.
func (c *Catalog) load(ctx context.Context, id string, cat Category) (record.Row[values], values, error) {
	row, err := profiles.Find(ctx, c.store, id)
	if err != nil || row.Value == nil {
		return row, values{}, err
	}
	c.conform(cat, row.Value)
	return row, row.Value, c.entityReader(ctx).followDecided(row.Value)
}

func (c *Catalog) values(ctx context.Context, id string, cat Category) (values, error) {
	_, fields, err := c.load(ctx, id, cat)
	return fields, err
}

// find reads a row whose key comes from a user, and says what is missing.
func find[T any](ctx context.Context, s assay.Store, t record.Table[T], what, key string) (record.Row[T], error) {
	var row record.Row[T]
	var err error
	if isPromptID(key) { // Every key of the catalog has that form.
		row, err = t.Find(ctx, s, key)
	}
	if err == nil && row.Version == "" {
		err = notFoundf("there is no %s %.80q", what, key)
	}
	return row, err
}

// now returns the time as a Store keeps it.
func now() time.Time { return time.Now().UTC().Truncate(time.Microsecond) }
