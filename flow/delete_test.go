package flow_test

import (
	"context"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/assay/assay"
	"github.com/assay/assay/adapter/memory"
	"github.com/assay/assay/flow"
)

func TestArchiveAndDeleteAWorkflow(t *testing.T) {
	ctx, tenant := t.Context(), newTenant(t, nil)
	const waiting = `{name: old, nodes: [{id: a, type: wait, settings: {signal: go}}]}`
	publish(t, tenant, waiting)
	require.NoError(t, tenant.SetSecret(ctx, "old", "token", "x"))
	open := start(t, tenant, "old", nil)

	require.NoError(t, tenant.Archive(ctx, "old", true))
	publish(t, tenant, waiting)
	_, err := tenant.Start(ctx, "old", nil, nil)
	require.ErrorContains(t, err, "archived")
	require.ErrorContains(t, tenant.DeleteWorkflow(ctx, "old"), "running or failed runs")
	require.NoError(t, tenant.Signal(ctx, open, flow.Signal{Name: "go"}))
	assert.Equal(t, flow.Succeeded, wait(t, tenant, open).Status)
	publish(t, tenant, `{name: outer, nodes: [{id: a, type: workflow, settings: {name: old}}]}`)
	require.ErrorContains(t, tenant.DeleteWorkflow(ctx, "old"), "outer runs this one")
	publish(t, tenant, `{name: outer, nodes: [{id: a, type: set}]}`)

	require.NoError(t, tenant.DeleteWorkflow(ctx, "old"))
	_, err = tenant.Get(ctx, open)
	assert.Equal(t, assay.KindNotFound, assay.KindOf(err))
	assert.Equal(t, assay.KindNotFound, assay.KindOf(tenant.Archive(ctx, "old", false)))
	secrets, err := tenant.Secrets(ctx, "old")
	require.NoError(t, err)
	assert.Empty(t, secrets)
	assert.JSONEq(t, `7`, string(once(t, tenant, `{name: old, nodes: [{id: a, type: set, input: 7}]}`, nil).Output))
	_, err = tenant.Start(ctx, "old", nil, &flow.StartOptions{Version: 1})
	assert.Equal(t, assay.KindNotFound, assay.KindOf(err))
}

// failingAt fails the commit at which its count reaches zero.
type failingAt struct {
	assay.Store
	left atomic.Int32
}

func (s *failingAt) Commit(ctx context.Context, writes ...assay.Write) error {
	if s.left.Add(-1) == 0 {
		return assay.Errorf(assay.KindUnavailable, "the store is down")
	}
	return s.Store.Commit(ctx, writes...)
}

func TestAnInterruptedPruneIsFinishedByTheNext(t *testing.T) {
	ctx, store := t.Context(), &failingAt{Store: memory.NewStore()}
	engine, stop := running(t, store, nil)
	run := once(t, engine.Tenant(""), `{name: big, nodes: [
  {id: each, type: loop, settings: {window: 200, on_error: continue}},
  {id: a, type: timer, input: "${item}"}], edges: [{from: each, on: each, to: a}]}`, make([]string, 600))
	stop()
	store.left.Store(2)
	_, err := engine.Prune(ctx, time.Now())
	require.Error(t, err)
	_, err = engine.Tenant("").RetryItems(ctx, run.ID)
	assert.Equal(t, assay.KindConflict, assay.KindOf(err), "half a run cannot tell which nodes have finished")
	deleted, err := engine.Prune(ctx, time.Now())
	require.NoError(t, err)
	assert.Equal(t, 1, deleted)
	for _, kind := range []string{"flow.run", "flow.step", "flow.value", "flow.failure"} {
		counts, err := store.Count(ctx, assay.Query{Kind: kind}, "")
		require.NoError(t, err)
		assert.Zero(t, counts[""], kind)
	}
}

func TestAnArchivedWorkflowKnowsItsKeysAndStartsNoRetry(t *testing.T) {
	ctx, tenant := t.Context(), newTenant(t, nil)
	publish(t, tenant, `{name: w, edges: [{from: each, on: each, to: a}],
  nodes: [{id: each, type: loop, settings: {on_error: continue}}, {id: a, type: timer, input: "${item}"}]}`)
	input, order := []string{"never"}, &flow.StartOptions{Key: "order 7"}
	run, err := tenant.Start(ctx, "w", input, order)
	require.NoError(t, err)
	require.Equal(t, 1, wait(t, tenant, run.ID).FailedItems)
	require.NoError(t, tenant.Archive(ctx, "w", true))

	repeat, err := tenant.Start(ctx, "w", input, order)
	assert.NoError(t, err)
	assert.Equal(t, run.ID, repeat.ID)
	_, err = tenant.Start(ctx, "w", input, &flow.StartOptions{Key: "order 8"})
	assert.ErrorContains(t, err, "archived")
	_, err = tenant.RetryItems(ctx, run.ID)
	assert.ErrorContains(t, err, "archived")
	require.NoError(t, tenant.Archive(ctx, "w", false))
	_, err = tenant.RetryItems(ctx, run.ID)
	assert.NoError(t, err)
}

func TestAWorkflowStaysWhileAPinnedVersionRunsIt(t *testing.T) {
	tenant := newTenant(t, nil)
	publish(t, tenant, `{name: inner, nodes: [{id: a, type: set}]}`)
	publish(t, tenant, `{name: middle, nodes: [{id: a, type: workflow, settings: {name: inner}}]}`)
	publish(t, tenant, `{name: middle, nodes: [{id: a, type: set}]}`)
	publish(t, tenant, `{name: outer, nodes: [{id: a, type: workflow, settings: {name: middle, version: 1}}]}`)
	require.ErrorContains(t, tenant.DeleteWorkflow(t.Context(), "inner"), "outer runs this one")
	publish(t, tenant, `{name: outer, nodes: [{id: a, type: workflow, settings: {name: middle}}]}`)
	assert.NoError(t, tenant.DeleteWorkflow(t.Context(), "inner"))
}
