package memory

import (
	"context"
	"sync"
	"time"

	"github.com/assay/assay"
	"github.com/assay/assay/adapter/internal/doorbell"
)

// Queue is an [assay.Queue] in memory.
type Queue struct {
	mu      sync.Mutex
	waiting map[string]*[doorbell.Priorities][]assay.Task
	changed chan struct{} // Closed and replaced when tasks arrive.
}

// NewQueue returns an empty Queue.
func NewQueue() *Queue {
	return &Queue{waiting: map[string]*[doorbell.Priorities][]assay.Task{}, changed: make(chan struct{})}
}

// Enqueue implements [assay.Queue].
func (q *Queue) Enqueue(_ context.Context, tasks ...assay.Task) error {
	if err := doorbell.CheckTasks(tasks); err != nil {
		return err
	}
	q.add(tasks...)
	return nil
}

func (q *Queue) add(tasks ...assay.Task) {
	q.mu.Lock()
	defer q.mu.Unlock()
	for _, t := range tasks {
		if q.waiting[t.Queue] == nil {
			q.waiting[t.Queue] = new([doorbell.Priorities][]assay.Task)
		}
		line := &q.waiting[t.Queue][doorbell.Priority(t)-1]
		*line = append(*line, t)
	}
	close(q.changed)
	q.changed = make(chan struct{})
}

// Consume implements [assay.Queue].
func (q *Queue) Consume(
	ctx context.Context, queue string, workers int, handle func(context.Context, assay.Task) error,
) error {
	if err := doorbell.CheckConsume(queue, workers, handle); err != nil {
		return err
	}
	var running sync.WaitGroup
	for range workers {
		running.Go(func() {
			for ctx.Err() == nil {
				task, changed, wait := q.take(queue)
				if changed != nil {
					select {
					case <-changed:
					case <-time.After(wait):
					case <-ctx.Done():
					}
				} else if !doorbell.Handle(ctx, handle, task) {
					task.NotBefore = time.Now().Add(doorbell.RetryDelay)
					q.add(task)
				}
			}
		})
	}
	running.Wait()
	return nil
}

// take returns the first task that is due, or else what to wait on and for how long.
func (q *Queue) take(queue string) (task assay.Task, changed <-chan struct{}, wait time.Duration) {
	q.mu.Lock()
	defer q.mu.Unlock()
	wait = time.Hour
	if lines := q.waiting[queue]; lines != nil {
		for p, line := range lines {
			for i, t := range line {
				if until := time.Until(t.NotBefore); until > 0 {
					wait = min(wait, until)
					continue
				}
				copy(line[1:], line[:i])
				lines[p] = line[1:]
				return t, nil, 0
			}
		}
	}
	return assay.Task{}, q.changed, wait
}
