package dlq_test

import (
	"context"
	"fmt"
	"log"

	"github.com/assay/assay"
	"github.com/assay/assay/adapter/memory"
	"github.com/assay/assay/dlq"
)

func Example() {
	ctx := context.Background()
	letters, err := dlq.New(memory.NewStore(), nil)
	if err != nil {
		log.Fatal(err)
	}
	entry, _, err := letters.Add(ctx, dlq.Letter{
		Source: "shop", Name: "shipping", Key: "order-17",
		Payload: []byte(`{"zip":"1011"}`),
		Err:     assay.Errorf(assay.KindBadRequest, "the zip code needs five digits"),
	})
	if err != nil {
		log.Fatal(err)
	}
	summary, _ := letters.Summary(ctx, dlq.Filter{})
	fmt.Println(summary)

	if _, err := letters.Correct(ctx, entry.ID, "ada", []byte(`{"zip":"10115"}`)); err != nil {
		log.Fatal(err)
	}
	ship := func(_ context.Context, e dlq.Entry) ([]assay.Write, error) {
		fmt.Printf("shipping %s to %s\n", e.Key, e.Input())
		return nil, nil
	}
	report, err := letters.Replay(ctx, ship, &dlq.ReplayOptions{By: "ada", Filter: dlq.Filter{Source: "shop"}})
	fmt.Println(len(report.Resolved), "resolved", err)
	// Output:
	// 1 waiting: 1 validation
	// shipping order-17 to {"zip":"10115"}
	// 1 resolved <nil>
}
