package assaytest

import (
	"cmp"
	"net/http"
	"strings"

	"github.com/assay/assay"
	"github.com/assay/assay/internal/wire"
)

type object = map[string]any

// format is how one vendor answers.
type format struct {
	// The vendor's finish reasons.
	stop, tools, truncated, refused string

	reply    func(resp *assay.Response, reason string) object
	envelope func(problem) object
	// problems holds what differs from commonProblems.
	problems map[FaultKind]problem
}

// problem is a failed status with the vendor's code and message.
type problem struct {
	status        int
	code, message string
}

func formatAt(path string) *format {
	switch {
	case strings.HasSuffix(path, "/chat/completions"):
		return &openAIFormat
	case strings.HasSuffix(path, "/v1/messages"):
		return &anthropicFormat
	case strings.HasSuffix(path, ":generateContent"):
		return &geminiFormat
	case strings.HasSuffix(path, "/api/chat"):
		return &ollamaFormat
	}
	return nil
}

func (f *format) problem(kind FaultKind) problem {
	common, ok := commonProblems[kind]
	if !ok {
		kind, common = FaultServer, commonProblems[FaultServer]
	}
	own := f.problems[kind]
	return problem{cmp.Or(own.status, common.status), cmp.Or(own.code, common.code), cmp.Or(own.message, common.message)}
}

var commonProblems = map[FaultKind]problem{
	FaultRateLimit:     {http.StatusTooManyRequests, "rate_limit_error", "Too many requests this minute."},
	FaultOverloaded:    {http.StatusServiceUnavailable, "server_is_overloaded", "The server is busy."},
	FaultServer:        {http.StatusInternalServerError, "api_error", "The server failed."},
	FaultTimeout:       {http.StatusGatewayTimeout, "timeout_error", "The work did not finish in time."},
	FaultQuota:         {http.StatusPaymentRequired, "billing_error", "No funds remain."},
	FaultAuth:          {http.StatusUnauthorized, "authentication_error", "This key is not accepted."},
	FaultModelGone:     {http.StatusNotFound, "not_found_error", "There is no such model."},
	FaultContextLength: {http.StatusBadRequest, "invalid_request_error", "The prompt is too long for this model."},
	FaultBadRequest:    {http.StatusBadRequest, "invalid_request_error", "The request is malformed."},
	FaultTemperature:   {http.StatusBadRequest, "invalid_request_error", "This model does not support temperature."},
	FaultRefused:       {http.StatusBadRequest, "content_filter", "The content filter stopped the request."},
}

var openAIFormat = format{
	stop: "stop", tools: "tool_calls", truncated: "length", refused: "content_filter",
	problems: map[FaultKind]problem{
		FaultRateLimit:     {code: "rate_limit_exceeded"},
		FaultQuota:         {status: http.StatusTooManyRequests, code: "insufficient_quota"},
		FaultAuth:          {code: "invalid_api_key"},
		FaultModelGone:     {code: "model_not_found"},
		FaultContextLength: {code: "context_length_exceeded"},
		FaultTemperature:   {code: "unsupported_value"},
	},
	envelope: func(p problem) object {
		return object{"error": object{"message": p.message, "type": p.code, "param": nil, "code": p.code}}
	},
	reply: func(resp *assay.Response, reason string) object {
		u := resp.Usage
		message := chatMessage(resp, func(call assay.ToolCall) any { return call.Arguments })
		choice := object{"index": 0, "message": message, "finish_reason": reason}
		if resp.Tokens != nil {
			choice["logprobs"] = object{"content": chatTokens(resp)}
		}
		return object{
			"id": "chatcmpl-1", "object": "chat.completion", "model": "assaytest",
			"choices": []object{choice},
			"usage": object{
				"prompt_tokens": u.InputTokens, "completion_tokens": u.OutputTokens,
				"total_tokens": u.Tokens(), "cost": u.Cost,
				"prompt_tokens_details":     object{"cached_tokens": u.CachedTokens, "cache_write_tokens": u.CacheWriteTokens},
				"completion_tokens_details": object{"reasoning_tokens": u.ReasoningTokens},
			},
		}
	},
}

var ollamaFormat = format{
	stop: "stop", tools: "stop", truncated: "length",
	problems: map[FaultKind]problem{FaultContextLength: {message: "the input is longer than the context length"}},
	envelope: func(p problem) object {
		if p.code == "content_filter" { // Ollama has no filter, so this is a gateway's reply.
			return openAIFormat.envelope(p)
		}
		return object{"error": p.message}
	},
	reply: func(resp *assay.Response, reason string) object {
		return object{
			"model": "assaytest", "message": chatMessage(resp, func(call assay.ToolCall) any { return wire.Arguments(call) }),
			"done": true, "done_reason": reason,
			"prompt_eval_count": resp.Usage.InputTokens, "eval_count": resp.Usage.OutputTokens,
			"logprobs": chatTokens(resp),
		}
	},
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

var anthropicFormat = format{
	stop: "end_turn", tools: "tool_use", truncated: "max_tokens", refused: "refusal",
	problems: map[FaultKind]problem{
		FaultOverloaded: {status: 529, code: "overloaded_error"},
		FaultQuota:      {http.StatusBadRequest, "invalid_request_error", "Your credit balance is too low."},
	},
	envelope: func(p problem) object {
		return object{"type": "error", "error": object{"type": p.code, "message": p.message}}
	},
	reply: func(resp *assay.Response, reason string) object {
		content, u := []object{}, resp.Usage
		if resp.Text != "" {
			content = append(content, object{"type": "text", "text": resp.Text})
		}
		for _, call := range resp.ToolCalls {
			content = append(content, object{"type": "tool_use", "id": call.ID, "name": call.Name, "input": wire.Arguments(call)})
		}
		return object{
			"id": "msg_1", "type": "message", "role": "assistant", "model": "assaytest",
			"content": content, "stop_reason": reason,
			"usage": object{
				"input_tokens":            u.InputTokens - u.CachedTokens - u.CacheWriteTokens,
				"cache_read_input_tokens": u.CachedTokens, "cache_creation_input_tokens": u.CacheWriteTokens,
				"output_tokens": u.OutputTokens, "output_tokens_details": object{"thinking_tokens": u.ReasoningTokens},
			},
		}
	},
}

var geminiFormat = format{
	stop: "STOP", tools: "STOP", truncated: "MAX_TOKENS", refused: "SAFETY",
	problems: map[FaultKind]problem{
		FaultQuota:         {status: http.StatusTooManyRequests, message: "You exceeded your current quota."},
		FaultAuth:          {status: http.StatusBadRequest, message: "API key not valid."},
		FaultContextLength: {message: "The input token count exceeds the maximum."},
	},
	envelope: func(p problem) object {
		status := map[int]string{
			400: "INVALID_ARGUMENT", 404: "NOT_FOUND", 429: "RESOURCE_EXHAUSTED",
			500: "INTERNAL", 503: "UNAVAILABLE", 504: "DEADLINE_EXCEEDED",
		}
		body := object{"code": p.status, "message": p.message, "status": status[p.status]}
		if period, ok := map[string]string{"billing_error": "Day", "rate_limit_error": "Minute"}[p.code]; ok {
			body["details"] = []object{{
				"@type":      "type.googleapis.com/google.rpc.QuotaFailure",
				"violations": []object{{"quotaId": "GenerateRequestsPer" + period + "PerProjectPerModel"}},
			}}
		}
		return object{"error": body}
	},
	reply: func(resp *assay.Response, reason string) object {
		parts, u := []object{}, resp.Usage
		if resp.Text != "" {
			parts = append(parts, object{"text": resp.Text})
		}
		for _, call := range resp.ToolCalls {
			function := object{"id": call.ID, "name": call.Name, "args": wire.Arguments(call)}
			parts = append(parts, object{"functionCall": function, "thoughtSignature": call.Signature})
		}
		candidate := object{"index": 0, "content": object{"role": "model", "parts": parts}, "finishReason": reason}
		if resp.Tokens != nil {
			candidate["logprobsResult"] = geminiTokens(resp)
		}
		return object{
			"candidates": []object{candidate},
			"usageMetadata": object{
				"promptTokenCount": u.InputTokens, "cachedContentTokenCount": u.CachedTokens, "totalTokenCount": u.Tokens(),
				"candidatesTokenCount": u.OutputTokens - u.ReasoningTokens, "thoughtsTokenCount": u.ReasoningTokens,
			},
		}
	},
}
