package assaytest

import (
	"fmt"
	"net/http"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/assay/assay"
	"github.com/assay/assay/internal/wire"
)

var geminiFormat = format{
	path: regexp.MustCompile(`([^/]*):(?:generate|streamGenerate)Content$`),
	streams: func(r *http.Request, _ *wireRequest) (stream, ok bool) {
		stream = strings.HasSuffix(r.URL.Path, ":streamGenerateContent")
		return stream, !stream || r.URL.Query().Get("alt") == "sse"
	},
	stop: "STOP", tools: "STOP", truncated: "MAX_TOKENS", refused: "SAFETY",
	problems: map[FaultKind]problem{
		FaultQuota:         {status: http.StatusTooManyRequests, message: "You exceeded your current quota."},
		FaultAuth:          {status: http.StatusBadRequest, message: "API key not valid."},
		FaultContextLength: {message: "The input token count exceeds the maximum."},
	},
	envelope: googleEnvelope,
	events:   func(c *call) events { return geminiEvents{c} },
	framing: framing{"text/event-stream", func(name string, data []byte) []byte {
		if name == "error" { // It may come without "data:".
			return append(data, "\r\n\r\n"...)
		}
		return fmt.Appendf(nil, "data: %s\r\n\r\n", data)
	}},
	reply: geminiReply,
}

func googleEnvelope(p problem, wait time.Duration) object {
	const rpc = "type.googleapis.com/google.rpc."
	status := map[int]string{
		400: "INVALID_ARGUMENT", 401: "UNAUTHENTICATED", 403: "PERMISSION_DENIED", 404: "NOT_FOUND",
		429: "RESOURCE_EXHAUSTED", 500: "INTERNAL", 503: "UNAVAILABLE", 504: "DEADLINE_EXCEEDED",
	}
	var details []object
	if period, ok := map[string]string{"billing_error": "Day", "rate_limit_error": "Minute"}[p.code]; ok {
		violation := object{"quotaId": "GenerateRequestsPer" + period + "PerProjectPerModel"}
		details = append(details, object{"@type": rpc + "QuotaFailure", "violations": []object{violation}})
	}
	if p.code == billingDisabled.code {
		details = append(details, object{"@type": rpc + "ErrorInfo", "reason": p.code, "domain": "googleapis.com"})
	}
	if wait > 0 {
		delay := strconv.FormatFloat(wait.Seconds(), 'f', -1, 64) + "s"
		details = append(details, object{"@type": rpc + "RetryInfo", "retryDelay": delay})
	}
	body := object{"code": p.status, "message": p.message, "status": status[p.status]}
	if details != nil {
		body["details"] = details
	}
	return object{"error": body}
}

// geminiPartial returns a reply that has not ended, and its one candidate.
func geminiPartial(c *call, resp *assay.Response) (reply, candidate object) {
	parts := []object{}
	if resp.Text != "" {
		parts = append(parts, object{"text": resp.Text})
	}
	for _, call := range resp.ToolCalls {
		function := object{"id": call.ID, "name": call.Name, "args": wire.Arguments(call)}
		parts = append(parts, object{"functionCall": function, "thoughtSignature": call.Signature})
	}
	candidate = object{"index": 0, "content": object{"role": "model", "parts": parts}}
	return object{"candidates": []object{candidate}, "modelVersion": c.model, "responseId": "1"}, candidate
}

func geminiReply(c *call, resp *assay.Response, reason string) object {
	reply, candidate := geminiPartial(c, resp)
	candidate["finishReason"] = reason
	if resp.Tokens != nil {
		candidate["logprobsResult"] = geminiTokens(resp)
	}
	if c.begun { // The parts have gone out.
		candidate["content"] = object{"role": "model"}
	}
	u := resp.Usage
	reply["usageMetadata"] = object{
		"promptTokenCount": u.InputTokens, "cachedContentTokenCount": u.CachedTokens, "totalTokenCount": u.Tokens(),
		"candidatesTokenCount": u.OutputTokens - u.ReasoningTokens, "thoughtsTokenCount": u.ReasoningTokens,
	}
	return reply
}

type geminiEvents struct{ c *call }

func (geminiEvents) start() []event { return nil }

func (e geminiEvents) text(piece string) []event {
	reply, _ := geminiPartial(e.c, &assay.Response{Text: piece})
	return []event{{data: reply}}
}

func (e geminiEvents) calls(calls []assay.ToolCall) (list []event) {
	for i := range calls {
		reply, _ := geminiPartial(e.c, &assay.Response{ToolCalls: calls[i : i+1]})
		list = append(list, event{data: reply})
	}
	return list
}

func (e geminiEvents) end(resp *assay.Response, reason string) []event {
	return []event{{data: geminiReply(e.c, resp, reason)}}
}

func (geminiEvents) failure(_ problem, envelope object) event { return event{"error", envelope} }
