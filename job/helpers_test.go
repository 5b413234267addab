package job_test

import (
	"context"
	"sync"
	"testing"
	"testing/synctest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/assay/assay"
	"github.com/assay/assay/adapter/memory"
	"github.com/assay/assay/dlq"
	"github.com/assay/assay/internal/dev/testenv"
	"github.com/assay/assay/job"
)

type intJob = job.Job[int, int]

// world is a Store on a fake clock, and a log of what stages did.
type world struct {
	*testing.T
	store *memory.Store
	mu    sync.Mutex
	lines []string
}

func inWorld(t *testing.T, test func(w *world)) {
	synctest.Test(t, func(t *testing.T) { test(&world{T: t, store: memory.NewStore()}) })
}

func (w *world) log(line string) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.lines = append(w.lines, line)
}

func (w *world) logged() []string {
	w.mu.Lock()
	defer w.mu.Unlock()
	return append([]string(nil), w.lines...)
}

func (w *world) job(stage assay.Stage[int, int], opts *job.Options) *intJob {
	j, err := job.New(w.store, "test", stage, opts)
	require.NoError(w, err)
	return j
}

// run starts workers, which end with the test or with stop.
func (w *world) run(j *intJob) (stop func()) {
	ctx, cancel := context.WithCancel(w.Context())
	var wg sync.WaitGroup
	wg.Go(func() { assert.NoError(w, j.Run(ctx)) })
	stop = func() { cancel(); wg.Wait() }
	w.Cleanup(stop)
	return stop
}

func (w *world) start(stage assay.Stage[int, int], opts *job.Options) *intJob {
	j := w.job(stage, opts)
	w.run(j)
	return j
}

// doomed starts a worker whose stage can call die, after which the Store hears no
// more of that worker. It returns once the worker has died.
func (w *world) doomed(opts *job.Options, stage func(ctx context.Context, in int, die func()) (int, error)) {
	store := &testenv.FaultyStore{Store: w.store}
	dead := make(chan struct{})
	die := sync.OnceFunc(func() { store.Down.Store(true); close(dead) })
	j, err := job.New(store, "test", func(ctx context.Context, in int) (int, error) {
		return stage(ctx, in, die)
	}, opts)
	require.NoError(w, err)
	w.run(j)
	<-dead
}

func (w *world) submit(j *intJob, key string, in int, opts *job.SubmitOptions) {
	_, err := j.Submit(w.Context(), key, in, opts)
	require.NoError(w, err)
}

func (w *world) result(j *intJob, key string) int {
	out, err := j.Wait(w.Context(), key)
	require.NoError(w, err)
	return out
}

func (w *world) letters() *dlq.Queue {
	q, err := dlq.New(w.store, nil)
	require.NoError(w, err)
	return q
}

func (w *world) entry(key string) dlq.Entry {
	e, err := w.letters().Get(w.Context(), dlq.ID(job.Source, "test", key))
	require.NoError(w, err)
	return e
}

// dead waits for a key to fail, and returns its dead letter.
func (w *world) dead(j *intJob, key string) dlq.Entry {
	_, err := j.Wait(w.Context(), key)
	require.Error(w, err)
	e := w.entry(key)
	assert.Equal(w, e.ID, assay.Wrap(err).ID)
	return e
}

func (w *world) replay(j *intJob) dlq.Report {
	report, err := j.Replay(w.Context(), nil)
	require.NoError(w, err)
	return report
}

// logKey is a stage that logs its key and doubles its input.
func (w *world) logKey(ctx context.Context, in int) (int, error) {
	info, _ := job.Current(ctx)
	w.log(info.Key)
	return 2 * in, nil
}
