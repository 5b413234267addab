package wire

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/assay/assay"
)

// Call is a checked request on its way into a wire format. Its Request is a
// copy: every message has a role and content, every tool a schema, and
// MaxTokens has the adapter's default.
type Call struct {
	assay.Request
	// URL is where the call goes.
	URL      url.URL
	client   *Client
	out      *outlet         // nil unless the reply is streamed
	messages []assay.Message // as they are without the schema
	schema   *value
	wrapper  string   // the property that holds a root that is no object
	sent     []string // parameters in the last body that the call can do without
	avoided  []string // parameters that the server rejected during this call
}

// structured stands for whichever parameter asks a vendor for JSON.
const structured = "structured output"

var (
	sampling = []string{
		"temperature", "top_p", "top_k", "topP", "topK",
		"frequency_penalty", "presence_penalty", "frequencyPenalty", "presencePenalty",
	}

	formatNamed = regexp.MustCompile(`response_?format|json_schema|json mode|output_config|output.format|` +
		`structured.output|response_?(json_?)?schema|response_?mime_?type`)
	unsupported = regexp.MustCompile(`not support|unsupported|unavailable|not available|not enabled|not permitted|` +
		`unknown (name|field|parameter)|unrecognized|(only|be) (supported|enabled)`)
	schemaRefused = regexp.MustCompile(`invalid (json )?schema|grammar|schema (is too|contains|produces|conversion)|` +
		`schemas contains|parser generation failed|\.schema\b`)
)

func (c *Client) newCall(req *assay.Request) (*Call, error) {
	if req == nil {
		return nil, errors.New("the request is nil")
	}
	if req.MaxTokens < 0 {
		return nil, errors.New("MaxTokens is negative")
	}
	call := &Call{Request: *req, client: c}
	call.MaxTokens = cmp.Or(req.MaxTokens, c.cfg.MaxTokens)
	for i, m := range req.Messages {
		m.Role = cmp.Or(m.Role, assay.RoleUser)
		switch {
		case m.Role != assay.RoleUser && m.Role != assay.RoleAssistant:
			return nil, fmt.Errorf("message %d: the role must be user or assistant; instructions go in System", i+1)
		case m.Role == assay.RoleUser && len(m.ToolCalls) > 0, m.Role == assay.RoleAssistant && len(m.ToolResults) > 0:
			return nil, fmt.Errorf("message %d: tool calls belong to the assistant, and their results to the user", i+1)
		case len(m.Images) > 0 && (m.Role != assay.RoleUser || slices.ContainsFunc(m.Images, unsendable)):
			return nil, fmt.Errorf("message %d: images belong to the user, and need data of image/png or image/jpeg", i+1)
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
func (c *Call) body(codec Codec, extra Object) Object {
	c.URL, c.Messages, c.wrapper, c.sent = *c.client.url, c.messages, "", nil
	body := codec.Encode(c)
	merge(body, extra)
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

// Try reports whether to send the named parameter. If the server then rejects
// it, the call is encoded again, and Try reports false from then on.
func (c *Call) Try(name string) bool {
	if slices.Contains(c.avoided, name) || c.client.learned.has(name) {
		return false
	}
	c.sent = append(c.sent, name)
	return true
}

// Streamed reports whether to ask for a stream.
func (c *Call) Streamed() bool { return c.out != nil }

// Structured reports whether to ask for JSON through the vendor's parameter.
func (c *Call) Structured() bool {
	return c.schema != nil && !c.client.cfg.SchemaInPrompt && c.Try(structured)
}

// ObjectRoot reports whether the reply must be a JSON object.
func (c *Call) ObjectRoot() bool { return typeName(c.schema) == "object" }

// Render returns the schema in a dialect, or nil if the dialect cannot hold it
// or the server has refused it before.
func (c *Call) Render(d Dialect) json.RawMessage {
	if c.client.learned.has(c.schemaID()) {
		return nil
	}
	schema, wrapper := render(c.schema, d)
	c.wrapper = wrapper
	return schema
}

func (c *Call) schemaID() string { return fmt.Sprintf("%x", sha256.Sum256(c.Schema)) }

// avoidRejected reports whether f rejects a parameter that the call can do
// without, and if so takes it out.
func (c *Call) avoidRejected(f *failure) bool {
	if f.kind != assay.KindBadRequest {
		return false
	}
	i := c.rejected(f)
	if i < 0 && strings.Contains(strings.ToLower(f.message), noEndpoint) {
		i = len(c.sent) - 1 // OpenRouter does not say which. Sampling comes last, and is missed least.
	}
	if i >= 0 {
		c.avoided = append(c.avoided, c.sent[i])
	}
	return i >= 0
}

// rejected returns the index of the sent parameter that f names, or -1.
func (c *Call) rejected(f *failure) int {
	text := strings.ToLower(f.param + " " + f.message)
	if schemaRefused.MatchString(text) {
		return -1 // The message may name a property, such as "temperature".
	}
	return slices.IndexFunc(c.sent, func(name string) bool {
		if name == structured {
			return formatNamed.MatchString(text) && unsupported.MatchString(text)
		}
		if f.param != "" && !slices.Contains(sampling, name) {
			return f.param == name && unsupported.MatchString(text)
		}
		return strings.Contains(text, strings.ToLower(name)) && (slices.Contains(sampling, name) || unsupported.MatchString(text))
	})
}

// remember keeps what the call has learned. If the server still finds the
// request bad, the parameters that were taken out were not to blame.
func (c *Call) remember(f *failure) {
	if f == nil || f.kind != assay.KindBadRequest {
		c.client.learned.add(c.avoided...)
	} else if slices.Contains(c.sent, structured) && schemaRefused.MatchString(strings.ToLower(f.message)) {
		c.client.learned.add(c.schemaID())
		f.note = "the server refuses the schema, so later calls put it in the prompt (SchemaInPrompt does from the start)"
	}
}

// memory is a bounded set of what a server has rejected.
type memory struct {
	mu    sync.RWMutex
	names map[string]bool
}

func (m *memory) has(name string) bool {
	m.mu.RLock()
	defer m.mu.RUnlock()
	return m.names[name]
}

func (m *memory) add(names ...string) {
	for _, name := range names {
		m.mu.Lock()
		if m.names == nil || len(m.names) >= 1024 {
			m.names = map[string]bool{}
		}
		m.names[name] = true
		m.mu.Unlock()
	}
}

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
