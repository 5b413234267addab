package openai

import (
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/assay/assay"
	"github.com/assay/assay/internal/wire"
)

// The two names of the cap on a reply.
const (
	oldCap = "max_tokens"
	newCap = "max_completion_tokens"
)

type codec struct {
	model    string
	service  Service
	capField string
}

func serviceAt(u *url.URL) Service {
	under := func(domain string) bool { return strings.HasSuffix("."+strings.ToLower(u.Hostname()), "."+domain) }
	switch {
	case under("api.openai.com"):
		return ServiceOpenAI
	case under("openrouter.ai"):
		return ServiceOpenRouter
	case under("azure.com") && !under("cloudapp.azure.com"), under("azure.us"), under("azure.cn"),
		strings.Contains(u.Path, "/openai/deployments/"), u.Query().Has("api-version"):
		return ServiceAzure
	}
	return ServiceCompatible
}

func (c *codec) Endpoint(u *url.URL, key string, header http.Header) {
	c.service = cmp.Or(c.service, serviceAt(u))
	bare := u.Path == "" || c.service == ServiceAzure && u.Path == "/openai"
	switch {
	case !bare:
	case c.service == ServiceAzure && u.Query().Has("api-version"):
		u.Path = "/openai/deployments/" + c.model
	case c.service == ServiceAzure:
		u.Path = "/openai/v1"
	case c.service == ServiceOpenRouter:
		u.Path = "/api/v1"
	default:
		u.Path = "/v1"
	}
	u.Path = strings.TrimSuffix(u.Path, "/chat/completions") + "/chat/completions"
	if key != "" && c.service == ServiceAzure {
		header.Set("Api-Key", key)
	} else if key != "" {
		header.Set("Authorization", "Bearer "+key)
	}
}

func (c *codec) Encode(call *wire.Call) wire.Object {
	// OpenAI's own models are shown the schema. Other servers only constrain the
	// output with it, or take it as a hint.
	own := c.service == ServiceOpenAI || c.service == ServiceAzure
	var format wire.Object
	// A grammar for the answer would keep a local model from calling tools.
	if (own || len(call.Tools) == 0) && call.Structured() {
		format = c.responseFormat(call)
	}
	if !own || format["type"] != "json_schema" {
		call.PromptSchema()
	}
	body := call.Chat(c.model, false)
	if format != nil {
		body["response_format"] = format
	}
	if call.MaxTokens > 0 {
		usual, other := oldCap, newCap
		if own {
			usual, other = other, usual
		}
		if c.capField == "" && !call.Try(usual) {
			usual = other
		}
		body[cmp.Or(c.capField, usual)] = call.MaxTokens
	}
	if call.Temperature != nil {
		body["temperature"] = *call.Temperature
	}
	switch c.service {
	case ServiceOpenAI:
		if key := cacheKey(call); key != "" && call.Try("prompt_cache_key") {
			body["prompt_cache_key"] = key
		}
	case ServiceOpenRouter:
		body["provider"] = wire.Object{"require_parameters": true}
		// Otherwise it cuts the middle out of a long prompt.
		body["plugins"] = []wire.Object{{"id": "context-compression", "enabled": false}}
	}
	return body
}

func (c *codec) responseFormat(call *wire.Call) wire.Object {
	dialect := wire.Compatible
	switch c.service {
	case ServiceOpenAI:
		dialect = wire.OpenAI
	case ServiceAzure:
		dialect = wire.Azure
	}
	schema := call.Render(dialect)
	strict := schema != nil
	if !strict && c.service == ServiceCompatible && call.ObjectRoot() {
		schema = call.Render(wire.Grammar)
	}
	switch {
	case schema != nil:
		return wire.Object{"type": "json_schema", "json_schema": wire.Object{"name": "answer", "strict": strict, "schema": schema}}
	case call.ObjectRoot():
		return wire.Object{"type": "json_object"}
	}
	return nil
}

// cacheKey names the text that other requests share, so that OpenAI sends them
// to the machine that has it cached.
func cacheKey(call *wire.Call) string {
	var shared strings.Builder
	shared.WriteString(call.System)
	for _, m := range call.Messages[:1+slices.IndexFunc(call.Messages, func(m assay.Message) bool { return m.Cache })] {
		shared.WriteString(m.Text)
	}
	if shared.String() == "" {
		return ""
	}
	sum := sha256.Sum256([]byte(shared.String()))
	return fmt.Sprintf("%x", sum[:16])
}

type reply struct {
	Choices []struct {
		Message *struct {
			wire.ChatMessage
			Refusal string `json:"refusal"`
		} `json:"message"`
		LogProbs     struct{ Content []wire.Sampled }
		FinishReason string `json:"finish_reason"`
	} `json:"choices"`
	Usage struct {
		Input        int `json:"prompt_tokens"`
		Output       int `json:"completion_tokens"`
		InputDetails struct {
			Cached  int `json:"cached_tokens"`
			Written int `json:"cache_write_tokens"`
		} `json:"prompt_tokens_details"`
		OutputDetails struct {
			Reasoning int `json:"reasoning_tokens"`
		} `json:"completion_tokens_details"`
		Cost any `json:"cost"` // a number on OpenRouter, an object on some others
	} `json:"usage"`
}

func (*codec) Decode(body []byte) (assay.Response, error) {
	var r reply
	if err := json.Unmarshal(body, &r); err != nil {
		return assay.Response{}, err
	}
	u := r.Usage
	cost, _ := u.Cost.(float64)
	resp := assay.Response{Usage: assay.Usage{
		InputTokens: u.Input, CachedTokens: u.InputDetails.Cached, CacheWriteTokens: u.InputDetails.Written,
		OutputTokens: u.Output, ReasoningTokens: u.OutputDetails.Reasoning, Cost: cost,
	}}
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
	resp.Text, resp.ToolCalls = msg.Content.Text, msg.Calls()
	resp.Tokens = wire.Align(resp.Text, r.Choices[0].LogProbs.Content)
	return resp, nil
}
