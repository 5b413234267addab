package postgres

import (
	"context"
	"strconv"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/assay/assay"
	"github.com/assay/assay/adapter/internal/sqlstore"
)

// Every statement reaches its rows through a lateral lookup or ON CONFLICT, so
// that it uses the index even when the statistics date from an empty table. OFFSET 0
// keeps the planner from flattening a lookup into a join.
const (
	begin = "BEGIN ISOLATION LEVEL READ COMMITTED"

	// ownSettings end the session of a client that stalls in its transaction.
	ownSettings = `
SELECT set_config('idle_in_transaction_session_timeout', $1::bigint::text, true),
	set_config('enable_seqscan', 'off', true)`

	// guestSettings hold in the host's transaction until hostSettings.
	guestSettings = `
SELECT set_config('assay.scans', current_setting('enable_seqscan'), true), set_config('enable_seqscan', 'off', true)`
	hostSettings = "SELECT set_config('enable_seqscan', current_setting('assay.scans'), true)"

	// lockRecords locks every key of a commit, in one order for all commits, so
	// that they cannot deadlock. An absent key gets an expired row to lock.
	lockRecords = `
INSERT INTO assay_records (kind, key, version, at, expires, labels, value)
SELECT kind, key, '', 0, 0, '', '' FROM unnest($1::text[], $2::text[]) AS w (kind, key)
ORDER BY kind COLLATE "C", key COLLATE "C"
ON CONFLICT (kind, key) DO UPDATE SET version = '' WHERE false`

	// findConflict gives the number of the first write whose condition fails, or 0,
	// and leaves it for changeRecords.
	findConflict = `
SELECT set_config('assay.conflict', coalesce(min(w.n), 0)::text, true)
FROM unnest($1::text[], $2::text[], $3::text[]) WITH ORDINALITY AS w (kind, key, wanted, n),
LATERAL (SELECT version, expires FROM assay_records WHERE kind = w.kind AND key = w.key OFFSET 0) AS r
WHERE w.wanted NOT IN ('*', CASE WHEN r.expires > $4::bigint THEN r.version ELSE '' END)`

	// changeRecords deletes the records that come without a version, and puts the
	// others. Counting the old labels removes them before the new ones are inserted.
	changeRecords = `
WITH w AS (
	SELECT * FROM unnest($1::text[], $2::text[], $3::text[], $4::bigint[], $5::bigint[], $6::text[], $7::text[])
		AS w (kind, key, version, at, expires, labels, value)
	WHERE current_setting('assay.conflict') = '0'
), old_labels AS (
	DELETE FROM assay_labels WHERE ctid = ANY (ARRAY (SELECT r.ctid FROM w,
		LATERAL (SELECT ctid FROM assay_labels WHERE kind = w.kind AND key = w.key OFFSET 0) AS r))
	RETURNING 1
), deleted AS (
	DELETE FROM assay_records WHERE ctid = ANY (ARRAY (SELECT r.ctid FROM w,
		LATERAL (SELECT ctid FROM assay_records WHERE kind = w.kind AND key = w.key OFFSET 0) AS r
		WHERE w.version = ''))
), put AS (
	INSERT INTO assay_records (kind, key, version, at, expires, labels, value) SELECT * FROM w WHERE version <> ''
	ON CONFLICT (kind, key) DO UPDATE SET version = excluded.version, at = excluded.at, expires = excluded.expires,
		labels = excluded.labels, value = excluded.value
)
INSERT INTO assay_labels (kind, name, value, at, key)
SELECT w.kind, l.key, l.value, w.at, w.key FROM w, LATERAL json_each_text(nullif(w.labels, '')::json) AS l
WHERE (SELECT count(*) FROM old_labels) >= 0`

	sweepExpired = `
WITH gone AS (
	DELETE FROM assay_records WHERE ctid = ANY (ARRAY (
		SELECT ctid FROM assay_records WHERE expires < 9223372036854775807 AND expires <= $1
		LIMIT $2 FOR UPDATE SKIP LOCKED))
	RETURNING kind, key
), labels AS (DELETE FROM assay_labels l USING gone WHERE l.kind = gone.kind AND l.key = gone.key)
SELECT count(*) FROM gone`
)

// stallTimeout is how long the server waits for the rest of a transaction of ours.
// A commit gets a further second for each megabyte that it sends.
const stallTimeout = 5 * time.Second

// commit checks every condition under row locks and then makes the writes, in a
// transaction of its own or as a guest in the open one. The server decides on the
// conditions itself, so it holds no lock while it waits for an answer from us.
func commit(ctx context.Context, conn *pgx.Conn, writes []assay.Write, guest bool) error {
	var allKinds, allKeys, conditions, kinds, keys, versions, labels, values []string
	var times, expiries []int64
	size := 0
	for i := range writes {
		w, r := &writes[i], writes[i].Record
		allKinds, allKeys, conditions = append(allKinds, r.Kind), append(allKeys, r.Key), append(conditions, w.If)
		if w.Op == assay.OpCheck {
			continue
		}
		if w.Op == assay.OpDelete {
			r = assay.Record{Kind: r.Kind, Key: r.Key}
		}
		kinds, keys, versions = append(kinds, r.Kind), append(keys, r.Key), append(versions, r.Version)
		labels, values = append(labels, sqlstore.EncodeLabels(r.Labels)), append(values, string(r.Value))
		times, expiries = append(times, r.Time.UnixMicro()), append(expiries, sqlstore.Expiry(&r))
		size += len(r.Value)
	}

	var conflict string
	var s script
	if guest {
		s.add(nil, guestSettings)
	} else {
		s.add(nil, begin)
		s.add(nil, ownSettings, stallTimeout.Milliseconds()+int64(size/1000))
	}
	s.add(nil, lockRecords, allKinds, allKeys)
	s.add(&conflict, findConflict, allKinds, allKeys, conditions, time.Now().UnixMicro())
	s.add(nil, changeRecords, kinds, keys, versions, times, expiries, labels, values)
	if guest {
		s.add(nil, hostSettings)
	} else {
		s.add(nil, "COMMIT")
	}
	if err := s.run(ctx, conn); err != nil {
		return err
	}
	n, err := strconv.Atoi(conflict)
	if n > 0 {
		return sqlstore.Conflict(&writes[n-1])
	}
	return err
}

// sweep deletes a batch of expired records and returns their number. A failed
// sweep costs only space, until the next one.
func sweep(ctx context.Context, pool *pgxpool.Pool) (n int) {
	_ = pool.QueryRow(ctx, sweepExpired, unnamed, time.Now().UnixMicro(), sqlstore.SweepRows).Scan(&n)
	return n
}
