package crawl_test

import (
	"context"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/assay/assay"
	"github.com/assay/assay/crawl"
)

func convertWith(t *testing.T, s crawl.Selectors, page string) (*assay.Document, error) {
	t.Helper()
	saved := crawl.Resource{ContentType: "text/html", Body: []byte(page)}
	return newCrawler(t, crawl.Options{Selectors: s}).Convert(t.Context(), saved)
}

func TestKeepAndDrop(t *testing.T) {
	const table = `<table><tr><th>Name<th class=x>Raum<th>Tel</tr> <tr class=a><td>Ada<td class=x>12<td>301</tr>
		<tr><td>Bo<td class=x>14<td>302</table>`
	for name, c := range map[string]struct{ keep, drop, page, want string }{
		"one part":       {"#b", "", `<title>Moor</title><p>a<div id=b><h2>B</h2><p>b</div><p>c`, "## B\n\nb"},
		"in page order":  {"i, b", "", `<p><b>eins</b>, und <i>zwei</i>`, "eins zwei"},
		"nested, once":   {"div", "", `<div>a<div>b</div></div><p>c`, "a\nb"},
		"drop in keep":   {"main", ".ad", `<main><p>a<p class=ad>b<p>c</main><p>d`, "a\n\nc"},
		"keep in drop":   {"p", "aside", `<p>a</p><aside><p>b</aside>`, "a"},
		"any attribute":  {`[data-Kind="a&b"]`, "", `<p DATA-KIND="a&amp;b">a<p data-kind=c>b`, "a"},
		"implied body":   {"html > body > p:first-child", "", "<meta charset=utf-8>\n<p>a<p>b", "a"},
		"class of body":  {"body.x > p", "", `<html><head><title>T</title></head><body class=x><p>a</p><div><p>b`, "a"},
		"implied tbody":  {"table > tbody > tr:nth-child(3) > td:first-child", "", table, "Bo"},
		"a column":       {"", ".x", table, "| Name | Tel |\n|-|-|\n| Ada | 301 |\n| Bo | 302 |"},
		"a cell's place": {"", ".a .x", table, "| Name | Raum | Tel |\n|-|-|-|\n| Ada | | 301 |\n| Bo | 14 | 302 |"},
		"a row":          {"", ".a", table, "| Name | Raum | Tel |\n|-|-|-|\n| Bo | 14 | 302 |"},
		"numbers apart":  {"", "s", `<p>12<s>x</s>34`, "12 34"},
		"a menu": {"nav", "", `<nav><ul class=menu><li><a href=/a>Ada</a><li><a href=/b>Bo</a></ul></nav><p>c`,
			"- Ada\n- Bo"},
		"comments": {".comments", "", `<div class=comments>a</div><div class=comments>Ein guter Text</div><p>c`,
			"a\nEin guter Text"},
		"hidden stays": {"p", "", `<p>Sichtbar<p hidden>Nie zu sehen`, "Sichtbar"},
		"style sheets": {"p", "",
			`<div><style>.o{text-decoration:line-through}</style></div><p><b class=o>9 €</b> 7 €`, "~~9 €~~ 7 €"},
	} {
		doc, err := convertWith(t, crawl.Selectors{Keep: c.keep, Drop: c.drop}, c.page)
		if assert.NoError(t, err, name) {
			assert.Equal(t, c.want, doc.Text, name)
		}
	}
}

func TestDroppedPartsStateNoMetadata(t *testing.T) {
	const page = `<meta name=author content=Ada><body itemscope itemtype=Product><main><p itemprop=price>7</main>
		<aside><p itemprop=price>9</aside>`
	want := []assay.Meta{
		{Source: "meta", Key: "author", Value: "Ada"}, {Source: "microdata", Key: "Product.price", Value: "7"},
	}
	for _, s := range []crawl.Selectors{{Keep: "main"}, {Drop: "aside"}} {
		doc, err := convertWith(t, s, page)
		require.NoError(t, err)
		assert.Equal(t, want, doc.Metadata)
	}
}

func TestSelectorsThatFail(t *testing.T) {
	_, err := crawl.New(&crawl.Options{Selectors: crawl.Selectors{Drop: "div["}})
	assert.ErrorContains(t, err, `drop: "div[" is not a CSS selector`)
	_, err = convertWith(t, crawl.Selectors{Keep: "#gone"}, "<p>Text")
	assert.ErrorIs(t, err, crawl.ErrNoMatch)
	_, err = convertWith(t, crawl.Selectors{Keep: "#gone"}, "<title>Just a moment...</title><p>Checking your browser")
	assert.ErrorIs(t, err, crawl.ErrWall)
}

func TestFollowReadsOnlyThoseLinks(t *testing.T) {
	s := newSite(map[string]any{
		"/p/x/": `<a href=/team>Team</a><ul class=l><li><a href=/p/y/>Ypsilon</a><li><a href=/leer>Leer</a></ul>
			<a href=/datenschutz><b>D</b></a>`,
		"/team": "<main>Team", "/p/y/": "<main>Y", "/datenschutz": "<main>D", "/leer": "<p>L",
	})
	doc, err := crawlSite(t, s, "/p/x/", crawl.Options{Selectors: crawl.Selectors{Keep: "main", Follow: ".l, b"}})
	require.NoError(t, err)
	assert.Equal(t, []string{"/p/x/ home", "/p/y/ other", "/datenschutz other"}, pagesOf(doc))
	require.Len(t, doc.Warnings, 2)
	assert.Equal(t, `the selector matches nothing to keep: "main"`, doc.Warnings[1].Message)

	doc, err = crawlSite(t, s, "/p/x/", crawl.Options{MaxPages: 2, Selectors: crawl.Selectors{Follow: ".l"}})
	require.NoError(t, err)
	require.Len(t, doc.Warnings, 1)
	assert.Equal(t, assay.KindTruncated, doc.Warnings[0].Kind)
}

func TestWithSelectorsSharesRobots(t *testing.T) {
	s := newSite(map[string]any{"/": "<p>a<p>b"})
	all := newCrawler(t, crawl.Options{Fetcher: s.fetch})
	first, err := all.WithSelectors(crawl.Selectors{Drop: "p + p"})
	require.NoError(t, err)
	for c, want := range map[*crawl.Crawler]string{all: "]\n\na\n\nb$", first: "]\n\na$"} {
		doc, err := c.Crawl(t.Context(), "moor.example")
		require.NoError(t, err)
		assert.Regexp(t, want, doc.Text)
	}
	assert.Equal(t, []string{"/robots.txt", "/", "/"}, s.requests())
}

func TestNoTypeOfPageSteersATerminal(t *testing.T) {
	const text = "Ada\x1b[2J\u202e\u009b Roth\r\n\tRaum 12\rTel. 301"
	c := newCrawler(t, crawl.Options{
		Converters: map[string]crawl.Converter{"text/csv": func(
			context.Context, crawl.Resource,
		) (*crawl.Content, error) {
			return &crawl.Content{Title: text, Markdown: text, Metadata: []assay.Meta{{Key: "k", Value: text}}}, nil
		}},
		Files: func(context.Context, assay.File) (*assay.Document, error) { return &assay.Document{Text: text}, nil },
	})
	const want = "Ada[2J Roth\n\tRaum 12\nTel. 301"
	for _, contentType := range []string{"text/plain", "text/markdown", "text/csv"} {
		doc, err := c.Convert(t.Context(), crawl.Resource{ContentType: contentType, Body: []byte(text)})
		require.NoError(t, err)
		assert.Equal(t, want, doc.Text)
		if contentType == "text/csv" {
			assert.Equal(t, []string{want, want}, []string{doc.Title, doc.Metadata[0].Value})
		}
	}
	doc, err := c.Convert(t.Context(), crawl.Resource{Body: []byte("%PDF-1.7")})
	require.NoError(t, err)
	assert.Equal(t, "Ada [2J      Roth \n\tRaum 12 Tel. 301", doc.Text, "every byte is where the layout has it")
}
