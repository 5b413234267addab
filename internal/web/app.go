// Package web is what the web interfaces share: authentication, security
// headers, routing under any path prefix, JSON with problem details,
// server-sent events, and one page frame with its stylesheet.
//
// Pages link relatively, through [Page.Base], so an interface needs no
// knowledge of where it is mounted, not even behind a proxy that rewrites paths.
package web

import (
	"context"
	"errors"
	"io/fs"
	"log/slog"
	"net/http"
	"net/url"
	"path"
	"slices"
	"strings"

	"github.com/assay/assay"
	"github.com/assay/assay/internal/watch/shield"
)

// Authenticator is the host's authentication. An error or an empty user refuses
// the request. Exported signatures spell this type out.
type Authenticator = func(r *http.Request) (user, tenant string, err error)

// Identity is who made a request.
type Identity struct{ User, Tenant string }

type identityKey struct{}

// Who returns the identity of an authenticated request.
func Who(r *http.Request) Identity {
	who, _ := r.Context().Value(identityKey{}).(Identity)
	return who
}

// Handler answers a request, or returns the error that [ProblemOf] turns into
// the answer.
type Handler func(w http.ResponseWriter, r *http.Request) error

// Options configures an [App].
type Options struct {
	// Static holds files to serve under /static/, beside web.css, web.js and icon.svg.
	Static fs.FS
	// MaxBody is the most bytes of a request body. Zero means 8 MiB.
	MaxBody int64
	// TrustedOrigins may write although they are not the interface's own origin.
	TrustedOrigins []string
	// Logger receives the errors whose text is kept from the client. Nil discards them.
	Logger *slog.Logger
	// ErrorPage writes a problem, with its status, for a browser that asked for
	// a page. Nil gives a plain page in the frame.
	ErrorPage func(w http.ResponseWriter, r *http.Request, p *Problem)
	// Messages translates the detail of a problem for the pages' scripts. Nil leaves it in English.
	Messages *Messages
}

// App is an [http.Handler] that routes requests behind the shared rules.
type App struct {
	auth    Authenticator
	opts    Options
	mux     *http.ServeMux
	origins *http.CrossOriginProtection
	routes  []string
}

// contentPolicy allows nothing inline and nothing from another origin.
const contentPolicy = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; " +
	"form-action 'self'; base-uri 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'"

// New returns an App that serves only static files until routes are added.
func New(auth Authenticator, opts Options) (*App, error) {
	if auth == nil {
		return nil, assay.Errorf(assay.KindInvalidInput, "an authentication function is required")
	}
	if opts.MaxBody < 0 {
		return nil, assay.Errorf(assay.KindInvalidInput, "the limit of a request body is negative")
	}
	if opts.MaxBody == 0 {
		opts.MaxBody = 8 << 20
	}
	if opts.Logger == nil {
		opts.Logger = slog.New(slog.DiscardHandler)
	}
	a := &App{auth: auth, opts: opts, mux: http.NewServeMux(), origins: http.NewCrossOriginProtection()}
	for _, origin := range opts.TrustedOrigins {
		if err := a.origins.AddTrustedOrigin(origin); err != nil {
			return nil, assay.Errorf(assay.KindInvalidInput, "trusted origins: %w", err)
		}
	}
	if opts.ErrorPage == nil {
		page, err := plainErrorPage()
		if err != nil {
			return nil, err
		}
		a.opts.ErrorPage = page
	}
	files, err := staticFiles(opts.Static)
	if err != nil {
		return nil, err
	}
	a.Public("GET /static/{file...}", files)
	a.mux.Handle("/", a.serve(a.unrouted))
	return a, nil
}

// Handle adds a route, such as "GET /api/runs/{id}", that needs authentication.
func (a *App) Handle(pattern string, h Handler) {
	a.Public(pattern, func(w http.ResponseWriter, r *http.Request) error {
		who, err := a.identify(r)
		if err != nil {
			return err
		}
		return h(w, r.WithContext(context.WithValue(r.Context(), identityKey{}, who)))
	})
}

// Public adds a route that anybody may call.
func (a *App) Public(pattern string, h Handler) {
	a.routes = append(a.routes, pattern)
	a.mux.Handle(pattern, a.serve(h))
}

// Routes returns the patterns of all routes.
func (a *App) Routes() []string { return slices.Clone(a.routes) }

func (a *App) identify(r *http.Request) (Identity, error) {
	user, tenant, err := a.auth(r)
	switch {
	case err != nil && assay.Temporary(err):
		return Identity{}, Errorf(http.StatusServiceUnavailable, "authentication is not available; try again")
	case err != nil || user == "":
		// The host's error may quote credentials.
		return Identity{}, Errorf(http.StatusUnauthorized, "you are not signed in")
	}
	return Identity{User: user, Tenant: tenant}, nil
}

// ServeHTTP serves a request, whether or not the host stripped its prefix.
func (a *App) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	h := w.Header()
	h.Set("Content-Security-Policy", contentPolicy)
	h.Set("X-Content-Type-Options", "nosniff")
	h.Set("Referrer-Policy", "same-origin")
	h.Set("Cross-Origin-Opener-Policy", "same-origin")
	h.Set("Cache-Control", "no-store")

	inner := innerPath(r)
	if outer, _, _ := strings.Cut(r.RequestURI, "?"); inner == "" && outer != "" && !strings.HasSuffix(outer, "/") {
		// Relative links need the slash behind the prefix.
		h.Set("Location", "./"+path.Base(outer)+"/"+query(r.URL.RawQuery))
		w.WriteHeader(http.StatusTemporaryRedirect)
		return
	}
	inner = "/" + strings.TrimPrefix(inner, "/")
	r = r.Clone(r.Context())
	r.URL.RawPath = inner
	r.URL.Path, _ = url.PathUnescape(inner) // It was escaped by net/url.
	if r.Body == nil {
		r.Body = http.NoBody
	}
	r.Body = http.MaxBytesReader(w, r.Body, a.opts.MaxBody)
	switch {
	case path.Clean(inner) != inner: // The mux would redirect to a path without the prefix.
		a.fail(w, r, errNoRoute())
	case a.origins.Check(r) != nil:
		a.fail(w, r, Errorf(http.StatusForbidden, "a page of another origin may not change anything here"))
	default:
		a.mux.ServeHTTP(w, r)
	}
}

// innerPath returns the escaped path below the mount point. If the host's
// ServeMux routed a subtree here without stripping it, its pattern tells how
// many segments are the host's.
func innerPath(r *http.Request) string {
	inner := r.URL.EscapedPath()
	slash := strings.Index(r.Pattern, "/")
	outer, err := url.ParseRequestURI(r.RequestURI)
	isSubtree := strings.HasSuffix(r.Pattern, "/") || strings.HasSuffix(r.Pattern, "...}")
	if slash < 0 || err != nil || outer.Path != r.URL.Path || !isSubtree {
		return inner
	}
	parts := strings.SplitN(inner, "/", strings.Count(r.Pattern[slash:], "/")+1)
	return "/" + parts[len(parts)-1]
}

func query(raw string) string {
	if raw == "" {
		return ""
	}
	return "?" + raw
}

// Base returns the relative URL of the interface's root: "./", "../" and so on.
func Base(r *http.Request) string {
	if depth := strings.Count(r.URL.EscapedPath(), "/") - 1; depth > 0 {
		return strings.Repeat("../", depth)
	}
	return "./"
}

// Redirect sends the browser to a path below the interface's root, such as "runs/7".
func Redirect(w http.ResponseWriter, r *http.Request, to string) error {
	w.Header().Set("Location", Base(r)+to)
	w.WriteHeader(http.StatusSeeOther)
	return nil
}

func (a *App) serve(h Handler) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		if err := shield.Call(func() error { return h(w, r) }); err != nil {
			a.fail(w, r, err)
		}
	}
}

func (a *App) fail(w http.ResponseWriter, r *http.Request, err error) {
	p := ProblemOf(err)
	if p.Status >= http.StatusInternalServerError && !errors.Is(err, context.Canceled) {
		a.opts.Logger.ErrorContext(r.Context(), "request failed", "route", r.Pattern, "error", err)
	}
	if p.Status == http.StatusUnauthorized {
		w.Header().Set("WWW-Authenticate", "Bearer")
	}
	wantsPage := strings.Contains(r.Header.Get("Accept"), "text/html")
	if r.Method == http.MethodGet && !strings.HasPrefix(r.URL.Path, "/api/") && wantsPage {
		a.opts.ErrorPage(w, r, p)
		return
	}
	translated := *p
	translated.Detail = a.opts.Messages.In(ScriptLanguage(r), p.Detail)
	translated.write(w)
}

func errNoRoute() error { return Errorf(http.StatusNotFound, "there is nothing at this address") }

// unrouted tells a wrong method from a wrong path.
func (a *App) unrouted(w http.ResponseWriter, r *http.Request) error {
	var allowed []string
	for _, method := range []string{
		http.MethodGet, http.MethodPost, http.MethodPut, http.MethodPatch, http.MethodDelete,
	} {
		probe := *r
		probe.Method = method
		if _, pattern := a.mux.Handler(&probe); pattern != "/" {
			allowed = append(allowed, method)
		}
	}
	if len(allowed) == 0 {
		return errNoRoute()
	}
	w.Header().Set("Allow", strings.Join(allowed, ", "))
	return Errorf(http.StatusMethodNotAllowed, "this address takes only %s", strings.Join(allowed, ", "))
}
