package ollama

import (
	"cmp"
	"context"
	"net/http"
	"time"

	"github.com/assay/assay"
	"github.com/assay/assay/internal/wire"
)

// Options configure a [Provider].
type Options struct {
	// BaseURL is the address before "/api/chat". Empty means
	// http://127.0.0.1:11434.
	BaseURL string
	// APIKey, if set, is sent as a bearer token.
	APIKey string
	// ContextTokens is the window for input and reply together. Zero means
	// 16,384. Ollama lowers it to what the model was trained for, and a larger
	// one takes more memory.
	ContextTokens int
	// Client makes the requests. Nil means one with Go's default transport
	// settings and a larger pool. Redirects are followed only if it has its own
	// CheckRedirect.
	Client *http.Client
	// Header is added to every request, and replaces the adapter's own values.
	Header http.Header
	// Extra holds more fields for every request's body, such as
	// {"think": false, "keep_alive": "1h"}. Fields that the adapter sets stay.
	Extra map[string]any
	// MaxTokens caps a reply whose request has no cap, or only package extract's default.
	// Zero means 25,000 for a model that thinks, and else the rest of the window.
	MaxTokens int
	// MaxReplyBytes caps the body of a reply. Zero means 8 MiB.
	MaxReplyBytes int
	// SchemaInPrompt sends every schema as text in the prompt, and never as a
	// parameter.
	SchemaInPrompt bool
	// Timeout bounds each call, and is what a chain allows it. Zero means
	// 10 minutes in a chain. A call with no deadline at all ends after 10 minutes.
	Timeout time.Duration
	// MaxInFlight tells a chain how many calls to make at a time. Zero means
	// 1.
	MaxInFlight int
}

// Provider is one model. It is safe for concurrent use.
type Provider struct{ client *wire.Client }

// Generate makes one call and never retries it. Only if the server rejects a
// parameter, such as the temperature, is the request sent again without it; the
// Provider then leaves it out for good. Every error is an [*assay.Error].
func (p *Provider) Generate(ctx context.Context, req *assay.Request) (*assay.Response, error) {
	return p.client.Generate(ctx, req)
}

// Stream is Generate as a stream; use it through [assay.Stream]. Timeout then bounds
// the wait for each piece, and not the whole call.
func (p *Provider) Stream(
	ctx context.Context, req *assay.Request, emit func(assay.Piece) error,
) (*assay.Response, error) {
	return p.client.Stream(ctx, req, emit)
}

// Info describes the provider; see [assay.Describe].
func (p *Provider) Info() assay.ProviderInfo { return p.client.Info() }

// New returns a provider for the named model. It makes no request. opts may be nil.
func New(model string, opts *Options) (*Provider, error) {
	opts = cmp.Or(opts, &Options{})
	if opts.ContextTokens < 0 {
		return nil, assay.Errorf(assay.KindInvalidInput, "ollama: ContextTokens must not be negative")
	}
	client, err := wire.New(wire.Config{
		Vendor: "ollama", Model: model, BaseURL: opts.BaseURL, DefaultURL: "http://127.0.0.1:11434", Local: true,
		APIKey: opts.APIKey, Client: opts.Client, Header: opts.Header, Extra: opts.Extra,
		MaxTokens: opts.MaxTokens, MaxReplyBytes: opts.MaxReplyBytes, SchemaInPrompt: opts.SchemaInPrompt,
		Timeout: opts.Timeout, MaxInFlight: opts.MaxInFlight, JSONLines: true,
	}, codec{model: model, window: cmp.Or(opts.ContextTokens, 16_384)})
	if err != nil {
		return nil, err
	}
	return &Provider{client}, nil
}
