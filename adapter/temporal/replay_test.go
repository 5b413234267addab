package temporal

import (
	"bytes"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	"go.temporal.io/api/history/v1"
	"go.temporal.io/api/temporalproto"
	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/worker"
	"go.temporal.io/sdk/workflow"

	"github.com/assay/assay/flow"
)

// Recorded histories stand for the runs that are open when a host upgrades. Add
// to them, and never replace them to make a change pass.
var recordAs = flag.String("record", "", "save the histories of TestCluster's sample run in testdata, under this name")

// sample has a loop, a long and a short timer, a signal, a failure with its replay
// and a node that is given up while it runs.
const sample = `
name: sample
nodes:
  - {id: each, type: loop, input: "${input.items}", settings: {window: 2, rate: 10}}
  - {id: copy, type: set, input: "${item}"}
  - {id: nap, type: timer, input: 3s}
  - {id: ask, type: wait, timeout: 1h, settings: {signal: go}}
  - {id: late, type: wait, timeout: 10ms, settings: {signal: late}}
  - {id: long, type: slow}
edges:
  - {from: each, on: each, to: copy}
  - {from: each, to: nap}
  - {from: nap, to: ask}
  - {from: ask, to: late}
  - {from: late, to: long}`

func replay(h *history.History, fn any) error {
	replayer, err := worker.NewWorkflowReplayerWithOptions(
		worker.WorkflowReplayerOptions{DisableDeadlockDetection: true})
	if err != nil {
		return err
	}
	replayer.RegisterWorkflowWithOptions(fn, workflow.RegisterOptions{Name: workflowType})
	return replayer.ReplayWorkflowHistory(quiet, h)
}

// The names of sticky task queues begin with the worker's host name.
var hostNames = regexp.MustCompile(`"[^":]*(:[0-9a-f-]{36}")`)

func recordHistories(d *deployment) {
	const private = "private"
	run, id := d.start(sample, map[string]any{"items": []string{private, private, private}}, nil)
	d.work()
	d.reach(run, "ask", flow.Waiting)
	d.signal(run, "", "go", private)
	d.wait(run, flow.Failed)
	d.signal(run, "", "late", private)
	d.until("the replay has taken the signal", func() bool {
		_ = d.tenant.Retry(d.ctx, run) // It is refused while the run is running.
		d.signal(run, "", "late", private)
		return d.step(run, "long").Status == flow.Running
	})
	d.NoError(d.tenant.Cancel(d.ctx, run))
	d.NoError(d.client.GetWorkflow(d.ctx, id, "").Get(d.ctx, nil))

	histories := d.histories(id)
	slices.Reverse(histories)
	d.Greater(len(histories), 1)
	for i, h := range histories {
		d.NoError(replay(h, orchestrate))
		wire, err := h.Marshal()
		d.NoError(err)
		d.False(bytes.Contains(wire, []byte(private)), "a value has reached Temporal")
		if *recordAs != "" {
			data, err := temporalproto.CustomJSONMarshalOptions{}.Marshal(h)
			d.NoError(err)
			data = append(hostNames.ReplaceAll(data, []byte(`"worker$1`)), '\n')
			d.NoError(os.WriteFile(filepath.Join("testdata", fmt.Sprintf("%s-%d.json", *recordAs, i+1)), data, 0o644))
		}
	}
}

func TestRecordedHistoriesReplay(t *testing.T) {
	files, err := filepath.Glob("testdata/*.json")
	require.NoError(t, err)
	require.NotEmpty(t, files)
	for _, file := range files {
		data, err := os.ReadFile(file)
		require.NoError(t, err)
		h, err := client.HistoryFromJSON(bytes.NewReader(data), client.HistoryJSONOptions{})
		require.NoError(t, err)
		require.NoError(t, replay(h, orchestrate), file)
		require.Error(t, replay(h, func(ctx workflow.Context, in input) error {
			in.MaxHistory = 5 // A workflow that decides otherwise must not pass.
			return orchestrate(ctx, in)
		}), file)
	}
}
