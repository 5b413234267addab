package sdks_test

import (
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"net/url"
	"testing"

	"github.com/ollama/ollama/api"
	"github.com/stretchr/testify/require"

	"github.com/assay/assay"
	"github.com/assay/assay/adapter"
)

type ollamaSession struct {
	client  *api.Client
	request api.ChatRequest
}

func openOllama(t *testing.T, base, model string, req *assay.Request) session {
	options := api.Options{Runner: api.Runner{NumCtx: window}, NumPredict: req.MaxTokens}
	r := api.ChatRequest{Model: model, Format: req.Schema, Truncate: new(false), Shift: new(false)}
	if req.System != "" {
		r.Messages = append(r.Messages, api.Message{Role: "system", Content: req.System})
	}
	user := api.Message{Role: "user", Content: req.Messages[0].Text}
	for _, image := range req.Messages[0].Images {
		user.Images = append(user.Images, image.Data)
	}
	r.Messages = append(r.Messages, user)
	if req.Temperature != nil {
		options.Temperature = float32(*req.Temperature)
	}
	r.Options = parse(t, encode(t, options))
	if req.TokenProbs {
		r.Logprobs, r.TopLogprobs = true, rivals
	}
	for _, tool := range req.Tools {
		function := api.ToolFunction{Name: tool.Name, Description: tool.Description}
		require.NoError(t, json.Unmarshal(tool.Schema, &function.Parameters))
		r.Tools = append(r.Tools, api.Tool{Type: "function", Function: function})
	}
	address, err := url.Parse(base)
	require.NoError(t, err)
	return &ollamaSession{api.NewClient(address, http.DefaultClient), r}
}

func (s *ollamaSession) ask(ctx context.Context, emit func(string)) (*reading, error) {
	s.request.Stream = new(emit != nil)
	var last api.ChatResponse
	got, said := &reading{}, api.Message{Role: "assistant"}
	err := s.client.Chat(ctx, &s.request, func(r api.ChatResponse) error {
		if last = r; emit != nil {
			emit(r.Message.Content)
		}
		said.Content, said.ToolCalls = said.Content+r.Message.Content, append(said.ToolCalls, r.Message.ToolCalls...)
		for _, token := range r.Logprobs {
			got.token(token.Token, token.Logprob)
		}
		return nil
	})
	if e, ok := errors.AsType[api.StatusError](err); ok {
		return nil, adapter.HTTPError(e.StatusCode, nil, []byte(e.ErrorMessage))
	}
	if e, ok := errors.AsType[api.AuthorizationError](err); ok {
		return nil, adapter.HTTPError(e.StatusCode, nil, nil)
	}
	switch {
	case err != nil:
		return nil, connectionError(err)
	case !last.Done:
		return nil, errNoEnd
	case last.DoneReason == "length":
		return nil, assay.Errorf(assay.KindTruncated, "length")
	}
	s.request.Messages = append(s.request.Messages, said)
	got.Model, got.Text = last.Model, said.Content
	got.Usage = counts{
		Input: int64(last.PromptEvalCount), Cached: int64(*last.PromptEvalCachedCount), Output: int64(last.EvalCount),
	}
	for _, call := range said.ToolCalls {
		got.call(call.ID, call.Function.Name, call.Function.Arguments.String())
	}
	return got, nil
}

func (s *ollamaSession) answer(results []assay.ToolResult) {
	for _, result := range results {
		s.request.Messages = append(s.request.Messages, api.Message{
			Role: "tool", Content: outcome(result), ToolName: result.Name, ToolCallID: result.ID,
		})
	}
}
