package main

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"strconv"
	"sync/atomic"
	"time"

	"github.com/riverqueue/river"
	"github.com/riverqueue/river/riverdriver/riversqlite"
	"github.com/riverqueue/river/rivermigrate"
	"golang.org/x/sync/errgroup"

	"github.com/assay/assay/adapter/sqlite"
	"github.com/assay/assay/job"
)

const (
	workers = 100
	// jobTimeout ends a round whose jobs never finish.
	jobTimeout = 2 * time.Minute
)

var jobRows = []row{
	{name: "jobs-live", peer: "River on SQLite", unit: "job", n: 2000, rounds: 5, ratio: 5, open: jobs(true)},
	{name: "jobs-backlog", peer: "River on SQLite", unit: "job", n: 2000, rounds: 5, ratio: 5, open: jobs(false)},
}

// queue is a job system on a new SQLite file, in WAL mode with synchronous=FULL.
type queue struct {
	// submit returns when job i is durable.
	submit func(ctx context.Context, i int) error
	// work runs the workers until the outcomes of n jobs are durable.
	work func(ctx context.Context, n int) error
	// done counts the jobs that the file has as finished.
	done  func(ctx context.Context) (int, error)
	close func() error
}

// jobs compares jobs that do nothing. If live, the time includes their
// submission by as many callers as there are workers. Otherwise they wait in
// the file when it starts.
func jobs(live bool) func(input) (ours, peer side, err error) {
	return func(in input) (ours, peer side, err error) {
		return working(in.dir, live, ourQueue), working(in.dir, live, riverQueue), nil
	}
}

func working(dir string, live bool, open func(ctx context.Context, path string, run func(i int)) (*queue, error)) side {
	return func(ctx context.Context, w *watch, n int) (err error) {
		ctx, cancel := context.WithTimeout(ctx, jobTimeout)
		defer cancel()
		dir, err := os.MkdirTemp(dir, "")
		if err != nil {
			return err
		}
		runs := make([]atomic.Int32, n)
		q, err := open(ctx, filepath.Join(dir, "jobs.db"), func(i int) { runs[i].Add(1) })
		if err != nil {
			return err
		}
		defer func() { err = errors.Join(err, q.close()) }()
		if !live {
			if err := q.submitAll(ctx, n); err != nil {
				return err
			}
		}
		err = w.time(func() error {
			g, ctx := errgroup.WithContext(ctx)
			g.Go(func() error { return q.work(ctx, n) })
			if live {
				g.Go(func() error { return q.submitAll(ctx, n) })
			}
			return g.Wait()
		})
		if err != nil {
			return err
		}
		for i := range runs {
			if count := runs[i].Load(); count != 1 {
				return fmt.Errorf("job %d ran %d times", i, count)
			}
		}
		if done, err := q.done(ctx); err != nil || done != n {
			return errors.Join(fmt.Errorf("the file has %d of %d jobs as done", done, n), err)
		}
		return nil
	}
}

func (q *queue) submitAll(ctx context.Context, n int) error {
	g, ctx := errgroup.WithContext(ctx)
	for first := range workers {
		g.Go(func() (err error) {
			for i := first; i < n && err == nil; i += workers {
				err = q.submit(ctx, i)
			}
			return err
		})
	}
	return g.Wait()
}

func ourQueue(ctx context.Context, path string, run func(i int)) (*queue, error) {
	store, err := sqlite.Open(ctx, path, nil)
	if err != nil {
		return nil, err
	}
	var (
		left atomic.Int64
		stop context.CancelFunc
	)
	j, err := job.New(store, "noop", func(_ context.Context, i int) (struct{}, error) {
		if run(i); left.Add(-1) == 0 {
			stop() // Run returns when the outcomes under way are stored.
		}
		return struct{}{}, nil
	}, &job.Options{Workers: workers})
	if err != nil {
		return nil, errors.Join(err, store.Close())
	}
	return &queue{
		submit: func(ctx context.Context, i int) error {
			_, err := j.Submit(ctx, strconv.Itoa(i), i, nil)
			return err
		},
		work: func(ctx context.Context, n int) error {
			left.Store(int64(n))
			ctx, stop = context.WithCancel(ctx)
			defer stop()
			return j.Run(ctx)
		},
		done: func(ctx context.Context) (int, error) {
			counts, err := j.Counts(ctx, "")
			return counts.Done, err
		},
		close: store.Close,
	}, nil
}

type noop struct {
	I int `json:"i"`
}

func (noop) Kind() string { return "noop" }

// riverQueue tunes River: by default it fetches only ten times a second, and
// more than one connection makes its writes fail as busy.
func riverQueue(ctx context.Context, path string, run func(i int)) (_ *queue, err error) {
	const settings = "?_txlock=immediate&_pragma=busy_timeout(5000)&_pragma=journal_mode(WAL)" +
		"&_pragma=synchronous(FULL)&_pragma=fullfsync(1)"
	db, err := sql.Open("sqlite", path+settings)
	if err != nil {
		return nil, err
	}
	defer func() {
		if err != nil {
			_ = db.Close()
		}
	}()
	db.SetMaxOpenConns(1)
	driver, quiet := riversqlite.New(db), slog.New(slog.DiscardHandler)
	migrator, err := rivermigrate.New(driver, &rivermigrate.Config{Logger: quiet})
	if err != nil {
		return nil, err
	}
	if _, err := migrator.Migrate(ctx, rivermigrate.DirectionUp, nil); err != nil {
		return nil, err
	}
	pool := river.NewWorkers()
	river.AddWorker(pool, river.WorkFunc(func(_ context.Context, j *river.Job[noop]) error {
		run(j.Args.I)
		return nil
	}))
	client, err := river.NewClient(driver, &river.Config{
		Queues:  map[string]river.QueueConfig{river.QueueDefault: {MaxWorkers: workers}},
		Workers: pool, Logger: quiet, FetchCooldown: time.Millisecond, FetchPollInterval: 20 * time.Millisecond,
	})
	if err != nil {
		return nil, err
	}
	return &queue{
		submit: func(ctx context.Context, i int) error {
			_, err := client.Insert(ctx, noop{i}, nil)
			return err
		},
		work: func(ctx context.Context, n int) error {
			completed, unsubscribe := client.SubscribeConfig(&river.SubscribeConfig{
				ChanSize: n, Kinds: []river.EventKind{river.EventKindJobCompleted},
			})
			defer unsubscribe()
			// Its shutdown is left to close, outside the time.
			if err := client.Start(context.WithoutCancel(ctx)); err != nil {
				return err
			}
			for range n {
				select {
				case <-completed:
				case <-ctx.Done():
					return ctx.Err()
				}
			}
			return nil
		},
		done: func(ctx context.Context) (n int, err error) {
			err = db.QueryRowContext(ctx, "SELECT count(*) FROM river_job WHERE state = 'completed'").Scan(&n)
			return n, err
		},
		close: func() error { return errors.Join(client.Stop(context.WithoutCancel(ctx)), db.Close()) },
	}, nil
}
