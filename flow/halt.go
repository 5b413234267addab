package flow

import (
	"cmp"
	"context"
	"encoding/json"
	"strings"

	"github.com/assay/assay"
	"github.com/assay/assay/internal/workflow/machine"
)

// halt is what the records of a failed run do not say yet, because its nodes get no
// further turn until it is retried. It holds the status of each block that has
// ended, and of each block and node that lies around a failure.
type halt map[string]Status

func haltKey(run string) string { return key(run, "", "halt") }

// newHalt reads the step that records a run's failure.
func newHalt(step machine.Step) halt {
	h := halt{}
	for _, n := range step.Notices {
		if h[n.Block] = Succeeded; n.Failure != "" {
			h[n.Block] = Failed
		}
	}
	for _, id := range step.From {
		for id, _ = machine.Split(id); id != ""; id, _ = machine.Split(id) {
			h[id] = Failed
		}
	}
	return h
}

// halt returns nil unless the run has failed, in a release that records this.
func (e *Engine) halt(ctx context.Context, r *runRecord) (h halt, err error) {
	if r.Status != Failed {
		return nil, nil
	}
	row, err := values.Find(ctx, e.store, haltKey(r.ID))
	if err != nil || row.Version == "" {
		return nil, err
	}
	return h, json.Unmarshal(row.Value, &h)
}

// apply returns a step as it stands in the halted run.
func (h halt) apply(s Step, cause *assay.Error) Step {
	if s.Status != Running && s.Status != Waiting {
		return s
	}
	if s.Status = cmp.Or(h[s.ID], s.Status); s.Status == Failed && strings.HasPrefix(cause.Stage, s.ID+"/") {
		s.Err = cause
	}
	for id, status := range h {
		if owner, _ := machine.Split(id); owner != s.ID || s.Blocks.Running == 0 {
			continue
		}
		if s.Blocks.Running--; status == Failed {
			s.Blocks.Failed++
		} else {
			s.Blocks.Succeeded++
		}
	}
	return s
}
