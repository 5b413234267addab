package site

import (
	"context"
	"encoding/csv"
	"encoding/json"
	"encoding/xml"
	"fmt"
	"io/fs"
	"iter"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/PuerkitoBio/goquery"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/assay/assay"
	"github.com/assay/assay/catalog"
	"github.com/assay/assay/extract"
)

// fixed is a catalog of invented profiles, whose listing can fail at its end.
type fixed struct {
	profiles []catalog.Published
	err      error
}

func (f fixed) Categories(context.Context) ([]catalog.Category, error) {
	fields := extract.Fields{{Name: "host"}, {Name: "status", Values: []string{"laufend", "beendet"}}}
	return []catalog.Category{
		{Name: "projekt", Title: "Forschungsprojekte", Description: "Projekte, die zu KI forschen.",
			Language: "de", SchemaType: "ResearchProject", Fields: fields},
		{Name: "service", Title: "Services", Fields: fields},
		{Name: "unused", Fields: fields},
	}, nil
}

func (f fixed) Published(context.Context, catalog.PublishedFilter) iter.Seq2[catalog.Published, error] {
	return func(yield func(catalog.Published, error) bool) {
		for _, p := range f.profiles {
			if !yield(p, nil) {
				return
			}
		}
		if f.err != nil {
			yield(catalog.Published{}, f.err)
		}
	}
}

func (f *fixed) add(category, title, status string, host catalog.PublishedEntity) *catalog.Published {
	id, day := fmt.Sprintf("%016x", len(f.profiles)), time.Date(2031, 3, 4, 9, 0, 0, 0, time.UTC)
	url := fmt.Sprintf("https://site%d.example/", len(f.profiles))
	f.profiles = append(f.profiles, catalog.Published{
		ID: id, Category: category, Title: title,
		Summary: "Ein erfundenes Vorhaben, das Sprachmodelle für Studium und Verwaltung erprobt.",
		URL:     url, Pages: []string{url, url + "team"}, Checked: day, Changed: day.AddDate(0, 0, -7), HTML: "<p>Text</p>",
		Fields: []catalog.PublishedField{
			{Name: "host", Label: "Hochschule", Texts: []string{host.Text}, Entities: []catalog.PublishedEntity{host}},
			{Name: "status", Label: "Status", Texts: []string{status}},
		},
	})
	return &f.profiles[len(f.profiles)-1]
}

const markup = `=1+1 </script><img src=x onerror="document.title=1">`

func sample() (f fixed) {
	tub := catalog.PublishedEntity{
		ID: "https://registry.example/1", Name: "Technische Universität Beispielstadt",
		Text: "TU Beispielstadt", Variants: []string{"TUB"}, City: "Beispielstadt",
	}
	other := catalog.PublishedEntity{ID: "../2", Name: "Hochschule Tübbach", Text: "HS Tuebbach"}
	f.add("projekt", "Übersetzung für alle", "laufend", tub).Stale = true
	f.add("projekt", "Straßenbäume zählen", "beendet", other)
	f.add("service", markup, markup, catalog.PublishedEntity{
		ID: "3", Type: "place", Name: markup, Text: markup,
	}).Pages = []string{"javascript:alert(1)"}
	for i := range 32 {
		f.add("projekt", fmt.Sprint("Lernlabor ", i+1), "laufend", other)
	}
	return f
}

func read(t *testing.T, dir, name string) string {
	t.Helper()
	data, err := os.ReadFile(filepath.Join(dir, name))
	require.NoError(t, err)
	return string(data)
}

func snapshot(t *testing.T, dir string) map[string]string {
	all := map[string]string{}
	require.NoError(t, fs.WalkDir(os.DirFS(dir), ".", func(name string, e fs.DirEntry, err error) error {
		if err == nil && !e.IsDir() {
			all[name] = read(t, dir, name)
		}
		return err
	}))
	return all
}

func TestEveryPageIsLinkedDescribedAndFreeOfCrawledMarkup(t *testing.T) {
	dir := t.TempDir()
	report, err := build(t.Context(), sample(), dir, Options{BaseURL: "https://uni.example/map"})
	require.NoError(t, err)
	assert.Equal(t, &Report{Profiles: 35, Categories: 2, Entities: 3}, report)

	all := snapshot(t, dir)
	var canonical []string
	for name, text := range all {
		if path.Ext(name) == ".json" {
			assert.True(t, json.Valid([]byte(text)), name)
		}
		if path.Ext(name) != ".html" {
			continue
		}
		doc, err := goquery.NewDocumentFromReader(strings.NewReader(text))
		require.NoError(t, err)
		assert.Equal(t, "de", doc.Find("html").AttrOr("lang", ""))
		assert.Equal(t, 1, doc.Find("h1").Length(), name)
		assert.Zero(t, doc.Find("[onerror]").Length(), name)
		assert.NotEmpty(t, doc.Find("meta[name=description]").AttrOr("content", ""), name)
		var linked map[string]any
		require.NoError(t, json.Unmarshal([]byte(doc.Find(`script[type="application/ld+json"]`).Text()), &linked), name)
		assert.Equal(t, doc.Find("h1").Text(), linked["name"])
		canonical = append(canonical, doc.Find("link[rel=canonical]").AttrOr("href", ""))
		for _, s := range doc.Find("[href], [src]").EachIter() {
			if link, _, _ := strings.Cut(s.AttrOr("href", s.AttrOr("src", "")), "?"); !isWeb(link) && link != "#main" {
				assert.True(t, link[0] != '/' && all[path.Join(path.Dir(name), link)] != "",
					"%s links to %s", name, link)
			}
		}
	}
	var sitemap struct {
		URLs []string `xml:"url>loc"`
	}
	require.NoError(t, xml.Unmarshal([]byte(all["sitemap.xml"]), &sitemap))
	assert.Len(t, canonical, 3+2+3+35)
	assert.ElementsMatch(t, canonical, sitemap.URLs)
	for _, want := range []string{
		`href="https://site0.example/team"`, "04.03.2031", "möglicherweise veraltet", `"@type":"ResearchProject"`,
	} {
		assert.Contains(t, all["profiles/0000000000000000.html"], want)
	}

	rows, err := csv.NewReader(strings.NewReader(all["data/categories/service.csv"])).ReadAll()
	require.NoError(t, err)
	text := "'" + markup
	assert.Equal(t, [][]string{
		{"0000000000000002", "service", text, "https://site2.example/", "2031-03-04", "2031-02-25", "false", text, text},
	}, rows[1:])
}

func TestFailedBuildLeavesTheOldSiteWhole(t *testing.T) {
	parent, f := t.TempDir(), sample()
	dir := filepath.Join(parent, "site")
	_, err := build(t.Context(), f, dir, Options{})
	require.NoError(t, err)
	before := snapshot(t, parent)

	ended, cancel := context.WithCancel(t.Context())
	cancel()
	_, err = build(ended, f, dir, Options{Title: "New"})
	assert.Equal(t, assay.KindCanceled, assay.KindOf(err))
	_, err = build(t.Context(), fixed{f.profiles, assay.Errorf(assay.KindUnavailable, "down")}, dir,
		Options{Title: "New"})
	assert.Equal(t, assay.KindUnavailable, assay.KindOf(err))
	_, err = build(t.Context(), fixed{profiles: append(f.profiles, f.profiles[0])}, dir, Options{Title: "New"})
	assert.ErrorIs(t, err, fs.ErrExist, "a write fails midway")
	assert.Equal(t, before, snapshot(t, parent))
}

func TestRebuildDropsOldPagesAndKeepsOtherFiles(t *testing.T) {
	parent := t.TempDir()
	dir := filepath.Join(parent, "site")
	require.NoError(t, os.MkdirAll(filepath.Join(dir, ".git"), 0o755))
	require.NoError(t, os.WriteFile(filepath.Join(dir, ".git", "HEAD"), []byte("main"), 0o644))
	_, err := build(t.Context(), sample(), dir, Options{})
	require.NoError(t, err)
	require.NoError(t, os.WriteFile(filepath.Join(dir, "legal.html"), []byte("mine"), 0o644))
	report, err := build(t.Context(), fixed{}, dir, Options{})
	require.NoError(t, err)
	assert.Len(t, report.Warnings, 1)
	assert.Equal(t, "main mine", read(t, dir, ".git/HEAD")+" "+read(t, dir, "legal.html"))
	assert.Contains(t, read(t, dir, "index.html"), "Nothing is published yet")
	assert.NoDirExists(t, filepath.Join(dir, "profiles"))
	left, _ := os.ReadDir(parent)
	assert.Len(t, left, 1)
}

func TestSwapByRenamesPutsTheOldFolderBack(t *testing.T) {
	dir := t.TempDir()
	_, err := swapByRenames(dir+"-absent", dir)
	assert.ErrorIs(t, err, fs.ErrNotExist)
	assert.DirExists(t, dir)
}

func TestBuildRefusesAForeignFolderAndBadOptions(t *testing.T) {
	dir := t.TempDir()
	for _, opts := range []Options{
		{Language: "fr"}, {BaseURL: "uni.example/map"}, {Links: []Link{{"Legal", "javascript:alert(1)"}}},
	} {
		_, err := build(t.Context(), fixed{}, dir, opts)
		assert.Equal(t, assay.KindInvalidInput, assay.KindOf(err))
	}
	require.NoError(t, os.WriteFile(filepath.Join(dir, "index.html"), []byte("mine"), 0o644))
	_, err := build(t.Context(), fixed{}, dir, Options{})
	assert.ErrorContains(t, err, "not an earlier site")
	assert.Equal(t, map[string]string{"index.html": "mine"}, snapshot(t, dir))
}

func TestLongSitemapIsSplit(t *testing.T) {
	dir := t.TempDir()
	root, err := os.OpenRoot(dir)
	require.NoError(t, err)
	defer root.Close()
	require.NoError(t, (&builder{root: root, sitemap: make([]location, sitemapSize+1)}).writeSitemap())
	assert.Contains(t, read(t, dir, "sitemap.xml"), "<loc>sitemap-2.xml</loc>")
	assert.Equal(t, 1, strings.Count(read(t, dir, "sitemap-2.xml"), "<url>"))
}

func TestEveryWordHasItsGerman(t *testing.T) {
	words := regexp.MustCompile(`\{\{t "([^"]+)"`).FindAllStringSubmatch(read(t, ".", "pages.html"), -1)
	require.NotEmpty(t, words)
	for _, m := range words {
		assert.Contains(t, german, m[1])
	}
}
