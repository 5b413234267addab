package crawl_test

import (
	"compress/gzip"
	"context"
	"errors"
	"io"
	"net"
	"net/http"
	"net/netip"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/assay/assay"
	"github.com/assay/assay/adapter/memory"
	"github.com/assay/assay/crawl"
)

func TestPrivateAddressesAreRefused(t *testing.T) {
	s := newSite(map[string]any{"/": "<p>Offen", "/go": redirect("http://inside.example/")})
	url := s.serve(t)
	_, err := newCrawler(t, crawl.Options{}).Crawl(t.Context(), url)
	require.ErrorIs(t, err, crawl.ErrPrivateAddress)
	assert.Equal(t, assay.KindInvalidInput, assay.KindOf(err))
	assert.Empty(t, s.requests())

	// Every name is resolved by a table, and every connection goes to the test server.
	names := map[string]string{"site.example": "203.0.113.7", "inside.example": "10.0.0.1"}
	opts := crawl.Options{
		Lookup: func(_ context.Context, host string) ([]netip.Addr, error) {
			return []netip.Addr{netip.MustParseAddr(names[host])}, nil
		},
		Dial: func(ctx context.Context, network, _ string) (net.Conn, error) {
			return new(net.Dialer).DialContext(ctx, network, strings.TrimPrefix(url, "http://"))
		},
	}
	_, err = newCrawler(t, opts).Crawl(t.Context(), "http://site.example/go")
	require.ErrorIs(t, err, crawl.ErrPrivateAddress)
	assert.Equal(t, []string{"/robots.txt", "/go"}, s.requests())

	opts.AllowNetworks = []netip.Prefix{netip.MustParsePrefix("10.0.0.0/24")}
	doc, err := newCrawler(t, opts).Crawl(t.Context(), "http://site.example/go")
	require.NoError(t, err)
	assert.Equal(t, "http://inside.example/", doc.URL)
}

func TestRobotsAccess(t *testing.T) {
	for name, c := range map[string]struct {
		robots any
		want   assay.Kind
	}{
		"missing":       {404, ""},
		"forbidden":     {403, ""},
		"redirect loop": {redirect("/robots.txt"), ""},
		"server error":  {500, assay.KindServer},
		"rate limit":    {429, assay.KindRateLimit},
		"disallowed":    {"User-agent: assay\nDisallow: /ziel", assay.KindInvalidInput},
		"moved":         {redirect("/rules"), assay.KindInvalidInput},
	} {
		s := newSite(map[string]any{"/robots.txt": c.robots, "/rules": "User-agent: *\nDisallow: /ziel",
			"/": redirect("/ziel"), "/ziel": "<p>Text"})
		_, err := crawlSite(t, s, "/", crawl.Options{})
		assert.Equal(t, c.want, assay.KindOf(err), name)
		if c.want != "" {
			require.ErrorContains(t, err, "robots.txt", name)
			assert.NotContains(t, s.requests(), "/ziel", name)
		}
		_, err = crawlSite(t, s, "/", crawl.Options{IgnoreRobots: true})
		require.NoError(t, err, name)
	}
}

func TestRobotsIsKeptForADay(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := newSite(map[string]any{"/": "<p>Text"})
		crawler := newCrawler(t, crawl.Options{Fetcher: s.fetch})
		_, err := crawler.Crawl(t.Context(), "site.example")
		require.NoError(t, err)
		s.routes["/robots.txt"] = "User-agent: *\nDisallow: /"
		_, err = crawler.Crawl(t.Context(), "site.example")
		require.NoError(t, err)
		time.Sleep(24 * time.Hour)
		_, err = crawler.Crawl(t.Context(), "site.example")
		require.ErrorIs(t, err, crawl.ErrDisallowed)
	})
}

func TestPacingIsPerHostAndAcrossCalls(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := linked("/", "/team Team")
		var mu sync.Mutex
		starts, begin := map[string][]time.Duration{}, time.Now()
		crawler := newCrawler(t, crawl.Options{Delay: time.Second, Fetcher: func(
			r *http.Request,
		) (*http.Response, error) {
			mu.Lock()
			starts[r.URL.Host] = append(starts[r.URL.Host], time.Since(begin)/time.Second)
			mu.Unlock()
			return s.fetch(r)
		}})
		items, err := assay.Map(3, crawler.Crawl)(t.Context(), []string{"a.example", "a.example", "b.example"})
		require.NoError(t, err)
		for _, item := range items {
			require.Nil(t, item.Err)
		}
		assert.Equal(t, map[string][]time.Duration{"a.example": {0, 1, 2, 3, 4}, "b.example": {0, 1, 2}}, starts)
	})
}

func TestServerSlowsTheCrawlerDown(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := linked("/", "/team Team", "/kontakt Kontakt", "/impressum Impressum")
		s.routes["/robots.txt"] = "User-agent: *\nCrawl-delay: 7"
		s.routes["/kontakt"] = func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Retry-After", "600")
			w.WriteHeader(http.StatusTooManyRequests)
		}
		crawler := newCrawler(t, crawl.Options{Fetcher: s.fetch})
		doc, err := crawler.Crawl(t.Context(), "site.example")
		require.NoError(t, err)
		assert.Equal(t, 7*time.Second, doc.Pages[1].FetchedAt.Sub(doc.Pages[0].FetchedAt))
		assert.Len(t, doc.Warnings, 2)
		assert.NotContains(t, s.requests(), "/impressum")

		_, err = crawler.Crawl(t.Context(), "site.example")
		assert.Equal(t, assay.KindRateLimit, assay.KindOf(err))
		assert.Equal(t, 600*time.Second, assay.Wrap(err).RetryAfter)
	})
}

func TestTimeLimits(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := linked("/", "/team Team", "/kontakt Kontakt", "/about About")
		hang := func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() }
		s.routes["/team"], s.routes["/kontakt"] = hang, hang
		crawler, begin := newCrawler(t, crawl.Options{Fetcher: s.fetch, TotalTimeout: 30 * time.Second}), time.Now()

		doc, err := crawler.Crawl(t.Context(), "site.example")
		require.NoError(t, err)
		assert.Equal(t, 30*time.Second, time.Since(begin))
		require.Len(t, doc.Warnings, 2)
		assert.Equal(t, assay.KindTimeout, doc.Warnings[0].Kind)

		_, err = crawler.Crawl(t.Context(), "site.example/team")
		assert.Equal(t, assay.KindTimeout, assay.KindOf(err))

		ctx, cancel := context.WithCancel(t.Context())
		time.AfterFunc(time.Second, cancel)
		_, err = crawler.Crawl(ctx, "site.example")
		assert.Equal(t, assay.KindCanceled, assay.KindOf(err))
		assert.Equal(t, "crawl", assay.Wrap(err).Stage)
	})
}

func TestSizeAndRedirectLimits(t *testing.T) {
	s := newSite(map[string]any{
		"/full": "<p>" + strings.Repeat("a", 1997),
		"/loop": redirect("/loop"),
		"/file": redirect("file:///page.html"),
		"/endless": func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Content-Type", "text/html")
			w.Header().Set("Content-Encoding", "gzip")
			zw := gzip.NewWriter(w)
			for err := error(nil); err == nil; err = zw.Flush() {
				_, _ = io.WriteString(zw, strings.Repeat("<p>a", 1000))
			}
		},
		"/cut": func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Content-Length", "1500")
			_, _ = io.WriteString(w, "<p>Halb")
		},
	})
	opts := crawl.Options{MaxBytes: 2000, MaxRedirects: 3, IgnoreRobots: true}
	_, err := crawlSite(t, s, "/loop", opts)
	require.ErrorContains(t, err, "more than 3 redirects")
	assert.Len(t, s.requests(), 4)
	_, err = crawlSite(t, s, "/file", opts)
	require.ErrorContains(t, err, "http or https")
	_, err = crawlSite(t, s, "/full", opts)
	require.NoError(t, err)
	_, err = crawlSite(t, s, "/endless", opts)
	require.ErrorIs(t, err, crawl.ErrTooLarge)
	_, err = crawlSite(t, s, "/cut", opts)
	assert.Equal(t, assay.KindServer, assay.KindOf(err), "half a page is no page")
}

// versioned serves one page with a validator, and counts full downloads.
type versioned struct {
	byDate             bool
	version, downloads atomic.Int32
}

func (v *versioned) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	text := strings.Repeat("neu", int(v.version.Load()))
	ask, answer, value := "If-None-Match", "ETag", `"v`+text+`"`
	if v.byDate {
		ask, answer, value = "If-Modified-Since", "Last-Modified",
			time.Unix(int64(v.version.Load()), 0).UTC().Format(http.TimeFormat)
	}
	if r.Header.Get(ask) == value {
		w.WriteHeader(http.StatusNotModified)
		return
	}
	v.downloads.Add(1)
	w.Header().Set(answer, value)
	typed("text/html; charset=iso-8859-2", "<p>\xa3\xf3d\xbc "+text)(w, r)
}

func TestConditionalRequests(t *testing.T) {
	for name, store := range map[string]assay.Store{
		"in memory by ETag": nil, "across restarts by date": memory.NewStore(),
	} {
		page := &versioned{byDate: store != nil}
		url := newSite(map[string]any{"/": page}).serve(t)
		opts := crawl.Options{AllowPrivate: true, Store: store}
		crawler := newCrawler(t, opts)
		visit := func(text string, downloads int32) *assay.Document {
			if store != nil {
				crawler = newCrawler(t, opts)
			}
			doc, err := crawler.Crawl(t.Context(), url)
			require.NoError(t, err, name)
			assert.True(t, strings.HasSuffix(doc.Text, text), "%s: %s", name, doc.Text)
			assert.Equal(t, downloads, page.downloads.Load(), name)
			return doc
		}
		visit("Łódź", 1)
		visit("Łódź", 1)
		page.version.Add(1)
		visit("Łódź neu", 2)
		require.NoError(t, crawler.Forget(t.Context(), visit("Łódź neu", 2)))
		visit("Łódź neu", 3)
	}
}

type downStore struct{ assay.Store }

func (downStore) Get(context.Context, string, string) (assay.Record, error) {
	return assay.Record{}, errors.New("down")
}
func (downStore) Commit(context.Context, ...assay.Write) error { return errors.New("down") }

func TestStoreOutageCostsNoPage(t *testing.T) {
	warnings := 0
	ctx := assay.WithObserver(t.Context(), assay.ObserverFunc(func(_ context.Context, e assay.Event) {
		if e.Type == assay.EventWarning {
			warnings++
		}
	}))
	s := newSite(map[string]any{"/": &versioned{}})
	doc, err := newCrawler(t, crawl.Options{Fetcher: s.fetch, Store: downStore{}}).Crawl(ctx, "site.example")
	require.NoError(t, err)
	assert.Contains(t, doc.Text, "Łódź")
	assert.Equal(t, 2, warnings)
}

func TestAShellWhoseDataFailedIsAnOutage(t *testing.T) {
	s := newSite(map[string]any{"/": func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Warning", `199 assay "its data gave HTTP 503"`)
		typed("text/html", `<div id="app"></div><script src="/app.js"></script>`)(w, r)
	}})
	_, err := newCrawler(t, crawl.Options{Fetcher: s.fetch}).Crawl(t.Context(), origin)
	require.ErrorContains(t, err, "HTTP 503")
	assert.True(t, assay.Temporary(err))
}
