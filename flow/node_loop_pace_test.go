package flow

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"pgregory.net/rapid"
)

// paced returns the times at which items start if each turn is late by a delay.
func paced(rate float64, items int, delay func() time.Duration) (times []time.Time) {
	now := time.Unix(1e9, 0)
	p := pace{Tokens: 1, At: now}
	for len(times) < items {
		n := min(p.allowed(rate, now), itemsPerTurn, items-len(times))
		for range n {
			times = append(times, now)
		}
		now = p.spend(rate, n, items-len(times)).Add(delay())
	}
	return times
}

func TestNoSecondExceedsTheRateHoweverLateTurnsCome(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		rate := rapid.SampledFrom([]float64{0.3, 1, 2.5, 10, 37, 250}).Draw(t, "rate")
		delays := rapid.SampledFrom([]time.Duration{
			0, 0, 0, time.Millisecond, 70 * time.Millisecond, 600 * time.Millisecond, time.Minute,
		})
		times := paced(rate, int(5*rate)+5, func() time.Duration { return delays.Draw(t, "delay") })
		most := int(rate + max(1, rate/10))
		for i, at := range times {
			if i >= most && at.Sub(times[i-most]) < time.Second {
				t.Fatalf("the items %d to %d start within a second", i-most, i)
			}
			if due := time.Duration(float64(i) / rate * float64(time.Second)); at.Sub(times[0]) < due-time.Millisecond {
				t.Fatalf("the item %d starts after %s, before its time of %s", i, at.Sub(times[0]), due)
			}
		}
	})
}

func TestLateTurnsKeepMostOfTheRate(t *testing.T) {
	for delay, least := range map[time.Duration]float64{
		0: 9.9, 200 * time.Millisecond: 9, 600 * time.Millisecond: 6.5, 5 * time.Second: 1.8,
	} {
		times := paced(10, 500, func() time.Duration { return delay })
		assert.GreaterOrEqual(t, 500/times[499].Sub(times[0]).Seconds(), least, "turns late by %s", delay)
	}
}
