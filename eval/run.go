package eval

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/assay/assay"
	"github.com/assay/assay/extract"
	"github.com/assay/assay/internal/reply/jsoncheck"
	"github.com/assay/assay/validate"
)

// Options configure a [Run]. The zero value works.
type Options struct {
	// Name is the report's. Empty means the model that answered.
	Name string
	// Concurrency is how many documents are extracted at a time. Zero means 4.
	Concurrency int
	// Results is the path of a file that keeps each document's result. A later run
	// with the same Name and Key pays only for the documents that it lacks.
	Results string
	// Key tells the results of different extractors apart. Empty means [extract.Extractor.Key].
	Key string
	// Progress, if set, is told of each document when it is done, one at a time.
	Progress func(Progress)
	// Target is the precision that the report finds thresholds for. Zero means 0.95.
	Target float64
	// Calibration, if set, decides the values after they have been recorded without
	// one. Calibrations can so be compared on the same stored results.
	Calibration *extract.Calibration
}

// Progress says that a document is done.
type Progress struct {
	// ID is the example's. It is the Done-th of Total.
	ID          string
	Done, Total int
	// Result is nil if the document has failed with Err.
	Result *extract.Result[json.RawMessage]
	Err    error
}

// Run extracts from every example's document, and scores the values against its labels.
//
// A document that fails counts as failed in all its fields; with [extract.Options].Partial,
// the others are scored. If the model was down for any, Run returns the report and an error.
func Run[T any](ctx context.Context, e *extract.Extractor[T], examples []Example, opts *Options) (*Report, error) {
	o := *cmp.Or(opts, &Options{})
	if !(o.Target >= 0 && o.Target <= 1) {
		return nil, invalid(errors.New("the target precision must lie between 0 and 1"))
	}
	if o.Calibration != nil && e != nil {
		e = e.WithSignals()
	}
	docs, shape, err := measure(ctx, e, examples, o, o.Calibration != nil)
	if err != nil {
		return nil, err
	}
	for _, doc := range docs {
		if res := doc.Result; res != nil {
			o.Name = cmp.Or(o.Name, res.Origin.Model)
		}
	}
	fields := fieldsOf(place{shape: shape}, jsoncheck.Parse(string(e.Schema())), nil)
	report := newReport(cmp.Or(o.Name, "the extractor"), docs, fields, cmp.Or(o.Target, 0.95))
	if err := outageIn(docs); err != nil {
		return report, fmt.Errorf("the figures of %s count calls that it did not answer: %w", report.Model, err)
	}
	return report, nil
}

func outageIn(docs []scored) error {
	for _, doc := range docs {
		if err := doc.outage(); err != nil {
			return err
		}
	}
	return nil
}

// measure scores every example, by a result that exists or else by a new one. With
// signals, a stored result counts only if it has those of this release.
func measure[T any](
	ctx context.Context, e *extract.Extractor[T], examples []Example, o Options, signals bool,
) (docs []scored, shape *jsoncheck.Shape, err error) {
	if e == nil || o.Concurrency < 0 {
		return nil, nil, invalid(errors.New("it needs an extractor, and a concurrency that is not negative"))
	}
	schema, err := validate.Compile(e.Schema())
	if err != nil {
		return nil, nil, err
	}
	shape = jsoncheck.ShapeOf(schema)
	checked, err := check(examples, shape)
	if err != nil {
		return nil, nil, err
	}
	j, err := openJournal(o.Results)
	if err != nil {
		return nil, nil, err
	}
	defer func() { err = errors.Join(err, j.close()) }()

	o.Key = cmp.Or(o.Key, e.Key())
	obtain := func(ctx context.Context, ex Example) (outcome, error) {
		k := keyOf(o.Name, o.Key, ex)
		if ex.Result != nil && ex.Result.Setup == e.Setup() && ex.Result.Outage() == nil {
			return outcome{Result: ex.Result}, nil
		}
		if old, ok := j.find(k); ok && (!signals || old.serves(e.Setup(), o.Calibration)) {
			return old, nil
		}
		out := extractOne(ctx, e, k, ex.Document)
		out.Tokens = signals
		if err := ctx.Err(); err != nil {
			return out, err
		}
		return out, j.add(out)
	}

	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	var mu sync.Mutex
	done := 0
	items, _ := assay.Map(cmp.Or(o.Concurrency, 4), func(ctx context.Context, ex labelled) (scored, error) {
		out, err := obtain(ctx, ex.Example)
		if err != nil {
			stop(err) // What cannot be kept would be paid for twice.
			return scored{}, err
		}
		doc := score(ex, out, shape, o.Calibration)
		mu.Lock()
		defer mu.Unlock()
		if done++; o.Progress != nil {
			o.Progress(doc.progress(done, len(checked)))
		}
		return doc, nil
	})(ctx, checked) // The items carry the context's error.
	for _, item := range items {
		if item.Err != nil {
			return nil, nil, assay.Wrap(cmp.Or(context.Cause(ctx), error(item.Err)))
		}
		docs = append(docs, item.Value)
	}
	return docs, shape, nil
}

func extractOne[T any](ctx context.Context, e *extract.Extractor[T], k key, doc *assay.Document) outcome {
	out, start := outcome{Format: outcomeFormat, key: k}, time.Now()
	res, err := e.Extract(ctx, doc)
	out.Seconds = time.Since(start).Seconds()
	var data []byte
	if err == nil {
		data, err = json.Marshal(res)
	}
	if err == nil {
		err = json.Unmarshal(data, &out.Result)
	}
	if err != nil {
		out.Err = assay.Wrap(err)
	}
	return out
}

func score(ex labelled, out outcome, shape *jsoncheck.Shape, cal *extract.Calibration) scored {
	var findings scorer
	if out.Result != nil {
		findings = scorer{}
		maps.Copy(findings, out.Result.Fields)
		for path, f := range findings {
			if cal != nil {
				findings[path] = cal.Decide(out.Result.Setup, f)
			}
		}
	}
	return scored{ex, out, findings.marks(place{shape: shape}, ex.label)}
}

func (s *scored) progress(done, total int) Progress {
	p := Progress{ID: s.labelled.ID, Done: done, Total: total, Result: s.Result}
	if s.Err != nil {
		p.Err = s.Err
	}
	return p
}

// fieldsOf names the fields of single values, in the order in which the schema has
// them where it shows that, and else in that of the alphabet.
func fieldsOf(at place, schema *jsoncheck.Value, above []*jsoncheck.Shape) (fields []string) {
	shape := at.shape.Sole()
	if slices.Contains(above, shape) { // A recursive type has no end.
		return nil
	}
	above = append(slices.Clip(above), shape)
	if options := schema.Member("anyOf"); options != nil && len(options.Items) > 0 {
		schema = &options.Items[0]
	}
	switch formOf(shape, nil) {
	case single:
		return []string{cmp.Or(at.field, jsoncheck.RootField)}
	case list:
		return fieldsOf(at.item(0), schema.Member("items"), above)
	}
	var keys []string
	properties := schema.Member("properties")
	for i := 0; properties != nil && i < len(properties.Items); i++ {
		keys = append(keys, properties.Items[i].Key)
	}
	for key := range shape.Members() {
		if properties.Member(key) == nil {
			keys = append(keys, key)
		}
	}
	for _, key := range keys {
		fields = append(fields, fieldsOf(at.member(key), properties.Member(key), above)...)
	}
	return fields
}
