package review

import (
	"context"
	"encoding/json"
	"iter"
	"slices"
	"time"

	"github.com/assay/assay"
	"github.com/assay/assay/eval"
	"github.com/assay/assay/internal/reply/jsoncheck"
)

// Labels yields the finished items that people have worked on as labelled documents,
// in the order in which they were finished, and stops after an error. Their JSON is
// what [eval.Read] takes.
//
// An audit has a label for every field. Any other item is marked as selected, and has
// labels only for what was decided; a list with a decision in it counts as a whole.
func (d *Desk) Labels(ctx context.Context) iter.Seq2[eval.Example, error] {
	return func(yield func(eval.Example, error) bool) {
		for ex, err := range d.examples(ctx, time.Time{}) {
			if ex.Result = nil; !yield(ex, err) { // Another model would be scored by this one's results.
				return
			}
		}
	}
}

// examples is Labels with the stored results, for the items that were added since a time.
func (d *Desk) examples(ctx context.Context, since time.Time) iter.Seq2[eval.Example, error] {
	q := assay.Query{Labels: map[string]string{"decided": d.name}, From: since}
	return func(yield func(eval.Example, error) bool) {
		for row, err := range entries.List(ctx, d.store, q) {
			var ex eval.Example
			if err == nil && !row.Value.Added.Before(since) {
				ex, err = d.example(ctx, &row.Value)
			}
			if (err != nil || ex.Document != nil) && !yield(ex, err) || err != nil {
				return
			}
		}
	}
}

// example has no document if nothing was decided, or the item has just been erased.
func (d *Desk) example(ctx context.Context, e *entry) (eval.Example, error) {
	f, err := d.form(ctx, e.Form)
	if err != nil {
		return eval.Example{}, err
	}
	var decided []string
	for _, c := range e.Changes {
		if c.Action != Extracted {
			decided = append(decided, c.Path)
		}
	}
	if e.Audit {
		decided = []string{""}
	}
	label := labelOf("", jsoncheck.Parse(string(e.Value)), f.shape, decided)
	if label == nil {
		return eval.Example{}, nil
	}
	src, err := sources.Find(ctx, d.store, d.id(e.Key))
	return eval.Example{
		ID: e.Key, Document: src.Value.Document, Labels: json.RawMessage(label.Append(nil)),
		Selected: !e.Audit, Result: src.Value.Result,
	}, err
}

// labelOf returns the part of a value that was decided, or nil if none was. v may be nil.
func labelOf(path string, v *jsoncheck.Value, shape *jsoncheck.Shape, decided []string) *jsoncheck.Value {
	switch shape = shape.Sole(); {
	case !slices.ContainsFunc(decided, func(at string) bool { return overlap(at, path) }):
		return nil
	case v == nil:
		return null()
	case !v.Is(jsoncheck.Object) || shape == nil || shape.IsMap():
		return complete(v, shape)
	}
	label := jsoncheck.NewObject()
	for key, inner := range shape.Members() {
		if member := labelOf(jsoncheck.Child(path, key), v.Member(key), inner, decided); member != nil {
			label.Add(key, member)
		}
	}
	return label
}

// complete gives v a null for each member that it leaves out, since eval does not score what has no label.
func complete(v *jsoncheck.Value, shape *jsoncheck.Shape) *jsoncheck.Value {
	shape = shape.Sole()
	for i := range v.Items {
		_, inner := placeOf(v, i, shape)
		complete(&v.Items[i], inner)
	}
	for key := range shape.Members() {
		if v.Is(jsoncheck.Object) && key != jsoncheck.AnyKey && !v.Has(key) {
			v.Add(key, null())
		}
	}
	return v
}
