package site

import (
	"context"
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"strconv"
	"strings"
	"sync"
	"testing"

	"github.com/PuerkitoBio/goquery"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/assay/assay"
	"github.com/assay/assay/adapter/memory"
	"github.com/assay/assay/catalog"
	"github.com/assay/assay/crawl"
	"github.com/assay/assay/examples/samplesite"
	"github.com/assay/assay/extract"
	"github.com/assay/assay/internal/dev/testenv/browser"
	"github.com/assay/assay/normalize"
)

// crawled returns a catalog that has read the sample sites by rules. Its field
// "doubt" is in review.
func crawled(t *testing.T) (*catalog.Catalog, []catalog.Source) {
	sites, err := samplesite.Start(0)
	require.NoError(t, err)
	defer sites.Close()
	c, err := catalog.New(memory.NewStore(), &catalog.Options{Crawl: crawl.Options{AllowPrivate: true, Delay: -1}})
	require.NoError(t, err)
	for _, category := range catalog.ReadyCategories() {
		category.Fields = append(category.Fields, extract.Field{
			Name: "doubt", Derived: true,
			Rules: []extract.Rule{{Keywords: []string{"KI", "AI"}, Value: "Unreviewed", Confidence: 0.2}},
		})
		category.Template += "\n\n{doubt}\n"
		_, err := c.SaveCategory(t.Context(), "editor", category)
		require.NoError(t, err)
	}
	var sources []catalog.Source
	for i, category := range []string{"forschungsprojekt", "initiative", "service"} {
		source, err := c.AddSource(t.Context(), "editor", category, sites.URLs[i])
		require.NoError(t, err)
		sources = append(sources, source)
	}
	ctx, stop := context.WithCancel(t.Context())
	var worker sync.WaitGroup
	defer worker.Wait()
	defer stop()
	worker.Go(func() { assert.NoError(t, c.Run(ctx)) })
	run, err := c.Start(ctx, "editor", nil)
	require.NoError(t, err)
	_, err = c.Wait(ctx, run.ID, nil)
	require.NoError(t, err)
	return c, sources
}

func TestFieldInReviewIsInNoFileUntilItIsDecided(t *testing.T) {
	c, sources := crawled(t)
	dir := t.TempDir()
	report, err := Build(t.Context(), c, dir, nil)
	require.NoError(t, err)
	assert.Equal(t, 3, report.Profiles)
	for name, text := range snapshot(t, dir) {
		assert.NotContains(t, text, "Unreviewed", name)
	}

	profile, err := c.Profile(t.Context(), sources[0].ID)
	require.NoError(t, err)
	doubt := profile.Fields[len(profile.Fields)-1]
	require.True(t, doubt.InReview())
	require.Contains(t, string(doubt.Value), "Unreviewed")
	value := json.RawMessage(strconv.Quote("Decided [x](javascript:alert(1)) " + markup))
	_, err = c.Decide(t.Context(), "editor", sources[0].ID, "doubt", doubt.Revision, catalog.Decision{
		Action: catalog.Edit, Value: value,
	})
	require.NoError(t, err)
	_, err = Build(t.Context(), c, dir, nil)
	require.NoError(t, err)
	for _, name := range []string{"search.json", "data/profiles.csv", "data/profiles.json"} {
		assert.Contains(t, read(t, dir, name), "Decided", name)
	}
	page, err := goquery.NewDocumentFromReader(strings.NewReader(read(t, dir, "profiles/"+sources[0].ID+".html")))
	require.NoError(t, err)
	assert.Contains(t, page.Find("article").Text(), markup)
	assert.Zero(t, page.Find(`[onerror], [href^=javascript]`).Length())
}

func TestNoFileHoldsControlCodes(t *testing.T) {
	const text = "Rot\x1b[31m\u009b\u202eleben\u2067"
	c, sources := crawled(t)
	ctx, dir := t.Context(), t.TempDir()
	category, err := c.Category(ctx, sources[0].Category)
	require.NoError(t, err)
	category.Title, category.Description, category.Template, category.TitleField = text, text, "", "host"
	category.Fields = extract.Fields{{Name: "host", Label: text, Entity: "organization"}, {Name: "all", List: true}}
	category.SummaryField = "all"
	_, err = c.SaveCategory(ctx, "editor", category)
	require.NoError(t, err)
	for name, value := range map[string]any{"host": text, "all": []string{text}} {
		data, err := json.Marshal(value)
		require.NoError(t, err)
		_, err = c.Decide(ctx, "editor", sources[0].ID, name, assay.IfAny, catalog.Decision{
			Action: catalog.Edit, Value: data,
		})
		require.NoError(t, err)
	}
	e, err := c.Registry().Add(ctx, normalize.Entity{ID: text, Name: text, City: text, Variants: []string{text + "2"}})
	require.NoError(t, err)
	_, err = c.DecideLink(ctx, "editor", sources[0].ID, "host", assay.IfAny, text, e.ID)
	require.NoError(t, err)

	_, err = Build(ctx, c, dir, nil)
	require.NoError(t, err)
	for name, file := range snapshot(t, dir) {
		assert.NotRegexp(t, `[\x1b\x{9b}\x{202e}\x{2067}]|\\u(001b|009b|202e|2067)`, file, name)
	}
	assert.Contains(t, read(t, dir, "data/profiles.csv"), "Rot[31mleben")
}

func TestCrawledProfilesInChromiumInEnglish(t *testing.T) {
	c, sources := crawled(t)
	dir := t.TempDir()
	_, err := Build(t.Context(), c, dir, &Options{
		Language: "en", Links: []Link{{"Legal notice", "https://uni.example/legal"}},
	})
	require.NoError(t, err)
	server := httptest.NewServer(http.FileServer(http.Dir(dir)))
	t.Cleanup(server.Close)
	b := browser.Start(t)
	b.Open(server.URL)
	b.Wait("#count", "3 profiles")
	b.Shot("site-samples")
	for _, source := range sources {
		b.Open(server.URL + "/profiles/" + source.ID + ".html")
		b.Wait("aside", "Last checked")
		b.Shot("site-" + source.Category)
	}
}
