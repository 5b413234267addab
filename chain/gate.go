package chain

import (
	"cmp"
	"context"
	"math"
	"slices"
	"sync/atomic"
	"time"

	"golang.org/x/time/rate"

	"github.com/assay/assay"
	"github.com/assay/assay/breaker"
	"github.com/assay/assay/retry"
)

// operatorWait is the RetryAfter of a tier that an operator keeps traffic from.
const operatorWait = time.Minute

// gate is the part of a tier that does not depend on its types: who may call it
// now, and how its calls have gone.
type gate struct {
	control     *Control
	index       int
	name, model string
	role        role
	degraded    bool
	// reasks is whether the tier's hook asks again after an invalid response. Such a
	// tier leaves all retries to a chain inside it.
	reasks bool
	// timed tiers share the caller's deadline among them.
	timed bool

	retry                      retry.Policy
	retries                    bool
	breaker                    *breaker.Breaker
	timeout, maxWait, longWait time.Duration
	pieceTimeout               time.Duration
	slots                      chan struct{}
	requests                   *rate.Limiter

	// pacer is nil if the tier never asks twice. ramps is whether it may hold back a crowd
	// before any refusal, and persists whether refusals in a crowd use up no attempts.
	pacer           *pacer
	ramps, persists bool
	pacedAt         atomic.Pointer[time.Time] // of the last refusal
	haste           haste
	// blame is the last failure that counted before the breaker opened.
	blame atomic.Pointer[assay.Error]

	disabled atomic.Bool
	cooldown atomic.Pointer[cooldown]
	inFlight atomic.Int64
	// announced is the breaker.State of the last event.
	announced atomic.Value

	stats tierStats // under control.mu
}

func (g *gate) configure(p Policy) error {
	if p.RequestsPerMinute < 0 || p.TokensPerMinute < 0 || p.Burst < 0 || p.LongWait < 0 {
		return invalid("rates, Burst and LongWait cannot be negative")
	}
	if err := p.Retry.Validate(); err != nil {
		return err
	}
	g.timeout, g.pieceTimeout = max(p.Timeout, 0), max(cmp.Or(p.PieceTimeout, p.Timeout), 0)
	g.timed = (g.model != "" || g.reasks || g.timeout > 0) && g.role == rolePlain
	g.maxWait = max(cmp.Or(p.MaxWait, 10*min(g.timeout, math.MaxInt64/20), 5*time.Minute), 0)
	g.longWait = cmp.Or(p.LongWait, 10*time.Second)
	if p.MaxInFlight > 0 {
		g.slots = make(chan struct{}, p.MaxInFlight)
	}
	g.requests = pace(p.RequestsPerMinute, p.Burst)

	var err error
	g.retry, g.retries = p.Retry.WithDefaults(), p.Retry != nil
	if g.retries && g.retry.Budget == nil {
		// One caller alone always gets all the attempts that the host allows.
		burst := min(max(g.retry.Attempts, 50), 1e9)
		if g.retry.Budget, err = retry.NewBudget(&retry.BudgetOptions{Burst: burst}); err != nil {
			return err
		}
	}
	if g.retries && g.retry.Attempts > 1 {
		g.pacer, g.persists = newPacer(), p.Retry.Attempts == 0
		g.ramps = p.Breaker != nil && (g.model != "" || g.reasks)
	}
	if p.Breaker != nil {
		g.haste.enough = cmp.Or(max(p.Breaker.Failures, 0), 10)
		o := *p.Breaker
		o.ProbeTimeout = cmp.Or(o.ProbeTimeout, max(g.timeout, time.Minute))
		g.announced.Store(breaker.Closed)
		g.breaker, err = breaker.New(&o)
	}
	return err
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

// cooldown is a wait that a server has asked for, and that holds for all callers.
type cooldown struct {
	until time.Time
	// long is whether it is too long for any one caller, and not just for the one who got it.
	long bool
}

// cooling returns how long the server has asked all callers to stay away.
func (g *gate) cooling(now time.Time) time.Duration {
	if c := g.cooldown.Load(); c != nil {
		return max(c.until.Sub(now), 0)
	}
	return 0
}

// coolsLong reports whether callers should go to a later model rather than sit out a cool-down.
func (g *gate) coolsLong(now time.Time) bool {
	c := g.cooldown.Load()
	return c != nil && c.long && c.until.After(now) && g.relieved(now)
}

// cool keeps callers away for the given time, unless a later end is set.
func (g *gate) cool(ctx context.Context, now time.Time, wait time.Duration, long bool) {
	c := &cooldown{now.Add(wait), long}
	for {
		old := g.cooldown.Load()
		if old != nil && !c.until.After(old.until) {
			return
		}
		if g.cooldown.CompareAndSwap(old, c) {
			if g.pacer.interrupt(false); old == nil || !old.until.After(now) {
				message := "cooling down for " + wait.String() + ", as the server asked"
				assay.Emit(ctx, g.event(assay.EventState, message, nil))
			}
			return
		}
	}
}

// shutFor is shut for one call, which may have more time than those that opened the breaker.
func (g *gate) shutFor(p *pass) time.Duration {
	if wait := g.shut(); wait > 0 && !g.haste.spares(p.patience) {
		return wait
	}
	return 0
}

// shut returns how long the breaker keeps callers away.
func (g *gate) shut() time.Duration {
	if g.breaker == nil {
		return 0
	}
	return g.breaker.Status().RetryAfter
}

func (g *gate) available(now time.Time) bool {
	stall, _ := g.pacer.stall(now)
	return g.bypassed() == "" && g.cooling(now) == 0 && g.shut() == 0 && stall == 0
}

// anyModel reports whether a model tier among gates takes calls.
func anyModel(gates []*gate, now time.Time) bool {
	return slices.ContainsFunc(gates, func(g *gate) bool { return g.timed && g.available(now) })
}

// relieved reports whether a later model tier could take the call now.
func (g *gate) relieved(now time.Time) bool {
	return anyModel(g.control.gates[g.index+1:], now)
}

// announce emits an event if the breaker's state is not the one last announced.
func (g *gate) announce(ctx context.Context) {
	if g.breaker == nil {
		return
	}
	old, state := g.announced.Load(), g.breaker.State()
	if old != state && g.announced.CompareAndSwap(old, state) {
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
