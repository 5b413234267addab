package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"runtime"
	"strings"
	"time"

	"github.com/assay/assay/adapter/openai"
	"github.com/assay/assay/adapter/sqlite"
	"github.com/assay/assay/catalog"
	"github.com/assay/assay/chain"
	"github.com/assay/assay/crawl"
	"github.com/assay/assay/job"
)

func init() { drills["catalog-worker"] = asWorker(catalogSpec.work) }

type catalogSpec struct{ DB, ModelURL string }

// work prints its peak memory when it ends.
func (s catalogSpec) work(ctx context.Context) error {
	store, err := sqlite.Open(ctx, s.DB, nil)
	if err != nil {
		return err
	}
	defer store.Close()
	model, err := openai.New("stand-in", &openai.Options{BaseURL: s.ModelURL, APIKey: "none"})
	if err != nil {
		return err
	}
	c, err := catalog.New(store, &catalog.Options{
		Models: []chain.Model{{Provider: model}},
		Crawl:  crawl.Options{AllowPrivate: true, Delay: -1},
		Jobs:   job.Options{Lease: 10 * time.Second, Poll: 100 * time.Millisecond},
	})
	if err != nil {
		return err
	}
	if err := c.Run(ctx); err != nil {
		return err
	}
	_, err = fmt.Println(workerPeakMegabytes())
	return err
}

// workerPeakMegabytes returns the peak resident memory, or else all that Go has mapped.
func workerPeakMegabytes() (n int) {
	status, _ := os.ReadFile("/proc/self/status")
	_, peak, _ := strings.Cut(string(status), "VmHWM:")
	if _, err := fmt.Sscan(peak, &n); err == nil {
		return n * 1024 / 1e6
	}
	var stats runtime.MemStats
	runtime.ReadMemStats(&stats)
	return int(stats.Sys / 1e6)
}

func (b *catalogBench) startWorker() (*worker, error) {
	return startWorker("catalog-worker", catalogSpec{b.db, b.model.URL})
}

// stop ends the worker in good order, and returns its peak memory and processor time.
func (w *worker) stop() (megabytes int, cpu time.Duration, err error) {
	if err := errors.Join(w.stdin.Close(), w.Wait()); err != nil {
		return 0, 0, fmt.Errorf("the worker: %w", err)
	}
	_, err = fmt.Sscan(w.out.String(), &megabytes)
	return megabytes, w.ProcessState.UserTime() + w.ProcessState.SystemTime(), err
}
