package reconcile

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"iter"
	"slices"
	"time"

	"github.com/assay/assay"
	"github.com/assay/assay/dlq"
	"github.com/assay/assay/internal/store/record"
	"github.com/assay/assay/job"
)

// Sides is the two systems that a job stands between. Their keys are the job's.
type Sides[In any] struct {
	Source, Target Lister
	// Fetch gets a key's input from the source again. An error of
	// [assay.KindNotFound] says that the source no longer has it. Leave Fetch nil
	// for a source that cannot be asked.
	Fetch func(ctx context.Context, key string) (In, error)
}

// Options configure a [Reconciler]. The zero value works.
type Options struct {
	// Margin and MaxKeys are as in [CompareOptions].
	Margin  time.Duration
	MaxKeys int
	// Every is the length of the windows of [Reconciler.Run]. Zero means 24 hours.
	Every time.Duration
	// Start is where the schedule's first window starts, unless it has a place
	// already. The default is the latest whole window that has ended, counting
	// from midnight UTC.
	Start time.Time
	// RetryDelay is the pause after a scheduled check has failed. Zero means 1 minute.
	RetryDelay time.Duration
	// Lease is how long a schedule or recovery whose process died keeps others
	// waiting. Zero means 30 s.
	Lease time.Duration
	// MaxListed limits each list of a stored report, whose counts stay exact. Zero
	// means 10,000.
	MaxListed int
}

// Report is a comparison, and what became of each missing key.
type Report struct {
	Diff
	At time.Time `json:"at"`
	// Added keys were put into the dead letters by this check.
	Added []string `json:"added,omitempty"`
	// Waiting keys were there already, and Discarded ones were given up there.
	Waiting   []string `json:"waiting,omitempty"`
	Discarded []string `json:"discarded,omitempty"`
	// Lost keys have no input anywhere: only their sender can help.
	Lost []string `json:"lost,omitempty"`
	// Failed keys could not be fetched or stored this time.
	Failed []string `json:"failed,omitempty"`
	// Truncated says that a list of this stored report was cut at [Options.MaxListed].
	Truncated bool `json:"truncated,omitempty"`
}

// String returns the line of the [Diff], and what became of the missing keys.
func (r *Report) String() string {
	if r.Counts.Missing == 0 {
		return r.Diff.String()
	}
	return fmt.Sprintf("%s; %d added to the dead letters, %d there already, %d lost",
		&r.Diff, len(r.Added), len(r.Waiting)+len(r.Discarded), len(r.Lost))
}

// cut returns a copy whose lists have at most n entries.
func (r Report) cut(n int) *Report {
	for _, list := range r.lists() {
		if len(*list) > n {
			*list, r.Truncated = (*list)[:n], true
		}
	}
	for _, list := range []*[]string{&r.Added, &r.Waiting, &r.Discarded, &r.Lost, &r.Failed} {
		if len(*list) > n {
			*list, r.Truncated = (*list)[:n], true
		}
	}
	return &r
}

var reports = record.Table[Report]{Kind: "reconcile.report", Format: 1}

// worker is the part of a job that does not depend on its types.
type worker interface {
	Name() string
	Counts(ctx context.Context, group string) (job.Counts, error)
	Pause(ctx context.Context, by, reason string) error
	Resume(ctx context.Context) error
	Idempotent() error
	Replay(ctx context.Context, opts *dlq.ReplayOptions) (dlq.Report, error)
}

// Reconciler checks and repairs the work of one job. It is safe for concurrent
// use, also by several processes.
type Reconciler struct {
	store          assay.Store
	dead           *dlq.Queue
	job            worker
	source, target Lister
	opts           Options
	// bury adds a missing key. earlier is the input of its resolved entry, if any.
	bury      func(ctx context.Context, f Finding, earlier json.RawMessage) (added, lost bool, err error)
	submitted func(ctx context.Context, key string) (time.Time, error)
}

// New returns the reconciler of a job. store must be the job's Store.
func New[In, Out any](store assay.Store, j *job.Job[In, Out], sides Sides[In], opts *Options) (*Reconciler, error) {
	o := *cmp.Or(opts, &Options{})
	switch {
	case store == nil || j == nil || sides.Source == nil || sides.Target == nil:
		return nil, invalid("a reconciler needs a store, a job, a source and a target")
	case o.Every < 0 || o.RetryDelay < 0 || o.Lease < 0 || o.MaxListed < 0:
		return nil, invalid("Every, RetryDelay, Lease and MaxListed cannot be negative")
	}
	limits, err := CompareOptions{o.Margin, o.MaxKeys}.withDefaults()
	if err != nil {
		return nil, err
	}
	o.Margin, o.MaxKeys, o.MaxListed = limits.Margin, limits.MaxKeys, cmp.Or(o.MaxListed, 10_000)
	o.Every, o.RetryDelay = cmp.Or(o.Every, 24*time.Hour), cmp.Or(o.RetryDelay, time.Minute)
	o.Lease = cmp.Or(o.Lease, 30*time.Second)
	dead, err := dlq.New(store, nil)
	if err != nil {
		return nil, err
	}
	r := &Reconciler{store: store, dead: dead, job: j, source: sides.Source, target: sides.Target, opts: o}
	r.submitted = func(ctx context.Context, key string) (time.Time, error) {
		status, err := j.Get(ctx, key)
		return status.Submitted, err
	}
	r.bury = func(ctx context.Context, f Finding, earlier json.RawMessage) (added, lost bool, err error) {
		in, err := j.Input(ctx, f.Key)
		if absent(err) && sides.Fetch != nil {
			in, err = assay.Stage[string, In](sides.Fetch).Run(ctx, f.Key)
		}
		if absent(err) && earlier != nil {
			in = *new(In)
			err = json.Unmarshal(earlier, &in)
		}
		if err != nil {
			if absent(err) {
				return false, true, nil
			}
			return false, false, err
		}
		_, added, err = j.AddMissing(ctx, f.Key, in, f.Time)
		return added, false, err
	}
	return r, nil
}

func absent(err error) bool { return assay.KindOf(err) == assay.KindNotFound }

// Check compares a window, puts each missing key into the dead letters once, and
// stores the report. It replays nothing. A difference is no error: it is in the
// report, and goes to the observers of ctx as an [assay.EventAlert].
//
// The window ends one margin ago at the latest, since newer items may still be
// under way. Work that was done late, as by a replay, is no difference: the
// target is listed up to now, and a key that the job got before the window is
// neither unexpected nor, if the target has had it since, missing.
//
// If some keys cannot be fetched, the report comes with an error and is not
// stored. It is safe to check the same window again.
func (r *Reconciler) Check(ctx context.Context, w Window) (*Report, error) {
	if err := w.check(); err != nil {
		return nil, err
	}
	if settled := time.Now().Add(-r.opts.Margin).UTC(); w.Before.IsZero() || w.Before.After(settled) {
		if w.Before = settled; !w.From.Before(settled) {
			return nil, invalid("the window must start more than the margin of %s ago", r.opts.Margin)
		}
	}
	report, err := r.check(ctx, w)
	if err != nil {
		return report, err
	}
	write, err := r.reportWrite(report)
	if err != nil {
		return report, err
	}
	return report, record.Commit(ctx, r.store, write)
}

// Reports yields the stored reports of [Reconciler.Check] and [Reconciler.Run],
// newest first, and stops after an error.
func (r *Reconciler) Reports(ctx context.Context) iter.Seq2[*Report, error] {
	return newestFirst(ctx, r, reports)
}

func newestFirst[T any](ctx context.Context, r *Reconciler, table record.Table[T]) iter.Seq2[*T, error] {
	return func(yield func(*T, error) bool) {
		for row, err := range table.List(ctx, r.store, assay.Query{Labels: r.labels(), Descending: true}) {
			if err != nil {
				yield(nil, err)
				return
			}
			if !yield(&row.Value, nil) {
				return
			}
		}
	}
}

func (r *Reconciler) labels() map[string]string { return map[string]string{"job": r.job.Name()} }

func (r *Reconciler) stage() string { return r.job.Name() + "/reconcile" }

func (r *Reconciler) letter(key string) string { return dlq.ID(job.Source, r.job.Name(), key) }

func (r *Reconciler) reportWrite(report *Report) (assay.Write, error) {
	// Reports of the same instant are listed in the order of their keys.
	key := r.job.Name() + "/" + report.Window.Before.UTC().Format(time.RFC3339) + "/" + assay.NewVersion()
	w, err := reports.Put(key, report.cut(r.opts.MaxListed), assay.IfAbsent)
	w.Record.Labels, w.Record.Time = r.labels(), report.At
	return w, err
}

// maxFailures is how many keys in a row may fail before the source counts as down.
const maxFailures = 10

func (r *Reconciler) check(ctx context.Context, w Window) (report *Report, err error) {
	event := assay.Event{Type: assay.EventStage, Stage: r.stage(), Start: time.Now()}
	ctx = assay.Begin(ctx, event)
	defer func() {
		if report != nil && !report.Clean() {
			message := fmt.Sprintf("source and target differ from %s: %s", w, report)
			assay.Emit(ctx, assay.Event{Type: assay.EventAlert, Stage: r.stage(), Message: message})
		}
		event.Latency, event.Err = time.Since(event.Start), err
		assay.Emit(ctx, event)
	}()
	if report, err = r.count(ctx, w); err != nil {
		return nil, err
	}
	var failure error
	inARow := 0
	for _, f := range report.Missing {
		list, err := r.file(ctx, report, f)
		*list = append(*list, f.Key)
		if failure, inARow = cmp.Or(failure, err), inARow+1; err == nil {
			inARow = 0
		} else if inARow == maxFailures || ctx.Err() != nil {
			break
		}
	}
	if failure != nil {
		return report, assay.Wrap(fmt.Errorf("not every missing item could be put into the dead letters: %w", failure))
	}
	return report, nil
}

// file deals with one missing key, and returns the list of the report that it belongs in.
func (r *Reconciler) file(ctx context.Context, report *Report, f Finding) (*[]string, error) {
	e, err := r.dead.Get(ctx, r.letter(f.Key))
	switch {
	case absent(err):
	case err != nil:
		return &report.Failed, err
	case e.Status == dlq.Discarded:
		return &report.Discarded, nil
	case e.Status != dlq.Resolved:
		return &report.Waiting, nil
	}
	switch added, lost, err := r.bury(ctx, f, e.Input()); {
	case err != nil:
		return &report.Failed, err
	case lost:
		return &report.Lost, nil
	case added:
		return &report.Added, nil
	}
	return &report.Waiting, nil
}

// untilNow returns w with its margins, going on at least to the present.
func (r *Reconciler) untilNow(w Window) Window {
	if now := time.Now().UTC().Add(time.Second); w.Before.Before(now) {
		w.Before = now
	}
	return w.widen(r.opts.Margin)
}

// count compares a window, and changes nothing.
func (r *Reconciler) count(ctx context.Context, w Window) (*Report, error) {
	d, err := compare(ctx, r.source, r.target, w, r.untilNow(w), CompareOptions{r.opts.Margin, r.opts.MaxKeys})
	if err == nil {
		err = r.excuseLate(ctx, d)
	}
	if err != nil {
		return nil, err
	}
	return &Report{Diff: *d, At: time.Now().UTC()}, nil
}

// excuseLate takes the keys that the job got before the window off the findings:
// late work is not unexpected, and a late redelivery is not missing. As either
// could hide a second copy, it counts them at the target since their start.
func (r *Reconciler) excuseLate(ctx context.Context, d *Diff) error {
	late, since := map[string]int{}, d.Window
	suspects := slices.Concat(d.Missing, d.Unexpected)
	for _, f := range suspects {
		switch at, err := r.submitted(ctx, f.Key); {
		case absent(err) || assay.KindOf(err) == assay.KindInvalidInput:
		case err != nil:
			return err
		case at.Before(d.Window.From):
			if late[f.Key] = 0; at.Before(since.From) {
				since.From = at
			}
		}
	}
	if len(late) == 0 {
		return nil
	}
	if err := r.countKeys(ctx, since, late); err != nil {
		return err
	}
	isLate := func(f Finding) bool { _, ok := late[f.Key]; return ok }
	d.Duplicate = slices.DeleteFunc(d.Duplicate, isLate)
	for i, f := range suspects {
		if f.Count = late[f.Key]; f.Count > 1 {
			d.Duplicate = append(d.Duplicate, f)
		} else if f.Count == 1 && i < len(d.Missing) {
			d.Counts.Matched++
		}
	}
	d.Missing = slices.DeleteFunc(d.Missing, func(f Finding) bool { return late[f.Key] > 0 })
	d.Unexpected = slices.DeleteFunc(d.Unexpected, isLate)
	d.tidy()
	return nil
}

// countKeys adds how often the target has each key of counts, from w until now.
func (r *Reconciler) countKeys(ctx context.Context, w Window, counts map[string]int) error {
	return each(ctx, "target", r.target, r.untilNow(w), func(item Item) error {
		if _, wanted := counts[item.Key]; wanted {
			counts[item.Key]++
		}
		return nil
	})
}
