package otel

import (
	"cmp"
	"encoding/json"

	"go.opentelemetry.io/otel/attribute"
	semconv "go.opentelemetry.io/otel/semconv/v1.41.0"

	"github.com/assay/assay"
)

// message and part are the JSON forms that the conventions give to content.
type message struct {
	Role         assay.Role `json:"role"`
	Parts        []part     `json:"parts"`
	FinishReason string     `json:"finish_reason,omitempty"`
}

type part struct {
	Type      string `json:"type"`
	Content   string `json:"content,omitempty"`
	ID        string `json:"id,omitempty"`
	Name      string `json:"name,omitempty"`
	Arguments string `json:"arguments,omitempty"`
	Response  string `json:"response,omitempty"`
}

func content(e *assay.Event) (attrs []attribute.KeyValue) {
	add := func(key attribute.Key, v any) {
		data, _ := json.Marshal(v) // v holds only strings.
		attrs = append(attrs, key.String(string(data)))
	}
	if req := e.Request; req != nil {
		if req.System != "" {
			add(semconv.GenAISystemInstructionsKey, parts(assay.Message{Text: req.System}))
		}
		messages := make([]message, len(req.Messages))
		for i, m := range req.Messages {
			messages[i] = message{Role: cmp.Or(m.Role, assay.RoleUser), Parts: parts(m)}
			if len(m.ToolResults) > 0 {
				messages[i].Role = "tool"
			}
		}
		add(semconv.GenAIInputMessagesKey, messages)
	}
	if resp := e.Response; resp != nil {
		said := parts(assay.Message{Text: resp.Text, ToolCalls: resp.ToolCalls})
		add(semconv.GenAIOutputMessagesKey, []message{{assay.RoleAssistant, said, finishReason(e)}})
	}
	return attrs
}

func parts(m assay.Message) []part {
	all := []part{}
	if m.Text != "" {
		all = append(all, part{Type: "text", Content: m.Text})
	}
	for _, c := range m.ToolCalls {
		all = append(all, part{Type: "tool_call", ID: c.ID, Name: c.Name, Arguments: c.Arguments})
	}
	for _, r := range m.ToolResults {
		all = append(all, part{Type: "tool_call_response", ID: r.ID, Response: r.Text})
	}
	return all
}

func finishReason(e *assay.Event) string {
	switch kind := assay.KindOf(e.Err); {
	case kind == assay.KindTruncated:
		return "length"
	case kind == assay.KindRefused:
		return "content_filter"
	case e.Response == nil:
		return ""
	case len(e.Response.ToolCalls) > 0:
		return "tool_call"
	}
	return "stop"
}
