package temporal

import (
	"cmp"
	"context"
	"sync"
	"sync/atomic"
	"time"

	"go.temporal.io/sdk/activity"
	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/worker"
	"go.temporal.io/sdk/workflow"

	"github.com/assay/assay"
	"github.com/assay/assay/flow"
	"github.com/assay/assay/internal/store/record"
	"github.com/assay/assay/internal/workflow/driver"
)

// Options configures an engine on Temporal. The zero value works.
type Options struct {
	// Flow holds what [flow.New] takes. Lease, which must be at least a second, and
	// MaxCrashes apply to each node. Queue and Only are not used.
	Flow flow.Options
	// TaskQueue, of up to 200 bytes, names the deployment. All its workers must
	// share one Store. Empty means "assay".
	TaskQueue string
	// MaxHistory is the number of events, from 100 to 20,000, after which a run
	// continues as new. Zero means 2,000. A run keeps the value that it began with.
	MaxHistory int
}

// maxActivities is far above the number of workers. Activities thus wait in the
// engine's pool, which is fair to tenants, and not in the task queue, which is not.
const maxActivities = 20_000

// New returns an engine whose runs are workflows on the cluster and namespace of
// c, with their values and records in store. It does no I/O, and never closes c.
//
// The engine's Run fails with [assay.KindUnavailable] if it cannot reach the
// namespace at first, or the namespace is removed. It outlasts other outages.
func New(store assay.Store, c client.Client, opts *Options) (*flow.Engine, error) {
	o := *cmp.Or(opts, &Options{})
	o.TaskQueue, o.MaxHistory = cmp.Or(o.TaskQueue, "assay"), cmp.Or(o.MaxHistory, 2000)
	switch {
	case store == nil || c == nil:
		return nil, assay.Errorf(assay.KindInvalidInput, "temporal needs a store and a client")
	case len(o.TaskQueue) > 200 || assay.Query{Kind: o.TaskQueue}.Validate() != nil:
		return nil, assay.Errorf(assay.KindInvalidInput, "TaskQueue must be up to 200 bytes of UTF-8")
	case o.MaxHistory < 100 || o.MaxHistory > 20_000:
		return nil, assay.Errorf(assay.KindInvalidInput, "MaxHistory must be from 100 to 20,000")
	case o.Flow.Lease != 0 && o.Flow.Lease < time.Second:
		return nil, assay.Errorf(assay.KindInvalidInput, "Lease must be at least a second on Temporal")
	}
	return flow.New(driver.Seat{Store: store, New: func(
		store assay.Store, host driver.Host, shared driver.Options,
	) driver.Driver {
		d := &cluster{store: store, client: c, host: host, opts: shared, queue: o.TaskQueue, maxHistory: o.MaxHistory}
		d.mail = driver.Mailbox(d.Name())
		return d
	}}, &o.Flow)
}

// head is the record of a run that is not over, by its id.
type head struct {
	// Workflow is its id in Temporal. It has a random part, since a start key may
	// be used again once its run is deleted.
	Workflow string `json:"workflow"`
}

var heads = record.Table[head]{Kind: "temporal.head", Format: 1}

// cluster implements [driver.Driver].
type cluster struct {
	store      assay.Store
	client     client.Client
	host       driver.Host
	mail       record.Table[driver.Mail]
	opts       driver.Options
	queue      string
	maxHistory int
	shift      atomic.Pointer[shift] // nil outside Work
}

func (d *cluster) Name() string { return "temporal." + d.queue }

func (d *cluster) Start(ctx context.Context, run driver.Run, writes []assay.Write) error {
	h, err := heads.Put(run.ID, &head{Workflow: run.ID + "-" + assay.NewVersion()[:8]}, assay.IfAbsent)
	if err != nil {
		return err
	}
	// The key sorts before all other mail, whatever the clocks of its senders say.
	first, err := d.mail.Put(run.ID+" 0", &driver.Mail{Run: run}, assay.IfAny)
	if err == nil {
		err = record.Commit(ctx, d.store, append(writes, h, first)...)
	}
	if err == nil {
		d.Ring(ctx, run)
	}
	return err
}

func (d *cluster) Ring(_ context.Context, run driver.Run) {
	if s := d.shift.Load(); s != nil {
		s.dispatch(run)
	}
}

// shift is one call of Work. Its methods are the activities and the delivery of mail.
type shift struct {
	*cluster
	ctx     context.Context
	acting  context.Context // ends after ctx, when the grace period does
	sending chan struct{}   // holds a token for each delivery under way

	mu       sync.Mutex
	tasks    sync.WaitGroup
	couriers map[string]bool // by run: whether more mail may have come
}

func (d *cluster) Work(ctx context.Context) error {
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	acting, abort := driver.Outlast(ctx, d.opts.Grace)
	defer abort()
	s := &shift{
		cluster: d, ctx: ctx, acting: acting, sending: make(chan struct{}, maxSending), couriers: map[string]bool{},
	}
	if !d.shift.CompareAndSwap(nil, s) {
		return assay.Errorf(assay.KindInvalidInput, "this engine is running already")
	}
	defer d.shift.Store(nil)
	fatal := make(chan error, 1)
	w := worker.New(d.client, d.queue, worker.Options{
		BackgroundActivityContext:          context.WithoutCancel(ctx),
		MaxConcurrentActivityExecutionSize: maxActivities,
		MaxConcurrentActivityTaskPollers:   8,
		MaxHeartbeatThrottleInterval:       s.pulse(),
		DeadlockDetectionTimeout:           time.Minute, // The workflow never blocks, but its machine may be busy.
		WorkerStopTimeout:                  max(d.opts.Grace, 0) + 2*time.Second,
		OnFatalError:                       func(err error) { fatal <- err },
	})
	w.RegisterWorkflowWithOptions(orchestrate, workflow.RegisterOptions{Name: workflowType})
	w.RegisterActivityWithOptions(s.step, activity.RegisterOptions{Name: stepActivity})
	w.RegisterActivityWithOptions(s.due, activity.RegisterOptions{Name: dueActivity})
	w.RegisterActivityWithOptions(s.save, activity.RegisterOptions{Name: saveActivity})
	w.RegisterActivityWithOptions(s.load, activity.RegisterOptions{Name: loadActivity})
	err := w.Start()
	for err == nil && ctx.Err() == nil {
		s.poll()
		select {
		case err = <-fatal:
		case <-time.After(d.opts.Poll):
		case <-ctx.Done():
		}
	}
	s.mu.Lock()
	stop()
	s.mu.Unlock()
	w.Stop()
	s.tasks.Wait()
	if err != nil {
		return assay.Errorf(assay.KindUnavailable, "working on Temporal's task queue %s: %w", d.queue, err)
	}
	return nil
}

// enter counts a task that Work must wait for, unless Work is ending.
func (s *shift) enter() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.ctx.Err() != nil {
		return false
	}
	s.tasks.Add(1)
	return true
}

func (s *shift) warn(run, doing string, err error) {
	driver.Warn(assay.WithRun(s.ctx, run), doing, err)
}
