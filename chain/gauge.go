package chain

import (
	"math"
	"time"
)

const (
	// While the limit is not known, the pace starts at searchFloor calls a second, and doubles
	// every searchTime, or more slowly if refusals take long to arrive.
	searchFloor = 32.0
	searchTime  = 50 * time.Millisecond
	// While many calls wait, the pace is just above the limit, so that none of it goes unused.
	// Otherwise it starts just below, since a refusal would cost a call more than the queue does.
	overshoot, undershoot = 1.03, 0.97
	// sample is how many accepted calls make a measurement.
	sample = 20
)

// point is a call, with the count of those that were accepted before it.
type point struct {
	ticket
	accepted int64
}

// gauge estimates the rate that a server allows. A server that refuses a call has no allowance
// left, so what it accepts between two refusals, over the time between them, is its rate.
type gauge struct {
	// base is in calls a second, and 0 before any refusal. It is a guess unless measured, from
	// that many calls. It is steady if the measurement before was as high.
	base, calls      float64
	measured, steady bool
	// calm counts the calls since the last refusal, and lag is how long refusals take to arrive.
	calm int
	lag  time.Duration
	// mark is where the current measurement began, and idle how long nobody has wanted to call since.
	// lost is how long calls have waited for a busy machine, which is not the server's limit.
	mark       point
	idle, lost time.Duration
	// lead is where the calls before the first refusal began, while its streak lasts.
	lead point

	// A server that refuses at random accepts the less, the less it is asked. So after falls
	// measurements that have each fallen, from top to last, the pace is doubled as a test. If
	// more is then accepted, noise is the share of refusals that no pace can avoid.
	top, last      float64
	falls          int
	testing, early bool
	noise          float64
}

// rate returns the calls a second, which rise ever faster while none is refused.
func (g *gauge) rate(waiting int) float64 {
	search := g.base + float64(g.calm)*math.Ln2/max(searchTime, 4*g.lag).Seconds()
	if !g.measured {
		return search
	}
	doubling := max(g.base/2, sample) // in calls
	if g.steady {
		doubling = 2.5 * min(max(g.base, g.calls, sample), 10*g.base)
	}
	x := float64(g.calm) / doubling
	gain := undershoot
	if float64(waiting) > 1.5*g.base {
		gain = overshoot
	}
	return min(g.base*(gain+x*x*x), search+g.base*(gain-1))
}

// span returns what was accepted from the mark to a point, and whether that is a whole measurement.
func (g *gauge) span(to point) (accepted float64, took time.Duration, whole bool) {
	accepted, took = float64(to.accepted-g.mark.accepted), to.at.Sub(g.mark.at)
	took -= min(g.lost, took/3)
	return accepted, took, accepted >= sample && took >= 200*time.Millisecond || accepted >= 1 && took >= 10*time.Second
}

// observe sets the pace by the calls up to a refusal. Its streak has lasted for
// age, and lead is a call shortly before the very first.
func (g *gauge) observe(here, lead point, age time.Duration) {
	if g.base == 0 {
		g.base, g.mark, g.lead = searchFloor, here, lead
	}
	accepted, took, whole := g.span(here)
	// A first streak that lasts is the rest of a window, whose allowance the calls before it have used.
	before := float64(here.accepted - g.lead.accepted)
	if g.lead.n > 0 && before >= sample && took >= 200*time.Millisecond {
		g.base, g.calls, g.measured, g.steady = before/max(here.at.Sub(g.lead.at).Seconds(), 1), before, true, true
		g.last = g.base
		return
	}
	// A rough figure is better than a guess, but not than the last measurement.
	fallen := accepted >= 3 && accepted < g.base*took.Seconds()/2
	rough := accepted >= 1 && took >= time.Second && (!g.measured || fallen)
	if !whole && (!rough || g.testing) {
		return
	}
	g.base, g.calls = accepted/took.Seconds(), accepted
	g.steady = (accepted-1.5)/took.Seconds() < overshoot*g.last
	// A long streak is a window that was used up early: the pace was too high, and not by chance.
	if g.early = age >= 100*time.Millisecond && age > took/20 && float64(here.n-g.mark.n)-accepted >= 4; g.early {
		g.steady = true
	}
	refused := float64(here.n-g.mark.n) - accepted
	if expected := g.noise * (accepted + refused); refused > expected+3*math.Sqrt(expected)+3 {
		g.noise = 0
	}
	// With few callers, it is their rate and not the server's.
	if g.measured = g.idle < took/2 && g.noise == 0; !g.measured {
		g.base = max(g.base, searchFloor)
	}
	if g.noise > 0 {
		g.base *= 4 / (1 - g.noise)
	}
}

// conclude ends the measurement, if it is whole, at the last refusal of a streak. That is where
// a server that counts by windows has begun a new one.
func (g *gauge) conclude(end point) {
	g.lead = point{}
	accepted, took, whole := g.span(end)
	if !whole && accepted > 0 {
		return
	}
	rate, share := accepted/took.Seconds(), 1-accepted/float64(end.n-g.mark.n)
	if g.mark, g.idle, g.lost = end, 0, 0; !whole {
		return
	}
	switch {
	case g.early && g.noise == 0:
		g.top, g.falls, g.testing = 0, 0, false
	case g.testing && rate > 1.1*g.top:
		g.noise, g.measured, g.base = max(share, 0.02), false, 4*rate
		fallthrough
	case g.testing || !g.measured || g.top == 0 || rate >= g.last:
		g.top, g.falls, g.testing = rate, 0, false
	default:
		if g.falls++; g.falls >= 2 && rate < 0.8*g.top || g.falls >= 3 && rate < 0.92*g.top {
			g.base, g.testing = 2*g.top/max(1-share, 0.25), true
		}
	}
	g.last = rate
}
