package sdks_test

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"time"

	"github.com/openai/openai-go/v3"
	"github.com/openai/openai-go/v3/option"
	"github.com/openai/openai-go/v3/packages/ssestream"
	"github.com/openai/openai-go/v3/responses"

	"github.com/assay/assay"
	"github.com/assay/assay/adapter"
	"github.com/assay/assay/assaytest"
)

func openAIError(err error) error {
	if e, ok := errors.AsType[*openai.Error](err); ok {
		return adapter.HTTPError(e.StatusCode, e.Response.Header, []byte(e.RawJSON()))
	}
	if e, ok := errors.AsType[*ssestream.StreamError](err); ok {
		return adapter.HTTPError(http.StatusOK, nil, e.Event.Data)
	}
	return connectionError(err)
}

// openAIEnding returns nil only for a whole reply.
func openAIEnding(r *responses.Response) error {
	switch {
	case r.Status == responses.ResponseStatusFailed:
		return adapter.HTTPError(http.StatusOK, nil, []byte(r.Error.RawJSON()))
	case r.IncompleteDetails.Reason == "max_output_tokens":
		return assay.Errorf(assay.KindTruncated, "the reply reached its cap")
	case r.IncompleteDetails.Reason == "content_filter":
		return assay.Errorf(assay.KindRefused, "the content filter stopped the reply")
	case r.Status != responses.ResponseStatusCompleted:
		return assay.Errorf(assay.KindInvalidResponse, "the reply is %q", r.Status)
	}
	for _, item := range r.Output {
		if len(item.Content) > 0 && item.Content[0].Type == "refusal" {
			return assay.Errorf(assay.KindRefused, "the model declined")
		}
	}
	return nil
}

func openAIProvider(client openai.Client, model string) assay.Provider {
	return assay.ProviderFunc(func(ctx context.Context, req *assay.Request) (*assay.Response, error) {
		system, err := instructions(req)
		if err != nil {
			return nil, err
		}
		params := responses.ResponseNewParams{Model: model, Store: openai.Bool(false)}
		params.Instructions = openai.String(system)
		for _, m := range req.Messages {
			role := responses.EasyInputMessageRole(cmp.Or(m.Role, assay.RoleUser))
			item := responses.ResponseInputItemParamOfMessage(m.Text, role)
			params.Input.OfInputItemList = append(params.Input.OfInputItemList, item)
		}
		if req.MaxTokens > 0 {
			params.MaxOutputTokens = openai.Int(int64(req.MaxTokens))
		}
		r, err := client.Responses.New(ctx, params, option.WithMaxRetries(0))
		if err != nil {
			return nil, openAIError(err)
		}
		return finish(r.OutputText(), r.Usage.InputTokens, r.Usage.OutputTokens, openAIEnding(r))
	})
}

func Example_openAI() {
	ctx, req := context.Background(), &assay.Request{Messages: []assay.Message{{Text: "Wo steht das Labor?"}}}
	srv := assaytest.NewServer(assaytest.Reply("In Bremen."))
	defer srv.Close()
	model := openAIProvider(openai.NewClient(option.WithBaseURL(srv.URL+"/v1"), option.WithAPIKey("key")), "gpt")

	srv.SetFault(assaytest.Fault{Kind: assaytest.FaultRateLimit, Wait: 3 * time.Second, Calls: 1})
	_, err := model.Generate(ctx, req)
	resp, _ := model.Generate(ctx, req)
	fmt.Println(assay.KindOf(err), assay.Wrap(err).RetryAfter, resp.Text)
	// Output: rate_limit 3s In Bremen.
}
