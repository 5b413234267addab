package crawl_test

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/assay/assay"
	"github.com/assay/assay/crawl"
)

func TestWallIsAnErrorOrAWarning(t *testing.T) {
	for wall, kind := range map[string]assay.Kind{
		`<h1>Please verify that you are human</h1>`: assay.KindAuth,
		`<h1>Login</h1><input type=password>`:       assay.KindAuth,
		`<h1>This domain is for sale</h1>`:          assay.KindNotFound,
		`<h1>Seite nicht gefunden</h1>`:             assay.KindNotFound,
		`<h1>Down for maintenance</h1>`:             assay.KindOverloaded,
	} {
		s := linked("/", "/team Team")
		s.routes["/team"] = wall
		_, err := crawlSite(t, s, "/team", crawl.Options{})
		require.ErrorIs(t, err, crawl.ErrWall)
		assert.Equal(t, kind, assay.KindOf(err))

		doc, err := crawlSite(t, s, "/", crawl.Options{})
		require.NoError(t, err)
		require.Equal(t, []assay.Kind{kind}, kindsOf(doc))
		assert.Equal(t, doc.URL+"team", doc.Warnings[0].URL)
		assert.Len(t, doc.Pages, 1)
	}
}

func TestUnreadPagesOfAList(t *testing.T) {
	const pager = `<p class=pager><a href="/?page=1">1</a> <a href="/?page=2">2</a> <a href="/?page=3">3</a>`
	s := newSite(map[string]any{
		"/": "<p>Ada" + pager, "/?page=1": "<p>Ada" + pager, "/?page=2": "<p>Timo" + pager,
		"/?page=3": "<p>Ole" + pager,
	})
	doc, err := crawlSite(t, s, "/", crawl.Options{MaxPages: 2})
	require.NoError(t, err)
	require.Equal(t, []assay.Kind{assay.KindTruncated}, kindsOf(doc))
	assert.Equal(t, doc.URL+"?page=3", doc.Warnings[0].URL)

	doc, err = crawlSite(t, s, "/", crawl.Options{MaxPages: 3})
	require.NoError(t, err)
	assert.Empty(t, doc.Warnings)

	s.routes["/?page=3"] = 503
	doc, err = crawlSite(t, s, "/", crawl.Options{})
	require.NoError(t, err)
	assert.Equal(t, []assay.Kind{assay.KindOverloaded, assay.KindTruncated}, kindsOf(doc))

	doc, err = crawlSite(t, newSite(map[string]any{"/": "<p>Ada<button>Load more</button>"}), "/", crawl.Options{})
	require.NoError(t, err)
	assert.Equal(t, []assay.Kind{assay.KindTruncated}, kindsOf(doc))
}

func TestSitemapTellsOfUnlinkedPages(t *testing.T) {
	for paths, want := range map[string][]assay.Kind{
		"/ /team/ /datenschutz /intern/a /bericht.pdf": nil,
		"/ /team /hof/1": {assay.KindTruncated},
	} {
		var file bytes.Buffer
		w := gzip.NewWriter(&file)
		_, err := fmt.Fprintf(w, "<urlset><url><loc>%s</loc></url></urlset>",
			strings.ReplaceAll(paths, " ", "</loc></url><url><loc>"))
		require.NoError(t, err)
		require.NoError(t, w.Close())
		s := linked("/", "/team Team")
		s.routes["/robots.txt"] = "Sitemap: /map.xml.gz\nUser-agent: assay\nDisallow: /intern"
		s.routes["/map.xml.gz"] = typed("application/gzip", file.String())
		doc, err := crawlSite(t, s, "/", crawl.Options{})
		require.NoError(t, err)
		assert.Equal(t, want, kindsOf(doc), paths)
	}
}

func TestEqualValuesStayAndTheFrameGoes(t *testing.T) {
	const (
		menu    = `<nav><a href="/a">Aquarell</a><a href="/b">Chor</a></nav>`
		address = "Volkshaus, Markt 2, 00123 Talbach"
		motto   = "Ein Haus für alle, die etwas lernen wollen"
	)
	for _, layout := range []string{
		`<header>MOTTO</header><main>%s</main><footer>ADDRESS</footer>`,
		`<main>%s</main><aside>MOTTO</aside><div>ADDRESS</div>`,
		`<main>%s<footer>ADDRESS</footer></main><aside>MOTTO</aside>`,
		`<div>MOTTO</div><div>%s</div><div id="footer">ADDRESS</div>`,
		`<div>MOTTO</div><article>%s</article><div>ADDRESS</div>`,
		`<p>MOTTO</p>%s<p>ADDRESS</p>`,
	} {
		layout = strings.NewReplacer("MOTTO", motto, "ADDRESS", address).Replace(layout)
		routes := map[string]any{}
		for path, name := range map[string]string{"/": "Töpfern", "/a": "Aquarell", "/b": "Chor"} {
			routes[path] = menu + fmt.Sprintf(layout,
				"<h1>"+name+"</h1><p>Für Anfänger ohne Vorkenntnisse geeignet<p>Zum "+
					name+`<p>ausgebucht<div class="card"><div class="card-footer">49 €</div></div>`)
		}
		doc, err := crawlSite(t, newSite(routes), "/", crawl.Options{})
		require.NoError(t, err)
		for text, n := range map[string]int{"Für Anfänger": 3, "ausgebucht": 3, "49 €": 3, address: 1, motto: 1} {
			assert.Equal(t, n, strings.Count(doc.Text, text), "%s in %s", text, layout)
		}
	}
}

func TestEqualMetadataOfTwoThingsStays(t *testing.T) {
	page := func(name string) string {
		return `<a href="/b">` + name + `</a><script type="application/ld+json">[{"@type": "WebSite", "name": "Laden"},
			{"@type": "Product", "name": "` + name + `", "price": 49}]</script>`
	}
	doc, err := crawlSite(t, newSite(map[string]any{"/": page("Zelt"), "/b": page("Matte")}), "/", crawl.Options{})
	require.NoError(t, err)
	var values []string
	for _, m := range doc.Metadata {
		values = append(values, m.Value)
	}
	assert.Equal(t, []string{"Laden", "Zelt", "49", "Matte", "49"}, values)
}
