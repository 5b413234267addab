package site

import (
	"cmp"
	"context"
	"html/template"
	"io"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/assay/assay/normalize"
)

// firstPage is how many profiles the start page lists before the search has loaded.
const firstPage = 30

// page is what a template gets.
type page struct {
	Site *builder
	// View names the template of the main part, which gets Data.
	View string
	Data any

	Path, Title, Description string
	Changed                  time.Time
	// About is the schema.org description of the page, beyond its name and address.
	About object
}

// object is a JSON object.
type object map[string]any

// Root leads from the page to the site's folder.
func (p page) Root() string { return strings.Repeat("../", strings.Count(p.Path, "/")) }

// Canonical returns the page's public address, if that is known.
func (p page) Canonical() string {
	if p.Site.BaseURL == "" {
		return ""
	}
	return p.Site.BaseURL + strings.TrimSuffix(p.Path, "index.html")
}

// LinkedData returns the page's JSON-LD.
func (p page) LinkedData() object {
	o := object{
		"@context": "https://schema.org", "@type": "CollectionPage", "name": p.Title, "description": p.Description,
		"url": p.Canonical(), "inLanguage": p.Site.Language, "dateModified": isoDate(p.Changed),
	}
	maps.Copy(o, p.About)
	return o.compact()
}

// compact drops what is empty.
func (o object) compact() object {
	maps.DeleteFunc(o, func(_ string, value any) bool {
		switch value := value.(type) {
		case []string:
			return len(value) == 0
		case []object:
			return len(value) == 0
		}
		return value == ""
	})
	return o
}

// list is profiles as a template shows them from one page.
type list struct {
	Root  string
	Cards []*card
}

// group is the entities of one type.
type group struct {
	Title    string
	Entities []*entity
}

func (b *builder) writePages(ctx context.Context) error {
	templates, err := template.New("").Funcs(template.FuncMap{
		"t": b.word, "date": b.date, "iso": isoDate, "profiles": b.countProfiles, "join": strings.Join, "short": short,
		"address": displayAddress, "kind": b.typeName,
		"list":       func(root string, cards []*card) list { return list{root, cards} },
		"hasHeading": func(html string) bool { return strings.Contains(html, "<h1") },
		"rendered":   func(c *card) template.HTML { return template.HTML(c.HTML) }, // The catalog vouches for it.
	}).ParseFS(files, "pages.html")
	if err != nil {
		return err
	}
	for _, p := range b.pages() {
		if err := ctx.Err(); err != nil {
			return err
		}
		p.Site, p.Description = b, short(cmp.Or(p.Description, p.Title))
		render := func(w io.Writer) error { return templates.ExecuteTemplate(w, "page", p) }
		if err := b.write(p.Path, render); err != nil {
			return err
		}
		b.sitemap = append(b.sitemap, location{cmp.Or(p.Canonical(), p.Path), isoDate(p.Changed)})
	}
	return nil
}

func (b *builder) pages() []page {
	entities := b.sortedEntities()
	pages := []page{
		{
			View: "search", Path: "index.html", Title: b.Title, Description: b.Description,
			Changed: lastChange(b.cards),
			Data:    b.cards[:min(len(b.cards), firstPage)], About: object{"@type": "WebSite"},
		},
		{View: "entities", Path: "entities.html", Title: b.word("Index"), Data: b.groups(entities)},
		{View: "downloads", Path: "downloads.html", Title: b.word("Downloads"), Data: len(b.cards)},
	}
	for _, c := range b.Categories {
		pages = append(pages, page{
			View: "category", Path: c.Path, Title: c.Title, Description: c.Description,
			Changed: lastChange(c.Cards), Data: c,
		})
	}
	for _, e := range entities {
		pages = append(pages, page{
			View: "entity", Path: e.Path, Title: e.Name, Description: e.Name + ": " + b.countProfiles(len(e.Cards)),
			Changed: lastChange(e.Cards), Data: e, About: object{"about": e.linkedData()},
		})
	}
	for _, c := range b.cards {
		var mentions []object
		for _, e := range c.Entities {
			mentions = append(mentions, e.linkedData())
		}
		pages = append(pages, page{
			View: "profile", Path: c.Path, Title: c.Title, Description: c.Summary, Changed: c.Changed, Data: c,
			About: object{
				"@type": "ItemPage", "inLanguage": c.In.Language, "isBasedOn": c.Sources(),
				"lastReviewed": isoDate(c.Checked), "mentions": mentions,
				"mainEntity": object{
					"@type": cmp.Or(c.In.SchemaType, "Thing"), "name": c.Title, "description": c.Summary, "url": c.URL,
				}.compact(),
			},
		})
	}
	return pages
}

// Sources returns the address of the profile and of each page that was read.
func (c *card) Sources() (addresses []string) {
	for _, address := range slices.Concat([]string{c.URL}, c.Pages) {
		isSame := func(known string) bool { return displayAddress(known) == displayAddress(address) }
		if isWeb(address) && !slices.ContainsFunc(addresses, isSame) {
			addresses = append(addresses, address)
		}
	}
	return addresses
}

func (e *entity) linkedData() object {
	types := map[normalize.Type]string{
		normalize.Organization: "Organization", normalize.Place: "Place", normalize.Person: "Person",
	}
	o := object{"@type": cmp.Or(types[e.kind()], "Thing"), "name": e.Name, "alternateName": e.Variants}
	if isWeb(e.ID) {
		o["sameAs"] = e.ID
	}
	return o.compact()
}

func (e *entity) kind() normalize.Type { return cmp.Or(e.Type, normalize.Organization) }

// groups returns entities by type, the commonest first.
func (b *builder) groups(entities []*entity) (groups []group) {
	for _, e := range entities {
		i := slices.IndexFunc(groups, func(g group) bool { return g.Entities[0].kind() == e.kind() })
		if i < 0 {
			i, groups = len(groups), append(groups, group{Title: b.typeName(e)})
		}
		groups[i].Entities = append(groups[i].Entities, e)
	}
	slices.SortStableFunc(groups, func(a, b group) int { return len(b.Entities) - len(a.Entities) })
	return groups
}

func lastChange(cards []*card) (last time.Time) {
	for _, c := range cards {
		if c.Changed.After(last) {
			last = c.Changed
		}
	}
	return last
}

func displayAddress(address string) string {
	_, rest, _ := strings.Cut(address, "://")
	return strings.TrimSuffix(rest, "/")
}

// short returns the start of a text, on one line.
func short(text string) string {
	const most = 200
	runes := []rune(strings.Join(strings.Fields(text), " "))
	if len(runes) <= most {
		return string(runes)
	}
	text = string(runes[:most])
	if i := strings.LastIndexByte(text, ' '); i > most/2 {
		text = text[:i]
	}
	return text + " …"
}
