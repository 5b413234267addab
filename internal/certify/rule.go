package certify

import (
	"slices"
	"strings"
)

// Rule scores a value by its free signals, or, if those leave it in doubt, also by a second reading.
type Rule struct {
	Free Scorer
	// Second is nil if no second reading is bought.
	Second Scorer
	// Precision sets how sure the free signals must be.
	Precision float64
}

// Fit returns the rule for a goal. It relies on token probabilities and on a second
// reading only if nearly all values have them, since it cannot score a value without.
func Fit(values []Value, goal Goal) Rule {
	wanted := func(signal string) bool {
		return !slices.ContainsFunc(goal.Without, func(name string) bool { return strings.HasPrefix(signal, name) })
	}
	tokens := wanted(TokenMin) && mostHave(values, TokenMin)
	free := func(signal string) bool {
		return wanted(signal) && !strings.HasPrefix(signal, Second) &&
			(tokens || !strings.HasPrefix(signal, tokenPrefix))
	}
	rule := Rule{Free: fit(values, free), Precision: goal.Precision}

	doubtful := slices.DeleteFunc(slices.Clone(values), func(v Value) bool {
		return v.Barred || !rule.inDoubt(rule.Free.Probability(v.Field, v.Signals))
	})
	if wanted(Second) && mostHave(doubtful, Second) {
		read := slices.DeleteFunc(slices.Clone(values), func(v Value) bool { return !v.has(Second) })
		rule.Second = fit(read, func(signal string) bool { return free(signal) || signal == Second })
	}
	return rule
}

func (v Value) has(signal string) bool {
	_, ok := v.Signals[signal]
	return ok
}

func mostHave(values []Value, signal string) bool {
	n := 0
	for _, v := range values {
		if v.has(signal) {
			n++
		}
	}
	return n > 0 && 10*n >= 9*len(values)
}

// inDoubt reports whether a second reading might move a value across the threshold.
func (r Rule) inDoubt(score float64) bool { return score > 0.2 && score < (1+r.Precision)/2 }

// Score returns the probability that a value is right. If the value lacks a signal
// that the rule relies on, Score names it, and the probability proves nothing.
func (r Rule) Score(field string, signals map[string]float64) (score float64, lacks string) {
	v, score := Value{Signals: signals}, r.Free.Probability(field, signals)
	switch {
	case r.Free.Uses(TokenMin) && !v.has(TokenMin):
		return score, TokenMin
	case r.Second == nil || !r.inDoubt(score):
		return score, ""
	case !v.has(Second):
		return score, Second
	}
	return r.Second.Probability(field, signals), ""
}
