package normalize_test

import (
	"context"
	"encoding/json"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/assay/assay"
	"github.com/assay/assay/assaytest"
	"github.com/assay/assay/chain"
	"github.com/assay/assay/normalize"
)

// weak has the right entity first, but scores below 0.6.
const weak = "Staatliches Bauhaus für Gestaltung"

func linkAll(t *testing.T, r *normalize.Registry, texts ...string) []normalize.Result {
	t.Helper()
	var mentions []normalize.Mention
	for _, text := range texts {
		mentions = append(mentions, normalize.Mention{Text: text})
	}
	results, err := r.LinkAll(t.Context(), mentions)
	require.NoError(t, err)
	return results
}

func TestTheModelSeesOpenMentionsInBatchesOnce(t *testing.T) {
	model := assaytest.NewScript(assaytest.Reply("```json\n{\"m1\":\"1\",\"m2\":\"none\"}\n```"),
		assaytest.Reply(`{"m1":"2"}`))
	opts := &normalize.Options{Model: model, BatchSize: 2}
	r, store := filled(t, opts)
	texts := []string{"TU Berlin", weak, "Qqq", "Technische Universität Bremen", weak, "HSD"}
	got := linkAll(t, r, texts...)

	require.Equal(t, 2, model.Calls())
	assert.NotContains(t, model.Requests()[0].System, "Bauhaus")
	assert.Less(t, got[1].Confidence, 0.6)
	assert.Equal(t, []string{"tub", "weimar", "", "", "weimar", ""},
		[]string{got[0].ID, got[1].ID, got[2].ID, got[3].ID, got[4].ID, got[5].ID})
	assert.Equal(t, normalize.DecisionNone, got[3].Decision)
	assert.Equal(t, normalize.DecisionReview, got[5].Decision, "a model cannot settle an ambiguous acronym")
	assert.Equal(t, "dus", got[5].Candidates[0].ID)
	assert.Equal(t, 2, got[1].Usage.Calls+got[3].Usage.Calls+got[4].Usage.Calls+got[5].Usage.Calls)
	assert.Empty(t, ok(t)(r.Get(t.Context(), "weimar")).Variants, "a pick does not teach")

	again := linkAll(t, open(t, store, opts), texts...)
	assert.Equal(t, 2, model.Calls(), "cached for other processes too")
	assert.Equal(t, "weimar", again[1].ID)
	assert.Positive(t, again[1].Origin.Age)

	data, err := json.Marshal(got)
	require.NoError(t, err)
	var back []normalize.Result
	require.NoError(t, json.Unmarshal(data, &back))
	assert.Equal(t, got, back)

	ok(t)(r.Reject(t.Context(), "weimar", weak))
	assert.NotContains(t, ids(link(t, r, weak)), "weimar", "a rejection beats the cache")
}

func TestAFailingModelLeavesTheMentionInReview(t *testing.T) {
	for kind, failing := range map[assay.Kind]assay.Provider{
		assay.KindOverloaded:      assaytest.Fail(assay.KindOverloaded),
		assay.KindTimeout:         assaytest.Hang(),
		assay.KindInvalidResponse: assaytest.Reply(`{"m1":"99"}`),
		assay.KindUnknown: assay.ProviderFunc(func(context.Context, *assay.Request) (*assay.Response, error) {
			panic("broken")
		}),
	} {
		synctest.Test(t, func(t *testing.T) {
			r, store := filled(t, &normalize.Options{Model: failing})
			res := link(t, r, weak)
			assert.Equal(t, normalize.DecisionReview, res.Decision)
			assert.Empty(t, res.ID)
			require.NotNil(t, res.ModelErr)
			assert.Equal(t, kind, res.ModelErr.Kind)
			healed := open(t, store, &normalize.Options{Model: assaytest.Reply(`{"m1":"1"}`)})
			assert.Equal(t, "weimar", link(t, healed, weak).ID, "failures are not cached")
		})
	}
}

func TestAnOutageIsWaitedForOnce(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r, _ := filled(t, &normalize.Options{Model: assaytest.Hang(), BatchSize: 1})
		start := time.Now()
		for _, res := range linkAll(t, r, weak, "HSD", "Universität Berlin") {
			assert.NotNil(t, res.ModelErr)
		}
		assert.Equal(t, 30*time.Second, time.Since(start))
	})
}

func TestPicksThatOnlyGoToReview(t *testing.T) {
	pick := assaytest.Reply(`{"m1":"1"}`)
	fallback, err := chain.Providers([]chain.Model{{Name: "first", Provider: assaytest.Fail(assay.KindAuth)},
		{Name: "second", Provider: pick}}, nil)
	require.NoError(t, err)
	for _, opts := range []normalize.Options{{Model: fallback}, {Model: pick, ReviewPicks: true}} {
		r, _ := filled(t, &opts)
		res := link(t, r, weak)
		assert.Equal(t, normalize.DecisionReview, res.Decision)
		assert.Contains(t, res.Reason, "picked by the model")
	}
}
