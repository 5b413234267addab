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
package temporal
