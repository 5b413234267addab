// Package driver is the seam between package flow and what makes its runs
// durable: the local journal, or a Temporal cluster.
//
// Package flow is the [Host]. It owns blueprints, actors, expressions, limits and
// every record that users read, so that those behave alike under every driver.
// A [Driver] owns only the [machine.Machine] of each run, and does this:
//
//	m := machine.New(run.Start)
//	for !m.Over() {
//		for each step of m.Next(), concurrently:
//			result := executor.Execute(step)
//			commit result.Writes, and only then m.Apply(result.Outcome)
//		m.Apply each event from the Mailbox, and Event{Now} once m.Wake() has come
//		cancel the steps of m.Interrupted(), and m.Release those that fail
//	}
//
// Steps, outcomes and events hold ids and never values, which stay in the Store.
//
// # A driver whose journal is not the Store
//
// The local driver commits a step's writes together with its journal. Under
// Temporal the machine is workflow code and each step is an activity, which may
// run again after its commit. Such a driver should:
//
//   - add a receipt to Result.Writes: the outcome, under the run and the step's
//     Node and Turn, on the condition that it is absent. Where a receipt exists,
//     return its outcome and do not execute. Keep receipts in a kind of its own
//     with keys that begin with the run's id and a space, and name that kind in
//     [Run.Kinds];
//   - guard what the note function commits by a check that the receipt is absent;
//   - open an [Executor] for each activity, and retry an activity whose Execute
//     or commit failed, without end: a node's own failures, retries and timeouts
//     are outcomes, never errors;
//   - add [Post] of the zero event to the writes of Start, so that a crash cannot
//     leave a run unbegun; deliver mail at least once and in key order, and then
//     delete it. The machine and the executor drop repeats;
//   - continue as new by applying the signals received and passing on Snapshot.
//     Steps that were handed out come out again, so either let them end first or
//     keep a step from running twice at once;
//   - keep a Halted run's state, for Event.Resume and Event.Cancel.
//
// The conformance package checks a driver through the public API.
package driver

import (
	"context"
	"errors"
	"strings"
	"time"

	"github.com/assay/assay"
	"github.com/assay/assay/internal/watch/alert"
	"github.com/assay/assay/internal/workflow/machine"
)

// Run is what a driver knows of a run. It never changes.
type Run struct {
	ID     string `json:"id"`
	Tenant string `json:"tenant"`
	// Driver is the name of the driver that started it.
	Driver string `json:"driver"`
	// Plan is what [Host.Runnable] needs to find the run's blueprint.
	Plan string `json:"plan"`
	// Start names the first node.
	Start string `json:"start"`
}

// The kinds of record that the driver for Temporal keeps for each run.
const (
	Receipts = "temporal.receipt"
	Parts    = "temporal.state"
)

// Kinds names the kinds of record in which the run's driver leaves keys that begin
// with its id and a space. Any process can so delete them with the run.
func (r Run) Kinds() []string {
	if strings.HasPrefix(r.Driver, "temporal.") {
		return []string{Mailbox(r.Driver).Kind, Receipts, Parts}
	}
	return []string{Mailbox(r.Driver).Kind}
}

// Driver keeps the machines of its runs. It is safe for concurrent use. Start
// and Ring work whether or not this process calls Work.
type Driver interface {
	// Name tells the runs of this driver from others in the same Store.
	Name() string
	// Start commits writes and, if and only if that succeeds, begins the run. It
	// returns the commit's error.
	Start(ctx context.Context, run Run, writes []assay.Write) error
	// Ring says that a run has new [Mail]. It is only a doorbell: Work must also
	// poll the [Mailbox], which any process may write to.
	Ring(ctx context.Context, run Run)
	// Work begins steps until ctx ends, then waits for them and returns nil. It
	// cancels those that outlast the grace period.
	Work(ctx context.Context) error
}

// Host is package flow as a driver sees it. It is safe for concurrent use.
type Host interface {
	// Runnable returns nil if this process has the node types of the run.
	Runnable(ctx context.Context, run Run) error
	// Open returns an executor for a run. It does no I/O.
	Open(run Run) Executor
	// Admit waits for one of the process's worker slots, which tenants share
	// fairly. Hold one for each Execute.
	Admit(ctx context.Context, tenant string) (release func(), err error)
	// Committed tells the process that a result is committed, so that those who
	// wait for it need not poll.
	Committed(run Run, o *machine.Outcome)
}

// Executor runs the steps of one run, concurrently. It caches what it has read
// and returned, so drop it once a result of it is not committed, or another
// executor has run a step of the run.
type Executor interface {
	// Execute runs a step. An error means that nothing was decided, because ctx
	// ended or the Store failed, and that the step is to be run again.
	//
	// If an actor takes a while, Execute calls note once with writes that show
	// the node as running. They may be dropped, but must not be committed after
	// the result's.
	Execute(ctx context.Context, step machine.Step, note func([]assay.Write)) (Result, error)
	// Prime may be given the committed writes of the run's start, before the first
	// step, which saves reading them back.
	Prime(writes []assay.Write)
}

// The share of one commit that a [Result] may use. The rest is the driver's.
const (
	MaxWrites = assay.MaxWrites - 50
	MaxBytes  = assay.MaxCommitBytes - 8<<20
)

// Result is what a step has decided. Nothing of it is stored yet.
type Result struct {
	Outcome machine.Outcome
	// Writes must be committed together. After a conflict, run the step again.
	Writes []assay.Write
}

// Seat is a Store that names the driver for its engine. An adapter's constructor
// passes one to flow.New, which keeps this package out of exported signatures.
type Seat struct {
	assay.Store
	// New gets the Store with group commit.
	New func(assay.Store, Host, Options) Driver
}

// Options are those fields of flow.Options that concern a driver, with their
// defaults filled in. Queue and Only may be nil.
type Options struct {
	Queue              assay.Queue
	Only               func(tenant, run string) bool
	Lease, Poll, Grace time.Duration
	MaxCrashes         int
}

// Outlast returns the context for nodes that have begun. It has the values of ctx,
// and ends grace after that.
func Outlast(ctx context.Context, grace time.Duration) (context.Context, context.CancelFunc) {
	acting, cancel := context.WithCancel(context.WithoutCancel(ctx))
	stop := context.AfterFunc(ctx, func() {
		select {
		case <-time.After(grace):
			cancel()
		case <-acting.Done():
		}
	})
	return acting, func() {
		stop()
		cancel()
	}
}

// Warn tells the observer of ctx that something failed, unless err is nil or comes from stopping.
func Warn(ctx context.Context, doing string, err error) {
	if err != nil && ctx.Err() == nil && !errors.Is(err, context.Canceled) {
		alert.Warn(ctx, "flow", doing+" failed", err)
	}
}
