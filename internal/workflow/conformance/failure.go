package conformance

import (
	"context"
	"encoding/json"
	"errors"
	"time"

	"github.com/assay/assay"
	"github.com/assay/assay/dlq"
	"github.com/assay/assay/flow"
)

func (w *world) letters() *dlq.Queue {
	q, err := dlq.New(w.store, nil)
	w.NoError(err)
	return q
}

func (w *world) letter(id string) dlq.Entry {
	entry, err := w.letters().Get(w.ctx, id)
	w.NoError(err)
	return entry
}

var failureCases = map[string]func(*world){
	"transient errors are retried under one key": func(w *world) {
		const blueprint = `{name: flaky, nodes: [{id: a, type: flaky, retry: {attempts: 3, delay: 10ms}}]}`
		run := w.start(blueprint, 2)
		w.output(run, `3`)
		w.Equal(3, w.called(run, "a"))
		w.Nil(w.step(run, "a").Err)
		failed := w.wait(w.start(blueprint, 3), flow.Failed)
		w.Equal([]any{assay.KindOverloaded, 3, true}, []any{failed.Err.Kind, failed.Err.Attempts, failed.Err.Exhausted})
	},

	"other errors are retried only on request": func(w *world) {
		w.add(flow.Stage("spent", func(ctx context.Context, _ any) (any, error) {
			w.count(ctx)
			return nil, &assay.Error{Kind: assay.KindServer, Exhausted: true}
		}))
		for node, want := range map[string]int{
			`type: broken, retry: {attempts: 3, delay: 1ms}`:                1,
			`type: spent, retry: {attempts: 3, delay: 1ms}`:                 1,
			`type: broken, retry: {attempts: 3, delay: 1ms, on: [unknown]}`: 3,
		} {
			run := w.start(`{name: once, nodes: [{id: a, `+node+`}]}`, true)
			w.wait(run, flow.Failed)
			w.Equal(want, w.called(run, "a"), node)
		}
	},

	"a timeout and a panic take the error edge": func(w *world) {
		w.add(flow.Stage("panics", func(context.Context, any) (any, error) { panic("oops") }))
		kinds := map[string]string{"type: hang, timeout: 50ms": `"timeout"`, "type: panics": `"unknown"`}
		for node, want := range kinds {
			run := w.start(`{name: caught, nodes: [{id: a, `+node+`}, {id: fine, type: echo},
		{id: why, type: set, input: "${prev.error.kind}"}],
  edges: [{from: a, to: fine}, {from: a, on: error, to: why}]}`, nil)
			w.output(run, want)
			w.Zero(w.called(run, "fine"))
			w.Equal(flow.Failed, w.step(run, "a").Status)
		}
	},

	"a failure inside a block takes its owner's error edge": func(w *world) {
		w.publish(`{name: inner, nodes: [{id: bad, type: broken}]}`)
		run := w.start(`
name: outer
nodes:
  - {id: each, type: loop}
  - {id: sub, type: workflow, settings: {name: inner}}
  - {id: why, type: set, input: "${nodes.each.error.stage}"}
edges: [{from: each, on: each, to: sub}, {from: each, on: error, to: why}]`, []bool{false, true, false})
		w.output(run, `"each/1/sub/run/bad"`)
		w.Equal(flow.Counts{Succeeded: 1, Failed: 1}, w.step(run, "each").Blocks)
		w.Equal(flow.Canceled, w.step(run, "each/1/sub").Status)
	},

	"a retry continues from the failed node": func(w *world) {
		id := w.start(`
name: halt
nodes:
  - {id: each, type: loop}
  - {id: a, type: echo}
  - {id: b, type: broken}
  - {id: go, type: wait, settings: {signal: go}}
edges: [{from: each, on: each, to: a}, {from: a, to: b}, {from: each, to: go}]`, []bool{false, true, false})
		run := w.wait(id, flow.Failed)
		w.Equal("each/1/b", run.FailedNode)
		entry := w.letter(run.DeadLetter)
		w.Equal([]any{dlq.Open, "flow", "halt", id, "[false,true,false]"},
			[]any{entry.Status, entry.Source, entry.Name, entry.Key, string(entry.Payload)})
		w.signal(id, "", "go", "", `"kept"`)
		w.NoError(w.tenant.Retry(w.ctx, id))
		w.Equal(1, w.wait(id, flow.Failed).Replays)
		w.mend()
		w.boot()
		w.NoError(w.tenant.Retry(w.ctx, id))
		w.output(id, `"kept"`)
		for node, calls := range map[string]int{"each/0/b": 1, "each/1/a": 1, "each/1/b": 3, "each/2/b": 1} {
			w.Equal(calls, w.called(id, node), node)
		}
		w.Equal(dlq.Resolved, w.letter(run.DeadLetter).Status)
		w.Empty(w.ids(id, flow.StepFilter{Failed: true}))
		w.kind(assay.KindConflict, w.tenant.Retry(w.ctx, id))
	},

	"the dead letters replay a corrected run": func(w *world) {
		id := w.start(`{name: dead, nodes: [{id: a, type: echo}, {id: b, type: broken, input: "${input}"}],
		edges: [{from: a, to: b}]}`, true)
		letter := w.wait(id, flow.Failed).DeadLetter
		_, err := w.letters().Correct(w.ctx, letter, "test", json.RawMessage("false"))
		w.NoError(err)
		plain, err := flow.New(w.store, nil) // Like the command line, it has neither the types nor the driver.
		w.NoError(err)
		report, err := w.letters().Replay(w.ctx, plain.Reopen, &dlq.ReplayOptions{Wait: patience})
		w.NoError(err)
		w.Equal([]string{letter}, report.Resolved)
		w.output(id, `"fine"`)
		w.Equal(1, w.called(id, "a"))
	},

	"cancel interrupts running and waiting nodes": func(w *world) {
		run := w.start(`
name: stuck
nodes: [{id: each, type: loop, settings: {window: 2}}, {id: busy, type: hang},
  {id: nap, type: timer, input: 7d}, {id: after, type: echo}]
edges: [{from: each, on: each, to: busy}, {from: each, on: each, to: nap}, {from: each, to: after}]`, numbers(5))
		w.reach(run, "each/1/busy", flow.Running)
		w.reach(run, "each/1/nap", flow.Waiting)
		w.NoError(w.tenant.Cancel(w.ctx, run))
		w.wait(run, flow.Canceled)
		for _, id := range []string{"each", "each/1", "each/1/busy", "each/1/nap"} {
			w.Equal(flow.Canceled, w.step(run, id).Status, id)
		}
		w.Equal(flow.Counts{Canceled: 2}, w.step(run, "each").Blocks)
		w.Zero(w.called(run, "after"))
		w.NoError(w.tenant.Cancel(w.ctx, run))
		w.kind(assay.KindConflict, w.tenant.Signal(w.ctx, run, flow.Signal{Name: "late"}))
	},

	"after a cancel from another engine, no node starts and the run ends as canceled": func(w *world) {
		w.add(flow.Stage("canceling", func(ctx context.Context, fails bool) (any, error) {
			other, err := flow.New(w.store, nil)
			if err == nil {
				err = other.Tenant("acme").Cancel(context.WithoutCancel(ctx), current(ctx).Run)
			}
			if fails {
				err = errors.New("out of order")
			}
			return nil, err
		}))
		w.opts.Poll = 300 * time.Millisecond
		for _, fails := range []bool{false, true} {
			run := w.start(`{name: last, nodes: [{id: a, type: canceling}]}`, fails)
			w.Empty(w.wait(run, flow.Canceled).DeadLetter)
			run = w.start(`{name: first, nodes: [{id: a, type: canceling}, {id: b, type: echo}],
			edges: [{from: a, to: b}, {from: a, on: error, to: b}]}`, fails)
			w.wait(run, flow.Canceled)
			w.Zero(w.called(run, "b"))
		}
	},

	"pruning leaves nothing of ended runs, whichever engine does it": func(w *world) {
		const blueprint = `{name: mixed, nodes: [{id: each, type: loop}, {id: a, type: broken}],
		edges: [{from: each, on: each, to: a}]}`
		failed := w.wait(w.start(blueprint, []bool{true}), flow.Failed).ID
		done := w.wait(w.start(blueprint, []bool{false, false}), flow.Succeeded)
		plain, err := flow.New(w.store, nil)
		w.NoError(err)
		for _, c := range []struct {
			before time.Time
			want   int
		}{{done.Ended, 0}, {time.Now(), 1}} {
			deleted, err := plain.Prune(w.ctx, c.before)
			w.NoError(err)
			w.Equal(c.want, deleted)
		}
		w.wait(failed, flow.Failed)
		for _, kind := range []string{"flow.run", "flow.step", "flow.value", "temporal.receipt"} {
			w.Empty(all(w, w.store.List(w.ctx, assay.Query{Kind: kind, Prefix: done.ID})), kind)
		}
	},

	"a failed run can be canceled and deleted": func(w *world) {
		id := w.start(`{name: bad, nodes: [{id: a, type: broken}]}`, true)
		letter := w.wait(id, flow.Failed).DeadLetter
		w.kind(assay.KindConflict, w.tenant.Delete(w.ctx, id))
		w.NoError(w.tenant.Cancel(w.ctx, id))
		w.wait(id, flow.Canceled)
		w.Equal(dlq.Resolved, w.letter(letter).Status)
		w.NoError(w.tenant.Delete(w.ctx, id))
		_, err := w.tenant.Get(w.ctx, id)
		w.kind(assay.KindNotFound, err)
	},

	"an interrupted node runs again under its key": func(w *world) {
		w.add(flow.Stage("second", func(ctx context.Context, _ any) (int, error) {
			if w.count(ctx) == 1 {
				<-ctx.Done()
				return 0, ctx.Err()
			}
			return current(ctx).Attempt, nil
		}))
		run := w.start(`{name: deploy, nodes: [{id: a, type: echo}, {id: b, type: second}],
		edges: [{from: a, to: b}]}`, nil)
		w.until("b has begun", func() bool { return w.called(run, "b") == 1 })
		w.boot()
		w.output(run, `1`) // A shutdown spends no attempt.
		w.Equal([]int{1, 2}, []int{w.called(run, "a"), w.called(run, "b")})
	},

	"a shutdown lets a running node finish, and starts none": func(w *world) {
		finish := make(chan struct{})
		w.opts.Grace = patience
		w.add(flow.Stage("slow", func(ctx context.Context, _ any) (string, error) {
			w.count(ctx)
			<-finish
			return "whole", ctx.Err()
		}))
		run := w.start(`{name: deploy, nodes: [{id: a, type: slow}, {id: b, type: echo}],
		edges: [{from: a, to: b}]}`, nil)
		w.until("a has begun", func() bool { return w.called(run, "a") == 1 })
		w.shutDown()
		time.AfterFunc(300*time.Millisecond, func() { close(finish) })
		w.stop()
		w.Equal(flow.Succeeded, w.step(run, "a").Status)
		w.Zero(w.called(run, "b"))
		w.boot()
		w.output(run, `"whole"`)
		w.Equal(1, w.called(run, "a"))
	},

	"a retry obeys the wait that the error asks for": func(w *world) {
		w.add(flow.Stage("limited", func(ctx context.Context, _ any) (any, error) {
			if w.count(ctx) == 1 {
				return nil, &assay.Error{Kind: assay.KindRateLimit, RetryAfter: 400 * time.Millisecond}
			}
			return nil, nil
		}))
		id := w.start(`{name: polite, nodes: [{id: a, type: limited, retry: {attempts: 2, delay: 1ms}}]}`, nil)
		run := w.wait(id, flow.Succeeded)
		w.GreaterOrEqual(run.Ended.Sub(run.Started), 400*time.Millisecond)
	},
}
