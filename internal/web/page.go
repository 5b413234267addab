package web

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"embed"
	"fmt"
	"html/template"
	"io/fs"
	"net/http"
	"path"
	"time"
)

//go:embed frame.html shared.tmpl static
var assets embed.FS

// Page is what the frame shows around a template named "content".
type Page struct {
	// App names the interface, and Title the page.
	App, Title string
	// Lang is "en" or "de". Empty means "en".
	Lang string
	// Nav is the main navigation, and Extra the small links beside the user's name.
	Nav, Extra []Link
	// Styles and Scripts name files under /static/. Scripts are ES modules.
	Styles, Scripts []string
	// Wide lets the content fill the window.
	Wide bool
	// Data is the page's own.
	Data any

	// Base and User are set by [Render]. Every link starts with Base.
	Base, User string
}

// Link is an entry of the navigation.
type Link struct {
	// Href is relative to the interface's root.
	Href, Label string
	Current     bool
	// Count, if not zero, is shown as a badge.
	Count int
}

// Template parses the frame together with the named files, which define "content".
func Template(files fs.FS, funcs template.FuncMap, names ...string) (*template.Template, error) {
	t, err := template.New("frame.html").Funcs(funcs).ParseFS(assets, "frame.html")
	if err != nil || len(names) == 0 {
		return t, err
	}
	return t.ParseFS(files, names...)
}

// Render answers with a page. If the template fails, nothing is written.
func Render(w http.ResponseWriter, r *http.Request, status int, t *template.Template, p Page) error {
	p.Base, p.User, p.Lang = Base(r), Who(r).User, cmp.Or(p.Lang, "en")
	var page bytes.Buffer
	if err := t.Execute(&page, p); err != nil {
		return err
	}
	w.Header().Set("Content-Type", "text/html; charset=utf-8")
	w.WriteHeader(status)
	_, _ = page.WriteTo(w) // A failed write means that the client left.
	return nil
}

func plainErrorPage() (func(http.ResponseWriter, *http.Request, *Problem), error) {
	t, err := Template(nil, nil)
	return func(w http.ResponseWriter, r *http.Request, p *Problem) {
		if Render(w, r, p.Status, t, Page{Title: http.StatusText(p.Status), Data: p.Detail}) != nil {
			p.write(w)
		}
	}, err
}

// staticFiles serves the shared files and own. It sets their types itself, since
// some systems' tables give scripts a type that browsers refuse.
func staticFiles(own fs.FS) (Handler, error) {
	shared, err := fs.Sub(assets, "static")
	if err != nil {
		return nil, err
	}
	types := map[string]string{
		".css": "text/css; charset=utf-8", ".js": "text/javascript; charset=utf-8", ".svg": "image/svg+xml",
	}
	return func(w http.ResponseWriter, r *http.Request) error {
		name := r.PathValue("file")
		data, err := fs.ReadFile(shared, name)
		if err != nil && own != nil {
			data, err = fs.ReadFile(own, name)
		}
		if err != nil {
			return errNoRoute()
		}
		if t, ok := types[path.Ext(name)]; ok {
			w.Header().Set("Content-Type", t)
		}
		w.Header().Set("Cache-Control", "no-cache")
		w.Header().Set("ETag", fmt.Sprintf(`"%x"`, sha256.Sum256(data)))
		http.ServeContent(w, r, name, time.Time{}, bytes.NewReader(data))
		return nil
	}, nil
}
