package admin

import (
	"cmp"
	"net/http"
	"slices"

	"github.com/assay/assay/catalog"
	"github.com/assay/assay/internal/web"
)

func (s *server) api() api {
	return api{
		title: "assay catalog admin API", authenticated: true,
		about: "Everything that the admin pages do. An edit names the revision or version that it started from, " +
			"and gets status 409 if somebody else was faster. Each change records the authenticated user.",
		operations: slices.Concat(s.runAPI(), s.sourceAPI(), s.reviewAPI(), s.entityAPI(),
			s.categoryAPI(), s.promptAPI(), s.deadLetterAPI()),
	}
}

func (s *server) runAPI() []operation {
	return []operation{
		op("GET /api/status", "getStatus", "The dashboard's figures",
			func(r *http.Request, _ none) (catalog.Status, error) {
				return s.cat.Status(r.Context())
			}),
		{
			route: "GET /api/events", id: "followStatus", media: "text/event-stream", handle: s.events,
			summary: `Server-sent events named "status", each with the answer of getStatus ` +
				`and the members latest_changes and publication`,
		},
		op("GET /api/changes", "listChanges", "Who changed what, newest first", s.changes,
			"subject: The id of a source, category, prompt, run or entity.", limitParam),
		op("GET /api/runs", "listRuns", "The latest runs, newest first", s.runs, limitParam),
		op("POST /api/runs", "startRun", "Queue a run of some sources, a category or everything", s.startRun,
			"need_sources: Whether to refuse a run that would have no sources."),
		op("GET /api/runs/{id}", "getRun", "A run's progress or report",
			func(r *http.Request, _ none) (catalog.Report, error) {
				return s.cat.Report(r.Context(), r.PathValue("id"))
			}),
		op("POST /api/estimate", "estimateRun", "A dry run: crawl, and estimate the calls and tokens",
			func(r *http.Request, in catalog.RunOptions) (catalog.Estimate, error) {
				return s.cat.Estimate(r.Context(), &in)
			}),
		op("POST /api/publish", "publish", "Build the public site", s.publish),
		op("GET /api/publication", "getPublication", "When the site was last published, and whether it is behind",
			func(r *http.Request, _ none) (catalog.Publication, error) {
				return s.cat.Publication(r.Context())
			}),
		op("POST /api/models/retry", "retryModels", "Close the open breakers, and let the sources that wait go on",
			func(r *http.Request, _ none) (none, error) {
				return none{}, s.cat.RetryModels(r.Context(), user(r))
			}),
	}
}

func (s *server) changes(r *http.Request, _ none) (list[catalog.Change], error) {
	limit, err := web.Limit(r, pageSize, maxPageSize)
	if err != nil {
		return list[catalog.Change]{}, err
	}
	return whole(s.cat.Changes(r.Context(), catalog.ChangeFilter{Subject: param(r, "subject"), Limit: limit}))
}

func (s *server) runs(r *http.Request, _ none) (list[catalog.Report], error) {
	limit, err := web.Limit(r, pageSize, maxPageSize)
	if err != nil {
		return list[catalog.Report]{}, err
	}
	return whole(s.cat.Reports(r.Context(), catalog.ReportFilter{Limit: limit}))
}

func (s *server) publish(r *http.Request, _ none) (none, error) {
	if s.opts.Publish == nil {
		return none{}, web.Errorf(http.StatusNotImplemented, "this server is not set up to publish")
	}
	s.publishing.Lock()
	defer s.publishing.Unlock()
	return none{}, s.cat.Publish(r.Context(), user(r), s.opts.Publish)
}

func (s *server) startRun(r *http.Request, in catalog.RunOptions) (catalog.Report, error) {
	needed, err := flag(r, "need_sources")
	if err != nil {
		return catalog.Report{}, err
	}
	if needed && len(in.Sources) == 0 {
		first, err := web.Collect(s.cat.Sources(r.Context(), catalog.SourceFilter{Category: in.Category, Limit: 1}))
		if err != nil || len(first) == 0 {
			return catalog.Report{}, cmp.Or(err, invalidf("there are no sources to run: add some first"))
		}
	}
	return s.cat.Start(r.Context(), user(r), &in)
}
