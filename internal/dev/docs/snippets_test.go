package docs_test

import (
	"context"
	"encoding/json"
	"fmt"

	"github.com/jackc/pgx/v5/pgxpool"
	goredis "github.com/redis/go-redis/v9"

	"github.com/assay/assay"
	"github.com/assay/assay/adapter/postgres"
	"github.com/assay/assay/adapter/redis"
	"github.com/assay/assay/adapter/sqlite"
	"github.com/assay/assay/crawl"
	"github.com/assay/assay/document"
	"github.com/assay/assay/extract"
	"github.com/assay/assay/review"
)

// This file compiles the manual's code that cannot run as an example, since it
// needs a vendor or a server.

func _(ctx context.Context, model assay.Provider) {
	type Invoice struct {
		Number string `json:"number"`
		Total  string `json:"total" jsonschema:"format=decimal"`
	}

	files, _ := document.New(nil)
	invoices, _ := extract.New[Invoice](model, &extract.Options{Lean: true})
	res, _ := assay.Then(files.ReadFile, invoices.Extract)(ctx, "rechnung.pdf")

	total := res.Fields["/total"]
	fmt.Println(res.Value.Total)                         // 595.00
	fmt.Println(total.Accepted, total.Quote, total.Page) // true 595,00 EUR 1
}

func _(ctx context.Context, pool *pgxpool.Pool, client *goredis.Client) ([]assay.Store, []assay.Queue) {
	local, _ := sqlite.Open(ctx, "assay.db", nil)
	shared, _ := postgres.NewStore(ctx, pool) // the host's *pgxpool.Pool
	river, _ := postgres.NewQueue(ctx, pool, nil)
	streams, _ := redis.NewQueue(client, nil) // the host's go-redis client
	return []assay.Store{local, shared}, []assay.Queue{river, streams}
}

func _(ctx context.Context) {
	crawler, _ := crawl.New(&crawl.Options{Selectors: crawl.Selectors{Follow: ".person a"}})
	for doc, err := range crawler.Walk(ctx, "https://uni.example/staff", nil) {
		if err == nil && doc.Pages[0].Type == crawl.PageEntry {
			fmt.Println(doc.Text)
		}
	}
}

func _(ctx context.Context, queue *review.Desk, item *review.Item) error {
	edit := review.Decision{Action: review.Edit, Value: json.RawMessage(`"400.50"`)}
	_, err := queue.Decide(ctx, "ana", "mail-17", item.Revision(), review.Change{Path: "/total", Decision: edit})
	return err
}
