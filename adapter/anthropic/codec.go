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
	model string
	cache bool
}

func (codec) Endpoint(u *url.URL, key string, header http.Header) {
	u.Path = strings.TrimSuffix(strings.TrimSuffix(u.Path, "/v1/messages"), "/v1") + "/v1/messages"
	header.Set("Anthropic-Version", "2023-06-01")
	if key != "" {
		header.Set("X-Api-Key", key)
	}
}

func (c codec) Encode(call *wire.Call) wire.Object {
	body := wire.Object{"model": c.model, "max_tokens": cmp.Or(call.MaxTokens, 8192)}
	if call.Streamed() {
		body["stream"] = true
	}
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
	for _, m := range call.Messages {
		content := blocks(m)
		if last, ok := content[len(content)-1].(wire.Object); ok && m.Cache {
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
	for _, call := range m.ToolCalls {
		var thinking []json.RawMessage
		if json.Unmarshal([]byte(call.Signature), &thinking) == nil { // Else it is another vendor's.
			for _, block := range thinking {
				content = append(content, block)
			}
		}
	}
	for _, result := range m.ToolResults {
		content = append(content, wire.Object{
			"type": "tool_result", "tool_use_id": result.ID, "content": result.Text, "is_error": result.Failed,
		})
	}
	for _, image := range m.Images {
		source := wire.Object{"type": "base64", "media_type": image.MediaType, "data": image.Data}
		content = append(content, wire.Object{"type": "image", "source": source})
	}
	if m.Text != "" {
		content = append(content, wire.Object{"type": "text", "text": m.Text})
	}
	for _, call := range m.ToolCalls {
		content = append(content, wire.Object{
			"type": "tool_use", "id": call.ID, "name": call.Name, "input": wire.Arguments(call),
		})
	}
	return content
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
	var thinking []string
	for _, raw := range r.Content {
		var block struct {
			Type, Text, ID, Name string
			Input                json.RawMessage
		}
		if err := json.Unmarshal(raw, &block); err != nil {
			return resp, err
		}
		switch block.Type {
		case "text":
			text.WriteString(block.Text)
		case "thinking", "redacted_thinking":
			thinking = append(thinking, string(raw))
		case "tool_use":
			call := assay.ToolCall{ID: block.ID, Name: block.Name, Arguments: wire.ArgumentText(block.Input)}
			resp.ToolCalls = append(resp.ToolCalls, call)
		}
	}
	if len(resp.ToolCalls) > 0 && thinking != nil {
		// The API wants these blocks back, unchanged, with the calls.
		resp.ToolCalls[0].Signature = "[" + strings.Join(thinking, ",") + "]"
	}
	resp.Text = text.String()
	return resp, nil
}
