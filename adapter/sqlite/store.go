// Package sqlite is the embedded [assay.Store]: one file, no server and no cgo.
//
//	store, err := sqlite.Open(ctx, "assay.db", nil)
//	defer store.Close()
//
// A commit that has returned survives a crash and a power cut (WAL with
// synchronous=FULL), and concurrent commits share one flush. Several processes
// on one machine may use the file at once. It must not lie on a network drive.
package sqlite

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"iter"
	"net/url"
	"path/filepath"
	"strings"
	"time"

	_ "modernc.org/sqlite" // Registers the driver.

	"github.com/assay/assay"
	"github.com/assay/assay/adapter/internal/sqlstore"
	"github.com/assay/assay/internal/store/groupcommit"
)

// Options configure a [Store].
type Options struct {
	// BusyTimeout is how long a commit waits for another process's write before
	// it fails as unavailable. Zero means 30 seconds.
	BusyTimeout time.Duration
}

// Store is an [assay.Store] in a SQLite file.
type Store struct {
	grouped          assay.Store
	writer           *writer
	readers, writers *sql.DB
}

// Open opens or creates the file at path and brings its tables up to date. The
// tables' names start with "assay_", so the host may keep its own in the file.
func Open(ctx context.Context, path string, opts *Options) (*Store, error) {
	opts = cmp.Or(opts, &Options{})
	abs, err := filepath.Abs(path)
	if err != nil || path == "" || path == ":memory:" || opts.BusyTimeout < 0 {
		return nil, assay.Errorf(assay.KindInvalidInput,
			"sqlite: Open needs the path of a file, and a BusyTimeout that is not negative")
	}
	busy := cmp.Or(opts.BusyTimeout, 30*time.Second)
	file := url.URL{Scheme: "file", Path: "/" + strings.TrimPrefix(filepath.ToSlash(abs), "/")}
	name := fmt.Sprintf("%s?_txlock=immediate&_pragma=busy_timeout(%d)&_pragma=synchronous(FULL)&_pragma=fullfsync(1)",
		&file, busy.Milliseconds())

	s := &Store{}
	// Open fails only for an unknown driver. Without a limit, the log would keep its largest size.
	s.writers, _ = sql.Open("sqlite", name+"&_pragma=cache_size(-16000)&_pragma=journal_size_limit(16777216)")
	s.readers, _ = sql.Open("sqlite", name+"&_pragma=query_only(1)")
	s.writers.SetMaxOpenConns(1)
	s.readers.SetMaxOpenConns(8)
	s.readers.SetMaxIdleConns(8)
	s.writer = &writer{busy: busy, Reader: reader((&statements{db: s.readers, prepared: map[string]*sql.Stmt{}}).query)}
	if err = migrate(ctx, s.writers, busy); err == nil {
		err = s.writer.connect(ctx, s.writers)
	}
	if err != nil {
		_ = s.Close()
		return nil, sqlstore.Failure(ctx, fmt.Errorf("open %s: %w", path, err))
	}
	s.grouped = groupcommit.Wrap(s.writer)
	return s, nil
}

// Close closes the file. Later calls fail as unavailable.
func (s *Store) Close() error {
	s.writer.disconnect()
	return errors.Join(s.readers.Close(), s.writers.Close())
}

// Get implements [assay.Store].
func (s *Store) Get(ctx context.Context, kind, key string) (assay.Record, error) {
	return s.grouped.Get(ctx, kind, key)
}

// List implements [assay.Store].
func (s *Store) List(ctx context.Context, q assay.Query) iter.Seq2[assay.Record, error] {
	return s.grouped.List(ctx, q)
}

// Count implements [assay.Store].
func (s *Store) Count(ctx context.Context, q assay.Query, byLabel string) (map[string]int, error) {
	return s.grouped.Count(ctx, q, byLabel)
}

// CountLabel counts the records of a kind that have each of up to 100 values of a
// label, at one instant. It reads only an index, so it is much quicker than Count.
func (s *Store) CountLabel(ctx context.Context, kind, name string, values []string) (map[string]int, error) {
	return s.writer.CountLabel(ctx, kind, name, values)
}

// Commit implements [assay.Store].
func (s *Store) Commit(ctx context.Context, writes ...assay.Write) error {
	return s.grouped.Commit(ctx, writes...)
}

// Tx returns a Store inside the host's transaction on the same file, so that the
// host's rows and its records commit together. A failed Commit leaves tx usable.
// Open the host's database with "_txlock=immediate" and a busy timeout. While tx
// is open, commits to s itself wait for it.
func (s *Store) Tx(tx *sql.Tx) assay.Store { return &txStore{Reader: reader(tx.QueryContext), tx: tx} }
