package conformance

import (
	"cmp"
	"context"
	"encoding/json"
	"strconv"
	"sync/atomic"
	"time"

	"github.com/assay/assay"
	"github.com/assay/assay/flow"
)

var loopCases = map[string]func(*world){
	"a loop collects its results in order": func(w *world) {
		const blueprint = `
name: nested
nodes:
  - {id: rows, type: loop, settings: {window: 3, collect: true}}
  - {id: row, type: set, input: "${index}"}
  - {id: cells, type: loop, input: "${item}", settings: {window: 2, collect: true}}
  - {id: cell, type: echo, input: "${nodes.row}:${item}"}
  - {id: pick, type: set, input: "${prev.results}"}
edges: [{from: rows, on: each, to: row}, {from: row, to: cells},
  {from: cells, on: each, to: cell}, {from: cells, to: pick}]`
		w.output(w.start(blueprint, [][]string{{"a", "b"}, {}, {"c"}}),
			`{"total":3, "succeeded":3, "failed":0, "skipped":0, "results":[["0:a","0:b"], [], ["2:c"]]}`)
		w.output(w.start(blueprint, []int{}), `{"total":0, "succeeded":0, "failed":0, "skipped":0, "results":[]}`)
	},

	"a loop keeps to its window and rate": func(w *world) {
		var open, most atomic.Int32
		w.add(flow.Stage("slow", func(context.Context, any) (any, error) {
			if n := open.Add(1); n > most.Load() {
				most.Store(n)
			}
			time.Sleep(100 * time.Millisecond)
			open.Add(-1)
			return nil, nil
		}))
		blueprint := func(settings string) string {
			return `{name: slow, nodes: [{id: each, type: loop, settings: ` + settings + `}, {id: a, type: slow}],
		edges: [{from: each, on: each, to: a}]}`
		}
		w.wait(w.start(blueprint("{window: 3}"), numbers(12)), flow.Succeeded)
		w.LessOrEqual(most.Load(), int32(3))
		run := w.start(blueprint("{window: 100, rate: 10}"), numbers(12))
		w.wait(run, flow.Succeeded)
		w.GreaterOrEqual(w.step(run, "each/11").Started.Sub(w.step(run, "each").Started), 1099*time.Millisecond)
	},

	"a break starts no more items": func(w *world) {
		w.output(w.start(`
name: search
nodes: [{id: each, type: loop}, {id: hit, type: condition, input: "${item == 2}"}, {id: stop, type: break}]
edges: [{from: each, on: each, to: hit}, {from: hit, on: true, to: stop}]`, numbers(10)),
			`{"total":10, "succeeded":3, "failed":0, "skipped":7}`)
	},

	"a loop accounts for failed items": func(w *world) {
		run := w.start(`
name: lossy
nodes:
  - {id: each, type: loop, settings: {window: 8, on_error: continue}}
  - {id: a, type: broken, input: "${item % 10 == 2}"}
edges: [{from: each, on: each, to: a}]`, numbers(25))
		var out struct {
			Succeeded, Failed int
			Failures          []struct{ Index int }
		}
		w.NoError(json.Unmarshal(w.wait(run, flow.Succeeded).Output, &out))
		w.Equal([]int{22, 3, 3}, []int{out.Succeeded, out.Failed, len(out.Failures)})
		w.Equal(flow.Counts{Succeeded: 22, Failed: 3}, w.step(run, "each").Blocks)
		failed := w.ids(run, flow.StepFilter{Parent: "each", Failed: true})
		w.Equal([]string{"each/2/a", "each/12/a", "each/22/a"}, failed)
		w.Equal([]string{"each/12/a"}, w.ids(run, flow.StepFilter{Failed: true, After: "each/2/a", Limit: 1}))
		w.Equal([]string{"each/9", "each/10"}, w.ids(run, flow.StepFilter{Parent: "each", After: "each/8", Limit: 2}))
		w.ErrorContains(w.step(run, "each/12").Err, "out of order")
	},

	"a halted loop has true counts": func(w *world) {
		run := w.start(`
name: halted
nodes: [{id: each, type: loop, settings: {window: 2}}, {id: a, type: broken, input: "${item == 3 || item == 7}"}]
edges: [{from: each, on: each, to: a}]`, numbers(10))
		w.wait(run, flow.Failed)
		var want flow.Counts
		for _, item := range all(w, w.tenant.Steps(w.ctx, run, flow.StepFilter{Parent: "each"})) {
			node, _ := w.tenant.Step(w.ctx, run, item.ID+"/a")
			w.Equal(cmp.Or(node.Status, flow.Running), item.Status, item.ID)
			counters := map[flow.Status]*int{
				flow.Running: &want.Running, flow.Succeeded: &want.Succeeded, flow.Failed: &want.Failed,
			}
			*counters[item.Status]++
		}
		w.Positive(want.Failed)
		w.Equal([]any{flow.Failed, want}, []any{w.step(run, "each").Status, w.step(run, "each").Blocks})
		w.mend()
		w.NoError(w.tenant.Retry(w.ctx, run))
		w.wait(run, flow.Succeeded)
		w.Equal(flow.Counts{Succeeded: 10}, w.step(run, "each").Blocks)
	},

	"failed items are retried, and no finished node runs again": func(w *world) {
		w.publish(`{name: send, nodes: [{id: charge, type: echo}, {id: mail, type: broken, input: "${prev % 3 == 1}"}],
		edges: [{from: charge, to: mail}]}`)
		first := w.start(`
name: lossy
nodes:
  - {id: load, type: echo}
  - {id: groups, type: loop, settings: {collect: true}}
  - {id: each, type: loop, settings: {window: 2, on_error: continue, collect: true}}
  - {id: send, type: workflow, settings: {name: send}}
  - {id: report, type: echo, input: "${nodes.load[0][0]}"}
  - {id: sum, type: loop, input: []}
  - {id: never, type: echo}
edges: [{from: load, to: groups}, {from: groups, on: each, to: each}, {from: each, on: each, to: send},
  {from: groups, to: report}, {from: report, to: sum}, {from: sum, on: each, to: never}]`,
			[][]int{{0, 1, 2}, {3}, {4, 5}})
		w.Equal(2, w.wait(first, flow.Succeeded).FailedItems)
		w.publish(`{name: send, nodes: [{id: charge, type: hang}]}`)
		retry := func(id string) flow.Run {
			run, err := w.tenant.RetryItems(w.ctx, id)
			w.NoError(err)
			return w.wait(run.ID, flow.Succeeded)
		}
		second := retry(first)
		w.Equal([]any{2, first, second.ID}, []any{second.FailedItems, second.RetryOf, retry(first).ID})
		w.mend()
		third := retry(second.ID)
		w.Zero(third.FailedItems)
		w.JSONEq(`{"total":3, "succeeded":3, "failed":0, "skipped":0, "results":[
			{"total":3, "succeeded":3, "failed":0, "skipped":0, "results":["fine", "fine", "fine"]},
			{"total":1, "succeeded":1, "failed":0, "skipped":0, "results":["fine"]},
			{"total":2, "succeeded":2, "failed":0, "skipped":0, "results":["fine", "fine"]}]}`,
			string(w.step(third.ID, "groups").Output))
		for node, calls := range map[string]int{
			"load": 1, "report": 1, "groups/0/each/0/send/run/mail": 1,
			"groups/0/each/1/send/run/charge": 1,
			"groups/0/each/1/send/run/mail":   3, "groups/2/each/0/send/run/mail": 3,
		} {
			w.Equal(calls, w.called(first, node), node)
			w.Zero(w.called(second.ID, node)+w.called(third.ID, node), node)
		}
		_, err := w.tenant.RetryItems(w.ctx, third.ID)
		w.kind(assay.KindConflict, err)
	},

	"a run says what waits, and which signals nobody took": func(w *world) {
		run := w.start(`
name: approvals
nodes:
  - {id: each, type: loop, settings: {window: 12}}
  - {id: large, type: condition, input: "${item == 2 || item == 10}"}
  - {id: approve, type: wait, settings: {signal: approval}}
edges: [{from: each, on: each, to: large}, {from: large, on: true, to: approve}]`, numbers(12))
		w.reach(run, "each/2/approve", flow.Waiting)
		w.reach(run, "each/10/approve", flow.Waiting)
		w.Equal([]string{"each/2/approve", "each/10/approve"}, w.ids(run, flow.StepFilter{Waiting: true}))
		w.signal(run, "typo", "aproval", "", "")
		w.signal(run, "", "approval", "each/2/approve", "")
		w.reach(run, "each/2/approve", flow.Succeeded)
		w.Equal([]string{"each/10/approve"}, w.ids(run, flow.StepFilter{Waiting: true}))
		untaken := all(w, w.tenant.UntakenSignals(w.ctx, run))
		w.Len(untaken, 1)
		w.Equal("aproval", untaken[0].Name)
		w.NoError(w.tenant.Cancel(w.ctx, run))
		w.wait(run, flow.Canceled)
		w.Empty(w.ids(run, flow.StepFilter{Waiting: true}))
	},

	"a failed item gives up its other nodes": func(w *world) {
		run := w.start(`
name: siblings
nodes:
  - {id: each, type: loop, settings: {on_error: continue}}
  - {id: idle, type: wait, settings: {signal: never}}
  - {id: busy, type: hang}
  - {id: go, type: wait, settings: {signal: go}}
  - {id: bad, type: broken, input: true}
edges: [{from: each, on: each, to: idle}, {from: each, on: each, to: busy},
  {from: each, on: each, to: go}, {from: go, to: bad}]`, numbers(1))
		w.reach(run, "each/0/idle", flow.Waiting)
		w.reach(run, "each/0/busy", flow.Running)
		w.signal(run, "", "go", "", "")
		w.wait(run, flow.Succeeded)
		w.Equal(flow.Canceled, w.step(run, "each/0/idle").Status)
		w.Equal(flow.Canceled, w.step(run, "each/0/busy").Status)
	},

	"a new worker repeats no recorded node": func(w *world) {
		const items = 120
		run := w.start(`
name: long
nodes: [{id: each, type: loop, settings: {window: 80}}, {id: a, type: echo},
  {id: go, type: wait, settings: {signal: go}}, {id: b, type: set}]
edges: [{from: each, on: each, to: a}, {from: a, to: go}, {from: go, to: b}]`, numbers(items))
		for i := range items {
			if i%40 == 0 {
				for open := i; open < min(i+80, items); open++ {
					w.reach(run, "each/"+strconv.Itoa(open)+"/go", flow.Waiting)
				}
				w.boot()
			}
			w.signal(run, "", "go", "each/"+strconv.Itoa(i)+"/go", strconv.Itoa(-i))
		}
		w.output(run, `{"total":120, "succeeded":120, "failed":0, "skipped":0}`)
		for i := range items {
			w.Equal(1, w.called(run, "each/"+strconv.Itoa(i)+"/a"))
			w.Equal(strconv.Itoa(-i), string(w.step(run, "each/"+strconv.Itoa(i)).Output))
		}
	},
}
