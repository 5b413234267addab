package extract_test

import (
	"context"
	"encoding/json"
	"errors"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/assay/assay"
	"github.com/assay/assay/assaytest"
	"github.com/assay/assay/chain"
	"github.com/assay/assay/extract"
)

var (
	nameReply = cite(`{"name":"Lernraum KI"}`, "/name", "Lernraum KI", 0.9)
	bothReply = cite(`{"name":"Lernraum KI","budget":1250000}`, "/name", "Lernraum KI", 0.9, "/budget", "1.250.000 €",
		0.9)
)

func TestAValueThatTheCheckKeepsRejectingGoesToReview(t *testing.T) {
	errSum := errors.New("the lines do not add up")
	good := assaytest.Reply(bothReply)
	chained, err := chain.Providers([]chain.Model{{Provider: good}}, nil)
	require.NoError(t, err)
	for name, c := range map[string]struct {
		model func() assay.Provider
		batch int
	}{
		"one call":   {model: func() assay.Provider { return good }},
		"a chain":    {model: func() assay.Provider { return chained }},
		"in batches": {model: func() assay.Provider { return good }, batch: 2},
		"then prose": {model: func() assay.Provider { return script(bothReply, "Sorry.", "Sorry.", "Sorry.") }},
		"then down": {model: func() assay.Provider {
			return assaytest.NewScript(good, assaytest.Fail(assay.KindServer))
		}},
		"in batches, then down": {batch: 2, model: func() assay.Provider {
			return assaytest.NewScript(good, good, assaytest.Fail(assay.KindServer))
		}},
	} {
		run := func(partial bool) (*extract.Result[project], error) {
			e, err := extract.New[project](c.model(), &extract.Options{
				NoJudge: true, Partial: partial, BatchSize: c.batch,
			})
			require.NoError(t, err)
			return e.WithCheck(func(context.Context, project) error { return errSum }).Extract(t.Context(), doc)
		}
		res, err := run(true)
		require.NoError(t, err, name)
		assert.Equal(t, project{Name: "Lernraum KI", Budget: new(1250000)}, res.Value, name)
		assert.Equal(t, []string{"/budget", "/name"}, res.Review(), name)
		budget := res.Fields["/budget"]
		assert.Equal(t, []any{extract.ReasonCheck, errSum.Error(), "1.250.000 €"},
			[]any{budget.Reason, budget.Detail, budget.Quote}, name)

		_, err = run(false)
		assert.Error(t, err, name)
	}
}

func TestAnOutageDegradesTheResult(t *testing.T) {
	for _, c := range []struct {
		judge assay.Provider
		down  bool
	}{
		{assaytest.Fail(assay.KindOverloaded), true},
		{assaytest.Fail(assay.KindAuth), true},
		{assaytest.Reply("Looks fine."), false},
		{script(rule("/name", "HIGH", 1, nil)), false},
	} {
		res := mustExtract[project](t, script(nameReply), extract.Options{Judge: c.judge}, doc)
		var stored *extract.Result[project]
		require.NoError(t, json.Unmarshal([]byte(toJSON(res)), &stored))
		assert.Equal(t, c.down, stored.Origin.Degraded)
		if assert.Equal(t, c.down, stored.Outage() != nil) && c.down {
			assert.ErrorContains(t, stored.Outage(), "phase two")
		}
	}

	model := assaytest.NewScript(assaytest.Reply(nameReply), assaytest.Fail(assay.KindServer))
	res := mustExtract[project](t, model, extract.Options{NoJudge: true, Partial: true, BatchSize: 2}, doc)
	assert.True(t, res.Fields["/name"].Accepted)
	assert.True(t, assay.Temporary(res.Outage()))
}
