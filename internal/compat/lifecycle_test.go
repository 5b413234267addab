package compat_test

import (
	"context"

	"github.com/assay/assay"
	"github.com/assay/assay/flow"
)

const (
	batch = `{name: batch, nodes: [{id: each, type: loop, settings: {on_error: continue, collect: true}},
		{id: post, type: post}], edges: [{from: each, on: each, to: post}]}`
	idle = `{name: idle, nodes: [{id: ask, type: wait, settings: {signal: go}}]}`
	gone = `{name: gone, nodes: [{id: ask, type: wait, settings: {signal: go}}]}`
)

// newDepot has a node that fails for all items but one.
func newDepot(h *host, takes string) (*flow.Engine, *flow.Tenant) {
	post := func(_ context.Context, item string) (string, error) {
		if item != takes {
			return "", assay.Errorf(assay.KindBadRequest, "the carrier refuses %s", item)
		}
		return "posted " + item, nil
	}
	engine := must(flow.New(h.store, &flow.Options{Types: []flow.NodeType{flow.Stage("post", post)}, Poll: poll}))
	return engine, engine.Tenant("depot")
}

// lifecycleArea has a retried run, a cancellation under way, and an archived and a deleted workflow.
var lifecycleArea = area{
	name: "lifecycle",
	write: func(h *host) {
		engine, t := newDepot(h, "a")
		for _, text := range []string{batch, idle, gone} {
			must(t.Publish(h.ctx, must(flow.Parse([]byte(text)))))
		}
		h.NoError(t.DeleteWorkflow(h.ctx, "gone"))
		stop := h.work(engine.Run)
		first := must(t.Start(h.ctx, "batch", []string{"a", "b"}, &flow.StartOptions{Key: "first"})).ID
		h.Equal(1, must(t.Wait(h.ctx, first)).FailedItems)
		h.Equal(1, must(t.Wait(h.ctx, must(t.RetryItems(h.ctx, first)).ID)).FailedItems)
		waiting := must(t.Start(h.ctx, "idle", nil, &flow.StartOptions{Key: "canceled"})).ID
		awaitStep(h, t, waiting, "ask", flow.Waiting)
		stop()
		h.NoError(t.Cancel(h.ctx, waiting))
		h.NoError(t.Archive(h.ctx, "idle", true))
	},
	view: func(h *host) map[string]any {
		_, t := newDepot(h, "")
		return map[string]any{"runs": viewRuns(h, t), "workflows": all(t.Workflows(h.ctx))}
	},
	carryOn: func(h *host) {
		engine, t := newDepot(h, "b")
		runs := map[string]flow.Run{}
		for _, run := range all(t.Runs(h.ctx, flow.RunFilter{})) {
			runs[run.Key] = run
		}
		if len(runs) == 0 {
			h.Skip("the first release had none of these")
		}
		h.work(engine.Run)
		h.until("the run is canceled", func() bool {
			return must(t.Get(h.ctx, runs["canceled"].ID)).Status == flow.Canceled
		})
		third := must(t.Wait(h.ctx, must(t.RetryItems(h.ctx, runs["first"].RetriedBy)).ID))
		h.JSONEq(`{"total":2, "succeeded":2, "failed":0, "skipped":0, "results":["posted a", "posted b"]}`,
			string(third.Output))
		_, err := t.Start(h.ctx, "idle", nil, nil)
		h.ErrorContains(err, "archived")
		h.Equal(2, must(t.Publish(h.ctx, must(flow.Parse([]byte(gone))))).Number, "no version number is used twice")
	},
}
