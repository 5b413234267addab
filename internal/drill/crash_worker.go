//go:build unix

package main

import (
	"bytes"
	"context"
	"encoding/json"
	"net/http"
	"os"
	"sync"
	"syscall"
	"time"

	"github.com/assay/assay"
	"github.com/assay/assay/adapter/open/opendb"
	"github.com/assay/assay/internal/watch/wait"
	"github.com/assay/assay/job"
)

// crashSpec is what a worker process reads from its standard input.
type crashSpec struct {
	DB, Queue, Name, Target string
	Enforced                bool
	Lease                   time.Duration
}

type crashOrder struct{ ID string }

// work waits for a server that may be restarting.
func (s crashSpec) work(ctx context.Context) error {
	for {
		j, _, closeAll, err := s.open(ctx)
		if err == nil {
			defer closeAll()
			return j.Run(ctx)
		}
		if wait.For(ctx, 200*time.Millisecond) != nil {
			return err
		}
	}
}

// open returns the drill's job, written as a host would write it.
func (s crashSpec) open(
	ctx context.Context,
) (j *job.Job[crashOrder, crashBooking], queue assay.Queue, closeAll func(), err error) {
	store, closeStore, err := opendb.Store(ctx, s.DB)
	if err != nil {
		return nil, nil, nil, err
	}
	closeAll = func() { _ = closeStore() }
	if s.Queue != "" {
		var closeQueue func() error
		if queue, closeQueue, err = opendb.Queue(ctx, s.Queue); err != nil {
			closeAll()
			return nil, nil, nil, err
		}
		closeAll = func() { _, _ = closeQueue(), closeStore() }
	}
	client := crashClient{s.Target, &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: 64}}}
	book := job.Effect[crashCall, crashBooking]{
		Name:     "book",
		Enforced: s.Enforced,
		Do: func(ctx context.Context, key string, call crashCall) (crashBooking, error) {
			call.Key = key
			return client.post(ctx, "/book", call)
		},
	}
	if !s.Enforced {
		book.Lag = s.Lease
		book.Lookup = func(ctx context.Context, key string, _ crashCall) (crashBooking, bool, error) {
			booking, err := client.post(ctx, "/lookup", crashCall{Key: key})
			if assay.KindOf(err) == assay.KindNotFound {
				return booking, false, nil
			}
			return booking, err == nil, err
		}
	}
	j, err = job.New(store, s.Name, func(ctx context.Context, order crashOrder) (crashBooking, error) {
		return client.process(ctx, order, book)
	}, &job.Options{
		Queue: queue, Workers: 16, Lease: s.Lease, Poll: 200 * time.Millisecond,
		RetryDelay: 100 * time.Millisecond, Grace: time.Second,
		MaxCrashes: 20, // With several kills a second, five in a row can be mere bad luck.
		Effects:    []job.AnyEffect{book},
	})
	if err != nil {
		closeAll()
	}
	return j, queue, closeAll, err
}

type crashClient struct {
	url  string
	http *http.Client
}

// process is the job's stage. Each call tells the target which step has just
// been checkpointed, so that the target can see one run again.
func (c crashClient) process(
	ctx context.Context, order crashOrder, book job.Effect[crashCall, crashBooking],
) (crashBooking, error) {
	begun, err := c.post(ctx, "/begin", crashCall{})
	if err != nil {
		return crashBooking{}, err
	}
	step := func(name, saved string) (crashBooking, error) {
		return job.Step(ctx, name, func(ctx context.Context) (crashBooking, error) {
			return c.post(ctx, "/step", crashCall{Order: order.ID, Attempt: begun.ID, Step: name, Saved: saved})
		})
	}
	if _, err := step("read", ""); err != nil {
		return crashBooking{}, err
	}
	price, err := step("price", "read")
	if err != nil {
		return crashBooking{}, err
	}
	booking, err := book.Run(ctx, crashCall{Order: order.ID, Saved: "price", Amount: price.Amount})
	if err != nil {
		return crashBooking{}, err
	}
	if _, err := step("receipt", ""); err != nil {
		return crashBooking{}, err
	}
	_, err = c.post(ctx, "/step", crashCall{Order: order.ID, Saved: "receipt"})
	return booking, err
}

func (c crashClient) post(ctx context.Context, path string, call crashCall) (reply crashBooking, err error) {
	call.PID = os.Getpid()
	body, err := json.Marshal(call)
	if err != nil {
		return reply, err
	}
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, c.url+path, bytes.NewReader(body))
	if err != nil {
		return reply, err
	}
	resp, err := c.http.Do(req)
	if err != nil {
		return reply, assay.Errorf(assay.KindServer, "target: %w", err)
	}
	defer resp.Body.Close()
	if err := json.NewDecoder(resp.Body).Decode(&reply); err != nil {
		return reply, assay.Errorf(assay.KindServer, "target: %w", err)
	}
	if resp.StatusCode != http.StatusOK {
		return reply, assay.Errorf(assay.StatusKind(resp.StatusCode), "target: %s", resp.Status)
	}
	return reply, nil
}

// crashWorkers is the worker processes.
type crashWorkers struct {
	spec   crashSpec
	mu     sync.Mutex
	procs  [3]*worker
	frozen int // a process id
}

// replace kills worker i, or the next if that is frozen, and starts another.
func (w *crashWorkers) replace(i int) (err error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.procs[i] != nil && w.procs[i].Process.Pid == w.frozen {
		i = (i + 1) % len(w.procs)
	}
	w.procs[i].kill()
	w.procs[i], err = startWorker("crash-worker", w.spec)
	return err
}

func (w *crashWorkers) pid(i int) int {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.procs[i].Process.Pid
}

// freeze stops a worker and returns what wakes it, or nil if it is gone.
func (w *crashWorkers) freeze(pid int) (thaw func()) {
	w.mu.Lock()
	defer w.mu.Unlock()
	for _, cmd := range w.procs {
		if cmd != nil && cmd.Process.Pid == pid && cmd.Process.Signal(syscall.SIGSTOP) == nil {
			w.frozen = pid
			return func() {
				w.mu.Lock()
				defer w.mu.Unlock()
				w.frozen = 0
				_ = cmd.Process.Signal(syscall.SIGCONT)
			}
		}
	}
	return nil
}

func (w *crashWorkers) stop() {
	w.mu.Lock()
	defer w.mu.Unlock()
	for _, proc := range w.procs {
		proc.kill()
	}
}
