package flow_test

import (
	"context"
	"fmt"
	"log"
	"strconv"
	"strings"

	"github.com/assay/assay"
	"github.com/assay/assay/adapter/memory"
	"github.com/assay/assay/flow"
)

func must[T any](v T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return v
}

func Example() {
	ctx, stop := context.WithCancel(context.Background())
	defer stop()
	shout := func(_ context.Context, word string) (string, error) { return strings.ToUpper(word), nil }

	engine := must(flow.New(memory.NewStore(), &flow.Options{Types: []flow.NodeType{flow.Stage("shout", shout)}}))
	go func() { _ = engine.Run(ctx) }()

	b := flow.Build("announce")
	each := b.Node("each", "loop").Input("${input.words}").Settings(map[string]any{"window": 10, "collect": true})
	each.On("each", b.Node("loud", "shout"))
	each.Then(b.Node("approve", "wait").Settings(map[string]any{"signal": "approval"})).
		Then(b.Node("text", "set").Input(`${join(nodes.each.results, " ")}, says ${prev.by}`))

	acme := engine.Tenant("acme")
	must(acme.Publish(ctx, must(b.Blueprint())))
	run := must(acme.Start(ctx, "announce", map[string]any{"words": []string{"guten", "tag"}}, nil))
	if err := acme.Signal(ctx, run.ID, flow.Signal{Name: "approval", Data: []byte(`{"by": "Ada"}`)}); err != nil {
		log.Fatal(err)
	}
	run = must(acme.Wait(ctx, run.ID))
	fmt.Println(run.Status, string(run.Output))
	// Output: succeeded "GUTEN TAG, says Ada"
}

// An actor adds control flow of the host's own: this one runs its block until
// that outputs true.
func ExampleActor() {
	until := flow.NodeType{
		Name:  "until",
		Ports: flow.Ports{Blocks: []string{"do"}},
		Actor: func(_ context.Context, c *flow.Call) (flow.Result, error) {
			if len(c.Ended) > 0 && string(c.Ended[0].Output) == "true" {
				return flow.Result{Output: c.Blocks.Succeeded}, nil
			}
			return flow.Result{Add: []flow.Block{{Name: strconv.Itoa(c.Blocks.Succeeded), Port: "do"}}}, nil
		},
	}

	ctx, stop := context.WithCancel(context.Background())
	defer stop()
	engine := must(flow.New(memory.NewStore(), &flow.Options{Types: []flow.NodeType{until}}))
	go func() { _ = engine.Run(ctx) }()
	b := flow.Build("poll")
	b.Node("rounds", "until").On("do", b.Node("ready", "set").Input("${index == 2}"))
	run := must(engine.Tenant("").Try(ctx, must(b.Blueprint()), nil, nil))
	fmt.Println(string(must(engine.Tenant("").Wait(ctx, run.ID)).Output))
	// Output: 3
}

func ExampleSessionType() {
	ctx, stop := context.WithCancel(context.Background())
	defer stop()
	ringing := make(chan string, 1)
	phone := flow.SessionType("phone", func(ctx context.Context, _ string) error {
		call, _ := flow.Current(ctx)
		ringing <- call.Node
		return nil
	})
	engine := must(flow.New(memory.NewStore(), &flow.Options{Types: []flow.NodeType{phone}}))
	go func() { _ = engine.Run(ctx) }()
	tenant := engine.Tenant("")
	must(tenant.Publish(ctx, must(flow.Parse([]byte(`
name: call
nodes:
  - {id: talk, type: phone, timeout: 1h, settings: {tools: [{name: book}]}}
  - {id: slot, type: set, input: "${args.day}, 10:30"}
edges:
  - {from: talk, on: "tool:book", to: slot}
`)))))
	run := must(tenant.Start(ctx, "call", "030 23125001", nil))

	// The telephony side needs only the two ids, and may be another process.
	node := <-ringing
	session := must(tenant.Session(ctx, run.ID, node))
	call := assay.ToolCall{Name: session.Tools[0].Name, Arguments: `{"day": "Montag"}`}
	result := must(tenant.CallTool(ctx, run.ID, node, call))
	if err := tenant.Signal(ctx, run.ID, flow.Signal{Name: flow.SignalComplete, Node: node}); err != nil {
		log.Fatal(err)
	}
	fmt.Println(result.Text, must(tenant.Wait(ctx, run.ID)).Status)
	// Output: Montag, 10:30 succeeded
}

func ExampleTenant_Validate() {
	engine := must(flow.New(memory.NewStore(), nil))
	bp := must(flow.Parse([]byte(`
name: faulty
nodes:
  - {id: first, type: set, input: {total: "${nodes.second.sum}"}}
  - {id: second, type: timer, input: 5m}
`)))
	fmt.Println(engine.Tenant("").Validate(context.Background(), bp))
	// Output:
	// invalid_input: the blueprint has 2 problems:
	//   node second, edges: unreachable: no path leads here from the start, first
	//   node first, input/total: the node second has not ended when this one runs: no path leads from it to here
}
