package wire_test

import (
	"encoding/json"
	"math"
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/assay/assay"
	"github.com/assay/assay/adapter/anthropic"
	"github.com/assay/assay/adapter/gemini"
	"github.com/assay/assay/adapter/ollama"
	"github.com/assay/assay/adapter/openai"
)

const (
	person   = `{"type":"object","properties":{"name":{"type":"string"},"age":{"type":"integer"}},"required":["name"]}`
	strict   = `{"type":"object","properties":{"name":{"type":"string"},"age":{"type":["integer","null"]}},"required":["name","age"],"additionalProperties":false}`
	inPrompt = "It must match this JSON Schema"
)

// success holds a reply in each format, with reasoning beside the answer "{}".
var success = map[string]string{
	"openai": `{"choices":[{"message":{"content":"{}","reasoning":"hm","refusal":null},"finish_reason":"stop"}],"error":null,"usage":{"prompt_tokens":100,
		"completion_tokens":20,"prompt_tokens_details":{"cached_tokens":60,"cache_write_tokens":30},"completion_tokens_details":{"reasoning_tokens":15},"cost":0.5}}`,
	"llamacpp": `{"choices":[{"message":{"content":[{"type":"thinking","text":"hm"},{"type":"text","text":"{}"}]},"finish_reason":"stop"}],
		"usage":{"prompt_tokens":100,"completion_tokens":20,"prompt_tokens_details":null}}`,
	"anthropic": `{"content":[{"type":"thinking","thinking":"hm"},{"type":"text","text":"{"},{"type":"text","text":"}"}],"stop_reason":"end_turn",
		"usage":{"input_tokens":10,"cache_read_input_tokens":60,"cache_creation_input_tokens":30,"output_tokens":20,"output_tokens_details":{"thinking_tokens":15}}}`,
	"gemini": `{"candidates":[{"content":{"parts":[{"text":"hm","thought":true},{"text":"{}"}]},"finishReason":"STOP"}],
		"usageMetadata":{"promptTokenCount":100,"cachedContentTokenCount":60,"candidatesTokenCount":5,"thoughtsTokenCount":15}}`,
	"ollama": `{"message":{"content":"{}","thinking":"hm"},"done":true,"done_reason":"stop","prompt_eval_count":100,"eval_count":20}`,
}

// sent returns the body that vendor's adapter sends for req.
func sent(t *testing.T, vendor string, req *assay.Request) string {
	t.Helper()
	server := answering(500, "")
	_ = fail(t, provider(t, vendor, server), req)
	require.Len(t, server.bodies, 1)
	return server.bodies[0]
}

func TestUsageIsNormalisedAndReasoningLeftOut(t *testing.T) {
	for vendor, usage := range map[string]assay.Usage{
		"openai":    {CachedTokens: 60, CacheWriteTokens: 30, ReasoningTokens: 15, Cost: 0.5},
		"anthropic": {CachedTokens: 60, CacheWriteTokens: 30, ReasoningTokens: 15},
		"gemini":    {CachedTokens: 60, ReasoningTokens: 15},
		"llamacpp":  {},
		"ollama":    {},
	} {
		resp, err := provider(t, vendor, answering(200, success[vendor])).Generate(t.Context(), ask("Hallo"))
		require.NoError(t, err, vendor)
		usage.Calls, usage.InputTokens, usage.OutputTokens = 1, 100, 20
		assert.Equal(t, &assay.Response{Text: "{}", Usage: usage, Origin: assay.Origin{Model: "m"}}, resp, vendor)
	}
}

func TestRequestBodies(t *testing.T) {
	req := &assay.Request{System: "S", Messages: []assay.Message{{Text: "A", Cache: true}, {Text: "B"}},
		Schema: json.RawMessage(person), Temperature: new(0.0), MaxTokens: 7}
	hinted, _ := json.Marshal("A\n\nB\n\nAnswer with JSON only. " + inPrompt + ":\n" + person)
	chat := func(user string) string {
		return `"model":"m","messages":[{"role":"system","content":"S"},{"role":"user","content":` + user + `}],`
	}
	const format = `"temperature":0,"response_format":{"type":"json_schema","json_schema":{"name":"answer","strict":true,"schema":` + strict + `}}`
	const cached = `"cache_control":{"type":"ephemeral"}`
	for vendor, want := range map[string]string{
		"azure":    `{` + chat(`"A\n\nB"`) + format + `,"max_completion_tokens":7}`,
		"llamacpp": `{` + chat(string(hinted)) + format + `,"max_tokens":7}`,
		"openrouter": `{` + chat(string(hinted)) + format + `,"max_tokens":7,
			"provider":{"require_parameters":true},"plugins":[{"id":"context-compression","enabled":false}]}`,
		"ollama": `{` + chat(string(hinted)) + `"format":` + person + `,"stream":false,"truncate":false,"shift":false,
			"options":{"num_ctx":16384,"num_predict":7,"temperature":0}}`,
		"anthropic": `{"model":"m","max_tokens":7,"temperature":0,"system":[{"type":"text","text":"S",` + cached + `}],
			"messages":[{"role":"user","content":[{"type":"text","text":"A",` + cached + `},{"type":"text","text":"B"}]}],
			"output_config":{"format":{"type":"json_schema","schema":` + person[:len(person)-1] + `,"additionalProperties":false}}}}`,
		"gemini": `{"systemInstruction":{"parts":[{"text":"S"}]},"contents":[{"role":"user","parts":[{"text":"A\n\nB"}]}],
			"generationConfig":{"temperature":0,"maxOutputTokens":7,"responseMimeType":"application/json",
			"responseJsonSchema":` + person[:len(person)-1] + `,"propertyOrdering":["name","age"]}}}`,
	} {
		body := sent(t, vendor, req)
		assert.JSONEq(t, want, body, vendor)
		assert.Contains(t, body, `"properties":{"name":{"type":"string"},"age"`, "%s keeps the order", vendor)
		assert.NotContains(t, sent(t, vendor, ask("A")), "temperature", "unset is not zero")
	}
}

func TestImagesGoInEachVendorsForm(t *testing.T) {
	picture := []assay.Image{{MediaType: "image/png", Data: []byte("abc")}}
	req := &assay.Request{Messages: []assay.Message{{Images: picture}, {Text: "A"}}}
	for vendor, want := range map[string]string{
		"llamacpp":  `"content":[{"image_url":{"url":"data:image/png;base64,YWJj"},"type":"image_url"},{"text":"A","type":"text"}]`,
		"ollama":    `{"content":"A","images":["YWJj"],"role":"user"}`,
		"anthropic": `[{"source":{"data":"YWJj","media_type":"image/png","type":"base64"},"type":"image"},{`,
		"gemini":    `"parts":[{"inlineData":{"data":"YWJj","mimeType":"image/png"}},{"text":"A"}]`,
	} {
		assert.Contains(t, sent(t, vendor, req), want)
	}
	picture[0].MediaType = "image/tiff"
	assert.Equal(t, assay.KindInvalidInput, assay.KindOf(fail(t, provider(t, "gemini", answering(500, "")), req)))
}

func TestPromptCaching(t *testing.T) {
	cacheKey := func(page, question string) string {
		var body struct {
			Key string `json:"prompt_cache_key"`
		}
		req := &assay.Request{System: "S", Messages: []assay.Message{{Text: page, Cache: true}, {Text: question}}}
		require.NoError(t, json.Unmarshal([]byte(sent(t, "openai", req)), &body))
		return body.Key
	}
	assert.Equal(t, cacheKey("A", "1"), cacheKey("A", "2"))
	assert.NotEqual(t, cacheKey("A", "1"), cacheKey("B", "1"))

	req := &assay.Request{System: "S"}
	for range 6 {
		req.Messages = append(req.Messages, assay.Message{Text: "A", Cache: true})
	}
	assert.Equal(t, 4, strings.Count(sent(t, "anthropic", req), "cache_control"))
}

func TestEndpoints(t *testing.T) {
	for _, c := range []struct{ vendor, base, url, header string }{
		{"openai", "", "https://api.openai.com/v1/chat/completions", "Authorization"},
		{"openai", "http://gw.example", "http://gw.example/v1/chat/completions", "Authorization"},
		{"openai", "http://gw.example/x/chat/completions/", "http://gw.example/x/chat/completions", "Authorization"},
		{"openai", "https://openrouter.ai", "https://openrouter.ai/api/v1/chat/completions", "Authorization"},
		{"openai", "https://r.openai.azure.com/", "https://r.openai.azure.com/openai/v1/chat/completions", "Api-Key"},
		{"openai", "https://gw.example?api-version=1",
			"https://gw.example/openai/deployments/m/chat/completions?api-version=1", "Api-Key"},
		{"anthropic", "", "https://api.anthropic.com/v1/messages", "X-Api-Key"},
		{"anthropic", "http://gw.example/v1/", "http://gw.example/v1/messages", "X-Api-Key"},
		{"gemini", "", "https://generativelanguage.googleapis.com/v1beta/models/m:generateContent", "X-Goog-Api-Key"},
		{"gemini", "http://gw.example/v1", "http://gw.example/v1/models/m:generateContent", "X-Goog-Api-Key"},
		{"ollama", "http://gw.example/v1", "http://gw.example/api/chat", "Authorization"},
	} {
		server := answering(500, "")
		var p assay.Provider
		var err error
		switch c.vendor {
		case "openai":
			p, err = openai.New("m", &openai.Options{BaseURL: c.base, APIKey: key + "\n", Client: server.client()})
		case "anthropic":
			p, err = anthropic.New("m", &anthropic.Options{BaseURL: c.base, APIKey: key, Client: server.client()})
		case "gemini":
			p, err = gemini.New("models/m", &gemini.Options{BaseURL: c.base, APIKey: key, Client: server.client()})
		case "ollama":
			p, err = ollama.New("m", &ollama.Options{BaseURL: c.base, APIKey: key, Client: server.client()})
		}
		require.NoError(t, err)
		_ = fail(t, p, ask("Hallo"))
		assert.Equal(t, c.url, server.requests[0].URL.String())
		assert.Equal(t, key, strings.TrimPrefix(server.requests[0].Header.Get(c.header), "Bearer "), c.url)
	}
}

func TestRejectedParameters(t *testing.T) {
	for _, c := range []struct {
		vendor     string
		status     int
		said       string
		gone, then string
	}{
		{"openai", 400, `"param":"temperature","code":"unsupported_value","message":"Only the default is allowed."`,
			"temperature", "json_schema"},
		{"anthropic", 400, "\"message\":\"`temperature` is deprecated for this model.\"", "temperature", "json_schema"},
		{"llamacpp", 400, `"param":"max_tokens","message":"Unsupported parameter: 'max_tokens'."`, `"max_tokens"`,
			`"max_completion_tokens":7`},
		{"azure", 400, `"message":"Unrecognized request argument supplied: max_completion_tokens"`,
			"max_completion_tokens", `"max_tokens":7`},
		{"openai", 400, `"message":"'response_format' of type 'json_schema' is not supported with this model."`,
			"response_format", inPrompt},
		{"anthropic", 400, `"message":"This model does not support output format."`, "output_config", inPrompt},
		{"openrouter", 404, `"message":"No endpoints found that can handle the requested parameters."`, "temperature",
			"json_schema"},
	} {
		good := success["openai"]
		if c.vendor == "anthropic" {
			good = success[c.vendor]
		}
		server := &fake{
			replies: []canned{{Status: c.status, Body: `{"error":{` + c.said + `}}`}, {Status: 200, Body: good}},
		}
		p, req := provider(t, c.vendor, server), ask("Hallo")
		req.Temperature, req.MaxTokens, req.Schema = new(0.1), 7, json.RawMessage(person)
		for range 2 {
			_, err := p.Generate(t.Context(), req)
			require.NoError(t, err, c.said)
		}
		assert.Contains(t, server.bodies[0], c.gone)
		assert.NotContains(t, server.bodies[1], c.gone)
		assert.Contains(t, server.bodies[1], c.then)
		assert.Equal(t, server.bodies[1], server.bodies[2], "it is remembered")
	}
}

func TestAnInnocentParameterIsNotRemembered(t *testing.T) {
	server := answering(400, `{"error":{"message":"Cannot read: the temperature in Bremen"}}`)
	p, req := provider(t, "openai", server), ask("the temperature in Bremen")
	req.Temperature = new(0.1)
	_ = fail(t, p, req)
	_ = fail(t, p, req)
	require.Len(t, server.bodies, 4)
	assert.Equal(t, server.bodies[0], server.bodies[2])
}

func TestARefusedSchemaGoesInThePromptNextTime(t *testing.T) {
	server := answering(400, `{"error":{"message":"The compiled grammar is too large."}}`)
	p, req := provider(t, "anthropic", server), ask("Hallo")
	for _, schema := range []string{person, person, strict} {
		req.Schema = json.RawMessage(schema)
		_ = fail(t, p, req)
	}
	for i, prompted := range []bool{false, true, false} {
		assert.Equal(t, prompted, strings.Contains(server.bodies[i], inPrompt))
		assert.Equal(t, prompted, !strings.Contains(server.bodies[i], "output_config"))
	}
}

func TestSchemaOutsideTheDialect(t *testing.T) {
	req := ask("Hallo")
	req.Schema = json.RawMessage(`{"type":"object","additionalProperties":{"type":"integer"}}`)
	for vendor, want := range map[string]string{
		"openai": `"json_object"`, "llamacpp": `"strict":false`, "anthropic": inPrompt,
	} {
		assert.Contains(t, sent(t, vendor, req), want)
		assert.Contains(t, sent(t, vendor, req), inPrompt)
	}
}

func TestRootThatIsNoObject(t *testing.T) {
	req := ask("Hallo")
	req.Schema = json.RawMessage(`{"type":"array","items":{"type":"integer"}}`)
	for text, want := range map[string]string{
		` {"value": [1, 2]} `:       `[1, 2]`,
		`[1]`:                       `[1]`,
		`{"value":[1],"value":[2]}`: `{"value":[1],"value":[2]}`,
		`{"value":[1]`:              `{"value":[1]`,
	} {
		quoted, _ := json.Marshal(text)
		server := answering(200, `{"choices":[{"message":{"content":`+string(quoted)+`},"finish_reason":"stop"}]}`)
		resp, err := provider(t, "openai", server).Generate(t.Context(), req)
		require.NoError(t, err)
		assert.Equal(t, want, resp.Text)
		assert.Contains(t, server.bodies[0], `{"type":"object","properties":{"value":{"type":"array"`)
	}
}

func TestToolCallsGoBackAsTheyCame(t *testing.T) {
	for vendor, c := range map[string]struct {
		reply string
		back  []string
	}{
		"openai": {`{"choices":[{"message":{"content":null,"tool_calls":[{"id":"c1","function":{"name":"find","arguments":"{\"n\":1}"}}]},"finish_reason":"tool_calls"}]}`,
			[]string{`{"function":{"arguments":"{\"n\":1}","name":"find"},"id":"c1","type":"function"}`,
				`{"content":"R","role":"tool","tool_call_id":"c1"}`}},
		"anthropic": {`{"content":[{"type":"thinking","thinking":"hm","signature":"sig"},{"type":"tool_use","id":"c1","name":"find","input":{"n":1}}],"stop_reason":"tool_use"}`,
			[]string{`[{"type":"thinking","thinking":"hm","signature":"sig"},{"id":"c1","input":{"n":1},"name":"find","type":"tool_use"}]`, `"tool_use_id":"c1"`}},
		"gemini": {`{"candidates":[{"content":{"parts":[{"functionCall":{"name":"find","args":{"n":1}},"thoughtSignature":"sig"}]},"finishReason":"STOP"}]}`,
			[]string{`{"functionCall":{"args":{"n":1},"name":"find"},"thoughtSignature":"sig"}`,
				`{"functionResponse":{"name":"find","response":{"output":"R"}}}`}},
		"ollama": {`{"message":{"content":"","tool_calls":[{"function":{"name":"find","arguments":{"n":1}}}]},"done":true,"done_reason":"stop"}`,
			[]string{`"function":{"arguments":{"n":1},"name":"find"}`, `"tool_name":"find"`}},
	} {
		server := answering(200, c.reply)
		p, req := provider(t, vendor, server), ask("Hallo")
		req.Tools = []assay.Tool{{Name: "find"}}
		resp, err := p.Generate(t.Context(), req)
		require.NoError(t, err, vendor)
		require.Len(t, resp.ToolCalls, 1)
		call := resp.ToolCalls[0]
		assert.Equal(t, `{"n":1}`, call.Arguments)
		assert.NotEmpty(t, call.ID)

		req.Messages = append(req.Messages, assay.Message{Role: assay.RoleAssistant, ToolCalls: resp.ToolCalls},
			assay.Message{ToolResults: []assay.ToolResult{{ID: call.ID, Name: call.Name, Text: "R"}}})
		_, err = p.Generate(t.Context(), req)
		require.NoError(t, err)
		for _, want := range c.back {
			assert.Contains(t, server.bodies[1], want)
		}
		if call.Signature != "" { // A chain may move on in the middle of a loop.
			other := map[string]string{"anthropic": "gemini", "gemini": "anthropic"}[vendor]
			assert.NotRegexp(t, `sig\\?"`, sent(t, other, req))
		}
	}
}

func TestExtraFieldsAndHeaders(t *testing.T) {
	server := answering(500, "")
	p, err := ollama.New("m", &ollama.Options{Client: server.client(), Header: http.Header{"x-team": {"a"}},
		Extra: map[string]any{"think": false, "truncate": true, "options": map[string]int{"seed": 1, "num_ctx": 2}}})
	require.NoError(t, err)
	_ = fail(t, p, ask("A"))
	assert.JSONEq(t, `{"model":"m","messages":[{"role":"user","content":"A"}],"think":false,"stream":false,"truncate":false,"shift":false,
		"options":{"seed":1,"num_ctx":16384}}`, server.bodies[0])
	assert.Equal(t, "a", server.requests[0].Header.Get("X-Team"))
}

func TestBadInputNeverReachesTheServer(t *testing.T) {
	hello := ask("Hallo").Messages
	server := answering(500, "")
	for _, req := range []*assay.Request{
		nil, {}, ask(" "), {Messages: []assay.Message{{Role: "system", Text: "x"}}},
		{Messages: []assay.Message{{ToolCalls: []assay.ToolCall{{Name: "x"}}}}},
		{Messages: hello, Schema: json.RawMessage(`{`)}, {Messages: hello, Schema: json.RawMessage(`[]`)},
		{Messages: hello, MaxTokens: -1}, {Messages: hello, Temperature: new(math.NaN())},
		{Messages: hello, Tools: []assay.Tool{{}}},
		{Messages: hello, Tools: []assay.Tool{{Name: "x", Schema: json.RawMessage(`1`)}}},
	} {
		assert.Equal(t, assay.KindInvalidInput, fail(t, provider(t, "openai", server), req).Kind)
	}
	assert.Empty(t, server.requests)

	for _, opts := range []*openai.Options{
		nil, {BaseURL: "gw.example"}, {APIKey: "a\nb"}, {APIKey: key, Timeout: -1}, {Local: true},
		{APIKey: key, MaxTokensField: "cap"}, {APIKey: key, Extra: map[string]any{"x": func() {}}},
	} {
		_, err := openai.New("m", opts)
		assert.Equal(t, assay.KindInvalidInput, assay.KindOf(err), "%+v", opts)
	}
}
