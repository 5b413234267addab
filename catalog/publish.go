package catalog

import (
	"cmp"
	"context"
	"iter"
	"strings"

	"github.com/assay/assay/internal/input/textenc"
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

// publisher returns the function that makes a source's public view. It reads each
// entity once.
func (c *Catalog) publisher(ctx context.Context, category categoryLookup) func(entry) (Published, error) {
	entities := c.entityReader(ctx)
	return func(e entry) (Published, error) {
		cat, err := category(e.Category)
		if err != nil {
			return Published{}, err
		}
		have, err := c.values(ctx, e.ID, cat)
		if err != nil {
			return Published{}, err
		}
		p := Published{
			ID: e.ID, Category: e.Category, Title: textenc.Plain(withoutScheme(e.URL)),
			URL: textenc.Plain(e.URL), Pages: plainAll(e.Pages),
			Checked: cmp.Or(e.Checked, e.Changed), Changed: cmp.Or(e.Changed, e.Checked), Stale: e.Stale,
		}
		for _, f := range cat.Active() {
			s := have[f.Name]
			field := PublishedField{
				Name: f.Name, Label: textenc.Plain(cmp.Or(f.Label, f.Name)), Group: f.Group, Type: typeOf(f),
				Value: plainValue(s.Value), Texts: texts(f, s.Value), Stale: s.Stale,
			}
			if !s.published() || len(field.Texts) == 0 {
				continue
			}
			if field.Entities, err = publishLinks(s.Links, entities); err != nil {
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
		p.Markdown = textenc.Plain(render(cat, p))
		p.HTML, err = toHTML(p.Markdown)
		return p, err
	}
}

func publishLinks(all []Link, read entityReader) ([]PublishedEntity, error) {
	var linked []PublishedEntity
	for _, l := range all {
		if l.Decision != normalize.DecisionLink {
			continue
		}
		e, err := read(l.ID)
		if err != nil {
			return nil, err
		}
		if e.ID != "" {
			linked = append(linked, PublishedEntity{
				ID: textenc.Plain(e.ID), Type: cmp.Or(e.Type, l.Type),
				Name: textenc.Plain(e.Name), Text: textenc.Plain(l.Text),
				Variants: plainAll(e.Variants), City: textenc.Plain(e.City), Country: textenc.Plain(e.Country),
			})
		}
	}
	return linked, nil
}

func plainAll(texts []string) (plain []string) {
	for _, text := range texts {
		plain = append(plain, textenc.Plain(text))
	}
	return plain
}
