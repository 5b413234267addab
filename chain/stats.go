package chain

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/assay/assay"
	"github.com/assay/assay/breaker"
	"github.com/assay/assay/internal/watch/alert"
)

const (
	windowSteps     = 10
	latencySamples  = 1024
	recentSuccesses = 32
	// slowShare of the attempts lie above the 95th percentile.
	slowShare = 0.05
)

// counts are a chain's calls or a tier's attempts.
type counts struct{ calls, failed, slow, answers, fallbacks int }

func (c *counts) add(d *counts, sign int) {
	c.calls += sign * d.calls
	c.failed += sign * d.failed
	c.slow += sign * d.slow
	c.answers += sign * d.answers
	c.fallbacks += sign * d.fallbacks
}

// window holds the counts of the latest steps of time.
type window struct {
	steps [windowSteps]counts
	sum   counts
}

func (w *window) add(step int64, d *counts) {
	w.steps[step%windowSteps].add(d, 1)
	w.sum.add(d, 1)
}

func (w *window) clear(step int64) {
	w.sum.add(&w.steps[step%windowSteps], -1)
	w.steps[step%windowSteps] = counts{}
}

// ring keeps the latest durations.
type ring struct {
	values []time.Duration
	oldest int
}

func (r *ring) add(d time.Duration, size int) {
	if len(r.values) < size {
		r.values = append(r.values, d)
		return
	}
	r.values[r.oldest] = d
	if r.oldest++; r.oldest == size {
		r.oldest = 0
	}
}

// latest returns a copy of the latest n values at most.
func (r *ring) latest(n int) []time.Duration {
	all := slices.Concat(r.values[r.oldest:], r.values[:r.oldest])
	return all[max(len(all)-n, 0):]
}

type tierStats struct {
	window               window
	latencies, successes ring
	usage                assay.Usage
	lastError            assay.Kind
	// down is whether the tier's last attempt left its breaker other than closed.
	down                      bool
	errorsFiring, slowsFiring bool
}

// advance drops the steps that have left the window.
func (c *Control) advance(now time.Time) {
	step := int64(now.Sub(c.born) / max(c.opts.Window/windowSteps, 1))
	for s := max(c.step, step-windowSteps) + 1; s <= step; s++ {
		c.calls.clear(s)
		for _, g := range c.gates {
			g.stats.window.clear(s)
		}
	}
	c.step = max(c.step, step)
}

// recordAttempt counts an attempt, whose answer began after first unless it has failed.
func (g *gate) recordAttempt(now time.Time, latency, first time.Duration, failure assay.Kind, usage assay.Usage) {
	c := g.control
	d := counts{calls: 1}
	if limit := c.opts.Alerts.Latency; limit > 0 && latency > limit {
		d.slow = 1
	}
	down := g.breaker != nil && g.breaker.State() != breaker.Closed
	c.mu.Lock()
	defer c.mu.Unlock()
	c.advance(now)
	s := &g.stats
	s.down = down
	if usage != (assay.Usage{}) {
		s.usage, c.usage = s.usage.Add(usage), c.usage.Add(usage)
	}
	switch failure {
	case "":
		s.successes.add(first, recentSuccesses)
	case assay.KindCanceled:
		return
	case assay.KindParked, assay.KindInvalidInput, assay.KindNotFound:
	default:
		d.failed, s.lastError = 1, failure
	}
	s.window.add(c.step, &d)
	s.latencies.add(latency, latencySamples)
}

// usualLatency returns how long nine in ten of the recent successes took at most.
func (g *gate) usualLatency() time.Duration {
	g.control.mu.Lock()
	recent := g.stats.successes.latest(recentSuccesses)
	g.control.mu.Unlock()
	slices.Sort(recent)
	return percentile(recent, 90)
}

// recordCall counts a call that the tier by has answered or parked, or that has
// failed, and emits the alerts that are due.
func (c *Control) recordCall(ctx context.Context, now time.Time, by *gate, degraded bool, failure *assay.Error) {
	if failure != nil && failure.Kind == assay.KindCanceled {
		return
	}
	d := counts{calls: 1}
	if degraded {
		d.fallbacks = 1
	} else if failure != nil {
		d.failed = 1
	}
	c.mu.Lock()
	c.advance(now)
	c.calls.add(c.step, &d)
	if by != nil {
		by.stats.window.add(c.step, &counts{answers: 1})
	}
	events := c.review()
	c.mu.Unlock()
	emit(ctx, events)
}

func emit(ctx context.Context, events []assay.Event) {
	for _, e := range events {
		assay.Emit(ctx, e)
	}
}

// over reports whether part of all calls keeps or puts an alert in the firing state.
func (c *Control) over(part, all int, threshold float64, firing bool) bool {
	enough := firing || all >= c.opts.Alerts.MinCalls
	return part > 0 && threshold > 0 && enough && alert.Over(ratio(part, all), threshold, firing)
}

func (c *Control) fallbackOver() bool {
	return c.over(c.calls.sum.fallbacks, c.calls.sum.calls, c.opts.Alerts.FallbackShare, c.fallbackFiring)
}

// errorsOver keeps the alert of a tier that is down, whose window runs empty
// because it gets no calls.
func (g *gate) errorsOver() bool {
	c, s, sum := g.control, &g.stats, &g.stats.window.sum
	return s.errorsFiring && s.down || c.over(sum.failed, sum.calls, c.opts.Alerts.ErrorRate, s.errorsFiring)
}

func (g *gate) slowsOver() bool {
	return g.control.over(g.stats.window.sum.slow, g.stats.window.sum.calls, slowShare+1e-9, g.stats.slowsFiring)
}

const (
	fallbackAlert = "fallback_share"
	errorsAlert   = "error_rate/"
	latencyAlert  = "latency/"
)

// stillFiring reports whether the condition of an alert that has fired holds.
func (c *Control) stillFiring(name string) bool {
	return name == fallbackAlert && c.fallbackOver() || slices.ContainsFunc(c.gates, func(g *gate) bool {
		return name == errorsAlert+g.name && g.errorsOver() || name == latencyAlert+g.name && g.slowsOver()
	})
}

// review fires and clears alerts, and returns the events to emit.
func (c *Control) review() (events []assay.Event) {
	flip := func(firing *bool, name, tier string, part, all int, what string) {
		*firing = !*firing
		message := fmt.Sprintf("%d of %d %s", part, all, what)
		a := alert.Alert{Name: name + tier, Stage: c.opts.Name, Tier: tier, Message: message}
		if event, changed := c.alerts.Change(a, *firing); changed {
			events = append(events, event)
		}
	}
	for _, g := range c.gates {
		s := &g.stats
		if g.errorsOver() != s.errorsFiring {
			flip(&s.errorsFiring, errorsAlert, g.name, s.window.sum.failed, s.window.sum.calls, "attempts failed")
		}
		if g.slowsOver() != s.slowsFiring {
			what := "attempts took longer than " + c.opts.Alerts.Latency.String()
			flip(&s.slowsFiring, latencyAlert, g.name, s.window.sum.slow, s.window.sum.calls, what)
		}
	}
	if c.fallbackOver() != c.fallbackFiring {
		sum := c.calls.sum
		flip(&c.fallbackFiring, fallbackAlert, "", sum.fallbacks, sum.calls, "calls ended degraded or parked")
	}
	return events
}
