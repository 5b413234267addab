package wire

import (
	"net/http"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/assay/assay"
)

// Names for [Call.Try] that are no single parameter.
const (
	// ChatAPI and ChatTools are Chat Completions without and with tools.
	ChatAPI   = "chat completions"
	ChatTools = "chat completions with tools"
	// ResponsesAPI is OpenAI's Responses API.
	ResponsesAPI = "responses"
	// EarlierItems are the items of earlier replies, sent back to the Responses API.
	EarlierItems = "earlier items"

	structured = "structured output" // whichever parameter asks a vendor for JSON
	thisSchema = "this schema"       // the call's schema as a parameter
	largerCap  = "larger cap"        // a cap above the caller's default
)

var (
	sampling = []string{
		"temperature", "top_p", "top_k", "topP", "topK",
		"frequency_penalty", "presence_penalty", "frequencyPenalty", "presencePenalty",
	}

	formatNamed = regexp.MustCompile(`response_?format|json_schema|json mode|output_config|output.format|` +
		`text\.format|structured.output|response_?(json_?)?schema|response_?mime_?type`)
	unsupported = regexp.MustCompile(`not support|unsupported|unavailable|not available|not enabled|not permitted|` +
		`unknown (name|field|parameter)|unrecognized|(only|be) (supported|enabled)`)
	schemaRefused = regexp.MustCompile(`invalid (json )?schema|grammar|schema (is too|contains|produces|conversion)|` +
		`schemas contains|parser generation failed|\.schema\b`)
	responsesNamed = regexp.MustCompile(`/responses|responses api`)
	itemNamed      = regexp.MustCompile(`encrypted.content|item with id|required .{0,20}item`)
	capNamed       = regexp.MustCompile(`max_?\w*tokens|output tokens|in the (completion|output)`)
)

// blames reports whether f is the fault of something that has no parameter's name.
func blames(f *failure, name string) bool {
	said, bad := f.said(), f.kind == assay.KindBadRequest
	switch name {
	case ChatAPI, ChatTools:
		return (bad || f.kind == assay.KindModelGone) && responsesNamed.MatchString(said) ||
			bad && name == ChatTools && f.param == "reasoning_effort"
	case ResponsesAPI:
		noRoute := []int{http.StatusNotFound, http.StatusMethodNotAllowed, http.StatusNotImplemented}
		return slices.Contains(noRoute, f.status) && !slices.Contains(f.codes, "model_not_found") &&
			!itemNamed.MatchString(said) || f.note == otherAPI || bad && strings.Contains(said, "messages")
	case EarlierItems:
		return bad && itemNamed.MatchString(said)
	case thisSchema: // Gemini gives no reason when a schema is too complex.
		return bad && strings.Contains(said, "request contains an invalid argument")
	case largerCap:
		bad = bad || f.kind == assay.KindContextLength
		return bad && capNamed.MatchString(said) && !unsupported.MatchString(said)
	}
	return false
}

// said returns the server's words in lower case.
func (f *failure) said() string { return strings.ToLower(f.param + " " + f.message) }

// Try reports whether to send the named parameter. If the server then rejects
// it, the call is encoded again, and Try reports false from then on.
func (c *Call) Try(name string) bool {
	if slices.Contains(c.avoided, name) || c.client.learned.has(name) {
		return false
	}
	c.sent = append(c.sent, name)
	return true
}

// avoidRejected reports whether f rejects something that the call can do
// without, and if so takes it out.
func (c *Call) avoidRejected(f *failure) bool {
	i := c.rejected(f)
	if i < 0 && f.kind == assay.KindBadRequest && strings.Contains(f.said(), noEndpoint) {
		for last, name := range c.sent { // OpenRouter does not say which. Sampling comes last, and is missed least.
			if !slices.Contains(unnamed, name) {
				i = last
			}
		}
	}
	if i >= 0 {
		c.avoided = append(c.avoided, c.sent[i])
	}
	return i >= 0
}

// rejected returns the index of what was sent and f finds fault with, or -1.
func (c *Call) rejected(f *failure) int {
	if i := slices.IndexFunc(c.sent, func(name string) bool { return blames(f, name) }); i >= 0 {
		return i
	}
	said := f.said()
	if f.kind != assay.KindBadRequest || schemaRefused.MatchString(said) {
		return -1 // The message may name a property, such as "temperature".
	}
	return slices.IndexFunc(c.sent, func(name string) bool {
		switch {
		case slices.Contains(sampling, name):
			return strings.Contains(said, strings.ToLower(name))
		case !unsupported.MatchString(said) || slices.Contains(unnamed, name):
			return false
		case name == structured:
			return formatNamed.MatchString(said)
		case f.param != "":
			return f.param == name || strings.HasSuffix(f.param, "."+name)
		}
		return strings.Contains(said, name)
	})
}

// unnamed lists what only [blames] can tell.
var unnamed = []string{ChatAPI, ChatTools, ResponsesAPI, EarlierItems, thisSchema, largerCap}

// remember keeps what the call has learned. If the server still finds the
// request bad, the parameters that were taken out were not to blame.
func (c *Call) remember(f *failure) {
	if f != nil && f.kind == assay.KindBadRequest {
		if slices.Contains(c.sent, structured) && schemaRefused.MatchString(strings.ToLower(f.message)) {
			c.client.learned.add(c.schemaID())
			f.note = "the server refuses the schema, so later calls put it in the prompt " +
				"(SchemaInPrompt does from the start)"
		}
		return
	}
	for _, name := range c.avoided {
		switch {
		case name == EarlierItems || name == largerCap: // These depend on the request.
		case f != nil && slices.Contains(unnamed, name): // Only a reply shows that the other way works.
		case name == thisSchema:
			c.client.learned.add(c.schemaID())
		default:
			c.client.learned.add(name)
		}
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
