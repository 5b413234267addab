package postgres

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/assay/assay"
	"github.com/assay/assay/adapter/internal/sqlstore"
)

// Every statement reaches its rows through a lateral lookup or ON CONFLICT, so
// that it uses the index even when its plan dates from an empty table. OFFSET 0
// keeps the planner from flattening a lookup into a join.
const (
	// lockRecords locks every key of a commit, in one order for all commits, so
	// that they cannot deadlock. An absent key gets an expired row to lock.
	lockRecords = `
INSERT INTO assay_records (kind, key, version, at, expires, labels, value)
SELECT kind, key, '', 0, 0, '', '' FROM unnest($1::text[], $2::text[]) AS w (kind, key)
ORDER BY kind COLLATE "C", key COLLATE "C"
ON CONFLICT (kind, key) DO UPDATE SET version = '' WHERE false`

	selectVersions = `
SELECT w.n, r.version, r.expires FROM unnest($1::text[], $2::text[]) WITH ORDINALITY AS w (kind, key, n),
LATERAL (SELECT version, expires FROM assay_records WHERE kind = w.kind AND key = w.key OFFSET 0) AS r`

	putRecords = `
INSERT INTO assay_records (kind, key, version, at, expires, labels, value)
SELECT * FROM unnest($1::text[], $2::text[], $3::text[], $4::bigint[], $5::bigint[], $6::text[], $7::text[])
ON CONFLICT (kind, key) DO UPDATE SET version = excluded.version, at = excluded.at, expires = excluded.expires,
	labels = excluded.labels, value = excluded.value`

	insertLabels = `
INSERT INTO assay_labels (kind, name, value, at, key)
SELECT w.kind, l.key, l.value, w.at, w.key
		FROM unnest($1::text[], $2::text[], $3::bigint[], $4::text[]) AS w (kind, key, at, labels),
LATERAL json_each_text(nullif(w.labels, '')::json) AS l`

	// indexesOnly holds until the transaction ends, or apply's last statement.
	indexesOnly  = "SELECT current_setting('enable_seqscan'), set_config('enable_seqscan', 'off', true)"
	restoreScans = "SELECT set_config('enable_seqscan', $1, true)"

	sweepExpired = `
WITH gone AS (
	DELETE FROM assay_records WHERE ctid = ANY (ARRAY (
		SELECT ctid FROM assay_records WHERE expires < 9223372036854775807 AND expires <= $1 LIMIT $2 FOR UPDATE SKIP LOCKED))
	RETURNING kind, key
), labels AS (DELETE FROM assay_labels l USING gone WHERE l.kind = gone.kind AND l.key = gone.key)
SELECT count(*) FROM gone`
)

func deleteFrom(table string) string {
	return "DELETE FROM " + table + ` WHERE ctid = ANY (ARRAY (
SELECT r.ctid FROM unnest($1::text[], $2::text[]) AS w (kind, key),
LATERAL (SELECT ctid FROM ` + table + " WHERE kind = w.kind AND key = w.key OFFSET 0) AS r))"
}

// keys are records' names as two arrays.
type keys struct{ kinds, keys []string }

func (k *keys) add(r *assay.Record) { k.kinds, k.keys = append(k.kinds, r.Kind), append(k.keys, r.Key) }

// apply checks every condition under row locks and then makes the writes, in two round trips.
func apply(ctx context.Context, tx pgx.Tx, writes []assay.Write) error {
	var all, changed, deleted, put keys
	var versions, labels, values []string
	var times, expiries []int64
	for i := range writes {
		r := &writes[i].Record
		all.add(r)
		switch writes[i].Op {
		case assay.OpPut:
			changed.add(r)
			put.add(r)
			versions, values = append(versions, r.Version), append(values, string(r.Value))
			labels = append(labels, sqlstore.EncodeLabels(r.Labels))
			times, expiries = append(times, r.Time.UnixMicro()), append(expiries, sqlstore.Expiry(r))
		case assay.OpDelete:
			changed.add(r)
			deleted.add(r)
		case assay.OpCheck:
		}
	}

	var check, change pgx.Batch
	var scans, version string
	var n, expires int64
	var conflict error
	check.Queue(indexesOnly).QueryRow(func(row pgx.Row) error { return row.Scan(&scans, nil) })
	check.Queue(lockRecords, all.kinds, all.keys)
	check.Queue(selectVersions, all.kinds, all.keys).Query(func(rows pgx.Rows) error {
		_, err := pgx.ForEachRow(rows, []any{&n, &version, &expires}, func() error {
			if conflict == nil {
				conflict = sqlstore.Holds(&writes[n-1], version, expires)
			}
			return nil
		})
		return err
	})
	if err := tx.SendBatch(ctx, &check).Close(); err != nil {
		return err
	}
	if conflict != nil {
		return conflict
	}
	change.Queue(deleteFrom("assay_labels"), changed.kinds, changed.keys)
	if len(deleted.keys) > 0 {
		change.Queue(deleteFrom("assay_records"), deleted.kinds, deleted.keys)
	}
	change.Queue(putRecords, put.kinds, put.keys, versions, times, expiries, labels, values)
	change.Queue(insertLabels, put.kinds, put.keys, times, labels)
	change.Queue(restoreScans, scans)
	return tx.SendBatch(ctx, &change).Close()
}

// sweep deletes a batch of expired records and returns their number. A failed
// sweep costs only space, until the next one.
func sweep(ctx context.Context, pool *pgxpool.Pool) (n int) {
	_ = pool.QueryRow(ctx, sweepExpired, pgx.QueryExecModeCacheDescribe, time.Now().UnixMicro(), sqlstore.SweepRows).Scan(&n)
	return n
}
