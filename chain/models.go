package chain

import (
	"cmp"
	"context"
	"fmt"
	"net"
	"strings"
	"sync/atomic"
	"time"

	"golang.org/x/time/rate"

	"github.com/assay/assay"
	"github.com/assay/assay/breaker"
	"github.com/assay/assay/retry"
)

// Model is one tier of a provider chain.
type Model struct {
	// Name is unique in its chain. Empty means the name of the provider's model.
	Name string
	// Provider is required. What it says of itself ([assay.Describe]) sets the
	// defaults of Policy.
	Provider assay.Provider
	// Equal declares this model's answers as good as the first's: not degraded.
	Equal  bool
	Policy Policy
	// Price sets the cost of calls for which the vendor reports none. A budget in
	// money requires it; the zero Price is free.
	Price *Price
	// MaxTokens caps the reply to a request that has no cap of its own, when the
	// chain has a budget. Zero means the provider's own, or 8192. It is lowered to what the budget has left.
	MaxTokens int
	// CountTokens, if set, replaces the estimate of a request's input tokens that
	// budgets and TokensPerMinute go by. The estimate errs high for prose: a token
	// for every three letters or spaces, and one for every other character.
	CountTokens func(*assay.Request) int
}

// Price is what a million tokens cost, in a currency of the host's choice.
type Price struct {
	Input, Output float64
	// CachedInput and CacheWrite price the input that is read from or written to
	// the vendor's prompt cache. Zero means Input.
	CachedInput, CacheWrite float64
}

// Cost returns what u costs at this price.
func (p Price) Cost(u assay.Usage) float64 {
	fresh := max(u.InputTokens-u.CachedTokens-u.CacheWriteTokens, 0)
	return (float64(fresh)*p.Input + float64(u.CachedTokens)*cmp.Or(p.CachedInput, p.Input) +
		float64(u.CacheWriteTokens)*cmp.Or(p.CacheWrite, p.Input) + float64(u.OutputTokens)*p.Output) / 1e6
}

// ProviderChain is an [assay.Provider] that tries models in order. It is safe
// for concurrent use.
type ProviderChain struct {
	*Control
	chain     *Chain[*assay.Request, *assay.Response]
	providers *[]*provider // Behind a pointer, so that the struct stays comparable.
}

// Providers returns a chain of the given models. opts may be nil. If there are
// several and all are on one host, the chain has a warning; see [Control.Warnings].
func Providers(models []Model, opts *Options) (*ProviderChain, error) {
	o := *cmp.Or(opts, &Options{})
	o.Name = cmp.Or(o.Name, "models")
	tiers := make([]Tier[*assay.Request, *assay.Response], len(models))
	providers := make([]*provider, len(models))
	longest := new(atomic.Int64)
	for i, m := range models {
		p, err := newProvider(m, o.Budget, longest)
		if err != nil {
			return nil, invalid("model %d: %w", i+1, err)
		}
		name := m.Name
		if name == "" {
			name = cmp.Or(p.info.Model, "model")
			for _, before := range tiers[:i] {
				if before.Name == name {
					name = fmt.Sprintf("%s-%d", name, i+1)
				}
			}
		}
		providers[i], tiers[i] = p, Tier[*assay.Request, *assay.Response]{
			Name: name, Run: m.Provider.Generate, Model: p.info.Model, Equal: m.Equal, Policy: m.Policy, hook: p,
		}
		if s, ok := m.Provider.(assay.Streamer); ok {
			tiers[i].stream = s.Stream
		}
		if p.budget != nil {
			holdCaps(&tiers[i])
		}
	}
	c, err := build(tiers, o)
	if err != nil {
		return nil, err
	}
	if host := commonHost(providers); host != "" && len(models) > 1 {
		c.warnings = append(c.warnings, "all model tiers are on "+host+", so one outage takes them all down")
		if o.Observer != nil {
			c.announceWarnings(c.observe(context.Background()))
		}
	}
	return &ProviderChain{c.Control, c, &providers}, nil
}

// commonHost returns the host that all tiers are on, or "". Two servers on the
// machine itself count as two hosts.
func commonHost(providers []*provider) string {
	common := ""
	for _, p := range providers {
		host := strings.ToLower(p.info.Host)
		name, _, err := net.SplitHostPort(host)
		if err == nil && name != "localhost" && !net.ParseIP(name).IsLoopback() {
			host = name
		}
		if host == "" || common != "" && host != common {
			return ""
		}
		common = host
	}
	return common
}

// Generate asks the models in order. Inside each tier it runs req.Check, and
// shows the model why a reply was rejected; req.Attempts lowers the tier's cap
// on calls. The Usage of the reply or error covers every call that was made.
func (p *ProviderChain) Generate(ctx context.Context, req *assay.Request) (*assay.Response, error) {
	if req == nil {
		return nil, invalid("the request is nil")
	}
	if p.opts.Budget != nil {
		ctx = withOwnRun(ctx)
	}
	return p.chain.Run(ctx, req)
}

// Info describes the first tier, but says that the chain bounds its calls itself,
// and names a host and a cap on calls in flight only if they hold for all tiers.
func (p *ProviderChain) Info() assay.ProviderInfo {
	providers := *p.providers
	first := providers[0].info
	info := assay.ProviderInfo{Vendor: first.Vendor, Model: first.Model, Timeout: -1}
	if commonHost(providers) != "" {
		info.Host = first.Host
	}
	for i, g := range p.gates {
		n := cmp.Or(cap(g.slots), providers[i].info.MaxInFlight)
		if n == 0 || n == defaultInFlight {
			info.MaxInFlight = 0
			break
		}
		info.MaxInFlight = max(info.MaxInFlight, n)
	}
	return info
}

// provider is the [hook] of a Model. Its accounting is in tokens.go.
type provider struct {
	info        assay.ProviderInfo
	price       Price
	budget      *Budget
	tokens      *rate.Limiter
	maxTokens   int
	countTokens func(*assay.Request) int
	// longest is the most output tokens of any reply in the chain so far.
	longest *atomic.Int64
}

func newProvider(m Model, budget *Budget, longest *atomic.Int64) (*provider, error) {
	if m.Provider == nil || isNilPointer(m.Provider) {
		return nil, invalid("it has no provider")
	}
	if inner, ok := m.Provider.(*ProviderChain); ok && inner.opts.Budget == budget {
		budget = nil // The chain inside charges it.
	}
	info := assay.Describe(m.Provider)
	p := &provider{
		info: info, budget: budget, tokens: pace(m.Policy.TokensPerMinute, m.Policy.Burst),
		maxTokens: cmp.Or(m.MaxTokens, info.MaxTokens, 8192), countTokens: m.CountTokens, longest: longest,
	}
	switch {
	case m.MaxTokens < 0:
		return nil, invalid("MaxTokens cannot be negative")
	case m.Price != nil && !(min(m.Price.Input, m.Price.Output, m.Price.CachedInput, m.Price.CacheWrite) >= 0):
		return nil, invalid("a price cannot be negative")
	case m.Price != nil:
		p.price = *m.Price
	case budget != nil && (budget.opts.PerRun.Cost > 0 || budget.opts.PerPeriod.Cost > 0):
		return nil, invalid("a budget in money needs its price; &chain.Price{} says that it is free")
	}
	return p, nil
}

const (
	defaultTimeout  = 30 * time.Second
	defaultInFlight = 1024
)

// modelPolicy returns p with the defaults of a model tier.
func modelPolicy(p Policy, info assay.ProviderInfo) Policy {
	if info.Timeout >= 0 { // A chain inside has all this already.
		p.Timeout = cmp.Or(p.Timeout, info.Timeout, defaultTimeout)
		p.MaxInFlight = cmp.Or(p.MaxInFlight, info.MaxInFlight, defaultInFlight)
		p.Breaker = cmp.Or(p.Breaker, &breaker.Options{})
	}
	p.Retry = cmp.Or(p.Retry, &retry.Policy{})
	return p
}

func (p *provider) policy(own Policy) (Policy, error) { return modelPolicy(own, p.info), nil }

func (p *provider) attempts(req *assay.Request, most int) int {
	if req.Attempts > 0 {
		return min(most, req.Attempts)
	}
	return most
}

func (p *provider) open(reply *assay.Response) (usage assay.Usage, origin assay.Origin, err error) {
	if reply == nil {
		return usage, origin, assay.Errorf(assay.KindUnknown, "the provider returned neither a reply nor an error")
	}
	return reply.Usage, reply.Origin, nil
}

func (p *provider) check(req *assay.Request, reply *assay.Response) error {
	return rejects(req, reply)
}

func (p *provider) reask(first *assay.Request, reply *assay.Response, reason error) *assay.Request {
	return first.Reask(reply, reason)
}

func (p *provider) describe(event *assay.Event, req *assay.Request, o outcome[*assay.Response]) {
	plain[*assay.Request, *assay.Response]{}.describe(event, req, o)
	if p.info.Timeout >= 0 {
		event.Vendor, event.Host, event.Platform, event.Request = p.info.Vendor, p.info.Host, p.info.Platform, req
	}
}
