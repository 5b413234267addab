package local

import (
	"context"
	"encoding/json"
	"fmt"

	"github.com/assay/assay"
	"github.com/assay/assay/internal/store/record"
	"github.com/assay/assay/internal/workflow/machine"
)

const (
	// maxInline is the size up to which a snapshot is kept in the head.
	maxInline = 4 << 10
	// maxEntries is how long a journal grows before a new snapshot replaces it.
	maxEntries = 32
)

// entry is a snapshot, or events that follow the entry before.
type entry struct {
	State  json.RawMessage `json:"state,omitempty"`
	Events []machine.Event `json:"events,omitempty"`
}

var entries = record.Table[entry]{Kind: "flow.journal", Format: 1}

// journal is the stored form of one run's machine.
type journal struct {
	head head
	// length counts the entries. Their keys are reused, which the lease makes safe.
	length int
}

func (j *journal) key(i int) string { return fmt.Sprintf("%s %04d", j.head.Run.ID, i) }

func (j *journal) load(ctx context.Context, store assay.Store) (*machine.Machine, error) {
	if j.head.State != nil {
		return machine.Restore(j.head.State)
	}
	var m *machine.Machine
	for row, err := range entries.List(ctx, store, assay.Query{Prefix: j.head.Run.ID + " "}) {
		if err == nil && row.Key != j.key(j.length) {
			err = assay.Errorf(assay.KindInvalidInput, "entry %d of a run's journal is missing", j.length)
		}
		if err == nil && m == nil {
			m, err = machine.Restore(row.Value.State)
		}
		if err != nil {
			return nil, err
		}
		for _, e := range row.Value.Events {
			m.Apply(e)
		}
		j.length++
	}
	if m == nil {
		return nil, assay.Errorf(assay.KindInvalidInput, "a run's journal is missing")
	}
	return m, nil
}

// append returns the writes, the head aside, that store m, which events have
// just changed. It updates j as if they were committed.
func (j *journal) append(m *machine.Machine, events []machine.Event) ([]assay.Write, error) {
	if len(events) == 0 {
		return nil, nil
	}
	if j.length > 0 && j.length < maxEntries && !m.Over() {
		w, err := entries.Put(j.key(j.length), &entry{Events: events}, assay.IfAny)
		j.length++
		return []assay.Write{w}, err
	}
	var writes []assay.Write
	old := j.length
	j.head.State, j.length = m.Snapshot(), 0
	if len(j.head.State) > maxInline && !m.Over() {
		w, err := entries.Put(j.key(0), &entry{State: j.head.State}, assay.IfAny)
		if err != nil {
			return nil, err
		}
		writes, j.head.State, j.length = append(writes, w), nil, 1
	}
	for i := j.length; i < old; i++ {
		writes = append(writes, entries.Delete(j.key(i), assay.IfAny))
	}
	return writes, nil
}
