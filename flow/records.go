package flow

import (
	"context"
	"encoding/json"
	"strconv"
	"strings"
	"time"

	"github.com/assay/assay"
	"github.com/assay/assay/internal/store/record"
	"github.com/assay/assay/internal/workflow/driver"
	"github.com/assay/assay/internal/workflow/machine"
)

// What flow keeps in the Store. Keys are words joined by spaces, and those of a
// run begin with its id. Only runs have labels, since each label costs a row.
var (
	workflows  = record.Table[Workflow]{Kind: "flow.workflow", Format: 1}     // tenant, name
	versions   = record.Table[Version]{Kind: "flow.version", Format: 1}       // tenant, name, number
	blueprints = record.Table[Blueprint]{Kind: "flow.blueprint", Format: 1}   // as versions; or run, "draft"
	secrets    = record.Table[string]{Kind: "flow.secret", Format: 1}         // tenant, workflow, name
	slots      = record.Table[string]{Kind: "flow.slot", Format: 1}           // tenant, number
	steps      = record.Table[stepRecord]{Kind: "flow.step", Format: 1}       // run, parent, name
	failures   = record.Table[string]{Kind: "flow.failure", Format: 1}        // run, step
	values     = record.Table[json.RawMessage]{Kind: "flow.value", Format: 1} // run, step, part
	messages   = record.Table[[]Message]{Kind: "flow.messages", Format: 1}    // run, step, first index
	signals    = record.Table[signalRecord]{Kind: "flow.signal", Format: 1}   // run, id
	waits      = record.Table[string]{Kind: "flow.wait", Format: 1}           // run, step that waits for a signal
	cancels    = record.Table[bool]{Kind: "flow.cancel", Format: 1}           // run that is still to end
	spent      = record.Table[int]{Kind: "flow.spent", Format: 1}             // tenant, deleted workflow: last version
	runs       = record.Table[runRecord]{Kind: "flow.run", Format: 1, Index: func(r *runRecord) record.Index {
		return record.Index{Time: r.Started, Labels: map[string]string{
			"tenant": r.Tenant, "status": string(r.Status),
			"workflow": r.Workflow, "version": strconv.Itoa(r.Version),
		}}
	}}
)

type runRecord struct {
	record.Source
	Run
	InputRef  string `json:"input_ref,omitempty"`
	OutputRef string `json:"output_ref,omitempty"`
	// Slot is the key of the tenant's slot that the run holds.
	Slot string `json:"slot,omitempty"`
	// Digest tells whether a start with the same key is the same start.
	Digest string     `json:"digest,omitempty"`
	Driver driver.Run `json:"driver"`
	// KeysOf is the first run of those that this one retries.
	KeysOf string `json:"keys_of,omitempty"`
	// Indexed says that its waiting nodes are listed, and its failed items counted.
	Indexed bool `json:"indexed,omitempty"`
	// Deleting says that some of its records may be gone.
	Deleting bool `json:"deleting,omitempty"`
}

type stepRecord struct {
	record.Source
	Step
	InputRef  string          `json:"input_ref,omitempty"`
	OutputRef string          `json:"output_ref,omitempty"`
	State     json.RawMessage `json:"state,omitempty"`
	StateRef  string          `json:"state_ref,omitempty"`
	// Trying is true while an attempt is under way, which ends at Deadline, if set.
	// Tries counts the attempts since the last replay.
	Trying   bool      `json:"trying,omitempty"`
	Deadline time.Time `json:"deadline,omitzero"`
	Tries    int       `json:"tries,omitempty"`
	// Listed is true while the node is among the run's failures.
	Listed bool `json:"listed,omitempty"`
	// Listening is true while the node is among those that wait for a signal.
	Listening bool `json:"listening,omitempty"`

	// Catch and Plan belong to a block. Plan is the key of its own blueprint.
	Catch bool   `json:"catch,omitempty"`
	Plan  string `json:"plan,omitempty"`
}

func (r *stepRecord) input() value  { return value{r.Input, r.InputRef} }
func (r *stepRecord) output() value { return value{r.Output, r.OutputRef} }

type signalRecord struct {
	record.Source
	Signal
	// TakenBy is the id of the node that has received the signal.
	TakenBy string `json:"taken_by,omitempty"`
}

// value is JSON that stands in its record or, if it is large, under a key of its
// own, so that records stay quick to list and to rewrite.
type value struct {
	inline json.RawMessage
	ref    string
}

const maxInline = 2 << 10

func (v value) load(ctx context.Context, store assay.Store) (json.RawMessage, error) {
	if v.ref == "" {
		return v.inline, nil
	}
	row, err := values.Get(ctx, store, v.ref)
	return row.Value, err
}

// batch collects the writes of a commit, and the first error in making one.
type batch struct {
	writes []assay.Write
	err    error
}

func (b *batch) add(w assay.Write, err error) {
	if b.writes = append(b.writes, w); b.err == nil {
		b.err = err
	}
}

// value returns the two halves of data's [value], and stores it under key if it is large.
func (b *batch) value(key string, data json.RawMessage) (inline json.RawMessage, ref string) {
	if len(data) <= maxInline {
		return data, ""
	}
	b.add(values.Put(key, &data, assay.IfAny))
	return nil, key
}

func key(words ...string) string { return strings.Join(words, " ") }

// stepKey puts the steps of one parent next to each other.
func stepKey(run, id string) string {
	parent, name := machine.Split(sortable(id))
	return key(run, parent, name)
}

// sortable marks each number in an id with its length, so that 9 sorts before 10.
func sortable(id string) string {
	parts := strings.Split(id, "/")
	for i, part := range parts {
		if part != "" && strings.Trim(part, "0123456789") == "" {
			parts[i] = "#" + string(rune('0'+min(len(part), 64))) + part
		}
	}
	return strings.Join(parts, "/")
}

// padded writes a number so that keys sort by it.
func padded(n int) string { return sortable(strconv.Itoa(n)) }

// usable reports whether text from a caller can be part of a key.
func usable(text string, maxBytes int) bool {
	return len(text) <= maxBytes && assay.Query{Kind: "-", Prefix: text}.Validate() == nil
}
