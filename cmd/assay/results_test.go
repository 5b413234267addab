package main

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/assay/assay"
	"github.com/assay/assay/assaytest"
	"github.com/assay/assay/eval"
	"github.com/assay/assay/extract"
)

// The digest in this line of an "eval --results" file was written by the first release.
func TestReleasedResultsAreReused(t *testing.T) {
	const line = `{"format":1,"contestant":"ollama:m","id":"d","input":"c30ed1e09f05dbc4","seconds":1,` +
		`"result":{"value":{"city":"Köln"},"fields":{"/city":{"accepted":true,"value":"Köln","confidence":0.9}}}}`
	var c evalCommand
	c.results = extractFixture(t, "results.jsonl", line+"\n")
	c.opts = extract.Options{Attempts: 4, Threshold: 0.6, Window: 32_000}
	fields := extract.Fields{{Name: "city", Extract: "The city", Required: true}}
	who, err := c.contestant("ollama:m", fields)
	require.NoError(t, err)

	unasked, err := extract.NewFields(assaytest.NewScript(), fields, nil)
	require.NoError(t, err)
	report, err := eval.Run(t.Context(), unasked, []eval.Example{
		{ID: "d", Document: &assay.Document{Text: "Wir sitzen in Köln."}, Labels: map[string]string{"city": "Köln"}},
	}, &who.opts)
	require.NoError(t, err)
	assert.Equal(t, 1, report.All.Found)
}
