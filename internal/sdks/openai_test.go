package sdks_test

import (
	"context"
	"net/http"
	"testing"

	"github.com/openai/openai-go/v3"
	"github.com/openai/openai-go/v3/option"
	"github.com/openai/openai-go/v3/responses"

	"github.com/assay/assay"
	"github.com/assay/assay/adapter"
)

func openAIClient(url string) openai.Client {
	return openai.NewClient(option.WithBaseURL(url+"/v1"), option.WithAPIKey(secret), option.WithMaxRetries(0))
}

type chatSession struct {
	client openai.Client
	params openai.ChatCompletionNewParams
}

func openChat(t *testing.T, url, model string, req *assay.Request) session {
	p := openai.ChatCompletionNewParams{Model: model, MaxCompletionTokens: openai.Int(int64(req.MaxTokens))}
	if req.System != "" {
		p.Messages, p.PromptCacheKey = append(p.Messages, openai.SystemMessage(req.System)), openai.String(masked)
	}
	first := req.Messages[0]
	user := openai.UserMessage(first.Text)
	for _, image := range first.Images {
		user = openai.UserMessage([]openai.ChatCompletionContentPartUnionParam{
			openai.ImageContentPart(openai.ChatCompletionContentPartImageImageURLParam{URL: dataURL(image)}),
			openai.TextContentPart(first.Text),
		})
	}
	p.Messages = append(p.Messages, user)
	if req.Temperature != nil {
		p.Temperature = openai.Float(*req.Temperature)
	}
	if req.TokenProbs {
		p.Logprobs, p.TopLogprobs = openai.Bool(true), openai.Int(rivals)
	}
	if req.Schema != nil {
		p.ResponseFormat.OfJSONSchema = &openai.ResponseFormatJSONSchemaParam{
			JSONSchema: openai.ResponseFormatJSONSchemaJSONSchemaParam{
				Name: "answer", Strict: openai.Bool(true), Schema: req.Schema,
			},
		}
	}
	for _, tool := range req.Tools {
		p.Tools = append(p.Tools, openai.ChatCompletionFunctionTool(openai.FunctionDefinitionParam{
			Name: tool.Name, Description: openai.String(tool.Description), Parameters: parse(t, tool.Schema),
		}))
	}
	return &chatSession{openAIClient(url), p}
}

func (s *chatSession) stream(ctx context.Context, emit func(string)) (*openai.ChatCompletion, error) {
	s.params.StreamOptions.IncludeUsage = openai.Bool(true)
	stream := s.client.Chat.Completions.NewStreaming(ctx, s.params)
	defer stream.Close()
	var whole openai.ChatCompletionAccumulator
	for stream.Next() {
		if !whole.AddChunk(stream.Current()) {
			return nil, errOutOfOrder
		}
		whole.Usage = stream.Current().Usage // The accumulator leaves out cache writes.
		for _, choice := range stream.Current().Choices {
			emit(choice.Delta.Content)
		}
	}
	if stream.Err() == nil && (len(whole.Choices) == 0 || whole.Choices[0].FinishReason == "") {
		return nil, errNoEnd
	}
	return &whole.ChatCompletion, stream.Err()
}

func (s *chatSession) ask(ctx context.Context, emit func(string)) (*reading, error) {
	var r *openai.ChatCompletion
	var err error
	if emit == nil {
		r, err = s.client.Chat.Completions.New(ctx, s.params)
	} else {
		r, err = s.stream(ctx, emit)
	}
	if err != nil {
		return nil, openAIError(err)
	}
	choice, u := r.Choices[0], r.Usage
	switch choice.FinishReason {
	case "length":
		return nil, assay.Errorf(assay.KindTruncated, "length")
	case "content_filter":
		return nil, assay.Errorf(assay.KindRefused, "content_filter")
	}
	s.params.Messages = append(s.params.Messages, choice.Message.ToParam())
	got := &reading{Model: r.Model, Text: choice.Message.Content, Usage: counts{
		u.PromptTokens, u.PromptTokensDetails.CachedTokens, u.PromptTokensDetails.CacheWriteTokens,
		u.CompletionTokens, u.CompletionTokensDetails.ReasoningTokens,
	}}
	for _, call := range choice.Message.ToolCalls {
		got.call(call.ID, call.Function.Name, call.Function.Arguments)
	}
	for _, token := range choice.Logprobs.Content {
		got.token(token.Token, token.Logprob)
	}
	return got, nil
}

func (s *chatSession) answer(results []assay.ToolResult) {
	for _, result := range results {
		s.params.Messages = append(s.params.Messages, openai.ToolMessage(outcome(result), result.ID))
	}
}

type responsesSession struct {
	client openai.Client
	params responses.ResponseNewParams
}

func openResponses(t *testing.T, url, model string, req *assay.Request) session {
	p := responses.ResponseNewParams{
		Model: model, Store: openai.Bool(false), MaxOutputTokens: openai.Int(int64(req.MaxTokens)),
	}
	if req.System != "" {
		p.Instructions, p.PromptCacheKey = openai.String(req.System), openai.String(masked)
	}
	first := req.Messages[0]
	user := responses.ResponseInputItemParamOfMessage(first.Text, responses.EasyInputMessageRoleUser)
	for _, image := range first.Images {
		part := responses.ResponseInputContentParamOfInputImage(responses.ResponseInputImageDetailAuto)
		part.OfInputImage.ImageURL = openai.String(dataURL(image))
		user = responses.ResponseInputItemParamOfMessage(responses.ResponseInputMessageContentListParam{
			part, responses.ResponseInputContentParamOfInputText(first.Text),
		}, responses.EasyInputMessageRoleUser)
	}
	p.Input.OfInputItemList = responses.ResponseInputParam{user}
	if req.Temperature != nil {
		p.Temperature = openai.Float(*req.Temperature)
	}
	if req.TokenProbs {
		p.Include = append(p.Include, responses.ResponseIncludableMessageOutputTextLogprobs)
		p.TopLogprobs = openai.Int(rivals)
	}
	if req.Schema != nil {
		p.Text.Format.OfJSONSchema = &responses.ResponseFormatTextJSONSchemaConfigParam{
			Name: "answer", Strict: openai.Bool(true), Schema: parse(t, req.Schema),
		}
	}
	if req.Tools != nil {
		p.Include = append(p.Include, responses.ResponseIncludableReasoningEncryptedContent)
	}
	for _, tool := range req.Tools {
		function := responses.ToolParamOfFunction(tool.Name, parse(t, tool.Schema), false)
		function.OfFunction.Description = openai.String(tool.Description)
		p.Tools = append(p.Tools, function)
	}
	return &responsesSession{openAIClient(url), p}
}

func (s *responsesSession) stream(ctx context.Context, emit func(string)) (*responses.Response, error) {
	stream := s.client.Responses.NewStreaming(ctx, s.params)
	defer stream.Close()
	arguments := map[int64]string{}
	for sequence := int64(0); stream.Next(); sequence++ {
		if stream.Current().SequenceNumber != sequence {
			return nil, errOutOfOrder
		}
		switch event := stream.Current().AsAny().(type) {
		case responses.ResponseTextDeltaEvent:
			emit(event.Delta)
		case responses.ResponseFunctionCallArgumentsDeltaEvent:
			arguments[event.OutputIndex] += event.Delta
		case responses.ResponseErrorEvent:
			return nil, adapter.HTTPError(http.StatusOK, nil, []byte(event.RawJSON()))
		case responses.ResponseFailedEvent:
			return &event.Response, nil
		case responses.ResponseIncompleteEvent:
			return &event.Response, nil
		case responses.ResponseCompletedEvent:
			for i, item := range event.Response.Output {
				if arguments[int64(i)] != item.Arguments.OfString {
					return nil, errOutOfOrder
				}
			}
			return &event.Response, nil
		}
	}
	if stream.Err() == nil {
		return nil, errNoEnd
	}
	return nil, stream.Err()
}

func (s *responsesSession) ask(ctx context.Context, emit func(string)) (*reading, error) {
	var r *responses.Response
	var err error
	if emit == nil {
		r, err = s.client.Responses.New(ctx, s.params)
	} else {
		r, err = s.stream(ctx, emit)
	}
	if err != nil {
		return nil, openAIError(err)
	}
	if err := openAIEnding(r); err != nil {
		return nil, err
	}
	u := r.Usage
	got := &reading{Model: r.Model, Text: r.OutputText(), Usage: counts{
		u.InputTokens, u.InputTokensDetails.CachedTokens, u.InputTokensDetails.CacheWriteTokens,
		u.OutputTokens, u.OutputTokensDetails.ReasoningTokens,
	}}
	for _, item := range r.Output {
		var again responses.ResponseInputItemUnionParam
		switch item := item.AsAny().(type) {
		case responses.ResponseReasoningItem:
			again.OfReasoning = new(item.ToParam())
		case responses.ResponseFunctionToolCall:
			again.OfFunctionCall = new(item.ToParam())
			got.call(item.CallID, item.Name, item.Arguments)
		case responses.ResponseOutputMessage:
			again.OfOutputMessage = new(item.ToParam())
			for _, token := range item.Content[0].Logprobs {
				got.token(token.Token, token.Logprob)
			}
		}
		s.params.Input.OfInputItemList = append(s.params.Input.OfInputItemList, again)
	}
	return got, nil
}

func (s *responsesSession) answer(results []assay.ToolResult) {
	for _, result := range results {
		item := responses.ResponseInputItemParamOfFunctionCallOutput(outcome(result))
		item.OfFunctionCallOutput.CallID = openai.String(result.ID)
		s.params.Input.OfInputItemList = append(s.params.Input.OfInputItemList, item)
	}
}
