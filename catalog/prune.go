package catalog

import (
	"context"
	"errors"
	"strings"
	"time"

	"github.com/assay/assay"
	"github.com/assay/assay/dlq"
	"github.com/assay/assay/internal/store/record"
	"github.com/assay/assay/job"
)

// keptVersions is how many versions of a prompt outlast any pruning.
const keptVersions = 20

// Prune deletes the history from before a time, and returns the number of records:
// finished runs with their jobs, the log of changes, dead letters that were given
// up or overtaken by a later run, and a prompt's versions but the last 20.
// Sources, values, decisions, unfinished runs and the spending of the last 30 days
// stay. It may run beside workers. After an error or a crash, call it again.
func (c *Catalog) Prune(ctx context.Context, before time.Time) (int, error) {
	if before.IsZero() {
		return 0, invalidf("pruning needs a time")
	}
	settled, err := c.settledBefore(ctx, before)
	if err != nil {
		return 0, err
	}
	// No step leaves anything that only another step's records lead to.
	var counts [7]int
	var errs [7]error
	counts[0], errs[0] = c.jobs.Prune(ctx, settled)
	counts[1], errs[1] = c.pruneDead(ctx, settled)
	counts[2], errs[2] = outcomes.Purge(ctx, c.store, assay.Query{Before: settled}, nil)
	counts[3], errs[3] = changes.Purge(ctx, c.store, assay.Query{Before: before}, nil)
	counts[4], errs[4] = runs.Purge(ctx, c.store, assay.Query{Before: before}, func(r *Report) bool {
		return r.Finished.IsZero() || !r.Finished.Before(before)
	})
	counts[5], errs[5] = c.pruneSpending(ctx, before)
	counts[6], errs[6] = c.pruneVersions(ctx, before)
	n := 0
	for _, count := range counts {
		n += count
	}
	if err := errors.Join(errs[:]...); err != nil {
		return n, assay.Wrap(err)
	}
	return n, nil
}

// settledBefore returns before, or the start of the oldest unfinished run if that is
// earlier: its report is still counted from its jobs and outcomes.
func (c *Catalog) settledBefore(ctx context.Context, before time.Time) (time.Time, error) {
	open, err := c.Reports(ctx, ReportFilter{Unfinished: true})
	for _, run := range open {
		if run.Started.Before(before) {
			before = run.Started
		}
	}
	return before, err
}

// pruneDead deletes the dead jobs that nobody will replay, with their letters.
func (c *Catalog) pruneDead(ctx context.Context, before time.Time) (n int, err error) {
	for letter, err := range c.letters.List(ctx, DeadLetterFilter()) {
		if err != nil {
			return n, err
		}
		if !letter.LastFailed.Before(before) {
			continue
		}
		_, id, _ := strings.Cut(letter.Key, "/")
		source, err := sources.Find(ctx, c.store, id)
		if err != nil {
			return n, err
		}
		status, err := c.jobs.Get(ctx, letter.Key)
		if ignoreNotFound(err) != nil {
			return n, err
		}
		current := source.Value.Task == letter.Key || source.Value.Dead == letter.Key
		if status.State == job.Queued || status.State == job.Running || current && letter.Status == dlq.Open {
			continue
		}
		if err := c.jobs.Delete(ctx, letter.Key); err != nil {
			return n, err
		}
		n++
	}
	return n, nil
}

// pruneSpending adds what a pruned run has spent to the rest of its day, and deletes
// the days that the dashboard no longer shows.
func (c *Catalog) pruneSpending(ctx context.Context, before time.Time) (n int, err error) {
	for row, err := range spendings.List(ctx, c.store, assay.Query{Before: before}) {
		if err != nil {
			return n, err
		}
		s := row.Value
		shown := now().Sub(s.Day) < monthDays*day
		if s.Run == "" && (shown || s.Day.Add(day).After(before)) {
			continue
		}
		if s.Run != "" {
			if run, err := runs.Find(ctx, c.store, s.Run); err != nil {
				return n, err
			} else if run.Version != "" {
				continue
			}
		}
		err = c.commit(ctx, func(b *batch) error {
			row, err := spendings.Find(ctx, c.store, row.Key)
			if err != nil || row.Version == "" {
				return err
			}
			if b.add(spendings.Delete(row.Key, row.Version), nil); !shown {
				return nil
			}
			return c.addSpending(ctx, b, spending{Day: s.Day, Usage: row.Value.Usage})
		})
		if err != nil {
			return n, err
		}
		n++
	}
	return n, nil
}

func (c *Catalog) pruneVersions(ctx context.Context, before time.Time) (int, error) {
	current, err := collect(ctx, c.store, prompts, assay.Query{ByKey: true})
	if err != nil {
		return 0, err
	}
	var writes []assay.Write
	for _, p := range current {
		if p.Version <= keptVersions {
			continue
		}
		for row, err := range versions.List(ctx, c.store, assay.Query{Prefix: p.ID + "/"}) {
			if err != nil {
				return 0, err
			}
			if row.Value.Version > p.Version-keptVersions || !row.Value.At.Before(before) {
				break
			}
			writes = append(writes, versions.Delete(row.Key, assay.IfAny))
		}
	}
	return record.Erase(ctx, c.store, writes)
}
