package extract

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/assay/assay"
	"github.com/assay/assay/internal/reply/schema"
	"github.com/assay/assay/internal/watch/shield"
)

// Extractor turns documents into values of type T. It is safe for concurrent use.
type Extractor[T any] struct {
	plan   *plan
	checks []func(context.Context, T) error
}

// New returns an extractor for a Go type, usually a struct. A field that a
// document may not state should be a pointer or a slice. The tag
// jsonschema_description tells the model what a field is, and the tag assay sets
// what a [Field] would:
//
//	Summary string `json:"summary" assay:"derived,threshold=0.5,depends_on=name"`
//	IBAN    string `json:"iban" assay:"critical"`
//
// A type with text or JSON marshalling, such as a date or a decimal, decodes
// itself. A [time.Time] with the tag jsonschema:"format=date" is midnight in UTC.
// New fails for a type that JSON Schema cannot express, such as a channel.
func New[T any](model assay.Provider, opts *Options) (*Extractor[T], error) {
	p, err := planType[T](nil, opts)
	if err != nil {
		return nil, err
	}
	sent, err := schema.For(reflect.TypeFor[T]())
	if err == nil && !bytes.Equal(sent, p.given) {
		var told *plan
		if told, err = newPlan(sent, nil, nil, opts, p.decode); err == nil {
			p.sendAs(told)
		}
	}
	return withModel[T](p, model, err)
}

// NewSchema returns an extractor for a JSON Schema that is given at run time.
func NewSchema(model assay.Provider, schema []byte, opts *Options) (*Extractor[json.RawMessage], error) {
	p, err := newPlan(schema, nil, nil, opts, decodes[json.RawMessage])
	return withModel[json.RawMessage](p, model, err)
}

// NewFields returns an extractor for fields from configuration; see [ParseFields].
// The value is an object with one member for each field.
func NewFields(model assay.Provider, fields Fields, opts *Options) (*Extractor[json.RawMessage], error) {
	p, err := planFields[json.RawMessage](fields, opts)
	return withModel[json.RawMessage](p, model, err)
}

func withModel[T any](p *plan, model assay.Provider, err error) (*Extractor[T], error) {
	if err != nil {
		return nil, err
	}
	if v := reflect.ValueOf(model); model == nil ||
		((v.Kind() == reflect.Pointer || v.Kind() == reflect.Func) && v.IsNil()) {
		return nil, invalidf("an extractor needs a model; NewRules works without one")
	}
	p.provider = model
	for _, s := range p.fields {
		if s.hasRules(0) {
			s.finder, _ = p.newFinder(s.Field, s.wire, 0) // Only NewRules refuses a faulty rule.
		}
	}
	return &Extractor[T]{plan: p}, nil
}

func planType[T any](fields Fields, opts *Options) (*plan, error) {
	s, err := schema.Reading(reflect.TypeFor[T]())
	if err != nil {
		return nil, err
	}
	tags, err := tagFields(reflect.TypeFor[T](), map[reflect.Type]Fields{})
	if err != nil {
		return nil, err
	}
	return newPlan(s, tags, fields, opts, decodes[T])
}

func planFields[T any](fields Fields, opts *Options) (*plan, error) {
	s, err := fields.Schema()
	if err != nil {
		return nil, err
	}
	return newPlan(s, nil, fields, opts, decodes[T])
}

func decodes[T any](data json.RawMessage) error {
	_, err := decode[T](data)
	return err
}

func decode[T any](data json.RawMessage) (T, error) {
	return assay.Stage[[]byte, T](func(_ context.Context, data []byte) (T, error) {
		var v T
		err := schema.Unmarshal(data, &v)
		if e, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
			err = fmt.Errorf("/%s: the value does not fit the type %s", strings.ReplaceAll(e.Field, ".", "/"), e.Type)
		}
		return v, err
	}).Run(context.Background(), data) // The host's UnmarshalJSON may panic.
}

// WithCheck returns a copy of e that also runs the host's check on each value,
// such as that the items add up to the total. The model is shown the error's
// text and asked again, so the text should say what is wrong. If it still fails,
// so does the extraction, or under [Options].Partial the value needs review. The
// check may be called concurrently, and several times for one document.
func (e *Extractor[T]) WithCheck(check func(ctx context.Context, value T) error) *Extractor[T] {
	return &Extractor[T]{plan: e.plan, checks: append(slices.Clip(e.checks), check)}
}

func (e *Extractor[T]) check(ctx context.Context, data json.RawMessage) error {
	value, err := decode[T](data)
	if err != nil {
		return err
	}
	var errs []error
	for _, check := range e.checks {
		errs = append(errs, shield.Call(func() error { return check(ctx, value) }))
	}
	return errors.Join(errs...)
}

// Schema returns the JSON Schema of the value.
func (e *Extractor[T]) Schema() json.RawMessage { return slices.Clone(e.plan.given) }

// Extract extracts the value from doc. It is an [assay.Stage], named "extract".
//
// A doubtful value is no error: see [Result].Fields. A field without a usable
// answer is, and so is a required field that the document does not state,
// unless [Options].Partial is set. An error carries the usage of all calls.
func (e *Extractor[T]) Extract(ctx context.Context, doc *assay.Document) (*Result[T], error) {
	return e.extract(ctx, doc, e.plan.fields, nil)
}

// ExtractOnly extracts the named top-level fields, and returns a result with
// only those. known holds the JSON values of other fields by name, as context
// for the named ones that depend on them. Checks of the value as a whole, those
// of [Extractor.WithCheck] among them, run only if all fields are named.
func (e *Extractor[T]) ExtractOnly(
	ctx context.Context, doc *assay.Document, names []string, known map[string]json.RawMessage,
) (*Result[T], error) {
	fields, err := e.plan.pick(names)
	if err != nil {
		return nil, err
	}
	for name, value := range known {
		if len(value) > 0 && !json.Valid(value) {
			return nil, invalidf("the known value of %q is not JSON", name)
		}
	}
	return e.extract(ctx, doc, fields, known)
}

func (e *Extractor[T]) extract(
	ctx context.Context, doc *assay.Document, fields []*slot, known map[string]json.RawMessage,
) (*Result[T], error) {
	return assay.Named("extract", 0, func(ctx context.Context, doc *assay.Document) (*Result[T], error) {
		if err := e.plan.admit(doc); err != nil {
			return nil, err
		}
		r := e.plan.newRun(doc, fields, known, e.check)
		return typed[T](r, r.extract(ctx))
	})(ctx, doc)
}

// Ask sends the host's own request and returns the reply as a T: repaired,
// checked, and asked for again as in [Extractor.Extract], but with no document,
// evidence or phase two. Use it to classify, plan or write. It sets the Schema
// and Check of a copy of req, and MaxTokens if that is zero.
func (e *Extractor[T]) Ask(ctx context.Context, req *assay.Request) (*Result[T], error) {
	return assay.Named("ask", 0, func(ctx context.Context, req *assay.Request) (*Result[T], error) {
		if e.plan.provider == nil || req == nil || len(req.Messages) == 0 {
			return nil, invalidf("asking needs a model and a request with a message")
		}
		r := e.plan.newRun(&assay.Document{}, e.plan.fields, nil, e.check)
		return typed[T](r, r.askOnly(ctx, *req))
	})(ctx, req)
}

// typed returns the result of a run that ended with err.
func typed[T any](r *run, err error) (*Result[T], error) {
	if err != nil {
		e := assay.Wrap(err)
		e.Usage = r.usage
		return nil, e
	}
	raw := r.result()
	value, err := decode[T](raw.Value)
	if err != nil {
		return nil, &assay.Error{Kind: assay.KindInvalidResponse, Err: err, Usage: r.usage}
	}
	return &Result[T]{
		Value: value, Fields: raw.Fields, Missing: raw.Missing, Repairs: raw.Repairs, Warnings: raw.Warnings,
		Origin: raw.Origin, OutageErr: raw.OutageErr, Usage: raw.Usage, Setup: raw.Setup,
	}, nil
}

// Estimate returns about how many calls and tokens it would take to extract the
// named fields from doc, or all fields if none is named. It calls no model. It
// assumes no faults, one short value for each field, and for a list an item for
// each row of the document's longest table or run of like blocks.
func (e *Extractor[T]) Estimate(doc *assay.Document, names ...string) (assay.Usage, error) {
	return assay.Stage[*assay.Document, assay.Usage](func(_ context.Context, doc *assay.Document) (assay.Usage, error) {
		fields, err := e.plan.pick(names)
		if err == nil {
			err = e.plan.admit(doc)
		}
		if err != nil || e.plan.provider == nil {
			return assay.Usage{}, err
		}
		if len(names) == 0 {
			fields = e.plan.fields
		}
		return e.plan.newRun(doc, fields, nil, nil).estimate(), nil
	}).Run(context.Background(), doc)
}
