package reconcile_test

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"runtime"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/assay/assay"
	"github.com/assay/assay/reconcile"
)

var (
	midnight = time.Date(2025, 3, 4, 0, 0, 0, 0, time.UTC)
	hour     = reconcile.Window{From: midnight, Before: midnight.Add(time.Hour)}
)

func item(key string, minute int, digest string) reconcile.Item {
	return reconcile.Item{Key: key, Time: midnight.Add(time.Duration(minute) * time.Minute), Digest: digest}
}

func listOf(items ...reconcile.Item) reconcile.Lister {
	return func(_ context.Context, w reconcile.Window) iter.Seq2[reconcile.Item, error] {
		return func(yield func(reconcile.Item, error) bool) {
			for _, item := range items {
				if w.Contains(item.Time) && !yield(item, nil) {
					return
				}
			}
		}
	}
}

func keys(findings []reconcile.Finding) (keys []string) {
	for _, f := range findings {
		keys = append(keys, f.Key)
	}
	return keys
}

func TestCompareReportsEachKindOfDifference(t *testing.T) {
	source := listOf(item("ok", 1, "a"), item("gone2", 3, ""), item("gone1", 0, ""),
		item("twice", 59, ""), item("other", 5, "a"),
		item("changed", 8, "new"), item("changed", 7, "old"), item("no digest", 9, "a"),
		item("before", -1, ""), item("after", 60, ""))
	target := listOf(item("ok", 2, "a"), item("twice", 59, ""), item("twice", 62, ""), item("other", 5, "b"),
		item("changed", 9, "new"), item("no digest", 9, ""), item("stray", 30, ""), item("stray in the margin", 61, ""))
	d, err := reconcile.Compare(t.Context(), source, target, hour, nil)
	require.NoError(t, err)
	assert.Equal(t, []string{"gone1", "gone2"}, keys(d.Missing))
	assert.Equal(t, []reconcile.Finding{{Key: "twice", Time: item("", 59, "").Time, Count: 2}}, d.Duplicate)
	assert.Equal(t, []string{"stray"}, keys(d.Unexpected))
	assert.Equal(t, []string{"other"}, keys(d.Differing))
	assert.Equal(t, reconcile.Counts{
		Source: 7, Matched: 3, Repeated: 1, Missing: 2, Duplicate: 1, Unexpected: 1, Differing: 1,
	}, d.Counts)
}

func TestAdjacentWindowsFindEachLossOnceAndNothingElse(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var source, target []reconcile.Item
		var lost, found []string
		for i, minute := range rapid.SliceOf(rapid.IntRange(0, 179)).Draw(t, "minutes") {
			key := fmt.Sprint(i)
			source = append(source, item(key, minute, ""))
			if rapid.Bool().Draw(t, "lost") {
				lost = append(lost, key)
			} else {
				target = append(target, item(key, minute+rapid.IntRange(-5, 5).Draw(t, "skew"), ""))
			}
		}
		for h := range time.Duration(3) {
			w := reconcile.Window{From: hour.From.Add(h * time.Hour), Before: hour.Before.Add(h * time.Hour)}
			d, err := reconcile.Compare(t.Context(), listOf(source...), listOf(target...), w, nil)
			require.NoError(t, err)
			require.Empty(t, d.Unexpected)
			found = append(found, keys(d.Missing)...)
		}
		require.ElementsMatch(t, lost, found)
	})
}

func TestMarginCanBeTurnedOff(t *testing.T) {
	d, err := reconcile.Compare(t.Context(), listOf(item("a", 59, "")), listOf(item("a", 60, "")), hour,
		&reconcile.CompareOptions{Margin: -1})
	require.NoError(t, err)
	assert.Equal(t, []string{"a"}, keys(d.Missing))
}

func TestBrokenListingIsAnErrorAndNoDifference(t *testing.T) {
	whole := listOf(item("a", 1, ""), item("b", 2, ""))
	for kind, then := range map[assay.Kind]func(cancel func(), yield func(reconcile.Item, error) bool){
		assay.KindServer: func(_ func(), yield func(reconcile.Item, error) bool) {
			yield(reconcile.Item{}, assay.Errorf(assay.KindServer, "page 2"))
		},
		assay.KindInvalidInput: func(_ func(), yield func(reconcile.Item, error) bool) { yield(reconcile.Item{}, nil) },
		assay.KindUnknown:      func(func(), func(reconcile.Item, error) bool) { panic(errors.New("page 2")) },
		assay.KindCanceled:     func(cancel func(), _ func(reconcile.Item, error) bool) { cancel() },
	} {
		for side, name := range []string{"source", "target"} {
			ctx, cancel := context.WithCancel(t.Context())
			sides := []reconcile.Lister{whole, whole}
			sides[side] = func(context.Context, reconcile.Window) iter.Seq2[reconcile.Item, error] {
				return func(yield func(reconcile.Item, error) bool) {
					yield(item("a", 1, ""), nil)
					then(cancel, yield)
				}
			}
			d, err := reconcile.Compare(ctx, sides[0], sides[1], hour, nil)
			cancel()
			assert.Nil(t, d)
			assert.Equal(t, kind, assay.KindOf(err))
			assert.ErrorContains(t, err, "listing the "+name+" failed after 1 items")
		}
	}
}

func TestCompareRefusesBadArguments(t *testing.T) {
	two := listOf(item("a", 1, ""), item("b", 2, ""))
	_, err := reconcile.Compare(t.Context(), two, two, hour, &reconcile.CompareOptions{MaxKeys: 1})
	assert.ErrorContains(t, err, "more than 1 keys")
	_, err = reconcile.Compare(t.Context(), two, two, reconcile.Window{From: hour.Before, Before: hour.From}, nil)
	assert.ErrorContains(t, err, "must start before it ends")
	_, err = reconcile.Compare(t.Context(), two, nil, hour, nil)
	assert.Equal(t, assay.KindInvalidInput, assay.KindOf(err))
}

// BenchmarkMillion compares a million keys of 36 bytes a side, with digests. One
// in a thousand is missing, and as many are unexpected. MB is all the memory that
// the process has taken from the system, so run it alone.
func BenchmarkMillion(b *testing.B) {
	const n = 1_000_000
	side := func(shift int) reconcile.Lister {
		return func(context.Context, reconcile.Window) iter.Seq2[reconcile.Item, error] {
			return func(yield func(reconcile.Item, error) bool) {
				for i := shift; i < n+shift; i++ {
					if !yield(item(fmt.Sprintf("%036x", i*7919), i%60, fmt.Sprintf("%064x", i)), nil) {
						return
					}
				}
			}
		}
	}
	for b.Loop() {
		d, err := reconcile.Compare(b.Context(), side(0), side(n/1000), hour, nil)
		require.NoError(b, err)
		require.Equal(b,
			reconcile.Counts{Source: n, Matched: n - n/1000, Missing: n / 1000, Unexpected: n / 1000}, d.Counts)
	}
	var stats runtime.MemStats
	runtime.ReadMemStats(&stats)
	b.ReportMetric(float64(stats.Sys)/1e6, "MB")
}
