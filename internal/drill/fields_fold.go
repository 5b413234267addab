package main

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/assay/assay/eval"
	"github.com/assay/assay/extract"
	"github.com/assay/assay/internal/certify"
)

const fieldFolds, foldPrecision = 10, 0.95

// fold says how to cross-validate.
type fold struct {
	name    string
	without []string
	// bySource keeps the documents of one source in one fold.
	bySource bool
	// from is the first document that is reported on.
	from int
}

// signalGroups are left out one at a time, to see what each is worth.
var signalGroups = [][]string{
	{certify.Before, certify.Within, certify.After}, {certify.Mentions, certify.Position, certify.Label},
	{certify.Rivals},
}

func (d *fieldDrill) crossValidate(
	ctx context.Context, lean recording, development int, targets bool, svg string,
) error {
	d.printf("\nCross-validated in %d folds, each with the threshold that gives %g in the others:",
		fieldFolds, foldPrecision)
	noTokens := []string{"token_"}
	ways := []fold{
		{name: "all signals"},
		{name: "without token probabilities", without: noTokens},
		{name: "by source", bySource: true},
		{name: "by source, without token probabilities", bySource: true, without: noTokens},
		{name: "not used for development", from: min(development, len(lean.docs)-1)},
	}
	var reports []*eval.Report
	for _, way := range ways {
		report, err := d.folded(ctx, lean, way)
		if err != nil {
			return err
		}
		reports = append(reports, report)
	}
	for _, group := range signalGroups {
		for _, way := range []fold{
			{name: "less ", without: group}, {name: "by source, less ", without: group, bySource: true},
		} {
			way.name += strings.Join(group, " ")
			if _, err := d.folded(ctx, lean, way); err != nil {
				return err
			}
		}
	}
	d.printf("")
	if err := reports[0].Print(d.out); err != nil {
		return err
	}
	if all := reports[0].All; targets {
		d.check(all.AcceptedRight*100 >= all.Accepted*95, "accepted values that are right: %d of %d (target 95%%)",
			all.AcceptedRight, all.Accepted)
		d.check(orZero(all.Coverage) >= 0.8, "coverage: %.3f (target 0.8)", orZero(all.Coverage))
		d.check(orZero(all.AUROC) >= 0.92, "AUROC: %.3f (target 0.92)", orZero(all.AUROC))
	}
	if svg == "" {
		return nil
	}
	var picture bytes.Buffer
	if err := eval.WriteSVG(&picture, reports[:4]...); err != nil {
		return err
	}
	return os.WriteFile(svg, picture.Bytes(), 0o644)
}

func orZero(x *float64) float64 { return *cmp.Or(x, new(0.0)) }

// listWrong prints the wrong values with their cross-validated confidence.
func (d *fieldDrill) listWrong(ctx context.Context, lean recording) error {
	report, err := d.folded(ctx, lean, fold{name: "development"})
	if err != nil {
		return err
	}
	for _, m := range report.Wrong {
		d.printf("%.3f %s %s: %s, labelled %s", orZero(m.Confidence), m.ID, m.Path, m.Value, m.Labels)
	}
	return nil
}

// foldValue is a labelled value with its fold, and its score by a fit to the other folds.
type foldValue struct {
	certify.Value
	doc, fold int
	path      string
	score     float64
}

// folded scores and decides each document by the documents of the other folds, and prints a line of figures.
func (d *fieldDrill) folded(ctx context.Context, r recording, way fold) (*eval.Report, error) {
	values := foldValues(r, way.bySource)
	for n := range fieldFolds {
		var others []certify.Value
		for _, v := range values {
			if v.fold != n {
				others = append(others, v.Value)
			}
		}
		rule := certify.Fit(others, certify.Goal{Precision: foldPrecision, Without: way.without})
		for i, v := range values {
			if v.fold == n {
				values[i].score, _ = rule.Score(v.Field, v.Signals)
			}
		}
	}
	slices.SortStableFunc(values, func(a, b foldValue) int { return cmp.Compare(b.score, a.score) })

	examples := examplesOf(r.docs)
	for i, ex := range examples {
		examples[i].Result = &extract.Result[json.RawMessage]{
			Fields: maps.Clone(ex.Result.Fields), Setup: ex.Result.Setup,
		}
	}
	for n := range fieldFolds {
		threshold := thresholdOutside(n, values)
		for _, v := range values {
			if findings := examples[v.doc].Result.Fields; v.fold == n {
				f := findings[v.path]
				f.Confidence, f.Accepted = &v.score, !v.Barred && v.score >= threshold
				findings[v.path] = f
			}
		}
	}
	report, err := eval.Run(ctx, r.extractor, examples[way.from:], &eval.Options{Name: way.name})
	if err == nil {
		all := report.All
		d.printf("       %-42s precision %.3f (%.3f to %.3f), coverage %.3f, AUROC %.3f",
			way.name, orZero(all.Precision),
			all.PrecisionInterval[0], all.PrecisionInterval[1], orZero(all.Coverage), orZero(all.AUROC))
	}
	return report, err
}

// thresholdOutside returns the lowest score at which the values of the other folds are precise enough.
func thresholdOutside(fold int, byScore []foldValue) float64 {
	threshold, accepted := 2.0, certify.Count{}
	for _, v := range byScore {
		if v.fold != fold && !v.Barred {
			if accepted.Add(true, v.Right); float64(accepted.Hits) >= foldPrecision*float64(accepted.Of) {
				threshold = v.score
			}
		}
	}
	return threshold
}

// foldValues returns the labelled values of a recording, whose fields all hold one value.
func foldValues(r recording, bySource bool) (values []foldValue) {
	wrong, foldOf := map[[2]string]bool{}, map[string]int{}
	for _, m := range r.report.Wrong {
		wrong[[2]string{m.ID, m.Path}] = true
	}
	for i, doc := range r.docs {
		unit := doc.ID
		if bySource {
			unit = doc.source
		}
		if _, ok := foldOf[unit]; !ok {
			foldOf[unit] = len(foldOf) % fieldFolds
		}
		for _, field := range slices.Sorted(maps.Keys(doc.Labels.(map[string]any))) {
			if path, f := "/"+field, doc.Result.Fields["/"+field]; f.Value != nil {
				values = append(values, foldValue{doc: i, fold: foldOf[unit], path: path, Value: certify.Value{
					Document: doc.ID, Field: field, Signals: f.Signals,
					Right: !wrong[[2]string{doc.ID, path}], Barred: !f.Scored(),
				}})
			}
		}
	}
	return values
}
