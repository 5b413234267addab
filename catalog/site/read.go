package site

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/text/collate"
	"golang.org/x/text/language"

	"github.com/assay/assay/catalog"
	"github.com/assay/assay/internal/input/textenc"
)

// category is a category with its profiles.
type category struct {
	catalog.Category
	Path  string
	Cards []*card
}

// card is a profile with its place in the site.
type card struct {
	catalog.Published
	Path string
	In   *category
	// Roles has the fields that name entities, and Entities each of those once.
	Roles    []role
	Entities []*entity
}

type role struct {
	Label    string
	Entities []*entity
}

// entity is an entity with the profiles that name it.
type entity struct {
	catalog.PublishedEntity
	Path  string
	Cards []*card
}

// read takes one listing of the catalog, so that pages, search and downloads agree.
func (b *builder) read(ctx context.Context) error {
	all, err := b.content.Categories(ctx)
	if err != nil {
		return err
	}
	categories, german := map[string]*category{}, 0
	for _, c := range all {
		c.Title, c.Description = textenc.Plain(cmp.Or(c.Title, c.Name)), textenc.Plain(c.Description)
		c.Language = cmp.Or(c.Language, "en")
		categories[c.Name] = &category{Category: c, Path: "categories/" + c.Name + ".html"}
	}
	for p, err := range b.content.Published(ctx, catalog.PublishedFilter{}) {
		if err != nil {
			return err
		}
		in := categories[p.Category]
		if in == nil {
			continue // The category is newer than this build.
		}
		b.cards = append(b.cards, &card{Published: p, Path: "profiles/" + p.ID + ".html", In: in})
		if strings.HasPrefix(in.Language, "de") {
			german++
		}
		if p.Checked.After(b.Updated) {
			b.Updated = p.Checked
		}
	}
	if b.Language == "" {
		if b.Language = "en"; 2*german > len(b.cards) {
			b.Language = "de"
		}
	}
	b.Title = cmp.Or(b.Title, b.word("Catalog"))

	sortBy(b.cards, func(c *card) (string, string) { return c.Title, c.ID })
	for _, c := range b.cards {
		if c.In.Cards = append(c.In.Cards, c); len(c.In.Cards) == 1 {
			b.Categories = append(b.Categories, c.In)
		}
		b.link(c)
	}
	sortBy(b.Categories, func(c *category) (string, string) { return c.Title, c.Name })
	return nil
}

func (b *builder) link(c *card) {
	for _, f := range c.Fields {
		r := role{Label: cmp.Or(f.Label, f.Name)}
		for _, named := range f.Entities {
			e := b.entities[named.ID]
			if e == nil {
				e = &entity{PublishedEntity: named, Path: entityPath(named.ID)}
				e.Variants = slices.DeleteFunc(slices.Clone(e.Variants), func(v string) bool { return v == e.Name })
				b.entities[e.ID] = e
			}
			if !slices.Contains(r.Entities, e) {
				r.Entities = append(r.Entities, e)
			}
			if !slices.Contains(c.Entities, e) {
				c.Entities, e.Cards = append(c.Entities, e), append(e.Cards, c)
			}
		}
		if len(r.Entities) > 0 {
			c.Roles = append(c.Roles, r)
		}
	}
}

var notInName = regexp.MustCompile(`[^a-z0-9]+`)

// entityPath gives any id a short file name of its own, which outlasts a renaming.
func entityPath(id string) string {
	name := strings.Trim(notInName.ReplaceAllString(strings.ToLower(id), "-"), "-")
	sum := sha256.Sum256([]byte(id))
	return fmt.Sprintf("entities/%s.html", strings.TrimLeft(fmt.Sprintf("%.40s-%x", name, sum[:6]), "-"))
}

func (b *builder) sortedEntities() []*entity {
	all := slices.Collect(maps.Values(b.entities))
	sortBy(all, func(e *entity) (string, string) { return e.Name, e.ID })
	return all
}

// sortBy sorts as a dictionary does, with Ä beside A.
func sortBy[T any](list []T, key func(T) (name, id string)) {
	order := collate.New(language.Und, collate.Numeric)
	slices.SortFunc(list, func(a, b T) int {
		nameA, idA := key(a)
		nameB, idB := key(b)
		return cmp.Or(order.CompareString(nameA, nameB), strings.Compare(idA, idB))
	})
}
