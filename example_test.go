package assay_test

import (
	"context"
	"fmt"
	"strconv"
	"time"

	"github.com/assay/assay"
)

func parse(_ context.Context, text string) (int, error) {
	n, err := strconv.Atoi(text)
	if err != nil {
		return 0, assay.Errorf(assay.KindInvalidInput, "not a number")
	}
	return n, nil
}

func double(_ context.Context, n int) (int, error) { return 2 * n, nil }

func ExampleThen() {
	pipeline := assay.Then(assay.Named("parse", time.Second, parse), double)
	fmt.Println(pipeline(context.Background(), "21"))
	fmt.Println(pipeline(context.Background(), "many"))
	// Output:
	// 42 <nil>
	// 0 parse: invalid_input: not a number
}

func ExampleMap() {
	items, _ := assay.Map(2, parse)(context.Background(), []string{"1", "two", "3"})
	for _, item := range items {
		if item.Err != nil {
			fmt.Println(item.Err.Kind)
			continue
		}
		fmt.Println(item.Value)
	}
	// Output:
	// 1
	// invalid_input
	// 3
}
