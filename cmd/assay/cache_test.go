package main

import (
	"context"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/assay/assay"
	"github.com/assay/assay/adapter/sqlite"
	"github.com/assay/assay/chain"
)

func TestCachePrune(t *testing.T) {
	db := filepath.Join(t.TempDir(), "assay.db")
	assert.Contains(t, runCLI(t, "", "cache", "prune", "--db", db, "--older-than", "1h").stderr, "no database")
	store, err := sqlite.Open(t.Context(), db, nil)
	require.NoError(t, err)
	defer store.Close()
	c, err := chain.New([]chain.Tier[int, int]{
		{Name: "model", Run: func(_ context.Context, in int) (int, error) { return in, nil }},
		chain.Cache[int, int]("cache", store, nil),
	}, nil)
	require.NoError(t, err)
	_, err = c.Run(t.Context(), 1)
	require.NoError(t, err)
	require.NoError(t, c.Disable("model"))

	assert.Contains(t, runCLI(t, "", "cache", "prune", "--db", db).stderr, "--older-than is required")
	assert.Contains(t, runCLI(t, "", "cache", "prune", "--db", db, "--older-than", "1h").stderr, "deleted: 0")
	_, err = c.Run(t.Context(), 1)
	require.NoError(t, err)
	assert.Contains(t, runCLI(t, "", "cache", "prune", "--db", db, "--older-than", "1ns").stderr, "deleted: 1")
	_, err = c.Run(t.Context(), 1)
	assert.Equal(t, assay.KindNotFound, assay.KindOf(err))
}
