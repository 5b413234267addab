package sdks_test

import (
	"context"
	"encoding/base64"
	"encoding/json"
	"testing"

	"github.com/anthropics/anthropic-sdk-go/v2"
	"github.com/anthropics/anthropic-sdk-go/v2/bedrock"
	"github.com/anthropics/anthropic-sdk-go/v2/option"
	"github.com/anthropics/anthropic-sdk-go/v2/vertex"
	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/stretchr/testify/require"
	"golang.org/x/oauth2"
	"golang.org/x/oauth2/google"

	"github.com/assay/assay"
)

// The adapter keeps to the versions of the API that version 1 of the SDK sends.

func openAnthropic(t *testing.T, url, model string, req *assay.Request) session {
	return claude(t, url, model, req, "2023-06-01", option.WithoutEnvironmentDefaults(), option.WithAPIKey(secret))
}

func openBedrock(t *testing.T, url, model string, req *assay.Request) session {
	config := aws.Config{Region: "eu-central-1", BearerAuthTokenProvider: bedrock.NewStaticBearerTokenProvider(secret)}
	return claude(t, url, model, req, "bedrock-2023-05-31", bedrock.WithConfig(config))
}

func openVertexClaude(t *testing.T, url, model string, req *assay.Request) session {
	credentials := &google.Credentials{TokenSource: oauth2.StaticTokenSource(&oauth2.Token{AccessToken: secret})}
	cloud := vertex.WithCredentials(t.Context(), region, project, credentials)
	return claude(t, url, model, req, "vertex-2023-10-16", cloud)
}

type claudeSession struct {
	client anthropic.Client
	params anthropic.MessageNewParams
}

func claude(t *testing.T, url, model string, req *assay.Request, version string, opts ...option.RequestOption) session {
	p := anthropic.MessageNewParams{Model: model, MaxTokens: int64(req.MaxTokens)}
	if req.System != "" {
		p.System = []anthropic.TextBlockParam{{Text: req.System}}
		p.System[0].CacheControl = anthropic.NewCacheControlEphemeralParam()
	}
	var blocks []anthropic.ContentBlockParamUnion
	for _, image := range req.Messages[0].Images {
		data := base64.StdEncoding.EncodeToString(image.Data)
		blocks = append(blocks, anthropic.NewImageBlockBase64(image.MediaType, data))
	}
	blocks = append(blocks, anthropic.NewTextBlock(req.Messages[0].Text))
	p.Messages = append(p.Messages, anthropic.NewUserMessage(blocks...))
	if req.Temperature != nil { // Only the earlier versions have it.
		opts = append(opts, option.WithJSONSet("temperature", *req.Temperature))
	}
	if req.Schema != nil {
		p.OutputConfig.Format.Schema = parse(t, req.Schema)
	}
	for _, tool := range req.Tools {
		declared := &anthropic.ToolParam{Name: tool.Name, Description: anthropic.String(tool.Description)}
		require.NoError(t, json.Unmarshal(tool.Schema, &declared.InputSchema))
		p.Tools = append(p.Tools, anthropic.ToolUnionParam{OfTool: declared})
	}
	opts = append(opts, option.WithHeader("Anthropic-Version", version), option.WithMaxRetries(0))
	opts = append(opts, option.WithBaseURL(url)) // It comes last, since a cloud's option sets its own.
	return &claudeSession{anthropic.NewClient(opts...), p}
}

func (s *claudeSession) stream(ctx context.Context, emit func(string)) (*anthropic.Message, error) {
	stream := s.client.Messages.NewStreaming(ctx, s.params)
	defer stream.Close()
	var whole anthropic.Message
	for stream.Next() {
		if err := whole.Accumulate(stream.Current()); err != nil {
			return nil, err
		}
		switch event := stream.Current().AsAny().(type) {
		case anthropic.ContentBlockDeltaEvent:
			emit(event.Delta.Text)
		case anthropic.MessageStopEvent:
			return &whole, nil
		}
	}
	if stream.Err() == nil {
		return nil, errNoEnd
	}
	return nil, stream.Err()
}

func (s *claudeSession) ask(ctx context.Context, emit func(string)) (*reading, error) {
	var m *anthropic.Message
	var err error
	if emit == nil {
		m, err = s.client.Messages.New(ctx, s.params)
	} else {
		m, err = s.stream(ctx, emit)
	}
	if err != nil {
		return nil, anthropicError(err)
	}
	if err := anthropicEnding(m.StopReason); err != nil {
		return nil, err
	}
	s.params.Messages = append(s.params.Messages, m.ToParam())
	u := m.Usage
	got := &reading{Model: m.Model, Usage: counts{
		u.InputTokens + u.CacheReadInputTokens + u.CacheCreationInputTokens, u.CacheReadInputTokens,
		u.CacheCreationInputTokens, u.OutputTokens, u.OutputTokensDetails.ThinkingTokens,
	}}
	for _, block := range m.Content {
		if got.Text += block.Text; block.Type == "tool_use" {
			got.call(block.ID, block.Name, string(block.Input))
		}
	}
	return got, nil
}

func (s *claudeSession) answer(results []assay.ToolResult) {
	var blocks []anthropic.ContentBlockParamUnion
	for _, result := range results {
		blocks = append(blocks, anthropic.NewToolResultBlock(result.ID, result.Text, result.Failed))
	}
	s.params.Messages = append(s.params.Messages, anthropic.NewUserMessage(blocks...))
}
