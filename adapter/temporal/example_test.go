package temporal_test

import (
	"context"
	"fmt"
	"strings"

	"go.temporal.io/sdk/client"

	"github.com/assay/assay/adapter/memory"
	"github.com/assay/assay/adapter/temporal"
	"github.com/assay/assay/flow"
)

// A start is committed to the Store, so it needs no connection. The run goes on
// once some process calls engine.Run.
func ExampleNew() {
	ctx := context.Background()
	store := memory.NewStore() // Several processes would share PostgreSQL.
	shout := flow.Stage("shout", func(_ context.Context, s string) (string, error) { return strings.ToUpper(s), nil })
	opts := flow.Options{Types: []flow.NodeType{shout}}

	c, err := client.NewLazyClient(client.Options{HostPort: "temporal.example:7233"})
	if err != nil {
		panic(err)
	}
	defer c.Close()
	engine, err := temporal.New(store, c, &temporal.Options{Flow: opts}) // in place of flow.New(store, &opts)
	if err != nil {
		panic(err)
	}

	bp, err := flow.Parse([]byte(`{name: greet, nodes: [{id: loud, type: shout}]}`))
	if err != nil {
		panic(err)
	}
	tenant := engine.Tenant("acme")
	if _, err := tenant.Publish(ctx, bp); err != nil {
		panic(err)
	}
	run, err := tenant.Start(ctx, "greet", "moin", nil)
	fmt.Println(run.Workflow, run.Status, err)
	// Output: greet running <nil>
}
