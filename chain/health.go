package chain

import (
	"context"
	"slices"
	"time"

	"github.com/assay/assay"
	"github.com/assay/assay/breaker"
)

// Health is a chain's condition at one moment. Counts, rates and percentiles
// cover the last [Options.Window].
type Health struct {
	Name string `json:"name"`
	// Calls counts the calls that have ended, other than by being canceled.
	Calls int `json:"calls"`
	// ErrorRate is the share of them that were neither answered nor parked.
	ErrorRate float64 `json:"error_rate"`
	// FallbackShare is the share that ended degraded or parked.
	FallbackShare float64 `json:"fallback_share"`
	// Forced names the tier that traffic is forced onto.
	Forced string       `json:"forced,omitempty"`
	Tiers  []TierHealth `json:"tiers"`
	// Alerts are those that are firing.
	Alerts   []Alert  `json:"alerts,omitempty"`
	Warnings []string `json:"warnings,omitempty"`
	// Usage is the sum of all attempts since the chain was built.
	Usage assay.Usage `json:"usage"`
	// Budget is the current period's, if the chain has one.
	Budget *Spending `json:"budget,omitempty"`
}

// State says whether a tier takes calls.
type State string

// The states of a tier.
const (
	StateUp       State = "up"        // it takes calls
	StateOpen     State = "open"      // its breaker is open
	StateHalfOpen State = "half_open" // its breaker lets probes through
	StateCooling  State = "cooling"   // its server has asked callers to wait, or refuses all calls
	StateDisabled State = "disabled"  // an operator has taken it out, or forced traffic past it
)

// TierHealth is one tier's part of [Health].
type TierHealth struct {
	Name  string `json:"name"`
	Model string `json:"model,omitempty"`
	// Degraded is whether this tier's answers are.
	Degraded bool  `json:"degraded,omitempty"`
	State    State `json:"state"`
	// RetryAfter is how long its breaker or server still keeps callers away.
	RetryAfter time.Duration `json:"retry_after_ns,omitempty"`
	// Reason is the failure that has opened its breaker, until that closes again.
	Reason   string `json:"reason,omitempty"`
	InFlight int    `json:"in_flight"`
	// Attempts counts its calls, and ErrorRate is the share of them that failed.
	Attempts  int     `json:"attempts"`
	ErrorRate float64 `json:"error_rate"`
	// LastError is the kind of its latest failure, however long ago.
	LastError assay.Kind `json:"last_error,omitempty"`
	// P50, P95 and P99 are percentiles of the latency of its attempts, of the
	// latest 1024 at most.
	P50 time.Duration `json:"p50_ns"`
	P95 time.Duration `json:"p95_ns"`
	P99 time.Duration `json:"p99_ns"`
	// Answers counts the chain's calls that it answered or parked, and Share is
	// their share of all.
	Answers int     `json:"answers"`
	Share   float64 `json:"share"`
	// Usage is the sum of its attempts since the chain was built.
	Usage assay.Usage `json:"usage"`
}

// Alert is a figure that is over its threshold; see [Thresholds].
type Alert struct {
	// Name is "fallback_share", or "error_rate" or "latency" with a slash and
	// the tier.
	Name    string    `json:"name"`
	Tier    string    `json:"tier,omitempty"`
	Message string    `json:"message"`
	Since   time.Time `json:"since"`
}

// Health returns the chain's condition. Like every call, it fires and clears
// the alerts that are due.
func (c *Control) Health() Health {
	h := Health{Name: c.opts.Name, Warnings: c.Warnings(), Tiers: make([]TierHealth, len(c.gates))}
	if forced := c.forced.Load(); forced != nil {
		h.Forced = forced.name
	}
	if c.opts.Budget != nil {
		h.Budget = new(c.opts.Budget.PeriodSpending())
	}
	now := time.Now()
	for i, g := range c.gates {
		h.Tiers[i] = g.condition(now)
	}

	latencies := make([][]time.Duration, len(c.gates))
	c.mu.Lock()
	c.advance(now)
	var events []assay.Event
	if c.opts.Observer != nil { // Otherwise the next call's observers must hear of it.
		events = c.review()
	}
	all := c.calls.sum
	h.Calls, h.Usage = all.calls, c.usage
	h.ErrorRate, h.FallbackShare = ratio(all.failed, all.calls), ratio(all.fallbacks, all.calls)
	for i, g := range c.gates {
		t, sum := &h.Tiers[i], g.stats.window.sum
		t.Attempts, t.ErrorRate, t.LastError = sum.calls, ratio(sum.failed, sum.calls), g.stats.lastError
		t.Answers, t.Share, t.Usage = sum.answers, ratio(sum.answers, all.calls), g.stats.usage
		latencies[i] = g.stats.latencies.latest(sum.calls)
	}
	for _, a := range c.alerts.Active() {
		if c.stillFiring(a.Name) {
			h.Alerts = append(h.Alerts, Alert{a.Name, a.Tier, a.Message, a.Since})
		}
	}
	c.mu.Unlock()

	for i, l := range latencies {
		slices.Sort(l)
		h.Tiers[i].P50, h.Tiers[i].P95, h.Tiers[i].P99 = percentile(l, 50), percentile(l, 95), percentile(l, 99)
	}
	emit(c.observe(context.Background()), events)
	return h
}

func (g *gate) condition(now time.Time) TierHealth {
	t := TierHealth{Name: g.name, Model: g.model, Degraded: g.degraded, State: StateUp}
	t.InFlight = int(g.inFlight.Load())
	status := breaker.Status{State: breaker.Closed}
	if g.breaker != nil {
		status = g.breaker.Status()
	}
	if cause := g.blame.Load(); cause != nil && status.State != breaker.Closed {
		t.Reason = cause.Error()
	}
	stall, stalled := g.pacer.stall(now)
	cooling := max(g.cooling(now), stall)
	t.RetryAfter = max(cooling, status.RetryAfter)
	switch {
	case g.bypassed() != "":
		t.State = StateDisabled
	case status.State == breaker.Open:
		t.State = StateOpen
	case cooling > 0 || stalled:
		t.State = StateCooling
	case status.State == breaker.HalfOpen:
		t.State = StateHalfOpen
	}
	return t
}

func ratio(part, all int) float64 {
	if all == 0 {
		return 0
	}
	return float64(part) / float64(all)
}

// percentile returns the nearest-rank percentile of sorted, or 0.
func percentile(sorted []time.Duration, p int) time.Duration {
	if len(sorted) == 0 {
		return 0
	}
	return sorted[(len(sorted)*p+99)/100-1]
}
