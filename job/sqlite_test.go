package job_test

import (
	"context"
	"database/sql"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/assay/assay"
	"github.com/assay/assay/adapter/sqlite"
	"github.com/assay/assay/job"
)

func TestSubmitOnSQLite(t *testing.T) {
	ctx, path := t.Context(), filepath.Join(t.TempDir(), "shop.db")
	store, err := sqlite.Open(ctx, path, nil)
	require.NoError(t, err)
	defer store.Close()
	db, err := sql.Open("sqlite", path+"?_txlock=immediate&_pragma=busy_timeout(30000)")
	require.NoError(t, err)
	defer db.Close()
	j, err := job.New(store, "test", func(context.Context, []byte) (int, error) { return 0, nil }, nil)
	require.NoError(t, err)
	submit := func(key string, size int, prepare string) (*sql.Tx, error) {
		tx, err := db.BeginTx(ctx, nil)
		require.NoError(t, err)
		_, err = tx.ExecContext(ctx, prepare)
		require.NoError(t, err)
		_, err = j.Submit(ctx, key, make([]byte, size), &job.SubmitOptions{Tx: store.Tx(tx)})
		return tx, err
	}

	tx, err := submit("kept", 1, "SELECT 1")
	require.NoError(t, err)
	require.NoError(t, tx.Commit())
	tx, err = submit("rolled back", 1, "SELECT 1")
	require.NoError(t, err)
	require.NoError(t, tx.Rollback())
	tx, err = submit("no room", 1<<20, "PRAGMA max_page_count = 40")
	assert.Equal(t, assay.KindUnavailable, assay.KindOf(err))
	require.ErrorContains(t, err, "disk is full")
	_ = tx.Rollback() // SQLite may have done that already.
	counts, err := j.Counts(ctx, "")
	require.NoError(t, err)
	assert.Equal(t, job.Counts{Queued: 1}, counts)

	require.NoError(t, store.Close())
	_, err = j.Submit(ctx, "unreachable", nil, nil)
	assert.Equal(t, assay.KindUnavailable, assay.KindOf(err))
}
