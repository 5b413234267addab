package htmlmd

import (
	"fmt"
	"html"
	"net/url"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/japanese"
	"golang.org/x/text/encoding/unicode"
)

func convert(t testing.TB, src string, opts Options) *Page {
	t.Helper()
	opts.URL = &url.URL{Scheme: "https", Host: "site.example", Path: "/a/b.html"}
	page, err := Convert([]byte(src), opts)
	require.NoError(t, err)
	return page
}

const content = "<main><p>Der Inhalt der Seite.</p></main>"

var markdownCases = map[string][2]string{
	"headings": {"<h1>A<br>B</h1><h2></h2><p>c<h3><div>D</div></h3>", "# A B\n\nc\n\n### D"},
	"lists": {"<ol start=3><li>a<ul><li>b<li><li><p>c<p>d</ul><li>e</ol>",
		"3. a\n   - b\n   - c\n     d\n4. e"},
	"address as a list": {"<ul><li>Torfweg 3<li>00123 Grünfeld</ul>", "Torfweg 3\n00123 Grünfeld"},
	"quotation":         {"a<blockquote>b<br>c</blockquote>d", "a\n\n> b\n> c\n\nd"},
	"definitions": {"<dl><dt>Leitung<dd><p>Ada</p><dt>Raum:<dd>12<dd>13</dl>",
		"Leitung: Ada\n\nRaum: 12\n13"},
	"preformatted":      {"<pre>a  b\nc</pre>", "a b\nc"},
	"struck and raised": {"<del>10 €</del> 10<sup>3</sup> m<sup>2</sup> CO<sub>2</sub>", "~~10 €~~ 10^3 m2 CO2"},
	"decomposed umlaut": {"Mu\u0308ller", "Müller"},
	"images": {`<img alt="Stiftung Moor"><img alt="IMG_1.jpg">a<img alt="@">b.example`,
		"![Stiftung Moor] a@b.example"},
	"icon ligature": {`<span class="material-icons">call</span>030 1`, "030 1"},
	"shown contact": {`<a href="tel:+493023125001">030 231 250 01</a> <a href="MAILTO:a%40b.example"></a>`,
		"030 231 250 01 a@b.example"},
	"adjacent links": {`<a href="/1">eins</a><a href="/2">zwei</a>`, "eins zwei"},
	"adjacent fields": {`<span class="role">Doktorand</span><span class="x">t@b.example</span>`,
		"Doktorand t@b.example"},
	"split address":    {`<span class="a">t</span><span class="b">@</span><span class="c">b.</span><span class="d">example</span>`, "t@b.example"},
	"drop cap":         {`<span class="cap">M</span><span class="caps">OOR</span>`, "MOOR"},
	"spans in a table": {"<table><caption>T</caption><tr><th colspan=2>A<th>B<tr><td rowspan=2>1<td>2<td rowspan=2>x|y<tr><td>3</table>", "T\n\n| A | A | B |\n|-|-|-|\n| 1 | 2 | x\\|y |\n| 1 | 3 | x\\|y |"},
	"lines in a cell":  {"<table><td>Ada<br>Timo<td><td>030 1<br>030 2</table>", "| Ada; Timo | 030 1; 030 2 |"},
	"hidden row": {"<table><tr hidden><td>alt<td>1<tr><td>neu<td>2</table><p>" + content,
		"| neu | 2 |\n\nDer Inhalt der Seite."},
	"stray table text": {"<table><form>a<tr><td>b<td>c</form></table>", "a\n\n| b | c |"},
	"unclosed link":    {`<nav><a href="/">Start<a href="/x">Mehr</nav>Text`, "Text"},
	"unclosed nav":     {`<nav><a href="/">Start</a>` + content, "Start\n\nDer Inhalt der Seite."},
	"unclosed svg":     {`<svg><title/><path d="M0"/><p>Text`, "Text"},
	"misnested":        {`<b>a<p>b</b>c</p>`, "a\n\nbc"},
	"contact in a menu": {`<nav><a href="/">Start</a> <a href="tel:0301234567">Anruf</a></nav>` + content,
		"Anruf (0301234567)\n\nDer Inhalt der Seite."},
	"dates in a menu": {`<ul class="archive"><li><a href="/1">12.03.2031</a></ul>` + content,
		"Der Inhalt der Seite."},
	"footer links":     {content + `<footer><ul><li><a href="/1">AGB</a><li><a href="/2">Presse</a><li><a href="/3">Jobs</a></ul>© Moor</footer>`, "Der Inhalt der Seite.\n\n© Moor"},
	"people as a menu": {`<ul class="team-menu"><li><a href="/1">Ada Rehberg</a></ul>`, "- Ada Rehberg"},
	"comments":         {content + `<div id="comments">Ruft mich an</div>`, "Der Inhalt der Seite."},
	"consent as subject": {content + `<div class="consent">Informed consent of all patients.</div>`,
		"Der Inhalt der Seite.\n\nInformed consent of all patients."},
	"banner in wrapper": {`<div class="has-cookie-bar"><p>Der Inhalt der Seite.</p><div class="cookieBar">Wir nutzen Cookies.</div></div>`, "Der Inhalt der Seite."},
	"hidden body":       {`<body style="display:none">Text`, "Text"},
	"hidden by class":   {content + `<p class="d-none">a<p class="d-none d-md-block">b<p style="VISIBILITY : hidden !important">c`, "Der Inhalt der Seite.\n\nb"},
	"tabs and slides":   {content + `<div role="tabpanel" hidden>a</div><ul class="slider"><li style="display:none">b</ul>`, "Der Inhalt der Seite.\n\na\n\n- b"},
	"noscript":          {content + `<noscript>Bitte JavaScript aktivieren</noscript><noscript><p>a@b.example</noscript>`, "Der Inhalt der Seite.\n\na@b.example"},
	"controls": {`<label>Land</label><select><option>Peru</select><textarea>x</textarea><button>Los</button>`,
		"Land"},
	"decoys": {`<style>.x{display:none}@media print{.y{display:none}}</style>a@<span class=x>1</span><i style="font-size:0">2</i><b class=y>b.example</b>`, "a@b.example"},
	"dialog with a title": {`<div aria-label="Cookie-Hinweis"><h1>Cookies</h1>Wir nutzen sie.</div>` + content,
		"Der Inhalt der Seite."},
	"numbers side by side": {`<span>Raum 12</span><span>030 231250</span> <b>Tel.</b><i>030 231251</i> <span>20</span><span>01</span>`, "Raum 12 030 231250 Tel. 030 231251 2001"},
	"footer partners":      {content + `<footer><ul><li><a href="//a.example">A</a><li><a href="//b.example">B</a><li><a href="//c.example">C</a></ul>`, "Der Inhalt der Seite.\n\n- A\n- B\n- C"},
	"saved twice as UTF-8": {"MÃ¼ller, StraÃŸe â€“ SÃO JOÃO", "Müller, Straße – SÃO JOÃO"},
	"ligatures":            {"Auf&zwnj;lage ﬁnden", "Auflage finden"},
	"equal columns":        {"<table><tr><td>A<td>5<td>5<tr><td>B<td>7<td>7</table>", "| A | 5 | 5 |\n| B | 7 | 7 |"},
	"table of roles":       {"<div role=table><div role=row><span role=cell>jan</span><span role=cell>b13</span></div></div>", "| jan | b13 |"},
	"records with parts": {"<table><tr><td><h2>Ada</h2><td><table><tr><td>Tel<td>1</table><td><img alt=ja></table>",
		"| Ada | Tel ¦ 1 | ![ja] |"},
	"footnotes": {"Roth<sup>1,2</sup> 500<sup>1,2</sup> 5 km<sup>2</sup> 1<sup>st</sup>",
		"Roth^1,2 500^1,2 5 km2 1st"},
	"formula":          {"<math><msup><mn>10</mn><mn>3</mn></msup></math>", "10^3"},
	"struck by style":  {`<span style="text-decoration: line-through">1. Mai</span> 2. Mai`, "~~1. Mai~~ 2. Mai"},
	"lines by style":   {`<span style="display:block">a</span><span class="d-block">b</span><p style="white-space:pre-line">c` + "\nd", "a\nb\n\nc\nd"},
	"address in spans": {`<span>Torfweg 3</span><span>28359 Bremen</span> <span style="a">Jahr 20</span><span style="a">31 Mai</span>`, "Torfweg 3 28359 Bremen Jahr 2031 Mai"},
	"labels": {`<b>Telefon</b>030 1 <b>Leitung:</b>Ada Roth<small>Chefin</small> <b>14:</b>30`,
		"Telefon 030 1 Leitung: Ada Roth Chefin 14:30"},
	"components":            {`<x-name>Ada</x-name><x-role>leitet</x-role><x-a><template shadowrootmode=open>Schatten</template></x-a>`, "Ada leitet\nSchatten"},
	"icons":                 {`<i class="fa fa-fax"></i>030 2 a<i class="fa fa-at"></i>b.example c<img src="/i/at.gif">d.example e<img alt="[at]">f.example`, "![Fax] 030 2 a@b.example c@d.example e@f.example"},
	"address in brackets":   {`Ada <ada@b.example> schreibt`, "Ada <ada@b.example> schreibt"},
	"counter":               {`<span data-to-value="250">0</span> Leute, <b>0</b> Unfälle`, "250 Leute, 0 Unfälle"},
	"item with a number":    {`<ol><li>a<li value=7>b<li>c</ol>`, "1. a\n7. b\n8. c"},
	"definition in a block": {`<dl><div><dt>Ort<dd><div>Bremen</div></div></dl>`, "Ort: Bremen"},
	"skip link":             {`<a class="sr-only" href="#c">Zum Inhalt</a>` + content, "Der Inhalt der Seite."},
	"hidden by a sheet":     {`<style>#a,.b{display:none}.c{display:none}:checked~.c{display:block}</style>` + content + `<p id=a>a<p class="x b">b<p class=c>c`, "Der Inhalt der Seite.\n\nc"},
	"shown by a script": {`<style>.b{display:none}</style><script>show()</script>` + content + `<p class=b>b`,
		"Der Inhalt der Seite.\n\nb"},
	"hidden otherwise": {content + `<p style="left:-10000px">a<p style="font-size:0">b<p class="hidden hover:underline">c<p style="display:none;display:block">d`, "Der Inhalt der Seite.\n\nd"},
	"list of titles":   {`<main><h1>Schriften</h1><div class=archive><a href=/1>Roth (2031): Moore im Wandel</a></div></main>`, "# Schriften\n\nRoth (2031): Moore im Wandel"},
	"labels of tabs":   {`<ul class="nav"><li><a href="#a">Leitung</a><li><a href="#b">Ehemalige</a></ul><div id=a class=tab-pane>Ada</div><div id=b class=tab-pane>Jan</div>`, "Leitung\nAda\n\nEhemalige\nJan"},
	"button as a heading": {`<h2><button>Leitung</button></h2><button class=accordion>Technik</button>`,
		"## Leitung\n\nTechnik"},
	"banner without a name": {`<div><p>Der Inhalt der Seite.<div id=x9><p>Wir nutzen Cookies.<p><button>Alle akzeptieren</button></div></div>`, "Der Inhalt der Seite."},
	"privacy notice": {content + `<div id=privacy>Wir verwenden keine Cookies. Ada Roth, 28359 Bremen</div>`,
		"Der Inhalt der Seite.\n\nWir verwenden keine Cookies. Ada Roth, 28359 Bremen"},
	"disguise stays": {"a [at] b.example", "a [at] b.example"},
}

func TestMarkdown(t *testing.T) {
	for name, c := range markdownCases {
		assert.Equal(t, c[1], convert(t, c[0], Options{}).Markdown, name)
	}
}

func TestDecodeEmails(t *testing.T) {
	for src, want := range map[string]string{
		"a.b(at)uni-x.example.":          "a.b@uni-x.example.",
		"a {ät} b (punkt) example":       "a@b.example",
		"Mail: a dot b AT c DOT example": "Mail: a.b@c.example",
		"E-Mail: a.b at c.example":       "E-Mail: a.b@c.example",
		`<span style="unicode-bidi:bidi-override;direction:rtl">elpmaxe.b@a</span>`:           "a@b.example",
		`<joomla-hidden-mail first="YQ==" last="Yi5leGFtcGxl">Geschützt</joomla-hidden-mail>`: "a@b.example",
		`<a href="javascript:linkTo_UnCryptMailto('nbjmup+bAc\/fybnqmf');">Mail</a>`:          "Mail (a@b.example)",
		"a@b[.]example":                                                             "a@b.example",
		"Find us at site.example":                                                   "Find us at site.example",
		"a@b.example Punkt zwei":                                                    "a@b.example Punkt zwei",
		`<a href="mailto:a@b.example">a(at)b.example</a>`:                           "a@b.example",
		`<a href="/cdn-cgi/l/email-protection#0160416330">Mail</a>`:                 "Mail (a@b1)",
		`<a href="#" data-mailto-token="ocknvq,cBd0gzcorng">Mail</a>`:               "Mail (a@b.example)",
		`<a href="javascript:linkTo_UnCryptMailto('nbjmup+bAc/fybnqmf');">Mail</a>`: "Mail (a@b.example)",
	} {
		assert.Equal(t, want, convert(t, src, Options{DecodeEmails: true}).Markdown)
	}
}

func TestLinks(t *testing.T) {
	page := convert(t, `<nav><a href="../team#x"><img alt="Team"></a></nav><a href=" c d.html?q=a b">Mehr</a>
		<a href="javascript:x()">a</a><a href="#top">b</a><template><a href="/t">c</a></template><frame src="/f">`, Options{KeepLinks: true})
	assert.Equal(t, []Link{
		{URL: "https://site.example/team", Text: "Team"},
		{URL: "https://site.example/a/c%20d.html?q=a%20b", Text: "Mehr"},
		{URL: "https://site.example/f", Frame: true},
	}, page.Links)
	assert.Equal(t, "[Mehr](https://site.example/a/c%20d.html?q=a%20b) a b", page.Markdown)
}

func TestMetadata(t *testing.T) {
	page := convert(t, `<title> Moor &amp; Mehr </title><meta name="Description" content="Über uns"><meta name="csrf-token" content="1">
		<meta property="og:site_name" content="Moorlicht"><script type="application/ld+json">{broken</script>
		<script type="application/ld+json">//<![CDATA[
		{"@graph": [{"name": "A &amp;
		B", "@type": ["Organization"], "address": {"@type": "PostalAddress", "postalCode": 1234}, "sameAs": ["x", "y"]}]} //]]></script>
		<div itemscope itemtype="https://schema.org/Person"><a itemprop="name" href="/p">Ada</a><a itemprop="email" href="mailto:a@b.example">Mail</a>
		<p itemprop="address" itemscope><span itemprop="streetAddress">Torfweg 3</span></div>`, Options{})
	var got []string
	for _, m := range page.Metadata {
		got = append(got, m.Source+" "+m.Key+"="+m.Value)
	}
	assert.Equal(t, "Moor & Mehr", page.Title)
	assert.Equal(t, []string{
		"meta description=Über uns", "opengraph og:site_name=Moorlicht",
		"jsonld Organization.name=A & B", "jsonld Organization.address.postalCode=1234",
		"jsonld Organization.sameAs=x", "jsonld Organization.sameAs=y",
		"microdata Person.name=Ada", "microdata Person.email=a@b.example",
		"microdata Person.address.streetAddress=Torfweg 3",
	}, got)
}

func TestNeedsScripts(t *testing.T) {
	for src, want := range map[string]bool{
		`<div id="root"></div><script src="a.js"></script>`:                                true,
		`<h1>Moor</h1><app-root>Loading…</app-root><script>boot()</script>`:                true,
		`<p>Bitte aktivieren Sie JavaScript.</p><script>boot()</script>`:                   true,
		`<div id="root"><p>Kurz, aber fertig.</p></div><script src="a.js"></script>`:       false,
		`<div id="app"></div><script></script>` + strings.Repeat("<p>Viel Text hier.", 20): false,
		`<p></p>`: false,
	} {
		assert.Equal(t, want, convert(t, src, Options{}).NeedsScripts, src)
	}
}

func TestDecode(t *testing.T) {
	for _, c := range []struct {
		enc          encoding.Encoding
		header, text string
	}{
		{unicode.UTF16(unicode.LittleEndian, unicode.UseBOM), "text/html; charset=utf-8", "<p>Größe"},
		{unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM), "", "<p>Größe"},
		{unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM), "", "\n<p>Größe"},
		{charmap.Windows1252, "", `<!-- <meta charset=koi8-r> -->Größe`},
		{unicode.UTF8, "text/html; charset=iso-8859-1", "<p>Größe"},
		{charmap.Windows1252, "", `<meta charset="utf-8">„Fluß“`},
		{charmap.ISO8859_2, "text/html; charset=utf-8", strings.Repeat(" ", 2000) + `<META CHARSET=iso-8859-2>Łódź`},
		{charmap.Windows1251, `text/html; charset="windows-1251"`, `<meta charset="koi8-r">Болото`},
		{japanese.ISO2022JP, "text/html; charset=iso-2022-jp", "湿原"},
	} {
		body, err := c.enc.NewEncoder().String(c.text)
		require.NoError(t, err)
		assert.Equal(t, c.text, string(Decode([]byte(body), c.header)))
	}
	assert.Equal(t, "Größe für", string(Decode([]byte("Größe f\xfcr"), "")), "a stray byte does not garble the rest")
}

func TestHostilePagesStayBounded(t *testing.T) {
	var reopened strings.Builder
	for i := range 200 {
		fmt.Fprintf(&reopened, "<b id=%d>", i)
	}
	for name, src := range map[string]string{
		"deep blocks": strings.Repeat("<div>", 20_000),
		"deep lists":  strings.Repeat("<ul><li>x<blockquote>", 5000),
		"deep tables": strings.Repeat("<table><tr><td>", 5000),
		"open fonts":  strings.Repeat("<font>x<br>", 5000),
		"reopened":    "<p>" + reopened.String() + strings.Repeat("<p>x", 5000),
		"spans": "<table><tr>" + strings.Repeat("<th colspan=999 rowspan=0>wide", 500) +
			strings.Repeat("<tr><td>x", 5000) + "</table>",
		"deep JSON-LD": `<script type="application/ld+json">` + strings.Repeat("[", 50_000) + "</script>",
	} {
		got := convert(t, src+"<p>Ende<p hidden>geheim", Options{}).Markdown
		assert.True(t, strings.Contains(got, "Ende") && !strings.Contains(got, "geheim"), name)
		assert.Less(t, len(got), 2*len(src)+2*tableSpare, name)
	}
	_, err := Convert([]byte(strings.Repeat("<br>", 101)), Options{MaxNodes: 100})
	require.ErrorIs(t, err, ErrTooManyNodes)
}

func FuzzConvert(f *testing.F) {
	for _, c := range markdownCases {
		f.Add([]byte(c[0]), false)
	}
	f.Add([]byte(`<script type=ld+json>{"@type":[1],"a":[{}]}</script><a itemscope itemprop=a data-cfemail=0041 data-mailto-token=x>`), true)
	f.Fuzz(func(t *testing.T, body []byte, options bool) {
		page := convert(t, string(Decode(body, "")), Options{DecodeEmails: options, KeepLinks: options})
		assert.True(t, utf8.ValidString(page.Markdown))
		assert.NotContains(t, page.Markdown, "\x00")
		assert.NotContains(t, page.Markdown, "\n\n\n")
		assert.Less(t, len(page.Markdown), 32*len(body)+2*tableSpare)

		// Escaped, any text is only text: none of it is lost, and none is added.
		text := clean(string(Decode(body, "")))
		assert.Equal(t, clean(text), convert(t, "<p>"+html.EscapeString(text), Options{}).Markdown)
	})
}
