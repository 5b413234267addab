package catalog

import (
	"context"
	"iter"
	"slices"

	"github.com/assay/assay"
	"github.com/assay/assay/extract"
	"github.com/assay/assay/normalize"
)

// mentions returns the names in a decoded value, for the field and each member
// that has an entity type.
func mentions(f extract.Field, value any, site string) (all []normalize.Mention) {
	switch v := value.(type) {
	case string:
		if f.Entity != "" {
			all = append(all, normalize.Mention{Text: v, Type: normalize.Type(f.Entity), Domain: site})
		}
	case []any:
		for _, item := range v {
			all = append(all, mentions(f, item, site)...)
		}
	case map[string]any:
		for _, member := range f.Fields {
			all = append(all, mentions(member, v[member.Name], site)...)
		}
	}
	return all
}

// links holds the registry's decisions on mentions.
type links map[normalize.Mention]normalize.Result

// link asks the registry about the names in the fields that no person has decided.
// The registry keeps a model's answers, so asking again is free, and picks up what
// it has learned since.
func (c *Catalog) link(ctx context.Context, fields extract.Fields, have values, site string) (links, error) {
	var open []normalize.Mention
	for _, f := range fields {
		s := have[f.Name]
		for _, m := range mentions(f, decode(s.Value), site) {
			if l := s.linkOf(m.Text); (l == nil || l.By == "" || l.Type != m.Type) && !slices.Contains(open, m) {
				open = append(open, m)
			}
		}
	}
	if len(open) == 0 {
		return nil, nil
	}
	results, err := c.registry.LinkAll(ctx, open)
	if err != nil {
		return nil, err
	}
	found := links{}
	for i, res := range results {
		res.Usage = assay.Usage{}
		found[open[i]] = res
	}
	return found, nil
}

func (e Extraction) linkOf(text string) *Link {
	if i := slices.IndexFunc(e.Links, func(l Link) bool { return l.Text == text }); i >= 0 {
		return &e.Links[i]
	}
	return nil
}

// relink gives each name in the value its link: a person's, or else the registry's.
func (s *stored) relink(f extract.Field, found links, site string) {
	var next Extraction
	for _, m := range mentions(f, decode(s.Value), site) {
		old := s.linkOf(m.Text)
		switch res, ok := found[m]; {
		case next.linkOf(m.Text) != nil:
		case ok && (old == nil || old.By == "" || old.Type != m.Type):
			res.Text = m.Text
			next.Links = append(next.Links, Link{Result: res, Type: m.Type})
		case old != nil:
			next.Links = append(next.Links, *old)
		}
	}
	s.Links = next.Links
}

// relink links the names in some fields, and seals those.
func (v values) relink(fields extract.Fields, found links, site string) {
	for _, f := range fields {
		s := v.field(f.Name)
		s.relink(f, found, site)
		s.seal()
		v[f.Name] = s
	}
}

// EntityReviews yields the names that need a person, source by source, and stops
// after an error.
func (c *Catalog) EntityReviews(ctx context.Context, f ReviewFilter) iter.Seq2[EntityReview, error] {
	return listing(f.Limit, func(emit func(EntityReview) bool) error {
		return c.walkReviews(ctx, f, true, func(r Review, l Link) bool { return emit(EntityReview{r, l}) })
	})
}
