package temporal

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"go.temporal.io/api/enums/v1"
	"go.temporal.io/api/serviceerror"
	"go.temporal.io/sdk/client"

	"github.com/assay/assay"
	"github.com/assay/assay/internal/watch/wait"
	"github.com/assay/assay/internal/workflow/driver"
	"github.com/assay/assay/internal/workflow/machine"
)

const (
	// maxLetters is how much mail one Temporal signal carries.
	maxLetters = 500
	// maxSending is how many runs a process sends mail to at a time.
	maxSending = 16
	// Between two signals to a run, its mail collects for a time that grows while it
	// keeps coming. Temporal fails a workflow task during which 100 events arrive, so
	// a quicker stream could keep a new worker from ever replaying the history.
	minGather, maxGather = 25 * time.Millisecond, 400 * time.Millisecond
	// maxBackoff is the longest pause after a failed delivery.
	maxBackoff = 5 * time.Second
)

// letter is mail as a workflow gets it, perhaps more than once. The zero event
// only begins the run.
type letter struct {
	// Key is its key in the mailbox, without the run's id.
	Key   string        `json:"key"`
	Event machine.Event `json:"event"`
}

// poll finds the runs that have mail.
func (s *shift) poll() {
	for after := ""; ; {
		found := false
		query := assay.Query{Kind: s.mail.Kind, ByKey: true, AfterKey: after, Limit: maxLetters}
		for rec, err := range s.store.List(s.ctx, query) {
			if s.warn("", "looking for signals", err); err != nil {
				return
			}
			if rec.Key < after {
				continue
			}
			found, after = true, rec.Key
			row, err := s.mail.Decode(rec) // One unreadable record must not hide the others.
			if s.warn("", "reading a signal", err); err == nil {
				s.dispatch(row.Value.Run)
				after = row.Value.Run.ID + "!" // This is behind all mail of the run.
			}
		}
		if !found {
			return
		}
	}
}

// dispatch makes sure that a courier empties the run's mailbox.
func (s *shift) dispatch(run driver.Run) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.ctx.Err() != nil {
		return
	}
	if _, busy := s.couriers[run.ID]; !busy {
		s.tasks.Go(func() { s.courier(run) })
	}
	s.couriers[run.ID] = true
}

func (s *shift) courier(run driver.Run) {
	for pause := time.Duration(0); s.rung(run); _ = wait.For(s.ctx, pause) {
		sent, err := s.deliver(run)
		s.warn(run.ID, "signalling Temporal", err)
		switch {
		case err != nil:
			pause = min(max(4*pause, minGather), maxBackoff)
		case sent > 0:
			pause = min(max(2*pause, minGather), maxGather)
		default:
			pause = 0
			continue
		}
		s.dispatch(run)
	}
}

// rung reports whether the run's courier has more to do, and forgets it if not.
func (s *shift) rung(run driver.Run) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	if !s.couriers[run.ID] || s.ctx.Err() != nil {
		delete(s.couriers, run.ID)
		return false
	}
	s.couriers[run.ID] = false
	return true
}

// letters returns the first mail of a run behind a key.
func (s *shift) letters(ctx context.Context, run, after string) (letters []letter, err error) {
	query := assay.Query{Prefix: run + " ", AfterKey: run + " " + after, Limit: maxLetters}
	for row, err := range s.mail.List(ctx, s.store, query) {
		if err != nil {
			return nil, err
		}
		letters = append(letters, letter{Key: row.Key[len(run)+1:], Event: row.Value.Event})
	}
	return letters, nil
}

// deliver sends a run its first mail, and deletes that once Temporal has it. Each
// courier sends from the front, so that those of several processes keep the order.
func (s *shift) deliver(run driver.Run) (sent int, err error) {
	s.sending <- struct{}{}
	defer func() { <-s.sending }()
	ctx, cancel := context.WithTimeout(s.ctx, time.Minute)
	defer cancel()
	letters, err := s.letters(ctx, run.ID, "")
	if len(letters) == 0 {
		return 0, err
	}
	h, err := heads.Find(ctx, s.store, run.ID)
	if err == nil && h.Version != "" { // Otherwise the mail was sent as the run ended.
		err = s.signal(ctx, run, h.Value.Workflow, letters)
	}
	if err != nil {
		return 0, err
	}
	var writes []assay.Write
	for _, l := range letters {
		writes = append(writes, s.mail.Delete(run.ID+" "+l.Key, assay.IfAny))
	}
	return len(letters), s.store.Commit(ctx, writes...)
}

func (s *shift) signal(ctx context.Context, run driver.Run, id string, letters []letter) error {
	if letters[0].Event == (machine.Event{}) {
		return s.begin(ctx, run, id, letters)
	}
	err := s.client.SignalWorkflow(ctx, id, "", mailSignal, letters)
	if _, gone := errors.AsType[*serviceerror.NotFound](err); !gone {
		return err
	}
	if h, err := heads.Find(ctx, s.store, run.ID); err != nil || h.Version == "" {
		return err
	}
	// The workflow was terminated, or the cluster has lost it. Its mail is kept for
	// a reset, but a new workflow can still record the run as canceled.
	for err = nil; len(letters) > 0; letters, err = s.letters(ctx, run.ID, letters[len(letters)-1].Key) {
		if i := slices.IndexFunc(letters, func(l letter) bool { return l.Event.Cancel }); i >= 0 {
			return s.begin(ctx, run, id, letters[i:i+1])
		}
	}
	if err != nil {
		return err
	}
	return assay.Errorf(assay.KindNotFound, "Temporal has no open workflow %s: reset it there, or cancel the run", id)
}

// begin starts a workflow, unless it is open or has completed, and signals it.
func (s *shift) begin(ctx context.Context, run driver.Run, id string, letters []letter) error {
	_, err := s.client.SignalWithStartWorkflow(ctx, id, mailSignal, letters, client.StartWorkflowOptions{
		TaskQueue:             s.queue,
		WorkflowIDReusePolicy: enums.WORKFLOW_ID_REUSE_POLICY_ALLOW_DUPLICATE_FAILED_ONLY,
		WorkflowTaskTimeout:   min(max(s.opts.Lease, 10*time.Second), 2*time.Minute),
	}, workflowType, input{Run: run, Lease: s.opts.Lease, MaxHistory: s.maxHistory})
	if _, completed := errors.AsType[*serviceerror.WorkflowExecutionAlreadyStarted](err); completed {
		return nil
	}
	return err
}

// alarm is the answer of [shift.due].
type alarm struct {
	Mail []letter `json:"mail,omitempty"`
	// Now is the worker's time, or zero while older mail is left.
	Now int64 `json:"now,omitempty"`
}

// due waits out the last moment before a time, in Unix microseconds, and returns
// the mail that is still on its way. A signal that was stored in time thus beats
// the timeout of the node that waits for it.
func (s *shift) due(ctx context.Context, run string, at int64) (alarm, error) {
	_ = wait.For(ctx, min(time.Until(time.UnixMicro(at)), shortWait))
	now := time.Now()
	letters, err := s.letters(ctx, run, "")
	if len(letters) == maxLetters && letters[maxLetters-1].Key < fmt.Sprintf("%020d", time.UnixMicro(at).UnixNano()) {
		_ = wait.For(ctx, shortWait)
		return alarm{Mail: letters}, nil
	}
	return alarm{Mail: letters, Now: now.UnixMicro()}, err
}
