package console

import (
	"context"
	"slices"
	"strings"

	"github.com/assay/assay/flow"
	"github.com/assay/assay/internal/web"
)

// maxWaitsRead bounds the work for one run. With more waiting nodes than this, it counts as working.
const maxWaitsRead = 100

// waiting tells a run that works from one that only waits.
type waiting struct {
	// WaitsFor names the awaited signals.
	WaitsFor []string `json:"waits_for,omitempty"`
	// Idle is true if each open node of the run waits, or has a wait for a signal in each open block.
	Idle bool `json:"idle,omitempty"`
}

// listedRun is a row of the list of runs.
type listedRun struct {
	flow.Run
	waiting
}

// followedRun is [Progress] as it is sent.
type followedRun struct {
	Run   listedRun   `json:"run"`
	Steps []flow.Step `json:"steps"`
}

func (r *request) waitingOf(ctx context.Context, run flow.Run) (w waiting, err error) {
	if run.Status != flow.Running {
		return w, nil
	}
	waits, err := web.Collect(r.tenant.Steps(ctx, run.ID, flow.StepFilter{Waiting: true, Limit: maxWaitsRead}))
	if err != nil || len(waits) == 0 {
		return w, err
	}
	blocks := map[string][]string{} // those with a wait, by node
	for _, s := range waits {
		w.WaitsFor = append(w.WaitsFor, s.Signals...)
		if path := strings.Split(s.ID, "/"); len(path) > 1 && !slices.Contains(blocks[path[0]], path[1]) {
			blocks[path[0]] = append(blocks[path[0]], path[1])
		}
	}
	nodes, err := web.Collect(r.tenant.Steps(ctx, run.ID, flow.StepFilter{}))
	works := func(s flow.Step) bool {
		return s.Blocks.Running > len(blocks[s.ID]) || s.Status == flow.Running && s.Blocks.Running == 0
	}
	return waiting{slices.Compact(slices.Sorted(slices.Values(w.WaitsFor))), !slices.ContainsFunc(nodes, works)}, err
}
