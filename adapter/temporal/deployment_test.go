package temporal

import (
	"context"
	"encoding/json"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"go.temporal.io/api/enums/v1"
	"go.temporal.io/api/history/v1"
	"go.temporal.io/sdk/client"

	"github.com/assay/assay"
	"github.com/assay/assay/adapter/memory"
	"github.com/assay/assay/flow"
	"github.com/assay/assay/internal/watch/wait"
)

const gate = `{name: gate, nodes: [{id: go, type: wait, settings: {signal: go}}]}`

// deployment is a Store and a task queue on the shared server.
type deployment struct {
	*require.Assertions
	t      *testing.T
	ctx    context.Context
	client client.Client
	store  assay.Store
	opts   Options
	// tenant belongs to an engine that does no work, like that of a web server.
	tenant *flow.Tenant

	// A node of the type "slow" ends when finish is closed, or it is canceled.
	finish       chan struct{}
	begun, ended atomic.Int32
	warning      atomic.Pointer[assay.Event]
}

func deploy(t *testing.T, c client.Client) *deployment {
	ctx, cancel := context.WithTimeout(t.Context(), 5*time.Minute)
	t.Cleanup(cancel)
	d := &deployment{
		Assertions: require.New(t), t: t, ctx: ctx, client: c, store: memory.NewStore(), finish: make(chan struct{}),
	}
	slow := flow.Stage("slow", func(ctx context.Context, _ any) (string, error) {
		d.begun.Add(1)
		defer d.ended.Add(1)
		select {
		case <-d.finish:
			return "done", nil
		case <-ctx.Done():
			return "", ctx.Err()
		}
	})
	d.opts = Options{
		TaskQueue: assay.NewVersion(), MaxHistory: 100,
		Flow: flow.Options{Poll: 20 * time.Millisecond, Grace: -1, Types: []flow.NodeType{slow}},
	}
	engine, err := New(d.store, c, &d.opts)
	d.NoError(err)
	d.tenant = engine.Tenant("")
	return d
}

// work starts a worker.
func (d *deployment) work() (stop func()) {
	engine, err := New(d.store, d.client, &d.opts)
	d.NoError(err)
	observer := assay.ObserverFunc(func(_ context.Context, e assay.Event) {
		if e.Type == assay.EventWarning {
			d.warning.Store(&e)
		}
	})
	ctx, cancel := context.WithCancel(assay.WithObserver(context.Background(), observer))
	done := make(chan error)
	go func() { done <- engine.Run(ctx) }()
	stop = sync.OnceFunc(func() {
		cancel()
		d.NoError(<-done)
	})
	d.t.Cleanup(stop)
	return stop
}

// start returns the ids of a new run and of its workflow. Call it before work, or
// for a run that waits.
func (d *deployment) start(yaml string, input any, opts *flow.StartOptions) (run, workflow string) {
	bp, err := flow.Parse([]byte(yaml))
	d.NoError(err)
	_, err = d.tenant.Publish(d.ctx, bp)
	d.NoError(err)
	r, err := d.tenant.Start(d.ctx, bp.Name, input, opts)
	d.NoError(err)
	h, err := heads.Get(d.ctx, d.store, r.ID)
	d.NoError(err)
	return r.ID, h.Value.Workflow
}

func (d *deployment) signal(run, id, name string, data any) {
	raw, err := json.Marshal(data)
	d.NoError(err)
	d.NoError(d.tenant.Signal(d.ctx, run, flow.Signal{ID: id, Name: name, Data: raw}))
}

func (d *deployment) wait(id string, want flow.Status) flow.Run {
	d.t.Helper()
	run, err := d.tenant.Wait(d.ctx, id)
	d.NoError(err)
	d.Equal(want, run.Status, "error: %v", run.Err)
	return run
}

func (d *deployment) until(what string, holds func() bool) {
	d.t.Helper()
	for !holds() {
		d.NoError(wait.For(d.ctx, 20*time.Millisecond), "waiting until %s", what)
	}
}

func (d *deployment) step(run, node string) flow.Step {
	step, _ := d.tenant.Step(d.ctx, run, node)
	return step
}

func (d *deployment) reach(run, node string, status flow.Status) {
	d.t.Helper()
	d.until(node+" is "+string(status), func() bool { return d.step(run, node).Status == status })
}

func (d *deployment) count(kind string) int {
	counts, err := d.store.Count(d.ctx, assay.Query{Kind: kind}, "")
	d.NoError(err)
	return counts[""]
}

// histories returns those of a workflow's executions so far, the latest first.
func (d *deployment) histories(workflow string) (all []*history.History) {
	for execution := ""; len(all) == 0 || execution != ""; {
		var h history.History
		const unfiltered = enums.HISTORY_EVENT_FILTER_TYPE_ALL_EVENT
		for events := d.client.GetWorkflowHistory(d.ctx, workflow, execution, false, unfiltered); events.HasNext(); {
			event, err := events.Next()
			d.NoError(err)
			h.Events = append(h.Events, event)
		}
		all = append(all, &h)
		execution = h.Events[0].GetWorkflowExecutionStartedEventAttributes().GetContinuedExecutionRunId()
	}
	return all
}
