//go:build unix

package main

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"regexp"

	"github.com/assay/assay/adapter/open"
	"github.com/assay/assay/eval"
	"github.com/assay/assay/extract"
)

var printedInvoiceFields = extract.Fields{
	{Name: "number", Extract: "The invoice's own number"},
	{Name: "date", Type: "date", Extract: "The day on which the invoice was issued"},
	{Name: "total", Type: "number", Extract: "The total with VAT, before prepayments"},
	{Name: "currency", Extract: "The currency as an ISO code, such as EUR"},
	{Name: "seller", Extract: "The name of the seller"},
	{Name: "iban", Extract: "The first IBAN to which the buyer is to pay"},
	{Name: "vat_id", Extract: "The seller's VAT id"},
}

var germanInvoice = regexp.MustCompile(`(?i)rechnung|gutschrift`)

// endToEnd extracts the invoices' fields from their pages with a model. Only the
// values that a page prints are scored, and no page that contradicts its labels.
func (d *documentsDrill) endToEnd(ctx context.Context) error {
	model, err := open.Provider(d.model, os.Getenv)
	if err != nil {
		return err
	}
	d.asking.Partial, d.asking.Attempts, d.asking.MaxTokens = true, 2, 1000
	extractor, err := extract.NewFields(model, printedInvoiceFields, &d.asking)
	if err != nil {
		return err
	}
	var german, other []eval.Example
	for _, f := range d.files["invoices"] {
		if !f.isPDF() || f.PageDiffers {
			continue
		}
		doc, err := d.pages.ReadFile(ctx, f.File)
		if err != nil {
			return err
		}
		labels := map[string]any{}
		for name := range f.Printed {
			if labels[name] = f.Fields[name]; name == "total" {
				labels[name] = json.Number(f.Fields[name])
			}
		}
		example := eval.Example{ID: filepath.Base(f.File), Document: doc, Labels: labels}
		if germanInvoice.MatchString(doc.Text) {
			german = append(german, example)
		} else {
			other = append(other, example)
		}
	}
	if d.results == "" { // The German ones are scored twice, and paid for once.
		dir, err := os.MkdirTemp("", "assay-drill")
		if err != nil {
			return err
		}
		defer os.RemoveAll(dir)
		d.results = filepath.Join(dir, "results.jsonl")
	}
	for i, examples := range [][]eval.Example{append(other, german...), german} {
		results := map[string]*extract.Result[json.RawMessage]{}
		report, err := eval.Run(ctx, extractor, examples, &eval.Options{
			Concurrency: 1, Results: d.results,
			Progress: func(p eval.Progress) {
				results[p.ID] = p.Result
				fmt.Fprintf(os.Stderr, "%d/%d %s\n", p.Done, p.Total, p.ID)
			},
		})
		if err != nil {
			return err
		}
		d.printf("\n%s, too few to certify:", []string{"All invoices", "The German invoices"}[i])
		if err := report.Print(d.out); err != nil {
			return err
		}
		if report, err = eval.Run(ctx, extractor, rankedByTokens(examples, results), nil); err != nil {
			return err
		} else if auroc := report.All.AUROC; auroc != nil {
			d.printf("AUROC of the signal token_min, which needs no fit: %.3f", *auroc)
		}
	}
	return nil
}

// rankedByTokens gives the examples their results, with each value's least likely token as its confidence.
func rankedByTokens(
	examples []eval.Example, results map[string]*extract.Result[json.RawMessage],
) (ranked []eval.Example) {
	for _, example := range examples {
		if example.Result = results[example.ID]; example.Result == nil {
			continue
		}
		for path, f := range example.Result.Fields {
			f.Confidence = new(f.Signals["token_min"])
			example.Result.Fields[path] = f
		}
		ranked = append(ranked, example)
	}
	return ranked
}
