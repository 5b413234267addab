package crawl_test

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/assay/assay"
	"github.com/assay/assay/crawl"
)

// site serves HTML strings and handlers by path, and notes what it is asked.
type site struct {
	routes map[string]any
	mu     sync.Mutex
	asked  []string
}

func newSite(routes map[string]any) *site { return &site{routes: routes} }

func (s *site) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	s.mu.Lock()
	s.asked = append(s.asked, r.URL.RequestURI())
	s.mu.Unlock()
	switch route := s.routes[r.URL.RequestURI()].(type) {
	case string:
		w.Header().Set("Content-Type", "text/html")
		_, _ = io.WriteString(w, route)
	case int:
		w.WriteHeader(route)
	case http.Handler:
		route.ServeHTTP(w, r)
	case func(http.ResponseWriter, *http.Request):
		route(w, r)
	default:
		http.NotFound(w, r)
	}
}

func (s *site) requests() []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return append([]string{}, s.asked...)
}

// fetch serves without a socket, for tests with a fake clock.
func (s *site) fetch(r *http.Request) (*http.Response, error) {
	w := httptest.NewRecorder()
	s.ServeHTTP(w, r)
	return w.Result(), r.Context().Err()
}

func (s *site) serve(t *testing.T) string {
	server := httptest.NewServer(s)
	t.Cleanup(server.Close)
	return server.URL
}

func newCrawler(t *testing.T, opts crawl.Options) *crawl.Crawler {
	t.Helper()
	if opts.Delay == 0 {
		opts.Delay = -1
	}
	c, err := crawl.New(&opts)
	require.NoError(t, err)
	t.Cleanup(c.CloseIdleConnections)
	return c
}

// crawlSite crawls s, served on loopback, from a path.
func crawlSite(t *testing.T, s *site, path string, opts crawl.Options) (*assay.Document, error) {
	opts.AllowPrivate = true
	return newCrawler(t, opts).Crawl(t.Context(), s.serve(t)+path)
}

// linked returns a site whose page at start links to each "path text".
func linked(start string, links ...string) *site {
	routes := map[string]any{}
	var menu strings.Builder
	for _, link := range links {
		path, text, _ := strings.Cut(link, " ")
		fmt.Fprintf(&menu, "<a href=%q>%s</a>", path, text)
		routes[path] = "<p>Text von " + path
	}
	routes[start] = "<nav>" + menu.String() + "</nav><p>Die erste Seite"
	return newSite(routes)
}

// pagesOf returns each page as "path type".
func pagesOf(doc *assay.Document) (pages []string) {
	for _, p := range doc.Pages {
		pages = append(pages, "/"+strings.SplitN(p.URL, "/", 4)[3]+" "+p.Type)
	}
	return pages
}

func typed(contentType, body string) func(http.ResponseWriter, *http.Request) {
	return func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", contentType)
		_, _ = io.WriteString(w, body)
	}
}

func redirect(target string) http.Handler { return http.RedirectHandler(target, http.StatusFound) }
