package assaytest

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/assay/assay"
)

// TestQueue checks that a Queue keeps the contract of [assay.Queue], under
// concurrency too. Priorities and delays are hints, so it checks only that such
// tasks arrive. open is called for each subtest, and may return the same queue
// every time.
func TestQueue(t *testing.T, open func(t *testing.T) assay.Queue) {
	for _, c := range []struct {
		name string
		test func(queueTest)
	}{
		{"DeliversAll", queueTest.deliversAll},
		{"BoundsWorkers", queueTest.boundsWorkers},
		{"RedeliversAfterFailure", queueTest.redelivers},
		{"WaitsForHandlers", queueTest.waitsForHandlers},
	} {
		t.Run(c.name, func(t *testing.T) { c.test(queueTest{t, open(t), "Test Queue/" + assay.NewVersion()}) })
	}
}

type queueTest struct {
	*testing.T
	queue assay.Queue
	name  string
}

// consume starts a consumer. stop ends it and waits for it.
func (q queueTest) consume(workers int, handle func(context.Context, assay.Task) error) (stop func()) {
	ctx, cancel := context.WithCancel(q.Context())
	done := make(chan error, 1)
	go func() { done <- q.queue.Consume(ctx, q.name, workers, handle) }()
	stop = sync.OnceFunc(func() {
		cancel()
		equal(q.T, "Consume's result", <-done, nil)
	})
	q.Cleanup(stop)
	return stop
}

func (q queueTest) await(what string, done func() bool) {
	q.Helper()
	for deadline := time.Now().Add(2 * time.Minute); !done(); time.Sleep(5 * time.Millisecond) {
		if time.Now().After(deadline) {
			q.Fatalf("gave up waiting for %s", what)
		}
	}
}

func (q queueTest) deliversAll() {
	must(q.T, q.queue.Enqueue(q.Context()))
	must(q.T, q.queue.Enqueue(q.Context(),
		assay.Task{Queue: q.name, Key: "früh"},
		assay.Task{Queue: q.name, Key: "delayed", NotBefore: time.Now().Add(200 * time.Millisecond)},
		assay.Task{Queue: q.name + "x", Key: "stranger"}))
	var seen sync.Map
	var distinct atomic.Int64
	for range 2 {
		q.consume(4, func(_ context.Context, t assay.Task) error {
			equal(q.T, "the task's queue", t.Queue, q.name)
			if _, again := seen.LoadOrStore(t.Key, true); !again {
				distinct.Add(1)
			}
			return nil
		})
	}
	together(5, func(priority int) {
		for i := range 20 {
			task := assay.Task{Queue: q.name, Key: fmt.Sprint(priority, "/", i), Priority: priority}
			equal(q.T, "Enqueue", q.queue.Enqueue(q.Context(), task), nil)
		}
	})
	q.await("all 102 tasks", func() bool { return distinct.Load() >= 102 })
	_, early := seen.Load("früh")
	equal(q.T, "a task enqueued before Consume arrives", early, true)
}

func (q queueTest) boundsWorkers() {
	for i := range 9 {
		must(q.T, q.queue.Enqueue(q.Context(), assay.Task{Queue: q.name, Key: fmt.Sprint(i)}))
	}
	var running, handled atomic.Int64
	release := make(chan struct{})
	q.consume(3, func(ctx context.Context, _ assay.Task) error {
		equal(q.T, "at most 3 handlers run", running.Add(1) <= 3, true)
		select {
		case <-release:
		case <-ctx.Done():
		}
		running.Add(-1)
		handled.Add(1)
		return nil
	})
	q.await("3 handlers at once", func() bool { return running.Load() >= 3 })
	time.Sleep(100 * time.Millisecond) // Room for a fourth to start wrongly.
	close(release)
	q.await("all 9 tasks", func() bool { return handled.Load() >= 9 })
}

func (q queueTest) redelivers() {
	must(q.T, q.queue.Enqueue(q.Context(), assay.Task{Queue: q.name, Key: "k"}))
	var calls atomic.Int64
	q.consume(1, func(context.Context, assay.Task) error {
		if calls.Add(1) == 1 {
			return errors.New("not now")
		}
		return nil
	})
	q.await("a second delivery", func() bool { return calls.Load() >= 2 })
}

func (q queueTest) waitsForHandlers() {
	must(q.T, q.queue.Enqueue(q.Context(), assay.Task{Queue: q.name, Key: "k"}))
	var started, ended, again atomic.Bool
	stop := q.consume(1, func(ctx context.Context, _ assay.Task) error {
		started.Store(true)
		<-ctx.Done()
		time.Sleep(50 * time.Millisecond)
		ended.Store(true)
		return ctx.Err()
	})
	q.await("the handler", started.Load)
	stop()
	equal(q.T, "the handler ended before Consume returned", ended.Load(), true)
	q.consume(1, func(context.Context, assay.Task) error { again.Store(true); return nil })
	q.await("the interrupted task at the next consumer", again.Load)
}
