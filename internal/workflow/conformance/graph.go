package conformance

import (
	"context"
	"encoding/json"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/assay/assay"
	"github.com/assay/assay/assaytest"
	"github.com/assay/assay/flow"
)

var graphCases = map[string]func(*world){
	"values pass from node to node": func(w *world) {
		w.publish(`
name: values
variables: [{name: greeting, value: Hallo}, {name: mark, value: "."}]
nodes:
  - {id: a, type: echo, input: {n: "${input.n + 1}", big: "${input.big}"}}
  - {id: b, type: echo}
  - id: c
    type: set
    input: {text: "${vars.greeting} ${input.name}${vars.mark}", n: "${nodes.a.n * prev.n}", tenant: "${run.tenant}"}
edges: [{from: a, to: b}, {from: b, to: c}]`)
		input := json.RawMessage(`{"n": 2, "name": "${1+1} Müller", "big": 9007199254740993}`)
		run, err := w.tenant.Start(w.ctx, "values", input, &flow.StartOptions{Variables: map[string]any{"mark": "!"}})
		w.NoError(err)
		w.output(run.ID, `{"text": "Hallo ${1+1} Müller!", "n": 9, "tenant": "acme"}`)
		b := w.step(run.ID, "b")
		w.Equal(`{"big":9007199254740993,"n":3}`, string(b.Input))
		w.Equal([]any{"echo", 1, []string{"a"}}, []any{b.Type, b.Attempts, b.From})
		w.False(b.Ended.Before(b.Started))
	},

	"only the taken branch runs": func(w *world) {
		const blueprint = `
name: branch
nodes:
  - {id: big, type: condition, input: "${input > 10}"}
  - {id: pick, type: switch, input: "${input}", settings: {cases: [1, 2]}}
  - {id: one, type: set, input: one}
  - {id: other, type: set, input: other}
  - {id: small, type: echo}
  - {id: large, type: echo}
  - {id: both, type: join}
edges:
  - {from: big, on: true, to: large}
  - {from: big, on: false, to: pick}
  - {from: pick, on: 1, to: one}
  - {from: pick, on: default, to: other}
  - {from: one, to: small}
  - {from: other, to: small}
  - {from: small, to: both}
  - {from: large, to: both}`
		outputs := map[int]string{1: `{"small":"one"}`, 2: `2`, 3: `{"small":"other"}`, 11: `{"large":11}`}
		for input, want := range outputs {
			run := w.start(blueprint, input)
			w.output(run, want)
			if input == 11 {
				w.Equal([]string{"big", "both", "large"}, w.ids(run, flow.StepFilter{}))
			}
		}
	},

	"a node behind two dead paths is skipped": func(w *world) {
		run := w.start(`
name: dead
nodes:
  - {id: fork, type: parallel}
  - {id: a, type: condition, input: false}
  - {id: b, type: condition, input: false}
  - {id: never, type: echo}
  - {id: last, type: join}
edges: [{from: fork, to: a}, {from: fork, to: b}, {from: fork, to: last},
  {from: a, on: true, to: never}, {from: b, on: true, to: never}, {from: never, to: last}]`, 7)
		w.output(run, `{"a": 7, "b": 7, "last": {"fork": 7}}`)
		w.Zero(w.called(run, "never"))
	},

	"parallel nodes run at once and join": func(w *world) {
		var arrived sync.WaitGroup
		arrived.Add(2)
		w.add(flow.Stage("meet", func(_ context.Context, in string) (string, error) {
			arrived.Done()
			arrived.Wait()
			return in, nil
		}))
		w.output(w.start(`
name: fork
nodes:
  - {id: fork, type: parallel}
  - {id: a, type: meet, input: x}
  - {id: b, type: meet, input: y}
  - {id: both, type: join}
edges: [{from: fork, to: a}, {from: fork, to: b}, {from: a, to: both}, {from: b, to: both}]`, nil), `{"a":"x","b":"y"}`)
	},

	"a sub-workflow has its own input and nodes": func(w *world) {
		w.publish(`{name: double,
		nodes: [{id: a, type: echo, input: "${input * 2}"}, {id: b, type: set, input: "${nodes.a}"}],
		edges: [{from: a, to: b}]}`)
		run := w.start(`
name: outer
nodes: [{id: a, type: set, input: 5}, {id: sub, type: workflow, settings: {name: double}},
  {id: c, type: set, input: "${[input, nodes.a, prev]}"}]
edges: [{from: a, to: sub}, {from: sub, to: c}]`, 1)
		w.output(run, `[1, 5, 10]`)
		w.Equal(1, w.step(run, "sub/run").Version)
	},

	"a timer outlasts its worker": func(w *world) {
		run := w.start(`{name: nap, nodes: [{id: nap, type: timer, input: 1500ms}]}`, "rested")
		w.until("the timer is set", func() bool { return len(w.ids(run, flow.StepFilter{})) > 0 })
		w.boot()
		w.output(run, `"rested"`)
		nap := w.step(run, "nap")
		w.GreaterOrEqual(nap.Ended.Sub(nap.Started), 1500*time.Millisecond)
	},

	"a run stays on its version": func(w *world) {
		const blueprint = `{name: v,
		nodes: [{id: go, type: wait, settings: {signal: go}}, {id: say, type: set, input: WORD}],
		edges: [{from: go, to: say}]}`
		old := w.start(strings.Replace(blueprint, "WORD", "one", 1), nil)
		newer := w.start(strings.Replace(blueprint, "WORD", "two", 1), nil)
		w.NoError(w.tenant.Activate(w.ctx, "v", 1))
		rolledBack, err := w.tenant.Start(w.ctx, "v", nil, nil)
		w.NoError(err)
		pinned, err := w.tenant.Start(w.ctx, "v", nil, &flow.StartOptions{Version: 2})
		w.NoError(err)
		w.boot()
		words := map[string]string{old: `"one"`, newer: `"two"`, rolledBack.ID: `"one"`, pinned.ID: `"two"`}
		for run, want := range words {
			w.signal(run, "", "go", "", "")
			w.output(run, want)
		}
		w.Len(all(w, w.tenant.Runs(w.ctx, flow.RunFilter{Workflow: "v", Version: 2, Status: flow.Succeeded})), 2)
	},

	"large values go by reference": func(w *world) {
		text := strings.Repeat("0123456789", 300_000)
		run := w.start(`{name: large, nodes: [{id: a, type: echo}, {id: b, type: wait, settings: {signal: more}},
  {id: c, type: set, input: "${len(nodes.a) + len(prev)}"}], edges: [{from: a, to: b}, {from: b, to: c}]}`, text)
		w.signal(run, "", "more", "", strconv.Quote(text))
		w.output(run, `6000000`)
		listed := all(w, w.tenant.Steps(w.ctx, run, flow.StepFilter{Limit: 1}))[0]
		w.True(listed.Large && listed.Output == nil)
		w.Len(w.step(run, "a").Output, len(text)+2)
	},

	"a host's actor repeats a block and makes up nodes": func(w *world) {
		until := func(_ context.Context, c *flow.Call) (flow.Result, error) {
			n, name := 1, strconv.Itoa(c.Blocks.Succeeded)
			switch {
			case len(c.Ended) == 0:
			case c.Ended[0].Name == "last":
				return flow.Result{Output: c.Ended[0].Output}, nil
			default:
				w.NoError(json.Unmarshal(c.Ended[0].Output, &n))
			}
			if n < 10 {
				return flow.Result{Add: []flow.Block{{Name: name, Port: "do", Input: n}}}, nil
			}
			b := flow.Build("")
			b.Node("say", "set").Input("reached ${input}")
			bp, err := b.Blueprint()
			return flow.Result{Add: []flow.Block{{Name: "last", Blueprint: bp, Input: n}}}, err
		}
		w.add(flow.NodeType{Name: "until", Ports: flow.Ports{Blocks: []string{"do"}}, Actor: until})
		run := w.start(`{name: grow, nodes: [{id: u, type: until}, {id: twice, type: set, input: "${item * 2}"}],
		edges: [{from: u, on: do, to: twice}]}`, nil)
		w.output(run, `"reached 16"`)
		w.Equal([]string{"u/0", "u/1", "u/2", "u/3", "u/last"}, w.ids(run, flow.StepFilter{Parent: "u"}))
	},

	"an agent runs its tools' nodes": func(w *world) {
		billed := func(p assay.Provider) assay.Provider {
			return assay.ProviderFunc(func(ctx context.Context, req *assay.Request) (*assay.Response, error) {
				res, err := p.Generate(ctx, req)
				res.Usage, res.Origin = assay.Usage{Calls: 1, InputTokens: 10, Cost: 0.25}, assay.Origin{Tier: "first"}
				return res, err
			})
		}
		model := assaytest.NewScript(
			billed(assaytest.CallTools(assay.ToolCall{ID: "1", Name: "square", Arguments: `{"n": 7}`},
				assay.ToolCall{ID: "2", Name: "nothing"})),
			assaytest.Fail(assay.KindOverloaded), billed(assaytest.Reply("It is 49.")))
		w.opts.Model = model
		run := w.start(`
name: agent
nodes:
  - {id: think, type: agent, retry: {attempts: 2, delay: 10ms}, settings: {tools: [{name: square}]}}
  - {id: square, type: echo, input: "${args.n * args.n}"}
edges: [{from: think, on: "tool:square", to: square}]`, "What is 7 squared?")
		w.output(run, `{"text": "It is 49."}`)
		results := model.Requests()[2].Messages[2].ToolResults
		w.Equal(assay.ToolResult{ID: "1", Name: "square", Text: "49"}, results[0])
		w.True(results[1].Failed)
		w.Equal(1, w.called(run, "think/001-0/square"))
		said, err := w.tenant.Messages(w.ctx, run, "think")
		w.NoError(err)
		w.Len(said, 4)
		w.Equal("first", w.step(run, "think").Origin.Tier)
		usage := w.wait(run, flow.Succeeded).Usage
		w.Equal(assay.Usage{Calls: 3, InputTokens: 20, Cost: 0.5}, usage, "the failed call counts too")
	},
}
