package admin

import (
	"cmp"
	"fmt"
	"html/template"
	"iter"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/assay/assay"
	"github.com/assay/assay/catalog"
	"github.com/assay/assay/extract"
	"github.com/assay/assay/internal/web"
	"github.com/assay/assay/normalize"
)

type newSource struct {
	Category string `json:"category"`
	URL      string `json:"url"`
}

type confirmation struct {
	Revision string `json:"revision" doc:"The profile's revision as it was read."`
}

type importResult struct {
	catalog.ImportReport
	Run string `json:"run,omitempty" doc:"The id of the run, if one was started."`
}

func sourceStatuses() []catalog.SourceStatus {
	return []catalog.SourceStatus{
		catalog.SourceNew, catalog.SourceQueued, catalog.SourceRunning, catalog.SourceDone,
		catalog.SourceIncomplete, catalog.SourceStale, catalog.SourceFailed,
	}
}

func (s *server) sourceAPI() []operation {
	return []operation{
		op("GET /api/sources", "listSources", "Sources in the order they were added", s.sources,
			"q: Words of the URL or title.", "category: A category's name.", "status: A source's status.",
			"in_review: Whether to list only sources with a field in review.",
			"changed_since: A time in RFC 3339, from which on a value must have changed.", afterParam, limitParam),
		op("POST /api/sources", "addSource", "Add a site without running it",
			func(r *http.Request, in newSource) (catalog.Source, error) {
				return s.cat.AddSource(r.Context(), user(r), in.Category, in.URL)
			}),
		op("POST /api/import/sources", "importSources",
			"Add a text or CSV list; bad rows are named and the others go on",
			s.importSources, "category: The category's name. Required.",
			"run: Whether to start a run of the list's sources."),
		op("GET /api/sources/{id}", "getProfile", "A source with all its fields",
			func(r *http.Request, _ none) (catalog.Profile, error) {
				return s.cat.Profile(r.Context(), r.PathValue("id"))
			}),
		op("DELETE /api/sources/{id}", "deleteSource", "Erase a source with all its data",
			func(r *http.Request, _ none) (none, error) {
				return none{}, s.cat.DeleteSource(r.Context(), user(r), r.PathValue("id"))
			}),
		op("GET /api/sources/{id}/document", "getDocument", "The crawled Markdown, which quotes point into",
			func(r *http.Request, _ none) (*assay.Document, error) {
				return s.cat.Document(r.Context(), r.PathValue("id"))
			}),
		op("POST /api/sources/{id}/confirm", "confirmChanges", "Let the latest answers replace a source's stale values",
			func(r *http.Request, in confirmation) (catalog.Profile, error) {
				return s.cat.ConfirmChanges(r.Context(), user(r), r.PathValue("id"), in.Revision)
			}),
	}
}

func (s *server) sources(r *http.Request, _ none) (list[catalog.Source], error) {
	status := catalog.SourceStatus(param(r, "status"))
	f := catalog.SourceFilter{Category: param(r, "category"), Status: status, Search: param(r, "q")}
	var err error
	if f.InReview, err = flag(r, "in_review"); err != nil {
		return list[catalog.Source]{}, err
	}
	if f.Status != "" && !slices.Contains(sourceStatuses(), f.Status) {
		return list[catalog.Source]{}, invalidf("status must be one of %v", sourceStatuses())
	}
	since, err := changedSince(r)
	if err != nil {
		return list[catalog.Source]{}, err
	}
	return paged(r, func(after string, limit int) iter.Seq2[catalog.Source, error] {
		return func(yield func(catalog.Source, error) bool) {
			if f.After = after; since.IsZero() {
				f.Limit = limit
			}
			for source, err := range s.cat.Sources(r.Context(), f) {
				if err == nil && source.Changed.Before(since) {
					continue
				}
				if limit--; !yield(source, err) || limit == 0 {
					return
				}
			}
		}
	}, func(source catalog.Source) string { return source.ID })
}

func changedSince(r *http.Request) (since time.Time, err error) {
	if text := param(r, "changed_since"); text != "" {
		if since, err = time.Parse(time.RFC3339, text); err != nil {
			err = invalidf("changed_since must be a time such as 2030-01-31T08:00:00Z")
		}
	}
	return since, err
}

func (s *server) importSources(r *http.Request, _ upload) (importResult, error) {
	run, err := flag(r, "run")
	if err != nil {
		return importResult{}, err
	}
	report, err := s.cat.ImportSources(r.Context(), user(r), param(r, "category"), r.Body)
	if err != nil && len(report.IDs) == 0 && len(report.Problems) > 0 {
		return importResult{}, badRows(err, report.Problems)
	}
	for i, p := range report.Problems {
		report.Problems[i].Message = s.messages.In(web.ScriptLanguage(r), p.Message)
	}
	if err != nil || !run || len(report.IDs) == 0 { // A run without sources would take them all.
		return importResult{ImportReport: report}, err
	}
	started, err := s.cat.Start(r.Context(), user(r), &catalog.RunOptions{Sources: report.IDs})
	return importResult{ImportReport: report, Run: started.ID}, err
}

// badRows adds the rows to the error of a list that has no good one.
func badRows(err error, rows []catalog.ImportProblem) error {
	const named = 10
	p := web.ProblemOf(err)
	p.Extra = map[string]any{"problems": rows}
	for _, row := range rows[:min(len(rows), named)] {
		p.Detail += fmt.Sprintf("\nline %d: %s", row.Line, row.Message)
	}
	if len(rows) > named {
		p.Detail += fmt.Sprintf("\nand %d more", len(rows)-named)
	}
	return p
}

func (s *server) sourcesPage(r *http.Request, d data) error {
	page, err := s.sources(r, none{})
	if err != nil {
		return err
	}
	var ids []string
	for _, source := range page.Items {
		ids = append(ids, source.ID)
	}
	d["List"], d["IDs"], d["Statuses"] = page, ids, sourceStatuses()
	d["Since"], _ = changedSince(r) // The listing has checked it.
	return s.addCategories(r, d)
}

// fieldView is a field of a source as the pages show it.
type fieldView struct {
	catalog.Extraction
	Source     catalog.Source
	Definition extract.Field
	// ProfileRevision is that of the whole profile.
	ProfileRevision string
}

func (f fieldView) Label() string { return label(f.Definition) }

// Format returns one of the field's values as text to read or edit.
func (f fieldView) Format(value []byte) string { return catalog.FormatValue(f.Definition, value) }

// Contradicted reports whether the site now gives a value that stands against a decision.
func (f fieldView) Contradicted() bool {
	return f.Reason == catalog.ReasonContradicted && f.Decision != nil && f.Finding.Value != nil
}

// Multiline reports whether Enter makes a new line in the field's editor.
func (f fieldView) Multiline() bool { return f.Definition.List || f.Definition.Type == "list" }

// Choices returns the values that a single value must be one of, if they are few.
func (f fieldView) Choices() []string {
	switch {
	case f.Multiline():
		return nil
	case f.Definition.Type == "boolean":
		return []string{"true", "false"}
	}
	return f.Definition.Values
}

// Unlinked returns the names that have no entity and wait for none.
func (f fieldView) Unlinked() []catalog.Link {
	return slices.DeleteFunc(slices.Clone(f.Links), func(l catalog.Link) bool {
		return l.Decision != normalize.DecisionNone
	})
}

// Columns names the members of an object in the order of its text form.
func (f fieldView) Columns() string {
	var names []string
	for _, member := range f.Definition.Fields {
		names = append(names, label(member))
	}
	return strings.Join(names, " | ")
}

func label(f extract.Field) string { return cmp.Or(f.Label, f.Name) }

func fieldIndex(fields extract.Fields, name string) int {
	return slices.IndexFunc(fields, func(f extract.Field) bool { return f.Name == name })
}

// profile returns a source with its category and its fields.
func (s *server) profile(r *http.Request, id string) (catalog.Source, catalog.Category, []fieldView, error) {
	p, err := s.cat.Profile(r.Context(), id)
	if err != nil {
		return p.Source, catalog.Category{}, nil, err
	}
	category, err := s.cat.Category(r.Context(), p.Source.Category)
	var fields []fieldView
	for _, e := range p.Fields {
		if i := fieldIndex(category.Fields, e.Field); i >= 0 {
			fields = append(fields, fieldView{e, p.Source, category.Fields[i], p.Revision})
		}
	}
	return p.Source, category, fields, err
}

// field returns the field that the path names.
func (s *server) field(r *http.Request) (fieldView, error) {
	_, _, fields, err := s.profile(r, r.PathValue("id"))
	if err != nil {
		return fieldView{}, err
	}
	for _, f := range fields {
		if f.Field == r.PathValue("field") {
			return f, nil
		}
	}
	return fieldView{}, assay.Errorf(assay.KindNotFound, "the source has no active field %q", r.PathValue("field"))
}

func (s *server) profilePage(r *http.Request, d data) error {
	source, category, fields, err := s.profile(r, r.PathValue("id"))
	if err != nil {
		return err
	}
	type section struct {
		Title  string
		Fields []fieldView
	}
	var sections []section
	for _, g := range append(slices.Clone(category.Groups), catalog.Group{}) {
		members := slices.DeleteFunc(slices.Clone(fields), func(f fieldView) bool {
			declared := slices.ContainsFunc(category.Groups, func(g catalog.Group) bool {
				return g.Name == f.Definition.Group
			})
			return f.Definition.Group != g.Name && (declared || g.Name != "")
		})
		if len(members) > 0 {
			sections = append(sections, section{cmp.Or(g.Title, g.Name), members})
		}
	}
	d["Title"], d["Source"], d["Category"], d["Sections"] = cmp.Or(source.Title, source.URL), source, category, sections
	d["Waiting"] = waitsForModel(source)
	d["Held"] = slices.DeleteFunc(fields, func(f fieldView) bool { return f.Latest == nil })
	published, err := s.cat.PublishedProfile(r.Context(), source.ID)
	if unlessAbsent(err) != nil {
		return err
	}
	d["Published"] = template.HTML(published.HTML) // The catalog promises that it is safe to embed.
	if d["Document"], err = s.cat.Document(r.Context(), source.ID); unlessAbsent(err) != nil {
		return err
	}
	d["Changes"], err = s.latestChanges(r.Context(), source.ID, 8)
	return err
}

func (s *server) textPage(r *http.Request, d data) (err error) {
	if d["Source"], err = s.cat.Source(r.Context(), r.PathValue("id")); err != nil {
		return err
	}
	d["Document"], err = s.cat.Document(r.Context(), r.PathValue("id"))
	return err
}

func unlessAbsent(err error) error {
	if assay.KindOf(err) == assay.KindNotFound {
		return nil
	}
	return err
}
