package admin_test

import (
	"context"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/PuerkitoBio/goquery"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.yaml.in/yaml/v3"

	"github.com/assay/assay"
	"github.com/assay/assay/adapter/memory"
	"github.com/assay/assay/catalog"
	"github.com/assay/assay/catalog/admin"
	"github.com/assay/assay/internal/web"
)

func TestNewRefusesBadConfiguration(t *testing.T) {
	cat, err := catalog.New(memory.NewStore(), nil)
	require.NoError(t, err)
	_, err = admin.New(cat, nil, nil)
	assert.Equal(t, assay.KindInvalidInput, assay.KindOf(err), "no authentication")
	_, err = admin.New(nil, byHeader, nil)
	assert.Equal(t, assay.KindInvalidInput, assay.KindOf(err), "no catalog")
	for _, opts := range []admin.Options{
		{Language: "fr"}, {Poll: -1}, {MaxBodyBytes: -1}, {TrustedOrigins: []string{"tools.example"}},
	} {
		_, err = admin.New(cat, byHeader, &opts)
		assert.Equal(t, assay.KindInvalidInput, assay.KindOf(err), "%+v", opts)
	}
}

func TestEveryRouteIsGuarded(t *testing.T) {
	h := newFixture(t, memory.NewStore(), serveSite).admin()
	c := client{t, h}
	for _, route := range h.(*web.App).Routes() {
		if strings.HasPrefix(route, "GET /static/") {
			continue
		}
		route = regexp.MustCompile(`\{\w+\}`).ReplaceAllString(strings.TrimSuffix(route, "{$}"), "x")
		c.expect(401, route, nil, "User", "")
		if !strings.HasPrefix(route, "GET ") {
			c.expect(403, route, nil, "Sec-Fetch-Site", "cross-site")
		}
	}
	assert.Contains(t, c.expect(401, "GET /", nil, "User", "", "Accept", "text/html", "Accept-Language", "de"),
		"Nicht angemeldet")
}

func TestPublishing(t *testing.T) {
	cat, err := catalog.New(memory.NewStore(), nil)
	require.NoError(t, err)
	h, err := admin.New(cat, byHeader, nil)
	require.NoError(t, err)
	client{t, h}.expect(501, "POST /api/publish", nil)
	assert.NotContains(t, client{t, h}.expect(200, "GET /", nil), "api/publish")

	h, err = admin.New(cat, byHeader, &admin.Options{Publish: func(context.Context) error { panic("no folder") }})
	require.NoError(t, err)
	client{t, h}.expect(500, "POST /api/publish", nil)
	client{t, h}.expect(500, "POST /api/publish", nil) // The first has let go of its lock.
	assert.NotContains(t, client{t, h}.expect(200, "GET /api/changes", nil), "site.publish")
}

// Every link must stay under the prefix and lead to a page, on which crawled text
// is text and each input has a name that a screen reader can say.
func TestEveryLink(t *testing.T) {
	for name, f := range map[string]*fixture{
		"empty": newFixture(t, memory.NewStore(), serveSite), "filled": filled(t, "/markup"),
	} {
		mux := http.NewServeMux()
		mux.Handle("/tools/admin/", f.admin())
		c := client{t, mux}
		queue, seen := []*url.URL{{Path: "/tools/admin/"}}, map[string]bool{}
		for ; len(queue) > 0; queue = queue[1:] {
			at := queue[0]
			body := c.expect(200, "GET "+at.String(), nil, "Accept-Language", "de-AT,en;q=0.5")
			if !strings.HasPrefix(body, "<!doctype") {
				continue
			}
			page, err := goquery.NewDocumentFromReader(strings.NewReader(body))
			require.NoError(t, err)
			assert.Equal(t, "de", page.Find("html").AttrOr("lang", ""))
			assert.Zero(t, page.Find(`main script, main img, [style], [href^="javascript:"]`).Length(), at)
			assert.Empty(t, regexp.MustCompile(`.{0,40}(%!|ZgotmplZ|(<|&lt;)(no value|nil))`).FindString(body), at)
			unnamed := page.Find("input, select, textarea").Not("[type=hidden], [aria-label], label *")
			assert.Zero(t, unnamed.Length(), at)
			for _, link := range page.Find("[href], [src]").EachIter() {
				next, err := at.Parse(link.AttrOr("href", link.AttrOr("src", "")))
				require.NoError(t, err)
				if next.Fragment = ""; next.Host == "" && !next.Query().Has("lang") && !seen[next.String()] {
					seen[next.String()], queue = true, append(queue, next)
				}
			}
		}
		assert.Greater(t, len(seen), map[string]int{"empty": 10, "filled": 60}[name])
	}
}

func TestDashboardSaysWhenTheSiteIsBehind(t *testing.T) {
	f := filled(t)
	c := client{t, f.admin()}
	c.expect(204, "POST /api/publish", nil)
	assert.NotContains(t, c.expect(200, "GET /", nil), ">Changed since<")
	c.expect(200, "POST /api/sources/"+f.id("/tutor")+"/fields/leitung/decision", object{
		"action": "accept", "revision": f.field("/tutor", "leitung").Revision,
	})
	assert.Contains(t, c.expect(200, "GET /", nil), ">Changed since<")

	page, err := goquery.NewDocumentFromReader(strings.NewReader(c.expect(200, "GET /activity?lang=de", nil)))
	require.NoError(t, err)
	assert.Equal(t, []string{
		"ada · Wert angenommen · Tutor für Statistik · Leitung", "ada · Website veröffentlicht",
		"setup · Lauf gestartet (3)",
		"setup · Quellen importiert (3)", "setup · Kategorie gespeichert · Forschungsprojekte",
	}, page.Find("#changes li > :first-child").Map(func(_ int, s *goquery.Selection) string { return s.Text() }))
}

func TestNewFieldStartsInAGroupThatTheTemplateShows(t *testing.T) {
	f := newFixture(t, memory.NewStore(), serveSite)
	c := client{t, f.admin()}
	c.expect(200, "POST /api/import/categories", projects+"template: '{group.team}'\n")
	form := c.expect(200, "GET /categories/projekt/new-field", nil)
	page, err := goquery.NewDocumentFromReader(strings.NewReader(form))
	require.NoError(t, err)
	assert.Equal(t, "Team", page.Find("#group [selected]").Text())
	assert.Contains(t, page.Find("#group [value=basis]").Text(), "not in the template")
}

func TestLanguageChoiceIsRemembered(t *testing.T) {
	c := client{t, newFixture(t, memory.NewStore(), serveSite).admin()}
	assert.Contains(t, c.expect(200, "GET /", nil, "Accept-Language", "fr"), "<h1>Dashboard</h1>")
	cookie, _, _ := strings.Cut(c.send("GET /?lang=de", nil).Header().Get("Set-Cookie"), ";")
	assert.Contains(t, c.expect(200, "GET /", nil, "Accept-Language", "en", "Cookie", cookie), "<h1>Übersicht</h1>")
}

func TestEveryTextIsTranslated(t *testing.T) {
	read := func(pattern string) string {
		names, err := filepath.Glob(pattern)
		require.NoError(t, err)
		var all []byte
		for _, name := range names {
			file, err := os.ReadFile(name)
			require.NoError(t, err)
			all = append(all, file...)
		}
		return string(all)
	}
	var german map[string]string
	require.NoError(t, yaml.Unmarshal([]byte(read("pages/de.yaml")), &german))
	source := read("pages/*.html") + read("pages/*.tmpl") + read("pages.go") + read("view.go")
	verbs := regexp.MustCompile(`%[.0-9]*[a-z%]`)
	for _, m := range regexp.MustCompile(`(?:\bt |\.Text\(|Label: |title(?::| =) |\{"/[^"]*", "[^"]*", )"([^"]+)"`).
		FindAllStringSubmatch(source, -1) {
		assert.NotEmpty(t, german[m[1]], "no German for %q", m[1])
	}
	for english, text := range german {
		assert.True(t, strings.Contains(source, `"`+english+`"`), "%q is not used", english)
		assert.Equal(t, verbs.FindAllString(english, -1), verbs.FindAllString(text, -1), english)
	}
	var terms map[string]map[string][]string
	require.NoError(t, yaml.Unmarshal([]byte(read("pages/terms.yaml")), &terms))
	for set, values := range terms {
		for value, names := range values {
			require.GreaterOrEqual(t, len(names), 2, "%s %s", set, value)
			assert.Subset(t, []string{"ok", "warn", "bad", "info"}, names[2:], "%s %s", set, value)
		}
	}
}
