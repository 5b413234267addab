package job

import (
	"cmp"
	"context"
	"strings"
	"time"

	"github.com/assay/assay"
	"github.com/assay/assay/internal/store/groupcommit"
	"github.com/assay/assay/internal/store/record"
)

// Submit stores an input under its key, and returns only when that is durable.
// The key must be stable, such as an order id, a message id or a content hash,
// and never a timestamp or a counter.
//
// A known key is left alone, and its status has the first result if there is
// one yet. A known key with another input is an error of [assay.KindConflict].
// An *[assay.Document] under a key that holds its Digest is the same input whenever it was fetched.
// After any other error, do not acknowledge the input; it is safe to submit again.
func (j *Job[In, Out]) Submit(ctx context.Context, key string, in In, opts *SubmitOptions) (Status[Out], error) {
	o := *cmp.Or(opts, &SubmitOptions{})
	s, err := j.e.draft(key, in, o)
	if err != nil {
		return Status[Out]{}, err
	}
	p := &pending{state: s}
	if err := j.e.create(ctx, o.Tx, []*pending{p}); err != nil {
		return Status[Out]{}, err
	}
	return receipt[Out](p)
}

// Submission is an input under its key, for [Job.SubmitBatch].
type Submission[In any] struct {
	Key   string
	Input In
}

// SubmitBatch is [Job.Submit] for any number of inputs, in few commits. It returns
// the status or the error of each, in order. One that is refused does not stop the
// others, and a key that stands twice is a duplicate the second time.
//
// The error is nil if every input is stored, and else has the kind of the first
// that is not. It is safe to submit the whole batch again. Only with
// [SubmitOptions.Tx] are the inputs stored all together or not at all.
func (j *Job[In, Out]) SubmitBatch(
	ctx context.Context, batch []Submission[In], opts *SubmitOptions,
) ([]assay.Item[Status[Out]], error) {
	o := *cmp.Or(opts, &SubmitOptions{})
	items := make([]assay.Item[Status[Out]], len(batch))
	var failure error // of the Store, after which nothing more is tried
	var part []*pending
	size := 0
	flush := func() {
		if failure == nil && len(part) > 0 {
			failure = j.e.create(ctx, o.Tx, part)
		}
		for _, p := range part {
			err := failure
			if err == nil {
				items[p.index].Value, err = receipt[Out](p)
			}
			if err != nil {
				items[p.index].Err = assay.Wrap(err)
			}
		}
		part, size = part[:0], 0
	}
	for i, sub := range batch {
		s, err := j.e.draft(sub.Key, sub.Input, o)
		if err != nil {
			items[i].Err = assay.Wrap(err)
			continue
		}
		part, size = append(part, &pending{state: s, index: i}), size+len(s.Input)
		if len(part) == assay.MaxWrites || size > maxClaimBytes {
			flush()
		}
	}
	flush()
	first, failed := 0, 0
	for i := len(items) - 1; i >= 0; i-- {
		if items[i].Err != nil {
			first, failed = i, failed+1
		}
	}
	if failed > 0 {
		return items, assay.Errorf(items[first].Err.Kind, "%d of %d submissions failed, the first at index %d: %w",
			failed, len(items), first, items[first].Err)
	}
	return items, nil
}

// draft checks a submission and returns its state.
func (e *engine) draft(key string, in any, o SubmitOptions) (state, error) {
	err := checkKey("a key", key)
	if o.Group != "" {
		err = cmp.Or(err, checkKey("a group", o.Group))
	}
	if o.Priority < 0 || o.Priority > lastPriority {
		err = invalid("the priority %d is not from 1 to %d", o.Priority, lastPriority)
	}
	if err != nil {
		return state{}, err
	}
	input, err := encode("the input", in, e.opts.MaxBytes)
	if err != nil {
		return state{}, err
	}
	s := newState(e.name, key, input)
	if doc, _ := in.(*assay.Document); doc != nil {
		s.selfKeyed = strings.Contains(key, doc.Digest())
	}
	s.Group, s.Priority = o.Group, cmp.Or(o.Priority, defaultPriority)
	if o.NotBefore.After(s.Due) {
		s.Due = o.NotBefore.UTC()
	}
	return s, nil
}

// pending is a submission on its way into the Store.
type pending struct {
	state
	index int
	// known is the state that its key had already.
	known *state
}

func receipt[Out any](p *pending) (Status[Out], error) {
	if p.known == nil {
		return statusOf[Out](&p.state)
	}
	if err := p.known.admits(&p.state); err != nil {
		return Status[Out]{}, err
	}
	st, err := statusOf[Out](p.known)
	st.Duplicate = true
	return st, err
}

// create stores the new keys among all in one commit, in tx if that is set, and
// tells the workers. A batch hopes that all are new, and reads only if that fails.
func (e *engine) create(ctx context.Context, tx assay.Store, all []*pending) error {
	store := e.store
	if tx != nil {
		store = tx
	}
	var fresh []*state
	read := len(all) == 1
	err := record.Retry(ctx, maxConflicts, func() error {
		var writes []assay.Write
		fresh = fresh[:0]
		seen := make(map[string]*state, len(all))
		for _, p := range all {
			if p.known = seen[p.Key]; p.known != nil {
				continue
			}
			if read {
				row, err := states.Find(ctx, store, p.id())
				if err != nil {
					return err
				}
				if row.Version != "" {
					p.known = new(row.Value)
					continue
				}
			}
			w, err := states.Put(p.id(), &p.state, assay.IfAbsent)
			if err != nil {
				return err
			}
			seen[p.Key], fresh, writes = &p.state, append(fresh, &p.state), append(writes, w)
		}
		if read = true; len(writes) == 0 {
			return nil
		}
		return record.Raced(record.Commit(ctx, store, writes...))
	})
	if err != nil {
		kind := assay.KindOf(err)
		if kind == assay.KindUnknown || kind == assay.KindConflict {
			kind = assay.KindUnavailable
		}
		return assay.Errorf(kind, "%s: the input is not confirmed as stored: %w", e.name, err)
	}
	if len(fresh) > 0 && !groupcommit.InTransaction(store) {
		e.ring(ctx, fresh)
	}
	return nil
}

const (
	maxConflicts = 20
	ringTimeout  = 2 * time.Second
)

// ring tells the workers about keys that were queued together. They poll too, so it cannot fail.
func (e *engine) ring(ctx context.Context, queued []*state) {
	wait := time.Until(queued[0].Due)
	e.wakeIn(wait)
	if e.opts.Queue == nil {
		return
	}
	tasks := make([]assay.Task, len(queued))
	for i, s := range queued {
		if tasks[i] = (assay.Task{Queue: e.name, Key: s.Key, Priority: s.Priority}); wait > 0 {
			tasks[i].NotBefore = s.Due
		}
	}
	ringCtx, cancel := context.WithTimeout(ctx, ringTimeout)
	defer cancel()
	if err := e.opts.Queue.Enqueue(ringCtx, tasks...); err != nil {
		e.warn(ctx, "the queue was not told; workers will find the job by polling", err)
	}
}
