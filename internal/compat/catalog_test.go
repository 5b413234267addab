package compat_test

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"

	"github.com/assay/assay"
	"github.com/assay/assay/assaytest"
	"github.com/assay/assay/catalog"
	"github.com/assay/assay/chain"
	"github.com/assay/assay/crawl"
	"github.com/assay/assay/internal/dev/standin"
	"github.com/assay/assay/job"
	"github.com/assay/assay/normalize"
)

const projects = `
name: projects
selectors: {drop: .advert}
fields:
  - {name: title, extract: The project's name}
  - {name: host, extract: Its university, entity: organization}
  - {name: lead, extract: Who leads it}
  - {name: city, extract: Where it is}`

// newCatalog reads one page, whose lead and city are doubtful.
func newCatalog(h *host, title string) *catalog.Catalog {
	fetch := func(*http.Request) (*http.Response, error) {
		w := httptest.NewRecorder()
		w.Header().Set("ETag", `"`+title+`"`)
		_, _ = fmt.Fprintf(w, "<html><body><p>title is %s; host is TU Beispielstadt; "+
			"lead is Ada Beispiel? city is Beispielstadt?</p>", title)
		return w.Result(), nil
	}
	return must(catalog.New(h.store, &catalog.Options{
		Models: []chain.Model{{Name: "stand-in", Provider: assay.ProviderFunc(standin.Read)}},
		Crawl:  crawl.Options{Fetcher: fetch, IgnoreRobots: true, Delay: -1},
		Jobs:   job.Options{Poll: poll},
	}))
}

func extractions(h *host, c *catalog.Catalog) (source string, byField map[string]catalog.Extraction) {
	source, byField = all(c.Sources(h.ctx, catalog.SourceFilter{}))[0].ID, map[string]catalog.Extraction{}
	for _, e := range must(c.Profile(h.ctx, source)).Fields {
		byField[e.Field] = e
	}
	return source, byField
}

// askAboutMention links a mention that needs the model, or its cached answer.
func askAboutMention(h *host, replies ...assay.Provider) normalize.Result {
	opts := &normalize.Options{Model: assaytest.NewScript(replies...), CacheMaxAge: century}
	registry := must(normalize.New(h.store, opts))
	return must(registry.Link(h.ctx, normalize.Mention{Text: "Technische Hochschule Beispielstadt Nord"}))
}

var catalogArea = area{
	name: "catalog",
	write: func(h *host) {
		c := newCatalog(h, "Lernraum")
		organization := func(id, name string) normalize.Entity {
			return normalize.Entity{ID: id, Type: normalize.Organization, Name: name}
		}
		tu := must(c.Registry().Add(h.ctx, organization("tu", "Technische Universität Beispielstadt")))
		old := must(c.Registry().Add(h.ctx, organization("old", "Polytechnikum Musterhausen")))
		must(c.Registry().Merge(h.ctx, old.ID, tu.ID))
		must(c.Registry().Confirm(h.ctx, tu.ID, "Alte Mühle"))
		h.Equal(tu.ID, askAboutMention(h, assaytest.Reply(`{"m1": "1"}`)).ID)

		must(c.SaveCategory(h.ctx, "ada", must(catalog.ParseCategory([]byte(projects)))))
		prompt := must(c.Prompt(h.ctx, "projects.lead"))
		prompt.Extract = "The person who leads it"
		must(c.SavePrompt(h.ctx, "ada", prompt))
		h.NoError(c.DeleteSource(h.ctx, "ada", must(c.AddSource(h.ctx, "ada", "projects", "https://gone.example/")).ID))
		h.keep("catalog.place")
		must(c.AddSource(h.ctx, "ada", "projects", "https://lernraum.example/"))
		stop := h.work(c.Run)
		must(c.Wait(h.ctx, must(c.Start(h.ctx, "ada", nil)).ID, nil))
		stop()
		source, fields := extractions(h, c)
		edit := catalog.Decision{Action: catalog.Edit, Value: json.RawMessage(`"Dr. Ada Beispiel"`)}
		must(c.Decide(h.ctx, "ada", source, "lead", fields["lead"].Revision, edit))
		h.NoError(c.Publish(h.ctx, "ada", func(context.Context) error { return nil }))

		submitting := func(w assay.Write) bool { return w.Record.Kind == "job.state" }
		must(newCatalog(h.dying(submitting), "").Start(h.ctx, "ada", nil))
	},
	view: func(h *host) map[string]any {
		c := newCatalog(h, "")
		source, fields := extractions(h, c)
		return map[string]any{
			"categories": must(c.Categories(h.ctx)), "history": must(c.PromptHistory(h.ctx, "projects.lead")),
			"source": must(c.Source(h.ctx, source)), "document": must(c.Document(h.ctx, source)), "fields": fields,
			"published": must(c.PublishedProfile(h.ctx, source)).Fields,
			"changes":   must(c.Changes(h.ctx, catalog.ChangeFilter{})),
			"runs":      must(c.Reports(h.ctx, catalog.ReportFilter{})), "merged": must(c.Registry().Get(h.ctx, "old")),
			"publication": must(c.Publication(h.ctx)),
		}
	},
	carryOn: func(h *host) {
		c := newCatalog(h, "Lernraum KI")
		h.work(c.Run)
		interrupted := must(c.Reports(h.ctx, catalog.ReportFilter{}))[0]
		h.Equal(1, must(c.Wait(h.ctx, interrupted.ID, nil)).Changed, "the interrupted run goes on")
		source, fields := extractions(h, c)
		h.JSONEq(`"Lernraum KI"`, string(fields["title"].Value))
		h.JSONEq(`"Dr. Ada Beispiel"`, string(fields["lead"].Value), "the correction survives")
		h.Equal("tu", fields["host"].Links[0].ID)
		h.True(fields["city"].InReview())
		must(c.Decide(h.ctx, "ada", source, "city", fields["city"].Revision, catalog.Decision{Action: catalog.Accept}))
		h.Len(must(c.PublishedProfile(h.ctx, source)).Fields, 4)
		if last := must(c.Publication(h.ctx)); !last.At.IsZero() {
			h.True(last.Outdated)
		}
		for _, deleted := range h.records("catalog.place") {
			h.Len(all(c.Sources(h.ctx, catalog.SourceFilter{After: deleted.Key})), 1, "paging goes on")
		}
		h.Equal("tu", must(c.Registry().Link(h.ctx, normalize.Mention{Text: "Alte Mühle"})).ID)
	},
}
