package flow

import (
	"cmp"
	"context"
	"net/http"
	"slices"
	"sync"
	"time"

	"golang.org/x/time/rate"

	"github.com/assay/assay"
	"github.com/assay/assay/crawl"
	"github.com/assay/assay/dlq"
	"github.com/assay/assay/flow/internal/local"
	"github.com/assay/assay/internal/store/groupcommit"
	"github.com/assay/assay/internal/web/netguard"
	"github.com/assay/assay/internal/workflow/driver"
	"github.com/assay/assay/internal/workflow/machine"
)

// Options configures an [Engine]. The zero value works.
type Options struct {
	// Types are the host's node types, beside the built-in ones. A process works
	// only on the runs whose types it has.
	Types []NodeType
	// Model serves the extract, classify and agent nodes, which do not exist without it.
	Model assay.Provider
	// Crawler serves the crawl node. Nil means one with the default options.
	Crawler *crawl.Crawler
	// Files serves the read_file node, which does not exist without it, and the default Crawler.
	Files assay.FileReader
	// AllowPrivate lets the http node, and the default Crawler, reach private and
	// loopback addresses. Leave it off if blueprints or URLs come from users.
	AllowPrivate bool
	// HTTPClient replaces the client of the http node, and with it the check of addresses.
	HTTPClient *http.Client

	// Limits returns the limits of a tenant. It is called for each start. Nil means none.
	Limits func(tenant string) Limits
	// Workers is how many nodes this process runs at a time; waiting ones do not
	// count. A quarter of them is closed to a tenant that has the rest. Zero means 256.
	Workers int
	// Timeout bounds one call of an actor whose node has no timeout. Zero means 10 minutes.
	Timeout time.Duration
	// Grace is how long running nodes may go on after Run's context has ended.
	// Zero means 30 s, and a negative value cancels them at once.
	Grace time.Duration
	// MaxBytes limits each input, output, state and signal, as JSON. Zero
	// means 16 MiB, and the most is 20 MiB.
	MaxBytes int
	// MaxLiveNodes limits the running and waiting nodes of a run. Zero means 20,000.
	MaxLiveNodes int
	// Poll is how often the Store is asked for what other processes have done. Zero
	// means 200 ms.
	Poll time.Duration

	// Lease is how long the runs of a dead worker wait for another. Zero means 15 s.
	Lease time.Duration
	// MaxCrashes fails the running nodes of a run once that many workers in a row
	// have died on it without progress. Zero means 5.
	MaxCrashes int
	// Queue, if set, tells workers of new runs and signals before their next poll.
	// Like Only, it concerns the local driver alone.
	Queue assay.Queue
	// Only, if set, says which runs this process works on. It must be quick.
	Only func(tenant, run string) bool
}

// Limits throttles the starts of a tenant. A zero field sets no limit. A refusal
// has [assay.KindRateLimit] and says in RetryAfter when to try again.
type Limits struct {
	// StartsPerSecond holds in each process, with bursts of Burst starts. A Burst of
	// zero means one second's worth.
	StartsPerSecond float64
	Burst           int
	// ConcurrentRuns holds across processes. It counts the running runs, waiting
	// ones included, that were started under such a limit.
	ConcurrentRuns int
}

// Engine publishes and runs workflows. It is safe for concurrent use, and any
// number of engines may share a Store. All operations are on a [Tenant], and work
// without [Engine.Run] as long as some process calls that.
type Engine struct {
	store   assay.Store
	opts    Options
	types   map[string]*nodeType
	driver  driver.Driver
	letters *dlq.Queue
	pool    pool
	lookout lookout

	mu       sync.Mutex
	plans    map[string]func() (*plan, error)
	limiters map[string]*rate.Limiter
	watchers map[[2]string][]chan struct{} // by run and node
}

const maxMaxBytes = 20 << 20

// New returns an engine that keeps everything in store.
func New(store assay.Store, opts *Options) (*Engine, error) {
	o := *cmp.Or(opts, &Options{})
	switch {
	case store == nil:
		return nil, invalidf("flow needs a store")
	case min(o.Workers, o.MaxBytes, o.MaxLiveNodes, o.MaxCrashes) < 0 || min(o.Timeout, o.Poll, o.Lease) < 0:
		return nil, invalidf("the options of flow cannot be negative")
	case o.MaxBytes > maxMaxBytes:
		return nil, invalidf("MaxBytes cannot be over %d", maxMaxBytes)
	}
	o.Timeout, o.Poll = cmp.Or(o.Timeout, 10*time.Minute), cmp.Or(o.Poll, 200*time.Millisecond)
	o.MaxBytes, o.MaxLiveNodes = cmp.Or(o.MaxBytes, 16<<20), cmp.Or(o.MaxLiveNodes, 20_000)
	o.Lease, o.Grace = cmp.Or(o.Lease, 15*time.Second), cmp.Or(o.Grace, 30*time.Second)
	o.MaxCrashes = cmp.Or(o.MaxCrashes, 5)
	seat, ok := store.(driver.Seat)
	if !ok {
		seat = driver.Seat{Store: store, New: local.New}
	}
	var err error
	if o.HTTPClient == nil {
		o.HTTPClient = netguard.Guard{AllowPrivate: o.AllowPrivate}.Client()
	}
	if o.Crawler == nil {
		if o.Crawler, err = crawl.New(&crawl.Options{AllowPrivate: o.AllowPrivate, Files: o.Files}); err != nil {
			return nil, err
		}
	}
	e := &Engine{
		store: groupcommit.Wrap(seat.Store), opts: o,
		pool:    pool{size: cmp.Or(o.Workers, 256), tenants: map[string]*share{}},
		lookout: lookout{reading: make(chan struct{}, 1)},
		types:   map[string]*nodeType{}, plans: map[string]func() (*plan, error){},
		limiters: map[string]*rate.Limiter{}, watchers: map[[2]string][]chan struct{}{},
	}
	if e.letters, err = dlq.New(e.store, nil); err != nil {
		return nil, err
	}
	for _, t := range slices.Concat(builtIn(&o), o.Types) {
		if e.types[t.Name] != nil {
			return nil, invalidf("there already is a node type %s", t.Name)
		}
		if e.types[t.Name], err = register(t); err != nil {
			return nil, err
		}
	}
	e.driver = seat.New(e.store, host{e}, driver.Options{
		Queue: o.Queue, Only: o.Only, Lease: o.Lease, Poll: o.Poll, Grace: o.Grace, MaxCrashes: o.MaxCrashes,
	})
	return e, nil
}

// Run works on the runs of all tenants until ctx ends. It then starts no more nodes,
// gives those under way [Options.Grace] to finish, cancels the rest without using
// an attempt, leaves the runs to the next worker and returns nil.
//
// A Store that is down does not end it: it emits a warning to the observers of ctx
// and tries again. A node's context has ctx's values.
func (e *Engine) Run(ctx context.Context) error {
	if groupcommit.InTransaction(e.store) {
		return invalidf("an engine inside a transaction can start runs, but not work on them")
	}
	return e.driver.Work(ctx)
}

// Types returns the node types, built-in and registered, by name.
func (e *Engine) Types() []NodeType {
	var types []NodeType
	for _, name := range sortedKeys(e.types) {
		types = append(types, e.types[name].NodeType)
	}
	return types
}

// Ports returns the ports of a node, which may depend on its settings. If they
// cannot be told, the error holds [Problems].
func (e *Engine) Ports(n Node) (Ports, error) {
	var problems Problems
	if kind := e.types[n.Type]; kind == nil {
		problems.addf(n.ID, "type", "unknown node type %.80q", n.Type)
	} else if ports := problems.configure(kind, n); ports != nil {
		return *ports, nil
	}
	return Ports{}, problems.err()
}

const maxCachedPlans = 512

// plan returns the blueprint under a key, if this process can run it.
func (e *Engine) plan(ctx context.Context, key string) (*plan, error) {
	p, err := e.outline(ctx, key)
	if err != nil {
		return nil, err
	}
	return p, p.err
}

// outline is like plan, but also serves a process that lacks the node types, as
// one that only starts and signals runs may.
func (e *Engine) outline(ctx context.Context, key string) (*plan, error) {
	e.mu.Lock()
	compile := e.plans[key]
	e.mu.Unlock()
	if compile != nil {
		return compile()
	}
	row, err := blueprints.Get(ctx, e.store, key)
	if err != nil {
		return nil, err
	}
	e.mu.Lock()
	if len(e.plans) >= maxCachedPlans {
		clear(e.plans)
	}
	if compile = e.plans[key]; compile == nil {
		compile = sync.OnceValues(func() (*plan, error) {
			p, problems := e.compile(&row.Value)
			if p == nil || p.start == nil {
				return nil, problems.err()
			}
			p.err = problems.err()
			p.loops = slices.ContainsFunc(row.Value.Nodes, func(n Node) bool { return repeats(n.Type) })
			return p, nil
		})
		e.plans[key] = compile
	}
	e.mu.Unlock()
	return compile()
}

// watch calls check until it is done or fails: whenever this process has recorded
// a step of the node ("" for the run's end), and at each poll while another
// process may have.
func (t *Tenant) watch(ctx context.Context, run, node string, check func() (done bool, err error)) error {
	e := t.e
	id, bell := [2]string{run, node}, make(chan struct{}, 1)
	e.mu.Lock()
	e.watchers[id] = append(e.watchers[id], bell)
	e.mu.Unlock()
	defer func() {
		e.mu.Lock()
		defer e.mu.Unlock()
		e.watchers[id] = slices.DeleteFunc(e.watchers[id], func(c chan struct{}) bool { return c == bell })
		if len(e.watchers[id]) == 0 {
			delete(e.watchers, id)
		}
	}()
	poll := time.NewTicker(e.opts.Poll)
	defer poll.Stop()
	own, _ := e.driver.(*local.Driver)
	elsewhere := func() bool { return own == nil || !own.Holds(t.name, run) }
	for due := node != "" || elsewhere(); ; {
		if due {
			if done, err := check(); done || err != nil {
				return err
			}
		}
		select {
		case <-bell:
			due = true
		case <-poll.C:
			due = elsewhere()
		case <-ctx.Done():
			return assay.Wrap(ctx.Err())
		}
	}
}

// host is the engine as its driver sees it.
type host struct{ e *Engine }

var _ driver.Host = host{}

func (h host) Runnable(ctx context.Context, run driver.Run) error {
	_, err := h.e.plan(ctx, run.Plan)
	return err
}

func (h host) Open(run driver.Run) driver.Executor { return &executor{Engine: h.e, run: run} }

func (h host) Admit(ctx context.Context, tenant string) (func(), error) {
	return h.e.pool.admit(ctx, tenant)
}

func (h host) Committed(run driver.Run, o *machine.Outcome) {
	h.e.mu.Lock()
	defer h.e.mu.Unlock()
	for _, bell := range h.e.watchers[[2]string{run.ID, o.Node}] {
		select {
		case bell <- struct{}{}:
		default:
		}
	}
}
