package assaytest

import (
	"cmp"
	"encoding/base64"
	"encoding/json"
	"errors"
	"net/http"
	"slices"
	"strings"

	"github.com/assay/assay"
	"github.com/assay/assay/internal/wire"
)

// wireRequest has the fields of all formats, which do not clash.
type wireRequest struct {
	Model            string
	Stream           *bool
	AnthropicVersion string `json:"anthropic_version"`
	StreamOptions    struct {
		IncludeUsage bool `json:"include_usage"`
	} `json:"stream_options"`

	Instructions    string
	Input           wireItems
	Include         []string
	MaxOutputTokens int `json:"max_output_tokens"`
	Text            struct {
		Format struct{ Schema json.RawMessage }
	}

	System              wire.Content
	SystemInstruction   wireMessage
	Messages, Contents  []wireMessage
	Tools               []wireTool
	Temperature         *float64
	MaxTokens           int `json:"max_tokens"`
	MaxCompletionTokens int `json:"max_completion_tokens"`
	LogProbs            bool
	Format              json.RawMessage
	ResponseFormat      struct {
		JSONSchema struct{ Schema json.RawMessage } `json:"json_schema"`
	} `json:"response_format"`
	OutputConfig struct {
		Format struct{ Schema json.RawMessage }
	} `json:"output_config"`
	GenerationConfig struct {
		Temperature        *float64
		MaxOutputTokens    int
		ResponseLogProbs   bool
		ResponseJSONSchema json.RawMessage
	}
	Options struct {
		Temperature *float64
		NumPredict  int `json:"num_predict"`
	}
}

type wireTool struct {
	Name, Description                string
	Parameters, ParametersJSONSchema json.RawMessage
	InputSchema                      json.RawMessage `json:"input_schema"`
	Function                         *wireTool
	FunctionDeclarations             []wireTool
}

type wireMessage struct {
	wire.ChatMessage
	Role       string
	Content    wireParts `json:"content"`
	Parts      wireParts
	ToolCallID string `json:"tool_call_id"`
	Images     [][]byte

	calls []assay.ToolCall // from the items that follow a message of the Responses API
}

// wireItems is the input of the Responses API, as the messages that Chat has.
type wireItems []wireMessage

func (list *wireItems) UnmarshalJSON(data []byte) error {
	if data[0] == '"' {
		data = slices.Concat([]byte(`[{"content":`), data, []byte(`}]`))
	}
	var items []struct {
		Type, Role, Name, Arguments string
		CallID                      string `json:"call_id"`
		Content, Output             wireParts
	}
	if err := json.Unmarshal(data, &items); err != nil {
		return err
	}
	for _, item := range items {
		switch item.Type {
		case "", "message":
			*list = append(*list, wireMessage{Role: item.Role, Content: item.Content})
		case "function_call":
			if n := len(*list); n == 0 || (*list)[n-1].Role != "assistant" {
				*list = append(*list, wireMessage{Role: "assistant"})
			}
			last := &(*list)[len(*list)-1]
			last.calls = append(last.calls, assay.ToolCall{ID: item.CallID, Name: item.Name, Arguments: item.Arguments})
		case "function_call_output":
			*list = append(*list, wireMessage{Role: "tool", ToolCallID: item.CallID, Content: item.Output})
		}
	}
	return nil
}

// wireParts is a message's content: a string, Anthropic's blocks or Gemini's parts.
type wireParts []struct {
	Type, Text, ID, Name, ThoughtSignature string

	Input        json.RawMessage
	Content      wire.Content
	ToolUseID    string    `json:"tool_use_id"`
	IsError      bool      `json:"is_error"`
	CacheControl *struct{} `json:"cache_control"`
	FunctionCall *struct {
		ID, Name string
		Args     json.RawMessage
	}
	FunctionResponse *struct {
		ID, Name string
		Response struct{ Output, Error *string }
	}
	Source     *assay.Image
	ImageURL   *dataURL `json:"image_url"`
	InlineData *struct {
		MimeType string
		Data     []byte
	}
}

// dataURL is an image as OpenAI takes it.
type dataURL assay.Image

func (d *dataURL) UnmarshalJSON(data []byte) (err error) {
	var image struct{ URL string }
	if json.Unmarshal(data, &image.URL) != nil { // Responses takes the bare URL.
		if err := json.Unmarshal(data, &image); err != nil {
			return err
		}
	}
	mediaType, encoded, _ := strings.Cut(strings.TrimPrefix(image.URL, "data:"), ";base64,")
	d.MediaType = mediaType
	d.Data, err = base64.StdEncoding.DecodeString(encoded)
	return err
}

func (p *wireParts) UnmarshalJSON(data []byte) error {
	if data[0] == '"' {
		data = slices.Concat([]byte(`[{"text":`), data, []byte(`}]`))
	}
	type plain wireParts
	return json.Unmarshal(data, (*plain)(p))
}

func (w *wireRequest) decode() (*assay.Request, error) {
	config := w.GenerationConfig
	included := slices.Contains(w.Include, "message.output_text.logprobs")
	limit := cmp.Or(w.MaxTokens, w.MaxCompletionTokens, w.MaxOutputTokens, config.MaxOutputTokens, w.Options.NumPredict)
	schema := firstObject(w.ResponseFormat.JSONSchema.Schema, w.OutputConfig.Format.Schema,
		w.Text.Format.Schema, config.ResponseJSONSchema, w.Format)
	req := &assay.Request{
		System:      w.System.Text + w.Instructions,
		Schema:      schema,
		Temperature: cmp.Or(w.Temperature, config.Temperature, w.Options.Temperature),
		MaxTokens:   limit,
		TokenProbs:  w.LogProbs || config.ResponseLogProbs || included,
		Tools:       decodeTools(w.Tools),
	}
	w.SystemInstruction.Role = "system"
	names := map[string]string{} // of tools, by the id of a call
	for _, turn := range slices.Concat([]wireMessage{w.SystemInstruction}, w.Messages, w.Contents, w.Input) {
		for _, m := range turn.decode() {
			if turn.Role == "system" || turn.Role == "developer" {
				req.System += m.Text
				continue
			}
			for _, call := range m.ToolCalls {
				names[call.ID] = call.Name
			}
			for i, result := range m.ToolResults {
				m.ToolResults[i].Name = cmp.Or(result.Name, names[result.ID])
			}
			if rest, schema := wire.CutSchema(m.Text); schema != nil {
				m.Text, req.Schema = rest, schema
			}
			if n := len(req.Messages) - 1; turn.Role == "tool" && n >= 0 && req.Messages[n].ToolResults != nil {
				req.Messages[n].ToolResults = append(req.Messages[n].ToolResults, m.ToolResults...)
			} else if m.Text != "" || len(m.ToolCalls)+len(m.ToolResults)+len(m.Images) > 0 {
				req.Messages = append(req.Messages, m)
			}
		}
	}
	if len(req.Messages) == 0 {
		return nil, errors.New("no messages")
	}
	return req, nil
}

// decode returns one message for each text in w.
func (w *wireMessage) decode() []assay.Message {
	role := assay.RoleUser
	if w.Role == "assistant" || w.Role == "model" {
		role = assay.RoleAssistant
	}
	messages := []assay.Message{{Role: role, ToolCalls: append(w.Calls(), w.calls...)}}
	for _, data := range w.Images {
		image := assay.Image{MediaType: http.DetectContentType(data), Data: data}
		messages[0].Images = append(messages[0].Images, image)
	}
	for _, part := range slices.Concat(w.Content, w.Parts) {
		m := &messages[len(messages)-1]
		switch call, result := part.FunctionCall, part.FunctionResponse; {
		case part.Type == "thinking" || part.Type == "redacted_thinking":
		case w.Role == "tool":
			text, failed := strings.CutPrefix(part.Text, "Error: ")
			m.ToolResults = append(m.ToolResults, assay.ToolResult{ID: w.ToolCallID, Text: text, Failed: failed})
		case part.Type == "tool_use":
			m.ToolCalls = append(m.ToolCalls, assay.ToolCall{
				ID: part.ID, Name: part.Name, Arguments: wire.ArgumentText(part.Input),
			})
		case part.Type == "tool_result":
			m.ToolResults = append(m.ToolResults, assay.ToolResult{
				ID: part.ToolUseID, Text: part.Content.Text, Failed: part.IsError,
			})
		case call != nil:
			m.ToolCalls = append(m.ToolCalls, assay.ToolCall{
				ID: call.ID, Name: call.Name, Arguments: wire.ArgumentText(call.Args), Signature: part.ThoughtSignature,
			})
		case result != nil:
			text := cmp.Or(result.Response.Error, result.Response.Output, new(""))
			m.ToolResults = append(m.ToolResults, assay.ToolResult{
				ID: result.ID, Name: result.Name, Text: *text, Failed: result.Response.Error != nil,
			})
		case part.Source != nil || part.ImageURL != nil:
			m.Images = append(m.Images, *cmp.Or(part.Source, (*assay.Image)(part.ImageURL)))
		case part.InlineData != nil:
			m.Images = append(m.Images, assay.Image{MediaType: part.InlineData.MimeType, Data: part.InlineData.Data})
		case m.Text == "":
			m.Text, m.Cache = part.Text, part.CacheControl != nil
		default:
			messages = append(messages, assay.Message{Role: role, Text: part.Text, Cache: part.CacheControl != nil})
		}
	}
	return messages
}

func decodeTools(list []wireTool) []assay.Tool {
	var tools []assay.Tool
	for _, entry := range list {
		if t := cmp.Or(entry.Function, &entry); t.Name != "" {
			schema := firstObject(t.Parameters, t.InputSchema, t.ParametersJSONSchema)
			tools = append(tools, assay.Tool{Name: t.Name, Description: t.Description, Schema: schema})
		}
		tools = append(tools, decodeTools(entry.FunctionDeclarations)...)
	}
	return tools
}

func firstObject(candidates ...json.RawMessage) json.RawMessage {
	for _, raw := range candidates {
		if len(raw) > 0 && raw[0] == '{' {
			return raw
		}
	}
	return nil
}
