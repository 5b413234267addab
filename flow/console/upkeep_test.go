package console

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/assay/assay"
	"github.com/assay/assay/flow"
	"github.com/assay/assay/internal/web"
)

func mending(w *world) {
	ctx, c := w.ctx, w.acme
	w.publish("acme", bulk)
	w.publish("acme", strings.Replace(bulk, "100", "50", 1))
	must(c.Split(ctx, "bulk", Arm{1, 1}, Arm{2, 0}))(w)
	first := w.finish("bulk", Start{Input: []bool{false, true}})
	assert.Equal(w, 1, first.FailedItems)
	assert.Equal(w, first.ID, must(c.Wait(ctx, must(c.RetryItems(ctx, first.ID))(w).ID))(w).RetryOf)
	assert.Equal(w, 1, must(c.Experiment(ctx, "bulk"))(w).Arms[0].Success.N, "a retry of items is no start")

	w.publish("acme", waits)
	run := must(c.Start(ctx, "waits", Start{}))(w)
	w.await(run.ID)
	waiting := must(web.Collect(c.Steps(ctx, run.ID, flow.StepFilter{Waiting: true})))(w)
	require.Len(w, waiting, 1)
	assert.Equal(w, []string{"go"}, waiting[0].Signals)
	for _, id := range []string{"b", "a", "c"} {
		require.NoError(w, c.Signal(ctx, run.ID, flow.Signal{ID: id, Name: "og"}))
	}
	assert.Len(w, must(web.Collect(c.UntakenSignals(ctx, run.ID)))(w), 3)
	assert.Regexp(w, `^{"items":\[{"id":"b".*"next":"b"`,
		w.send("acme", "GET", "api/runs/"+run.ID+"/signals?after=a&limit=1", "").body)
	require.NoError(w, c.Cancel(ctx, run.ID))
}

func (w *world) records(kind string) int {
	return len(must(web.Collect(w.store.List(w.ctx, assay.Query{Kind: kind})))(w))
}

func (w *world) markedRun(c *Client) flow.Run {
	run := must(c.Wait(w.ctx, must(c.Start(w.ctx, "desk", Start{Input: "Wann?", Version: 1}))(w).ID))(w)
	must(c.Mark(w.ctx, run.ID, Mark{Node: "ask", Verdict: Good}))(w)
	return run
}

func retiring(w *world) {
	ctx, c := w.ctx, w.client("leaving")
	before := []int{w.records(audits.Kind), w.records(experiments.Kind), w.records(drafts.Kind)}
	w.publish("leaving", desk)
	w.publish("leaving", desk+"\ndescription: second")
	must(c.Split(ctx, "desk", Arm{1, 1}, Arm{2, 1}))(w)
	run := w.markedRun(c)
	require.NoError(w, must(c.Edit(ctx, "desk"))(w).SetVariable(ctx, flow.Variable{
		Name: "key", Secret: true, Value: raw(`"invented"`),
	}))

	require.NoError(w, c.Archive(ctx, "desk", true))
	assert.True(w, must(c.Workflows(ctx))(w)[0].Archived)
	assert.Equal(w, assay.KindConflict, assay.KindOf(errOf(c.Start(ctx, "desk", Start{Key: "k"}))))
	require.NoError(w, c.Archive(ctx, "desk", false))
	assert.False(w, must(c.Edit(ctx, "desk"))(w).Draft.Archived)

	require.NoError(w, c.DeleteWorkflow(ctx, "desk"))
	assert.Empty(w, must(c.Workflows(ctx))(w))
	assert.Equal(w, assay.KindNotFound, assay.KindOf(errOf(c.Get(ctx, run.ID))))
	assert.Equal(w, before, []int{w.records(audits.Kind), w.records(experiments.Kind), w.records(drafts.Kind)})
	assert.Empty(w, must(c.Create(ctx, &flow.Blueprint{Name: "desk"}))(w).Draft.Secrets)
	require.NoError(w, c.DeleteWorkflow(ctx, "desk"), "a draft alone can be deleted too")
	assert.Equal(w, http.StatusNotFound, w.send("leaving", "DELETE", "api/workflows/desk", "").status)
}

func TestMarksOfPrunedRunsGo(t *testing.T) {
	w := newWorld(t)
	w.publish("acme", desk)
	for range sweptPerMark + 5 {
		w.markedRun(w.acme)
	}
	must(w.engine.Prune(w.ctx, time.Now().Add(time.Hour)))(t)
	for range 4 {
		w.markedRun(w.acme)
	}
	assert.Equal(t, 4, w.records(audits.Kind))
}

func TestASplitTakesTheVariablesOfAnyArm(t *testing.T) {
	w := newWorld(t)
	for _, name := range []string{"old", "new"} {
		w.publish("acme", fmt.Sprintf(`{name: ab, variables: [{name: %s}], nodes: [{id: a, type: set, input: "${vars.%[1]s}"}]}`, name))
	}
	both := map[string]any{"old": 1, "new": 2}
	must(w.acme.Split(w.ctx, "ab", Arm{1, 1}, Arm{2, 0}))(t)
	first := w.finish("ab", Start{Key: "k", Variables: both})
	assert.Equal(t, "1", string(first.Output))
	must(w.acme.Split(w.ctx, "ab", Arm{1, 0}, Arm{2, 1}))(t)
	assert.Equal(t, "2", string(w.finish("ab", Start{Variables: both}).Output))
	assert.Equal(t, first.ID, w.finish("ab", Start{Key: "k", Variables: both}).ID, "a repeat survives new weights")

	assert.Equal(t, assay.KindConflict,
		assay.KindOf(errOf(w.acme.Start(w.ctx, "ab", Start{Key: "k", Input: 1, Variables: both}))))
	assert.ErrorContains(t, errOf(w.acme.Start(w.ctx, "ab", Start{Variables: map[string]any{"odl": 1}})),
		`no variable "odl"`)
	assert.ErrorContains(t, errOf(w.acme.Start(w.ctx, "ab", Start{Version: 1, Variables: both})), `no variable "new"`)
}
