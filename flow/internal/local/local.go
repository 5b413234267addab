// Package local is the driver that keeps runs in the Store alone.
//
// Each unfinished run has a head record, whose time says when it next needs a
// worker: now, at its next timer, never, or at the end of the lease of the worker
// that holds it. A run that only waits is just that record.
//
// A small machine is stored inside its head, so that a step costs two rows: the
// head and the node's record. A large one is a snapshot followed by batches of
// events under sequence keys. All steps of a run that end while a commit is under
// way share the next, and the commits of different runs are merged as well.
package local

import (
	"context"
	"encoding/json"
	"sync"
	"time"

	"github.com/assay/assay"
	"github.com/assay/assay/internal/store/groupcommit"
	"github.com/assay/assay/internal/store/record"
	"github.com/assay/assay/internal/watch/wait"
	"github.com/assay/assay/internal/workflow/driver"
	"github.com/assay/assay/internal/workflow/machine"
)

const (
	name = "local"
	// maxHeld is how many runs of one tenant a process works on at a time.
	maxHeld = 1000
)

// head is the record of an unfinished run.
type head struct {
	record.Source
	Run  driver.Run `json:"run"`
	Held bool       `json:"held,omitempty"`
	// Crashes counts the leases that lapsed since the last recorded step.
	Crashes int `json:"crashes,omitempty"`
	// State is the snapshot. Without it, the journal has one.
	State json.RawMessage `json:"state,omitempty"`
	Due   time.Time       `json:"-"`
}

var heads = record.Table[head]{
	Kind: "flow.head", Format: 1, Index: func(h *head) record.Index { return record.Index{Time: h.Due} },
}

// Driver implements [driver.Driver].
type Driver struct {
	store assay.Store
	host  driver.Host
	mail  record.Table[driver.Mail]
	opts  driver.Options

	mu      sync.Mutex
	ctx     context.Context // of Work; nil outside it
	acting  context.Context // ends after ctx, when the grace period does
	working bool
	runners map[string]*runner
	held    map[string]int // by tenant
	// foreign holds the plans whose node types this process lacks.
	foreign sync.Map
	wg      sync.WaitGroup
}

// New returns the driver. The store should merge commits; see [groupcommit.Wrap].
func New(store assay.Store, host driver.Host, opts driver.Options) driver.Driver {
	return &Driver{
		store: store, host: host, mail: driver.Mailbox(name), opts: opts,
		runners: map[string]*runner{}, held: map[string]int{},
	}
}

// Name implements [driver.Driver].
func (d *Driver) Name() string { return name }

// Start implements [driver.Driver]. A process that can work on the run takes its
// lease in the same commit.
func (d *Driver) Start(ctx context.Context, run driver.Run, writes []assay.Write) error {
	h := head{Run: run, State: machine.New(run.Start).Snapshot(), Due: time.Now()}
	d.mu.Lock()
	room := d.hasRoom(run)
	d.mu.Unlock()
	if room && d.takes(run) && d.host.Runnable(ctx, run) == nil {
		h.Held, h.Due = true, h.Due.Add(d.opts.Lease)
	}
	w, err := heads.Put(run.ID, &h, assay.IfAbsent)
	if err == nil {
		err = record.Commit(ctx, d.store, append(writes, w)...)
	}
	if err != nil || h.Held && d.wake(run, &started{h, w.Record, writes}) {
		return err
	}
	if h.Held {
		h.Held, h.Due = false, time.Now()
		_, _ = heads.Save(ctx, d.store, run.ID, &h, w.Record.Version) // Failing that, the lease lapses.
	}
	d.enqueue(ctx, run)
	return nil
}

// started is a run that this process has just begun under its own lease.
type started struct {
	head   head
	record assay.Record
	writes []assay.Write
}

// hasRoom reports whether this process takes another run of a tenant. The caller holds d.mu.
func (d *Driver) hasRoom(run driver.Run) bool { return d.ctx != nil && d.held[run.Tenant] < maxHeld }

// Ring implements [driver.Driver].
func (d *Driver) Ring(ctx context.Context, run driver.Run) {
	if !d.wake(run, nil) {
		d.enqueue(ctx, run)
	}
}

const queueName = "flow"

func (d *Driver) enqueue(ctx context.Context, run driver.Run) {
	if d.opts.Queue != nil && !groupcommit.InTransaction(d.store) {
		driver.Warn(ctx, "ringing the queue", d.opts.Queue.Enqueue(ctx, assay.Task{Queue: queueName, Key: run.ID}))
	}
}

// wake has this process look at a run, and reports whether it will.
func (d *Driver) wake(run driver.Run, fresh *started) bool {
	if !d.takes(run) {
		return false
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	if r := d.runners[run.ID]; r != nil {
		select {
		case r.bell <- struct{}{}:
		default:
		}
		return fresh == nil
	}
	if !d.hasRoom(run) {
		return false
	}
	ctx, r := d.ctx, &runner{d: d, run: run, acting: d.acting, bell: make(chan struct{}, 1)}
	r.holds.Store(fresh != nil)
	d.runners[run.ID] = r
	d.held[run.Tenant]++
	d.wg.Go(func() {
		for again := true; again; fresh = nil {
			err := r.work(ctx, fresh)
			driver.Warn(assay.WithRun(ctx, run.ID), "working on a run", err)
			again = d.leave(r, err == nil && ctx.Err() == nil)
		}
	})
	return true
}

// Holds reports whether this process has the lease of a tenant's run, and so will
// itself report whatever is committed for it.
func (d *Driver) Holds(tenant, run string) bool {
	d.mu.Lock()
	defer d.mu.Unlock()
	r := d.runners[run]
	return r != nil && r.run.Tenant == tenant && r.holds.Load()
}

func (d *Driver) takes(run driver.Run) bool {
	if _, foreign := d.foreign.Load(run.Plan); foreign {
		return false
	}
	taken, _ := assay.Stage[driver.Run, bool](func(_ context.Context, run driver.Run) (bool, error) {
		return d.opts.Only == nil || d.opts.Only(run.Tenant, run.ID), nil
	}).Run(context.Background(), run)
	return taken
}

// leave forgets a runner, unless its bell rang as it was ending and it may go again.
func (d *Driver) leave(r *runner, may bool) (again bool) {
	d.mu.Lock()
	defer d.mu.Unlock()
	select {
	case <-r.bell:
		if may {
			return true
		}
	default:
	}
	delete(d.runners, r.run.ID)
	if d.held[r.run.Tenant]--; d.held[r.run.Tenant] == 0 {
		delete(d.held, r.run.Tenant)
	}
	return false
}

// Work implements [driver.Driver].
func (d *Driver) Work(ctx context.Context) error {
	d.mu.Lock()
	if d.working {
		d.mu.Unlock()
		return assay.Errorf(assay.KindInvalidInput, "this engine is running already")
	}
	acting, cancel := driver.Outlast(ctx, d.opts.Grace)
	defer cancel()
	d.ctx, d.acting, d.working = ctx, acting, true
	d.mu.Unlock()
	if d.opts.Queue != nil {
		d.wg.Go(func() { driver.Warn(ctx, "reading the queue", d.opts.Queue.Consume(ctx, queueName, 4, d.consume)) })
	}
	for ended := error(nil); ended == nil; {
		ended = wait.For(ctx, time.Until(d.poll(ctx)))
	}
	d.mu.Lock()
	d.ctx = nil
	d.mu.Unlock()
	d.wg.Wait()
	d.mu.Lock()
	defer d.mu.Unlock()
	d.working = false
	return nil
}

func (d *Driver) consume(ctx context.Context, task assay.Task) error {
	if row, err := heads.Get(ctx, d.store, task.Key); err == nil {
		d.wake(row.Value.Run, nil)
	}
	return nil // The next poll makes up for any failure.
}

// poll wakes the runs that are due or have mail, and returns when to poll again.
func (d *Driver) poll(ctx context.Context) time.Time {
	next := time.Now().Add(d.opts.Poll)
	for rec, err := range d.store.List(ctx, assay.Query{Kind: heads.Kind, Before: next}) {
		if err == nil && rec.Time.After(time.Now()) {
			next = rec.Time
			break
		}
		var row record.Row[head]
		if err == nil {
			row, err = heads.Decode(rec) // One unreadable head must not hide the others.
		}
		if driver.Warn(ctx, "looking for runs", err); err == nil {
			d.wake(row.Value.Run, nil)
		}
	}
	last := ""
	for row, err := range d.mail.List(ctx, d.store, assay.Query{ByKey: true}) {
		if driver.Warn(ctx, "looking for signals", err); err == nil && row.Value.Run.ID != last {
			last = row.Value.Run.ID
			d.wake(row.Value.Run, nil)
		}
	}
	if soonest := time.Now().Add(d.opts.Poll / 20); next.Before(soonest) {
		return soonest
	}
	return next
}
