package flow_test

import (
	"context"
	"fmt"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/assay/assay"
	"github.com/assay/assay/adapter/memory"
	"github.com/assay/assay/flow"
)

// running returns an engine that works until stop is called or the test ends.
func running(t testing.TB, store assay.Store, opts *flow.Options) (engine *flow.Engine, stop func()) {
	engine, err := flow.New(store, opts)
	require.NoError(t, err)
	ctx, cancel := context.WithCancel(t.Context())
	done := make(chan error)
	go func() { done <- engine.Run(ctx) }()
	stop = sync.OnceFunc(func() {
		cancel()
		assert.NoError(t, <-done)
	})
	t.Cleanup(stop)
	return engine, stop
}

// stage returns the options of an engine that has one node type of its own.
func stage[In, Out any](name string, run func(context.Context, In) (Out, error)) *flow.Options {
	return &flow.Options{Types: []flow.NodeType{flow.Stage(name, run)}}
}

func newTenant(t testing.TB, opts *flow.Options) *flow.Tenant {
	engine, _ := running(t, memory.NewStore(), opts)
	return engine.Tenant("")
}

func parse(t testing.TB, yaml string) *flow.Blueprint {
	t.Helper()
	bp, err := flow.Parse([]byte(yaml))
	require.NoError(t, err)
	return bp
}

func publish(t testing.TB, tenant *flow.Tenant, yaml string) flow.Version {
	t.Helper()
	v, err := tenant.Publish(t.Context(), parse(t, yaml))
	require.NoError(t, err)
	return v
}

func start(t testing.TB, tenant *flow.Tenant, workflow string, input any) string {
	t.Helper()
	run, err := tenant.Start(t.Context(), workflow, input, nil)
	require.NoError(t, err)
	return run.ID
}

func wait(t testing.TB, tenant *flow.Tenant, id string) flow.Run {
	t.Helper()
	run, err := tenant.Wait(t.Context(), id)
	require.NoError(t, err)
	return run
}

func finish(t testing.TB, tenant *flow.Tenant, workflow string, input any) flow.Run {
	t.Helper()
	return wait(t, tenant, start(t, tenant, workflow, input))
}

// once publishes a blueprint and runs it to its end.
func once(t testing.TB, tenant *flow.Tenant, yaml string, input any) flow.Run {
	t.Helper()
	return finish(t, tenant, publish(t, tenant, yaml).Workflow, input)
}

// chainOf returns the workflow "chain": n nodes of a type in a row.
func chainOf(t testing.TB, nodeType string, n int) *flow.Blueprint {
	b := flow.Build("chain")
	last := b.Node("n0", nodeType)
	for i := 1; i < n; i++ {
		last = last.Then(b.Node(fmt.Sprint("n", i), nodeType))
	}
	bp, err := b.Blueprint()
	require.NoError(t, err)
	return bp
}
