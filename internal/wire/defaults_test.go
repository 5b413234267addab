package wire_test

import (
	"encoding/json"
	"fmt"
	"regexp"
	"strconv"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/assay/assay"
	"github.com/assay/assay/adapter/anthropic"
	"github.com/assay/assay/adapter/gemini"
	"github.com/assay/assay/adapter/openai"
	"github.com/assay/assay/chain"
	"github.com/assay/assay/extract"
)

type lab struct {
	City string `json:"city"`
}

// extracting returns the first body that an extraction through p sends to server.
func extracting(t *testing.T, p assay.Provider, server *fake, opts *extract.Options) string {
	t.Helper()
	labs, err := extract.New[lab](p, opts)
	require.NoError(t, err)
	server.bodies = nil
	_, _ = labs.Extract(t.Context(), &assay.Document{Text: "Unser Labor steht in Bremen."})
	require.NotEmpty(t, server.bodies)
	return server.bodies[0]
}

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func capOf(body string) int {
	return must(strconv.Atoi(regexp.MustCompile(`"max\w*[tT]okens":(\d+)`).FindStringSubmatch(body)[1]))
}

func TestWhichModelsThink(t *testing.T) {
	for model, thinks := range map[string]bool{
		"gpt-6.2-sol": true, "openai/o4-mini": true, "eu.anthropic.claude-opus-5-5": true,
		"models/gemini-3.8-flash": true,
		"gemini-flash-latest":     true, "deepseek-reasoner": true, "qwen3:8b": true,
		"gpt-4o": false, "gpt-35-turbo": false, "gpt-5.3-chat-latest": false, "claude-haiku-4-5": false,
		"qwen3-coder": false,
	} {
		info := must(openai.New(model, &openai.Options{APIKey: key})).Info()
		assert.Equal(t, thinks, info.Timeout == 5*time.Minute, model)
		assert.Equal(t, thinks, info.MaxTokens == 25_000, model)
	}
	for extra, want := range map[string]int{
		`{"thinking":{"type":"adaptive"}}`: 25_000, `{"thinking":{"type":"disabled"}}`: 0,
		`{"thinking":{"type":"enabled","budget_tokens":30000}}`: 38_192,
	} {
		opts := &anthropic.Options{APIKey: key}
		require.NoError(t, json.Unmarshal([]byte(extra), &opts.Extra))
		for _, model := range []string{"claude-haiku-4-5", "claude-opus-5"} {
			assert.Equal(t, want, must(anthropic.New(model, opts)).Info().MaxTokens, extra)
		}
	}
}

func TestExtractsDefaultsGiveWayButAHostsDoNot(t *testing.T) {
	server := answering(401, "")
	model := func(name string, maxTokens int) assay.Provider {
		return must(gemini.New(name, &gemini.Options{Client: server.client(), MaxTokens: maxTokens}))
	}
	body := extracting(t, model("gemini-3.8-flash", 0), server, nil)
	assert.Equal(t, 25_000, capOf(body))
	assert.NotRegexp(t, `"temperature"|"m..Items"`, body)

	body = extracting(t, model("gemini-3.8-flash", 9000), server,
		&extract.Options{MaxTokens: 4096, Temperature: new(0.1)})
	assert.Equal(t, 4096, capOf(body))
	assert.Contains(t, body, `"temperature":0.1`)

	body = extracting(t, model("gemini-2.0-flash", 0), server, nil)
	assert.Equal(t, 4096, capOf(body))
	assert.Contains(t, body, `"temperature":0.1`)
	assert.Equal(t, 700, capOf(extracting(t, model("gemini-2.0-flash", 700), server, nil)))

	server.bodies = nil
	own := ask("Wo?")
	own.MaxTokens = 4096
	_, _ = must(extract.New[lab](model("gemini-3.8-flash", 0), nil)).Ask(t.Context(), own)
	assert.Equal(t, 4096, capOf(server.bodies[0]))
}

func TestALargerCapStaysWithinABudget(t *testing.T) {
	server := answering(401, "")
	thinker := must(anthropic.New("claude-opus-5", &anthropic.Options{Client: server.client()}))
	within := func(tokens int, p assay.Provider) int {
		budget := must(chain.NewBudget(&chain.BudgetOptions{PerRun: chain.Amount{Tokens: tokens}}))
		models := must(chain.Providers([]chain.Model{{Provider: p}}, &chain.Options{Budget: budget}))
		return capOf(extracting(t, models, server, nil))
	}
	assert.Equal(t, 25_000, within(100_000, thinker))
	assert.InDelta(t, 9000, within(10_000, thinker), 900)
	assert.Equal(t, 4096, within(10_000, assay.ProviderFunc(thinker.Generate)), "the budget knows of no larger cap")
}

func TestALargerCapThatDoesNotFitIsTakenBack(t *testing.T) {
	const tooMuch = `{"message":"The maximum context length is 32768. You asked for 9000, and 25000 in the completion."}`
	server := &fake{replies: []canned{{Status: 400, Body: tooMuch}, {Status: 401}}}
	p := must(openai.New("qwen3", &openai.Options{BaseURL: "http://gw.example", Client: server.client()}))
	assert.Equal(t, 25_000, capOf(extracting(t, p, server, nil)))
	assert.Equal(t, 4096, capOf(server.bodies[1]))
	assert.Equal(t, 25_000, capOf(extracting(t, p, server, nil)), "the next page may be shorter")
}

func TestAPageIsNotWrittenToACacheThatNobodyReads(t *testing.T) {
	server := answering(401, "")
	const page = `"cache_control":{"type":"ephemeral"},"text":"\u003cdocument`
	for _, inPrompt := range []bool{false, true} {
		claude := must(anthropic.New("m", &anthropic.Options{Client: server.client(), SchemaInPrompt: inPrompt}))
		assert.Equal(t, inPrompt,
			regexp.MustCompile(regexp.QuoteMeta(page)).MatchString(extracting(t, claude, server, nil)))
	}
	gpt := func(model string) string {
		return extracting(t, must(openai.New(model, &openai.Options{Client: server.client()})), server, nil)
	}
	assert.Contains(t, gpt("gpt-6-sol"), `"prompt_cache_options":{"mode":"explicit"}`)
	assert.NotContains(t, gpt("gpt-4.1"), "prompt_cache_options")
}

func TestGeminisBareRefusalOfASchema(t *testing.T) {
	const bare = `{"error":{"code":400,"message":"Request contains an invalid argument.","status":"INVALID_ARGUMENT"}}`
	server := &fake{replies: []canned{{Status: 400, Body: bare}, {Status: 200, Body: success["gemini"]}}}
	p, req := provider(t, "gemini", server), ask("Hallo")
	for _, schema := range []string{person, person, strict} {
		req.Schema = json.RawMessage(schema)
		_, err := p.Generate(t.Context(), req)
		require.NoError(t, err)
	}
	for i, want := range []string{"responseJsonSchema", inPrompt, inPrompt, "responseJsonSchema"} {
		assert.Contains(t, server.bodies[i], want)
	}
}

func TestOllamaMayReadMoreThanItsWindow(t *testing.T) {
	for input, kind := range map[int]assay.Kind{16_382: "", 16_383: assay.KindContextLength, 20_000: ""} {
		reply := fmt.Sprintf(`{"message":{"content":"A"},"done":true,"done_reason":"stop","prompt_eval_count":%d}`,
			input)
		_, err := provider(t, "ollama", answering(200, reply)).Generate(t.Context(), ask("Hallo"))
		assert.Equal(t, kind, assay.KindOf(err), input)
	}
}
