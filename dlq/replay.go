package dlq

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/assay/assay"
	"github.com/assay/assay/internal/store/lease"
	"github.com/assay/assay/internal/store/record"
	"github.com/assay/assay/internal/watch/wait"
)

// Handler sends one entry down its normal path again, in one of two ways.
//
// For durable work it changes nothing itself, and returns the writes that reopen
// the entry's key. They are committed together with the status [Replayed], and a
// worker later resolves the entry or opens it again. job.Reopen is such a handler.
//
// Or it does the work on [Entry.Input] at once and returns no writes, which
// resolves the entry. If the process dies just then, the next replay calls it
// again, so that work should be idempotent.
//
// After an error the entry stays open, with the error in its history. An error of
// [assay.KindUnavailable] or [assay.KindConflict] means that the entry could not be
// tried, and leaves it its reason, kind and message.
type Handler func(ctx context.Context, e Entry) ([]assay.Write, error)

// ReplayOptions configure [Queue.Replay].
type ReplayOptions struct {
	// Filter selects among the open entries.
	Filter Filter
	// By and Note go into each entry's history. By defaults to "replay".
	By, Note string
	// DryRun only lists what would be replayed.
	DryRun bool
	// First is the size of the first batch, and Batch that of the others. Zero
	// means 5 and 25.
	First, Batch int
	// Check looks at the target after each batch. It gets the entries that the
	// batch resolved, and its error stops the replay.
	Check func(ctx context.Context, resolved []Entry) error
	// Wait is how long workers may take over a batch. Zero means 2 minutes. With a
	// negative Wait everything is handed over unchecked, and Check must be nil.
	Wait time.Duration
	// Timeout ends the context of each call of the handler, Check and Progress. One
	// that ignores its context is left behind, so that other replays go on. Zero
	// means 30 minutes.
	Timeout time.Duration
	// KeepGoing goes on although an entry of the first batch, or the whole of a
	// later one, has failed again. Check still stops the replay.
	KeepGoing bool
	// Progress, if set, is called after each batch.
	Progress func(Report)
}

// Report says what a replay did. Each list holds ids, in order.
type Report struct {
	// Selected were open and matched the filter when the replay began.
	Selected []string `json:"selected"`
	// Resolved are done, and Failed are open again.
	Resolved []string `json:"resolved,omitempty"`
	Failed   []string `json:"failed,omitempty"`
	// Pending are still with their workers, be it from this replay or an earlier one.
	Pending []string `json:"pending,omitempty"`
	// Skipped were replayed, settled or deleted by someone else meanwhile.
	Skipped []string `json:"skipped,omitempty"`
	// Remaining counts the selected entries that the replay did not reach.
	Remaining int `json:"remaining"`
}

// String returns a line that counts each list.
func (r Report) String() string {
	return fmt.Sprintf("%d selected: %d resolved, %d failed again, %d with the workers, "+
		"%d taken by someone else, %d not reached",
		len(r.Selected), len(r.Resolved), len(r.Failed), len(r.Pending), len(r.Skipped), r.Remaining)
}

// Replay gives the open entries that match the filter to h, oldest first and in
// batches. After each batch it waits for the workers and checks the target. It
// returns an error if it stops early, with the kind of the failure that stopped
// it. The report is valid either way, and entries may have failed although the
// error is nil.
//
// All progress is in the entries, so after an interruption just call it again.
// Of replays that run at once, one has a batch at a time, and no entry goes to both.
func (q *Queue) Replay(ctx context.Context, h Handler, opts *ReplayOptions) (Report, error) {
	o := *cmp.Or(opts, &ReplayOptions{})
	switch {
	case h == nil:
		return Report{}, invalid("a replay needs a handler")
	case o.First < 0 || o.Batch < 0 || o.Timeout < 0:
		return Report{}, invalid("a batch size or timeout cannot be negative")
	case o.Wait < 0 && o.Check != nil:
		return Report{}, invalid("a replay that does not wait cannot check the target")
	case o.Filter.Status != "" && o.Filter.Status != Open:
		return Report{}, invalid("only open entries can be replayed")
	}
	o.By, o.Wait = cmp.Or(strings.TrimSpace(o.By), "replay"), cmp.Or(o.Wait, 2*time.Minute)
	o.Timeout = cmp.Or(o.Timeout, 30*time.Minute)
	r := &replay{
		q: q, handler: h, opts: o, report: Report{Selected: []string{}},
		failedAt: map[string]time.Time{}, untried: map[string]error{},
	}
	err := r.run(ctx)
	return r.report, err
}

type replay struct {
	q       *Queue
	handler Handler
	opts    ReplayOptions
	report  Report
	// failedAt tells an entry that another replay has tried since it was selected.
	failedAt map[string]time.Time
	// untried has the failures that their entries do not show.
	untried    map[string]error
	lastFailed Entry
}

func (r *replay) run(ctx context.Context) error {
	filter := r.opts.Filter
	filter.Status = Open
	for e, err := range r.q.List(ctx, filter) {
		if err != nil {
			return err
		}
		r.report.Selected = append(r.report.Selected, e.ID)
		r.failedAt[e.ID] = e.LastFailed
	}
	if r.report.Remaining = len(r.report.Selected); r.opts.DryRun {
		return nil
	}
	for first := true; r.report.Remaining > 0; first = false {
		if err := r.batch(ctx, first); err != nil {
			return err
		}
	}
	return r.awaitEarlier(ctx)
}

// awaitEarlier waits for what an interrupted replay had handed over.
func (r *replay) awaitEarlier(ctx context.Context) error {
	filter := r.opts.Filter
	filter.Status, filter.Limit = Replayed, 0
	own := map[string]bool{}
	for _, id := range r.report.Pending {
		own[id] = true
	}
	var ids []string
	for e, err := range r.q.List(ctx, filter) {
		if err != nil {
			return err
		}
		if !own[e.ID] {
			ids = append(ids, e.ID)
		}
	}
	_, pending, err := r.await(ctx, ids)
	r.report.Pending = append(r.report.Pending, pending...)
	return err
}

func (r *replay) batch(ctx context.Context, first bool) error {
	lock, err := lease.Await(ctx, r.q.store, "dlq.replay", r.q.lease)
	if err != nil {
		return err
	}
	defer lock.Unlock()
	ctx = lock.Context()

	size := cmp.Or(r.opts.Batch, 25)
	if first {
		size = cmp.Or(r.opts.First, 5)
	}
	var ids []string
	for len(ids) < size && r.report.Remaining > 0 {
		id := r.report.Selected[len(r.report.Selected)-r.report.Remaining]
		sent, err := r.send(ctx, lock, id)
		if err != nil {
			_, _ = r.tally(context.WithoutCancel(ctx), ids, true)
			return err
		}
		if r.report.Remaining--; sent {
			ids = append(ids, id)
		} else {
			r.report.Skipped = append(r.report.Skipped, id)
		}
	}
	failed, pending := len(r.report.Failed), len(r.report.Pending)
	resolved, err := r.tally(ctx, ids, false)
	if err != nil {
		return err
	}
	failed, pending = len(r.report.Failed)-failed, len(r.report.Pending)-pending
	err = r.inspect(ctx, resolved)
	more := r.report.Remaining > 0
	switch {
	case err != nil:
		return err
	case pending > 0 && r.opts.Wait > 0 && (more || r.opts.Check != nil):
		return assay.Errorf(assay.KindTimeout,
			"the replay stopped: after %s, no worker has finished %d of a batch of %d", r.opts.Wait, pending, len(ids))
	case failed > 0 && more && !r.opts.KeepGoing && (first || failed == len(ids)):
		return assay.Errorf(r.lastFailed.Kind, "the replay stopped: %d of a batch of %d failed again, %s with: %s",
			failed, len(ids), r.lastFailed.ID, r.lastFailed.Message)
	}
	return nil
}

// inspect calls the host's functions at the end of a batch.
func (r *replay) inspect(ctx context.Context, resolved []Entry) error {
	progress, check := r.opts.Progress, r.opts.Check
	_, err := callHost(ctx, r, func(ctx context.Context, report Report) (none struct{}, err error) {
		if progress != nil {
			progress(report)
		}
		if check != nil && len(resolved) > 0 {
			if err := check(ctx, resolved); err != nil {
				return none, assay.Errorf(assay.KindOf(err),
					"the replay stopped: the check at the target failed: %w", err)
			}
		}
		return none, nil
	}, r.report)
	return err
}

// callHost calls a function of the host's. If that outlasts its context by a third of
// a lease, it is left behind, since all other replays wait for this one's batch.
func callHost[In, Out any](ctx context.Context, r *replay, f assay.Stage[In, Out], in In) (Out, error) {
	ctx, cancel := context.WithTimeout(ctx, r.opts.Timeout)
	defer cancel()
	var out, zero Out
	err := errors.New("the function ended its goroutine")
	returned := make(chan struct{})
	go func() {
		defer close(returned)
		out, err = f.Run(ctx, in)
	}()
	select {
	case <-returned:
		return out, err
	case <-ctx.Done():
	}
	select {
	case <-returned:
		return out, err
	case <-time.After(r.q.lease / 3):
		return zero, assay.Errorf(assay.KindOf(ctx.Err()),
			"a function of the replay did not return after its context had ended, and was left behind")
	}
}

// send gives one entry to the handler, unless someone else has dealt with it.
func (r *replay) send(ctx context.Context, lock *lease.Lease, id string) (sent bool, err error) {
	const maxConflicts = 10
	var writes []assay.Write
	var failure error
	worked := false
	err = record.Retry(ctx, maxConflicts, func() error {
		row, err := entries.Find(ctx, r.q.store, id)
		e := &row.Value
		if err != nil || e.Status != Open || (!worked && !e.LastFailed.Equal(r.failedAt[id])) {
			sent = worked
			return err
		}
		if !worked {
			writes, failure = callHost(ctx, r, assay.Stage[Entry, []assay.Write](r.handler), *e)
			if failure != nil && ctx.Err() != nil {
				return wait.Ended(ctx)
			}
			worked = failure != nil || len(writes) == 0
		}
		switch e.change(Replayed, r.opts.By, r.opts.Note); {
		case assay.KindOf(failure) == assay.KindUnavailable || assay.KindOf(failure) == assay.KindConflict:
			writes, r.untried[id] = nil, failure
			e.LastFailed = e.change(Open, r.opts.By, record.CutText(failure.Error())).At
		case failure != nil:
			writes = nil
			e.fail(failure, "", max(1, assay.Wrap(failure).Attempts), r.opts.By)
		case worked:
			e.change(Resolved, r.opts.By, "the replay succeeded")
		}
		w, err := entries.Rewrite(row)
		if err == nil {
			err = lock.Commit(append(slices.Clip(writes), w)...)
		}
		if sent = err == nil; errors.Is(err, lease.ErrLost) {
			return err
		}
		return record.Raced(err)
	})
	return sent, err
}

// tally waits for a batch, unless the replay was cut short, and reports on it.
func (r *replay) tally(ctx context.Context, ids []string, cut bool) (resolved []Entry, err error) {
	if cut {
		r.opts.Wait = -1
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, time.Second)
		defer cancel()
	}
	settled, pending, err := r.await(ctx, ids)
	r.report.Pending = append(r.report.Pending, pending...)
	for _, e := range settled {
		switch e.Status {
		case Resolved:
			r.report.Resolved = append(r.report.Resolved, e.ID)
			resolved = append(resolved, e)
		case Open:
			if failure := r.untried[e.ID]; failure != nil {
				e.Kind, e.Message = assay.KindOf(failure), record.CutText(failure.Error())
			}
			r.report.Failed, r.lastFailed = append(r.report.Failed, e.ID), e
		default:
			r.report.Skipped = append(r.report.Skipped, e.ID)
		}
	}
	return resolved, err
}

// await waits until no entry of ids is with the workers, or the time is up.
func (r *replay) await(ctx context.Context, ids []string) (settled []Entry, pending []string, err error) {
	deadline := time.Now().Add(r.opts.Wait)
	pause := 5 * time.Millisecond
	for i := 0; i < len(ids); {
		row, err := entries.Find(ctx, r.q.store, ids[i])
		switch left := time.Until(deadline); {
		case err != nil:
		case row.Value.Status != Replayed:
			row.Value.ID = ids[i]
			settled, i = append(settled, row.Value), i+1
		case left <= 0:
			pending, i = append(pending, ids[i]), i+1
		default:
			err, pause = wait.For(ctx, min(pause, left)), min(2*pause, 250*time.Millisecond)
		}
		if err != nil {
			return settled, append(pending, ids[i:]...), err
		}
	}
	return settled, pending, nil
}
