package review_test

import (
	"context"
	"errors"
	"fmt"
	"net/http"

	"github.com/assay/assay"
	"github.com/assay/assay/adapter/memory"
	"github.com/assay/assay/assaytest"
	"github.com/assay/assay/extract"
	"github.com/assay/assay/review"
	"github.com/assay/assay/review/pages"
)

func Example() {
	ctx, stop := context.WithCancel(context.Background())
	store, mux := memory.NewStore(), http.NewServeMux()
	model := assaytest.Reply(`{"number": "A-1", "total": 91}`) // It misreads the total.
	doc := &assay.Document{Text: "Invoice A-1, total 19 EUR"}
	currentUser := func(*http.Request) (string, error) { return "ada", nil }

	type Invoice struct {
		Number string  `json:"number"`
		Total  float64 `json:"total"`
	}
	book := func(_ context.Context, key string, invoice Invoice) error {
		fmt.Println("booking", key, invoice)
		return nil
	}
	invoices, _ := extract.New[Invoice](model, &extract.Options{Lean: true})
	queue, _ := review.New(store, "invoices", invoices, book, nil)
	handler, _ := pages.New(queue.Desk, currentUser, nil)
	mux.Handle("/review/", handler)
	stopped := make(chan error)
	go func() { stopped <- queue.Run(ctx) }()

	item, _ := queue.Add(ctx, "mail-17", doc, nil)
	fmt.Println(item.State, item.Open)

	// This is what the pages do when a person types 19.
	correction := review.Decision{Action: review.Edit, Value: []byte("19")}
	_, _ = queue.Decide(ctx, "ada", item.Key, item.Revision(), review.Change{Path: "/total", Decision: correction})
	_, _ = queue.Job().Wait(ctx, item.Key)
	stop()
	if err := <-stopped; err != nil && !errors.Is(err, context.Canceled) {
		fmt.Println(err)
	}
	// Output:
	// waiting [{/total no_evidence}]
	// booking mail-17 {A-1 19}
}
