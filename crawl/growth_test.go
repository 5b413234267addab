package crawl_test

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/assay/assay/crawl"
)

// growingPages are written as a page in which each «part» stands n times, with its number for each "§".
var growingPages = map[string]string{
	"deep blocks":        `«<div>x»`,
	"deep lists":         `«<ol reversed><li>x»`,
	"deep tables":        `«<table><tr><th>x<td>»`,
	"deep formula":       `<math>«<msqrt><mi>x</mi>»`,
	"deep banners":       strings.Repeat(`<div class="cookie-banner">`, 250) + `«viele Worte »`,
	"open tags":          `«<font><b><i>1<br>»`,
	"stray end tags":     strings.Repeat("<span>", 250) + `«x</em></td></foo>»`,
	"open comments":      `<script>«<!--<script></script>»`,
	"rows":               `<table>«<tr><td>§<td><i class="x§"></i>»`,
	"columns":            `<table><tr>«<th>§»«<tr><td>1»`,
	"spans":              `<table>«<tr><td rowspan=0 colspan=99>§»`,
	"attributes":         `<p «a§="b" class="c" »>x`,
	"links":              `«<a href="../p/§?a=b">Seite §</a> »`,
	"next links":         `<p class="«c§ »">«<a href="?x=§">Weiter</a>»`,
	"equal blocks":       `«<footer class="card"><h3>Tee</h3><img alt="Bild" src="a"><p>4,90 €</footer>»`,
	"headers in a class": `<div class="«c§ »">«<header>x</header>»`,
	"prices in a class":  `<style>.z b{text-decoration:line-through}</style><p class="«zC »">«<b class="old">1</b> »`,
	"first children":     `<style>b:first-child{text-decoration:line-through}</style><p>«x<!---->»«<b>1</b>»`,
	"digits":             `<p><span>«Wort »</span>«<span>12</span>»`,
	"tabs":               `<a role="tab" href="#t">x«<i></i>»</a>«<div id="t" role="tabpanel">y</div>»`,
	"style sheets":       `«<style>.a§{display:none}.b§{text-decoration:line-through}</style><b class="b§">x</b>»`,
	"microdata":          `<div itemscope>«<span itemprop="a">x»`,
	"JSON-LD":            `x<script type="application/ld+json">[«{"a":[§]},»1]</script>`,
	"addresses":          `«a.b [at] c [dot] »`,
	"entities":           `<a href="?«&amp»">«&am&#»`,
}

// growingSites are files beside a page, written in the same way.
var growingSites = map[string][2]string{
	"robots.txt":   {"«User-agent: *\nDisallow: /*a*§*b$\n»", ""},
	"sitemap":      {"", "<urlset>«<url><loc>/a/§</loc></url>»</urlset>"},
	"deep sitemap": {"", `<urlset>«<a xmlns:b§="c">»`},
	"long address": {"", "<urlset><url><loc>/?«a\u200b»</loc></url></urlset>"},
	"rules and addresses": {"User-agent: *\nDisallow: /a\n«Disallow: /*b§\n»",
		"<urlset>«<url><loc>/a/§</loc></url>»</urlset>"},
}

func grown(shape string, n int) string {
	var out strings.Builder
	for shape != "" {
		before, rest, _ := strings.Cut(shape, "«")
		part, after, _ := strings.Cut(rest, "»")
		out.WriteString(before)
		for i := range n {
			out.WriteString(strings.ReplaceAll(part, "§", fmt.Sprint(i)))
		}
		shape = after
	}
	return out.String()
}

// BenchmarkGrowth reports how many times as long a crawl takes for ten times the size.
func BenchmarkGrowth(b *testing.B) {
	const n = 2000
	measure := func(name, page, robots, sitemap string) {
		b.Run(name, func(b *testing.B) {
			least := [2]time.Duration{time.Hour, time.Hour}
			for b.Loop() {
				for i, size := range []int{n, 10 * n} {
					s := newSite(map[string]any{
						"/": "<h1>Anfang</h1>" + grown(page, size), "/map.xml": grown(sitemap, size),
						"/robots.txt": "Sitemap: /map.xml\n" + grown(robots, size),
					})
					opts := &crawl.Options{Fetcher: s.fetch, Delay: -1, MaxPages: 1, DecodeEmails: true}
					// Both sizes do the same work in all, so that other processes slow them alike.
					runs, start := 10*n/size, time.Now()
					for range runs {
						c, err := crawl.New(opts)
						require.NoError(b, err)
						_, err = c.Crawl(b.Context(), origin)
						require.NoError(b, err)
					}
					least[i] = min(least[i], time.Since(start)/time.Duration(runs))
				}
			}
			b.ReportMetric(float64(least[1]), "ns/op")
			b.ReportMetric(float64(least[1])/float64(least[0]), "times")
		})
	}
	for _, name := range slices.Sorted(maps.Keys(growingPages)) {
		measure(name, growingPages[name], "", "")
	}
	for _, name := range slices.Sorted(maps.Keys(growingSites)) {
		measure(name, "", growingSites[name][0], growingSites[name][1])
	}
}
