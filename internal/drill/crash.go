//go:build unix

package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/assay/assay"
	"github.com/assay/assay/adapter/open/opendb"
	"github.com/assay/assay/internal/watch/wait"
	"github.com/assay/assay/job"
)

func init() {
	drills["crash"] = drill{
		"kill and freeze workers at random, and count what is lost or doubled at the target", runCrash,
	}
	drills["crash-worker"] = asWorker(crashSpec.work)
}

// crashConfig is the drill's flags.
type crashConfig struct {
	db, queue, midway    string
	jobs, kills, freezes int
	seed                 uint64
	lease, patience      time.Duration
}

func runCrash(ctx context.Context, args []string, out io.Writer) error {
	var c crashConfig
	flags := flag.NewFlagSet("crash", flag.ContinueOnError)
	flags.StringVar(&c.db, "db", "",
		"a SQLite path or PostgreSQL URL, in which the drill's records stay (default: a temporary SQLite file)")
	flags.StringVar(&c.queue, "queue", "", "a postgres:// URL for River, or a redis:// URL (default: none)")
	flags.StringVar(&c.midway, "midway", "",
		"a shell `command` to run halfway through each target, such as a server restart")
	flags.IntVar(&c.jobs, "jobs", 5000, "jobs for each target")
	flags.IntVar(&c.kills, "kills", 50, "SIGKILLs for each target")
	flags.IntVar(&c.freezes, "freezes", 5, "freezes at random moments, for the target that enforces keys")
	flags.Uint64Var(&c.seed, "seed", 1, "seed of the kills, faults and duplicates")
	flags.DurationVar(&c.lease, "lease", 3*time.Second, "the workers' lease")
	flags.DurationVar(&c.patience, "patience", 2*time.Minute, "how long the drill may make no progress")
	if err := flags.Parse(args); err != nil {
		return err
	}
	if flags.NArg() > 0 || c.jobs < 20 || min(c.kills, c.freezes) < 0 {
		return errors.New("crash takes only flags, at least 20 jobs, and no negative number of kills or freezes")
	}
	if c.db == "" {
		dir, err := os.MkdirTemp("", "assay-crash")
		if err != nil {
			return err
		}
		defer os.RemoveAll(dir)
		c.db = filepath.Join(dir, "crash.db")
	}
	v := &verdict{out: out}
	for _, enforced := range []bool{false, true} {
		if err := crashAgainst(ctx, c, enforced, v); err != nil {
			return err
		}
	}
	return v.err()
}

// crashRun is the drill against one target.
type crashRun struct {
	crashConfig
	target  *crashTarget
	job     *job.Job[crashOrder, crashBooking]
	tasks   assay.Queue
	workers crashWorkers
	// delivery is held to keep new orders back.
	delivery sync.Mutex
	// reserved keeps the last tenth of the orders back, for the faults that are still to come.
	reserved sync.WaitGroup
}

func crashAgainst(ctx context.Context, c crashConfig, enforced bool, v *verdict) error {
	start := time.Now()
	r := &crashRun{crashConfig: c, target: newCrashTarget(enforced, c.seed)}
	server := httptest.NewServer(r.target.handler())
	defer server.Close()
	name := "crash-" + strings.ToLower(assay.NewVersion()[:8])
	spec := crashSpec{DB: c.db, Queue: c.queue, Name: name, Target: server.URL, Enforced: enforced, Lease: c.lease}
	var closeAll func()
	var err error
	if r.job, r.tasks, closeAll, err = spec.open(ctx); err != nil {
		return err
	}
	defer closeAll()
	r.workers.spec = spec
	defer r.workers.stop()
	if err := errors.Join(r.workers.replace(0), r.workers.replace(1), r.workers.replace(2)); err != nil {
		return err
	}
	var duplicates, kills, freezes, overtaken int
	var stalled stalls
	g, gctx := errgroup.WithContext(ctx)
	r.reserved.Add(1)
	if enforced {
		r.reserved.Add(1)
		free := sync.OnceFunc(r.reserved.Done)
		g.Go(func() (err error) {
			defer free()
			if stalled, err = r.stall(gctx); err == nil {
				freezes, overtaken, err = r.freeze(gctx, free)
			}
			return err
		})
	}
	g.Go(func() (err error) { defer r.reserved.Done(); kills, err = r.kill(gctx); return err })
	g.Go(func() (err error) { duplicates, err = r.deliver(gctx); return err })
	g.Go(func() error { return r.disturb(gctx) })
	if err = g.Wait(); err == nil {
		err = r.until(ctx, func() bool {
			counts, err := r.job.Counts(ctx, "")
			return err == nil && counts.Done+counts.Dead == c.jobs
		}, 200*time.Millisecond)
	}
	if err != nil && !errors.Is(err, errStalled) {
		return err
	}
	r.workers.stop()

	if enforced {
		v.printf("\nA target that enforces idempotency keys")
	} else {
		v.printf("A target that only offers a lookup")
	}
	v.printf("       %d jobs, %d duplicate deliveries, 3 worker processes, %.1f s",
		c.jobs, duplicates, time.Since(start).Seconds())
	v.check(err == nil, "the work came to an end")
	v.check(kills == c.kills, "%d SIGKILLs while work was left", kills)
	if enforced {
		v.check(stalled.passed == c.freezes,
			"%d of %d freezes at random moments, in which the others finished all running keys",
			stalled.passed, stalled.passed+stalled.blocked)
		if opendb.IsFile(c.db) {
			v.printf("       %d more inside a SQLite write, in which nobody could write", stalled.locked)
		}
		v.check(overtaken > 0, "%d freezes past the lease, in %d of which another worker sent the same effect first",
			freezes, overtaken)
	}
	return r.count(ctx, v)
}

// count compares what the target has with what was submitted and recorded.
func (r *crashRun) count(ctx context.Context, v *verdict) error {
	results := map[string]crashBooking{}
	for st, err := range r.job.List(ctx, job.Filter{State: job.Done}) {
		if err != nil {
			return err
		}
		results[st.Key] = st.Result
	}
	t := r.target
	t.mu.Lock()
	defer t.mu.Unlock()
	var lost, doubled, differing int
	for i := range r.jobs {
		key := crashKey(i)
		switch booked := t.ledger[key]; {
		case len(booked) == 0:
			lost++
		case len(booked) > 1:
			doubled++
		case booked[0] != results[key] || booked[0].Amount != t.priced[key]:
			differing++
		}
	}
	v.printf("       %d attempts beyond the first; %d effects found by lookup; %d repeats refused by the target",
		t.attempts-r.jobs, t.found, t.refused)
	v.check(lost == 0, "%d lost", lost)
	v.check(doubled == 0, "%d doubled", doubled)
	v.check(t.reruns == 0, "%d checkpointed steps ran again", t.reruns)
	v.check(differing == 0, "%d bookings differ from the job's checkpoint or result", differing)
	v.check(len(results) == r.jobs, "%d jobs done", len(results))
	return nil
}

func crashKey(i int) string { return "order-" + strconv.Itoa(i) }

// deliver submits every order as a sender would, until it is acknowledged, and
// some again later. It stays a little ahead of the workers, so that deliveries
// meet every fault too.
func (r *crashRun) deliver(ctx context.Context) (duplicates int, err error) {
	rng := rand.New(rand.NewPCG(r.seed, 1))
	g, ctx := errgroup.WithContext(ctx)
	g.SetLimit(16)
	submit := func(i int) {
		g.Go(func() error {
			var refusal error
			err := r.until(ctx, func() bool {
				_, err := r.job.Submit(ctx, crashKey(i), crashOrder{ID: crashKey(i)},
					&job.SubmitOptions{Priority: 1 + i%4})
				if err != nil && !assay.Temporary(err) {
					refusal = err
				}
				return err == nil || refusal != nil
			}, 100*time.Millisecond)
			return errors.Join(refusal, err)
		})
	}
	for i := 0; i < r.jobs && err == nil; i++ {
		if err = r.untilBooked(ctx, i-max(r.jobs/10, 100)); err != nil {
			break
		}
		if i == r.jobs*9/10 {
			r.reserved.Wait()
		}
		r.delivery.Lock()
		submit(i)
		r.delivery.Unlock()
		if rng.IntN(4) == 0 {
			duplicates++
			again := max(0, i-rng.IntN(1+r.jobs/5)*rng.IntN(2))
			submit(again)
			if r.tasks != nil {
				g.Go(func() error {
					// The queue may be down.
					_ = r.tasks.Enqueue(ctx, assay.Task{Queue: r.job.Name(), Key: crashKey(again)})
					return nil
				})
			}
		}
	}
	return duplicates, errors.Join(g.Wait(), err)
}

// kill kills a random worker at random points of the progress, and starts another.
func (r *crashRun) kill(ctx context.Context) (kills int, err error) {
	rng := rand.New(rand.NewPCG(r.seed, 2))
	points := make([]int, r.kills)
	for i := range points {
		points[i] = 1 + rng.IntN(r.jobs*8/10)
	}
	slices.Sort(points)
	for _, point := range points {
		if err := r.untilBooked(ctx, point); err != nil {
			return kills, err
		}
		time.Sleep(time.Duration(rng.Int64N(int64(10 * time.Millisecond))))
		if err := r.workers.replace(rng.IntN(3)); err != nil {
			return kills, err
		}
		if r.target.progress() < r.jobs {
			kills++
		}
	}
	return kills, nil
}

func (r *crashRun) disturb(ctx context.Context) error {
	if r.midway == "" {
		return nil
	}
	if err := r.untilBooked(ctx, r.jobs/2); err != nil {
		return err
	}
	cmd := exec.CommandContext(ctx, "sh", "-c", r.midway)
	cmd.Stdout, cmd.Stderr = os.Stderr, os.Stderr
	if err := cmd.Run(); err != nil {
		return fmt.Errorf("the midway command: %w", err)
	}
	return nil
}

var errStalled = errors.New("no progress")

func (r *crashRun) untilBooked(ctx context.Context, n int) error {
	return r.until(ctx, func() bool { return r.target.progress() >= n }, 5*time.Millisecond)
}

// until waits for a condition, as long as the target sees progress.
func (r *crashRun) until(ctx context.Context, done func() bool, every time.Duration) error {
	progress, since := r.target.progress(), time.Now()
	for !done() {
		if now := r.target.progress(); now != progress {
			progress, since = now, time.Now()
		} else if time.Since(since) > r.patience {
			return errStalled
		}
		if err := wait.For(ctx, every); err != nil {
			return err
		}
	}
	return nil
}
