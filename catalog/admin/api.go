package admin

import (
	"context"
	"net/http"
	"slices"

	"github.com/assay/assay"
	"github.com/assay/assay/catalog"
	"github.com/assay/assay/internal/web"
)

// siteSubject is the subject under which the log of changes has the publications.
const siteSubject = "site"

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
			summary: `Server-sent events named "status", each with the answer of getStatus and the member latest_changes`,
		},
		op("GET /api/changes", "listChanges", "Who changed what, newest first", s.changes,
			"subject: The id of a source, category, prompt, run or entity.", limitParam),
		op("GET /api/runs", "listRuns", "The latest runs, newest first", s.runs, limitParam),
		op("POST /api/runs", "startRun", "Queue a run of some sources, a category or everything",
			func(r *http.Request, in catalog.RunOptions) (catalog.Report, error) {
				return s.cat.Start(r.Context(), user(r), &in)
			}),
		op("GET /api/runs/{id}", "getRun", "A run's progress or report",
			func(r *http.Request, _ none) (catalog.Report, error) {
				return s.cat.Report(r.Context(), r.PathValue("id"))
			}),
		op("POST /api/estimate", "estimateRun", "A dry run: crawl, and estimate the calls and tokens",
			func(r *http.Request, in catalog.RunOptions) (catalog.Estimate, error) {
				return s.cat.Estimate(r.Context(), &in)
			}),
		op("POST /api/publish", "publish", "Build the public site", s.publish),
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
	build := assay.Stage[none, none](func(ctx context.Context, _ none) (none, error) { return none{}, s.opts.Publish(ctx) })
	if _, err := build.Run(r.Context(), none{}); err != nil {
		return none{}, err
	}
	return none{}, s.log(r, "site.publish", siteSubject, "")
}
