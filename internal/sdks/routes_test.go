package sdks_test

import (
	"cmp"
	"context"
	"encoding/base64"
	"encoding/json"
	"errors"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/assay/assay"
	ouranthropic "github.com/assay/assay/adapter/anthropic"
	ourgemini "github.com/assay/assay/adapter/gemini"
	ourollama "github.com/assay/assay/adapter/ollama"
	ouropenai "github.com/assay/assay/adapter/openai"
)

const (
	secret, project, region = "invented-key", "invented-project", "europe-west3"

	rivals = 5    // the tokens that the adapters ask for beside the chosen one
	window = 4096 // Ollama's context
)

// TestMain keeps a developer's own keys and addresses from the SDKs, which read them unasked.
func TestMain(m *testing.M) {
	for _, variable := range os.Environ() {
		for _, prefix := range []string{"OPENAI_", "ANTHROPIC_", "AWS_", "GOOGLE_", "GEMINI_", "OLLAMA_"} {
			if name, _, _ := strings.Cut(variable, "="); strings.HasPrefix(name, prefix) {
				_ = os.Unsetenv(name)
			}
		}
	}
	m.Run()
}

// A route is one API, as its official SDK and as our adapter speak it.
type route struct {
	name, model string
	// sdk writes req, which has one message, with the SDK's own types.
	sdk     func(t *testing.T, url, model string, req *assay.Request) session
	adapter func(url, model string) (assay.Provider, error)
	// What the API does not report.
	noCacheWrites, noReasoning, noTokens bool
}

func token(context.Context) (string, error) { return secret, nil }

func openAIAdapter(api ouropenai.API) func(url, model string) (assay.Provider, error) {
	return func(url, model string) (assay.Provider, error) {
		return ouropenai.New(model, &ouropenai.Options{
			BaseURL: url + "/v1", APIKey: secret, Service: ouropenai.ServiceOpenAI, API: api,
		})
	}
}

func claudeAdapter(opts ouranthropic.Options) func(url, model string) (assay.Provider, error) {
	return func(url, model string) (assay.Provider, error) {
		opts := opts
		opts.BaseURL = url
		return ouranthropic.New(model, &opts)
	}
}

func geminiAdapter(opts ourgemini.Options) func(url, model string) (assay.Provider, error) {
	return func(url, model string) (assay.Provider, error) {
		opts := opts
		opts.BaseURL = url
		return ourgemini.New(model, &opts)
	}
}

var routes = []route{
	{name: "chat", model: "gpt", sdk: openChat, adapter: openAIAdapter(ouropenai.APIChat)},
	{name: "responses", model: "gpt", sdk: openResponses, adapter: openAIAdapter(ouropenai.APIResponses)},
	{
		name: "anthropic", model: "claude", sdk: openAnthropic, noTokens: true,
		adapter: claudeAdapter(ouranthropic.Options{APIKey: secret}),
	},
	{
		name: "bedrock", sdk: openBedrock, noTokens: true,
		model: "arn:aws:bedrock:eu-central-1:000000000000:inference-profile/eu.anthropic.claude-v1:0",
		adapter: claudeAdapter(ouranthropic.Options{
			Service: ouranthropic.ServiceBedrock, Region: "eu-central-1", APIKey: secret,
		}),
	},
	{
		name: "vertex-claude", model: "claude@20260101", sdk: openVertexClaude, noTokens: true,
		adapter: claudeAdapter(ouranthropic.Options{
			Service: ouranthropic.ServiceVertex, Project: project, Region: region, Token: token,
		}),
	},
	{
		name: "gemini", model: "gemini-flash", sdk: openGemini, noCacheWrites: true,
		adapter: geminiAdapter(ourgemini.Options{APIKey: secret}),
	},
	{
		name: "vertex-gemini", model: "gemini-flash", sdk: openVertexGemini, noCacheWrites: true,
		adapter: geminiAdapter(ourgemini.Options{
			Service: ourgemini.ServiceVertex, Project: project, Region: region, Token: token,
		}),
	},
	{
		name: "ollama", model: "llama:1b", sdk: openOllama, noCacheWrites: true, noReasoning: true,
		adapter: func(url, model string) (assay.Provider, error) {
			return ourollama.New(model, &ourollama.Options{BaseURL: url, ContextTokens: window})
		},
	},
}

// session is a conversation with a model, through an SDK or an adapter.
type session interface {
	// ask sends the conversation, and adds the reply to it. It streams if emit is set.
	ask(ctx context.Context, emit func(string)) (*reading, error)
	answer(results []assay.ToolResult)
}

var (
	errNoEnd      = errors.New("the stream stopped without an error, and without its last event")
	errOutOfOrder = errors.New("the stream's events do not fit together")
)

// reading is what a client has read from a reply.
type reading struct {
	Model, Text string
	Calls       []assay.ToolCall
	Tokens      []assay.RivalToken
	Usage       counts
}

type counts struct{ Input, Cached, Written, Output, Reasoning int64 }

func (r *reading) call(id, name, arguments string) {
	r.Calls = append(r.Calls, assay.ToolCall{ID: id, Name: name, Arguments: arguments})
}

func (r *reading) token(text string, logProb float64) {
	r.Tokens = append(r.Tokens, assay.RivalToken{Text: text, LogProb: logProb})
}

func readingOf(model string, resp *assay.Response) *reading {
	u := resp.Usage
	got := &reading{Model: cmp.Or(resp.AnsweringModel, model), Text: resp.Text, Usage: counts{
		int64(u.InputTokens), int64(u.CachedTokens), int64(u.CacheWriteTokens),
		int64(u.OutputTokens), int64(u.ReasoningTokens),
	}}
	for _, call := range resp.ToolCalls {
		got.call(call.ID, call.Name, call.Arguments)
	}
	for _, token := range resp.Tokens {
		got.token(resp.Text[token.Start:token.End], token.LogProb)
	}
	return got
}

type adapterSession struct {
	provider assay.Provider
	model    string
	req      assay.Request
}

func (s *adapterSession) ask(ctx context.Context, emit func(string)) (_ *reading, err error) {
	var whole *assay.Response
	if emit == nil {
		whole, err = s.provider.Generate(ctx, &s.req)
	} else {
		whole, err = s.provider.(assay.Streamer).Stream(ctx, &s.req, func(piece assay.Piece) error {
			emit(piece.Text)
			return nil
		})
	}
	if err != nil {
		return nil, err
	}
	s.say(assay.Message{Role: assay.RoleAssistant, Text: whole.Text, ToolCalls: whole.ToolCalls})
	return readingOf(s.model, whole), nil
}

func (s *adapterSession) answer(results []assay.ToolResult) {
	s.say(assay.Message{ToolResults: results})
}

func (s *adapterSession) say(m assay.Message) {
	s.req.Messages = append(slices.Clip(s.req.Messages), m)
}

// client is one of the two ways to speak a route, with or without streams.
type client struct {
	route
	ours, streams bool
}

func (c client) open(t *testing.T, url string, req *assay.Request) session {
	if !c.ours {
		return c.sdk(t, url, c.model, req)
	}
	provider, err := c.adapter(url, c.model)
	require.NoError(t, err)
	return &adapterSession{provider, c.model, *req}
}

// ask also returns the pieces of a stream.
func (c client) ask(ctx context.Context, s session) (got *reading, pieces []string, err error) {
	var emit func(string)
	if c.streams {
		emit = func(piece string) {
			if piece != "" {
				pieces = append(pieces, piece)
			}
		}
	}
	got, err = s.ask(ctx, emit)
	return got, pieces, err
}

// eachRoute runs test with each route's SDK, once for whole replies and once for streams.
func eachRoute(t *testing.T, test func(*testing.T, client)) {
	for _, r := range routes {
		t.Run(r.name+"/whole", func(t *testing.T) { test(t, client{route: r}) })
		t.Run(r.name+"/stream", func(t *testing.T) { test(t, client{route: r, streams: true}) })
	}
}

// eachClient is eachRoute, with the adapters too.
func eachClient(t *testing.T, test func(*testing.T, client)) {
	eachRoute(t, func(t *testing.T, c client) {
		t.Run("sdk", func(t *testing.T) { test(t, c) })
		t.Run("adapter", func(t *testing.T) { test(t, client{c.route, true, c.streams}) })
	})
}

func encode(t *testing.T, v any) []byte {
	data, err := json.Marshal(v)
	require.NoError(t, err)
	return data
}

func parse(t *testing.T, data []byte) (object map[string]any) {
	require.NoError(t, json.Unmarshal(data, &object))
	return object
}

func dataURL(image assay.Image) string {
	return "data:" + image.MediaType + ";base64," + base64.StdEncoding.EncodeToString(image.Data)
}

// outcome is a tool's result for an API that has no mark for failure.
func outcome(result assay.ToolResult) string {
	if result.Failed {
		return "Error: " + result.Text
	}
	return result.Text
}
