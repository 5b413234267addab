package review

import (
	"context"
	"encoding/json"
	"sync"
	"time"

	"github.com/assay/assay"
	"github.com/assay/assay/extract"
	"github.com/assay/assay/internal/reply/schema"
	"github.com/assay/assay/internal/store/record"
	"github.com/assay/assay/internal/watch/alert"
	"github.com/assay/assay/internal/watch/outage"
	"github.com/assay/assay/internal/watch/wait"
	"github.com/assay/assay/job"
)

// Queue puts review behind an extractor. It is safe for concurrent use.
type Queue[T any] struct {
	*Desk
	extractor *extract.Extractor[T]
	own       *form
	basis     string
	alerts    alert.Set
}

// New returns the queue of a name, which holds letters, digits, dots, hyphens and
// underscores. What e cannot extract, or what fails its checks, goes to review.
//
// next gets the value of each finished item while [Queue.Run] runs. It is the stage of
// a job: it is tried again after a crash or a transient error, so make a change to the
// outside world a [job.Effect], and list it in [Options].Job. If next is nil, finished
// items stay for [Desk.List].
func New[T any](
	store assay.Store, name string, e *extract.Extractor[T],
	next func(ctx context.Context, key string, value T) error, opts *Options,
) (*Queue[T], error) {
	if e == nil {
		return nil, invalidf("a review queue needs an extractor")
	}
	desk, err := newDesk(store, name, opts, func(ctx context.Context, in Handover) (struct{}, error) {
		var value T
		if err := schema.Unmarshal(in.Value, &value); err != nil {
			return struct{}{}, invalidf("the value does not fit the type %T: %w", value, err)
		}
		return struct{}{}, next(ctx, in.Key, value)
	})
	if err != nil {
		return nil, err
	}
	def := definition{Hosted: next != nil}
	def.Fields, def.Schema = e.Form()
	own, err := newForm(def)
	if err != nil {
		return nil, err
	}
	desk.check, desk.hosted = e.Check, def.Hosted
	return &Queue[T]{Desk: desk, extractor: e.WithPartial(), own: own, basis: e.Key()}, nil
}

// Job returns the job that calls the next stage, to wait for a key, pause it or replay its dead letters.
func (q *Queue[T]) Job() *job.Job[Handover, struct{}] { return q.job }

// Run hands finished items to the next stage, as [job.Job.Run] does, and calls
// [Queue.CheckAudits] once a minute. It returns nil after ctx has ended.
func (q *Queue[T]) Run(ctx context.Context) error {
	var watcher sync.WaitGroup
	defer watcher.Wait()
	watcher.Go(func() {
		for more := true; more; more = wait.For(ctx, time.Minute) == nil {
			if _, err := q.CheckAudits(ctx); err != nil && ctx.Err() == nil {
				alert.Warn(ctx, q.job.Name(), "the audits were not read", err)
			}
		}
	})
	if !q.hosted {
		return nil
	}
	return q.job.Run(ctx)
}

// Add extracts a document and stores the result under a stable key, such as a path or
// a message id. file, which may be nil, is the original whose pages people are shown.
//
// A known key is returned as it stands, with no call, unless its item is incomplete and can
// still take another result. A known key with another document is an error of [assay.KindConflict].
func (q *Queue[T]) Add(ctx context.Context, key string, doc *assay.Document, file *assay.File) (Item, error) {
	fresh, err := q.newEntry(key, doc, file)
	if err != nil {
		return Item{}, err
	}
	row, err := q.known(ctx, fresh)
	if e := row.Value; err != nil || row.Version != "" && (!e.Incomplete || !e.renewable()) {
		return e.Item, err
	}
	res, err := q.extractor.Extract(ctx, doc)
	if err == nil {
		err = outage.Check(ctx, res)
	}
	if err != nil {
		return Item{}, err
	}
	return q.Put(ctx, key, doc, file, res)
}

// Put is [Queue.Add] for a result that the host has extracted itself, as with a chain
// of extractors. For a known key that still waits, the top-level fields in which nobody
// has decided anything take the new result. An item that has ended stays as it is, and
// so does an audit that somebody has begun.
func (q *Queue[T]) Put(
	ctx context.Context, key string, doc *assay.Document, file *assay.File, res *extract.Result[T],
) (Item, error) {
	fresh, err := q.newEntry(key, doc, file)
	if err != nil {
		return Item{}, err
	}
	untyped, err := q.untyped(res)
	if err != nil {
		return Item{}, err
	}
	fresh.Value, fresh.Incomplete = untyped.Value, res.Outage() != nil
	if err := q.keepForm(ctx); err != nil {
		return Item{}, err
	}
	var item Item
	err = record.Retry(ctx, maxTries, func() error {
		row, err := q.known(ctx, fresh)
		if item = row.Value.Item; err != nil || row.Version != "" && !item.renewable() {
			return err
		}
		e, src := fresh, source{Document: doc, Result: untyped}
		if row.Version == "" {
			e.Open = q.own.doubts(untyped, e.Audit)
		} else {
			stored, err := sources.Get(ctx, q.store, row.Key)
			if err != nil || stored.Value.Document.Digest() != fresh.Digest {
				return err // The offsets are those of another text.
			}
			e, src = row.Value, stored.Value
			fresh.Open = q.own.doubts(untyped, e.Audit) // It is drawn once, whatever the share is now.
			e.renew(&fresh, &src, untyped)
		}
		writes, err := q.admit(ctx, &e, &src, file)
		if err != nil {
			return err
		}
		item = e.Item
		return record.Raced(q.save(ctx, q.own, &e, row.Version, writes))
	})
	if err != nil {
		return Item{}, err
	}
	return item, nil
}

func (q *Queue[T]) newEntry(key string, doc *assay.Document, file *assay.File) (entry, error) {
	if err := checkKey(key); err != nil {
		return entry{}, err
	}
	if doc == nil {
		return entry{}, invalidf("an item needs a document")
	}
	e := entry{Queue: q.name, Form: q.own.key, Digest: doc.Digest(), Basis: q.basis}
	e.Item = Item{Key: key, State: Waiting, Audit: q.drawn(key), Added: now()}
	if file != nil {
		if q.opts.Originals == nil && len(file.Data) > q.opts.MaxFileBytes {
			return e, invalidf("the file has %d bytes, and MaxFileBytes is %d", len(file.Data), q.opts.MaxFileBytes)
		}
		e.FileSum = sum(file.Data)
	}
	return e, nil
}

// known returns the row of a new entry's key, which has no version if there is none.
func (q *Queue[T]) known(ctx context.Context, fresh entry) (record.Row[entry], error) {
	row, err := entries.Find(ctx, q.store, q.id(fresh.Key))
	if e := row.Value; row.Version != "" && e.Digest != fresh.Digest &&
		(e.FileSum == "" || e.FileSum != fresh.FileSum) {
		return record.Row[entry]{}, assay.Errorf(assay.KindConflict,
			"the key %q was used for another document: take another key, or delete that item", fresh.Key)
	}
	return row, err
}

func (q *Queue[T]) keepForm(ctx context.Context) error {
	if _, kept := q.forms.Load(q.own.key); kept {
		return nil
	}
	_, err := definitions.Save(ctx, q.store, q.own.key, &q.own.definition, assay.IfAbsent)
	if err != nil && assay.KindOf(err) != assay.KindConflict {
		return err
	}
	q.forms.Store(q.own.key, q.own)
	return nil
}

// admit finishes an entry that has nothing doubtful and passes the checks. It returns
// the writes that keep what people need, or have decided on.
func (q *Queue[T]) admit(ctx context.Context, e *entry, src *source, file *assay.File) ([]assay.Write, error) {
	if len(e.Open) == 0 {
		complaints, err := q.complaints(ctx, e.Value)
		if err != nil {
			return nil, err
		}
		if e.Open = q.own.unfit(e.Value, len(complaints) > 0); len(e.Open) == 0 {
			e.State, e.Ended = Finished, now()
		}
	}
	if e.State == Finished && len(e.Changes) == 0 {
		return []assay.Write{sources.Delete(q.id(e.Key), assay.IfAny)}, nil
	}
	put, err := sources.Put(q.id(e.Key), src, assay.IfAny)
	if err != nil || e.Parts > 0 {
		return []assay.Write{put}, err
	}
	writes, err := q.keepFile(ctx, e, file)
	return append(writes, put), err
}

// untyped returns a result with the JSON that its value was decoded from.
func (q *Queue[T]) untyped(res *extract.Result[T]) (*extract.Result[json.RawMessage], error) {
	if res == nil {
		return nil, invalidf("an item needs a result")
	}
	var untyped extract.Result[json.RawMessage]
	data, err := json.Marshal(res)
	if err == nil {
		err = json.Unmarshal(data, &untyped)
	}
	if err != nil {
		return nil, invalidf("the result cannot be stored as JSON: %w", err)
	}
	if _, raw := any(res.Value).(json.RawMessage); !raw {
		untyped.Value = q.own.valueOf(&untyped)
	}
	return &untyped, nil
}
