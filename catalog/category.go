package catalog

import (
	"context"
	"slices"
	"time"

	"github.com/assay/assay"
	"github.com/assay/assay/extract"
	"github.com/assay/assay/internal/store/record"
	"github.com/assay/assay/normalize"
)

// resolved is a stored category with its prompts filled in.
type resolved struct {
	Category
	// row is the category's record, and prompts has its prompts by id.
	row     record.Row[Category]
	prompts map[string]record.Row[Prompt]
}

func (c *Catalog) resolve(ctx context.Context, name string) (resolved, error) {
	row, err := find(ctx, c.store, categories, "category", name)
	if err != nil {
		return resolved{}, err
	}
	r := resolved{row.Value, row, map[string]record.Row[Prompt]{}}
	revisions := []string{row.Version}
	for i, f := range r.Fields {
		p, err := prompts.Get(ctx, c.store, r.promptOf(f.Name))
		if err != nil {
			return resolved{}, err
		}
		r.Fields[i], r.prompts[p.Key] = p.Value.into(f), p
		revisions = append(revisions, p.Version)
	}
	r.Revision = digest(revisions)
	return r, nil
}

// Category returns a category with the current text of its prompts.
func (c *Catalog) Category(ctx context.Context, name string) (Category, error) {
	r, err := c.resolve(ctx, name)
	return r.Category, err
}

// Categories returns all categories, in the order of their names.
func (c *Catalog) Categories(ctx context.Context) ([]Category, error) {
	var all []Category
	for row, err := range categories.List(ctx, c.store, assay.Query{ByKey: true}) {
		var cat Category
		if err == nil {
			cat, err = c.Category(ctx, row.Key)
		}
		if err == nil {
			all = append(all, cat)
		} else if assay.KindOf(err) != assay.KindNotFound {
			return nil, err
		}
	}
	return all, nil
}

// categoryCache returns a function that reads each category once.
func (c *Catalog) categoryCache(ctx context.Context) func(name string) (Category, error) {
	known := map[string]Category{}
	return func(name string) (cat Category, err error) {
		cat, ok := known[name]
		if !ok {
			if cat, err = c.Category(ctx, name); err == nil {
				known[name] = cat
			}
		}
		return cat, err
	}
}

// SaveCategory stores a category and returns it. Its Revision must be the one
// that was read, empty for a new category, or [assay.IfAny] to replace whatever is
// there, as an import does. Saving what is stored already changes nothing.
//
// A field whose prompt text differs gives that prompt a new version, for every
// category that shares it. A field that names another existing prompt, and has no
// text or its former one, takes that prompt's text.
func (c *Catalog) SaveCategory(ctx context.Context, by string, cat Category) (Category, error) {
	if err := c.checkCategory(cat); err != nil {
		return Category{}, err
	}
	var old resolved
	err := c.commit(ctx, func(b *batch) (err error) {
		if old, err = c.resolve(ctx, cat.Name); err != nil && assay.KindOf(err) != assay.KindNotFound {
			return err
		}
		if err := old.expect(cat.Name, cat.Revision); err != nil {
			return err
		}
		next, err := c.savePrompts(ctx, b, by, cat, old)
		if err != nil {
			return err
		}
		if len(b.writes) == 0 && digest(next) == digest(old.bare()) {
			return checkBy(by)
		}
		next.By, next.At = by, now()
		b.add(categories.Over(old.row).Put(cat.Name, &next, old.row.Version))
		b.log(by, "category.save", cat.Name, "")
		if old.row.Version != "" && old.layout() != cat.layout() {
			b.mark(sharedMark)
		}
		return nil
	})
	if err != nil {
		return Category{}, err
	}
	saved, err := c.Category(ctx, cat.Name)
	if err != nil || old.row.Version == "" || !countsDiffer(old.Category, saved) {
		return saved, err
	}
	return c.recountAll(ctx, old.Category)
}

// checkCategory adds to [Category.Validate] what needs this catalog.
func (c *Catalog) checkCategory(cat Category) error {
	if err := cat.Validate(); err != nil {
		return err
	}
	types := c.registry.Types()
	for rest := slices.Clone(cat.Fields); len(rest) > 0; rest = append(rest[1:], rest[0].Fields...) {
		if f := rest[0]; f.Entity != "" && !slices.Contains(types, normalize.Type(f.Entity)) {
			return invalidf("the field %q names the entity type %q: use one of %v", f.Name, f.Entity, types)
		}
	}
	_, err := c.newPlan(cat)
	return err
}

func (r resolved) expect(name, revision string) error {
	switch {
	case revision == assay.IfAny || revision == r.Revision:
		return nil
	case r.row.Version == "":
		return assay.Errorf(assay.KindConflict, "the category %q was deleted meanwhile", name)
	case revision == "":
		return assay.Errorf(assay.KindConflict, "the category %q exists already", name)
	}
	by, at := r.By, r.At
	for _, p := range r.prompts {
		if p.Value.At.After(at) {
			by, at = p.Value.By, p.Value.At
		}
	}
	return assay.Errorf(assay.KindConflict, "%s changed the category %q or one of its prompts meanwhile", by, name)
}

// bare returns the category as its record holds it: without prompt text, and
// naming the prompt of every field.
func (c Category) bare() Category {
	bare := c
	bare.Fields, bare.Prompts = make(extract.Fields, len(c.Fields)), map[string]string{}
	bare.Revision, bare.By, bare.At = "", "", time.Time{}
	for i, f := range c.Fields {
		bare.Fields[i], bare.Prompts[f.Name] = Prompt{}.into(f), c.promptOf(f.Name)
	}
	return bare
}

// savePrompts adds the versions that cat's fields call for, and returns its record.
func (c *Catalog) savePrompts(ctx context.Context, b *batch, by string, cat Category, old resolved) (Category, error) {
	written := map[string]Prompt{}
	for _, f := range cat.Fields {
		p := promptFrom(cat.promptOf(f.Name), f)
		current, shared := old.prompts[p.ID]
		if !shared {
			var err error
			if current, err = prompts.Find(ctx, c.store, p.ID); err != nil {
				return Category{}, err
			}
		}
		before, had := fieldNamed(old.Fields, f.Name)
		joins := (!had || old.promptOf(f.Name) != p.ID) && (p.sameText(Prompt{}) || p.sameText(promptFrom("", before)))
		if current.Version != "" && (joins || p.sameText(current.Value)) {
			continue
		}
		if first, twice := written[p.ID]; !twice {
			written[p.ID] = b.addVersion(by, p, current)
		} else if !joins && !first.sameText(p) {
			return Category{}, invalidf("two fields share the prompt %q and give it different text", p.ID)
		}
	}
	return cat.bare(), nil
}

// layout stands for what the site shows of a category.
func (c Category) layout() string {
	parts := []any{c.Title, c.Description, c.Language, c.SchemaType, c.TitleField, c.SummaryField, c.Template, c.Groups}
	for _, f := range c.Fields {
		parts = append(parts, f.Name, f.Label, f.Group, shapeOf(f))
	}
	return digest(parts...)
}

// countsDiffer reports whether the sources' counts and titles need to be made anew.
func countsDiffer(old, cat Category) bool {
	return !sameShapes(old, cat) || old.titleField() != cat.titleField() ||
		!slices.Equal(old.inactive(), cat.inactive())
}

// recountAll rewrites the sources of a category that was old until now, and returns the category.
func (c *Catalog) recountAll(ctx context.Context, old Category) (Category, error) {
	cat, err := c.Category(ctx, old.Name)
	if err != nil {
		return Category{}, err
	}
	ids, err := c.selectSources(ctx, RunOptions{Category: cat.Name})
	if err != nil {
		return Category{}, err
	}
	noteShapes := func(_ *batch, _ *entry, fields values) error {
		for _, f := range old.Fields {
			if s := fields[f.Name]; s.Removed && s.Shape == "" { // Earlier releases stored none.
				s.Shape = shapeOf(f)
				fields[f.Name] = s
			}
		}
		return nil
	}
	return cat, forEach(ctx, width, ids, func(ctx context.Context, id string) error {
		return ignoreNotFound(c.changeProfile(ctx, id, noteShapes))
	})
}

func ignoreNotFound(err error) error {
	if assay.KindOf(err) == assay.KindNotFound {
		return nil
	}
	return err
}

// DeleteCategory deletes a category that has no sources. Its prompts stay, with
// their history. revision is as in [Catalog.SaveCategory].
func (c *Catalog) DeleteCategory(ctx context.Context, by, name, revision string) error {
	return c.commit(ctx, func(b *batch) error {
		old, err := c.resolve(ctx, name)
		if err == nil {
			err = old.expect(name, revision)
		}
		if err != nil {
			return err
		}
		members := assay.Query{Kind: sources.Kind, Labels: map[string]string{"category": name}}
		counts, err := c.store.Count(ctx, members, "category")
		if counts[name] > 0 {
			return invalidf("the category %q still has sources (%d): delete them first", name, counts[name])
		}
		b.log(by, "category.delete", name, "")
		b.add(categories.Delete(name, old.row.Version), nil)
		return err
	})
}
