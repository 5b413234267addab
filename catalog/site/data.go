package site

import (
	"cmp"
	"encoding/json"
	"encoding/xml"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"

	"github.com/assay/assay/internal/input/table"
)

func (b *builder) writeData() error {
	err := cmp.Or(b.write("search.json", b.writeIndex), b.writeSitemap(),
		b.writeDownloads("data/profiles", b.cards, b.Categories))
	for _, c := range b.Categories {
		err = cmp.Or(err, b.writeDownloads("data/categories/"+c.Name, c.Cards, []*category{c}))
	}
	return err
}

func (b *builder) writeDownloads(name string, cards []*card, categories []*category) error {
	return cmp.Or(
		b.write(name+".csv", func(w io.Writer) error { return writeCSV(w, cards, categories) }),
		b.write(name+".json", func(w io.Writer) error {
			return writeList(w, cards, func(c *card) any { return c.Published })
		}),
	)
}

// writeList writes a JSON array, an item at a time.
func writeList[T any](w io.Writer, items []T, form func(T) any) error {
	_, err := io.WriteString(w, "[")
	for i, item := range items {
		if i > 0 {
			_, _ = io.WriteString(w, ",") // The buffer keeps its error.
		}
		err = cmp.Or(err, json.NewEncoder(w).Encode(form(item)))
	}
	_, closing := io.WriteString(w, "]\n")
	return cmp.Or(err, closing)
}

// writeCSV gives each field name a column. A field's name has no dot, so it
// cannot be taken for one of the profile's own.
func writeCSV(w io.Writer, cards []*card, categories []*category) error {
	header := []string{
		"profile.id", "profile.category", "profile.title", "profile.url",
		"profile.checked", "profile.changed", "profile.stale",
	}
	own := len(header)
	for _, c := range categories {
		for _, f := range c.Active() {
			if !slices.Contains(header, f.Name) {
				header = append(header, f.Name)
			}
		}
	}
	out := table.NewWriter(w)
	err := out.Write(header...)
	for _, c := range cards {
		row := make([]string, len(header))
		copy(row, []string{
			c.ID, c.Category, c.Title, c.URL, isoDate(c.Checked), isoDate(c.Changed), strconv.FormatBool(c.Stale),
		})
		for _, f := range c.Fields {
			if i := slices.Index(header[own:], f.Name); i >= 0 {
				// Not a semicolon: a German spreadsheet would start a new cell there.
				row[own+i] = strings.Join(f.Texts, " | ")
			}
		}
		err = cmp.Or(err, out.Write(row...))
	}
	return cmp.Or(err, out.Flush())
}

// facet is a filter of the search. One with a category is offered only within it.
type facet struct {
	ID       string            `json:"id"`
	Label    string            `json:"label"`
	Category string            `json:"category,omitempty"`
	Options  map[string]string `json:"options"`
}

// writeIndex writes what static/search.js reads.
func (b *builder) writeIndex(w io.Writer) error {
	facets := []*facet{}
	choose := func(chosen map[string][]string, f facet, value, label string) {
		i := slices.IndexFunc(facets, func(known *facet) bool { return known.ID == f.ID })
		if i < 0 {
			f.Options = map[string]string{}
			i, facets = len(facets), append(facets, &f)
		}
		if facets[i].Options[value] = label; !slices.Contains(chosen[f.ID], value) {
			chosen[f.ID] = append(chosen[f.ID], value)
		}
	}
	entities, number := b.sortedEntities(), map[*entity]int{}
	for i, e := range entities {
		number[e] = i
	}
	_, _ = io.WriteString(w, `{"format":1,"entities":`) // The buffer keeps its error.
	err := writeList(w, entities, func(e *entity) any {
		return object{"url": e.Path, "name": e.Name, "variants": e.Variants, "city": e.City}.compact()
	})
	_, _ = io.WriteString(w, `,"profiles":`)
	err = cmp.Or(err, writeList(w, b.cards, func(c *card) any {
		chosen, named := map[string][]string{}, []int{}
		choose(chosen, facet{ID: "category", Label: b.word("Category")}, c.Category, c.In.Title)
		for _, e := range c.Entities {
			named = append(named, number[e])
			choose(chosen, facet{ID: "entity." + string(e.kind()), Label: b.typeName(e)}, e.ID, e.Name)
		}
		texts := []string{displayAddress(c.URL)}
		for _, f := range c.Fields {
			if texts = append(texts, f.Texts...); f.Type == "boolean" || c.In.hasChoices(f.Name) {
				for _, text := range f.Texts {
					by := facet{
						ID: "field." + c.Category + "." + f.Name, Label: cmp.Or(f.Label, f.Name), Category: c.Category,
					}
					choose(chosen, by, text, b.choiceName(text))
				}
			}
		}
		return object{
			"url": c.Path, "title": c.Title, "summary": short(c.Summary),
			"category": c.In.Title, "language": c.In.Language,
			"stale": c.Stale, "text": strings.Join(texts, "\n"), "entities": named, "facets": chosen,
		}
	}))
	_, _ = io.WriteString(w, `,"facets":`)
	err = cmp.Or(err, json.NewEncoder(w).Encode(facets))
	_, _ = io.WriteString(w, "}\n")
	return err
}

func (c *category) hasChoices(field string) bool {
	for _, f := range c.Fields {
		if f.Name == field {
			return len(f.Values) > 0
		}
	}
	return false
}

type location struct {
	Address string `xml:"loc"`
	Changed string `xml:"lastmod,omitempty"`
}

// sitemapSize is the most addresses that the sitemap protocol allows in a file.
const sitemapSize = 50_000

func (b *builder) writeSitemap() error {
	write := func(name, root string, urls, parts []location) error {
		return b.write(name, func(w io.Writer) error {
			_, _ = io.WriteString(w, xml.Header) // The buffer keeps its error.
			enc := xml.NewEncoder(w)
			enc.Indent("", " ")
			return enc.EncodeElement(struct {
				URLs  []location `xml:"url"`
				Parts []location `xml:"sitemap"`
			}{urls, parts}, xml.StartElement{
				Name: xml.Name{Space: "http://www.sitemaps.org/schemas/sitemap/0.9", Local: root},
			})
		})
	}
	if len(b.sitemap) <= sitemapSize {
		return write("sitemap.xml", "urlset", b.sitemap, nil)
	}
	var parts []location
	for urls := range slices.Chunk(b.sitemap, sitemapSize) {
		name := fmt.Sprintf("sitemap-%d.xml", len(parts)+1)
		if err := write(name, "urlset", urls, nil); err != nil {
			return err
		}
		parts = append(parts, location{Address: b.BaseURL + name})
	}
	return write("sitemap.xml", "sitemapindex", nil, parts)
}
