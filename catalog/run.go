package catalog

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/assay/assay"
	"github.com/assay/assay/internal/store/record"
	"github.com/assay/assay/internal/watch/wait"
	"github.com/assay/assay/job"
)

// Start queues a run and returns its first report. From then on it survives any
// crash; [Catalog.Run] carries it out. opts may be nil.
func (c *Catalog) Start(ctx context.Context, by string, opts *RunOptions) (Report, error) {
	in := intent{Options: *cmp.Or(opts, &RunOptions{}), At: now()}
	if p := in.Options.Priority; p < 0 || p > 4 {
		return Report{}, invalidf("a priority is from 1 to 4")
	}
	var err error
	if in.Options.Sources, err = c.selectSources(ctx, in.Options); err != nil {
		return Report{}, err
	}
	run := Report{
		ID: in.At.Format("20060102-150405-") + strings.ToLower(assay.NewVersion()[:6]),
		By: by, Category: in.Options.Category, Started: in.At, Total: len(in.Options.Sources),
	}
	err = c.commit(ctx, func(b *batch) error {
		b.add(runs.Put(run.ID, &run, assay.IfAbsent))
		b.add(intents.Put(run.ID, &in, assay.IfAbsent))
		b.log(by, "run.start", run.ID, fmt.Sprint("sources: ", run.Total))
		return nil
	})
	if err != nil {
		return Report{}, err
	}
	warn(ctx, c.submit(ctx, run.ID, in)) // The workers' next sweep submits the rest.
	return run, nil
}

// selectSources returns the ids that opts mean, each once.
func (c *Catalog) selectSources(ctx context.Context, opts RunOptions) (ids []string, err error) {
	if opts.Category != "" {
		if _, err := find(ctx, c.store, categories, "category", opts.Category); err != nil {
			return nil, err
		}
	}
	if len(opts.Sources) == 0 {
		err = c.walk(ctx, map[string]string{"category": opts.Category}, "", func(row record.Row[entry]) (bool, error) {
			ids = append(ids, row.Key)
			return true, nil
		})
		return ids, err
	}
	seen := map[string]bool{}
	for _, id := range opts.Sources {
		if _, err := c.entry(ctx, id); err != nil {
			return nil, err
		}
		if !seen[id] {
			ids, seen[id] = append(ids, id), true
		}
	}
	return ids, nil
}

// submit gives each source of a run its job. It may be repeated, also at once.
func (c *Catalog) submit(ctx context.Context, run string, in intent) error {
	err := forEach(ctx, width, in.Options.Sources, func(ctx context.Context, id string) error {
		key := taskKey(run, id)
		if _, err := c.jobs.Get(ctx, key); assay.KindOf(err) != assay.KindNotFound {
			return err
		}
		e, err := c.changeEntry(ctx, id, func(e *entry) error {
			if e.Run != run && e.Status != SourceRunning {
				e.Status = SourceQueued
			}
			e.Run = run
			return nil
		})
		if err != nil {
			return ignoreNotFound(err)
		}
		t := task{Source: id, URL: e.URL, Run: run}
		if in.Options.Force {
			t.Force = in.At
		}
		_, err = c.jobs.Submit(ctx, key, t, &job.SubmitOptions{Priority: in.Options.Priority, Group: run})
		return err
	})
	if err != nil {
		return err
	}
	return c.store.Commit(ctx, intents.Delete(run, assay.IfAny))
}

// Report returns the progress of a run, or its result.
func (c *Catalog) Report(ctx context.Context, run string) (Report, error) {
	row, err := find(ctx, c.store, runs, "run", run)
	r := row.Value
	if err != nil || !r.Finished.IsZero() {
		return r, err
	}
	unsent, err := intents.Find(ctx, c.store, run)
	if err != nil {
		return r, err
	}
	counts, err := c.jobs.Counts(ctx, run)
	if err != nil {
		return r, err
	}
	ofRun := map[string]string{"run": run}
	tallies, err := c.store.Count(ctx, assay.Query{Kind: outcomes.Kind, Labels: ofRun}, "tally")
	if err != nil {
		return r, err
	}
	for tally, n := range tallies {
		var o outcome
		if _, err := fmt.Sscanf(tally, outcomeFormat, &o.Changed, &o.InReview, &o.Failed); err != nil {
			return r, invalidf("an outcome's label is damaged: %w", err)
		}
		if o.Changed {
			r.Changed += n
		} else {
			r.Unchanged += n
		}
		r.InReview, r.FailedFields = r.InReview+n*o.InReview, r.FailedFields+n*o.Failed
	}
	stale, err := c.store.Count(ctx, assay.Query{Kind: outcomes.Kind, Labels: ofRun}, "stale")
	if err != nil {
		return r, err
	}
	r.Stale = stale["true"]
	r.Failed, r.Done = counts.Dead, r.Changed+r.Unchanged+counts.Dead
	unfinished := unsent.Version != "" || counts.Queued+counts.Running > 0
	if r.Usage, err = c.spent(ctx, assay.Query{Labels: ofRun}); err != nil || unfinished {
		return r, err
	}
	r.Total, r.Finished = r.Done, now() // Sources that were deleted meanwhile do not count.
	if _, err = runs.Over(row).Save(ctx, c.store, run, &r, row.Version); assay.KindOf(err) == assay.KindConflict {
		return c.Report(ctx, run)
	}
	return r, err
}

func (c *Catalog) spent(ctx context.Context, q assay.Query) (sum assay.Usage, err error) {
	all, err := collect(ctx, c.store, spendings, q)
	for _, s := range all {
		sum = sum.Add(s.Usage)
	}
	return sum, err
}

// Reports returns the runs that match f, newest first.
func (c *Catalog) Reports(ctx context.Context, f ReportFilter) ([]Report, error) {
	q := assay.Query{Descending: true, Limit: f.Limit}
	if f.Unfinished {
		q.Labels = map[string]string{"open": "true"}
	}
	all, err := collect(ctx, c.store, runs, q)
	for i := 0; i < len(all) && err == nil; i++ {
		if all[i].Finished.IsZero() {
			all[i], err = c.Report(ctx, all[i].ID)
		}
	}
	return slices.DeleteFunc(all, func(r Report) bool { return f.Unfinished && !r.Finished.IsZero() }), err
}

// Wait returns the report of a run once it has finished. It needs a worker, in
// whatever process. progress, if not nil, gets the report about once a second. If
// ctx ends first, the run goes on.
func (c *Catalog) Wait(ctx context.Context, run string, progress func(Report)) (Report, error) {
	var last Report
	for pause := 10 * time.Millisecond; ; pause = min(pause*3/2, time.Second) {
		r, err := c.Report(ctx, run)
		switch {
		case assay.KindOf(err) == assay.KindUnavailable: // The workers ride that out too.
			warn(ctx, err)
		case err != nil:
			return last, err
		case !r.Finished.IsZero():
			return r, nil
		case progress != nil:
			progress(r)
			fallthrough
		default:
			last = r
		}
		if err := wait.For(ctx, pause); err != nil {
			return last, err
		}
	}
}

// Estimate is a dry run. It reads the sites and compares them with what is
// stored, but calls no model and changes no profile. A site that cannot be read goes
// to the observers of ctx as a warning. opts may be nil.
func (c *Catalog) Estimate(ctx context.Context, opts *RunOptions) (Estimate, error) {
	o := *cmp.Or(opts, &RunOptions{})
	ids, err := c.selectSources(ctx, o)
	if err != nil {
		return Estimate{}, err
	}
	var mu sync.Mutex
	sum := Estimate{Sources: len(ids)}
	err = forEach(ctx, c.opts.Jobs.Workers, ids, func(ctx context.Context, id string) error {
		one, err := c.estimate(ctx, id, o.Force)
		mu.Lock()
		defer mu.Unlock()
		sum.Unchanged, sum.Unreadable = sum.Unchanged+one.Unchanged, sum.Unreadable+one.Unreadable
		sum.Fields, sum.Usage = sum.Fields+one.Fields, sum.Usage.Add(one.Usage)
		return err
	})
	if models := c.opts.Models; len(models) > 0 && models[0].Price != nil {
		sum.Usage.Cost = models[0].Price.Cost(sum.Usage)
	}
	return sum, err
}

func (c *Catalog) estimate(ctx context.Context, id string, force bool) (Estimate, error) {
	s, err := c.Source(ctx, id)
	if err != nil {
		return Estimate{}, err
	}
	p, err := c.plan(ctx, s.Category)
	if err != nil {
		return Estimate{}, err
	}
	have, err := c.values(ctx, id, p.Category)
	if err != nil {
		return Estimate{}, err
	}
	doc, err := c.crawl(ctx, p.Category, s.URL)
	if err != nil {
		warn(ctx, err)
		return Estimate{Unreadable: 1}, ctx.Err()
	}
	var before time.Time
	if force {
		before = now().Add(time.Second)
	}
	docDigest := doc.Digest()
	names := p.due(have, docDigest, before, c.models.takesCalls())
	if p.byRules && !force {
		names = slices.DeleteFunc(names, func(name string) bool {
			return have[name].latest().Input == p.input(name, docDigest)
		})
	}
	if len(names) == 0 {
		return Estimate{Unchanged: 1}, nil
	}
	usage, err := p.extractor.Estimate(doc, names...)
	if assay.KindOf(err) == assay.KindInvalidInput { // It is empty or too long.
		return Estimate{Unreadable: 1}, nil
	}
	return Estimate{Fields: len(names), Usage: usage}, err
}
