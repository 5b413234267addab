package job

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/assay/assay"
	"github.com/assay/assay/dlq"
	"github.com/assay/assay/internal/store/record"
	"github.com/assay/assay/internal/watch/wait"
)

// Delete erases all that is stored for a key: its input, result, checkpoints and
// dead letter. A worker that is running it can store nothing more, and its
// context ends by the next heartbeat. The key is new afterwards, so submitting
// it again runs it again. After an error, call Delete again.
func (j *Job[In, Out]) Delete(ctx context.Context, key string) error {
	if err := checkKey("a key", key); err != nil {
		return err
	}
	id := j.e.name + "/" + key
	if err := j.e.eraseInParts(ctx, id, states.Delete(id, assay.IfAny)); err != nil {
		return err
	}
	return j.e.dead.Delete(ctx, dlq.ID(Source, j.e.name, key))
}

// Prune deletes the keys that were done before a time, with their checkpoints and
// effects, and returns their number. Keep keys for longer than any sender repeats
// them. After an interruption, the next call finishes the work.
func (j *Job[In, Out]) Prune(ctx context.Context, before time.Time) (int, error) {
	return j.e.prune(ctx, Done, before)
}

// PruneDead is [Job.Prune] for the keys that died before a time, unless a person
// has changed their dead letter since. The letter goes too, even if it is still
// open, and with it the only copy of the input.
func (j *Job[In, Out]) PruneDead(ctx context.Context, before time.Time) (int, error) {
	return j.e.prune(ctx, Dead, before)
}

// retain prunes the keys of a state that are older than keep, until ctx ends.
func (e *engine) retain(ctx context.Context, s State, keep time.Duration) {
	for keep > 0 && wait.For(ctx, max(min(keep/10, 10*time.Minute), e.opts.Poll)) == nil {
		if _, err := e.prune(ctx, s, time.Now().Add(-keep)); err != nil && ctx.Err() == nil {
			e.warn(ctx, "old keys were not pruned; workers will try again", err)
		}
	}
}

// pruneWidth keys are erased at a time, so that they share their commits.
const pruneWidth = 64

func (e *engine) prune(ctx context.Context, s State, before time.Time) (int, error) {
	if before.IsZero() {
		return 0, invalid("pruning needs a time")
	}
	for note, err := range checkpoints.List(ctx, e.store, assay.Query{Prefix: erasing + e.name + "/"}) {
		if err == nil {
			err = e.sweep(ctx, strings.TrimPrefix(note.Key, erasing), note.Version)
		}
		if err != nil {
			return 0, err
		}
	}
	q := e.laneQuery(string(s))
	q.Before = before
	var pruned atomic.Int64
	var failed error
	g, running := errgroup.WithContext(ctx)
	g.SetLimit(pruneWidth)
	for rec, err := range e.store.List(ctx, q) {
		var row record.Row[state]
		if err == nil {
			row, err = states.Decode(rec)
		}
		if running.Err() != nil {
			break
		}
		if err != nil { // A record that cannot be read does not keep the others.
			failed = err
			continue
		}
		g.Go(func() error {
			gone, err := e.expire(ctx, row, before)
			if gone {
				pruned.Add(1)
			}
			return err
		})
	}
	err := cmp.Or(g.Wait(), wait.Ended(ctx), failed)
	return int(pruned.Load()), err
}

// expire erases a finished key, unless it or its dead letter is needed or changes meanwhile.
func (e *engine) expire(ctx context.Context, row record.Row[state], before time.Time) (gone bool, err error) {
	letter, writes, err := e.dead.DeleteWrites(ctx, dlq.ID(Source, e.name, row.Value.Key))
	switch unsettled := letter.Status == dlq.Open || letter.Status == dlq.Replayed; {
	case err != nil:
		return false, err
	case row.Value.State == Done && unsettled: // It is missing at its target.
		return false, nil
	case row.Value.State == Dead && !letter.Changed().Before(before):
		return false, nil
	}
	writes = append(writes, states.Delete(row.Key, row.Version))
	steps, more, err := e.checkpointDeletes(ctx, row.Key)
	switch {
	case err != nil:
	case more:
		err = e.eraseInParts(ctx, row.Key, writes...)
	default:
		err = e.store.Commit(ctx, slices.Concat(writes, steps)...)
	}
	if assay.KindOf(err) == assay.KindConflict {
		return false, nil
	}
	return err == nil, err
}

// erasing starts the key of a note, among the checkpoints, that the state of an id
// is gone and its checkpoints are still to go.
const erasing = "erasing/"

// eraseInParts commits the deletion of a state and then deletes its checkpoints,
// since a live key must never lose one. A note lets the next prune finish that.
func (e *engine) eraseInParts(ctx context.Context, id string, deletion ...assay.Write) error {
	note, err := checkpoints.Put(erasing+id, &checkpoint{}, assay.IfAny)
	if err == nil {
		err = record.Commit(ctx, e.store, append(deletion, note)...)
	}
	if err != nil {
		return err
	}
	return e.sweep(ctx, id, note.Record.Version)
}

// sweep deletes the checkpoints of an erased state, and then the note of that version.
func (e *engine) sweep(ctx context.Context, id, version string) error {
	for more := true; more; {
		var writes []assay.Write
		var err error
		if writes, more, err = e.checkpointDeletes(ctx, id); err == nil && len(writes) > 0 {
			err = e.store.Commit(ctx, append(writes, states.Check(id, assay.IfAbsent))...)
		}
		if assay.KindOf(err) == assay.KindConflict {
			break // The key was submitted anew. It ignores the old checkpoints, which go when it does.
		}
		if err != nil {
			return err
		}
	}
	if err := e.store.Commit(ctx, checkpoints.Delete(erasing+id, version)); assay.KindOf(err) != assay.KindConflict {
		return err
	}
	return nil
}

// checkpointDeletes returns the deletion of as many checkpoints as fit into a
// commit beside a state and a dead letter.
func (e *engine) checkpointDeletes(ctx context.Context, id string) (writes []assay.Write, more bool, err error) {
	q := assay.Query{Kind: checkpoints.Kind, Prefix: checkpointPrefix(id), Limit: assay.MaxWrites - 2}
	for rec, err := range e.store.List(ctx, q) {
		if err != nil {
			return nil, false, err
		}
		writes = append(writes, checkpoints.Delete(rec.Key, assay.IfAny))
	}
	return writes, len(writes) == q.Limit, nil
}
