package postgres

import (
	"context"
	"errors"
	"fmt"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/riverqueue/river/riverdriver/riverpgxv5"
	"github.com/riverqueue/river/rivermigrate"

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

// migrate calls step, in a transaction each time, until it has nothing left to do.
// A step reads before it creates, so that tables in place need no right to create
// them. The lock ends with the transaction, as it must behind a pooler.
func migrate(ctx context.Context, pool *pgxpool.Pool, step func(context.Context, pgx.Tx) (done bool, err error)) error {
	lock := fmt.Sprintf("SET LOCAL idle_in_transaction_session_timeout = %d; SELECT pg_advisory_xact_lock(%d)",
		2*stallTimeout.Milliseconds(), int64(migrationLock))
	var err error
	for done := false; !done && err == nil; {
		err = pgx.BeginTxFunc(ctx, pool, pgx.TxOptions{IsoLevel: pgx.ReadCommitted}, func(tx pgx.Tx) (err error) {
			if _, err = tx.Exec(ctx, lock); err == nil {
				done, err = step(ctx, tx)
			}
			return err
		})
	}
	if e, ok := errors.AsType[*pgconn.PgError](err); ok && e.Code == "42501" { // insufficient_privilege
		return fmt.Errorf("%w: open the database once with a role that may create its tables, "+
			"and grant this role their use", err)
	}
	return err
}

func migrateStore(ctx context.Context, tx pgx.Tx) (done bool, err error) {
	const schemaVersion = "SELECT coalesce(max(version), 0) FROM assay_migrations"
	const find = "SELECT EXISTS (SELECT FROM pg_tables WHERE schemaname = current_schema() AND tablename = $1)"
	var exists bool
	if err := tx.QueryRow(ctx, find, unnamed, "assay_migrations").Scan(&exists); err != nil {
		return false, err
	}
	if !exists {
		if _, err := tx.Exec(ctx, "CREATE TABLE assay_migrations (version integer PRIMARY KEY)"); err != nil {
			return false, err
		}
	}
	var version int
	if err := tx.QueryRow(ctx, schemaVersion, unnamed).Scan(&version); err != nil {
		return false, err
	}
	pending, err := sqlstore.Pending(migrations, version)
	for i := 0; i < len(pending) && err == nil; i++ {
		_, err = tx.Exec(ctx, pending[i]+"INSERT INTO assay_migrations VALUES (("+schemaVersion+") + 1)")
	}
	return true, err
}

// migrate makes one of River's migrations, since some cannot share a transaction.
func (q *Queue) migrate(ctx context.Context, tx pgx.Tx) (done bool, err error) {
	const find = "SELECT EXISTS (SELECT FROM pg_namespace WHERE nspname = $1)"
	var exists bool
	if err := tx.QueryRow(ctx, find, unnamed, q.opts.Schema).Scan(&exists); err != nil {
		return false, err
	}
	if !exists {
		if _, err := tx.Exec(ctx, "CREATE SCHEMA "+pgx.Identifier{q.opts.Schema}.Sanitize()); err != nil {
			return false, err
		}
	}
	config := &rivermigrate.Config{Schema: q.opts.Schema, Logger: q.opts.Logger}
	migrator, err := rivermigrate.New(riverpgxv5.New(q.pool), config)
	if err != nil {
		return false, err
	}
	tx = q.forRiver(tx)
	if state, err := migrator.ValidateTx(ctx, tx, nil); err != nil || state.OK {
		return true, err
	}
	//nolint:staticcheck // It is deprecated for putting several steps into one transaction.
	_, err = migrator.MigrateTx(ctx, tx, rivermigrate.DirectionUp, &rivermigrate.MigrateOpts{MaxSteps: 1})
	return false, err
}
