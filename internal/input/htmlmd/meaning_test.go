package htmlmd

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

func check(t *testing.T, cases [][2]string) {
	t.Helper()
	for _, c := range cases {
		assert.Equal(t, c[1], convert(t, c[0], Options{}).Markdown, c[0])
	}
}

func TestNumbersStayApart(t *testing.T) {
	check(t, [][2]string{
		{`24<span class="cents">95</span> €`, "24 95 €"},
		{`<span class="int">24</span>95 €`, "24 95 €"},
		{`<b>24</b><span>95</span>`, "24 95"},
		{`<span>5,90 €</span><span>4,90 €</span><span>netto</span>`, "5,90 € 4,90 € netto"},
		{`<span>34,99€</span><span>34</span>`, "34,99€ 34"},
		{`<span>$5.90</span><span>$</span><span>4.90</span>`, "$5.90 $4.90"},
		{`<span>19</span><span>€</span><span>99</span> <b>€</b><b>5</b>`, "19€99 €5"},
		{`<b><span class="x-eur">24</span></b><b>95</b>`, "24 95"},
		{`24<span style="font-size:60%">95</span>`, "24 95"},
		{`<font size=5>24</font><font size=2>95</font>`, "24 95"},
		{`24<span style="position:relative;top:-4px">95</span>`, "24 95"},
		{`<div class="price"><span>24</span><span>95</span></div>`, "24 95"},
		{`<div style="display:flex"><span>3</span><span>1</span></div>`, "3 1"},
		{`<span>38</span><span>40</span><span>42</span>`, "38 40 42"},
		{`<i style="margin-right:4px">38</i><i style="margin-right:4px">40</i>`, "38 40"},
		{`3<span class="divider"></span>1 4<img src="a.png">2`, "3 1 4 2"},
		{`<time>2030</time><time>2031</time> <data>7</data>8`, "2030 2031 7 8"},
		{`<span class="a">24<span class="b">,</span></span><span class="c">95</span>`, "24,95"},
		{`<b>19</b><b>87</b> <strong>1</strong>987 <mark>030</mark>123`, "1987 1987 030123"},
		{`<span class="s1">19</span><span class="s2">87</span>`, "1987"},
		{`<p class=MsoNormal><span lang=DE>19</span><span lang=DE>87</span>`, "1987"},
		{`<span class="NormalTextRun SCXW1">19</span><span class="NormalTextRun SCXW1">87</span>`, "1987"},
		{`<span style="font-size:11pt">19</span><span style="font-size:11pt;color:red">87</span>`, "1987"},
		{`<p class="lead">Seit <span>19</span><span>87</span> hier`, "Seit 1987 hier"},
		{`<span class="digit">4</span><span class="digit">2</span> 12<wbr>34 5<!-- -->6`, "42 1234 56"},
		{`<span style="font-size:16px">030-2312-50</span><span style="font-size:medium">01</span>`, "030-2312-5001"},
		{`030 12<span class="x" style="display:none">9</span>34`, "030 1234"},
	})
}

func TestRaisedAndLoweredText(t *testing.T) {
	check(t, [][2]string{
		{`10<sup>−3</sup> 2<sup>n</sup> 2<sup>n+1</sup> x<sup>2</sup> s<sup>-1</sup>`, "10^−3 2^n 2^(n+1) x^2 s^-1"},
		{`12<sup>90 €</sup> 12<sup>,90</sup> 12,<sup>90</sup> <sup>$</sup>5`, "12^90 € 12,90 12,90 $5"},
		{`seit 2020.<sup>1</sup> 120<sup><a href="#f">[2]</a></sup> 7<sup>*</sup>`, "seit 2020.^1 120[2] 7*"},
		{`<sup>1</sup>500 Euro, 1<sup>1</sup>/<sub>2</sub> Tassen`, "1 500 Euro, 1 1/2 Tassen"},
		{`80 m<sup>2</sup>, 3<sup>rd</sup>, Moor<sup>®</sup>`, "80 m2, 3rd, Moor®"},
		{`340<a href="#fn4">4</a> 12<a role="doc-noteref" href="#n">3</a>`, "340 4 12^3"},
		{`<style>.h{vertical-align:super}.t{vertical-align: sub}</style>10<b class=h>5</b> 7<b class=t>8</b>`,
			"10^5 7_8"},
		{`FF<sub>16</sub> 17<sub>8</sub> H<sub>2</sub>SO<sub>4</sub> SO<sub>4</sub><sup>2-</sup>`,
			"FF16 17_8 H2SO4 SO4^2-"},
	})
}

func TestFormulas(t *testing.T) {
	const power = `<math><msup><mn>10</mn><mn>4</mn></msup></math>`
	check(t, [][2]string{
		{`<math><mn>2</mn><mfrac><mn>3</mn><mn>4</mn></mfrac></math> l`, "2 3/4 l"},
		{`<math><mfrac><mrow><mi>a</mi><mo>+</mo><mn>1</mn></mrow><mn>2</mn></mfrac></math>`, "(a+1)/2"},
		{`<math><msqrt><mn>16</mn></msqrt><mo>=</mo><mroot><mn>64</mn><mn>3</mn></mroot></math>`, "√(16)=64^(1/3)"},
		{`<math><msubsup><mi>x</mi><mn>1</mn><mn>2</mn></msubsup></math>`, "x_1^2"},
		{`<math><semantics><mn>5</mn><annotation>five</annotation></semantics></math>0`, "5 0"},
		{`<mjx-container><mjx-math aria-hidden="true">104</mjx-math><mjx-assistive-mml>` + power, "10^4"},
		{`Rund <span><span style="display:none">` + power + `</span><img aria-hidden="true" alt="{10^{4}}">`,
			"Rund 10^4"},
		{`Rund <script type="math/tex">10^4</script> ha`, "Rund 10^4 ha"},
		{`<span>Rund ` + power + ` ha</span>`, "Rund 10^4 ha"},
	})
}

func TestTicks(t *testing.T) {
	for _, c := range [][3]string{
		{`<i class="bi bi-check2-circle"></i>`, `<i class="bi bi-x-lg"></i>`, "✓ | ✗"},
		{`<i class="fa-solid fa-circle-check fa-2x"></i>`, `<i class="fa fa-xmark"></i>`, "✓ | ✗"},
		{`<span class="feature--included"></span>`, `<div class="not-included"></div>`, "✓ | ✗"},
		{`<span class="material-icons">done</span>`, `<span class="material-icons">close</span>`, "✓ | ✗"},
		{`<svg><use xlink:href="s.svg#icon-tick"/></svg>`, `<svg class="lucide lucide-x"></svg>`, "✓ | ✗"},
		{`<img src="/i/haken_gruen.gif">`, `<img src="/i/kreuz.png" alt="">`, "✓ | ✗"},
		{`<i aria-hidden="true">✔</i>`, `<i aria-hidden="true">✘</i>`, "✔ | ✘"},
		{`<svg><title>Yes</title></svg>`, `<span title="No"><svg></svg></span>`, "![Yes] | ![No]"},
		{`<img src=a.png title=ja>`, `<span role=img aria-label=nein></span>`, "![ja] | ![nein]"},
		{`<input type=radio checked>`, `<span role=checkbox aria-checked=false></span>`, "[x] | [ ]"},
		{`<svg><path d="M1 5l3 3"/></svg>`, `<svg><path d="M1 1l8 8"/></svg>`, "![icon jcj] | ![icon wjc]"},
	} {
		src := "<table><tr><th>A<th>B<th>C<tr><td>Sauna<td>" + c[0] + "<td>" + c[1] + "</table>"
		check(t, [][2]string{{src, "| A | B | C |\n|-|-|-|\n| Sauna | " + c[2] + " |"}})
	}
	check(t, [][2]string{
		{`<table><tr><td>Sauna<td class=yes><td class=no></table>`, "| Sauna | ✓ | ✗ |"},
		{`<ul><li class="yes">Aufzug<li class="feature no">Garten<li class="no-wrap">Hof</ul>`,
			"- ✓ Aufzug\n- ✗ Garten\n- Hof"},
		{`<div>WLAN <i class="icon-check"></i></div><div>Bad <i class="icon-cross"></i></div>`, "WLAN ✓\nBad ✗"},
		{`<p><label><input type=checkbox checked>Bad</label><label><input type=checkbox>Hof</label>`,
			"[x] Bad [ ] Hof"},
		{`<p><a href="/x"><i class="fa fa-times"></i></a><i class="fa fa-phone" title=Anruf></i>Text`, "Text"},
	})
}

func TestUnlikeIconsStayUnlike(t *testing.T) {
	for _, pair := range [][2]string{
		{`<b class="i">&#xe5ca;</b>`, `<b class="i">&#xe5cd;</b>`},
		{`<b style="color:#0a0">●</b>`, `<b style="color:#ccc">●</b>`},
		{`<img src="data:image/png;base64,AA1">`, `<img src="data:image/png;base64,AA2">`},
		{` <div><picture><img src="91.png"></picture></div>`, ` <div><picture><img src="92.png"></picture></div>`},
		{`<img data-src="91.png" src="blank.gif">`, `<img data-src="92.png" src="blank.gif">`},
		{`<span style="background:url(1.svg)"></span>`, `<span style="background:url(2.svg)"></span>`},
		{`<svg><polyline points="1 2"/></svg>`, `<svg><polyline points="3 4"/></svg>`},
		{`<svg><circle fill="#0a0"/></svg>`, `<svg><circle fill="#c00"/></svg>`},
	} {
		src := "<table><tr><th>Was<th>A<th>B<th>C<tr><td>Sauna<td>" + pair[0] + "<td>" + pair[1] + "<td>" + pair[0]
		cells := strings.Split(convert(t, src, Options{}).Markdown, "|")
		cells = cells[len(cells)-4:]
		assert.Equal(t, cells[0], cells[2], pair)
		assert.NotEqual(t, cells[0], cells[1], pair)
	}
	check(t, [][2]string{{`<p>Sauna <img src="check.svg"><p>Bad <img src="cross.svg">`, "Sauna ✓\n\nBad ✗"}})
	headless := convert(t, `<table><tr><td>Sauna<td><svg><path d="M1"/></svg></table>`, Options{})
	assert.Contains(t, headless.Markdown, "| Sauna | ![icon ")
}

func TestListNumbers(t *testing.T) {
	check(t, [][2]string{
		{`<ul style="list-style-type: decimal"><li>Mehl<li>Salz</ul>`, "1. Mehl\n2. Salz"},
		{`<ol><li data-list="bullet">Mehl<li data-list="ordered">Rühren</ol>`, "- Mehl\n1. Rühren"},
		{`<ol reversed><li>a<ol><li>x</ol><li hidden>h<li>b</ol>`, "2. a\n   1. x\n1. b"},
		{`<ol start=-1><li>a<li>b<li value=" 0">c</ol>`, "-1. a\n0. b\n0. c"},
		{`<ol type=a start=2><li>x<li>y</ol><ol style="list-style-type: upper-roman" start=4><li>z`,
			"b. x\nc. y\n\nIV. z"},
		{`<table><tr><td>Plätze<td><ol start=3><li>ada<li>timo</ol></table>`, "| Plätze | 3. ada; 4. timo |"},
	})
}

func TestStruckText(t *testing.T) {
	for _, class := range []string{
		"price--old", "product__oldPrice", "was-price", "price was", "compare-at-price", "preis-alt", "alter-preis",
		"streichpreis", "original_price", "price-strike", "is-crossed", "text-decoration-line-through",
		"Price_crossedOut__a81Kx", "slashed-price", "price--cancelled", "prix-barre", "line-through!",
	} {
		check(t, [][2]string{{`<b class="` + class + `">19,90 €</b> 9 €`, "~~19,90 €~~ 9 €"}})
	}
	for _, class := range []string{"price alt", "gold-price", "has-old-price", "price-old-town", "regular-price"} {
		check(t, [][2]string{{`<b class="` + class + `">19,90 €</b> 9 €`, "19,90 € 9 €"}})
	}
	const offer = `<p class="sale"><b>5 €</b></p><p><b>4 €</b>`
	check(t, [][2]string{
		{`<style>/* a, b */ p.sale > b, #x {text-decoration: red line-through}</style>` + offer, "~~5 €~~\n\n4 €"},
		{`<style>@media screen{.sale b{text-decoration-line:line-through}}</style>` + offer, "~~5 €~~\n\n4 €"},
		{`<style>.sale b:hover,.other b{text-decoration:line-through}</style>` + offer, "5 €\n\n4 €"},
		{`<del><p>5 €<p>je <s>Tag</s> netto</p></del>4 €`, "~~5 €~~\n\n~~je Tag netto~~\n\n4 €"},
		{`<ul><li style="text-decoration:line-through"> 1. Mai <li>2. Mai</ul>`, "- ~~1. Mai~~\n- 2. Mai"},
		{`<table><tr class=line-through><td>a<td>5<tr><td>b<td>4</table>`, "| ~~a~~ | ~~5~~ |\n| b | 4 |"},
		{`<div class="old-price"><b>5 €</b> jetzt <b>4 €</b></div>`, "5 € jetzt 4 €"},
		{`<h2 class="strike">Streik am 3. Mai</h2>`, "## Streik am 3. Mai"},
	})
}

func TestNestedTables(t *testing.T) {
	const inner = `<table><tr><td>2<td>14<tr><td>4<td>19</table>`
	check(t, [][2]string{
		{`<table><tr><td>Sauna<td>ab` + inner + `</table>`, "| Sauna | ab; [2 ¦ 14] [4 ¦ 19] |"},
		{`<table><tr><td>` + inner + `</table>`, "| 2 | 14 |\n| 4 | 19 |"},
		{`<table><tr><td>Bad<td><h2>Preise</h2>` + inner + `</table>`, "Bad\n\n## Preise\n\n| 2 | 14 |\n| 4 | 19 |"},
	})
}

func TestRepeatedImages(t *testing.T) {
	check(t, [][2]string{
		{`<h3>A</h3><img alt="ausverkauft"><h3>B</h3><img alt="ausverkauft">`,
			"### A\n\n![ausverkauft]\n\n### B\n\n![ausverkauft]"},
		{`<ul><li>A <img alt="neu"><li><img alt="neu"> B</ul>`, "- A ![neu]\n- ![neu] B"},
		{`<img alt="Ada Roth" src=1.gif><noscript><img alt="Ada Roth" src=a.jpg>x</noscript>`, "![Ada Roth] x"},
		{`<h3>Ada Roth</h3><img alt="Ada Roth">`, "### Ada Roth"},
	})
}

func TestBannersAreDropped(t *testing.T) {
	const text = "<p>Wir bauen Nistkästen aus Restholz.</p>"
	for _, banner := range []string{
		`<div id="CybotCookiebotDialog"><h2>Samtykke</h2><p>Vi tilpasser vores indhold.</p></div>`,
		`<div class="iubenda-cs-container"><p>Noi e terze parti usiamo tecnologie simili.</p></div>`,
		`<div id="didomi-host"><p>Avec votre accord, nous stockons des données.</p></div>`,
		`<div class="qc-cmp2-container"><p>We value your privacy</p><button>MORE OPTIONS</button></div>`,
		`<div id="BorlabsCookieBox"><h3>Essenziell</h3><p>Anbieter: Talwerk, 00123 Talbach</p></div>`,
		`<div class="cookie-banner"><p>Sivusto käyttää evästeitä.</p><a href="#">Hyväksy</a></div>`,
		`<div class="consent-layer"><p>Wir messen die Reichweite.</p><button>Einverstanden</button></div>`,
		`<div id="cookie-bar"><p>Ta strona zapisuje dane.</p><button>Zamknij</button></div>`,
		`<div class="x9"><p>Deze site gebruikt cookies.</p><p><a class="btn" href="?c=1">Akkoord</a></p></div>`,
		`<div><p>This site uses cookies.</p><div><button>Accept cookies</button></div></div>`,
		`<div role="dialog" aria-label="Cookie-Einstellungen"><h2>Ihre Wahl</h2><p>Statistik</p></div>`,
		`<div class="gdpr"><p>By browsing you agree to our use of cookies.</p></div>`,
	} {
		for _, page := range []string{"<main>" + text + "</main>", "<div>" + text + "</div>"} {
			assert.Equal(t, "Wir bauen Nistkästen aus Restholz.", convert(t, page+banner, Options{}).Markdown, banner)
		}
	}
}

func TestABannerNeedNotSayCookies(t *testing.T) {
	const start = `<main>Nistkästen</main><div class="fixed bottom-0">`
	check(t, [][2]string{
		{start + `Wir messen Besuche. Einverstanden? <a href="/d">Datenschutz</a><button>Ja</button>`, "Nistkästen"},
		{start + `Wir verwenden Cookies. <a href="/d">Mehr erfahren</a>`, "Nistkästen"},
		{`Nistkästen<div><p>Wir speichern Informationen auf Ihrem Gerät.</p><button>Zustimmen</button>`, "Nistkästen"},
		{`Zelt<footer><p>Inhaberin: Ina Rehm</p><button>Cookies erlauben</button>`, "Zelt\n\nInhaberin: Ina Rehm"},
		{start + `Versand ab 50 € frei<button>OK</button>`, "Nistkästen\n\nVersand ab 50 € frei"},
	})
}

func TestTextAboutConsentIsKept(t *testing.T) {
	for _, text := range []string{
		`<div class="cookie-policy"><h2>Cookies</h2><p>Wir verwenden Cookies für den Warenkorb. Kern</p></div>`,
		`<section id="privacy"><h2>Privacy</h2><p>If you accept, we use cookies for tracking. Kern</p></section>`,
		`<div class="cookie-box"><p>Zwölf Cookies, Kern, 9 €</p><button>In den Warenkorb</button></div>`,
		`<div class="cookie-bar"><p>Our cookie bar comes to your house. Kern</p></div>`,
		`<div class="cmp-text"><p>Tracking der Zugvögel: Wir nutzen Sender. Kern</p></div>`,
		`<div class="course gdpr"><h3>Cookies and consent</h3><p>Kern</p><a class=btn href=/b>Book now</a></div>`,
		`<form class="consent"><p>Ich nehme an der Studie teil. Kern</p><button>Zustimmen</button></form>`,
		`<div><p>Für Hafer-Cookies verwenden wir Kern</p><button>Bestellen</button></div>`,
		`<div class="privacy"><p>Wir verwenden keine Cookies. Kern</p></div>`,
		`<ul><li class="partner-onetrust">Kern</li></ul>`,
	} {
		const start = "<h1>Talwerk</h1><p>Wir bauen Nistkästen aus Restholz.</p>"
		for _, page := range []string{"<main>" + start + text + "</main>", start + text} {
			assert.Contains(t, convert(t, page, Options{}).Markdown, "Kern", page)
		}
	}
}
