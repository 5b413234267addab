package chain

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/assay/assay"
	"github.com/assay/assay/internal/watch/alert"
)

// Control is an operator's view of a chain: its health, and the switches that
// move traffic while it runs. Every chain has one. The switches affect the next
// attempt, in this process; calls in flight go on.
type Control struct {
	opts     Options
	gates    []*gate
	forced   atomic.Pointer[gate]
	warnings []string
	warned   atomic.Bool
	born     time.Time
	// recheckAt is when open breakers are next probed; nil while a model takes calls.
	recheckAt atomic.Pointer[time.Time]

	mu             sync.Mutex
	step           int64 // of the window, counted from born
	calls          window
	usage          assay.Usage
	alerts         alert.Set
	fallbackFiring bool
}

func newControl(o Options) (*Control, error) {
	a := &o.Alerts
	switch {
	case o.Hedge < 0 || o.Recheck < 0 || o.Window < 0 || a.Latency < 0 || a.MinCalls < 0:
		return nil, invalid("a chain's Hedge, Recheck and Window, and its alerts' Latency and MinCalls, " +
			"cannot be negative")
	case !(a.ErrorRate <= 1 && a.FallbackShare <= 1):
		return nil, invalid("an alert's rate or share cannot be above 1")
	}
	o.Window = cmp.Or(o.Window, 5*time.Minute)
	a.ErrorRate, a.FallbackShare = cmp.Or(a.ErrorRate, 0.25), cmp.Or(a.FallbackShare, 0.25)
	a.MinCalls = cmp.Or(a.MinCalls, 10)
	return &Control{opts: o, born: time.Now()}, nil
}

// observedKey holds the observers that chains have added to a context.
type observedKey struct{}

// observe adds the chain's observer to ctx, unless a chain around it has.
func (c *Control) observe(ctx context.Context) context.Context {
	if c.opts.Observer == nil {
		return ctx
	}
	added, _ := ctx.Value(observedKey{}).([]assay.Observer)
	if slices.ContainsFunc(added, func(o assay.Observer) bool { return sameObserver(o, c.opts.Observer) }) {
		return ctx
	}
	ctx = context.WithValue(ctx, observedKey{}, append(slices.Clip(added), c.opts.Observer))
	return assay.WithObserver(ctx, c.opts.Observer)
}

// sameObserver compares two observers, of which functions are never the same.
func sameObserver(a, b assay.Observer) (same bool) {
	defer func() { _ = recover() }()
	return a == b
}

// recheck ends the cool-downs of all breakers each time that no model tier has
// taken calls for [Options.Recheck].
func (c *Control) recheck(now time.Time) {
	due := c.recheckAt.Load()
	if anyModel(c.gates, now) {
		if due != nil {
			c.recheckAt.Store(nil)
		}
		return
	}
	if due != nil && now.Before(*due) || !c.recheckAt.CompareAndSwap(due, new(now.Add(c.opts.Recheck))) || due == nil {
		return
	}
	for _, g := range c.gates {
		if g.timed && g.breaker != nil && g.cooling(now) == 0 {
			g.breaker.EndCooldown()
		}
	}
}

// Warnings returns what is doubtful about the chain's configuration. They are
// also emitted once, to [Options.Observer] or else with the first observed call.
func (c *Control) Warnings() []string { return slices.Clone(c.warnings) }

func (c *Control) announceWarnings(ctx context.Context) {
	if len(c.warnings) > 0 && !c.warned.Swap(true) {
		for _, w := range c.warnings {
			alert.Warn(ctx, c.opts.Name, w, nil)
		}
	}
}

// Force sends all calls to the named tier, past those before it. The tiers after
// it still catch its failures. The empty name ends the forcing.
func (c *Control) Force(tier string) error {
	if tier == "" {
		if g := c.forced.Swap(nil); g != nil {
			event := g.event(assay.EventState, "traffic is no longer forced onto the tier", nil)
			assay.Emit(c.observe(context.Background()), event)
		}
		return nil
	}
	return c.operate(tier, "traffic is forced onto the tier", func(g *gate) {
		g.disabled.Store(false)
		c.forced.Store(g)
	})
}

// Disable takes the named tier out until [Control.Enable].
func (c *Control) Disable(tier string) error {
	return c.operate(tier, "the tier is taken out", func(g *gate) { g.disabled.Store(true) })
}

// Enable puts the named tier back, closes its breaker and ends its cool-down, as
// after a key was replaced.
func (c *Control) Enable(tier string) error {
	return c.operate(tier, "the tier is put back", func(g *gate) {
		g.disabled.Store(false)
		g.cooldown.Store(nil)
		g.pacer.interrupt(true)
		g.haste.forget()
		if g.breaker != nil {
			g.breaker.Reset()
		}
	})
}

func (c *Control) operate(tier, message string, change func(*gate)) error {
	g := c.find(tier)
	if g == nil {
		names := make([]string, len(c.gates))
		for i, g := range c.gates {
			names[i] = g.name
		}
		return invalid("%s has no tier %q, only %s", c.opts.Name, tier, strings.Join(names, ", "))
	}
	change(g)
	ctx := c.observe(context.Background())
	assay.Emit(ctx, g.event(assay.EventState, message, nil))
	g.announce(ctx)
	return nil
}

func (c *Control) find(name string) *gate {
	for _, g := range c.gates {
		if g.name == name {
			return g
		}
	}
	return nil
}
