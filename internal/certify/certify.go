// Package certify is the statistics behind a calibration. It fits a scorer to
// labelled values, and finds the lowest threshold at which it can prove a precision.
//
// The documents are split. On one part the scorer is fitted and the thresholds are
// put in order. On the other they are tested in that order until one fails, which
// needs no correction for the number of tests (Learn then Test, arXiv 2110.01052).
package certify

import (
	"cmp"
	"crypto/sha256"
	"maps"
	"math"
	"slices"
)

// Value is one labelled value.
type Value struct {
	// Document names the values that may err together. They are never split up.
	Document string
	Field    string
	Signals  map[string]float64
	Right    bool
	// Barred says that the value needs review whatever its score.
	Barred bool
	// Alone gives the value's field a threshold and a proof of its own.
	Alone bool
	// Selected says that the document was not drawn at random, so that it can prove nothing.
	Selected bool
}

// Goal is what to prove: that with the given confidence, accepted values have the given precision.
type Goal struct {
	Precision, Confidence float64
	// Without names signals to leave out, or the beginnings of their names.
	Without []string
}

// Proof is what the labels show about a group of fields.
type Proof struct {
	// Field names a field that stands alone. It is empty for all the others together.
	Field string
	// Threshold is the lowest score that is accepted, or nil if nothing could be proved.
	Threshold *float64
	// Accepted counts the right ones among the tested values that reach the threshold.
	// If nothing was proved, it is for the threshold that was tried first.
	Accepted Count
	// Bound is the precision that those values prove.
	Bound float64
	// More estimates how many times as many documents would give a proof. It is 0
	// if there is one, or if no threshold looks precise enough.
	More float64
}

// Outcome is a fitted rule with its proofs.
type Outcome struct {
	Rule
	Proofs []Proof
	// Tested holds the documents that the rule was tested on, and not fitted to.
	Tested map[string]bool
	// Fitted counts the others.
	Fitted int
}

// Proof returns the one that covers a field.
func (o Outcome) Proof(field string) Proof {
	for _, p := range slices.Backward(o.Proofs) { // That of all other fields comes first.
		if p.Field == field || p.Field == "" {
			return p
		}
	}
	return Proof{}
}

// scored is a value with its probability of being right.
type scored struct {
	*Value
	score float64
}

// Certify fits a rule to some of the values' documents and tests it on the others.
func Certify(values []Value, goal Goal) Outcome {
	out := Outcome{Tested: split(values)}
	out.Rule = Fit(slices.DeleteFunc(slices.Clone(values), func(v Value) bool { return out.Tested[v.Document] }), goal)

	type group struct{ fitted, tested []scored }
	groups := map[string]*group{}
	for i := range values {
		v, name := &values[i], ""
		if v.Alone {
			name = v.Field
		}
		g := cmp.Or(groups[name], &group{})
		groups[name] = g
		switch score, lacks := out.Score(v.Field, v.Signals); {
		case v.Barred || lacks != "":
		case out.Tested[v.Document]:
			g.tested = append(g.tested, scored{v, score})
		default:
			g.fitted = append(g.fitted, scored{v, score})
		}
	}
	risk := (1 - goal.Confidence) / float64(len(groups)) // All proofs hold together.
	out.Fitted = len(documentsOf(values)) - len(out.Tested)
	growth := float64(len(out.Tested)) / float64(max(out.Fitted, 1))
	for _, name := range slices.Sorted(maps.Keys(groups)) {
		g := groups[name]
		proof := prove(g.tested, thresholds(g.fitted, goal.Precision, growth), goal.Precision, risk)
		proof.Field = name
		out.Proofs = append(out.Proofs, proof)
	}
	return out
}

// documentsOf returns for each document whether it was selected.
func documentsOf(values []Value) map[string]bool {
	selected := map[string]bool{}
	for _, v := range values {
		selected[v.Document] = selected[v.Document] || v.Selected
	}
	return selected
}

// TestedShare is the share of the documents that give the proof.
const TestedShare = 5.0 / 8

// split returns the documents to test on, chosen by a hash of their names. Selected
// documents help the fit, which then takes fewer of the others.
func split(values []Value) map[string]bool {
	documents, hashes := documentsOf(values), map[string]string{}
	for name, selected := range documents {
		if sum := sha256.Sum256([]byte(name)); !selected {
			hashes[string(sum[:])] = name
		}
	}
	forFit := max(len(hashes)-int(math.Round(TestedShare*float64(len(documents)))), len(hashes)/5)
	tested := map[string]bool{}
	for _, hash := range slices.Sorted(maps.Keys(hashes))[forFit:] {
		tested[hashes[hash]] = true
	}
	return tested
}

// thresholds returns those to test, in order. The first is the one most likely to
// pass on growth times as many values. None accepts a value that is probably wrong.
func thresholds(fitted []scored, precision, growth float64) []float64 {
	const steps = 100
	floor := min(0.5, precision)
	slices.SortFunc(fitted, func(a, b scored) int { return cmp.Compare(b.score, a.score) })
	var all []float64
	first, best, misses := 0, 2.0, 0.0
	sizes, squares := map[string]float64{}, 0.0 // of the documents so far
	for i, v := range fitted {
		if v.score <= floor {
			break
		}
		// The misses that were seen are few, and those that the scorer expects are smooth.
		if misses += (1 - v.score) / 2; !v.Right {
			misses += 0.5
		}
		squares += 2*sizes[v.Document] + 1
		sizes[v.Document]++
		next := floor
		if i+1 < len(fitted) {
			next = max(fitted[i+1].score, floor)
		}
		if next == v.score || (next > floor && i+1 < (len(all)+1)*len(fitted)/steps) {
			continue
		}
		all = append(all, (v.score+next)/2)
		n := float64(i + 1)
		independent := func(share float64) float64 { return growth * misses * share }
		h, m := shrunk(growth*(n-misses), growth*misses, squares/n, independent)
		if c := chance(h, m, precision); c <= best {
			first, best = len(all)-1, c
		}
	}
	return append(all[first:], floor)
}

// prove tests the thresholds in order, and stops at the first that fails.
func prove(tested []scored, thresholds []float64, precision, risk float64) Proof {
	var proof Proof
	var hits, misses float64
	sample := &tally{rest: tested}
	slices.SortFunc(tested, func(a, b scored) int { return cmp.Compare(b.score, a.score) })
	for _, threshold := range thresholds {
		h, m := sample.downTo(threshold).effective()
		sum := sample.counts.Sum()
		holds := chance(h, m, precision) <= risk
		if holds || proof.Threshold == nil {
			proof.Accepted, hits, misses = sum, h, m
		}
		if !holds {
			break
		}
		proof.Threshold = &threshold
	}
	proof.Bound = lower(hits, misses, risk)
	if seen := proof.Accepted; proof.Threshold == nil && float64(seen.Hits) > precision*float64(seen.Of) {
		// The assumed misses stay as they are, while those that were seen grow with the sample.
		const most = 1000
		grows := hits * float64(seen.Of-seen.Hits) / float64(seen.Hits)
		proof.More = 1.1
		for proof.More < most && chance(proof.More*hits, misses+(proof.More-1)*grows, precision) > risk {
			proof.More *= 1.05
		}
	}
	return proof
}

// tally counts values by document, from the highest score down.
type tally struct {
	rest   []scored
	counts Sample
	places map[string]int
}

func (t *tally) downTo(threshold float64) Sample {
	if t.places == nil {
		t.places = map[string]int{}
	}
	for ; len(t.rest) > 0 && t.rest[0].score >= threshold; t.rest = t.rest[1:] {
		v := t.rest[0]
		at, ok := t.places[v.Document]
		if !ok {
			at, t.counts = len(t.counts), append(t.counts, Count{})
			t.places[v.Document] = at
		}
		t.counts[at].Add(true, v.Right)
	}
	return t.counts
}
