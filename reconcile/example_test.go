package reconcile_test

import (
	"context"
	"fmt"
	"iter"
	"time"

	"github.com/assay/assay/reconcile"
)

func ExampleCompare() {
	day := time.Date(2025, 3, 4, 0, 0, 0, 0, time.UTC)
	list := func(items ...reconcile.Item) reconcile.Lister {
		return func(context.Context, reconcile.Window) iter.Seq2[reconcile.Item, error] {
			return func(yield func(reconcile.Item, error) bool) {
				for _, item := range items {
					if !yield(item, nil) {
						return
					}
				}
			}
		}
	}
	orders := list(
		reconcile.Item{Key: "A-1", Time: day.Add(9 * time.Hour)},
		reconcile.Item{Key: "A-2", Time: day.Add(24*time.Hour - time.Minute)},
	)
	invoices := list(reconcile.Item{Key: "A-2", Time: day.Add(24*time.Hour + time.Minute)})

	window := reconcile.Window{From: day, Before: day.AddDate(0, 0, 1)}
	diff, err := reconcile.Compare(context.Background(), orders, invoices, window, nil)
	if err != nil {
		fmt.Println(err)
		return
	}
	fmt.Println(diff)
	fmt.Println(diff.Missing[0].Key)
	// Output:
	// 1 of 2 match: 1 missing, 0 duplicate, 0 unexpected, 0 differing
	// A-1
}
