package sdks_test

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/assay/assay"
	"github.com/assay/assay/assaytest"
)

var tools = []assay.Tool{{
	Name: "find", Description: "Findet ein Labor.",
	Schema: json.RawMessage(`{"type":"object","properties":{"city":{"type":"string"}},"required":["city"]}`),
}}

var toolResults = []assay.ToolResult{
	{ID: "call_a", Name: "find", Text: "Am Dom"}, {ID: "call_b", Name: "find", Text: "nicht erreichbar", Failed: true},
}

func requests() map[string]*assay.Request {
	full, withTools := plain(), plain()
	full.System, full.Temperature, full.TokenProbs = "Sei knapp.", new(0.5), true
	full.Messages[0].Images = []assay.Image{{MediaType: "image/jpeg", Data: []byte("\xff\xd8\xff\xfb\xff")}}
	withSchema := plain()
	withSchema.Schema = json.RawMessage(
		`{"type":"object","properties":{"city":{"type":"string"}},"required":["city"],"additionalProperties":false}`)
	withTools.Tools = tools
	return map[string]*assay.Request{"plain": plain(), "full": full, "schema": withSchema, "tools": withTools}
}

// sent is what matters of an HTTP request.
type sent struct {
	Target, Type, Version, Credential string
	Body                              map[string]any
}

// converse has c ask behind a tap, and answer the tool calls of the reply. It returns what c sent.
func converse(t *testing.T, c client, req *assay.Request, server http.Handler) []sent {
	var mu sync.Mutex
	var all []sent
	tap := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		r.Body = io.NopCloser(bytes.NewReader(body))
		s := sent{
			Target: r.Method + " " + r.RequestURI, Type: r.Header.Get("Content-Type"),
			Version: r.Header.Get("Anthropic-Version"), Credential: credential(r.Header),
		}
		assert.NoError(t, json.Unmarshal(body, &s.Body))
		mu.Lock()
		all = append(all, s)
		mu.Unlock()
		server.ServeHTTP(w, r)
	}))
	defer tap.Close()
	s := c.open(t, tap.URL, req)
	got, _, err := c.ask(t.Context(), s)
	require.NoError(t, err)
	if got.Calls != nil {
		s.answer(toolResults)
		_, _, err = c.ask(t.Context(), s)
		require.NoError(t, err)
	}
	mu.Lock()
	defer mu.Unlock()
	return all
}

func credential(h http.Header) string {
	if key := h.Get("X-Api-Key"); key != "" { // Version 1 of Anthropic's SDK sends this, and version 2 a bearer token.
		return "Bearer " + key
	}
	return cmp.Or(h.Get("Authorization"), "X-Goog-Api-Key: "+h.Get("X-Goog-Api-Key"))
}

// masked stands for a value that is the client's own choice.
const masked = "…"

// level removes the differences between two ways to say the same.
func level(c client, s sent) sent {
	switch c.name {
	case "bedrock": // We escape a colon as AWS's SDK does.
		s.Target = strings.ReplaceAll(s.Target, "%3A", ":")
	case "gemini": // We keep to v1beta, since v1 lacks previews and the aliases that end in -latest.
		s.Target = strings.Replace(s.Target, " /v1beta/", " /v1/", 1)
	}
	if system, ok := s.Body["systemInstruction"].(map[string]any); ok { // The SDK fills in a role that means nothing.
		delete(system, "role")
	}
	if s.Body["prompt_cache_key"] != nil {
		s.Body["prompt_cache_key"] = masked
	}
	for _, message := range objects(s.Body["messages"]) {
		for _, block := range objects(message["content"]) {
			if text, ok := block["content"].(string); ok { // A tool's result may be a string, or a list of one text.
				block["content"] = []any{map[string]any{"type": "text", "text": text}}
			}
			if block["is_error"] == false {
				delete(block, "is_error")
			}
		}
		if c.name != "ollama" {
			continue
		}
		// Ollama never shows the model its format, so we add the schema to the prompt.
		message["content"], _, _ = strings.Cut(message["content"].(string), "\n\nAnswer with JSON only.")
		for _, call := range objects(message["tool_calls"]) { // It ignores our type, and reads a missing index as 0.
			delete(call, "type")
			delete(call["function"].(map[string]any), "index")
		}
	}
	return s
}

// objects returns the objects in v, if it is a list.
func objects(v any) (all []map[string]any) {
	list, _ := v.([]any)
	for _, item := range list {
		all = append(all, item.(map[string]any))
	}
	return all
}

func assertSameRequests(t *testing.T, c client, req *assay.Request, server http.Handler, calls int) {
	theirs := converse(t, c, req, server)
	ours := converse(t, client{c.route, true, c.streams}, req, server)
	require.Len(t, theirs, calls)
	require.Len(t, ours, calls)
	for i := range calls {
		assert.JSONEq(t, string(encode(t, level(c, theirs[i]))), string(encode(t, level(c, ours[i]))), "call %d", i+1)
	}
}

func TestAdaptersSendWhatTheSDKsSend(t *testing.T) {
	eachRoute(t, func(t *testing.T, c client) {
		for name, req := range requests() {
			t.Run(name, func(t *testing.T) {
				reply, calls := assay.Response{Text: "Einen Moment."}, 1
				if req.Tools != nil {
					reply.ToolCalls, calls = toolCalls, 2
				}
				target, err := url.Parse(serve(t, always(reply)).URL)
				require.NoError(t, err)
				assertSameRequests(t, c, req, httputil.NewSingleHostReverseProxy(target), calls)
			})
		}
	})
}

func TestServerReadsWhatTheSDKsSend(t *testing.T) {
	eachRoute(t, func(t *testing.T, c client) {
		for name, req := range requests() {
			first := assaytest.Midway(assaytest.CallTools(toolCalls...), "Moment.")
			script := assaytest.NewScript(first, assaytest.Reply("Am Dom."))
			s := c.open(t, serve(t, script).URL, req)
			_, _, err := c.ask(t.Context(), s)
			require.NoError(t, err, name)
			s.answer(toolResults)
			_, _, err = c.ask(t.Context(), s)
			require.NoError(t, err, name)

			calls := append([]assay.ToolCall{}, toolCalls...)
			if !strings.Contains(c.name, "gemini") {
				calls[0].Signature = ""
			}
			req.Messages[0].Role, req.TokenProbs = assay.RoleUser, req.TokenProbs && !c.noTokens
			req.Messages = append(req.Messages,
				assay.Message{Role: assay.RoleAssistant, Text: "Moment.", ToolCalls: calls},
				assay.Message{Role: assay.RoleUser, ToolResults: toolResults})
			assert.JSONEq(t, string(encode(t, req)), string(encode(t, script.Requests()[1])), name)
		}
	})
}

// thinker answers as Claude does when it thinks between its other blocks.
func thinker(streams bool) http.HandlerFunc {
	blocks := []struct{ whole, start, deltas string }{
		{
			`{"type":"thinking","thinking":"Erst Köln.","signature":"c2lnMQ=="}`,
			`{"type":"thinking","thinking":"","signature":""}`,
			`{"type":"thinking_delta","thinking":"Erst "}|{"type":"thinking_delta","thinking":"Köln."}|` +
				`{"type":"signature_delta","signature":"c2lnMQ=="}`,
		},
		{`{"type":"text","text":"Gut."}`, `{"type":"text","text":""}`, `{"type":"text_delta","text":"Gut."}`},
		{
			`{"type":"tool_use","id":"call_a","name":"find","input":{"city":"Köln"}}`,
			`{"type":"tool_use","id":"call_a","name":"find","input":{}}`,
			`{"type":"input_json_delta","partial_json":"{\"city\":\"Köln\"}"}`,
		},
		{whole: `{"type":"redacted_thinking","data":"c2VhbGVk"}`},
		{`{"type":"text","text":" Und"}`, `{"type":"text","text":""}`, `{"type":"text_delta","text":" Und"}`},
		{whole: `{"type":"tool_use","id":"call_b","name":"find","input":{}}`},
	}
	const message = `{"id":"m","type":"message","role":"assistant","model":"claude","content":[%s],"stop_reason":%s,` +
		`"usage":{"input_tokens":9,"output_tokens":9}}`
	return func(w http.ResponseWriter, _ *http.Request) {
		if !streams {
			var content []string
			for _, block := range blocks {
				content = append(content, block.whole)
			}
			w.Header().Set("Content-Type", "application/json")
			fmt.Fprintf(w, message, strings.Join(content, ","), `"tool_use"`)
			return
		}
		w.Header().Set("Content-Type", "text/event-stream")
		send := func(name, members string, args ...any) {
			fmt.Fprintf(w, "event: %s\ndata: {\"type\":%[1]q%s}\n\n", name, fmt.Sprintf(members, args...))
		}
		send("message_start", `,"message":`+message, "", "null")
		for i, block := range blocks {
			send("content_block_start", `,"index":%d,"content_block":%s`, i, cmp.Or(block.start, block.whole))
			for delta := range strings.FieldsFuncSeq(block.deltas, func(r rune) bool { return r == '|' }) {
				send("content_block_delta", `,"index":%d,"delta":%s`, i, delta)
			}
			send("content_block_stop", `,"index":%d`, i)
		}
		send("message_delta", `,"delta":{"stop_reason":"tool_use"},"usage":{"output_tokens":9}`)
		send("message_stop", "")
	}
}

func TestThinkingGoesBackAsTheSDKSendsIt(t *testing.T) {
	eachRoute(t, func(t *testing.T, c client) {
		if c.name == "anthropic" {
			assertSameRequests(t, c, requests()["tools"], thinker(c.streams), 2)
		}
	})
}
