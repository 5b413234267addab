package wire

import (
	"encoding/json"
	"slices"
	"strings"

	"github.com/assay/assay"
)

// State is what a server in OpenAI's or Ollama's format wants back with a reply's tool
// calls. As a JSON object it is the first call's Signature, and so is stored by hosts.
// Anthropic's signatures are JSON lists, and Gemini's are base64.
type State struct {
	// Model wrote the reply. No other one is shown the rest.
	Model string `json:"model"`
	// Reasoning holds fields of a chat message.
	Reasoning Object `json:"reasoning,omitempty"`
	// Output holds the items of a reply of the Responses API.
	Output []json.RawMessage `json:"output,omitempty"`
}

// Keep puts s into the first of calls.
func (c *Call) Keep(s State, calls []assay.ToolCall) {
	if s.Model = c.client.cfg.Model; len(calls) > 0 && len(s.Reasoning)+len(s.Output) > 0 {
		data, _ := json.Marshal(s) // It was JSON.
		calls[0].Signature = string(data)
	}
}

// Kept returns what [Call.Keep] has put into m for this model.
func (c *Call) Kept(m assay.Message) State {
	for _, call := range m.ToolCalls {
		var s State
		if json.Unmarshal([]byte(call.Signature), &s) == nil && s.Model == c.client.cfg.Model {
			return s
		}
	}
	return State{}
}

// Item is one part of a reply that a vendor wants back in its place: answer text, a tool call, or anything else.
type Item struct {
	Raw          json.RawMessage
	Text, CallID string
}

// Replay returns the content of the assistant's message m in the order of items, the reply that it came
// from. Where the host has changed the text or the calls, or items lack them, m counts. text and call give
// a vendor's form of them; call also gets the item that it replaces, if there is one.
func Replay(
	m assay.Message, items []Item, text func(string) Object, call func(assay.ToolCall, json.RawMessage) Object,
) (content []any) {
	var said strings.Builder
	for _, item := range items {
		said.WriteString(item.Text)
	}
	edited := m.Text != "" && m.Text != said.String()
	textDue, calls := edited, slices.Clone(m.ToolCalls)
	for _, item := range items {
		if textDue && (item.Text != "" || item.CallID != "") {
			content, textDue = append(content, text(m.Text)), false
		}
		if item.CallID == "" && (item.Text == "" || !edited) {
			content = append(content, item.Raw)
		}
		i := slices.IndexFunc(calls, func(c assay.ToolCall) bool { return c.ID == item.CallID })
		if i >= 0 && item.CallID != "" {
			content = append(content, call(calls[i], item.Raw))
			calls = slices.Delete(calls, i, i+1)
		}
	}
	if textDue {
		content = append(content, text(m.Text))
	}
	for _, c := range calls {
		content = append(content, call(c, nil))
	}
	return content
}
