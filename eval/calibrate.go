package eval

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"

	"github.com/assay/assay"
	"github.com/assay/assay/extract"
	"github.com/assay/assay/internal/certify"
)

// CalibrateOptions configure [Calibrate]. The zero value works.
type CalibrateOptions struct {
	// Precision is the share of accepted values that must be right. Zero means 0.95.
	Precision float64
	// Confidence is how sure the proof must be. Zero means 0.95.
	Confidence float64
	// Without names signals to leave out, or the beginnings of their names. With
	// "token_", the calibration needs no token probabilities.
	Without []string
	// Run says how the documents are extracted. Its Target and Calibration have no use here.
	Run Options
}

// Calibrate extracts from the examples' documents, learns from their labels how
// likely each value is to be right, and finds how many can be accepted with proof of
// the wanted precision. Give the result to an extractor that asks as e does.
//
// Three documents in eight fit the scorer, and the others give the proof. Each model
// that answered gets a certificate if its own values suffice. If none does, the error
// wraps a [*Shortfall] for each. The proof holds for one attempt: trying other
// options on the same labels until one passes weakens it.
func Calibrate[T any](
	ctx context.Context, e *extract.Extractor[T], examples []Example, opts *CalibrateOptions,
) (*extract.Calibration, error) {
	o := *cmp.Or(opts, &CalibrateOptions{})
	goal := certify.Goal{
		Precision: cmp.Or(o.Precision, 0.95), Confidence: cmp.Or(o.Confidence, 0.95), Without: o.Without,
	}
	if !(goal.Precision > 0 && goal.Precision < 1 && goal.Confidence >= 0.5 && goal.Confidence < 1) {
		return nil, invalid(errors.New("the precision must lie between 0 and 1, " +
			"and the confidence between 0.5 and 1: no number of labels proves 100%"))
	}
	if o.Run.Calibration = nil; e != nil {
		e = e.WithSignals()
	}
	docs, _, err := measure(ctx, e, examples, o.Run, true)
	if err != nil {
		return nil, err
	}
	if err := outageIn(docs); err != nil {
		return nil, fmt.Errorf("the model did not answer for every document: %w", err)
	}

	cal := &extract.Calibration{Format: certify.Format, Setup: e.Setup()}
	var shortfalls []error
	byModel := trials(docs)
	for _, model := range slices.Sorted(maps.Keys(byModel)) {
		if cert, short := byModel[model].certify(goal); short != nil {
			shortfalls = append(shortfalls, short)
		} else {
			cal.Certificates = append(cal.Certificates, cert)
		}
	}
	if len(byModel) == 0 {
		shortfalls = append(shortfalls, errors.New("the model gave no value for any labelled field"))
	}
	if len(cal.Certificates) == 0 {
		return nil, &assay.Error{Kind: assay.KindInvalidInput, Err: errors.Join(shortfalls...)}
	}
	return cal, nil
}

// trial is what the labels say of one model.
type trial struct {
	model, judge string
	documents    map[string][]mark
	selected     map[string]bool
	grouped      bool
	sparse       map[string]bool
}

// trials sorts the marks by the model that gave them. An absent value is that of the document's model.
func trials(docs []scored) map[string]*trial {
	all, judges, sparse := map[string]*trial{}, map[[2]string]int{}, sparseFields(docs)
	for _, doc := range docs {
		cluster := doc.cluster()
		for _, m := range doc.marks {
			if m.lost {
				continue
			}
			origin, judge := doc.Result.Origin, ""
			if m.finding != nil {
				origin, judge = m.finding.Origin, m.finding.JudgedBy
			}
			model := cmp.Or(origin.Model, origin.Tier)
			t := all[model]
			if t == nil {
				t = &trial{model: model, documents: map[string][]mark{}, selected: map[string]bool{}, sparse: sparse}
			}
			t.grouped = t.grouped || doc.Group != ""
			all[model], t.documents[cluster] = t, append(t.documents[cluster], m)
			t.selected[cluster] = t.selected[cluster] || doc.Selected
			both := [2]string{model, judge}
			if judges[both] += count(judge != ""); judges[both] > judges[[2]string{model, t.judge}] {
				t.judge = judge
			}
		}
	}
	return all
}

// sparseFields returns the fields of which over a quarter of the values have no label.
// A proof for all fields together would give them less weight than they have in use.
func sparseFields(docs []scored) map[string]bool {
	given, labelled, sparse := map[string]int{}, map[string]int{}, map[string]bool{}
	for _, doc := range docs {
		if doc.Selected || doc.Result == nil {
			continue
		}
		for _, f := range doc.Result.Fields {
			given[f.Field] += count(f.Signals != nil)
		}
		for _, m := range doc.marks {
			labelled[m.field] += count(m.finding != nil)
		}
	}
	for field, n := range given {
		sparse[field] = 4*labelled[field] < 3*n
	}
	return sparse
}

// values returns the model's values, apart from those that an unusual judge has seen.
func (t *trial) values() (values []certify.Value) {
	for _, name := range slices.Sorted(maps.Keys(t.documents)) {
		for _, m := range t.documents[name] {
			if f := m.finding; f != nil && (f.JudgedBy == "" || f.JudgedBy == t.judge) {
				values = append(values, certify.Value{
					Document: name, Field: f.Field, Signals: f.Signals, Right: m.right,
					Barred: !f.Scored(), Alone: f.Critical || t.sparse[f.Field], Selected: t.selected[name],
				})
			}
		}
	}
	return values
}

func (t *trial) certify(goal certify.Goal) (extract.Certificate, *Shortfall) {
	values := t.values()
	out := certify.Certify(values, goal)
	if !slices.ContainsFunc(out.Proofs, func(p certify.Proof) bool { return p.Threshold != nil }) {
		return extract.Certificate{}, t.shortfall(goal, out)
	}
	cert := extract.Certificate{
		Model: t.model, Judge: t.judge, Precision: goal.Precision, Confidence: goal.Confidence,
		Fitted: out.Fitted, Tested: len(out.Tested), Weights: out.Free, SecondWeights: out.Second,
	}
	alone := map[string]bool{}
	for _, v := range values {
		alone[v.Field] = v.Alone
	}
	all := &tally{}
	for _, field := range slices.Sorted(maps.Keys(alone)) {
		own, proof := &tally{}, out.Proof(field)
		for _, name := range slices.Sorted(maps.Keys(out.Tested)) {
			for _, m := range t.documents[name] {
				if m.field == field {
					m = decided(m, out.Rule, proof.Threshold)
					own.add(name, m)
					all.add(name, m)
				}
			}
		}
		measured := own.measured(goal)
		measured.Field, measured.Alone, measured.Threshold = field, alone[field], proof.Threshold
		if proof.Threshold == nil {
			measured.More = more(goal, out, proof)
		}
		cert.Fields = append(cert.Fields, measured)
	}
	cert.All = all.measured(goal)
	return cert, nil
}

// decided returns a mark whose value is accepted if it reaches the threshold.
func decided(m mark, rule certify.Rule, threshold *float64) mark {
	if m.finding != nil {
		f := *m.finding
		score, lacks := rule.Score(f.Field, f.Signals)
		f.Accepted = f.Scored() && lacks == "" && threshold != nil && score >= *threshold
		m.finding = &f
	}
	return m
}

func (t *tally) measured(goal certify.Goal) extract.Measured {
	accepted := t.precision.Sum()
	rounded := func(x float64) float64 { return math.Floor(x*1e4) / 1e4 }
	return extract.Measured{
		Values: t.Values, Accepted: accepted.Of, Right: accepted.Hits, Absent: t.Absent, AbsentWrong: t.AbsentWrong,
		Coverage: rounded(valueOr0(ratio(accepted.Of, t.Values))),
		Bound:    rounded(t.precision.Lower(1 - goal.Confidence)),
	}
}
