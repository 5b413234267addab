package sqlite_test

import (
	"context"
	"database/sql"
	"fmt"
	"os"
	"path/filepath"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/assay/assay"
	"github.com/assay/assay/adapter/sqlite"
	"github.com/assay/assay/assaytest"
)

func open(t *testing.T, path string) *sqlite.Store {
	t.Helper()
	s, err := sqlite.Open(t.Context(), path, nil)
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, s.Close()) })
	return s
}

func hostDB(t *testing.T, path string) *sql.DB {
	t.Helper()
	db, err := sql.Open("sqlite", path+"?_txlock=immediate&_pragma=busy_timeout(30000)")
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, db.Close()) })
	return db
}

func put(key string) assay.Write {
	return assay.Write{Record: assay.Record{Kind: "k", Key: key, Value: []byte("1"), Version: assay.NewVersion()}}
}

func TestStore(t *testing.T) {
	s := open(t, filepath.Join(t.TempDir(), "Größe 100% #1?.db"))
	assaytest.TestStore(t, func(*testing.T) assay.Store { return s })
}

func TestStoresOpenTogetherAndShareTheFile(t *testing.T) {
	path := filepath.Join(t.TempDir(), "a.db")
	var opening sync.WaitGroup
	for i := range 6 {
		opening.Go(func() {
			s, err := sqlite.Open(t.Context(), path, nil)
			if assert.NoError(t, err) {
				assert.NoError(t, s.Commit(t.Context(), put(fmt.Sprint(i))))
				assert.NoError(t, s.Close())
			}
		})
	}
	opening.Wait()
	counts, err := open(t, path).Count(t.Context(), assay.Query{Kind: "k"}, "")
	require.NoError(t, err)
	assert.Equal(t, 6, counts[""])
}

func TestHostTransaction(t *testing.T) {
	path := filepath.Join(t.TempDir(), "a.db")
	s, db := open(t, path), hostDB(t, path)
	for _, commit := range []bool{false, true} {
		tx, err := db.Begin()
		require.NoError(t, err)
		_, err = tx.Exec("CREATE TABLE orders (id)")
		require.NoError(t, err)
		require.NoError(t, s.Tx(tx).Commit(t.Context(), put("a")))
		assert.Equal(t, assay.KindConflict, assay.KindOf(s.Tx(tx).Commit(t.Context(), put("b"), put("a"))))
		_, err = s.Tx(tx).Get(t.Context(), "k", "a")
		require.NoError(t, err)
		if commit {
			require.NoError(t, tx.Commit())
		} else {
			require.NoError(t, tx.Rollback())
		}
		counts, err := s.Count(t.Context(), assay.Query{Kind: "k"}, "")
		require.NoError(t, err)
		_, err = db.Exec("SELECT * FROM orders")
		assert.Equal(t, commit, err == nil)
		assert.Equal(t, commit, counts[""] == 1)
	}
}

func TestAFrozenWriterHoldsUpOnlyWrites(t *testing.T) {
	path := filepath.Join(t.TempDir(), "a.db")
	s, err := sqlite.Open(t.Context(), path, &sqlite.Options{BusyTimeout: time.Hour})
	require.NoError(t, err)
	defer s.Close()
	impatient, err := sqlite.Open(t.Context(), path, &sqlite.Options{BusyTimeout: 150 * time.Millisecond})
	require.NoError(t, err)
	defer impatient.Close()
	frozen, err := hostDB(t, path).Begin()
	require.NoError(t, err)

	ctx, cancel := context.WithTimeout(t.Context(), 150*time.Millisecond)
	defer cancel()
	assert.Equal(t, assay.KindTimeout, assay.KindOf(s.Commit(ctx, put("a"))))
	assert.Equal(t, assay.KindUnavailable, assay.KindOf(impatient.Commit(t.Context(), put("a"))))
	_, err = s.Get(t.Context(), "k", "a")
	assert.Equal(t, assay.KindNotFound, assay.KindOf(err))
	require.NoError(t, frozen.Rollback())
	assert.NoError(t, s.Commit(t.Context(), put("a")))
}

func TestExpiredRecordsAreDeleted(t *testing.T) {
	path := filepath.Join(t.TempDir(), "a.db")
	w := put("old")
	w.Record.Expires, w.Record.Labels = time.Now().Add(-time.Hour), map[string]string{"a": "b"}
	require.NoError(t, open(t, path).Commit(t.Context(), w, put("kept")))
	var rows int
	const countRows = "SELECT (SELECT count(*) FROM assay_records) + (SELECT count(*) FROM assay_labels)"
	require.NoError(t, hostDB(t, path).QueryRow(countRows).Scan(&rows))
	assert.Equal(t, 1, rows)
}

func TestOpenRefuses(t *testing.T) {
	dir := t.TempDir()
	newer, text := filepath.Join(dir, "newer.db"), filepath.Join(dir, "notes.txt")
	open(t, newer)
	_, err := hostDB(t, newer).Exec("INSERT INTO assay_migrations VALUES (99)")
	require.NoError(t, err)
	require.NoError(t, os.WriteFile(text, []byte("not a database, but long enough to look"), 0o600))
	for path, want := range map[string]string{
		newer:                            "upgrade assay",
		text:                             "not a database",
		filepath.Join(dir, "no", "a.db"): "unable to open",
		"":                               "path of a file",
	} {
		_, err := sqlite.Open(t.Context(), path, nil)
		assert.ErrorContains(t, err, want)
	}
}

func Example() {
	ctx := context.Background()
	dir, _ := os.MkdirTemp("", "example")
	defer os.RemoveAll(dir)
	store, err := sqlite.Open(ctx, filepath.Join(dir, "assay.db"), nil)
	if err != nil {
		fmt.Println(err)
		return
	}
	defer store.Close()

	order := assay.Record{Kind: "order", Key: "A-17", Value: []byte(`{"total":42}`), Version: assay.NewVersion()}
	fmt.Println(store.Commit(ctx, assay.Write{Record: order, If: assay.IfAbsent}))
	fmt.Println(assay.KindOf(store.Commit(ctx, assay.Write{Record: order, If: assay.IfAbsent})))
	// Output:
	// <nil>
	// conflict
}
