package openai

import (
	"cmp"
	"encoding/json"

	"github.com/assay/assay"
	"github.com/assay/assay/internal/wire"
)

func (c *codec) encodeChat(call *wire.Call, format wire.Object) wire.Object {
	body := call.Chat(c.model, false)
	if format != nil {
		body["response_format"] = format
	}
	if call.Streamed() {
		if body["stream"] = true; call.Try("stream_options") {
			body["stream_options"] = wire.Object{"include_usage": true}
		}
	}
	if call.MaxTokens > 0 {
		usual, other := oldCap, newCap
		if c.own() {
			usual, other = other, usual
		}
		if c.capField == "" && !call.Try(usual) {
			usual = other
		}
		body[cmp.Or(c.capField, usual)] = call.MaxTokens
	}
	return body
}

// chatReply is a reply of Chat Completions, or one chunk of its stream.
type chatReply struct {
	Model   string
	Choices []choice
	Usage   *chatUsage
}

type choice struct {
	Index          int
	Message, Delta *wire.ChatMessage
	LogProbs       struct{ Content []wire.Sampled }
	FinishReason   string `json:"finish_reason"`
}

type chatUsage struct {
	Input         int           `json:"prompt_tokens"`
	Output        int           `json:"completion_tokens"`
	InputDetails  inputDetails  `json:"prompt_tokens_details"`
	OutputDetails outputDetails `json:"completion_tokens_details"`
	Cost          any           `json:"cost"` // a number on OpenRouter, an object on some others
}

type inputDetails struct {
	Cached  int `json:"cached_tokens"`
	Written int `json:"cache_write_tokens"`
}

type outputDetails struct {
	Reasoning int `json:"reasoning_tokens"`
}

func (u chatUsage) counted() assay.Usage {
	cost, _ := u.Cost.(float64)
	return assay.Usage{
		InputTokens: u.Input, CachedTokens: u.InputDetails.Cached, CacheWriteTokens: u.InputDetails.Written,
		OutputTokens: u.Output, ReasoningTokens: u.OutputDetails.Reasoning, Cost: cost,
	}
}

func (r *chatReply) response(call *wire.Call) (assay.Response, error) {
	resp := assay.Response{AnsweringModel: r.Model, Usage: cmp.Or(r.Usage, &chatUsage{}).counted()}
	if len(r.Choices) == 0 {
		return resp, wire.Fail(assay.KindInvalidResponse, "the reply has no choices")
	}
	msg, reason := r.Choices[0].Message, r.Choices[0].FinishReason
	switch {
	case reason == "content_filter":
		return resp, wire.Stopped(assay.KindRefused, reason)
	case msg != nil && (msg.Refusal != "" || msg.Content.Refused):
		return resp, wire.Stopped(assay.KindRefused, "refusal")
	case reason == "length" || reason == "model_length":
		return resp, wire.Stopped(assay.KindTruncated, reason)
	case reason == "error":
		return resp, wire.Stopped(assay.KindServer, reason)
	case msg == nil || reason != "stop" && reason != "tool_calls" && reason != "eos":
		return resp, wire.Stopped("", reason)
	}
	resp.Text, resp.ToolCalls = msg.Content.Text, call.CallsOf(msg)
	resp.Tokens = wire.Align(resp.Text, r.Choices[0].LogProbs.Content)
	return resp, nil
}

// chatStream joins chunks into the reply that a call without a stream would get.
type chatStream struct {
	call    *wire.Call
	whole   chatReply
	first   choice
	message wire.ChatParts
}

func (s *chatStream) Add(event []byte) (step wire.Step, err error) {
	if string(event) == wire.Done {
		return wire.Step{Complete: true}, nil
	}
	var chunk chatReply
	if err := json.Unmarshal(event, &chunk); err != nil {
		return step, err
	}
	s.whole.Model, s.whole.Usage = cmp.Or(chunk.Model, s.whole.Model), cmp.Or(chunk.Usage, s.whole.Usage)
	if len(chunk.Choices) == 0 || chunk.Choices[0].Index != 0 {
		return step, nil
	}
	more := &chunk.Choices[0]
	s.first.FinishReason = cmp.Or(more.FinishReason, s.first.FinishReason)
	if step = s.message.Add(more.Delta); len(more.LogProbs.Content) > 0 {
		s.first.LogProbs.Content = append(s.first.LogProbs.Content, more.LogProbs.Content...)
		step.Other += len(event)
	}
	return step, nil
}

func (s *chatStream) Reply() (assay.Response, error) {
	s.first.Message = s.message.Message()
	s.whole.Choices = []choice{s.first}
	return s.whole.response(s.call)
}
