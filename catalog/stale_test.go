package catalog_test

import (
	"encoding/json"
	"io"
	"maps"
	"net/http"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/assay/assay"
	"github.com/assay/assay/catalog"
	"github.com/assay/assay/extract"
)

// website maps a path to HTML or to [status, headers, body]. All sites here are invented.
type website map[string]any

func (w website) fetch(r *http.Request) (*http.Response, error) {
	resp := &http.Response{StatusCode: http.StatusNotFound, Body: http.NoBody, Request: r}
	resp.Header = http.Header{"Content-Type": {"text/html; charset=utf-8"}}
	switch page := w[r.URL.RequestURI()].(type) {
	case string:
		resp.StatusCode, resp.Body = http.StatusOK, io.NopCloser(strings.NewReader(page))
	case []any:
		resp.StatusCode, resp.Body = int(page[0].(float64)), io.NopCloser(strings.NewReader(page[2].(string)))
		for name, value := range page[1].(map[string]any) {
			resp.Header.Set(name, value.(string))
		}
	}
	return resp, nil
}

func (f *fixture) shown() map[string]string {
	shown := map[string]string{}
	for _, p := range all(f.Published(f.t.Context(), catalog.PublishedFilter{})) {
		for _, field := range p.Fields {
			if shown[field.Name] = field.Texts[0]; field.Stale {
				shown[field.Name] += " (stale)"
			}
		}
	}
	return shown
}

// The cases of sites.jsonl are model-written.
func TestPublishedValueOutlastsWalls(t *testing.T) {
	for line := range strings.Lines(string(must(os.ReadFile("testdata/sites.jsonl")))) {
		var c struct {
			ID, Rule     string
			Pages, Later website
			Published    []string
		}
		require.NoError(t, json.Unmarshal([]byte(line), &c))
		byRules := func(o *catalog.Options) { o.Models, o.Crawl.Fetcher = nil, c.Pages.fetch }
		t.Run(c.ID, func(t *testing.T) {
			withFixture(t, byRules, func(t *testing.T, f *fixture) {
				cat := must(f.Category(t.Context(), "projects"))
				cat.Fields = extract.Fields{{Name: "v", Rules: []extract.Rule{{Pattern: c.Rule, Confidence: 0.9}}}}
				cat.Prompts = nil
				must(f.SaveCategory(t.Context(), "ada", cat))
				f.run()
				assert.Equal(t, c.Published[0], f.published().Title)
				maps.Copy(c.Pages, c.Later)
				for range 2 {
					f.run()
					assert.Equal(t, c.Published[1], f.published().Title)
					// In wall-7, the value's own page is read.
					stale := c.Published[0] == c.Published[1] && c.ID != "wall-7"
					assert.Equal(t, stale, f.published().Stale)
					assert.Equal(t, stale, f.source().Status == catalog.SourceStale)
				}
			})
		})
	}
}

const (
	homeText = `<p>Wir messen den Wasserstand in zwölf Mooren und beraten Gemeinden.</p><p>name is Moorlicht;</p>`
	homePage = homeText + `<p>host is Universität Grünfeld;</p><p>city is Grünfeld;</p><p><a href="/team">Team</a></p>`
	teamText = `<h1>Team</h1><p>Vier Personen arbeiten hier an Pegeln, Karten und Berichten.</p>`
	teamPage = teamText + `<p>lead is Ada Rehberg;</p>`
	oddWall  = `<h1>Kurze Pause</h1><p>Unsere Hamster holen gerade Luft, gleich geht es weiter.</p>`
)

func withSite(t *testing.T, adjust func(*catalog.Options), test func(*testing.T, *fixture, website)) {
	site := website{"/": homePage, "/team": teamPage}
	withFixture(t, func(o *catalog.Options) {
		if o.Crawl.Fetcher = site.fetch; adjust != nil {
			adjust(o)
		}
	}, func(t *testing.T, f *fixture) { test(t, f, site) })
}

func goodProfile(stale ...string) map[string]string {
	shown := map[string]string{
		"name": "Moorlicht", "host": "Universität Grünfeld", "city": "Grünfeld", "lead": "Ada Rehberg",
	}
	for _, name := range stale {
		shown[name] += " (stale)"
	}
	return shown
}

func TestValuesStayUntilTheSiteIsBack(t *testing.T) {
	status := func(code float64, header map[string]any) []any { return []any{code, header, ""} }
	for name, c := range map[string]struct {
		later    website
		stale    string
		inReview int
	}{
		"a subpage is down":    {website{"/team": status(503, nil)}, "lead", 0},
		"a subpage is refused": {website{"/team": status(403, nil)}, "lead", 0},
		"an unknown wall":      {website{"/": oddWall}, "name host city lead", 4},
		"on a subpage":         {website{"/team": oddWall}, "lead", 1},
		"that gives a value":   {website{"/": oddWall + "<p>name is Hamster;</p>"}, "name host city lead", 4},
		"that keeps the name":  {website{"/": oddWall + "<p>name is Moorlicht;</p>"}, "host city lead", 3},
		"behind a redirect": {
			website{"/team": status(302, map[string]any{"Location": "/p"}), "/p": oddWall}, "lead", 1,
		},
		"most values are gone": {
			website{"/": homeText + `<a href="/team">Team</a>`, "/team": teamText}, "host city lead", 3,
		},
	} {
		t.Run(name, func(t *testing.T) {
			withSite(t, nil, func(t *testing.T, f *fixture, site website) {
				f.run()
				require.Equal(t, goodProfile(), f.shown())
				maps.Copy(site, c.later)
				for range 2 {
					r := f.run()
					assert.Equal(t, goodProfile(strings.Fields(c.stale)...), f.shown())
					assert.Equal(t, []int{1, c.inReview}, []int{r.Stale, r.InReview})
					assert.Equal(t, catalog.SourceStale, f.source().Status)
					assert.NotNil(t, f.source().Err)
				}
				site["/"], site["/team"] = homePage, teamPage
				assert.Zero(t, f.run().InReview)
				assert.Equal(t, goodProfile(), f.shown())
				assert.Equal(t, catalog.SourceDone, f.source().Status)
				assert.Len(t, all(f.store.List(t.Context(), assay.Query{Kind: "catalog.document"})), 1,
					"no page is kept")
			})
		})
	}
}

func TestValueThatAHealthyPageDropsGoes(t *testing.T) {
	want := goodProfile()
	delete(want, "lead")
	for name, steps := range map[string][]website{
		"from its page":   {{"/team": teamText}},
		"with its page":   {{"/": strings.Replace(homePage, `<a href="/team">Team</a>`, "", 1)}},
		"after an outage": {{"/team": []any{503.0, map[string]any{}, ""}}, {"/team": oddWall}, {"/team": teamText}},
	} {
		t.Run(name, func(t *testing.T) {
			withSite(t, nil, func(t *testing.T, f *fixture, site website) {
				f.run()
				for _, later := range steps {
					require.Contains(t, f.shown(), "lead")
					maps.Copy(site, later)
					f.run()
				}
				assert.Equal(t, want, f.shown())
				assert.Equal(t, catalog.SourceDone, f.source().Status)
			})
		})
	}
	withSite(t, nil, func(t *testing.T, f *fixture, site website) {
		site["/"] = teamPage
		f.run()
		require.Len(t, f.shown(), 1)
		site["/"] = teamText
		f.run()
		assert.Empty(t, f.shown(), "also the only one")
	})
}

func TestAPersonConfirmsThatMostOfAProfileIsGone(t *testing.T) {
	withSite(t, nil, func(t *testing.T, f *fixture, site website) {
		ctx := t.Context()
		f.run()
		seen := must(f.Profile(ctx, f.id)).Revision
		site["/"] = "<p>Das Projekt ist beendet.</p><p>name is Moorlicht Archiv;</p>"
		f.run()
		assert.Equal(t, catalog.ReasonVanished, f.field("host").Reason)
		_, err := f.ConfirmChanges(ctx, "ada", f.id, seen)
		assert.Equal(t, assay.KindConflict, assay.KindOf(err))

		f.edit("city", "Grünfeld")
		p := must(f.ConfirmChanges(ctx, "ada", f.id, must(f.Profile(ctx, f.id)).Revision))
		assert.Equal(t, catalog.SourceDone, p.Source.Status)
		f.run()
		assert.Equal(t, map[string]string{"name": "Moorlicht Archiv", "city": "Grünfeld"}, f.shown())
		site["/"] = homePage
		f.run()
		assert.Equal(t, goodProfile(), f.shown())
	})
}

func TestValuesOutlastAFailingModel(t *testing.T) {
	for _, kind := range []assay.Kind{assay.KindServer, assay.KindRefused} {
		withSite(t, nil, func(t *testing.T, f *fixture, site website) {
			f.run()
			site["/team"] = teamText + "<p>lead is Hanno Velten;</p>"
			f.model.fail(kind)
			must(f.Start(t.Context(), "ada", nil))
			time.Sleep(10 * time.Minute)
			assert.Equal(t, goodProfile("name", "host", "city", "lead"), f.shown())
			assert.NotEqual(t, catalog.SourceDone, f.source().Status)
			assert.True(t, f.published().Stale)

			f.model.fail("")
			time.Sleep(2 * time.Hour)
			assert.Equal(t, "Hanno Velten", f.shown()["lead"])
			assert.Equal(t, catalog.SourceDone, f.source().Status)
		})
	}
}

func TestSourceIsTriedAgainWhenTheJudgeIsBack(t *testing.T) {
	for name, later := range map[string]func(*fixture){
		"by the next run": func(f *fixture) { f.run() },
		"by itself":       func(*fixture) { time.Sleep(2 * time.Hour) },
	} {
		var judge fakeModel
		judge.fail(assay.KindServer)
		withSite(t, func(o *catalog.Options) { o.Extract.Judge = &judge }, func(t *testing.T, f *fixture, _ website) {
			f.run()
			assert.Equal(t, catalog.SourceIncomplete, f.source().Status, name)
			judge.fail("")
			later(f)
			assert.Equal(t, goodProfile(), f.shown(), name)
			assert.Equal(t, catalog.SourceDone, f.source().Status, name)
		})
	}
}
