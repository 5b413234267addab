package console

import (
	"errors"
	"fmt"
	"net/http"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/assay/assay"
	"github.com/assay/assay/flow"
	"github.com/assay/assay/internal/web"
)

func TestAPI(t *testing.T) { testAPI(newWorld(t), maxPage) }

// testAPI has every described route succeed at least once.
func testAPI(w *world, items int) {
	for _, part := range []func(*world){editing, secrets, running, sessions, auditing, splitting, mending, retiring} {
		part(w)
	}
	loops(w, items)
	assert.Contains(w, w.send("", "GET", "api/openapi.yaml", "").body, "openapi: 3.1.0")
	assert.Eventually(w, func() bool { return len(w.spec.Untried()) == 0 }, time.Minute, 10*time.Millisecond)
	assert.Empty(w, w.spec.Untried())
}

func editing(w *world) {
	ctx, c := w.ctx, w.acme
	assert.Len(w, must(c.Types(ctx))(w), len(w.engine.Types()))
	e := must(c.Create(ctx, &flow.Blueprint{Name: "grüße"}))(w)
	assert.Equal(w, assay.KindConflict, assay.KindOf(errOf(c.Create(ctx, &flow.Blueprint{Name: "grüße"}))))
	assert.ErrorContains(w, errOf(c.Start(ctx, "grüße", Start{})), "publish it first")

	require.NoError(w, e.AddNode(ctx, flow.Node{ID: "a", Type: "greet"}))
	problems, _ := errors.AsType[flow.Problems](e.Validate(ctx))
	require.Len(w, problems, 1)
	assert.Equal(w, [2]string{"a", "settings/greeting"}, [2]string{problems[0].Node, problems[0].Field})
	assert.Equal(w, problems, e.Draft.Problems)
	assert.Equal(w, assay.KindInvalidInput, assay.KindOf(errOf(e.Publish(ctx))))

	require.NoError(w, e.AddNode(ctx, flow.Node{
		ID: "b", Type: "set", Input: raw(`"${nodes.a+nodes.a}${vars.end} nodes.a"`),
	}))
	require.NoError(w, e.AddNode(ctx, flow.Node{ID: "c", Type: "set"}))
	require.NoError(w, e.SetVariable(ctx, flow.Variable{Name: "end", Value: raw(`"!"`)}))
	require.NoError(w, e.SetVariable(ctx, flow.Variable{Name: "spare"}))
	require.NoError(w, e.RemoveVariable(ctx, "spare"))
	for _, edge := range []flow.Edge{
		{From: "a", To: "b"}, {From: "a", To: "b"}, {From: "b", To: "c"}, {From: "a", To: "b", On: "error"},
	} {
		require.NoError(w, e.Connect(ctx, edge))
	}
	require.NoError(w, e.Disconnect(ctx, flow.Edge{From: "a", To: "b", On: "error"}))
	require.NoError(w, e.RemoveNode(ctx, "c"))
	require.NoError(w, e.SetNode(ctx, "a", flow.Node{ID: "hello", Settings: raw(`{"greeting":"Moin"}`)}))
	assert.Equal(w, []flow.Edge{{From: "hello", To: "b"}}, e.Draft.Blueprint.Edges)
	require.NoError(w, e.Validate(ctx))

	start := Start{Input: greetInput{"Jo"}}
	trial := must(c.Wait(ctx, must(e.Try(ctx, start))(w).ID))(w)
	assert.JSONEq(w, `"Moin JoMoin Jo! nodes.a"`, string(trial.Output))
	assert.Equal(w, Graph{e.Draft.Blueprint, e.Draft.Ports}, must(c.Graph(ctx, trial.ID, ""))(w))
	first := must(e.Publish(ctx))(w)
	assert.Equal(w, first, must(w.engine.Tenant("acme").Publish(ctx, &e.Draft.Blueprint))(w),
		"publishing from Go gives the same version")

	stale := must(c.Edit(ctx, "grüße"))(w)
	assert.False(w, stale.Draft.Changed)
	require.NoError(w, e.SetVariable(ctx, flow.Variable{Name: "end", Value: raw(`"?"`)}))
	for _, err := range []error{
		stale.RemoveNode(ctx, "b"), stale.Replace(ctx, &stale.Draft.Blueprint),
		errOf(stale.Publish(ctx)), stale.Discard(ctx),
	} {
		assert.Equal(w, assay.KindConflict, assay.KindOf(err))
	}
	assert.Equal(w, []Change{{"variable", "end", raw(`{"name":"end","value":"!"}`), raw(`{"name":"end","value":"?"}`)}},
		must(c.Diff(ctx, "grüße", 0, 0))(w))
	assert.Equal(w, 2, must(e.Publish(ctx))(w).Number)
	assert.Len(w, must(c.Versions(ctx, "grüße"))(w), 2)
	require.NoError(w, c.Activate(ctx, "grüße", 1))
	assert.Equal(w, trial.Output, w.finish("grüße", start).Output)

	e = must(c.Edit(ctx, "grüße"))(w)
	require.NoError(w, e.Replace(ctx, &flow.Blueprint{Name: "grüße"}))
	assert.Len(w, must(c.Diff(ctx, "grüße", 0, 0))(w), 5, "the start, a variable, two nodes and an edge")
	assert.True(w, must(c.Workflows(ctx))(w)[0].Draft)
	require.NoError(w, e.Discard(ctx))
	assert.Equal(w, *must(c.Blueprint(ctx, "grüße", 1))(w), must(c.Edit(ctx, "grüße"))(w).Draft.Blueprint)
}

func secrets(w *world) {
	const secret = "sk-invented-4711"
	ctx, c := w.ctx, w.acme
	e := must(c.Create(ctx, &flow.Blueprint{Name: "keys", Nodes: []flow.Node{
		{ID: "a", Type: "greet", Input: raw(`{"name":"${vars.key}"}`), Settings: raw(`{"greeting":"Hi"}`)}}}))(w)
	declared := flow.Variable{Name: "key", Secret: true, Value: raw(`"` + secret + `"`)}
	err := e.Replace(ctx, &flow.Blueprint{Name: "keys", Variables: []flow.Variable{declared}})
	require.ErrorContains(w, err, "variables/0/value")
	assert.NotContains(w, err.Error(), secret)
	require.NoError(w, e.SetVariable(ctx, declared))
	assert.Equal(w, []string{"key"}, e.Draft.Secrets)
	assert.Empty(w, e.Draft.Blueprint.Variables[0].Value)
	require.NoError(w, c.SetSecret(ctx, "keys", "key", secret+"-new"))
	must(e.Publish(ctx))(w)
	run := w.finish("keys", Start{})
	require.Equal(w, flow.Succeeded, run.Status)
	for _, path := range []string{"workflows/keys/draft", "workflows/keys/versions/1", "workflows/keys/diff",
		"runs", "runs/" + run.ID,
		"runs/" + run.ID + "/events", "runs/" + run.ID + "/steps",
		"runs/" + run.ID + "/step?node=a", "runs/" + run.ID + "/session?node=a"} {
		got := w.send("acme", "GET", "api/"+path, "")
		assert.Equal(w, http.StatusOK, got.status, path)
		assert.NotContains(w, got.body, secret, path)
	}
	require.NoError(w, c.RemoveSecret(ctx, "keys", "key"))
	assert.Empty(w, must(c.Edit(ctx, "keys"))(w).Draft.Secrets)
}

func running(w *world) {
	ctx, c := w.ctx, w.acme
	w.publish("acme", waits)
	run := must(c.Start(ctx, "waits", Start{Key: "k", Input: raw(`{"z":9007199254740993,"a":1}`)}))(w)
	assert.Equal(w, `{"z":9007199254740993,"a":1}`, string(run.Input))
	assert.Contains(w, w.send("acme", "POST", "api/workflows/waits/runs", `{"input":{"z":9007199254740993,"a":1}}`,
		"Idempotency-Key", "k").body, run.ID)
	assert.Equal(w, assay.KindConflict, assay.KindOf(errOf(c.Start(ctx, "waits", Start{Key: "k"}))))
	w.await(run.ID)
	require.NoError(w, c.Signal(ctx, run.ID, flow.Signal{Name: "go", Data: raw(`"ja"`)}))
	assert.Equal(w, `"ja"`, string(must(c.Wait(ctx, run.ID))(w).Output))

	run = must(c.Start(ctx, "waits", Start{}))(w)
	require.NoError(w, c.Cancel(ctx, run.ID))
	assert.Equal(w, flow.Canceled, must(c.Wait(ctx, run.ID))(w).Status)
	listed := must(web.Collect(c.Runs(ctx, flow.RunFilter{
		Workflow: "waits", Status: flow.Canceled, From: run.Started.Add(-time.Hour),
	})))(w)
	require.Len(w, listed, 1)
	assert.Equal(w, run.ID, listed[0].ID)
	require.NoError(w, c.Delete(ctx, run.ID))
	assert.Equal(w, assay.KindNotFound, assay.KindOf(errOf(c.Wait(ctx, run.ID))))

	w.publish("acme", books)
	run = w.finish("books", Start{Input: true})
	assert.Equal(w, "book", run.FailedNode)
	w.mended.Store(true)
	defer w.mended.Store(false)
	require.NoError(w, c.Retry(ctx, run.ID))
	assert.Equal(w, flow.Succeeded, must(c.Wait(ctx, run.ID))(w).Status)
	assert.Equal(w, 2, must(c.Step(ctx, run.ID, "book"))(w).Attempts)
}

// loops runs a loop in which the item after the good ones fails.
func loops(w *world, good int) {
	w.publish("acme", bulk)
	items := make([]bool, good+1)
	items[good] = true
	run := w.finish("bulk", Start{Input: items})
	assert.Len(w, must(web.Collect(w.acme.Steps(w.ctx, run.ID, flow.StepFilter{Parent: "each"})))(w), len(items))
	assert.Len(w, must(web.Collect(w.acme.Steps(w.ctx, run.ID, flow.StepFilter{Parent: "each", Limit: 3})))(w), 3)
	failed := must(web.Collect(w.acme.Steps(w.ctx, run.ID, flow.StepFilter{Parent: "each", Failed: true})))(w)
	require.Len(w, failed, 1)
	block := fmt.Sprint("each/", good)
	assert.Equal(w, block+"/book", failed[0].ID)
	stream := w.send("acme", "GET", "api/runs/"+run.ID+"/events?open="+block, "").body
	assert.Contains(w, stream, `"id":"`+block+`/book"`)
	assert.Less(w, len(stream), 4000, "the stream does not grow with the loop")
}

func sessions(w *world) {
	w.publish("acme", strings.NewReplacer("desk", "call", "agent", "session").Replace(desk))
	run := must(w.acme.Start(w.ctx, "call", Start{}))(w)
	w.await(run.ID)
	assert.True(w, must(w.acme.Session(w.ctx, run.ID, "ask"))(w).Open)
	result := must(w.acme.CallTool(w.ctx, run.ID, "ask", assay.ToolCall{
		Name: "lookup", Arguments: `{"day":"Freitag"}`,
	}))(w)
	assert.Equal(w, "Freitag: 8 bis 12 Uhr", result.Text)
	assert.Len(w, must(w.acme.Conversation(w.ctx, run.ID, "ask"))(w).Messages, 2)
}

func auditing(w *world) {
	ctx, c := w.ctx, w.acme
	w.publish("acme", desk)
	w.publish("acme", desk+"\ndescription: second")
	must(c.Split(ctx, "desk", Arm{1, 1}, Arm{2, 0}))(w)
	run, other := w.finish("desk", Start{Input: "Wann?"}), w.finish("desk", Start{Input: "Wann?"})
	call := Mark{Node: "ask", Message: 1, ToolCall: "call-1", Verdict: Good}
	must(c.Mark(ctx, run.ID, call))(w)
	call.Verdict, call.Note, call.By = Bad, "wrong day", "someone else"
	assert.Equal(w, "program", must(c.Mark(ctx, run.ID, call))(w).By)
	for _, id := range []string{run.ID, other.ID} {
		must(c.Mark(ctx, id, Mark{Node: "ask", Message: 3, Verdict: Good}))(w)
	}
	assert.Equal(w, assay.KindNotFound,
		assay.KindOf(errOf(c.Mark(ctx, run.ID, Mark{Node: "ask", Message: 4, Verdict: Good}))))
	said := must(c.Conversation(ctx, run.ID, "ask"))(w)
	assert.Len(w, said.Messages, 4)
	require.Len(w, said.Marks, 2)
	assert.Equal(w, "wrong day", said.Marks[0].Note)

	arm := must(c.Experiment(ctx, "desk"))(w).Arms[0]
	assert.Equal(w, []any{share(1, 2), 2, 1}, []any{arm.Audits, arm.GoodMarks, arm.BadMarks})
	assert.InDelta(w, 0.004, arm.Cost.Value, 1e-9)
	require.NoError(w, c.Unmark(ctx, run.ID, call))
	assert.Equal(w, share(2, 2), must(c.Experiment(ctx, "desk"))(w).Arms[0].Audits)
	require.NoError(w, c.EndExperiment(ctx, "desk"))
	assert.Equal(w, 2, w.finish("desk", Start{Input: "Wann?"}).Version)
}

func splitting(w *world) {
	ctx, c := w.ctx, w.acme
	w.publish("acme", `{name: ab, nodes: [{id: a, type: fragile, input: false}]}`)
	w.finish("ab", Start{}) // It is from before the experiment.
	w.publish("acme", `{name: ab, nodes: [{id: a, type: fragile, input: true}]}`)
	assert.ErrorContains(w, errOf(c.Split(ctx, "ab", Arm{1, 1}, Arm{3, 1})), "arms/1/version")
	began := must(c.Split(ctx, "ab", Arm{2, 1}, Arm{1, 1}))(w).Started
	versions, counts := map[string]int{}, map[int]int{}
	for i := range 24 {
		key := fmt.Sprint("customer-", i%12)
		run := w.finish("ab", Start{SplitKey: key})
		if earlier, ok := versions[key]; ok {
			assert.Equal(w, earlier, run.Version)
		}
		versions[key] = run.Version
		counts[run.Version]++
	}
	e := must(c.Split(ctx, "ab", Arm{1, 3}, Arm{2, 1}))(w)
	assert.Equal(w, began, e.Started)
	assert.Equal(w, []Estimate{share(counts[1], counts[1]), share(0, counts[2])},
		[]Estimate{e.Arms[0].Success, e.Arms[1].Success})
	assert.Equal(w, map[string]int{"success": 1}, e.Leaders)
	require.NoError(w, c.Promote(ctx, "ab", 1))
	assert.Equal(w, assay.KindNotFound, assay.KindOf(errOf(c.Experiment(ctx, "ab"))))
	assert.Equal(w, 1, w.finish("ab", Start{}).Version)

	must(c.Split(ctx, "ab", Arm{1, 0}, Arm{2, 1}))(w)
	require.NoError(w, c.Activate(ctx, "ab", 1))
	assert.Equal(w, 1, w.finish("ab", Start{}).Version, "a rollback ends the experiment")
}

func TestEveryRouteKeepsTenantsApart(t *testing.T) {
	w := newWorld(t)
	w.publish("acme", waits)
	w.publish("acme", strings.Replace(waits, "{name", "{description: second, name", 1))
	must(w.acme.Split(w.ctx, "waits", Arm{1, 1}, Arm{2, 1}))(t)
	require.NoError(t, must(w.acme.Edit(w.ctx, "waits"))(t).SetVariable(w.ctx, flow.Variable{Name: "x"}))
	run := must(w.acme.Start(w.ctx, "waits", Start{}))(t)
	w.await(run.ID)
	bodies := map[string]string{"draft": `{"name":"waits"}`, "current": `{"version":1}`, "signals": `{"name":"go"}`,
		"marks": `{"node":"ok","verdict":"good"}`, "tool-calls": `{"name":"x"}`}
	fill := strings.NewReplacer("{workflow}", "waits", "{run}", run.ID, "{node}", "ok", "{name}", "x", "{version}", "1")
	handler := must(New(w.engine, struct{ assay.Store }{}, func(*http.Request) (string, string, error) {
		return "", "", nil
	}, nil))(t)
	tried := 0
	for _, route := range handler.(*web.App).Routes() {
		method, path, _ := strings.Cut(route, " /")
		if !strings.Contains(path, "{workflow}") && !strings.Contains(path, "{run}") {
			continue
		}
		body, ok := bodies[path[strings.LastIndex(path, "/")+1:]]
		if strings.Contains(path, "secrets") {
			body = `{"value":"x"}`
		} else if !ok {
			body = "{}"
		}
		path = fill.Replace(path) + "?node=ok"
		assert.Equal(t, http.StatusNotFound, w.send("other", method, path, body, "If-Match", "*").status, route)
		assert.Equal(t, http.StatusUnauthorized, w.send("", method, path, body).status, route)
		tried++
	}
	assert.Greater(t, tried, 35)
	assert.Empty(t, must(w.client("other").Workflows(w.ctx))(t))
	assert.Empty(t, must(web.Collect(w.client("other").Runs(w.ctx, flow.RunFilter{})))(t))
	assert.Equal(t, flow.Running, must(w.acme.Get(w.ctx, run.ID))(t).Status)
}

func TestOverALimit(t *testing.T) {
	w := newWorld(t)
	w.publish("small", waits)
	must(w.client("small").Start(w.ctx, "waits", Start{}))(t)
	got := w.send("small", "POST", "api/workflows/waits/runs", "")
	assert.Equal(t, []any{429, "1"}, []any{got.status, got.header.Get("Retry-After")})
	e := assay.Wrap(errOf(w.client("small").Start(w.ctx, "waits", Start{})))
	assert.Equal(t, []any{assay.KindRateLimit, time.Second}, []any{e.Kind, e.RetryAfter})
}

func TestBadRequests(t *testing.T) {
	w := newWorld(t)
	w.publish("acme", waits)
	for _, c := range []struct {
		route, body string
		status      int
		says        string
	}{
		{"POST workflows", `{"name":"a b"}`, 422, `"field":"name"`},
		{"POST workflows", ``, 422, ``},
		{"POST workflows", `{"name":"waits"}`, 409, "already"},
		{"PUT workflows/waits/draft", `{"name":"waits"}`, 428, "If-Match"},
		{"POST workflows/waits/draft/nodes", `{"id":"x","type":"set","timeout":5}`, 422,
			`"node":"x","field":"timeout"`},
		{"POST workflows/waits/draft/nodes", `{"id":"ok","type":"set"}`, 422, "two nodes"},
		{"POST workflows/waits/draft/nodes", `null`, 422, `"field":"id"`},
		{"POST workflows/waits/draft/nodes", `{},{}`, 400, "JSON"},
		{"POST workflows/waits/draft/edges", `{"from":"ok","to":"x"}`, 422, `"node":"x","field":"to"`},
		{"PUT workflows/waits/draft/variables/k", `{"secret":true,"value":5}`, 422, "string"},
		{"POST workflows/waits/runs", `{"inptu":1}`, 400, "inptu"},
		{"PUT workflows/waits/current", `{"version":9}`, 404, "version 9"},
		{"GET workflows/a%00b/draft", ``, 404, "no workflow"},
		{"GET runs?status=done", ``, 400, "status"},
		{"GET runs?from=yesterday", ``, 400, "from"},
		{"GET runs?limit=0", ``, 400, "limit"},
	} {
		method, path, _ := strings.Cut(c.route, " ")
		got := w.send("acme", method, "api/"+path, c.body)
		assert.Equal(t, c.status, got.status, "%s %s: %s", c.route, c.body, got.body)
		assert.Contains(t, got.body, c.says, c.route)
	}
	assert.False(t, must(w.acme.Workflows(w.ctx))(t)[0].Draft, "a refused edit leaves no draft")
	assert.Equal(t, http.StatusForbidden,
		w.send("acme", "POST", "api/workflows/waits/runs", "", "Sec-Fetch-Site", "cross-site").status)
}

func TestEditsWithoutARevisionAreAllKept(t *testing.T) {
	w := newWorld(t)
	w.publish("acme", waits)
	var editors sync.WaitGroup
	for i := range 8 {
		editors.Go(func() {
			assert.Equal(t, http.StatusOK,
				w.send("acme", "POST", "api/workflows/waits/draft/nodes", fmt.Sprintf(`{"id":"n%d","type":"set"}`, i)).status)
		})
	}
	editors.Wait()
	assert.Len(t, must(w.acme.Edit(w.ctx, "waits"))(t).Draft.Blueprint.Nodes, 9)
}
