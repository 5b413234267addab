// Package sqlstore is what the SQLite and PostgreSQL stores share: the reading
// half of a Store, and the stored form of a record.
//
// Both keep two tables. assay_records has a row for each record, and
// assay_labels one for each of its labels, keyed so that a label query is a
// range scan in time order. Times are microseconds since 1970.
package sqlstore

import (
	"context"
	"fmt"
	"iter"
	"maps"
	"math"
	"math/bits"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/assay/assay"
)

const (
	columns = "r.key, r.value, r.labels, r.at, r.expires, r.version"
	// A listing reads this much at a time, and then frees its connection.
	pageRows, pageBytes = 256, 8 << 20
	// probeRows is how far labels are counted to find the rarest of a query.
	probeRows = 1000
	// maxValues keeps CountLabel within what one statement may hold.
	maxValues = 100
)

// Rows is the part of a driver's result set that both drivers have.
type Rows interface {
	Next() bool
	Scan(dest ...any) error
	Err() error
}

// Reader runs a query and gives its rows to read. Its methods are the reading
// half of [assay.Store].
type Reader func(ctx context.Context, sql string, args []any, read func(Rows) error) error

// Get implements [assay.Store].
func (db Reader) Get(ctx context.Context, kind, key string) (assay.Record, error) {
	var found []assay.Record
	if utf8.ValidString(kind) && utf8.ValidString(key) && !strings.Contains(kind+key, "\x00") {
		var err error
		const query = " FROM assay_records r WHERE kind = $1 AND key = $2 AND expires > $3"
		found, _, err = db.records(ctx, kind, 1, "SELECT "+columns+query,
			[]any{kind, key, time.Now().UnixMicro()})
		if err != nil {
			return assay.Record{}, err
		}
	}
	if len(found) == 0 {
		return assay.Record{}, assay.Errorf(assay.KindNotFound, "no such %s record", kind)
	}
	return found[0], nil
}

// List implements [assay.Store].
func (db Reader) List(ctx context.Context, query assay.Query) iter.Seq2[assay.Record, error] {
	return func(yield func(assay.Record, error) bool) {
		q := query
		labels, err := db.plan(ctx, q)
		for left := q.Limit; err == nil; {
			size := pageRows
			if q.Limit > 0 {
				size = min(size, left)
			}
			from, order, args := selection(q, labels)
			// Rounding the limit up to a power of two leaves few statements to keep prepared.
			sql := fmt.Sprintf("SELECT %s %s ORDER BY %s LIMIT %d", columns, from, order, 1<<bits.Len(uint(size-1)))
			page, cut, readErr := db.records(ctx, q.Kind, size, sql, args)
			if err = readErr; err != nil {
				break
			}
			for _, r := range page {
				if !yield(r, nil) {
					return
				}
				q.AfterKey, q.AfterTime = r.Key, r.Time
			}
			if left -= len(page); left == 0 || len(page) < size && !cut {
				return
			}
		}
		yield(assay.Record{}, err)
	}
}

// Count implements [assay.Store].
func (db Reader) Count(ctx context.Context, q assay.Query, byLabel string) (map[string]int, error) {
	labels, err := db.plan(ctx, q)
	if err != nil {
		return nil, err
	}
	from, _, args := selection(q, labels)
	return db.tally(ctx, "SELECT r.labels, count(*) "+from+" GROUP BY r.labels", args, byLabel)
}

// tally adds up rows of labels and a number by the value of one label.
func (db Reader) tally(ctx context.Context, sql string, args []any, byLabel string) (map[string]int, error) {
	counts := map[string]int{}
	err := db(ctx, sql, args, func(rows Rows) error {
		for rows.Next() {
			var text string
			var n int
			if err := rows.Scan(&text, &n); err != nil {
				return err
			}
			labels, err := DecodeLabels(text)
			if err != nil {
				return err
			}
			counts[labels[byLabel]] += n
		}
		return rows.Err()
	})
	if err != nil {
		return nil, Failure(ctx, err)
	}
	return counts, nil
}

// CountLabel counts the records of a kind that have each value of a label, at one
// instant. Unlike Count, it reads the index and not the records.
func (db Reader) CountLabel(ctx context.Context, kind, name string, values []string) (map[string]int, error) {
	if len(values) > maxValues || slices.Contains(values, "") {
		return nil, assay.Errorf(assay.KindInvalidInput,
			"at most %d values can be counted, and none may be empty", maxValues)
	}
	// Expired records are in the index until they are swept, so they count against it.
	// The concatenation makes the planner find them by their expiry, and not by their kind.
	sql := "SELECT labels, -count(*) FROM assay_records " +
		"WHERE expires < 9223372036854775807 AND expires <= $1 AND kind || '' = $2 GROUP BY labels"
	args := []any{time.Now().UnixMicro(), kind}
	values = slices.Compact(slices.Sorted(slices.Values(values)))
	for _, value := range values {
		label := map[string]string{name: value}
		if err := (assay.Query{Kind: kind, Labels: label}).Validate(); err != nil {
			return nil, err
		}
		sql += fmt.Sprintf(" UNION ALL SELECT $%d, count(*) FROM assay_labels "+
			"WHERE kind = $2 AND name = $%d AND value = $%d",
			len(args)+1, len(args)+2, len(args)+3)
		args = append(args, EncodeLabels(label), name, value)
	}
	counts, err := db.tally(ctx, sql, args, name)
	maps.DeleteFunc(counts, func(value string, n int) bool { return n <= 0 || !slices.Contains(values, value) })
	return counts, err
}

// records reads up to limit rows of a query; cut says that it stopped at pageBytes.
func (db Reader) records(
	ctx context.Context, kind string, limit int, sql string, args []any,
) (found []assay.Record, cut bool, err error) {
	err = db(ctx, sql, args, func(rows Rows) error {
		for size := 0; !cut && len(found) < limit && rows.Next(); cut = size > pageBytes {
			r := assay.Record{Kind: kind}
			var labels string
			var at, expires int64
			err := rows.Scan(&r.Key, (*[]byte)(&r.Value), &labels, &at, &expires, &r.Version)
			if err == nil {
				r.Labels, err = DecodeLabels(labels)
			}
			if err != nil {
				return err
			}
			r.Time = time.UnixMicro(at).UTC()
			if expires != never {
				r.Expires = time.UnixMicro(expires).UTC()
			}
			found = append(found, r)
			size += len(r.Value)
		}
		return rows.Err()
	})
	return found, cut, Failure(ctx, err)
}

// plan checks q and returns its label names with the rarest first. That one
// drives the query, so a few waiting jobs are found among a million done ones.
func (db Reader) plan(ctx context.Context, q assay.Query) ([]string, error) {
	if err := q.Validate(); err != nil {
		return nil, err
	}
	names := slices.Sorted(maps.Keys(q.Labels))
	if len(names) < 2 {
		return names, nil
	}
	rarest, fewest := 0, math.MaxInt
	for i, name := range names {
		var n int
		err := db(ctx, "SELECT count(*) FROM (SELECT 1 FROM assay_labels "+
			"WHERE kind = $1 AND name = $2 AND value = $3 LIMIT $4) AS probe",
			[]any{q.Kind, name, q.Labels[name], min(fewest, probeRows)}, func(rows Rows) error {
				if rows.Next() {
					return rows.Scan(&n)
				}
				return rows.Err()
			})
		if err != nil {
			return nil, Failure(ctx, err)
		}
		if n < fewest {
			rarest, fewest = i, n
		}
	}
	names[0], names[rarest] = names[rarest], names[0]
	return names, nil
}

// selection returns the FROM and WHERE clauses of q, its order, and the arguments.
func selection(q assay.Query, labels []string) (from, order string, args []any) {
	var sql strings.Builder
	add := func(clause string, values ...any) {
		numbers := make([]any, len(values))
		for i, v := range values {
			args = append(args, v)
			numbers[i] = len(args)
		}
		fmt.Fprintf(&sql, strings.ReplaceAll(clause, "?", "$%d"), numbers...)
	}
	t := "r" // The table whose index gives the order.
	if len(labels) == 0 {
		add("FROM assay_records r WHERE r.kind = ?", q.Kind)
	} else {
		t = "l"
		// CROSS JOIN keeps SQLite from changing the order of the tables.
		add("FROM assay_labels l CROSS JOIN assay_records r WHERE r.kind = l.kind AND r.key = l.key "+
			"AND l.kind = ? AND l.name = ? AND l.value = ?",
			q.Kind, labels[0], q.Labels[labels[0]])
		for _, name := range labels[1:] {
			add(" AND EXISTS (SELECT 1 FROM assay_labels m WHERE m.kind = l.kind AND m.name = ? AND m.value = ? "+
				"AND m.at = l.at AND m.key = l.key)",
				name, q.Labels[name])
		}
	}
	add(" AND r.expires > ?", time.Now().UnixMicro())
	behind, direction := ">", ""
	if q.Descending {
		behind, direction = "<", " DESC"
	}
	if q.KeyOrder() {
		// The cursor comes first: of two bounds on a column, SQLite seeks by the first.
		if q.AfterKey != "" {
			add(" AND r.key "+behind+" ?", q.AfterKey)
		}
		last := q.Prefix + strings.Repeat(string(utf8.MaxRune), assay.MaxKeyBytes/utf8.UTFMax)
		add(" AND r.key >= ? AND r.key <= ?", q.Prefix, last)
		return sql.String(), "r.key" + direction, args
	}
	if q.AfterKey != "" {
		add(" AND ("+t+".at, "+t+".key) "+behind+" (?, ?)", q.AfterTime.UnixMicro(), q.AfterKey)
	}
	if !q.From.IsZero() {
		add(" AND "+t+".at >= ?", q.From.UnixMicro())
	}
	if !q.Before.IsZero() {
		add(" AND "+t+".at < ?", q.Before.UnixMicro())
	}
	return sql.String(), t + ".at" + direction + ", " + t + ".key" + direction, args
}
