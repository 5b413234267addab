// Directory turns a staff directory of 200 invented people into one CSV file.
//
//	go run ./examples/directory [-dir FOLDER]
//
// It walks ten pages of a list and the page of each person, and reads those with the
// models in ASSAY_MODELS, or else with rules. Kill it and start it again: it asks only
// for the pages and answers that it lacks. A run after that makes no model call.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"os/signal"
	"path/filepath"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/assay/assay"
	"github.com/assay/assay/adapter/open"
	"github.com/assay/assay/adapter/open/opendb"
	"github.com/assay/assay/chain"
	"github.com/assay/assay/crawl"
	"github.com/assay/assay/extract"
	"github.com/assay/assay/job"
)

// Person is what we want to know from a person's page. A nil field is one it does not state.
type Person struct {
	Name  string  `json:"name" jsonschema_description:"Full name of the person"`
	Role  *string `json:"role" jsonschema_description:"Job title"`
	Email *string `json:"email" jsonschema_description:"E-mail address"`
	Phone *string `json:"phone" jsonschema_description:"Phone number"`
}

var rules = extract.Fields{
	{Name: "name", Rules: []extract.Rule{{Pattern: `(?m)^# (.+)$`, Confidence: 0.9}}},
	{Name: "role", Rules: []extract.Rule{{Pattern: `(?m)^Funktion: (.+)$`, Confidence: 0.9}}},
	{Name: "email", Rules: []extract.Rule{{Pattern: `(?m)^E-Mail: (.+)$`, Confidence: 0.9}}},
	{Name: "phone", Rules: []extract.Rule{{Pattern: `(?m)^Telefon: (.+)$`, Confidence: 0.9}}},
}

type (
	result  = *extract.Result[Person]
	readers = job.Job[*assay.Document, result]
)

// newReaders returns the job that reads each page once. Models and rules have a job each,
// so that adding a model has the pages read again.
func newReaders(store assay.Store, getenv func(string) string) (*readers, error) {
	opts := &job.Options{Lease: 10 * time.Second, NoEffects: true}
	models, err := open.Models(getenv("ASSAY_MODELS"), getenv)
	if err != nil {
		return nil, fmt.Errorf("ASSAY_MODELS: %w", err)
	}
	if len(models) == 0 {
		byRules, err := extract.NewRules[Person](rules, nil)
		if err != nil {
			return nil, err
		}
		return job.New(store, "people-by-rules", byRules.Extract, opts)
	}
	providers, err := chain.Providers(models, nil)
	if err != nil {
		return nil, err
	}
	byModel, err := extract.New[Person](providers, &extract.Options{Lean: true})
	if err != nil {
		return nil, err
	}
	return job.New(store, "people-by-model", byModel.Extract, opts)
}

// collect submits the page of each person as the walk finds it, and returns a row for
// each in the directory's order. Its error names all that is missing.
func collect(ctx context.Context, crawler *crawl.Crawler, people *readers, out io.Writer) (rows [][]string, _ error) {
	var keys, urls []string
	var gaps []error
	known := 0
	for doc, err := range crawler.Walk(ctx, directoryURL, nil) {
		if err != nil {
			gaps = append(gaps, err)
			continue
		}
		if doc.Pages[0].Type != crawl.PageEntry {
			continue
		}
		// An unchanged page has the same key.
		status, err := people.Submit(ctx, doc.Digest(), doc, nil)
		if err != nil {
			return nil, err
		}
		if keys, urls = append(keys, status.Key), append(urls, doc.URL); status.Duplicate {
			known++
		}
	}
	_, _ = fmt.Fprintf(out, "Found %d people, of whom %d are new or changed.\n", len(keys), len(keys)-known)
	for i, key := range keys {
		res, err := people.Wait(ctx, key)
		if ctx.Err() != nil {
			return nil, ctx.Err()
		}
		if err != nil {
			gaps = append(gaps, fmt.Errorf("%s: %w", urls[i], err))
		}
		rows = append(rows, rowOf(urls[i], res))
	}
	return rows, errors.Join(gaps...)
}

func run(ctx context.Context, dir string, getenv func(string) string, out io.Writer) (err error) {
	if err := os.MkdirAll(dir, 0o750); err != nil {
		return err
	}
	store, closeStore, err := opendb.Store(ctx, filepath.Join(dir, "directory.db"))
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, closeStore()) }()
	people, err := newReaders(store, getenv)
	if err != nil {
		return err
	}
	site := startSite()
	defer site.Close()
	crawler, err := crawl.New(&crawl.Options{
		Store:     store,
		Selectors: crawl.Selectors{Follow: ".people a", Keep: "main"},
		// These lead to the invented site. Leave them out for a real one.
		Dial: site.dial, AllowPrivate: true, Delay: 10 * time.Millisecond,
	})
	if err != nil {
		return err
	}
	defer crawler.CloseIdleConnections()

	working, stop := context.WithCancel(ctx)
	var workers errgroup.Group
	workers.Go(func() error { return people.Run(working) })
	defer func() { stop(); err = errors.Join(err, workers.Wait()) }()
	if _, err := people.Replay(ctx, nil); err != nil { // Pages that failed last time get another try.
		return err
	}
	rows, missing := collect(ctx, crawler, people, out)
	if len(rows) == 0 {
		return missing
	}
	path := filepath.Join(dir, "people.csv")
	if err := writeCSV(path, rows); err != nil {
		return errors.Join(missing, err)
	}
	_, _ = fmt.Fprintf(out, "Wrote %d rows to %s.\n", len(rows), path)
	return missing
}

func main() {
	dir := flag.String("dir", filepath.Join(os.TempDir(), "assay-directory"), "folder of the store and the CSV file")
	flag.Parse()
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	err := run(ctx, *dir, os.Getenv, os.Stdout)
	stop()
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}
