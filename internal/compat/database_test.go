package compat_test

import (
	"bytes"
	"compress/gzip"
	"database/sql"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/jackc/pgx/v5/stdlib"
	"github.com/stretchr/testify/require"

	"github.com/assay/assay"
	"github.com/assay/assay/adapter/postgres"
	"github.com/assay/assay/adapter/sqlite"
	"github.com/assay/assay/internal/dev/testenv"
)

// engines open a database from what its dump returned, or an empty one from nil.
var engines = []struct {
	name, file string
	open       func(t *testing.T, dumped []byte) database
}{{"sqlite", "sqlite.db.gz", openSQLite}, {"postgres", "postgres.sql.gz", openPostgres}}

type database struct {
	store assay.Store
	sql   *sql.DB
	dump  func() []byte
}

func openSQLite(t *testing.T, dumped []byte) database {
	path := filepath.Join(t.TempDir(), "assay.db")
	require.NoError(t, os.WriteFile(path, dumped, 0o600))
	store, db := must(sqlite.Open(t.Context(), path, nil)), must(sql.Open("sqlite", path))
	t.Cleanup(func() { _, _ = db.Close(), store.Close() })
	return database{store, db, func() []byte {
		must(db.Exec("VACUUM INTO ?", path+".copy"))
		return must(os.ReadFile(path + ".copy"))
	}}
}

func openPostgres(t *testing.T, dumped []byte) database {
	url := testenv.Postgres(t)
	conn := must(pgx.Connect(t.Context(), url))
	must(conn.Exec(t.Context(), string(dumped)))
	require.NoError(t, conn.Close(t.Context()))
	pool := must(pgxpool.New(t.Context(), url))
	db := stdlib.OpenDBFromPool(pool)
	t.Cleanup(func() { _ = db.Close(); pool.Close() })
	return database{must(postgres.NewStore(t.Context(), pool)), db, func() []byte {
		program := testenv.Program(t, "pg_dump", "install PostgreSQL's client")
		text := must(exec.Command(program, "--no-owner", "--rows-per-insert=100", url).Output())
		return regexp.MustCompile(`(?m)^\\(un)?restrict .*\n`).ReplaceAll(text, nil) // Only psql knows these lines.
	}}
}

// kinds includes those of expired records.
func (d database) kinds(t *testing.T) (kinds []string) {
	rows := must(d.sql.Query("SELECT DISTINCT kind FROM assay_records"))
	defer rows.Close()
	for rows.Next() {
		kinds = append(kinds, "")
		require.NoError(t, rows.Scan(&kinds[len(kinds)-1]))
	}
	require.NoError(t, rows.Err())
	return kinds
}

// expireCaches lets pass now what would expire within fifty years, so that the
// test sees the same on every day.
func (d database) expireCaches(t *testing.T) {
	soon := time.Now().Add(century / 2).UnixMicro()
	const expire = "UPDATE assay_records SET expires = %d WHERE expires < %d"
	_, err := d.sql.Exec(fmt.Sprintf(expire, time.Now().UnixMicro(), soon))
	require.NoError(t, err)
}

func readGzip(t *testing.T, path string) []byte {
	data, err := os.ReadFile(path)
	require.NoError(t, err)
	return must(io.ReadAll(must(gzip.NewReader(bytes.NewReader(data)))))
}

func writeGzip(t *testing.T, path string, data []byte) {
	var packed bytes.Buffer
	w := must(gzip.NewWriterLevel(&packed, gzip.BestCompression))
	must(w.Write(data))
	require.NoError(t, w.Close())
	require.NoError(t, os.WriteFile(path, packed.Bytes(), 0o644))
}
