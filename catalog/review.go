package catalog

import (
	"cmp"
	"context"
	"encoding/json"
	"io"
	"iter"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/assay/assay"
	"github.com/assay/assay/extract"
	"github.com/assay/assay/internal/store/record"
	"github.com/assay/assay/review"
)

// Profile returns a source with its active fields.
func (c *Catalog) Profile(ctx context.Context, id string) (Profile, error) {
	s, cat, err := c.sourceIn(ctx, id)
	if err != nil {
		return Profile{}, err
	}
	have, err := c.values(ctx, id, cat)
	p, entities := Profile{Source: s, Revision: have.revision(cat)}, c.entityReader(ctx)
	for _, f := range cat.Active() {
		x := have.field(f.Name).Extraction
		p.Fields, err = append(p.Fields, x), cmp.Or(err, entities.follow(x.Links))
	}
	return p, err
}

func (c *Catalog) sourceIn(ctx context.Context, id string) (s Source, cat Category, err error) {
	if s, err = c.Source(ctx, id); err == nil {
		cat, err = c.Category(ctx, s.Category)
	}
	return s, cat, err
}

// Reviews yields the fields that wait for a person, source by source and in their
// category's order, and stops after an error.
func (c *Catalog) Reviews(ctx context.Context, f ReviewFilter) iter.Seq2[Review, error] {
	return listing(f.Limit, func(emit func(Review) bool) error {
		return c.walkReviews(ctx, f, false, func(r Review, _ Link) bool { return emit(r) })
	})
}

// cursor is a place in a review queue: a source, and a field and link within it.
type cursor struct {
	source      string
	field, link int
}

func (k cursor) String() string {
	return k.source + "." + strconv.Itoa(k.field) + "." + strconv.Itoa(k.link)
}

func parseCursor(text string) (cursor, error) {
	if text == "" {
		return cursor{}, nil
	}
	if parts := strings.Split(text, "."); len(parts) == 3 {
		field, fieldErr := strconv.Atoi(parts[1])
		link, linkErr := strconv.Atoi(parts[2])
		if fieldErr == nil && linkErr == nil {
			return cursor{parts[0], field, link}, nil
		}
	}
	return cursor{}, invalidf("%.80q is not the cursor of a review", text)
}

// walkReviews emits the fields in review, or else each link in review.
func (c *Catalog) walkReviews(ctx context.Context, f ReviewFilter, ofLinks bool, emit func(Review, Link) bool) error {
	after, err := parseCursor(f.After)
	if err != nil {
		return err
	}
	category, entities := c.categoryCache(ctx), c.entityReader(ctx)
	visit := func(row record.Row[entry]) (bool, error) {
		e, names := row.Value, row.Value.Reviews
		if ofLinks {
			names = e.LinkReviews
		}
		otherCategory := f.Category != "" && f.Category != e.Category
		if len(names) == 0 || otherCategory || (f.Field != "" && !slices.Contains(names, f.Field)) {
			return true, nil
		}
		cat, err := category(e.Category)
		if err != nil {
			return false, err
		}
		have, err := c.values(ctx, e.ID, cat)
		for i, field := range cat.Active() {
			x := have[field.Name].Extraction
			if slices.Contains(names, field.Name) {
				if err := entities.follow(x.Links); err != nil {
					return false, err
				}
			}
			for j, link := range x.waiting(ofLinks) {
				passed := after.source == e.ID && cmp.Or(i-after.field, j-after.link) <= 0
				wanted := !passed && (f.Field == "" || f.Field == field.Name)
				if wanted && !emit(Review{e.Source, field, x, cursor{e.ID, i, j}.String()}, link) {
					return false, nil
				}
			}
		}
		return true, err
	}
	if first := cmp.Or(f.Source, after.source); first != "" {
		row, err := c.entry(ctx, first)
		if f.Source == "" && assay.KindOf(err) == assay.KindNotFound {
			if _, err := c.placeOf(ctx, first); err != nil {
				after.source = "" // It was deleted long ago, so the queue starts over.
			}
		} else if err != nil {
			return err
		} else if more, err := visit(row); err != nil || !more || f.Source != "" {
			return err
		}
	}
	label := map[bool]string{false: "review", true: "link_review"}[ofLinks]
	return c.walk(ctx, map[string]string{label: "true", "category": f.Category}, after.source, visit)
}

// waiting yields the links in review with their index, or else one empty link if
// the field itself is in review.
func (e Extraction) waiting(ofLinks bool) iter.Seq2[int, Link] {
	return func(yield func(int, Link) bool) {
		if !ofLinks && e.InReview() {
			yield(0, Link{})
		}
		for i, l := range e.Links {
			if ofLinks && l.open() && !yield(i, l) {
				return
			}
		}
	}
}

// Decide records a person's word on an active field, in review or not, and returns
// the field. revision is the [Extraction].Revision that the person saw.
//
// With [ReasonContradicted], [Accept] keeps the earlier decision's value, and
// [Edit] with Finding.Value takes the new one.
func (c *Catalog) Decide(ctx context.Context, by, source, field, revision string, d Decision) (Extraction, error) {
	decide := func(b *batch, e *entry, f extract.Field, s *stored) (err error) {
		decision := d
		switch d.Action {
		case Accept:
			decision.Value = s.Value
		case Reject:
			decision.Value = nil
		case Edit:
			if decision.Value, err = checkValue(f, d.Value); err != nil {
				return err
			}
		default:
			return invalidf("the action %.20q is not accept, edit or reject", d.Action)
		}
		decision.By, decision.At = by, now()
		if !sameValue(s.Value, decision.Value) {
			e.Changed = decision.At
		}
		s.Decision, s.SeenValue, s.SeenQuotes, s.Retries = &decision, s.Finding.Value, s.quotes(), nil
		s.Stale, s.Err, s.Latest, s.Withheld = false, nil, nil, nil
		s.settle()
		found, err := c.link((&meter{off: true}).on(ctx), extract.Fields{f}, values{field: *s}, e.URL)
		s.relink(f, found, e.URL)
		b.log(by, "field."+string(d.Action), source, field)
		return err
	}
	return c.changeField(ctx, source, field, revision, decide)
}

// edit changes one field of a source, and may add writes to its commit.
type edit func(*batch, *entry, extract.Field, *stored) error

// changeField lets change edit a field that is still at a revision.
func (c *Catalog) changeField(ctx context.Context, source, field, revision string, change edit) (Extraction, error) {
	_, cat, err := c.sourceIn(ctx, source)
	if err != nil {
		return Extraction{}, err
	}
	f, ok := fieldNamed(cat.Active(), field)
	if !ok {
		return Extraction{}, notFoundf("the category %q has no active field %.80q", cat.Name, field)
	}
	var s stored
	err = c.changeProfile(ctx, source, func(b *batch, e *entry, fields values) error {
		if s = fields.field(field); revision != s.Revision && revision != assay.IfAny {
			who := "a run or another editor"
			if s.Decision != nil && !s.Decision.At.Before(s.At) {
				who = s.Decision.By
			}
			return assay.Errorf(assay.KindConflict, "%s changed the field %q meanwhile", who, field)
		}
		err := change(b, e, f, &s)
		s.Shape = shapeOf(f)
		s.seal()
		fields[field] = s
		return err
	})
	if err != nil {
		return Extraction{}, err
	}
	return s.Extraction, nil
}

// Highlight cuts a document's text into segments, with the field's quotes marked.
// A quote from the metadata, or one that the text no longer has, is not marked.
func Highlight(doc *assay.Document, e Extraction) []Segment {
	var segments []Segment
	for _, s := range review.Highlight(doc, e.findings()) {
		segments = append(segments, Segment(s))
	}
	return segments
}

// ExportLabels writes the fields of a category that people have decided, with
// their sources' text, as the JSON Lines that "assay eval" reads. It returns the
// number of lines. A decision that is in review again is left out. People decide
// what is doubtful, so each line is marked as selected, and certifies nothing.
func (c *Catalog) ExportLabels(ctx context.Context, category string, w io.Writer) (lines int, err error) {
	cat, err := c.Category(ctx, category)
	if err != nil {
		return 0, err
	}
	enc := json.NewEncoder(w)
	enc.SetEscapeHTML(false)
	err = c.walk(ctx, map[string]string{"category": category}, "", func(row record.Row[entry]) (bool, error) {
		have, err := c.values(ctx, row.Key, cat)
		labels := map[string]json.RawMessage{}
		for _, f := range cat.Active() {
			if s := have[f.Name]; s.Decision != nil && !s.InReview() {
				labels[f.Name] = s.Value
			}
		}
		if err != nil || len(labels) == 0 {
			return true, err
		}
		doc, err := c.Document(ctx, row.Key)
		if err != nil {
			return true, ignoreNotFound(err)
		}
		lines++
		return true, enc.Encode(map[string]any{"id": row.Key, "document": doc, "labels": labels, "selected": true})
	})
	return lines, err
}

// TryPrompt extracts the fields of a source that use the prompt draft.ID with the
// draft's text. It stores nothing but the spending.
func (c *Catalog) TryPrompt(ctx context.Context, source string, draft Prompt) ([]Trial, error) {
	_, cat, err := c.sourceIn(ctx, source)
	if err != nil {
		return nil, err
	}
	var names []string
	for i, f := range cat.Fields {
		if cat.promptOf(f.Name) == draft.ID {
			cat.Fields[i], names = draft.into(f), append(names, f.Name)
		}
	}
	if len(names) == 0 {
		return nil, invalidf("the category %q of that source does not use the prompt %.80q", cat.Name, draft.ID)
	}
	return c.TryCategory(ctx, source, cat, names...)
}

// TryCategory extracts the named fields of a source as a draft defines them.
// Without names, it takes those that the draft changes, or all if it changes none.
// It uses the stored pages, or reads the site if there are none or the draft has other
// selectors, and stores nothing but the spending.
func (c *Catalog) TryCategory(ctx context.Context, source string, draft Category, fields ...string) ([]Trial, error) {
	row, err := c.entry(ctx, source)
	if err == nil {
		err = draft.Validate()
	}
	if err != nil {
		return nil, err
	}
	p, err := c.newPlan(draft)
	if err != nil {
		return nil, err
	}
	doc, err := c.Document(ctx, source)
	if assay.KindOf(err) == assay.KindNotFound || row.Value.Selectors != draft.Selectors {
		doc, err = c.crawl(ctx, draft, row.Value.URL)
	}
	if err != nil {
		return nil, err
	}
	have, err := c.values(ctx, source, Category{}) // As they are stored, whatever the draft makes of them.
	if err != nil {
		return nil, err
	}
	if fields, err = p.tried(fields, have, doc); err != nil {
		return nil, err
	}
	var m meter
	fresh, err := p.extract(m.on(ctx), doc, fields, have)
	warn(ctx, c.spend(ctx, "", m.usage))
	if err != nil {
		return nil, err
	}
	trials := make([]Trial, len(fields))
	for i, name := range fields {
		trials[i] = Trial{have.field(name).Extraction, fresh[name]}
	}
	return trials, nil
}

// tried returns the fields that a trial extracts.
func (p *plan) tried(names []string, have values, doc *assay.Document) ([]string, error) {
	for _, name := range names {
		if p.definitions[name] == "" {
			return nil, invalidf("the draft has no active field %.80q", name)
		}
	}
	if len(names) == 0 {
		names = p.due(have, doc.Digest(), time.Time{}, false)
	}
	if len(names) == 0 {
		names = p.due(nil, "", time.Time{}, false)
	}
	return names, nil
}
