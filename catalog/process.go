package catalog

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/assay/assay"
	"github.com/assay/assay/internal/watch/alert"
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
	id    string
	job   job.Info
	meter meter
	// unreadable says that the site is why the pass failed.
	unreadable bool
}

// cleanupTimeout bounds what is stored after a context has ended.
const cleanupTimeout = 10 * time.Second

// process is the job's stage.
func (c *Catalog) process(ctx context.Context, t task) (struct{}, error) {
	p := &pass{Catalog: c, task: t, id: assay.NewVersion()[:10]}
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
		e.Status, e.Task, e.Pass = SourceRunning, p.job.Key, p.id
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

// holds reports whether no other pass has taken the source since, as one does from a
// frozen worker. A process of an earlier release drops the id, and keeps only the task.
func (p *pass) holds(e *entry) bool { return e.Task == p.job.Key && cmp.Or(e.Pass, p.id) == p.id }

func (p *pass) run(ctx context.Context, e entry) error {
	plan, err := p.plan(ctx, e.Category)
	if err != nil {
		return err
	}
	doc, crawled, err := p.read(ctx, e, plan.Category)
	if err != nil {
		return err
	}
	have, err := p.values(ctx, e.ID, plan.Category)
	if err != nil {
		return err
	}
	guard, err := p.newGuard(ctx, e, have, doc)
	if err != nil {
		return err
	}
	docDigest := doc.Digest()
	fresh, err := plan.extract(ctx, doc, plan.due(have, docDigest, p.Force, p.models.takesCalls()), have)
	if err != nil {
		return err
	}
	next, _ := p.advance(plan, have, fresh, docDigest)
	guard.apply(have, next)
	found, err := p.link(ctx, plan.fields, have, e.URL)
	warn(ctx, err) // What was paid for is stored all the same, and the next run links it.

	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), cleanupTimeout)
	defer cancel()
	var wait error
	err = p.changeProfile(ctx, e.ID, func(b *batch, e *entry, fields values) error {
		if !p.holds(e) {
			return job.Snooze(time.Second)
		}
		before := maps.Clone(fields)
		next, wait = p.advance(plan, fields, fresh, docDigest)
		guard.apply(fields, next)
		guard.keep(b, e.ID, fields)
		fields.relink(plan.fields, found, e.URL)
		for _, f := range plan.fields {
			if e.Changed.IsZero() || !sameValue(fields[f.Name].Value, before[f.Name].Value) {
				e.Changed, e.ChangedBy = now(), p.job.Key
			}
		}
		if crawled {
			p.keep(b, e, doc, docDigest)
			e.Selectors = plan.Selectors
		}
		if len(fresh) > 0 && !plan.byRules {
			e.Degraded, e.Extracted = e.Degraded+1, now()
		}
		if wait == nil {
			p.finish(b, e, plan.Category, fields)
		}
		return nil
	})
	return cmp.Or(err, wait)
}

// advance returns the active fields as the fresh answers make them, and the error
// to wait on if a model has asked for that in place of an answer.
func (p *pass) advance(plan *plan, have values, fresh answers, docDigest string) (next values, wait error) {
	next = values{}
	for _, f := range plan.fields {
		s, input := have.field(f.Name).latest(), plan.input(f.Name, docDigest)
		x, asked := fresh[f.Name]
		if asked && x.unanswered() && s.published() && s.At.Before(p.Force) {
			s.Input = "" // The answer that it has was to be replaced.
		}
		switch {
		case !asked:
		case p.meter.wait != nil && x.unanswered() && (x.Finding.Err == nil || asksToWait(x.Finding.Err)):
			wait = p.meter.wait
			if s.Input != input && s.published() && s.Decision == nil {
				s.Input, s.Err = "", assay.Wrap(wait)
			} else if s.RetryAt.IsZero() && !s.degraded() {
				s.Input = "" // Whatever made it due, it stays so.
			}
		default:
			s = s.update(x, input, &p.opts)
		}
		s.Shape = shapeOf(f) // The category may have changed during the pass.
		next[f.Name] = s
	}
	return next, wait
}

// read returns the source's pages, and whether they come from the site just now.
func (p *pass) read(ctx context.Context, e entry, cat Category) (doc *assay.Document, crawled bool, err error) {
	if (p.task.Run == "" || e.ReadBy == p.job.Key) && e.Selectors == cat.Selectors {
		doc, err = p.Document(ctx, e.ID)
		return doc, false, err
	}
	if doc, err = p.crawl(ctx, cat, e.URL); err != nil {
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
	e.Checked, e.ReadBy, e.Dead = now(), p.job.Key, ""
	e.PageTitle, e.Digest, e.Pages = shorten(doc.Title), docDigest, nil
	for _, page := range doc.Pages {
		e.Pages = append(e.Pages, page.URL)
	}
	b.add(documents.Put(e.ID, doc, assay.IfAny))
}

func (p *pass) finish(b *batch, e *entry, cat Category, fields values) {
	e.Status = SourceDone
	e.recount(cat, fields) // It corrects the status.
	if p.task.Run != "" {
		b.add(outcomes.Put(p.job.Key, &outcome{
			Run: p.task.Run, Changed: e.ChangedBy == p.job.Key, Stale: e.Stale,
			InReview: e.Fields.InReview, Failed: e.Fields.Failed, At: now(),
		}, assay.IfAny))
	}
}

// fail notes an error on the source, and returns what the job should make of it.
func (p *pass) fail(ctx context.Context, claimed entry, cause error) error {
	failure := assay.Wrap(cause)
	blocked := failure.Kind == assay.KindUnavailable || failure.Kind == assay.KindBudget
	waits := !p.unreadable && (blocked || errors.Is(cause, context.Canceled))
	if p.unreadable && failure.Kind == assay.KindUnavailable {
		failure.Kind = assay.KindServer // A job would wait for days.
	}
	final := !waits && (!failure.Kind.Transient() || p.job.Attempt >= p.opts.Jobs.Attempts)
	_, err := p.changeEntry(ctx, p.task.Source, func(e *entry) error {
		if !p.holds(e) {
			return nil
		}
		if e.Status = SourceQueued; failure.Kind != assay.KindCanceled {
			e.Err = failure
		}
		if final {
			e.giveUp(failure)
		}
		return nil
	})
	if assay.KindOf(err) == assay.KindNotFound { // It was deleted meanwhile.
		return p.forget(ctx, claimed)
	}
	warn(ctx, err)
	return failure
}

// giveUp notes that the source's task has gone to the dead letters.
func (e *entry) giveUp(why *assay.Error) {
	e.Status, e.Err, e.Stale, e.Dead = SourceFailed, why, !e.Checked.IsZero(), e.Task
	if e.Stale {
		e.Status = SourceStale
	}
}

// spend adds usage to what a run has spent today.
func (c *Catalog) spend(ctx context.Context, run string, usage assay.Usage) error {
	if usage == (assay.Usage{}) {
		return nil
	}
	s := spending{run, now().Truncate(day), usage}
	return c.commit(ctx, func(b *batch) error { return c.addSpending(ctx, b, s) })
}

func (c *Catalog) addSpending(ctx context.Context, b *batch, s spending) error {
	row, err := spendings.Find(ctx, c.store, s.Day.Format(time.DateOnly)+"/"+s.Run)
	s.Usage = s.Usage.Add(row.Value.Usage)
	b.add(spendings.Over(row).Put(row.Key, &s, row.Version))
	return err
}

// warn tells the observers of an error that does not stop the work.
func warn(ctx context.Context, err error) {
	if err != nil && ctx.Err() == nil {
		alert.Warn(ctx, jobName, err.Error(), err)
	}
}
