// Package record keeps typed values in an [assay.Store]. Every value is stored
// as {"format": N, "data": …}, and one of a newer format than the code knows is
// refused. Rewriting a record keeps the members that a newer release has added;
// see [Source] and [Table.Over].
package record

import (
	"context"
	"encoding/json"
	"iter"
	"strconv"
	"time"

	"github.com/assay/assay"
)

// Table describes the records of one kind.
type Table[T any] struct {
	// Kind starts with the owning package: "dlq.entry".
	Kind string
	// Format is the version of T's JSON form, from 1.
	Format int
	// Index, if set, gives what a value can be queried by.
	Index func(*T) Index
	// Whole names the members, at any depth, that are replaced and never edited. Once
	// one differs, what a newer release said about the old one is dropped. A member
	// named "error" is always whole.
	Whole []string

	over []byte
}

type envelope[T any] struct {
	Format int `json:"format"`
	Data   T   `json:"data"`
}

// Index is the part of a record that the Store reads.
type Index struct {
	Labels        map[string]string
	Time, Expires time.Time
}

// Row is a stored value. Version is empty if nothing is stored under Key.
type Row[T any] struct {
	Key     string
	Value   T
	Time    time.Time
	Version string

	stored []byte
}

// Get returns the row of a key, or an error of [assay.KindNotFound].
func (t Table[T]) Get(ctx context.Context, s assay.Store, key string) (Row[T], error) {
	rec, err := s.Get(ctx, t.Kind, key)
	if err != nil {
		return Row[T]{Key: key}, err
	}
	return t.Decode(rec)
}

// Find is like Get, but gives a row without a version for an absent key.
func (t Table[T]) Find(ctx context.Context, s assay.Store, key string) (Row[T], error) {
	row, err := t.Get(ctx, s, key)
	if assay.KindOf(err) == assay.KindNotFound {
		return row, nil
	}
	return row, err
}

// List yields the rows that match q, whose Kind it sets, and stops after an error.
func (t Table[T]) List(ctx context.Context, s assay.Store, q assay.Query) iter.Seq2[Row[T], error] {
	q.Kind = t.Kind
	return func(yield func(Row[T], error) bool) {
		for rec, err := range s.List(ctx, q) {
			var row Row[T]
			if err == nil {
				row, err = t.Decode(rec)
			}
			if !yield(row, err) || err != nil {
				return
			}
		}
	}
}

// Decode reads a record of this table.
func (t Table[T]) Decode(rec assay.Record) (Row[T], error) {
	var stored envelope[T]
	err := json.Unmarshal(rec.Value, &stored)
	switch {
	case stored.Format > t.Format:
		err = t.invalid("has format %d, and this version of assay reads up to %d: upgrade assay",
			stored.Format, t.Format)
	case err != nil:
		err = t.invalid("is damaged: %w", err)
	case stored.Format < 1:
		err = t.invalid("names no format")
	default:
		if v, ok := any(&stored.Data).(sourced); ok {
			v.source().stored = rec.Value
		}
		return Row[T]{Key: rec.Key, Value: stored.Data, Time: rec.Time, Version: rec.Version, stored: rec.Value}, nil
	}
	return Row[T]{Key: rec.Key}, err
}

func (t Table[T]) invalid(format string, args ...any) error {
	return assay.Errorf(assay.KindInvalidInput, "a "+t.Kind+" record "+format, args...)
}

// Put returns the write that stores v, with a new version, under a condition:
// a version, [assay.IfAbsent] or [assay.IfAny].
func (t Table[T]) Put(key string, v *T, condition string) (assay.Write, error) {
	data, err := json.Marshal(v)
	if err != nil {
		return assay.Write{}, t.invalid("cannot be stored as JSON: %w", err)
	}
	value := append(make([]byte, 0, len(data)+24), `{"format":`...)
	value = append(strconv.AppendInt(value, int64(t.Format), 10), `,"data":`...)
	value = append(append(value, data...), '}')
	if own, ok := any(v).(sourced); ok && t.over == nil {
		t.over = own.source().stored
	}
	if t.over != nil {
		if value, err = t.keepUnknown(t.over, value); err != nil {
			return assay.Write{}, t.invalid("is damaged: %w", err)
		}
	}
	rec := assay.Record{Kind: t.Kind, Key: key, Value: value, Version: assay.NewVersion()}
	if t.Index != nil {
		index := t.Index(v)
		rec.Labels, rec.Time, rec.Expires = index.Labels, index.Time, index.Expires
	}
	return assay.Write{Record: rec, If: condition}, nil
}

// Rewrite returns the write that stores a row's changed value, unless another
// writer has come between.
func (t Table[T]) Rewrite(row Row[T]) (assay.Write, error) {
	return t.Over(row).Put(row.Key, &row.Value, row.Version)
}

// Delete returns the write that removes a key under a condition.
func (t Table[T]) Delete(key, condition string) assay.Write {
	return assay.Write{Op: assay.OpDelete, Record: assay.Record{Kind: t.Kind, Key: key}, If: condition}
}

// Check returns the write that fails a commit unless a key meets a condition.
func (t Table[T]) Check(key, condition string) assay.Write {
	return assay.Write{Op: assay.OpCheck, Record: assay.Record{Kind: t.Kind, Key: key}, If: condition}
}
