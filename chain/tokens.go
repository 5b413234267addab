package chain

import (
	"cmp"
	"context"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/assay/assay"
)

// reserve holds the most that req can use in the budget, and caps its reply to that.
func (p *provider) reserve(ctx context.Context, req *assay.Request, limit time.Time) (*assay.Request, claim, error) {
	if p.budget == nil && p.tokens == nil {
		return req, nil, nil
	}
	c := &tokenClaim{provider: p, demand: demand{input: p.inputTokens(req), output: req.MaxTokens, price: p.price}}
	if req.MaxTokens <= 0 {
		c.demand.output, c.demand.flexible = p.maxTokens, true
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
// for it. A vendor bills a call that was abandoned or whose reply has no counts,
// so those are charged by the estimate.
func (p *provider) account(req *assay.Request, o outcome[*assay.Response]) (usage, charged assay.Usage) {
	u, reply, e := o.usage, o.out, o.err
	if !o.nested() {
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

// The tokens that vendors add around each message and to explain tools, and those of a picture of a page.
const (
	messageOverhead = 12
	toolOverhead    = 600
	imageTokens     = 4000
)

func (p *provider) inputTokens(req *assay.Request) (n int) {
	count := func() error { n = p.countTokens(req); return nil }
	if p.countTokens != nil && guarded(context.Background(), count) == nil {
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
