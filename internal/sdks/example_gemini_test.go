package sdks_test

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log"
	"time"

	"google.golang.org/genai"

	"github.com/assay/assay"
	"github.com/assay/assay/adapter"
	"github.com/assay/assay/assaytest"
)

// geminiError needs no headers, since the wait is among the error's details.
func geminiError(err error) error {
	if e, ok := errors.AsType[genai.APIError](err); ok {
		body, _ := json.Marshal(e) // It came from JSON.
		return adapter.HTTPError(e.Code, nil, body)
	}
	return connectionError(err)
}

// geminiEnding returns nil only for a whole reply.
func geminiEnding(r *genai.GenerateContentResponse) error {
	if r.PromptFeedback != nil && r.PromptFeedback.BlockReason != "" {
		return assay.Errorf(assay.KindRefused, "the content filter stopped the prompt")
	}
	if len(r.Candidates) == 0 {
		return assay.Errorf(assay.KindInvalidResponse, "the reply is empty")
	}
	switch reason := r.Candidates[0].FinishReason; reason {
	case genai.FinishReasonStop:
		return nil
	case genai.FinishReasonMaxTokens:
		return assay.Errorf(assay.KindTruncated, "the reply reached its cap")
	case genai.FinishReasonSafety, genai.FinishReasonRecitation, genai.FinishReasonProhibitedContent:
		return assay.Errorf(assay.KindRefused, "the content filter stopped the reply")
	default:
		return assay.Errorf(assay.KindInvalidResponse, "the reply stopped with %q", reason)
	}
}

func geminiProvider(client *genai.Client, model string) assay.Provider {
	return assay.ProviderFunc(func(ctx context.Context, req *assay.Request) (*assay.Response, error) {
		system, err := instructions(req)
		if err != nil {
			return nil, err
		}
		config := &genai.GenerateContentConfig{MaxOutputTokens: int32(req.MaxTokens)}
		if system != "" {
			config.SystemInstruction = genai.NewContentFromText(system, genai.RoleUser)
		}
		var contents []*genai.Content
		for _, m := range req.Messages {
			content := genai.NewContentFromText(m.Text, genai.RoleUser)
			if m.Role == assay.RoleAssistant {
				content.Role = genai.RoleModel
			}
			contents = append(contents, content)
		}
		r, err := client.Models.GenerateContent(ctx, model, contents, config) // It retries only if told to.
		if err != nil {
			return nil, geminiError(err)
		}
		u := cmp.Or(r.UsageMetadata, &genai.GenerateContentResponseUsageMetadata{})
		output := u.CandidatesTokenCount + u.ThoughtsTokenCount
		return finish(r.Text(), int64(u.PromptTokenCount), int64(output), geminiEnding(r))
	})
}

func Example_gemini() {
	ctx, req := context.Background(), &assay.Request{Messages: []assay.Message{{Text: "Wo steht das Labor?"}}}
	srv := assaytest.NewServer(assaytest.Reply("In Bremen."))
	defer srv.Close()
	client, err := genai.NewClient(ctx, &genai.ClientConfig{
		Backend: genai.BackendGeminiAPI, APIKey: "key", HTTPOptions: genai.HTTPOptions{BaseURL: srv.URL},
	})
	if err != nil {
		log.Fatal(err)
	}
	model := geminiProvider(client, "gemini")

	srv.SetFault(assaytest.Fault{Kind: assaytest.FaultRateLimit, Wait: 3 * time.Second, Calls: 1})
	_, err = model.Generate(ctx, req)
	resp, _ := model.Generate(ctx, req)
	fmt.Println(assay.KindOf(err), assay.Wrap(err).RetryAfter, resp.Text)
	// Output: rate_limit 3s In Bremen.
}
