package chain

import (
	"cmp"
	"context"
	"math"
	"sync/atomic"
	"time"

	"golang.org/x/time/rate"

	"github.com/assay/assay"
	"github.com/assay/assay/breaker"
	"github.com/assay/assay/retry"
)

const (
	defaultTimeout  = 30 * time.Second
	defaultInFlight = 1024
	// operatorWait is the RetryAfter of a tier that an operator keeps traffic from.
	operatorWait = time.Minute
)

// gate is the part of a tier that does not depend on its types: who may call it
// now, and how its calls have gone.
type gate struct {
	control     *Control
	index       int
	name, model string
	role        role
	provider    *provider // nil unless the tier is from Providers
	degraded    bool
	// timed tiers share the caller's deadline among them.
	timed bool

	retry                      retry.Policy
	retries                    bool
	breaker                    *breaker.Breaker
	timeout, maxWait, longWait time.Duration
	slots                      chan struct{}
	requests, tokens           *rate.Limiter

	disabled  atomic.Bool
	coolUntil atomic.Pointer[time.Time]
	inFlight  atomic.Int64
	// announced is the breaker.State of the last event.
	announced atomic.Value

	stats tierStats // under control.mu
}

func (g *gate) configure(p Policy) error {
	switch {
	case p.RequestsPerMinute < 0 || p.TokensPerMinute < 0 || p.Burst < 0 || p.LongWait < 0:
		return invalid("rates, Burst and LongWait cannot be negative")
	case p.TokensPerMinute > 0 && g.provider == nil:
		return invalid("TokensPerMinute needs to see the requests: set it on a tier of chain.Providers")
	}
	if err := p.Retry.Validate(); err != nil {
		return err
	}
	var info assay.ProviderInfo
	if g.provider != nil {
		info = g.provider.info
	}
	isModel := g.model != "" || g.provider != nil
	if isModel && info.Timeout >= 0 { // A chain inside has all this already.
		p.Timeout = cmp.Or(p.Timeout, info.Timeout, defaultTimeout)
		p.MaxInFlight = cmp.Or(p.MaxInFlight, info.MaxInFlight, defaultInFlight)
		p.Breaker = cmp.Or(p.Breaker, &breaker.Options{})
	}
	if isModel {
		p.Retry = cmp.Or(p.Retry, &retry.Policy{})
	}
	g.timeout = max(p.Timeout, 0)
	g.timed = (isModel || g.timeout > 0) && g.role == rolePlain
	g.maxWait = max(cmp.Or(p.MaxWait, 10*min(g.timeout, math.MaxInt64/20), 5*time.Minute), 0)
	g.longWait = cmp.Or(p.LongWait, 10*time.Second)
	if p.MaxInFlight > 0 {
		g.slots = make(chan struct{}, p.MaxInFlight)
	}
	g.requests, g.tokens = pace(p.RequestsPerMinute, p.Burst), pace(p.TokensPerMinute, p.Burst)

	var err error
	g.retry, g.retries = p.Retry.WithDefaults(), p.Retry != nil
	if g.retries && g.retry.Budget == nil {
		// One caller alone always gets all the attempts that the host allows.
		if g.retry.Budget, err = retry.NewBudget(&retry.BudgetOptions{Burst: min(max(g.retry.Attempts, 50), 1e9)}); err != nil {
			return err
		}
	}
	if p.Breaker != nil {
		o := *p.Breaker
		o.ProbeTimeout = cmp.Or(o.ProbeTimeout, max(g.timeout, time.Minute))
		g.announced.Store(breaker.Closed)
		g.breaker, err = breaker.New(&o)
	}
	return err
}

func pace(perMinute int, burst time.Duration) *rate.Limiter {
	if perMinute == 0 {
		return nil
	}
	perSecond := float64(perMinute) / 60
	saved := math.Round(perSecond * cmp.Or(burst, 6*time.Second).Seconds())
	return rate.NewLimiter(rate.Limit(perSecond), int(min(max(saved, 1), math.MaxInt32)))
}

// bypassed returns why an operator keeps traffic from the tier, or "".
func (g *gate) bypassed() string {
	if g.disabled.Load() {
		return "an operator has taken the tier out"
	}
	if forced := g.control.forced.Load(); forced != nil && forced.index > g.index {
		return "an operator has forced traffic onto " + forced.name
	}
	return ""
}

// cooling returns how long the server has asked all callers to stay away.
func (g *gate) cooling(now time.Time) time.Duration {
	if until := g.coolUntil.Load(); until != nil {
		return max(until.Sub(now), 0)
	}
	return 0
}

// cool keeps callers away until the given time, unless a later one is set.
func (g *gate) cool(ctx context.Context, now time.Time, wait time.Duration) {
	until := now.Add(wait)
	for {
		old := g.coolUntil.Load()
		if old != nil && !until.After(*old) {
			return
		}
		if g.coolUntil.CompareAndSwap(old, &until) {
			if old == nil || !old.After(now) {
				assay.Emit(ctx, g.event(assay.EventState, "cooling down for "+wait.String()+", as the server asked", nil))
			}
			return
		}
	}
}

// shut returns how long the breaker keeps callers away.
func (g *gate) shut() time.Duration {
	if g.breaker == nil {
		return 0
	}
	return g.breaker.Status().RetryAfter
}

func (g *gate) available(now time.Time) bool {
	return g.bypassed() == "" && g.cooling(now) == 0 && g.shut() == 0
}

// relieved reports whether a later model tier could take the call now.
func (g *gate) relieved(now time.Time) bool {
	for _, later := range g.control.gates[g.index+1:] {
		if later.timed && later.available(now) {
			return true
		}
	}
	return false
}

// announce emits an event if the breaker's state is not the one last announced.
func (g *gate) announce(ctx context.Context) {
	if g.breaker == nil {
		return
	}
	if old, state := g.announced.Load(), g.breaker.State(); old != state && g.announced.CompareAndSwap(old, state) {
		assay.Emit(ctx, g.event(assay.EventState, "breaker "+string(state), nil))
	}
}

func (g *gate) event(typ assay.EventType, message string, err error) assay.Event {
	return assay.Event{
		Type: typ, Stage: g.control.opts.Name, Origin: assay.Origin{Tier: g.name, Model: g.model},
		Start: time.Now(), Message: message, Err: err,
	}
}

// ended returns the failure of a call that has no time left for the tier, or nil.
func (g *gate) ended(ctx context.Context, now, end time.Time) *assay.Error {
	if err := ctx.Err(); err != nil {
		return g.cause(err)
	}
	if !end.IsZero() && !now.Before(end) {
		return g.cause(context.DeadlineExceeded)
	}
	return nil
}

// pass is what one admitted attempt holds. [gate.leave] gives it back.
type pass struct {
	at     time.Time
	permit breaker.Permit
	slot   bool
	// tokens is what was taken from the pace of tokens.
	tokens int
	hold   *hold
}

// admit waits, from p.at on, until one attempt may start, at the latest until
// end. req is nil unless the tier is a provider.
func (g *gate) admit(ctx context.Context, cl *call, req *assay.Request, end time.Time, p *pass) *assay.Error {
	if wait := g.cooling(p.at); wait > 0 && g.bypassed() == "" && g.retries && wait <= g.retry.MaxDelay &&
		(end.IsZero() || p.at.Add(wait).Before(end)) && !g.relieved(p.at) && g.shut() == 0 {
		sleep(ctx, wait) // No other model can answer, and the wait is short enough.
		p.at = time.Now()
	}
	if e := g.closed(ctx, p.at, end); e != nil {
		return e
	}
	e := g.queue(ctx, cl, req, end, p)
	if e == nil && g.breaker != nil {
		var err error
		if p.permit, err = g.breaker.Allow(); err != nil {
			e = g.cause(err)
		}
		g.announce(ctx)
	}
	if e != nil {
		g.leave(ctx, p, assay.Usage{})
	}
	return e
}

// closed returns why the tier takes no call now, or nil.
func (g *gate) closed(ctx context.Context, now, end time.Time) *assay.Error {
	if e := g.ended(ctx, now, end); e != nil {
		return e
	}
	if why := g.bypassed(); why != "" {
		return g.refuse(assay.KindUnavailable, operatorWait, why)
	}
	cooling, shut := g.cooling(now), g.shut()
	switch {
	case shut > 0:
		if recheck := g.control.opts.Recheck; recheck > 0 && g.timed {
			shut = min(shut, recheck)
		}
		return &assay.Error{Kind: assay.KindUnavailable, Stage: g.name, Err: breaker.ErrOpen, RetryAfter: max(shut, cooling)}
	case cooling > 0:
		return g.refuse(assay.KindUnavailable, cooling, "the server has asked callers to wait")
	}
	return nil
}

// queue takes budget, a place and pace, in the order that wastes least when one
// of them is refused.
func (g *gate) queue(ctx context.Context, cl *call, req *assay.Request, end time.Time, p *pass) *assay.Error {
	limit := p.at.Add(g.maxWait)
	if !end.IsZero() && end.Before(limit) {
		limit = end
	}
	waited := false
	if req != nil && g.provider.budget != nil {
		var err error
		if p.hold, err = g.provider.budget.reserve(ctx, cl.run, g.provider.demand(req), limit); err != nil {
			return g.cause(err)
		}
		waited = true
	}
	if g.slots != nil {
		select {
		case g.slots <- struct{}{}:
		default:
			waited = true
			select {
			case g.slots <- struct{}{}:
			case <-time.After(time.Until(limit)):
				return g.refuse(assay.KindUnavailable, time.Second, "the tier is at its cap of calls in flight")
			case <-ctx.Done():
				return g.cause(ctx.Err())
			}
		}
		p.slot = true
	}
	if g.requests != nil || g.tokens != nil {
		if e := g.keepPace(ctx, req, limit, p); e != nil {
			return e
		}
		waited = true
	}
	if !waited {
		return nil
	}
	p.at = time.Now()
	return g.closed(ctx, p.at, end)
}

func (g *gate) keepPace(ctx context.Context, req *assay.Request, limit time.Time, p *pass) *assay.Error {
	now := time.Now()
	wait := take(g.requests, now, 1)
	if g.tokens != nil {
		p.tokens = g.provider.expectedTokens(req)
		wait = max(wait, take(g.tokens, now, p.tokens))
	}
	if wait == 0 || now.Add(wait).Before(limit) && sleep(ctx, wait) {
		return nil
	}
	take(g.requests, time.Now(), -1)
	if err := ctx.Err(); err != nil {
		return g.cause(err)
	}
	return g.refuse(assay.KindUnavailable, wait, "the tier is at its limit per minute")
}

// take draws n from l, or gives back a negative n, and returns how long to wait.
// What is more than a burst becomes a debt that later callers wait out, so that
// a large request is never shut out for good.
func take(l *rate.Limiter, now time.Time, n int) time.Duration {
	if l == nil || n == 0 {
		return 0
	}
	wait := l.ReserveN(now, min(n, l.Burst())).DelayFrom(now)
	// The cap is for a server that reports absurd usage.
	for i := 0; n > l.Burst() && i < 10_000; i++ {
		n -= l.Burst()
		l.ReserveN(now, min(n, l.Burst()))
	}
	return wait
}

// leave gives back a pass, and charges what its call has used.
func (g *gate) leave(ctx context.Context, p *pass, used assay.Usage) {
	if p.tokens > 0 {
		take(g.tokens, time.Now(), used.Tokens()-p.tokens)
	}
	if p.slot {
		<-g.slots
	}
	if p.hold != nil {
		for _, warning := range g.provider.budget.settle(p.hold, used) {
			assay.Emit(ctx, g.event(assay.EventWarning, warning, nil))
		}
	}
}

// sleep reports whether d passed before ctx ended.
func sleep(ctx context.Context, d time.Duration) bool {
	select {
	case <-time.After(d):
		return true
	case <-ctx.Done():
		return false
	}
}
