package catalog

import (
	"cmp"
	"context"
	"iter"
	"strings"

	"github.com/assay/assay/internal/store/record"
	"github.com/assay/assay/normalize"
)

// Published yields the profiles that have a published field, in the order their
// sources were added, and stops after an error.
func (c *Catalog) Published(ctx context.Context, f PublishedFilter) iter.Seq2[Published, error] {
	return listing(f.Limit, func(emit func(Published) bool) error {
		publish := c.publisher(ctx, c.categoryCache(ctx))
		labels := map[string]string{"category": f.Category}
		return c.walk(ctx, labels, f.After, func(row record.Row[entry]) (bool, error) {
			p, err := publish(row.Value)
			return err == nil && (len(p.Fields) == 0 || emit(p)), err
		})
	})
}

// PublishedProfile returns one profile. A source without a published field gives
// the same error of [assay.KindNotFound] as one that does not exist.
func (c *Catalog) PublishedProfile(ctx context.Context, id string) (p Published, err error) {
	row, err := c.entry(ctx, id)
	if err == nil {
		p, err = c.publisher(ctx, c.categoryCache(ctx))(row.Value)
	}
	if ignoreNotFound(err) == nil && len(p.Fields) == 0 {
		return Published{}, notFoundf("there is no published profile %.80q", id)
	}
	return p, err
}

// Preview returns a source's profile as a draft of its category would publish the
// stored values. It calls no model and stores nothing.
func (c *Catalog) Preview(ctx context.Context, source string, draft Category) (Published, error) {
	row, err := c.entry(ctx, source)
	if err = cmp.Or(err, draft.Validate()); err != nil {
		return Published{}, err
	}
	if draft.Name != row.Value.Category {
		return Published{}, invalidf("the source is not in the category %q", draft.Name)
	}
	return c.publisher(ctx, func(string) (Category, error) { return draft, nil })(row.Value)
}

// categoryLookup returns a category by its name.
type categoryLookup func(name string) (Category, error)

// knownEntities holds the entities that have been read, by id.
type knownEntities map[string]normalize.Entity

// publisher returns the function that makes a source's public view. It reads each
// entity once.
func (c *Catalog) publisher(ctx context.Context, category categoryLookup) func(entry) (Published, error) {
	entities := knownEntities{}
	return func(e entry) (Published, error) {
		cat, err := category(e.Category)
		if err != nil {
			return Published{}, err
		}
		have, err := c.values(ctx, e.ID)
		if err != nil {
			return Published{}, err
		}
		p := Published{
			ID: e.ID, Category: e.Category, Title: withoutScheme(e.URL), URL: e.URL, Pages: e.Pages,
			Checked: cmp.Or(e.Checked, e.Changed), Changed: cmp.Or(e.Changed, e.Checked), Stale: e.Stale,
		}
		for _, f := range cat.Active() {
			s := have[f.Name]
			field := PublishedField{
				Name: f.Name, Label: cmp.Or(f.Label, f.Name), Group: f.Group, Type: typeOf(f),
				Value: s.Value, Texts: texts(f, s.Value), Stale: s.Stale,
			}
			if !s.published() || len(field.Texts) == 0 {
				continue
			}
			if field.Entities, err = c.publishLinks(ctx, s.Links, entities); err != nil {
				return Published{}, err
			}
			if f.Name == cat.titleField() {
				p.Title = shorten(strings.Join(field.Texts, ", "))
			}
			if f.Name == cat.SummaryField {
				p.Summary = strings.Join(field.Texts, ", ")
			}
			p.Fields = append(p.Fields, field)
		}
		p.Markdown = render(cat, p)
		p.HTML, err = toHTML(p.Markdown)
		return p, err
	}
}

func (c *Catalog) publishLinks(ctx context.Context, all []Link, known knownEntities) ([]PublishedEntity, error) {
	var linked []PublishedEntity
	for _, l := range all {
		if l.Decision != normalize.DecisionLink {
			continue
		}
		e, ok := known[l.ID]
		if !ok {
			var err error
			if e, err = c.registry.Get(ctx, l.ID); ignoreNotFound(err) != nil {
				return nil, err
			}
			known[l.ID] = e
		}
		if e.ID != "" {
			linked = append(linked, PublishedEntity{
				ID: e.ID, Type: cmp.Or(e.Type, l.Type), Name: e.Name, Text: l.Text,
				Variants: e.Variants, City: e.City, Country: e.Country,
			})
		}
	}
	return linked, nil
}
