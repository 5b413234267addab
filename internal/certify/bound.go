package certify

import "math"

// Count is how many of one document's values were drawn, and how many of those are hits.
type Count struct{ Hits, Of int }

// Add counts a value, if it was drawn.
func (c *Count) Add(drawn, hit bool) {
	if drawn {
		c.Of++
	}
	if drawn && hit {
		c.Hits++
	}
}

// Sample is a share that was counted document by document.
type Sample []Count

// Sum returns the counts of all documents together.
func (s Sample) Sum() (sum Count) {
	for _, c := range s {
		sum.Hits, sum.Of = sum.Hits+c.Hits, sum.Of+c.Of
	}
	return sum
}

// designEffect returns how many of the sample's values tell as much as one
// independent value would, given that the values of a document err together.
//
// It is the variance between documents over that of independent values. A few
// misses say little about how misses cluster, so one more is assumed, of a
// document that misses in everything. Without any miss, a document thus counts as
// one value.
func (s Sample) designEffect() float64 {
	sum := s.Sum()
	if sum.Of == 0 {
		return 1
	}
	share := float64(sum.Hits) / float64(sum.Of)
	var spread, size float64
	for _, c := range s {
		off := float64(c.Hits) - share*float64(c.Of)
		spread += off * off
		size += float64(c.Of) * float64(c.Of) / float64(sum.Of)
	}
	return max((spread+size)/(float64(sum.Of)*share*(1-share)+1), 1)
}

// Lower returns a bound that the true share falls below with a probability of at most risk.
func (s Sample) Lower(risk float64) float64 {
	sum, effect := s.Sum(), s.designEffect()
	return lower(float64(sum.Hits)/effect, float64(sum.Of-sum.Hits)/effect, risk)
}

// Interval returns bounds that hold the true share with 95% confidence.
func (s Sample) Interval() [2]float64 {
	sum, effect := s.Sum(), s.designEffect()
	return Interval(float64(sum.Hits)/effect, float64(sum.Of-sum.Hits)/effect)
}

// Interval is like [Sample.Interval], for independent values.
func Interval(hits, misses float64) [2]float64 {
	const risk = 0.025 // on each side
	return [2]float64{lower(hits, misses, risk), 1 - lower(misses, hits, risk)}
}

// chance returns how likely it is to see at least these hits if the true share is
// the given one. The counts need not be whole.
func chance(hits, misses, share float64) float64 {
	if hits == 0 {
		return 1
	}
	return betaCDF(share, hits, misses+1)
}

// lower returns the Clopper–Pearson bound.
func lower(hits, misses, risk float64) float64 {
	low, high := 0.0, 1.0
	for range 30 {
		if mid := (low + high) / 2; chance(hits, misses, mid) <= risk {
			low = mid
		} else {
			high = mid
		}
	}
	return low
}

// betaCDF returns the regularised incomplete beta function, by its hypergeometric
// series (DLMF 8.17.8), whose terms fall from the start on the side of the mean that is used.
func betaCDF(x, a, b float64) float64 {
	if x > (a+1)/(a+b+2) {
		return 1 - betaCDF(1-x, b, a)
	}
	sum := 1.0
	for n, term := 0.0, 1.0; term > 1e-12*sum; n++ {
		term *= x * (a + b + n) / (a + 1 + n)
		sum += term
	}
	logGamma := func(z float64) float64 { g, _ := math.Lgamma(z); return g }
	return sum * math.Exp(a*math.Log(x)+b*math.Log1p(-x)+logGamma(a+b)-logGamma(a+1)-logGamma(b))
}
