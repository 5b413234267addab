// Quickstart turns websites into checked Go structs.
//
//	go run ./examples/quickstart [-allow-private] [URL…]
//
// Without URLs it serves three invented sites on loopback and crawls those. The
// models in ASSAY_MODELS are asked in order. Without any, or when all fail, rules
// answer, and the output says so.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"os/signal"

	"github.com/assay/assay"
	"github.com/assay/assay/adapter/open"
	"github.com/assay/assay/chain"
	"github.com/assay/assay/crawl"
	"github.com/assay/assay/examples/samplesite"
	"github.com/assay/assay/extract"
)

// Project is what we want to know of a site. A nil field is one it does not state.
type Project struct {
	Name        string  `json:"name" jsonschema_description:"Official name of the project or service"`
	Institution *string `json:"institution" jsonschema_description:"University or organisation that runs it"`
	Lead        *string `json:"lead" jsonschema_description:"Full name of the person who leads it"`
	Email       *string `json:"email" jsonschema_description:"Contact e-mail address"`
	Phone       *string `json:"phone" jsonschema_description:"Contact phone number"`
	Funder      *string `json:"funder" jsonschema_description:"Name of the organisation that funds it"`
}

// rules find what metadata and patterns can. The funder takes a model.
var rules = extract.Fields{
	{Name: "name", Rules: []extract.Rule{
		{Meta: "og:site_name", Confidence: 0.8},
		{Meta: "Organization.name", Confidence: 0.8},
		{Meta: "title", Confidence: 0.4},
	}},
	{Name: "institution", Rules: []extract.Rule{
		{Meta: "*.parentOrganization.name", Confidence: 0.9},
		{Pattern: `(?:Universität|Hochschule|University of) \p{Lu}\pL+`, Confidence: 0.5},
	}},
	{Name: "lead", Rules: []extract.Rule{
		{Pattern: `(?m)^(?:Projektleitung|Leitung|Director|Lead): (.{5,60})$`, Confidence: 0.8},
	}},
	{Name: "email", Rules: []extract.Rule{{Pattern: `[\w.+-]+@[\w-]+(?:\.[\w-]+)+`, Confidence: 0.8}}},
	{Name: "phone", Rules: []extract.Rule{
		{Meta: "*.telephone", Confidence: 0.9},
		{Pattern: `(?:Telefon|Tel\.|Phone)[ :|]+([+(\d][\d ()/-]{5,}\d)`, Confidence: 0.8},
	}},
}

type result = *extract.Result[Project]

// newExtractor returns a chain of the models, if there are any, and then the rules.
func newExtractor(models []chain.Model) (assay.Stage[*assay.Document, result], error) {
	opts := &extract.Options{Partial: true}
	var tiers []chain.Tier[*assay.Document, result]
	if len(models) > 0 {
		providers, err := chain.Providers(models, nil)
		if err != nil {
			return nil, err
		}
		byModel, err := extract.New[Project](providers, opts)
		if err != nil {
			return nil, err
		}
		tiers = append(tiers, chain.Tier[*assay.Document, result]{Name: "models", Run: byModel.Extract})
	}
	byRules, err := extract.NewRules[Project](rules, opts)
	if err != nil {
		return nil, err
	}
	all, err := chain.New(append(tiers, chain.Tier[*assay.Document, result]{Name: "rules", Run: byRules.Extract}), nil)
	if err != nil {
		return nil, err
	}
	return all.Run, nil
}

func run(ctx context.Context, urls []string, allowPrivate bool, getenv func(string) string, out io.Writer) error {
	models, err := open.Models(getenv("ASSAY_MODELS"), getenv)
	if err != nil {
		return fmt.Errorf("ASSAY_MODELS: %w", err)
	}
	extractor, err := newExtractor(models)
	if err != nil {
		return err
	}

	show := &printer{out: out}
	opts := &crawl.Options{AllowPrivate: allowPrivate}
	if len(urls) == 0 {
		samples, err := samplesite.Start(0)
		if err != nil {
			return err
		}
		defer samples.Close()
		urls, opts.AllowPrivate, opts.Delay = samples.URLs, true, -1
		show.printf("Crawling three invented sample sites on this machine. Pass URLs to crawl others.\n")
	}
	crawler, err := crawl.New(opts)
	if err != nil {
		return err
	}

	profile := assay.Then(assay.Then(crawler.Crawl, show.document), extractor)
	ctx = assay.WithObserver(ctx, show)
	var failures []error
	for _, url := range urls {
		res, err := profile(ctx, url)
		if err != nil {
			failures = append(failures, err)
			continue
		}
		show.result(res)
	}
	if len(models) == 0 {
		show.printf("\n%s", howToAddAModel)
	}
	return errors.Join(failures...)
}

func main() {
	allowPrivate := flag.Bool("allow-private", false, "permit URLs on private and loopback addresses")
	flag.Parse()
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	err := run(ctx, flag.Args(), *allowPrivate, os.Getenv, os.Stdout)
	stop()
	if errors.Is(err, crawl.ErrPrivateAddress) {
		err = fmt.Errorf("%w\nPut -allow-private before the URLs to permit them", err)
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}
