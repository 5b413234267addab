package certify

// Refutes reports whether a sample, in the order in which it was drawn, shows that
// the true share lies below the given one, or has done so for a while. However often
// it is asked as the sample grows, a true share is refuted with a probability of at most risk.
//
// It tests blocks of 8, 16, 32 documents and so on, so that a fall after a long good
// time is not drowned in what came before. The risk is divided among all blocks.
func (s Sample) Refutes(share, risk float64) bool {
	part := func(n int) float64 { return 1 / float64(n*(n+1)) } // These add up to 1.
	for level, size := 1, 8; size <= len(s); level, size = level+1, 2*size {
		for n := 1; n*size <= len(s); n++ {
			opposite := make(Sample, size)
			for i, c := range s[(n-1)*size : n*size] {
				opposite[i] = Count{c.Of - c.Hits, c.Of}
			}
			if misses, hits := opposite.effective(); chance(misses, hits, 1-share) <= risk*part(level)*part(n) {
				return true
			}
		}
	}
	return false
}
