// Package temporal runs the workflows of package flow on a Temporal cluster. A
// host switches by changing one constructor, and keeps its blueprints, actors and
// every other call:
//
//	engine, err := flow.New(store, &opts)
//	engine, err := temporal.New(store, c, &temporal.Options{Flow: opts})
//
// A run is a Temporal workflow, and each turn of a node an activity. Waits are
// Temporal's timers, and signals, cancellations and replays its signals. A run
// continues as new before its history grows long, and takes along the signals
// that no node has read and the nodes that are under way.
//
// Temporal sees ids alone. Inputs, outputs and the data of signals stay in the
// Store, which all processes must share, so Temporal's limit on payloads does not
// apply to them. Starts and signals are committed to the Store as well, and passed
// on by any process that calls [flow.Engine.Run]; they succeed while the cluster
// is down.
//
// A run stays with the driver and task queue that it was started on.
//
// # Timing
//
// A workflow's id is the run's id and a random suffix. Temporal's timers may be a second
// late, so an activity waits out shorter times. One signal of Temporal carries up to 500 of
// a run's, in order. Each step holds a lease in the Store and commits its outcome, for
// which a repeated activity waits.
//
// A run continues as new after MaxHistory events or 4 MiB of growth. It waits 2 s for
// running nodes; a slower one goes on in its worker, and the next execution picks up its
// outcome. State over 256 KiB goes through the Store in parts.
//
// When a run is canceled, its nodes' contexts end at their next heartbeat, about a second
// later. For a node that has outlasted an execution, that takes up to a third of the lease.
package temporal
