package postgres

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"log/slog"
	"math"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/riverqueue/river"
	"github.com/riverqueue/river/riverdriver/riverpgxv5"
	"github.com/riverqueue/river/rivermigrate"

	"github.com/assay/assay"
	"github.com/assay/assay/adapter/internal/doorbell"
)

// QueueOptions configure a [Queue].
type QueueOptions struct {
	// Schema holds the queue's River tables. Empty means "assay_queue". Do not
	// share it with a River of the host's: River's leader discards stuck jobs
	// whose kind it does not know.
	Schema string
	// Redeliver is how long a task may be with a handler before it counts as
	// lost and is delivered again. Zero means 5 minutes.
	Redeliver time.Duration
	// Logger gets River's own messages. Nil discards them.
	Logger *slog.Logger
}

// Queue is an [assay.Queue] on River. A delayed task may be about five seconds
// late, since River's scheduler looks that often.
type Queue struct {
	pool     *pgxpool.Pool
	opts     QueueOptions
	inserter *river.Client[pgx.Tx]
}

// NewQueue returns a Queue and brings River's tables up to date.
func NewQueue(ctx context.Context, pool *pgxpool.Pool, opts *QueueOptions) (*Queue, error) {
	q := &Queue{pool: pool, opts: *cmp.Or(opts, &QueueOptions{})}
	if pool == nil || q.opts.Redeliver < 0 {
		return nil, assay.Errorf(assay.KindInvalidInput, "postgres: NewQueue needs a pool, and a Redeliver that is not negative")
	}
	q.opts.Schema = cmp.Or(q.opts.Schema, "assay_queue")
	q.opts.Redeliver = cmp.Or(q.opts.Redeliver, doorbell.Redeliver)
	q.opts.Logger = cmp.Or(q.opts.Logger, slog.New(slog.DiscardHandler))
	var err error
	config := &river.Config{Schema: q.opts.Schema, Logger: q.opts.Logger}
	if q.inserter, err = river.NewClient(riverpgxv5.New(pool), config); err != nil {
		return nil, assay.Errorf(assay.KindInvalidInput, "postgres: %w", err)
	}
	if err := q.migrate(ctx); err != nil {
		return nil, doorbell.Failure(ctx, err)
	}
	return q, nil
}

// migrate holds the lock on a connection taken out of the pool, so that River's
// migrator finds one even in a pool of one, and closing it frees the lock.
func (q *Queue) migrate(ctx context.Context) error {
	pooled, err := q.pool.Acquire(ctx)
	if err != nil {
		return err
	}
	conn := pooled.Hijack()
	defer conn.Close(context.WithoutCancel(ctx))
	if _, err := conn.Exec(ctx, "SELECT pg_advisory_lock($1)", int64(migrationLock)); err != nil {
		return err
	}
	if _, err := conn.Exec(ctx, "CREATE SCHEMA IF NOT EXISTS "+pgx.Identifier{q.opts.Schema}.Sanitize()); err != nil {
		return err
	}
	config := &rivermigrate.Config{Schema: q.opts.Schema, Logger: q.opts.Logger}
	migrator, err := rivermigrate.New(riverpgxv5.New(q.pool), config)
	if err == nil {
		_, err = migrator.Migrate(ctx, rivermigrate.DirectionUp, nil)
	}
	return err
}

// taskArgs is the one kind of River job that the queue uses.
type taskArgs struct{ assay.Task }

func (taskArgs) Kind() string { return "assay_task" }

// riverQueue maps any queue name to one that River accepts.
func riverQueue(name string) string { return fmt.Sprintf("q%.12x", sha256.Sum256([]byte(name))) }

// Enqueue implements [assay.Queue].
func (q *Queue) Enqueue(ctx context.Context, tasks ...assay.Task) error {
	if err := doorbell.CheckTasks(tasks); err != nil || len(tasks) == 0 {
		return err
	}
	jobs := make([]river.InsertManyParams, len(tasks))
	for i, t := range tasks {
		opts := &river.InsertOpts{Queue: riverQueue(t.Queue), Priority: doorbell.Priority(t), MaxAttempts: math.MaxInt16}
		if t.NotBefore.After(time.Now()) {
			opts.ScheduledAt = t.NotBefore
		}
		jobs[i] = river.InsertManyParams{Args: taskArgs{t}, InsertOpts: opts}
	}
	_, err := q.inserter.InsertMany(ctx, jobs)
	return doorbell.Failure(ctx, err)
}

// Consume implements [assay.Queue]. It fails if the database is down at the
// start, and rides out later outages.
func (q *Queue) Consume(ctx context.Context, queue string, workers int, handle func(context.Context, assay.Task) error) error {
	if err := doorbell.CheckConsume(queue, workers, handle); err != nil {
		return err
	}
	handlers := river.NewWorkers()
	river.AddWorker(handlers, river.WorkFunc(func(_ context.Context, job *river.Job[taskArgs]) error {
		if !doorbell.Handle(ctx, handle, job.Args.Task) {
			return river.JobSnooze(doorbell.RetryDelay) // Unlike an error, this spends no attempt.
		}
		return nil
	}))
	client, err := river.NewClient(riverpgxv5.New(q.pool), &river.Config{
		Schema:                      q.opts.Schema,
		Logger:                      q.opts.Logger,
		Workers:                     handlers,
		Queues:                      map[string]river.QueueConfig{riverQueue(queue): {MaxWorkers: workers}},
		FetchCooldown:               5 * time.Millisecond,
		FetchPollInterval:           250 * time.Millisecond,
		JobTimeout:                  q.opts.Redeliver,
		RescueStuckJobsAfter:        q.opts.Redeliver,
		CompletedJobRetentionPeriod: time.Minute,
	})
	if err != nil {
		return assay.Errorf(assay.KindInvalidInput, "postgres: %w", err)
	}
	if err := client.Start(ctx); err != nil && ctx.Err() == nil {
		return doorbell.Failure(ctx, err)
	}
	<-ctx.Done()
	_ = client.Stop(context.WithoutCancel(ctx)) // It fails only with its own context.
	return nil
}
