package extract

import (
	"context"
	"encoding/json"
	"slices"
)

// WithPartial returns a copy of e that has [Options].Partial set.
func (e *Extractor[T]) WithPartial() *Extractor[T] {
	p := *e.plan
	p.opts.Partial = true
	return &Extractor[T]{plan: &p, checks: e.checks}
}

// Check runs the host's checks, those of [Extractor.WithCheck], on a value that
// did not come from a model. It also fails if the JSON does not decode into a T.
func (e *Extractor[T]) Check(ctx context.Context, value json.RawMessage) error {
	return e.check(ctx, value)
}

// Form returns what a form for the value needs: the settings of the fields, such
// as their labels, and the schema by which values are read. That is [Extractor.Schema]
// with the formats of the types that decode themselves. Do not change the fields.
func (e *Extractor[T]) Form() (Fields, json.RawMessage) {
	fields := e.plan.root.field.Fields
	if e.plan.wrapped {
		fields = fields[0].Fields
	}
	return slices.Clone(fields), e.plan.schema.JSON()
}

// Calibration returns that of [Options], or nil.
func (e *Extractor[T]) Calibration() *Calibration { return e.plan.opts.Calibration }
