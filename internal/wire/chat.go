package wire

import (
	"bytes"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"strings"

	"github.com/assay/assay"
)

// Chat returns the body that OpenAI's and Ollama's chat APIs have in common.
// native selects Ollama's form of tool calls.
func (c *Call) Chat(model string, native bool) Object {
	var messages, tools []Object
	if c.System != "" {
		messages = append(messages, Object{"role": "system", "content": c.System})
	}
	for _, m := range c.Turns() {
		for _, result := range m.ToolResults {
			msg := Object{"role": "tool", "tool_call_id": result.ID, "content": ResultText(result)}
			if native {
				msg["tool_name"] = result.Name
			}
			messages = append(messages, msg)
		}
		msg := Object{"role": m.Role, "content": m.Text}
		reasoning := c.Kept(m).Reasoning
		for _, name := range reasoningNames {
			if value, kept := reasoning[name]; kept && c.Try(name) {
				msg[name] = value
			}
		}
		var calls []Object
		for _, call := range m.ToolCalls {
			var args any = string(Arguments(call))
			if native {
				args = Arguments(call)
			}
			function := Object{"name": call.Name, "arguments": args}
			calls = append(calls, Object{"id": call.ID, "type": "function", "function": function})
			msg["tool_calls"] = calls
		}
		if addImages(msg, m, native); m.Text != "" || calls != nil || len(m.Images) > 0 {
			messages = append(messages, msg)
		}
	}
	body := Object{"model": model, "messages": messages}
	if c.WantsTokens() {
		body["logprobs"], body["top_logprobs"] = true, TopTokens
	}
	for _, tool := range c.Tools {
		tools = append(tools, Object{"type": "function", "function": Declare(tool, "parameters")})
		body["tools"] = tools
	}
	return body
}

// addImages puts images beside the text for Ollama, and before it for OpenAI.
func addImages(msg Object, m assay.Message, native bool) {
	var data [][]byte
	var parts []Object
	for _, image := range m.Images {
		if native {
			data = append(data, image.Data)
		} else {
			parts = append(parts, Object{"type": "image_url", "image_url": Object{"url": DataURL(image)}})
		}
	}
	switch {
	case len(m.Images) == 0:
	case native:
		msg["images"] = data
	case m.Text == "":
		msg["content"] = parts
	default:
		msg["content"] = append(parts, Object{"type": "text", "text": m.Text})
	}
}

// DataURL returns an image as OpenAI takes it.
func DataURL(image assay.Image) string {
	return "data:" + image.MediaType + ";base64," + base64.StdEncoding.EncodeToString(image.Data)
}

// ResultText returns a tool's result for a format that has no mark of failure.
func ResultText(result assay.ToolResult) string {
	if result.Failed {
		return "Error: " + result.Text
	}
	return result.Text
}

// Declare describes a tool, with its schema under the given name.
func Declare(tool assay.Tool, schemaField string) Object {
	decl := Object{"name": tool.Name, schemaField: tool.Schema}
	if tool.Description != "" {
		decl["description"] = tool.Description
	}
	return decl
}

// Arguments returns the arguments of an earlier call. Servers parse them, so
// what the model garbled goes back as an empty object.
func Arguments(call assay.ToolCall) json.RawMessage {
	if raw := json.RawMessage(call.Arguments); isObject(raw) {
		return raw
	}
	return json.RawMessage("{}")
}

// ArgumentText returns the arguments in a reply, sent as an object or a string.
func ArgumentText(raw json.RawMessage) string {
	var text string
	if json.Unmarshal(raw, &text) != nil {
		text = string(raw)
	}
	if strings.TrimSpace(text) == "" {
		return "{}"
	}
	return text
}

func isObject(raw []byte) bool {
	return json.Valid(raw) && bytes.TrimSpace(raw)[0] == '{'
}

// OwnID begins the ids that nameCalls gives.
const OwnID = "assay"

// nameCalls gives each call without an id one that is new to the conversation.
func nameCalls(req *assay.Request, calls []assay.ToolCall) {
	n := 0
	for _, m := range req.Messages {
		n += len(m.ToolCalls)
	}
	for i := range calls {
		if calls[i].ID == "" {
			calls[i].ID = fmt.Sprintf("%s%04d", OwnID, n+i+1)
		}
	}
}

// ChatMessage is a message in OpenAI's or Ollama's chat format, or a streamed part of one.
type ChatMessage struct {
	Content   Content    `json:"content"`
	Refusal   string     `json:"refusal"`
	ToolCalls []ChatCall `json:"tool_calls"`
	// Each server has its own name for reasoning.
	ReasoningContent any `json:"reasoning_content"`
	Reasoning        any `json:"reasoning"`
	Thinking         any `json:"thinking"`
	// ReasoningDetails is OpenRouter's list, with the signatures of the vendor behind it.
	ReasoningDetails any `json:"reasoning_details"`
}

// ChatCall is a tool call in a [ChatMessage].
type ChatCall struct {
	Index    *int   `json:"index"`
	ID       string `json:"id"`
	Function struct {
		Name      string          `json:"name"`
		Arguments json.RawMessage `json:"arguments"`
	} `json:"function"`
}

// reasoningNames names what [ChatMessage.reasoning] returns.
var reasoningNames = [...]string{"reasoning_content", "reasoning", "thinking", "reasoning_details"}

func (m *ChatMessage) reasoning() [len(reasoningNames)]*any {
	return [...]*any{&m.ReasoningContent, &m.Reasoning, &m.Thinking, &m.ReasoningDetails}
}

// CallsOf returns the tool calls of a reply, with the reasoning that must go back with them.
func (c *Call) CallsOf(m *ChatMessage) []assay.ToolCall {
	calls, reasoning := m.Calls(), Object{}
	for i, value := range m.reasoning() {
		if *value != nil {
			reasoning[reasoningNames[i]] = *value
		}
	}
	c.Keep(State{Reasoning: reasoning}, calls)
	return calls
}

// Calls returns the tool calls of m.
func (m *ChatMessage) Calls() []assay.ToolCall {
	var calls []assay.ToolCall
	for _, c := range m.ToolCalls {
		arguments := ArgumentText(c.Function.Arguments)
		calls = append(calls, assay.ToolCall{ID: c.ID, Name: c.Function.Name, Arguments: arguments})
	}
	return calls
}

// Content is text that comes as a string or as a list of typed parts.
type Content struct {
	Text    string
	Refused bool
	// other counts the parts that are no text.
	other int
}

// UnmarshalJSON keeps the text parts, and so leaves out reasoning.
func (c *Content) UnmarshalJSON(data []byte) error {
	if data[0] != '[' {
		return json.Unmarshal(data, &c.Text)
	}
	var parts []struct{ Type, Text string }
	if err := json.Unmarshal(data, &parts); err != nil {
		return err
	}
	var text strings.Builder
	for _, part := range parts {
		if part.Type == "text" {
			text.WriteString(part.Text)
		} else {
			c.other++
		}
		c.Refused = c.Refused || part.Type == "refusal"
	}
	c.Text = text.String()
	return nil
}
