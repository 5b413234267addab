package sdks_test

import (
	"context"
	"encoding/json"
	"net/http"
	"testing"

	"github.com/stretchr/testify/require"
	"golang.org/x/oauth2"
	"google.golang.org/genai"

	"github.com/assay/assay"
)

func geminiClient(t *testing.T, url string) *genai.Client {
	client, err := genai.NewClient(t.Context(), &genai.ClientConfig{
		Backend: genai.BackendGeminiAPI, APIKey: secret, HTTPOptions: genai.HTTPOptions{BaseURL: url},
	})
	require.NoError(t, err)
	return client
}

func openGemini(t *testing.T, url, model string, req *assay.Request) session {
	return gemini(geminiClient(t, url), model, req)
}

func openVertexGemini(t *testing.T, url, model string, req *assay.Request) session {
	// With a client of our own, the SDK does not look for credentials.
	bearer := &oauth2.Transport{Source: oauth2.StaticTokenSource(&oauth2.Token{AccessToken: secret})}
	client, err := genai.NewClient(t.Context(), &genai.ClientConfig{
		Backend: genai.BackendVertexAI, Project: project, Location: region, HTTPClient: &http.Client{Transport: bearer},
		HTTPOptions: genai.HTTPOptions{BaseURL: url, APIVersion: "v1"},
	})
	require.NoError(t, err)
	return gemini(client, model, req)
}

type geminiSession struct {
	client   *genai.Client
	model    string
	config   *genai.GenerateContentConfig
	contents []*genai.Content
}

func gemini(client *genai.Client, model string, req *assay.Request) session {
	config := &genai.GenerateContentConfig{MaxOutputTokens: int32(req.MaxTokens)}
	if req.System != "" {
		config.SystemInstruction = &genai.Content{Parts: []*genai.Part{genai.NewPartFromText(req.System)}}
	}
	var parts []*genai.Part
	for _, image := range req.Messages[0].Images {
		parts = append(parts, genai.NewPartFromBytes(image.Data, image.MediaType))
	}
	parts = append(parts, genai.NewPartFromText(req.Messages[0].Text))
	if req.Temperature != nil {
		config.Temperature = new(float32(*req.Temperature))
	}
	if req.TokenProbs {
		config.ResponseLogprobs, config.Logprobs = true, new(int32(rivals))
	}
	if req.Schema != nil {
		config.ResponseMIMEType, config.ResponseJsonSchema = "application/json", req.Schema
	}
	var functions []*genai.FunctionDeclaration
	for _, tool := range req.Tools {
		functions = append(functions, &genai.FunctionDeclaration{
			Name: tool.Name, Description: tool.Description, ParametersJsonSchema: tool.Schema,
		})
		config.Tools = []*genai.Tool{{FunctionDeclarations: functions}}
	}
	return &geminiSession{client, model, config, []*genai.Content{genai.NewContentFromParts(parts, genai.RoleUser)}}
}

// stream returns the last partial reply, with the parts of all of them.
func (s *geminiSession) stream(ctx context.Context, emit func(string)) (*genai.GenerateContentResponse, error) {
	var parts []*genai.Part
	for r, err := range s.client.Models.GenerateContentStream(ctx, s.model, s.contents, s.config) {
		if err != nil {
			return nil, err
		}
		candidate := r.Candidates[0]
		for _, part := range candidate.Content.Parts {
			emit(part.Text)
			if n := len(parts); n > 0 && part.Text != "" && parts[n-1].Text != "" {
				parts[n-1].Text += part.Text
			} else {
				parts = append(parts, part)
			}
		}
		if candidate.FinishReason != "" {
			candidate.Content.Parts = parts
			return r, nil
		}
	}
	return nil, errNoEnd
}

func (s *geminiSession) ask(ctx context.Context, emit func(string)) (*reading, error) {
	var r *genai.GenerateContentResponse
	var err error
	if emit == nil {
		r, err = s.client.Models.GenerateContent(ctx, s.model, s.contents, s.config)
	} else {
		r, err = s.stream(ctx, emit)
	}
	if err != nil {
		return nil, geminiError(err)
	}
	if err := geminiEnding(r); err != nil {
		return nil, err
	}
	candidate, u := r.Candidates[0], r.UsageMetadata
	s.contents = append(s.contents, candidate.Content)
	got := &reading{Model: r.ModelVersion, Usage: counts{
		Input: int64(u.PromptTokenCount), Cached: int64(u.CachedContentTokenCount),
		Output: int64(u.CandidatesTokenCount + u.ThoughtsTokenCount), Reasoning: int64(u.ThoughtsTokenCount),
	}}
	for _, part := range candidate.Content.Parts {
		if got.Text += part.Text; part.FunctionCall != nil {
			arguments, _ := json.Marshal(part.FunctionCall.Args)
			got.call(part.FunctionCall.ID, part.FunctionCall.Name, string(arguments))
		}
	}
	if candidate.LogprobsResult != nil {
		for _, token := range candidate.LogprobsResult.ChosenCandidates {
			got.token(token.Token, float64(token.LogProbability))
		}
	}
	return got, nil
}

func (s *geminiSession) answer(results []assay.ToolResult) {
	var parts []*genai.Part
	for _, result := range results {
		key := map[bool]string{false: "output", true: "error"}[result.Failed]
		part := genai.NewPartFromFunctionResponse(result.Name, map[string]any{key: result.Text})
		part.FunctionResponse.ID = result.ID
		parts = append(parts, part)
	}
	s.contents = append(s.contents, genai.NewContentFromParts(parts, genai.RoleUser))
}
