package assaytest

import (
	"maps"
	"net/http"
	"regexp"
	"slices"
	"strconv"

	"github.com/assay/assay"
)

var responsesFormat = format{
	path: regexp.MustCompile(`/responses$`), streams: streamsByBody,
	stop: "completed", tools: "completed", truncated: "max_output_tokens", refused: "content_filter",
	problems: openAIProblems, envelope: openAIEnvelope,
	events: func(c *call) events { return &responsesEvents{c: c} }, framing: serverSentEvents,
	reply: responsesReply,
}

func responsesReply(c *call, resp *assay.Response, reason string) object {
	reply, u := responseWith(c, "completed"), resp.Usage
	if reason != "completed" {
		reply["status"], reply["incomplete_details"] = "incomplete", object{"reason": reason}
	}
	output := reasoningItems(c)
	if resp.Text != "" {
		output = append(output, messageItem("completed", textPart(resp)))
	}
	for i, call := range resp.ToolCalls {
		output = append(output, callItem(i, call))
	}
	reply["output"], reply["usage"] = output, object{
		"input_tokens": u.InputTokens, "output_tokens": u.OutputTokens, "total_tokens": u.Tokens(),
		"input_tokens_details":  object{"cached_tokens": u.CachedTokens, "cache_write_tokens": u.CacheWriteTokens},
		"output_tokens_details": object{"reasoning_tokens": u.ReasoningTokens},
	}
	return reply
}

// responseWith returns a response that has a status and no output.
func responseWith(c *call, status string) object {
	return object{
		"id": "resp_1", "object": "response", "created_at": created, "model": c.model, "status": status,
		"output": []object{}, "error": nil, "incomplete_details": nil, "usage": nil,
	}
}

// reasoningItems returns the item that a client has to send back, if it asked for one.
func reasoningItems(c *call) []object {
	if !slices.Contains(c.body.Include, "reasoning.encrypted_content") {
		return []object{}
	}
	return []object{{"type": "reasoning", "id": "rs_1", "summary": []object{}, "encrypted_content": "c2VhbGVk"}}
}

func messageItem(status string, parts ...object) object {
	return object{
		"type": "message", "id": "msg_1", "role": "assistant", "status": status,
		"content": append([]object{}, parts...),
	}
}

func textPart(resp *assay.Response) object {
	tokens := append([]object{}, chatTokens(resp)...)
	return object{"type": "output_text", "text": resp.Text, "annotations": []object{}, "logprobs": tokens}
}

func callItem(i int, call assay.ToolCall) object {
	return object{
		"type": "function_call", "id": "fc_" + strconv.Itoa(i+1), "status": "completed",
		"call_id": call.ID, "name": call.Name, "arguments": call.Arguments,
	}
}

type responsesEvents struct {
	c        *call
	sequence int
	index    int  // of the output item that is open, or comes next
	writing  bool // the message is open
}

func (e *responsesEvents) event(name string, data object) event {
	data["sequence_number"] = e.sequence
	e.sequence++
	return typed(name, data)
}

func (e *responsesEvents) added(item object) event {
	return e.event("response.output_item.added", object{"output_index": e.index, "item": item})
}

func (e *responsesEvents) done(item object) event {
	e.index++
	return e.event("response.output_item.done", object{"output_index": e.index - 1, "item": item})
}

// inText returns an event about the message's one part.
func (e *responsesEvents) inText(name string, data object) event {
	maps.Copy(data, object{"item_id": "msg_1", "output_index": e.index, "content_index": 0})
	return e.event(name, data)
}

func (e *responsesEvents) start() []event {
	list := []event{e.event("response.created", object{"response": responseWith(e.c, "in_progress")})}
	for _, item := range reasoningItems(e.c) {
		list = append(list, e.added(object{"type": "reasoning", "id": item["id"], "summary": []object{}}), e.done(item))
	}
	return list
}

func (e *responsesEvents) text(piece string) (list []event) {
	if piece == "" {
		return []event{e.event("response.in_progress", object{"response": responseWith(e.c, "in_progress")})}
	}
	if !e.writing {
		e.writing = true
		list = append(list, e.added(messageItem("in_progress")),
			e.inText("response.content_part.added", object{"part": textPart(&assay.Response{})}))
	}
	return append(list, e.inText("response.output_text.delta", object{"delta": piece, "logprobs": []object{}}))
}

func (e *responsesEvents) closeText(resp *assay.Response) []event {
	if !e.writing {
		return nil
	}
	e.writing = false
	return []event{
		e.inText("response.output_text.done", object{"text": resp.Text, "logprobs": []object{}}),
		e.inText("response.content_part.done", object{"part": textPart(resp)}),
		e.done(messageItem("completed", textPart(resp))),
	}
}

func (e *responsesEvents) calls(calls []assay.ToolCall) (list []event) {
	for i, call := range calls {
		list = append(list, e.closeText(&assay.Response{Text: e.c.said.String()})...)
		head := callItem(i, assay.ToolCall{ID: call.ID, Name: call.Name})
		head["status"] = "in_progress"
		list = append(list, e.added(head))
		for _, half := range halves(call.Arguments) {
			list = append(list, e.event("response.function_call_arguments.delta",
				object{"item_id": head["id"], "output_index": e.index, "delta": half}))
		}
		list = append(list, e.event("response.function_call_arguments.done",
			object{"item_id": head["id"], "output_index": e.index, "arguments": call.Arguments}))
		list = append(list, e.done(callItem(i, call)))
	}
	return list
}

func (e *responsesEvents) end(resp *assay.Response, reason string) []event {
	list, name := e.closeText(resp), "response.completed"
	if reason != "completed" {
		name = "response.incomplete"
	}
	return append(list, e.event(name, object{"response": responsesReply(e.c, resp, reason)}))
}

// failure uses both of the API's ways to fail.
func (e *responsesEvents) failure(p problem, _ object) event {
	if p.status != http.StatusInternalServerError {
		return e.event("error", object{"code": p.code, "message": p.message, "param": nil})
	}
	failed := responseWith(e.c, "failed")
	failed["error"] = object{"code": p.code, "message": p.message}
	return e.event("response.failed", object{"response": failed})
}
