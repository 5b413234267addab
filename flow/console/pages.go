package console

import (
	"cmp"
	"embed"
	"io/fs"
	"net/http"

	"github.com/assay/assay/internal/web"
)

//go:embed page.html static
var assets embed.FS

func staticFiles() fs.FS {
	files, _ := fs.Sub(assets, "static") // The name is valid.
	return files
}

// routePages adds the pages. Each is the shared frame around a script, which does
// all its reading and writing through the API.
func (s *server) routePages() error {
	frame, err := web.Template(assets, nil, "page.html")
	if err != nil {
		return err
	}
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
			return answered{}, web.Render(r.w, r.Request, http.StatusOK, frame, web.Page{
				App: "console", Title: cmp.Or(p.title, r.workflow), Wide: p.wide,
				Nav:    []web.Link{{Label: "Workflows", Current: !p.runs}, {Href: "runs", Label: "Runs", Current: p.runs}},
				Extra:  []web.Link{{Href: "api/openapi.yaml", Label: "API"}},
				Styles: []string{"console.css"}, Scripts: []string{p.script}, Data: cmp.Or(r.workflow, r.run),
			})
		})
	}
	return nil
}
