package eval

import (
	"fmt"
	"math"

	"github.com/assay/assay/internal/certify"
)

// Shortfall says why the labels certify nothing for a model.
type Shortfall struct {
	Model     string
	Precision float64
	// Tested counts the documents that could give a proof. Of their values, Accepted
	// reach the most promising threshold, and Right of those are right.
	Tested, Accepted, Right int
	// Bound is the precision that those values prove.
	Bound float64
	// More estimates how many more documents, labelled at random, would give a proof.
	// It is 0 if more would not help, because even the most trusted values are wrong too often.
	More int

	selected int
	grouped  bool
}

func (s *Shortfall) Error() string {
	text := fmt.Sprintf("a precision of %.4g%% cannot be certified for %q: ", 100*s.Precision, s.Model)
	if s.Accepted == 0 {
		text += fmt.Sprintf("no value of the %d tested documents can be trusted", s.Tested)
	} else {
		text += fmt.Sprintf("of the %d most trusted values in %d tested documents, %d are right, which proves %.1f%%",
			s.Accepted, s.Tested, s.Right, math.Floor(1000*s.Bound)/10)
	}
	if s.selected > 0 {
		text += fmt.Sprintf("; %d documents are marked as selected, and those prove nothing", s.selected)
	}
	if s.grouped {
		text += "; each group counts as one document, so new ones must be of new groups"
	}
	if s.More > 0 {
		return fmt.Sprintf("%s; there are too few labels, so label about %d more documents, drawn at random",
			text, s.More)
	}
	return text + "; the signals do not tell right values from wrong ones well enough, so more labels are unlikely " +
		"to help: ask for a lower precision, or improve the prompts or the model"
}

// shortfall describes the proof that came nearest.
func (t *trial) shortfall(goal certify.Goal, out certify.Outcome) *Shortfall {
	var best certify.Proof
	for _, p := range out.Proofs {
		if p.Bound >= best.Bound {
			best = p
		}
	}
	selected := 0
	for _, is := range t.selected {
		selected += count(is)
	}
	return &Shortfall{
		Model: t.model, Precision: goal.Precision, Tested: len(out.Tested),
		Accepted: best.Accepted.Of, Right: best.Accepted.Hits, Bound: best.Bound, More: more(goal, out, best),
		selected: selected, grouped: t.grouped,
	}
}

// more estimates how many more labelled documents a proof that has failed would need.
func more(goal certify.Goal, out certify.Outcome, failed certify.Proof) int {
	tested := float64(len(out.Tested))
	flawless := math.Ceil(math.Log((1-goal.Confidence)/float64(max(len(out.Proofs), 1))) / math.Log(goal.Precision))
	needed := failed.More * tested
	if failed.More > 0 || tested < flawless { // So few documents cannot show that the signals are weak.
		needed = max(needed, flawless)
	}
	return int(math.Ceil(max(needed-tested, 0) / certify.TestedShare))
}
