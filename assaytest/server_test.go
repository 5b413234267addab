package assaytest_test

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/assay/assay"
	"github.com/assay/assay/adapter/open"
	"github.com/assay/assay/assaytest"
)

func ask(text string) *assay.Request { return &assay.Request{Messages: []assay.Message{{Text: text}}} }

// eachAdapter runs test with each adapter, against a server of its own.
func eachAdapter(
	t *testing.T, answers func() assay.Provider, test func(*testing.T, assay.Provider, *assaytest.Server),
) {
	for _, name := range []string{"openai", "anthropic", "gemini", "ollama"} {
		t.Run(name, func(t *testing.T) {
			srv := assaytest.NewServer(answers())
			defer srv.Close()
			p, err := open.Provider(name+":m@"+srv.URL, nil)
			require.NoError(t, err)
			test(t, p, srv)
		})
	}
}

func fine() assay.Provider { return assaytest.Reply(`{"ok":true}`) }

func TestServerFaults(t *testing.T) {
	kinds := map[assaytest.FaultKind]assay.Kind{
		assaytest.FaultRateLimit: assay.KindRateLimit, assaytest.FaultOverloaded: assay.KindOverloaded,
		assaytest.FaultServer: assay.KindServer, assaytest.FaultTimeout: assay.KindTimeout,
		assaytest.FaultCut: assay.KindServer, assaytest.FaultDown: assay.KindServer,
		assaytest.FaultGarbled: assay.KindInvalidResponse, assaytest.FaultTruncated: assay.KindTruncated,
		assaytest.FaultRefused: assay.KindRefused, assaytest.FaultQuota: assay.KindQuota,
		assaytest.FaultAuth: assay.KindAuth, assaytest.FaultModelGone: assay.KindModelGone,
		assaytest.FaultContextLength: assay.KindContextLength, assaytest.FaultBadRequest: assay.KindBadRequest,
	}
	eachAdapter(t, fine, func(t *testing.T, p assay.Provider, srv *assaytest.Server) {
		for fault, kind := range kinds {
			before := srv.Calls()
			srv.SetFault(assaytest.Fault{Kind: fault, Calls: 2})
			for range 2 {
				_, err := p.Generate(t.Context(), ask("Hallo"))
				require.Equal(t, kind, assay.KindOf(err), "%s: %v", fault, err)
				assert.Equal(t, 1, assay.Wrap(err).Usage.Calls)
				if fault == assaytest.FaultTruncated {
					assert.Positive(t, assay.Wrap(err).Usage.OutputTokens)
				}
			}
			resp, err := p.Generate(t.Context(), ask("Hallo"))
			require.NoError(t, err, fault)
			assert.Equal(t, `{"ok":true}`, resp.Text)
			assert.Equal(t, before+3, srv.Calls(), "%s: an adapter must not retry", fault)
		}

		srv.SetFault(assaytest.Fault{Kind: assaytest.FaultRateLimit, Wait: 1250 * time.Millisecond})
		_, err := p.Generate(t.Context(), ask("Hallo"))
		assert.Equal(t, 1250*time.Millisecond, assay.Wrap(err).RetryAfter)

		srv.SetFault(assaytest.Fault{Kind: assaytest.FaultProse})
		resp, err := p.Generate(t.Context(), ask("Hallo"))
		require.NoError(t, err)
		assert.False(t, json.Valid([]byte(resp.Text)))

		srv.SetFault(assaytest.Fault{Kind: assaytest.FaultSlow, Wait: 20 * time.Millisecond})
		start := time.Now()
		_, err = p.Generate(t.Context(), ask("Hallo"))
		require.NoError(t, err)
		assert.GreaterOrEqual(t, time.Since(start), 20*time.Millisecond)

		srv.SetFault(assaytest.Fault{Kind: assaytest.FaultHang})
		ctx, cancel := context.WithTimeout(t.Context(), 20*time.Millisecond)
		defer cancel()
		_, err = p.Generate(ctx, ask("Hallo"))
		assert.Equal(t, assay.KindTimeout, assay.KindOf(err))
	})
}

func TestServerCloseEndsHangingCalls(t *testing.T) {
	eachAdapter(t, assaytest.Hang, func(t *testing.T, p assay.Provider, srv *assaytest.Server) {
		done := make(chan error)
		go func() {
			_, err := p.Generate(t.Context(), ask("Hallo"))
			done <- err
		}()
		require.Eventually(t, func() bool { return srv.Calls() == 1 }, time.Minute, time.Millisecond)
		srv.Close()
		assert.Equal(t, assay.KindServer, assay.KindOf(<-done))
	})
}

func TestRejectedTemperatureIsDroppedAndRemembered(t *testing.T) {
	eachAdapter(t, fine, func(t *testing.T, p assay.Provider, srv *assaytest.Server) {
		srv.SetFault(assaytest.Fault{Kind: assaytest.FaultTemperature})
		req := ask("Hallo")
		req.Temperature = new(0.1)
		for _, calls := range []int{2, 3} {
			_, err := p.Generate(t.Context(), req)
			require.NoError(t, err)
			assert.Equal(t, calls, srv.Calls())
		}
		assert.NotNil(t, req.Temperature)
	})
}

func TestServerPassesRequestsAndRepliesThrough(t *testing.T) {
	calls := []assay.ToolCall{
		{ID: "a", Name: "find", Arguments: `{"city":"Köln"}`}, {ID: "b", Name: "time", Arguments: `{}`},
	}
	req := &assay.Request{
		System: "Sei knapp.", Temperature: new(0.0), MaxTokens: 99,
		Schema: json.RawMessage(`{"type":"object","properties":{"z":{"type":"string"},"a":{"type":"integer"}},"required":["z","a"],"additionalProperties":false}`),
		Tools:  []assay.Tool{{Name: "find", Description: "Finds.", Schema: json.RawMessage(`{"type":"object"}`)}},
		Messages: []assay.Message{
			{Role: assay.RoleUser, Text: "Wo <genau>?",
				Images: []assay.Image{{MediaType: "image/jpeg", Data: []byte("\xff\xd8\xff.")}}},
			{Role: assay.RoleAssistant, Text: "Moment.", ToolCalls: calls},
			{Role: assay.RoleUser, ToolResults: []assay.ToolResult{{ID: "a", Name: "find", Text: "hier"},
				{ID: "b", Name: "time", Text: "kaputt", Failed: true}}},
		},
	}
	var script *assaytest.Script
	answers := func() assay.Provider {
		script = assaytest.NewScript(assaytest.CallTools(calls...), assaytest.Fail(assay.KindQuota),
			assay.ProviderFunc(func(context.Context, *assay.Request) (*assay.Response, error) { panic("oops") }))
		return script
	}
	eachAdapter(t, answers, func(t *testing.T, p assay.Provider, _ *assaytest.Server) {
		resp, err := p.Generate(t.Context(), req)
		require.NoError(t, err)
		assert.Equal(t, calls, resp.ToolCalls)
		seen := script.Requests()[0]
		seen.Messages[1].ToolCalls[0].Signature = "" // Gemini gets a stand-in.
		assert.Equal(t, req, seen)

		for _, kind := range []assay.Kind{assay.KindQuota, assay.KindServer} {
			_, err = p.Generate(t.Context(), req)
			assert.Equal(t, kind, assay.KindOf(err))
		}
	})
}

func TestServerKeepsConcurrentCallersApart(t *testing.T) {
	const callers = 100
	echo := func() assay.Provider {
		var arrived sync.WaitGroup
		arrived.Add(callers)
		return assay.ProviderFunc(func(_ context.Context, req *assay.Request) (*assay.Response, error) {
			arrived.Done()
			arrived.Wait() // All are in flight at once.
			return &assay.Response{Text: req.Messages[0].Text}, nil
		})
	}
	eachAdapter(t, echo, func(t *testing.T, p assay.Provider, srv *assaytest.Server) {
		var wg sync.WaitGroup
		for i := range callers {
			wg.Go(func() {
				resp, err := p.Generate(t.Context(), ask(fmt.Sprint(i)))
				if assert.NoError(t, err) {
					assert.Equal(t, fmt.Sprint(i), resp.Text)
				}
			})
		}
		wg.Wait()
		assert.Equal(t, callers, srv.Calls())
	})
}

func TestServerRejectsWhatIsNoCall(t *testing.T) {
	srv := assaytest.NewServer(nil)
	defer srv.Close()
	for path, status := range map[string]int{"/v1/messages": http.StatusBadRequest, "/other": http.StatusNotFound} {
		resp, err := http.Post(srv.URL+path, "application/json", strings.NewReader(`{"messages":[]}`))
		require.NoError(t, err)
		require.NoError(t, resp.Body.Close())
		assert.Equal(t, status, resp.StatusCode)
	}
}

func BenchmarkServer(b *testing.B) {
	srv := assaytest.NewServer(fine())
	defer srv.Close()
	p, err := open.Provider("openai:m@"+srv.URL, nil)
	require.NoError(b, err)
	req := ask("Zwei Paletten Kaffee nach Bremen")
	req.Schema = json.RawMessage(`{"type":"object","properties":{"ok":{"type":"boolean"}}}`)
	b.SetParallelism(50)
	b.RunParallel(func(pb *testing.PB) {
		for pb.Next() {
			if _, err := p.Generate(b.Context(), req); err != nil {
				b.Error(err)
			}
		}
	})
}
