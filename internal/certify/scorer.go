package certify

import (
	"iter"
	"maps"
	"math"
	"slices"
	"strings"
)

// Scorer turns a value's signals into the probability that it is right. It holds
// the weights of a logistic regression by the name of their term:
//
//	"1"                  the constant
//	"rivals"             a signal
//	"has rivals"         1 if the value has that signal
//	"odds token_min"     the log-odds of a signal that is a probability
//	"total * rivals"     any of those, for one field only
type Scorer map[string]float64

const (
	constant = "1"
	has      = "has "
	odds     = "odds "
	times    = " * "
)

// Probability returns how likely a value of the field is to be right.
func (s Scorer) Probability(field string, signals map[string]float64) float64 {
	var sum float64
	for t := range terms(signals) {
		sum += t.x * (s[t.name] + s[field+times+t.name])
	}
	// Rounding makes values with equal signals equal on every machine.
	return math.Round(logistic(sum)*1e6) / 1e6
}

// Uses reports whether the scorer gives weight to a signal that is no word.
func (s Scorer) Uses(signal string) bool {
	_, ok := s[has+signal]
	return ok
}

func logistic(x float64) float64 { return 1 / (1 + math.Exp(-x)) }

// term is one input of the regression. If its signal may be missing, gate names
// the term that says whether it is there.
type term struct {
	name, gate string
	x          float64
}

func terms(signals map[string]float64) iter.Seq[term] {
	return func(yield func(term) bool) {
		all := []term{{name: constant, x: 1}}
		for _, name := range slices.Sorted(maps.Keys(signals)) {
			x, gate := signals[name], has+name
			switch scaleOf(name) {
			case word:
				all = append(all, term{name: name, x: x})
				continue
			case probability:
				const edge = 1e-3 // Nothing is as certain as models say.
				all = append(all, term{odds + name, gate, math.Log((x + edge) / (1 - x + edge))})
			case count:
				x = math.Log1p(x)
			}
			all = append(all, term{name, gate, x}, term{name: gate, x: 1})
		}
		slices.Values(all)(yield)
	}
}

// The penalties on squared weights. What holds for one field alone needs more proof.
const (
	sharedPenalty = 4.0
	fieldPenalty  = 20.0
	ratePenalty   = 2.0 // on how often a field is right
	wordPenalty   = 0.5
	// minWordDocuments keeps rare words, and so names, out of a scorer.
	minWordDocuments = 5
)

// column is one term over all values. Its inputs are standardised as (x-mean)/spread.
type column struct {
	name, gate           string
	rows                 []int
	xs                   []float64
	mean, spread, weight float64
	penalty              float64
}

// fit returns the scorer that explains best which values are right, from the signals that use allows.
func fit(values []Value, use func(signal string) bool) Scorer {
	columns := columnsOf(values, use)
	sums := make([]float64, len(values))
	const maxSweeps, settled = 200, 1e-3
	for range maxSweeps {
		var moved float64
		for _, c := range columns {
			moved = max(moved, c.improve(values, sums))
		}
		if moved < settled {
			break
		}
	}
	s := Scorer{}
	for _, c := range columns {
		s[c.name] += c.weight / c.spread
		if c.gate != "" {
			s[c.gate] -= c.weight * c.mean / c.spread
		}
	}
	for name, weight := range s {
		s[name] = math.Round(weight*1e4) / 1e4
	}
	return s
}

// improve takes one Newton step in c's weight, keeps the values' sums up to date, and returns the step's size.
func (c *column) improve(values []Value, sums []float64) float64 {
	slope, curve := -c.penalty*c.weight, c.penalty
	for i, row := range c.rows {
		p, right := logistic(sums[row]), 0.0
		if values[row].Right {
			right = 1
		}
		slope += (right - p) * c.xs[i]
		curve += p * (1 - p) * c.xs[i] * c.xs[i]
	}
	step := min(max(slope/curve, -0.5), 0.5) // A full step may overshoot.
	c.weight += step
	for i, row := range c.rows {
		sums[row] += step * c.xs[i]
	}
	return math.Abs(step)
}

// columnsOf returns the terms that are worth a weight, in the order of their names.
func columnsOf(values []Value, use func(string) bool) []*column {
	byName := map[string]*column{}
	add := func(row int, field string, t term, penalty float64) {
		c := byName[field+t.name]
		if c == nil {
			c = &column{name: field + t.name, spread: 1, penalty: penalty}
			if t.gate != "" {
				c.gate = field + t.gate
			}
			byName[c.name] = c
		}
		c.rows, c.xs = append(c.rows, row), append(c.xs, t.x)
	}
	for row, v := range values {
		signals := maps.Clone(v.Signals)
		maps.DeleteFunc(signals, func(name string, _ float64) bool { return !use(name) })
		for t := range terms(signals) {
			switch field := v.Field + times; {
			case t.name == constant:
				add(row, "", t, 0.01)
				add(row, field, t, ratePenalty)
			case scaleOf(t.name) == word:
				add(row, field, t, wordPenalty)
			default:
				add(row, "", t, sharedPenalty)
				add(row, field, t, fieldPenalty)
			}
		}
	}
	var columns []*column
	for _, name := range slices.Sorted(maps.Keys(byName)) {
		c := byName[name]
		field, own, _ := strings.Cut(name, times)
		switch {
		case scaleOf(own) == word && c.documents(values) < minWordDocuments:
		case c.gate != "" && !c.standardise():
		case strings.HasPrefix(own, has) && len(c.rows) == len(byName[field+times+constant].rows):
			// It is the constant.
		default:
			columns = append(columns, c)
		}
	}
	return columns
}

func (c *column) documents(values []Value) int {
	seen := map[string]bool{}
	for _, row := range c.rows {
		seen[values[row].Document] = true
	}
	return len(seen)
}

// standardise centres and scales the inputs, and reports whether they vary at all.
func (c *column) standardise() bool {
	var variance float64
	for _, x := range c.xs {
		c.mean += x / float64(len(c.xs))
	}
	for _, x := range c.xs {
		variance += (x - c.mean) * (x - c.mean) / float64(len(c.xs))
	}
	const leastSpread = 0.05 // Below it, a rare outlier would get a huge input.
	c.spread = max(math.Sqrt(variance), leastSpread)
	for i, x := range c.xs {
		c.xs[i] = (x - c.mean) / c.spread
	}
	return variance > 1e-12
}
