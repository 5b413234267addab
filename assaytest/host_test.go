package assaytest_test

import (
	"bytes"
	"cmp"
	"context"
	"iter"
	"maps"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/assay/assay"
	"github.com/assay/assay/assaytest"
)

func TestMyAdapters(t *testing.T) {
	assaytest.TestStore(t, func(*testing.T) assay.Store { return &myStore{rows: map[[2]string]assay.Record{}} })
	assaytest.TestQueue(t, func(*testing.T) assay.Queue { return &myQueue{} })
}

// myStore is about the least that a host's own Store must do.
type myStore struct {
	mu   sync.Mutex
	rows map[[2]string]assay.Record
}

func (s *myStore) live(kind, key string) (assay.Record, bool) {
	r, ok := s.rows[[2]string{kind, key}]
	if !ok || !r.Expires.IsZero() && !r.Expires.After(time.Now()) {
		return assay.Record{}, false
	}
	return r, true
}

func (s *myStore) Get(_ context.Context, kind, key string) (assay.Record, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if r, ok := s.live(kind, key); ok {
		return r, nil
	}
	return assay.Record{}, assay.Errorf(assay.KindNotFound, "no such record")
}

func (s *myStore) Commit(_ context.Context, writes ...assay.Write) error {
	if err := assay.ValidateWrites(writes); err != nil {
		return err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, w := range writes {
		if old, _ := s.live(w.Record.Kind, w.Record.Key); w.If != assay.IfAny && w.If != old.Version {
			return assay.Errorf(assay.KindConflict, "the record has changed")
		}
	}
	for _, w := range writes {
		r := w.Record
		r.Value, r.Labels = bytes.Clone(r.Value), maps.Clone(r.Labels)
		switch w.Op {
		case assay.OpPut:
			s.rows[[2]string{r.Kind, r.Key}] = r
		case assay.OpDelete:
			delete(s.rows, [2]string{r.Kind, r.Key})
		}
	}
	return nil
}

func (s *myStore) find(q assay.Query) (found []assay.Record) {
	order := func(a, b assay.Record) int {
		if q.Descending {
			a, b = b, a
		}
		if q.KeyOrder() {
			return strings.Compare(a.Key, b.Key)
		}
		return cmp.Or(a.Time.Compare(b.Time), strings.Compare(a.Key, b.Key))
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	for id := range s.rows {
		r, ok := s.live(id[0], id[1])
		for name, want := range q.Labels {
			got, has := r.Labels[name]
			ok = ok && has && got == want
		}
		if ok && r.Kind == q.Kind && strings.HasPrefix(r.Key, q.Prefix) &&
			!r.Time.Before(q.From) && (q.Before.IsZero() || r.Time.Before(q.Before)) &&
			(q.AfterKey == "" || order(r, assay.Record{Key: q.AfterKey, Time: q.AfterTime}) > 0) {
			found = append(found, r)
		}
	}
	slices.SortFunc(found, order)
	return found
}

func (s *myStore) List(_ context.Context, q assay.Query) iter.Seq2[assay.Record, error] {
	return func(yield func(assay.Record, error) bool) {
		if err := q.Validate(); err != nil {
			yield(assay.Record{}, err)
			return
		}
		for i, r := range s.find(q) {
			if !yield(r, nil) || i+1 == q.Limit {
				return
			}
		}
	}
}

func (s *myStore) Count(_ context.Context, q assay.Query, byLabel string) (map[string]int, error) {
	counts := map[string]int{}
	for _, r := range s.find(q) {
		counts[r.Labels[byLabel]]++
	}
	return counts, q.Validate()
}

// myQueue ignores priorities and delays, which are only hints.
type myQueue struct{ lines sync.Map }

func (q *myQueue) line(name string) chan assay.Task {
	line, _ := q.lines.LoadOrStore(name, make(chan assay.Task, 1000))
	return line.(chan assay.Task)
}

func (q *myQueue) Enqueue(_ context.Context, tasks ...assay.Task) error {
	for _, task := range tasks {
		q.line(task.Queue) <- task
	}
	return nil
}

func (q *myQueue) Consume(
	ctx context.Context, queue string, workers int, handle func(context.Context, assay.Task) error,
) error {
	var running sync.WaitGroup
	for range workers {
		running.Go(func() {
			for ctx.Err() == nil {
				select {
				case task := <-q.line(queue):
					if handle(ctx, task) != nil {
						q.line(queue) <- task
					}
				case <-ctx.Done():
				}
			}
		})
	}
	running.Wait()
	return nil
}
