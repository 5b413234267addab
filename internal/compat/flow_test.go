package compat_test

import (
	"context"
	"encoding/json"
	"fmt"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"time"

	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/log"

	"github.com/assay/assay"
	"github.com/assay/assay/adapter/temporal"
	"github.com/assay/assay/assaytest"
	"github.com/assay/assay/flow"
	"github.com/assay/assay/flow/console"
	"github.com/assay/assay/internal/dev/testenv"
)

const approval = `
name: approval
variables: [{name: token, secret: true}]
nodes:
  - {id: draft, type: agent, input: "${input.text}", settings: {instructions: Draft a reply.}}
  - {id: each, type: loop, input: "${input.items}", settings: {window: 2, collect: true}}
  - {id: approve, type: wait, settings: {signal: approval}}
  - {id: send, type: send, input: {token: "${vars.token}", text: "${nodes.draft.text} ${item} ${prev}"}}
edges:
  - {from: draft, to: each}
  - {from: each, on: each, to: approve}
  - {from: approve, to: send}`

type mail struct {
	Token string `json:"token"`
	Text  string `json:"text"`
}

// office runs the approval workflow, and has its console.
type office struct {
	*flow.Tenant
	engine  *flow.Engine
	console *console.Client
	sending func() error
}

func newOffice(h *host, drafts ...assay.Provider) *office {
	o := &office{sending: func() error { return nil }}
	send := func(_ context.Context, in mail) (string, error) {
		if in.Token != "invented-token" {
			return "", assay.Errorf(assay.KindAuth, "the token is wrong")
		}
		return in.Text, o.sending()
	}
	o.engine = must(flow.New(h.store, &flow.Options{
		Types: []flow.NodeType{flow.Stage("send", send)},
		Model: assaytest.NewScript(drafts...), Poll: poll,
		Limits: func(string) flow.Limits { return flow.Limits{ConcurrentRuns: 5} },
	}))
	o.Tenant = o.engine.Tenant("acme")
	ada := func(*http.Request) (user, tenant string, err error) { return "ada", "acme", nil }
	server := httptest.NewServer(must(console.New(o.engine, h.store, ada, nil)))
	h.Cleanup(server.Close)
	o.console = must(console.NewClient(server.URL, nil))
	return o
}

// start starts the run of a key or, if there is one, finds it.
func (o *office) start(h *host, key string) string {
	input := map[string]any{"text": strings.Repeat("A long letter. ", 200), "items": []string{"a", "b"}}
	return must(o.Start(h.ctx, "approval", input, &flow.StartOptions{Key: key, Version: 1})).ID
}

func (o *office) approve(h *host, run string, item int) {
	node := fmt.Sprintf("each/%d/approve", item)
	h.NoError(o.Signal(h.ctx, run, flow.Signal{Name: "approval", Node: node, Data: json.RawMessage(`"ok"`)}))
}

// swell enlarges a run's state by the ids of signals that no node reads.
func swell(h *host, tenant *flow.Tenant, run string, signals int) {
	for i := range signals {
		h.NoError(tenant.Signal(h.ctx, run, flow.Signal{ID: fmt.Sprintf("%0250d", i), Name: "unread"}))
	}
}

func awaitStep(h *host, tenant *flow.Tenant, run, node string, status flow.Status) {
	h.until(node+" is "+string(status), func() bool {
		step, _ := tenant.Step(h.ctx, run, node)
		return step.Status == status
	})
}

func viewRuns(h *host, tenant *flow.Tenant) map[string]any {
	runs := map[string]any{}
	for _, run := range all(tenant.Runs(h.ctx, flow.RunFilter{})) {
		steps := all(tenant.Steps(h.ctx, run.ID, flow.StepFilter{}))
		runs[run.Key] = []any{must(tenant.Get(h.ctx, run.ID)), must(tenant.RunBlueprint(h.ctx, run.ID)), steps}
	}
	return runs
}

var flowArea = area{
	name: "flow",
	write: func(h *host) {
		o := newOffice(h, assaytest.Reply("Moin"), assaytest.Reply("Moin"))
		editor := must(o.console.Create(h.ctx, must(flow.Parse([]byte(approval)))))
		h.NoError(o.SetSecret(h.ctx, "approval", "token", "invented-token"))
		must(editor.Publish(h.ctx))
		h.NoError(editor.SetVariable(h.ctx, flow.Variable{Name: "tone", Value: json.RawMessage(`"warm"`)}))
		must(editor.Publish(h.ctx))
		h.NoError(editor.RemoveVariable(h.ctx, "tone"))
		must(o.console.Split(h.ctx, "approval", console.Arm{Version: 1, Weight: 3}, console.Arm{Version: 2, Weight: 1}))

		stop := h.work(o.engine.Run)
		waiting := o.start(h, "waiting")
		swell(h, o.Tenant, waiting, 20) // A larger state gets a journal.
		o.approve(h, waiting, 0)
		awaitStep(h, o.Tenant, waiting, "each/0/send", flow.Succeeded)
		awaitStep(h, o.Tenant, waiting, "each/1/approve", flow.Waiting)
		must(o.console.Mark(h.ctx, waiting, console.Mark{Node: "draft", Verdict: console.Good, Note: "polite"}))

		o.sending = func() error { return assay.Errorf(assay.KindQuota, "the mailer refuses") }
		failed := o.start(h, "failed")
		o.approve(h, failed, 0)
		h.until("the run has failed", func() bool { return must(o.Get(h.ctx, failed)).Status == flow.Failed })
		stop()

		var dead atomic.Bool
		doomed := newOffice(h.dying(func(assay.Write) bool { return dead.Load() }), assaytest.Reply("Moin"))
		doomed.sending = func() error { dead.Store(true); return nil }
		doomed.approve(h, doomed.start(h, "crashed"), 0)
		stop = h.work(doomed.engine.Run)
		h.until("the worker has died", dead.Load)
		stop()
		h.NoError(o.Signal(h.ctx, waiting, flow.Signal{Name: "undelivered"}))
	},
	view: func(h *host) map[string]any {
		o := newOffice(h)
		return map[string]any{
			"runs":         viewRuns(h, o.Tenant),
			"versions":     all(o.Versions(h.ctx, "approval")),
			"secrets":      must(o.Secrets(h.ctx, "approval")),
			"draft":        must(o.console.Edit(h.ctx, "approval")),
			"experiment":   must(o.console.Experiment(h.ctx, "approval")),
			"conversation": must(o.console.Conversation(h.ctx, o.start(h, "waiting"), "draft")),
		}
	},
	carryOn: func(h *host) {
		o := newOffice(h) // Its model has no reply, so the agents cannot run again.
		waiting := o.start(h, "waiting")
		listening := all(o.Steps(h.ctx, waiting, flow.StepFilter{Waiting: true}))
		h.Len(listening, 1)
		h.Equal("each/1/approve", listening[0].ID)
		must(o.console.Mark(h.ctx, waiting, console.Mark{Node: "draft", Verdict: console.Good})) // It reads the sweep.
		h.work(o.engine.Run)
		h.NoError(o.Retry(h.ctx, o.start(h, "failed")))
		for _, key := range []string{"waiting", "failed", "crashed"} {
			o.approve(h, o.start(h, key), 1)
			var out struct{ Results []string }
			h.NoError(json.Unmarshal(must(o.Wait(h.ctx, o.start(h, key))).Output, &out))
			h.Equal([]string{"Moin a ok", "Moin b ok"}, out.Results, key)
		}
		h.Equal(3, must(must(o.console.Edit(h.ctx, "approval")).Publish(h.ctx)).Number)
	},
}

// The other half of a run on Temporal is its history, which the adapter's tests
// replay. Here the run is read and signalled, as by a process without a cluster.
var temporalArea = area{
	name: "temporal",
	write: func(h *host) {
		silent := log.NewStructuredLogger(slog.New(slog.DiscardHandler))
		c := must(client.Dial(client.Options{HostPort: testenv.Temporal(h.T), Logger: silent}))
		defer c.Close()
		engine := must(temporal.New(h.store, c, &temporal.Options{MaxHistory: 100}))
		tenant := engine.Tenant("cluster")
		const ask = `{name: ask, nodes: [{id: ask, type: wait, settings: {signal: go}}]}`
		must(tenant.Publish(h.ctx, must(flow.Parse([]byte(ask)))))
		run := must(tenant.Start(h.ctx, "ask", nil, &flow.StartOptions{Key: "waiting"})).ID
		swell(h, tenant, run, 1100) // So large a state goes through the Store.
		stop := h.work(engine.Run)
		h.until("the state is stored", func() bool {
			h.NoError(tenant.Signal(h.ctx, run, flow.Signal{Name: "unread"}))
			time.Sleep(10 * poll)
			return must(h.store.Count(h.ctx, assay.Query{Kind: "temporal.state"}, ""))[""] > 0
		})
		stop()
		h.NoError(tenant.Signal(h.ctx, run, flow.Signal{Name: "undelivered"}))
	},
	view: func(h *host) map[string]any { return viewRuns(h, must(flow.New(h.store, nil)).Tenant("cluster")) },
	carryOn: func(h *host) {
		tenant := must(flow.New(h.store, nil)).Tenant("cluster")
		mail := assay.Query{Kind: "flow.mail.temporal.assay"}
		unsent := func() int { return must(h.store.Count(h.ctx, mail, ""))[""] }
		before := unsent()
		h.NoError(tenant.Signal(h.ctx, all(tenant.Runs(h.ctx, flow.RunFilter{}))[0].ID, flow.Signal{Name: "go"}))
		h.Equal(before+1, unsent())
	},
}
