package anthropic

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"time"

	"github.com/assay/assay"
	"github.com/assay/assay/internal/wire"
)

// Service names a cloud that serves Claude. Empty means Anthropic's own API.
type Service string

// The services.
const (
	ServiceBedrock Service = "bedrock" // Amazon Bedrock's InvokeModel
	ServiceVertex  Service = "vertex"  // Google's Vertex AI
)

// Options configure a [Provider].
type Options struct {
	// BaseURL is the address before "/v1/messages", or before the path of the Service.
	// Empty means https://api.anthropic.com, or the service's address in the Region.
	BaseURL string
	// APIKey may be empty if Token, a gateway, Header or a Client that signs its
	// requests takes its place. A Service gets it as a bearer token.
	APIKey string
	// Token gives a bearer token for each request, in the place of APIKey: an OAuth token for Vertex AI.
	// It must be safe for concurrent use, and keep a token until it expires.
	Token func(context.Context) (string, error)
	// Service is the cloud to call, if any.
	Service Service
	// Region is where the Service runs the model. Bedrock needs one; on Vertex AI, empty means "global".
	Region string
	// Project is the id of the Google Cloud project, which Vertex AI needs.
	Project string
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
	// MaxTokens caps a reply whose request has no cap, or only package extract's default.
	// Zero means 25,000 for a model that thinks, and else 8,192.
	MaxTokens int
	// MaxReplyBytes caps the body of a reply. Zero means 8 MiB.
	MaxReplyBytes int
	// SchemaInPrompt sends every schema as text in the prompt, and never as a
	// parameter.
	SchemaInPrompt bool
	// Timeout bounds each call, and is what a chain allows it. Zero means the chain's default, or
	// 5 minutes for a model that thinks. A call with no deadline at all ends after 10 minutes.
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
	vertex := wire.Vertex{Project: opts.Project, Region: opts.Region}
	address, err := opts.address(vertex)
	if err != nil {
		return nil, assay.Errorf(assay.KindInvalidInput, "anthropic: %w", err)
	}
	client, err := wire.New(wire.Config{
		Vendor: "anthropic", Platform: string(opts.Service), Model: model, BaseURL: opts.BaseURL, DefaultURL: address,
		APIKey: opts.APIKey, Token: opts.Token, Client: opts.Client, Header: opts.Header, Extra: opts.Extra,
		MaxTokens: opts.MaxTokens, MaxReplyBytes: opts.MaxReplyBytes, SchemaInPrompt: opts.SchemaInPrompt,
		Timeout: opts.Timeout, MaxInFlight: opts.MaxInFlight,
	}, codec{model: model, cache: !opts.NoCache, service: opts.Service, vertex: vertex})
	if err != nil {
		return nil, err
	}
	return &Provider{client}, nil
}

// address returns the base URL of the service.
func (o *Options) address(vertex wire.Vertex) (string, error) {
	switch o.Service {
	case "":
		if o.Region != "" || o.Project != "" {
			return "", errors.New("a region or project needs the Service bedrock or vertex")
		}
		return "https://api.anthropic.com", nil
	case ServiceBedrock:
		if o.BaseURL != "" {
			return o.BaseURL, nil
		}
		return wire.BedrockURL(o.Region)
	case ServiceVertex:
		if o.Project == "" {
			return "", errors.New("on Vertex AI a project is needed")
		}
		return vertex.URL()
	}
	return "", fmt.Errorf("unknown service %q; use bedrock or vertex", o.Service)
}
