// Package postgres is an [assay.Store] and an [assay.Queue] on the host's pgx
// pool, for services that run on several machines.
//
//	store, err := postgres.NewStore(ctx, pool)
//	queue, err := postgres.NewQueue(ctx, pool, nil)
//
// Both create and migrate their own tables, safely when several processes start
// together. The host closes the pool.
package postgres

import (
	"context"
	"iter"
	"sync"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/assay/assay"
	"github.com/assay/assay/adapter/internal/sqlstore"
)

// migrations are the steps of the schema. A released step never changes.
var migrations = []string{`
CREATE TABLE assay_records (
	kind text COLLATE "C", key text COLLATE "C", version text NOT NULL, at bigint NOT NULL, expires bigint NOT NULL,
	labels text COLLATE "C" NOT NULL, value text NOT NULL, PRIMARY KEY (kind, key));
CREATE INDEX assay_records_at ON assay_records (kind, at, key);
CREATE INDEX assay_records_expires ON assay_records (expires) WHERE expires < 9223372036854775807;
CREATE TABLE assay_labels (
	kind text COLLATE "C", name text COLLATE "C", value text COLLATE "C", at bigint, key text COLLATE "C",
	PRIMARY KEY (kind, name, value, at, key));
CREATE INDEX assay_labels_record ON assay_labels (kind, key);`,
}

// migrationLock is the advisory lock that migrating processes take in turn:
// "assay" in ASCII.
const migrationLock = 0x6173736179

// Store is an [assay.Store] in PostgreSQL.
type Store struct {
	pool    *pgxpool.Pool
	read    sqlstore.Reader
	sweeper sqlstore.Sweeper
}

// NewStore returns a Store whose tables, all named "assay_…", lie in the first
// schema of the pool's search path.
func NewStore(ctx context.Context, pool *pgxpool.Pool) (*Store, error) {
	if pool == nil {
		return nil, assay.Errorf(assay.KindInvalidInput, "postgres: the pool is nil")
	}
	s := &Store{pool: pool, read: reader(pool)}
	if err := s.transact(ctx, func(tx pgx.Tx) error { return migrate(ctx, tx) }); err != nil {
		return nil, sqlstore.Failure(ctx, err)
	}
	return s, nil
}

func migrate(ctx context.Context, tx pgx.Tx) error {
	const schemaVersion = "SELECT coalesce(max(version), 0) FROM assay_migrations"
	if _, err := tx.Exec(ctx, "SELECT pg_advisory_xact_lock($1)", int64(migrationLock)); err != nil {
		return err
	}
	if _, err := tx.Exec(ctx, "CREATE TABLE IF NOT EXISTS assay_migrations (version integer PRIMARY KEY)"); err != nil {
		return err
	}
	var version int
	if err := tx.QueryRow(ctx, schemaVersion).Scan(&version); err != nil {
		return err
	}
	pending, err := sqlstore.Pending(migrations, version)
	for i := 0; i < len(pending) && err == nil; i++ {
		_, err = tx.Exec(ctx, pending[i]+"INSERT INTO assay_migrations VALUES (("+schemaVersion+") + 1)")
	}
	return err
}

func (s *Store) transact(ctx context.Context, work func(pgx.Tx) error) error {
	return pgx.BeginTxFunc(ctx, s.pool, pgx.TxOptions{IsoLevel: pgx.ReadCommitted}, work)
}

// Get implements [assay.Store].
func (s *Store) Get(ctx context.Context, kind, key string) (assay.Record, error) {
	return s.read.Get(ctx, kind, key)
}

// List implements [assay.Store].
func (s *Store) List(ctx context.Context, q assay.Query) iter.Seq2[assay.Record, error] {
	return s.read.List(ctx, q)
}

// Count implements [assay.Store].
func (s *Store) Count(ctx context.Context, q assay.Query, byLabel string) (map[string]int, error) {
	return s.read.Count(ctx, q, byLabel)
}

// Commit implements [assay.Store].
func (s *Store) Commit(ctx context.Context, writes ...assay.Write) error {
	if err := assay.ValidateWrites(writes); err != nil {
		return err
	}
	if err := s.transact(ctx, func(tx pgx.Tx) error { return apply(ctx, tx, writes) }); err != nil {
		return sqlstore.Failure(ctx, err)
	}
	s.sweeper.Run(func() int { return sweep(ctx, s.pool) })
	return nil
}

// Tx returns a Store inside the host's transaction, so that the host's rows and
// its records commit together. A failed Commit leaves tx usable. The records
// that it writes stay locked until tx ends.
func (s *Store) Tx(tx pgx.Tx) assay.Store {
	t := &txStore{tx: tx}
	read := reader(tx)
	t.Reader = func(ctx context.Context, sql string, args []any, use func(sqlstore.Rows) error) error {
		t.mu.Lock()
		defer t.mu.Unlock()
		return read(ctx, sql, args, use)
	}
	return t
}

type txStore struct {
	sqlstore.Reader
	mu sync.Mutex // A transaction runs one statement at a time.
	tx pgx.Tx
}

func (*txStore) InTransaction() bool { return true }

func (t *txStore) Commit(ctx context.Context, writes ...assay.Write) error {
	if err := assay.ValidateWrites(writes); err != nil {
		return err
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	err := pgx.BeginFunc(ctx, t.tx, func(savepoint pgx.Tx) error { return apply(ctx, savepoint, writes) })
	return sqlstore.Failure(ctx, err)
}

func reader(db interface {
	Query(context.Context, string, ...any) (pgx.Rows, error)
},
) sqlstore.Reader {
	return func(ctx context.Context, sql string, args []any, read func(sqlstore.Rows) error) error {
		// Each query is planned anew: a plan cached while the tables were small scans them whole.
		rows, err := db.Query(ctx, sql, append([]any{pgx.QueryExecModeCacheDescribe}, args...)...)
		if err != nil {
			return err
		}
		defer rows.Close()
		return read(rows)
	}
}
