package redis_test

import (
	"context"
	"testing"
	"time"

	goredis "github.com/redis/go-redis/v9"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/assay/assay"
	"github.com/assay/assay/adapter/redis"
	"github.com/assay/assay/assaytest"
	"github.com/assay/assay/internal/dev/testenv"
)

// take consumes n tasks with one worker, calling each for every one, and returns their keys.
func take(t *testing.T, q assay.Queue, n int, each func(assay.Task)) (keys []string) {
	ctx, stop := context.WithTimeout(t.Context(), time.Minute)
	defer stop()
	require.NoError(t, q.Consume(ctx, "q", 1, func(_ context.Context, task assay.Task) error {
		each(task)
		if keys = append(keys, task.Key); len(keys) == n {
			stop()
		}
		return nil
	}))
	return keys
}

func TestOnARealServer(t *testing.T) {
	opts, err := goredis.ParseURL(testenv.Redis(t))
	require.NoError(t, err)
	client := goredis.NewClient(opts)
	defer client.Close()
	q, err := redis.NewQueue(client, nil)
	require.NoError(t, err)

	assaytest.TestQueue(t, func(*testing.T) assay.Queue { return q })

	t.Run("PrioritiesAndDelays", func(t *testing.T) {
		require.NoError(t, q.Enqueue(t.Context(),
			assay.Task{Queue: "q", Key: "later", Priority: 4, NotBefore: time.Now().Add(300 * time.Millisecond)},
			assay.Task{Queue: "q", Key: "3", Priority: 3}, assay.Task{Queue: "q", Key: "2"},
			assay.Task{Queue: "q", Key: "1", Priority: 1}))
		assert.Equal(t, []string{"1", "2", "3", "later"}, take(t, q, 4, func(task assay.Task) {
			assert.False(t, time.Now().Before(task.NotBefore))
		}))
		assert.Zero(t, client.XLen(t.Context(), "assay:{q}:2").Val(), "handled entries are deleted")
	})

	t.Run("SurvivesBeingEmptied", func(t *testing.T) {
		require.NoError(t, q.Enqueue(t.Context(), assay.Task{Queue: "q", Key: "before"}))
		assert.Equal(t, []string{"before", "after"}, take(t, q, 2, func(task assay.Task) {
			if task.Key == "before" {
				assert.NoError(t, client.FlushAll(t.Context()).Err())
				assert.NoError(t, q.Enqueue(t.Context(), assay.Task{Queue: "q", Key: "after"}))
			}
		}))
	})

	t.Run("Example", func(t *testing.T) {
		t.Setenv("REDIS_ADDR", client.Options().Addr)
		assert.Equal(t, "password\nnewsletter\n", testenv.Output(t, ExampleNewQueue))
	})
	t.Run("BusyTasksHideNoLostOne", func(t *testing.T) {
		const stream = "assay:{q}:2"
		for range 50 {
			require.NoError(t, q.Enqueue(t.Context(), assay.Task{Queue: "q", Key: "busy"}))
		}
		require.NoError(t, q.Enqueue(t.Context(), assay.Task{Queue: "q", Key: "lost"}))
		all := &goredis.XReadGroupArgs{Group: "assay", Consumer: "other", Streams: []string{stream, ">"}}
		taken, err := client.XReadGroup(t.Context(), all).Result()
		require.NoError(t, err)
		lost, hour := taken[0].Messages[50].ID, time.Hour.Milliseconds()
		require.NoError(t, client.Do(t.Context(), "XCLAIM", stream, "assay", "dead", 0, lost, "IDLE", hour).Err())
		assert.Equal(t, []string{"lost"}, take(t, q, 1, func(assay.Task) {}))
		for _, m := range taken[0].Messages {
			require.NoError(t, client.XAck(t.Context(), stream, "assay", m.ID).Err())
		}
	})
	t.Run("TakesOverFromADeadConsumer", func(t *testing.T) {
		require.NoError(t, q.Enqueue(t.Context(), assay.Task{Queue: "q", Key: "orphan"}))
		dead := &goredis.XReadGroupArgs{Group: "assay", Consumer: "dead", Streams: []string{"assay:{q}:2", ">"}}
		require.NoError(t, client.XReadGroup(t.Context(), dead).Err())
		quick, err := redis.NewQueue(client, &redis.QueueOptions{Redeliver: 50 * time.Millisecond})
		require.NoError(t, err)
		assert.Equal(t, []string{"orphan"}, take(t, quick, 1, func(assay.Task) {}))
	})
}
