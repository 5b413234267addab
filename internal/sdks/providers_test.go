package sdks_test

import (
	"context"
	"errors"
	"testing"

	"github.com/anthropics/anthropic-sdk-go/v2"
	"github.com/anthropics/anthropic-sdk-go/v2/option"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/assay/assay"
	"github.com/assay/assay/assaytest"
	"github.com/assay/assay/chain"
)

// eachExample runs test with the provider of each example, and the server behind it.
func eachExample(t *testing.T, answers assay.Provider, test func(*testing.T, assay.Provider, *assaytest.Server)) {
	for name, open := range map[string]func(t *testing.T, url string) assay.Provider{
		"openai": func(_ *testing.T, url string) assay.Provider { return openAIProvider(openAIClient(url), "gpt") },
		"gemini": func(t *testing.T, url string) assay.Provider {
			return geminiProvider(geminiClient(t, url), "gemini")
		},
		"anthropic": func(_ *testing.T, url string) assay.Provider {
			return anthropicProvider(anthropic.NewClient(
				option.WithoutEnvironmentDefaults(), option.WithBaseURL(url), option.WithAPIKey(secret)), "claude")
		},
	} {
		t.Run(name, func(t *testing.T) {
			srv := serve(t, answers)
			test(t, open(t, srv.URL), srv)
		})
	}
}

func TestExamplesKeepAProvidersContract(t *testing.T) {
	usage := assay.Usage{InputTokens: 100, CachedTokens: 30, OutputTokens: 17, ReasoningTokens: 5}
	answers := always(assay.Response{Text: "In Bremen.", Usage: usage})
	eachExample(t, answers, func(t *testing.T, p assay.Provider, srv *assaytest.Server) {
		resp, err := p.Generate(t.Context(), plain())
		require.NoError(t, err)
		assert.Equal(t, "In Bremen.", resp.Text)
		assert.Equal(t, assay.Usage{Calls: 1, InputTokens: 100, OutputTokens: 17}, resp.Usage)
		_, err = p.Generate(t.Context(), requests()["tools"])
		assert.Equal(t, assay.KindInvalidInput, assay.KindOf(err))
		for _, kind := range failures {
			srv.SetFault(assaytest.Fault{Kind: kind})
			_, err := p.Generate(t.Context(), plain())
			assert.Equal(t, assay.Kind(kind), assay.KindOf(err), "%v", err)
			if kind == assaytest.FaultTruncated {
				assert.Positive(t, assay.Wrap(err).Usage.OutputTokens)
			}
		}
		assert.Equal(t, 1+len(failures), srv.Calls(), "an SDK has retried")
	})
}

func TestExamplesSendTheSchemaAndEveryTurn(t *testing.T) {
	req := requests()["schema"].Reask(&assay.Response{Text: "Bremen"}, errors.New("no JSON"))
	req.Messages[0].Role = assay.RoleUser
	answers := assay.ProviderFunc(func(_ context.Context, seen *assay.Request) (*assay.Response, error) {
		assert.Contains(t, seen.System, string(req.Schema))
		assert.Equal(t, req.Messages, seen.Messages)
		assert.Equal(t, req.MaxTokens, seen.MaxTokens)
		return &assay.Response{Text: "{}"}, nil
	})
	eachExample(t, answers, func(t *testing.T, p assay.Provider, _ *assaytest.Server) {
		_, err := p.Generate(t.Context(), req)
		require.NoError(t, err)
	})
}

func TestOnlyAnOutageOpensTheBreaker(t *testing.T) {
	eachExample(t, nil, func(t *testing.T, p assay.Provider, srv *assaytest.Server) {
		for fault, want := range map[assaytest.FaultKind]chain.State{
			assaytest.FaultBadRequest: chain.StateUp, assaytest.FaultContextLength: chain.StateUp,
			assaytest.FaultServer: chain.StateOpen, assaytest.FaultQuota: chain.StateOpen,
		} {
			models, err := chain.Providers([]chain.Model{{Name: "own", Provider: p}}, nil)
			require.NoError(t, err)
			srv.SetFault(assaytest.Fault{Kind: fault})
			for range 30 {
				req := plain()
				req.Attempts = 1
				_, err = models.Generate(t.Context(), req)
				require.Error(t, err)
			}
			assert.Equal(t, want, models.Health().Tiers[0].State, fault)
		}
	})
}
