package sqlite

import (
	"context"
	"database/sql"
	"errors"
	"time"

	driver "modernc.org/sqlite"
	codes "modernc.org/sqlite/lib"

	"github.com/assay/assay/adapter/internal/sqlstore"
)

// migrations are the steps of the schema. A released step never changes.
var migrations = []string{`
CREATE TABLE assay_records (
	kind TEXT NOT NULL, key TEXT NOT NULL, version TEXT NOT NULL, at INTEGER NOT NULL, expires INTEGER NOT NULL,
	labels TEXT NOT NULL, value TEXT NOT NULL, PRIMARY KEY (kind, key));
CREATE INDEX assay_records_at ON assay_records (kind, at, key);
CREATE INDEX assay_records_expires ON assay_records (expires) WHERE expires < 9223372036854775807;
CREATE TABLE assay_labels (
	kind TEXT NOT NULL, name TEXT NOT NULL, value TEXT NOT NULL, at INTEGER NOT NULL, key TEXT NOT NULL,
	PRIMARY KEY (kind, name, value, at, key)) WITHOUT ROWID;`,
}

const schemaVersion = "SELECT coalesce(max(version), 0) FROM assay_migrations"

func migrate(ctx context.Context, db *sql.DB, busy time.Duration) error {
	if err := enableWAL(ctx, db, busy); err != nil {
		return err
	}
	var version int
	if db.QueryRowContext(ctx, schemaVersion).Scan(&version) == nil && version == len(migrations) {
		return nil // Up to date, and found so without the write lock.
	}
	tx, err := db.BeginTx(ctx, nil)
	if err != nil {
		return err
	}
	defer func() { _ = tx.Rollback() }()
	const create = "CREATE TABLE IF NOT EXISTS assay_migrations (version INTEGER PRIMARY KEY)"
	if _, err := tx.ExecContext(ctx, create); err != nil {
		return err
	}
	if err := tx.QueryRowContext(ctx, schemaVersion).Scan(&version); err != nil {
		return err
	}
	pending, err := sqlstore.Pending(migrations, version)
	if err != nil {
		return err
	}
	const countStep = "INSERT INTO assay_migrations VALUES ((" + schemaVersion + ") + 1)"
	for _, step := range pending {
		if _, err := tx.ExecContext(ctx, step+countStep); err != nil {
			return err
		}
	}
	return tx.Commit()
}

// enableWAL retries by itself: when two processes switch a new file at once,
// SQLite fails one of them without waiting for the busy timeout.
func enableWAL(ctx context.Context, db *sql.DB, busy time.Duration) error {
	for deadline := time.Now().Add(busy); ; time.Sleep(10 * time.Millisecond) {
		_, err := db.ExecContext(ctx, "PRAGMA journal_mode = WAL")
		if !isBusy(err) || time.Now().After(deadline) {
			return err
		}
	}
}

func isBusy(err error) bool {
	e, ok := errors.AsType[*driver.Error](err)
	return ok && e.Code()&0xff == codes.SQLITE_BUSY
}
