package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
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

func init() { drills["catalog-worker"] = drill{run: runCatalogWorker} }

// runCatalogWorker works until its standard input ends, and prints its peak memory.
func runCatalogWorker(ctx context.Context, args []string, out io.Writer) error {
	if len(args) != 2 {
		return errors.New("usage: catalog-worker DB MODEL_URL")
	}
	store, err := sqlite.Open(ctx, args[0], nil)
	if err != nil {
		return err
	}
	defer store.Close()
	model, err := openai.New("stand-in", &openai.Options{BaseURL: args[1], APIKey: "none"})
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
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	go func() {
		_, _ = io.Copy(io.Discard, os.Stdin)
		stop()
	}()
	if err := c.Run(ctx); err != nil {
		return err
	}
	_, err = fmt.Fprintln(out, workerPeakMegabytes())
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

type catalogWorker struct {
	cmd   *exec.Cmd
	stdin io.Closer
	out   bytes.Buffer
}

func (b *catalogBench) startWorker(ctx context.Context) (*catalogWorker, error) {
	var w catalogWorker
	var err error
	w.cmd, w.stdin, err = startHelper(ctx, &w.out, "catalog-worker", b.db, b.model.URL)
	return &w, err
}

func (w *catalogWorker) kill() {
	_ = w.cmd.Process.Kill()
	_ = w.cmd.Wait() // It reports the kill.
}

// stop ends the worker in good order, and returns its peak memory and processor time.
func (w *catalogWorker) stop() (megabytes int, cpu time.Duration, err error) {
	if err := errors.Join(w.stdin.Close(), w.cmd.Wait()); err != nil {
		return 0, 0, fmt.Errorf("the worker: %w", err)
	}
	_, err = fmt.Sscan(w.out.String(), &megabytes)
	return megabytes, w.cmd.ProcessState.UserTime() + w.cmd.ProcessState.SystemTime(), err
}
