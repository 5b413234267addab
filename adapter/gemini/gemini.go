package gemini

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

// Service names a cloud that serves Gemini. Empty means the Gemini API.
type Service string

// ServiceVertex is Google's Vertex AI.
const ServiceVertex Service = "vertex"

// Options configure a [Provider].
type Options struct {
	// BaseURL is the address before "/models", or before Vertex AI's "/projects". Empty
	// means https://generativelanguage.googleapis.com, or Vertex AI's address in the Region.
	// "/v1beta", or there "/v1", is added unless the path names a version.
	BaseURL string
	// APIKey may be empty if Token, a gateway, Client or Header takes its place.
	APIKey string
	// Token gives a bearer token for each request, in the place of APIKey: an OAuth token for Vertex AI.
	// It must be safe for concurrent use, and keep a token until it expires.
	Token func(context.Context) (string, error)
	// Service is the cloud to call, if any.
	Service Service
	// Project is the id of the Google Cloud project. Vertex AI needs it, except with an APIKey.
	Project string
	// Region is where Vertex AI runs the model. Empty means "global".
	Region string
	// Client makes the requests. Nil means one with Go's default transport
	// settings and a larger pool. Redirects are followed only if it has its own
	// CheckRedirect.
	Client *http.Client
	// Header is added to every request, and replaces the adapter's own values.
	Header http.Header
	// Extra holds more fields for every request's body, such as
	// {"generationConfig": {"seed": 1}}. Fields that the adapter sets stay.
	Extra map[string]any
	// MaxTokens caps a reply whose request has no cap, or only package extract's default.
	// Zero means 25,000 for a model that thinks, and else the model's cap.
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
	c, address := codec{model: model}, "https://generativelanguage.googleapis.com"
	var err error
	switch {
	case opts.Service == "" && opts.Project == "" && opts.Region == "":
	case opts.Service == "":
		err = errors.New("a region or project needs the Service vertex")
	case opts.Service != ServiceVertex:
		err = fmt.Errorf("unknown service %q; use vertex", opts.Service)
	case opts.Project == "" && opts.APIKey == "":
		err = errors.New("on Vertex AI a project is needed, or the API key of the express mode")
	default:
		c.vertex = &wire.Vertex{Project: opts.Project, Region: opts.Region}
		address, err = c.vertex.URL()
	}
	if err != nil {
		return nil, assay.Errorf(assay.KindInvalidInput, "gemini: %w", err)
	}
	client, err := wire.New(wire.Config{
		Vendor: "gemini", Platform: string(opts.Service), Model: model, BaseURL: opts.BaseURL, DefaultURL: address,
		APIKey: opts.APIKey, Token: opts.Token, Client: opts.Client, Header: opts.Header, Extra: opts.Extra,
		MaxTokens: opts.MaxTokens, MaxReplyBytes: opts.MaxReplyBytes, SchemaInPrompt: opts.SchemaInPrompt,
		Timeout: opts.Timeout, MaxInFlight: opts.MaxInFlight,
	}, c)
	if err != nil {
		return nil, err
	}
	return &Provider{client}, nil
}
