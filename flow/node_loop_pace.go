package flow

import (
	"math"
	"slices"
	"time"
)

// tick is how often a fast loop tops itself up.
const tick = time.Second / 20

// pace holds a loop to its rate. Starts are spread evenly, in bursts of at most
// two ticks' worth. A turn that comes late, as each does on a slow Store or
// cluster, makes up for the delay, as long as no second gets more than the rate
// and one burst.
type pace struct {
	// Tokens is how many starts the rate allowed at the time At.
	Tokens float64   `json:"tokens"`
	At     time.Time `json:"at"`
	// Due is when the latest turn wanted the next, if it had more to start.
	Due time.Time `json:"due,omitzero"`
	// Recent counts the starts of the last second, by tick.
	Recent []starts `json:"recent,omitempty"`
}

type starts struct {
	Last time.Time `json:"last"`
	N    int       `json:"n"`
}

func burst(rate float64) float64 { return max(1, 2*tick.Seconds()*rate) }

// allowed moves on to now, and returns how many items may start.
func (p *pace) allowed(rate float64, now time.Time) int {
	most := burst(rate)
	if !p.Due.IsZero() {
		most += max(now.Sub(p.Due).Seconds(), 0) * rate
	}
	p.Tokens = min(p.Tokens+max(now.Sub(p.At).Seconds(), 0)*rate, most, math.MaxInt32)
	p.Recent = slices.DeleteFunc(p.Recent, func(s starts) bool { return now.Sub(s.Last) >= time.Second })
	if p.At = now; rate <= 0 {
		return math.MaxInt
	}
	return int(max(min(p.Tokens, p.room(rate)), 0) + 1e-6)
}

// room returns how many more starts the last second has room for.
func (p *pace) room(rate float64) float64 {
	room := rate + burst(rate)
	for _, s := range p.Recent {
		room -= float64(s.N)
	}
	return room
}

// spend notes that n items have started, and returns when to start some of the
// more that could, or zero without any.
func (p *pace) spend(rate float64, n, more int) time.Time {
	p.Tokens, p.Due = max(p.Tokens-float64(n), 0), time.Time{}
	if last := len(p.Recent) - 1; last >= 0 && n > 0 && p.Recent[last].Last.Truncate(tick).Equal(p.At.Truncate(tick)) {
		p.Recent[last] = starts{p.At, p.Recent[last].N + n}
	} else if n > 0 && rate > 0 {
		p.Recent = append(p.Recent, starts{p.At, n})
	}
	switch {
	case more == 0:
	case rate <= 0:
		p.Due = p.At
	default:
		missing := max(min(float64(more), burst(rate)/2), 1) - p.Tokens
		p.Due = p.At.Add(time.Duration(math.Ceil(min(max(missing, 0)/rate, 1e9) * float64(time.Second))))
		if p.room(rate) < 1 && p.Due.Before(p.Recent[0].Last.Add(time.Second)) {
			p.Due = p.Recent[0].Last.Add(time.Second)
		}
	}
	return p.Due
}
