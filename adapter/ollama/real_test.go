package ollama_test

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/assay/assay"
	"github.com/assay/assay/adapter/internal/streamtest"
	"github.com/assay/assay/adapter/ollama"
	"github.com/assay/assay/adapter/openai"
	"github.com/assay/assay/internal/dev/testenv"
	"github.com/assay/assay/validate"
)

func TestRealServer(t *testing.T) {
	_, base, _ := strings.Cut(testenv.Model(t, "ollama"), "@")
	model, err := ollama.New(testenv.ModelName, &ollama.Options{BaseURL: base, ContextTokens: 512})
	require.NoError(t, err)
	question := []assay.Message{{Text: "Our lab is in Bremen. Name its city."}}

	answers := func(t *testing.T, p assay.Provider, schema string) string {
		resp, err := p.Generate(t.Context(),
			&assay.Request{Messages: question, Schema: json.RawMessage(schema), Temperature: new(0.0), MaxTokens: 100})
		require.NoError(t, err)
		t.Log(resp.Text, resp.Usage)
		compiled, err := validate.Compile([]byte(schema))
		require.NoError(t, err)
		assert.NoError(t, compiled.Validate([]byte(resp.Text)))
		assert.Greater(t, resp.Usage.InputTokens, 20)
		assert.Positive(t, resp.Usage.OutputTokens)
		return resp.Text
	}
	const list = `{"type":"array","items":{"enum":["Bremen","Köln"]},"minItems":1,"maxItems":2}`

	t.Run("schema", func(t *testing.T) {
		text := answers(t, model, `{"type":"object","properties":{"town":{"enum":["Bremen","Köln"]},"abroad":{"type":["boolean","null"]}},"required":["town","abroad"]}`)
		assert.Less(t, strings.Index(text, "town"), strings.Index(text, "abroad"))
		answers(t, model, list)
	})

	t.Run("reply cut off", func(t *testing.T) {
		// As it stands, the server cannot make a grammar of this.
		const awkward = `{"properties":{"any":{"description":"Any."},"n":{"type":"integer","minimum":-9223372036854775808}},"required":["n"]}`
		_, err := model.Generate(t.Context(),
			&assay.Request{Messages: question, Schema: json.RawMessage(awkward), MaxTokens: 1})
		require.Equal(t, assay.KindTruncated, assay.KindOf(err), err)
		assert.Equal(t, 1, assay.Wrap(err).Usage.OutputTokens)
	})

	t.Run("input too long", func(t *testing.T) {
		long := assay.Message{Text: strings.Repeat("Das Labor steht in Bremen. ", 200)}
		for _, messages := range [][]assay.Message{
			{long},
			{long, {Role: assay.RoleAssistant, Text: "Ja."}, {Text: "Wo?"}}, // Ollama would drop the first.
		} {
			_, err := model.Generate(t.Context(), &assay.Request{Messages: messages, MaxTokens: 1})
			t.Log(err)
			assert.Equal(t, assay.KindContextLength, assay.KindOf(err), err)
		}
	})

	t.Run("streams", func(t *testing.T) { streamtest.Run(t, "ollama:"+testenv.ModelName+"@"+base+"#context=512") })

	t.Run("unknown model", func(t *testing.T) {
		gone, err := ollama.New("no-such-model", &ollama.Options{BaseURL: base})
		require.NoError(t, err)
		_, err = gone.Generate(t.Context(), &assay.Request{Messages: question})
		assert.Equal(t, assay.KindModelGone, assay.KindOf(err), err)
	})

	t.Run("through the OpenAI-compatible API", func(t *testing.T) {
		compatible, err := openai.New(testenv.ModelName, &openai.Options{BaseURL: base, Local: true})
		require.NoError(t, err)
		answers(t, compatible, list)
		streamtest.Run(t, "openai:"+testenv.ModelName+"@"+base)
	})

	t.Run("through the Responses API", func(t *testing.T) {
		responses, err := openai.New(testenv.ModelName, &openai.Options{BaseURL: base, API: openai.APIResponses})
		require.NoError(t, err)
		answers(t, responses, list)
		streamtest.Run(t, "openai:"+testenv.ModelName+"@"+base+"#api=responses")
	})
}
