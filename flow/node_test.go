package flow_test

import (
	"encoding/json"
	"io"
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/assay/assay"
	"github.com/assay/assay/assaytest"
	"github.com/assay/assay/chain"
	"github.com/assay/assay/crawl"
	"github.com/assay/assay/flow"
)

func serve(t *testing.T, handler http.HandlerFunc) string {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return server.URL
}

func TestHTTPNode(t *testing.T) {
	echo := func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		w.Header().Set("Content-Type", "application/json")
		seen := []string{r.Method, r.URL.RawQuery, r.Header.Get("X-Key"), r.Header.Get("Idempotency-Key"), string(body)}
		_ = json.NewEncoder(w).Encode(seen)
	}
	elsewhere := serve(t, echo)
	url := serve(t, func(w http.ResponseWriter, r *http.Request) {
		switch r.URL.Path {
		case "/busy":
			w.Header().Set("Retry-After", "7")
			w.WriteHeader(http.StatusTooManyRequests)
		case "/latin":
			w.Header().Set("Content-Type", "text/plain; charset=iso-8859-1")
			w.WriteHeader(http.StatusNotFound)
			_, _ = w.Write([]byte("Gr\xfc\xdfe"))
		case "/huge":
			_, _ = w.Write(make([]byte, 20_000))
		case "/away":
			http.Redirect(w, r, elsewhere, http.StatusFound)
		default:
			echo(w, r)
		}
	})
	tenant := newTenant(t, &flow.Options{AllowPrivate: true, MaxBytes: 10_000})
	publish(t, tenant, `{name: w, nodes: [{id: a, type: http, settings: {accept: [404]}},
  {id: b, type: set, input: "${prev.body}"}], edges: [{from: a, to: b}]}`)
	call := func(path, more string) flow.Run {
		return finish(t, tenant, "w", json.RawMessage(`{"url": "`+url+path+`", "headers": {"X-Key": "k"}`+more+`}`))
	}
	run := call("/?a=1", `, "query": {"q": "x&y", "n": 2}, "body": {"z": 1}`)
	assert.JSONEq(t, `["POST", "a=1&n=2&q=x%26y", "k", "`+run.ID+`:a", "{\"z\":1}"]`, string(run.Output))
	assert.JSONEq(t, `"Grüße"`, string(call("/latin", "").Output))
	assert.JSONEq(t, `["GET", "", "", "", ""]`, string(call("/away", "").Output), "headers stay with their host")
	assert.Equal(t, assay.KindInvalidResponse, call("/huge", "").Err.Kind)
	busy := call("/busy?token=abc", "").Err
	assert.Equal(t, []any{assay.KindRateLimit, 7 * time.Second}, []any{busy.Kind, busy.RetryAfter})
	assert.NotContains(t, busy.Error(), "abc")
}

func TestWebNodesRefusePrivateAddresses(t *testing.T) {
	var reached atomic.Bool
	url := serve(t, func(http.ResponseWriter, *http.Request) { reached.Store(true) })
	tenant := newTenant(t, nil)
	for _, node := range []string{`type: http, input: {url: "${input}"}`, `type: crawl`} {
		run := once(t, tenant, `{name: w, nodes: [{id: a, `+node+`}]}`, url)
		require.NotNil(t, run.Err)
		assert.ErrorContains(t, run.Err, crawl.ErrPrivateAddress.Error())
		assert.Equal(t, assay.KindInvalidInput, run.Err.Kind)
	}
	assert.False(t, reached.Load())
}

func TestCrawlExtractClassify(t *testing.T) {
	url := serve(t, func(w http.ResponseWriter, _ *http.Request) {
		_, _ = io.WriteString(w, "<html><body><h1>Projekt Watt</h1>"+
			"<p>Wir erforschen das Wattenmeer an der Nordsee.</p></body></html>")
	})
	script := assaytest.NewScript(
		assaytest.Reply(`{"name": "Projekt Watt"}`),
		assaytest.Reply(`{"reason": "r", "class": "research", "confidence": 0.9}`))
	model, err := chain.Providers([]chain.Model{
		{Name: "broke", Provider: assaytest.Fail(assay.KindQuota)}, {Name: "spare", Provider: script},
	}, nil)
	require.NoError(t, err)
	crawler, err := crawl.New(&crawl.Options{AllowPrivate: true, Delay: -1})
	require.NoError(t, err)
	tenant := newTenant(t, &flow.Options{Model: model, Crawler: crawler})
	run := once(t, tenant, `
name: profile
nodes:
  - {id: site, type: crawl}
  - {id: facts, type: extract, settings: {fields: [{name: name}], no_evidence: true, no_judge: true}}
  - {id: sort, type: classify, input: "${nodes.site}", settings: {labels: [research, shop]}}
  - {id: out, type: set, input: "${[nodes.facts.value.name, prev.label, prev.degraded]}"}
edges: [{from: site, to: facts}, {from: facts, to: sort}, {from: sort, on: research, to: out}]`, url)
	require.Equal(t, flow.Succeeded, run.Status, "%v", run.Err)
	assert.JSONEq(t, `["Projekt Watt", "research", true]`, string(run.Output))
	for _, req := range script.Requests() {
		assert.Contains(t, req.Messages[0].Text, "# Projekt Watt\n")
	}
	step, err := tenant.Step(t.Context(), run.ID, "facts")
	require.NoError(t, err)
	assert.Equal(t, "spare", step.Origin.Tier)
	assert.Positive(t, step.Usage.Calls)
}

func TestAStageIsMeteredByItsEvents(t *testing.T) {
	model, err := chain.Providers([]chain.Model{{Name: "only", Provider: assaytest.Reply("hi")}}, nil)
	require.NoError(t, err)
	tenant := newTenant(t, &flow.Options{Types: []flow.NodeType{flow.Stage("ask", model.Generate)}})
	run := once(t, tenant, `{name: w, nodes: [{id: a, type: ask, input: {messages: [{text: hello}]}}]}`, nil)
	step, err := tenant.Step(t.Context(), run.ID, "a")
	require.NoError(t, err)
	assert.Equal(t, []any{"only", 1, 1}, []any{step.Origin.Tier, step.Usage.Calls, run.Usage.Calls})
}

func TestAnAgentStopsAtItsTurnLimit(t *testing.T) {
	tenant := newTenant(t, &flow.Options{Model: assaytest.CallTools(assay.ToolCall{ID: "1", Name: "none"})})
	run := once(t, tenant, `{name: w, nodes: [{id: a, type: agent, settings: {max_turns: 3}}]}`, "go")
	assert.ErrorContains(t, run.Err, "max_turns")
	assert.Equal(t, 3, run.Usage.Calls)
}
