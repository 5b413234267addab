package catalog

import (
	"context"
	"errors"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/assay/assay"
	"github.com/assay/assay/job"
)

// task is the input of one job: one source in one run.
type task struct {
	Source string `json:"source"`
	URL    string `json:"url"`
	// Run is empty for a task that redoes failed or degraded fields from the
	// stored pages.
	Run string `json:"run,omitempty"`
	// Force is the time before which an extraction counts as outdated.
	Force time.Time `json:"force,omitzero"`
}

func taskKey(run, source string) string { return run + "/" + source }

// pass is one attempt at a task.
type pass struct {
	*Catalog
	task
	job   job.Info
	meter meter
	// unreadable says that the site is why the pass failed.
	unreadable bool
}

// cleanupTimeout bounds what is stored after a context has ended.
const cleanupTimeout = 10 * time.Second

// process is the job's stage.
func (c *Catalog) process(ctx context.Context, t task) (struct{}, error) {
	p := &pass{Catalog: c, task: t}
	p.job, _ = job.Current(ctx)
	e, err := p.claim(ctx)
	if err != nil {
		return struct{}{}, ignoreNotFound(err)
	}
	if t.Run != "" {
		ctx = assay.WithRun(ctx, t.Run)
	}
	err = p.run(p.meter.on(ctx), e)

	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), cleanupTimeout)
	defer cancel()
	warn(ctx, c.spend(ctx, t.Run, p.meter.usage))
	if err == nil {
		return struct{}{}, nil
	}
	return struct{}{}, p.fail(ctx, e, err)
}

// claim marks the source as running, unless another task is at it, and removes the
// dead letter of an earlier run.
func (p *pass) claim(ctx context.Context) (entry, error) {
	e, err := p.changeEntry(ctx, p.task.Source, func(e *entry) error {
		if e.Status == SourceRunning && e.Task != p.job.Key {
			if other, err := p.jobs.Get(ctx, e.Task); ignoreNotFound(err) != nil {
				return err
			} else if other.State == job.Running {
				return job.Snooze(time.Second)
			}
		}
		e.Status, e.Task = SourceRunning, p.job.Key
		return nil
	})
	if err != nil || e.Dead == "" || e.Dead == p.job.Key || p.task.Run == "" {
		return e, err
	}
	earlier, _, _ := strings.Cut(e.Dead, "/")
	if _, err := p.Report(ctx, earlier); ignoreNotFound(err) != nil { // That run's report counts the dead job.
		return e, err
	}
	return e, p.jobs.Delete(ctx, e.Dead)
}

func (p *pass) run(ctx context.Context, e entry) error {
	plan, err := p.plan(ctx, e.Category)
	if err != nil {
		return err
	}
	doc, crawled, err := p.read(ctx, e)
	if err != nil {
		return err
	}
	have, err := p.values(ctx, e.ID)
	if err != nil {
		return err
	}
	docDigest := doc.Digest()
	fresh, err := plan.extract(ctx, doc, plan.due(have, docDigest, p.Force, p.models.takesCalls()), have)
	if err != nil {
		return err
	}
	var wait error
	merge := func(fields values) {
		for name, x := range fresh {
			s := fields.field(name)
			if p.meter.wait != nil && x.unanswered() && (x.Finding.Err == nil || asksToWait(x.Finding.Err)) {
				wait = p.meter.wait
				if s.RetryAt.IsZero() && !s.degraded() {
					s.Input = "" // Whatever made it due, it stays so.
				}
			} else {
				s = s.update(x, plan.input(name, docDigest), &p.opts)
			}
			fields[name] = s
		}
	}
	merge(have)
	found, err := p.link(ctx, plan.fields, have, e.URL)
	warn(ctx, err) // What was paid for is stored all the same, and the next run links it.

	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), cleanupTimeout)
	defer cancel()
	err = p.changeProfile(ctx, e.ID, plan.Category, func(b *batch, e *entry, fields values) error {
		before := maps.Clone(fields)
		merge(fields)
		for _, f := range plan.fields {
			s := fields.field(f.Name)
			s.relink(f, found, e.URL)
			s.seal()
			fields[f.Name] = s
			if e.Changed.IsZero() || !sameValue(s.Value, before[f.Name].Value) {
				e.Changed, e.ChangedBy = now(), p.job.Key
			}
		}
		if crawled {
			p.keep(b, e, doc, docDigest)
		}
		if len(fresh) > 0 && !plan.byRules {
			e.Degraded, e.Extracted = e.Degraded+1, now()
		}
		if wait == nil {
			p.finish(b, e, plan.Category, fields)
		}
		return nil
	})
	if err != nil {
		return err
	}
	return wait
}

// read returns the source's pages, and whether they come from the site just now.
func (p *pass) read(ctx context.Context, e entry) (doc *assay.Document, crawled bool, err error) {
	if p.task.Run == "" || e.ReadBy == p.job.Key {
		doc, err = p.Document(ctx, e.ID)
		return doc, false, err
	}
	if doc, err = p.crawler.Crawl(ctx, e.URL); err != nil {
		p.unreadable = ctx.Err() == nil
		return nil, false, err
	}
	for _, w := range doc.Warnings {
		// Without this, a hiccup would drop a page's values and pay for all the rest.
		if w.Kind.Transient() && slices.Contains(e.Pages, w.URL) && p.job.Attempt < p.opts.Jobs.Attempts {
			return nil, false, assay.Errorf(w.Kind, "a page that was there last time: %s", w.Message)
		}
	}
	return doc, true, nil
}

// keep stores the pages that were just read.
func (p *pass) keep(b *batch, e *entry, doc *assay.Document, docDigest string) {
	e.Checked, e.ReadBy, e.Stale, e.Dead = now(), p.job.Key, false, ""
	e.PageTitle, e.Digest, e.Pages = shorten(doc.Title), docDigest, nil
	for _, page := range doc.Pages {
		e.Pages = append(e.Pages, page.URL)
	}
	b.add(documents.Put(e.ID, doc, assay.IfAny))
}

func (p *pass) finish(b *batch, e *entry, cat Category, fields values) {
	if e.Status = SourceStale; !e.Stale {
		e.Status, e.Err = SourceDone, nil
	}
	if p.task.Run != "" {
		e.recount(cat, fields)
		b.add(outcomes.Put(p.job.Key, &outcome{p.task.Run, e.ChangedBy == p.job.Key, e.Fields.InReview, e.Fields.Failed, now()}, assay.IfAny))
	}
}

// fail notes an error on the source, and returns what the job should make of it.
func (p *pass) fail(ctx context.Context, claimed entry, cause error) error {
	failure := assay.Wrap(cause)
	waits := !p.unreadable && (failure.Kind == assay.KindUnavailable || failure.Kind == assay.KindBudget || errors.Is(cause, context.Canceled))
	if p.unreadable && failure.Kind == assay.KindUnavailable {
		failure.Kind = assay.KindServer // A job would wait for days.
	}
	final := !waits && (!failure.Kind.Transient() || p.job.Attempt >= p.opts.Jobs.Attempts)
	_, err := p.changeEntry(ctx, p.task.Source, func(e *entry) error {
		if e.Task != p.job.Key {
			return nil
		}
		if e.Status = SourceQueued; failure.Kind != assay.KindCanceled {
			e.Err = failure
		}
		if final {
			e.Status, e.Stale, e.Dead = SourceFailed, !e.Checked.IsZero(), p.job.Key
			if e.Stale {
				e.Status = SourceStale
			}
		}
		return nil
	})
	if assay.KindOf(err) == assay.KindNotFound { // It was deleted meanwhile.
		return p.forget(ctx, claimed)
	}
	warn(ctx, err)
	return failure
}

// spend adds usage to what a run has spent today.
func (c *Catalog) spend(ctx context.Context, run string, usage assay.Usage) error {
	if usage == (assay.Usage{}) {
		return nil
	}
	today := now().Truncate(day)
	key := today.Format(time.DateOnly) + "/" + run
	return c.commit(ctx, func(b *batch) error {
		row, err := spendings.Find(ctx, c.store, key)
		b.add(spendings.Over(row).Put(key, &spending{run, today, row.Value.Usage.Add(usage)}, row.Version))
		return err
	})
}

// warn tells the observers of an error that does not stop the work.
func warn(ctx context.Context, err error) {
	if err != nil && ctx.Err() == nil {
		assay.Emit(ctx, assay.Event{Type: assay.EventWarning, Stage: jobName, Start: time.Now(), Err: err, Message: err.Error()})
	}
}
