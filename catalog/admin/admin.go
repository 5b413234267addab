package admin

import (
	"cmp"
	"context"
	"embed"
	"io/fs"
	"log/slog"
	"net/http"
	"sync"
	"time"

	"github.com/assay/assay"
	"github.com/assay/assay/catalog"
	"github.com/assay/assay/internal/web"
)

//go:embed pages static
var files embed.FS

// Options configure the handler of [New]. The zero value works.
type Options struct {
	// Publish builds the public site, as site.Build does. The handler makes one
	// call at a time. Nil leaves out the button, and its route answers 501.
	Publish func(ctx context.Context) error
	// SiteURL is where the published site is served. Empty leaves out the link.
	SiteURL string
	// Language, "en" or "de", is for browsers that ask for neither. Empty means "en".
	Language string
	// Poll is how often the live status is read while a page is open. Zero means 1 s.
	Poll time.Duration
	// MaxBodyBytes limits a request, uploads included. Zero means 32 MiB.
	MaxBodyBytes int64
	// TrustedOrigins, such as "https://tools.example", may write although they are
	// another origin. Browsers' writes from all others are refused.
	TrustedOrigins []string
	// Logger receives the errors that are answered with a status from 500. Nil
	// discards them.
	Logger *slog.Logger
}

type server struct {
	cat        *catalog.Catalog
	opts       Options
	views      map[string]*view // By language.
	messages   *web.Messages
	live       liveCache
	publishing sync.Mutex
}

// New returns the editors' pages and the admin API. The handler is safe for
// concurrent use. Mount it on a subtree of an [http.ServeMux] as it is, or
// anywhere behind [http.StripPrefix].
//
// authenticate is called for every request but those for stylesheets and scripts,
// and names the user, who is recorded with each change. An error or an empty user
// gives status 401, and an [assay.Temporary] error 503. Whoever it admits may see
// and change everything.
func New(
	cat *catalog.Catalog, authenticate func(r *http.Request) (user string, err error), opts *Options,
) (http.Handler, error) {
	s := &server{cat: cat, views: map[string]*view{}}
	if opts != nil {
		s.opts = *opts
	}
	s.opts.Language = cmp.Or(s.opts.Language, english)
	s.opts.Poll = cmp.Or(s.opts.Poll, time.Second)
	switch {
	case cat == nil:
		return nil, invalidf("a catalog is required")
	case authenticate == nil:
		return nil, invalidf("an authentication function is required")
	case s.opts.Language != english && s.opts.Language != german:
		return nil, invalidf(`the language is %q; use "en" or "de"`, s.opts.Language)
	case s.opts.Poll < 0:
		return nil, invalidf("the poll interval is negative")
	}
	static, err := fs.Sub(files, "static")
	if err != nil {
		return nil, err
	}
	if s.messages, err = newMessages(); err != nil {
		return nil, err
	}
	identify := func(r *http.Request) (user, tenant string, err error) {
		user, err = authenticate(r)
		return user, "", err
	}
	app, err := web.New(identify, web.Options{
		Static: static, MaxBody: cmp.Or(s.opts.MaxBodyBytes, 32<<20), TrustedOrigins: s.opts.TrustedOrigins,
		Logger: s.opts.Logger, ErrorPage: s.errorPage, Messages: s.messages,
	})
	if err != nil {
		return nil, err
	}
	for _, language := range []string{english, german} {
		if s.views[language], err = newView(language, s.messages); err != nil {
			return nil, err
		}
	}
	for _, p := range s.pages() {
		app.Handle("GET "+p.path, s.show(p))
	}
	for _, o := range s.api().withDescription("/api/openapi.json") {
		app.Handle(o.route, o.handle)
	}
	return app, nil
}

func invalidf(format string, args ...any) error {
	return assay.Errorf(assay.KindInvalidInput, format, args...)
}

func user(r *http.Request) string { return web.Who(r).User }

func param(r *http.Request, name string) string { return r.URL.Query().Get(name) }

// log notes a change that the catalog does not see. The change is made by now, so
// the note is written even if the client has left.
func (s *server) log(r *http.Request, action, subject, detail string) error {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(r.Context()), 30*time.Second)
	defer cancel()
	return s.cat.Log(ctx, catalog.Change{At: time.Now(), By: user(r), Action: action, Subject: subject, Detail: detail})
}
