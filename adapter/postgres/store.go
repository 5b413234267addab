// Package postgres is an [assay.Store] and an [assay.Queue] on the host's pgx
// pool, for services that run on several machines.
//
//	store, err := postgres.NewStore(ctx, pool)
//	queue, err := postgres.NewQueue(ctx, pool, nil)
//
// Both create and migrate their own tables, safely when several processes start
// together. Once the tables are in place, a role that may only read and write their
// rows will do. The host closes the pool.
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
	if err := migrate(ctx, pool, migrateStore); err != nil {
		return nil, sqlstore.Failure(ctx, err)
	}
	return s, nil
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

// CountLabel counts the records of a kind that have each of up to 100 values of a
// label, at one instant. It reads only an index, so it is much quicker than Count.
func (s *Store) CountLabel(ctx context.Context, kind, name string, values []string) (map[string]int, error) {
	return s.read.CountLabel(ctx, kind, name, values)
}

// Commit implements [assay.Store].
func (s *Store) Commit(ctx context.Context, writes ...assay.Write) error {
	if err := assay.ValidateWrites(writes); err != nil {
		return err
	}
	err := s.pool.AcquireFunc(ctx, func(conn *pgxpool.Conn) error { return commit(ctx, conn.Conn(), writes, false) })
	if err != nil {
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
	err := pgx.BeginFunc(ctx, t.tx, func(savepoint pgx.Tx) error { return commit(ctx, savepoint.Conn(), writes, true) })
	return sqlstore.Failure(ctx, err)
}

// unnamed has each query planned anew, since a plan cached while the tables were small
// scans them whole. It also leaves no prepared statement for a pooler to lose.
const unnamed = pgx.QueryExecModeCacheDescribe

func reader(db interface {
	Query(context.Context, string, ...any) (pgx.Rows, error)
},
) sqlstore.Reader {
	return func(ctx context.Context, sql string, args []any, read func(sqlstore.Rows) error) error {
		rows, err := db.Query(ctx, sql, append([]any{unnamed}, args...)...)
		if err != nil {
			return err
		}
		defer rows.Close()
		return read(rows)
	}
}
