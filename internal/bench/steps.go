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

	"github.com/dbos-inc/dbos-transact-golang/dbos"
	_ "github.com/dbos-inc/dbos-transact-golang/dbos/driver/sqlite"
	"golang.org/x/sync/errgroup"

	"github.com/assay/assay/adapter/sqlite"
	"github.com/assay/assay/flow"
)

var stepRows = []row{
	{name: "steps-200x5", peer: "DBOS on SQLite", unit: "step", n: 1000, rounds: 5, ratio: 10, open: steps(5)},
	{name: "steps-1x1000", peer: "DBOS on SQLite", unit: "step", n: 1000, rounds: 5, ratio: 1, open: steps(1000)},
}

// workflow is a row of steps on a new SQLite file, in WAL mode with synchronous=FULL.
// Each step is durable before the next begins.
type workflow struct {
	// run passes zero through the steps, and returns when the run's end is durable.
	run func(ctx context.Context) (id string, output int, err error)
	// recorded counts the steps that the file has as finished for a run.
	recorded func(ctx context.Context, id string) (int, error)
	close    func() error
}

type step = func(ctx context.Context, n int) (int, error)

// steps compares runs of a length whose steps add one. All runs start at once, and
// the time includes their starts and ends.
func steps(length int) func(input) (ours, peer side, err error) {
	return func(in input) (ours, peer side, err error) {
		return stepping(in.dir, length, ourWorkflow), stepping(in.dir, length, dbosWorkflow), nil
	}
}

func stepping(
	dir string, length int, open func(ctx context.Context, path string, length int, next step) (*workflow, error),
) side {
	return func(ctx context.Context, w *watch, n int) (err error) {
		ctx, cancel := context.WithTimeout(ctx, jobTimeout)
		defer cancel()
		dir, err := os.MkdirTemp(dir, "")
		if err != nil {
			return err
		}
		var calls atomic.Int64
		wf, err := open(ctx, filepath.Join(dir, "steps.db"), length, func(_ context.Context, n int) (int, error) {
			calls.Add(1)
			return n + 1, nil
		})
		if err != nil {
			return err
		}
		defer func() { err = errors.Join(err, wf.close()) }()
		ids, outputs := make([]string, n/length), make([]int, n/length)
		err = w.time(func() error {
			g, ctx := errgroup.WithContext(ctx)
			for i := range ids {
				g.Go(func() (err error) {
					ids[i], outputs[i], err = wf.run(ctx)
					return err
				})
			}
			return g.Wait()
		})
		if err != nil {
			return err
		}
		if calls.Load() != int64(n) {
			return fmt.Errorf("%d steps ran, and not %d", calls.Load(), n)
		}
		for i, id := range ids {
			if recorded, err := wf.recorded(ctx, id); err != nil || recorded != length || outputs[i] != length {
				wrong := fmt.Errorf("a run of %d steps gave %d, and the file has %d of them",
					length, outputs[i], recorded)
				return errors.Join(wrong, err)
			}
		}
		return nil
	}
}

func ourWorkflow(ctx context.Context, path string, length int, next step) (_ *workflow, err error) {
	store, err := sqlite.Open(ctx, path, nil)
	if err != nil {
		return nil, err
	}
	defer func() {
		if err != nil {
			_ = store.Close()
		}
	}()
	engine, err := flow.New(store, &flow.Options{Types: []flow.NodeType{flow.Stage("next", next)}})
	if err != nil {
		return nil, err
	}
	b := flow.Build("count")
	for i, last := 1, b.Node("n0", "next"); i < length; i++ {
		last = last.Then(b.Node(fmt.Sprint("n", i), "next"))
	}
	bp, err := b.Blueprint()
	if err != nil {
		return nil, err
	}
	working, stop := context.WithCancel(ctx)
	done := make(chan error, 1)
	go func() { done <- engine.Run(working) }()
	tenant := engine.Tenant("")
	if _, err := tenant.Publish(ctx, bp); err != nil {
		stop()
		return nil, errors.Join(err, <-done)
	}
	return &workflow{
		run: func(ctx context.Context) (string, int, error) {
			run, err := tenant.Start(ctx, bp.Name, 0, nil)
			if err == nil {
				run, err = tenant.Wait(ctx, run.ID)
			}
			if err != nil {
				return "", 0, err
			}
			output, err := strconv.Atoi(string(run.Output))
			return run.ID, output, err
		},
		recorded: func(ctx context.Context, id string) (n int, err error) {
			for step, err := range tenant.Steps(ctx, id, flow.StepFilter{}) {
				if err != nil {
					return 0, err
				} else if step.Status == flow.Succeeded {
					n++
				}
			}
			return n, nil
		},
		close: func() error {
			stop()
			return errors.Join(<-done, store.Close())
		},
	}, nil
}

// dbosWorkflow opens the pool that DBOS would, but for synchronous=FULL. Given a URL,
// DBOS sets its first connection to NORMAL whatever that says.
func dbosWorkflow(ctx context.Context, path string, length int, next step) (*workflow, error) {
	db, err := sql.Open("sqlite", path+"?_txlock=immediate&_pragma=busy_timeout(5000)&_pragma=foreign_keys(ON)"+
		"&_pragma=journal_mode(WAL)&_pragma=synchronous(FULL)&_pragma=fullfsync(1)")
	if err != nil {
		return nil, err
	}
	db.SetMaxOpenConns(8)
	db.SetMaxIdleConns(4)
	system, err := dbos.NewContext(ctx, dbos.Config{
		AppName: "bench", ApplicationVersion: "1", SQLiteSystemDB: db, Logger: slog.New(slog.DiscardHandler),
	})
	if err != nil {
		return nil, errors.Join(err, db.Close())
	}
	count := func(ctx dbos.Context, n int) (_ int, err error) {
		for i := 0; i < length && err == nil; i++ {
			n, err = dbos.RunAsStep(ctx, func(ctx context.Context) (int, error) { return next(ctx, n) })
		}
		return n, err
	}
	dbos.RegisterWorkflow(system, count)
	closeAll := func() error { return errors.Join(dbos.Shutdown(system, 10*time.Second), db.Close()) }
	if err := dbos.Launch(system); err != nil {
		return nil, errors.Join(err, closeAll())
	}
	return &workflow{
		run: func(context.Context) (string, int, error) {
			handle, err := dbos.RunWorkflow(system, count, 0)
			if err != nil {
				return "", 0, err
			}
			output, err := handle.GetResult()
			return handle.GetWorkflowID(), output, err
		},
		recorded: func(_ context.Context, id string) (int, error) {
			steps, err := dbos.GetWorkflowSteps(system, id)
			return len(steps), err
		},
		close: closeAll,
	}, nil
}
