// Package opendb opens the store or queue that a path or URL names, for programs
// that take it from a flag or a configuration file. It links the drivers of
// SQLite, PostgreSQL and Redis; a program that needs one can use its adapter alone.
//
// As in every program that uses pgx, what a PostgreSQL URL leaves out comes from
// the driver's defaults, which include PGPASSWORD and the password file.
package opendb

import (
	"context"
	"strings"

	"github.com/jackc/pgx/v5/pgxpool"
	goredis "github.com/redis/go-redis/v9"

	"github.com/assay/assay"
	"github.com/assay/assay/adapter/postgres"
	"github.com/assay/assay/adapter/redis"
	"github.com/assay/assay/adapter/sqlite"
)

// Store opens a PostgreSQL URL or the path of a SQLite file, and returns
// the store with the function that closes it. It creates a missing file.
func Store(ctx context.Context, dsn string) (assay.Store, func() error, error) {
	if isPostgres(dsn) {
		return onPool(ctx, dsn, func(pool *pgxpool.Pool) (assay.Store, error) { return postgres.NewStore(ctx, pool) })
	}
	if !IsFile(dsn) {
		return nil, nil, assay.Errorf(assay.KindInvalidInput,
			"a database is the path of a SQLite file or a postgres:// URL")
	}
	store, err := sqlite.Open(ctx, dsn, nil)
	if err != nil {
		return nil, nil, err
	}
	return store, store.Close, nil
}

// Queue opens a PostgreSQL URL as River or a Redis URL as streams, and
// returns the queue with the function that closes it.
func Queue(ctx context.Context, url string) (assay.Queue, func() error, error) {
	if isPostgres(url) {
		return onPool(ctx, url, func(pool *pgxpool.Pool) (assay.Queue, error) {
			return postgres.NewQueue(ctx, pool, nil)
		})
	}
	opts, err := goredis.ParseURL(url)
	if err != nil { // Its text would repeat the password.
		return nil, nil, assay.Errorf(assay.KindInvalidInput, "a queue is a postgres:// or redis:// URL")
	}
	client := goredis.NewClient(opts)
	queue, err := redis.NewQueue(client, nil)
	return queue, client.Close, err
}

// IsFile reports whether dsn is a path and not a URL. A program that only reads
// can then refuse a mistyped path, for which [Store] would create an empty store.
func IsFile(dsn string) bool { return !strings.Contains(dsn, "://") }

func isPostgres(url string) bool {
	return strings.HasPrefix(url, "postgres://") || strings.HasPrefix(url, "postgresql://")
}

func onPool[T any](ctx context.Context, url string, open func(*pgxpool.Pool) (T, error)) (T, func() error, error) {
	var zero T
	pool, err := pgxpool.New(ctx, url)
	if err != nil {
		return zero, nil, assay.Errorf(assay.KindInvalidInput, "%w", err)
	}
	opened, err := open(pool)
	if err != nil {
		pool.Close()
		return zero, nil, err
	}
	return opened, func() error { pool.Close(); return nil }, nil
}
