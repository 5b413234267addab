package certify

import (
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// world is an invented model. A value's signal is normal, and gap higher if the value is right.
type world struct {
	documents int
	// wrong holds each field's share of wrong values.
	wrong []float64
	gap   float64
	// spoiled is the share of documents that are wrong in every field, with no sign of it.
	spoiled float64
	// critical makes the first field critical.
	critical bool
}

const signal = "x"

func (w world) draw(rng *rand.Rand) []Value {
	var values []Value
	for doc := range w.documents {
		spoiled := rng.Float64() < w.spoiled
		for field, wrong := range w.wrong {
			right, x := rng.Float64() >= wrong, rng.NormFloat64()
			if right {
				x += w.gap
			}
			values = append(values, Value{
				Document: strconv.Itoa(doc), Field: strconv.Itoa(field), Signals: map[string]float64{signal: x},
				Right: right && !spoiled, Alone: w.critical && field == 0,
			})
		}
	}
	return values
}

func above(x float64) float64 { return math.Erfc(x/math.Sqrt2) / 2 }

// truth returns the exact precision and coverage of a proof's threshold in w.
func (w world) truth(out Outcome, p Proof) (precision, coverage float64) {
	var right, accepted float64
	for i, wrong := range w.wrong {
		field := strconv.Itoa(i)
		if (w.critical && i == 0) != (p.Field != "") {
			continue
		}
		weight := func(term string) float64 { return out.Free[term] + out.Free[field+times+term] }
		slope, need := weight(signal), math.Log(*p.Threshold/(1-*p.Threshold))-weight(constant)-weight(has+signal)
		passing := func(mean float64) float64 { return above((need - slope*mean) / math.Abs(slope)) }
		right += (1 - wrong) * passing(w.gap) * (1 - w.spoiled)
		accepted += (1-wrong)*passing(w.gap) + wrong*passing(0)
	}
	return right / accepted, accepted / float64(len(w.wrong))
}

func TestACertificateIsRarelyFalse(t *testing.T) {
	const repeats = 1000
	for name, c := range map[string]struct {
		world
		precision float64
		// least is how many repeats must give a certificate.
		least int
	}{
		"clustered errors":              {world{documents: 130, wrong: []float64{.1, .1, .1}, gap: 2.5, spoiled: .03}, .9, 500},
		"only clustered errors":         {world{documents: 40, wrong: []float64{0, 0, 0, 0, 0}, gap: 1, spoiled: .11}, .9, 0},
		"long documents, a few spoiled": {world{documents: 50, wrong: slices.Repeat([]float64{.04}, 8), gap: 1, spoiled: .08}, .9, 0},
		"unequal fields":                {world{documents: 100, wrong: []float64{.02, .15, .45}, gap: 2}, .9, 500},
		"a critical field":              {world{documents: 100, wrong: []float64{.25, .1}, gap: 2.5, critical: true}, .85, 500},
		"a weak signal":                 {world{documents: 200, wrong: []float64{.12}, gap: .4}, .9, 0},
		"no signal, just below":         {world{documents: 200, wrong: []float64{.101}}, .9, 0},
		"few labels":                    {world{documents: 70, wrong: []float64{.15, .15}, gap: 2.5}, .9, 100},
		"few labels, just below":        {world{documents: 48, wrong: []float64{.101}}, .9, 0},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			rng := rand.New(rand.NewPCG(1, 2))
			given, wrong := 0, 0
			for range repeats {
				out := Certify(c.draw(rng), Goal{Precision: c.precision, Confidence: .95})
				proofs := slices.DeleteFunc(out.Proofs, func(p Proof) bool { return p.Threshold == nil })
				given += min(len(proofs), 1)
				if slices.ContainsFunc(proofs, func(p Proof) bool { got, _ := c.truth(out, p); return got < c.precision }) {
					wrong++
				}
			}
			t.Logf("%d certificates, %d false", given, wrong)
			assert.LessOrEqual(t, wrong, 65)
			assert.GreaterOrEqual(t, given, c.least)
		})
	}
}

func TestACertificateWastesLittle(t *testing.T) {
	const repeats, gap = 50, 2.326 // That is an AUROC of 0.95.
	var best float64
	for x := 4.0; .8*above(x-gap) >= .95*(.8*above(x-gap)+.2*above(x)); x -= .001 {
		best = .8*above(x-gap) + .2*above(x)
	}
	for _, fields := range []int{1, 4} {
		w := world{documents: 1000 / fields, wrong: slices.Repeat([]float64{.2}, fields), gap: gap}
		rng, kept := rand.New(rand.NewPCG(3, 4)), 0.0
		for range repeats {
			if out := Certify(w.draw(rng), Goal{Precision: .95, Confidence: .95}); out.Proofs[0].Threshold != nil {
				_, coverage := w.truth(out, out.Proofs[0])
				kept += coverage / repeats
			}
		}
		t.Logf("%d values a document: %.2f of the best coverage", fields, kept/best)
		assert.GreaterOrEqual(t, kept, .75*best)
	}
}

// Scattered errors must not hide that a few documents, none of which may be in the sample, are wrong throughout.
func TestTheBoundAllowsForSpoiledDocuments(t *testing.T) {
	rng := rand.New(rand.NewPCG(9, 10))
	for _, shape := range [][2]int{{16, 40}, {25, 20}, {38, 20}, {62, 10}, {100, 10}, {150, 4}} {
		for _, scattered := range []float64{0, .005, .02, .04} {
			spoiled, wrong := 1-.949/(1-scattered), 0
			for range 1000 {
				sample := make(Sample, shape[0])
				for i := range sample {
					good := rng.Float64() >= spoiled
					for range shape[1] {
						sample[i].Add(true, good && rng.Float64() >= scattered)
					}
				}
				if hits, misses := sample.effective(); chance(hits, misses, .95) <= .05 {
					wrong++
				}
			}
			t.Logf("%v, scattered %g: %d false", shape, scattered, wrong)
			assert.LessOrEqual(t, wrong, 65, "%v, scattered %g", shape, scattered)
		}
	}
}

func TestScoresMatchObservedRates(t *testing.T) {
	rng := rand.New(rand.NewPCG(5, 6))
	w := world{documents: 2000, wrong: []float64{.05, .4}, gap: 1.5}
	rule := Fit(w.draw(rng), Goal{Precision: .9})
	var expected, right, n [5]float64
	for _, v := range slices.Concat(w.draw(rng), w.draw(rng)) {
		p, _ := rule.Score(v.Field, v.Signals)
		bin := min(int(p*5), 4)
		if expected[bin], n[bin] = expected[bin]+p, n[bin]+1; v.Right {
			right[bin]++
		}
	}
	for bin := range n {
		assert.InDelta(t, right[bin]/n[bin], expected[bin]/n[bin], .05, "bin %d", bin)
	}
}

func TestBounds(t *testing.T) {
	independent := func(hits, of int) Sample {
		return append(slices.Repeat(Sample{{1, 1}}, hits), slices.Repeat(Sample{{0, 1}}, of-hits)...)
	}
	assert.Less(t, independent(58, 58).Lower(.05), .95)
	assert.Greater(t, independent(59, 59).Lower(.05), .95)
	assert.Less(t, independent(298, 298).Lower(.05), .99)
	assert.Greater(t, independent(299, 299).Lower(.05), .99)

	interval := independent(81, 263).Interval() // Newcombe 1998, table II
	assert.InDeltaSlice(t, []float64{.2527, .3676}, interval[:], 1e-4)
	assert.Equal(t, [2]float64{0, 1}, Sample{}.Interval())

	together := append(slices.Repeat(Sample{{4, 4}}, 90), slices.Repeat(Sample{{0, 4}}, 10)...)
	assert.InDelta(t, independent(90, 100).Lower(.05), together.Lower(.05), .005, "a document counts once")
}

func TestSelectedDocumentsProveNothing(t *testing.T) {
	values := world{documents: 300, wrong: []float64{0}}.draw(rand.New(rand.NewPCG(7, 8)))
	require.NotNil(t, Certify(values, Goal{Precision: .95, Confidence: .95}).Proofs[0].Threshold)
	for i := range values[:260] {
		values[i].Selected = true
	}
	out := Certify(values, Goal{Precision: .95, Confidence: .95})
	assert.Nil(t, out.Proofs[0].Threshold)
	assert.Len(t, out.Tested, 32)
	assert.InDelta(t, 59.0/32, out.Proofs[0].More, .1)
}
