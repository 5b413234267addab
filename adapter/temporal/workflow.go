package temporal

import (
	"cmp"
	"encoding/json"
	"slices"
	"time"

	sdk "go.temporal.io/sdk/temporal"
	"go.temporal.io/sdk/workflow"

	"github.com/assay/assay/internal/workflow/driver"
	"github.com/assay/assay/internal/workflow/machine"
)

// Everything in this file is workflow code, which Temporal replays from histories
// that older releases have written. A change to which commands it gives, or to
// one of its constants, needs workflow.GetVersion or a new workflow type.
const (
	workflowType = "assay.flow.v1"
	mailSignal   = "assay.flow.mail"
	stepActivity = "assay.flow.step"
	dueActivity  = "assay.flow.due"
	saveActivity = "assay.flow.save"
	loadActivity = "assay.flow.load"

	// maxSteps keeps a run well below Temporal's 2,000 pending activities.
	maxSteps = 500
	// maxHistoryBytes is how far a history may grow in size before a handover.
	maxHistoryBytes = 4 << 20
	// maxPart is the size up to which a snapshot is passed inline, and of the parts
	// in which a larger one goes through the Store.
	maxPart = 256 << 10
	// maxCarried is how many letters a handover passes on beside the snapshot.
	maxCarried = 1000
	// grace is how long a handover waits for the steps under way.
	grace = 2 * time.Second
	// shortWait is the resolution of Temporal's timers. An activity waits for less.
	shortWait = time.Second
	longWait  = 365 * 24 * time.Hour
)

// input is the argument of a workflow execution.
type input struct {
	Run        driver.Run    `json:"run"`
	Lease      time.Duration `json:"lease"`
	MaxHistory int           `json:"max_history"`

	// The rest is handed over by the execution before. The snapshot is State, or
	// else Parts parts of a Generation in the Store. Mail came after it.
	State      json.RawMessage `json:"state,omitempty"`
	Generation int             `json:"generation,omitempty"`
	Parts      int             `json:"parts,omitempty"`
	Mail       []letter        `json:"mail,omitempty"`
}

// execution drives the machine of a run, until that is over or its history is long.
type execution struct {
	ctx    workflow.Context
	in     input
	m      *machine.Machine
	events workflow.Selector
	mail   workflow.ReceiveChannel
	seen   map[string]bool // the keys of letters
	// cancels holds the steps under way, by node.
	cancels map[string]workflow.CancelFunc

	// timerAt is the end of the timer, or zero without one.
	timerAt     int64
	cancelTimer workflow.CancelFunc
	checking    bool // the due activity is under way
}

// orchestrate is the workflow. That of a failed run stays open for its replay.
func orchestrate(root workflow.Context, in input) error {
	ctx, _ := workflow.NewDisconnectedContext(root)
	options := workflow.ActivityOptions{StartToCloseTimeout: in.Lease + shortWait, RetryPolicy: endlessly()}
	ctx = workflow.WithActivityOptions(ctx, options)
	x := &execution{
		ctx: ctx, in: in, events: workflow.NewSelector(ctx), mail: workflow.GetSignalChannel(ctx, mailSignal),
		seen: map[string]bool{}, cancels: map[string]workflow.CancelFunc{},
	}
	if err := x.restore(); err != nil {
		return err
	}
	x.read(in.Mail)
	x.read(x.drain())
	x.events.AddReceive(x.mail, func(workflow.ReceiveChannel, bool) { x.read(x.drain()) })
	x.events.AddFuture(canceled(ctx, root), func(workflow.Future) { x.m.Apply(machine.Event{Cancel: true}) })

	info := workflow.GetInfo(ctx)
	length, size := info.GetCurrentHistoryLength(), info.GetCurrentHistorySize()
	for !x.m.Over() {
		// Only growth counts, since loading a large snapshot may alone exceed a limit.
		if info.GetCurrentHistoryLength()-length >= in.MaxHistory ||
			info.GetCurrentHistorySize()-size >= maxHistoryBytes {
			return x.handOver(root)
		}
		for x.m.Running() < maxSteps {
			step, ok := x.m.Next()
			if !ok {
				break
			}
			x.launch(step)
		}
		x.setAlarm()
		x.await()
	}
	x.drain()
	return nil
}

// endlessly retries an activity without limit. A node's own failures are outcomes.
func endlessly() *sdk.RetryPolicy {
	return &sdk.RetryPolicy{InitialInterval: 100 * time.Millisecond, MaximumInterval: 2 * time.Second}
}

// canceled becomes ready when the workflow is canceled in Temporal.
func canceled(ctx, root workflow.Context) workflow.Future {
	future, settable := workflow.NewFuture(ctx)
	workflow.Go(ctx, func(ctx workflow.Context) {
		root.Done().Receive(ctx, nil)
		settable.SetValue(nil)
	})
	return future
}

// await applies the next events, and cancels the steps that they have given up.
func (x *execution) await() {
	for x.events.Select(x.ctx); x.events.HasPending(); {
		x.events.Select(x.ctx)
	}
	for _, node := range x.m.Interrupted() {
		if cancel := x.cancels[node]; cancel != nil {
			cancel()
		}
	}
}

// drain returns the letters that have arrived.
func (x *execution) drain() (all []letter) {
	for {
		var letters []letter
		if !x.mail.ReceiveAsync(&letters) {
			return all
		}
		all = append(all, letters...)
	}
}

func (x *execution) read(letters []letter) {
	for _, l := range letters {
		if !x.seen[l.Key] {
			x.seen[l.Key] = true
			x.m.Apply(l.Event)
		}
	}
}

func (x *execution) launch(step machine.Step) {
	ctx, cancel := workflow.WithCancel(workflow.WithActivityOptions(x.ctx, workflow.ActivityOptions{
		StartToCloseTimeout: 24 * time.Hour, // A node that takes longer goes on, and the next attempt waits for it.
		HeartbeatTimeout:    x.in.Lease,
		WaitForCancellation: true,
		RetryPolicy:         endlessly(),
		Summary:             cmp.Or(step.Node, string(step.Mode)),
	}))
	x.cancels[step.Node] = cancel
	x.events.AddFuture(workflow.ExecuteActivity(ctx, stepActivity, x.in.Run, step), func(f workflow.Future) {
		delete(x.cancels, step.Node)
		var o machine.Outcome
		switch err := f.Get(x.ctx, &o); {
		case err == nil:
			x.m.Apply(machine.Event{Outcome: &o})
		case ctx.Err() != nil:
			x.m.Release(step.Node)
		default: // Temporal has refused to retry it.
			x.events.AddFuture(workflow.NewTimer(x.ctx, x.in.Lease), func(workflow.Future) { x.m.Release(step.Node) })
		}
	})
}

// setAlarm makes sure that the machine learns of the time when it wants to.
func (x *execution) setAlarm() {
	wake, now := x.m.Wake(), workflow.Now(x.ctx)
	if wake == 0 || x.checking {
		return
	}
	wait := min(time.UnixMicro(wake).Sub(now), longWait)
	if wait < shortWait {
		x.checking = true
		x.events.AddFuture(workflow.ExecuteActivity(x.ctx, dueActivity, x.in.Run.ID, wake), func(f workflow.Future) {
			x.checking = false
			var a alarm
			if f.Get(x.ctx, &a) == nil {
				x.read(append(x.drain(), a.Mail...)) // What has left the mailbox is older.
				x.m.Apply(machine.Event{Now: a.Now})
			}
		})
		return
	}
	at := now.Add(wait).UnixMicro()
	if x.timerAt != 0 {
		if x.timerAt <= at {
			return
		}
		x.cancelTimer()
	}
	var ctx workflow.Context
	ctx, x.cancelTimer = workflow.WithCancel(x.ctx)
	x.timerAt = at
	x.events.AddFuture(workflow.NewTimer(ctx, wait), func(workflow.Future) {
		if x.timerAt == at {
			x.timerAt = 0
		}
	})
}

// handOver continues as new. A step that is still under way goes on in its worker,
// and the next execution gets its outcome from the receipt.
func (x *execution) handOver(root workflow.Context) error {
	if waiting := x.m.Running() > 0; waiting {
		x.events.AddFuture(workflow.NewTimer(x.ctx, grace), func(workflow.Future) { waiting = false })
		for waiting && x.m.Running() > 0 {
			x.await()
		}
	}
	next := x.in
	for next.Mail = x.drain(); !x.m.Over(); {
		x.read(next.Mail)
		if next.State, next.Parts = x.m.Snapshot(), 0; len(next.State) > maxPart {
			next.Generation++
			for part := range slices.Chunk([]byte(next.State), maxPart) {
				saved := workflow.ExecuteActivity(x.ctx, saveActivity, next.Run.ID, next.Generation, next.Parts, part)
				if err := saved.Get(x.ctx, nil); err != nil {
					return err
				}
				next.Parts++
			}
			next.State = nil
		}
		// Nothing may block between this and the return, or a signal could be lost.
		if next.Mail = x.drain(); len(next.Mail) > maxCarried {
			continue
		}
		if root.Err() != nil {
			next.Mail = append(next.Mail, letter{Key: "canceled", Event: machine.Event{Cancel: true}})
		}
		return workflow.NewContinueAsNewError(x.ctx, workflowType, next)
	}
	return nil
}

func (x *execution) restore() (err error) {
	state := x.in.State
	for number := range x.in.Parts {
		var part []byte
		loaded := workflow.ExecuteActivity(x.ctx, loadActivity, x.in.Run.ID, x.in.Generation, number)
		if err := loaded.Get(x.ctx, &part); err != nil {
			return err
		}
		state = append(state, part...)
	}
	if state == nil {
		x.m = machine.New(x.in.Run.Start)
		return nil
	}
	x.m, err = machine.Restore(state)
	return err
}
