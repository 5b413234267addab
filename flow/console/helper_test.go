package console

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/assay/assay"
	"github.com/assay/assay/adapter/memory"
	"github.com/assay/assay/flow"
	"github.com/assay/assay/internal/web"
	"github.com/assay/assay/internal/web/webtest"
)

// world is a console under /console/ whose every answer is checked against the
// description. A token is the name of its tenant, and a browser is acme unless
// its cookie "tenant" says otherwise.
type world struct {
	*testing.T
	ctx    context.Context
	url    string
	engine *flow.Engine
	store  assay.Store
	spec   *webtest.Spec
	acme   *Client
	mended atomic.Bool
	// While cut is set, no request reaches the console. While mute is set, no write gets its answer.
	cut, mute atomic.Bool
	// booked counts the calls of the node type "fragile".
	booked atomic.Int64
}

type greetSettings struct {
	Greeting string `json:"greeting" jsonschema_description:"The word before the name"`
	Shout    bool   `json:"shout,omitempty"`
}

// routeSettings has the shapes that a form must cope with.
type routeSettings struct {
	Via   *string           `json:"via"`
	Stops []string          `json:"stops"`
	Tags  map[string]string `json:"tags,omitempty"`
	Load  *struct {
		Kilos   float64 `json:"kilos"`
		Fragile bool    `json:"fragile"`
	} `json:"load,omitempty"`
}

type greetInput struct {
	Name string `json:"name"`
}

// model calls the tool "lookup" once and then answers.
type model struct{}

func (model) Generate(_ context.Context, req *assay.Request) (*assay.Response, error) {
	resp := &assay.Response{Text: "Die Praxis öffnet um 8 Uhr.",
		Origin: assay.Origin{Tier: "primary", Model: "scripted"},
		Usage:  assay.Usage{Calls: 1, InputTokens: 120, OutputTokens: 14, Cost: 0.002}}
	if len(req.Messages) == 1 {
		resp.Text, resp.ToolCalls = "", []assay.ToolCall{{ID: "call-1", Name: "lookup", Arguments: `{"day":"Montag"}`}}
	}
	return resp, nil
}

func newWorld(t *testing.T) *world { return newWorldOn(t, flow.New) }

func newWorldOn(t *testing.T, newEngine func(assay.Store, *flow.Options) (*flow.Engine, error)) *world {
	w, store := &world{T: t, ctx: t.Context()}, memory.NewStore()
	w.store = store
	var err error
	w.engine, err = newEngine(store, &flow.Options{
		Model: model{}, Poll: 20 * time.Millisecond,
		Limits: func(tenant string) flow.Limits {
			if tenant == "small" {
				return flow.Limits{ConcurrentRuns: 1}
			}
			return flow.Limits{}
		},
		Types: []flow.NodeType{
			flow.StageWith("greet", func(_ context.Context, s greetSettings, in greetInput) (string, error) {
				return s.Greeting + " " + in.Name, nil
			}),
			flow.StageWith("ship", func(_ context.Context, s routeSettings, _ any) (routeSettings, error) {
				return s, nil
			}),
			flow.Stage("fragile", func(_ context.Context, breaks bool) (string, error) {
				if w.booked.Add(1); breaks && !w.mended.Load() {
					return "", assay.Errorf(assay.KindBadRequest, "the calendar refused the booking")
				}
				return "booked", nil
			}),
		},
	})
	require.NoError(t, err)
	var worker sync.WaitGroup
	worker.Go(func() { assert.NoError(t, w.engine.Run(w.ctx)) })
	t.Cleanup(worker.Wait)

	handler, err := New(w.engine, store, func(r *http.Request) (string, string, error) {
		if token, ok := strings.CutPrefix(r.Header.Get("Authorization"), "Bearer "); ok {
			return "program", token, nil
		} else if c, err := r.Cookie("tenant"); err == nil {
			return "bo", c.Value, nil
		} else if r.Header.Get("Sec-Fetch-Mode") != "" {
			return "ada", "acme", nil
		}
		return "", "", errors.New("no token")
	}, &Options{Poll: 50 * time.Millisecond})
	require.NoError(t, err)
	w.spec = webtest.OpenAPI(t, openAPI, handler.(*web.App).Routes(), "/api/")
	mux := http.NewServeMux()
	mux.Handle("/console/", http.StripPrefix("/console", w.spec.Check(handler)))
	server := httptest.NewServer(http.HandlerFunc(func(rw http.ResponseWriter, r *http.Request) {
		if r.Method != http.MethodGet && w.mute.Load() {
			mux.ServeHTTP(httptest.NewRecorder(), r)
		}
		if w.cut.Load() || r.Method != http.MethodGet && w.mute.Load() {
			panic(http.ErrAbortHandler)
		}
		mux.ServeHTTP(rw, r)
	}))
	t.Cleanup(server.Close)
	w.url = server.URL + "/console/"
	w.acme = w.client("acme")
	return w
}

func (w *world) client(tenant string) *Client {
	return must(NewClient(w.url, &ClientOptions{Token: tenant}))(w)
}

// must returns a value unless it came with an error: must(f())(t).
func must[T any](v T, err error) func(testing.TB) T {
	return func(t testing.TB) T {
		t.Helper()
		require.NoError(t, err)
		return v
	}
}

func errOf[T any](_ T, err error) error { return err }

func raw(text string) json.RawMessage { return json.RawMessage(text) }

func (w *world) publish(tenant, yaml string) {
	w.Helper()
	must(w.engine.Tenant(tenant).Publish(w.ctx, must(flow.Parse([]byte(yaml)))(w)))(w)
}

func (w *world) finish(workflow string, start Start) flow.Run {
	w.Helper()
	return must(w.acme.Wait(w.ctx, must(w.acme.Start(w.ctx, workflow, start))(w).ID))(w)
}

// await returns once a node of the run waits.
func (w *world) await(run string) {
	w.Helper()
	for p, err := range w.acme.Follow(w.ctx, run) {
		require.NoError(w, err)
		for _, s := range p.Steps {
			if len(s.Signals) > 0 {
				return
			}
		}
	}
	w.Fatal("the run ended without waiting")
}

type reply struct {
	status int
	header http.Header
	body   string
}

// send makes a request as a tenant. Headers are names and values in turn.
func (w *world) send(tenant, method, path, body string, headers ...string) reply {
	w.Helper()
	req := must(http.NewRequestWithContext(w.ctx, method, w.url+path, strings.NewReader(body)))(w)
	req.Header.Set("Content-Type", "application/json")
	if tenant != "" {
		req.Header.Set("Authorization", "Bearer "+tenant)
	}
	for i := 0; i < len(headers); i += 2 {
		req.Header.Set(headers[i], headers[i+1])
	}
	resp, err := http.DefaultClient.Do(req)
	require.NoError(w, err)
	defer resp.Body.Close()
	return reply{resp.StatusCode, resp.Header, string(must(io.ReadAll(resp.Body))(w))}
}

const (
	waits = `{name: waits, nodes: [{id: ok, type: wait, settings: {signal: go}}]}`
	books = `{name: books, nodes: [{id: book, type: fragile, input: "${input}"}]}`
	desk  = `
name: desk
nodes:
  - {id: ask, type: agent, settings: {tools: [{name: lookup}]}}
  - {id: hours, type: set, input: "${args.day}: 8 bis 12 Uhr"}
edges: [{from: ask, on: "tool:lookup", to: hours}]`
	bulk = `
name: bulk
nodes:
  - {id: each, type: loop, input: "${input}", settings: {window: 100, on_error: continue}}
  - {id: book, type: fragile, input: "${item}"}
edges: [{from: each, on: each, to: book}]`
)
