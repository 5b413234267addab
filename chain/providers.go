package chain

import (
	"cmp"
	"context"
	"fmt"
	"net"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/assay/assay"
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
	// chain has a budget. Zero means 8192. It is lowered to what the budget has left.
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
	chain *Chain[*assay.Request, *assay.Response]
}

// Providers returns a chain of the given models. opts may be nil. If there are
// several and all are on one host, the chain has a warning; see [Control.Warnings].
func Providers(models []Model, opts *Options) (*ProviderChain, error) {
	var o Options
	if opts != nil {
		o = *opts
	}
	o.Name = cmp.Or(o.Name, "models")
	tiers := make([]Tier[*assay.Request, *assay.Response], len(models))
	for i, m := range models {
		p, err := newProvider(m, o.Budget)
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
		tiers[i] = Tier[*assay.Request, *assay.Response]{
			Name: name, Run: m.Provider.Generate, Model: p.info.Model, Equal: m.Equal, Policy: m.Policy, provider: p,
		}
	}
	c, err := build(tiers, o)
	if err != nil {
		return nil, err
	}
	if host := c.commonHost(); host != "" && len(models) > 1 {
		c.warnings = append(c.warnings, "all model tiers are on "+host+", so one outage takes them all down")
		if o.Observer != nil {
			c.announceWarnings(c.observe(context.Background()))
		}
	}
	return &ProviderChain{c.Control, c}, nil
}

// commonHost returns the host that all tiers are on, or "". Two servers on the
// machine itself count as two hosts.
func (c *Control) commonHost() string {
	common := ""
	for _, g := range c.gates {
		host := strings.ToLower(g.provider.info.Host)
		if name, _, err := net.SplitHostPort(host); err == nil && name != "localhost" && !net.ParseIP(name).IsLoopback() {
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
	return p.chain.Run(ctx, req)
}

// Info describes the first tier, but says that the chain bounds its calls itself,
// and names a host and a cap on calls in flight only if they hold for all tiers.
func (p *ProviderChain) Info() assay.ProviderInfo {
	first := p.gates[0].provider.info
	info := assay.ProviderInfo{Vendor: first.Vendor, Model: first.Model, Timeout: -1}
	if p.commonHost() != "" {
		info.Host = first.Host
	}
	for _, g := range p.gates {
		n := cap(g.slots)
		if n == 0 {
			n = g.provider.info.MaxInFlight
		}
		if n == 0 || n == defaultInFlight {
			info.MaxInFlight = 0
			break
		}
		info.MaxInFlight = max(info.MaxInFlight, n)
	}
	return info
}

// provider is what a chain knows of a Model beyond how to call it.
type provider struct {
	info        assay.ProviderInfo
	price       Price
	budget      *Budget
	maxTokens   int
	countTokens func(*assay.Request) int
}

func newProvider(m Model, budget *Budget) (*provider, error) {
	if m.Provider == nil || isNilPointer(m.Provider) {
		return nil, invalid("it has no provider")
	}
	if inner, ok := m.Provider.(*ProviderChain); ok && inner.opts.Budget == budget {
		budget = nil // The chain inside charges it.
	}
	p := &provider{info: assay.Describe(m.Provider), budget: budget, maxTokens: cmp.Or(m.MaxTokens, 8192), countTokens: m.CountTokens}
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

// check returns why req rejects the reply. A nil provider rejects nothing.
func (p *provider) check(ctx context.Context, req *assay.Request, reply *assay.Response) error {
	if p == nil {
		return nil
	}
	return checkReply(ctx, req, reply)
}

func checkReply(ctx context.Context, req *assay.Request, reply *assay.Response) error {
	if req == nil || req.Check == nil {
		return nil
	}
	return guarded(ctx, func() error { return req.Check(reply) })
}

// account returns an attempt's usage with its cost, and what limits are charged
// for it. A vendor bills a call that was abandoned or whose reply has no counts,
// so those are charged by the estimate.
func (p *provider) account(req *assay.Request, reply *assay.Response, e *assay.Error, u assay.Usage, nested bool) (usage, charged assay.Usage) {
	if !nested {
		u.Calls = max(u.Calls, 1)
	}
	if u.Cost == 0 {
		u.Cost = p.price.Cost(u)
	}
	abandoned := e != nil && e.Status == 0 && (e.Kind == assay.KindTimeout || e.Kind == assay.KindCanceled)
	if u.Tokens() > 0 || u.Calls == 0 || reply == nil && !abandoned {
		return u, u
	}
	charged = assay.Usage{InputTokens: p.inputTokens(req), OutputTokens: (reply.Size() + 2) / 3}
	charged.Cost = cmp.Or(u.Cost, p.price.Cost(charged))
	return u, charged
}

// demand returns the most that req can use.
func (p *provider) demand(req *assay.Request) demand {
	d := demand{input: p.inputTokens(req), output: req.MaxTokens, price: p.price}
	if d.output <= 0 {
		d.output, d.flexible = p.maxTokens, true
	}
	return d
}

// expectedTokens returns what req is paced by until its usage is known.
func (p *provider) expectedTokens(req *assay.Request) int {
	return max(p.inputTokens(req)+min(max(req.MaxTokens, 0), 1<<30), 1)
}

// The tokens that vendors add around each message, and to explain tools.
const (
	messageOverhead = 12
	toolOverhead    = 600
)

func (p *provider) inputTokens(req *assay.Request) (n int) {
	if p.countTokens != nil && guarded(context.Background(), func() error { n = p.countTokens(req); return nil }) == nil {
		return max(n, 0)
	}
	n = messageOverhead + textTokens(req.System) + textTokens(string(req.Schema))
	for _, m := range req.Messages {
		n += messageOverhead + textTokens(m.Text)
		for _, call := range m.ToolCalls {
			n += messageOverhead + textTokens(call.Name) + textTokens(call.Arguments)
		}
		for _, res := range m.ToolResults {
			n += messageOverhead + textTokens(res.Text)
		}
	}
	for _, t := range req.Tools {
		n += textTokens(t.Name) + textTokens(t.Description) + textTokens(string(t.Schema))
	}
	if len(req.Tools) > 0 {
		n += toolOverhead
	}
	return n
}

func textTokens(text string) int {
	thirds := 0
	for _, r := range text {
		if r == ' ' || r < utf8.RuneSelf && unicode.IsLetter(r) {
			thirds++
		} else {
			thirds += 3 * max(utf8.RuneLen(r)-1, 1) // Rare scripts take a token for most of their bytes.
		}
	}
	return (thirds + 2) / 3
}
