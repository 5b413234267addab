package assaytest_test

import (
	"context"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"time"

	"github.com/assay/assay"
	"github.com/assay/assay/adapter/anthropic"
	"github.com/assay/assay/assaytest"
)

func ExampleNewScript() {
	ctx, req := context.Background(), &assay.Request{Messages: []assay.Message{{Text: "Wo steht das Labor?"}}}

	model := assaytest.NewScript(
		assaytest.Fail(assay.KindOverloaded),
		assaytest.Reply(`{"city":"Bremen"}`),
	)
	_, err := model.Generate(ctx, req)
	resp, _ := model.Generate(ctx, req)
	fmt.Println(assay.KindOf(err), resp.Text, model.Calls())
	// Output: overloaded {"city":"Bremen"} 2
}

func ExampleNewServer() {
	ctx, req := context.Background(), &assay.Request{Messages: []assay.Message{{Text: "Wo steht das Labor?"}}}

	srv := assaytest.NewServer(assaytest.Reply(`{"city":"Bremen"}`))
	defer srv.Close()
	claude, err := anthropic.New("claude", &anthropic.Options{BaseURL: srv.URL})
	if err != nil {
		log.Fatal(err)
	}

	srv.SetFault(assaytest.Fault{Kind: assaytest.FaultRateLimit, Wait: 3 * time.Second, Calls: 1})
	_, err = claude.Generate(ctx, req)
	resp, _ := claude.Generate(ctx, req)
	fmt.Println(assay.Wrap(err).RetryAfter, resp.Text, srv.Calls())
	// Output: 3s {"city":"Bremen"} 2
}

func ExampleRecord() {
	ctx, req := context.Background(), &assay.Request{Messages: []assay.Message{{Text: "Wo steht das Labor?"}}}
	dir, err := os.MkdirTemp("", "recording")
	if err != nil {
		log.Fatal(err)
	}
	defer os.RemoveAll(dir)
	path, live := filepath.Join(dir, "labor.jsonl"), assaytest.Reply("In Bremen.")

	model, err := assaytest.Record(path, live) // once, with a real model
	if err != nil {
		log.Fatal(err)
	}
	_, _ = model.Generate(ctx, req)

	model, err = assaytest.Replay(path) // from then on
	if err != nil {
		log.Fatal(err)
	}
	resp, _ := model.Generate(ctx, req)
	fmt.Println(resp.Text)
	// Output: In Bremen.
}
