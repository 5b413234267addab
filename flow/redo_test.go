package flow_test

import (
	"context"
	"errors"
	"fmt"
	"sync"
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

// workshop has the node type work, which notes its input and does as it is told.
type workshop struct {
	*flow.Tenant
	mu    sync.Mutex
	calls []string
	// delays and fails apply to the inputs that they name.
	delays map[string]time.Duration
	fails  map[string]bool
}

func newWorkshop(t *testing.T) *workshop {
	w := &workshop{}
	pause := func(context.Context) { time.Sleep(time.Millisecond) }
	store := &testenv.FaultyStore{Store: memory.NewStore(), Before: pause}
	engine, _ := running(t, store, stage("work", func(_ context.Context, in string) (string, error) {
		w.mu.Lock()
		w.calls = append(w.calls, in)
		delay, fails := w.delays[in], w.fails[in]
		w.mu.Unlock()
		if time.Sleep(delay); fails {
			return "", errors.New("out of order")
		}
		return in, nil
	}))
	w.Tenant = engine.Tenant("")
	return w
}

// tell sets what the next run meets, and returns the calls since the last time.
func (w *workshop) tell(delays map[string]time.Duration, failing ...string) (calls []string) {
	w.mu.Lock()
	defer w.mu.Unlock()
	calls, w.calls, w.delays, w.fails = w.calls, nil, delays, map[string]bool{}
	for _, in := range failing {
		w.fails[in] = true
	}
	return calls
}

func (w *workshop) retry(t *testing.T, id string) string {
	t.Helper()
	run, err := w.RetryItems(t.Context(), id)
	require.NoError(t, err)
	return run.ID
}

func TestARetryThatFailsEarlyForgetsNoFinishedNode(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		w, slow := newWorkshop(t), map[string]time.Duration{"mail": time.Minute}
		b := flow.Build("w")
		each := b.Node("each", "loop").Settings(map[string]string{"on_error": "continue"})
		each.On("each", b.Node("mail", "work").Input("mail"))
		last := each.On("each", b.Node("charge", "work").Input("charge"))
		for i := range 20 {
			last = last.Then(b.Node(fmt.Sprint("n", i), "work"))
		}
		bp, err := b.Blueprint()
		require.NoError(t, err)
		_, err = w.Publish(t.Context(), bp)
		require.NoError(t, err)

		w.tell(slow, "mail")
		first := finish(t, w.Tenant, "w", []int{1})
		require.Len(t, w.tell(nil, "mail"), 22)
		second := wait(t, w.Tenant, w.retry(t, first.ID))
		require.Equal(t, []string{"mail"}, w.tell(slow))
		third := w.retry(t, second.ID)
		assert.Equal(t, assay.KindConflict, assay.KindOf(w.Delete(t.Context(), first.ID)), "its results are needed")
		assert.JSONEq(t, `{"total":1, "succeeded":1, "failed":0, "skipped":0}`, string(wait(t, w.Tenant, third).Output))
		assert.Equal(t, []string{"mail"}, w.tell(nil))
		assert.NoError(t, w.Delete(t.Context(), first.ID))
	})
}

func TestACanceledRetryCanBeRetried(t *testing.T) {
	for _, deleted := range []bool{false, true} {
		synctest.Test(t, func(t *testing.T) {
			w := newWorkshop(t)
			w.tell(nil, "b", "c")
			first := once(t, w.Tenant, `
name: w
nodes:
  - {id: each, type: loop, settings: {on_error: continue}}
  - {id: work, type: work}
  - {id: after, type: work, input: after}
edges: [{from: each, on: each, to: work}, {from: each, to: after}]`, []string{"a", "b", "c"})
			calls := w.tell(map[string]time.Duration{"c": time.Minute}, "c")
			require.ElementsMatch(t, []string{"a", "b", "c", "after"}, calls)
			second := w.retry(t, first.ID)
			time.Sleep(time.Second)
			require.ElementsMatch(t, []string{"b", "c"}, w.tell(nil))
			require.NoError(t, w.Cancel(t.Context(), second))
			require.Equal(t, flow.Canceled, wait(t, w.Tenant, second).Status)
			if deleted {
				require.NoError(t, w.Delete(t.Context(), first.ID))
				_, err := w.RetryItems(t.Context(), second)
				assert.ErrorContains(t, err, "is deleted")
				return
			}
			third := wait(t, w.Tenant, w.retry(t, second))
			assert.Equal(t, []any{flow.Succeeded, 0}, []any{third.Status, third.FailedItems})
			assert.Equal(t, []string{"c"}, w.tell(nil))
		})
	}
}

func TestARetriedLoopKeepsItsItems(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		w := newWorkshop(t)
		w.tell(nil, "a", "send c")
		run := once(t, w.Tenant, `
name: w
nodes:
  - {id: groups, type: loop, settings: {on_error: continue}}
  - {id: reads, type: loop, settings: {on_error: continue, collect: true}}
  - {id: read, type: work}
  - {id: sends, type: loop, input: "${filter(prev.results, # != nil)}"}
  - {id: send, type: work, input: "send ${item}"}
edges: [{from: groups, on: each, to: reads}, {from: reads, on: each, to: read},
  {from: reads, to: sends}, {from: sends, on: each, to: send}]`, [][]string{{"a", "b", "c"}})
		require.Equal(t, []string{"a", "b", "c", "send b", "send c"}, w.tell(nil, "send c"))
		run = wait(t, w.Tenant, w.retry(t, run.ID))
		assert.Equal(t, []string{"a", "send c"}, w.tell(nil))
		assert.Zero(t, wait(t, w.Tenant, w.retry(t, run.ID)).FailedItems)
		assert.Equal(t, []string{"send c"}, w.tell(nil))
	})
}
