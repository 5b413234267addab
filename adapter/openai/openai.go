package openai

import (
	"cmp"
	"context"
	"net/http"
	"time"

	"github.com/assay/assay"
	"github.com/assay/assay/internal/wire"
)

// Service names the kind of server, since each differs a little from OpenAI.
type Service string

// The services.
const (
	ServiceOpenAI     Service = "openai"
	ServiceAzure      Service = "azure"
	ServiceOpenRouter Service = "openrouter"
	ServiceCompatible Service = "compatible" // llama.cpp, vLLM and any other
)

// API names one of OpenAI's two wire formats.
type API string

// The formats.
const (
	APIChat      API = "chat" // Chat Completions
	APIResponses API = "responses"
)

// Options configure a [Provider].
type Options struct {
	// BaseURL is the address before "/chat/completions" or "/responses". Empty means
	// https://api.openai.com/v1. A URL without a path gets "/v1", or Azure's
	// "/openai/v1". A query, such as Azure's api-version, is kept.
	BaseURL string
	// APIKey may be empty for a server that needs none.
	APIKey string
	// Token gives a bearer token for each request, in the place of APIKey: one of Entra ID for Azure.
	// It must be safe for concurrent use, and keep a token until it expires.
	Token func(context.Context) (string, error)
	// API fixes the wire format. Empty means Chat Completions, but Responses for tools
	// on GPT-5.6 and later, and wherever the server answers that it needs it.
	API API
	// Service is needed only behind a gateway. Empty means the one that BaseURL
	// points to.
	Service Service
	// Local marks a slow server that works on one call at a time, such as
	// llama.cpp on a CPU. It changes the defaults of Timeout and MaxInFlight.
	Local bool
	// MaxTokensField is "max_tokens" or "max_completion_tokens". Empty means the
	// one that is usual for the service, or the other once the server rejects it.
	MaxTokensField string
	// Client makes the requests. Nil means one with Go's default transport
	// settings and a larger pool. Redirects are followed only if it has its own
	// CheckRedirect.
	Client *http.Client
	// Header is added to every request, and replaces the adapter's own values.
	Header http.Header
	// Extra holds more fields for every request's body, such as
	// {"reasoning_effort": "low"}. Fields that the adapter sets stay.
	Extra map[string]any
	// MaxTokens caps a reply whose request has no cap, or only package extract's default.
	// Zero means 25,000 for a model that thinks, and else the server's cap.
	MaxTokens int
	// MaxReplyBytes caps the body of a reply. Zero means 8 MiB.
	MaxReplyBytes int
	// SchemaInPrompt sends every schema as text in the prompt, and never as a
	// parameter.
	SchemaInPrompt bool
	// Timeout bounds each call, and is what a chain allows it. Zero means the chain's default, or
	// 5 minutes for a model that thinks, or 10 if Local.
	// A call with no deadline at all ends after 10 minutes.
	Timeout time.Duration
	// MaxInFlight tells a chain how many calls to make at a time. Zero means
	// the chain's default, or 1 if Local.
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

// New returns a provider for the named model, or on Azure the deployment. It
// makes no request. opts may be nil.
func New(model string, opts *Options) (*Provider, error) {
	opts = cmp.Or(opts, &Options{})
	switch opts.Service {
	case "", ServiceOpenAI, ServiceAzure, ServiceOpenRouter, ServiceCompatible:
	default:
		return nil, assay.Errorf(assay.KindInvalidInput,
			"openai: unknown service %q; use openai, azure, openrouter or compatible", opts.Service)
	}
	if opts.API != "" && opts.API != APIChat && opts.API != APIResponses {
		return nil, assay.Errorf(assay.KindInvalidInput, "openai: unknown API %q; use chat or responses", opts.API)
	}
	if field := opts.MaxTokensField; field != "" && field != oldCap && field != newCap {
		return nil, assay.Errorf(assay.KindInvalidInput, "openai: MaxTokensField must be %s or %s", oldCap, newCap)
	}
	if opts.Local && opts.BaseURL == "" {
		return nil, assay.Errorf(assay.KindInvalidInput, "openai: a local server needs a base URL")
	}
	const vendorURL = "https://api.openai.com/v1"
	service, platform := cmp.Or(opts.Service, serviceAt(cmp.Or(opts.BaseURL, vendorURL))), ""
	if service == ServiceAzure {
		platform = string(service)
	}
	client, err := wire.New(wire.Config{
		Vendor: "openai", Platform: platform, Model: model,
		BaseURL: opts.BaseURL, DefaultURL: vendorURL, Local: opts.Local,
		APIKey: opts.APIKey, Token: opts.Token, Client: opts.Client, Header: opts.Header, Extra: opts.Extra,
		MaxTokens: opts.MaxTokens, MaxReplyBytes: opts.MaxReplyBytes, SchemaInPrompt: opts.SchemaInPrompt,
		Timeout: opts.Timeout, MaxInFlight: opts.MaxInFlight,
	}, &codec{model: model, service: service, api: opts.API, capField: opts.MaxTokensField})
	if err != nil {
		return nil, err
	}
	return &Provider{client}, nil
}
