// Package flow runs workflows that are data: graphs that are built in code or by
// an editor, published as versions, and then run for seconds or for weeks, through
// crashes, while they wait for people and calls.
//
//	engine, err := flow.New(store, &flow.Options{Types: []flow.NodeType{flow.Stage("greet", greet)}})
//	go engine.Run(ctx)
//
//	b := flow.Build("welcome")
//	each := b.Node("each", "loop").Input("${input.names}")
//	each.On("each", b.Node("hello", "greet"))
//	blueprint, err := b.Blueprint()
//
//	acme := engine.Tenant("acme")
//	_, err = acme.Publish(ctx, blueprint)
//	run, err := acme.Start(ctx, "welcome", map[string]any{"names": names}, nil)
//	run, err = acme.Wait(ctx, run.ID)
//
// # Blueprints
//
// A [Blueprint] is nodes, edges and variables; see [Build] and [Parse]. An edge
// starts at a port of its node. Most ports are branches, of which a node takes
// one. Behind a block port, such as a loop's "each", lie nodes that their owner
// runs as often as it likes. Any node may have an [OnError] edge, a [Retry] and a
// timeout.
//
// A node's input is JSON with ${expressions} in the language of expr-lang.org.
// They read input, prev, nodes.ID, vars.NAME and run, in a loop also item and
// index, and in a tool args.
//
// The built-in node types are set, condition, switch, parallel, join, loop, break,
// workflow, timer, wait, session, http and crawl, and with [Options.Model] also
// extract, classify and agent. [Stage] adds a typed stage, [SessionType] a
// hand-over to a call or chat, and an [Actor] control flow of your own.
//
// # What survives
//
// A node's result is committed before any node after it starts, and a recorded
// node never runs again. One that was under way in a crash does, with the same
// [Call.Key]. So an outside effect happens exactly once if its target enforces
// that key, and otherwise at least once.
//
// A run that fails for good halts as it is and enters the dead letters.
// [Tenant.Retry] and [Engine.Reopen] continue it from the failed node.
//
// The local driver needs only the Store. Package adapter/temporal runs the same
// blueprints and actors on a Temporal cluster.
package flow
