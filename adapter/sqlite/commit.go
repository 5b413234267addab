package sqlite

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/assay/assay"
	"github.com/assay/assay/adapter/internal/sqlstore"
)

const (
	selectRecord = "SELECT rowid, version, at, expires, labels FROM assay_records WHERE kind = ? AND key = ?"
	insertRecord = "INSERT INTO assay_records (version, at, expires, labels, value, kind, key) " +
		"VALUES (?, ?, ?, ?, ?, ?, ?)"
	updateRecord = "UPDATE assay_records SET version = ?, at = ?, expires = ?, labels = ?, value = ? WHERE rowid = ?"
	updateValue  = "UPDATE assay_records SET version = ?, labels = ?, value = ? WHERE rowid = ?"
	deleteRecord = "DELETE FROM assay_records WHERE rowid = ?"
	insertLabel  = "INSERT INTO assay_labels (kind, name, value, at, key) VALUES (?, ?, ?, ?, ?)"
	deleteLabel  = "DELETE FROM assay_labels WHERE kind = ? AND name = ? AND value = ? AND at = ? AND key = ?"
	moveLabel    = "UPDATE assay_labels SET value = ?, at = ? " +
		"WHERE kind = ? AND name = ? AND value = ? AND at = ? AND key = ?"
	begin  = "BEGIN IMMEDIATE"
	commit = "COMMIT"

	// These three check a write's condition themselves, and change nothing unless the row is as it usually is.
	insertNew   = insertRecord + " ON CONFLICT DO NOTHING"
	asUsual     = " WHERE kind = ? AND key = ? AND version = ? AND expires > ? AND labels = ''"
	updateUsual = "UPDATE assay_records SET version = ?, value = ?" + asUsual + " AND at = ? AND expires = ?"
	deleteUsual = "DELETE FROM assay_records" + asUsual
)

// writer commits on the store's one writing connection. It begins and ends its
// transactions in SQL, since an [sql.Tx] starts a goroutine for every query.
type writer struct {
	sqlstore.Reader
	sweeper sqlstore.Sweeper
	busy    time.Duration // how long to wait for the write lock

	mu       sync.Mutex // held for a transaction
	conn     *sql.Conn
	prepared map[string]*sql.Stmt
}

func (w *writer) connect(ctx context.Context, db *sql.DB) (err error) {
	if w.conn, err = db.Conn(ctx); err != nil {
		return err
	}
	// SQLite's own wait cannot be interrupted, so transact repeats a short one.
	wait := fmt.Sprintf("PRAGMA busy_timeout = %d", min(w.busy.Milliseconds(), 100))
	if _, err := w.conn.ExecContext(ctx, wait); err != nil {
		return err
	}
	w.prepared = map[string]*sql.Stmt{}
	queries := []string{
		selectRecord, insertRecord, updateRecord, updateValue, deleteRecord,
		insertLabel, deleteLabel, moveLabel, begin, commit, insertNew, updateUsual, deleteUsual,
	}
	for _, query := range queries {
		if w.prepared[query], err = w.conn.PrepareContext(ctx, query); err != nil {
			return err
		}
	}
	return nil
}

// disconnect waits for a transaction under way, and gives the connection back.
func (w *writer) disconnect() {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.conn != nil {
		_ = w.conn.Close() // Fails only if it is closed already.
	}
}

func (w *writer) Commit(ctx context.Context, writes ...assay.Write) error {
	if err := cmp.Or(ctx.Err(), assay.ValidateWrites(writes)); err != nil {
		return assay.Wrap(err)
	}
	err := w.transact(ctx, func(s *session) error { return s.apply(writes) })
	if err == nil {
		w.sweeper.Run(func() (n int) {
			// A failed sweep costs only space, until the next one.
			_ = w.transact(ctx, func(s *session) (err error) { n, err = s.sweep(); return err })
			return n
		})
	}
	return sqlstore.Failure(ctx, err)
}

// transact heeds ctx only while it waits for another process. A transaction is short,
// and finishing it leaves fewer outcomes unknown than interrupting it.
func (w *writer) transact(ctx context.Context, work func(*session) error) error {
	w.mu.Lock()
	defer w.mu.Unlock()
	s, committed := &session{db: w.conn, prepared: w.prepared}, false
	defer func() {
		if !committed { // Fails only if no transaction is open.
			_, _ = w.conn.ExecContext(context.Background(), "ROLLBACK")
		}
	}()
	for deadline := time.Now().Add(w.busy); ; s.err = nil {
		if s.exec(begin); !isBusy(s.err) || ctx.Err() != nil || time.Now().After(deadline) {
			break
		}
	}
	if s.err == nil {
		s.err = work(s)
	}
	s.exec(commit)
	committed = s.err == nil
	return s.err
}

// txStore commits inside the host's transaction.
type txStore struct {
	sqlstore.Reader
	mu sync.Mutex
	tx *sql.Tx
}

func (*txStore) InTransaction() bool { return true }

func (t *txStore) Commit(ctx context.Context, writes ...assay.Write) error {
	if err := cmp.Or(ctx.Err(), assay.ValidateWrites(writes)); err != nil {
		return assay.Wrap(err)
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	if _, err := t.tx.Exec("SAVEPOINT assay"); err != nil {
		return sqlstore.Failure(ctx, err)
	}
	end := "RELEASE assay"
	err := (&session{db: t.tx}).apply(writes)
	if err != nil {
		end = "ROLLBACK TO assay; " + end
	}
	_, endErr := t.tx.Exec(end)
	return sqlstore.Failure(ctx, cmp.Or(err, endErr))
}

// session runs statements in one transaction, prepared ones if it has them.
// After the first failure exec does nothing, and err holds the cause.
type session struct {
	db       database
	prepared map[string]*sql.Stmt
	err      error
}

// database is a connection or a transaction.
type database interface {
	ExecContext(context.Context, string, ...any) (sql.Result, error)
	QueryContext(context.Context, string, ...any) (*sql.Rows, error)
	QueryRowContext(context.Context, string, ...any) *sql.Row
}

// exec reports whether the statement changed a row.
func (s *session) exec(query string, args ...any) (changed bool) {
	if s.err != nil {
		return false
	}
	var result sql.Result
	if stmt := s.prepared[query]; stmt != nil {
		result, s.err = stmt.Exec(args...)
	} else {
		result, s.err = s.db.ExecContext(context.Background(), query, args...)
	}
	var rows int64
	if s.err == nil {
		rows, s.err = result.RowsAffected()
	}
	return rows > 0
}

func (s *session) row(query string, args ...any) *sql.Row {
	if stmt := s.prepared[query]; stmt != nil {
		return stmt.QueryRow(args...)
	}
	return s.db.QueryRowContext(context.Background(), query, args...)
}

// stored is what a write needs to know of the row that it replaces.
type stored struct {
	id, at, expires int64 // id is 0 if there is no row.
	version, labels string
}

// apply makes the writes, whose records all differ. After an error, the caller rolls back.
func (s *session) apply(writes []assay.Write) error {
	now := time.Now().UnixMicro()
	for i := range writes {
		w := &writes[i]
		if s.direct(w, now) || s.err != nil {
			continue
		}
		var old stored
		row := s.row(selectRecord, w.Record.Kind, w.Record.Key)
		err := row.Scan(&old.id, &old.version, &old.at, &old.expires, &old.labels)
		if err != nil && !errors.Is(err, sql.ErrNoRows) {
			return err
		}
		if err := sqlstore.Holds(w, old.version, old.expires); err != nil {
			return err
		}
		if w.Op != assay.OpCheck {
			s.replace(w, &old)
		}
	}
	return s.err
}

// direct makes the commonest writes without reading the row first, and reports whether it did.
func (s *session) direct(w *assay.Write, now int64) bool {
	r, versioned := &w.Record, w.If != assay.IfAbsent && w.If != assay.IfAny
	at, expires := r.Time.UnixMicro(), sqlstore.Expiry(r)
	switch {
	case w.Op == assay.OpPut && !versioned:
		if !s.exec(insertNew, r.Version, at, expires, sqlstore.EncodeLabels(r.Labels), string(r.Value), r.Kind, r.Key) {
			return false
		}
		for name, value := range r.Labels {
			s.exec(insertLabel, r.Kind, name, value, at, r.Key)
		}
		return true
	case w.Op == assay.OpPut && len(r.Labels) == 0:
		return s.exec(updateUsual, r.Version, string(r.Value), r.Kind, r.Key, w.If, now, at, expires)
	case w.Op == assay.OpDelete && versioned:
		return s.exec(deleteUsual, r.Kind, r.Key, w.If, now)
	}
	return false
}

func (s *session) replace(w *assay.Write, old *stored) {
	r := &w.Record
	at, labels, put := r.Time.UnixMicro(), sqlstore.EncodeLabels(r.Labels), w.Op == assay.OpPut
	if !put || at != old.at || labels != old.labels {
		oldLabels, err := sqlstore.DecodeLabels(old.labels)
		s.err = cmp.Or(s.err, err)
		for name, was := range oldLabels {
			if value, kept := r.Labels[name]; !put || !kept {
				s.exec(deleteLabel, r.Kind, name, was, old.at, r.Key)
			} else if value != was || at != old.at {
				s.exec(moveLabel, value, at, r.Kind, name, was, old.at, r.Key)
			}
		}
		for name, value := range r.Labels {
			if _, had := oldLabels[name]; put && !had {
				s.exec(insertLabel, r.Kind, name, value, at, r.Key)
			}
		}
	}
	switch {
	case !put:
		s.exec(deleteRecord, old.id)
	case old.id == 0:
		s.exec(insertRecord, r.Version, at, sqlstore.Expiry(r), labels, string(r.Value), r.Kind, r.Key)
	case at == old.at && sqlstore.Expiry(r) == old.expires: // SQLite rewrites the index of every column that is set.
		s.exec(updateValue, r.Version, labels, string(r.Value), old.id)
	default:
		s.exec(updateRecord, r.Version, at, sqlstore.Expiry(r), labels, string(r.Value), old.id)
	}
}

// sweep deletes a batch of expired records and returns their number.
func (s *session) sweep() (int, error) {
	rows, err := s.db.QueryContext(context.Background(),
		"SELECT kind, key FROM assay_records WHERE expires < 9223372036854775807 AND expires <= ? LIMIT ?",
		time.Now().UnixMicro(), sqlstore.SweepRows)
	if err != nil {
		return 0, err
	}
	defer rows.Close()
	var expired []assay.Write
	for rows.Next() {
		w := assay.Write{Op: assay.OpDelete, If: assay.IfAbsent}
		if err := rows.Scan(&w.Record.Kind, &w.Record.Key); err != nil {
			return 0, err
		}
		expired = append(expired, w)
	}
	if err := rows.Err(); err != nil {
		return 0, err
	}
	return len(expired), s.apply(expired)
}
