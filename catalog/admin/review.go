package admin

import (
	"cmp"
	"encoding/json"
	"iter"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/assay/assay"
	"github.com/assay/assay/catalog"
	"github.com/assay/assay/internal/web"
)

type fieldDecision struct {
	Action   catalog.Action  `json:"action"`
	Revision string          `json:"revision" doc:"The field's revision as it was read."`
	Value    json.RawMessage `json:"value,omitempty" doc:"For edit: the new value."`
	Text     *string         `json:"text,omitempty" doc:"For edit, instead of value: a line for each item, an object's members parted by a vertical bar."`
	Note     string          `json:"note,omitempty"`
}

type linkDecision struct {
	Revision string     `json:"revision" doc:"The field's revision as it was read."`
	Text     string     `json:"text" doc:"The name, as the link has it."`
	Entity   string     `json:"entity,omitempty" doc:"The entity's id. Without one the name stays unlinked."`
	Add      *newEntity `json:"add,omitempty" doc:"Instead of entity: one to add to the registry first."`
	OnlyHere bool       `json:"only_here,omitempty" doc:"Whether to leave the registry, and so all other profiles, as they are."`
}

func (s *server) reviewAPI() []operation {
	filter := []string{
		"category: A category's name.", "source: A source's id.", "field: A field's name.", afterParam, limitParam,
	}
	return []operation{
		op("GET /api/reviews", "listReviews", "The fields that wait for a person",
			func(r *http.Request, _ none) (list[catalog.Review], error) {
				return paged(r, s.reviews(r), func(v catalog.Review) string { return v.Cursor })
			}, filter...),
		op("POST /api/sources/{id}/fields/{field}/decision", "decideField",
			"Accept, edit or reject a field, in review or not",
			s.decide),
		op("GET /api/entity-reviews", "listEntityReviews", "The names whose entity a person should choose",
			func(r *http.Request, _ none) (list[catalog.EntityReview], error) {
				return paged(r, s.entityReviews(r), func(v catalog.EntityReview) string { return v.Cursor })
			}, filter...),
		op("POST /api/sources/{id}/fields/{field}/link", "decideLink",
			"Link a name to an entity or to none, and teach the registry unless only_here is set", s.link),
		op("GET /api/sources/{id}/fields/{field}/link", "getLinkReach",
			"What else changes if the registry is taught a name",
			func(r *http.Request, _ none) (catalog.Reach, error) {
				f, l, err := s.name(r, param(r, "text"))
				if err != nil {
					return catalog.Reach{}, err
				}
				return s.cat.Reach(r.Context(), f.Source.ID, l)
			}, "text: The name, as the link has it. Required."),
	}
}

func reviewFilter(r *http.Request, after string, limit int) catalog.ReviewFilter {
	return catalog.ReviewFilter{
		Category: param(r, "category"), Source: param(r, "source"), Field: param(r, "field"),
		After: after, Limit: limit,
	}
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

func (s *server) link(r *http.Request, in linkDecision) (catalog.Extraction, error) {
	if in.Add != nil { // Checked first, or a refused link would leave an entity behind.
		f, l, err := s.name(r, in.Text)
		switch {
		case err != nil:
			return catalog.Extraction{}, err
		case in.Entity != "":
			return catalog.Extraction{}, invalidf("add is instead of entity")
		case f.Revision != in.Revision:
			return catalog.Extraction{}, assay.Errorf(assay.KindConflict, "the field %q has changed meanwhile", f.Field)
		}
		in.Add.Type = cmp.Or(in.Add.Type, l.Type)
		e, err := s.addEntity(r, *in.Add)
		if err != nil {
			return catalog.Extraction{}, err
		}
		in.Entity = e.ID
	}
	decide := s.cat.DecideLink
	if in.OnlyHere {
		decide = s.cat.DecideLinkHere
	}
	return decide(r.Context(), user(r), r.PathValue("id"), r.PathValue("field"), in.Revision, in.Text, in.Entity)
}

// name returns the path's field and the link of one of its names.
func (s *server) name(r *http.Request, text string) (fieldView, catalog.Link, error) {
	f, err := s.field(r)
	if i := slices.IndexFunc(f.Links, func(l catalog.Link) bool { return l.Text == text }); i >= 0 {
		return f, f.Links[i], nil
	}
	return f, catalog.Link{}, cmp.Or(err, assay.Errorf(assay.KindNotFound, "the field does not hold that name"))
}

// upcoming returns the head of a queue behind the request's cursor. At the end it
// starts over, so that what was skipped comes round again.
func upcoming[T any](r *http.Request, queue func(string, int) iter.Seq2[T, error]) ([]T, error) {
	const shown = 5
	items, err := web.Collect(queue(param(r, "after"), shown))
	if err != nil || len(items) > 0 || param(r, "after") == "" {
		return items, err
	}
	return web.Collect(queue("", shown))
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
	if err := s.addQueue(r, d, "review", "field.accept", "field.edit", "field.reject"); err != nil || len(queue) == 0 {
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
	return s.addEvidence(r, d, fieldView{
		Extraction: queue[0].Extraction, Source: queue[0].Source, Definition: queue[0].Field,
	})
}

// addQueue adds what stands above both queues. The user's last change with one of
// the actions is the way back from a key that was pressed by mistake.
func (s *server) addQueue(r *http.Request, d data, queue string, actions ...string) error {
	filter := url.Values{}
	for _, name := range []string{"category", "source", "field"} {
		if value := param(r, name); value != "" {
			filter.Set(name, value)
		}
	}
	if d["Queue"], d["Filter"] = queue, ""; len(filter) > 0 {
		d["Filter"] = "?" + filter.Encode()
	}
	if id := param(r, "source"); id != "" {
		only, err := s.cat.Source(r.Context(), id)
		if err != nil {
			return err
		}
		d["Only"] = only
	}
	changes, err := s.cat.Changes(r.Context(), catalog.ChangeFilter{Limit: pageSize})
	if err != nil {
		return err
	}
	isOwn := func(c catalog.Change) bool { return c.By == user(r) && slices.Contains(actions, c.Action) }
	if i := slices.IndexFunc(changes, isOwn); i >= 0 {
		last := "sources/" + url.PathEscape(changes[i].Subject) + "/fields/" + url.PathEscape(changes[i].Detail)
		if queue == "entity-review" {
			last += "/link"
		}
		d["Last"] = last + "?queue=" + url.QueryEscape(behind(r, param(r, "after")))
	}
	return s.addCategories(r, d)
}

// onward returns where a decision on a single field leads: back to the place in
// the queue that the user came from, or else to the profile.
func onward(r *http.Request, queue string) string {
	if query, ok := strings.CutPrefix(param(r, "queue"), "?"); ok {
		return queue + "?" + query
	}
	return "sources/" + url.PathEscape(r.PathValue("id"))
}

// fieldPage is the review page for one field, whatever its state.
func (s *server) fieldPage(r *http.Request, d data) error {
	f, err := s.field(r)
	if err != nil {
		return err
	}
	d["Title"], d["Next"] = f.Label(), onward(r, "review")
	return s.addEvidence(r, d, f)
}

func (s *server) addEvidence(r *http.Request, d data, f fieldView) error {
	d["Field"], d["Marked"] = f, 0
	doc, err := s.cat.Document(r.Context(), f.Source.ID)
	if err != nil {
		return unlessAbsent(err)
	}
	segments := catalog.Highlight(doc, f.Extraction)
	marked := 0
	for _, segment := range segments {
		if segment.Quote {
			marked++
		}
	}
	d["Segments"], d["Marked"] = segments, marked
	return nil
}

func (s *server) entityReviewPage(r *http.Request, d data) error {
	queue, err := upcoming(r, s.entityReviews(r))
	if err != nil {
		return err
	}
	if err := s.addQueue(r, d, "entity-review", "field.link"); err != nil || len(queue) == 0 {
		return err
	}
	review := queue[0]
	d["Next"] = "entity-review" + behind(r, review.Cursor)
	return s.addLink(r, d,
		fieldView{Extraction: review.Extraction, Source: review.Source, Definition: review.Field}, review.Link)
}

// linkPage is the entity review for one name, whatever its state. Without the
// parameter text it takes the one that the user decided last, or else the first.
func (s *server) linkPage(r *http.Request, d data) error {
	f, l, err := s.name(r, param(r, "text"))
	if param(r, "text") == "" && len(f.Links) > 0 {
		l, err = f.Links[0], nil
		for _, other := range f.Links {
			if other.By == user(r) && (l.By != other.By || !other.At.Before(l.At)) {
				l = other
			}
		}
	}
	if err != nil {
		return err
	}
	d["Title"], d["Next"] = l.Text, onward(r, "entity-review")
	return s.addLink(r, d, f, l)
}

func (s *server) addLink(r *http.Request, d data, f fieldView, l catalog.Link) (err error) {
	if d["Reach"], err = s.cat.Reach(r.Context(), f.Source.ID, l); err != nil {
		return err
	}
	d["Link"] = l
	if words := param(r, "q"); words != "" {
		if d["Found"], err = s.searchEntities(r, l.Type, words); err != nil {
			return err
		}
	}
	return s.addEvidence(r, d, f)
}
