package assay

import (
	"context"
	"time"
)

// Queue tells workers that there is work. The [Store] is the truth and the Queue
// a doorbell: a task is enqueued after its work is committed, and workers poll
// the Store too, so a lost task costs time and never data. A Queue promises
// only delivery at least once. It is safe for concurrent use; check your own
// with assaytest.TestQueue.
type Queue interface {
	Enqueue(ctx context.Context, tasks ...Task) error
	// Consume calls handle for the tasks of one queue, at most workers at a
	// time, until ctx ends. It then waits for the handlers and returns nil. A
	// task whose handler fails, or whose process dies, is delivered again.
	Consume(ctx context.Context, queue string, workers int, handle func(context.Context, Task) error) error
}

// Task points a worker at a record in the [Store].
type Task struct {
	Queue string `json:"queue"`
	Key   string `json:"key"`
	// Priority is a hint from 1 (first) to 4 (last). Zero means 2.
	Priority int `json:"priority,omitempty"`
	// NotBefore is a hint to hold the task until then.
	NotBefore time.Time `json:"not_before,omitzero"`
}
