package dlq_test

import (
	"context"
	"encoding/json"
	"errors"
	"strconv"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/assay/assay"
	"github.com/assay/assay/adapter/memory"
	"github.com/assay/assay/dlq"
)

var epoch = time.Date(1999, 1, 1, 0, 0, 0, 0, time.UTC)

func letter(i int, kind assay.Kind) dlq.Letter {
	n := strconv.Itoa(i)
	return dlq.Letter{
		Source: "test", Name: "orders", Key: n, Payload: []byte(n), Err: assay.Errorf(kind, "no"),
		Received: epoch.Add(time.Duration(i) * time.Second),
	}
}

func id(i int) string { return dlq.ID("test", "orders", strconv.Itoa(i)) }

// filled returns a queue with the keys 0 to n-1, added in reverse.
func filled(t *testing.T, n int) *dlq.Queue {
	store := memory.NewStore()
	q, err := dlq.New(store, nil)
	require.NoError(t, err)
	for i := n - 1; i >= 0; i-- {
		_, writes, err := q.AddWrites(t.Context(), letter(i, assay.KindServer))
		require.NoError(t, err)
		require.NoError(t, store.Commit(t.Context(), writes...))
	}
	return q
}

func add(t *testing.T, q *dlq.Queue, l dlq.Letter) bool {
	_, added, err := q.Add(t.Context(), l)
	require.NoError(t, err)
	return added
}

func keys(t *testing.T, q *dlq.Queue, f dlq.Filter) (all []string) {
	for e, err := range q.List(t.Context(), f) {
		require.NoError(t, err)
		all = append(all, e.Key)
	}
	return all
}

func TestAKeyIsAddedOnce(t *testing.T) {
	q := filled(t, 3)
	_, err := q.Discard(t.Context(), id(1), "ada", "a test order")
	require.NoError(t, err)
	_, err = q.Resolve(t.Context(), id(2), "ada", "")
	require.NoError(t, err)
	for i, want := range []bool{false, false, true} {
		assert.Equal(t, want, add(t, q, letter(i, assay.KindServer)), i)
	}
	keyless := letter(9, assay.KindServer)
	keyless.Key = ""
	for range 2 {
		assert.True(t, add(t, q, keyless))
	}
}

func TestNoPayloadIsEverOverwritten(t *testing.T) {
	q := filled(t, 1)
	for _, payload := range []string{`"a"`, `"b"`} {
		_, err := q.Correct(t.Context(), id(0), "ada", json.RawMessage(payload))
		require.NoError(t, err)
	}
	e, err := q.Resolve(t.Context(), id(0), "bo", "")
	require.NoError(t, err)
	assert.Equal(t, []string{`0`, `"b"`}, []string{string(e.Payload), string(e.Input())})

	l := letter(0, assay.KindServer)
	l.Payload = []byte(`"c"`)
	e, _, err = q.Add(t.Context(), l)
	require.NoError(t, err)
	var lines []string
	for _, c := range e.History {
		lines = append(lines, c.By+" "+string(c.Status)+" "+string(c.Replaced))
	}
	assert.Equal(t, []string{"test open ", "ada open ", `ada open "a"`, "bo resolved ", "test open 0", `test open "b"`},
		lines)
	assert.Equal(t, `"c"`, string(e.Input()))
}

func TestRefusals(t *testing.T) {
	q, ctx := filled(t, 1), t.Context()
	kind := func(_ dlq.Entry, err error) assay.Kind { return assay.KindOf(err) }
	assert.Equal(t, assay.KindInvalidInput, kind(q.Discard(ctx, id(0), "ada", " ")))
	assert.Equal(t, assay.KindInvalidInput, kind(q.Discard(ctx, id(0), "", "why")))
	assert.Equal(t, assay.KindInvalidInput, kind(q.Correct(ctx, id(0), "ada", []byte("{"))))
	assert.Equal(t, assay.KindNotFound, kind(q.Resolve(ctx, "nope", "ada", "")))
	assert.Equal(t, assay.KindConflict, kind(q.Restore(ctx, id(0), "ada", "")))
	assert.Empty(t, kind(q.Discard(ctx, id(0), "ada", "why")))
	assert.Equal(t, assay.KindConflict, kind(q.Resolve(ctx, id(0), "bo", "")))
	assert.Empty(t, kind(q.Restore(ctx, id(0), "bo", "")))
	for _, l := range []dlq.Letter{{}, {Source: "s", Payload: []byte("1")}, {Source: "s", Err: errors.New("x")}} {
		_, _, err := q.Add(ctx, l)
		assert.Equal(t, assay.KindInvalidInput, assay.KindOf(err))
	}
}

func TestFilters(t *testing.T) {
	q := filled(t, 5)
	add(t, q, letter(5, assay.KindBadRequest))
	second := func(n time.Duration) time.Time { return epoch.Add(n * time.Second) }
	for _, c := range []struct {
		filter dlq.Filter
		want   []string
	}{
		{dlq.Filter{Reason: "validation"}, []string{"5"}},
		{dlq.Filter{Kind: assay.KindServer, From: second(3)}, []string{"3", "4"}},
		{dlq.Filter{Before: second(1)}, []string{"0"}},
		{dlq.Filter{After: id(1), Limit: 2}, []string{"2", "3"}},
		{dlq.Filter{Key: "4", Limit: 1}, []string{"4"}},
		{
			dlq.Filter{IDs: []string{id(5), id(3), id(1), id(3), id(0)}, Kind: assay.KindServer, From: second(1)},
			[]string{"1", "3"},
		},
		{dlq.Filter{Name: "other"}, nil},
	} {
		assert.Equal(t, c.want, keys(t, q, c.filter), "%+v", c.filter)
	}
	summary, err := q.Summary(t.Context(), dlq.Filter{})
	require.NoError(t, err)
	assert.Equal(t, "6 waiting: 5 vendor outage, 1 validation", summary.String())
}

func TestNothingIsTrimmed(t *testing.T) {
	report, err := filled(t, 10_050).Replay(t.Context(), succeed, &dlq.ReplayOptions{DryRun: true})
	require.NoError(t, err)
	require.Len(t, report.Selected, 10_050)
	assert.Equal(t, id(10_049), report.Selected[10_049])
}

func TestAlertsFireOnceAndClear(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		q := filled(t, 2)
		events := make(chan string, 10)
		ctx := assay.WithObserver(t.Context(), assay.ObserverFunc(func(_ context.Context, e assay.Event) {
			events <- string(e.Type) + " " + e.Message
		}))
		go func() { assert.NoError(t, q.Watch(ctx, &dlq.WatchOptions{Size: 13})) }()
		time.Sleep(time.Hour + time.Second)
		assert.Empty(t, events)
		for i := range 10 {
			add(t, q, letter(2+i, assay.KindBadRequest))
		}
		assert.Equal(t, "alert dead letters growing: 10 more within 15m0s; 12 waiting: 10 validation, 2 vendor outage",
			<-events)
		assert.Contains(t, <-events, "cleared dead letters growing")
		add(t, q, letter(99, assay.KindBadRequest))
		assert.Contains(t, <-events, "alert dead letters piling up: 13 waiting")
		assert.Contains(t, <-events, "alert dead letters unattended: the oldest has waited 24h0m0s")
	})
}
