package admin

import (
	"encoding/json"
	"iter"
	"net/http"
	"net/url"
	"slices"

	"github.com/assay/assay/catalog"
	"github.com/assay/assay/normalize"
)

type fieldDecision struct {
	Action   catalog.Action  `json:"action"`
	Revision string          `json:"revision" doc:"The field's revision as it was read."`
	Value    json.RawMessage `json:"value,omitempty" doc:"For edit: the new value."`
	Text     *string         `json:"text,omitempty" doc:"For edit, instead of value: a line for each item, an object's members parted by a vertical bar."`
	Note     string          `json:"note,omitempty"`
}

type linkDecision struct {
	Revision string `json:"revision" doc:"The field's revision as it was read."`
	Text     string `json:"text" doc:"The name, as the link has it."`
	Entity   string `json:"entity,omitempty" doc:"The entity's id. Without one the name stays unlinked."`
}

func (s *server) reviewAPI() []operation {
	filter := []string{"category: A category's name.", "source: A source's id.", "field: A field's name.", afterParam, limitParam}
	return []operation{
		op("GET /api/reviews", "listReviews", "The fields that wait for a person", func(r *http.Request, _ none) (list[catalog.Review], error) {
			return paged(r, s.reviews(r), func(v catalog.Review) string { return v.Cursor })
		}, filter...),
		op("POST /api/sources/{id}/fields/{field}/decision", "decideField", "Accept, edit or reject a field, in review or not", s.decide),
		op("GET /api/entity-reviews", "listEntityReviews", "The names whose entity a person should choose", func(r *http.Request, _ none) (list[catalog.EntityReview], error) {
			return paged(r, s.entityReviews(r), func(v catalog.EntityReview) string { return v.Cursor })
		}, filter...),
		op("POST /api/sources/{id}/fields/{field}/link", "decideLink", "Link a name to an entity or to none, and teach the registry", func(r *http.Request, in linkDecision) (catalog.Extraction, error) {
			return s.cat.DecideLink(r.Context(), user(r), r.PathValue("id"), r.PathValue("field"), in.Revision, in.Text, in.Entity)
		}),
	}
}

func reviewFilter(r *http.Request, after string, limit int) catalog.ReviewFilter {
	return catalog.ReviewFilter{Category: param(r, "category"), Source: param(r, "source"), Field: param(r, "field"), After: after, Limit: limit}
}

func (s *server) reviews(r *http.Request) func(string, int) iter.Seq2[catalog.Review, error] {
	return func(after string, limit int) iter.Seq2[catalog.Review, error] {
		return s.cat.Reviews(r.Context(), reviewFilter(r, after, limit))
	}
}

func (s *server) entityReviews(r *http.Request) func(string, int) iter.Seq2[catalog.EntityReview, error] {
	return func(after string, limit int) iter.Seq2[catalog.EntityReview, error] {
		return s.cat.EntityReviews(r.Context(), reviewFilter(r, after, limit))
	}
}

func (s *server) decide(r *http.Request, in fieldDecision) (catalog.Extraction, error) {
	if in.Text != nil {
		if in.Value != nil || in.Action != catalog.Edit {
			return catalog.Extraction{}, invalidf("text is for the action edit, and instead of value")
		}
		f, err := s.field(r)
		if err != nil {
			return catalog.Extraction{}, err
		}
		if in.Value, err = catalog.ParseValue(f.Definition, *in.Text); err != nil {
			return catalog.Extraction{}, err
		}
	}
	decision := catalog.Decision{Action: in.Action, Value: in.Value, Note: in.Note}
	return s.cat.Decide(r.Context(), user(r), r.PathValue("id"), r.PathValue("field"), in.Revision, decision)
}

// upcoming returns the head of a queue behind the request's cursor. At the end it
// starts over, so that what was skipped comes round again.
func upcoming[T any](r *http.Request, queue func(string, int) iter.Seq2[T, error]) ([]T, error) {
	const shown = 5
	items, err := collect(queue(param(r, "after"), shown))
	if err != nil || len(items) > 0 || param(r, "after") == "" {
		return items, err
	}
	return collect(queue("", shown))
}

// behind returns the query that goes on behind cursor, with the request's filter.
func behind(r *http.Request, cursor string) string {
	query := r.URL.Query()
	query.Set("after", cursor)
	query.Del("q")
	query.Del("lang")
	return "?" + query.Encode()
}

func (s *server) reviewPage(r *http.Request, d data) error {
	queue, err := upcoming(r, s.reviews(r))
	if err != nil {
		return err
	}
	d["InQueue"] = true
	if err := s.addLastDecision(r, d); err != nil {
		return err
	}
	if err := s.addCategories(r, d); err != nil || len(queue) == 0 {
		return err
	}
	type entry struct {
		catalog.Review
		Href string
	}
	var later []entry
	for i, review := range queue[1:] {
		later = append(later, entry{review, "review" + behind(r, queue[i].Cursor)})
	}
	d["Next"], d["Later"] = "review"+behind(r, queue[0].Cursor), later
	return s.addEvidence(r, d, fieldView{Extraction: queue[0].Extraction, Source: queue[0].Source, Definition: queue[0].Field})
}

// addLastDecision gives the way back from a key that was pressed by mistake.
func (s *server) addLastDecision(r *http.Request, d data) error {
	changes, err := s.cat.Changes(r.Context(), catalog.ChangeFilter{Limit: pageSize})
	for _, c := range changes {
		if c.By == user(r) && slices.Contains([]string{"field.accept", "field.edit", "field.reject"}, c.Action) {
			d["Last"] = c
			break
		}
	}
	return err
}

// fieldPage is the review page for one field, whatever its state.
func (s *server) fieldPage(r *http.Request, d data) error {
	f, err := s.field(r)
	if err != nil {
		return err
	}
	d["Title"], d["Next"] = f.Label(), "sources/"+url.PathEscape(f.Source.ID)
	return s.addEvidence(r, d, f)
}

func (s *server) addEvidence(r *http.Request, d data, f fieldView) error {
	d["Field"] = f
	doc, err := s.cat.Document(r.Context(), f.Source.ID)
	if err != nil {
		return unlessAbsent(err)
	}
	segments := catalog.Highlight(doc, f.Extraction)
	d["Segments"], d["Marked"] = segments, slices.ContainsFunc(segments, func(s catalog.Segment) bool { return s.Quote })
	return nil
}

func (s *server) entityReviewPage(r *http.Request, d data) error {
	queue, err := upcoming(r, s.entityReviews(r))
	if err != nil {
		return err
	}
	if err := s.addCategories(r, d); err != nil || len(queue) == 0 {
		return err
	}
	review := queue[0]
	d["Link"], d["Next"] = review.Link, "entity-review"+behind(r, review.Cursor)
	if words := param(r, "q"); words != "" {
		if d["Found"], err = collect(s.cat.Registry().List(r.Context(), normalize.Filter{Type: review.Link.Type, Search: words, Limit: 10})); err != nil {
			return err
		}
	}
	return s.addEvidence(r, d, fieldView{Extraction: review.Extraction, Source: review.Source, Definition: review.Field})
}
