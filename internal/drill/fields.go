package main

import (
	"bytes"
	"context"
	_ "embed"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"sync"

	"github.com/assay/assay"
	"github.com/assay/assay/adapter/open"
	"github.com/assay/assay/crawl"
	"github.com/assay/assay/extract"
	"github.com/assay/assay/internal/eval"
)

func init() {
	drills["fields"] = drill{"extract contact fields from labelled pages with a real model, three ways", runFieldsDrill}
}

//go:embed fields.yaml
var contactFields []byte

// contactLabels maps each field to its label in the data set.
var contactLabels = map[string]string{"organisation": "org", "phone": "tel", "street": "street", "city": "city"}

func runFieldsDrill(ctx context.Context, args []string, out io.Writer) (err error) {
	flags := flag.NewFlagSet("fields", flag.ContinueOnError)
	spec := flags.String("model", os.Getenv("ASSAY_MODELS"), "SPEC of the model")
	results := flags.String("results", "", "file that keeps each page's results, so that a run can be resumed")
	limit := flags.Int("pages", 0, "use only the shortest pages (default all)")
	reportOnly := flags.Bool("report", false, "call no model: score the pages that -results holds so far")
	var opts extract.Options
	flags.IntVar(&opts.Window, "window", 4000, "tokens above which a page is split")
	flags.IntVar(&opts.MaxTokens, "max-tokens", 600, "cap on each reply")
	flags.IntVar(&opts.Attempts, "attempts", 2, "calls for one request")
	flags.IntVar(&opts.BatchSize, "batch", 0, "fields per call, except in the plain call (default all)")
	if err := flags.Parse(args); err != nil {
		return err
	}
	if flags.NArg() != 1 || *spec == "" {
		return errors.New("usage: drill fields -model SPEC [flags] DIR, where DIR holds truth.jsonl and the pages")
	}
	fields, err := extract.ParseFields(contactFields)
	if err != nil {
		return err
	}
	model, err := open.Provider(*spec, os.Getenv)
	if err != nil {
		return err
	}
	ways, err := threeWays(model, fields, opts)
	if err != nil {
		return err
	}
	cases, err := readContactPages(ctx, flags.Arg(0), *limit)
	if err != nil {
		return err
	}
	journal, err := eval.OpenJournal(*results)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, journal.Close()) }()

	v, total := &verdict{out: out}, len(cases)
	if *reportOnly {
		cases = slices.DeleteFunc(cases, func(c eval.Case) bool {
			return slices.ContainsFunc(ways, func(way eval.Contestant) bool { _, ok := journal.Stored(way, c); return !ok })
		})
	}
	outcomes := make([][]eval.Outcome, len(ways))
	for n, c := range cases {
		for i, way := range ways { // One page's calls follow each other, so that the server's cache holds it.
			o, err := journal.Run(ctx, way, c)
			if err = errors.Join(err, o.Outage()); err != nil {
				return fmt.Errorf("%s, %s: %w", c.ID, way.Name, err)
			}
			outcomes[i] = append(outcomes[i], o)
		}
		if !*reportOnly {
			fmt.Fprintf(os.Stderr, "%d/%d %s\n", n+1, len(cases), c.ID)
		}
	}
	reports := make([]eval.Report, len(ways))
	for i, way := range ways {
		reports[i] = eval.Score(way.Name, fields, cases, outcomes[i], 0.95)
		if err := reports[i].Print(out, 0.95); err != nil {
			return err
		}
		v.printf("")
	}
	plain, both := reports[0].All, reports[2].All
	plainWrong, wrong := plain.Values-plain.Right, both.Accepted-both.AcceptedRight
	v.printf("%s, %d of %d pages", assay.Describe(model).Model, len(cases), total)
	v.check(both.Accepted > 0 && both.AcceptedRight*100 >= both.Accepted*95, "accepted values that are right: %d of %d (target 95%%)", both.AcceptedRight, both.Accepted)
	v.check(wrong*3 <= plainWrong, "wrong values accepted: %d, where the plain call gives %d (target a third)", wrong, plainWrong)
	v.check(both.Labelled > 0 && both.Confident*100 >= both.Labelled*80, "labelled fields right and above 0.7: %d of %d (target 80%%)", both.Confident, both.Labelled)
	return v.err()
}

// threeWays returns the plain call, evidence alone, and both phases.
func threeWays(model assay.Provider, fields extract.Fields, opts extract.Options) ([]eval.Contestant, error) {
	opts.Partial = true
	plain, evidence := opts, opts
	plain.NoEvidence, plain.NoJudge, plain.BatchSize, evidence.NoJudge = true, true, 0, true
	shared := sameReplies(model)
	var ways []eval.Contestant
	for i, o := range []extract.Options{plain, evidence, opts} {
		asked := slices.Clone(fields)
		for j := range asked {
			if o.NoEvidence { // Plain strings, as the other ways ask for: offered null, a small model gives nothing else.
				asked[j].Required, asked[j].Pattern = true, ""
			}
		}
		extractor, err := extract.NewFields(shared, asked, &o)
		if err != nil {
			return nil, err
		}
		setup := fmt.Sprint(assay.Describe(model).Model, string(contactFields), o.Window, o.MaxTokens, o.Attempts, o.BatchSize)
		ways = append(ways, eval.Contestant{Name: []string{"plain", "evidence", "both phases"}[i], Setup: setup, Extract: extractor.Extract})
	}
	return ways, nil
}

// sameReplies answers a repeated request as it did before. The last two ways so
// share phase one, and differ by the judge alone.
func sameReplies(model assay.Provider) assay.Provider {
	var replies sync.Map
	same := func(ctx context.Context, req *assay.Request, next assay.Provider) (*assay.Response, error) {
		key, err := json.Marshal(req)
		if err != nil {
			return nil, err
		}
		ask := sync.OnceValues(func() (*assay.Response, error) { return next.Generate(ctx, req) })
		once, _ := replies.LoadOrStore(string(key), ask)
		return once.(func() (*assay.Response, error))()
	}
	return assay.WrapProvider(model, same)
}

// readContactPages converts the labelled pages. A field without a label is absent.
func readContactPages(ctx context.Context, dir string, limit int) ([]eval.Case, error) {
	truth, err := os.ReadFile(filepath.Join(dir, "truth.jsonl"))
	if err != nil {
		return nil, err
	}
	crawler, err := crawl.New(nil)
	if err != nil {
		return nil, err
	}
	var cases []eval.Case
	for line := range bytes.Lines(bytes.TrimSpace(truth)) {
		var page struct {
			File, URL   string
			Fields      map[string][]string
			TitleFields map[string][]string `json:"title_fields"`
		}
		if err := json.Unmarshal(line, &page); err != nil {
			return nil, err
		}
		c := eval.Case{ID: page.File, Labels: map[string][]string{}}
		for field, label := range contactLabels {
			c.Labels[field] = slices.Concat(page.Fields[label], page.TitleFields[label])
		}
		body, err := readGzippedPage(filepath.Join(dir, page.File))
		if err == nil {
			c.Doc, err = crawler.Convert(ctx, crawl.Resource{URL: page.URL, ContentType: "text/html", Body: body})
		}
		if err != nil {
			return nil, fmt.Errorf("%s: %w", page.File, err)
		}
		cases = append(cases, c)
	}
	// Shortest first: on a CPU, one long page takes as long as a dozen short ones.
	slices.SortStableFunc(cases, func(a, b eval.Case) int { return a.Doc.Size() - b.Doc.Size() })
	if limit > 0 {
		cases = cases[:min(limit, len(cases))]
	}
	return cases, nil
}
