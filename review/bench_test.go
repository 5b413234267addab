package review

import (
	"fmt"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/assay/assay"
	"github.com/assay/assay/adapter/sqlite"
	"github.com/assay/assay/extract"
)

// BenchmarkList reads a page of 50 from a short and from a long queue in SQLite.
func BenchmarkList(b *testing.B) {
	for _, items := range []int{1000, 100_000} {
		store, err := sqlite.Open(b.Context(), filepath.Join(b.TempDir(), "review.db"), nil)
		require.NoError(b, err)
		desk, err := Open(store, "q")
		require.NoError(b, err)
		start := now()
		var writes []assay.Write
		for i := range items {
			e := entry{Queue: "q",
				Item: Item{Key: fmt.Sprintf("%06d", i), State: Waiting, Value: []byte(`{"total":1}`)}}
			e.Added, e.Open = start.Add(time.Duration(i)*time.Second), []Doubt{{"/total", extract.ReasonLowConfidence}}
			if i >= items-100 { // The rare reason comes last.
				e.Open[0].Reason = extract.ReasonConflict
			}
			put, err := entries.Put(desk.id(e.Key), &e, assay.IfAny)
			require.NoError(b, err)
			if writes = append(writes, put); len(writes) == assay.MaxWrites {
				require.NoError(b, store.Commit(b.Context(), writes...))
				writes = nil
			}
		}
		middle := start.Add(time.Duration(items/2) * time.Second)
		for name, f := range map[string]Filter{
			"first": {}, "reason": {Reason: extract.ReasonConflict}, "age": {Before: middle},
			"middle": {After: Item{Key: "0", Added: middle}.Cursor()},
		} {
			b.Run(fmt.Sprint(items, "/", name), func(b *testing.B) {
				for f.Limit = 50; b.Loop(); {
					n := 0
					for _, err := range desk.List(b.Context(), f) {
						require.NoError(b, err)
						n++
					}
					require.Equal(b, f.Limit, n)
				}
			})
		}
		require.NoError(b, store.Close())
	}
}
