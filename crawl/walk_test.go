package crawl_test

import (
	"bytes"
	"compress/gzip"
	"context"
	"fmt"
	"net"
	"net/http"
	"net/netip"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/assay/assay"
	"github.com/assay/assay/adapter/memory"
	"github.com/assay/assay/crawl"
)

const origin = "https://uni.example"

// walked returns what a walk yields: "type path" for a page, and "kind path" for an error.
func walked(t *testing.T, c *crawl.Crawler, path string, opts crawl.WalkOptions) (got []string) {
	t.Helper()
	for doc, err := range c.Walk(t.Context(), origin+path, &opts) {
		what := string(assay.KindOf(err))
		if err == nil {
			what = doc.Pages[0].Type
		}
		got = append(got, what+" "+strings.TrimPrefix(doc.URL, origin))
	}
	return got
}

func walkSite(t *testing.T, routes map[string]any, path string, opts crawl.WalkOptions) []string {
	t.Helper()
	return walked(t, newCrawler(t, crawl.Options{Fetcher: newSite(routes).fetch}), path, opts)
}

// staff is a list of six pages with two people each. Its pager shows the neighbours and both ends.
func staff() (routes map[string]any, order []string) {
	routes = map[string]any{}
	for page := 1; page <= 6; page++ {
		path, list := fmt.Sprintf("/staff?page=%d", page), "<h1>Personen</h1><ul class=people>"
		order = append(order, "list "+path)
		for _, n := range []int{2*page - 1, 2 * page} {
			list += fmt.Sprintf(`<li><a href="/staff/%d?utm_source=list">Person %[1]d</a>`, n)
			routes[fmt.Sprint("/staff/", n)] = fmt.Sprintf(`<main>Person %d</main><a href=/staff/%d>Kollegin</a>`, n,
				13-n)
			order = append(order, fmt.Sprint("entry /staff/", n))
		}
		list += "</ul><div class=pagination>"
		for _, n := range []int{1, max(page-1, 1), min(page+1, 6), 6} {
			list += fmt.Sprintf(`<a href="?page=%d">%[1]d</a>`, n)
		}
		routes[path] = list + "</div><a href=/impressum>Impressum</a>"
	}
	routes["/staff"], order[0] = routes["/staff?page=1"], "list /staff"
	return routes, order
}

var people = crawl.WalkOptions{Match: regexp.MustCompile(`/staff/\d`)}

func only(prefix string, all []string) (some []string) {
	for _, s := range all {
		if strings.HasPrefix(s, prefix) {
			some = append(some, s)
		}
	}
	return some
}

func TestWalkYieldsEveryPageOnceAndInOrder(t *testing.T) {
	routes, order := staff()
	assert.Equal(t, only("list", order), walkSite(t, routes, "/staff", crawl.WalkOptions{}))
	assert.Equal(t, order, walkSite(t, routes, "/staff", people))
	assert.Equal(t, order, walkSite(t, routes, "/staff", crawl.WalkOptions{Match: regexp.MustCompile("/staff")}),
		"a pattern that also matches the pager")

	c := newCrawler(t,
		crawl.Options{Fetcher: newSite(routes).fetch, Selectors: crawl.Selectors{Follow: ".people", Keep: "main"}})
	assert.Equal(t, only("entry", order), walked(t, c, "/staff", crawl.WalkOptions{}))
}

func TestWalkNamesEveryGap(t *testing.T) {
	routes, order := staff()
	routes["/robots.txt"], routes["/staff/2"] = typed("text/plain", "User-agent: *\nDisallow: /staff/3"), 500
	routes["/staff/4"], routes["/staff/5"] = redirect("https://other.example/"), redirect("/staff/1")
	want := append([]string{order[0], order[1], "server /staff/2", order[3], "invalid_input /staff/3",
		"invalid_input /staff/4", order[6]}, order[8:]...)
	assert.Equal(t, want, walkSite(t, routes, "/staff", people))

	routes, _ = staff()
	capped := people
	capped.MaxPages = 4
	assert.Equal(t, append(order[:4:4], "truncated /staff/3"), walkSite(t, routes, "/staff", capped))
	capped.MaxPages = len(order)
	assert.Equal(t, order, walkSite(t, routes, "/staff", capped), "a limit that just suffices")
	assert.Equal(t, append(only("list", order), "invalid_input /staff"),
		walkSite(t, routes, "/staff", crawl.WalkOptions{Match: regexp.MustCompile("nobody")}))
	assert.Equal(t, []string{"list /", "truncated /"},
		walkSite(t, map[string]any{"/": "<p>Ada<button>Mehr laden</button>"}, "/", crawl.WalkOptions{}))
}

func TestWalkThroughDepartments(t *testing.T) {
	routes := map[string]any{
		"/":           `<p>Fächer <a href=/d/a>Archiv</a>`,
		"/d/a":        `<p>Archiv <a href=/d/ada>Ada</a> <a href="?page=2">Nächste Seite</a>`,
		"/d/a?page=2": `<p>Archiv <a href=/d/bo>Bo</a> <a href=/d/m%C3%BCller>Müller</a>`,
		"/d/ada":      `<p>Schriften <a href="?page=2">Nächste Seite</a>`,
		"/d/bo":       `<p>Kein Profil`, "/d/m%C3%BCller": `<p>Kein Profil`,
	}
	opts := crawl.WalkOptions{Match: regexp.MustCompile(`/d/([a-z]+|müller)$`)}
	assert.Equal(t,
		[]string{"list /", "entry /d/a", "entry /d/ada", "list /d/a?page=2", "entry /d/bo", "entry /d/m%C3%BCller"},
		walkSite(t, routes, "/", opts))
	opts.MaxDepth = 1
	assert.Equal(t, []string{"list /", "entry /d/a", "truncated /d/ada"}, walkSite(t, routes, "/", opts))
}

func TestWalkEndsLoops(t *testing.T) {
	for name, c := range map[string]struct {
		page      func(n int) string
		most      int
		truncated bool
	}{
		"calendar": {func(n int) string {
			month := time.Date(2031, time.Month(n), 1, 0, 0, 0, 0, time.UTC)
			return fmt.Sprintf("<h1>%s</h1><p>No events from %s", month.Format("January 2006"),
				month.Format("02.01.2006"))
		}, 14, true},
		"counter":             {func(n int) string { return fmt.Sprintf("<p>Blatt %d ist leer", n) }, 15, true},
		"last page, for ever": {func(n int) string { return "<p>Person " + "ABC"[min(n, 2):][:1] }, 3, false},
	} {
		endless := func(r *http.Request) (*http.Response, error) {
			n, _ := strconv.Atoi(r.URL.Query().Get("n"))
			page := c.page(n) + fmt.Sprintf(`<a rel=next href="/?n=%d">Next</a>`, n+1)
			return newSite(map[string]any{r.URL.RequestURI(): page}).fetch(r)
		}
		got := walked(t, newCrawler(t, crawl.Options{Fetcher: endless, IgnoreRobots: true}), "/", crawl.WalkOptions{})
		assert.LessOrEqual(t, len(only("list", got)), c.most, name)
		assert.GreaterOrEqual(t, len(only("list", got)), 3, name)
		assert.Equal(t, c.truncated, strings.HasPrefix(got[len(got)-1], "truncated"), name)
	}
}

func TestWalkTellsEqualEntriesFromOneWithTwoAddresses(t *testing.T) {
	routes := map[string]any{"/p?id=1": "<p>Ada", "/p?id=2": "<p>Ada", "/p?id=1&ref=top": "<p>Ada"}
	routes["/"] = `<p><a href="/p?id=1">Ada</a> <a href="/p?id=2">Ada</a> <a href="/p?id=1&ref=top">Ada</a>`
	assert.Equal(t, []string{"list /", "entry /p?id=1", "entry /p?id=2"},
		walkSite(t, routes, "/", crawl.WalkOptions{Match: regexp.MustCompile("id=")}))
}

func TestWalkByNextSelector(t *testing.T) {
	s := newSite(map[string]any{"/": `<p>Ada <a class=on href=/zwei>Fortsetzung</a>`, "/zwei": "<p>Bo"})
	c := newCrawler(t, crawl.Options{Fetcher: s.fetch, Selectors: crawl.Selectors{Next: ".on"}})
	assert.Equal(t, []string{"list /", "list /zwei"}, walked(t, c, "/", crawl.WalkOptions{}))
}

func TestWalkSitemaps(t *testing.T) {
	var zipped bytes.Buffer
	z := gzip.NewWriter(&zipped)
	_, _ = fmt.Fprintf(z, "<urlset><url><loc>\n %s/staff/1 </loc></url><url><loc>%[1]s/news</loc></url></urlset>",
		origin)
	require.NoError(t, z.Close())
	routes, _ := staff()
	routes["/"], routes["/robots.txt"] = "<p>Start", typed("text/plain", "Sitemap: "+origin+"/maps")
	routes["/maps"] = typed("application/xml",
		`<?xml version="1.0"?><sitemapindex><sitemap><loc>/a.xml.gz</loc></sitemap>
		<sitemap><loc>/maps</loc></sitemap><sitemap><loc>/gone.xml</loc></sitemap><sitemap><loc>/cut.xml</loc></sitemap>
		<sitemap><loc>/b.txt</loc></sitemap></sitemapindex>`)
	routes["/a.xml.gz"] = typed("application/gzip", zipped.String())
	routes["/cut.xml"] = typed("text/xml", "<urlset><url><loc>/staff/2</loc></url><url><lo")
	routes["/b.txt"] = typed("text/plain", "\ufeff"+origin+"/staff/3\r\n"+origin+"/staff/1\r\n")
	opts := crawl.WalkOptions{Sitemaps: true, Match: regexp.MustCompile(`/staff/\d$`)}
	want := []string{"entry /staff/1", "not_found /gone.xml", "truncated /cut.xml", "entry /staff/2", "entry /staff/3"}
	assert.Equal(t, append([]string{"list /"}, want...), walkSite(t, routes, "/", opts))
	opts.Sitemaps = false
	assert.Equal(t, want, walkSite(t, routes, "/maps", opts))
	assert.Equal(t, want[:1], walkSite(t, routes, "/a.xml.gz", opts))
}

func TestWalkResumesAndAsksOnlyForChanges(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		routes, order := staff()
		s, store := newSite(routes), memory.NewStore()
		downloads := 0
		fresh := func() *crawl.Crawler { // As after a restart.
			return newCrawler(t, crawl.Options{Store: store, IgnoreRobots: true, Delay: time.Second,
				Fetcher: func(r *http.Request) (*http.Response, error) {
					time.Sleep(time.Millisecond)
					resp, err := s.fetch(r)
					if strings.HasPrefix(r.URL.Path, "/staff/") { // The lists have no validator.
						resp.Header.Set("ETag", strconv.Itoa(len(fmt.Sprint(routes[r.URL.Path]))))
						if r.Header.Get("If-None-Match") == resp.Header.Get("ETag") {
							resp.StatusCode = http.StatusNotModified
						} else {
							downloads++
						}
					}
					return resp, err
				}})
		}
		for doc, err := range fresh().Walk(t.Context(), origin+"/staff", &people) {
			require.NoError(t, err)
			if strings.HasSuffix(doc.URL, "/staff/7") {
				break
			}
		}
		assert.Equal(t, order, walked(t, fresh(), "/staff", people))
		assert.Len(t, s.requests(), len(order), "no page was asked for twice")

		routes["/staff/9"], downloads = "<p>Eine neue Kollegin", 0
		began := time.Now()
		assert.Equal(t, order, walked(t, fresh(), "/staff", people))
		assert.Len(t, s.requests(), 2*len(order))
		assert.Equal(t, 1, downloads)
		assert.GreaterOrEqual(t, time.Since(began), time.Duration(len(order)-1)*time.Second)

		for _, c := range []struct {
			before time.Time
			want   int
		}{{began, 0}, {time.Now().Add(time.Second), len(order)}, {time.Now().Add(time.Second), 0}} {
			n, err := fresh().Prune(t.Context(), c.before)
			require.NoError(t, err)
			assert.Equal(t, c.want, n)
		}
	})
}

func TestWalkOnASiteInTrouble(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		routes, order := staff()
		busy := true
		routes["/staff/1"] = func(w http.ResponseWriter, r *http.Request) {
			if busy = !busy; busy {
				typed("text/html", "<p>Ada")(w, r)
				return
			}
			w.Header().Set("Retry-After", "30")
			w.WriteHeader(http.StatusTooManyRequests)
		}
		assert.Equal(t, order, walkSite(t, routes, "/staff", people))
	})

	routes, list := map[string]any{}, ""
	for n := range 50 {
		routes[fmt.Sprint("/staff/", n)], list = 502, list+fmt.Sprintf("<p><a href=/staff/%d>Person</a>", n)
	}
	routes["/"] = list
	got := walkSite(t, routes, "/", people)
	assert.Len(t, got, 12)
	assert.Equal(t, "truncated /staff/10", got[11])
}

func TestADeadSiteNamesItsCause(t *testing.T) {
	public := func(context.Context, string) ([]netip.Addr, error) {
		return []netip.Addr{netip.MustParseAddr("203.0.113.1")}, nil
	}
	for want, opts := range map[string]crawl.Options{
		"HTTP 503 Service Unavailable": {Fetcher: newSite(map[string]any{"/robots.txt": 503}).fetch},
		"no connection to the site": {Lookup: public, Dial: func(context.Context, string, string) (net.Conn, error) {
			return nil, &net.OpError{Op: "dial", Err: net.ErrClosed}
		}},
		"unknown host": {Lookup: func(context.Context, string) ([]netip.Addr, error) {
			return nil, &net.DNSError{IsNotFound: true}
		}},
	} {
		_, err := newCrawler(t, opts).Crawl(t.Context(), origin)
		assert.ErrorContains(t, err, origin+"/: "+want)
	}
}

func TestWalkTurnsPagesByAnUnknownParameter(t *testing.T) {
	for _, label := range []string{"Weiter", "%[2]d"} {
		routes := map[string]any{"/l?id=5&s=4": "Ole"}
		for i, path := range []string{"/l?id=5", "/l?id=5&s=2", "/l?id=5&s=3"} {
			routes[path] = fmt.Sprintf(`<p>Team %c<p><a href="?id=5&s=%d">`+label+`</a>`, 'A'+i, i+2)
		}
		assert.Equal(t, []string{"list /l?id=5", "list /l?id=5&s=2", "list /l?id=5&s=3", "list /l?id=5&s=4"},
			walkSite(t, routes, "/l?id=5", crawl.WalkOptions{}), label)
	}
}

func TestWalkLeavesOutSessionIDs(t *testing.T) {
	const own = "/staff/2?sid=0123456789abcdef0123456789abcdef"
	for _, links := range [][2]string{
		{"/staff/1;jsessionid=ID.node1", "/staff;jsessionid=ID.node1?page=2"},
		{"/staff/1?sid=ID", "/staff?sid=ID&page=2"},
		{"/staff/1?osCsid=ID", "/staff?page=2&osCsid=ID"},
	} {
		list := fmt.Sprintf(`<a href=%q>Ada</a> <a href=%q>Timo</a> <a href=%q>Weiter</a>`, links[0], own, links[1])
		routes := map[string]any{
			"/staff": strings.ReplaceAll(list, "ID", strings.Repeat("7F", 16)), "/staff?page=2": "Niemand",
			"/staff/1": "Ada", own: "Timo",
		}
		assert.Equal(t, []string{"list /staff", "entry /staff/1", "entry " + own, "list /staff?page=2"},
			walkSite(t, routes, "/staff", people))
	}
}
