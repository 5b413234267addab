package admin

import (
	"cmp"
	"net/http"
	"slices"
	"strings"

	"github.com/assay/assay"
	"github.com/assay/assay/catalog"
	"github.com/assay/assay/chain"
	"github.com/assay/assay/internal/web"
)

// data is what a template shows. Every page has Base, Query, Status and Title.
type data = map[string]any

// page is a route that shows the template pages/NAME.html.
type page struct {
	path, template string
	// title is in English, and section is the entry of the navigation.
	title, section string
	load           func(*http.Request, data) error
}

func (s *server) pages() []page {
	return []page{
		{"/{$}", "dashboard", "Dashboard", "", s.dashboardPage},
		{"/activity", "activity", "Activity", "", s.activityPage},
		{"/sources", "sources", "Sources", "sources", s.sourcesPage},
		{"/sources/{id}", "profile", "Sources", "sources", s.profilePage},
		{"/sources/{id}/text", "text", "Source text", "sources", s.textPage},
		{"/sources/{id}/fields/{field}", "review", "Review", "sources", s.fieldPage},
		{"/sources/{id}/fields/{field}/link", "entity-review", "Entities", "sources", s.linkPage},
		{"/review", "review", "Review", "review", s.reviewPage},
		{"/entity-review", "entity-review", "Review", "review", s.entityReviewPage},
		{"/entities", "entities", "Entities", "entities", s.entitiesPage},
		// Ids are often URLs, which proxies mangle in a path.
		{"/entity", "entity", "Entities", "entities", s.entityPage},
		{"/categories", "categories", "Categories", "categories", s.categoriesPage},
		{"/categories/{name}", "category", "Categories", "categories", s.categoryPage},
		{"/categories/{name}/new-field", "field", "New field", "categories", s.definitionPage},
		{"/categories/{name}/fields/{field}", "field", "Categories", "categories", s.definitionPage},
		{"/prompts", "prompts", "Prompts", "prompts", s.promptsPage},
		{"/prompts/{id}", "prompt", "Prompts", "prompts", s.promptPage},
		{"/dead-letters", "dead-letters", "Dead letters", "dead-letters", s.deadLettersPage},
	}
}

func (s *server) show(p page) web.Handler {
	return func(w http.ResponseWriter, r *http.Request) error {
		status, err := s.cat.Status(r.Context())
		if err != nil {
			return err
		}
		d := data{"Status": status}
		err = p.load(r, d)
		if assay.KindOf(err) == assay.KindNotFound && param(r, "after") != "" { // The place in the list is gone.
			path := strings.TrimPrefix(r.URL.EscapedPath(), "/")
			return web.Redirect(w, r, path+web.WithParam(r.URL.Query(), "after", ""))
		} else if err != nil {
			return err
		}
		return s.render(w, r, http.StatusOK, p, status, d)
	}
}

func (s *server) render(w http.ResponseWriter, r *http.Request, code int, p page, status catalog.Status, d data) error {
	v := s.views[web.Language(w, r, s.opts.Language)]
	title, _ := d["Title"].(string)
	title = cmp.Or(title, v.Text(p.title))
	d["Title"], d["Base"], d["Query"] = title, web.Base(r), r.URL.Query()

	nav := []web.Link{
		{Href: "", Label: "Dashboard"},
		{Href: "sources", Label: "Sources"},
		{Href: "review", Label: "Review", Count: status.Fields.InReview + status.Fields.EntityReviews},
		{Href: "entities", Label: "Entities"},
		{Href: "categories", Label: "Categories"},
		{Href: "prompts", Label: "Prompts"},
		{Href: "dead-letters", Label: "Dead letters", Count: status.DeadLetters.Total},
	}
	for i := range nav {
		nav[i].Label, nav[i].Current = v.Text(nav[i].Label), nav[i].Href == p.section
	}
	return web.Render(w, r, code, v.templates[p.template], web.Page{
		App: v.Text("catalog"), Title: title, Lang: v.language, Nav: nav,
		Extra:  []web.Link{web.OtherLanguage(r, v.language)},
		Styles: []string{"admin.css"}, Scripts: []string{"admin.js"}, Data: d,
	})
}

func (s *server) errorPage(w http.ResponseWriter, r *http.Request, p *web.Problem) {
	shown := page{template: "error", title: "That did not work", section: "none"}
	switch p.Status {
	case http.StatusUnauthorized:
		shown.title = "Not signed in"
	case http.StatusNotFound:
		shown.title = "Not found"
	}
	if s.render(w, r, p.Status, shown, catalog.Status{}, data{"Problem": p}) != nil {
		http.Error(w, p.Detail, p.Status)
	}
}

func (s *server) dashboardPage(r *http.Request, d data) (err error) {
	d["CanPublish"], d["SiteURL"] = s.opts.Publish != nil, s.opts.SiteURL
	if d["Publication"], err = s.cat.Publication(r.Context()); err != nil {
		return err
	}
	if d["Changes"], err = s.latestChanges(r.Context(), "", 7); err != nil {
		return err
	}
	if models := d["Status"].(catalog.Status).Models; models != nil {
		isOpen := func(t chain.TierHealth) bool { return t.State == chain.StateOpen }
		d["Shut"] = slices.ContainsFunc(models.Tiers, isOpen)
	}
	// The sources tell of the workers in other processes too.
	filter := catalog.SourceFilter{Status: catalog.SourceQueued, Limit: pageSize}
	queued, err := web.Collect(s.cat.Sources(r.Context(), filter))
	if err != nil {
		return err
	}
	if i := slices.IndexFunc(queued, waitsForModel); i >= 0 {
		d["Waiting"] = queued[i].Err
	}
	return s.addCategories(r, d)
}

func waitsForModel(s catalog.Source) bool {
	return s.Status == catalog.SourceQueued && s.Err != nil && s.Err.Kind == assay.KindUnavailable
}

func (s *server) activityPage(r *http.Request, d data) (err error) {
	if d["Runs"], err = s.cat.Reports(r.Context(), catalog.ReportFilter{Limit: 20}); err != nil {
		return err
	}
	d["Changes"], err = s.latestChanges(r.Context(), "", 200)
	return err
}
