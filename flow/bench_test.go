//go:build unix

package flow_test

import (
	"context"
	"fmt"
	"path/filepath"
	"runtime"
	"runtime/debug"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"github.com/assay/assay/adapter/sqlite"
	"github.com/assay/assay/flow"
)

// onSQLite returns a tenant on a new database, with a running engine and the node type "next".
func onSQLite(b *testing.B) (tenant *flow.Tenant, stop func()) {
	store, err := sqlite.Open(b.Context(), filepath.Join(b.TempDir(), "flow.db"), nil)
	require.NoError(b, err)
	next := flow.Stage("next", func(_ context.Context, n int) (int, error) { return n + 1, nil })
	engine, stopEngine := running(b, store, &flow.Options{Types: []flow.NodeType{next}})
	return engine.Tenant(""), func() {
		stopEngine()
		require.NoError(b, store.Close())
	}
}

func cpuTime() time.Duration {
	var usage syscall.Rusage
	_ = syscall.Getrusage(syscall.RUSAGE_SELF, &usage)
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}

// peakMB returns the most resident memory that the process has had.
func peakMB() float64 {
	var usage syscall.Rusage
	_ = syscall.Getrusage(syscall.RUSAGE_SELF, &usage)
	if runtime.GOOS == "darwin" {
		return float64(usage.Maxrss) / 1e6
	}
	return float64(usage.Maxrss) * 1024 / 1e6
}

// BenchmarkLoopScales runs 10,000 items, 100,000 and 10,000 again, and compares the
// large loop with the mean of the small ones.
func BenchmarkLoopScales(b *testing.B) {
	loop := func(items int) (wall, cpu float64) {
		tenant, stop := onSQLite(b)
		defer stop()
		publish(b, tenant, `{name: loop, nodes: [{id: each, type: loop, settings: {window: 100}}, {id: a, type: next}],
  edges: [{from: each, on: each, to: a}]}`)
		start, used := time.Now(), cpuTime()
		run := finish(b, tenant, "loop", make([]int, items))
		want := fmt.Sprintf(`{"total":%d,"succeeded":%[1]d,"failed":0,"skipped":0}`, items)
		require.JSONEq(b, want, string(run.Output))
		return time.Since(start).Seconds(), (cpuTime() - used).Seconds()
	}
	for b.Loop() {
		wall1, cpu1 := loop(10_000)
		wall, cpu := loop(100_000)
		wall2, cpu2 := loop(10_000)
		b.ReportMetric(wall, "s/100k")
		b.ReportMetric(cpu, "cpu-s/100k")
		b.ReportMetric(2*wall/(wall1+wall2), "x-time")
		b.ReportMetric(2*cpu/(cpu1+cpu2), "x-cpu")
		b.ReportMetric(peakMB(), "peak-MB")
	}
}

// BenchmarkWaitingRuns measures an engine with 10,000 runs that wait for a signal or a timeout.
func BenchmarkWaitingRuns(b *testing.B) {
	tenant, stop := onSQLite(b)
	defer stop()
	publish(b, tenant, `{name: wait, nodes: [{id: a, type: wait, timeout: 1d, settings: {signal: go}}]}`)
	each(b, 10_000, func() error {
		run, err := tenant.Start(b.Context(), "wait", nil, nil)
		for step := (flow.Step{}); err == nil && step.Status != flow.Waiting; {
			time.Sleep(20 * time.Millisecond)
			step, _ = tenant.Step(b.Context(), run.ID, "a")
		}
		return err
	})
	debug.FreeOSMemory()
	for b.Loop() {
		start, used := time.Now(), cpuTime()
		time.Sleep(10 * time.Second)
		b.ReportMetric(100*float64(cpuTime()-used)/float64(time.Since(start)), "%core")
	}
	b.ReportMetric(float64(runtime.NumGoroutine()), "goroutines")
}

func each(b *testing.B, n int, work func() error) {
	var g errgroup.Group
	g.SetLimit(200)
	for range n {
		g.Go(work)
	}
	require.NoError(b, g.Wait())
}

// BenchmarkSteps measures durable steps, with the starts and ends of their runs.
func BenchmarkSteps(b *testing.B) {
	for _, size := range []struct{ runs, steps int }{{200, 5}, {1, 1000}} {
		b.Run(fmt.Sprintf("%dx%d", size.runs, size.steps), func(b *testing.B) {
			tenant, stop := onSQLite(b)
			defer stop()
			_, err := tenant.Publish(b.Context(), chainOf(b, "next", size.steps))
			require.NoError(b, err)
			used := cpuTime()
			for b.Loop() {
				each(b, size.runs, func() error {
					run, err := tenant.Start(b.Context(), "chain", 0, nil)
					if err == nil {
						run, err = tenant.Wait(b.Context(), run.ID)
					}
					if err == nil && string(run.Output) != fmt.Sprint(size.steps) {
						err = fmt.Errorf("the run gave %s", run.Output)
					}
					return err
				})
			}
			total := float64(b.N * size.runs * size.steps)
			b.ReportMetric(total/b.Elapsed().Seconds(), "steps/s")
			b.ReportMetric(float64((cpuTime()-used).Microseconds())/total, "cpu-µs/step")
		})
	}
}
