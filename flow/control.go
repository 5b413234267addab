package flow

import (
	"context"
	"encoding/json"
	"iter"
	"strings"
	"time"

	"github.com/assay/assay"
	"github.com/assay/assay/dlq"
	"github.com/assay/assay/internal/store/record"
	"github.com/assay/assay/internal/workflow/driver"
	"github.com/assay/assay/internal/workflow/machine"
)

// Signal is a message to a run. It is durable, and kept until a node waits for it.
type Signal struct {
	// ID, up to 256 bytes, tells a repeat from a new signal: a run takes each id
	// once. The default is a random one.
	ID string `json:"id,omitempty"`
	// Name is made of letters, digits, "_", "-" and ".".
	Name string `json:"name"`
	// Node, if set, is the id of the only node that may take the signal, such as
	// "each/7/approve". Otherwise the node that has waited longest for Name takes it.
	Node string          `json:"node,omitempty"`
	Data json.RawMessage `json:"data,omitempty"`
	// Sent is filled in when the signal is stored.
	Sent time.Time `json:"sent,omitzero"`
}

// channel returns where a signal waits. Those of sessions share one, which keeps
// them in order.
func channel(node, name string) string {
	if strings.HasPrefix(name, sessionPrefix) {
		name = sessionPrefix
	}
	return key(node, name)
}

// Signal sends a signal to a run and returns once that is durable. A repeat of
// an id does nothing. A failed run keeps signals for its replay, and one that has
// succeeded or was canceled refuses them with [assay.KindConflict].
func (t *Tenant) Signal(ctx context.Context, run string, s Signal) (err error) {
	switch {
	case !isName(s.Name):
		return invalidf("a signal's name must be %s", nameRule)
	case !usable(s.ID, 256) || !usable(s.Node, maxIDBytes):
		return invalidf("a signal's id must be up to 256 bytes of UTF-8, and its node the id of one")
	case len(s.Data) > 0:
		s.Data, err = t.e.encode("the signal's data", s.Data)
	}
	if err == nil && strings.HasPrefix(s.Name, sessionPrefix) {
		_, err = readSessionSignal(&s)
	}
	if err != nil {
		return err
	}
	repeatable := s.ID != ""
	if s.Sent = time.Now().UTC(); !repeatable {
		s.ID = assay.NewVersion()
	}
	return t.send(ctx, run, func(row *record.Row[runRecord], b *batch) (*machine.Event, error) {
		if repeatable {
			if earlier, err := signals.Find(ctx, t.e.store, key(run, s.ID)); err != nil || earlier.Version != "" {
				return nil, err
			}
		}
		if r := &row.Value; r.Status != Running && r.Status != Failed {
			return nil, wrongStatus(r)
		}
		if err := t.checkAddress(ctx, &row.Value, s.Node); err != nil {
			return nil, err
		}
		b.add(signals.Put(key(run, s.ID), &signalRecord{Signal: s}, assay.IfAbsent))
		return &machine.Event{Signal: &machine.Signal{Channel: channel(s.Node, s.Name), ID: s.ID}}, nil
	})
}

// UntakenSignals yields the signals of a run that no node has taken, such as those
// with a misspelt name, by id. It stops after an error.
func (t *Tenant) UntakenSignals(ctx context.Context, run string) iter.Seq2[Signal, error] {
	return func(yield func(Signal, error) bool) {
		if _, err := t.row(ctx, run); err != nil {
			yield(Signal{}, err)
			return
		}
		for row, err := range signals.List(ctx, t.e.store, assay.Query{Prefix: key(run, "")}) {
			if row.Value.TakenBy == "" && !yield(row.Value.Signal, err) {
				return
			}
		}
	}
}

// checkAddress refuses a signal for a node that has ended or can never exist.
func (t *Tenant) checkAddress(ctx context.Context, r *runRecord, node string) error {
	if node == "" {
		return nil
	}
	row, err := steps.Find(ctx, t.e.store, stepKey(r.ID, node))
	if status := row.Value.Status; status == Succeeded || status == Canceled || row.Value.Branch == OnError {
		return assay.Errorf(assay.KindConflict, "the node %s has ended", node)
	} else if err != nil || row.Version != "" {
		return err
	}
	p, err := t.e.outline(ctx, r.Driver.Plan)
	if err != nil {
		return err
	}
	path := strings.Split(node, "/")
	n := p.nodes[path[0]]
	top := n != nil && n.block.owner == nil
	for i := 2; i < len(path) && n != nil && n.Type == "loop"; i += 2 { // Other blocks may hold any nodes.
		n = p.nodes[path[i]]
	}
	if !top || n == nil || len(path)%2 == 0 {
		return assay.Errorf(assay.KindNotFound,
			"the run has no node %.80q; one in a loop has an id such as each/7/call", node)
	}
	return nil
}

func wrongStatus(r *runRecord) error {
	return assay.Errorf(assay.KindConflict, "the run has the status %s", r.Status)
}

// send commits what prepare adds, together with the event that it returns, if any.
func (t *Tenant) send(
	ctx context.Context, id string, prepare func(*record.Row[runRecord], *batch) (*machine.Event, error),
) error {
	return record.Retry(ctx, maxTries, func() error {
		row, err := t.row(ctx, id)
		if err != nil {
			return err
		}
		var b batch
		event, err := prepare(&row, &b)
		if event == nil || err != nil {
			return err
		}
		b.add(driver.Post(row.Value.Driver, *event))
		if err = t.e.commit(ctx, &b); err == nil && row.Value.Driver.Driver == t.e.driver.Name() {
			t.e.driver.Ring(ctx, row.Value.Driver)
		}
		return err
	})
}

// Retry continues a failed run from the nodes that failed, with fresh attempts.
// No finished node runs again. Another status gives [assay.KindConflict].
func (t *Tenant) Retry(ctx context.Context, id string) error {
	return t.send(ctx, id, func(row *record.Row[runRecord], b *batch) (*machine.Event, error) {
		return t.reopen(ctx, row, b)
	})
}

func (t *Tenant) reopen(ctx context.Context, row *record.Row[runRecord], b *batch) (*machine.Event, error) {
	r := &row.Value
	if r.Status != Failed {
		return nil, wrongStatus(r)
	}
	limits, err := t.limits(ctx)
	if err == nil {
		err = t.takeSlot(ctx, limits, r, b)
	}
	if err != nil {
		return nil, err
	}
	r.Status, r.Err, r.FailedNode, r.Ended = Running, nil, "", time.Time{}
	r.Replays++
	b.add(runs.Put(r.ID, r, row.Version))
	return &machine.Event{Resume: r.Replays}, nil
}

// Source is the [dlq.Entry.Source] of failed runs. An entry's name is the
// workflow, its key the run's id and its payload the run's input.
const Source = "flow"

// Reopen is the [dlq.Handler] for entries of [Source]. It does what
// [Tenant.Retry] does, under any driver and without the run's node types. A
// corrected payload becomes the input of the nodes that are still to run.
func (e *Engine) Reopen(ctx context.Context, entry dlq.Entry) ([]assay.Write, error) {
	if entry.Source != Source {
		return nil, invalidf("the entry is from %s, and no workflow's", entry.Source)
	}
	row, err := findRow(ctx, e.store, runs, entry.Key, "the entry's run is gone")
	if err != nil {
		return nil, err
	}
	var b batch
	r := &row.Value
	if len(entry.Corrected) > 0 {
		data, err := e.encode("the corrected input", entry.Corrected)
		if err != nil {
			return nil, err
		}
		r.Input, r.InputRef = b.value(key(r.ID, "", "input", padded(r.Replays)), data)
	}
	event, err := e.Tenant(r.Tenant).reopen(ctx, &row, &b)
	if err != nil {
		return nil, err
	}
	b.add(driver.Post(r.Driver, *event))
	return b.writes, b.err
}
