package assaytest

import (
	"net/http"
	"regexp"
	"time"

	"github.com/assay/assay"
	"github.com/assay/assay/internal/wire"
)

var anthropicFormat = format{
	path: regexp.MustCompile(`/v1/messages$`), streams: streamsByBody,
	stop: "end_turn", tools: "tool_use", truncated: "max_tokens", refused: "refusal",
	problems: map[FaultKind]problem{
		FaultOverloaded: {status: 529, code: "overloaded_error"},
		FaultQuota:      {http.StatusBadRequest, "invalid_request_error", "Your credit balance is too low."},
	},
	envelope: anthropicEnvelope,
	events:   func(c *call) events { return &anthropicEvents{c: c} }, framing: serverSentEvents,
	reply: anthropicReply,
}

func anthropicEnvelope(p problem, _ time.Duration) object {
	return object{"type": "error", "error": object{"type": p.code, "message": p.message}}
}

func anthropicReply(c *call, resp *assay.Response, reason string) object {
	content := []object{}
	if resp.Text != "" {
		content = append(content, object{"type": "text", "text": resp.Text})
	}
	for _, call := range resp.ToolCalls {
		content = append(content, toolUse(call))
	}
	return object{
		"id": "msg_1", "type": "message", "role": "assistant", "model": c.model,
		"content": content, "stop_reason": reason, "stop_sequence": nil, "usage": anthropicUsage(resp.Usage),
	}
}

func toolUse(call assay.ToolCall) object {
	return object{"type": "tool_use", "id": call.ID, "name": call.Name, "input": wire.Arguments(call)}
}

func anthropicUsage(u assay.Usage) object {
	return object{
		"input_tokens":            u.InputTokens - u.CachedTokens - u.CacheWriteTokens,
		"cache_read_input_tokens": u.CachedTokens, "cache_creation_input_tokens": u.CacheWriteTokens,
		"output_tokens": u.OutputTokens, "output_tokens_details": object{"thinking_tokens": u.ReasoningTokens},
	}
}

type anthropicEvents struct {
	c       *call
	index   int  // of the block that is open, or comes next
	writing bool // the text block is open
}

// start has only an estimate of the usage. The counts at the end replace it.
func (e *anthropicEvents) start() []event {
	usage := assay.Usage{InputTokens: tokensIn(e.c.req.Size()), OutputTokens: 1}
	message := anthropicReply(e.c, &assay.Response{Usage: usage}, "")
	message["stop_reason"] = nil
	return []event{typed("message_start", object{"message": message}), typed("ping", object{})}
}

func (e *anthropicEvents) open(block object) event {
	return typed("content_block_start", object{"index": e.index, "content_block": block})
}

func (e *anthropicEvents) delta(delta object) event {
	return typed("content_block_delta", object{"index": e.index, "delta": delta})
}

func (e *anthropicEvents) close() event {
	e.index++
	return typed("content_block_stop", object{"index": e.index - 1})
}

func (e *anthropicEvents) text(piece string) (list []event) {
	if piece == "" {
		return []event{typed("ping", object{})}
	}
	if !e.writing {
		e.writing = true
		list = append(list, e.open(object{"type": "text", "text": ""}))
	}
	return append(list, e.delta(object{"type": "text_delta", "text": piece}))
}

func (e *anthropicEvents) closeText() []event {
	if !e.writing {
		return nil
	}
	e.writing = false
	return []event{e.close()}
}

func (e *anthropicEvents) calls(calls []assay.ToolCall) []event {
	list := e.closeText()
	for _, call := range calls {
		list = append(list, e.open(toolUse(assay.ToolCall{ID: call.ID, Name: call.Name})))
		for _, half := range halves(string(wire.Arguments(call))) {
			list = append(list, e.delta(object{"type": "input_json_delta", "partial_json": half}))
		}
		list = append(list, e.close())
	}
	return list
}

func (e *anthropicEvents) end(resp *assay.Response, reason string) []event {
	last := object{"delta": object{"stop_reason": reason, "stop_sequence": nil}, "usage": anthropicUsage(resp.Usage)}
	return append(e.closeText(), typed("message_delta", last), typed("message_stop", object{}))
}

func (*anthropicEvents) failure(p problem, _ object) event {
	return event{"error", anthropicEnvelope(p, 0)}
}
