package docs_test

import (
	"context"

	"github.com/jackc/pgx/v5/pgxpool"
	goredis "github.com/redis/go-redis/v9"

	"github.com/assay/assay"
	"github.com/assay/assay/adapter/postgres"
	"github.com/assay/assay/adapter/redis"
	"github.com/assay/assay/adapter/sqlite"
	"github.com/assay/assay/chain"
	"github.com/assay/assay/crawl"
	"github.com/assay/assay/extract"
)

// This file compiles the manual's code that cannot run as an example, since it
// needs a vendor or a server.

func _(ctx context.Context, claude, llama assay.Provider) []any {
	type Project struct {
		Name string  `json:"name" jsonschema_description:"Official name of the project"`
		Lead *string `json:"lead"` // nil when the site does not say
	}

	models, _ := chain.Providers([]chain.Model{{Name: "claude", Provider: claude}, {Name: "local", Provider: llama}}, nil)
	projects, _ := extract.New[Project](models, nil)
	crawler, _ := crawl.New(nil)

	profile := assay.Then(crawler.Crawl, projects.Extract)
	res, _ := profile(ctx, "https://project.example")

	lead := res.Fields["/lead"] // Accepted, Confidence, Quote, URL
	return []any{lead.Accepted, lead.Confidence, lead.Quote, lead.URL}
}

func _(ctx context.Context, pool *pgxpool.Pool, client *goredis.Client) ([]assay.Store, []assay.Queue) {
	local, _ := sqlite.Open(ctx, "assay.db", nil)
	shared, _ := postgres.NewStore(ctx, pool) // the host's *pgxpool.Pool
	river, _ := postgres.NewQueue(ctx, pool, nil)
	streams, _ := redis.NewQueue(client, nil) // the host's go-redis client
	return []assay.Store{local, shared}, []assay.Queue{river, streams}
}
