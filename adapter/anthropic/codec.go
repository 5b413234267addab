package anthropic

import (
	"cmp"
	"encoding/json"
	"net/http"
	"net/url"
	"strings"

	"github.com/assay/assay"
	"github.com/assay/assay/internal/wire"
)

const maxBreakpoints = 4

type codec struct {
	model   string
	cache   bool
	service Service
	vertex  wire.Vertex
}

func (c codec) Endpoint(u *url.URL, key string, header http.Header) {
	name, value := "Authorization", "Bearer "+key
	switch c.service {
	case ServiceBedrock:
		// The id may be an ARN, whose slash and colons stay inside one segment.
		u.RawPath = u.EscapedPath() + "/model/" + strings.ReplaceAll(url.PathEscape(c.model), ":", "%3A") + "/invoke"
		u.Path += "/model/" + c.model + "/invoke"
	case ServiceVertex:
		u.Path = c.vertex.Path(u.Path, "anthropic", c.model) + ":rawPredict"
	default:
		u.Path = strings.TrimSuffix(strings.TrimSuffix(u.Path, "/v1/messages"), "/v1") + "/v1/messages"
		name, value = "X-Api-Key", key
		header.Set("Anthropic-Version", "2023-06-01") // The clouds take it in the body.
	}
	if key != "" {
		header.Set(name, value)
	}
}

// route returns the fields of a body that depend on the service, and sets the call's URL.
func (c codec) route(call *wire.Call) wire.Object {
	body, u := wire.Object{}, &call.URL
	switch c.service {
	case ServiceBedrock:
		if call.Streamed() {
			u.Path, u.RawPath = u.Path+"-with-response-stream", u.RawPath+"-with-response-stream"
		}
		return wire.Object{"anthropic_version": "bedrock-2023-05-31"}
	case ServiceVertex:
		if call.Streamed() {
			u.Path = strings.TrimSuffix(u.Path, ":rawPredict") + ":streamRawPredict"
		}
		body["anthropic_version"] = "vertex-2023-10-16"
	default:
		body["model"] = c.model
	}
	if call.Streamed() {
		body["stream"] = true
	}
	return body
}

func (c codec) Encode(call *wire.Call) wire.Object {
	body := c.route(call)
	body["max_tokens"] = cmp.Or(call.MaxTokens, 8192)
	var schema json.RawMessage
	if call.Structured() {
		schema = call.Render(wire.Anthropic)
	}
	if schema != nil {
		body["output_config"] = wire.Object{"format": wire.Object{"type": "json_schema", "schema": schema}}
	} else {
		call.PromptSchema()
	}
	if call.Temperature != nil {
		body["temperature"] = *call.Temperature
	}
	var tools, turns, breakpoints []wire.Object
	for _, tool := range call.Tools {
		tools = append(tools, wire.Declare(tool, "input_schema"))
		body["tools"] = tools
	}
	if strings.TrimSpace(call.System) != "" {
		system := wire.Object{"type": "text", "text": call.System}
		body["system"], breakpoints = []wire.Object{system}, append(breakpoints, system)
	}
	// A message under another schema misses the cache, so writing it would only cost.
	shared := schema == nil || !call.SchemasVary
	for _, m := range call.Messages {
		content := blocks(m)
		if last, ok := content[len(content)-1].(wire.Object); ok && m.Cache && shared {
			breakpoints = append(breakpoints, last)
		}
		if n := len(turns); n > 0 && turns[n-1]["role"] == m.Role {
			turns[n-1]["content"] = append(turns[n-1]["content"].([]any), content...)
		} else {
			turns = append(turns, wire.Object{"role": m.Role, "content": content})
		}
	}
	body["messages"] = turns
	for i, block := range breakpoints {
		// The first is shared most widely, and the last ones save most.
		if c.cache && (i == 0 || i > len(breakpoints)-maxBreakpoints) {
			block["cache_control"] = wire.Object{"type": "ephemeral"}
		}
	}
	return body
}

// blocks returns the content of m, in the order that the API demands.
func blocks(m assay.Message) []any {
	var content []any
	for _, result := range m.ToolResults {
		content = append(content, wire.Object{
			"type": "tool_result", "tool_use_id": result.ID, "content": result.Text, "is_error": result.Failed,
		})
	}
	for _, image := range m.Images {
		source := wire.Object{"type": "base64", "media_type": image.MediaType, "data": image.Data}
		content = append(content, wire.Object{"type": "image", "source": source})
	}
	text := func(text string) wire.Object { return wire.Object{"type": "text", "text": text} }
	use := func(call assay.ToolCall, _ json.RawMessage) wire.Object {
		return wire.Object{"type": "tool_use", "id": call.ID, "name": call.Name, "input": wire.Arguments(call)}
	}
	return append(content, wire.Replay(m, earlierBlocks(m), text, use)...)
}

// earlierBlocks returns the content of the reply that m came from, if that had thinking.
// Earlier releases kept only the thinking, which then goes first.
func earlierBlocks(m assay.Message) (items []wire.Item) {
	for _, call := range m.ToolCalls {
		var content []json.RawMessage
		if json.Unmarshal([]byte(call.Signature), &content) != nil {
			continue // It is another vendor's.
		}
		for _, raw := range content {
			var b block
			if json.Unmarshal(raw, &b) != nil || b.Type == "text" && b.Text == "" { // The API refuses empty text.
				continue
			}
			if b.Type != "tool_use" {
				b.ID = ""
			}
			items = append(items, wire.Item{Raw: raw, Text: b.Text, CallID: b.ID})
		}
	}
	return items
}

type block struct {
	Type, Text, ID, Name string
	Input                json.RawMessage
}

type reply struct {
	Model      string            `json:"model"`
	Content    []json.RawMessage `json:"content"`
	StopReason string            `json:"stop_reason"`
	Usage      struct {
		Input         int `json:"input_tokens"`
		Cached        int `json:"cache_read_input_tokens"`
		Written       int `json:"cache_creation_input_tokens"`
		Output        int `json:"output_tokens"`
		OutputDetails struct {
			Thinking int `json:"thinking_tokens"`
		} `json:"output_tokens_details"`
	} `json:"usage"`
}

func (codec) Decode(_ *wire.Call, body []byte) (assay.Response, error) {
	var r reply
	if err := json.Unmarshal(body, &r); err != nil {
		return assay.Response{}, err
	}
	return r.response()
}

func (r *reply) response() (assay.Response, error) {
	u := r.Usage
	resp := assay.Response{AnsweringModel: r.Model, Usage: assay.Usage{
		InputTokens: u.Input + u.Cached + u.Written, CachedTokens: u.Cached, CacheWriteTokens: u.Written,
		OutputTokens: u.Output, ReasoningTokens: u.OutputDetails.Thinking,
	}}
	switch r.StopReason {
	case "end_turn", "stop_sequence", "tool_use":
	case "max_tokens", "model_context_window_exceeded":
		return resp, wire.Stopped(assay.KindTruncated, r.StopReason)
	case "refusal":
		return resp, wire.Stopped(assay.KindRefused, r.StopReason)
	default:
		return resp, wire.Stopped("", r.StopReason)
	}
	var text strings.Builder
	thought := false
	for _, raw := range r.Content {
		var block block
		if err := json.Unmarshal(raw, &block); err != nil {
			return resp, err
		}
		switch block.Type {
		case "text":
			text.WriteString(block.Text)
		case "thinking", "redacted_thinking":
			thought = true
		case "tool_use":
			call := assay.ToolCall{ID: block.ID, Name: block.Name, Arguments: wire.ArgumentText(block.Input)}
			resp.ToolCalls = append(resp.ToolCalls, call)
		}
	}
	if len(resp.ToolCalls) > 0 && thought {
		// The API wants its thinking back with the calls, unchanged and in the same places.
		content, _ := json.Marshal(r.Content) // It was JSON.
		resp.ToolCalls[0].Signature = string(content)
	}
	resp.Text = text.String()
	return resp, nil
}
