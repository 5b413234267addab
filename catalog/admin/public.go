package admin

import (
	"cmp"
	"iter"
	"log/slog"
	"net/http"

	"github.com/assay/assay/catalog"
	"github.com/assay/assay/internal/web"
)

// PublicOptions configure the handler of [NewPublic]. The zero value works.
type PublicOptions struct {
	// Logger receives the errors that are answered with a status from 500. Nil
	// discards them.
	Logger *slog.Logger
}

// publicCategory is a category without its prompts, rules and editors.
type publicCategory struct {
	Name        string        `json:"name"`
	Title       string        `json:"title"`
	Description string        `json:"description,omitempty"`
	Language    string        `json:"language"`
	Fields      []publicField `json:"fields"`
}

type publicField struct {
	Name  string `json:"name"`
	Label string `json:"label"`
	Group string `json:"group,omitempty"`
}

// NewPublic returns a read-only JSON API without authentication: profiles,
// profiles/ID, categories and openapi.json, under any path prefix. It shows what
// [catalog.Catalog.Published] yields at that moment, and so never a field in
// review, a prompt, a source's text or an editor's name. Pages of any origin may
// read it. The handler is safe for concurrent use.
func NewPublic(cat *catalog.Catalog, opts *PublicOptions) (http.Handler, error) {
	if cat == nil {
		return nil, invalidf("a catalog is required")
	}
	nobody := func(*http.Request) (string, string, error) { return "", "", nil }
	app, err := web.New(nobody, web.Options{Logger: cmp.Or(opts, &PublicOptions{}).Logger})
	if err != nil {
		return nil, err
	}
	for _, o := range publicAPI(cat).withDescription("/openapi.json") {
		app.Public(o.route, func(w http.ResponseWriter, r *http.Request) error {
			w.Header().Set("Access-Control-Allow-Origin", "*")
			return o.handle(w, r)
		})
	}
	return app, nil
}

func publicAPI(cat *catalog.Catalog) api {
	return api{
		title: "assay catalog public API",
		about: "The published profiles. Every string but html is plain text or Markdown: escape it where you show it.",
		operations: []operation{
			op("GET /profiles", "listProfiles", "The published profiles",
				func(r *http.Request, _ none) (list[catalog.Published], error) {
					return paged(r, func(after string, limit int) iter.Seq2[catalog.Published, error] {
						filter := catalog.PublishedFilter{Category: param(r, "category"), After: after, Limit: limit}
						return cat.Published(r.Context(), filter)
					}, func(p catalog.Published) string { return p.ID })
				}, "category: A category's name.", afterParam, limitParam),
			op("GET /profiles/{id}", "getProfile", "A published profile",
				func(r *http.Request, _ none) (catalog.Published, error) {
					p, err := cat.PublishedProfile(r.Context(), r.PathValue("id"))
					if err != nil && unlessAbsent(err) == nil { // An unpublished source looks like an unknown one.
						err = web.Errorf(http.StatusNotFound, "there is no such profile")
					}
					return p, err
				}),
			op("GET /categories", "listCategories", "The categories that have a published profile",
				func(r *http.Request, _ none) (list[publicCategory], error) {
					return whole(publicCategories(r, cat))
				}),
		},
	}
}

func publicCategories(r *http.Request, cat *catalog.Catalog) ([]publicCategory, error) {
	all, err := cat.Categories(r.Context())
	var shown []publicCategory
	for _, c := range all {
		first, err := web.Collect(cat.Published(r.Context(), catalog.PublishedFilter{Category: c.Name, Limit: 1}))
		if err != nil {
			return nil, err
		}
		if len(first) == 0 {
			continue
		}
		public := publicCategory{
			Name: c.Name, Title: cmp.Or(c.Title, c.Name),
			Description: c.Description, Language: cmp.Or(c.Language, english),
		}
		for _, f := range c.Active() {
			public.Fields = append(public.Fields, publicField{Name: f.Name, Label: label(f), Group: f.Group})
		}
		shown = append(shown, public)
	}
	return shown, err
}
