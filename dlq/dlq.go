package dlq

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/assay/assay"
	"github.com/assay/assay/internal/store/groupcommit"
	"github.com/assay/assay/internal/store/record"
)

// Options configure a [Queue]. The zero value works.
type Options struct {
	// Lease is how long a replay whose process died keeps other replays waiting.
	// Zero means 15 s.
	Lease time.Duration
}

// Queue is the dead letters of one Store. It is safe for concurrent use, also
// by several processes.
type Queue struct {
	store assay.Store
	lease time.Duration
}

// New returns the dead letters in store.
func New(store assay.Store, opts *Options) (*Queue, error) {
	o := *cmp.Or(opts, &Options{})
	switch {
	case store == nil:
		return nil, invalid("dead letters need a store")
	case o.Lease < 0:
		return nil, invalid("the lease cannot be negative")
	}
	return &Queue{store: groupcommit.Wrap(store), lease: cmp.Or(o.Lease, 15*time.Second)}, nil
}

// errUnchanged ends an update that has nothing to write.
var errUnchanged = errors.New("unchanged")

// Add stores a letter and returns its entry once that is durable. A key is added
// once: if its entry is open, replayed or discarded, Add returns that as it is,
// and added is false. A resolved entry is opened again.
func (q *Queue) Add(ctx context.Context, l Letter) (e Entry, added bool, err error) {
	id, err := l.check()
	if err != nil {
		return Entry{}, false, err
	}
	row, err := entries.Update(ctx, q.store, id, func(row *record.Row[Entry]) error {
		if row.Version != "" && row.Value.Status != Resolved {
			return errUnchanged
		}
		row.Value.bury(id, l)
		return nil
	})
	if err != nil && !errors.Is(err, errUnchanged) {
		return Entry{}, false, err
	}
	return row.Value, err == nil, nil
}

// AddWrites returns the writes that make the letter's entry open, whatever its
// status, for a caller that commits them together with its own state. After a
// conflict, ask for them again.
func (q *Queue) AddWrites(ctx context.Context, l Letter) (id string, writes []assay.Write, err error) {
	if id, err = l.check(); err != nil {
		return "", nil, err
	}
	row, err := entries.Find(ctx, q.store, id)
	if err != nil {
		return "", nil, err
	}
	row.Value.bury(id, l)
	w, err := entries.Rewrite(row)
	if err != nil {
		return "", nil, err
	}
	return id, []assay.Write{w}, nil
}

// ResolveWrites is to [Queue.Resolve] what [Queue.AddWrites] is to Add: the
// worker that finishes replayed work commits them with its result. There are
// none if the entry is gone, resolved or discarded.
func (q *Queue) ResolveWrites(ctx context.Context, id, by, note string) ([]assay.Write, error) {
	row, err := entries.Find(ctx, q.store, id)
	if err != nil || (row.Value.Status != Open && row.Value.Status != Replayed) {
		return nil, err
	}
	row.Value.change(Resolved, by, note)
	w, err := entries.Rewrite(row)
	if err != nil {
		return nil, err
	}
	return []assay.Write{w}, nil
}

// check validates l and returns the id of its entry.
func (l Letter) check() (string, error) {
	switch {
	case l.Source == "":
		return "", invalid("a dead letter needs a source")
	case l.Err == nil:
		return "", invalid("a dead letter needs the error that it failed with")
	case !isJSON(l.Payload):
		return "", invalid("a dead letter's payload must be JSON")
	}
	return ID(l.Source, l.Name, cmp.Or(l.Key, assay.NewVersion())), nil
}

func (e *Entry) bury(id string, l Letter) {
	now := time.Now().UTC()
	if e.ID == "" {
		*e = Entry{ID: id, Source: l.Source, Name: l.Name, Key: l.Key, Payload: l.Payload, FirstFailed: now}
		e.Received = cmp.Or(l.Received, now).Truncate(time.Microsecond).UTC()
	}
	e.fail(l.Err, l.Reason, l.Attempts, cmp.Or(l.By, l.Source))
	if !sameJSON(l.Payload, e.Payload) && !sameJSON(l.Payload, e.Corrected) {
		e.History[len(e.History)-1].Replaced = e.Payload
		if e.Corrected != nil {
			e.change(Open, cmp.Or(l.By, l.Source), "a new payload voids the correction").Replaced = e.Corrected
		}
		e.Payload, e.Corrected = l.Payload, nil
	}
}

// fail records a failure and makes e open.
func (e *Entry) fail(err error, reason string, attempts int, by string) {
	cause := assay.Wrap(err)
	e.Kind, e.Stage, e.Message = assay.KindOf(err), record.CutText(cause.Stage), record.CutText(err.Error())
	e.Reason = cmp.Or(reason, reasonFor(e.Kind))
	e.Attempts += cmp.Or(attempts, cause.Attempts)
	e.LastFailed = e.change(Open, by, e.Message).At
}

// Get returns an entry, or an error of [assay.KindNotFound].
func (q *Queue) Get(ctx context.Context, id string) (Entry, error) {
	row, err := entries.Get(ctx, q.store, id)
	if assay.KindOf(err) == assay.KindNotFound {
		err = notFound(id)
	}
	return row.Value, err
}

// Resolve records that a person has dealt with an open entry. An entry of
// another status gives [assay.KindConflict], so two people cannot both settle it.
func (q *Queue) Resolve(ctx context.Context, id, by, note string) (Entry, error) {
	return q.edit(ctx, id, by, func(e *Entry) { e.change(Resolved, by, note) })
}

// Discard gives up an open entry, for a reason. The entry and its payload stay.
func (q *Queue) Discard(ctx context.Context, id, by, reason string) (Entry, error) {
	if strings.TrimSpace(reason) == "" {
		return Entry{}, invalid("discarding a dead letter needs a reason")
	}
	return q.edit(ctx, id, by, func(e *Entry) { e.change(Discarded, by, reason) })
}

// Correct sets the payload that replays of an open entry use. The original
// stays in [Entry.Payload], and an earlier correction in the history.
func (q *Queue) Correct(ctx context.Context, id, by string, payload json.RawMessage) (Entry, error) {
	if syntax, ok := errors.AsType[*json.SyntaxError](json.Unmarshal(payload, new(json.RawMessage))); ok {
		line := 1 + bytes.Count(payload[:min(int(syntax.Offset), len(payload))], []byte("\n"))
		return Entry{}, invalid("a corrected payload must be JSON: line %d: %w", line, syntax)
	}
	if !utf8.Valid(payload) {
		return Entry{}, invalid("a corrected payload must be UTF-8")
	}
	return q.edit(ctx, id, by, func(e *Entry) {
		e.change(Open, by, "corrected the payload").Replaced = e.Corrected
		e.Corrected = payload
	})
}

// Restore opens a discarded or resolved entry again.
func (q *Queue) Restore(ctx context.Context, id, by, note string) (Entry, error) {
	return q.update(ctx, id, by, func(s Status) bool { return s == Discarded || s == Resolved },
		func(e *Entry) { e.change(Open, by, note) })
}

func (q *Queue) edit(ctx context.Context, id, by string, change func(*Entry)) (Entry, error) {
	return q.update(ctx, id, by, func(s Status) bool { return s == Open }, change)
}

func (q *Queue) update(
	ctx context.Context, id, by string, allowed func(Status) bool, change func(*Entry),
) (Entry, error) {
	if strings.TrimSpace(by) == "" {
		return Entry{}, invalid("a change to a dead letter must say who makes it")
	}
	row, err := entries.Update(ctx, q.store, id, func(row *record.Row[Entry]) error {
		switch {
		case row.Version == "":
			return notFound(id)
		case !allowed(row.Value.Status):
			return assay.Errorf(assay.KindConflict, "dead letter %s is %s", id, row.Value.Status)
		}
		change(&row.Value)
		return nil
	})
	if err != nil {
		return Entry{}, err
	}
	return row.Value, nil
}

func isJSON(data []byte) bool { return json.Valid(data) && utf8.Valid(data) }

// sameJSON reports whether a and b are stored alike.
func sameJSON(a, b json.RawMessage) bool {
	x, errX := json.Marshal(a)
	y, errY := json.Marshal(b)
	return errX == nil && errY == nil && len(a) > 0 && len(b) > 0 && bytes.Equal(x, y)
}

func invalid(format string, args ...any) error {
	return assay.Errorf(assay.KindInvalidInput, format, args...)
}

func notFound(id string) error {
	return assay.Errorf(assay.KindNotFound, "there is no dead letter %q", id)
}
