package main

import (
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// flowCLI returns a runner of flow commands on a new database, and a file with the blueprint.
func flowCLI(t *testing.T, blueprint string) (run func(status int, args ...string) result, file, db string) {
	t.Setenv("ASSAY_MODELS", "")
	file, db = filepath.Join(t.TempDir(), "flow.yaml"), filepath.Join(t.TempDir(), "flow.db")
	require.NoError(t, os.WriteFile(file, []byte(blueprint), 0o600))
	return func(status int, args ...string) result {
		t.Helper()
		got := runCLI(t, "hunter2\n", append([]string{"flow", "--db", db}, args...)...)
		require.Equal(t, status, got.status, got.stderr)
		return got
	}, file, db
}

func TestFlowValidateNamesProblems(t *testing.T) {
	got := runCLI(t, `{name: x, nodes: [{id: a, type: sett}, {id: b, type: set}]}`, "flow", "validate")
	assert.Equal(t, 1, got.status)
	assert.Contains(t, got.stderr, `node a, type: unknown node type "sett"`)
	assert.Contains(t, got.stderr, "node b, edges: unreachable")

	got = runCLI(t, `{name: x, nodes: [{id: a, type: mine, settings: {n: 1}},
{id: b, type: workflow, settings: {name: other}}, {id: c, type: agent}],
edges: [{from: a, to: b}, {from: b, to: c}]}`, "flow", "validate", "--host-type", "mine")
	assert.Equal(t,
		result{0, "x is valid: 3 nodes, 2 edges\n", "Not checked without --db: the sub-workflow of node b.\n"}, got)
	assert.NoFileExists(t, "assay.db")
}

func TestFlowRunSignalShowCancel(t *testing.T) {
	flow, file, _ := flowCLI(t, `
name: approve
variables: [{name: who, value: nobody}]
nodes:
  - {id: ask, type: wait, settings: {signal: answer}}
  - {id: say, type: set, input: "${vars.who} said ${prev.word} to ${input}"}
edges: [{from: ask, to: say}]`)
	assert.Contains(t, flow(0, "publish", file).stdout, `"number": 1`)
	id := strings.TrimSpace(flow(0, "run", "approve", "--detach", "--input", "7", "--var", "who=Jörg").stdout)
	other := strings.TrimSpace(flow(0, "run", file, "--detach").stdout)
	flow(2, "signal", id, "answer", "{oops")
	flow(1, "signal", id, "answer", "--tenant", "stranger")
	flow(0, "signal", id, "answer", `{"word": "ja"}`)
	assert.JSONEq(t, `"Jörg said ja to 7"`, flow(0, "work", id).stdout)
	assert.Regexp(t, `ask +wait +succeeded +1 .*\nsay +set +succeeded`, flow(0, "show", id).stdout)
	assert.Contains(t, flow(0, "show", id, "ask").stdout, `"word": "ja"`)
	assert.Contains(t, flow(0, "show", id, "--mermaid").stdout, `n0["ask<br/>wait: succeeded"]:::succeeded`)
	assert.Contains(t, flow(0, "show", "approve", "--mermaid").stdout, "n0 --> n1")
	assert.Contains(t, flow(0, "show", other, "--json").stdout, `"steps": []`, "no command has worked on the other run")

	flow(0, "cancel", other, "--timeout", "2m")
	assert.Contains(t, flow(0, "list", "--status", "canceled").stdout, other)
	flow(1, "cancel", id)
	flow(1, "show", "nothing")
	assert.Contains(t, flow(1, "run", "approve", "--timeout", "50ms").stderr, "assay flow work ")
}

func TestFlowFailsAndReplays(t *testing.T) {
	var calls atomic.Int32
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if calls.Add(1) < 3 {
			w.WriteHeader(http.StatusBadGateway)
		}
		_, _ = w.Write([]byte(r.Header.Get("X-Key")))
	}))
	defer server.Close()
	flow, file, db := flowCLI(t, `
name: fetch
variables: [{name: key, secret: true}]
nodes: [{id: get, type: http, input: {url: "${input}", headers: {X-Key: "${vars.key}"}}},
  {id: body, type: set, input: "${prev.body}"}]
edges: [{from: get, to: body}]`)
	flow(0, "secret", "fetch", "key")
	got := flow(1, "run", file, "--input", `"`+server.URL+`"`, "--allow-private")
	assert.Contains(t, got.stderr, "get: server: GET 127.0.0.1")
	id := strings.Fields(got.stderr)[1]
	flow(1, "retry", id, "--allow-private")
	replay := runCLI(t, "", "dlq", "replay", "--db", db, "--no-wait")
	require.Equal(t, 0, replay.status, replay.stderr)
	assert.JSONEq(t, `"[secret]"`, flow(0, "work", id, "--allow-private").stdout)
}

func TestFlowRunSaysWhenItNeedsAModel(t *testing.T) {
	flow, file, _ := flowCLI(t, `{name: think, nodes: [{id: a, type: agent}]}`)
	assert.Contains(t, flow(1, "run", file).stderr, "the node a needs --model")
}

func TestFlowPruneKeepsWhatHasNotEndedWell(t *testing.T) {
	flow, file, _ := flowCLI(t, `{name: ask, nodes: [{id: ask, type: wait, settings: {signal: answer}}]}`)
	start := func() string { return strings.TrimSpace(flow(0, "run", file, "--detach").stdout) }
	done, canceled, waiting := start(), start(), start()
	flow(0, "signal", done, "answer", "1")
	flow(0, "work", done)
	flow(0, "cancel", canceled, "--timeout", "2m")

	assert.Equal(t, "runs deleted: 0\n", flow(0, "prune", "--older-than", "1d").stderr)
	assert.Equal(t, "runs deleted: 2\n", flow(0, "prune", "--older-than", "1ns").stderr)
	flow(1, "show", done)
	flow(1, "show", canceled)
	flow(0, "signal", waiting, "answer", "1")
	flow(0, "work", waiting)
}
