package console

import (
	"strconv"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestIntervals(t *testing.T) {
	for _, c := range []struct {
		got       Estimate
		low, high float64
	}{
		{share(81, 263), 0.2553, 0.3662},
		{share(0, 20), 0, 0.1611},
		{share(1, 29), 0.0061, 0.1718},
		{mean([]float64{2, 4, 4, 4, 5, 5, 7, 9}), 3.2125, 6.7875},
		{mean([]float64{0.1, 0.1, 0.1}), 0.1, 0.1},
	} {
		assert.InDelta(t, c.low, c.got.Interval.Low, 2e-4)
		assert.InDelta(t, c.high, c.got.Interval.High, 2e-4)
	}
	for freedom, want := range map[int]float64{1: 12.706, 5: 2.571, 10: 2.228, 30: 2.042, 1000: 1.962} {
		assert.InDelta(t, want, student(freedom), 1e-3)
	}
	assert.Nil(t, share(0, 0).Interval)
	assert.Nil(t, mean([]float64{1}).Interval)
	assert.Equal(t, -1, leader([]Estimate{share(3, 3), share(1, 3)}, true), "too few runs to tell")
	assert.Equal(t, -1, leader([]Estimate{share(30, 30), {}}, true))
	assert.Equal(t, 1, leader([]Estimate{share(30, 30), share(10, 30)}, false))
}

func TestSplitFollowsWeightsAndMovesFewKeys(t *testing.T) {
	counts := map[int]int{}
	for i := range 20_000 {
		key := strconv.Itoa(i)
		before := pick([]Arm{{1, 70}, {2, 20}, {3, 10}, {4, 0}}, "w", key)
		after := pick([]Arm{{1, 70}, {2, 50}, {3, 10}, {4, 0}}, "w", key)
		if counts[before]++; before != after && after != 2 {
			t.Fatalf("key %s moved from %d to %d", key, before, after)
		}
	}
	assert.InDeltaMapValues(t, map[int]int{1: 14_000, 2: 4000, 3: 2000}, counts, 250)
}
