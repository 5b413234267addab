package memory_test

import (
	"context"
	"fmt"
	"testing"
	"time"

	"github.com/assay/assay"
	"github.com/assay/assay/adapter/memory"
	"github.com/assay/assay/assaytest"
)

func TestStore(t *testing.T) {
	assaytest.TestStore(t, func(*testing.T) assay.Store { return memory.NewStore() })
}

func TestQueue(t *testing.T) {
	assaytest.TestQueue(t, func(*testing.T) assay.Queue { return memory.NewQueue() })
}

func ExampleQueue() {
	ctx, stop := context.WithCancel(context.Background())
	queue := memory.NewQueue()
	_ = queue.Enqueue(ctx,
		assay.Task{Queue: "mail", Key: "reminder", Priority: 1, NotBefore: time.Now().Add(time.Hour)},
		assay.Task{Queue: "mail", Key: "newsletter", Priority: 4},
		assay.Task{Queue: "mail", Key: "password", Priority: 1})
	_ = queue.Consume(ctx, "mail", 1, func(_ context.Context, task assay.Task) error {
		fmt.Println(task.Key)
		if task.Key == "newsletter" {
			stop()
		}
		return nil
	})
	// Output:
	// password
	// newsletter
}
