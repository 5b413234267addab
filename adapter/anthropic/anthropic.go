package anthropic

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
	// BaseURL is the address before "/v1/messages". Empty means
	// https://api.anthropic.com.
	BaseURL string
	// APIKey may be empty if a gateway, Client or Header supplies the key.
	APIKey string
	// NoCache sets no cache breakpoints. Writing to the cache costs extra, which
	// is wasted if no prompt comes twice within five minutes.
	NoCache bool
	// Client makes the requests. Nil means one with Go's default transport
	// settings and a larger pool. Redirects are followed only if it has its own
	// CheckRedirect.
	Client *http.Client
	// Header is added to every request, and replaces the adapter's own values.
	Header http.Header
	// Extra holds more fields for every request's body, such as
	// {"output_config": {"effort": "low"}}. Fields that the adapter sets stay.
	Extra map[string]any
	// MaxTokens caps a reply whose request sets no cap. Zero means 8,192.
	MaxTokens int
	// MaxReplyBytes caps the body of a reply. Zero means 8 MiB.
	MaxReplyBytes int
	// SchemaInPrompt sends every schema as text in the prompt, and never as a
	// parameter.
	SchemaInPrompt bool
	// Timeout bounds each call, and is what a chain allows it. Zero means
	// the chain's default. A call with no deadline at all ends after 10 minutes.
	Timeout time.Duration
	// MaxInFlight tells a chain how many calls to make at a time. Zero means
	// the chain's default.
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
	client, err := wire.New(wire.Config{
		Vendor: "anthropic", Model: model, BaseURL: opts.BaseURL, DefaultURL: "https://api.anthropic.com",
		APIKey: opts.APIKey, Client: opts.Client, Header: opts.Header, Extra: opts.Extra,
		MaxTokens: opts.MaxTokens, MaxReplyBytes: opts.MaxReplyBytes, SchemaInPrompt: opts.SchemaInPrompt,
		Timeout: opts.Timeout, MaxInFlight: opts.MaxInFlight,
	}, codec{model: model, cache: !opts.NoCache})
	if err != nil {
		return nil, err
	}
	return &Provider{client}, nil
}
