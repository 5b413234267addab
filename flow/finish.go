package flow

import (
	"encoding/json"
	"errors"
	"strings"
	"time"

	"github.com/assay/assay"
	"github.com/assay/assay/dlq"
)

// finishRun records the end of the run, frees its slot, and buries it or settles
// its dead letter, all in one commit.
func (t *turn) finishRun() error {
	status := Status(t.step.Status)
	row, err := t.x.runRow(t.ctx)
	if err != nil {
		return err
	}
	switch canceled, err := t.x.lookout.canceled(t.ctx, t.x.store, t.x.run.ID, 0); {
	case err != nil:
		return err
	case canceled && status == Failed:
		return nil // The run goes on to give up its nodes, and then ends.
	case canceled:
		if row, err = runs.Get(t.ctx, t.x.store, t.x.run.ID); err != nil {
			return err
		}
		status = Canceled
		t.add(cancels.Delete(cancelKey(t.x.run.ID), assay.IfAny), nil)
	}
	r := &row.Value
	r.Status, r.Ended, r.Usage, r.Err, r.FailedNode = status, time.Now().UTC(), t.step.Usage, nil, ""
	if r.Slot != "" {
		t.add(slots.Delete(r.Slot, assay.IfAny), nil)
		r.Slot = ""
	}
	if r.Status == Succeeded {
		data, _, err := t.endOutput("", t.step.From)
		if err != nil {
			return err
		}
		r.Output, r.OutputRef = t.value(key(r.ID, "", "output"), data)
		if r.FailedItems, err = t.lostItems(); err != nil {
			return err
		}
	}
	var letter []assay.Write
	if r.Status == Failed {
		letter, err = t.bury(r)
	} else if r.DeadLetter != "" {
		letter, err = t.x.letters.ResolveWrites(t.ctx, r.DeadLetter, Source, "the run ended as "+string(r.Status))
	}
	if err != nil {
		return err
	}
	t.add(runs.Put(r.ID, r, row.Version))
	t.writes = append(t.writes, letter...)
	event := assay.Event{
		Type: assay.EventState, Stage: r.Workflow,
		Start: r.Started, Latency: r.Ended.Sub(r.Started), Message: "run " + string(r.Status),
	}
	if r.Err != nil {
		logged := *r.Err
		if logged.Err != nil {
			message, _, _ := strings.Cut(logged.Err.Error(), answerPrefix)
			logged.Err = errors.New(message)
		}
		event.Err = &logged
	}
	assay.Emit(t.ctx, event)
	return nil
}

func (t *turn) bury(r *runRecord) (writes []assay.Write, err error) {
	failed, err := t.x.record(t.ctx, t.step.From[0])
	if err != nil {
		return nil, err
	}
	stood, _ := json.Marshal(newHalt(t.step)) // It holds only text.
	t.add(values.Put(haltKey(r.ID), new(json.RawMessage(stood)), assay.IfAny))
	if r.Err, r.FailedNode = failed.Err, failed.ID; r.Version == 0 {
		return nil, nil
	}
	input, err := t.read(value{r.Input, r.InputRef})
	if err != nil {
		return nil, err
	}
	r.DeadLetter, writes, err = t.x.letters.AddWrites(t.ctx, dlq.Letter{
		Source: Source, Name: r.Workflow, Key: r.ID, Payload: input,
		Err: r.Err, Attempts: r.Err.Attempts, Received: r.Started,
	})
	return writes, err
}
