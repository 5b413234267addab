package assay_test

import (
	"context"
	"encoding/json"
	"errors"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/assay/assay"
)

func sleep(ctx context.Context, seconds int) (int, error) {
	select {
	case <-time.After(time.Duration(seconds) * time.Second):
		return seconds, nil
	case <-ctx.Done():
		return 0, errors.New("interrupted")
	}
}

func TestMapSlidesItsWindowAndKeepsOrder(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		start := time.Now()
		items, err := assay.Map(2, sleep)(t.Context(), []int{9, 3, 2, 4, 1})
		require.NoError(t, err)
		assert.Equal(t, []assay.Item[int]{{Value: 9}, {Value: 3}, {Value: 2}, {Value: 4}, {Value: 1}}, items)
		assert.Equal(t, 10*time.Second, time.Since(start), "batches of two would take 14 s, and no bound 9 s")
	})
}

func TestMapAccountsForEveryItemWhenStopped(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ctx, cancel := context.WithTimeout(t.Context(), 2*time.Second)
		defer cancel()
		items, err := assay.Map(0, sleep)(ctx, []int{1, 5, 1})
		assert.Equal(t, assay.KindTimeout, assay.KindOf(err))
		assert.Equal(t, assay.Item[int]{Value: 1}, items[0])
		assert.ErrorContains(t, items[1].Err, "interrupted")
		assert.Equal(t, assay.KindTimeout, items[2].Err.Kind)
	})
}

func TestAPanicBecomesAnError(t *testing.T) {
	cause := errors.New("boom")
	bad := func(context.Context, int) (int, error) { panic(cause) }
	_, err := assay.Then(double, assay.Named("bad", 0, bad))(t.Context(), 1)
	assert.ErrorIs(t, err, cause)
	assert.EqualError(t, err, "bad: unknown: panic: boom")
	items, err := assay.Map(1, bad)(t.Context(), []int{1})
	require.NoError(t, err)
	assert.ErrorIs(t, items[0].Err, cause)
}

func TestThenStopsWhenCanceled(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	_, err := assay.Then(double, double)(ctx, 1)
	assert.Equal(t, assay.KindCanceled, assay.KindOf(err))
}

func TestNamedTimesOutNamesAndReports(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var events []assay.Event
		ctx := assay.WithObserver(assay.WithRun(t.Context(), "order-1"),
			assay.ObserverFunc(func(_ context.Context, e assay.Event) { events = append(events, e) }))
		_, err := assay.Named("outer", 0, assay.Then(parse, assay.Named("inner", time.Second, sleep)))(ctx, "60")
		assert.EqualError(t, err, "outer/inner: timeout: interrupted")
		require.Len(t, events, 2)
		outer := events[1]
		assert.Equal(t, []any{"outer", "order-1", time.Second, 2, "error"},
			[]any{outer.Stage, outer.RunID, outer.Latency, outer.InputSize, outer.Outcome()})
	})
}

func TestEventsMeasureJSON(t *testing.T) {
	var sizes []int
	ctx := assay.WithObserver(t.Context(), assay.ObserverFunc(func(_ context.Context, e assay.Event) {
		sizes = append(sizes, e.InputSize, e.OutputSize)
	}))
	_, err := assay.Named("job", 0, func(context.Context, json.RawMessage) (json.RawMessage, error) {
		return json.RawMessage("1"), nil
	})(ctx, json.RawMessage("[1,2]"))
	require.NoError(t, err)
	assert.Equal(t, []int{5, 1}, sizes)
}

type brokenObserver struct{}

func (brokenObserver) Begin(context.Context, assay.Event) context.Context { panic("begin") }
func (brokenObserver) Observe(context.Context, assay.Event)               { panic("observe") }

func TestABrokenObserverHarmsNeitherTheWorkNorOtherObservers(t *testing.T) {
	seen := 0
	counting := assay.ObserverFunc(func(context.Context, assay.Event) { seen++ })
	ctx := assay.WithObserver(assay.WithObserver(t.Context(), brokenObserver{}), counting)
	out, err := assay.Named("double", 0, double)(ctx, 21)
	require.NoError(t, err)
	assert.Equal(t, []int{42, 1}, []int{out, seen})
}
