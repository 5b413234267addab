// Package doorbell holds the rules that every [assay.Queue] of this module shares.
package doorbell

import (
	"cmp"
	"context"
	"time"

	"github.com/assay/assay"
	"github.com/assay/assay/internal/watch/shield"
)

const (
	// Priorities is the number of priorities; 1 is served first.
	Priorities = 4
	// RetryDelay is how long a task waits after its handler failed.
	RetryDelay = time.Second
	// Redeliver is the default time after which a delivered task counts as lost.
	Redeliver = 5 * time.Minute
)

// Priority returns a task's priority, with the default filled in.
func Priority(t assay.Task) int { return cmp.Or(t.Priority, 2) }

// CheckTasks refuses tasks that cannot be enqueued.
func CheckTasks(tasks []assay.Task) error {
	for i, t := range tasks {
		if t.Queue == "" || t.Priority < 0 || t.Priority > Priorities {
			return assay.Errorf(assay.KindInvalidInput, "task %d needs a queue, and a priority from 1 to %d or none",
				i+1, Priorities)
		}
	}
	return nil
}

// CheckConsume refuses arguments that Consume cannot work with.
func CheckConsume(queue string, workers int, handle func(context.Context, assay.Task) error) error {
	if queue == "" || workers < 1 || handle == nil {
		return assay.Errorf(assay.KindInvalidInput, "Consume needs a queue, at least one worker and a handler")
	}
	return nil
}

// Handle calls handle, unless ctx has ended, and reports whether the task is done.
func Handle(ctx context.Context, handle func(context.Context, assay.Task) error, t assay.Task) bool {
	return ctx.Err() == nil && shield.Call(func() error { return handle(ctx, t) }) == nil
}

// Failure classifies a client's error. It returns nil for nil.
func Failure(ctx context.Context, err error) error {
	switch {
	case err == nil:
		return nil
	case ctx.Err() != nil:
		return assay.Wrap(ctx.Err())
	}
	return assay.Errorf(assay.KindUnavailable, "the queue failed: %w", err)
}
