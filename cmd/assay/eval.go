package main

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/assay/assay"
	"github.com/assay/assay/extract"
	"github.com/assay/assay/internal/eval"
)

func init() { register(newEvalCommand) }

// evalCommand holds the flags of "assay eval".
type evalCommand struct {
	extractFlags
	precision float64
	results   string
	maxBytes  int
	asJSON    bool
}

func newEvalCommand() *cobra.Command {
	var c evalCommand
	cmd := &cobra.Command{
		Use:   "eval --fields FILE --model SPEC... [FILE]",
		Short: "Measure fields and models on labelled documents",
		Long: `Extract the fields from labelled documents with each model on its own, and print
for each field and model the precision, recall, share sent to review, calls and
tokens, and the lowest threshold that would reach the wanted precision.

FILE holds one JSON object a line:

  {"id": "a", "text": "Call 030 1234.", "labels": {"phone": "030 1234", "city": null}}
  {"file": "pages/b.html", "labels": {"city": ["Köln", "Cologne"]}}

A list names all right answers, and null says that the document has none. A field
without a label is not scored. Case, spaces and punctuation are ignored.`,
		Example: "  assay eval --fields fields.yaml --model ollama:qwen3 --model ollama:gemma3 labelled.jsonl",
		Args:    cobra.MaximumNArgs(1),
		RunE:    c.run,
	}
	c.register(cmd)
	flags := cmd.Flags()
	flags.StringArrayVar(&c.models, "model", nil, "`SPEC` of a model; repeat it to compare several")
	flags.DurationVar(&c.timeout, "timeout", 0, "time limit of each call (default 30s, or 10m for a local server)")
	flags.Float64Var(&c.precision, "precision", 0.95, "precision to find a threshold for")
	flags.StringVar(&c.results, "results", "", "`FILE` that keeps every document's result; a rerun pays only for what it lacks")
	flags.IntVar(&c.maxBytes, "max-bytes", 200<<20, "size limit of FILE, which is read into memory")
	flags.BoolVar(&c.asJSON, "json", false, "print the figures as JSON")
	return cmd
}

func (c *evalCommand) run(cmd *cobra.Command, args []string) (err error) {
	if err := c.prepare(cmd); err != nil {
		return err
	}
	if c.fields == "" || len(c.models) == 0 {
		return usagef("--fields is required, and so is --model or ASSAY_MODELS")
	}
	if !(c.precision > 0 && c.precision <= 1) || c.maxBytes < 1 {
		return usagef("--precision must be above 0 and at most 1, and --max-bytes above 0")
	}
	fields, err := readFieldsFile(c.fields)
	if err != nil {
		return err
	}
	contestants, err := c.contestants(fields)
	if err != nil {
		return err
	}
	cases, err := c.readLabelled(cmd, args, fields)
	if err != nil {
		return err
	}
	journal, err := eval.OpenJournal(c.results)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, journal.Close()) }()

	var reports []eval.Report
	var outages []error
	for _, who := range contestants {
		outcomes, failure := make([]eval.Outcome, len(cases)), error(nil)
		for i, doc := range cases {
			if outcomes[i], err = journal.Run(cmd.Context(), who, doc); err != nil {
				return err
			}
			status := "done"
			if e := outcomes[i].Err; e != nil {
				status = e.Error()
			}
			notef(cmd, "%s %d/%d %s: %s", who.Name, i+1, len(cases), doc.ID, status)
			failure = cmp.Or(failure, outcomes[i].Outage())
		}
		if failure != nil {
			outages = append(outages, fmt.Errorf("the figures of %s count calls that it did not answer: %w", who.Name, failure))
		}
		reports = append(reports, eval.Score(who.Name, fields, cases, outcomes, c.precision))
	}
	return errors.Join(append(outages, c.print(cmd, reports))...)
}

func (c *evalCommand) contestants(fields extract.Fields) ([]eval.Contestant, error) {
	c.opts.Partial = true
	o := c.opts
	var all []eval.Contestant
	for i, spec := range c.models {
		model, err := c.chain(spec)
		if err != nil {
			return nil, err
		}
		extractor, err := extract.NewFields(model, fields, &o)
		if err != nil {
			return nil, err
		}
		settings := []any{spec, c.judges, fields, c.plain, o.NoJudge, o.Attempts, o.Threshold, o.BatchSize, o.Window, o.MaxTokens, o.Instructions}
		if o.Locale != "" { // Without it, saved results keep their names.
			settings = append(settings, o.Locale)
		}
		setup, err := json.Marshal(settings)
		if err != nil {
			return nil, err
		}
		name := model.Info().Vendor + ":" + model.Info().Model // Its address may hold a password.
		if slices.ContainsFunc(all, func(who eval.Contestant) bool { return who.Name == name }) {
			name = fmt.Sprintf("%s-%d", name, i+1)
		}
		all = append(all, eval.Contestant{Name: name, Setup: string(setup), Extract: extractor.Extract})
	}
	return all, nil
}

func (c *evalCommand) readLabelled(cmd *cobra.Command, args []string, fields extract.Fields) ([]eval.Case, error) {
	in, err := openInput(cmd, args)
	if err != nil {
		return nil, err
	}
	defer in.Close()
	data, err := readAtMost(in, c.maxBytes)
	if err != nil {
		return nil, fmt.Errorf("the labelled documents: %w", err)
	}
	return eval.Read(cmd.Context(), bytes.NewReader(data), fields, func(file string) (*assay.Document, error) {
		if !filepath.IsAbs(file) {
			file = filepath.Join(filepath.Dir(strings.Join(args, "")), file)
		}
		file, err := filepath.Abs(file) // So that it is never taken for a URL or standard input.
		if err != nil {
			return nil, err
		}
		return loadExtractInput(cmd, file, &c.crawl, c.opts.MaxChars)
	})
}

func (c *evalCommand) print(cmd *cobra.Command, reports []eval.Report) error {
	if c.asJSON {
		return printJSON(cmd, reports)
	}
	for i, report := range reports {
		if i > 0 {
			_, _ = fmt.Fprintln(cmd.OutOrStdout())
		}
		if err := report.Print(cmd.OutOrStdout(), c.precision); err != nil {
			return err
		}
	}
	return nil
}
