package wire_test

import (
	"context"
	"encoding/json"
	"errors"
	"net"
	"net/http"
	"path"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/assay/assay"
	"github.com/assay/assay/adapter"
	"github.com/assay/assay/adapter/gemini"
	"github.com/assay/assay/adapter/openai"
)

const (
	responsesReply = `{"status":"completed","output":[{"type":"message","content":[{"type":"output_text","text":"{}"}]}]}`
	chatRefusal    = `{"error":{"param":"reasoning_effort","message":"Function tools are not supported with this effort."}}`
)

func withTool() *assay.Request {
	req := ask("Hallo")
	req.Tools = []assay.Tool{{Name: "find", Schema: json.RawMessage(`{"type":"object"}`)}}
	return req
}

func TestWhichOfOpenAIsAPIsIsCalled(t *testing.T) {
	chat, responses := canned{Status: 200, Body: success["openai"]}, canned{Status: 200, Body: responsesReply}
	refused, missing := canned{Status: 400, Body: chatRefusal}, canned{Status: 404, Body: "404 page not found"}
	gone := canned{Status: 404, Body: `{"error":{"code":"model_not_found"}}`}
	onlyThere := canned{Status: 404, Body: `{"error":{"message":"This model is only supported in v1/responses."}}`}
	gateway := openai.Options{BaseURL: "http://gw.example"}
	for name, c := range map[string]struct {
		model    string
		opts     openai.Options
		req      *assay.Request
		replies  []canned
		twoCalls string // c for Chat Completions and r for Responses
		kind     assay.Kind
	}{
		"no tools":        {"gpt-6-sol", openai.Options{}, ask("Hallo"), []canned{chat}, "cc", ""},
		"an older model":  {"gpt-4.1", openai.Options{}, withTool(), []canned{chat}, "cc", ""},
		"a current model": {"gpt-5.6-sol", openai.Options{}, withTool(), []canned{responses}, "rr", ""},
		"reasoning is off": {"gpt-6-luna", openai.Options{Extra: map[string]any{"reasoning_effort": "none"}},
			withTool(), []canned{chat}, "cc", ""},
		"a compatible server": {"gpt-6-sol", gateway, withTool(), []canned{chat}, "cc", ""},
		"a gateway to OpenAI": {"ours", gateway, withTool(), []canned{refused, responses}, "crr", ""},
		"a model without Chat": {"gpt-5.2-pro", openai.Options{}, ask("Hallo"), []canned{onlyThere, responses}, "crr",
			""},
		"a mock with a route": {"gpt-6-sol", openai.Options{}, withTool(), []canned{missing, chat}, "rcc", ""},
		"a mock without":      {"gpt-6-sol", openai.Options{}, withTool(), []canned{chat}, "rcc", ""},
		"an unknown model":    {"gpt-6-x", openai.Options{}, withTool(), []canned{gone}, "rr", assay.KindModelGone},
		"neither works": {"ours", gateway, withTool(),
			[]canned{refused, missing, refused, refused, missing, refused}, "crccrc", assay.KindBadRequest},
		"fixed": {"gpt-6-sol", openai.Options{API: openai.APIChat}, withTool(), []canned{refused}, "cc",
			assay.KindBadRequest},
	} {
		server := &fake{replies: c.replies}
		c.opts.Client = server.client()
		p, err := openai.New(c.model, &c.opts)
		require.NoError(t, err)
		for range 2 {
			_, err := p.Generate(t.Context(), c.req)
			assert.Equal(t, c.kind, assay.KindOf(err), "%s: %v", name, err)
		}
		var routes strings.Builder
		for _, r := range server.requests {
			routes.WriteByte(path.Base(r.URL.Path)[0])
		}
		assert.Equal(t, c.twoCalls, routes.String(), name)
	}
}

func TestAResponsesRequest(t *testing.T) {
	server := answering(200, responsesReply)
	p, err := openai.New("gpt-6-sol", &openai.Options{
		BaseURL: "https://r.openai.azure.com?api-version=1", Client: server.client(),
		Extra: map[string]any{"reasoning_effort": "low", "verbosity": "low", "seed": 1},
	})
	require.NoError(t, err)
	req := withTool()
	req.System, req.Schema = "S", json.RawMessage(person)
	req.Messages[0].Images = []assay.Image{{MediaType: "image/png", Data: []byte("abc")}}
	_, err = p.Generate(t.Context(), req)
	require.NoError(t, err)
	assert.Equal(t, "https://r.openai.azure.com/openai/responses?api-version=1", server.requests[0].URL.String())
	assert.JSONEq(t, `{"model":"gpt-6-sol","store":false,"instructions":"S","max_output_tokens":25000,
		"reasoning":{"effort":"low"},"include":["reasoning.encrypted_content"],
		"text":{"verbosity":"low","format":{"type":"json_schema","name":"answer","strict":true,"schema":`+strict+`}},
		"tools":[{"type":"function","name":"find","parameters":{"type":"object","properties":{}},"strict":false}],
		"input":[{"role":"user","content":[{"type":"input_image","image_url":"data:image/png;base64,YWJj","detail":"auto"},
			{"type":"input_text","text":"Hallo"}]}]}`, server.bodies[0])
}

// answered returns a request that goes on after resp, as a host would store and load it.
func answered(t *testing.T, resp *assay.Response) *assay.Request {
	req := withTool()
	results := assay.Message{}
	for _, call := range resp.ToolCalls {
		results.ToolResults = append(results.ToolResults, assay.ToolResult{ID: call.ID, Name: call.Name, Text: "R"})
	}
	req.Messages = append(req.Messages,
		assay.Message{Role: assay.RoleAssistant, Text: resp.Text, ToolCalls: resp.ToolCalls}, results)
	stored, err := json.Marshal(req)
	require.NoError(t, err)
	var loaded assay.Request
	require.NoError(t, json.Unmarshal(stored, &loaded))
	return &loaded
}

const (
	interleaved = `{"type":"thinking","thinking":"geheim","signature":"s1"},{"type":"text","text":"A"},` +
		`{"id":"c1","input":{},"name":"find","type":"tool_use"},{"type":"redacted_thinking","data":"s2"},` +
		`{"id":"c2","input":{},"name":"find","type":"tool_use"}`
	outputItems = `{"type":"reasoning","id":"rs_1","summary":[],"encrypted_content":"geheim"},` +
		`{"type":"message","role":"assistant","phase":"commentary","content":[{"type":"output_text","text":"A"}]},` +
		`{"arguments":"{}","call_id":"c1","id":"fc_1","name":"find","type":"function_call"}`
	oneCall = `"tool_calls":[{"id":"c1","function":{"name":"find","arguments":"{}"}}]`
)

func TestReasoningGoesBackInOrderAndOnlyToItsModel(t *testing.T) {
	chat := func(fields string) string {
		return `{"choices":[{"message":{` + fields + `,` + oneCall + `},"finish_reason":"tool_calls"}]}`
	}
	fragments := sse(
		`{"choices":[{"delta":{"reasoning_details":[{"type":"reasoning.text","text":"ge"}]}}]}`,
		`{"choices":[{"delta":{"reasoning_details":[{"type":"reasoning.text","text":"heim"}]}}]}`,
		`{"choices":[{"delta":{"reasoning_details":[{"type":"reasoning.text","signature":"s"}],`+oneCall+`},"finish_reason":"stop"}]}`,
		"[DONE]")
	for _, c := range []struct{ vendor, reply, back string }{
		{"anthropic", `{"content":[` + interleaved + `],"stop_reason":"tool_use"}`, `"content":[` + interleaved + `]`},
		{"bedrock", strings.Join(streams["bedrock"], ""),
			`[{"signature":"sig","thinking":"hm","type":"thinking"},{"text":"Grüß Gott","type":"text"},{"id":"c1","input":{"n":1},`},
		{"responses", `{"status":"completed","output":[` + outputItems + `]}`,
			outputItems + `,{"call_id":"c1","output":"R","type":"function_call_output"}`},
		{"llamacpp", chat(`"reasoning_content":"geheim"`), `"reasoning_content":"geheim","role":"assistant"`},
		{"llamacpp", chat(`"reasoning_content":""`), `"reasoning_content":"","role":"assistant"`},
		{"llamacpp", strings.Join(streams["llamacpp"], ""), `"reasoning_content":"hm","role":"assistant"`},
		{"openrouter", strings.Join(fragments, ""),
			`"reasoning_details":[{"signature":"s","text":"geheim","type":"reasoning.text"}]`},
		{"ollama", strings.Join(streams["ollama"], ""), `"role":"assistant","thinking":"hm"`},
	} {
		_, resp, err := stream(t, provider(t, c.vendor, answering(200, c.reply)), withTool())
		require.NoError(t, err, c.vendor)
		req := answered(t, resp)
		assert.Contains(t, sent(t, c.vendor, req), c.back)

		server := answering(500, "")
		for _, api := range []openai.API{openai.APIChat, openai.APIResponses} {
			other, err := openai.New("other", &openai.Options{Client: server.client(), API: api})
			require.NoError(t, err)
			_ = fail(t, other, req)
		}
		assert.NotRegexp(t, `geheim|hm\\?"`, strings.Join(server.bodies, "")+sent(t, "gemini", req), c.vendor)
	}
}

func TestWhatAHostChangedInAReplyCounts(t *testing.T) {
	resp, err := provider(t, "anthropic", answering(200, `{"content":[`+interleaved+`],"stop_reason":"tool_use"}`)).
		Generate(t.Context(), withTool())
	require.NoError(t, err)
	resp.Text, resp.ToolCalls = "B", resp.ToolCalls[:1]
	assert.Contains(t, sent(t, "anthropic", answered(t, resp)), `"signature":"s1"},{"text":"B","type":"text"},`+
		`{"id":"c1","input":{},"name":"find","type":"tool_use"},{"type":"redacted_thinking","data":"s2"}]`)

	resp.ToolCalls[0].Signature = `[{"type":"thinking","signature":"s1"}]` // As the first release stored it.
	assert.Contains(t, sent(t, "anthropic", answered(t, resp)),
		`"signature":"s1"},{"text":"B","type":"text"},{"id":"c1",`)
}

func TestReasoningThatTheServerCannotReadIsLeftOutOnce(t *testing.T) {
	made := canned{Status: 200, Body: `{"status":"completed","output":[` + outputItems + `]}`}
	server := &fake{replies: []canned{
		made, {Status: 400, Body: `{"error":{"message":"The encrypted content is unreadable."}}`}, made,
	}}
	p := provider(t, "responses", server)
	resp, err := p.Generate(t.Context(), withTool())
	require.NoError(t, err)
	for range 2 {
		_, err = p.Generate(t.Context(), answered(t, resp))
		require.NoError(t, err)
	}
	assert.NotRegexp(t, "rs_1|fc_1", server.bodies[2])
	assert.Equal(t, server.bodies[1], server.bodies[3])
}

func TestClaudeInTheClouds(t *testing.T) {
	const rest = `"max_tokens":8192,"messages":[{"role":"user","content":[{"type":"text","text":"A"}]}]}`
	for vendor, want := range map[string][2]string{
		"bedrock": {"https://bedrock-runtime.eu.amazonaws.com/model/m/invoke-with-response-stream",
			`{"anthropic_version":"bedrock-2023-05-31",`},
		"vertex": {"https://aiplatform.eu.rep.googleapis.com/v1/projects/p/locations/eu/publishers/anthropic/models/m:streamRawPredict",
			`{"anthropic_version":"vertex-2023-10-16","stream":true,`},
	} {
		server := answering(500, "")
		p := provider(t, vendor, server)
		_, _, _ = stream(t, p, ask("A"))
		assert.Equal(t, want[0], server.requests[0].URL.String())
		assert.JSONEq(t, want[1]+rest, server.bodies[0])
		assert.Equal(t, "Bearer "+key, server.requests[0].Header.Get("Authorization"))
		assert.Equal(t, vendor, assay.Describe(p).Platform)
	}
}

func TestEachRequestGetsTheHostsToken(t *testing.T) {
	var token func() (string, error)
	server := answering(401, `{"error":{"message":"Token ya29.second-one has expired."}}`)
	p, err := gemini.New("m", &gemini.Options{Service: gemini.ServiceVertex, Project: "p", Client: server.client(),
		Token: func(context.Context) (string, error) { return token() }})
	require.NoError(t, err)
	for i, value := range []string{"ya29.first-one", "ya29.second-one"} {
		token = func() (string, error) { return value + "\n", nil }
		assert.NotContains(t, fail(t, p, ask("A")).Error(), value)
		assert.Equal(t, "Bearer "+value, server.requests[i].Header.Get("Authorization"))
	}
	for cause, kind := range map[error]assay.Kind{
		nil: assay.KindAuth, errors.New("no credentials"): assay.KindAuth,
		&net.OpError{Op: "dial", Err: errors.New("refused")}: assay.KindServer,
	} {
		token = func() (string, error) { return "", cause }
		assert.Equal(t, kind, fail(t, p, ask("A")).Kind, cause)
	}
	token = func() (string, error) { panic("no") }
	assert.Equal(t, assay.KindAuth, fail(t, p, ask("A")).Kind)
	assert.Len(t, server.requests, 2)
}

func TestHTTPError(t *testing.T) {
	for _, c := range fixtures(t) {
		header := http.Header{}
		for name, value := range c.Headers {
			header.Set(name, value)
		}
		if e := adapter.HTTPError(c.Status, header, []byte(c.Body)); c.Status != http.StatusOK {
			assert.Equal(t, c.Kind, e.Kind, c.ID)
			assert.Equal(t, time.Duration(c.WaitMS)*time.Millisecond, e.RetryAfter, c.ID)
		}
	}
	e := adapter.HTTPError(429, nil, []byte(`{"code":"insufficient_quota","type":"Jürgen B.","message":"Jürgen B."}`))
	assert.EqualError(t, e, "quota: the model's server: HTTP 429 (insufficient_quota)")
	assert.Equal(t, assay.KindRateLimit,
		adapter.HTTPError(200, nil, []byte(`{"error":{"type":"rate_limit_error"}}`)).Kind)
	assert.Equal(t, assay.KindServer, adapter.HTTPError(0, nil, nil).Kind)
}
