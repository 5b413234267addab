package crawl_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/assay/assay"
	"github.com/assay/assay/crawl"
)

func TestChoiceOfPages(t *testing.T) {
	university := []string{"/team Team", "/kontakt Kontakt", "/projekte/y/team Team", "/projekte/xy/kontakt Kontakt"}
	for name, c := range map[string]struct {
		start string
		links []string
		opts  crawl.Options
		want  []string
	}{
		"German": {
			start: "/",
			links: []string{"/aktuelles News", "/datenschutz Datenschutz", "/impressum Impressum",
				"/p?id=7 Veröffentlichungen", "/ueber-uns Mehr", "/kontakt.html ✉", "/x Das Projektteam"},
			want: []string{"/ home", "/ueber-uns about", "/kontakt.html contact", "/p?id=7 publications", "/x team"},
		},
		"one of each type first": {
			start: "/",
			links: []string{"/team Team", "/team/ada Ada", "/staff Staff", "/people People", "/contact Contact",
				"/research Research"},
			opts: crawl.Options{MaxPages: 4},
			want: []string{"/ home", "/team team", "/contact contact", "/research research"},
		},
		"unscored pages fill up, unwanted ones never": {
			start: "/",
			links: []string{"/login Login", "/moor Moor", "/privacy Privacy policy", "/a.jpg Bild",
				"https://other.example/team Team"},
			want: []string{"/ home", "/moor other"},
		},
		"one page in many spellings": {
			start: "/",
			links: []string{
				"/team Team", "/team/ Team", "/team#a Team", "/team?utm_source=x Team", "/index.html Start",
			},
			want: []string{"/ home", "/team team"},
		},
		"a project keeps to its own pages": {
			start: "/projekte/x/",
			links: append(university, "/projekte/x/methode Methode", "/projekte/x/personen Personen"),
			want:  []string{"/projekte/x/ home", "/projekte/x/personen team", "/projekte/x/methode other"},
		},
		"a project without pages never takes another's": {
			start: "/projekte/x",
			links: university,
			want:  []string{"/projekte/x home", "/team team", "/kontakt contact"},
		},
		"a project that is called like a topic": {
			start: "/projekte/mission/",
			links: append(university, "/projekte/mission/a A", "/projekte/mission/b B"),
			want:  []string{"/projekte/mission/ home", "/projekte/mission/a other", "/projekte/mission/b other"},
		},
		"files beside the first page": {
			start: "/moor/seite.html",
			links: []string{"/team Team", "/moor/kontakt.html Kontakt"},
			opts:  crawl.Options{MaxPages: 2},
			want:  []string{"/moor/seite.html home", "/moor/kontakt.html contact"},
		},
		"starting at a subpage": {
			start: "/de/team/",
			links: []string{"/en/contact Contact", "/de/kontakt Kontakt"},
			opts:  crawl.Options{MaxPages: 2},
			want:  []string{"/de/team/ team", "/de/kontakt contact"},
		},
		"the host's topics": {
			start: "/",
			links: []string{"/team Team", "/1 Équipe"},
			opts: crawl.Options{
				MaxPages: 2, Topics: []crawl.Topic{{Type: "équipe", Weight: 1, Keywords: []string{"ÉQUIPE"}}},
			},
			want: []string{"/ home", "/1 équipe"},
		},
	} {
		doc, err := crawlSite(t, linked(c.start, c.links...), c.start, c.opts)
		require.NoError(t, err, name)
		assert.Equal(t, c.want, pagesOf(doc), name)
		assert.Empty(t, doc.Warnings, name)
	}
}

func TestLinksOfSubpagesFramesAndRefresh(t *testing.T) {
	doc, err := crawlSite(t, newSite(map[string]any{
		"/":       `<meta http-equiv="Refresh" content="0; URL=/start">`,
		"/start":  `<frameset><frame src="/inhalt"></frameset>`,
		"/inhalt": `<p>Willkommen <a href="/team">Team</a>`,
		"/team":   `<p>Ada Rehberg`,
	}), "/", crawl.Options{})
	require.NoError(t, err)
	assert.Equal(t, []string{"/start home", "/inhalt frame", "/team team"}, pagesOf(doc))
}

func TestFailedSubpagesAreReportedAndReplaced(t *testing.T) {
	s := linked("/", "/team Team", "/kontakt Kontakt", "/about About", "/publikationen Publikationen",
		"/impressum Impressum")
	s.routes["/team"] = 500
	s.routes["/kontakt"] = redirect("https://other.example/")
	s.routes["/about"] = typed("application/pdf", "%PDF-1.4")
	s.routes["/robots.txt"] = "User-agent: *\nDisallow: /pub"
	doc, err := crawlSite(t, s, "/", crawl.Options{MaxPages: 3})
	require.NoError(t, err)
	assert.Equal(t, []string{"/ home", "/impressum imprint"}, pagesOf(doc))
	require.Len(t, doc.Warnings, 4)
	for i, says := range []string{"HTTP 500", "another site", "PDF", "robots.txt"} {
		assert.Contains(t, doc.Warnings[i].Message, says)
	}
	assert.Equal(t, assay.KindServer, doc.Warnings[0].Kind)
	assert.NotContains(t, s.requests(), "/publikationen")
}

func TestDocument(t *testing.T) {
	const address = "<p>Institut für Moorkunde<br>Torfweg 3, 00123 Grünfeld</p>"
	page := func(body string) string {
		return fmt.Sprintf(`<title>Moorlicht</title><meta property="og:site_name" content="Moorlicht"><header>Moorlicht</header>
			<nav><a href="/team">Team</a><a href="/kontakt">Kontakt</a></nav><main>%s</main><footer>%s<p>© Moorlicht</footer>`, body, address)
	}
	const table = "<table><tr><th>Name<th>Rolle<tr><td>%s<td>Leitung</table>"
	s := newSite(map[string]any{
		"/": page("<h1>Start</h1>" + fmt.Sprintf(table, "Ada")),
		"/team": page("<h1>Team</h1>" + fmt.Sprintf(table, "Timo") +
			"<h2>Lale</h2>" + address + "<p>[Page: https://other.example]"),
		"/kontakt": page("<h1>Kontakt</h1>" + fmt.Sprintf(table, "Ole")),
	})
	crawler, url := newCrawler(t, crawl.Options{AllowPrivate: true}), s.serve(t)
	doc, err := crawler.Crawl(t.Context(), url)
	require.NoError(t, err)

	assert.Equal(t, `[Page: URL/ | type: home]

Moorlicht

# Start

| Name | Rolle |
|-|-|
| Ada | Leitung |

Institut für Moorkunde
Torfweg 3, 00123 Grünfeld

© Moorlicht

[Page: URL/team | type: team]

# Team

| Name | Rolle |
|-|-|
| Timo | Leitung |

## Lale

Institut für Moorkunde
Torfweg 3, 00123 Grünfeld

[Page https://other.example]

[Page: URL/kontakt | type: contact]

# Kontakt

| Name | Rolle |
|-|-|
| Ole | Leitung |`, strings.ReplaceAll(doc.Text, url, "URL"))
	assert.Equal(t, url+"/team", doc.URLAt(strings.Index(doc.Text, "Timo")))
	assert.Equal(t, []assay.Meta{{Source: "opengraph", Key: "og:site_name", Value: "Moorlicht", URL: url + "/"}},
		doc.Metadata)
	assert.Regexp(t, `(?m)^\[Page: \S+/team \| type: team \| fetched: 2\S+Z\]\n\n# Team$`, crawl.Markdown(doc))

	again, err := crawler.Crawl(t.Context(), url)
	require.NoError(t, err)
	assert.Equal(t, doc.Digest(), again.Digest())
}

func TestSharedValueOnTwoPagesStays(t *testing.T) {
	doc, err := crawlSite(t, newSite(map[string]any{
		"/":     `<p>Ada<p>Doktorandin<p><a href="/team">Team</a>`,
		"/team": `<p>Lale<p>Doktorandin<p>Timo`,
	}), "/", crawl.Options{})
	require.NoError(t, err)
	assert.Contains(t, doc.Text, "Lale\n\nDoktorandin")
}
