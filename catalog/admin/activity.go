package admin

import (
	"cmp"
	"context"
	"net/url"
	"regexp"
	"strings"

	"github.com/assay/assay/catalog"
)

// changeView is a line of the log as the pages show it.
type changeView struct {
	catalog.Change
	// About names the subject and Href is its page, while it exists.
	About, Href string
	// Count is the number in Detail, for the actions whose detail is one.
	Count string
}

var firstNumber = regexp.MustCompile(`\d+`)

// latestChanges returns the log of a subject, or of all for "", with the names
// that the subjects have now.
func (s *server) latestChanges(ctx context.Context, subject string, limit int) ([]changeView, error) {
	changes, err := s.cat.Changes(ctx, catalog.ChangeFilter{Subject: subject, Limit: limit})
	if err != nil {
		return nil, err
	}
	source := cached(func(id string) (catalog.Source, error) { return s.cat.Source(ctx, id) })
	category := cached(func(name string) (catalog.Category, error) { return s.cat.Category(ctx, name) })
	views := make([]changeView, len(changes))
	for i, c := range changes {
		v := changeView{Change: c}
		switch kind, verb, _ := strings.Cut(c.Action, "."); {
		case verb == "discard": // Its detail is the source's id and the reason.
			var id string
			var of catalog.Source
			id, v.Detail, _ = strings.Cut(c.Detail, " ")
			if of, err = source(id); err == nil {
				v.About, v.Href = cmp.Or(of.Title, of.URL), "sources/"+url.PathEscape(id)
			}
		case verb == "import" || kind == "run" || kind == "letter":
			v.Count, v.Detail = firstNumber.FindString(c.Detail), ""
		case verb == "delete":
			if v.Detail = ""; kind != "source" {
				v.About = cmp.Or(c.Detail, c.Subject)
			}
		case kind == "source" || kind == "field":
			var of catalog.Source
			var in catalog.Category
			if of, err = source(c.Subject); err != nil {
				break
			}
			v.About, v.Href, v.Detail = cmp.Or(of.Title, of.URL), "sources/"+url.PathEscape(of.ID), ""
			if in, err = category(of.Category); kind == "field" {
				v.Detail = c.Detail
				if at := fieldIndex(in.Fields, c.Detail); at >= 0 {
					v.Detail = label(in.Fields[at])
				}
			}
		case kind == "category":
			var of catalog.Category
			if of, err = category(c.Subject); err == nil {
				v.Href = "categories/" + url.PathEscape(c.Subject)
			}
			v.About = cmp.Or(of.Title, c.Subject)
		case kind == "prompt":
			v.About, v.Href, v.Detail =
				c.Subject, "prompts/"+url.PathEscape(c.Subject), "v"+firstNumber.FindString(c.Detail)
		case kind == "entity":
			e, lookErr := s.cat.Registry().Get(ctx, c.Subject)
			if err = lookErr; err == nil {
				v.About, v.Href = e.Name, "entity?id="+url.QueryEscape(e.ID)
			}
		}
		if err = unlessAbsent(err); err != nil {
			return nil, err
		}
		if subject != "" {
			v.About, v.Href = "", "" // The page is about it.
		}
		views[i] = v
	}
	return views, nil
}

// cached returns a function that calls read once for each key that it finds.
func cached[T any](read func(key string) (T, error)) func(string) (T, error) {
	known := map[string]T{}
	return func(key string) (v T, err error) {
		v, ok := known[key]
		if !ok {
			if v, err = read(key); err == nil {
				known[key] = v
			}
		}
		return v, err
	}
}
