package main

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/assay/assay"
	"github.com/assay/assay/eval"
	"github.com/assay/assay/extract"
)

const labelsHelp = `FILE holds one JSON object a line:

  {"id": "a", "text": "Call 030 1234.", "labels": {"phone": "030 1234", "city": null}}
  {"file": "pages/b.html", "labels": {"city": ["Köln", "Cologne"]}}

A list names all right answers, and null says that the document has none. A field
without a label is not scored. Numbers and dates are compared by value, and text
without case, spaces and punctuation.`

// labelledFlags are the flags of the commands that work on labelled documents.
type labelledFlags struct {
	extractFlags
	precision          float64
	results            string
	parallel, maxBytes int
	asJSON             bool
}

func (f *labelledFlags) register(cmd *cobra.Command) {
	f.extractFlags.register(cmd)
	flags := cmd.Flags()
	flags.Lookup("fields").Usage = "YAML or JSON `FILE` that defines the fields, or a catalog's category"
	flags.StringArrayVar(&f.models, "model", nil, "`SPEC` of a model; repeat it to measure several, each on its own")
	flags.DurationVar(&f.timeout, "timeout", 0, "time limit of each call (default 30s, or 10m for a local server)")
	flags.Float64Var(&f.precision, "precision", 0.95, "share of the accepted values that should be right")
	flags.StringVar(&f.results, "results", "", "`FILE` that keeps every result; a rerun pays only for what it lacks")
	flags.IntVar(&f.parallel, "parallel", 0, "documents at a time (default 4, or 1 for a local server)")
	flags.IntVar(&f.maxBytes, "max-bytes", 200<<20, "size limit of FILE, which is read into memory")
	flags.BoolVar(&f.asJSON, "json", false, "print the figures as JSON")
}

// contestant is one model, with how to run it.
type contestant struct {
	extractor *extract.Extractor[json.RawMessage]
	opts      eval.Options
	model     string
}

// own returns the examples without the stored results of other models.
func (c contestant) own(examples []eval.Example) []eval.Example {
	examples = slices.Clone(examples)
	for i, ex := range examples {
		if ex.Result != nil && ex.Result.Origin.Model != c.model {
			examples[i].Result = nil
		}
	}
	return examples
}

// load checks the flags, and returns the models and the labelled documents.
func (f *labelledFlags) load(cmd *cobra.Command, args []string) ([]contestant, []eval.Example, error) {
	if err := f.prepare(cmd); err != nil {
		return nil, nil, err
	}
	if f.fields == "" || len(f.models) == 0 {
		return nil, nil, usagef("--fields is required, and so is --model or ASSAY_MODELS")
	}
	if !(f.precision > 0 && f.precision <= 1) || f.maxBytes < 1 || f.parallel < 0 {
		return nil, nil, usagef("--precision must be above 0 and at most 1, and --max-bytes and --parallel above 0")
	}
	fields, err := f.readFields()
	if err != nil {
		return nil, nil, err
	}
	var all []contestant
	for i, spec := range f.models {
		who, err := f.contestant(spec, fields)
		if err != nil {
			return nil, nil, err
		}
		if slices.ContainsFunc(all, func(other contestant) bool { return other.opts.Name == who.opts.Name }) {
			who.opts.Name = fmt.Sprintf("%s-%d", who.opts.Name, i+1)
		}
		who.opts.Progress = func(p eval.Progress) {
			status := "done"
			if p.Err != nil {
				status = p.Err.Error()
			}
			notef(cmd, "%s %d/%d %s: %s", who.opts.Name, p.Done, p.Total, p.ID, status)
		}
		all = append(all, who)
	}
	examples, err := f.readExamples(cmd, args)
	return all, examples, err
}

// readFields reads a field file, or a category as a catalog asks for it.
func (f *labelledFlags) readFields() (extract.Fields, error) {
	fields, err := readFieldsFile(f.fields)
	if err == nil {
		return fields, nil
	}
	category, notCategory := readCategoryFile(f.fields)
	if notCategory != nil {
		return nil, err
	}
	f.opts.Instructions = strings.TrimSpace(f.opts.Instructions + "\n" + category.Instructions)
	f.opts.BatchSize = cmp.Or(f.opts.BatchSize, catalogBatch)
	return category.Active(), nil
}

func (f *labelledFlags) contestant(spec string, fields extract.Fields) (who contestant, err error) {
	model, err := f.chain(spec)
	if err != nil {
		return who, err
	}
	o, info := f.opts, model.Info()
	o.Partial, who.model = true, info.Model
	// The name is not the spec, whose address may hold a password.
	who.opts = eval.Options{Name: info.Vendor + ":" + info.Model, Results: f.results, Concurrency: f.parallel}
	if f.parallel == 0 && info.MaxInFlight > 0 {
		who.opts.Concurrency = min(info.MaxInFlight, 4)
	}
	// Stored results serve every calibration, unless it decides which calls are made.
	buys := func(c extract.Certificate) bool { return c.SecondWeights != nil }
	if o.Calibration != nil && (o.SecondReading || !slices.ContainsFunc(o.Calibration.Certificates, buys)) {
		who.opts.Calibration, o.Calibration = o.Calibration, nil
	}
	if who.extractor, err = extract.NewFields(model, fields, &o); err != nil {
		return who, err
	}

	settings := []any{
		spec, f.judges, fields, f.plain, o.NoJudge, o.Attempts, o.Threshold, o.BatchSize, o.Window, o.MaxTokens,
		o.Instructions,
	}
	if o.Locale != "" || o.Lean || o.Calibration != nil { // Without them, stored results keep their keys.
		settings = append(settings, who.extractor.Key())
	}
	key, err := json.Marshal(settings)
	who.opts.Key = string(key)
	return who, err
}

func (f *labelledFlags) readExamples(cmd *cobra.Command, args []string) ([]eval.Example, error) {
	in, err := openInput(cmd, args)
	if err != nil {
		return nil, err
	}
	defer in.Close()
	data, err := readAtMost(in, f.maxBytes)
	if err != nil {
		return nil, fmt.Errorf("the labelled documents: %w", err)
	}
	return eval.Read(bytes.NewReader(data), func(file string) (*assay.Document, error) {
		if !filepath.IsAbs(file) {
			file = filepath.Join(filepath.Dir(strings.Join(args, "")), file)
		}
		file, err := filepath.Abs(file) // So that it is never taken for a URL or standard input.
		if err != nil {
			return nil, err
		}
		return loadExtractInput(cmd, file, &f.crawl, f.opts.MaxChars)
	})
}
