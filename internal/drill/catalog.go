package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/assay/assay"
	"github.com/assay/assay/adapter/sqlite"
	"github.com/assay/assay/assaytest"
	"github.com/assay/assay/catalog"
	"github.com/assay/assay/catalog/admin"
	"github.com/assay/assay/extract"
	"github.com/assay/assay/internal/dev/standin"
)

func init() {
	drills["catalog"] = drill{"500 sources of 20 fields, killed midway; -scale compares them with 5,000", runCatalog}
}

const (
	catalogFields   = 20
	callsPerSource  = 4
	catalogPatience = 2 * time.Minute // without any progress
)

func runCatalog(ctx context.Context, args []string, out io.Writer) error {
	flags := flag.NewFlagSet("catalog", flag.ContinueOnError)
	sources := flags.Int("sources", 500, "number of sources")
	scale := flags.Bool("scale", false,
		"without a kill, compare the time with that of ten times as many, and measure memory and the admin")
	if err := flags.Parse(args); err != nil {
		return err
	}
	if *sources < 20 {
		return errors.New("-sources must be at least 20")
	}
	v := &verdict{out: out}
	drill := catalogKilled
	if *scale {
		drill = catalogScaled
	}
	return errors.Join(drill(ctx, v, *sources), v.err())
}

// catalogBench is a catalog in SQLite with its sites and model server. Workers
// are processes of their own.
type catalogBench struct {
	*catalog.Catalog
	db    string
	model *assaytest.Server
}

// withCatalogBench calls use with a catalog of n sources that has not run yet.
func withCatalogBench(ctx context.Context, n int, use func(*catalogBench) error) error {
	dir, err := os.MkdirTemp("", "assay-drill-")
	if err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(dir) }()
	b := &catalogBench{
		db: filepath.Join(dir, "catalog.db"), model: assaytest.NewServer(assay.ProviderFunc(standin.Read)),
	}
	defer b.model.Close()
	sites := httptest.NewServer(http.HandlerFunc(serveCatalogSite))
	defer sites.Close()
	store, err := sqlite.Open(ctx, b.db, nil)
	if err != nil {
		return err
	}
	defer store.Close()
	if b.Catalog, err = catalog.New(store, nil); err != nil {
		return err
	}
	category := catalog.Category{Name: "drill"}
	for i := range catalogFields {
		f := extract.Field{Name: fmt.Sprint("f", i), Extract: fmt.Sprint("What the site says of fact ", i)}
		if i%4 == 3 {
			f.DependsOn = []string{"f0"}
		}
		category.Fields = append(category.Fields, f)
	}
	var list strings.Builder
	for i := range n {
		fmt.Fprintf(&list, "%s/%d/\n", sites.URL, i)
	}
	if _, err := b.SaveCategory(ctx, "drill", category); err != nil {
		return err
	}
	if _, err := b.ImportSources(ctx, "drill", "drill", strings.NewReader(list.String())); err != nil {
		return err
	}
	return use(b)
}

// serveCatalogSite serves /N/ and /N/team with half of the fields each. The last
// field is doubtful.
func serveCatalogSite(w http.ResponseWriter, r *http.Request) {
	var site int
	if _, err := fmt.Sscanf(r.URL.Path, "/%d/", &site); err != nil {
		http.NotFound(w, r)
		return
	}
	first := 0
	if strings.HasSuffix(r.URL.Path, "/team") {
		first = catalogFields / 2
	}
	page := fmt.Sprintf(`<!doctype html><title>Site %d</title><nav><a href="/%[1]d/team">Team</a></nav><main>`, site)
	for i := first; i < first+catalogFields/2; i++ {
		end := map[bool]string{false: ";", true: "?"}[i == catalogFields-1]
		const paragraph = "<p>On this invented site, f%d is %s%s the rest of the paragraph only fills the page.</p>"
		page += fmt.Sprintf(paragraph, i, catalogFact(site, i), end)
	}
	_, _ = io.WriteString(w, page+"</main>")
}

func catalogFact(site, field int) string { return fmt.Sprintf("item %d of site %d", field, site) }

// until waits for a run to end, or to have n sources done if n is positive.
func (b *catalogBench) until(ctx context.Context, run string, n int) (catalog.Report, error) {
	done, moved := 0, time.Now()
	for {
		r, err := b.Report(ctx, run)
		if r.Done > done {
			done, moved = r.Done, time.Now()
		}
		switch {
		case err != nil || !r.Finished.IsZero() || (n > 0 && r.Done >= n):
			return r, err
		case time.Since(moved) > catalogPatience:
			return r, fmt.Errorf("no progress at %d of %d sources", r.Done, r.Total)
		}
		time.Sleep(min(20*time.Millisecond+time.Duration(r.Total)*100*time.Microsecond, time.Second))
	}
}

// runAll starts a run and waits for it.
func (b *catalogBench) runAll(ctx context.Context) (catalog.Report, error) {
	r, err := b.Start(ctx, "drill", nil)
	if err != nil {
		return r, err
	}
	return b.until(ctx, r.ID, 0)
}

// right counts the published profiles that hold exactly their own site's sure facts.
func (b *catalogBench) right(ctx context.Context) (n int, err error) {
	site := 0
	for p, err := range b.Published(ctx, catalog.PublishedFilter{}) {
		if err != nil {
			return 0, err
		}
		ok := len(p.Fields) == catalogFields-1
		for i, f := range p.Fields {
			ok = ok && f.Texts[0] == catalogFact(site, i)
		}
		if site++; ok {
			n++
		}
	}
	return n, nil
}

func catalogKilled(ctx context.Context, v *verdict, n int) error {
	const faults = 2
	return withCatalogBench(ctx, n, func(b *catalogBench) error {
		b.model.SetFault(assaytest.Fault{Kind: assaytest.FaultOverloaded, Calls: faults})
		worker, err := b.startWorker()
		if err != nil {
			return err
		}
		r, err := b.Start(ctx, "drill", nil)
		if err == nil {
			r, err = b.until(ctx, r.ID, n/2)
		}
		if worker.kill(); err != nil {
			return err
		}
		if r, err = b.Report(ctx, r.ID); err != nil {
			return err
		}
		v.check(r.Done < n, "the worker was killed at %d of %d sources, after %d injected faults", r.Done, n, faults)
		if worker, err = b.startWorker(); err != nil {
			return err
		}
		defer worker.kill()
		if r, err = b.until(ctx, r.ID, 0); err != nil {
			return err
		}
		right, err := b.right(ctx)
		if err != nil {
			return err
		}
		calls := b.model.Calls()
		v.check(r.Changed == n && right == n && r.InReview == n,
			"%d of %d sources finished in %s: %d published right, %d doubtful fields in review",
			r.Changed, n, r.Finished.Sub(r.Started).Round(time.Second/10), right, r.InReview)
		v.check(calls <= callsPerSource*n,
			"%d model calls, those lost to the kill and the faults included: %.2f a source (at most %d)",
			calls, float64(calls)/float64(n), callsPerSource)
		if r, err = b.runAll(ctx); err != nil {
			return err
		}
		v.check(b.model.Calls() == calls && r.Unchanged == n,
			"a second run found %d unchanged in %s, with %d calls (none allowed)",
			r.Unchanged, r.Finished.Sub(r.Started).Round(time.Second/10), b.model.Calls()-calls)
		return nil
	})
}

func catalogScaled(ctx context.Context, v *verdict, small int) error {
	var took [2]time.Duration
	for i, n := range []int{small, 10 * small} {
		err := withCatalogBench(ctx, n, func(b *catalogBench) error {
			worker, err := b.startWorker()
			if err != nil {
				return err
			}
			r, err := b.runAll(ctx)
			megabytes, cpu, stopErr := worker.stop()
			if err = errors.Join(err, stopErr); err != nil {
				return err
			}
			took[i] = r.Finished.Sub(r.Started)
			v.check(r.Changed == n, "%d of %d sources finished in %s (the worker's processor time: %s)",
				r.Changed, n, took[i].Round(time.Second/10), cpu.Round(time.Second/10))
			v.check(megabytes < 300, "the worker's peak memory was %d MB (under 300)", megabytes)
			if i == 0 {
				return nil
			}
			return b.timeAdmin(ctx, v)
		})
		if err != nil {
			return err
		}
	}
	ratio := float64(took[1]) / float64(took[0])
	v.check(ratio <= 12, "ten times the sources took %.1f times as long (at most 12)", ratio)
	return nil
}

// timeAdmin takes the median of five requests for each page.
func (b *catalogBench) timeAdmin(ctx context.Context, v *verdict) error {
	handler, err := admin.New(b.Catalog, func(*http.Request) (string, error) { return "drill", nil }, nil)
	if err != nil {
		return err
	}
	var id string
	for s, err := range b.Sources(ctx, catalog.SourceFilter{Limit: 1}) {
		if id = s.ID; err != nil {
			return err
		}
	}
	paths := []string{
		"/", "/sources", "/sources?q=nowhere", "/sources/" + id, "/review", "/entity-review",
		"/activity", "/entities", "/prompts", "/categories", "/dead-letters",
	}
	for _, path := range paths {
		var times [5]time.Duration
		status := 0
		for i := range times {
			w, start := httptest.NewRecorder(), time.Now()
			handler.ServeHTTP(w, httptest.NewRequestWithContext(ctx, http.MethodGet, path, nil))
			times[i], status = time.Since(start), w.Code
		}
		slices.Sort(times[:])
		v.check(status == http.StatusOK && times[2] <= 200*time.Millisecond,
			"admin %s answered %d in %s (within 200 ms)", path, status, times[2].Round(time.Millisecond))
	}
	return nil
}
