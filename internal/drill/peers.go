package main

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"os/exec"

	"github.com/assay/assay"
	"github.com/assay/assay/adapter/open"
	"github.com/assay/assay/eval"
	"github.com/assay/assay/extract"
)

func init() {
	drills["peers"] = drill{"extract the same receipts with assay, instructor and langextract", runPeers}
}

// peer is a Python library, run by scripts/peers.py.
type peer struct {
	command []string
	fields  map[string]string
	setup   extract.Setup
}

func runPeers(ctx context.Context, args []string, out io.Writer) error {
	d := &fieldDrill{
		verdict: &verdict{out: out},
		opts:    extract.Options{Partial: true, Temperature: new(0.0), MaxTokens: 600, Attempts: 2},
	}
	flags := flag.NewFlagSet("peers", flag.ContinueOnError)
	model := flags.String("model", "", "the model's name")
	url := flags.String("url", "", "base URL of its OpenAI-compatible server")
	python := flags.String("python", "python3", "a Python that has instructor and langextract[openai]")
	script := flags.String("script", "scripts/peers.py", "the script that calls them")
	limit := flags.Int("documents", 20, "use the last documents of the fixed random order, which no development saw")
	flags.IntVar(&d.run.Concurrency, "parallel", 1, "documents at a time")
	if err := flags.Parse(args); err != nil {
		return err
	} else if flags.NArg() != 1 || *model == "" || *url == "" || *limit < 1 {
		return errors.New("usage: drill peers -model NAME -url URL [flags] DIR, where DIR holds the receipts")
	}
	var errFields, errModel error
	d.fields, errFields = extract.ParseFields(receiptFields)
	d.model, errModel = open.Provider("openai:"+*model+"@"+*url+"#timeout=2h", os.Getenv)
	docs, err := readReceipts(ctx, flags.Arg(0))
	if err := errors.Join(errFields, errModel, err); err != nil {
		return err
	}
	docs = docs[max(len(docs)-*limit, 0):]

	lean, err := d.record(ctx, docs, "assay, lean", func(o *extract.Options) { o.Lean = true })
	if err != nil {
		return err
	}
	d.printPeer(lean.report, lean.report.Usage)
	p := peer{fields: map[string]string{}, setup: lean.extractor.Setup()}
	for _, f := range d.fields {
		p.fields[f.Name] = f.Extract
	}
	for _, library := range []string{"instructor", "langextract"} {
		p.command = []string{*python, *script, library, *model, *url}
		items, err := assay.Map(d.run.Concurrency, p.extract)(ctx, examplesOf(docs))
		var examples []eval.Example
		var usage assay.Usage
		for _, item := range items {
			if item.Err != nil {
				return item.Err
			}
			examples, usage = append(examples, item.Value), usage.Add(item.Value.Result.Usage)
		}
		report, scoreErr := eval.Run(ctx, lean.extractor, examples, &eval.Options{Name: library})
		if err := errors.Join(err, scoreErr); err != nil {
			return err
		}
		d.printPeer(report, usage)
	}
	usual, err := d.record(ctx, docs, "assay, default", func(*extract.Options) {})
	if err == nil {
		d.printPeer(usual.report, usual.report.Usage)
	}
	return err
}

func (d *fieldDrill) printPeer(r *eval.Report, usage assay.Usage) {
	all := r.All
	d.printf("%-15s %d of %d labelled values right, %d of them without a warning; %d wrong without a warning; "+
		"%d calls, %d tokens", r.Model, all.Right, all.Labelled, all.AcceptedRight, all.Accepted-all.AcceptedRight,
		usage.Calls, usage.Tokens())
}

// extract gives an example the library's answer as its result, so that all are scored alike.
func (p peer) extract(ctx context.Context, example eval.Example) (eval.Example, error) {
	request, err := json.Marshal(map[string]any{"text": example.Document.Text, "fields": p.fields})
	if err != nil {
		return example, err
	}
	cmd := exec.CommandContext(ctx, p.command[0], p.command[1:]...)
	cmd.Stdin, cmd.Stderr = bytes.NewReader(request), os.Stderr
	printed, err := cmd.Output()
	if err != nil {
		return example, fmt.Errorf("%s on %s: %w", p.command[2], example.ID, err)
	}
	var answer struct {
		Calls, Tokens int
		Values        map[string]struct {
			Text   json.RawMessage
			Warned bool
		}
	}
	if err := json.Unmarshal(printed, &answer); err != nil {
		return example, err
	}
	res := &extract.Result[json.RawMessage]{
		Setup: p.setup, Fields: map[string]extract.Finding{},
		Usage: assay.Usage{Calls: answer.Calls, InputTokens: answer.Tokens},
	}
	values := map[string]json.RawMessage{}
	for name := range p.fields {
		v, found := answer.Values[name]
		res.Fields["/"+name] = extract.Finding{Field: name, Absent: !found, Value: v.Text, Accepted: found && !v.Warned}
		values[name] = v.Text
	}
	res.Value, err = json.Marshal(values)
	example.Result = res
	return example, err
}
