package openai_test

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/assay/assay"
	"github.com/assay/assay/adapter/internal/streamtest"
	"github.com/assay/assay/adapter/open"
	"github.com/assay/assay/internal/dev/testenv"
)

func TestRealLlamaCpp(t *testing.T) {
	spec := testenv.Model(t, "llama.cpp")
	model, err := open.Provider(spec, nil)
	require.NoError(t, err)

	t.Run("streams", func(t *testing.T) { streamtest.Run(t, spec) })

	t.Run("schema", func(t *testing.T) {
		resp, err := model.Generate(t.Context(), &assay.Request{
			System: "Be brief.", Messages: []assay.Message{{Text: "We are in Bremen. Where?"}}, Temperature: new(0.0),
			MaxTokens: 40,
			Schema:    json.RawMessage(`{"items":{"enum":["Bremen","Ulm"]},"minItems":1,"maxItems":1}`),
		})
		require.NoError(t, err)
		t.Log(resp.Text, resp.Usage)
		assert.Regexp(t, `^\[\s*"(Bremen|Ulm)"\s*\]$`, resp.Text)
		assert.Greater(t, resp.Usage.InputTokens, 20)
		assert.Positive(t, resp.Usage.OutputTokens)
	})

	t.Run("input too long", func(t *testing.T) {
		_, err := model.Generate(t.Context(),
			&assay.Request{Messages: []assay.Message{{Text: strings.Repeat("Das Labor steht in Bremen. ", 4000)}}})
		t.Log(err)
		assert.Equal(t, assay.KindContextLength, assay.KindOf(err), err)
	})
}
