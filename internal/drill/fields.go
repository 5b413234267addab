package main

import (
	"context"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"slices"

	"github.com/assay/assay"
	"github.com/assay/assay/adapter/open"
	"github.com/assay/assay/eval"
	"github.com/assay/assay/extract"
)

func init() {
	pages := fieldSet{"fields", contactFields, readContactPages, false}
	receipts := fieldSet{"receipts", receiptFields, readReceipts, true}
	drills["fields"] = drill{"extract contact fields from labelled pages with a real model, and calibrate", pages.run}
	drills["receipts"] = drill{
		"extract from labelled receipts with a real model, and certify a precision", receipts.run,
	}
}

// fieldSet is a folder of labelled documents with the fields to extract from them.
type fieldSet struct {
	name   string
	fields []byte
	read   func(ctx context.Context, dir string) ([]labelledDocument, error)
	// targets says that the figures on this set have targets.
	targets bool
}

// fieldDrill is one run of a set.
type fieldDrill struct {
	*verdict
	model  assay.Provider
	fields extract.Fields
	opts   extract.Options
	run    eval.Options
}

func (set fieldSet) run(ctx context.Context, args []string, out io.Writer) error {
	d := &fieldDrill{verdict: &verdict{out: out}, opts: extract.Options{Partial: true, Temperature: new(0.0)}}
	flags := flag.NewFlagSet(set.name, flag.ContinueOnError)
	spec := flags.String("model", os.Getenv("ASSAY_MODELS"), "SPEC of the model")
	limit := flags.Int("documents", 0, "use only the first documents, in a fixed random order (default all)")
	longest := flags.Int("longest", 0, "leave out documents of more bytes than this (default none)")
	second := flags.Int("second", 0, "read this many documents a second time")
	usual := flags.Int("default", 0, "compare with the default way of asking on this many documents")
	svg := flags.String("svg", "", "file to draw the curves in")
	wrong := flags.Bool("wrong", false, "list the wrong values of the documents that are for development")
	flags.StringVar(&d.run.Results, "results", "",
		"file that keeps each document's results, so that a run can be resumed")
	flags.IntVar(&d.run.Concurrency, "parallel", 1, "documents at a time")
	flags.IntVar(&d.opts.Window, "window", 4000, "tokens above which a document is split")
	flags.IntVar(&d.opts.MaxTokens, "max-tokens", 600, "cap on each reply")
	flags.IntVar(&d.opts.Attempts, "attempts", 2, "calls for one request")
	if err := flags.Parse(args); err != nil {
		return err
	}
	if flags.NArg() != 1 || *spec == "" {
		return fmt.Errorf("usage: drill %s -model SPEC [flags] DIR, where DIR holds truth.jsonl", set.name)
	}
	var errFields, errModel error
	d.fields, errFields = extract.ParseFields(set.fields)
	d.model, errModel = open.Provider(*spec, os.Getenv)
	docs, err := set.read(ctx, flags.Arg(0))
	if err := errors.Join(errFields, errModel, err); err != nil {
		return err
	}
	total := len(docs)
	docs = slices.DeleteFunc(docs, func(doc labelledDocument) bool {
		return *longest > 0 && doc.Document.Size() > *longest
	})
	if *limit > 0 {
		docs = docs[:min(*limit, len(docs))]
	}
	d.printf("%s, on %d of %d documents\n", assay.Describe(d.model).Model, len(docs), total)

	lean, err := d.record(ctx, docs, "lean", func(o *extract.Options) { o.Lean = true })
	if err != nil {
		return err
	}
	if err := lean.report.Print(out); err != nil {
		return err
	}
	development := min(total*2/3, len(docs))
	if *wrong {
		return d.listWrong(ctx, lean.first(development))
	}
	if err := d.crossValidate(ctx, lean, development, set.targets, *svg); err != nil {
		return err
	}
	if err := d.certify(ctx, lean, set.targets); err != nil {
		return err
	}
	if err := d.readTwice(ctx, docs[:min(*second, len(docs))]); err != nil {
		return err
	}
	if err := d.compareWays(ctx, lean.first(min(*usual, len(docs)))); err != nil {
		return err
	}
	return d.err()
}

// recording is what one way of asking made of some documents. Each has its Result, unless it failed.
type recording struct {
	extractor *extract.Extractor[json.RawMessage]
	docs      []labelledDocument
	report    *eval.Report
}

func (r recording) first(n int) recording { return recording{r.extractor, r.docs[:n], r.report} }

func examplesOf(docs []labelledDocument) (examples []eval.Example) {
	for _, doc := range docs {
		examples = append(examples, doc.Example)
	}
	return examples
}

func (d *fieldDrill) record(
	ctx context.Context, docs []labelledDocument, name string, way func(*extract.Options),
) (r recording, err error) {
	opts, run := d.opts, d.run
	way(&opts)
	if r.extractor, err = extract.NewFields(d.model, d.fields, &opts); err != nil {
		return r, err
	}
	results := map[string]*extract.Result[json.RawMessage]{}
	run.Name, run.Progress = name, func(p eval.Progress) {
		results[p.ID] = p.Result
		fmt.Fprintf(os.Stderr, "%s %d/%d %s\n", name, p.Done, p.Total, p.ID)
	}
	if r.report, err = eval.Run(ctx, r.extractor, examplesOf(docs), &run); err != nil {
		return r, err
	}
	r.docs = slices.Clone(docs)
	for i, doc := range r.docs {
		if r.docs[i].Result = results[doc.ID]; results[doc.ID] == nil { // It failed, and is not asked for again.
			failed := map[string]extract.Finding{"": {Err: &assay.Error{Kind: assay.KindInvalidResponse}}}
			r.docs[i].Result = &extract.Result[json.RawMessage]{Fields: failed, Setup: r.extractor.Setup()}
		}
	}
	return r, nil
}

// certify splits the documents 30/50/20 to fit, to certify and to report.
func (d *fieldDrill) certify(ctx context.Context, lean recording, targets bool) error {
	cut := len(lean.docs) * 8 / 10
	known, unseen := examplesOf(lean.docs[:cut]), examplesOf(lean.docs[cut:])
	d.printf("\nCertified on %d documents, and reported on the other %d:", len(known), len(unseen))
	for _, without := range [][]string{nil, {"token_"}} {
		highest, met := 0, false
		for percent := 80; percent < 100; percent++ {
			opts := &eval.CalibrateOptions{Precision: float64(percent) / 100, Without: without}
			cal, err := eval.Calibrate(ctx, lean.extractor, known, opts)
			if short, ok := errors.AsType[*eval.Shortfall](err); ok {
				d.printf("       without %q: %v", without, short)
				break
			} else if err != nil {
				return err
			}
			report, err := eval.Run(ctx, lean.extractor, unseen, &eval.Options{Calibration: cal})
			if err != nil {
				return err
			}
			all, cert := report.All, cal.Certificates[0]
			highest, met = percent, met || percent == 90 && all.Accepted > 0 && *all.Precision >= 0.9
			if percent%5 == 0 || percent > 90 {
				d.printf("       without %q: %d%% (fitted to %d, tested on %d): %d of %d accepted values right, of %d",
					without, percent, cert.Fitted, cert.Tested, all.AcceptedRight, all.Accepted, all.Values)
			}
		}
		if targets && without == nil {
			d.check(met, "90%% is certified and met; the highest certified is %d%%", highest)
		}
	}
	return nil
}

// readTwice shows what a second reading adds, with and without token probabilities.
func (d *fieldDrill) readTwice(ctx context.Context, docs []labelledDocument) error {
	if len(docs) == 0 {
		return nil
	}
	twice, err := d.record(ctx, docs, "read twice", func(o *extract.Options) { o.Lean, o.SecondReading = true, true })
	if err != nil {
		return err
	}
	d.printf("\nA second reading of %d documents, which takes %d tokens in all:",
		len(docs), twice.report.Usage.Tokens())
	for _, without := range [][]string{{"second"}, nil, {"token_", "second"}, {"token_"}} {
		way := fold{name: fmt.Sprintf("without %q", without), without: without}
		if _, err := d.folded(ctx, twice, way); err != nil {
			return err
		}
	}
	return nil
}

// compareWays asks in the default way too. Neither way has a calibration.
func (d *fieldDrill) compareWays(ctx context.Context, lean recording) error {
	if len(lean.docs) == 0 {
		return nil
	}
	usual, err := d.record(ctx, lean.docs, "default", func(*extract.Options) {})
	if err != nil {
		return err
	}
	same, err := eval.Run(ctx, lean.extractor, examplesOf(lean.docs), &eval.Options{Name: "lean"})
	if err != nil {
		return err
	}
	d.printf("\nThe two ways of asking on %d documents, without a calibration:", len(lean.docs))
	for _, r := range []*eval.Report{same, usual.report} {
		d.printf("       %-8s %d of %d values right, %d of %d accepted values right, %d calls, %d tokens",
			r.Model, r.All.Right, r.All.Values, r.All.AcceptedRight, r.All.Accepted, r.Usage.Calls, r.Usage.Tokens())
	}
	return nil
}
