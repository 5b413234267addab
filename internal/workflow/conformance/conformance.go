// Package conformance checks that a driver of package flow behaves like every
// other. It uses the public API alone, real time, and a Store in memory.
package conformance

import (
	"context"
	"encoding/json"
	"errors"
	"iter"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/assay/assay"
	"github.com/assay/assay/adapter/memory"
	"github.com/assay/assay/flow"
)

// Constructor makes an engine, as [flow.New] does.
type Constructor func(assay.Store, *flow.Options) (*flow.Engine, error)

// patience bounds every wait. It is generous, for overloaded machines.
const patience = 3 * time.Minute

// Run runs the suite, its cases in parallel. It calls setup once for each case.
// The engines of one Constructor share a Store and stand for the processes of one
// deployment; they must not see the runs of another.
func Run(t *testing.T, setup func(*testing.T) Constructor) {
	for _, cases := range []map[string]func(*world){graphCases, loopCases, failureCases, signalCases, tenantCases} {
		for name, run := range cases {
			t.Run(name, func(t *testing.T) {
				t.Parallel()
				ctx, cancel := context.WithTimeout(t.Context(), patience)
				defer cancel()
				w := &world{
					T: t, Assertions: require.New(t), ctx: ctx,
					store: memory.NewStore(), construct: setup(t), calls: map[string]int{},
				}
				w.opts = flow.Options{Poll: 20 * time.Millisecond, Grace: -1, Types: w.types()}
				run(w)
			})
		}
	}
}

// world is one case's deployment.
type world struct {
	T *testing.T
	*require.Assertions
	ctx       context.Context
	store     assay.Store
	construct Constructor
	opts      flow.Options
	engine    *flow.Engine
	tenant    *flow.Tenant
	// shutDown ends the worker's context, and stop also waits for the worker.
	shutDown, stop func()

	mu     sync.Mutex
	calls  map[string]int // by idempotency key
	mended bool
}

// types returns echo; broken, which fails for a true input until mend is called;
// flaky, which fails as often as its input says; and hang.
func (w *world) types() []flow.NodeType {
	return []flow.NodeType{
		flow.Stage("echo", func(ctx context.Context, in json.RawMessage) (json.RawMessage, error) {
			w.count(ctx)
			return in, nil
		}),
		flow.Stage("broken", func(ctx context.Context, fails bool) (string, error) {
			w.count(ctx)
			w.mu.Lock()
			defer w.mu.Unlock()
			if fails && !w.mended {
				return "", errors.New("out of order")
			}
			return "fine", nil
		}),
		flow.Stage("flaky", func(ctx context.Context, failures int) (int, error) {
			if w.count(ctx) <= failures {
				return 0, assay.Errorf(assay.KindOverloaded, "busy")
			}
			return current(ctx).Attempt, nil
		}),
		flow.Stage("hang", func(ctx context.Context, _ any) (any, error) {
			w.count(ctx)
			<-ctx.Done()
			return nil, ctx.Err()
		}),
	}
}

func current(ctx context.Context) *flow.Call {
	c, _ := flow.Current(ctx)
	return c
}

func (w *world) count(ctx context.Context) int {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.calls[current(ctx).Key]++
	return w.calls[current(ctx).Key]
}

// called says how often a node of a run was called.
func (w *world) called(run, node string) int {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.calls[run+":"+node]
}

func (w *world) mend() {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.mended = true
}

func (w *world) add(types ...flow.NodeType) { w.opts.Types = append(w.opts.Types, types...) }

// boot starts a worker, in place of the one before.
func (w *world) boot() {
	if w.stop != nil {
		w.stop()
	}
	engine, err := w.construct(w.store, &w.opts)
	w.NoError(err)
	ctx, cancel := context.WithCancel(context.Background())
	done := make(chan error)
	go func() { done <- engine.Run(ctx) }()
	w.engine, w.tenant, w.shutDown = engine, engine.Tenant("acme"), cancel
	w.stop = sync.OnceFunc(func() {
		cancel()
		w.NoError(<-done)
	})
	w.T.Cleanup(w.stop)
}

// publish publishes a blueprint in YAML, and boots if need be.
func (w *world) publish(yaml string) flow.Version {
	w.T.Helper()
	if w.engine == nil {
		w.boot()
	}
	bp, err := flow.Parse([]byte(yaml))
	w.NoError(err)
	v, err := w.tenant.Publish(w.ctx, bp)
	w.NoError(err)
	return v
}

// start publishes a blueprint and starts it.
func (w *world) start(yaml string, input any) string {
	w.T.Helper()
	v := w.publish(yaml)
	run, err := w.tenant.Start(w.ctx, v.Workflow, input, nil)
	w.NoError(err)
	return run.ID
}

func (w *world) wait(id string, want flow.Status) flow.Run {
	w.T.Helper()
	run, err := w.tenant.Wait(w.ctx, id)
	w.NoError(err)
	w.Equal(want, run.Status, "error: %v", run.Err)
	return run
}

// output waits for a run to succeed with an output.
func (w *world) output(id, want string) {
	w.T.Helper()
	w.JSONEq(want, string(w.wait(id, flow.Succeeded).Output))
}

func (w *world) step(run, id string) flow.Step {
	w.T.Helper()
	step, err := w.tenant.Step(w.ctx, run, id)
	w.NoError(err)
	return step
}

func (w *world) until(what string, holds func() bool) {
	w.T.Helper()
	for !holds() {
		w.NoError(w.ctx.Err(), "waiting until "+what)
		time.Sleep(10 * time.Millisecond)
	}
}

// reach waits for a step to have a status.
func (w *world) reach(run, id string, status flow.Status) {
	w.T.Helper()
	w.until(id+" is "+string(status), func() bool {
		step, _ := w.tenant.Step(w.ctx, run, id)
		return step.Status == status
	})
}

func (w *world) signal(run, id, name, node, data string) {
	w.T.Helper()
	w.NoError(w.tenant.Signal(w.ctx, run, flow.Signal{ID: id, Name: name, Node: node, Data: json.RawMessage(data)}))
}

func (w *world) kind(want assay.Kind, err error) {
	w.T.Helper()
	w.Equal(want, assay.KindOf(err), "error: %v", err)
}

// ids lists the ids of steps.
func (w *world) ids(run string, f flow.StepFilter) []string {
	var ids []string
	for _, step := range all(w, w.tenant.Steps(w.ctx, run, f)) {
		ids = append(ids, step.ID)
	}
	return ids
}

func all[T any](w *world, seq iter.Seq2[T, error]) []T {
	w.T.Helper()
	var items []T
	for item, err := range seq {
		w.NoError(err)
		items = append(items, item)
	}
	return items
}

func numbers(n int) []int {
	list := make([]int, n)
	for i := range list {
		list[i] = i
	}
	return list
}
