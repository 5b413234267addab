package wire

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"

	"github.com/assay/assay"
	"github.com/assay/assay/internal/reply/jsoncheck"
)

// Call is a checked request on its way into a wire format. Its Request is a
// copy: every message has a role and content, every tool a schema, and
// MaxTokens has the adapter's default.
type Call struct {
	assay.Request
	// URL is where the call goes, and Extra the host's fields. Encode may replace both.
	URL   url.URL
	Extra Object
	// SchemasVary is that of [Defaults].
	SchemasVary bool

	client   *Client
	out      *outlet         // nil unless the reply is streamed
	messages []assay.Message // as they are without the schema
	schema   *value
	wrapper  string   // the property that holds a root that is no object
	leastCap int      // the caller's default cap, for a server that refuses a larger one
	token    string   // the host's token for the last request
	sent     []string // what the last request had that the call can do without
	avoided  []string // what the server rejected during this call
}

func (c *Client) newCall(ctx context.Context, req *assay.Request) (*Call, error) {
	if req == nil {
		return nil, errors.New("the request is nil")
	}
	if req.MaxTokens < 0 {
		return nil, errors.New("MaxTokens is negative")
	}
	call := &Call{Request: *req, client: c}
	call.suit(ctx)
	for i, m := range req.Messages {
		m.Role = cmp.Or(m.Role, assay.RoleUser)
		switch {
		case m.Role != assay.RoleUser && m.Role != assay.RoleAssistant:
			return nil, fmt.Errorf("message %d: the role must be user or assistant; instructions go in System", i+1)
		case m.Role == assay.RoleUser && len(m.ToolCalls) > 0, m.Role == assay.RoleAssistant && len(m.ToolResults) > 0:
			return nil, fmt.Errorf("message %d: tool calls belong to the assistant, and their results to the user", i+1)
		case len(m.Images) > 0 && (m.Role != assay.RoleUser || slices.ContainsFunc(m.Images, unsendable)):
			return nil, fmt.Errorf(
				"message %d: images belong to the user, and need data of image/png or image/jpeg", i+1)
		case strings.TrimSpace(m.Text) == "":
			m.Text = "" // Vendors reject blank text.
		}
		if m.Text != "" || len(m.ToolCalls)+len(m.ToolResults)+len(m.Images) > 0 {
			call.messages = append(call.messages, m)
		}
	}
	if len(call.messages) == 0 {
		return nil, errors.New("the request has no message with content")
	}
	call.Tools = slices.Clone(req.Tools)
	for i, tool := range call.Tools {
		if len(tool.Schema) == 0 {
			call.Tools[i].Schema = json.RawMessage(`{"type":"object","properties":{}}`)
		} else if !isObject(tool.Schema) {
			return nil, fmt.Errorf("tool %q: its schema is not a JSON object", tool.Name)
		}
		if tool.Name == "" {
			return nil, fmt.Errorf("tool %d has no name", i+1)
		}
	}
	if len(req.Schema) > 0 {
		var compact bytes.Buffer
		if err := json.Compact(&compact, req.Schema); err != nil {
			return nil, fmt.Errorf("the schema is not JSON: %w", err)
		}
		call.Schema = compact.Bytes()
		if call.schema = parseSchema(call.Schema); call.schema == nil {
			return nil, errors.New("the schema is not a JSON object")
		}
	}
	return call, nil
}

// body encodes the call, without the parameters that the server rejects.
func (c *Call) body() Object {
	c.URL, c.Extra, c.Messages, c.wrapper, c.sent = *c.client.url, c.client.extra, c.messages, "", nil
	if c.leastCap > 0 && c.MaxTokens > c.leastCap && !c.Try(largerCap) {
		c.MaxTokens = c.leastCap
	}
	body := c.client.codec.Encode(c)
	merge(body, c.Extra)
	for _, place := range []any{body, body["generationConfig"], body["options"]} {
		fields, _ := place.(Object)
		for _, name := range sampling {
			if _, set := fields[name]; set && !c.Try(name) {
				delete(fields, name)
			}
		}
	}
	return body
}

// Streamed reports whether to ask for a stream.
func (c *Call) Streamed() bool { return c.out != nil }

// Structured reports whether to ask for JSON through the vendor's parameter.
func (c *Call) Structured() bool {
	return c.schema != nil && !c.client.cfg.SchemaInPrompt && c.Try(structured)
}

// ListProperties gives each tool's schema its "properties", without which OpenAI refuses it.
func (c *Call) ListProperties() {
	for i, tool := range c.Tools {
		if s := parseSchema(tool.Schema); typeName(s) == "object" && !s.Has("properties") {
			c.Tools[i].Schema = s.Add("properties", jsoncheck.NewObject()).Marshal()
		}
	}
}

// ObjectRoot reports whether the reply must be a JSON object.
func (c *Call) ObjectRoot() bool { return typeName(c.schema) == "object" }

// Render returns the schema in a dialect, or nil if the dialect cannot hold it
// or the server has refused it before.
func (c *Call) Render(d Dialect) json.RawMessage {
	if c.client.learned.has(c.schemaID()) || slices.Contains(c.avoided, thisSchema) {
		return nil
	}
	schema, wrapper := render(c.schema, d)
	if c.wrapper = wrapper; schema != nil {
		c.Try(thisSchema)
	}
	return schema
}

func (c *Call) schemaID() string { return fmt.Sprintf("%x", sha256.Sum256(c.Schema)) }

// schemaPrompt introduces a schema in a prompt.
const schemaPrompt = "Answer with JSON only. It must match this JSON Schema:\n"

// PromptSchema shows the model the schema, if there is one. It goes after the
// user's last text, so that it does not disturb a cached prefix.
func (c *Call) PromptSchema() {
	if c.schema == nil {
		return
	}
	at, schema := len(c.messages), string(c.Schema)
	for i, m := range c.messages {
		if m.Role == assay.RoleUser && m.Text != "" {
			at = i + 1
		}
	}
	prompt := assay.Message{Role: assay.RoleUser, Text: schemaPrompt + schema}
	c.Messages = slices.Insert(slices.Clone(c.messages), at, prompt)
}

// CutSchema undoes [Call.PromptSchema] on the text of a message.
func CutSchema(text string) (rest string, schema json.RawMessage) {
	i := strings.LastIndex(text, schemaPrompt)
	if i < 0 || !json.Valid([]byte(text[i+len(schemaPrompt):])) {
		return text, nil
	}
	return strings.TrimSuffix(text[:i], "\n\n"), json.RawMessage(text[i+len(schemaPrompt):])
}

// Turns returns the messages with each run of one role joined into one, since
// many chat templates insist that the roles alternate.
func (c *Call) Turns() []assay.Message {
	var turns []assay.Message
	for _, m := range c.Messages {
		if len(turns) == 0 || turns[len(turns)-1].Role != m.Role {
			turns = append(turns, m)
			continue
		}
		last := &turns[len(turns)-1]
		if last.Text != "" && m.Text != "" {
			last.Text += "\n\n"
		}
		last.Text += m.Text
		last.ToolCalls = slices.Concat(last.ToolCalls, m.ToolCalls)
		last.ToolResults = slices.Concat(last.ToolResults, m.ToolResults)
		last.Images = slices.Concat(last.Images, m.Images)
	}
	return turns
}

// unsendable reports whether some vendor would refuse an image.
func unsendable(image assay.Image) bool {
	return len(image.Data) == 0 || (image.MediaType != "image/png" && image.MediaType != "image/jpeg")
}

// unwrap returns the value of the only property of text, if that is called
// wrapper. Any other text comes back as it is, for the caller to judge.
func unwrap(text, wrapper string) string {
	if wrapper == "" || !json.Valid([]byte(text)) {
		return text
	}
	dec := json.NewDecoder(strings.NewReader(text))
	var value json.RawMessage
	if open, _ := dec.Token(); open != json.Delim('{') {
		return text
	}
	if name, _ := dec.Token(); name != wrapper || dec.Decode(&value) != nil || dec.More() {
		return text
	}
	return string(value)
}
