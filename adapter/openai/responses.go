package openai

import (
	"cmp"
	"encoding/json"
	"maps"
	"strings"

	"github.com/assay/assay"
	"github.com/assay/assay/internal/wire"
)

func (c *codec) encodeResponses(call *wire.Call, format wire.Object) wire.Object {
	call.URL.Path = c.responsesPath
	call.Extra = respelled(call.Extra)
	body := wire.Object{"model": c.model, "input": input(call), "store": false}
	if call.System != "" {
		body["instructions"] = call.System
	}
	if named, ok := format["json_schema"].(wire.Object); ok {
		named["type"], format = "json_schema", named
	}
	if format != nil {
		body["text"] = wire.Object{"format": format}
	}
	if call.MaxTokens > 0 {
		body["max_output_tokens"] = max(call.MaxTokens, 16) // The API takes no less.
	}
	if call.Streamed() {
		body["stream"] = true
	}
	var tools []wire.Object
	for _, tool := range call.Tools {
		declared := wire.Declare(tool, "parameters")
		declared["type"], declared["strict"] = "function", false // Strict would make every argument required.
		tools = append(tools, declared)
		body["tools"] = tools
	}
	var include []string
	if tools != nil && call.Try("include") {
		include = append(include, "reasoning.encrypted_content") // Nothing is stored, so we must carry it.
	}
	if call.WantsTokens() {
		include, body["top_logprobs"] = append(include, "message.output_text.logprobs"), wire.TopTokens
	}
	if include != nil {
		body["include"] = include
	}
	return body
}

// respelled returns a host's extra fields, which may be meant for Chat Completions, as Responses spells them.
func respelled(extra wire.Object) wire.Object {
	extra = maps.Clone(extra)
	for old, place := range map[string][2]string{
		"reasoning_effort": {"reasoning", "effort"}, "verbosity": {"text", "verbosity"},
	} {
		if value, set := extra[old]; set {
			moved := wire.Object{place[1]: value}
			others, _ := extra[place[0]].(wire.Object)
			maps.Copy(moved, others)
			extra[place[0]] = moved
		}
		delete(extra, old)
	}
	for _, old := range []string{oldCap, newCap} {
		if value, set := extra[old]; set {
			extra["max_output_tokens"] = value
		}
		delete(extra, old)
	}
	if choice, _ := extra["tool_choice"].(wire.Object); choice != nil {
		if function, ok := choice["function"].(wire.Object); ok {
			extra["tool_choice"] = wire.Object{"type": "function", "name": function["name"]}
		}
	}
	delete(extra, "seed") // It was only ever a hint, and has no counterpart.
	return extra
}

func input(call *wire.Call) (items []any) {
	for _, m := range call.Turns() {
		say := func(text string) wire.Object { return wire.Object{"role": m.Role, "content": text} }
		for _, result := range m.ToolResults {
			items = append(items, wire.Object{
				"type": "function_call_output", "call_id": result.ID, "output": wire.ResultText(result),
			})
		}
		if len(m.Images) == 0 {
			items = append(items, wire.Replay(m, earlierItems(call, m), say, functionCall)...)
			continue
		}
		var parts []wire.Object
		for _, image := range m.Images {
			url := wire.DataURL(image)
			parts = append(parts, wire.Object{"type": "input_image", "image_url": url, "detail": "auto"})
		}
		if m.Text != "" {
			parts = append(parts, wire.Object{"type": "input_text", "text": m.Text})
		}
		items = append(items, wire.Object{"role": m.Role, "content": parts})
	}
	return items
}

// earlierItems returns the output of the reply that m came from, if the server can take it back.
func earlierItems(call *wire.Call, m assay.Message) (items []wire.Item) {
	for _, raw := range call.Kept(m).Output {
		var it item
		// Reasoning without its content is looked up by its id, which was never stored.
		if json.Unmarshal(raw, &it) != nil || it.Type == "reasoning" && it.Encrypted == "" && len(it.Content) == 0 {
			return nil
		}
		items = append(items, wire.Item{Raw: raw, Text: it.answer(), CallID: it.CallID})
	}
	if items != nil && !call.Try(wire.EarlierItems) {
		return nil
	}
	return items
}

func functionCall(call assay.ToolCall, earlier json.RawMessage) wire.Object {
	fields := wire.Object{}
	_ = json.Unmarshal(earlier, &fields) // Its own id ties it to the reasoning before it.
	fields["type"], fields["call_id"] = "function_call", call.ID
	fields["name"], fields["arguments"] = call.Name, string(wire.Arguments(call))
	return fields
}

// item is one entry of a reply's output.
type item struct {
	Type, Phase, Name string
	CallID            string `json:"call_id"`
	Encrypted         string `json:"encrypted_content"`
	Arguments         json.RawMessage
	Content           []struct {
		Type, Text string
		LogProbs   []wire.Sampled
	}
}

// commentary is the phase of a message that is not the answer.
const commentary = "commentary"

func (it *item) answer() string {
	var text strings.Builder
	for _, part := range it.Content {
		if it.Type == "message" && it.Phase != commentary && part.Type == "output_text" {
			text.WriteString(part.Text)
		}
	}
	return text.String()
}

// decodeResponse reads a reply. streamed are its items as a stream gave them, one by one.
func decodeResponse(call *wire.Call, body []byte, streamed []json.RawMessage) (assay.Response, error) {
	var r struct {
		Model, Status string
		Output        []json.RawMessage
		Incomplete    struct{ Reason string } `json:"incomplete_details"`
		Usage         struct {
			Input         int           `json:"input_tokens"`
			Output        int           `json:"output_tokens"`
			InputDetails  inputDetails  `json:"input_tokens_details"`
			OutputDetails outputDetails `json:"output_tokens_details"`
			Cost          any
		}
	}
	if err := json.Unmarshal(body, &r); err != nil {
		return assay.Response{}, err
	}
	resp := assay.Response{AnsweringModel: r.Model, Usage: chatUsage(r.Usage).counted()}
	switch reason := r.Incomplete.Reason; {
	case r.Status == "":
		return resp, wire.OtherAPI()
	case r.Status == "failed":
		return resp, wire.Failed(body)
	case reason == "max_output_tokens":
		return resp, wire.Stopped(assay.KindTruncated, reason)
	case reason == "content_filter":
		return resp, wire.Stopped(assay.KindRefused, reason)
	case r.Status != "completed":
		return resp, wire.Stopped("", cmp.Or(reason, r.Status))
	}
	if len(streamed) >= len(r.Output) {
		r.Output = streamed
	}
	var text strings.Builder
	var sampled []wire.Sampled
	for _, raw := range r.Output {
		var it item
		if err := json.Unmarshal(raw, &it); err != nil {
			return resp, err
		}
		for _, part := range it.Content {
			if part.Type == "refusal" {
				return resp, wire.Stopped(assay.KindRefused, part.Type)
			}
			sampled = append(sampled, part.LogProbs...)
		}
		if text.WriteString(it.answer()); it.Type == "function_call" {
			made := assay.ToolCall{ID: it.CallID, Name: it.Name, Arguments: wire.ArgumentText(it.Arguments)}
			resp.ToolCalls = append(resp.ToolCalls, made)
		}
	}
	resp.Text, resp.Tokens = text.String(), wire.Align(text.String(), sampled)
	if len(r.Output) > len(resp.ToolCalls) {
		call.Keep(wire.State{Output: r.Output}, resp.ToolCalls)
	}
	return resp, nil
}

// responsesStream passes on the text, and takes the rest from the last event, which holds the whole reply.
type responsesStream struct {
	call  *wire.Call
	aside map[int]bool // the messages that are not the answer
	items []json.RawMessage
	whole json.RawMessage
}

func (s *responsesStream) Add(data []byte) (step wire.Step, err error) {
	var event struct {
		Type           string
		Delta          any
		Index          int `json:"output_index"`
		Item, Response json.RawMessage
	}
	if string(data) == wire.Done { // A Chat stream, or one that lacks its last event.
		return step, wire.OtherAPI()
	}
	if err := json.Unmarshal(data, &event); err != nil {
		return step, err
	}
	switch delta, _ := event.Delta.(string); {
	case event.Type == "response.output_text.delta" && !s.aside[event.Index]:
		step.Text = delta
	case event.Type == "response.output_item.added":
		var it item
		err = json.Unmarshal(event.Item, &it)
		s.aside[event.Index], step.Other = it.Phase == commentary, len(data)
	case event.Type == "response.output_item.done":
		s.items = append(s.items, event.Item)
	case event.Type == "response.completed", event.Type == "response.incomplete", event.Type == "response.failed":
		s.whole, step.Complete = event.Response, true
	default:
		step.Other = len(delta)
	}
	return step, err
}

func (s *responsesStream) Reply() (assay.Response, error) {
	return decodeResponse(s.call, s.whole, s.items)
}
