// Package memory is a Store and a Queue that live in the process, for tests and
// for work that need not survive a restart.
package memory

import (
	"bytes"
	"cmp"
	"context"
	"iter"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/assay/assay"
)

// Store is an [assay.Store] in memory. A query reads every record of its kind.
type Store struct {
	mu    sync.RWMutex
	kinds map[string]map[string]*assay.Record // A stored record is never changed.
	swept time.Time
}

// NewStore returns an empty Store.
func NewStore() *Store {
	return &Store{kinds: map[string]map[string]*assay.Record{}}
}

// Get implements [assay.Store].
func (s *Store) Get(ctx context.Context, kind, key string) (assay.Record, error) {
	if err := ctx.Err(); err != nil {
		return assay.Record{}, assay.Wrap(err)
	}
	s.mu.RLock()
	defer s.mu.RUnlock()
	r := s.kinds[kind][key]
	if !live(r, time.Now()) {
		return assay.Record{}, assay.Errorf(assay.KindNotFound, "no such %s record", kind)
	}
	return clone(r), nil
}

// List implements [assay.Store].
func (s *Store) List(ctx context.Context, q assay.Query) iter.Seq2[assay.Record, error] {
	return func(yield func(assay.Record, error) bool) {
		found, err := s.find(ctx, q)
		if err != nil {
			yield(assay.Record{}, err)
			return
		}
		slices.SortFunc(found, func(a, b *assay.Record) int { return compare(&q, a, b) })
		if q.Limit > 0 {
			found = found[:min(q.Limit, len(found))]
		}
		for _, r := range found {
			if !yield(clone(r), nil) {
				return
			}
		}
	}
}

// Count implements [assay.Store].
func (s *Store) Count(ctx context.Context, q assay.Query, byLabel string) (map[string]int, error) {
	found, err := s.find(ctx, q)
	if err != nil {
		return nil, err
	}
	counts := map[string]int{}
	for _, r := range found {
		counts[r.Labels[byLabel]]++
	}
	return counts, nil
}

// Commit implements [assay.Store].
func (s *Store) Commit(ctx context.Context, writes ...assay.Write) error {
	if err := cmp.Or(ctx.Err(), assay.ValidateWrites(writes)); err != nil {
		return assay.Wrap(err)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	now := time.Now()
	for _, w := range writes {
		version := assay.IfAbsent
		if r := s.kinds[w.Record.Kind][w.Record.Key]; live(r, now) {
			version = r.Version
		}
		if w.If != assay.IfAny && w.If != version {
			return assay.Errorf(assay.KindConflict, "a %s record is not as the write expects", w.Record.Kind)
		}
	}
	for _, w := range writes {
		switch r := clone(&w.Record); w.Op {
		case assay.OpPut:
			if s.kinds[r.Kind] == nil {
				s.kinds[r.Kind] = map[string]*assay.Record{}
			}
			r.Time, r.Expires = micros(r.Time), micros(r.Expires)
			s.kinds[r.Kind][r.Key] = &r
		case assay.OpDelete:
			delete(s.kinds[r.Kind], r.Key)
		case assay.OpCheck:
		}
	}
	s.sweep(now)
	return nil
}

// sweep deletes the expired records, once a minute.
func (s *Store) sweep(now time.Time) {
	if now.Sub(s.swept) < time.Minute {
		return
	}
	s.swept = now
	for _, records := range s.kinds {
		maps.DeleteFunc(records, func(_ string, r *assay.Record) bool { return !live(r, now) })
	}
}

func (s *Store) find(ctx context.Context, q assay.Query) ([]*assay.Record, error) {
	if err := cmp.Or(ctx.Err(), q.Validate()); err != nil {
		return nil, assay.Wrap(err)
	}
	q.From, q.Before = micros(q.From), micros(q.Before)
	after := &assay.Record{Key: q.AfterKey, Time: micros(q.AfterTime)}
	now := time.Now()
	s.mu.RLock()
	defer s.mu.RUnlock()
	var found []*assay.Record
	for _, r := range s.kinds[q.Kind] {
		if live(r, now) && matches(&q, r) && (q.AfterKey == "" || compare(&q, r, after) > 0) {
			found = append(found, r)
		}
	}
	return found, nil
}

func matches(q *assay.Query, r *assay.Record) bool {
	for name, want := range q.Labels {
		if got, ok := r.Labels[name]; !ok || got != want {
			return false
		}
	}
	return strings.HasPrefix(r.Key, q.Prefix) &&
		(q.From.IsZero() || !r.Time.Before(q.From)) &&
		(q.Before.IsZero() || r.Time.Before(q.Before))
}

func compare(q *assay.Query, a, b *assay.Record) int {
	if q.Descending {
		a, b = b, a
	}
	if q.KeyOrder() {
		return strings.Compare(a.Key, b.Key)
	}
	return cmp.Or(a.Time.Compare(b.Time), strings.Compare(a.Key, b.Key))
}

func live(r *assay.Record, now time.Time) bool {
	return r != nil && (r.Expires.IsZero() || r.Expires.After(now))
}

func micros(t time.Time) time.Time { return t.Truncate(time.Microsecond).UTC() }

func clone(r *assay.Record) assay.Record {
	c := *r
	c.Value, c.Labels = bytes.Clone(r.Value), maps.Clone(r.Labels)
	return c
}
