package console_test

import (
	"context"
	"encoding/json"
	"fmt"
	"log"
	"net/http"
	"net/http/httptest"

	"github.com/assay/assay/adapter/memory"
	"github.com/assay/assay/flow"
	"github.com/assay/assay/flow/console"
)

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

func Example() {
	ctx, stop := context.WithCancel(context.Background())
	defer stop()
	store := memory.NewStore()
	engine, err := flow.New(store, nil)
	check(err)
	go func() { check(engine.Run(ctx)) }()

	mux := http.NewServeMux()
	handler, err := console.New(engine, store, func(*http.Request) (user, tenant string, err error) {
		return "ada", "acme", nil // Check the request's session or token here.
	}, nil)
	check(err)
	mux.Handle("/console/", handler)
	server := httptest.NewServer(mux)
	defer server.Close()

	client, err := console.NewClient(server.URL+"/console", nil)
	check(err)
	editor, err := client.Create(ctx, &flow.Blueprint{Name: "welcome"})
	check(err)
	check(editor.AddNode(ctx, flow.Node{ID: "hello", Type: "set", Input: json.RawMessage(`"Moin ${input}"`)}))
	_, err = editor.Publish(ctx)
	check(err)
	run, err := client.Start(ctx, "welcome", console.Start{Input: "Jo", Key: "signup-17"})
	check(err)
	run, err = client.Wait(ctx, run.ID)
	check(err)
	fmt.Println(run.Status, string(run.Output))
	// Output: succeeded "Moin Jo"
}
