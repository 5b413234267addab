// Package redis is an [assay.Queue] on Redis Streams, version 6.2 or later.
//
//	queue, err := redis.NewQueue(client, nil)
//
// Each queue has a stream for each priority, and a sorted set of delayed tasks.
// Redis needs no persistence: the Store holds the work, so losing Redis's data
// only delays it until the workers' next poll. The host closes the client.
package redis

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"strconv"
	"sync"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/assay/assay"
	"github.com/assay/assay/adapter/internal/doorbell"
)

const (
	group = "assay"
	// idleWait bounds how late an idle consumer sees a due task or its context's end.
	idleWait = 250 * time.Millisecond
	// ackTimeout bounds the acknowledgement of a task, also during shutdown.
	ackTimeout = 5 * time.Second
)

// takeScript moves due tasks to their streams and returns one task as {stream,
// id, JSON}: by priority, a lost one before a new one. It creates the group each
// time, since Redis may have been emptied. KEYS are the four streams and the
// sorted set, whose members are "priority, a random token, a space, JSON".
// ARGV are the time and the idle time of a lost task, in milliseconds.
// XAUTOCLAIM looks at only ten entries, so XPENDING tells it where to start.
const takeScript = `
for _, member in ipairs(redis.call('ZRANGEBYSCORE', KEYS[5], '-inf', ARGV[1], 'LIMIT', 0, 100)) do
	redis.call('XADD', KEYS[tonumber(member:sub(1, 1))], '*', 'task', member:sub(member:find(' ') + 1))
	redis.call('ZREM', KEYS[5], member)
end
for p = 1, 4 do
	if redis.call('XLEN', KEYS[p]) > 0 then
		redis.pcall('XGROUP', 'CREATE', KEYS[p], 'assay', '0')
		local lost = redis.call('XPENDING', KEYS[p], 'assay', 'IDLE', ARGV[2], '-', '+', 1)[1]
		local entry = lost and redis.call('XAUTOCLAIM', KEYS[p], 'assay', 'worker', ARGV[2], lost[1], 'COUNT', 1)[2][1]
		if not entry then
			local new = redis.call('XREADGROUP', 'GROUP', 'assay', 'worker', 'COUNT', 1, 'STREAMS', KEYS[p], '>')
			entry = new and new[1][2][1]
		end
		if entry then return {KEYS[p], entry[1], entry[2][2]} end
	end
end
return {}`

// QueueOptions configure a [Queue].
type QueueOptions struct {
	// Prefix starts every key. Empty means "assay".
	Prefix string
	// Redeliver is how long a task may be with a handler before it counts as
	// lost and is delivered again. Zero means 5 minutes.
	Redeliver time.Duration
}

// Queue is an [assay.Queue] in Redis.
type Queue struct {
	client redis.UniversalClient
	opts   QueueOptions
	take   *redis.Script
}

// NewQueue returns a Queue on client. It does not contact the server.
func NewQueue(client redis.UniversalClient, opts *QueueOptions) (*Queue, error) {
	q := &Queue{client: client, take: redis.NewScript(takeScript), opts: *cmp.Or(opts, &QueueOptions{})}
	if client == nil || q.opts.Redeliver < 0 {
		return nil, assay.Errorf(assay.KindInvalidInput,
			"redis: NewQueue needs a client, and a Redeliver that is not negative")
	}
	q.opts.Prefix = cmp.Or(q.opts.Prefix, "assay")
	q.opts.Redeliver = cmp.Or(q.opts.Redeliver, doorbell.Redeliver)
	return q, nil
}

// keys returns a queue's streams and then its sorted set. The braces keep them
// in one slot of a cluster.
func (q *Queue) keys(queue string) []string {
	base := fmt.Sprintf("%s:{%s}:", q.opts.Prefix, queue)
	return []string{base + "1", base + "2", base + "3", base + "4", base + "delayed"}
}

// Enqueue implements [assay.Queue].
func (q *Queue) Enqueue(ctx context.Context, tasks ...assay.Task) error {
	if err := doorbell.CheckTasks(tasks); err != nil {
		return err
	}
	pipe := q.client.Pipeline()
	for _, t := range tasks {
		text, err := json.Marshal(t)
		if err != nil {
			return assay.Errorf(assay.KindInvalidInput, "redis: %w", err)
		}
		keys, priority := q.keys(t.Queue), doorbell.Priority(t)
		if t.NotBefore.After(time.Now()) {
			member := strconv.Itoa(priority) + rand.Text() + " " + string(text)
			pipe.ZAdd(ctx, keys[doorbell.Priorities], redis.Z{
				Score: float64(t.NotBefore.UnixMilli() + 1), Member: member,
			})
		} else {
			pipe.XAdd(ctx, &redis.XAddArgs{Stream: keys[priority-1], Values: []any{"task", text}})
		}
	}
	_, err := pipe.Exec(ctx)
	return doorbell.Failure(ctx, err)
}

// Consume implements [assay.Queue]. It fails if the server is down at the
// start, and rides out later outages.
func (q *Queue) Consume(
	ctx context.Context, queue string, workers int, handle func(context.Context, assay.Task) error,
) error {
	if err := doorbell.CheckConsume(queue, workers, handle); err != nil {
		return err
	}
	if err := q.client.Ping(ctx).Err(); err != nil && ctx.Err() == nil {
		return doorbell.Failure(ctx, err)
	}
	keys := q.keys(queue)
	slots := make(chan struct{}, workers)
	var running sync.WaitGroup
	defer running.Wait()
	for ctx.Err() == nil {
		select {
		case slots <- struct{}{}:
		case <-ctx.Done():
			return nil
		}
		now, idle := time.Now().UnixMilli(), q.opts.Redeliver.Milliseconds()
		entry, err := q.take.Run(ctx, q.client, keys, now, idle).StringSlice()
		if len(entry) == 3 {
			running.Go(func() {
				defer func() { <-slots }()
				q.deliver(ctx, entry[0], entry[1], entry[2], handle)
			})
			continue
		}
		<-slots
		q.idle(ctx, keys, err)
	}
	return nil
}

// idle waits for a new entry, or for a moment after a failure.
func (q *Queue) idle(ctx context.Context, keys []string, failure error) {
	pause := time.After(idleWait)
	if failure == nil {
		streams := append(keys[:doorbell.Priorities:doorbell.Priorities], "$", "$", "$", "$")
		if q.client.XRead(ctx, &redis.XReadArgs{Streams: streams, Count: 1, Block: idleWait}).Err() == nil {
			return
		}
	}
	select {
	case <-pause:
	case <-ctx.Done():
	}
}

// deliver handles one entry and deletes it. If anything fails on the way, the
// entry stays pending and is delivered again.
func (q *Queue) deliver(ctx context.Context, stream, id, text string, handle func(context.Context, assay.Task) error) {
	var task assay.Task
	if json.Unmarshal([]byte(text), &task) != nil {
		return
	}
	done := doorbell.Handle(ctx, handle, task)
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), ackTimeout)
	defer cancel()
	if task.NotBefore = time.Now().Add(doorbell.RetryDelay); !done && q.Enqueue(ctx, task) != nil {
		return
	}
	pipe := q.client.TxPipeline()
	pipe.XAck(ctx, stream, group, id)
	pipe.XDel(ctx, stream, id)
	_, _ = pipe.Exec(ctx)
}
