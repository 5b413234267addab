package main

import (
	"context"
	"encoding/json"
	"os"
	"time"

	"github.com/assay/assay"
	"github.com/assay/assay/eval"
	"github.com/assay/assay/extract"
)

func (a *app) read(ctx context.Context) error {
	invoices, err := extract.New[Invoice](a.model, &extract.Options{Lean: true})
	if err != nil {
		return err
	}
	res, err := assay.Then(a.files.ReadFile, invoices.Extract)(ctx, a.path("rechnung.pdf"))
	if err != nil {
		return err
	}
	a.log.Printf("%s of %s: %s", res.Value.Number, res.Value.Date.Format(time.DateOnly), res.Value.Total)
	total := res.Fields["/total"]
	a.log.Printf("accepted: %v, quote: %q, page: %d", total.Accepted, total.Quote, total.Page)
	return nil
}

// labelled returns the extractor without a calibration, and the labelled documents.
func (a *app) labelled(ctx context.Context) (*extract.Extractor[Invoice], []eval.Example, error) {
	file, err := os.Open(a.path("labels.jsonl"))
	if err != nil {
		return nil, nil, err
	}
	defer file.Close()
	examples, err := eval.Read(file, func(name string) (*assay.Document, error) {
		return a.files.ReadFile(ctx, a.path(name))
	})
	if err != nil {
		return nil, nil, err
	}
	invoices, err := extract.New[Invoice](a.model, &extract.Options{Lean: true})
	return invoices, examples, err
}

func (a *app) measure(ctx context.Context) error {
	invoices, examples, err := a.labelled(ctx)
	if err != nil {
		return err
	}
	report, err := eval.Run(ctx, invoices, examples, &eval.Options{Results: a.path("results.jsonl")})
	if err != nil {
		return err
	}
	return report.Print(a.log.Writer())
}

func (a *app) calibrate(ctx context.Context) error {
	invoices, examples, err := a.labelled(ctx)
	if err != nil {
		return err
	}
	cal, err := eval.Calibrate(ctx, invoices, examples, &eval.CalibrateOptions{
		Precision: 0.97,
		Run:       eval.Options{Results: a.path("results.jsonl")},
	})
	if err != nil {
		return err // It says whether more labels would help.
	}
	data, err := json.Marshal(cal)
	if err != nil {
		return err
	}
	proof := cal.Certificates[0].All
	a.log.Printf("certified: %d of %d tested values accepted, %d of them right",
		proof.Accepted, proof.Values, proof.Right)
	return os.WriteFile(a.path("calibration.json"), data, 0o600)
}
