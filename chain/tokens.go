package chain

import (
	"context"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/assay/assay"
	"github.com/assay/assay/internal/watch/shield"
	"github.com/assay/assay/internal/wire"
)

// reserve holds the most that req can use in the budget, and caps its reply to that.
func (p *provider) reserve(ctx context.Context, req *assay.Request, limit time.Time) (*assay.Request, claim, error) {
	if p.budget == nil && p.tokens == nil {
		return req, nil, nil
	}
	c := &tokenClaim{provider: p, demand: demand{input: p.inputTokens(req), output: req.MaxTokens, price: p.price}}
	if req.MaxTokens <= 0 {
		c.demand.output, c.demand.flexible = p.maxTokens, true
	} else if p.budget != nil && p.info.MaxTokens > 0 && wire.HasDefaultCap(ctx, req) {
		c.demand.output, c.demand.flexible = p.info.MaxTokens, true
	}
	if p.budget == nil {
		return req, c, nil
	}
	var err error
	if c.hold, err = p.budget.reserve(ctx, c.demand, limit); err != nil {
		return nil, nil, err
	}
	return c.hold.fit(req), c, nil
}

// holdCaps keeps the adapter behind t from raising a cap above what the budget has reserved.
func holdCaps(t *Tier[*assay.Request, *assay.Response]) {
	run, stream := t.Run, t.stream
	t.Run = func(ctx context.Context, req *assay.Request) (*assay.Response, error) {
		return run(wire.HoldCap(ctx), req)
	}
	if stream != nil {
		t.stream = func(
			ctx context.Context, req *assay.Request, emit func(assay.Piece) error,
		) (*assay.Response, error) {
			return stream(wire.HoldCap(ctx), req, emit)
		}
	}
}

// tokenClaim is one attempt's part of the budget and of the pace of tokens.
type tokenClaim struct {
	provider *provider
	demand   demand
	hold     *hold // nil without a budget
	// paced is what the attempt is paced by until its usage is known.
	paced int
}

func (c *tokenClaim) pace(now time.Time) time.Duration {
	if c.paced = c.demand.input; !c.demand.flexible {
		c.paced += min(c.demand.output, 1<<30)
	}
	c.paced = max(c.paced, 1)
	return take(c.provider.tokens, now, c.paced)
}

func (c *tokenClaim) settle(used assay.Usage, e *assay.Error) []string {
	if c.paced > 0 {
		take(c.provider.tokens, time.Now(), used.Tokens()-c.paced)
	}
	if c.hold == nil {
		return nil
	}
	c.hold.explain(e)
	return c.provider.budget.settle(c.hold, used)
}

// account returns an attempt's usage with its cost, and what limits are charged
// for it. A vendor bills a call whose counts never arrive, so that is charged by an estimate.
func (p *provider) account(req *assay.Request, o outcome[*assay.Response]) (usage, charged assay.Usage) {
	u := o.usage
	if !o.nested() {
		u.Calls = max(u.Calls, 1)
		// A stream's counts come last, so what it has reported before it was cut is too little.
		if o.began && o.out == nil && o.err.Kind != assay.KindTruncated && o.err.Kind != assay.KindRefused {
			u.Uncounted = max(u.Uncounted, 1)
		}
	}
	if u.Cost == 0 {
		u.Cost = p.price.Cost(u)
	}
	output, unknown := p.unreported(req, &o, u)
	if !unknown || p.budget == nil && p.tokens == nil {
		return u, u
	}
	charged = u
	if charged.OutputTokens = max(u.OutputTokens, output); u.InputTokens == 0 {
		charged.InputTokens = p.inputTokens(req)
	}
	if o.out == nil || u.Cost == 0 {
		charged.Cost = max(u.Cost, p.price.Cost(charged))
	}
	return u, charged
}

// unreported returns the output tokens to charge for an attempt that u does not cover.
func (p *provider) unreported(req *assay.Request, o *outcome[*assay.Response], u assay.Usage) (output int, ok bool) {
	if o.out != nil {
		if n := int64(u.OutputTokens); u.Calls == 1 && n > p.longest.Load() {
			p.longest.Store(n)
		}
		return (o.out.Size() + 2) / 3, u.Tokens() == 0 && u.Calls > 0 || u.Uncounted > 0
	}
	kind := o.err.Kind
	silent := o.err.Status < 300 && u.Tokens() == 0 && (kind == assay.KindTimeout || kind == assay.KindCanceled)
	broke := o.err.Status/100 == 2 && u.Tokens() == 0 && kind == assay.KindServer
	if u.Calls == 0 || u.Uncounted == 0 && !silent && !broke {
		return 0, false
	}
	output = max(int(p.longest.Load()), (o.streamed+2)/3)
	// A model that was at work may have gone on to its cap. One that has failed without a
	// word is not charged that much, or its outage would spend what the next tier needs.
	if req.MaxTokens > 0 && (o.streamed > 0 || o.abandoned || output > req.MaxTokens) {
		output = min(req.MaxTokens, 1<<30)
	}
	return output, true
}

// The tokens that vendors add around each message and to explain tools, and those of a picture of a page.
const (
	messageOverhead = 12
	toolOverhead    = 600
	imageTokens     = 4000
)

func (p *provider) inputTokens(req *assay.Request) (n int) {
	count := func() error { n = p.countTokens(req); return nil }
	if p.countTokens != nil && shield.Call(count) == nil {
		return max(n, 0)
	}
	n = messageOverhead + textTokens(req.System) + textTokens(string(req.Schema))
	for _, m := range req.Messages {
		n += messageOverhead + textTokens(m.Text) + imageTokens*len(m.Images)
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
