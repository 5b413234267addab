package main

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/assay/assay"
	"github.com/assay/assay/extract"
	"github.com/assay/assay/internal/eval"
)

// The digest in this line of an "eval --results" file was written by the first release.
func TestReleasedResultsAreReused(t *testing.T) {
	const line = `{"format":1,"contestant":"ollama:m","id":"d","input":"c30ed1e09f05dbc4","seconds":1}`
	path := filepath.Join(t.TempDir(), "results.jsonl")
	require.NoError(t, os.WriteFile(path, []byte(line+"\n"), 0o600))
	journal, err := eval.OpenJournal(path)
	require.NoError(t, err)
	defer func() { assert.NoError(t, journal.Close()) }()

	var c evalCommand
	c.models, c.opts = []string{"ollama:m"}, extract.Options{Attempts: 4, Threshold: 0.6, Window: 32_000}
	who, err := c.contestants(extract.Fields{{Name: "city", Extract: "The city", Required: true}})
	require.NoError(t, err)
	_, found := journal.Stored(who[0], eval.Case{ID: "d", Doc: &assay.Document{Text: "Wir sitzen in Köln."}})
	assert.True(t, found)
}
