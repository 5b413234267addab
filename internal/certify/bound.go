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

// effective returns the counts of independent values that would tell as much as the sample.
func (s Sample) effective() (hits, misses float64) {
	sum := s.Sum()
	var size float64
	for _, c := range s {
		size += float64(c.Of) * float64(c.Of) / float64(max(sum.Of, 1))
	}
	return shrunk(float64(sum.Hits), float64(sum.Of-sum.Hits), size, func(share float64) (spread float64) {
		for _, c := range s {
			off := float64(c.Hits) - share*float64(c.Of)
			spread += off * off
		}
		return spread
	})
}

// shrunk divides counts by the design effect: the variance between documents, which
// spread sums up around a share, over that of independent values.
//
// A sample cannot show a kind of document that is too rare to be in it. The
// Clopper–Pearson bound allows for that with one more miss. Here that miss is a whole
// document of the usual size, so that without any miss a document counts as one
// value. As misses show how they cluster, the assumed document loses half its weight.
func shrunk(hits, misses, size float64, spread func(share float64) float64) (float64, float64) {
	if hits == 0 {
		return 0, misses
	}
	whole := 1 - misses/(misses+size)/2
	misses += whole*size + 1 - whole
	share := hits / (hits + misses)
	assumed := (whole*size*size + 1 - whole) * share * share
	effect := max((spread(share)+assumed)/(misses*share), 1)
	return hits / effect, misses/effect - 1
}

// Lower returns a bound that the true share falls below with a probability of at most risk.
func (s Sample) Lower(risk float64) float64 {
	hits, misses := s.effective()
	return lower(hits, misses, risk)
}

const sideRisk = 0.025

// Interval returns bounds that hold the true share with 95% confidence.
func (s Sample) Interval() [2]float64 {
	opposite := make(Sample, len(s))
	for i, c := range s {
		opposite[i] = Count{c.Of - c.Hits, c.Of}
	}
	return [2]float64{s.Lower(sideRisk), 1 - opposite.Lower(sideRisk)}
}

// Interval is like [Sample.Interval], for independent values.
func Interval(hits, misses float64) [2]float64 {
	return [2]float64{lower(hits, misses, sideRisk), 1 - lower(misses, hits, sideRisk)}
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
		return 1 - betaSeries(1-x, b, a)
	}
	return betaSeries(x, a, b)
}

func betaSeries(x, a, b float64) float64 {
	sum := 1.0
	for n, term := 0.0, 1.0; term > 1e-12*sum; n++ {
		term *= x * (a + b + n) / (a + 1 + n)
		sum += term
	}
	logGamma := func(z float64) float64 { g, _ := math.Lgamma(z); return g }
	return sum * math.Exp(a*math.Log(x)+b*math.Log1p(-x)+logGamma(a+b)-logGamma(a+1)-logGamma(b))
}
