package postgres_test

import (
	"context"
	"fmt"
	"log"
	"os"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/assay/assay/adapter/postgres"
	"github.com/assay/assay/job"
)

// The host's row and the job commit together. With a server at DATABASE_URL,
// this prints "queued <nil>".
func ExampleStore_Tx() {
	ctx := context.Background()
	pool, err := pgxpool.New(ctx, os.Getenv("DATABASE_URL"))
	if err != nil {
		log.Fatal(err)
	}
	store, err := postgres.NewStore(ctx, pool)
	if err != nil {
		log.Fatal(err)
	}
	invoices, err := job.New(store, "invoices", func(_ context.Context, cents int) (int, error) {
		return cents, nil
	}, nil)
	if err != nil {
		log.Fatal(err)
	}
	err = pgx.BeginFunc(ctx, pool, func(tx pgx.Tx) error {
		if _, err := tx.Exec(ctx, `CREATE TEMP TABLE orders AS SELECT 'A-17' AS id`); err != nil {
			return err
		}
		_, err := invoices.Submit(ctx, "A-17", 1250, &job.SubmitOptions{Tx: store.Tx(tx)})
		return err
	})
	if err != nil {
		log.Fatal(err)
	}
	status, err := invoices.Get(ctx, "A-17")
	fmt.Println(status.State, err)
	pool.Close()
}
