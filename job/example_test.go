package job_test

import (
	"context"
	"fmt"
	"log"
	"sync"

	"github.com/assay/assay/adapter/memory"
	"github.com/assay/assay/job"
)

type Order struct {
	ID    string `json:"id"`
	Items int    `json:"items"`
}

func Example() {
	store := memory.NewStore() // Use adapter/sqlite or adapter/postgres to survive a restart.

	book := job.Effect[int, string]{
		Name:     "book",
		Enforced: true, // The ledger ignores a repeated key.
		Do: func(_ context.Context, key string, cents int) (string, error) {
			fmt.Println("booking", cents, "under", key[:8])
			return "INV-1", nil
		},
	}
	invoice := func(ctx context.Context, order Order) (string, error) {
		cents, err := job.Step(ctx, "price", func(context.Context) (int, error) {
			return order.Items * 1250, nil // A model call, say.
		})
		if err != nil {
			return "", err
		}
		return book.Run(ctx, cents)
	}
	invoices, err := job.New(store, "invoices", invoice, &job.Options{Effects: []job.AnyEffect{book}})
	if err != nil {
		log.Fatal(err)
	}

	ctx, stop := context.WithCancel(context.Background())
	var workers sync.WaitGroup
	workers.Go(func() { _ = invoices.Run(ctx) })
	defer workers.Wait()
	defer stop()

	order := Order{ID: "order-17", Items: 2}
	for range 2 { // The webhook comes twice.
		if _, err := invoices.Submit(ctx, order.ID, order, nil); err != nil {
			log.Fatal(err)
		}
	}
	fmt.Println(invoices.Wait(ctx, order.ID))
	// Output:
	// booking 2500 under 53b2f17a
	// INV-1 <nil>
}

func ExampleGuard() {
	welcome, err := job.NewGuard(memory.NewStore(), job.Effect[string, bool]{
		Name: "welcome-mail",
		Do: func(_ context.Context, _, address string) (bool, error) {
			fmt.Println("writing to", address)
			return true, nil
		},
	}, nil)
	if err != nil {
		log.Fatal(err)
	}
	for range 2 {
		fmt.Println(welcome.Do(context.Background(), "user-42", "ada@shop.example"))
	}
	// Output:
	// writing to ada@shop.example
	// true <nil>
	// true <nil>
}
