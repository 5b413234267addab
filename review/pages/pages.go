// Package pages is where people decide the items of a review queue: web pages in
// English and German, and the JSON API behind them. docs/review.md describes the pages.
//
//	handler, _ := pages.New(queue.Desk, currentUser, &pages.Options{Render: files.Render})
//	mux.Handle("/review/", handler)
//
// # Routes
//
//   - GET api/items answers {"items", "next"}, the oldest first. It takes state, reason,
//     older_than (as in 24h), after and limit.
//   - GET api/item?key= answers the item, with its revision and form.
//   - POST api/item/decisions?key= takes {"revision", "changes": [{"path", "action",
//     "value", "note"}]} and answers the item. The actions are accept, edit, absent, add,
//     remove and reject, and an edit may have a typed text in place of a value. A conflict
//     is 409, and a refusal 422 with problems.
//   - GET api/item/page and api/item/words answer a page's image, and its words with their
//     boxes. They take key, page and attachment.
//   - GET api/status answers the number of items in each state, and what the audits show.
//   - GET api/labels answers the labelled documents, as JSON Lines.
package pages

import (
	"cmp"
	"embed"
	"io/fs"
	"log/slog"
	"net/http"

	"github.com/assay/assay"
	"github.com/assay/assay/internal/web"
	"github.com/assay/assay/review"
)

//go:embed static templates
var files embed.FS

// Options configure the pages. The zero value works.
type Options struct {
	// Render draws the pages of a PDF or scan. Without it, every document is shown as text.
	Render assay.PageRenderer
	// Language is "en" or "de", for a browser that asks for neither. Empty means "en".
	Language string
	// TrustedOrigins may write although they are not the pages' own origin.
	TrustedOrigins []string
	// Logger receives the errors whose text is kept from the client. Nil discards them.
	Logger *slog.Logger
}

type server struct {
	desk  *review.Desk
	opts  Options
	views map[string]*view
}

// New returns the pages and the API of a queue, which work under any path prefix: give
// the handler a subtree of an [http.ServeMux], or use [http.StripPrefix] with another router.
// user is the host's authentication: an error or an empty name refuses the request, and
// any other name is kept with the decisions.
func New(desk *review.Desk, user func(*http.Request) (string, error), opts *Options) (http.Handler, error) {
	s := &server{desk: desk, opts: *cmp.Or(opts, &Options{}), views: map[string]*view{}}
	if desk == nil || user == nil {
		return nil, assay.Errorf(assay.KindInvalidInput, "the pages need a desk and an authentication function")
	}
	for _, lang := range []string{web.English, web.German} {
		var err error
		if s.views[lang], err = newView(lang); err != nil {
			return nil, err
		}
	}
	if s.opts.Language = cmp.Or(s.opts.Language, web.English); s.views[s.opts.Language] == nil {
		return nil, assay.Errorf(assay.KindInvalidInput, `the language %q is neither "en" nor "de"`, s.opts.Language)
	}
	static, err := fs.Sub(files, "static")
	if err != nil {
		return nil, err
	}
	app, err := web.New(func(r *http.Request) (string, string, error) {
		name, err := user(r)
		return name, "", err
	}, web.Options{
		Static: static, TrustedOrigins: s.opts.TrustedOrigins, Logger: s.opts.Logger, ErrorPage: s.errorPage,
		Messages: s.views[web.German].messages,
	})
	if err != nil {
		return nil, err
	}
	// Keys are often paths or URLs, which proxies mangle in a path, so they go into the query.
	for pattern, handler := range map[string]web.Handler{
		"GET /{$}":                 s.queuePage,
		"GET /item":                s.itemPage,
		"GET /next":                s.nextPage,
		"GET /quality":             s.qualityPage,
		"GET /api/items":           s.listItems,
		"GET /api/item":            s.getItem,
		"POST /api/item/decisions": s.decide,
		"GET /api/item/page":       s.pageImage,
		"GET /api/item/words":      s.pageWords,
		"GET /api/status":          s.status,
		"GET /api/labels":          s.labels,
	} {
		app.Handle(pattern, handler)
	}
	return app, nil
}

func param(r *http.Request, name string) string { return r.URL.Query().Get(name) }

func (s *server) view(w http.ResponseWriter, r *http.Request) *view {
	return s.views[web.Language(w, r, s.opts.Language)]
}
