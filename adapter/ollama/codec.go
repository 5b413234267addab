package ollama

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"strings"

	"github.com/assay/assay"
	"github.com/assay/assay/internal/wire"
)

type codec struct {
	model  string
	window int
}

func (codec) Endpoint(u *url.URL, key string, header http.Header) {
	for _, suffix := range []string{"/api/chat", "/api", "/v1"} {
		u.Path = strings.TrimSuffix(u.Path, suffix)
	}
	u.Path += "/api/chat"
	if key != "" {
		header.Set("Authorization", "Bearer "+key)
	}
}

func (c codec) Encode(call *wire.Call) wire.Object {
	call.PromptSchema() // The format only constrains the output; the model never sees it.
	body := call.Chat(c.model, true)
	if len(call.Tools) == 0 && call.Structured() { // A format would keep the model from calling tools.
		if schema := call.Render(wire.Grammar); schema != nil {
			body["format"] = schema
		} else if call.ObjectRoot() {
			body["format"] = "json"
		}
	}
	options := wire.Object{"num_ctx": c.window}
	if call.Temperature != nil {
		options["temperature"] = *call.Temperature
	}
	if call.MaxTokens > 0 {
		options["num_predict"] = call.MaxTokens
	}
	// Left alone, Ollama drops what does not fit and answers as if nothing happened.
	body["truncate"], body["shift"], body["stream"], body["options"] = false, false, call.Streamed(), options
	return body
}

type reply struct {
	Model      string            `json:"model"`
	Message    *wire.ChatMessage `json:"message"`
	LogProbs   []wire.Sampled    `json:"logprobs"`
	Done       bool              `json:"done"`
	DoneReason string            `json:"done_reason"`
	Input      int               `json:"prompt_eval_count"`
	Cached     int               `json:"prompt_eval_cached_count"`
	Output     int               `json:"eval_count"`
}

func (c codec) Decode(call *wire.Call, body []byte) (assay.Response, error) {
	var r reply
	if err := json.Unmarshal(body, &r); err != nil {
		return assay.Response{}, err
	}
	return c.response(call, &r)
}

func (c codec) response(call *wire.Call, r *reply) (assay.Response, error) {
	resp := assay.Response{
		AnsweringModel: r.Model,
		Usage:          assay.Usage{InputTokens: r.Input, CachedTokens: r.Cached, OutputTokens: r.Output},
	}
	switch {
	// A release that ignores "truncate" has cut the input to fit. A larger count
	// comes from a runner that ignores the window, and has read it all.
	case r.Input == c.window-1 || r.Input == c.window:
		why := fmt.Sprintf("the input fills the window of %d tokens; raise ContextTokens", c.window)
		return resp, wire.Fail(assay.KindContextLength, why)
	case r.DoneReason == "length":
		return resp, wire.Stopped(assay.KindTruncated, r.DoneReason)
	case r.DoneReason != "stop" || !r.Done || r.Message == nil:
		return resp, wire.Stopped("", r.DoneReason)
	}
	resp.Text, resp.ToolCalls = r.Message.Content.Text, call.CallsOf(r.Message)
	resp.Tokens = wire.Align(resp.Text, r.LogProbs)
	return resp, nil
}

func (c codec) Assemble(call *wire.Call) wire.Assembler { return &stream{codec: c, call: call} }

// stream joins lines into the reply that a call without a stream would get.
type stream struct {
	codec   codec
	call    *wire.Call
	last    reply
	message wire.ChatParts
	tokens  []wire.Sampled
}

func (s *stream) Add(event []byte) (step wire.Step, err error) {
	s.last = reply{}
	if err := json.Unmarshal(event, &s.last); err != nil {
		return step, err
	}
	if step = s.message.Add(s.last.Message); len(s.last.LogProbs) > 0 {
		s.tokens = append(s.tokens, s.last.LogProbs...)
		step.Other += len(event)
	}
	step.Complete = s.last.Done
	return step, nil
}

func (s *stream) Reply() (assay.Response, error) {
	s.last.Message, s.last.LogProbs = s.message.Message(), s.tokens
	return s.codec.response(s.call, &s.last)
}
