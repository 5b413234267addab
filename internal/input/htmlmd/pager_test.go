package htmlmd

import (
	"net/url"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestContinuations(t *testing.T) {
	for _, c := range [][2]string{
		{`<link rel="next" href="/l/zwei">`, "/l/zwei"},
		{`<a href="/l/b">Nächste Seite »</a>`, "/l/b"},
		{`<a href="/l?offset=20">Weiter</a>`, "/l?offset=20"},
		{`<a href="?n=20">Next ›</a>`, "/a/b.html?n=20"},
		{`<a href="/l/page/2/">« Older posts</a>`, "/l/page/2/"},
		{`<a href="/l?tx_news%5BcurrentPage%5D=2">»</a>`, "/l?tx_news%5BcurrentPage%5D=2"},
		{`<a href="/l/x" aria-label="Go to next page"><svg></svg></a>`, "/l/x"},
		{`<a href="/l?c=x">Mehr laden</a>`, "/l?c=x"},
		{`<ul class="pagination"><li><a href="/l1">1</a><li><a href="/l2">2</a><li class=next><a href="/l3"></a>`,
			"/l3 /l2"},
		{`Seite 1 <a href="/l-seite-2.html">2</a> <a href="/l-seite-3.html">3</a>`, "/l-seite-2.html /l-seite-3.html"},
		{`<a href="/a">A</a> <a href="/b">B</a> <a href="/c">C</a> <a href="/d">D</a>`, "/b /c /d"},
		{`<b>1</b> <a href="?s=2">[2]</a> <a href="?s=3">[3]</a>`, "/a/b.html?s=2"},
		{`<a href="/l?start=0">1-10</a> <a href="/l?start=10">11–20</a>`, "/l?start=10"},
		{`<a href="/l?page=2">weiterblättern</a> <a href="/m?page=2">Suivant</a>`, "/l?page=2 /m?page=2"},
		{`<a href="?s=2">Weiter</a> Ada <a href="?s=2">Weiter</a>`, "/a/b.html?s=2"},

		{`<link rel="next" title="Torf im Winter" href="/torf"><a rel="next" href="/torf">Torf im Winter</a>`, ""},
		{`<p>Ein Anreißer <a href="/artikel/2">weiter</a> <a href="/team">Mehr</a>`, ""},
		{`<link rel="next" title="Torf" href="/?p=29"><a rel="next" href="/torf/">Next »</a>`, ""},
		{`Ada <a href="?person=7">mehr</a> Timo <a href="?person=9">mehr</a>`, ""},
		{`<a href="?size=38">38</a> <a href="?size=39">39</a> <a href="?id=2">2</a>`, ""},
		{`<a class="carousel-next" href="#slides">Next</a>`, ""},
		{`<a href="/kalender?tag=2">2</a> <a href="/archiv/2031">2031</a>`, ""},
		{`<div class=pager><a rel="prev" href="/l?page=1">Zurück</a><a href="/l?page=1">1</a> 2</div>`, ""},
	} {
		got := strings.Join(convert(t, c[0], Options{}).Continues, " ")
		assert.Equal(t, c[1], strings.ReplaceAll(got, "https://site.example", ""), c[0])
	}
}

func TestLoadsMore(t *testing.T) {
	for src, want := range map[string]bool{
		`<button>Load more</button>`:               true,
		`<a href="#">Weitere Mitglieder laden</a>`: true,
		`<button disabled>Mehr laden</button>`:     false,
		`<button>Mehr anzeigen</button>`:           false,

		`<input type=hidden name=page value=2><button>Weiter</button>`:      true,
		`<select name=seite><option value=1>1<option value=2>2</select>`:    true,
		`<input type=radio name=p value=2>`:                                 true,
		`<button onclick="location.href='/l?page=2'">Weiter</button>`:       true,
		`<input type=hidden name=page value=1><input name=persons value=2>`: false,
		`<select name=per_page><option value=2>2</select>`:                  false,
	} {
		assert.Equal(t, want, convert(t, src, Options{}).LoadsMore, src)
	}
}

func TestAPlainNextToTheFollowingNumber(t *testing.T) {
	for link, want := range map[[2]string]bool{
		{"/staff/", "2.html"}: true, {"/staff", "/staff/2/"}: true, {"/staff/2.html", "3.html"}: true,
		{"/team9.html", "team10.html"}: true, {"/staff/2.html", "7.html"}: false, {"/news/4711", "4712"}: false,
		{"/blog/", "2-gute-gruende"}: false,
	} {
		base, err := url.Parse("https://site.example" + link[0])
		require.NoError(t, err)
		assert.Equal(t, want, (&survey{base: base}).countsOn(link[1]), link)
	}
	assert.Len(t, convert(t, `<a href="2.html">Weiter</a>`, Options{}).Continues, 1)
}
