package catalog

import (
	"context"
	"slices"
	"strings"
	"unicode"

	"github.com/assay/assay/extract"
	"github.com/assay/assay/normalize"
)

// DecideLink links a name in a field, its [Link].Text, to an entity, or to none
// for "". revision is the field's. The registry learns from it: the spelling
// is confirmed for that entity, and an entity that it was linked to is rejected.
// For none, so are the candidates. [Catalog.Reach] tells what else that changes.
func (c *Catalog) DecideLink(
	ctx context.Context, by, source, field, revision, text, entity string,
) (Extraction, error) {
	decided, was, err := c.chooseLink(ctx, by, source, field, revision, text, entity)
	if err != nil {
		return Extraction{}, err
	}
	return decided, c.teach(ctx, was, decided.linkOf(text).ID)
}

// DecideLinkHere is like [Catalog.DecideLink], but the registry learns nothing: no
// other profile changes, and the name does not become one of the entity's.
func (c *Catalog) DecideLinkHere(
	ctx context.Context, by, source, field, revision, text, entity string,
) (Extraction, error) {
	decided, _, err := c.chooseLink(ctx, by, source, field, revision, text, entity)
	return decided, err
}

func (c *Catalog) chooseLink(
	ctx context.Context, by, source, field, revision, text, entity string,
) (decided Extraction, was Link, err error) {
	chosen := normalize.Result{Text: text, Decision: normalize.DecisionNone, Reason: "a person found no entity for it"}
	if entity != "" {
		e, err := c.registry.Get(ctx, entity)
		if err != nil {
			return decided, was, err
		}
		chosen.Decision, chosen.Reason = normalize.DecisionLink, "a person chose it"
		chosen.ID, chosen.Name, chosen.Confidence = e.ID, e.Name, 1
	}
	choose := func(b *batch, _ *entry, _ extract.Field, s *stored) error {
		err := c.entityReader(ctx).follow(s.Links)
		l := s.linkOf(text)
		if l == nil {
			return notFoundf("the field %q does not hold that name", field)
		}
		was, chosen.Candidates = *l, l.Candidates
		l.Result, l.By, l.At = chosen, by, now()
		b.log(by, "field.link", source, field)
		return err
	}
	decided, err = c.changeField(ctx, source, field, revision, choose)
	return decided, was, err
}

func (c *Catalog) teach(ctx context.Context, was Link, entity string) error {
	wrong := []string{was.ID}
	if entity == "" {
		for _, candidate := range was.Candidates {
			wrong = append(wrong, candidate.ID)
		}
	}
	for _, id := range wrong {
		if id != "" && id != entity {
			if _, err := c.registry.Reject(ctx, id, was.Text); ignoreNotFound(err) != nil {
				return err
			}
		}
	}
	if entity == "" {
		return nil
	}
	_, err := c.registry.Confirm(ctx, entity, was.Text)
	return err
}

// Reach is what a [Catalog.DecideLink] touches beyond its own field.
type Reach struct {
	// Owners are the candidates that have the name as their own, and not from a
	// person's link. To link it to another entity would take it from them.
	Owners []normalize.Entity `json:"owners"`
	// Total counts the other sources that hold the same spelling with no person's
	// decision on it. Their next run follows the registry. Sources has the first 50.
	Total   int      `json:"total"`
	Sources []Source `json:"sources"`
}

const maxReach = 50

// Reach tells what it would touch to teach the registry about a link of a source.
func (c *Catalog) Reach(ctx context.Context, source string, l Link) (Reach, error) {
	reach, key := Reach{Owners: []normalize.Entity{}, Sources: []Source{}}, nameKey(l.Text)
	isName := func(text string) bool { return nameKey(text) == key }
	read := c.entityReader(ctx)
	for _, candidate := range append([]normalize.Candidate{{ID: l.ID}}, l.Candidates...) {
		e, err := read(candidate.ID)
		if err != nil {
			return Reach{}, err
		}
		own := isName(e.Name) || slices.ContainsFunc(e.Variants, isName) && !slices.ContainsFunc(e.Confirmed, isName)
		listed := slices.ContainsFunc(reach.Owners, func(o normalize.Entity) bool { return o.ID == e.ID })
		if own && e.ID != "" && !listed {
			reach.Owners = append(reach.Owners, e)
		}
	}
	name := nameIn(l)
	found, err := c.lookUp(ctx, func(k card) bool {
		return k.id != source && (k.unnamed || slices.Contains(k.names, name))
	})
	if err != nil {
		return Reach{}, err
	}
	category := c.categoryCache(ctx)
	for _, k := range found {
		if k.unnamed {
			cat, err := category(k.category)
			if err != nil {
				return Reach{}, err
			}
			if have, err := c.values(ctx, k.id, cat); err != nil {
				return Reach{}, err
			} else if !slices.Contains(have.names(cat), name) {
				continue
			}
		}
		if reach.Total++; reach.Total <= maxReach {
			s, err := c.Source(ctx, k.id)
			if err == nil {
				reach.Sources = append(reach.Sources, s)
			} else if ignoreNotFound(err) != nil {
				return Reach{}, err
			}
		}
	}
	return reach, nil
}

// nameKey is the same for the spellings that the registry takes for one.
func nameKey(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.In(r, unicode.L, unicode.N) || strings.ContainsRune("+#*", r) {
			return r
		}
		return -1
	}, fold(text))
}

func nameIn(l Link) string { return digest(l.Type, nameKey(l.Text)) }

// names stands for each name in the active fields that follows the registry. It is never nil.
func (v values) names(cat Category) []string {
	names := []string{}
	for _, f := range cat.Active() {
		for _, l := range v[f.Name].Links {
			if l.By == "" {
				names = append(names, nameIn(l))
			}
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// entityReader returns an entity, the one that it was merged into, or the zero value if it is gone.
type entityReader func(id string) (normalize.Entity, error)

// entityReader returns a reader that asks the registry once for each id.
func (c *Catalog) entityReader(ctx context.Context) entityReader {
	known := map[string]normalize.Entity{}
	return func(id string) (e normalize.Entity, err error) {
		e, ok := known[id]
		if !ok {
			if e, err = c.registry.Get(ctx, id); ignoreNotFound(err) != nil {
				return e, err
			}
			known[id] = e
		}
		return e, nil
	}
}

// follow brings links up to the registry, whose entities may have been renamed, merged
// or deleted. A link whose entity is gone is nobody's decision any more.
func (read entityReader) follow(links []Link) error {
	for i := range links {
		l := &links[i]
		if l.ID != "" {
			e, err := read(l.ID)
			if err != nil {
				return err
			}
			if l.ID, l.Name = e.ID, e.Name; e.ID == "" {
				l.Decision, l.Reason, l.Confidence, l.By = normalize.DecisionNone, "its entity was deleted", 0, ""
			}
		}
		var candidates []normalize.Candidate
		for _, k := range l.Candidates {
			e, err := read(k.ID)
			if err != nil {
				return err
			}
			k.ID, k.Name, k.City, k.Country = e.ID, e.Name, e.City, e.Country
			listed := slices.ContainsFunc(candidates, func(o normalize.Candidate) bool { return o.ID == e.ID })
			if e.ID != "" && !listed {
				candidates = append(candidates, k)
			}
		}
		l.Candidates = candidates
	}
	return nil
}

// followDecided is follow for the links that people chose. A run asks the registry about the others anyway.
func (read entityReader) followDecided(fields values) error {
	for _, s := range fields {
		for i, l := range s.Links {
			if l.By == "" {
				continue
			}
			if err := read.follow(s.Links[i : i+1]); err != nil {
				return err
			}
		}
	}
	return nil
}
