package wire

import (
	"cmp"
	"encoding/json"
	"maps"
	"strings"
)

// ChatParts joins the streamed parts of a [ChatMessage]. The zero value is ready.
type ChatParts struct {
	text      strings.Builder
	reasoning [len(reasoningNames)]*strings.Builder
	details   []any
	refused   bool
	calls     []*callParts
	byIndex   map[int]*callParts
}

type callParts struct {
	ChatCall
	arguments strings.Builder
}

// Add takes the next part, which may be nil.
func (p *ChatParts) Add(part *ChatMessage) Step {
	if part == nil {
		return Step{}
	}
	step := Step{Text: part.Content.Text, Other: len(part.Refusal) + part.Content.other}
	p.text.WriteString(step.Text)
	p.refused = p.refused || part.Refusal != "" || part.Content.Refused
	for i, value := range part.reasoning() {
		if text, ok := (*value).(string); ok {
			p.reasoning[i] = cmp.Or(p.reasoning[i], &strings.Builder{})
			p.reasoning[i].WriteString(text)
			step.Other += len(text)
		}
	}
	if details, _ := part.ReasoningDetails.([]any); len(details) > 0 {
		encoded, _ := json.Marshal(details) // It was JSON.
		p.details, step.Other = append(p.details, details...), step.Other+len(encoded)
	}
	for _, more := range part.ToolCalls {
		var arguments string
		if json.Unmarshal(more.Function.Arguments, &arguments) != nil {
			arguments = string(more.Function.Arguments)
		}
		call, size := p.callFor(more, arguments)
		call.ID, call.Function.Name = cmp.Or(call.ID, more.ID), cmp.Or(call.Function.Name, more.Function.Name)
		call.arguments.WriteString(arguments)
		step.Other += size + len(more.ID) + len(more.Function.Name) + len(arguments)
	}
	return step
}

// callFor returns the call that part continues, or a new one and the size that it takes. Some
// servers send no index, or 0 for every call; there a new id or a name begins the next call.
// Others repeat the name in each part, so under an index it needs whole arguments, after some others.
func (p *ChatParts) callFor(part ChatCall, arguments string) (call *callParts, size int) {
	index, known := -1, part.ID != "" || part.Function.Name == ""
	if part.Index != nil {
		index = *part.Index
		last := p.byIndex[index]
		known = known || last == nil || !strings.HasSuffix(last.arguments.String(), "}") || !isObject([]byte(arguments))
	}
	if call = p.byIndex[index]; call != nil && known && (part.ID == "" || call.ID == "" || part.ID == call.ID) {
		return call, 0
	}
	if p.byIndex == nil {
		p.byIndex = map[int]*callParts{}
	}
	call = &callParts{}
	p.calls, p.byIndex[index] = append(p.calls, call), call
	return call, 128
}

// Message returns the parts so far as one message.
func (p *ChatParts) Message() *ChatMessage {
	m := &ChatMessage{Content: Content{Text: p.text.String(), Refused: p.refused}}
	for i, value := range m.reasoning() {
		if p.reasoning[i] != nil {
			*value = p.reasoning[i].String()
		}
	}
	if p.details != nil {
		m.ReasoningDetails = joinDetails(p.details)
	}
	for _, call := range p.calls {
		call.Function.Arguments, _ = json.Marshal(call.arguments.String())
		m.ToolCalls = append(m.ToolCalls, call.ChatCall)
	}
	return m
}

// joinDetails makes one entry again of each run of fragments, since a signature covers the whole text.
func joinDetails(fragments []any) (entries []any) {
	for len(fragments) > 0 {
		kind, n := text(fragments[0], "type"), 1
		name := map[string]string{"reasoning.text": "text", "reasoning.summary": "summary"}[kind]
		for name != "" && n < len(fragments) && text(fragments[n], "type") == kind &&
			text(fragments[n-1], "signature") == "" {
			n++
		}
		entry := fragments[0]
		if n > 1 {
			joined, whole := Object{}, strings.Builder{}
			for _, fragment := range fragments[:n] {
				maps.Copy(joined, fragment.(Object))
				whole.WriteString(text(fragment, name))
			}
			joined[name], entry = whole.String(), joined
		}
		entries, fragments = append(entries, entry), fragments[n:]
	}
	return entries
}
