package dlq

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/assay/assay/internal/watch/alert"
	"github.com/assay/assay/internal/watch/wait"
)

// WatchOptions configure [Queue.Watch]. A negative threshold turns its alert off.
type WatchOptions struct {
	// Filter selects among the open entries.
	Filter Filter
	// Growth is the rise in open entries within Window that fires the alert
	// "dead letters growing". Zero means 10, within 15 minutes.
	Growth int
	Window time.Duration
	// Size is the number of open entries that fires "dead letters piling up".
	// Zero means 100.
	Size int
	// Age is how long the oldest open entry must have waited since it last failed
	// to fire "dead letters unattended". Zero means 24 hours.
	Age time.Duration
	// Interval is the time between two looks. Zero means 30 s.
	Interval time.Duration
}

// Watch looks at the open entries until ctx ends, and then returns nil. Each
// alert goes once to the observers of ctx as an [assay.EventAlert], with the
// [Summary] in its message, and later as an [assay.EventCleared]. A Store that
// cannot be read fires "dead letters unreadable".
func (q *Queue) Watch(ctx context.Context, opts *WatchOptions) error {
	o := *cmp.Or(opts, &WatchOptions{})
	if o.Window < 0 || o.Interval < 0 {
		return invalid("the window and the interval cannot be negative")
	}
	o.Filter.Status = Open
	if _, err := o.Filter.query(); err != nil {
		return err
	}
	o.Growth, o.Size, o.Age = cmp.Or(o.Growth, 10), cmp.Or(o.Size, 100), cmp.Or(o.Age, 24*time.Hour)
	o.Window, o.Interval = cmp.Or(o.Window, 15*time.Minute), cmp.Or(o.Interval, 30*time.Second)
	w := &watcher{q: q, opts: o}
	for {
		err := w.look(ctx)
		if ctx.Err() != nil {
			return nil
		}
		message := "the store answers again"
		if err != nil {
			message = err.Error()
		}
		w.alerts.Update(ctx, alert.Alert{Name: "dead letters unreadable", Stage: "dlq", Message: message}, err != nil)
		if wait.For(ctx, o.Interval) != nil {
			return nil
		}
	}
}

type watcher struct {
	q      *Queue
	opts   WatchOptions
	alerts alert.Set
	// totals holds the counts of the last window, oldest first.
	totals []int
}

func (w *watcher) look(ctx context.Context) error {
	summary, err := w.q.Summary(ctx, w.opts.Filter)
	if err != nil {
		return err
	}
	var age time.Duration
	for e, err := range w.q.List(ctx, w.oldest()) {
		if err != nil {
			return err
		}
		age = time.Since(e.LastFailed)
	}
	keep := max(1, int(w.opts.Window/w.opts.Interval))
	w.totals = append(w.totals[max(0, len(w.totals)-keep):], summary.Total)
	rise := summary.Total - slices.Min(w.totals)

	growing := fmt.Sprintf("%d more within %s; %s", rise, w.opts.Window, summary)
	unattended := fmt.Sprintf("the oldest has waited %s; %s", age.Round(time.Second), summary)
	w.update(ctx, "dead letters growing", float64(rise), float64(w.opts.Growth), growing)
	w.update(ctx, "dead letters piling up", float64(summary.Total), float64(w.opts.Size), summary.String())
	w.update(ctx, "dead letters unattended", age.Seconds(), w.opts.Age.Seconds(), unattended)
	return nil
}

func (w *watcher) oldest() Filter {
	f := w.opts.Filter
	f.After, f.Limit = "", 1
	return f
}

func (w *watcher) update(ctx context.Context, name string, value, threshold float64, message string) {
	firing := slices.ContainsFunc(w.alerts.Active(), func(a alert.Alert) bool { return a.Name == name })
	over := threshold > 0 && alert.Over(value, threshold, firing)
	w.alerts.Update(ctx, alert.Alert{Name: name, Stage: "dlq", Message: message}, over)
}
