package wire_test

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"os"
	"strings"
	"testing"
	"testing/iotest"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/assay/assay"
	"github.com/assay/assay/adapter/anthropic"
	"github.com/assay/assay/adapter/gemini"
	"github.com/assay/assay/adapter/ollama"
	"github.com/assay/assay/adapter/openai"
)

const key = "sk-proj-Q7xv91LmTzR4"

// fake is a transport, so no request leaves the process. It gives its replies in
// turn, then the last one again.
type fake struct {
	replies  []canned
	requests []*http.Request
	bodies   []string
}

type canned struct {
	Status  int
	Headers map[string]string
	Body    string
}

func (f *fake) RoundTrip(r *http.Request) (*http.Response, error) {
	body, _ := io.ReadAll(r.Body)
	reply := f.replies[min(len(f.requests), len(f.replies)-1)]
	f.requests, f.bodies = append(f.requests, r), append(f.bodies, string(body))
	header := http.Header{}
	for name, value := range reply.Headers {
		header.Set(name, value)
	}
	answer := io.NopCloser(strings.NewReader(reply.Body))
	return &http.Response{StatusCode: reply.Status, Header: header, Body: answer}, nil
}

func (f *fake) client() *http.Client { return &http.Client{Transport: f} }

func answering(status int, body string) *fake {
	return &fake{replies: []canned{{Status: status, Body: body}}}
}

type transportFunc func(*http.Request) (*http.Response, error)

func (f transportFunc) RoundTrip(r *http.Request) (*http.Response, error) { return f(r) }

func provider(t testing.TB, vendor string, transport http.RoundTripper) assay.Provider {
	t.Helper()
	client := &http.Client{Transport: transport}
	var p assay.Provider
	var err error
	switch vendor {
	case "anthropic":
		p, err = anthropic.New("m", &anthropic.Options{APIKey: key, Client: client})
	case "gemini":
		p, err = gemini.New("m", &gemini.Options{APIKey: key, Client: client})
	case "ollama":
		p, err = ollama.New("m", &ollama.Options{APIKey: key, Client: client})
	case "bedrock", "vertex":
		p, err = anthropic.New("m", &anthropic.Options{APIKey: key, Client: client,
			Service: anthropic.Service(vendor), Region: "eu", Project: "p"})
	case "responses":
		p, err = openai.New("m", &openai.Options{APIKey: key, Client: client, API: openai.APIResponses})
	case "openai", "azure", "openrouter":
		p, err = openai.New("m", &openai.Options{APIKey: key, Client: client, Service: openai.Service(vendor)})
	default:
		p, err = openai.New("m", &openai.Options{APIKey: key, Client: client, BaseURL: "http://models.example"})
	}
	require.NoError(t, err)
	return p
}

func ask(text string) *assay.Request { return &assay.Request{Messages: []assay.Message{{Text: text}}} }

func fail(t testing.TB, p assay.Provider, req *assay.Request) *assay.Error {
	t.Helper()
	resp, err := p.Generate(t.Context(), req)
	e, ok := errors.AsType[*assay.Error](err)
	require.True(t, ok, "got %v, %v", resp, err)
	require.Nil(t, resp)
	return e
}

type fixture struct {
	canned
	ID, Provider string
	Kind         assay.Kind
	WaitMS       int64 `json:"retry_after_ms"`
}

func fixtures(t testing.TB) []fixture {
	data, err := os.ReadFile("testdata/provider-errors/cases.jsonl")
	require.NoError(t, err)
	var all []fixture
	for line := range bytes.Lines(data) {
		var c fixture
		require.NoError(t, json.Unmarshal(line, &c))
		all = append(all, c)
	}
	require.Len(t, all, 45)
	return all
}

func TestFixtures(t *testing.T) {
	for _, c := range fixtures(t) {
		t.Run(c.ID, func(t *testing.T) {
			server := &fake{replies: []canned{c.canned}}
			req := ask("Hallo")
			req.Temperature, req.Schema = new(0.1), json.RawMessage(person)
			e := fail(t, provider(t, c.Provider, server), req)
			t.Log(e)
			assert.Equal(t, c.Kind, e.Kind)
			assert.Equal(t, c.WaitMS, e.RetryAfter.Milliseconds())
			assert.Equal(t, c.Status, e.Status)
			assert.Len(t, server.requests, 1)
			assert.NotContains(t, e.Error(), "user's document")
			if strings.Contains(c.Body, ":900") && !strings.Contains(c.ID, "stream") {
				assert.Equal(t, 900, e.Usage.InputTokens, "a failed call is billed")
			}
		})
	}
}

func TestOtherSignals(t *testing.T) {
	for _, c := range []struct {
		vendor string
		status int
		body   string
		kind   assay.Kind
	}{
		{"openai", 429, `{"error":{"message":"You exceeded your current quota.","type":"insufficient_quota","code":null}}`, assay.KindQuota},
		{"openai", 429, `Too Many Requests`, assay.KindRateLimit},
		{"openai", 403, `{"error":{"message":"Country not supported","code":"unsupported_country_region_territory"}}`,
			assay.KindAuth},
		{"openai", 400, `{"error":{"message":"Your input exceeds the context window of this model."}}`,
			assay.KindContextLength},
		{"openai", 400, `{"error":{"message":"Input tokens exceed the configured limit of 272000 tokens."}}`,
			assay.KindContextLength},
		{"openai", 422, "{\"error\":\"`inputs` tokens + `max_new_tokens` must be <= 4096\"}", assay.KindContextLength},
		{"gemini", 400, `{"error":{"message":"Request payload size exceeds the limit."}}`, assay.KindContextLength},
		{"openai", 400, `{"error":{"message":"Stopped because max_tokens or model output limit was reached."}}`,
			assay.KindTruncated},
		{"openai", 400, `{"error":{"message":"No.","type":"budget_exceeded"}}`, assay.KindQuota},
		{"azure", 403, `{"statusCode":403,"message":"Out of call volume quota."}`, assay.KindQuota},
		{"openrouter", 429, `{"error":{"code":429,"message":"Rate limit exceeded: free-models-per-day."}}`,
			assay.KindQuota},
		{"ollama", 429, `{"error":"you have reached your weekly usage limit"}`, assay.KindQuota},
		{"openai", 429, `{"error":{"message":"Not active.","code":"access_terminated"}}`, assay.KindAuth},
		{"anthropic", 400, `{"error":{"type":"invalid_request_error","message":"This organization has been disabled."}}`, assay.KindAuth},
		{"anthropic", 400, `{"error":{"type":"invalid_request_error","message":"Output blocked by content filtering policy"}}`, assay.KindRefused},
		{"openai", 413, `<html>Too large</html>`, assay.KindContextLength},
		{"openai", 409, `{"error":{"message":"Try again."}}`, assay.KindServer},
		{"openai", 400, `{"error":{"code":"bio_policy"}}`, assay.KindRefused},
		{"openai", 400, `{"error":{"code":"cyber_policy"}}`, assay.KindRefused},
		{"anthropic", 429, `{"error":{"type":"rate_limit_error","details":{"error_code":"contract_spend_limit_reached"}}}`, assay.KindQuota},
		{"gemini", 200, `{"candidates":[{"finishReason":"PUP_LIMITED_DISABLED"}]}`, assay.KindAuth},
		{"gemini", 200, `{"candidates":[{"finishReason":"MISSING_THOUGHT_SIGNATURE"}]}`, assay.KindBadRequest},
		{"responses", 404, `{"error":{"message":"Item with id 'rs_1' not found."}}`, assay.KindBadRequest},
		{"responses", 200, `{"status":"incomplete","incomplete_details":{"reason":"max_output_tokens"}}`,
			assay.KindTruncated},
		{"responses", 200, `{"status":"incomplete","incomplete_details":{"reason":"content_filter"}}`,
			assay.KindRefused},
		{"responses", 200, `{"status":"incomplete","incomplete_details":{"reason":"steered"}}`,
			assay.KindInvalidResponse},
		{"responses", 200, `{"status":"queued"}`, assay.KindInvalidResponse},
		{"responses", 200, `{"status":"failed","error":{"code":"rate_limit_exceeded"}}`, assay.KindRateLimit},
		{"responses", 200, `{"status":"completed","output":[{"type":"message","content":[{"type":"refusal"}]}]}`,
			assay.KindRefused},
		{"bedrock", 400, `{"__type":"com.amazon#ServiceQuotaExceededException:http://x","message":"Later."}`,
			assay.KindQuota},
		{"bedrock", 424, `{"__type":"ModelErrorException"}`, assay.KindServer},
		{"bedrock", 429, `{"__type":"ModelNotReadyException"}`, assay.KindOverloaded},
		{"bedrock", 429, `{"message":"Too many tokens per day, please wait."}`, assay.KindQuota},
		{"bedrock", 400, `{"message":"The provided model identifier is invalid."}`, assay.KindModelGone},
		{"bedrock", 400, `{"message":"Input is too long for requested model."}`, assay.KindContextLength},
		{"vertex", 403, `[{"error":{"code":403,"status":"PERMISSION_DENIED","details":[{"reason":"BILLING_DISABLED"}]}}]`, assay.KindQuota},
		{"openai", 408, ``, assay.KindTimeout},
		{"openai", 307, ``, assay.KindBadRequest},
		{"openai", 200, ``, assay.KindInvalidResponse},
		{"openai", 200, `null`, assay.KindInvalidResponse},
		{"openai", 200, `{"choices":[{"message":{"content":"{}"},"finish_reason":null}]}`, assay.KindInvalidResponse},
		{"openai", 200, `{"choices":[{"finish_reason":"stop"}]}`, assay.KindInvalidResponse},
		{"azure", 200, `{"choices":[{"finish_reason":"content_filter"}]}`, assay.KindRefused},
		{"azure", 410, `{"error":{"code":"Gone","message":"Retired."}}`, assay.KindModelGone},
		{"vllm", 400, `{"object":"error","message":"This model's maximum context length is 4096 tokens.","code":400}`,
			assay.KindContextLength},
		{"vllm", 404, "{\"object\":\"error\",\"message\":\"The model `m` does not exist.\",\"code\":404}",
			assay.KindModelGone},
		{"llamacpp", 500, `{"error":{"code":500,"message":"too much","type":"exceed_context_size_error"}}`,
			assay.KindContextLength},
		{"llamacpp", 500, `{"error":{"code":500,"message":"Context size has been exceeded."}}`,
			assay.KindContextLength},
		{"openrouter", 400, `{"error":{"code":400,"message":"a/b is not a valid model ID"}}`, assay.KindModelGone},
		{"openrouter", 403, `{"error":{"code":403,"message":"No.","metadata":{"limit_source":"workspace_budget"}}}`,
			assay.KindQuota},
		{"openrouter", 400, `{"error":{"code":400,"message":"Provider returned error","metadata":{"raw":"prompt is too long"}}}`, assay.KindContextLength},
		{"openrouter", 403, `{"error":{"code":403,"metadata":{"reasons":["x"],"flagged_input":"credit balance is too low"}}}`, assay.KindRefused},
		{"openrouter", 200, `{"error":{"code":"402","message":"No."}}`, assay.KindQuota},
		{"openrouter", 200, `{"choices":[{"message":{"content":"{}"},"finish_reason":"error"}]}`, assay.KindServer},
		{"anthropic", 400, `{"error":{"type":"invalid_request_error","message":"You have reached your specified workspace API usage limits."}}`, assay.KindQuota},
		{"anthropic", 429, `{"error":{"type":"rate_limit_error","message":"This would exceed your limit. Reduce the prompt length."}}`, assay.KindRateLimit},
		{"anthropic", 200, `{"content":[],"stop_reason":"model_context_window_exceeded"}`, assay.KindTruncated},
		{"anthropic", 200, `{"content":[],"stop_reason":"pause_turn"}`, assay.KindInvalidResponse},
		{"gemini", 429, `[{"error":{"code":429,"message":"You exceeded your current quota","status":"RESOURCE_EXHAUSTED"}}]`, assay.KindRateLimit},
		{"gemini", 400, `{"error":{"code":400,"message":"Not in your region.","status":"FAILED_PRECONDITION"}}`,
			assay.KindAuth},
		{"gemini", 200, `{"candidates":[{"finishReason":"RECITATION"}]}`, assay.KindRefused},
		{"gemini", 200, `{"candidates":[{"content":{"parts":[{"text":"{}"}]},"finishReason":"OTHER"}]}`,
			assay.KindInvalidResponse},
		{"ollama", 200, "{\"message\":{\"content\":\"{\"},\"done\":false}\n{\"error\":\"the runner stopped\"}\n",
			assay.KindServer},
		{"ollama", 500, `{"error":"invalid JSON schema in format"}`, assay.KindBadRequest},
		{"ollama", 200, `{"message":{"content":""},"done":true,"done_reason":"load"}`, assay.KindInvalidResponse},
		{"ollama", 200, `{"message":{"content":"{}"},"done":true,"done_reason":"stop","prompt_eval_count":16384}`,
			assay.KindContextLength},
	} {
		e := fail(t, provider(t, c.vendor, answering(c.status, c.body)), ask("Hallo"))
		assert.Equal(t, c.kind, e.Kind, "%s %d %s", c.vendor, c.status, c.body)
	}
}

func TestWaits(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		for want, headers := range map[time.Duration]map[string]string{
			250 * time.Millisecond:  {"x-ms-retry-after-ms": "250", "retry-after": "1"},
			1500 * time.Millisecond: {"retry-after-ms": "NaN", "retry-after": " 1.5"},
			time.Minute:             {"retry-after": time.Now().Add(time.Minute).UTC().Format(http.TimeFormat)},
			366 * 24 * time.Hour:    {"retry-after": "1e300"},
			0:                       {"retry-after-ms": "-5", "retry-after": "Mon, 01 Jan 1990 00:00:00 GMT"},
		} {
			server := &fake{replies: []canned{{Status: 429, Headers: headers}}}
			assert.Equal(t, want, fail(t, provider(t, "openai", server), ask("Hallo")).RetryAfter)
		}
	})
}

func TestMessagesHoldNoKeyAndNoPageText(t *testing.T) {
	req := ask("The patient is Jürgen Brandstätter,\njb@klinik.example, IBAN DE02120300000000202051.")
	for _, echo := range []string{
		"bad key " + key, "bad key sk-proj-****TzR4", "bad key sk-proj-Q7x...TzR4",
		req.Messages[0].Text, `input_value='J\u00fcrgen Brandst\u00e4tter,\njb@klinik.example, IBAN DE021203...'`,
		"JÜRGEN BRANDSTÄTTER",
	} {
		quoted, _ := json.Marshal("Unusable request: " + echo)
		for _, body := range []string{
			`{"error":{"message":` + string(quoted) + `,"code":` + string(quoted) + `}}`, "Unusable request: " + echo,
		} {
			message := strings.ToLower(fail(t, provider(t, "vllm", answering(400, body)), req).Error())
			assert.Contains(t, message, "unusable request")
			for _, secret := range []string{"q7x", "tzr4", "patient", "rgen", "brandst", "klinik", "de02"} {
				assert.NotContains(t, message, secret)
			}
		}
	}

	down := transportFunc(func(*http.Request) (*http.Response, error) { return nil, io.ErrUnexpectedEOF })
	p, err := openai.New("m",
		&openai.Options{BaseURL: "https://gw.example/geheim?key=geheim", Client: &http.Client{Transport: down}})
	require.NoError(t, err)
	e := fail(t, p, req)
	assert.Equal(t, assay.KindServer, e.Kind)
	assert.ErrorIs(t, e, io.ErrUnexpectedEOF)
	assert.NotContains(t, e.Error(), "geheim")
}

func TestRedirectsDoNotCarryTheKeyAway(t *testing.T) {
	server := &fake{replies: []canned{{Status: 307, Headers: map[string]string{"Location": "https://other.example/"}}}}
	assert.ErrorContains(t, fail(t, provider(t, "anthropic", server), ask("Hallo")), "redirects")
	assert.Len(t, server.requests, 1)
}

type endless struct{}

func (endless) Read(p []byte) (int, error) { return len(p), nil }

func TestRepliesAreBounded(t *testing.T) {
	for _, c := range []struct {
		status int
		body   io.Reader
		kind   assay.Kind
	}{{200, endless{}, assay.KindInvalidResponse}, {500, endless{}, assay.KindServer}, {401, iotest.ErrReader(io.ErrUnexpectedEOF), assay.KindAuth}} {
		p := provider(t, "gemini", transportFunc(func(*http.Request) (*http.Response, error) {
			return &http.Response{StatusCode: c.status, Body: io.NopCloser(c.body)}, nil
		}))
		assert.Equal(t, c.kind, fail(t, p, ask("Hallo")).Kind)
	}
}

func TestCallsAreBounded(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		hang := transportFunc(func(r *http.Request) (*http.Response, error) {
			<-r.Context().Done()
			return nil, r.Context().Err()
		})
		p, start := provider(t, "openai", hang), time.Now()
		assert.Equal(t, assay.KindTimeout, fail(t, p, ask("Hallo")).Kind)
		assert.Equal(t, 10*time.Minute, time.Since(start))

		ctx, cancel := context.WithTimeout(t.Context(), 2*time.Hour)
		time.AfterFunc(time.Hour, cancel)
		_, err := p.Generate(ctx, ask("Hallo"))
		assert.Equal(t, assay.KindCanceled, assay.KindOf(err), "the caller's longer deadline stands")
		assert.ErrorIs(t, err, context.Canceled)
	})
}

func FuzzReply(f *testing.F) {
	for _, c := range fixtures(f) {
		f.Add(uint16(c.Status), c.Body)
	}
	f.Fuzz(func(t *testing.T, status uint16, body string) {
		for _, vendor := range []string{"openai", "responses", "anthropic", "gemini", "ollama"} {
			resp,
				err := provider(t, vendor, answering(200+int(status-200)%400, body)).Generate(t.Context(), ask("Hallo"))
			require.NotEqual(t, resp == nil, err == nil)
			if err != nil {
				require.NotEqual(t, assay.KindUnknown, assay.KindOf(err))
				require.NotContains(t, err.Error(), key)
				require.Less(t, len(err.Error()), 2000)
			}
		}
	})
}
