package catalog

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/assay/assay"
	"github.com/assay/assay/internal/store/record"
	"github.com/assay/assay/internal/watch/wait"
	"github.com/assay/assay/job"
)

// keepJobs is how long finished jobs stay in the Store.
const keepJobs = 7 * day

// Run works on the queued sources until ctx ends, lets the sources under way finish within
// the jobs' grace, and returns nil. It also resumes what a process left when it
// died, tries failed fields again, redoes degraded ones and applies the retention.
// Trouble with the Store goes to the observers of ctx as warnings.
func (c *Catalog) Run(ctx context.Context) error {
	ctx, stop := context.WithCancel(ctx)
	var sweeper sync.WaitGroup
	defer c.crawler.CloseIdleConnections()
	defer sweeper.Wait()
	defer stop()
	sweeper.Go(func() {
		for {
			warn(ctx, errors.Join(c.resumeRuns(ctx), c.noteBuried(ctx), c.queueRedos(ctx), c.expire(ctx)))
			if wait.For(ctx, c.opts.Sweep) != nil {
				return
			}
		}
	})
	return c.jobs.Run(ctx)
}

// resumeRuns submits what a dead process did not get to.
func (c *Catalog) resumeRuns(ctx context.Context) error {
	for row, err := range intents.List(ctx, c.store, assay.Query{ByKey: true}) {
		if err == nil {
			err = c.submit(ctx, row.Key, row.Value)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// noteBuried gives up the sources whose jobs died with no pass left to say so.
func (c *Catalog) noteBuried(ctx context.Context) error {
	running := map[string]string{"status": string(SourceRunning)}
	return c.walk(ctx, running, "", func(row record.Row[entry]) (bool, error) {
		status, err := c.jobs.Get(ctx, row.Value.Task)
		if err == nil && status.State == job.Dead {
			_, err = c.changeEntry(ctx, row.Key, func(e *entry) error {
				if e.Status == SourceRunning && e.Task == status.Key && e.Pass == row.Value.Pass {
					e.giveUp(status.Err)
				}
				return nil
			})
		}
		return true, ignoreNotFound(err)
	})
}

// expire closes the runs that have ended, and deletes old jobs and what the retention lets go.
func (c *Catalog) expire(ctx context.Context) error {
	settled, err := c.settledBefore(ctx, now().Add(-keepJobs))
	if err == nil {
		_, err = c.jobs.Prune(ctx, settled)
	}
	if err == nil && c.opts.Retention > 0 {
		_, err = c.Prune(ctx, now().Add(-c.opts.Retention))
	}
	return err
}

// queueRedos queues the sources whose failed fields are due, and those with
// degraded fields once a model is back. While no good answer shows that, one
// source in each sweep finds out, so that the others do not pay a fallback again.
func (c *Catalog) queueRedos(ctx context.Context) error {
	if c.models == nil {
		return nil
	}
	up, lastGood, probed := c.models.takesCalls(), time.Unix(0, c.models.lastGood.Load()), false
	return c.walk(ctx, map[string]string{"redo": "true"}, "", func(row record.Row[entry]) (bool, error) {
		e := row.Value
		waitsForProbe := probed && !lastGood.After(e.Extracted)
		switch {
		case e.Status == SourceQueued || e.Status == SourceRunning || e.Digest == "":
			return true, nil
		case !e.RetryAt.IsZero() && !e.RetryAt.After(now()):
		case e.Degraded == 0 || !up || now().Sub(e.Extracted) < c.redoPause(e.Degraded) || waitsForProbe:
			return true, nil
		default:
			probed = true
		}
		key := taskKey("redo-"+row.Version, e.ID)
		_, err := c.jobs.Submit(ctx, key, task{Source: e.ID, URL: e.URL}, &job.SubmitOptions{Priority: 4})
		return true, err
	})
}

// redoPause is the wait after the nth pass in a row that left degraded fields. It
// doubles up to RetryDelay, and is a day for a source that only the fallback takes.
func (c *Catalog) redoPause(n int) time.Duration {
	if n > 30 {
		return day
	}
	return min(c.opts.Sweep*time.Duration(1<<min(n-1, 12)-1), c.opts.RetryDelay)
}
