package local

import (
	"context"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"github.com/assay/assay"
	"github.com/assay/assay/internal/store/lease"
	"github.com/assay/assay/internal/watch/wait"
	"github.com/assay/assay/internal/workflow/driver"
	"github.com/assay/assay/internal/workflow/machine"
)

const (
	// maxSteps is how many steps of one run are handed out at a time.
	maxSteps = 1000
	// maxMail is how much mail one commit takes in.
	maxMail = 500
	// linger is how near a timer must be for a worker to keep the run, and how long
	// it keeps an idle run whose state is costly to load.
	linger = time.Second
	// never is the due time of a run that only mail can wake, in Unix microseconds.
	never = 7258118400e6 // the year 2200
)

// runner is this process's interest in one run.
type runner struct {
	d    *Driver
	run  driver.Run
	bell chan struct{}
	// acting is the context of its lease, and so of its steps.
	acting context.Context
	// holds is true while it has the lease.
	holds atomic.Bool
}

// work takes the run, if it is to be had, and works on it until it is idle or ctx ends.
func (r *runner) work(ctx context.Context, fresh *started) (err error) {
	d := r.d
	t := &tenure{
		runner: r, executor: d.host.Open(r.run),
		cancels: map[string]context.CancelFunc{}, arrived: make(chan struct{}, 1),
	}
	if fresh != nil {
		t.lease, t.journal.head = lease.Hold(r.acting, d.store, d.opts.Lease, fresh.record), fresh.head
		t.began = true
		t.executor.Prime(fresh.writes)
	} else if err = t.claim(ctx); t.lease == nil {
		return err
	}
	defer t.lease.Stop()
	r.holds.Store(true)
	defer r.holds.Store(false)
	if err = t.drive(ctx); err != nil && !t.lease.Lost() {
		_ = t.release(time.Now().Add(d.opts.Lease/10), nil) // Failing that, the lease lapses.
	}
	return err
}

// claim sets t.lease, unless the run is over or another process has it.
func (t *tenure) claim(ctx context.Context) error {
	d := t.d
	row, err := heads.Find(ctx, d.store, t.run.ID)
	h := row.Value
	switch {
	case err != nil:
		return err
	case row.Version == "":
		return t.dropMail(ctx)
	case h.Held && row.Time.After(time.Now()):
		return nil
	case h.Held:
		h.Crashes++
	}
	if err := d.host.Runnable(ctx, t.run); assay.KindOf(err) == assay.KindInvalidInput {
		d.foreign.Store(t.run.Plan, true)
		return fmt.Errorf("the runs of this version are left to other processes: %w", err)
	} else if err != nil {
		return err
	}
	h.Held = true
	w, err := heads.Put(t.run.ID, &h, row.Version)
	if err != nil {
		return err
	}
	leases, err := lease.Claim(t.acting, d.store, d.opts.Lease, w)
	if err == nil {
		t.lease, t.journal.head, t.hasMail = leases[0], h, true
	} else if assay.KindOf(err) != assay.KindConflict {
		return err
	}
	return nil
}

// dropMail deletes what was sent to a run as it ended.
func (r *runner) dropMail(ctx context.Context) error {
	var writes []assay.Write
	for row, err := range r.d.mail.List(ctx, r.d.store, assay.Query{Prefix: r.run.ID + " ", Limit: maxMail}) {
		if err != nil {
			return err
		}
		writes = append(writes, r.d.mail.Delete(row.Key, assay.IfAny))
	}
	if len(writes) == 0 {
		return nil
	}
	return r.d.store.Commit(ctx, writes...)
}

// tenure is the work on a run under one lease.
type tenure struct {
	*runner
	lease    *lease.Lease
	journal  journal // as committed
	m        *machine.Machine
	executor driver.Executor
	cancels  map[string]context.CancelFunc
	steps    sync.WaitGroup
	hasMail  bool
	began    bool // the run began under this lease

	mu      sync.Mutex
	reports []report
	arrived chan struct{}
}

// report is a step's result, its note that it is running, or its end without a result.
type report struct {
	node    string
	outcome *machine.Outcome
	writes  []assay.Write
	note    bool
}

// batch is the next commit.
type batch struct {
	events []machine.Event
	writes []assay.Write
}

// drive begins steps until work or the lease ends, and records those under way.
func (t *tenure) drive(work context.Context) (err error) {
	acting, abort := context.WithCancel(t.lease.Context())
	defer t.steps.Wait()
	defer abort()
	ctx, cancel := context.WithCancel(work)
	defer cancel()
	context.AfterFunc(acting, cancel)
	if t.m, err = t.journal.load(ctx, t.d.store); err != nil {
		return err
	}
	for active := time.Now(); ; {
		var b batch
		more := t.takeReports(&b)
		if t.hasMail && ctx.Err() == nil && len(b.writes) < driver.MaxWrites {
			t.takeMail(ctx, &b)
		}
		if wake, now := t.m.Wake(), time.Now().UnixMicro(); wake != 0 && wake <= now && !t.hasMail {
			t.apply(&b, machine.Event{Now: now})
		}
		var steps []machine.Step
		for ctx.Err() == nil && t.m.Running() < maxSteps {
			step, ok := t.m.Next()
			if !ok {
				break
			}
			if !t.finishEarly(ctx, &b, step) {
				steps = append(steps, step)
			}
		}
		if len(b.events) > 0 {
			active = time.Now()
		}
		due, leave := t.next(ctx, active)
		if err := t.commit(&b, due, leave); err != nil || leave {
			return err
		}
		for _, node := range t.m.Interrupted() {
			if cancel := t.cancels[node]; cancel != nil {
				cancel()
			}
		}
		for _, step := range steps {
			t.launch(ctx, acting, step)
		}
		if !more {
			t.await(ctx, due)
		}
	}
}

// finishEarly lets a run's success share the commit of its last node, if that has
// written only its own record, and reports whether it does. A run that began under
// this lease has no dead letter, so its end cannot cost that commit a conflict.
func (t *tenure) finishEarly(ctx context.Context, b *batch, step machine.Step) bool {
	if step.Status != machine.Succeeded || !t.began || len(b.writes) != 1 {
		return false
	}
	result, err := t.executor.Execute(ctx, step, nil)
	if err == nil {
		b.writes = append(b.writes, result.Writes...)
		t.apply(b, machine.Event{Outcome: &result.Outcome})
	}
	return err == nil
}

// next returns when to look at the run again, and whether to give it up until then.
func (t *tenure) next(ctx context.Context, active time.Time) (due time.Time, leave bool) {
	now := time.Now()
	due = time.UnixMicro(never)
	if wake := t.m.Wake(); wake != 0 {
		due = time.UnixMicro(min(wake, never))
	}
	switch {
	case t.m.Over() || t.m.Halted() && t.m.Running() == 0 && ctx.Err() == nil:
		return due, true
	case ctx.Err() != nil:
		return now, t.m.Running() == 0
	case t.hasMail:
		return now, false
	case t.m.Running() > 0 || due.Sub(now) < linger:
		return due, false
	case t.journal.length > 0 && now.Sub(active) < linger:
		return active.Add(linger), false
	}
	return due, true
}

func (t *tenure) await(ctx context.Context, due time.Time) {
	if ctx.Err() != nil {
		if len(t.cancels) > 0 {
			<-t.arrived
		}
		return
	}
	timer := time.NewTimer(time.Until(due))
	defer timer.Stop()
	select {
	case <-t.arrived:
	case <-t.bell:
		t.hasMail = true
	case <-timer.C:
	case <-ctx.Done():
	}
}

func (t *tenure) apply(b *batch, e machine.Event) {
	t.m.Apply(e)
	b.events = append(b.events, e)
}

// takeReports moves as many reports into b as one commit holds, and says whether
// more are left.
func (t *tenure) takeReports(b *batch) (more bool) {
	t.mu.Lock()
	defer t.mu.Unlock()
	size, taken := 0, 0
	position := map[[2]string]int{}
	for _, r := range t.reports {
		for _, w := range r.writes {
			size += len(w.Record.Value)
		}
		if taken > 0 && (len(b.writes)+len(r.writes) > driver.MaxWrites || size > driver.MaxBytes) {
			break
		}
		taken++
		for _, w := range r.writes { // A result replaces its note.
			id := [2]string{w.Record.Kind, w.Record.Key}
			if i, ok := position[id]; ok {
				b.writes[i] = w
			} else {
				position[id], b.writes = len(b.writes), append(b.writes, w)
			}
		}
		if r.note {
			continue
		}
		t.cancels[r.node]()
		delete(t.cancels, r.node)
		if r.outcome == nil {
			t.m.Release(r.node)
		} else {
			t.apply(b, machine.Event{Outcome: r.outcome})
		}
	}
	t.reports = append([]report(nil), t.reports[taken:]...)
	select {
	case <-t.bell:
		t.hasMail = true
	default:
	}
	return len(t.reports) > 0
}

func (t *tenure) takeMail(ctx context.Context, b *batch) {
	room := min(maxMail, driver.MaxWrites-len(b.writes))
	for row, err := range t.d.mail.List(ctx, t.d.store, assay.Query{Prefix: t.run.ID + " ", Limit: room}) {
		if err != nil {
			driver.Warn(ctx, "reading signals", err) // The next poll rings again.
			break
		}
		room--
		t.apply(b, row.Value.Event)
		b.writes = append(b.writes, t.d.mail.Delete(row.Key, assay.IfAny))
	}
	t.hasMail = room == 0
}

// commit makes b durable, and with leave gives the run up until due.
func (t *tenure) commit(b *batch, due time.Time, leave bool) error {
	if len(b.writes)+len(b.events) == 0 && !leave {
		return nil
	}
	before := t.journal
	for _, e := range b.events {
		if e.Outcome != nil {
			t.journal.head.Crashes = 0
		}
	}
	writes, err := t.journal.append(t.m, b.events)
	writes = append(writes, b.writes...)
	switch {
	case err != nil:
	case t.m.Over():
		err = t.lease.Release(writes...)
	case leave:
		err = t.release(due, writes)
	default:
		var w assay.Write
		if w, err = heads.Put(t.run.ID, &t.journal.head, ""); err == nil {
			err = t.lease.Commit(append([]assay.Write{w}, writes...)...)
		}
	}
	if err != nil {
		t.journal = before
		return err
	}
	t.holds.Store(!leave) // Whoever begins to wait after the bell must look for themselves.
	for _, e := range b.events {
		if e.Outcome != nil {
			t.d.host.Committed(t.run, e.Outcome)
		}
	}
	return nil
}

func (t *tenure) release(due time.Time, writes []assay.Write) error {
	h := t.journal.head
	h.Held, h.Due = false, due
	w, err := heads.Put(t.run.ID, &h, "")
	if err != nil {
		return err
	}
	return t.lease.Release(append([]assay.Write{w}, writes...)...)
}

// launch runs a step under acting. The end of taking cancels it only before it has begun.
func (t *tenure) launch(taking, acting context.Context, step machine.Step) {
	if crashes := t.journal.head.Crashes; crashes >= t.d.opts.MaxCrashes {
		step.Refuse = fmt.Sprintf("its worker died %d times in a row", crashes)
	}
	ctx, cancel := context.WithCancel(acting)
	t.cancels[step.Node] = cancel
	t.steps.Go(func() {
		r := report{node: step.Node}
		for pause := 50 * time.Millisecond; ; pause = min(2*pause, 5*time.Second) {
			result, err := t.execute(ctx, step, context.AfterFunc(taking, cancel))
			if err == nil {
				r.outcome, r.writes = &result.Outcome, result.Writes
				break
			}
			if driver.Warn(ctx, "a step", err); wait.For(ctx, pause) != nil {
				break
			}
		}
		t.report(r)
	})
}

func (t *tenure) execute(ctx context.Context, step machine.Step, begin func() bool) (driver.Result, error) {
	release, err := t.d.host.Admit(ctx, t.run.Tenant)
	if err == nil {
		defer release()
	}
	if !begin() || err != nil {
		return driver.Result{}, context.Canceled
	}
	return t.executor.Execute(ctx, step, func(writes []assay.Write) { t.report(report{writes: writes, note: true}) })
}

func (t *tenure) report(r report) {
	t.mu.Lock()
	t.reports = append(t.reports, r)
	t.mu.Unlock()
	select {
	case t.arrived <- struct{}{}:
	default:
	}
}
