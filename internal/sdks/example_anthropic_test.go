package sdks_test

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/anthropics/anthropic-sdk-go/v2"
	"github.com/anthropics/anthropic-sdk-go/v2/option"

	"github.com/assay/assay"
	"github.com/assay/assay/adapter"
	"github.com/assay/assay/assaytest"
)

// anthropicError also reads an error in a stream, whose status is 200.
func anthropicError(err error) error {
	if e, ok := errors.AsType[*anthropic.Error](err); ok {
		return adapter.HTTPError(e.StatusCode, e.Response.Header, []byte(e.RawJSON()))
	}
	return connectionError(err)
}

// anthropicEnding returns nil only for a whole reply.
func anthropicEnding(reason anthropic.StopReason) error {
	switch reason {
	case anthropic.StopReasonEndTurn, anthropic.StopReasonToolUse:
		return nil
	case anthropic.StopReasonMaxTokens:
		return assay.Errorf(assay.KindTruncated, "the reply reached its cap")
	case anthropic.StopReasonRefusal:
		return assay.Errorf(assay.KindRefused, "the model declined")
	}
	return assay.Errorf(assay.KindInvalidResponse, "the reply stopped with %q", reason)
}

func anthropicProvider(client anthropic.Client, model string) assay.Provider {
	return assay.ProviderFunc(func(ctx context.Context, req *assay.Request) (*assay.Response, error) {
		system, err := instructions(req)
		if err != nil {
			return nil, err
		}
		params := anthropic.MessageNewParams{Model: model, MaxTokens: int64(cmp.Or(req.MaxTokens, 8192))}
		if system != "" {
			params.System = []anthropic.TextBlockParam{{Text: system}}
		}
		for _, m := range req.Messages {
			message := anthropic.NewUserMessage(anthropic.NewTextBlock(m.Text))
			if m.Role == assay.RoleAssistant {
				message = anthropic.NewAssistantMessage(anthropic.NewTextBlock(m.Text))
			}
			params.Messages = append(params.Messages, message)
		}
		r, err := client.Messages.New(ctx, params, option.WithMaxRetries(0))
		if err != nil {
			return nil, anthropicError(err)
		}
		var text strings.Builder
		for _, block := range r.Content {
			text.WriteString(block.Text)
		}
		input := r.Usage.InputTokens + r.Usage.CacheReadInputTokens + r.Usage.CacheCreationInputTokens
		return finish(text.String(), input, r.Usage.OutputTokens, anthropicEnding(r.StopReason))
	})
}

func Example_anthropic() {
	ctx, req := context.Background(), &assay.Request{Messages: []assay.Message{{Text: "Wo steht das Labor?"}}}
	srv := assaytest.NewServer(assaytest.Reply("In Bremen."))
	defer srv.Close()
	client := anthropic.NewClient(option.WithoutEnvironmentDefaults(),
		option.WithBaseURL(srv.URL), option.WithAPIKey("key"))
	model := anthropicProvider(client, "claude")

	srv.SetFault(assaytest.Fault{Kind: assaytest.FaultRateLimit, Wait: 3 * time.Second, Calls: 1})
	_, err := model.Generate(ctx, req)
	resp, _ := model.Generate(ctx, req)
	fmt.Println(assay.KindOf(err), assay.Wrap(err).RetryAfter, resp.Text)
	// Output: rate_limit 3s In Bremen.
}
