package openai

import (
	"cmp"
	"crypto/sha256"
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
	if call.Streamed() {
		if body["stream"] = true; call.Try("stream_options") {
			body["stream_options"] = wire.Object{"include_usage": true}
		}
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
