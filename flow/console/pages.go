package console

import (
	"cmp"
	"embed"
	"io/fs"
	"net/http"
	"strings"

	"github.com/assay/assay/internal/web"
)

//go:embed page.html de.yaml static
var assets embed.FS

func staticFiles() fs.FS {
	files, _ := fs.Sub(assets, "static") // The name is valid.
	return files
}

// routePages adds the pages. Each is the shared frame around a script, which does
// all its reading and writing through the API.
func (s *server) routePages() {
	for _, p := range []struct {
		path, title, script string
		runs, wide          bool
	}{
		{"/{$}", "Workflows", "workflows.js", false, false},
		{"/workflows/{workflow}", "", "editor.js", false, true},
		{"/workflows/{workflow}/versions", "", "versions.js", false, false},
		{"/runs", "Runs", "runs.js", true, false},
		{"/runs/{run}", "Run", "run.js", true, true},
	} {
		s.handle("GET "+p.path, func(r *request) (any, error) {
			var err error
			if r.workflow != "" {
				_, err = r.draft()
			} else if r.run != "" {
				_, err = r.getRun()
			}
			if err != nil {
				return nil, err
			}
			page := s.page(r.w, r.Request, p.title, p.runs)
			page.Title, page.Wide, page.Scripts = cmp.Or(page.Title, r.workflow), p.wide, []string{p.script}
			data := pageData{Subject: cmp.Or(r.workflow, r.run)}
			if page.Lang == web.German {
				data.Words = s.german.json
			}
			page.Data = data
			return answered{}, web.Render(r.w, r.Request, http.StatusOK, s.frame, page)
		})
	}
}

// pageData is what page.html shows: a script's subject and words, or else a problem.
type pageData struct{ Subject, Words, Problem string }

// page returns the frame in the user's language.
func (s *server) page(w http.ResponseWriter, r *http.Request, title string, runs bool) web.Page {
	lang := web.Language(w, r, cmp.Or(s.opts.Language, web.English))
	t := func(english string) string {
		if lang == web.German {
			return cmp.Or(s.german.Pages[english], english)
		}
		return english
	}
	return web.Page{
		App: t("console"), Title: t(title), Lang: lang, Styles: []string{"console.css"},
		Nav:   []web.Link{{Label: t("Workflows"), Current: !runs}, {Href: "runs", Label: t("Runs"), Current: runs}},
		Extra: []web.Link{{Href: "api/openapi.yaml", Label: "API"}, web.OtherLanguage(r, lang)},
	}
}

func (s *server) errorPage(w http.ResponseWriter, r *http.Request, p *web.Problem) {
	titles := map[int]string{http.StatusUnauthorized: "Not signed in", http.StatusNotFound: "Not found"}
	page := s.page(w, r, cmp.Or(titles[p.Status], "That did not work"), strings.HasPrefix(r.URL.Path, "/runs"))
	page.Data = pageData{Problem: s.german.messages.In(page.Lang, p.Detail)}
	if web.Render(w, r, p.Status, s.frame, page) != nil {
		http.Error(w, p.Detail, p.Status)
	}
}
