package pages

import (
	"encoding/json"
	"errors"
	"net/http"
	"time"

	"github.com/assay/assay"
	"github.com/assay/assay/internal/reply/jsoncheck"
	"github.com/assay/assay/internal/web"
	"github.com/assay/assay/review"
	"github.com/assay/assay/validate"
)

// list is a page of items. Next is the parameter "after" of the following page.
type list struct {
	Items []review.Item `json:"items"`
	Next  string        `json:"next,omitempty"`
}

func (s *server) list(r *http.Request, usual int) (list, error) {
	limit, err := web.Limit(r, usual, 1000)
	if err != nil {
		return list{}, err
	}
	given := filterOf(r)
	f := review.Filter{
		State: review.State(param(r, "state")), Reason: given.Reason, After: param(r, "after"), Limit: limit + 1,
	}
	if given.OlderThan != "" {
		age, err := time.ParseDuration(given.OlderThan)
		if err != nil {
			return list{}, web.Errorf(http.StatusBadRequest, "older_than must be a duration such as 24h")
		}
		f.Before = time.Now().Add(-age)
	}
	items, err := web.Collect(s.desk.List(r.Context(), f))
	if len(items) > limit {
		return list{items[:limit], items[limit-1].Cursor()}, err
	}
	return list{Items: items}, err
}

func (s *server) listItems(w http.ResponseWriter, r *http.Request) error {
	page, err := s.list(r, 50)
	if err != nil {
		return err
	}
	return web.JSON(w, http.StatusOK, page)
}

func (s *server) getItem(w http.ResponseWriter, r *http.Request) error {
	c, err := s.desk.Case(r.Context(), param(r, "key"))
	if err != nil {
		return err
	}
	item, err := s.view(w, r).item(c)
	if err != nil {
		return err
	}
	return web.JSON(w, http.StatusOK, item)
}

// change is a decision as a client sends it. An edit has a value, or else a text as a person types it.
type change struct {
	Path   string          `json:"path"`
	Action review.Action   `json:"action"`
	Value  json.RawMessage `json:"value"`
	Text   *string         `json:"text"`
	// Copied says that the text comes from the document, so the person's language settles nothing in it.
	Copied bool   `json:"copied"`
	Note   string `json:"note"`
}

func (s *server) decide(w http.ResponseWriter, r *http.Request) error {
	var body struct {
		Revision *int     `json:"revision"`
		Changes  []change `json:"changes"`
	}
	if err := web.Decode(r, &body); err != nil {
		return err
	}
	if body.Revision == nil {
		return web.Errorf(http.StatusBadRequest, "the body needs the revision of the item that was seen")
	}
	ctx, key, v := r.Context(), param(r, "key"), s.view(w, r)
	c, err := s.desk.Case(ctx, key)
	if err != nil {
		return err
	}
	changes, err := v.changes(c, body.Changes)
	if err == nil {
		_, err = s.desk.Decide(ctx, web.Who(r).User, key, *body.Revision, changes...)
	}
	if problems, ok := errors.AsType[validate.Problems](err); ok {
		for i := range problems {
			problems[i].Message = v.message(problems[i].Message)
		}
		return refusal(problems, nil)
	} else if err != nil {
		return err
	}
	return s.getItem(w, r)
}

// refusal is the answer to a value that is not allowed. readings are what an ambiguous text may mean.
func refusal(problems validate.Problems, readings []rival) error {
	extra := map[string]any{"problems": problems}
	if readings != nil {
		extra["readings"] = readings
	}
	return &web.Problem{
		Status: http.StatusUnprocessableEntity, Kind: assay.KindInvalidInput, Detail: problems.Error(), Extra: extra,
	}
}

// changes turns typed texts into values.
func (v *view) changes(c review.Case, sent []change) ([]review.Change, error) {
	schema, err := validate.Compile(c.Schema)
	if err != nil {
		return nil, err
	}
	changes := make([]review.Change, len(sent))
	for i, in := range sent {
		changes[i] = review.Change{
			Path: in.Path, Decision: review.Decision{Action: in.Action, Value: in.Value, Note: in.Note},
		}
		if in.Text == nil {
			continue
		}
		if in.Action != review.Edit || in.Value != nil {
			return nil, web.Errorf(http.StatusBadRequest, "a text goes with the action edit, and without a value")
		}
		value := jsoncheck.Parse(string(c.Value))
		kind, lang := typeAt(in.Path, value, jsoncheck.ShapeOf(schema)), v.lang
		if in.Copied {
			lang = ""
		}
		readings := read(kind, *in.Text, lang)
		if len(readings) != 1 {
			return nil, v.unreadable(in.Path, kind, readings)
		}
		changes[i].Value = readings[0].Append(nil)
	}
	return changes, nil
}

func (v *view) unreadable(path string, kind fieldType, readings []*jsoncheck.Value) error {
	message, rivals := hints[kind], []rival(nil)
	for _, reading := range readings {
		message = "can be read in two ways; choose one"
		rivals = append(rivals, rival{Text: show(kind, reading, v.lang), Value: string(reading.Append(nil))})
	}
	return refusal(validate.Problems{{Path: path, Message: v.message(message)}}, rivals)
}

func (s *server) status(w http.ResponseWriter, r *http.Request) error {
	status, err := s.desk.Status(r.Context())
	if err != nil {
		return err
	}
	return web.JSON(w, http.StatusOK, status)
}

// labels streams JSON Lines. After an error, the last line is cut off, so that no reader takes a part for the whole.
func (s *server) labels(w http.ResponseWriter, r *http.Request) error {
	w.Header().Set("Content-Type", "application/jsonl")
	w.Header().Set("Content-Disposition", `attachment; filename="labels.jsonl"`)
	enc, started := json.NewEncoder(w), false
	for example, err := range s.desk.Labels(r.Context()) {
		if err == nil {
			err = enc.Encode(example)
		}
		if err != nil && started {
			_, _ = w.Write([]byte(`{"incomplete":`)) // A failed write means that the client left.
		}
		if started = true; err != nil {
			return err
		}
	}
	return nil
}
