package openai

import (
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"regexp"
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
	model         string
	service       Service
	capField      string
	api           API
	responsesPath string
}

func serviceAt(base string) Service {
	u, err := url.Parse(strings.TrimSpace(base))
	if err != nil {
		return ServiceCompatible
	}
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
	if base, found := strings.CutSuffix(u.Path, "/responses"); found {
		u.Path, c.api = base, cmp.Or(c.api, APIResponses)
	}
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
	base := strings.TrimSuffix(u.Path, "/chat/completions")
	u.Path, c.responsesPath = base+"/chat/completions", base+"/responses"
	if above, _, found := strings.Cut(base, "/openai/deployments/"); found {
		c.responsesPath = above + "/openai/responses"
	}
	if key != "" && c.service == ServiceAzure {
		header.Set("Api-Key", key)
	} else if key != "" {
		header.Set("Authorization", "Bearer "+key)
	}
}

// own reports whether the models are OpenAI's. They are shown the schema. Other
// servers only constrain the output with it, or take it as a hint.
func (c *codec) own() bool { return c.service == ServiceOpenAI || c.service == ServiceAzure }

// since56 matches GPT-5.6 and later, which charge for writing to the cache, and take
// no tools through Chat Completions while they reason.
var since56 = regexp.MustCompile(`(?i)^(ft:)?gpt-(5\.[6-9]|[6-9])`)

// wantsResponses reports whether the call goes to the Responses API.
func (c *codec) wantsResponses(call *wire.Call) bool {
	if c.api != "" {
		return c.api == APIResponses
	}
	chat, known := wire.ChatAPI, false
	if len(call.Tools) > 0 {
		chat = wire.ChatTools
		known = c.own() && since56.MatchString(c.model) && call.Extra["reasoning_effort"] != "none"
	}
	return (known || !call.Try(chat)) && call.Try(wire.ResponsesAPI)
}

func (c *codec) sentToResponses(call *wire.Call) bool { return call.URL.Path == c.responsesPath }

func (c *codec) Decode(call *wire.Call, body []byte) (assay.Response, error) {
	if c.sentToResponses(call) {
		return decodeResponse(call, body, nil)
	}
	var r chatReply
	if err := json.Unmarshal(body, &r); err != nil {
		return assay.Response{}, err
	}
	return r.response(call)
}

func (c *codec) Assemble(call *wire.Call) wire.Assembler {
	if c.sentToResponses(call) {
		return &responsesStream{call: call, aside: map[int]bool{}}
	}
	return &chatStream{call: call}
}

func (c *codec) Encode(call *wire.Call) wire.Object {
	own, encode := c.own(), c.encodeChat
	if own {
		call.ListProperties()
	}
	if c.wantsResponses(call) {
		encode = c.encodeResponses
	}
	var format wire.Object
	// A grammar for the answer would keep a local model from calling tools.
	if (own || len(call.Tools) == 0) && call.Structured() {
		format = c.responseFormat(call)
	}
	if !own || format["type"] != "json_schema" {
		call.PromptSchema()
	}
	body := encode(call, format)
	// A page under another schema misses the cache, so writing it would only cost.
	if own && call.SchemasVary && since56.MatchString(c.model) && call.Try("prompt_cache_options") {
		body["prompt_cache_options"] = wire.Object{"mode": "explicit"}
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
		named := wire.Object{"name": "answer", "strict": strict, "schema": schema}
		return wire.Object{"type": "json_schema", "json_schema": named}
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
