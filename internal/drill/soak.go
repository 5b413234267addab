package main

import (
	"context"
	"database/sql"
	"errors"
	"flag"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/assay/assay"
	"github.com/assay/assay/adapter/sqlite"
	"github.com/assay/assay/catalog"
	"github.com/assay/assay/chain"
	"github.com/assay/assay/crawl"
	"github.com/assay/assay/extract"
	"github.com/assay/assay/flow"
	"github.com/assay/assay/internal/dev/standin"
	"github.com/assay/assay/job"
)

func init() {
	drills["soak"] = drill{
		"use jobs, caches, workflows and a catalog round after round, and see all level off", runSoak,
	}
}

const soakKeys, soakRuns, soakSources = 200, 50, 10

// soak is one process that uses everything that leaves records behind.
type soak struct {
	job     *job.Job[int, string]
	engine  *flow.Engine
	catalog *catalog.Catalog
	round   atomic.Int64
}

func runSoak(ctx context.Context, args []string, out io.Writer) error {
	flags := flag.NewFlagSet("soak", flag.ContinueOnError)
	rounds := flags.Int("rounds", 150, "rounds of 200 jobs, 50 runs and 10 changed sources")
	keepAll := flags.Bool("keep-all", false, "go without retention, to see the drill fail")
	if err := flags.Parse(args); err != nil {
		return err
	} else if *rounds < 9 {
		return errors.New("-rounds must be at least 9")
	}
	dir, err := os.MkdirTemp("", "assay-drill-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	path := filepath.Join(dir, "soak.db")
	store, err := sqlite.Open(ctx, path, nil)
	if err != nil {
		return err
	}
	defer store.Close()
	db, err := sql.Open("sqlite", path)
	if err != nil {
		return err
	}
	defer db.Close()

	s := &soak{}
	sites := httptest.NewServer(http.HandlerFunc(s.serve))
	defer sites.Close()
	if err := s.open(ctx, store, sites.URL); err != nil {
		return err
	}
	var workers sync.WaitGroup
	defer workers.Wait()
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	for _, run := range []func(context.Context) error{s.job.Run, s.engine.Run, s.catalog.Run} {
		workers.Go(func() { _ = run(ctx) }) // A round that gets no worker ends at its deadline.
	}
	var kilobytes, heap, goroutines []int
	for round := range *rounds {
		began := time.Now()
		if err = s.work(ctx, round); err == nil && !*keepAll {
			err = s.prune(ctx, store, began)
		}
		const used = "SELECT (page_count - freelist_count) * page_size / 1024 " +
			"FROM pragma_page_count, pragma_freelist_count, pragma_page_size"
		var size int
		if err = errors.Join(err, db.QueryRowContext(ctx, used).Scan(&size)); err != nil {
			return err
		}
		var stats runtime.MemStats
		runtime.GC()
		runtime.ReadMemStats(&stats)
		kilobytes, heap = append(kilobytes, size), append(heap, int(stats.HeapAlloc>>10))
		goroutines = append(goroutines, runtime.NumGoroutine())
	}
	v := &verdict{out: out}
	levels(v, "KiB in the Store", kilobytes)
	levels(v, "KiB of heap", heap)
	levels(v, "goroutines", goroutines)
	return v.err()
}

// levels compares the medians of the middle and the last third. Steady growth gives 67%.
func levels(v *verdict, what string, samples []int) {
	third := len(samples) / 3
	median := func(part []int) int { return slices.Sorted(slices.Values(part))[len(part)/2] }
	middle, last := median(samples[third:2*third]), median(samples[2*third:])
	v.check(last*10 <= middle*11, "%d %s in the middle third, and %d in the last (at most 10%% more)",
		middle, what, last)
}

// serve is a site whose one fact changes with each round.
func (s *soak) serve(w http.ResponseWriter, r *http.Request) {
	if r.URL.Path == "/robots.txt" {
		http.NotFound(w, r)
		return
	}
	const page = "<!doctype html><title>Site</title><main><p>On this invented site, news is issue %d of %s; " +
		"the rest of the paragraph only fills the page.</p></main>"
	_, _ = fmt.Fprintf(w, page, s.round.Load(), strings.Trim(r.URL.Path, "/"))
}

func (s *soak) open(ctx context.Context, store assay.Store, sites string) error {
	tiers, err := chain.New([]chain.Tier[int, string]{
		{Name: "model", Run: func(_ context.Context, n int) (string, error) { return fmt.Sprintf("%0500d", n), nil }},
		chain.Cache[int, string]("cache", store, nil),
	}, nil)
	if err != nil {
		return err
	}
	var errs [3]error
	s.job, errs[0] = job.New(store, "soak", func(ctx context.Context, n int) (string, error) {
		answer, err := job.Step(ctx, "ask", func(ctx context.Context) (string, error) { return tiers.Run(ctx, n) })
		if err == nil && n%10 == 0 {
			err = assay.Errorf(assay.KindBadRequest, "every tenth key dies")
		}
		return answer, err
	}, nil)
	s.engine, errs[1] = flow.New(store, nil)
	s.catalog, errs[2] = catalog.New(store, &catalog.Options{
		Models: []chain.Model{{Provider: assay.ProviderFunc(standin.Read)}},
		Crawl:  crawl.Options{AllowPrivate: true, Delay: -1},
	})
	blueprint, err := flow.Parse([]byte(`{name: soak, nodes: [{id: each, type: loop, settings: {window: 3}},
		{id: a, type: set}], edges: [{from: each, on: each, to: a}]}`))
	if err := errors.Join(append(errs[:], err)...); err != nil {
		return err
	}
	var list strings.Builder
	for i := range soakSources {
		fmt.Fprintf(&list, "%s/site%d/\n", sites, i)
	}
	category := catalog.Category{Name: "soak", Fields: extract.Fields{{Name: "news", Extract: "The news"}}}
	_, errs[0] = s.engine.Tenant("").Publish(ctx, blueprint)
	_, errs[1] = s.catalog.SaveCategory(ctx, "drill", category)
	_, errs[2] = s.catalog.ImportSources(ctx, "drill", "soak", strings.NewReader(list.String()))
	return errors.Join(errs[:]...)
}

func (s *soak) work(ctx context.Context, round int) error {
	ctx, cancel := context.WithTimeout(ctx, 2*time.Minute)
	defer cancel()
	s.round.Store(int64(round))
	var callers sync.WaitGroup
	errs := make([]error, soakKeys+soakRuns+1)
	for i := range soakKeys {
		callers.Go(func() {
			n := round*soakKeys + i
			if _, err := s.job.Do(ctx, fmt.Sprint(n), n); (err == nil) == (n%10 == 0) {
				errs[i] = fmt.Errorf("key %d ended with the error %w", n, err)
			}
		})
	}
	for i := range soakRuns {
		callers.Go(func() {
			run, err := s.engine.Tenant("").Start(ctx, "soak", []int{1, 2, 3}, nil)
			if err == nil {
				_, err = s.engine.Tenant("").Wait(ctx, run.ID)
			}
			errs[soakKeys+i] = err
		})
	}
	report, err := (&catalogBench{Catalog: s.catalog}).runAll(ctx)
	if err == nil && report.Changed != soakSources {
		err = fmt.Errorf("%d of %d sources have changed", report.Changed, soakSources)
	}
	callers.Wait()
	return errors.Join(append(errs, err)...)
}

func (s *soak) prune(ctx context.Context, store assay.Store, before time.Time) error {
	for _, prune := range []func(context.Context, time.Time) (int, error){
		s.job.Prune, s.job.PruneDead, s.engine.Prune, s.catalog.Prune,
	} {
		if _, err := prune(ctx, before); err != nil {
			return err
		}
	}
	_, err := chain.Prune(ctx, store, before)
	return err
}
