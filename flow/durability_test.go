package flow_test

import (
	"context"
	"fmt"
	"runtime"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/assay/assay"
	"github.com/assay/assay/adapter/memory"
	"github.com/assay/assay/flow"
	"github.com/assay/assay/internal/dev/testenv"
)

// mortal is one worker's view of a Store. From a given commit on, nothing that
// the worker writes arrives, as if it had been killed.
type mortal struct {
	assay.Store
	left atomic.Int64
}

func (s *mortal) Commit(ctx context.Context, writes ...assay.Write) error {
	if s.left.Add(-1) < 0 {
		return assay.Errorf(assay.KindInvalidInput, "killed")
	}
	return s.Store.Commit(ctx, writes...)
}

func TestACrashAtAnyCommitRepeatsNoRecordedNode(t *testing.T) {
	const items = 70 // Their state is too large for the head, so the journal is used.
	for commits := int64(1); commits < 60; commits += 7 {
		synctest.Test(t, func(t *testing.T) {
			store := memory.NewStore()
			var tenant *flow.Tenant
			opts := stage("work", func(ctx context.Context, n int) (int, error) {
				call, _ := flow.Current(ctx)
				step, _ := tenant.Step(ctx, call.Run, call.Node)
				assert.NotEqual(t, flow.Succeeded, step.Status, step.ID)
				time.Sleep(time.Duration(n%23) * time.Millisecond)
				return n + 1, nil
			})
			client, err := flow.New(store, opts)
			require.NoError(t, err)
			tenant = client.Tenant("")
			publish(t, tenant, `{name: w, nodes: [
  {id: each, type: loop, input: "${1..input}", settings: {window: 60, collect: true}},
  {id: a, type: work}, {id: b, type: work}, {id: sum, type: set, input: "${sum(prev.results)}"}],
  edges: [{from: each, on: each, to: a}, {from: a, to: b}, {from: each, to: sum}]}`)
			id := start(t, tenant, "w", items)
			dying := &mortal{Store: store}
			dying.left.Store(commits)
			_, kill := running(t, dying, opts)
			time.Sleep(time.Second)
			kill()
			running(t, store, opts)
			assert.JSONEq(t, fmt.Sprint(items*(items+1)/2+2*items), string(wait(t, tenant, id).Output))
			for _, kind := range []string{"flow.head", "flow.journal"} {
				left, err := store.Count(t.Context(), assay.Query{Kind: kind}, "")
				require.NoError(t, err)
				assert.Empty(t, left, kind)
			}
		})
	}
}

func TestAWorkerThatLostItsLeaseStopsAndRecordsNothing(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		store := memory.NewStore()
		cutOff := &testenv.FaultyStore{Store: store}
		var stopped atomic.Bool
		stale, _ := running(t, cutOff, stage("work", func(ctx context.Context, _ any) (string, error) {
			cutOff.Down.Store(true)
			<-ctx.Done()
			stopped.Store(true)
			time.Sleep(time.Minute)
			cutOff.Down.Store(false)
			return "stale", nil
		}))
		publish(t, stale.Tenant(""), `{name: w, nodes: [{id: a, type: work},
  {id: go, type: wait, settings: {signal: go}}], edges: [{from: a, to: go}]}`)
		id := start(t, stale.Tenant(""), "w", nil)
		synctest.Wait()
		fresh, _ := running(t, store, stage("work", func(context.Context, any) (string, error) { return "fresh", nil }))
		time.Sleep(2 * time.Minute)
		assert.True(t, stopped.Load())
		step, err := fresh.Tenant("").Step(t.Context(), id, "a")
		require.NoError(t, err)
		assert.JSONEq(t, `"fresh"`, string(step.Output))
	})
}

func TestAnOutageOfTheStoreRepeatsNothing(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		store := &testenv.FaultyStore{Store: memory.NewStore()}
		var calls atomic.Int32
		engine, _ := running(t, store, stage("work", func(context.Context, any) (int32, error) {
			if calls.Add(1) == 2 {
				store.Down.Store(true)
				time.AfterFunc(3*time.Second, func() { store.Down.Store(false) })
			}
			store.LoseReplies.Store(1)
			return calls.Load(), nil
		}))
		_, err := engine.Tenant("").Publish(t.Context(), chainOf(t, "work", 4))
		require.NoError(t, err)
		assert.JSONEq(t, "4", string(finish(t, engine.Tenant(""), "chain", nil).Output))
	})
}

func TestANodeThatKillsItsWorkersEndsInTheDeadLetters(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		store := memory.NewStore()
		var id string
		var tenant *flow.Tenant
		deaths := 0
		for range 4 {
			view := &mortal{Store: store}
			view.left.Store(100)
			opts := stage("poison", func(context.Context, any) (any, error) {
				view.left.Store(0)
				deaths++
				return nil, nil
			})
			opts.MaxCrashes = 3
			engine, stop := running(t, view, opts)
			if tenant = engine.Tenant(""); id == "" {
				id = start(t, tenant, publish(t, tenant, `{name: w, nodes: [{id: a, type: poison}]}`).Workflow, nil)
			}
			time.Sleep(20 * time.Second)
			stop()
		}
		run := wait(t, tenant, id)
		assert.ErrorContains(t, run.Err, "its worker died 3 times")
		assert.Equal(t, 3, deaths)
		assert.NotEmpty(t, run.DeadLetter)
	})
}

func TestAStepCostsOneCommit(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		pause := func(context.Context) { time.Sleep(time.Microsecond) }
		store := &testenv.FaultyStore{Store: memory.NewStore(), Before: pause}
		engine, _ := running(t, store, nil)
		tenant := engine.Tenant("")
		_, err := tenant.Publish(t.Context(), chainOf(t, "set", 20))
		require.NoError(t, err)
		synctest.Wait()
		store.Commits.Store(0)
		finish(t, tenant, "chain", nil)
		assert.EqualValues(t, 1+20, store.Commits.Swap(0), "one for the start, and one for each step")

		var runs sync.WaitGroup
		for range 50 {
			runs.Go(func() { finish(t, tenant, "chain", nil) })
		}
		runs.Wait()
		assert.Less(t, store.Commits.Load(), int64(100), "concurrent runs share their commits")
	})
}

func TestWaitingRunsHoldNoGoroutine(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		tenant := newTenant(t, &flow.Options{Poll: time.Hour})
		publish(t, tenant, `{name: w, nodes: [{id: a, type: session}, {id: b, type: timer, input: 30d}],
  edges: [{from: a, to: b}]}`)
		synctest.Wait()
		before := runtime.NumGoroutine()
		var id string
		for range 100 {
			id = start(t, tenant, "w", nil)
		}
		synctest.Wait()
		assert.Less(t, runtime.NumGoroutine(), before+10)
		require.NoError(t, tenant.Signal(t.Context(), id, flow.Signal{Name: flow.SignalComplete}))
		run := wait(t, tenant, id)
		assert.InDelta(t, 30*24*time.Hour, run.Ended.Sub(run.Started), float64(time.Millisecond))
	})
}

func TestASignalCountsByWhenItWasSent(t *testing.T) {
	const blueprint = `
name: w
nodes:
  - {id: a, type: wait, timeout: 1m, settings: {signal: go}}
  - {id: b, type: wait, settings: {signal: go}}
  - {id: who, type: set, input: "${[nodes.a, nodes.b]}"}
edges: [{from: a, to: who}, {from: a, on: timeout, to: b}, {from: b, to: who}]`
	for sent, want := range map[time.Duration]string{30 * time.Second: "[1, null]", 90 * time.Second: "[null, 1]"} {
		synctest.Test(t, func(t *testing.T) {
			store := memory.NewStore()
			engine, stop := running(t, store, nil)
			tenant := engine.Tenant("")
			id := start(t, tenant, publish(t, tenant, blueprint).Workflow, nil)
			synctest.Wait()
			stop()
			time.Sleep(sent)
			require.NoError(t, tenant.Signal(t.Context(), id, flow.Signal{Name: "go", Data: []byte("1")}))
			time.Sleep(time.Hour)
			running(t, store, nil)
			assert.JSONEq(t, want, string(wait(t, tenant, id).Output))
		})
	}
}

func TestAQueueWakesWorkersBeforeTheirPoll(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		store, opts := memory.NewStore(), &flow.Options{Queue: memory.NewQueue(), Poll: time.Hour}
		worker, _ := running(t, store, opts)
		synctest.Wait()
		client, err := flow.New(store, opts)
		require.NoError(t, err)
		publish(t, client.Tenant(""), `{name: w, nodes: [{id: a, type: set}]}`)
		id := start(t, client.Tenant(""), "w", nil)
		run := wait(t, worker.Tenant(""), id)
		assert.Less(t, run.Ended.Sub(run.Started), time.Minute)
	})
}

func TestAProcessLeavesRunsWhoseTypesItLacks(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		store := memory.NewStore()
		opts := stage("upper", func(_ context.Context, s string) (string, error) { return strings.ToUpper(s), nil })
		able, err := flow.New(store, opts)
		require.NoError(t, err)
		publish(t, able.Tenant(""), `{name: w, nodes: [{id: a, type: upper}]}`)
		unable, _ := running(t, store, nil)
		id := start(t, unable.Tenant(""), "w", "a")
		time.Sleep(time.Minute)
		running(t, store, opts)
		assert.JSONEq(t, `"A"`, string(wait(t, unable.Tenant(""), id).Output))
	})
}
