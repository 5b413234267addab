package temporal

import (
	"context"
	"errors"
	"fmt"
	"time"

	"go.temporal.io/sdk/activity"
	sdk "go.temporal.io/sdk/temporal"

	"github.com/assay/assay"
	"github.com/assay/assay/internal/store/lease"
	"github.com/assay/assay/internal/store/record"
	"github.com/assay/assay/internal/watch/wait"
	"github.com/assay/assay/internal/workflow/driver"
	"github.com/assay/assay/internal/workflow/machine"
)

// receipt is the record of a step, by run, node and turn. It is a lease while a
// worker executes the step, and gets the outcome in the commit of the step's
// writes. An activity that Temporal repeats, or that a run schedules again after
// continuing as new, thus waits for the first one's outcome and does not execute.
type receipt struct {
	record.Source
	Outcome *machine.Outcome `json:"outcome,omitempty"`
	Held    bool             `json:"held,omitempty"`
	// Crashes counts the leases that have lapsed.
	Crashes int `json:"crashes,omitempty"`
}

var (
	receipts = record.Table[receipt]{Kind: driver.Receipts, Format: 1}
	// parts holds large snapshots, by run, generation and number.
	parts = record.Table[[]byte]{Kind: driver.Parts, Format: 1}
)

// errStopping has Temporal give a step to another worker.
func errStopping() error {
	benign := sdk.ApplicationErrorOptions{Category: sdk.ApplicationErrorCategoryBenign}
	return sdk.NewApplicationErrorWithOptions("the worker is stopping", "stopping", benign)
}

// pulse is how often a running node sends a heartbeat, which tells it of a cancellation.
func (s *shift) pulse() time.Duration { return min(s.opts.Lease/4, time.Second) }

// step is the activity that runs one step. It fails only if nothing was decided.
func (s *shift) step(ctx context.Context, run driver.Run, step machine.Step) (*machine.Outcome, error) {
	if !s.enter() {
		return nil, errStopping()
	}
	defer s.tasks.Done()
	waiting, stop := context.WithCancel(ctx)
	defer stop()
	defer context.AfterFunc(s.ctx, stop)()
	beat := time.NewTicker(activity.GetInfo(ctx).HeartbeatTimeout / 4)
	defer beat.Stop()
	ended := make(chan struct{})
	defer close(ended)
	s.tasks.Go(func() {
		for {
			select {
			case <-beat.C:
				activity.RecordHeartbeat(ctx)
			case <-ctx.Done():
				return
			case <-ended:
				return
			}
		}
	})

	// Once it has begun, a node outlives its activity: a timeout or a handover to a
	// new workflow execution does not cancel it.
	acting, interrupt := context.WithCancel(context.WithoutCancel(ctx))
	defer interrupt()
	defer context.AfterFunc(s.acting, interrupt)()
	defer context.AfterFunc(ctx, func() {
		if sdk.IsCanceledError(context.Cause(ctx)) {
			interrupt()
		}
	})()

	key := fmt.Sprintf("%s %s %d", run.ID, step.Node, step.Turn)
	for {
		o, err := s.attempt(waiting, acting, key, run, step, func() { beat.Reset(s.pulse()) })
		switch {
		case o != nil:
			s.host.Committed(run, o)
			return o, nil
		case ctx.Err() != nil:
			return nil, ctx.Err()
		case s.ctx.Err() != nil:
			return nil, errStopping()
		case err != nil && assay.KindOf(err) != assay.KindConflict && !errors.Is(err, lease.ErrLost):
			s.warn(run.ID, "a step", err)
			return nil, err
		}
		_ = wait.For(waiting, s.opts.Poll)
	}
}

// attempt returns the step's outcome, or nil while another activity holds it.
func (s *shift) attempt(
	waiting, acting context.Context, key string, run driver.Run, step machine.Step, begun func(),
) (*machine.Outcome, error) {
	row, err := receipts.Find(waiting, s.store, key)
	r := row.Value
	if err != nil || r.Outcome != nil {
		return r.Outcome, err
	}
	live := r.Held && row.Time.After(time.Now())
	if live && step.Mode != machine.Abort { // An abort takes the lease, which cancels its holder.
		return nil, nil
	}
	if r.Held && !live {
		r.Crashes++
	}
	if r.Crashes >= s.opts.MaxCrashes {
		step.Refuse = fmt.Sprintf("its worker died %d times in a row", r.Crashes)
	}
	if err := s.host.Runnable(waiting, run); err != nil {
		return nil, err
	}
	release, err := s.host.Admit(waiting, run.Tenant)
	if err != nil {
		return nil, err
	}
	defer release()
	claim, err := receipts.Put(key, &receipt{Source: r.Source, Held: true, Crashes: r.Crashes}, row.Version)
	if err != nil {
		return nil, err
	}
	leases, err := lease.Claim(acting, s.store, s.opts.Lease, claim)
	if err != nil {
		return nil, err
	}
	l := leases[0]
	defer l.Stop()
	begun()
	o, err := s.execute(l, key, run, step)
	if err != nil && !l.Lost() {
		if free, err := receipts.Put(key, &receipt{Source: r.Source, Crashes: r.Crashes}, ""); err == nil {
			_ = l.Release(free) // Failing that, the lease lapses.
		}
	}
	return o, err
}

func (s *shift) execute(l *lease.Lease, key string, run driver.Run, step machine.Step) (*machine.Outcome, error) {
	result, err := s.host.Open(run).Execute(l.Context(), step, func(note []assay.Write) { _ = l.Commit(note...) })
	if err != nil {
		return nil, err
	}
	done, err := receipts.Put(key, &receipt{Outcome: &result.Outcome}, "")
	if err != nil {
		return nil, err
	}
	writes := append([]assay.Write{done}, result.Writes...)
	if step.Status == machine.Succeeded || step.Status == machine.Canceled {
		writes = append(writes, heads.Delete(run.ID, assay.IfAny))
	}
	if err := l.Release(writes...); err != nil {
		return nil, err
	}
	return &result.Outcome, nil
}

func partKey(run string, generation, number int) string {
	return fmt.Sprintf("%s %09d %04d", run, generation, number)
}

// save is the activity that stores a part of a snapshot. The first part also
// deletes older snapshots.
func (s *shift) save(ctx context.Context, run string, generation, number int, data []byte) error {
	key := partKey(run, generation, number)
	put, err := parts.Put(key, &data, assay.IfAny)
	if err != nil {
		return err
	}
	writes := []assay.Write{put}
	if number == 0 {
		query := assay.Query{Kind: parts.Kind, Prefix: run + " ", Limit: assay.MaxWrites - 1}
		for rec, err := range s.store.List(ctx, query) {
			if err != nil {
				return err
			}
			if rec.Key < key {
				writes = append(writes, parts.Delete(rec.Key, assay.IfAny))
			}
		}
	}
	return s.store.Commit(ctx, writes...)
}

// load is the activity that reads a part of a snapshot.
func (s *shift) load(ctx context.Context, run string, generation, number int) ([]byte, error) {
	row, err := parts.Get(ctx, s.store, partKey(run, generation, number))
	return row.Value, err
}
