package flow_test

import (
	"context"
	"encoding/json"
	"math"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/assay/assay"
	"github.com/assay/assay/adapter/memory"
	"github.com/assay/assay/flow"
)

func TestBadOptionsAreErrors(t *testing.T) {
	idle := func(context.Context, *flow.Call) (flow.Result, error) { return flow.Result{}, nil }
	for _, opts := range []flow.Options{
		{Workers: -1},
		{MaxBytes: 1 << 30},
		{Types: []flow.NodeType{{Name: "loop", Actor: idle}}},
		{Types: []flow.NodeType{{Name: "a b", Actor: idle}}},
		{Types: []flow.NodeType{{Name: "a", Actor: idle, Input: json.RawMessage(`{"type": 7}`)}}},
		{Types: []flow.NodeType{flow.Stage[int, int]("a", nil)}},
		{Types: []flow.NodeType{flow.Stage("a", func(context.Context, chan int) (int, error) { return 0, nil })}},
	} {
		_, err := flow.New(memory.NewStore(), &opts)
		assert.Equal(t, assay.KindInvalidInput, assay.KindOf(err), "%+v", opts)
	}
}

func TestTenantsSeeOnlyTheirOwn(t *testing.T) {
	engine, _ := running(t, memory.NewStore(), nil)
	ctx, own, other := t.Context(), engine.Tenant("a"), engine.Tenant("a b")
	id := start(t, own, publish(t, own, `{name: w, nodes: [{id: a, type: session}]}`).Workflow, nil)
	require.NoError(t, own.SetSecret(ctx, "w", "key", "value"))
	errOf := func(_ any, err error) error { return err }
	errs := []error{
		errOf(other.Get(ctx, id)), errOf(other.Wait(ctx, id)),
		errOf(other.RunBlueprint(ctx, id)), errOf(other.Mermaid(ctx, id)),
		errOf(other.Step(ctx, id, "a")), errOf(other.Messages(ctx, id, "a")), errOf(other.Session(ctx, id, "a")),
		errOf(other.CallTool(ctx, id, "a", assay.ToolCall{Name: "x"})), other.Signal(ctx, id, flow.Signal{Name: "x"}),
		other.Cancel(ctx, id), other.Retry(ctx, id), other.Delete(ctx, id), other.Activate(ctx, "w", 1),
		errOf(other.Start(ctx, "w", nil, nil)), errOf(other.Blueprint(ctx, "w", 1)),
		errOf(own.Get(ctx, "\x00")), errOf(own.Get(ctx, "")),
		errOf(own.Start(ctx, "w", nil, &flow.StartOptions{Version: 2})),
		own.Signal(ctx, id, flow.Signal{Name: "x", Node: "typo"}),
	}
	for _, err := range other.Steps(ctx, id, flow.StepFilter{}) {
		errs = append(errs, err)
	}
	for i, err := range errs {
		assert.Equal(t, assay.KindNotFound, assay.KindOf(err), "call %d: %v", i, err)
	}
	for run, err := range other.Runs(ctx, flow.RunFilter{}) {
		t.Errorf("another tenant's list has %v, %v", run, err)
	}
	for tenant, want := range map[*flow.Tenant][]string{own: {"key"}, other: nil} {
		names, err := tenant.Secrets(ctx, "w")
		require.NoError(t, err)
		assert.Equal(t, want, names)
	}
}

func TestConcurrentPublishesGetTheirOwnVersions(t *testing.T) {
	tenant := newTenant(t, nil)
	var publishes sync.WaitGroup
	for n := 1; n <= 12; n++ {
		publishes.Go(func() {
			v, err := tenant.Publish(t.Context(), chainOf(t, "set", n))
			assert.NoError(t, err)
			stored, err := tenant.Blueprint(t.Context(), "chain", v.Number)
			assert.NoError(t, err)
			assert.Len(t, stored.Nodes, n)
		})
	}
	publishes.Wait()
	want := 12
	for v, err := range tenant.Versions(t.Context(), "chain") {
		require.NoError(t, err)
		assert.Equal(t, want, v.Number)
		want--
	}
	assert.Zero(t, want)
}

func TestRunsPageNewestFirst(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		tenant := newTenant(t, nil)
		publish(t, tenant, `{name: w, nodes: [{id: a, type: condition, input: "${input}"}]}`)
		for _, input := range []any{true, "bad", false} {
			finish(t, tenant, "w", input)
			time.Sleep(time.Second)
		}
		var inputs []string
		f := flow.RunFilter{Limit: 1}
		for range 4 {
			for run, err := range tenant.Runs(t.Context(), f) {
				require.NoError(t, err)
				inputs, f.After = append(inputs, string(run.Input)), run.ID
			}
		}
		assert.Equal(t, []string{"false", `"bad"`, "true"}, inputs)
		counts, err := tenant.CountRuns(t.Context(), flow.RunFilter{Workflow: "w", Version: 1})
		require.NoError(t, err)
		assert.Equal(t, map[flow.Status]int{flow.Succeeded: 2, flow.Failed: 1}, counts)
	})
}

func TestARefusedStartSaysWhenToTryAgain(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		slow := func(string) flow.Limits { return flow.Limits{StartsPerSecond: 0.5} }
		tenant := newTenant(t, &flow.Options{Limits: slow})
		publish(t, tenant, `{name: w, nodes: [{id: a, type: set}]}`)
		for range 3 {
			_, err := tenant.Start(t.Context(), "w", nil, &flow.StartOptions{Key: "a repeat is free"})
			require.NoError(t, err)
		}
		_, err := tenant.Start(t.Context(), "w", nil, nil)
		require.Equal(t, assay.KindRateLimit, assay.KindOf(err))
		assert.InDelta(t, 2*time.Second, assay.Wrap(err).RetryAfter, float64(time.Millisecond))
		time.Sleep(assay.Wrap(err).RetryAfter)
		start(t, tenant, "w", nil)
	})
}

func TestALoopReachesItsRateAndNoMore(t *testing.T) {
	for _, rate := range []string{"0.5", "7", "400"} {
		synctest.Test(t, func(t *testing.T) {
			run := once(t, newTenant(t, nil), `{name: w,
  nodes: [{id: each, type: loop, settings: {window: 100, rate: `+rate+`}}, {id: a, type: set}],
  edges: [{from: each, on: each, to: a}]}`, make([]int, 121))
			var perSecond float64
			require.NoError(t, json.Unmarshal([]byte(rate), &perSecond))
			assert.InEpsilon(t, 120/perSecond, run.Ended.Sub(run.Started).Seconds(), 0.01)
		})
	}
}

func TestAStageGetsCheckedInput(t *testing.T) {
	tenant := newTenant(t, &flow.Options{Types: []flow.NodeType{
		flow.StageWith("greet", func(_ context.Context, s struct{ Word string }, p person) (string, error) {
			return s.Word + p.Name, nil
		}),
	}})
	publish(t, tenant, `{name: w, nodes: [{id: a, type: greet, settings: {Word: "Hi "}}]}`)
	greeted := finish(t, tenant, "w", map[string]any{"name": "Ada", "tags": nil, "extra": 1})
	assert.JSONEq(t, `"Hi Ada"`, string(greeted.Output))
	for _, input := range []any{
		nil, map[string]any{"nme": "Ada"}, map[string]any{"name": nil}, map[string]any{"name": "Ada", "age": 1.5},
	} {
		run := finish(t, tenant, "w", input)
		require.Equal(t, flow.Failed, run.Status, input)
		assert.Equal(t, assay.KindInvalidInput, run.Err.Kind)
	}
}

func TestExpressions(t *testing.T) {
	tenant := newTenant(t, nil)
	input := json.RawMessage(`{"price":12.10,"id":123456789012345678901234567890,"o":{"z":1,"a":2},"list":[1,2]}`)
	for expression, want := range map[string]string{
		`${input.price}`:                 `12.10`,
		`${input.o}`:                     `{"z":1,"a":2}`,
		`id ${input.id}, ${input.list}`:  `"id 123456789012345678901234567890, [1,2]"`,
		`${input.none}`:                  `null`,
		`${input.none?.x ?? {"a": "}"}}`: `{"a":"}"}`,
		`$${input} costs $ ${7 / 2}`:     `"${input} costs $ 3.5"`,
		`${map(input.list, # * 2)}`:      `[2,4]`,
		`Dear ${input.none}`:             `error: no value to put into the text`,
		`${input.none.x}`:                `error: cannot fetch x`,
		`${1 / 0}`:                       `error: cannot be written as JSON`,
		`${len(map(1..100000000, #))}`:   `error: memory budget`,
	} {
		quoted, _ := json.Marshal(expression)
		blueprint := `{"name": "w", "nodes": [{"id": "a", "type": "set", "input": ` + string(quoted) + `}]}`
		run := once(t, tenant, blueprint, input)
		if message, fails := strings.CutPrefix(want, "error: "); fails {
			require.NotNil(t, run.Err, expression)
			assert.ErrorContains(t, run.Err, message)
		} else {
			assert.Equal(t, want, string(run.Output), "%s: %v", expression, run.Err)
		}
	}
}

type panicky struct{}

func (panicky) MarshalJSON() ([]byte, error) { panic("no") }

func TestANilPointerAsErrorFailsOnlyItsNode(t *testing.T) {
	tenant := newTenant(t, &flow.Options{Types: []flow.NodeType{
		flow.Stage("odd", func(context.Context, any) (any, error) { return nil, (*assay.Error)(nil) }),
	}})
	assert.ErrorContains(t, once(t, tenant, `{name: w, nodes: [{id: a, type: odd}]}`, nil).Err, "panic")
}

func TestAFaultyActorFailsOnlyItsNode(t *testing.T) {
	block := flow.Block{Name: "x", Port: "do"}
	results := map[string]flow.Result{
		"waits for nothing":   {Wait: &flow.Wait{}},
		"took the branch":     {Branch: "sideways"},
		"cannot be written":   {Output: math.NaN()},
		"panic":               {Output: panicky{}},
		"over the limit":      {Output: strings.Repeat("x", 5000)},
		"already has a block": {Add: []flow.Block{block}},
		"may add 250 blocks":  {Add: make([]flow.Block, 251)},
		"block's name":        {Add: []flow.Block{{Name: "a/b", Port: "do"}}},
		"needs one of":        {Add: []flow.Block{{Name: "x"}}},
		"no workflow":         {Add: []flow.Block{{Name: "x", Workflow: "none"}}},
		"needs a node":        {Add: []flow.Block{{Name: "x", Blueprint: &flow.Blueprint{}}}},
		"outside the years":   {Wait: &flow.Wait{Until: time.Now().AddDate(9000, 0, 0)}},
	}
	odd := flow.NodeType{Name: "odd", Ports: flow.Ports{Blocks: []string{"do"}}}
	odd.Actor = func(_ context.Context, c *flow.Call) (flow.Result, error) {
		var name string
		err := c.Input(&name)
		return results[name], err
	}
	tenant := newTenant(t, &flow.Options{MaxBytes: 4000, Types: []flow.NodeType{odd}})
	publish(t, tenant, `{name: w, nodes: [{id: a, type: odd}, {id: b, type: set}], edges: [{from: a, on: do, to: b}]}`)
	for want := range results {
		run := finish(t, tenant, "w", want)
		require.NotNil(t, run.Err, want)
		assert.ErrorContains(t, run.Err, want)
	}
}

func TestGrowthIsBounded(t *testing.T) {
	tenant := newTenant(t, &flow.Options{MaxLiveNodes: 50})
	deep := once(t, tenant, `{name: self, nodes: [{id: a, type: workflow, settings: {name: self}}]}`, nil)
	assert.ErrorContains(t, deep.Err, "nested over 20 deep")
	wide := once(t, tenant, `{name: wide,
  nodes: [{id: each, type: loop, settings: {window: 99}}, {id: a, type: session}],
  edges: [{from: each, on: each, to: a}]}`, make([]int, 99))
	assert.ErrorContains(t, wide.Err, "over 50 live nodes")
}

func TestDeleteLeavesNothing(t *testing.T) {
	store := memory.NewStore()
	engine, _ := running(t, store, nil)
	tenant := engine.Tenant("")
	run, err := tenant.Try(t.Context(), parse(t, `{name: w,
  nodes: [{id: each, type: loop, settings: {window: 100}}, {id: a, type: set}, {id: talk, type: session}],
  edges: [{from: each, on: each, to: a}, {from: each, to: talk}]}`), make([]int, 1100), nil)
	require.NoError(t, err)
	hello := flow.Signal{Name: flow.SignalMessage, Data: []byte(`{"text": "hi"}`)}
	require.NoError(t, tenant.Signal(t.Context(), run.ID, hello))
	require.NoError(t, tenant.Signal(t.Context(), run.ID, flow.Signal{Name: flow.SignalComplete}))
	wait(t, tenant, run.ID)
	require.NoError(t, tenant.Delete(t.Context(), run.ID))
	for kind := range strings.FieldsSeq("run step failure value messages signal blueprint head journal mail.local") {
		left, err := store.Count(t.Context(), assay.Query{Kind: "flow." + kind}, "")
		require.NoError(t, err)
		assert.Empty(t, left, kind)
	}
}
