package sqlite

import (
	"context"
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/assay/assay"
	"github.com/assay/assay/job"
)

// A cap on pages makes SQLite fail exactly as it does on a full disk.
func TestFullDiskIsNeverAcknowledged(t *testing.T) {
	s, err := Open(t.Context(), filepath.Join(t.TempDir(), "a.db"), nil)
	require.NoError(t, err)
	defer s.Close()
	jobs, err := job.New(s, "echo", func(_ context.Context, in string) (string, error) { return in, nil }, nil)
	require.NoError(t, err)
	_, err = s.writer.conn.ExecContext(t.Context(), "PRAGMA max_page_count = 40")
	require.NoError(t, err)

	stored, payload := 0, strings.Repeat("x", 20_000)
	for ; stored < 100; stored++ {
		if _, err = jobs.Submit(t.Context(), fmt.Sprint(stored), payload, nil); err != nil {
			break
		}
	}
	assert.Equal(t, assay.KindUnavailable, assay.KindOf(err))
	require.ErrorContains(t, err, "disk is full")
	require.Positive(t, stored)
	for i := range stored + 1 {
		_, err := jobs.Get(t.Context(), fmt.Sprint(i))
		assert.Equal(t, i < stored, err == nil, "job %d", i)
	}

	_, err = s.writer.conn.ExecContext(t.Context(), "PRAGMA max_page_count = 100000")
	require.NoError(t, err)
	_, err = jobs.Submit(t.Context(), fmt.Sprint(stored), payload, nil)
	assert.NoError(t, err, "with room again, the store carries on")
}
