package postgres

import (
	"context"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgxpool"
)

// behindPooler reports whether pool connects to a pooler such as PgBouncer, which
// greets its clients with a process id of its own invention.
func behindPooler(ctx context.Context, pool *pgxpool.Pool) (behind bool, err error) {
	err = pool.AcquireFunc(ctx, func(conn *pgxpool.Conn) error {
		var pid uint32
		err := conn.QueryRow(ctx, "SELECT pg_backend_pid()", unnamed).Scan(&pid)
		behind = pid != conn.Conn().PgConn().PID()
		return err
	})
	return behind, err
}

// unnamedTx keeps River from naming prepared statements, which a pooler may lose.
type unnamedTx struct{ pgx.Tx }

func (t unnamedTx) Begin(ctx context.Context) (pgx.Tx, error) {
	tx, err := t.Tx.Begin(ctx)
	return unnamedTx{tx}, err
}

func (t unnamedTx) Exec(ctx context.Context, sql string, args ...any) (pgconn.CommandTag, error) {
	return t.Tx.Exec(ctx, sql, append([]any{unnamed}, args...)...)
}

func (t unnamedTx) Query(ctx context.Context, sql string, args ...any) (pgx.Rows, error) {
	return t.Tx.Query(ctx, sql, append([]any{unnamed}, args...)...)
}

func (t unnamedTx) QueryRow(ctx context.Context, sql string, args ...any) pgx.Row {
	return t.Tx.QueryRow(ctx, sql, append([]any{unnamed}, args...)...)
}
