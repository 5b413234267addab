package assay

import (
	"context"
	"encoding/json"
	"slices"
	"time"
)

// Provider is a language model. Implementations are safe for concurrent use,
// do not change the request, and classify their failures as an [*Error]. A
// reply that was cut off or refused is an error, never a Response.
type Provider interface {
	Generate(ctx context.Context, req *Request) (*Response, error)
}

// ProviderFunc makes a function a [Provider]. To put one around another provider,
// use [WrapProvider].
type ProviderFunc func(ctx context.Context, req *Request) (*Response, error)

// Generate calls f.
func (f ProviderFunc) Generate(ctx context.Context, req *Request) (*Response, error) {
	return f(ctx, req)
}

// ProviderInfo is what a provider says of itself. Zero fields are unknown.
type ProviderInfo struct {
	// Vendor names the API, such as "openai" or "anthropic".
	Vendor string
	Model  string
	// Host is the server's host and port.
	Host string
	// Timeout is how long one call may need, or a stream for its next piece. Negative
	// means that the provider bounds its calls itself, as a chain does.
	Timeout time.Duration
	// MaxInFlight is how many calls the server works on at a time.
	MaxInFlight int
	// MaxTokens is the cap that the provider gives a reply if the host has set none.
	// It also takes the place of package extract's default.
	MaxTokens int
	// Platform names the cloud that serves the vendor's API: "azure", "bedrock" or "vertex".
	Platform string
}

// Describe returns what p says of itself through the optional method
// Info() ProviderInfo, or the zero value.
func Describe(p Provider) ProviderInfo {
	if d, ok := p.(interface{ Info() ProviderInfo }); ok {
		return d.Info()
	}
	return ProviderInfo{}
}

// Request is one call to a model.
type Request struct {
	// System holds the instructions. Page text never belongs here.
	System   string    `json:"system,omitempty"`
	Messages []Message `json:"messages"`
	// Schema, if set, is the JSON Schema of the reply. Adapters keep the order
	// of its properties. They do not validate the reply against it.
	Schema json.RawMessage `json:"schema,omitempty"`
	// Tools are the functions that the model may ask for.
	Tools []Tool `json:"tools,omitempty"`
	// Temperature is sent only if set.
	Temperature *float64 `json:"temperature,omitempty"`
	// MaxTokens caps the reply, reasoning included. Zero leaves it to the adapter.
	MaxTokens int `json:"max_tokens,omitempty"`
	// TokenProbs asks for Response.Tokens. A model that has none answers without.
	TokenProbs bool `json:"token_probs,omitempty"`

	// Check, if set, rejects a reply that is wholly unusable. A chain runs it
	// inside each tier, shows the model the error's text (see [Request.Reask]),
	// and in the end moves on to the next tier. Adapters ignore it. It may be
	// called concurrently, and more than once for one reply.
	Check func(*Response) error `json:"-"`
	// Attempts, if positive, lowers a chain's cap on calls per tier for this
	// request, retries and re-asks together. Adapters ignore it.
	Attempts int `json:"-"`
}

// Reask returns a copy of r that shows the model its reply and why it was rejected.
func (r *Request) Reask(reply *Response, reason error) *Request {
	said := reply.Text
	if said == "" {
		said = "(no answer)" // Vendors reject an empty message.
	}
	complaint := "That answer cannot be used:\n" + reason.Error() + "\nGive the whole answer again, corrected."
	again := *r
	again.Messages = append(slices.Clip(r.Messages),
		Message{Role: RoleAssistant, Text: said},
		Message{Role: RoleUser, Text: complaint},
	)
	return &again
}

// Size returns the bytes of text that r sends.
func (r *Request) Size() int {
	if r == nil {
		return 0
	}
	n := len(r.System) + len(r.Schema)
	for _, m := range r.Messages {
		n += len(m.Text) + callsSize(m.ToolCalls)
		for _, res := range m.ToolResults {
			n += len(res.Text)
		}
	}
	for _, t := range r.Tools {
		n += len(t.Name) + len(t.Description) + len(t.Schema)
	}
	return n
}

// Role says who wrote a [Message].
type Role string

// The roles. An empty Role means RoleUser.
const (
	RoleUser      Role = "user"
	RoleAssistant Role = "assistant"
)

// Message is one turn of a conversation. Several in a row may share a role.
type Message struct {
	Role Role   `json:"role,omitempty"`
	Text string `json:"text,omitempty"`
	// Cache says that other requests begin with the same text up to the end of
	// this message, so that a vendor's prompt cache should keep it.
	Cache bool `json:"cache,omitempty"`
	// ToolCalls are what an assistant message asked for.
	ToolCalls []ToolCall `json:"tool_calls,omitempty"`
	// ToolResults answer the calls of the message before, in a user message.
	ToolResults []ToolResult `json:"tool_results,omitempty"`
	// Images are shown to the model before Text, in a user message.
	Images []Image `json:"images,omitempty"`
}

// Tool describes a function to a model.
type Tool struct {
	Name        string `json:"name"`
	Description string `json:"description,omitempty"`
	// Schema is the JSON Schema of the arguments, an object.
	Schema json.RawMessage `json:"schema"`
}

// ToolCall is a model's wish to run a [Tool].
type ToolCall struct {
	ID   string `json:"id"`
	Name string `json:"name"`
	// Arguments is the text that the model wrote. It may not be valid JSON.
	Arguments string `json:"arguments"`
	// Signature is vendor state that must go back unchanged with the call.
	Signature string `json:"signature,omitempty"`
}

// ToolResult answers the [ToolCall] with the same ID and Name.
type ToolResult struct {
	ID     string `json:"id"`
	Name   string `json:"name"`
	Text   string `json:"text"`
	Failed bool   `json:"failed,omitempty"`
}

// Response is a model's complete reply.
type Response struct {
	// Text is the answer, without reasoning that the vendor sends apart from it.
	Text      string     `json:"text"`
	ToolCalls []ToolCall `json:"tool_calls,omitempty"`
	// Tokens say how sure the model was of each piece of Text, in order. See Request.TokenProbs.
	Tokens []Token `json:"tokens,omitempty"`
	// Usage covers every call behind the reply, a chain's failed ones too.
	Usage Usage `json:"usage"`
	// Origin has the model from the adapter and the rest from a chain.
	Origin Origin `json:"origin"`
	// AnsweringModel is the server's name for the model, such as a dated version, if
	// that differs from Origin.Model, the name that was asked for.
	AnsweringModel string `json:"answering_model,omitempty"`
}

// Token is one piece of a reply: the bytes Response.Text[Start:End].
type Token struct {
	Start int `json:"start"`
	End   int `json:"end"`
	// LogProb is the natural logarithm of its probability.
	LogProb float64 `json:"logprob"`
	// Rivals are the likeliest tokens that the model did not choose here.
	Rivals []RivalToken `json:"rivals,omitempty"`
}

// RivalToken is what a model might have written in the place of a [Token].
type RivalToken struct {
	Text    string  `json:"text"`
	LogProb float64 `json:"logprob"`
}

// WithOrigin returns a copy of r that has passed through a chain. See [Origin].
func (r *Response) WithOrigin(outer Origin) *Response {
	if r == nil {
		return nil
	}
	stamped := *r
	stamped.Origin = r.Origin.Within(outer)
	return &stamped
}

// Size returns the bytes of text in r.
func (r *Response) Size() int {
	if r == nil {
		return 0
	}
	return len(r.Text) + callsSize(r.ToolCalls)
}

func callsSize(calls []ToolCall) int {
	n := 0
	for _, c := range calls {
		n += len(c.Name) + len(c.Arguments)
	}
	return n
}

// Usage is what model calls consumed, counted alike for every vendor.
type Usage struct {
	// Calls counts requests to a model. An adapter reports 1.
	Calls int `json:"calls"`
	// InputTokens includes CachedTokens and CacheWriteTokens.
	InputTokens      int `json:"input_tokens"`
	CachedTokens     int `json:"cached_tokens,omitempty"`
	CacheWriteTokens int `json:"cache_write_tokens,omitempty"`
	// OutputTokens includes ReasoningTokens.
	OutputTokens    int `json:"output_tokens"`
	ReasoningTokens int `json:"reasoning_tokens,omitempty"`
	// Cost is in the currency of the host's prices, or as the vendor reports it.
	Cost float64 `json:"cost,omitempty"`
	// Uncounted is how many of the Calls were streams that ended without the vendor's
	// counts. Their tokens are unknown, and missing above.
	Uncounted int `json:"uncounted,omitempty"`
}

// Tokens returns input and output tokens together.
func (u Usage) Tokens() int { return u.InputTokens + u.OutputTokens }

// Add returns the sum of u and v.
func (u Usage) Add(v Usage) Usage {
	u.Calls += v.Calls
	u.InputTokens += v.InputTokens
	u.CachedTokens += v.CachedTokens
	u.CacheWriteTokens += v.CacheWriteTokens
	u.OutputTokens += v.OutputTokens
	u.ReasoningTokens += v.ReasoningTokens
	u.Cost += v.Cost
	u.Uncounted += v.Uncounted
	return u
}
