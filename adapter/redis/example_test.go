package redis_test

import (
	"context"
	"errors"
	"fmt"
	"log"
	"os"

	goredis "github.com/redis/go-redis/v9"

	"github.com/assay/assay"
	"github.com/assay/assay/adapter/redis"
)

// With a server at REDIS_ADDR, this prints "password" and then "newsletter". A
// host gives the queue to job.Options.Queue.
func ExampleNewQueue() {
	client := goredis.NewClient(&goredis.Options{Addr: os.Getenv("REDIS_ADDR")})
	queue, err := redis.NewQueue(client, nil)
	if err != nil {
		log.Fatal(err)
	}
	ctx, stop := context.WithCancel(context.Background())
	err = queue.Enqueue(ctx,
		assay.Task{Queue: "mail", Key: "newsletter", Priority: 4},
		assay.Task{Queue: "mail", Key: "password", Priority: 1})
	if err != nil {
		log.Fatal(err)
	}
	err = queue.Consume(ctx, "mail", 1, func(_ context.Context, task assay.Task) error {
		if fmt.Println(task.Key); task.Key == "newsletter" {
			stop()
		}
		return nil
	})
	stop()
	if err := errors.Join(err, client.Close()); err != nil {
		log.Fatal(err)
	}
}
