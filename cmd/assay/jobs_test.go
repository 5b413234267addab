package main

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/assay/assay/dlq"
	"github.com/assay/assay/job"
)

func TestPruningJobsAndLetters(t *testing.T) {
	h := newLetterHost(t)
	jobs := func(status int, args ...string) result {
		got := runCLI(t, "", append(append([]string{"jobs"}, args...), "--db", h.db)...)
		require.Equal(t, status, got.status, got.stderr)
		return got
	}
	stop := h.work()
	_, err := h.orders.Do(t.Context(), "good", "good")
	require.NoError(t, err)
	stop()
	assert.Equal(t, "NAME    QUEUED  RUNNING  DONE  DEAD\norders  0       0        1     8\n", jobs(0, "list").stdout)

	h.dlq(0, "", "resolve", dlq.ID(job.Source, "orders", "0"))
	h.dlq(2, "", "prune")
	assert.Contains(t, h.dlq(0, "", "prune", "--older-than", "1h").stderr, "deleted: 0")
	assert.Contains(t, h.dlq(0, "", "prune", "--older-than", "1ns").stderr, "deleted: 1")

	jobs(2, "prune", "orders")
	assert.Contains(t, jobs(0, "prune", "--older-than", "1ns", "order").stderr, "no job of this name")
	assert.Contains(t, jobs(0, "prune", "--older-than", "1h", "--dead", "orders").stderr, "0 done, 0 dead")
	assert.Contains(t, jobs(0, "prune", "--older-than", "1ns", "orders").stderr, "1 done, 0 dead")
	assert.JSONEq(t, `{"name":"orders","queued":0,"running":0,"done":0,"dead":8}`, jobs(0, "list", "--json").stdout)
	assert.Contains(t, jobs(0, "prune", "--older-than", "1ns", "--dead", "orders").stderr, "0 done, 8 dead")
	assert.Empty(t, jobs(0, "list").stdout+h.dlq(0, "", "list", "--status", "all").stdout)
}
