package gemini

import (
	"encoding/json"
	"net/http"
	"net/url"
	"strings"

	"github.com/assay/assay"
	"github.com/assay/assay/internal/wire"
)

// foreignSignature is Google's stand-in for a call that another model made.
const foreignSignature = "skip_thought_signature_validator"

type codec struct {
	model  string
	vertex *wire.Vertex
}

func (c codec) Endpoint(u *url.URL, key string, header http.Header) {
	if c.vertex == nil && !strings.Contains(u.Path, "/v1") {
		u.Path += "/v1beta"
	}
	switch {
	case c.vertex != nil:
		u.Path = c.vertex.Path(u.Path, "google", c.model)
	case strings.HasPrefix(c.model, "tunedModels/"):
		u.Path += "/" + c.model
	default:
		u.Path += "/models/" + strings.TrimPrefix(c.model, "models/")
	}
	u.Path += ":generateContent"
	if key != "" {
		header.Set("X-Goog-Api-Key", key)
	}
}

func (codec) Encode(call *wire.Call) wire.Object {
	if call.Streamed() {
		query := call.URL.Query()
		query.Set("alt", "sse")
		call.URL.RawQuery = query.Encode()
		call.URL.Path = strings.TrimSuffix(call.URL.Path, ":generateContent") + ":streamGenerateContent"
	}
	config := wire.Object{}
	var schema json.RawMessage
	if len(call.Tools) == 0 && call.Structured() { // Most models reject JSON mode beside tools.
		config["responseMimeType"] = "application/json"
		schema = call.Render(wire.Gemini)
	}
	if schema != nil {
		config["responseJsonSchema"] = schema
	} else {
		call.PromptSchema()
	}
	if call.Temperature != nil {
		config["temperature"] = *call.Temperature
	}
	if call.MaxTokens > 0 {
		config["maxOutputTokens"] = call.MaxTokens
	}
	if call.WantsTokens() {
		config["responseLogprobs"], config["logprobs"] = true, wire.TopTokens
	}
	var contents, tools []wire.Object
	for _, m := range call.Turns() {
		role := "user"
		if m.Role == assay.RoleAssistant {
			role = "model"
		}
		contents = append(contents, wire.Object{"role": role, "parts": parts(m)})
	}
	body := wire.Object{"contents": contents, "generationConfig": config}
	if call.System != "" {
		body["systemInstruction"] = wire.Object{"parts": []wire.Object{{"text": call.System}}}
	}
	for _, tool := range call.Tools {
		tools = append(tools, wire.Declare(tool, "parametersJsonSchema"))
		body["tools"] = []wire.Object{{"functionDeclarations": tools}}
	}
	return body
}

func parts(m assay.Message) []wire.Object {
	var all []wire.Object
	for _, result := range m.ToolResults {
		outcome := wire.Object{"output": result.Text}
		if result.Failed {
			outcome = wire.Object{"error": result.Text}
		}
		response := withID(result.ID, wire.Object{"name": result.Name, "response": outcome})
		all = append(all, wire.Object{"functionResponse": response})
	}
	for _, image := range m.Images {
		all = append(all, wire.Object{"inlineData": wire.Object{"mimeType": image.MediaType, "data": image.Data}})
	}
	if m.Text != "" {
		all = append(all, wire.Object{"text": m.Text})
	}
	for i, call := range m.ToolCalls {
		function := wire.Object{"name": call.Name, "args": wire.Arguments(call)}
		part := wire.Object{"functionCall": withID(call.ID, function)}
		if call.Signature != "" && !strings.ContainsAny(call.Signature[:1], "[{") { // JSON is another vendor's.
			part["thoughtSignature"] = call.Signature
		} else if i == 0 {
			part["thoughtSignature"] = foreignSignature
		}
		all = append(all, part)
	}
	return all
}

// withID adds the id, unless the adapter made it up for a call that had none.
func withID(id string, fields wire.Object) wire.Object {
	if id != "" && !strings.HasPrefix(id, wire.OwnID) {
		fields["id"] = id
	}
	return fields
}

type reply struct {
	ModelVersion   string
	Candidates     []candidate
	PromptFeedback struct{ BlockReason string }
	UsageMetadata  struct {
		PromptTokenCount, ToolUsePromptTokenCount, CachedContentTokenCount, CandidatesTokenCount, ThoughtsTokenCount int
	}
}

type candidate struct {
	Index          int
	Content        struct{ Parts []part }
	FinishReason   string
	LogProbsResult tokens
}

type part struct {
	Text, ThoughtSignature string
	Thought                bool
	FunctionCall           *struct {
		ID, Name string
		Args     json.RawMessage
	}
}

func (r *reply) blocked() bool {
	return r.PromptFeedback.BlockReason != "" && r.PromptFeedback.BlockReason != "BLOCK_REASON_UNSPECIFIED"
}

type tokens struct {
	ChosenCandidates []wire.Sampled
	TopCandidates    []struct{ Candidates []wire.Sampled }
}

func (t tokens) sampled() []wire.Sampled {
	for i := range min(len(t.ChosenCandidates), len(t.TopCandidates)) {
		t.ChosenCandidates[i].Top = t.TopCandidates[i].Candidates
	}
	return t.ChosenCandidates
}

func (codec) Decode(_ *wire.Call, body []byte) (assay.Response, error) {
	var r reply
	if err := json.Unmarshal(body, &r); err != nil {
		return assay.Response{}, err
	}
	return r.response()
}

func (r *reply) response() (assay.Response, error) {
	u := r.UsageMetadata
	resp := assay.Response{AnsweringModel: r.ModelVersion, Usage: assay.Usage{
		InputTokens: u.PromptTokenCount + u.ToolUsePromptTokenCount, CachedTokens: u.CachedContentTokenCount,
		OutputTokens: u.CandidatesTokenCount + u.ThoughtsTokenCount, ReasoningTokens: u.ThoughtsTokenCount,
	}}
	if r.blocked() {
		return resp, wire.Stopped(assay.KindRefused, r.PromptFeedback.BlockReason)
	}
	if len(r.Candidates) == 0 {
		return resp, wire.Fail(assay.KindInvalidResponse, "the reply has no candidates")
	}
	switch reason := r.Candidates[0].FinishReason; reason {
	case "STOP":
	case "MAX_TOKENS", "CONTINUATION":
		return resp, wire.Stopped(assay.KindTruncated, reason)
	case "SAFETY", "RECITATION", "BLOCKLIST", "PROHIBITED_CONTENT", "SPII", "LANGUAGE", "ESCALATION", "MODEL_ARMOR",
		"IMAGE_SAFETY", "IMAGE_PROHIBITED_CONTENT", "IMAGE_RECITATION":
		return resp, wire.Stopped(assay.KindRefused, reason)
	case "PUP_LIMITED_DISABLED": // The account is restricted.
		return resp, wire.Stopped(assay.KindAuth, reason)
	case "MISSING_THOUGHT_SIGNATURE":
		return resp, wire.Stopped(assay.KindBadRequest, reason)
	default:
		return resp, wire.Stopped("", reason)
	}
	var text strings.Builder
	for _, part := range r.Candidates[0].Content.Parts {
		if call := part.FunctionCall; call != nil {
			resp.ToolCalls = append(resp.ToolCalls, assay.ToolCall{
				ID: call.ID, Name: call.Name, Arguments: wire.ArgumentText(call.Args), Signature: part.ThoughtSignature,
			})
		} else if !part.Thought {
			text.WriteString(part.Text)
		}
	}
	resp.Text = text.String()
	resp.Tokens = wire.Align(resp.Text, r.Candidates[0].LogProbsResult.sampled())
	return resp, nil
}
