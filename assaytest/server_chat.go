package assaytest

import (
	"net/http"
	"regexp"
	"time"

	"github.com/assay/assay"
	"github.com/assay/assay/internal/wire"
)

// created is the time of every reply, in seconds since 1970.
const created = 1767225600

var chatFormat = format{
	path: regexp.MustCompile(`/chat/completions$`), streams: streamsByBody,
	stop: "stop", tools: "tool_calls", truncated: "length", refused: "content_filter",
	problems: openAIProblems, envelope: openAIEnvelope,
	events: func(c *call) events { return chatEvents{c} }, framing: serverSentEvents,
	reply: func(c *call, resp *assay.Response, reason string) object {
		message := chatMessage(resp, func(call assay.ToolCall) any { return call.Arguments })
		message["refusal"] = nil
		choice := object{"index": 0, "message": message, "finish_reason": reason, "logprobs": chatLogProbs(resp)}
		return object{
			"id": "chatcmpl-1", "object": "chat.completion", "created": created, "model": c.model,
			"choices": []object{choice}, "usage": chatUsage(resp.Usage),
		}
	},
}

var openAIProblems = map[FaultKind]problem{
	FaultRateLimit:     {code: "rate_limit_exceeded"},
	FaultServer:        {code: "server_error"},
	FaultQuota:         {status: http.StatusTooManyRequests, code: "insufficient_quota"},
	FaultAuth:          {code: "invalid_api_key"},
	FaultModelGone:     {code: "model_not_found"},
	FaultContextLength: {code: "context_length_exceeded"},
	FaultTemperature:   {code: "unsupported_value"},
}

func openAIEnvelope(p problem, _ time.Duration) object {
	return object{"error": object{"message": p.message, "type": p.code, "param": nil, "code": p.code}}
}

func chatMessage(resp *assay.Response, arguments func(assay.ToolCall) any) object {
	message := object{"role": "assistant", "content": resp.Text}
	var calls []object
	for _, call := range resp.ToolCalls {
		function := object{"name": call.Name, "arguments": arguments(call)}
		calls = append(calls, object{"id": call.ID, "type": "function", "function": function})
		message["tool_calls"] = calls
	}
	return message
}

func chatLogProbs(resp *assay.Response) object {
	if resp.Tokens == nil {
		return nil
	}
	return object{"content": chatTokens(resp), "refusal": nil}
}

func chatUsage(u assay.Usage) object {
	return object{
		"prompt_tokens": u.InputTokens, "completion_tokens": u.OutputTokens, "total_tokens": u.Tokens(), "cost": u.Cost,
		"prompt_tokens_details":     object{"cached_tokens": u.CachedTokens, "cache_write_tokens": u.CacheWriteTokens},
		"completion_tokens_details": object{"reasoning_tokens": u.ReasoningTokens},
	}
}

type chatEvents struct{ c *call }

func (e chatEvents) chunk(choices []object, usage object) event {
	return event{data: object{
		"id": "chatcmpl-1", "object": "chat.completion.chunk", "created": created, "model": e.c.model,
		"choices": choices, "usage": usage,
	}}
}

func (e chatEvents) delta(delta object) event {
	return e.chunk([]object{{"index": 0, "delta": delta, "finish_reason": nil}}, nil)
}

func (e chatEvents) start() []event {
	return []event{e.delta(object{"role": "assistant", "content": ""})}
}

func (e chatEvents) text(piece string) []event { return []event{e.delta(object{"content": piece})} }

func (e chatEvents) calls(calls []assay.ToolCall) (list []event) {
	for i, call := range calls {
		add := func(part object) {
			part["index"] = i
			list = append(list, e.delta(object{"tool_calls": []object{part}}))
		}
		add(object{"id": call.ID, "type": "function", "function": object{"name": call.Name, "arguments": ""}})
		for _, half := range halves(call.Arguments) {
			add(object{"function": object{"arguments": half}})
		}
	}
	return list
}

func (e chatEvents) end(resp *assay.Response, reason string) []event {
	choice := object{"index": 0, "delta": object{}, "finish_reason": reason, "logprobs": chatLogProbs(resp)}
	list := []event{e.chunk([]object{choice}, nil)}
	if e.c.body.StreamOptions.IncludeUsage {
		list = append(list, e.chunk([]object{}, chatUsage(resp.Usage)))
	}
	return append(list, event{data: "[DONE]"})
}

func (chatEvents) failure(_ problem, envelope object) event { return event{data: envelope} }

var ollamaFormat = format{
	path: regexp.MustCompile(`/api/chat$`), streams: streamsByBody,
	stop: "stop", tools: "stop", truncated: "length",
	problems: map[FaultKind]problem{FaultContextLength: {message: "the input is longer than the context length"}},
	envelope: func(p problem, wait time.Duration) object {
		if p.code == "content_filter" { // Ollama has no filter, so this is a gateway's reply.
			return openAIEnvelope(p, wait)
		}
		return object{"error": p.message}
	},
	events:  func(c *call) events { return ollamaEvents{c} },
	framing: framing{"application/x-ndjson", func(_ string, data []byte) []byte { return append(data, '\n') }},
	reply:   ollamaReply,
}

func ollamaLine(c *call, resp *assay.Response) object {
	message := chatMessage(resp, func(call assay.ToolCall) any { return wire.Arguments(call) })
	return object{"model": c.model, "created_at": time.Unix(created, 0).UTC(), "message": message, "done": false}
}

func ollamaReply(c *call, resp *assay.Response, reason string) object {
	line, u := ollamaLine(c, resp), resp.Usage
	line["done"], line["done_reason"], line["logprobs"] = true, reason, chatTokens(resp)
	line["prompt_eval_count"], line["prompt_eval_cached_count"] = u.InputTokens, u.CachedTokens
	line["eval_count"] = u.OutputTokens
	return line
}

type ollamaEvents struct{ c *call }

func (ollamaEvents) start() []event { return nil }

func (e ollamaEvents) text(piece string) []event {
	return []event{{data: ollamaLine(e.c, &assay.Response{Text: piece})}}
}

func (e ollamaEvents) calls(calls []assay.ToolCall) (list []event) {
	for i := range calls {
		list = append(list, event{data: ollamaLine(e.c, &assay.Response{ToolCalls: calls[i : i+1]})})
	}
	return list
}

func (e ollamaEvents) end(resp *assay.Response, reason string) []event {
	line := ollamaReply(e.c, resp, reason)
	line["message"] = object{"role": "assistant", "content": ""}
	return []event{{data: line}}
}

func (ollamaEvents) failure(p problem, envelope object) event {
	envelope["status"] = p.status
	return event{data: envelope}
}
