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
	// PollOnly makes consumers look for tasks four times a second, and never LISTEN.
	// It is always on behind a pooler such as PgBouncer.
	PollOnly bool
	// Logger gets River's own messages. Nil discards them.
	Logger *slog.Logger
}

// Queue is an [assay.Queue] on River. A delayed task may be about five seconds
// late, since River's scheduler looks that often.
type Queue struct {
	pool     *pgxpool.Pool
	opts     QueueOptions
	inserter *river.Client[pgx.Tx]
	pooled   bool
}

// NewQueue returns a Queue and brings River's tables up to date.
func NewQueue(ctx context.Context, pool *pgxpool.Pool, opts *QueueOptions) (*Queue, error) {
	q := &Queue{pool: pool, opts: *cmp.Or(opts, &QueueOptions{})}
	if pool == nil || q.opts.Redeliver < 0 {
		return nil, assay.Errorf(assay.KindInvalidInput,
			"postgres: NewQueue needs a pool, and a Redeliver that is not negative")
	}
	q.opts.Schema = cmp.Or(q.opts.Schema, "assay_queue")
	q.opts.Redeliver = cmp.Or(q.opts.Redeliver, doorbell.Redeliver)
	q.opts.Logger = cmp.Or(q.opts.Logger, slog.New(slog.DiscardHandler))
	var err error
	config := &river.Config{Schema: q.opts.Schema, Logger: q.opts.Logger}
	if q.inserter, err = river.NewClient(riverpgxv5.New(pool), config); err != nil {
		return nil, assay.Errorf(assay.KindInvalidInput, "postgres: %w", err)
	}
	if q.pooled, err = behindPooler(ctx, pool); err == nil {
		err = migrate(ctx, pool, q.migrate)
	}
	if err != nil {
		return nil, doorbell.Failure(ctx, err)
	}
	return q, nil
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
		opts := &river.InsertOpts{
			Queue: riverQueue(t.Queue), Priority: doorbell.Priority(t), MaxAttempts: math.MaxInt16,
		}
		if t.NotBefore.After(time.Now()) {
			opts.ScheduledAt = t.NotBefore
		}
		jobs[i] = river.InsertManyParams{Args: taskArgs{t}, InsertOpts: opts}
	}
	return doorbell.Failure(ctx, pgx.BeginFunc(ctx, q.pool, func(tx pgx.Tx) error {
		_, err := q.inserter.InsertManyTx(ctx, q.forRiver(tx), jobs)
		return err
	}))
}

// losesStatements reports whether the pool names prepared statements behind a pooler.
func (q *Queue) losesStatements() bool {
	return q.pooled && q.pool.Config().ConnConfig.DefaultQueryExecMode == pgx.QueryExecModeCacheStatement
}

func (q *Queue) forRiver(tx pgx.Tx) pgx.Tx {
	if q.losesStatements() {
		return unnamedTx{tx}
	}
	return tx
}

// Consume implements [assay.Queue]. It fails if the database is down at the
// start, and rides out later outages.
func (q *Queue) Consume(
	ctx context.Context, queue string, workers int, handle func(context.Context, assay.Task) error,
) error {
	if err := doorbell.CheckConsume(queue, workers, handle); err != nil {
		return err
	}
	pool := q.pool
	if q.losesStatements() { // River takes a whole pool, so it gets one of its own.
		config := pool.Config()
		config.ConnConfig.DefaultQueryExecMode = unnamed
		var err error
		if pool, err = pgxpool.NewWithConfig(ctx, config); err != nil {
			return doorbell.Failure(ctx, err)
		}
		defer pool.Close()
	}
	handlers := river.NewWorkers()
	river.AddWorker(handlers, river.WorkFunc(func(_ context.Context, job *river.Job[taskArgs]) error {
		if !doorbell.Handle(ctx, handle, job.Args.Task) {
			return river.JobSnooze(doorbell.RetryDelay) // Unlike an error, this spends no attempt.
		}
		return nil
	}))
	client, err := river.NewClient(riverpgxv5.New(pool), &river.Config{
		Schema:                      q.opts.Schema,
		Logger:                      q.opts.Logger,
		Workers:                     handlers,
		PollOnly:                    q.opts.PollOnly || q.pooled,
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
