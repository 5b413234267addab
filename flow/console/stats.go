package console

import "math"

// z is the 97.5th percentile of the normal distribution.
const z = 1.959963984540054

// share estimates a proportion, with Wilson's score interval.
func share(hits, total int) Estimate {
	if total == 0 {
		return Estimate{}
	}
	n := float64(total)
	p := float64(hits) / n
	scale := 1 + z*z/n
	centre, margin := (p+z*z/(2*n))/scale, z*math.Sqrt(p*(1-p)/n+z*z/(4*n*n))/scale
	interval := &Interval{min(p, max(0, centre-margin)), max(p, min(1, centre+margin))}
	return Estimate{N: total, Value: p, Interval: interval}
}

// mean estimates the mean of values that cannot be negative, with Student's interval.
func mean(values []float64) Estimate {
	e, n, squares := Estimate{N: len(values)}, float64(len(values)), 0.0
	for i, v := range values {
		delta := v - e.Value
		e.Value += delta / float64(i+1)
		squares += delta * (v - e.Value)
	}
	if e.N > 1 {
		margin := student(e.N-1) * math.Sqrt(squares/(n-1)/n)
		e.Interval = &Interval{max(0, e.Value-margin), e.Value + margin}
	}
	return e
}

// student returns the 97.5th percentile of Student's t, to three decimals. From five
// degrees of freedom on, it uses the Cornish-Fisher expansion.
func student(freedom int) float64 {
	if few := []float64{12.706, 4.303, 3.182, 2.776}; freedom <= len(few) {
		return few[freedom-1]
	}
	const s = z * z
	n := float64(freedom)
	return z * (1 + (s+1)/(4*n) + ((5*s+16)*s+3)/(96*n*n) + (((3*s+19)*s+17)*s-15)/(384*n*n*n) +
		((((79*s+776)*s+1482)*s-1920)*s-945)/(92160*n*n*n*n))
}

// leader returns the index of the estimate whose interval lies wholly above, or
// below, all others, or -1.
func leader(estimates []Estimate, highest bool) int {
	for i, e := range estimates {
		beaten := 0
		for _, other := range estimates {
			if a, b := e.Interval, other.Interval; a != nil && b != nil &&
				(highest && a.Low > b.High || !highest && a.High < b.Low) {
				beaten++
			}
		}
		if beaten == len(estimates)-1 {
			return i
		}
	}
	return -1
}
