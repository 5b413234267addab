// Package record keeps typed values in an [assay.Store]. Every value is stored
// as {"format": N, "data": …}, and one of a newer format than the code knows is
// refused.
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
	var stored struct {
		Format int `json:"format"`
		Data   T   `json:"data"`
	}
	err := json.Unmarshal(rec.Value, &stored)
	switch {
	case stored.Format > t.Format:
		err = assay.Errorf(assay.KindInvalidInput, "a %s record has format %d, and this version of assay reads up to %d: upgrade assay",
			t.Kind, stored.Format, t.Format)
	case err != nil:
		err = assay.Errorf(assay.KindInvalidInput, "a %s record is damaged: %w", t.Kind, err)
	case stored.Format < 1:
		err = assay.Errorf(assay.KindInvalidInput, "a %s record names no format", t.Kind)
	default:
		return Row[T]{Key: rec.Key, Value: stored.Data, Time: rec.Time, Version: rec.Version}, nil
	}
	return Row[T]{Key: rec.Key}, err
}

// Put returns the write that stores v, with a new version, under a condition:
// a version, [assay.IfAbsent] or [assay.IfAny].
func (t Table[T]) Put(key string, v *T, condition string) (assay.Write, error) {
	data, err := json.Marshal(v)
	if err != nil {
		return assay.Write{}, assay.Errorf(assay.KindInvalidInput, "a %s record cannot be stored as JSON: %w", t.Kind, err)
	}
	value := append(make([]byte, 0, len(data)+24), `{"format":`...)
	value = append(strconv.AppendInt(value, int64(t.Format), 10), `,"data":`...)
	rec := assay.Record{Kind: t.Kind, Key: key, Value: append(append(value, data...), '}'), Version: assay.NewVersion()}
	if t.Index != nil {
		index := t.Index(v)
		rec.Labels, rec.Time, rec.Expires = index.Labels, index.Time, index.Expires
	}
	return assay.Write{Record: rec, If: condition}, nil
}

// Delete returns the write that removes a key under a condition.
func (t Table[T]) Delete(key, condition string) assay.Write {
	return assay.Write{Op: assay.OpDelete, Record: assay.Record{Kind: t.Kind, Key: key}, If: condition}
}

// Check returns the write that fails a commit unless a key meets a condition.
func (t Table[T]) Check(key, condition string) assay.Write {
	return assay.Write{Op: assay.OpCheck, Record: assay.Record{Kind: t.Kind, Key: key}, If: condition}
}
